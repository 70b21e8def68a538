//! What each parameter of an entry function is taken to be.

use cinch_ir::{Body, CType, CTypeId, Constant, Function, FunctionId, Local, Module, Op, Operand, Type};

use crate::c_types::{Scalar, bare, scalars_in, size_of};
use crate::pairing::{Neighbour, length_of};

const FUZZ_TARGET: &str = "LLVMFuzzerTestOneInput";
/// Strings and buffers are shorter than 2^30 bytes, which both data models can hold and `int` can count.
pub const EXTENT_BITS: u32 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Number,
    /// `argc`.
    ArgumentCount,
    /// `argv` or `envp`.
    Strings,
    /// The bytes of a libFuzzer target. The next parameter counts them.
    FuzzerData,
    Pointer,
}

pub struct PointerParameter {
    /// As a C expression.
    pub name: String,
    /// Absent without debug information.
    pub pointee: Option<CTypeId>,
    pub length: Option<Length>,
}

/// A number of elements.
#[derive(Clone, Copy)]
pub enum Length {
    /// By `[static N]`.
    Promised(u64),
    /// That of the parameter at this position.
    Parameter(usize),
}

pub fn role_of(module: &Module, id: FunctionId, position: usize) -> Role {
    let function = &module.functions[id];
    let takes_arguments = function.name == "main" || module.constructors.contains(&id);
    match (position, function.parameters[position].ty) {
        (1 | 2, Type::Pointer) if takes_arguments => Role::Strings,
        (0, Type::Pointer) if function.name == FUZZ_TARGET && function.parameters.len() == 2 => {
            Role::FuzzerData
        }
        (_, Type::Pointer) => Role::Pointer,
        (0, _) if takes_arguments => Role::ArgumentCount,
        _ => Role::Number,
    }
}

pub fn name_of(module: &Module, function: &Function, position: usize) -> String {
    describe(module, function, position).0
}

pub fn type_of(module: &Module, function: &Function, position: usize) -> Option<CTypeId> {
    describe(module, function, position).1
}

pub fn pointer_parameter(module: &Module, function: &Function, position: usize) -> PointerParameter {
    let described: Vec<_> =
        (0..function.parameters.len()).map(|position| describe(module, function, position)).collect();
    let (name, ty) = &described[position];
    let (pointee, length) = match (home_of(function, position), ty.map(|ty| bare(module, ty))) {
        (Some(Home::CopiedTo(&Local { ty: Some(ty), .. })), _) => (Some(ty), None),
        (_, Some(&CType::Pointer(pointee))) => {
            // A member's length is another member of the same struct.
            let owner = |name: &str| name.rsplit_once('.').map(|(owner, _)| owner.to_owned());
            let neighbours: Vec<Neighbour> = described
                .iter()
                .map(|(other, ty)| Neighbour {
                    name: other.rsplit('.').next().unwrap_or_default(),
                    ty: ty.filter(|_| owner(other) == owner(name)),
                })
                .collect();
            (Some(pointee), length_of(module, &neighbours, position))
        }
        _ => (None, None),
    };
    let promised = promised_bytes(module, function, position)
        .zip(pointee.and_then(|ty| size_of(module, ty)).filter(|&size| size > 0))
        .map(|(bytes, element_bytes)| Length::Promised(bytes / element_bytes));
    PointerParameter { name: name.clone(), pointee, length: promised.or(length.map(Length::Parameter)) }
}

/// The label, the offset and the size of the member that `find` pairs with a pointer in a struct.
pub fn member_beside(
    module: &Module,
    pointer: &Scalar,
    find: fn(&Module, &[Neighbour], usize) -> Option<usize>,
) -> Option<(String, u64, u32)> {
    let (record, fields, position) = pointer.member_of?;
    let neighbours: Vec<Neighbour> = fields
        .iter()
        .map(|field| Neighbour { name: &field.name, ty: field.width_bits.is_none().then_some(field.ty) })
        .collect();
    let field = &fields[find(module, &neighbours, position)?];
    Some((format!(".{}", field.name), record + field.offset_bits / 8, size_of(module, field.ty)? as u32))
}

/// The size of what a given pointer leads to. Absent if that has no model.
pub fn element_bytes(module: &Module, pointee: Option<CTypeId>, has_length: bool) -> Option<u64> {
    let pointee = pointee?;
    match bare(module, pointee) {
        CType::Void => has_length.then_some(1),
        CType::Opaque { .. } => None,
        CType::Record { name, .. } if name == "struct _IO_FILE" => None,
        _ => size_of(module, pointee).filter(|&size| size > 0),
    }
}

/// A pointer to one, with no length, leads to a string.
pub fn is_character(module: &Module, pointee: Option<CTypeId>) -> bool {
    matches!(pointee.map(|ty| bare(module, ty)), Some(CType::Integer { name, .. }) if name.ends_with("char"))
}

/// Where a function keeps one of its parameters.
#[derive(Clone, Copy)]
enum Home<'m> {
    /// In a variable, at this offset: a small struct arrives as several parameters.
    Variable(&'m Local, u64),
    /// The parameter points to a struct that is passed by value, and the function copies that.
    CopiedTo(&'m Local),
}

fn home_of(function: &Function, position: usize) -> Option<Home<'_>> {
    let body = function.body.as_ref()?;
    let parameter = Operand::Value(body.values.keys().nth(position)?);
    body.blocks.values().next()?.instructions.iter().find_map(|instruction| match instruction.op {
        Op::Set { local, value } if value == parameter => Some(Home::Variable(&body.locals[local], 0)),
        Op::Store { address, value, .. } if value == parameter => {
            place_of(body, address).map(|(local, offset)| Home::Variable(local, offset))
        }
        Op::Copy { target, source, .. } if source == parameter => {
            place_of(body, target).map(|(local, _)| Home::CopiedTo(local))
        }
        _ => None,
    })
}

/// The variable and the offset of an address that the first block computes.
fn place_of(body: &Body, address: Operand) -> Option<(&Local, u64)> {
    let instructions = &body.blocks.values().next()?.instructions;
    let defines = |op: &&Op| op.results().first().is_some_and(|&result| Operand::Value(result) == address);
    match *instructions.iter().map(|instruction| &instruction.op).find(defines)? {
        Op::AddressOf { local, .. } => Some((&body.locals[local], 0)),
        Op::Member { base, offset_bytes, .. } => {
            place_of(body, base).map(|(local, offset)| (local, offset + offset_bytes))
        }
        _ => None,
    }
}

/// What a `[static N]` parameter promises. The function checks that before all else.
fn promised_bytes(module: &Module, function: &Function, position: usize) -> Option<u64> {
    let body = function.body.as_ref()?;
    let parameter = Operand::Value(body.values.keys().nth(position)?);
    body.ops().find_map(|op| {
        let Op::Call(call) = op else { return None };
        let [start, Operand::Constant(Constant::Bits(_, bytes))] = call.arguments[..] else { return None };
        (start == parameter && module.functions[call.direct_callee()?].name == "__cinch_can_read")
            .then_some(bytes as u64)
    })
}

/// The C expression for a parameter, and its type.
fn describe(module: &Module, function: &Function, position: usize) -> (String, Option<CTypeId>) {
    match home_of(function, position) {
        Some(Home::Variable(&Local { name: Some(ref name), ty: Some(ty), .. }, offset)) => {
            let scalars = scalars_in(module, ty, offset..offset + 1);
            let part = scalars.first().filter(|part| !part.in_union);
            let path = part.and_then(|part| part.path.strip_prefix("[0]")).unwrap_or_default();
            (format!("{name}{path}"), part.map(|part| part.ty))
        }
        Some(
            Home::Variable(Local { name: Some(name), .. }, _)
            | Home::CopiedTo(Local { name: Some(name), .. }),
        ) => (name.clone(), None),
        _ => (format!("parameter {}", position + 1), None),
    }
}
