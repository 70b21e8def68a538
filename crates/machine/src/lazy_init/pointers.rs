//! Gives each pointer in a caller's object its own object, just before the program first reads it.
//!
//! What is built stays if the instruction then forks, and the second attempt finds it done.

use cinch_ir::{CType, CTypeId, Kind, Module, Type};
use cinch_memory::{Arbitrary, ByteSet, Confinement, LazyElement, LazyInit, Provenance, Under, Value};
use cinch_semantics::c_types::{Scalar, bare, holds_booleans, holds_pointers, scalars_in, size_of};
use cinch_semantics::pairing::{Neighbour, length_of, use_of};
use cinch_semantics::parameters::member_beside;
use cinch_smt::BinaryOp;
use cinch_values::{Choice, Domain, ObjectId, Step};
use cinch_verdict::ObjectClass;

use crate::lazy_init::equalities::give;
use crate::lazy_init::objects::{Count, GivenPointer, give_string, give_untouchable, guess};
use crate::machine::Machine;

/// Call before a valid range is read, as a scalar of `ty` or else as bytes.
#[inline]
pub(crate) fn build_pointers<D: Domain>(
    machine: &mut Machine<D>,
    id: ObjectId,
    provenance: Provenance,
    offset: D::Word,
    length: D::Word,
    ty: Option<Type>,
) -> Step<()> {
    match machine.state.objects.get(id).lazy_init.clone() {
        Some(lazy_init) => build_pointers_of(machine, &lazy_init, id, provenance, (offset, length), ty),
        None => Ok(()),
    }
}

fn build_pointers_of<D: Domain>(
    machine: &mut Machine<D>,
    lazy_init: &LazyInit,
    id: ObjectId,
    provenance: Provenance,
    (offset, length): (D::Word, D::Word),
    ty: Option<Type>,
) -> Step<()> {
    let width = machine.pointer_bits;
    let reads_pointer = ty == Some(Type::Pointer);
    let element = match lazy_init.element {
        LazyElement::Typed(element) => element,
        LazyElement::Strings => return build_strings(machine, lazy_init, id, offset, length),
    };
    if holds_booleans(machine.module, element) && machine.semantics.checks(Kind::InvalidValue) {
        assume_booleans(machine, id, element, offset, length)?;
    }
    if !holds_pointers(machine.module, element) {
        return Ok(());
    }
    let is_constant = D::as_small(offset).is_some() && D::as_small(length).is_some();
    if !is_constant
        && !reads_pointer
        && (ty.is_some() || is_confined_to_numbers(machine, element, provenance))
    {
        return Ok(());
    }
    let (start, length) =
        (machine.domain.settled(width, offset)? as u64, machine.domain.settled(width, length)? as u64);
    for scalar in scalars_in(machine.module, element, start..start + length) {
        if let &CType::Pointer(pointee) = bare(machine.module, scalar.ty)
            && (reads_pointer || !scalar.in_union)
            && is_untouched(machine, id, scalar.offset)?
        {
            let pointer = build_pointer(machine, lazy_init, id, &scalar, pointee)?;
            fill_in(machine, id, scalar.offset, &pointer);
        }
    }
    Ok(())
}

fn fill_in<D: Domain>(machine: &mut Machine<D>, id: ObjectId, offset: u64, pointer: &Value<D>) {
    machine.list_link(id, offset, pointer);
    machine.before_store(id, pointer);
    machine.state.objects.get_mut(id).contents.write(D::small(offset), machine.pointer_bits / 8, pointer);
}

fn is_confined_to_numbers<D: Domain>(machine: &Machine<D>, element: CTypeId, provenance: Provenance) -> bool {
    let Confinement::Member(member) = provenance.confinement() else { return false };
    let bounds = machine.provenances.member_bounds.get(member);
    D::as_small(bounds.start).is_some_and(|start| {
        let scalars = scalars_in(machine.module, element, start..start + bounds.size_bytes);
        !scalars.iter().any(|scalar| matches!(bare(machine.module, scalar.ty), CType::Pointer(_)))
    })
}

fn build_strings<D: Domain>(
    machine: &mut Machine<D>,
    lazy_init: &LazyInit,
    id: ObjectId,
    offset: D::Word,
    length: D::Word,
) -> Step<()> {
    let (width, pointer_bytes) = (machine.pointer_bits, machine.pointer_bits / 8);
    // The last pointer was written at the start, so reading only that needs no fork for each `argc`.
    let last = machine.domain.sub(width, machine.state.objects.get(id).size, D::small(pointer_bytes.into()));
    let reads_only_last = machine.domain.at_most(width, last, offset);
    if machine.domain.decide(reads_only_last)? {
        return Ok(());
    }
    let (start, length) =
        (machine.domain.settled(width, offset)? as u64, machine.domain.settled(width, length)? as u64);
    for index in start / u64::from(pointer_bytes)..(start + length).div_ceil(pointer_bytes.into()) {
        let at = index * u64::from(pointer_bytes);
        if is_untouched(machine, id, at)? {
            let string =
                give_string(machine, ObjectClass::Library, &lazy_init.expression(&format!("[{index}]")))?;
            fill_in(machine, id, at, &string);
        }
    }
    Ok(())
}

/// Whether the pointer at `offset` is still the one that the object started with.
fn is_untouched<D: Domain>(machine: &mut Machine<D>, id: ObjectId, offset: u64) -> Step<bool> {
    let (width, contents) = (machine.pointer_bits, machine.state.objects.get(id).contents.clone());
    let mut level = &contents;
    while level.is_absent(offset, (width / 8).into()) {
        let layer = match &level.under {
            Under::Zero => break,
            Under::Arbitrary(source) => return Ok(source.choice == Choice::Contents(id)),
            Under::Layer(layer) => layer,
        };
        let distance = machine.domain.sub(width, D::small(offset), layer.start);
        let is_covered = machine.domain.below(width, distance, layer.length);
        if machine.domain.decide(is_covered)? {
            break;
        }
        level = &layer.below;
    }
    Ok(false)
}

fn first_bytes<D: Domain>(machine: &mut Machine<D>, id: ObjectId, offset: D::Word, size: u32) -> D::Word {
    let source = Arbitrary::written(Choice::Contents(id), ByteSet::EMPTY);
    machine.memory().arbitrary_bytes(source, offset, size).bits
}

fn build_pointer<D: Domain>(
    machine: &mut Machine<D>,
    lazy_init: &LazyInit,
    id: ObjectId,
    scalar: &Scalar,
    pointee: CTypeId,
) -> Step<Value<D>> {
    let name = lazy_init.expression(&scalar.path);
    let label = match scalar.member_of {
        Some((_, fields, position)) => format!(".{}", fields[position].name),
        None => format!("{}[i]", lazy_init.name),
    };
    let [count, used] = [length_of, use_of].map(|find| count_beside(machine, id, scalar, find));
    let selector = first_bytes(machine, id, D::small(scalar.offset), machine.pointer_bits / 8);
    if let (Some(capacity), Some(used)) = (&count, used) {
        let [limit, length] =
            [capacity, &used].map(|count| machine.domain.resize(count.width, 64, count.bits));
        let fits = machine.domain.at_most(64, length, limit);
        if !guess(machine, fits, format!("`{}` is at most `{}`", used.name, capacity.name))? {
            return Ok(give_untouchable(machine, &name));
        }
    }
    give(
        machine,
        &GivenPointer {
            name: &name,
            label: &label,
            pointee: Some(pointee),
            count,
            selector,
            is_member: true,
        },
    )
}

/// A caller's `_Bool` is 0 or 1.
fn assume_booleans<D: Domain>(
    machine: &mut Machine<D>,
    id: ObjectId,
    element: CTypeId,
    offset: D::Word,
    length: D::Word,
) -> Step<()> {
    let (module, width) = (machine.module, machine.pointer_bits);
    let (Some(element_bytes), Some(length)) = (size_of(module, element), D::as_small(length)) else {
        return Ok(());
    };
    let is_boolean = |scalar: &Scalar| !scalar.in_union && holds_booleans(module, scalar.ty);
    let within = machine.domain.binary(BinaryOp::URem, width, offset, D::small(element_bytes));
    let first = D::as_small(within);
    let range = first.map_or(0..element_bytes, |first| first..first + length);
    for scalar in scalars_in(module, element, range).into_iter().filter(is_boolean) {
        // Where the offset within the element is not known, the read is taken to start at one or to cover all.
        let (distance, is_read) = match first {
            Some(first) => (scalar.offset - first, D::small(1)),
            None if length >= element_bytes => (scalar.offset, machine.domain.equal(width, within, D::ZERO)),
            None if length == 1 => (0, machine.domain.equal(width, within, D::small(scalar.offset))),
            None => continue,
        };
        let at = machine.domain.add(width, offset, D::small(distance));
        let byte = first_bytes(machine, id, at, 1);
        let is_valid = machine.domain.at_most(8, byte, D::small(1));
        let holds = machine.domain.select(1, is_read, is_valid, D::small(1));
        machine.domain.assume(holds)?;
    }
    Ok(())
}

/// The first value of the member that `find` pairs with a pointer.
fn count_beside<D: Domain>(
    machine: &mut Machine<D>,
    id: ObjectId,
    pointer: &Scalar,
    find: fn(&Module, &[Neighbour], usize) -> Option<usize>,
) -> Option<Count<D::Word>> {
    let (name, offset, size) = member_beside(machine.module, pointer, find)?;
    Some(Count { name, width: 8 * size, bits: first_bytes(machine, id, D::small(offset), size) })
}
