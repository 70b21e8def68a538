//! `--api`: preconditions, the client as evidence, reuse and shards.

use serde_json::{Value, json};

use crate::Folder;
use crate::support::codes;

const HEADER: &str = "#include <stddef.h>
typedef struct vector vector;
vector *vector_new(void);
void vector_free(vector *v);
int vector_push(vector *v, int value);
size_t vector_size(const vector *v);
int vector_get(const vector *v, size_t index);
int vector_first(const vector *v);
unsigned checksum(const char *text);
void declared_only(void);
";
const SOURCE: &str = "#include <stdlib.h>
#include \"vector.h\"
struct vector { size_t count; int *cells; };
vector *vector_new(void) {
  vector *v = calloc(1, sizeof *v);
  if (v && !(v->cells = calloc(4, sizeof(int)))) return free(v), NULL;
  return v;
}
void vector_free(vector *v) { free(v->cells); free(v); }
int vector_push(vector *v, int value) { if (v->count >= LIMIT) return -1; v->cells[v->count++] = value; return 0; }
size_t vector_size(const vector *v) { return v->count; }
int vector_get(const vector *v, size_t index) { return v->cells[index]; }
int vector_first(const vector *v) { return EMPTY ? 0 : vector_get(v, 0); }
unsigned checksum(const char *text) { unsigned sum = 0; while (*text) sum += *text++; return sum; }
";
const CHECK: &str = "cinch check vector.c --api vector.h --max-work 2e8 --timeout 300";
const RIGHT: &str = "-DLIMIT=4 '-DEMPTY=!v->count'";

fn library() -> Folder {
    Folder::with(&[("vector.h", HEADER), ("vector.c", SOURCE)])
}

/// The names of the entries for which the test holds.
fn entries_where(report: &Value, test: impl Fn(&Value) -> bool) -> Vec<&str> {
    let entries = report["entries"].as_array().unwrap_or_else(|| panic!("{report:#}")).iter();
    entries.filter(|entry| test(entry)).map(|entry| entry["name"].as_str().unwrap()).collect()
}

fn with_verdict<'r>(report: &'r Value, verdict: &str) -> Vec<&'r str> {
    entries_where(report, |entry| entry["verdict"] == verdict)
}

#[test]
fn a_precondition_keeps_its_function_unknown_until_it_is_accepted() {
    let folder = library();
    folder.write("cinch.toml", "# Ours.\r\ntimeout = 9\r\n");
    let (code, report) = folder.json(&format!("{CHECK} {RIGHT} --accept-preconditions"));
    assert_eq!((code, with_verdict(&report, "unknown")), (Some(3), vec!["vector_get"]), "{report:#}");
    assert_eq!(
        report["preconditions"],
        json!([{"function": "vector_get", "condition": "index < vector_size(v)"}])
    );
    let written =
        "# Ours.\r\ntimeout = 9\r\nrequires = [\r\n  \"vector_get: index < vector_size(v)\",\r\n]\r\n";
    assert_eq!(folder.read("cinch.toml"), written);

    let (code, report) = folder.json(&format!("{CHECK} {RIGHT} --accept-preconditions"));
    assert_eq!(
        (code, with_verdict(&report, "safe").len(), folder.read("cinch.toml")),
        (Some(0), 7, written.into())
    );

    let (code, report) = folder.json(&format!("{CHECK} -DLIMIT=4 -DEMPTY=0"));
    assert_eq!(
        (code, with_verdict(&report, "unknown").contains(&"vector_first")),
        (Some(3), true),
        "{report:#}"
    );
}

#[test]
fn the_evidence_is_a_client_that_fails_natively_and_replays() {
    let folder = library();
    let flags = "-DLIMIT=5 '-DEMPTY=!v->count' --entry vector_push --out out";
    let (code, report) = folder.json(&format!("{CHECK} {flags}"));
    let alarm = &report["alarms"][0];
    assert_eq!(
        (code, &alarm["kind"], &alarm["location"]["line"]),
        (Some(1), &json!("invalid-deref"), &json!(10))
    );
    let client = folder.read("out/client.c");
    assert_eq!(
        (client.matches("vector_new(").count(), client.matches("vector_push(").count()),
        (1, 5),
        "{client}"
    );
    assert!(!client.contains("cinch"), "{client}");
    let native = folder.sh("sh out/reproduce.sh");
    assert!(native.code != Some(0) && native.err.contains("heap-buffer-overflow"), "{}", native.err);
    let replay = folder.sh("cinch replay out/report.json");
    assert_eq!((replay.code, replay.err.as_str()), (Some(0), ""));
}

#[test]
fn alarms_on_one_line_are_one_with_all_their_entries() {
    let folder = Folder::with(&[
        ("two.h", "int first(const char *text);\nint second(const char *text);\n"),
        (
            "two.c",
            "#include <string.h>\nstatic int last(const char *text) { return text[strlen(text) - 1]; }\n\
             int first(const char *text) { return last(text); }\nint second(const char *text) { return -last(text); }\n",
        ),
    ]);
    let (_, report) = folder.json("cinch check two.c --api two.h");
    assert_eq!(
        (report["alarms"].as_array().unwrap().len(), &report["alarms"][0]["entries"]),
        (1, &json!(["first", "second"]))
    );
    let text = folder.sh("cinch check two.c --api two.h").out;
    assert_eq!(
        (text.matches("error[invalid-deref]").count(), text.contains("reached from: first, second")),
        (1, true),
        "{text}"
    );
}

#[test]
fn a_second_run_searches_only_what_has_changed() {
    let (folder, command) = (library(), format!("CINCH_CACHE_DIR=cache {CHECK} {RIGHT}"));
    let reused = |more: &str| {
        let report = folder.json(&format!("{command} {more}")).1;
        (
            entries_where(&report, |entry| entry["reused"] == true).len(),
            with_verdict(&report, "unsafe").join(" "),
        )
    };
    assert_eq!([reused(""), reused("")], [(0, String::new()), (7, String::new())]);
    folder.write("vector.c", SOURCE.replace("sum += *text++", "sum += *text, text += 2"));
    assert_eq!([reused(""), reused("")], [(6, "checksum".into()), (7, "checksum".into())]);
    folder.write("vector.c", SOURCE.replace("free(v->cells); free(v);", "free(v);"));
    assert_eq!(reused(""), (1, "vector_free".into()));
    assert_eq!([reused("--no-reuse").0, reused("--no-check shift").0], [0, 0]);
}

#[test]
fn shards_merge_into_the_whole() {
    let folder = library();
    let (_, whole) = folder.json(&format!("{CHECK} {RIGHT}"));
    folder.sh(&format!("for i in 1 2 3; do {CHECK} {RIGHT} --shard $i/3 --format json > $i.json; done"));
    let (code, merged) = folder.json("cinch merge 3.json 1.json 2.json --out out");
    assert_eq!((code, with_verdict(&merged, "safe").len()), (Some(3), 6));
    assert_eq!(
        ["checks", "files", "preconditions"].map(|key| &merged[key]),
        ["checks", "files", "preconditions"].map(|key| &whole[key])
    );
    assert!(folder.has("out/report.html"));
    folder.sh(&format!(
        "{CHECK} {RIGHT} --format json > whole.json; {CHECK} {RIGHT} --shard 1/2 --format json > half.json"
    ));
    for (reports, cause) in [
        ("1.json 2.json", "shard 3 of 3 is missing"),
        ("1.json 1.json", "shard 1 is given twice"),
        ("1.json half.json", "not shards of the same check"),
        ("whole.json", "not the report of a shard"),
        ("vector.c", "not a JSON report"),
    ] {
        let output = folder.sh(&format!("cinch merge {reports}"));
        assert!(output.code == Some(2) && output.err.contains(cause), "{}", output.err);
    }
}

#[test]
fn a_header_or_a_rule_that_cannot_be_used_is_an_error() {
    let folder = library();
    folder.write("other.h", "int other(void);\n");
    folder.write("broken.h", "int broken(missing_type x);\n");
    for (flags, code, cause) in [
        ("--api other.h", "no-entry", "define no function that `other.h` declares"),
        ("--api broken.h", "translation", "broken.h does not compile"),
        ("--api absent.h", "translation", "absent.h does not compile"),
        ("--api vector.h --entry nothing", "no-entry", "`nothing` is not among"),
        ("--api vector.h --requires 'nothing: 1'", "usage", "no function `nothing`"),
        ("--api vector.h --requires 'vector_get: idx < 1'", "usage", "undeclared identifier 'idx'"),
        ("--api vector.h --requires 'vector_get: 1); exit(0'", "usage", "not an expression"),
        (
            "--api vector.h --parameter 'vector_get.nothing: string'",
            "usage",
            "no parameter `vector_get.nothing`",
        ),
    ] {
        let (exit, report) = folder.json(&format!("cinch check vector.c {RIGHT} {flags}"));
        assert_eq!((exit, codes(&report["reasons"])), (Some(2), vec![code]), "{report:#}");
        assert!(report["reasons"][0]["message"].as_str().unwrap().contains(cause), "{report:#}");
    }
}

#[test]
fn a_project_gives_the_files_and_a_test_program_gives_no_entry() {
    let folder = Folder::with(&[
        ("include/half.h", "int half(int value);\n"),
        ("half.c", "#include \"half.h\"\nint half(int value) { return value / DIVISOR; }\n"),
        ("test.c", "int half_test(int value) { return 1 / value; }\nint main(void) { return 0; }\n"),
    ]);
    let command = |file| json!({"directory": folder.0.path(), "file": file, "command": format!("cc -Iinclude -DDIVISOR=2 -c {file}")});
    folder.write("compile_commands.json", json!([command("half.c"), command("test.c")]).to_string());
    for choice in ["--api half.h", "--entry 'half*'"] {
        let (code, report) = folder.json(&format!("cinch check -p . {choice}"));
        assert_eq!((code, with_verdict(&report, "safe")), (Some(0), vec!["half"]), "{report:#}");
    }
}

#[test]
fn a_client_writes_the_file_that_the_library_reads() {
    let folder = Folder::with(&[
        ("tag.h", "#include <stdio.h>\nint tag_of(FILE *file);\n"),
        (
            "tag.c",
            "#include \"tag.h\"\nstatic const int tags[200];\n\
             int tag_of(FILE *file) { int c = fgetc(file); return c < 0 ? -1 : tags[c]; }\n",
        ),
    ]);
    let (code, report) = folder.json("cinch check tag.c --api tag.h --out out");
    let alarm = &report["alarms"][0];
    assert_eq!(
        (code, &alarm["kind"], &alarm["location"]["line"]),
        (Some(1), &json!("invalid-deref"), &json!(3))
    );
    let native = folder.sh("cc -fsanitize=undefined -fno-sanitize-recover -I. out/client.c tag.c && ./a.out");
    assert!(native.code != Some(0) && native.err.contains("out of bounds"), "{}", native.err);
}
