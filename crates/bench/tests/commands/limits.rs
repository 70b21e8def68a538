//! How a single run is started, limited and ended.

use serde_json::Value;

use crate::support::{Folder, assert_has, tests};

tests![
    the_arms_flags_come_last,
    caches_are_filled_before_the_first_run,
    a_childs_cpu_time_counts,
    a_childs_memory_counts,
    a_run_leaves_nothing_behind,
    a_crash_is_a_result,
    a_refused_flag_is_no_result,
    an_interrupted_run_is_no_result,
    a_bad_command_line_is_explained,
];

fn only_record(folder: &Folder, script: &str, options: &str) -> Value {
    folder.corpus(&[("a", "true", script)]);
    folder.succeeds(&format!("run corpus --tool fake -o results {options}"));
    folder.items("results").remove(0)
}

fn the_arms_flags_come_last(folder: &Folder) {
    let record = only_record(
        folder,
        "has 'A=1 2' && safe",
        r#"--timeout 70 --memory 900 --arm 'x=--jobs 2 -D "A=1 2"'"#,
    );
    assert_has(
        &folder.read("calls"),
        "a.yml --property valid-memsafety --format json --jobs 1 --timeout 70 --memory 900 --jobs 2 -D A=1 2\n",
    );
    assert_eq!(record["answer"]["verdict"], "safe");
    assert_eq!(record["stats"]["engine"], "symex");
}

fn caches_are_filled_before_the_first_run(folder: &Folder) {
    only_record(folder, "cp warm-ups earlier; safe", "");
    assert_eq!(folder.read("earlier"), "--data-model LP64\n--data-model ILP32\n");
}

fn a_childs_cpu_time_counts(folder: &Folder) {
    let record = only_record(folder, "(while :; do :; done); safe", "--timeout 1");
    assert_eq!(record["answer"]["reason"], "timeout");
    assert!(record["cpu_seconds"].as_f64().unwrap() > 0.0);
}

fn a_childs_memory_counts(folder: &Folder) {
    let record = only_record(folder, "dd if=/dev/zero of=/dev/null bs=200M count=1; safe", "--memory 100");
    assert_eq!(record["answer"]["reason"], "memory");
}

fn a_run_leaves_nothing_behind(folder: &Folder) {
    let record = only_record(folder, "linger; mktemp >made; safe", "");
    assert_eq!(record["answer"]["verdict"], "safe");
    folder.assert_child_ends();
    assert!(!std::path::Path::new(folder.read("made").trim()).exists());
}

fn a_crash_is_a_result(folder: &Folder) {
    let answer =
        &only_record(folder, "echo '{\"verdict\":'; echo out of luck >&2; kill -s ABRT $$", "")["answer"];
    assert_eq!(answer["verdict"], "error");
    assert_has(answer["message"].as_str().unwrap(), "(SIGABRT) out of luck");
}

fn a_refused_flag_is_no_result(folder: &Folder) {
    folder.corpus(&[("a", "true", "safe"), ("b", "true", "safe")]);
    folder.fails(
        "run corpus --tool fake -o results --arm x=--typo",
        "refuses the command line of arm `x`: because of usage",
    );
    assert!(folder.items("results").is_empty());
    folder.succeeds("run corpus --tool fake -o results --arm x=--slice");
}

fn an_interrupted_run_is_no_result(folder: &Folder) {
    folder.corpus(&[("a", "true", "stop unknown interrupted")]);
    folder.fails("run corpus --tool fake -o results", "repeat the command to resume");
    assert!(folder.items("results").is_empty());
}

fn a_bad_command_line_is_explained(folder: &Folder) {
    folder.corpus(&[("a", "true", "safe")]);
    for (options, message) in [
        ("--tool absent", "absent`: No such file"),
        ("--tool corpus", "cannot run"),
        ("--arm a --arm a=--slice", "two arms are named `a`"),
        ("--arm =--slice", "expected a name"),
        ("--arm \"a='\"", "is not closed"),
        ("--shard 0/2", "from 1 to N"),
        ("--shard 3/2", "from 1 to N"),
        ("tasks/a.yml", "`tasks/a.yml` is not a file made by `cinch bench corpus`"),
    ] {
        folder.fails(&format!("run corpus -o results {options}"), message);
    }
}
