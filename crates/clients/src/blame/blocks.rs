//! Finds the buffers whose size or contents a function leaves to its caller.

use cinch_ir::Kind;

use super::{AMPLE_ROOM, Argument, Blame, Trial, is_plain, unless_null};
use crate::model::{Block, Role, Slot};

/// Any type of a length can hold it.
const PLAIN_LENGTH: i64 = 96;

impl Trial<'_> {
    /// For a fault that overruns a block of the client's, whose size cinch may have got wrong.
    pub(super) fn misjudged_block(&mut self, calls: &[usize]) -> Option<Blame> {
        let object_bytes = self.fault.object_bytes?;
        for &call in calls.iter().rev() {
            let function = self.scenario.calls[call].function;
            for (slot, own) in self.api.functions[function].slots.iter().enumerate() {
                let Role::Block(block) = &own.role else { continue };
                let is_overrun = match own.is_text() {
                    true => object_bytes == self.scenario.calls[call].givens[slot].bytes.len() as u64 + 1,
                    false => {
                        self.run_with(self.knob_of(Argument { call, slot }) + 1, &[AMPLE_ROOM]) != Some(true)
                    }
                };
                if let Some(condition) = self.second_length(Argument { call, slot }).filter(|_| is_overrun) {
                    return Some(Blame::Precondition { function, condition });
                }
                let need = match &block.counts[..] {
                    _ if !is_overrun => continue,
                    [count] if object_bytes < block.least_count * block.element_bytes => {
                        return Some(Blame::Precondition {
                            function,
                            condition: format!("{count} >= {}", block.least_count),
                        });
                    }
                    [] if block.is_guessed => format!("`{}` to point to more than its type says", own.name),
                    counts @ [_, ..]
                        if block.is_guessed || self.outgrows(Argument { call, slot }, block.is_demanded) =>
                    {
                        format!("`{}` to have more than `{}` elements", own.name, counts.join(" * "))
                    }
                    _ => return None,
                };
                return Some(Blame::Misuse { function, need, is_constant: true });
            }
        }
        None
    }

    /// For a member such as `extra`, which has both an `extra_max` and an `extra_len`.
    fn second_length(&self, Argument { call, slot }: Argument) -> Option<String> {
        let call = &self.scenario.calls[call];
        let slots = &self.api.functions[call.function].slots;
        let Slot { name, owner: owner @ Some(_), role: Role::Block(block), .. } = &slots[slot] else {
            return None;
        };
        let count = block.counts.first()?;
        let given = |name: &str| {
            slots.iter().zip(&call.givens).find(|own| own.0.name == name).map(|own| own.1.number)
        };
        let is_larger = |own: &&Slot| {
            own.owner == *owner
                && is_plain(own)
                && own.name.starts_with(name)
                && given(&own.name) > given(count)
        };
        let length = slots.iter().find(is_larger)?;
        Some(unless_null(slots, slot, &format!("{} <= {count}", length.name)))
    }

    /// Whether the call overruns the block even on plain contents. A bug needs some input, or misses by little, which
    /// the function's comment may have warned of.
    fn outgrows(&mut self, argument: Argument, is_demanded: bool) -> bool {
        let slack = if is_demanded { 0 } else { PLAIN_LENGTH / 4 };
        let call = &self.scenario.calls[argument.call];
        let mut slots = self.api.functions[call.function].slots.iter().zip(&call.givens).enumerate();
        let has_mode = slots.any(|(slot, (own, given))| {
            let turns = &self.knobs[self.knob_of(Argument { slot, ..argument })..];
            is_plain(own) && if turns[0] == 0 { given.number != 0 } else { turns[1] != 0 }
        });
        // A flag can say that the buffer is a string.
        let trials =
            [(0, Some(PLAIN_LENGTH))].into_iter().chain(has_mode.then_some((b'a', Some(PLAIN_LENGTH))));
        trials.chain(is_demanded.then_some((0, None))).any(|(fill, length)| {
            let slack_of = |slot, block: &Block| {
                if slot == argument.slot { slack * block.element_bytes as i64 } else { AMPLE_ROOM }
            };
            let knobs = self.plain_knobs(argument.call, length, fill, &slack_of);
            self.probe.run(&knobs).is_some()
        })
    }

    /// For a fault that needs some format, or some value in an array of numbers. A parser must expect any bytes.
    pub(super) fn unvalidated_contents(&mut self, calls: &[usize]) -> Option<Blame> {
        let is_about_range =
            self.fault.is_subscript || matches!(self.fault.kind, Kind::Overflow | Kind::Shift);
        for &call in calls.iter().rev().filter(|_| !self.fault.needs_failure) {
            let function = self.scenario.calls[call].function;
            for (slot, own) in self.api.functions[function].slots.iter().enumerate() {
                let Role::Block(block) = &own.role else { continue };
                let (turn, need) = match own.is_text() {
                    true if block.is_format => {
                        (self.scenario.calls[call].givens[slot].bytes.len() as i64, "to be a fitting format")
                    }
                    false if block.element_bytes > 1 && is_about_range => {
                        (1, "to hold numbers that are in range")
                    }
                    _ => continue,
                };
                if self.run_with(self.knob_of(Argument { call, slot }) + 2, &[turn]).is_none() {
                    return Some(Blame::Misuse {
                        function,
                        need: format!("`{}` {need}", own.name),
                        is_constant: false,
                    });
                }
            }
        }
        None
    }
}
