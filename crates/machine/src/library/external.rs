//! Where arbitrary values come from: `__VERIFIER_nondet_`, functions with no body, the entry's parameters.

use cinch_ir::{FunctionId, Type};
use cinch_smt::CompareOp;
use cinch_verdict::{InputSource, Location, ObjectClass};

use super::Returned;
use crate::code::CallSite;
use crate::domain::Domain;
use crate::exec::Actuals;
use crate::halt::{Ending, Halt, Step};
use crate::machine::Machine;
use crate::memory::object::Permission;
use crate::site::Site;
use crate::value::{Confinement, Value};

impl<D: Domain> Machine<'_, D> {
    pub(super) fn return_arbitrary(&mut self, name: &str, site: &CallSite) -> Returned<D> {
        for &(slot, ty) in &site.results {
            let width = ty.width_bits(self.module.target);
            // Programs declare this one with all kinds of result types.
            let free_bits =
                if matches!(name, "__VERIFIER_nondet_bool" | "__VERIFIER_nondet__Bool") { 1 } else { width };
            let bits = self.choose(free_bits);
            let bits = self.domain.zero_extend(free_bits, width, bits);
            self.state.frame.slots[slot.index()] = Value::number(bits);
            self.note_input(|| InputSource::Call(name.to_owned()), slot, ty, bits);
        }
        Returned::Stored
    }

    pub(super) fn call_external(
        &mut self,
        callee: FunctionId,
        site: &CallSite,
        actuals: &Actuals<D>,
    ) -> Step<Returned<D>> {
        let function = &self.module.functions[callee];
        self.observations.external_calls.insert(callee);
        if function.no_return {
            return Err(Halt::End(Ending::Aborted));
        }
        if !self.semantics.is_competition() {
            let mut targets = Vec::new();
            for (position, (pointer, ty)) in actuals.iter().enumerate() {
                let read_only =
                    function.parameters.get(position).is_some_and(|parameter| parameter.read_only);
                if *ty == Type::Pointer && !read_only && pointer.is_written() {
                    targets.extend(
                        self.resolve(pointer)?.map(|(object, _)| (object, pointer.origin.confinement())),
                    );
                }
            }
            for (id, confinement) in targets {
                let object = self.state.objects.get(id);
                if object.permission != Permission::ReadWrite || object.class == ObjectClass::Arguments {
                    continue;
                }
                let (start, length) = match confinement {
                    Confinement::Member(member) => {
                        let bounds = self.member_bounds.get(member);
                        (bounds.start, D::small(bounds.size_bytes))
                    }
                    _ => (D::ZERO, object.size),
                };
                self.overwrite(id, start, length);
            }
        }
        Ok(self.return_arbitrary(&function.name, site))
    }

    /// The arguments are the entry function and the parameter's position.
    pub(super) fn entry_parameter(&mut self, site: &CallSite, actuals: &Actuals<D>) -> Step<Returned<D>> {
        let ([(entry, _), (position, _)], &[(slot, ty)]) = (&actuals[..], &site.results[..]) else {
            return Ok(Returned::Nothing);
        };
        let entry = self.function_of(entry)?;
        let position = self.domain.example(position.bits) as usize;
        let function = &self.module.functions[entry];
        if ty == Type::Pointer {
            let name =
                parameter_name(function, position).unwrap_or_else(|| format!("parameter {}", position + 1));
            let (class, location) =
                (ObjectClass::Unmodelled, Location { function: Some(entry), place: function.place });
            let site = self.sites.intern(Site { class, name: Some(name), ty: None, location });
            return Ok(Returned::Value(
                Value::pointer(self.create(class, site, D::small(1), 1), D::ZERO),
                ty,
            ));
        }
        let width = ty.width_bits(self.module.target);
        let bits = self.choose(width);
        if function.name == "main" && position == 0 {
            let counts_the_program = self.domain.compare(CompareOp::SLt, width, D::ZERO, bits);
            self.domain.assume(counts_the_program)?;
        }
        self.note_input(|| InputSource::Parameter, slot, ty, bits);
        Ok(Returned::Value(Value::number(bits), ty))
    }
}

/// The variable in which the function's first block keeps a parameter.
fn parameter_name(function: &cinch_ir::Function, position: usize) -> Option<String> {
    let body = function.body.as_ref()?;
    let parameter = cinch_ir::Operand::Value(body.values.keys().nth(position)?);
    body.blocks.values().next()?.instructions.iter().find_map(|instruction| match instruction.op {
        cinch_ir::Op::Set { local, value } if value == parameter => body.locals[local].name.clone(),
        _ => None,
    })
}
