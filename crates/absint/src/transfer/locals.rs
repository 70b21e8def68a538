//! The lives of local variables, and `setjmp`.

use std::rc::Rc;

use cinch_ir::{EntityRef, Kind, LocalId, Op, Operand, Storage, Type, ValueId, holds_pointers};
use cinch_polyhedra::Range;

use super::{Cursor, settle_tests};
use crate::halt::{Halt, Step};
use crate::interpreter::Origin;
use crate::layout::{Layout, Position};
use crate::state::layers::Filler;
use crate::state::object::{Class, Life, Nature, Object};
use crate::state::value::{Base, ObjectId, Target, Value};
use crate::state::{Slot, State};

/// A token of `setjmp` has the position of its block, and then so many bits for the instruction.
const INDEX_BITS: u32 = 14;

impl<'s> Cursor<'_, 's> {
    fn object_of(&self, local: LocalId) -> ObjectId {
        ObjectId::Local(self.layout.function, local)
    }

    /// With `resumes`, a life that is running goes on.
    pub fn enter(&mut self, local: LocalId, resumes: bool) -> Step<'s> {
        let (id, declared) = (self.object_of(local), &self.layout.body.locals[local]);
        let Storage::Memory { size_bytes, align_bytes } = declared.storage else {
            return if resumes { Ok(()) } else { self.leave(local) };
        };
        if let Some(old) = self.state.find(id).cloned() {
            match old.life {
                Life::Alive if resumes => return Ok(()),
                // The old life may go on, so its pointers may still be read and those to it may still be valid.
                Life::Either if resumes => self.state.lose(vec![Target::Object(id)]),
                _ => {}
            }
            settle_tests(self.state);
            let is_escaped = resumes && old.life == Life::Either;
            if is_escaped {
                self.state
                    .retarget(|target| (target == Target::Object(id)).then(|| [Target::Number][..].into()));
            }
            self.state.remove_object(id);
            if is_escaped {
                self.enter(local, false)?;
                self.state.object_mut(id).has_escaped = true;
                return Ok(());
            }
        }
        let nature = Nature {
            may_hold_pointers: declared.ty.is_some_and(|ty| holds_pointers(self.statics().module, ty)),
            ..Nature::of(Class::Stack, align_bytes)
        };
        self.state.put_object(
            id,
            Rc::new(Object::new(nature, i128::from(size_bytes).into(), self.statics().unwritten())),
        );
        Ok(())
    }

    pub fn leave(&mut self, local: LocalId) -> Step<'s> {
        if self.layout.is_in_memory(local) {
            self.state.end_object(self.object_of(local));
        } else if self.state.slot(local.index() as Slot).is_some() {
            self.state.frame_mut().retain(|slot| slot.0 != local.index() as Slot);
        }
        Ok(())
    }

    pub fn address_of(&mut self, local: LocalId) -> Value {
        let id = self.object_of(local);
        self.state.pointer(
            if self.state.find(id).is_some() { Target::Object(id) } else { Target::Dangling },
            0.into(),
        )
    }

    pub fn get(&mut self, local: LocalId, ty: Type, is_data: bool) -> Value {
        let slot = local.index() as Slot;
        let mut value =
            self.state.slot(slot).cloned().unwrap_or_else(|| {
                super::unwritten(self.statics(), ty.width_bits(self.statics().module.target))
            });
        if value.base == Base::Any && !is_data && !matches!(ty, Type::Float(_)) {
            self.state.as_number(&mut value);
            self.state.set_slot(slot, value.clone());
        }
        value
    }

    pub fn set(&mut self, local: LocalId, operand: Operand) -> Step<'s> {
        let value = match self.raw(operand) {
            Value { base: Base::Test(_), .. } => self.value(operand)?,
            value => value,
        };
        self.state.set_slot(local.index() as Slot, value);
        Ok(())
    }

    pub fn save_stack(&mut self) -> Value {
        self.state
            .slot(self.layout.allocations_slot())
            .cloned()
            .unwrap_or(Value::constant(self.statics().pointer_bits, 0))
    }

    /// The number of the function's stack allocations, if it is known.
    fn count_in(&self, token: &Value) -> Option<u32> {
        self.state
            .numbers
            .resolve(&token.bits)
            .as_constant()
            .filter(|_| token.base == Base::Number)?
            .try_into()
            .ok()
    }

    pub fn allocate_on_stack(
        &mut self,
        result: ValueId,
        count: Operand,
        element_bytes: u64,
        align_bytes: u32,
    ) -> Step<'s, Value> {
        let (count, width) = (self.size(count)?, self.statics().pointer_bits);
        let size = count.times(element_bytes.into());
        if let Some(size) = size.as_ref().filter(|_| self.semantics().excludes(Kind::InvalidDeref)) {
            self.state.numbers.assume(&(-size + ((1 << width) - 1)))?;
        }
        let size = match size {
            Some(size) => self.state.numbers.wrapped(&size, width, 0),
            None => self.state.numbers.fresh(Range::window(0, width)),
        };
        let token = self.save_stack();
        let nature = Nature {
            frame: Some((self.layout.function, self.count_in(&token))),
            ..Nature::of(Class::Stack, align_bytes)
        };
        self.state.set_slot(self.layout.allocations_slot(), super::arithmetic::moved(&token, &1.into()));
        let site = self.interpreter.site(Origin::Instruction(self.layout.function, Some(result)));
        let id = self.state.add_object(site, Object::new(nature, size, self.statics().unwritten()));
        Ok(self.state.pointer(Target::Object(id), 0.into()))
    }

    pub fn restore_stack(&mut self, token: Operand) -> Step<'s> {
        let token = self.value(token)?;
        end_allocations(self.state, self.layout, self.count_in(&token));
        self.state.set_slot(self.layout.allocations_slot(), token);
        Ok(())
    }

    pub fn set_jump(&mut self, buffer: Operand) -> Step<'s, Value> {
        let (id, (position, index), buffer) =
            (ObjectId::Frame(self.layout.function), self.entry, self.value(buffer)?);
        if !self.layout.sets_jump || index >> INDEX_BITS != 0 || position >> 16 != 0 {
            return Err(self.stop("this use of `setjmp`"));
        }
        if self.state.find(id).is_none_or(|frame| frame.life != Life::Alive) {
            self.state
                .put_object(id, Rc::new(Object::new(Nature::of(Class::Opaque, 1), 0.into(), Filler::Zero)));
        }
        self.access(&buffer, &8.into(), super::access::Needs::Writing)?;
        let token = self.state.pointer(Target::Object(id), ((position << INDEX_BITS | index) as i128).into());
        self.store(&buffer, token, None)?;
        Ok(Value::constant(32, 0))
    }

    pub fn long_jump(&mut self, buffer: Operand, status: Operand) -> Step<'s> {
        let (buffer, status) = (self.value(buffer)?, self.number(status)?);
        self.access(&buffer, &8.into(), super::access::Needs::Reading)?;
        let token = self.load(&buffer, self.statics().pointer_bits)?;
        let is_frame = |target: Target| {
            target.object().is_some_and(|id| {
                self.state.object(id).size.as_constant() == Some(0)
                    && self.state.object(id).nature.class == Class::Opaque
            })
        };
        if token.targets().contains(&Target::Number) || token.has_target(|target| target == Target::Forgotten)
        {
            return Err(self.stop("a `longjmp` to an unknown place"));
        }
        let frames: Vec<Target> = token.pointees().into_iter().filter(|&target| is_frame(target)).collect();
        self.check(Kind::InvalidDeref, frames[..] == token.targets()[..]);
        self.state.restrict(&token, |target| frames.contains(&target))?;
        let status = match status.as_constant() {
            Some(bits) => Value::constant(32, (bits as u32).max(1).into()),
            None => {
                let bits = self.state.numbers.any(32);
                self.state.numbers.assume_nonzero(&bits)?;
                Value::number(32, bits)
            }
        };
        let mut token = token;
        token.set_targets(frames[..].into(), &[], self.state.new_choice());
        self.state.carried = vec![token, status];
        let (layout, mut state) = (self.layout, self.take_state());
        state.frame_mut().retain(|slot| slot.0 < layout.first_temporary);
        settle_tests(&mut state);
        self.jumps.push(state);
        Err(Halt::Empty)
    }

    /// Where a state that `longjmp` has sent to this function goes on, and as what.
    pub fn resumptions(layout: &Layout<'s>, jumped: &State<'s>) -> Vec<((Position, usize), State<'s>)> {
        let (tokens, mut all) = (jumped.numbers.range(&jumped.carried[0].bits), Vec::new());
        for (position, &block) in layout.blocks.iter().enumerate() {
            for (index, instruction) in layout.body.blocks[block].instructions.iter().enumerate() {
                let Op::Call(call) = &instruction.op else { continue };
                let sets_jump = call.direct_callee().is_some_and(|callee| {
                    cinch_semantics::returns_twice(&jumped.statics.module.functions[callee].name)
                });
                if !sets_jump || !tokens.contains((position << INDEX_BITS | index) as i128) {
                    continue;
                }
                let mut state = jumped.fork();
                let status = std::mem::take(&mut state.carried).pop().expect("it carries one");
                state.frame_mut().retain(|slot| slot.0 < layout.first_temporary);
                call.results.iter().for_each(|&result| {
                    state.set_slot(
                        layout.slot(result),
                        if layout.body.values[result] == Type::Int(32) {
                            status.clone()
                        } else {
                            Value::any(64)
                        },
                    )
                });
                end_allocations(&mut state, layout, None);
                // A local whose life may have begun after the call has perhaps ended.
                let later = layout.blocks.iter().enumerate().flat_map(|(own, &block)| {
                    let is_in_loop = layout.loop_end[own].is_some() || layout.outer_head[own].is_some();
                    layout.body.blocks[block]
                        .instructions
                        .iter()
                        .enumerate()
                        .filter(move |&(at, _)| is_in_loop || (own, at) > (position, index))
                });
                for (_, instruction) in later {
                    if let Op::Enter(local) | Op::Resume(local) = instruction.op
                        && state
                            .find(ObjectId::Local(layout.function, local))
                            .is_some_and(|object| object.life == Life::Alive)
                    {
                        state.object_mut(ObjectId::Local(layout.function, local)).life = Life::Either;
                    }
                }
                all.push(((position, index + 1), state));
            }
        }
        all
    }
}

/// Ends the function's stack allocations from this one on. Where that is not known, each may have ended.
fn end_allocations(state: &mut State, layout: &Layout, first: Option<u32>) {
    for (id, object) in state.objects.clone().into_iter().filter(|known| {
        !known.0.is_outer() && known.1.life != Life::Ended && known.1.nature.class == Class::Stack
    }) {
        match object.nature.frame.filter(|frame| frame.0 == layout.function).map(|frame| frame.1.zip(first)) {
            Some(Some((order, first))) if order >= first => state.end_object(id),
            Some(None) => state.object_mut(id).life = Life::Either,
            Some(Some(_)) | None => {}
        }
    }
}
