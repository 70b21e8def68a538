//! `cinch import cbmc`.

use crate::Folder;

const HARNESS: &str = "int slot(int); int limit;\nvoid harness(void) { int at; __CPROVER_assume(at >= 0 && at < LIMIT); slot(at + limit); }";
const SOURCE: &str = "int cells[4];\nint slot(int at) { return cells[at]; }";

fn verdicts(folder: &Folder) -> Vec<String> {
    let (_, report) = folder.json("cinch check");
    let describe = |entry: &serde_json::Value| {
        let fault = &entry["violations"][0];
        format!("{} {} {} {}", entry["name"], entry["verdict"], fault["kind"], fault["location"]["line"])
            .replace('"', "")
    };
    report["entries"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_starter_kit_is_read_and_none_of_its_commands_is_run() {
    let makefile = |more: &str| {
        format!(
            "\u{feff}HARNESS_ENTRY = harness\r\nPROOF_SOURCES += \\\r\n  ../harness.c\r\n{more}\r\ninclude ../Makefile.common\r\n"
        )
    };
    let folder = Folder::with(&[
        ("src/slot.c", SOURCE),
        ("proofs/harness.c", HARNESS),
        (
            "proofs/Makefile.common",
            "LIMIT ?= 4\nDEFINES += -DLIMIT=$(LIMIT) $(shell touch ran)\nPROJECT_SOURCES = ../../src/slot.c\n",
        ),
        ("proofs/fits/Makefile", &makefile("")),
        ("proofs/long/Makefile", &makefile("LIMIT = 5")),
        (
            "proofs/statics/Makefile",
            &makefile("NONDET_STATIC = --nondet-static\r\nCHECKFLAGS = --no-signed-overflow-check"),
        ),
    ]);
    let run = folder.sh("cinch import cbmc proofs 2>&1 > cinch.toml");
    assert!(run.out.contains("touch ran` was not run"), "{}", run.out);
    assert_eq!(folder.sh("find . -name ran").out, "");
    assert_eq!(
        verdicts(&folder),
        ["fits safe null null", "long unsafe invalid-deref 2", "statics unsafe invalid-deref 2"]
    );
}

#[test]
fn each_configuration_of_freertos_is_a_harness() {
    let configurations = r#"{ "ENTRY": "Slot", "SIZE": 4,
        # A comment
        "OBJS": ["$(ENTRY)_harness.goto", "$(ROOT)/src/slot.goto"],
        "DEF": [{"fits": ["LIMIT={SIZE}"]}, {"long": ["LIMIT=5"]}] }"#;
    let folder = Folder::with(&[
        ("src/slot.c", SOURCE),
        ("proofs/MakefileCommon.json", r#"{ "ROOT": ["../"] }"#),
        ("proofs/Slot/Slot_harness.c", HARNESS),
        ("proofs/Slot/Configurations.json", configurations),
    ]);
    assert_eq!(folder.sh("cinch import cbmc proofs > cinch.toml").code, Some(0));
    assert_eq!(verdicts(&folder), ["Slot/fits safe null null", "Slot/long unsafe invalid-deref 2"]);
}

#[test]
fn a_folder_with_no_proof_is_an_error() {
    let run = Folder::with(&[("src/Makefile", "all:\n")]).sh("cinch import cbmc src 2>&1");
    assert_eq!(run.code, Some(2));
    assert!(run.out.contains("there is no CBMC proof in src"), "{}", run.out);
}
