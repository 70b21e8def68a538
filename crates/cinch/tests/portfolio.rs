//! Several engines and several cores: who answers, that no path is lost, and that a run repeats.

mod support;

use serde_json::Value;
use support::Folder;

/// Has 2^14 paths, each with its own value of `word`.
const MANY_PATHS: &str = "extern int __VERIFIER_nondet_int(void);
extern void reach_error(void);
int main(void) {
  unsigned word = 0;
  for (int i = 0; i < 14; i++) {
    int input = __VERIFIER_nondet_int();
    switch (input > i) { case 1: word |= 1 << i; }
  }
  if (word == FIRST) reach_error();
  if (word == SECOND) reach_error();
}
";

const MANY_BRANCHES: &str = include_str!("../../../tests/cases/merging/many_branches.c");

fn check(program: &str, flags: &[&str]) -> Value {
    let folder = Folder::with(&[("program.c", program)]);
    support::report_of(support::check().current_dir(&folder.0).arg("program.c").args(flags)).1
}

#[test]
fn workers_follow_each_path_once_between_them() {
    for jobs in ["--jobs=1", "--jobs=2", "--jobs=5"] {
        let report = check(
            MANY_PATHS,
            &["--engine=symex", "--no-matching", "--no-slice", jobs, "-DFIRST=-1", "-DSECOND=-2"],
        );
        assert_eq!(report["verdict"], "safe", "{jobs}");
        assert_eq!(report["stats"]["paths_finished"], 1 << 14, "{jobs}");
    }
}

#[test]
fn workers_find_the_violations_on_each_other_s_paths() {
    let report = check(
        MANY_PATHS,
        &["--engine=symex", "--keep-going", "--jobs=4", "-DFIRST=0x2a5b", "-DSECOND=0x15a4"],
    );
    let violations = report["violations"].as_array().unwrap().iter();
    let mut lines: Vec<u64> = violations.map(|one| one["location"]["line"].as_u64().unwrap()).collect();
    lines.sort_unstable();
    assert_eq!(lines, [9, 10]);
}

#[test]
fn the_model_checker_s_proof_ends_the_other_engines() {
    let report = check(MANY_BRANCHES, &["--jobs=1", "--unwind=100"]);
    assert_eq!((&report["verdict"], &report["stats"]["decided_by"]), (&"safe".into(), &"bmc".into()));
    assert!(report["stats"]["paths_pending"].as_u64().unwrap() > 0);
    assert_eq!(report["reasons"], serde_json::json!([]));
}

#[test]
fn a_run_on_one_core_repeats() {
    let [first, second] = [(); 2].map(|()| {
        let mut report = check(MANY_BRANCHES, &["--jobs=1", "--seed=7", "-DEXACT"]);
        report["violations"][0]["seconds"].take();
        report
    });
    assert_eq!(first["verdict"], "unsafe");
    assert_eq!(first["violations"], second["violations"]);
    assert_eq!(first["stats"]["decided_by"], second["stats"]["decided_by"]);
}

/// No engine decides it soon.
const ENDLESS: &str = "#include <cinch.h>
#include <pthread.h>
#include <stdlib.h>
struct node { struct node *next; unsigned long value; };
void *spin(void *list) {
  for (unsigned long a = cinch_any_uint(), b = 1;; a = a * 5 + b) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){list, b = b * b + a};
    cinch_assert(a * b != 0x7fffffffffffffe7 || b >> 9 != a * a);
    list = node;
  }
}
void first(void) { spin(0); }
void second(void) { spin(0); }
void threads(void) { pthread_t thread; pthread_create(&thread, 0, spin, 0); spin(0); }
";

#[test]
fn the_limit_on_work_ends_every_engine_at_the_same_point_each_time() {
    for flags in [
        "--entry=first",
        "--entry=first,second",
        "--entry=first --engine=symex",
        "--entry=first --engine=fuzz",
        "--entry=first --engine=bmc",
        "--entry=first --engine=induction",
        "--entry=first --engine=shapes",
        "--entry=threads",
    ] {
        let words: Vec<&str> = flags.split(' ').chain(["--max-work=4e6"]).collect();
        let [first, second] = [(); 2].map(|()| check(ENDLESS, &words));
        assert_eq!(first["verdict"], "unknown", "{flags}");
        assert!(support::codes(&first["reasons"]).contains(&"work-limit"), "{flags}: {first}");
        let work = first["stats"]["work"].as_u64().unwrap();
        assert!((4_000_000..16_000_000).contains(&work), "{flags}: {work}");
        assert_eq!(second["stats"]["work"], work, "{flags}");
    }
    assert_eq!(check(ENDLESS, &["--entry=first", "--max-work=0"])["verdict"], "error");
}

#[test]
fn a_sat_call_that_never_ends_gives_way_to_the_limits() {
    let factoring = "extern unsigned __VERIFIER_nondet_uint(void);
extern void reach_error(void);
int main(void) {
  unsigned long long a = __VERIFIER_nondet_uint(), b = __VERIFIER_nondet_uint();
  if (a * b == 0x7fffffffffffffe7) reach_error();
}
";
    for (limit, reason) in [("--timeout=1", "timeout"), ("--max-work=1e7", "work-limit")] {
        let report = check(factoring, &["--engine=bmc", limit]);
        assert_eq!((&report["verdict"], &report["reasons"][0]["code"]), (&"unknown".into(), &reason.into()));
    }
}

#[test]
fn fuzzers_on_several_cores_find_what_one_does() {
    let report =
        check(include_str!("../../../tests/cases/fuzzing/chunks.c"), &["--engine=fuzz", "--jobs=3", "-DBUG"]);
    assert_eq!(
        (&report["violations"][0]["kind"], &report["violations"][0]["location"]["line"]),
        (&"invalid-deref".into(), &24.into())
    );
}

#[test]
fn stats_name_the_parts_of_the_run() {
    let output =
        Folder::with(&[("program.c", MANY_BRANCHES)]).sh("cinch check program.c --engine=bmc --stats");
    let table = output.err;
    let parts: Vec<&str> = table.lines().map(|line| line[..22].trim_end()).collect();
    assert_eq!(
        parts,
        ["clang", "reading and linking", "slicing", "model checking", "SAT, within the above", "whole run"]
    );
    assert!(table.ends_with("decided by bmc\n"), "{table}");
    assert!(output.out.starts_with("safe: "));
}
