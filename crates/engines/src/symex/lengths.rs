//! How long the inputs of a path must be, and so up to which length a search has followed every input.
//!
//! A path's *least length* is a number that the longest of its strings and buffers reaches in each of its executions.
//! All shorter inputs take other paths. So the search is complete below the least length of each path that it has not
//! followed to its end. That includes a path that state matching has dropped, since the one that covers it may stand
//! for longer inputs.

use cinch_machine::Machine;
use cinch_smt::{Effort, Extension};
use cinch_values::{Domain, Symbolic, Word};

/// The least of the least lengths of some paths, by how they have ended.
#[derive(Clone, Copy)]
pub struct Lengths {
    pub finished: u64,
    pub unfinished: u64,
}

impl Default for Lengths {
    fn default() -> Self {
        Self { finished: u64::MAX, unfinished: u64::MAX }
    }
}

impl Lengths {
    pub fn note_finished(&mut self, least: u64) {
        self.finished = self.finished.min(least);
    }

    pub fn note_unfinished(&mut self, least: u64) {
        self.unfinished = self.unfinished.min(least);
    }

    pub fn include(&mut self, other: Self) {
        self.note_finished(other.finished);
        self.note_unfinished(other.unfinished);
    }

    /// Absent if nothing is left, or if it would speak of no execution, or only of empty inputs.
    pub fn covered(self) -> Option<u64> {
        (self.finished < self.unfinished && (2..u64::MAX).contains(&self.unfinished))
            .then(|| self.unfinished - 1)
    }
}

fn lengths_of(machine: &Machine<Symbolic>) -> Vec<Word> {
    machine.state.input_lengths().collect()
}

/// That of the machine's path, as far as bounds tell.
pub fn least_length(machine: &mut Machine<Symbolic>) -> u64 {
    let least = lengths_of(machine).into_iter().map(|length| machine.domain.range(length).0).max();
    least.unwrap_or(0) as u64
}

/// Whether the solver shows that the machine's path needs an input longer than `most`.
pub fn needs_more_than(machine: &mut Machine<Symbolic>, most: u64) -> bool {
    let (width, mut are_short) = (machine.module.target.pointer_bits(), Symbolic::small(1));
    for length in lengths_of(machine) {
        let is_short = machine.domain.at_most(width, length, Symbolic::small(most));
        are_short = machine.domain.and(1, are_short, is_short);
    }
    let Symbolic { solver, terms, path, .. } = &mut machine.domain;
    match are_short {
        Word::Known(holds) => holds == 0,
        Word::Term(term) => matches!(solver.extend(terms, path, term, Effort(0)), Extension::Infeasible),
    }
}
