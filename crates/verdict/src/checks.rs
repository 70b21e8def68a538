//! The table of checks: what can go wrong where in the user's code, and which of that is ruled out.

use std::collections::BTreeMap;

use cinch_ir::Kind;

use crate::Location;

/// A check is one kind of failure at one place, which is where a violation of it would be reported. So one inside the
/// C library belongs to the user's call, and a leak to the allocation.
///
/// A check is *proved* if it is not the first to fail in any execution, and else *open*. A table is complete: a check
/// that it does not list cannot fail.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    is_proved: BTreeMap<(Location, Kind), bool>,
}

impl Checks {
    /// A check that is noted several times is proved only if it is each time.
    pub fn note(&mut self, kind: Kind, location: Location, is_proved: bool) {
        *self.is_proved.entry((location, kind)).or_insert(true) &= is_proved;
    }

    /// Adds what another table of the same executions knows.
    pub fn refine(&mut self, other: &Self) {
        self.is_proved.retain(|check, is_proved| {
            other.is_proved.get(check).map(|&is_proved_there| *is_proved |= is_proved_there).is_some()
        });
    }

    pub fn prove_where(&mut self, is_proved: impl Fn(Kind, Location) -> bool) {
        for (&(location, kind), own) in &mut self.is_proved {
            *own |= is_proved(kind, location);
        }
    }

    /// Some faults show at another place than their check's. Then any open check of the kind counts.
    pub fn may_fail(&self, kind: Kind, location: Location) -> bool {
        use Kind::{Deadlock, MemoryLeak, Nontermination, ProcessLeak, UnfreedAtExit};
        if matches!(kind, MemoryLeak | UnfreedAtExit | ProcessLeak | Deadlock | Nontermination) {
            return self.iter().any(|(own, _, is_proved)| own == kind && !is_proved);
        }
        self.is_proved.get(&(location, kind)) == Some(&false)
    }

    /// Whether it is listed, and ruled out.
    pub fn is_proved(&self, kind: Kind, location: Location) -> bool {
        self.is_proved.contains_key(&(location, kind)) && !self.may_fail(kind, location)
    }

    /// Each check, and whether it is proved.
    pub fn iter(&self) -> impl Iterator<Item = (Kind, Location, bool)> {
        self.is_proved.iter().map(|(&(location, kind), &is_proved)| (kind, location, is_proved))
    }

    pub fn proved_count(&self) -> usize {
        self.is_proved.values().filter(|&&is_proved| is_proved).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(checks: &[(Kind, bool)]) -> Checks {
        let mut table = Checks::default();
        checks.iter().for_each(|&(kind, is_proved)| table.note(kind, Location::NOWHERE, is_proved));
        table
    }

    #[test]
    fn open_wins_within_a_table() {
        let noted = table(&[(Kind::Shift, true), (Kind::Shift, false), (Kind::Shift, true)]);
        assert_eq!(noted, table(&[(Kind::Shift, false)]));
    }

    #[test]
    fn proved_and_unreachable_win_across_tables() {
        use Kind::{Abort, Assertion, Overflow, Shift, Vararg};
        let mut first = table(&[(Assertion, false), (Overflow, true), (Shift, false), (Vararg, false)]);
        first.refine(&table(&[(Assertion, true), (Overflow, false), (Shift, false), (Abort, false)]));
        assert_eq!(first, table(&[(Assertion, true), (Overflow, true), (Shift, false)]));
    }
}
