//! The words and the CWE for each fault.

use cinch_ir::{ArgClass, ArgType, Kind};
use cinch_util::count;
use cinch_verdict::{
    Access, AccessProblem, Arithmetic, Fault, FreeProblem, ObjectClass, ObjectInfo, SizeProblem, SizedType,
    UnwrittenUse, VarargProblem,
};

use super::description::{Description, bytes, noun, plain, sized};
use super::threads;
use crate::kinds::explanation_of;

pub fn describe(fault: &Fault) -> Description {
    match fault {
        Fault::Assertion { text: Some(text) } => {
            plain(617, "this fails", format!("assertion failed: {text}"))
        }
        Fault::Assertion { text: None } => plain(617, "this fails", "assertion failed"),
        Fault::ErrorCalled { function } => plain(617, "called here", format!("`{function}` is called")),
        Fault::Unreachable => plain(617, "reached", "code that is marked unreachable is reached"),
        Fault::Access { access, problem } => describe_access(*access, problem),
        Fault::Subscript { index, length } => plain(
            129,
            "out of bounds",
            format!("index {index} is outside an array of {}", count(length, "element")),
        ),
        Fault::OverlappingCopy { object, size_bytes, target_offset, source_offset } => plain(
            475,
            "the ranges overlap",
            format!(
                "overlapping copy of {} from offset {source_offset} to offset {target_offset} of {}",
                bytes(*size_bytes),
                noun(object)
            ),
        )
        .about(object),
        Fault::Free(problem) => describe_free(problem),
        Fault::Lost { block, others } | Fault::Unfreed { block, others, lost: true } => {
            let with = if *others == 0 {
                String::new()
            } else {
                format!(", and {} with it", count(others, "more block"))
            };
            plain(401, "the last pointer to it is lost here", format!("{} is lost{with}", noun(block)))
                .about(block)
        }
        Fault::Unfreed { block, others, lost: false } => {
            let subject = match others {
                0 => format!("{} is", noun(block)),
                _ => format!("{} and {} are", noun(block), count(others, "other")),
            };
            plain(401, "allocated here", format!("{subject} not freed when the program ends"))
        }
        Fault::Overflow { operation, left, right, width_bits } => {
            describe_overflow(*operation, *left, *right, *width_bits)
        }
        Fault::FloatOutOfRange { value, width_bits, signed } => {
            let sign = if *signed { "a signed" } else { "an unsigned" };
            plain(681, "out of range", format!("{value} does not fit {sign} {width_bits}-bit integer"))
        }
        Fault::DivisionByZero => plain(369, "the divisor is zero", "division by zero"),
        Fault::ShiftAmount { amount, width_bits } => plain(
            1335,
            "the amount is out of range",
            format!("shift of a {width_bits}-bit value by {amount}"),
        ),
        Fault::Unwritten { used_as, source } => describe_uninitialized(*used_as, source.as_ref()),
        Fault::AllocationSize(problem) => describe_size(problem),
        Fault::OutlivesScope { block, others } => {
            let more = if *others == 0 { String::new() } else { format!(" and {}", count(others, "other")) };
            plain(401, "allocated here", format!("a scope ends without freeing {}{more}", noun(block)))
        }
        Fault::Endless { is_recursion: false, .. } => plain(
            835,
            "an iteration starts here in the same state as an earlier one",
            "this loop can run forever",
        ),
        Fault::Endless { is_recursion: true, .. } => {
            plain(674, "is called again in the same state", "this recursion can run forever")
        }
        Fault::Recurrent { set } => {
            let keeps = if set.is_empty() {
                String::new()
            } else {
                format!(": every iteration preserves `{}`", set.join("` and `"))
            };
            plain(835, "is entered here, and never left", format!("this loop can run forever{keeps}"))
        }
        Fault::Race(race) => threads::describe_race(race),
        Fault::Deadlock(waits) => threads::describe_deadlock(waits),
        Fault::ProcessLeak { thread, .. } => threads::describe_process_leak(*thread),
        Fault::Vararg(problem) => describe_vararg(problem),
        Fault::Library { kind, message } if Kind::STRICT.contains(kind) => {
            plain(explanation_of(*kind).cwe, "here", message)
        }
        Fault::Library { kind: Kind::Assertion, message } => plain(617, "here", message),
        Fault::Library {
            kind: kind @ (Kind::Abort | Kind::InvalidValue | Kind::Misaligned | Kind::StackOverflow),
            message,
        } => plain(explanation_of(*kind).cwe, "here", message),
        Fault::Library { message, .. } => plain(628, "in this call", message),
        Fault::Misaligned { object, offset, align_bytes } => {
            let place = format!("offset {offset} of {}", noun(object));
            plain(704, "misaligned", format!("the access at {place} is not aligned to {align_bytes} bytes"))
                .about(object)
        }
        Fault::Folded { kind, message } => {
            let is_arithmetic = matches!(kind, Kind::DivisionByZero | Kind::Shift | Kind::Overflow);
            let cwe = if is_arithmetic { explanation_of(*kind).cwe } else { 758 };
            plain(cwe, "in this constant expression", message)
        }
    }
}

fn describe_access(access: Access, problem: &AccessProblem) -> Description {
    let (action, bounds_cwe) = match access {
        Access::Read { size_bytes } => (format!("read of {}", bytes(size_bytes)), 125),
        Access::Write { size_bytes } => (format!("write of {}", bytes(size_bytes)), 787),
        Access::Call => ("call".to_owned(), 822),
    };
    match problem {
        AccessProblem::Null { address: 0 } => {
            plain(476, "the pointer is null", format!("{action} through a null pointer"))
        }
        AccessProblem::Null { address } => {
            plain(476, "the pointer is null", format!("{action} at offset {address} of a null pointer"))
        }
        AccessProblem::Wild { address } => plain(
            822,
            "the pointer is invalid",
            format!("{action} at {address:#x}, which is not in any object"),
        ),
        AccessProblem::Ended(object) if matches!(object.class, ObjectClass::Heap | ObjectClass::Given) => {
            plain(416, "used after it was freed", format!("{action} in {} that was freed", noun(object)))
                .about(object)
        }
        AccessProblem::Ended(object) => plain(
            825,
            "used after its lifetime ended",
            format!("{action} in {}, whose lifetime has ended", noun(object)),
        )
        .about(object),
        AccessProblem::OutOfBounds { object, offset } => {
            plain(bounds_cwe, "out of bounds", format!("{action} at offset {offset} of {}", noun(object)))
                .about(object)
        }
        AccessProblem::OutOfMember { object, offset, member_bytes } => plain(
            bounds_cwe,
            "outside the member",
            format!("{action} at offset {offset} of {} member of {}", sized(*member_bytes), noun(object)),
        )
        .about(object),
        AccessProblem::ReadOnly(object) => {
            plain(758, "read-only", format!("{action} to {}, which is read-only", noun(object))).about(object)
        }
        AccessProblem::WrongClass(object) if access == Access::Call => {
            plain(843, "not a function", format!("call of {}, which is not a function", noun(object)))
                .about(object)
        }
        AccessProblem::WrongClass(object) => {
            plain(843, "not data", format!("{action} in {}", noun(object))).about(object)
        }
    }
}

fn describe_free(problem: &FreeProblem) -> Description {
    match problem {
        FreeProblem::Wild { address } => {
            plain(763, "not a block", format!("free of {address:#x}, which is not in any allocated block"))
        }
        FreeProblem::AlreadyFreed(block) => {
            plain(415, "freed again here", format!("double free of {}", noun(block))).about(block)
        }
        FreeProblem::NotHeap(object) => {
            plain(590, "not from the heap", format!("free of {}, which is not from the heap", noun(object)))
                .about(object)
        }
        FreeProblem::Interior { object, offset } => {
            plain(761, "not the start of the block", format!("free at offset {offset} of {}", noun(object)))
                .about(object)
        }
    }
}

fn describe_overflow(operation: Arithmetic, left: i128, right: i128, width_bits: u32) -> Description {
    let (symbol, is_too_small) = match operation {
        Arithmetic::Add => ("+", right < 0),
        Arithmetic::Subtract => ("-", right > 0),
        Arithmetic::Multiply => ("*", (left < 0) != (right < 0)),
        Arithmetic::Divide => ("/", false),
        Arithmetic::ShiftLeft => ("<<", left < 0),
    };
    let message = format!("{left} {symbol} {right} does not fit a signed {width_bits}-bit integer");
    plain(if is_too_small { 191 } else { 190 }, "this overflows", message)
}

fn describe_uninitialized(used_as: UnwrittenUse, source: Option<&ObjectInfo>) -> Description {
    let role = match used_as {
        UnwrittenUse::Branch => "decides a branch",
        UnwrittenUse::Address => "is used as an address",
        UnwrittenUse::Size => "is used as a size",
        UnwrittenUse::Output => "is output",
        UnwrittenUse::Operand => "decides whether an operation is defined",
    };
    let from = match source {
        Some(ObjectInfo { name: Some(name), .. }) => format!(" from `{name}`"),
        Some(ObjectInfo { class: ObjectClass::Heap, .. }) => " from a heap block".to_owned(),
        _ => String::new(),
    };
    let description = plain(457, "used here", format!("an uninitialized value{from} {role}"));
    source.into_iter().fold(description, Description::about)
}

fn describe_size(problem: &SizeProblem) -> Description {
    let name = |ty: &SizedType| format!("{}-byte `{}`", ty.size_bytes, ty.name);
    let element = name(&problem.element);
    let wanted = match &problem.flexible {
        Some(flexible) => format!("one {element} and a whole number of {} elements", name(flexible)),
        None => format!("a whole number of {element} elements"),
    };
    let mut message = format!("{} is not {wanted}", count(problem.size_bytes, "byte"));
    if !problem.platform.is_empty() {
        let sizes: Vec<_> = problem.platform.iter().map(|(name, size)| format!("{name} = {size}")).collect();
        message += &format!(", when {}", sizes.join(" and "));
    }
    plain(131, "allocated here", message)
}

fn describe_vararg(problem: &VarargProblem) -> Description {
    let name = |ty: &ArgType| {
        let class = match ty.class {
            ArgClass::Integer => "integer",
            ArgClass::Pointer => return "a pointer".to_owned(),
            ArgClass::Float => "float",
            ArgClass::Aggregate => "struct",
        };
        format!("{} {class}", sized(ty.size_bytes.into()))
    };
    match problem {
        VarargProblem::NotStarted => {
            plain(665, "no `va_start` came before", "use of a `va_list` that was not started")
        }
        VarargProblem::Ended => plain(672, "used after `va_end`", "use of a `va_list` that has ended"),
        VarargProblem::NeverPassed { passed } => plain(
            685,
            "never passed",
            format!("read of variadic argument {}, but the call passed {passed}", passed + 1),
        ),
        VarargProblem::WrongType { position, passed_as, read_as } => {
            let read_as = read_as.as_ref().map_or("a type of another size".to_owned(), name);
            plain(
                686,
                "the wrong type",
                format!("variadic argument {position} is {}, but is read as {read_as}", name(passed_as)),
            )
        }
        VarargProblem::BadFormat => plain(628, "in this call", "the format has an invalid conversion"),
    }
}
