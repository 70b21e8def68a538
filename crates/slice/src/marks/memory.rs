//! The dependences through memory: a read needs every write that may overlap it, at any time.

use cinch_analysis::Spot;
use cinch_analysis::points_to::{ANY_SIZE, Class, ObjectId, Span, length_of};
use cinch_ir::{Effect, FunctionId, Op, Operand};
use cinch_semantics::DataEffect;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Demand, Marks};

/// Writes that are criteria and need all their data anyway, such as `memset`, are not listed.
#[derive(Default)]
pub struct Memory {
    /// The writes to each object that nothing has needed yet.
    writers: FxHashMap<ObjectId, Vec<(Span, Vec<Spot>)>>,
    positions: FxHashMap<(ObjectId, Span), usize>,
    needed_spans: FxHashSet<(ObjectId, Span)>,
    needed_writers: FxHashSet<Spot>,
}

/// The bytes that an instruction moves.
enum Transfer {
    Store { address: Operand, value: Operand },
    Copy { target: Operand, source: Operand, size_bytes: u64 },
}

impl Marks<'_> {
    fn transfers(&self, spot: Spot, op: &Op) -> Vec<Transfer> {
        match op.effect() {
            Effect::Store { address, value } => vec![Transfer::Store { address, value }],
            Effect::Copy { target, source, length } => {
                vec![Transfer::Copy { target, source, size_bytes: length_of(length) }]
            }
            Effect::Call(call) => {
                let transfer = |&callee| match self.program.callees[callee].data {
                    DataEffect::Copies => match call.actuals()[..] {
                        [target, source, length, ..] => {
                            Some(Transfer::Copy { target, source, size_bytes: length_of(length) })
                        }
                        _ => None,
                    },
                    DataEffect::Reallocates => {
                        let (target, source) =
                            (Operand::Value(*call.results.first()?), *call.actuals().first()?);
                        Some(Transfer::Copy { target, source, size_bytes: ANY_SIZE })
                    }
                    _ => None,
                };
                self.points_to.callees(spot).iter().filter_map(transfer).collect()
            }
            Effect::Pure
            | Effect::Local(..)
            | Effect::Load { .. }
            | Effect::Check(_)
            | Effect::Opaque { .. } => Vec::new(),
        }
    }

    pub(super) fn list_writer(&mut self, spot: Spot, op: &Op) {
        for transfer in self.transfers(spot, op) {
            let (address, size_bytes) = match transfer {
                Transfer::Store { address, value } => (
                    address,
                    self.program
                        .body(spot.function)
                        .type_of(value)
                        .size_bytes(self.program.module.target)
                        .into(),
                ),
                Transfer::Copy { target, size_bytes, .. } => (target, size_bytes),
            };
            for (object, span) in self.points_to.spans(spot.function, address, size_bytes) {
                let groups = self.memory.writers.entry(object).or_default();
                let position = *self.memory.positions.entry((object, span)).or_insert_with(|| {
                    groups.push((span, Vec::new()));
                    groups.len() - 1
                });
                groups[position].1.push(spot);
            }
        }
    }

    pub(super) fn need_memory(&mut self, function: FunctionId, address: Operand, size_bytes: u64) {
        self.points_to
            .spans(function, address, size_bytes)
            .for_each(|(object, span)| self.need_span(object, span));
    }

    pub(super) fn need_span(&mut self, object: ObjectId, span: Span) {
        /// An object with more places written is taken as a whole, which keeps the time linear.
        const MOST_GROUPS: usize = 256;
        if !self.memory.needed_spans.insert((object, span)) {
            return;
        }
        if let Some(groups) = self.memory.writers.get_mut(&object) {
            let takes_all = groups.len() > MOST_GROUPS;
            let overlapping = groups.extract_if(.., |group| takes_all || group.0.may_overlap(span));
            self.demands.extend(overlapping.flat_map(|group| group.1).map(Demand::Written));
        }
        if let Class::Arguments(function) = self.points_to.class(object) {
            self.need_variadics(function);
        }
    }

    pub(super) fn need_written(&mut self, spot: Spot) {
        let Some(op) = self.program.op(spot).filter(|_| self.memory.needed_writers.insert(spot)) else {
            return;
        };
        self.demands.push(Demand::Effect(spot));
        for transfer in self.transfers(spot, op) {
            match transfer {
                Transfer::Store { value, .. } => self.need(spot.function, value),
                Transfer::Copy { source, size_bytes, .. } => {
                    self.need_memory(spot.function, source, size_bytes)
                }
            }
        }
    }
}
