//! The results file: kills, torn lines, shards and files that do not go together.

use std::process::Stdio;

use crate::support::{Folder, assert_has, eventually, tests};

tests![
    a_kill_loses_no_result_and_leaves_no_process,
    a_file_cut_anywhere_is_resumed,
    another_experiment_is_refused,
    a_users_file_is_left_alone,
    shards_merge_into_the_whole,
];

const RUN: &str = "run corpus --tool fake -o results --jobs 1";

fn three_tasks(folder: &Folder) {
    folder.corpus(&[("a", "true", "safe"), ("b", "true", "safe"), ("c", "true", "safe")]);
}

fn a_kill_loses_no_result_and_leaves_no_process(folder: &Folder) {
    folder.corpus(&[
        ("a", "true", "safe"),
        ("b", "true", "[ -e child ] || { linger; wait; }; safe"),
        ("c", "true", "safe"),
    ]);
    let mut bench = folder.command(RUN).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| folder.path("child").exists() && folder.read("results").matches('\n').count() == 2);
    folder.fails(RUN, "is in use by another");
    bench.kill().unwrap();
    bench.wait().unwrap();
    folder.assert_child_ends();

    let before = folder.read("results");
    assert_has(&folder.succeeds(RUN), "3/3 runs, 3 correct");
    assert!(folder.read("results").starts_with(&before));
    assert_eq!(folder.read("calls").matches("a.yml").count(), 1);
}

fn a_file_cut_anywhere_is_resumed(folder: &Folder) {
    three_tasks(folder);
    folder.succeeds(RUN);
    let whole = folder.read("results");
    let ends: Vec<usize> = whole.match_indices('\n').map(|(index, _)| index).collect();
    for (length, repeated) in
        [(0, 3), (9, 3), (ends[0], 3), (ends[0] + 9, 3), (ends[2] - 1, 2), (ends[2], 1), (whole.len(), 0)]
    {
        folder.write("results", &whole[..length]);
        folder.write("calls", "");
        folder.succeeds(RUN);
        assert_eq!(
            (folder.items("results").len(), folder.read("calls").lines().count()),
            (3, repeated),
            "{length}"
        );
    }
    folder.write("results", &whole[..whole.len() - 9]);
    assert_has(
        &folder.succeeds("compare results"),
        "`results` is unfinished; its corpus has 3 tasks\n2 tasks",
    );
}

fn another_experiment_is_refused(folder: &Folder) {
    three_tasks(folder);
    folder.succeeds(RUN);
    let before = folder.read("results");
    folder.fails(&format!("{RUN} --timeout 5"), "limits of 60 s and 4096 MB, not 5 s and 4096 MB");
    folder.fails(&format!("{RUN} --arm default=--slice"), "the arms default, not default (--slice)");
    folder.fails(&format!("{RUN} --shard 1/2"), "the whole corpus, not shard 1/2");
    folder.fails("run corpus --tool /bin/sh -o results", "another build of cinch");
    folder.succeeds("corpus sv-benchmarks tasks --sample 1 -o small");
    folder.fails("run small --tool fake -o results", "another corpus");
    assert_eq!(folder.read("results"), before);

    folder.succeeds("run corpus --tool fake -o short --timeout 30");
    folder.fails("merge results short -o merged", "`short` does not go with `results`");
    folder.fails("compare results short", "limits of 30 s");
    folder.write("results", &before.replace("\"version\":1", "\"version\":2"));
    folder.fails(RUN, "has version 2 of its format");
    folder.write("results", &before.replacen("\"safe\"", "safe", 1));
    folder.fails(RUN, "line 2 of `results` is damaged");
}

fn a_users_file_is_left_alone(folder: &Folder) {
    three_tasks(folder);
    for text in ["notes", "notes\nwith no end", "{\"format\": 1}\n", &folder.read("corpus")] {
        folder.write("results", text);
        folder.fails(RUN, "is not a file made by `cinch bench run`");
        assert_eq!(folder.read("results"), text);
    }
}

fn shards_merge_into_the_whole(folder: &Folder) {
    three_tasks(folder);
    let run = "run corpus --tool fake --arm x --arm y";
    for (shard, runs) in [(1, 4), (2, 2)] {
        folder.succeeds(&format!("{run} --shard {shard}/2 -o part{shard}"));
        assert_eq!(folder.items(&format!("part{shard}")).len(), runs);
    }
    assert_eq!(folder.succeeds("merge part2 part1 -o all"), "wrote 6 runs to all\n");
    assert_has(&folder.succeeds("compare all"), "valid-memsafety y 3 3 3 0 0 0 0 0 6");
    folder.fails("merge part1 part2 -o all", "`all` exists already");

    let warnings = folder.succeeds("merge part1 part1 -o half");
    assert_has(&warnings, "left out 4 runs");
    assert_has(&warnings, "only 4 of 6 runs");
    folder.succeeds(&format!("{run} -o half"));
    assert_eq!(folder.items("half").len(), 6);
}
