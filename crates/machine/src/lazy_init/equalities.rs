//! A pointer that the code compares with null, or with another pointer, can equal it.
//!
//! Each pointer that the entry is given leads to an object of its own at first. A search notes the comparisons that
//! this decides, and is then made again with them among [`cinch_semantics::Semantics::equalities`], until it notes no more.

use cinch_bytecode::{Code, Instruction, Opcode};
use cinch_ir::{Module, Symbol};
use cinch_memory::{Provenance, Value, address_of_symbol, function_at};
use cinch_semantics::c_types::is_recursive;
use cinch_smt::CompareOp;
use cinch_values::{Domain, ObjectId, Step, fingerprint};
use cinch_verdict::{Base, Equality, InputSource, ObjectClass, Stop, StopReason};

use crate::lazy_init::objects::{
    GivenPointer, assume_of_given, element_bytes, give_separate, is_possible, is_string, size_for,
};
use crate::machine::Machine;

/// A loop that compares a cursor with an end would teach one offset after the other.
const MOST_OFFSETS: usize = 3;

pub(crate) fn give<D: Domain>(machine: &mut Machine<D>, wanted: &GivenPointer<D::Word>) -> Step<Value<D>> {
    if let Some(pointer) = give_equal(machine, wanted)? {
        return Ok(pointer);
    }
    let pointer = give_separate(machine, wanted)?;
    if let Some(id) = pointer.object() {
        machine
            .givens
            .labels
            .entry(machine.state.objects.get(id).site)
            .or_insert_with(|| wanted.label.into());
    }
    Ok(pointer)
}

fn symbol_named(module: &Module, name: &str) -> Option<Symbol> {
    let global =
        module.globals.iter().find(|(_, global)| global.name == name).map(|(id, _)| Symbol::Global(id));
    global.or_else(|| {
        module
            .functions
            .iter()
            .find(|(_, function)| function.name == name)
            .map(|(id, _)| Symbol::Function(id))
    })
}

fn label_of<'a, D: Domain>(machine: &'a Machine<D>, id: ObjectId) -> Option<&'a str> {
    machine.givens.labels.get(&machine.state.objects.get(id).site).map(|label| &**label)
}

/// Absent for what no caller can have pointed to, such as a block that the run has allocated.
fn base_of<D: Domain>(machine: &Machine<D>, pointer: &Value<D>) -> Option<Base> {
    let Some(id) = pointer.object() else {
        return (pointer.provenance == Provenance::NONE && D::as_small(pointer.bits).is_some())
            .then_some(Base::Null);
    };
    Some(match function_at(machine.module, id) {
        Some(function) => Base::Symbol(machine.module.functions[function].name.clone()),
        None if id <= ObjectId::last_static(machine.module) => {
            Base::Symbol(machine.module.globals[id.as_global()].name.clone())
        }
        None => Base::Given(label_of(machine, id)?.to_owned()),
    })
}

/// A subtraction compares too.
#[inline(never)]
pub(crate) fn learn_from_comparison<D: Domain>(
    machine: &mut Machine<D>,
    code: &Code<D>,
    [left, right]: [Value<D>; 2],
) {
    if code.in_runtime
        || !machine.semantics.policies.entry_pointers_may_alias
        || left.object() == right.object()
    {
        return;
    }
    // The check of a `nonnull` parameter is not the program's own comparison.
    let (own, later) =
        code.instructions[machine.state.frame.position as usize..].split_first().expect("it is running");
    let is_reader =
        |next: &&Instruction| next.inputs.contains(&own.output.into()) || next.output == own.output;
    if later.iter().find(is_reader).is_some_and(|reader| matches!(reader.opcode, Opcode::Holds(_))) {
        return;
    }
    let is_equality = matches!(own.opcode, Opcode::Compare { op: CompareOp::Eq | CompareOp::Ne, .. });
    for (own, other) in [(left, right), (right, left)] {
        let Some(id) = own.object() else { continue };
        let (Some(label), Some(base)) = (label_of(machine, id), base_of(machine, &other)) else { continue };
        let distance =
            D::as_small(other.bits).zip(D::as_small(own.bits)).map(|(other, own)| other.checked_sub(own));
        let offset_bytes = match (distance, &base) {
            (Some(Some(distance)), _) if is_equality => distance,
            (_, Base::Null) => continue,
            _ => 0,
        };
        let equality = Equality { pointer: label.to_owned(), base, offset_bytes };
        let known = machine.semantics.equalities.iter().chain(&machine.observations.lessons.equalities);
        let alike = known.filter(|known| known.pointer == equality.pointer && known.base == equality.base);
        if !machine.semantics.equalities.contains(&equality) && alike.count() < MOST_OFFSETS {
            machine.observations.lessons.equalities.insert(equality);
        } else if offset_bytes > 0 && matches!(equality.base, Base::Given(_)) && Some(id) < other.object() {
            let what =
                format!("`{}` pointing into an object that the entry is given later", equality.pointer);
            let (reason, location) = (StopReason::Unsupported(what), machine.state.location());
            machine.observations.gaps.insert(Stop { reason, location });
        }
    }
}

/// What the pointer can equal, each with its name.
fn values_for<D: Domain>(machine: &Machine<D>, wanted: &GivenPointer<D::Word>) -> Vec<(String, Value<D>)> {
    let is_link = wanted.is_member
        && wanted.count.is_none()
        && wanted.pointee.is_some_and(|ty| is_recursive(machine.module, ty));
    let mut values = Vec::from_iter(is_link.then(|| ("NULL".to_owned(), Value::ZERO)));
    for Equality { base, offset_bytes, .. } in
        machine.semantics.equalities.iter().filter(|known| known.pointer == wanted.label)
    {
        let offset = D::small(*offset_bytes);
        let spelled = |name: &str| {
            if *offset_bytes == 0 { name.to_owned() } else { format!("(char *){name} + {offset_bytes}") }
        };
        match base {
            Base::Null if is_link && *offset_bytes == 0 => {}
            Base::Null if *offset_bytes == 0 => values.push((base.text(), Value::ZERO)),
            Base::Null => values.push((format!("(void *){offset_bytes:#x}"), Value::number(offset))),
            Base::Symbol(name) => values.extend(symbol_named(machine.module, name).map(|symbol| {
                (spelled(&base.text()), address_of_symbol(machine.module, symbol, *offset_bytes as i64))
            })),
            Base::Given(label) => {
                machine.state.objects.for_each_after(ObjectId::last_static(machine.module), |id, object| {
                    if label_of(machine, id) == Some(label) {
                        let name =
                            spelled(machine.sites.get(object.site).name.as_deref().unwrap_or_default());
                        // An earlier call's object of the same name is gone.
                        values.retain(|value| value.0 != name);
                        values.push((name, Value::pointer(id, offset)));
                    }
                })
            }
        }
    }
    values
}

/// Absent if the pointer is to get an object of its own.
fn give_equal<D: Domain>(machine: &mut Machine<D>, wanted: &GivenPointer<D::Word>) -> Step<Option<Value<D>>> {
    let width = machine.pointer_bits;
    for (name, value) in values_for(machine, wanted) {
        // Unlike a position in the list, a name is the same in a slice and in the whole program.
        let key = if value == Value::ZERO { 0 } else { fingerprint(&name) >> (64 - width) | 1 };
        if value == Value::ZERO {
            assume_of_given(machine, cinch_semantics::promises::nullable(wanted.label));
        }
        let is_chosen = machine.domain.equal(width, wanted.selector, D::small(key));
        if machine.domain.decide(is_chosen)? {
            assume_room(machine, wanted, &value)?;
            machine.note_value(Some(wanted.name.to_owned()), name, InputSource::Parameter);
            return Ok(Some(value));
        }
    }
    Ok(None)
}

/// Assumes of an object that there is already what a new one would have had.
fn assume_room<D: Domain>(
    machine: &mut Machine<D>,
    wanted: &GivenPointer<D::Word>,
    pointer: &Value<D>,
) -> Step<()> {
    let Some(id) = pointer.object() else { return Ok(()) };
    let (width, object) = (machine.pointer_bits, machine.state.objects.get(id));
    let (size, class, contents) = (object.size, object.class, object.contents.clone());
    // The slicer takes what is given to lead nowhere else.
    machine.observations.used_bare_address |= id <= ObjectId::last_static(machine.module);
    let Some(element_bytes) =
        element_bytes(machine, wanted).filter(|_| matches!(class, ObjectClass::Given | ObjectClass::Static))
    else {
        return Ok(());
    };
    let (is_possible, length) = match &wanted.count {
        Some(count) => {
            (is_possible(machine, count, element_bytes), size_for(machine, count, element_bytes).1)
        }
        None => (D::small(1), D::small(element_bytes)),
    };
    let fits = machine.domain.fits(width, pointer.bits, length, size);
    let has_room = machine.domain.and(1, is_possible, fits);
    machine.domain.assume(has_room)?;
    if is_string(machine, wanted) && machine.state.objects.get(id).is_live() {
        let last = machine.domain.sub(width, size, D::small(1));
        let byte = machine.memory().read_contents(&contents, last, 1)?;
        let byte = machine.number(&byte)?;
        let is_terminated = machine.domain.equal(8, byte, D::ZERO);
        machine.domain.assume(is_terminated)?;
    }
    Ok(())
}
