//! What a run has shown short of a proof: the checks that are proved, and the inputs that are covered.

use std::collections::BTreeMap;

use cinch_util::count;
use itertools::Itertools;

use crate::model::{Check, Checks, Covered};

impl Checks {
    /// Each comes with whether it is proved. One that comes twice is proved only if it is both times.
    pub fn of(checks: impl Iterator<Item = (Check, bool)>) -> Self {
        let distinct = checks.sorted().dedup_by(|first, second| first.0 == second.0);
        let (closed, open): (Vec<_>, Vec<_>) = distinct.partition(|check| check.1);
        let [closed, open]: [Vec<Check>; 2] =
            [closed, open].map(|checks| checks.into_iter().map(|check| check.0).collect());
        Self { total: closed.len() + open.len(), proved: closed.len(), open, closed }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Check, bool)> {
        self.open.iter().map(|check| (check, false)).chain(self.closed.iter().map(|check| (check, true)))
    }

    pub fn statement(&self) -> String {
        format!("{} of {}", self.proved, count(self.total, "check"))
    }

    /// By file and line, the kinds that are open there. A line with no check is absent.
    pub fn by_line(&self) -> BTreeMap<&str, BTreeMap<u32, Vec<&'static str>>> {
        let mut files = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for (Check { location, kind }, is_proved) in self.iter().filter(|check| check.0.location.line > 0) {
            let open = files.entry(location.file.as_str()).or_default().entry(location.line).or_default();
            if !is_proved && !open.contains(kind) {
                open.push(*kind);
            }
        }
        files
    }
}

impl Covered {
    pub fn up_to(input_bytes: u64) -> Self {
        Self {
            input_bytes,
            message: format!("every input of up to {} in each string or buffer", count(input_bytes, "byte")),
        }
    }
}
