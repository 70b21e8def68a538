//! The model checker finds exactly the violations that symbolic execution does.

use crate::generator::{Generator, Inputs};
use crate::{check, outcome, seeds};

fn compare(first_seed: u64, flags: &[&str], is_reckless: bool) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("generated.c");
    let mut really_merged = 0;
    for seed in seeds(first_seed) {
        let program = Generator::program(seed, is_reckless, Inputs::Many);
        std::fs::write(&file, &program).unwrap();
        let model = if seed % 2 == 0 { "--data-model=LP64" } else { "--data-model=ILP32" };
        let [merged, apart] = ["--engine=bmc", "--engine=symex"]
            .map(|engine| check(&file, &[flags, &[model, "--no-slice", engine]].concat()));
        assert_ne!(merged["verdict"], "error", "{merged}\n{program}");
        assert_eq!(outcome(&merged), outcome(&apart), "seed {seed}, {model} {flags:?}\n{program}");
        really_merged += u64::from(merged["stats"]["bmc_merges"].as_u64().unwrap() > 0);
    }
    assert!(2 * really_merged >= seeds(0).end, "paths merged in only {really_merged} programs");
}

#[test]
fn with_the_default_checks() {
    compare(4_000_000, &[], true);
}

#[test]
fn for_reachability() {
    compare(5_000_000, &["--property=unreach-call"], false);
}

#[test]
fn for_memory_safety() {
    compare(6_000_000, &["--property=valid-memsafety"], true);
}
