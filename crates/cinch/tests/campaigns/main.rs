//! Hunts for wrong verdicts, with oracles that share no code with cinch. `docs/results.md` has the commands and the figures.

mod compiled;
mod csmith;
mod parsers;
mod probes;
mod sanitizers;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const ENGINES: [&str; 6] = ["symex", "bmc", "fuzz", "absint", "induction", "shapes"];

/// `CINCH_SEEDS` is a count, or a range such as `100..200`.
fn seeds(usual_count: u64) -> Range<u64> {
    let Ok(text) = std::env::var("CINCH_SEEDS") else { return 0..usual_count };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    first.parse().unwrap()..end.parse().unwrap()
}

/// Yields standard output.
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The report of each entry, by its name.
fn check_entries(file: &Path, flags: &[impl AsRef<OsStr>]) -> BTreeMap<String, Value> {
    let (_, report) = support::report_of(support::check().args(flags).arg(file));
    let entries = report["entries"].as_array().unwrap_or_else(|| panic!("{report:#}")).iter();
    entries.map(|entry| (entry["name"].as_str().unwrap().to_owned(), entry.clone())).collect()
}

/// The kind and the line.
fn violation_in(report: &Value) -> Option<(&str, u64)> {
    let violation = &report["violations"][0];
    Some((violation["kind"].as_str()?, violation["location"]["line"].as_u64()?))
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, u64>,
    disagreements: Vec<String>,
}

impl Tally {
    fn count(&mut self, what: impl Into<String>) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    fn disagree(&mut self, line: String) {
        println!("{line}");
        self.disagreements.push(line);
    }

    /// `unknown` agrees with anything, unless an engine has panicked, or two parts of cinch disagree.
    fn judge(&mut self, engine: &str, report: &Value, is_right: bool, file: &Path, context: &str) {
        let verdict = report["verdict"].as_str().unwrap();
        let reasons = support::codes(&report["reasons"]);
        self.count(format!("{engine}: {verdict}"));
        if let ("unknown", "symex" | "auto", Some(reason)) = (verdict, engine, reasons.first()) {
            self.count(format!("{engine}: unknown for {reason}"));
        }
        let has_panicked = report["warnings"].to_string().contains("engine-failed");
        let disagrees = if verdict == "unknown" { reasons.contains(&"replay-failed") } else { !is_right };
        if has_panicked || disagrees {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file.file_name().unwrap());
            std::fs::copy(file, &kept).unwrap();
            self.disagree(format!(
                "{} {context} --entry={}: {verdict} {:?} {reasons:?} {}",
                kept.display(),
                report["name"],
                violation_in(report),
                report["violations"][0]["message"]
            ));
        }
    }

    /// The campaign must have seen each of `wanted`, or else it has tested too little.
    fn finish(self, wanted: &[&str]) {
        self.counts.iter().for_each(|(what, count)| println!("{count:7} {what}"));
        assert!(self.disagreements.is_empty(), "{} disagreements", self.disagreements.len());
        wanted.iter().for_each(|&what| assert!(self.counts.contains_key(what), "never seen: {what}"));
    }
}
