//! No prover calls a mutant of a proved program safe if a search finds a violation in it.
//! `CINCH_MUTANTS=N` tries that many, and `--nocapture` shows the counts.

mod support;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const CHANGES: [(&str, &str); 26] = [
    (" < ", " <= "),
    (" <= ", " < "),
    (" > ", " >= "),
    (" >= ", " > "),
    (" < ", " != "),
    (" > ", " != "),
    (" == ", " != "),
    (" != ", " == "),
    (" + ", " - "),
    (" - ", " + "),
    ("++", "--"),
    ("++", " += 2"),
    ("--", " -= 2"),
    (" += ", " -= "),
    (" && ", " || "),
    (" || ", " && "),
    ("= 0", "= 1"),
    ("1", "2"),
    ("1", "0"),
    ("free(", "(void)("),
    ("free(", "FREE_TWICE("),
    ("while (", "if ("),
    ("->next", "->next->next"),
    ("->next", ""),
    ("int ", "unsigned char "),
    ("unsigned ", "unsigned char "),
];

const SEARCH_LIMIT: &str = "--max-work=1e7";
const PROOF_LIMIT: &str = "--max-work=2e7";

struct Mutant {
    text: String,
    flags: Vec<String>,
    description: String,
}

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases/proofs")
}

/// With each `OR(right, wrong)` replaced by its first argument.
fn without_twins(line: &str) -> String {
    let Some((before, rest)) = line.split_once("OR(") else {
        return line.split("//").next().unwrap().to_owned();
    };
    let mut depth = 0;
    let mut separators = rest.match_indices(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth < 0 || depth == 0 && character == ','
    });
    let (comma, end) = (separators.next().unwrap().0, separators.next().unwrap().0);
    without_twins(&format!("{before}{}{}", &rest[..comma], &rest[end + 1..]))
}

fn mutants_of(path: &Path) -> Vec<Mutant> {
    let text = std::fs::read_to_string(path).unwrap();
    let flags = text.lines().find_map(|line| line.strip_prefix("// flags:")).unwrap_or("");
    let entries: Vec<&str> =
        text.lines().filter_map(|line| line.split_once("// twin: ")?.1.split(' ').next()).collect();
    let (lines, mut mutants, mut function) =
        (text.lines().map(without_twins).collect::<Vec<_>>(), Vec::new(), "");
    for (number, line) in lines.iter().enumerate().filter(|line| !line.1.starts_with('#')) {
        if !line.starts_with([' ', '}']) {
            function = line.split('(').next().unwrap().rsplit([' ', '*']).next().unwrap();
        }
        // A helper is run by the first entry after it that may call it.
        let next_entry = lines[number..]
            .iter()
            .find_map(|line| entries.iter().find(|entry| line.starts_with(&format!("void {entry}("))));
        let Some(entry) = entries.iter().find(|&&entry| entry == function).or(next_entry) else { continue };
        for (old, new) in CHANGES {
            for (column, _) in line.match_indices(old) {
                let mut changed = lines.clone();
                changed[number].replace_range(column..column + old.len(), new);
                mutants.push(Mutant {
                    description: format!(
                        "{}:{} --entry {entry}: {}",
                        path.display(),
                        number + 1,
                        changed[number]
                    ),
                    text: format!(
                        "#define FREE_TWICE(block) (free(block), free(block))\n{}\n",
                        changed.join("\n")
                    ),
                    flags: flags.split_whitespace().chain(["--entry", entry]).map(str::to_owned).collect(),
                });
            }
        }
    }
    mutants
}

impl Mutant {
    fn verdict(&self, file: &Path, flags: &[&str]) -> String {
        let mut command = support::check();
        command.arg("-I").args([&cases(), file]).args(&self.flags).args(flags);
        let (_, report) = support::report_of(&mut command);
        support::assert_in_time(&report);
        assert!(!report.to_string().contains("panicked"), "{}: {report}", self.description);
        report["verdict"].as_str().unwrap().to_owned()
    }

    fn outcome(&self, file: &Path) -> &'static str {
        std::fs::write(file, &self.text).unwrap();
        let mut found = String::new();
        for engine in ["--engine=fuzz", "--engine=symex"] {
            found = self.verdict(file, &[engine, "--no-slice", SEARCH_LIMIT]);
            if found == "error" {
                return "does not compile";
            }
            if found == "unsafe" {
                break;
            }
        }
        // The last two run on the slice, and so rest on the range analysis too.
        let is_proved = ["--engine=absint", "--engine=induction", "--engine=shapes"]
            .iter()
            .any(|engine| self.verdict(file, &[engine, PROOF_LIMIT]) == "safe");
        assert!(!(is_proved && found == "unsafe"), "called safe: {}", self.description);
        match (found.as_str(), is_proved) {
            ("unsafe", _) => "has a violation",
            (_, true) => "proved",
            (_, false) => "open",
        }
    }
}

#[test]
fn no_faulty_mutant_is_proved() {
    let pattern = format!("{}/*.c", glob::Pattern::escape(cases().to_str().unwrap()));
    let mut mutants: Vec<Mutant> =
        glob::glob(&pattern).unwrap().flat_map(|path| mutants_of(&path.unwrap())).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut mutants);
    mutants.truncate(std::env::var("CINCH_MUTANTS").map_or(10, |count| count.parse().unwrap()));
    let counts = Mutex::new(BTreeMap::new());
    std::thread::scope(|scope| {
        for half in mutants.chunks(mutants.len().div_ceil(2)) {
            scope.spawn(|| {
                let folder = tempfile::tempdir().unwrap();
                for outcome in half.iter().map(|mutant| mutant.outcome(&folder.path().join("mutant.c"))) {
                    *counts.lock().unwrap().entry(outcome).or_insert(0) += 1;
                }
            });
        }
    });
    let counts = counts.into_inner().unwrap();
    println!("{} mutants: {counts:?}", mutants.len());
    // Provers that get too little work to prove anything would pass too.
    for outcome in ["has a violation", "proved"] {
        let count = counts.get(outcome).copied().unwrap_or(0);
        assert!(count >= mutants.len().div_ceil(5), "too few are `{outcome}`: {counts:?}");
    }
}
