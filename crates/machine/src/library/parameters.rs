//! The parameters of the entry function.

use std::rc::Rc;

use cinch_ir::{Function, Type};
use cinch_memory::{ByteSet, LazyElement, LazyInit, Permission, Value};
use cinch_semantics::parameters::{Length, PointerParameter, Role, name_of, pointer_parameter, role_of};
use cinch_smt::{BinaryOp, CompareOp};
use cinch_values::{Choice, Domain, Step};
use cinch_verdict::{InputSource, ObjectClass};

use crate::lazy_init::equalities::give;
use crate::lazy_init::objects::{
    Count, GivenPointer, add_extent, add_given, assume_of_given, is_possible, note_given_bytes, size_for,
};
use crate::library::invocation::{Invocation, Returned};
use crate::machine::Machine;

/// A concrete run reads short data faster if it is written out first.
const LONGEST_EAGER_DATA_BYTES: u64 = 1 << 12;

struct Callee<'a, D: Domain> {
    function: &'a Function,
    /// What its parameters are made from. Empty for the entry, whose numbers are choices of their own.
    numbers: &'a [(Value<D>, Type)],
}

/// The arguments are the function and the parameter's position, and perhaps a number for each parameter.
pub(crate) fn entry_parameter<D: Domain>(
    machine: &mut Machine<D>,
    call: &Invocation<D>,
) -> Step<Returned<D>> {
    let ([(entry, _), (position, _), numbers @ ..], &[(slot, ty)]) =
        (&call.actuals[..], &call.site.results[..])
    else {
        return Ok(Returned::Nothing);
    };
    let id = machine.function_of(entry)?;
    let callee = &Callee { function: &machine.module.functions[id], numbers };
    let position = machine.domain.example(position.bits) as usize;
    machine.givens.are_repeated |= !numbers.is_empty() && !machine.module.constructors.contains(&id);
    let value = match role_of(machine.module, id, position) {
        Role::Strings => give_string_list(machine, callee, position)?,
        Role::FuzzerData => give_fuzzer_data(machine, callee)?,
        Role::Pointer => give_parameter(machine, callee, position)?,
        role @ (Role::ArgumentCount | Role::Number) => {
            let Count { width, bits, .. } = number_parameter(machine, callee, position);
            if role == Role::ArgumentCount {
                assume_argument_count(machine, width, bits)?;
            }
            machine.note_input(|| InputSource::Parameter, slot, ty, bits);
            Value::number(bits)
        }
    };
    machine.list_parameter(&callee.function.name, ty, &value);
    Ok(Returned::Value(value, ty))
}

/// The same each time, so that a buffer and its length agree whichever comes first.
fn number_parameter<D: Domain>(
    machine: &mut Machine<D>,
    &Callee { function, numbers }: &Callee<D>,
    position: usize,
) -> Count<D::Word> {
    let width = function.parameters[position].ty.width_bits(machine.module.target);
    let bits = match numbers.get(position) {
        Some(number) => number.0.bits,
        None => machine.domain.choose(Choice::Parameter(position as u32), width),
    };
    Count { name: name_of(machine.module, function, position), width, bits }
}

/// There is a program name, and no system passes 2^24 arguments.
fn assume_argument_count<D: Domain>(machine: &mut Machine<D>, width: u32, count: D::Word) -> Step<()> {
    let most = D::small((cinch_smt::eval::mask(width - 1) as u64).min(1 << 24));
    let (is_positive, is_possible) = (
        machine.domain.compare(CompareOp::SLt, width, D::ZERO, count),
        machine.domain.at_most(width, count, most),
    );
    let both = machine.domain.and(1, is_positive, is_possible);
    machine.domain.assume(both)
}

fn give_string_list<D: Domain>(
    machine: &mut Machine<D>,
    main: &Callee<D>,
    position: usize,
) -> Step<Value<D>> {
    let (name, pointer_bytes) = (name_of(machine.module, main.function, position), machine.pointer_bits / 8);
    let (width, count) = match position {
        1 => {
            let Count { width, bits, .. } = number_parameter(machine, main, 0);
            (width, bits)
        }
        _ => (16, machine.domain.choose(Choice::Parameter(position as u32), 16)),
    };
    let count = machine.domain.resize(width, machine.pointer_bits, count);
    let last =
        machine.domain.binary(BinaryOp::Mul, machine.pointer_bits, count, D::small(pointer_bytes.into()));
    let size = machine.domain.add(machine.pointer_bits, last, D::small(pointer_bytes.into()));
    let id = add_given(machine, ObjectClass::Library, &name, size, ByteSet::EMPTY);
    Rc::make_mut(&mut machine.state.environment.extents).push(count);
    machine.stimulate(|machine| cinch_verdict::Stimulus::Object {
        id: id.0,
        size_bytes: machine.domain.example(size) as u64,
        bytes: Vec::new(),
    });
    let list = machine.state.objects.get_mut(id);
    list.contents.write(last, pointer_bytes, &Value::ZERO);
    list.lazy_init = Some(Rc::new(LazyInit { name, element: LazyElement::Strings, is_array: true }));
    Ok(Value::pointer(id, D::ZERO))
}

fn give_fuzzer_data<D: Domain>(machine: &mut Machine<D>, target: &Callee<D>) -> Step<Value<D>> {
    let (name, count) = (name_of(machine.module, target.function, 0), number_parameter(machine, target, 1));
    let is_possible = is_possible(machine, &count, 1);
    machine.domain.assume(is_possible)?;
    let (_, size) = size_for(machine, &count, 1);
    let id = add_given(machine, ObjectClass::Library, &name, size, ByteSet::EMPTY);
    if let Some(length @ ..=LONGEST_EAGER_DATA_BYTES) = D::as_small(size)
        && let Some(bytes) = machine.domain.known_bytes(Choice::Contents(id), length)
    {
        machine.state.objects.get_mut(id).contents.write_bytes(0, &bytes);
        machine.work += length / 2;
    }
    machine.state.objects.get_mut(id).permission = Permission::Read;
    add_extent(machine, size);
    note_given_bytes(machine, &name, id, size)?;
    machine.list_object(id)?;
    Ok(Value::pointer(id, D::ZERO))
}

fn give_parameter<D: Domain>(
    machine: &mut Machine<D>,
    callee: &Callee<D>,
    position: usize,
) -> Step<Value<D>> {
    let PointerParameter { ref name, pointee, length } =
        pointer_parameter(machine.module, callee.function, position);
    assume_of_given(machine, cinch_semantics::promises::SEPARATE);
    let count = length.map(|length| match length {
        Length::Promised(count) => {
            Count { name: count.to_string(), width: machine.pointer_bits, bits: D::small(count) }
        }
        Length::Parameter(length) => number_parameter(machine, callee, length),
    });
    let selector = number_parameter(machine, callee, position).bits;
    give(
        machine,
        &GivenPointer { name, label: name, pointee, count, selector, is_member: name.contains('.') },
    )
}
