//! Runs every C file under `tests/cases` through the binary. `docs/internals/testing.md` describes their comments.

mod support;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

/// For a case that names no limit. It is worth some twenty seconds.
const USUAL_LIMIT: &str = "--max-work=2e9";
/// A wrong proof of a twin would take about the work of the right one, of which a round may get only a third.
const TWIN_FACTOR: u64 = 3;
const LEAST_TWIN_WORK: u64 = 20_000_000;

/// One `// expect: VERDICT [DETAIL] [| FLAGS]` line, in one of the file's variants.
#[derive(Clone)]
struct Case {
    path: PathBuf,
    verdict: String,
    /// The kind of violation, the reason for `unknown`, or the warning of a `safe`.
    detail: Option<String>,
    flags: Vec<String>,
    /// The line of the violation.
    line: Option<usize>,
    as_llvm: bool,
    /// What the report's invariants must contain.
    explanation: Option<String>,
    /// The same run must not prove the program with `-DTWIN`.
    has_twin: bool,
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases").canonicalize().unwrap();
    let pattern = format!("{}/*/*.c*", glob::Pattern::escape(root.to_str().unwrap()));
    let mut trials = Vec::new();
    for path in glob::glob(&pattern).unwrap().map(Result::unwrap).filter(|path| is_case(path)) {
        for case in cases_in(&path) {
            let name = path.strip_prefix(&root).unwrap().display();
            let name =
                format!("{name} {}{}", case.flags.join(" "), if case.as_llvm { " (as .ll)" } else { "" });
            trials.push(Trial::test(name.trim_end(), move || case.run()));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn is_case(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c" || extension == "cvl")
}

fn cases_in(path: &Path) -> Vec<Case> {
    let text = std::fs::read_to_string(path).unwrap();
    let directives = |name| text.lines().filter_map(move |line| line.strip_prefix(name));
    let mut cases: Vec<Case> =
        directives("// expect:").map(|expectation| parse(path, &text, expectation)).collect();
    cases.extend(proofs_in(path, &text));
    let has = |verdict| cases.iter().any(|case| case.verdict == verdict);
    assert!(!cases.is_empty(), "{} expects nothing", path.display());
    assert!(!has("safe") || has("unsafe"), "{} needs a failing twin", path.display());
    // All repeats together are a third of the runs, for which CI has no time.
    let count = if std::env::var_os("CINCH_ALL_REPEATS").is_some() { usize::MAX } else { 2 };
    for variant in directives("// repeat:").flat_map(str::split_whitespace) {
        let repeated = cases.iter().take(count).cloned().map(|mut case| {
            match variant {
                "ILP32" => case.flags.push("--data-model=ILP32".into()),
                "reuse" => case.flags.push("--memory-model=reuse".into()),
                "ll" => case.as_llvm = true,
                _ => panic!("{}: unknown variant {variant}", path.display()),
            }
            case
        });
        cases.extend(repeated.collect::<Vec<_>>());
    }
    cases
}

/// Each entry is proved by the file's prover alone, and its twin is not.
fn proofs_in(path: &Path, text: &str) -> Vec<Case> {
    let directive = |name| text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let twins = text
        .lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((line.split_once("// twin: ")?.1.split_once(' ')?, number)));
    let cases = twins.flat_map(|((entry, kind), line)| {
        let prover = directive("// prover:").unwrap();
        let case =
            |verdict: &str, more: &str| parse(path, text, &format!("{verdict} | --entry={entry} {more}"));
        [
            Case {
                explanation: directive("// explains:").map(str::to_owned),
                has_twin: true,
                ..case("safe", &format!("--engine={prover}"))
            },
            Case { line: Some(line), ..case(&format!("unsafe {kind}"), "-DTWIN") },
        ]
    });
    cases.collect()
}

fn parse(path: &Path, text: &str, expectation: &str) -> Case {
    let (outcome, flags) = expectation.split_once('|').unwrap_or((expectation, ""));
    let mut words = outcome.split_whitespace().map(str::to_owned);
    let shared = text.lines().find_map(|line| line.strip_prefix("// flags:")).unwrap_or("");
    let flags: Vec<String> =
        shared.split_whitespace().chain(flags.split_whitespace()).map(str::to_owned).collect();
    let twin = flags.iter().rev().find_map(|flag| flag.strip_prefix("-D")).unwrap_or("always");
    let is_marked = |line: &str| {
        line.split_once("// fails:")
            .is_some_and(|(_, twins)| twins.split_whitespace().any(|name| name == twin))
    };
    let line = text.lines().position(is_marked).map(|index| index + 1);
    Case {
        path: path.to_owned(),
        verdict: words.next().unwrap(),
        detail: words.next(),
        flags,
        line,
        as_llvm: false,
        explanation: None,
        has_twin: false,
    }
}

impl Case {
    fn run(&self) -> Result<(), Failed> {
        let folder = tempfile::tempdir()?;
        let input = if self.as_llvm { self.compile_into(folder.path())? } else { self.path.clone() };
        let mut command = support::check();
        let is_timed = self.flags.iter().any(|flag| flag.starts_with("--timeout"));
        command.current_dir(self.path.parent().unwrap()).args((!is_timed).then_some(USUAL_LIMIT));
        command.arg(input).args(&self.flags);
        let (exit_code, report) = support::report_of(&mut command);
        if !is_timed {
            support::assert_in_time(&report);
        }
        if self.holds_of(&report, exit_code) {
            return if self.has_twin { self.twin_of(&report).run() } else { Ok(()) };
        }
        let first = &report["violations"][0];
        let found = [
            &report["verdict"],
            &first["kind"],
            &first["message"],
            &first["location"]["line"],
            &report["reasons"],
            &report["warnings"],
        ];
        let found = found.map(Value::to_string).join(" ");
        Err(format!("expected {} {:?} at line {:?}, got {found}", self.verdict, self.detail, self.line)
            .into())
    }

    fn twin_of(&self, proof: &Value) -> Self {
        let work = LEAST_TWIN_WORK + TWIN_FACTOR * proof["stats"]["work"].as_u64().unwrap();
        let flags = [self.flags.clone(), vec!["-DTWIN".to_owned(), format!("--max-work={work}")]].concat();
        Self { verdict: "not-safe".to_owned(), flags, has_twin: false, ..self.clone() }
    }

    fn holds_of(&self, report: &Value, exit_code: Option<i32>) -> bool {
        let detail = self.detail.as_deref();
        let violation = &report["violations"][0];
        match (self.verdict.as_str(), report["verdict"].as_str(), exit_code) {
            ("safe", Some("safe"), Some(0)) => {
                let mut warnings = support::codes(&report["warnings"]);
                warnings.dedup();
                warnings.retain(|&code| !(self.as_llvm && code == "translation"));
                warnings == detail.as_slice()
                    && self.explanation.iter().all(|part| report["invariants"].to_string().contains(part))
            }
            ("unsafe", Some("unsafe"), Some(1)) => {
                violation["kind"].as_str() == detail
                    && violation["location"]["line"].as_u64() == self.line.map(|line| line as u64)
            }
            ("unknown", Some("unknown"), Some(3)) => {
                detail.is_some_and(|reason| support::codes(&report["reasons"]).contains(&reason))
            }
            ("not-safe", Some("unsafe"), Some(1)) | ("not-safe", Some("unknown"), Some(3)) => true,
            _ => false,
        }
    }

    /// Compiles as a user would, so that clang expands `va_arg` and adds no checks.
    fn compile_into(&self, folder: &Path) -> Result<PathBuf, Failed> {
        let output = folder.join("case.ll");
        let mut clang = support::clang();
        clang.args(["-S", "-emit-llvm", "-g", "-w", "-o"]).arg(&output).arg(&self.path);
        clang.args(self.flags.iter().filter(|flag| flag.starts_with("-D")));
        clang.args(self.flags.iter().any(|flag| flag.ends_with("ILP32")).then_some("-m32"));
        if clang.status()?.success() { Ok(output) } else { Err("clang failed".into()) }
    }
}
