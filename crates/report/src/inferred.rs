//! What a report says of each entry that a contract could state.

use crate::model::{Invariant, Report};

pub struct Inferred<'r> {
    pub function: &'r str,
    /// Its arguments came from the library, and not from a guess.
    pub is_of_clients: bool,
    pub preconditions: Vec<&'r str>,
    /// Those of the function's own loops and recursion.
    pub invariants: Vec<&'r Invariant>,
}

impl Report {
    pub fn inferred(&self) -> Vec<Inferred<'_>> {
        let of_table = self.entries.iter().map(|own| (own.name.as_str(), &own.report));
        let entries = of_table.chain(self.entries.is_empty().then_some((self.entry.as_str(), self)));
        let inferred = entries.map(|(function, report)| Inferred {
            function,
            is_of_clients: report.is_of_clients,
            preconditions: self
                .preconditions
                .iter()
                .filter(|own| own.function == function)
                .map(|own| own.condition.as_str())
                .collect(),
            invariants: report.invariants.iter().filter(|own| own.location.function == function).collect(),
        });
        inferred.collect()
    }
}
