//! Names terms and conditions up to a renaming of their symbols, so that two states can be compared.
//!
//! Symbols are numbered in the order in which they are met. Equal names then mean equal terms under that
//! numbering, exactly: they are positions in a table, not hashes.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::node::{Kind, Node, Symbol, TermId};
use crate::value_set::ValueSet;
use crate::walk::Scratch;
use crate::{Path, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Constant(u128),
    Term(u32),
}

impl Name {
    fn as_constant(self) -> Option<u128> {
        match self {
            Self::Constant(value) => Some(value),
            Self::Term(_) => None,
        }
    }
}

/// Serves one pool of terms.
#[derive(Default)]
pub struct Renaming {
    names: FxHashMap<Node, TermId>,
    sets: FxHashMap<ValueSet, u32>,
    /// A hash of each term that ignores which symbols it has.
    shapes: Scratch<u64>,
    /// What belongs to the state at hand.
    renamed: Scratch<Name>,
    symbols: FxHashMap<Symbol, u32>,
    inputs: Vec<TermId>,
    arrays: Vec<Symbol>,
}

fn number_of(symbols: &mut FxHashMap<Symbol, u32>, symbol: Symbol) -> u32 {
    let next = symbols.len() as u32;
    *symbols.entry(symbol).or_insert(next)
}

fn with_symbol(kind: Kind, rename: impl FnOnce(Symbol) -> Symbol) -> Kind {
    match kind {
        Kind::Variable(symbol) => Kind::Variable(rename(symbol)),
        Kind::Select(array, index) => Kind::Select(rename(array), index),
        other => other,
    }
}

impl Renaming {
    /// Starts on another state.
    pub fn restart(&mut self) {
        self.renamed.clear();
        self.symbols.clear();
        self.inputs.clear();
        self.arrays.clear();
    }

    /// How many terms the state at hand has needed.
    pub fn terms_visited(&self) -> usize {
        self.renamed.len()
    }

    /// A variable that the path leaves one value is replaced by it, and what then has one value is too.
    pub fn term(&mut self, terms: &Terms, path: &Path, term: TermId) -> Name {
        let Self { names, renamed, symbols, inputs, .. } = self;
        renamed.fill(terms.nodes(), term, |renamed, term| {
            let node @ Node { kind, width } = terms.nodes()[term.index()];
            let constant = |operand| renamed.at(operand).as_constant();
            let value = match kind {
                Kind::Variable(_) => path.allowed(term).and_then(ValueSet::as_single),
                Kind::Ite(condition, yes, no) if constant(condition).is_some() => {
                    return *renamed.at(if constant(condition) == Some(1) { yes } else { no });
                }
                _ if kind.operands().into_iter().all(|operand| constant(operand).is_some()) => {
                    node.evaluate(|term| terms.width(term), |operand| constant(operand).unwrap_or(0))
                }
                _ => None,
            };
            if let Some(value) = value {
                return Name::Constant(value);
            }
            inputs.extend(kind.is_input().then_some(term));
            let mut intern = |node| {
                let next = TermId::new(names.len());
                *names.entry(node).or_insert(next)
            };
            let kind = with_symbol(kind, |symbol| Symbol(number_of(symbols, symbol).into()));
            let kind = kind.map_operands(|operand| match *renamed.at(operand) {
                Name::Constant(value) => {
                    intern(Node { kind: Kind::Constant(value), width: terms.width(operand) })
                }
                Name::Term(number) => TermId::new(number as usize),
            });
            Name::Term(intern(Node { kind, width }).index() as u32)
        });
        *renamed.at(term)
    }

    /// A variable that may have no term yet, but can get one later. Gives its symbol's number, or its one value.
    pub fn variable(&mut self, terms: &Terms, path: &Path, symbol: Symbol, width: u32) -> Name {
        let term = terms.find(Node { kind: Kind::Variable(symbol), width });
        match term.map(|term| self.term(terms, path, term)) {
            Some(constant @ Name::Constant(_)) => constant,
            Some(Name::Term(_)) | None => Name::Term(number_of(&mut self.symbols, symbol)),
        }
    }

    /// An array of which any byte may yet be read.
    pub fn array(&mut self, array: Symbol) -> u32 {
        if self.arrays.last() != Some(&array) {
            self.arrays.push(array);
        }
        number_of(&mut self.symbols, array)
    }

    /// The path's conditions that bear on the terms and arrays named so far, as sorted pairs of a term and the
    /// set of its values. The others can hold whatever these do, so they make no difference.
    pub fn conditions(&mut self, terms: &Terms, path: &Path) -> Vec<(u32, u32)> {
        let mut subjects = path.members_about(terms, &self.inputs, &self.arrays);
        for &subject in &subjects {
            self.shapes.fill(terms.nodes(), subject, |shapes, term| {
                let Node { kind, width } = terms.nodes()[term.index()];
                let operands = kind
                    .operands()
                    .iter()
                    .fold(0, |hash, &operand| FxBuildHasher.hash_one((hash, shapes.at(operand))));
                let bare = with_symbol(kind, |_| Symbol(0)).map_operands(|_| TermId::new(0));
                FxBuildHasher.hash_one((bare, width, operands))
            });
        }
        subjects.sort_unstable_by_key(|&subject| (*self.shapes.at(subject), subject));
        subjects.iter().for_each(|&subject| _ = self.term(terms, path, subject));
        subjects.extend(self.inputs.iter().filter(|&&input| matches!(terms.kind(input), Kind::Variable(_))));
        let mut conditions = Vec::new();
        for subject in subjects {
            // One that has become a constant holds, since the path is possible.
            let (Some(allowed), &Name::Term(name)) = (path.allowed(subject), self.renamed.at(subject)) else {
                continue;
            };
            let next = self.sets.len() as u32;
            let set = self
                .sets
                .get(allowed)
                .copied()
                .unwrap_or_else(|| *self.sets.entry(allowed.clone()).or_insert(next));
            conditions.push((name, set));
        }
        conditions.sort_unstable();
        conditions
    }
}
