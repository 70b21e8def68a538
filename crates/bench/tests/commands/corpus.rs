//! `cinch bench corpus`.

use crate::support::{Folder, assert_has, tests};

tests![
    sets_give_categories_and_properties,
    without_sets_folders_are_the_categories,
    an_own_set_replaces_the_collections,
    a_seed_fixes_the_sample,
    castle_is_checked_by_cwe,
    a_juliet_case_is_a_bad_and_a_good_task,
    a_bad_selection_is_explained,
];

const TASK: &str = "format_version: '2.0'
input_files: a.i
properties:
  - property_file: ../properties/unreach-call.prp
    expected_verdict: true
  - property_file: ../properties/valid-memsafety.prp
    expected_verdict: false
    subproperty: valid-free
  - property_file: ../properties/termination.prp
  - property_file: ../properties/coverage-branches.prp
options:
  language: C
";

/// Makes a corpus, and yields a line for each task.
fn listed(folder: &Folder, arguments: &str) -> Vec<String> {
    folder.succeeds(&format!("corpus {arguments} -o listed"));
    let tasks = folder.items("listed");
    std::fs::remove_file(folder.path("listed")).unwrap();
    let fields = ["suite", "category", "name", "expected", "subproperty"];
    let line = |task: &serde_json::Value| {
        fields.iter().filter_map(|field| Some(task.get(field)?.to_string())).collect::<Vec<_>>().join(" ")
    };
    tasks.iter().map(|task| line(task).replace('"', "")).collect()
}

fn arguments(folder: &Folder, task: usize) -> String {
    let arguments: Vec<String> =
        serde_json::from_value(folder.items("corpus")[task]["arguments"].clone()).unwrap();
    arguments.join(" ").replace(folder.path("").canonicalize().unwrap().to_str().unwrap(), "")
}

fn collection(folder: &Folder) {
    folder.write("sv/c/heap/a.yml", TASK);
    folder.write("sv/c/loops/b.yml", &format!("\u{feff}{}", TASK.replace('\n', "\r\n")));
    folder.write("sv/c/properties/valid-memsafety.prp", "");
    folder.write("sv/c/MemSafety-Heap.set", "\u{feff}# A comment\r\n\r\nheap/*.yml \r\n");
    folder.write("sv/c/MemSafety-Other.set", "heap/a.yml");
    folder.write("sv/c/ReachSafety-Loops.set", "loops/*.yml\n");
    folder.write("sv/c/Unused_Loops.set", "loops/*.yml\n");
}

fn sets_give_categories_and_properties(folder: &Folder) {
    collection(folder);
    let reach = "unreach-call ReachSafety-Loops loops/b.yml true";
    let memory = "valid-memsafety MemSafety-Heap heap/a.yml false valid-free";
    assert_eq!(listed(folder, "sv-benchmarks sv"), [reach, memory]);
    assert_eq!(listed(folder, "sv-benchmarks sv/c --property valid-memsafety"), [memory]);
    assert_eq!(listed(folder, "sv-benchmarks sv --category 'Reach*'"), [reach]);
    assert_eq!(listed(folder, "sv-benchmarks sv --expected true"), [reach]);
    folder.succeeds("corpus sv-benchmarks sv -o corpus");
    assert_eq!(
        arguments(folder, 1),
        "/sv/c/heap/a.yml --property /sv/c/heap/../properties/valid-memsafety.prp"
    );
}

fn without_sets_folders_are_the_categories(folder: &Folder) {
    folder.write("mine/heap/deep/a.yml", TASK);
    folder.write("mine/heap/java.yml", &TASK.replace("language: C", "language: Java"));
    folder.write("mine/heap/witness.yml", "- entry_type: invariant_set\n");
    folder.write("mine/heap/broken.yml", &TASK.replace("true", "perhaps"));
    assert_eq!(
        listed(folder, "sv-benchmarks mine"),
        ["unreach-call heap heap/deep/a.yml true", "valid-memsafety heap heap/deep/a.yml false valid-free"]
    );
    let text = folder.succeeds("corpus sv-benchmarks mine -o corpus");
    assert_has(&text, "broken.yml`: line 5");
    assert_eq!(text.matches("warning").count(), 1);
    assert_eq!(arguments(folder, 0), "/mine/heap/deep/a.yml --property unreach-call");
}

fn an_own_set_replaces_the_collections(folder: &Folder) {
    collection(folder);
    folder.write("quick.set", "heap/a.yml\nheap/gone.yml\n");
    let selection = "sv-benchmarks sv/c --set quick.set --property unreach-call";
    assert_eq!(listed(folder, selection), ["unreach-call quick heap/a.yml true"]);
    assert_has(
        &folder.succeeds(&format!("corpus {selection} -o corpus")),
        "no file matches line 2 of `quick.set`",
    );
}

fn a_seed_fixes_the_sample(folder: &Folder) {
    (0..30).for_each(|number| folder.write(&format!("many/{}/{number}.yml", number % 2), TASK));
    let sample = |size, seed| {
        listed(folder, &format!("sv-benchmarks many --property unreach-call --sample {size} --seed {seed}"))
    };
    assert_eq!(sample(3, 1).len(), 6);
    assert_eq!(sample(3, 1), sample(3, 1));
    assert_ne!(sample(3, 1), sample(3, 2));
    let larger = sample(5, 1);
    assert!(sample(3, 1).iter().all(|task| larger.contains(task)));
    assert_eq!(sample(99, 1).len(), 30);
}

fn castle_is_checked_by_cwe(folder: &Folder) {
    let index = r#"{"tests": [{"name": "a.c", "cwe": 415, "vulnerable": true},
        {"name": "b.c", "cwe": 22, "vulnerable": true}, {"name": "c.c", "cwe": 617, "vulnerable": false}]}"#;
    folder.write("castle/datasets/CASTLE-C250.json", index);
    folder.write("castle/datasets/CASTLE-C250/a.c", "");
    folder.fails("corpus castle castle -o corpus", "c.c`: No such file");
    folder.write("castle/datasets/CASTLE-C250/c.c", "");
    for place in ["castle", "castle/datasets", "castle/datasets/CASTLE-C250"] {
        assert_eq!(
            listed(folder, &format!("castle {place}")),
            ["castle CWE415 a.c false", "castle CWE617 c.c true"]
        );
    }
    folder.succeeds("corpus castle castle -o corpus");
    assert_eq!(arguments(folder, 0), "/castle/datasets/CASTLE-C250/a.c --check invalid-free");
}

fn a_juliet_case_is_a_bad_and_a_good_task(folder: &Folder) {
    folder.write("j/testcasesupport/io.c", "");
    let kept = ["CWE190_X__int64_t_add_51a.c", "CWE190_X__int64_t_add_51b.c", "CWE190_X__int_add_01.c"];
    let others = [
        "CWE190_X__char_add_01.c",
        "CWE190_X__unsigned_int_add_01.c",
        "CWE190_X__int_add_33.cpp",
        "CWE415_X__w32_01.c",
        "CWE78_X__char_01.c",
        "main.c",
    ];
    kept.iter().chain(&others).for_each(|name| folder.write(&format!("j/testcases/s/{name}"), ""));
    folder.succeeds("corpus juliet j -o corpus");
    assert_eq!(folder.items("corpus").len(), 4);
    assert_eq!(
        arguments(folder, 0),
        "/j/testcases/s/CWE190_X__int64_t_add_51a.c /j/testcases/s/CWE190_X__int64_t_add_51b.c \
         /j/testcasesupport/io.c -I /j/testcasesupport -DINCLUDEMAIN -DOMITGOOD --check overflow"
    );
    assert_has(&arguments(folder, 1), "-DOMITBAD");
    for seed in 0..4 {
        let pair = listed(folder, &format!("juliet j --sample 2 --seed {seed}"));
        assert_eq!(pair[0].replace(":bad false", ":good true"), pair[1]);
    }
}

fn a_bad_selection_is_explained(folder: &Folder) {
    collection(folder);
    folder.fails("corpus sv-benchmarks absent -o out", "cannot read `absent`");
    folder.fails("corpus sv-benchmarks sv/c/properties -o out", "no task `.yml` file");
    folder.fails("corpus sv-benchmarks sv --category Heap -o out", "the categories are MemSafety-Heap,");
    folder.fails("corpus sv-benchmarks sv --property termination -o out", "none fits the selection");
    folder.fails("corpus sv-benchmarks sv -o absent/out", "cannot write `absent/out`");
    folder.fails("corpus castle sv -o out", "it holds no `datasets/CASTLE-C250.json`");
    folder.fails("corpus juliet sv -o out", "it holds no `testcasesupport/io.c`");
    folder.write("out", "mine");
    folder.fails("corpus sv-benchmarks sv -o out", "`out` exists already");
    assert_eq!(folder.read("out"), "mine");
}
