//! A path apart from its pool of terms, so that it can go to another thread's.

use super::{Constraint, Path};
use crate::node::{Node, TermId};
use crate::walk::Scratch;
use crate::{Model, Terms};

pub struct PortablePath {
    /// Operands and subjects are positions here. The order is that of the pool, on which normal forms depend.
    nodes: Vec<Node>,
    constraints: Vec<Constraint>,
    model: Model,
}

impl PortablePath {
    pub fn of(terms: &Terms, path: &Path) -> Self {
        let (mut constraints, mut used, mut seen) = (path.constraints(terms), Vec::new(), Scratch::default());
        for constraint in &constraints {
            seen.fill(terms.nodes(), constraint.subject, |_, term| used.push(term));
        }
        used.sort_unstable();
        let position = |term| TermId::new(used.partition_point(|&other| other < term));
        let copy =
            |&term: &TermId| Node { kind: terms.kind(term).map_operands(position), width: terms.width(term) };
        constraints.iter_mut().for_each(|constraint| constraint.subject = position(constraint.subject));
        Self { nodes: used.iter().map(copy).collect(), constraints, model: path.model().clone() }
    }

    pub fn unpack(mut self, terms: &mut Terms) -> Path {
        let copies = terms.copy_in(&self.nodes);
        self.constraints
            .iter_mut()
            .for_each(|constraint| constraint.subject = copies[constraint.subject.index()]);
        // The model shows that a constraint on a constant holds.
        self.constraints.retain(|constraint| terms.as_constant(constraint.subject).is_none());
        let mut path = Path::new();
        path.add(terms, &self.constraints, self.model, &mut Scratch::default());
        path
    }
}
