//! Makes the object that a given pointer leads to.

use std::rc::Rc;

use cinch_ir::{CType, CTypeId};
use cinch_memory::{Arbitrary, ByteSet, Contents, LazyElement, LazyInit, Permission, Site, Value};
use cinch_semantics::c_types::{bare, holds_booleans, holds_pointers, number_type, scalars_in};
use cinch_semantics::parameters::{self, EXTENT_BITS};
use cinch_semantics::promises;
use cinch_smt::BinaryOp;
use cinch_values::{Choice, Domain, ObjectId, Step};
use cinch_verdict::ObjectClass;

use crate::machine::Machine;
use crate::tables::journal::{Datum, MOST_LISTED_BYTES, Raw};

/// How much of a struct or an array the report lists.
const LISTED_BYTES: u64 = 256;

/// A pointer that the entry is given.
pub(crate) struct GivenPointer<'a, Word> {
    /// As a C expression.
    pub(crate) name: &'a str,
    /// It stands for all pointers of its kind: the name of a parameter, or that of a member with a dot before it.
    pub(crate) label: &'a str,
    /// Absent without debug information.
    pub(crate) pointee: Option<CTypeId>,
    pub(crate) count: Option<Count<Word>>,
    /// Arbitrary. It chooses among the values that the pointer can have.
    pub(crate) selector: Word,
    /// Whether it is a member, and so may end a linked structure.
    pub(crate) is_member: bool,
}

/// A number of elements, from the parameter or member called `name`.
pub(crate) struct Count<Word> {
    pub(crate) name: String,
    pub(crate) width: u32,
    pub(crate) bits: Word,
}

pub(crate) fn assume_of_given<D: Domain>(machine: &mut Machine<D>, text: impl Into<String>) {
    machine.observations.assumptions.insert(text.into());
}

pub(crate) fn add_given<D: Domain>(
    machine: &mut Machine<D>,
    class: ObjectClass,
    name: &str,
    size: D::Word,
    except: ByteSet,
) -> ObjectId {
    let site = machine.sites.intern(Site::given(class, name));
    let id = machine.memory().create(class, site, size, 16);
    let source = Arbitrary::written(Choice::Contents(id), except);
    machine.state.objects.get_mut(id).contents = Contents::arbitrary(source);
    id
}

pub(crate) fn add_extent<D: Domain>(machine: &mut Machine<D>, length: D::Word) {
    assume_of_given(machine, promises::SHORT);
    if !machine.givens.are_repeated {
        Rc::make_mut(&mut machine.state.environment.extents).push(length);
    }
}

pub(crate) fn give_string<D: Domain>(
    machine: &mut Machine<D>,
    class: ObjectClass,
    name: &str,
) -> Step<Value<D>> {
    let id = add_given(machine, class, name, D::ZERO, ByteSet::TERMINATOR);
    let length = machine.domain.choose(Choice::Extent(id), EXTENT_BITS);
    let is_worthwhile =
        D::as_small(length).is_none_or(|length| length <= machine.domain.longest_input_bytes());
    machine.domain.assume(D::small(is_worthwhile.into()))?;
    let length = machine.domain.zero_extend(EXTENT_BITS, machine.pointer_bits, length);
    let size = machine.domain.add(machine.pointer_bits, length, D::small(1));
    machine.state.objects.get_mut(id).size = size;
    machine.state.objects.get_mut(id).align_bytes = 1;
    machine.state.objects.get_mut(id).contents.write(length, 1, &Value::ZERO);
    add_extent(machine, length);
    note_given_bytes(machine, name, id, length)?;
    machine.list_object(id)?;
    Ok(Value::pointer(id, D::ZERO))
}

pub(crate) fn is_possible<D: Domain>(
    machine: &mut Machine<D>,
    count: &Count<D::Word>,
    element_bytes: u64,
) -> D::Word {
    let most = (((1u64 << EXTENT_BITS) - 1).min(machine.domain.longest_input_bytes()) / element_bytes)
        .min(cinch_smt::eval::mask(count.width) as u64);
    machine.domain.at_most(count.width, count.bits, D::small(most))
}

/// Assumes a precondition, or its negation in the search for the code that it keeps from being reached. Tells
/// whether it holds.
pub(crate) fn guess<D: Domain>(machine: &mut Machine<D>, condition: D::Word, text: String) -> Step<bool> {
    let holds = machine.semantics.broken_guess.as_ref() != Some(&text);
    if D::IS_SYMBOLIC && D::as_small(condition).is_none() {
        machine.observations.lessons.guesses.insert(text.clone());
    }
    let wanted = if holds { condition } else { machine.domain.not(1, condition) };
    machine.domain.assume(wanted)?;
    assume_of_given(machine, text);
    Ok(holds)
}

/// A pointer for which a guess is false. No caller may pass one, unless the code leaves its object alone.
pub(crate) fn give_untouchable<D: Domain>(machine: &mut Machine<D>, name: &str) -> Value<D> {
    let id = add_given(machine, ObjectClass::Given, name, D::small(1), ByteSet::EMPTY);
    let object = machine.state.objects.get_mut(id);
    (object.class, object.permission) = (ObjectClass::Unmodelled, Permission::None);
    Value::pointer(id, D::ZERO)
}

/// Whether a stack that is too deep holds about a frame for each object that the entry was given.
pub(crate) fn follows_given_structure<D: Domain>(machine: &mut Machine<D>) -> bool {
    const LEAST_DEPTH: usize = 16;
    let mut count = 0;
    machine.state.objects.for_each(|_, object| count += usize::from(object.class == ObjectClass::Given));
    let follows = count >= LEAST_DEPTH && 8 * count >= machine.state.depth();
    if follows {
        assume_of_given(machine, "the structures that the entry is given are not too deep for the stack");
    }
    follows
}

/// The count as wide as a pointer, and the size of so many elements. The count must be a possible one.
pub(crate) fn size_for<D: Domain>(
    machine: &mut Machine<D>,
    count: &Count<D::Word>,
    element_bytes: u64,
) -> (D::Word, D::Word) {
    let elements = machine.domain.resize(count.width, machine.pointer_bits, count.bits);
    (elements, machine.domain.binary(BinaryOp::Mul, machine.pointer_bits, elements, D::small(element_bytes)))
}

/// Absent if the pointer leads to something with no model.
pub(crate) fn element_bytes<D: Domain>(
    machine: &Machine<D>,
    &GivenPointer { pointee, ref count, .. }: &GivenPointer<D::Word>,
) -> Option<u64> {
    parameters::element_bytes(machine.module, pointee, count.is_some())
}

pub(crate) fn is_string<D: Domain>(machine: &Machine<D>, wanted: &GivenPointer<D::Word>) -> bool {
    wanted.count.is_none() && parameters::is_character(machine.module, wanted.pointee)
}

/// A pointer to a new object.
pub(crate) fn give_separate<D: Domain>(
    machine: &mut Machine<D>,
    wanted: &GivenPointer<D::Word>,
) -> Step<Value<D>> {
    let (module, &GivenPointer { name, label, pointee, ref count, .. }) = (machine.module, wanted);
    let Some((pointee, element_bytes)) = pointee.zip(element_bytes(machine, wanted)) else {
        return Ok(give_unmodelled(machine, name));
    };
    let size = match count {
        None if is_string(machine, wanted) => {
            assume_of_given(machine, promises::terminated(label));
            return give_string(machine, ObjectClass::Given, name);
        }
        None => D::small(element_bytes),
        Some(count) => {
            let is_possible = is_possible(machine, count, element_bytes);
            if !guess(machine, is_possible, promises::counted(label, &count.name, element_bytes))? {
                return Ok(give_untouchable(machine, name));
            }
            let (elements, size) = size_for(machine, count, element_bytes);
            add_extent(machine, elements);
            size
        }
    };
    let id = add_given(machine, ObjectClass::Given, name, size, ByteSet::EMPTY);
    // A type's alignment divides its size.
    machine.state.objects.get_mut(id).align_bytes = 1 << element_bytes.trailing_zeros().min(12);
    if *bare(module, pointee) == CType::Void {
        machine.givens.untyped.insert(machine.state.objects.get(id).site);
    }
    if count.is_none() {
        assume_of_given(machine, promises::single(label));
    }
    let lazy_init =
        LazyInit { name: name.to_owned(), element: LazyElement::Typed(pointee), is_array: count.is_some() };
    if element_bytes == 1 && lazy_init.is_array {
        note_given_bytes(machine, name, id, size)?;
    } else if machine.journal.is_some() {
        note_given_numbers(machine, &lazy_init, pointee, id, size)?;
    }
    machine.list_object(id)?;
    let is_built_lazily = holds_pointers(module, pointee) || holds_booleans(module, pointee);
    machine.state.objects.get_mut(id).lazy_init = is_built_lazily.then(|| Rc::new(lazy_init));
    Ok(Value::pointer(id, D::ZERO))
}

/// A pointer that can be passed around, but whose use gives `unknown`.
fn give_unmodelled<D: Domain>(machine: &mut Machine<D>, name: &str) -> Value<D> {
    Value::pointer(add_given(machine, ObjectClass::Unmodelled, name, D::small(1), ByteSet::EMPTY), D::ZERO)
}

pub(crate) fn note_given_bytes<D: Domain>(
    machine: &mut Machine<D>,
    name: &str,
    id: ObjectId,
    length: D::Word,
) -> Step<()> {
    if machine.journal.is_some() {
        let bytes = machine.example_bytes(&Value::pointer(id, D::ZERO), length, MOST_LISTED_BYTES)?;
        let raw = Raw::Bytes { start: Value::pointer(id, D::ZERO), length };
        machine.note_given(name.to_owned(), Datum::String(bytes), raw);
    }
    Ok(())
}

fn note_given_numbers<D: Domain>(
    machine: &mut Machine<D>,
    lazy_init: &LazyInit,
    element: CTypeId,
    id: ObjectId,
    size: D::Word,
) -> Step<()> {
    let listed = (machine.domain.example(size) as u64).min(LISTED_BYTES);
    for scalar in scalars_in(machine.module, element, 0..listed) {
        let Some((ty, signedness)) = number_type(machine.module, scalar.ty) else { continue };
        let size = ty.size_bytes(machine.module.target);
        let value = machine.memory().read_object(id, D::small(scalar.offset), size)?;
        let literal = Datum::Number { ty, signedness, bits: machine.domain.example(value.bits) };
        machine.note_given(lazy_init.expression(&scalar.path), literal, Raw::Number { ty, bits: value.bits });
    }
    Ok(())
}
