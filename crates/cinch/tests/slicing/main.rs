//! A slice has exactly the violations of its program. `CINCH_SLICE_SEEDS=N` tries that many programs.

mod generator;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use generator::Generator;
use serde_json::Value;

fn check(file: &Path, flags: &[&str], slicing: &str) -> Value {
    let output = Command::new(env!("CARGO_BIN_EXE_cinch"))
        .env("CINCH_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"))
        .args(["check", "--format=json", "--engine=symex", "--keep-going", slicing])
        .args(flags)
        .arg(file)
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

/// A leak is found some time after it happens, so which other fault comes first may differ.
fn outcome(report: &Value) -> (String, Option<BTreeSet<String>>) {
    let violations = report["violations"].as_array().unwrap().iter();
    let places: BTreeSet<String> =
        violations.map(|one| format!("{} {}", one["kind"], one["location"]["line"])).collect();
    let has_leak = places.iter().any(|place| place.contains("leak") || place.contains("unfreed"));
    (report["verdict"].to_string(), (!has_leak).then_some(places))
}

fn compare(first_seed: u64, flags: &[&str], is_reckless: bool) {
    let count: u64 = std::env::var("CINCH_SLICE_SEEDS").map_or(25, |count| count.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("generated.c");
    let mut really_sliced = 0;
    for seed in first_seed..first_seed + count {
        let program = Generator::program(seed, is_reckless);
        std::fs::write(&file, &program).unwrap();
        let model = if seed % 2 == 0 { "--data-model=LP64" } else { "--data-model=ILP32" };
        let [sliced, whole] =
            ["--slice", "--no-slice"].map(|slicing| check(&file, &[flags, &[model]].concat(), slicing));
        assert_ne!(whole["verdict"], "error", "{whole}\n{program}");
        assert_eq!(outcome(&sliced), outcome(&whole), "seed {seed}, {model} {flags:?}\n{program}");
        let size = |name: &str| sliced["stats"][name].as_u64().unwrap();
        really_sliced += u64::from(size("slice_size") < size("whole_size") && sliced["notes"][0].is_null());
    }
    assert!(10 * really_sliced >= 9 * count, "only {really_sliced} of {count} verdicts came from a slice");
}

#[test]
fn with_the_default_checks() {
    compare(0, &[], true);
}

#[test]
fn for_reachability() {
    compare(1_000_000, &["--property=unreach-call"], false);
}

#[test]
fn for_memory_safety() {
    compare(2_000_000, &["--property=valid-memsafety"], true);
}

#[test]
fn for_assertions_and_overflow_alone() {
    compare(3_000_000, &["--check=assertion,overflow"], true);
}
