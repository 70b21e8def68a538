//! Z3 as an oracle.

use std::io::{Seek, Write};
use std::process::Command;

use crate::Query;

const TACTIC: &str = "(then simplify fpa2bv simplify ackermannize_bv simplify bit-blast \
                      (using-params sat :max_conflicts 3000))";

/// Checks the expected satisfiability of each query. Z3 may give up on a few, by a deterministic limit.
pub fn confirm(claims: &[(Query, bool)]) {
    let mut script = tempfile::tempfile().unwrap();
    for (query, _) in claims {
        writeln!(script, "(push)\n{}(check-sat-using {TACTIC})\n(pop)", query.to_smtlib()).unwrap();
    }
    script.rewind().unwrap();
    let output =
        Command::new("z3").arg("-in").stdin(script).output().expect("these tests need the z3 program");
    let answers = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        answers.lines().count(),
        claims.len(),
        "{:?}",
        answers.lines().find(|line| line.contains("error"))
    );
    let mut undecided = 0;
    for ((query, satisfiable), answer) in claims.iter().zip(answers.lines()) {
        if answer == "unknown" {
            undecided += 1;
        } else {
            assert_eq!(answer, if *satisfiable { "sat" } else { "unsat" }, "Z3 disagrees on\n{query}");
        }
    }
    assert!(undecided * 20 <= claims.len(), "Z3 gave up on {undecided} of {} queries", claims.len());
}
