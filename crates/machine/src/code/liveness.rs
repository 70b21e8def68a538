//! Whether a slot will be read again. Only then does the pointer in a temporary hold a block.

use rustc_hash::FxHashSet;

use super::{Code, Input, Opcode, Slot};
use crate::domain::Domain;

impl<D: Domain> Code<D> {
    /// Whether the slot matters when the instruction at `position` is about to run.
    pub fn is_live(&self, position: u32, slot: Slot) -> bool {
        slot.index() < self.locals.len() || self.is_read_later(position, slot)
    }

    pub fn is_read_later(&self, position: u32, slot: Slot) -> bool {
        *self
            .known_liveness
            .borrow_mut()
            .entry((position, slot))
            .or_insert_with(|| self.reaches_a_read(position, slot))
    }

    /// Whether the slot matters while the call at `position` is under way.
    pub fn is_live_during_call(&self, position: u32, slot: Slot) -> bool {
        !self.writes(position, slot) && self.is_live(position + 1, slot)
    }

    fn reaches_a_read(&self, start: u32, slot: Slot) -> bool {
        let mut pending = vec![start];
        let mut seen = FxHashSet::default();
        while let Some(position) = pending.pop() {
            if self.reads(position, slot.into()) {
                return true;
            }
            if self.writes(position, slot) {
                continue;
            }
            let targets = match self.instructions[position as usize].opcode {
                Opcode::Jump(target) => vec![target],
                Opcode::Branch { if_true, if_false } => vec![if_true, if_false],
                Opcode::Switch(table) => {
                    let table = &self.switches[table as usize];
                    table.cases.iter().map(|case| case.1).chain([table.default]).collect()
                }
                Opcode::Return(_) | Opcode::Unreachable | Opcode::Unsupported(_) => continue,
                _ => {
                    pending.push(position + 1);
                    continue;
                }
            };
            if slot.0 < self.first_temporary {
                pending.extend(targets.into_iter().filter(|&target| seen.insert(target)));
            }
        }
        false
    }

    fn reads(&self, position: u32, input: Input) -> bool {
        let instruction = &self.instructions[position as usize];
        instruction.inputs.contains(&input)
            || match instruction.opcode {
                Opcode::Call(call) => self.calls[call as usize].inputs().any(|used| used == input),
                Opcode::Materialize | Opcode::Resume | Opcode::Leave => input == instruction.output.into(),
                Opcode::Return(values) => self.returns[values as usize].iter().any(|value| value.0 == input),
                _ => false,
            }
    }

    fn writes(&self, position: u32, slot: Slot) -> bool {
        let instruction = &self.instructions[position as usize];
        match instruction.opcode {
            Opcode::Call(call) => self.calls[call as usize].results.iter().any(|result| result.0 == slot),
            _ => instruction.output == slot,
        }
    }
}
