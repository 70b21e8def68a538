//! Why the verdict is `unknown`, and what to try next. Scripts depend on the codes.

use cinch_verdict::{Blocker, Circumstance, CycleKind, Obstacle, Stop, StopReason};

use super::Wording;
use crate::model::{Covered, Remark};

const WRITE_A_HARNESS: &str =
    "write a harness with `cinch.h` that makes only the calls that a real caller can make";

/// Every reason has a remedy.
fn reason(code: &'static str, message: impl Into<String>, help: impl Into<String>) -> Remark {
    Remark::new(code, message).with_help(help)
}

impl Wording<'_> {
    /// Fewer inputs are no help to a run that never got as far as a search.
    fn raise(&self, option: &str) -> String {
        match self.module {
            Some(_) => format!("raise `{option}`, or restrict the inputs with {}", self.assume),
            None => format!("raise `{option}`"),
        }
    }

    pub(super) fn reason(&self, stop: &Stop) -> Remark {
        Remark { location: self.known_location(stop.location), ..self.explain(&stop.reason) }
    }

    fn explain(&self, why: &StopReason) -> Remark {
        match why {
            StopReason::Timeout => reason(
                "timeout",
                format!("the time limit of {} s was reached", self.limits.timeout.as_secs_f64()),
                self.raise("--timeout"),
            ),
            StopReason::WorkLimit => {
                reason("work-limit", "the limit on work was reached", self.raise("--max-work"))
            }
            StopReason::MemoryLimit => reason(
                "memory",
                format!("the memory limit of {} MB was reached", self.limits.memory_mb),
                self.raise("--memory"),
            ),
            StopReason::HugePath => reason(
                "huge-path",
                "one execution kept allocating or recursing until it used most of the memory",
                "look for an unbounded allocation loop or recursion; if there is none, raise `--memory`",
            ),
            StopReason::Interrupted => reason(
                "interrupted",
                "the run was interrupted",
                "run it again, with a shorter `--timeout` if it takes too long",
            ),
            StopReason::SolverGaveUp => reason(
                "solver",
                "the solver could not decide a condition in time",
                format!(
                    "multiplication, division and floating point on arbitrary inputs are the usual cause; {}",
                    self.raise("--timeout")
                ),
            ),
            StopReason::Unwind { cap } => reason(
                "unwind",
                format!("a loop or a recursion runs longer than `--unwind {cap}` allows"),
                "raise `--unwind`, or leave it out",
            ),
            StopReason::CoveredUpTo { input, length } => reason(
                "input-length",
                format!("{input} was checked only up to a length of {length}"),
                format!("if that is enough, limit the length with {}", self.assume),
            ),
            StopReason::ManyThreads(most) => reason(
                "threads",
                format!("more than {most} threads can run at once, so only random schedules were tried"),
                "start fewer threads in the harness",
            ),
            StopReason::Unsupported(what) => reason(
                "unsupported",
                format!("cinch has no model of {what}"),
                "if it is in your code, write a simpler version under `#ifdef __CINCH__`, or leave its function out with `--remove-body`",
            ),
            StopReason::LibraryCall(function) => reason(
                "library-call",
                format!("cinch has no model of the library function `{function}`"),
                format!(
                    "add a file that defines `{function}`, or pass `--stub {function}` to let it return any value"
                ),
            ),
            StopReason::NoBody(function) => reason(
                "no-body",
                format!("`{function}` has no body, and the verdict depends on what it does"),
                format!(
                    "add the file that defines it, or pass `--stub {function}` to assume that it returns any value and calls nothing"
                ),
            ),
            StopReason::InexactModel(what) => reason(
                "inexact-model",
                format!("a violation may exist, but it depends on an approximation of {what}"),
                "check this place by hand, or add a file with your own definition of what is approximated",
            ),
            StopReason::AlignedByLuck { align_bytes } => reason(
                "alignment",
                format!(
                    "this access needs {align_bytes}-byte alignment, which its object is not guaranteed to have"
                ),
                format!("declare the object with `_Alignas({align_bytes})`, or use `memcpy`"),
            ),
            StopReason::NotSetUp(variable) => reason(
                "earlier-calls",
                format!(
                    "this fails if the entry function is called before another function has set `{variable}`"
                ),
                WRITE_A_HARNESS,
            ),
            StopReason::Unproved(circumstance, kind) => {
                let (code, when) = match circumstance {
                    Circumstance::EarlierCalls => {
                        ("earlier-calls", "after earlier calls have changed the global variables".to_owned())
                    }
                    Circumstance::WrongGuess(guess) => {
                        ("precondition", format!("without the precondition that cinch guessed: {guess}"))
                    }
                };
                let message = match kind {
                    Some(kind) => format!("`{kind}` can happen here {when}"),
                    None => format!("the entry function is not proved safe {when}"),
                };
                reason(code, message, WRITE_A_HARNESS)
            }
            StopReason::WeakContract { contracts, fault } => reason(
                "weak-contract",
                format!("{contracts} is too weak: {fault}"),
                "no run of the real code was found to do that, so add what rules out these values to the contract",
            ),
            StopReason::UnprovedContract { function, fault } => reason(
                "unproved-contract",
                format!(
                    "the contract of `{function}` is used but not proved{}",
                    fault.as_ref().map_or(String::new(), |fault| format!(": {fault}"))
                ),
                format!(
                    "check it alone with `--entry {function}`, or accept it with `--use-contract {function}`"
                ),
            ),
            StopReason::ContractWithNoBody(function) => reason(
                "unproved-contract",
                format!("the contract of `{function}` is used, and there is no body to prove it of"),
                format!("add the file that defines it, or pass `--stub {function}` to accept the contract"),
            ),
            StopReason::UncheckedFault(kind) => reason(
                "unchecked-fault",
                format!(
                    "`{kind}` is not checked but can happen here, and the behaviour after it is undefined"
                ),
                format!("run with `--check {kind}` to see it, and fix that first"),
            ),
            StopReason::ReplayFailed(kind) => reason(
                "replay-failed",
                format!("a concrete run did not confirm a suspected `{kind}`"),
                "cinch approximates some `math.h` functions; if the program calls none, please report this with the program",
            ),
            StopReason::MayNotEnd => reason(
                "may-not-end",
                "a loop can return to an earlier state, so it may never end",
                "leave out `--engine`; with threads, look for a wait or a spin loop that no other thread ends",
            ),
            StopReason::FalseInvariant => reason(
                "invariant",
                "this `cinch_invariant` may be false",
                "run with `--check assertion`, and without `--property`, to see a counterexample",
            ),
            StopReason::Suppressed(kind) => reason(
                "suppressed",
                format!("a known `{kind}` is suppressed here, so nothing after it is checked"),
                "fix it, or pass `--fail-on unsafe` to let a run with only known violations pass",
            ),
            StopReason::OnlyFuzzed => reason(
                "only-fuzzed",
                "fuzzing found no violation, and cannot prove that there is none",
                "leave out `--engine fuzz`",
            ),
        }
    }

    pub(super) fn longer_inputs(&self, covered: &Covered) -> Remark {
        let (input, length) = ("the input".to_owned(), covered.input_bytes);
        self.explain(&StopReason::CoveredUpTo { input, length })
    }

    /// What stood in the way of an unbounded proof.
    pub(super) fn obstacle(&self, obstacle: &Obstacle) -> Remark {
        let cycle = obstacle.cycle.map_or("the program".to_owned(), |(kind, location)| {
            let location = self.location(location);
            match kind {
                CycleKind::Loop => format!("the loop at {}:{}", location.file, location.line),
                CycleKind::Call | CycleKind::Return => format!("the recursion of `{}`", location.function),
            }
        });
        let bound = format!("bound the inputs with {}, so that every execution can be explored", self.assume);
        let hint = format!("state a loop invariant with `cinch_invariant` from `cinch.h`, or {bound}");
        let (mut location, mut help) = (obstacle.cycle.map(|cycle| cycle.1), Some(hint));
        let message = match obstacle.blocker {
            Blocker::Check(kind, at) => {
                location = Some(at);
                if obstacle.cycle.is_some() {
                    format!("no invariant of {cycle} was found that rules out this `{kind}`")
                } else {
                    help = Some(bound);
                    format!("this `{kind}` was neither ruled out nor shown to happen")
                }
            }
            Blocker::Ranking => {
                format!("termination of {cycle} is not proved: no value was found that always decreases")
            }
            Blocker::Time => format!("the search for an invariant of {cycle} ran out of time"),
            Blocker::Stop(ref why, at) => {
                let remark = self.explain(why);
                location = Some(at);
                // A search of bounded inputs may support what a prover does not.
                help = if matches!(why, StopReason::Unsupported(_)) { Some(bound) } else { remark.help };
                remark.message
            }
        };
        let location = location.and_then(|own| self.known_location(own));
        Remark { code: "no-proof", message, location, help }
    }
}
