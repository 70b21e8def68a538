//! A slice has exactly the violations of its program.

use crate::generator::{Generator, Inputs};
use crate::{check, outcome, seeds};

fn compare(first_seed: u64, flags: &[&str], is_reckless: bool) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("generated.c");
    let mut really_sliced = 0;
    let (seeds, count) = (seeds(first_seed), seeds(0).end);
    for seed in seeds {
        let program = Generator::program(seed, is_reckless, Inputs::Few);
        std::fs::write(&file, &program).unwrap();
        let model = if seed % 2 == 0 { "--data-model=LP64" } else { "--data-model=ILP32" };
        let [sliced, whole] = ["--slice", "--no-slice"]
            .map(|slicing| check(&file, &[flags, &[model, slicing, "--engine=symex"]].concat()));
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
