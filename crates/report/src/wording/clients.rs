//! Why a function that clients call is not proved.

use std::fmt;

use cinch_ir::Kind;
use cinch_verdict::StopReason;

use super::{Limits, Wording};
use crate::model::{Precondition, Remark};

const CORRECT_IT: &str = "say what the parameter is with `--parameter`, or write a harness";

impl fmt::Display for Precondition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.function, self.condition)
    }
}

impl Precondition {
    /// `kind` is the fault that follows without it.
    pub fn as_reason(&self, kind: Kind) -> Remark {
        Remark::new(
            "precondition",
            format!("`{}` needs `{}`, or `{kind}` can happen", self.function, self.condition),
        )
        .with_help(format!(
            "if callers must see to that, accept it with `--requires '{self}'` or `--accept-preconditions`"
        ))
    }
}

impl Remark {
    pub fn unmet_need(function: &str, need: &str, kind: Kind) -> Self {
        Self::new("precondition", format!("`{function}` needs {need}, or `{kind}` can happen"))
            .with_help("state what callers must see to with `--requires` or `--parameter`")
    }

    pub fn broken_precondition(condition: &str) -> Self {
        Self::new("precondition", format!("the library's own call breaks the precondition `{condition}`"))
            .with_help("correct the call, or weaken the precondition")
    }

    pub fn doubtful_client(kind: Kind) -> Self {
        Self::new(
            "doubtful-client",
            format!("`{kind}` can happen, but only in a client that may not be legal"),
        )
        .with_help(CORRECT_IT)
    }

    pub fn hidden_fault(kind: Kind) -> Self {
        Self::new("hidden-fault", format!("`{kind}` can happen here, in a way that no native run shows"))
            .with_help(format!("initialize the value, or pass `--no-check {kind}`"))
    }

    pub fn no_client(function: &str, obstacle: &str) -> Self {
        Self::new("no-client", format!("cinch cannot write a legal call of `{function}`: {obstacle}"))
            .with_help(CORRECT_IT)
    }

    pub fn partial_clients(function: &str, gap: &str) -> Self {
        Self::new("no-client", format!("cinch cannot write every legal call of `{function}`: {gap}"))
            .with_help("write a harness for the calls that you make")
    }

    pub fn no_invariant(gap: Option<&str>) -> Self {
        let cause = gap.map(|gap| format!(", since {gap}")).unwrap_or_default();
        Self::new(
            "earlier-calls",
            format!("it is not proved for every state that earlier calls can leave{cause}"),
        )
        .with_help(if gap.is_some() {
            "write a harness for the calls that you make"
        } else {
            "raise `--timeout`"
        })
    }

    /// For a function whose turn has not come.
    pub fn of_limit(reason: StopReason, limits: Limits) -> Self {
        Wording { module: None, assume: "", limits }.reason(&reason.into())
    }
}
