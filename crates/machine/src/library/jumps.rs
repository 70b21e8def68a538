//! `setjmp` and `longjmp`. A buffer holds a token, and the frame that it leads to remembers the token.

use cinch_ir::{Kind, Type};
use cinch_verdict::{Fault, ObjectClass};

use super::{Invocation, Returned};
use crate::code::Opcode;
use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;
use crate::memory::object::Permission;
use crate::value::{ObjectId, Value};

#[derive(Clone, Copy, PartialEq)]
pub struct JumpTarget {
    token: u64,
    /// The call of `setjmp`.
    position: u32,
    /// How many stack allocations the frame had.
    allocations: usize,
    /// Objects from this one on were made afterwards.
    next_object: ObjectId,
}

impl JumpTarget {
    pub fn parts(&self) -> [u64; 4] {
        [self.token, self.position.into(), self.allocations as u64, self.next_object.0.into()]
    }
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn set_jump(&mut self, call: &Invocation<D>) -> Step<Returned<D>> {
        let [buffer] = self.words(call)?;
        let frame = &self.state.frame;
        let (position, allocations) = (frame.position, frame.allocations.len());
        let known = frame
            .jump_targets
            .iter()
            .find(|target| (target.position, target.allocations) == (position, allocations));
        let token = known.map_or(self.state.steps + 1, |target| target.token);
        self.store(&buffer, 8, &Value::small(token))?;
        let targets = &mut self.state.frame.jump_targets;
        targets.retain(|target| target.token != token);
        targets.push(JumpTarget { token, position, allocations, next_object: self.state.objects.next_id() });
        Ok(Returned::Value(Value::ZERO, Type::Int(32)))
    }

    pub(super) fn long_jump(&mut self, call: &Invocation<D>) -> Step<Returned<D>> {
        let ([buffer], status) = (self.words(call)?, self.argument(call, 1, 32)?);
        let token = self.load(&buffer, Type::Int(64))?;
        let token = self.number(&token)?;
        let token = self.settled(64, token)?;
        let found = self.state.frames().enumerate().find_map(|(depth, frame)| {
            Some((depth, *frame.jump_targets.iter().find(|target| u128::from(target.token) == token)?))
        });
        let Some((depth, target)) = found else {
            let message = "`longjmp` with a buffer that no running function has given to `setjmp`".to_owned();
            return Err(self.raise(Fault::Library { kind: Kind::InvalidDeref, message }));
        };
        let result = self.combine(32, 32, status, Value::ZERO, |domain, status, _| {
            let is_zero = domain.equal(32, status, D::ZERO);
            domain.select(32, is_zero, D::small(1), status)
        })?;
        self.announce_unwinding(depth + 1)?;
        self.give_way()?;
        for _ in 0..depth {
            self.end_frame(&self.state.frame.code.clone());
            self.state.pop_frame();
        }
        self.end_allocations_from(target.allocations);
        self.doubt_locals_from(target.next_object);
        let frame = &mut self.state.frame;
        let site = frame.code.call_at(target.position).expect("a target is a call of `setjmp`");
        if let Some(&(slot, Type::Int(32))) = site.results.first() {
            frame.slots[slot.index()] = result;
        }
        frame.position = target.position + 1;
        Ok(Returned::Elsewhere)
    }

    /// A local that was declared after the `setjmp` has ended if its block is an inner one, and the IR does not
    /// tell. So using it gives `unknown`.
    fn doubt_locals_from(&mut self, first: ObjectId) {
        let frame = &self.state.frame;
        for start in frame
            .code
            .instructions
            .iter()
            .filter(|instruction| matches!(instruction.opcode, Opcode::Enter | Opcode::Resume))
        {
            for id in self.objects_of(frame.slots[start.output.index()].origin) {
                if id >= first && self.state.objects.get(id).is_live() {
                    let object = self.state.objects.get_mut(id);
                    (object.class, object.permission) = (ObjectClass::Unmodelled, Permission::None);
                }
            }
        }
    }
}
