//! The primitives that `runtime/primitives.h` describes.

use std::rc::Rc;

use cinch_ir::{FloatFormat, Gap, Kind, Type};
use cinch_memory::{ByteSet, Object, Permission, Provenance, Site, Value};
use cinch_semantics::{BLOCK_ALIGNMENT, PAGE_ALIGNMENT, Primitive};
use cinch_smt::eval;
use cinch_values::Halt;
use cinch_values::{Domain, ObjectId, Step};
use cinch_verdict::{Fault, InputSource, ObjectClass, StopReason, UnwrittenUse, VarargProblem};

use crate::concurrency::races::AccessKind;
use crate::library::exit::output;
use crate::library::external::{list_result, list_write, return_arbitrary};
use crate::library::heap::runs_out;
use crate::library::invocation::{Invocation, Returned};
use crate::library::libm::{call_libm, parse_float, print_double};
use crate::library::long_text::{last_position, part_of_integer};
use crate::library::scan::{common_span, span};
use crate::machine::Machine;
use crate::tables::journal::{MOST_LISTED_BYTES, Raw};
use crate::va_cursor::misuse;

/// An object, an offset and a length.
type CheckedRange<Word> = (ObjectId, Word, Word);

pub(crate) fn call_primitive<D: Domain>(
    machine: &mut Machine<D>,
    primitive: Primitive,
    call: &Invocation<D>,
) -> Step<Returned<D>> {
    let size_type = machine.module.target.size_type();
    let size = |word| Returned::Value(Value::number(word), size_type);
    match primitive {
        Primitive::Choose => return Ok(return_arbitrary(machine, call)),
        Primitive::Select => return select_argument(machine, call),
        Primitive::Havoc | Primitive::HavocOutside | Primitive::MakeInput => {
            make_arbitrary(machine, primitive, call)?
        }
        Primitive::ForAll => return for_all(machine, call),
        Primitive::SameObject => {
            let [left, right] = call.words(machine)?;
            let (left, right) = (pointee_of(machine, &left)?, pointee_of(machine, &right)?);
            return Ok(size(D::small((left.map(|own| own.0) == right.map(|own| own.0)).into())));
        }
        Primitive::Create => {
            let align_bytes =
                if call.actuals.len() > 2 { call.setting(machine, 2)? as u32 } else { BLOCK_ALIGNMENT };
            return create_named(machine, call, align_bytes);
        }
        Primitive::CreatePages => return create_named(machine, call, PAGE_ALIGNMENT),
        Primitive::CreateLike => return create_like(machine, call),
        Primitive::MakeReadOnly | Primitive::Destroy => {
            let [pointer] = call.words(machine)?;
            let (object, _) = machine.check_range(&pointer, D::ZERO, Permission::Read)?;
            machine.before_whole_access(object, AccessKind::End)?;
            machine.scheduling_point()?;
            match primitive {
                Primitive::Destroy => machine.state.objects.end(object, machine.state.location()),
                _ => machine.state.objects.get_mut(object).permission = Permission::Read,
            }
        }
        Primitive::RequireReadable => drop(range_argument(machine, call, Permission::Read)?),
        Primitive::RequireWritable => {
            let [start, length] = call.words(machine)?;
            let length = machine.size_operand(&length)?;
            if !machine.touches_nothing(&[&start], length)? {
                let (object, _) = machine.check_range(&start, length, Permission::ReadWrite)?;
                machine.before_whole_access(object, AccessKind::Check)?;
                machine.scheduling_point()?;
            }
        }
        Primitive::Span => return span_of(machine, call).map(size),
        Primitive::CommonSpan => {
            let [left, right, limit] = call.words(machine)?;
            let (limit, element_bytes) = (machine.size_operand(&limit)?, call.element_size(machine, 3)?);
            let (ends_at_zero, folds_case) = (call.setting(machine, 4)? != 0, call.setting(machine, 5)? != 0);
            return common_span(machine, [left, right], limit, element_bytes, ends_at_zero, folds_case)
                .map(size);
        }
        Primitive::LastPosition => return last_position(machine, call).map(size),
        Primitive::PartOfInteger => return part_of_integer(machine, call),
        Primitive::Peek => {
            let [pointer] = call.words(machine)?;
            return Ok(Returned::Value(Value::number(machine.peek(&pointer)?), Type::Int(8)));
        }
        Primitive::ObjectSize
        | Primitive::ObjectOffset
        | Primitive::ObjectNumber
        | Primitive::IsOnHeap
        | Primitive::CanRead
        | Primitive::CanWrite => return fact_about_pointer(machine, primitive, call).map(size),
        Primitive::Output => output(machine, &call.actuals)?,
        Primitive::OutputBytes => output_bytes(machine, call)?,
        Primitive::PrintDouble => return print_double(machine, call).map(size),
        Primitive::ParseFloat(format) => return parse_float(machine, call, format),
        Primitive::BadFormat => misuse(machine, VarargProblem::BadFormat)?,
        Primitive::Fail => {
            let kind =
                call.text(machine, 0).and_then(|name| Kind::from_name(&name)).unwrap_or(Kind::Assertion);
            let message = call.text(machine, 1).unwrap_or_default();
            return Err(machine.raise(Fault::Library { kind, message }));
        }
        Primitive::Checks => {
            let kind = call.text(machine, 0).and_then(|name| Kind::from_name(&name));
            return Ok(size(D::small(kind.is_some_and(|kind| machine.semantics.checks(kind)).into())));
        }
        Primitive::Gap => {
            let gap = Gap { what: call.text(machine, 0).unwrap_or_default(), doubts_violations: false };
            machine.pass_gap(&gap, machine.state.location())?;
        }
        Primitive::ResourceFails => {
            let function = machine.library_function().unwrap_or(call.name);
            return Ok(size(D::small(runs_out(machine, function, D::ZERO)?.into())));
        }
        Primitive::Unsupported => {
            return Err(Halt::unsupported(call.text(machine, 0).unwrap_or_default()));
        }
        Primitive::OpaqueAssembly => return Err(Halt::unsupported("inline assembly")),
        Primitive::CoveredUpTo => {
            let (input, length) = (call.text(machine, 0).unwrap_or_default(), call.setting(machine, 1)?);
            return Err(StopReason::CoveredUpTo { input, length }.into());
        }
        Primitive::NoteAssumption => {
            let text = call.text(machine, 0);
            machine.observations.assumptions.extend(text);
        }
        Primitive::ReadsErrorState => {
            let reads = *machine
                .reads_error_state
                .get_or_insert_with(|| cinch_semantics::reads_error_state(machine.module));
            return Ok(size(D::small(reads.into())));
        }
        Primitive::IsLibraryIdeal => {
            return Ok(size(D::small(machine.semantics.policies.has_ideal_library.into())));
        }
        Primitive::NoteBytes | Primitive::NoteInteger | Primitive::NoteDouble => {
            if machine.journal.is_some() || machine.stimuli.is_some() {
                note_text_of(machine, primitive, call)?;
            }
        }
        Primitive::NoteFailure if machine.stimuli.is_some() => {
            let error = (call.setting(machine, 0)? != 0).then_some(call.setting(machine, 1)? as i32);
            machine.list_outcome(call.name, error);
        }
        Primitive::NoteFailure if machine.journal.is_some() && call.setting(machine, 0)? != 0 => {
            let value = match call.setting(machine, 1)? {
                0 => "a short count".to_owned(),
                error => format!("errno {error}"),
            };
            let function = machine.library_function().unwrap_or(call.name);
            machine.note_value(None, value, InputSource::Failure(function.to_owned()));
        }
        Primitive::InexactIf if machine.journal.is_some() && call.setting(machine, 0)? != 0 => {
            return Err(StopReason::InexactModel(call.text(machine, 1).unwrap_or_default()).into());
        }
        Primitive::NoteFailure | Primitive::InexactIf => {}
        Primitive::Libm => return call_libm(machine, call),
    }
    Ok(Returned::Nothing)
}

fn create_named<D: Domain>(
    machine: &mut Machine<D>,
    call: &Invocation<D>,
    align_bytes: u32,
) -> Step<Returned<D>> {
    let [size] = call.words(machine)?;
    let (size, name) = (machine.size_operand(&size)?, call.text(machine, 1));
    let (class, location) = (ObjectClass::Library, machine.state.location());
    let site = machine.sites.intern(Site { class, name, ty: None, location });
    let object = machine.memory().create(class, site, size, align_bytes);
    Ok(Returned::Value(Value::pointer(object, D::ZERO), Type::Pointer))
}

/// Sharing the site gives the new object the variable's name and type in reports.
fn create_like<D: Domain>(machine: &mut Machine<D>, call: &Invocation<D>) -> Step<Returned<D>> {
    let [variable] = call.words(machine)?;
    let (id, _) = machine.check_access(&variable, D::ZERO, Permission::Read)?;
    let &Object { class, site, size, align_bytes, .. } = machine.state.objects.get(id);
    let object = machine.memory().create(class, site, size, align_bytes);
    Ok(Returned::Value(Value::pointer(object, D::ZERO), Type::Pointer))
}

fn select_argument<D: Domain>(machine: &mut Machine<D>, call: &Invocation<D>) -> Step<Returned<D>> {
    let [(condition, condition_type), (yes, ty), (no, _)] = call.actuals[..] else {
        return Ok(Returned::Nothing);
    };
    let condition_width = machine.width_of(condition_type);
    let holds = machine.compare(cinch_smt::CompareOp::Ne, condition_width, condition, Value::ZERO)?;
    Ok(Returned::Value(machine.select(machine.width_of(ty), &holds, yes, no)?, ty))
}

/// Checks the range that the first two arguments give. Absent if it is empty.
fn range_argument<D: Domain>(
    machine: &mut Machine<D>,
    call: &Invocation<D>,
    needs: Permission,
) -> Step<Option<CheckedRange<D::Word>>> {
    let [start, length] = call.words(machine)?;
    let length = machine.size_operand(&length)?;
    if machine.touches_nothing(&[&start], length)? {
        return Ok(None);
    }
    let (object, offset) = machine.check_access(&start, length, needs)?;
    Ok(Some((object, offset, length)))
}

fn make_arbitrary<D: Domain>(
    machine: &mut Machine<D>,
    primitive: Primitive,
    call: &Invocation<D>,
) -> Step<()> {
    let excluded =
        if primitive == Primitive::HavocOutside { call.argument(machine, 2, 64)?.bits } else { D::ZERO };
    let except = ByteSet(machine.domain.settled(64, excluded)? as u64);
    match range_argument(machine, call, Permission::ReadWrite)? {
        Some(range @ (object, offset, length)) => {
            machine.overwrite(object, offset, length, except);
            note_length_of_input(machine, length);
            if primitive == Primitive::MakeInput {
                // KLEE makes each byte arbitrary, whatever its type.
                if !machine.library_function().is_some_and(|name| name.starts_with("klee_")) {
                    machine.memory().settle_booleans(object, offset, length)?;
                }
                list_write(machine, call, 0, range)?;
            }
        }
        // Whether an empty range gets this far differs between a search and its replay.
        None => machine.state.choices += 1,
    }
    if primitive == Primitive::MakeInput {
        list_result(machine, call);
    }
    if primitive == Primitive::MakeInput && machine.journal.is_some() {
        let ([start, length], name) = (call.words(machine)?, call.text(machine, 2));
        let bytes = machine.example_bytes(&start, length.bits, MOST_LISTED_BYTES)?;
        let source = InputSource::Call(machine.library_function().unwrap_or("any value").to_owned());
        machine.note_object(name, &start, &bytes, source);
    }
    Ok(())
}

/// Only a search of single paths asks for it, and a loop that makes inputs must not make each step dearer.
fn note_length_of_input<D: Domain>(machine: &mut Machine<D>, length: D::Word) {
    const MOST_EXTENTS: usize = 8;
    if !D::MERGES
        && D::IS_SYMBOLIC
        && D::as_small(length).is_none()
        && machine.state.environment.extents.len() < MOST_EXTENTS
        && matches!(machine.library_function(), Some("cinch_any_buffer" | "cinch_any_string"))
    {
        Rc::make_mut(&mut machine.state.environment.extents).push(length);
    }
}

fn output_bytes<D: Domain>(machine: &mut Machine<D>, call: &Invocation<D>) -> Step<()> {
    const LONGEST_LISTED_RANGE: u64 = 4096;
    let (width, any_index) = (machine.pointer_bits, machine.choose(machine.pointer_bits));
    let range = range_argument(machine, call, Permission::Read)?;
    let Some((object, offset, length)) = range.filter(|_| machine.semantics.checks(Kind::Uninitialized))
    else {
        return Ok(());
    };
    let contents = machine.state.objects.get(object).contents.clone();
    // One arbitrary index stands for all.
    let indexes = match D::as_small(length) {
        Some(length @ ..=LONGEST_LISTED_RANGE) => (0..length).map(D::small).collect(),
        _ => vec![any_index],
    };
    for index in indexes {
        let (at, is_inside) =
            (machine.domain.add(width, offset, index), machine.domain.below(width, index, length));
        let byte = machine.memory().read_contents(&contents, at, 1)?;
        let unwritten = machine.domain.select(8, is_inside, byte.unwritten, D::ZERO);
        machine.require_written(8, &Value { unwritten, ..byte }, UnwrittenUse::Output)?;
    }
    Ok(())
}

fn span_of<D: Domain>(machine: &mut Machine<D>, call: &Invocation<D>) -> Step<D::Word> {
    let [start, limit, _, set, set_count] = call.words(machine)?;
    let (limit, element_bytes) = (machine.size_operand(&limit)?, call.element_size(machine, 2)?);
    let set_count = machine.size_operand(&set_count)?;
    let mut members = Vec::new();
    for index in 0..machine.domain.settled(machine.pointer_bits, set_count)? as u64 {
        let at = machine.advanced(set, D::small(index * u64::from(element_bytes)));
        let member = machine.load(&at, Type::Int(8 * element_bytes as u8))?;
        machine.require_written(8 * element_bytes, &member, UnwrittenUse::Branch)?;
        members.push(machine.number(&member)?);
    }
    let stays_inside = call.setting(machine, 5)? != 0;
    span(machine, start, limit, element_bytes, &members, stays_inside)
}

fn for_all<D: Domain>(machine: &mut Machine<D>, call: &Invocation<D>) -> Step<Returned<D>> {
    let (holds_for_one, claim) = (call.truth(machine)?, machine.choose(1));
    let variables: Vec<D::Word> = call.actuals[1..].iter().map(|actual| actual.0.bits).collect();
    let holds_for_all = machine.domain.for_all(&variables, holds_for_one);
    let is_justified = machine.domain.select(1, claim, holds_for_all, D::small(1));
    machine.domain.assume(is_justified)?;
    Ok(Returned::Value(Value::number(claim), Type::BOOL))
}

/// A number is the address of no object.
fn pointee_of<D: Domain>(machine: &mut Machine<D>, pointer: &Value<D>) -> Step<Option<(ObjectId, D::Word)>> {
    if pointer.provenance == Provenance::NONE { Ok(None) } else { machine.resolve(pointer) }
}

fn fact_about_pointer<D: Domain>(
    machine: &mut Machine<D>,
    fact: Primitive,
    call: &Invocation<D>,
) -> Step<D::Word> {
    let [pointer] = call.words(machine)?;
    let Some((id, offset)) = pointee_of(machine, &pointer)? else {
        return Ok(if fact == Primitive::ObjectOffset { pointer.bits } else { D::ZERO });
    };
    let object = machine.state.objects.get(id);
    let (class, size, permission) = (object.class, object.size, object.permission);
    let needs = match fact {
        Primitive::ObjectOffset => return Ok(offset),
        Primitive::ObjectNumber => {
            machine.state.environment.has_shown_object_ids = true;
            return Ok(D::small(id.0.into()));
        }
        _ if class == ObjectClass::Unmodelled => return Err(machine.memory().unmodelled_memory(id)),
        Primitive::ObjectSize => return Ok(size),
        Primitive::IsOnHeap => {
            return Ok(D::small(matches!(class, ObjectClass::Heap | ObjectClass::Given).into()));
        }
        Primitive::CanRead => Permission::Read,
        _ => Permission::ReadWrite,
    };
    let [_, length] = call.words(machine)?;
    let length = machine.size_operand(&length)?;
    machine.before_whole_access(id, AccessKind::Check)?;
    machine.scheduling_point()?;
    let fits = if permission >= needs {
        machine.domain.fits(machine.pointer_bits, offset, length, size)
    } else {
        D::ZERO
    };
    Ok(machine.domain.zero_extend(1, machine.pointer_bits, fits))
}

fn note_text_of<D: Domain>(machine: &mut Machine<D>, primitive: Primitive, call: &Invocation<D>) -> Step<()> {
    let value = call.argument(machine, 1, 64)?;
    let bits = machine.domain.example(value.bits);
    let mut raw = Raw::Number { ty: Type::Float(FloatFormat::Double), bits: value.bits };
    let text = match primitive {
        Primitive::NoteDouble => eval::float_to_string(FloatFormat::Double, bits).into_bytes(),
        Primitive::NoteInteger => {
            let base = call.setting(machine, 3)?;
            raw = Raw::Numeral {
                bits: value.bits,
                base: if base == 8 || base == 16 { base as u32 } else { 10 },
            };
            let value = if call.setting(machine, 2)? != 0 { eval::to_signed(64, bits) } else { bits as i128 };
            let (sign, magnitude) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
            match base {
                8 => format!("{sign}{magnitude:o}"),
                16 => format!("{sign}{magnitude:x}"),
                _ => value.to_string(),
            }
            .into_bytes()
        }
        _ => {
            let [_, start, length] = call.words(machine)?;
            raw = Raw::Bytes { start, length: length.bits };
            machine.example_bytes(&start, length.bits, MOST_LISTED_BYTES)?
        }
    };
    let source = call.text(machine, 0).unwrap_or_default();
    machine.list_text(&source, &text, &raw)?;
    machine.note_text(source, text, raw);
    Ok(())
}
