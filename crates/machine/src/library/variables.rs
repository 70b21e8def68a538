//! Variables that outlive their frame.

use cinch_ir::Type;

use super::{Invocation, Returned};
use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;
use crate::memory::object::Permission;
use crate::value::Value;

impl<D: Domain> Machine<'_, D> {
    /// Sharing the site gives the new object the variable's name and type in reports.
    pub(super) fn create_like(&mut self, call: &Invocation<D>) -> Step<Returned<D>> {
        let [variable] = self.words(call)?;
        let (id, _) = self.check_access(&variable, D::ZERO, Permission::Read)?;
        let model = self.state.objects.get(id);
        let object = self.create(model.class, model.site, model.size, model.align_bytes);
        Ok(Returned::Value(Value::pointer(object, D::ZERO), Type::Pointer))
    }
}
