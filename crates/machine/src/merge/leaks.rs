//! Lost blocks among merged paths, where a pointer holds a block only on some.

use rustc_hash::FxHashMap;

use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;
use crate::memory::{Loss, Reach, Scrutiny};
use crate::value::ObjectId;

/// An object that the variables may reach, and the ways to it.
struct Node<Word> {
    id: ObjectId,
    /// Each is a condition, and the position of the object that it comes from unless that is a variable.
    ways: Vec<(Word, Option<usize>)>,
}

impl<D: Domain> Machine<'_, D> {
    /// Forks on whether any of the blocks is lost. The replay finds out which.
    pub(crate) fn find_merged_loss(
        &mut self,
        roots: Reach<D>,
        blocks: Vec<ObjectId>,
        scrutiny: Scrutiny,
    ) -> Step<Option<Loss>> {
        let (nodes, positions) = self.graph_from(roots, scrutiny)?;
        let reached = self.conditions_of_reach(&nodes);
        let mut any_is_lost = D::ZERO;
        for block in &blocks {
            let is_reached = positions.get(block).map_or(D::ZERO, |&position| reached[position]);
            let is_lost = self.domain.select(1, is_reached, D::ZERO, self.state.objects.get(*block).lives_if);
            any_is_lost = self.domain.or(1, any_is_lost, is_lost);
        }
        Ok(self.domain.decide_fault(any_is_lost)?.then(|| Loss(blocks[..1].to_vec())))
    }

    #[expect(clippy::type_complexity, reason = "a list and its index")]
    fn graph_from(
        &mut self,
        mut reach: Reach<D>,
        scrutiny: Scrutiny,
    ) -> Step<(Vec<Node<D::Word>>, FxHashMap<ObjectId, usize>)> {
        let (mut nodes, mut positions) = (Vec::<Node<D::Word>>::new(), FxHashMap::default());
        let (mut from, mut passes_on) = (None, D::small(1));
        loop {
            for (holds, id) in reach.pending.into_iter().map(|id| (D::small(1), id)).chain(reach.conditional)
            {
                let position = *positions.entry(id).or_insert_with(|| {
                    nodes.push(Node { id, ways: Vec::new() });
                    nodes.len() - 1
                });
                nodes[position].ways.push((self.domain.and(1, holds, passes_on), from));
            }
            let next = from.map_or(0, |position| position + 1);
            let Some(&Node { id, .. }) = nodes.get(next) else { return Ok((nodes, positions)) };
            passes_on =
                if scrutiny == Scrutiny::Final { self.state.objects.get(id).lives_if } else { D::small(1) };
            (from, reach) = (Some(next), Reach::new());
            self.work += 20;
            if passes_on != D::ZERO {
                self.reach_from(id, &mut reach)?;
            }
        }
    }

    /// Round a cycle the terms keep changing, but a shortest way passes no object twice.
    fn conditions_of_reach(&mut self, nodes: &[Node<D::Word>]) -> Vec<D::Word> {
        let mut reached = vec![D::ZERO; nodes.len()];
        for _ in 0..nodes.len() {
            let mut has_changed = false;
            for (position, node) in nodes.iter().enumerate() {
                self.work += node.ways.len() as u64;
                let now = node.ways.iter().fold(D::ZERO, |any, &(holds, from)| {
                    let leads_here =
                        self.domain.and(1, holds, from.map_or(D::small(1), |from| reached[from]));
                    self.domain.or(1, any, leads_here)
                });
                has_changed |= std::mem::replace(&mut reached[position], now) != now;
            }
            if !has_changed {
                break;
            }
        }
        reached
    }
}
