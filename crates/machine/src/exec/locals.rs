//! The lives of local variables.

use cinch_ir::{Kind, Storage};
use cinch_verdict::{InputSource, ObjectClass, StopReason};

use crate::code::{Code, Slot};
use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;
use crate::value::{ObjectId, Value};

impl<D: Domain> Machine<'_, D> {
    /// The first value of a local that is read before it has one.
    #[inline(never)]
    pub(super) fn materialize(&mut self, code: &Code<D>, local: Slot) -> Value<D> {
        let info = &code.locals[local.index()];
        let Storage::Register(ty) = info.storage else { return self.enter(code, local) };
        let value = self.unwritten_value(ty.width_bits(self.module.target), Some(info.site));
        if !self.semantics.checks(Kind::Uninitialized) {
            self.note_input(|| InputSource::Unwritten, local, ty, value.bits);
        }
        value
    }

    pub(super) fn enter(&mut self, code: &Code<D>, local: Slot) -> Value<D> {
        let info = &code.locals[local.index()];
        let Storage::Memory { size_bytes, align_bytes } = info.storage else {
            unreachable!("only a local in memory has an object")
        };
        self.leave(local);
        Value::pointer(self.create(ObjectClass::Stack, info.site, D::small(size_bytes), align_bytes), D::ZERO)
    }

    pub(super) fn resume(&mut self, code: &Code<D>, local: Slot) -> Step<Value<D>> {
        let address = self.state.frame.slots[local.index()];
        let object = address.origin.object();
        object.map_or(Ok(()), |object| self.settle_life(object))?;
        let is_running = object.is_some_and(|object| self.state.objects.get(object).is_live());
        Ok(if is_running { address } else { self.enter(code, local) })
    }

    pub(super) fn leave(&mut self, local: Slot) {
        let address = self.state.frame.slots[local.index()];
        if let Some(object) = address.origin.object() {
            self.end_object(object);
        } else if address.is_mixed() {
            // On the paths where one of these is not the local's object, it has ended or never was.
            self.objects_of(address.origin).into_iter().for_each(|object| self.end_object(object));
        }
    }

    fn end_object(&mut self, object: ObjectId) {
        self.state.objects.end(object, self.state.frame.location());
    }

    pub(super) fn restore_stack(&mut self, token: &Value<D>) -> Step<()> {
        let kept = D::as_small(token.bits)
            .ok_or_else(|| StopReason::Unsupported("restoring the stack to an arbitrary point".into()))?;
        self.end_allocations_from(kept as usize);
        Ok(())
    }

    pub(crate) fn end_allocations_from(&mut self, first: usize) {
        while self.state.frame.allocations.len() > first {
            let object = self.state.frame.allocations.pop().expect("the list is not empty");
            self.end_object(object);
        }
    }

    /// Ends every object of the running frame.
    #[inline]
    pub(crate) fn end_frame(&mut self, code: &Code<D>) {
        code.memory_locals.iter().for_each(|&local| self.leave(local));
        self.end_allocations_from(0);
        if let Some(arguments) = self.state.frame.arguments {
            self.end_object(arguments);
        }
    }
}
