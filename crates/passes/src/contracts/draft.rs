//! Spells as clauses what cinch takes a function's pointers to be, and what it infers that the function writes.

use cinch_ir::{CType, CTypeId, Function, FunctionId, Module, Type, bare, size_of};
use cinch_semantics::c_types::{may_be_signed, pointee, scalars_in};
use cinch_semantics::parameters::{self, EXTENT_BITS, Length, PointerParameter};
use cinch_semantics::{Semantics, pairing};
use rustc_hash::FxHashSet;

use super::writes::{Analysis, Base, Region};

/// The conditions, in an order in which each can be evaluated.
pub fn preconditions(module: &Module, function: &Function, has_members: bool) -> Vec<String> {
    let mut conditions = Vec::new();
    for position in (0..function.parameters.len()).filter(|&at| function.parameters[at].ty == Type::Pointer) {
        let PointerParameter { name, pointee, length } =
            parameters::pointer_parameter(module, function, position);
        let count = length.map(|length| match length {
            Length::Promised(count) => (count.to_string(), None),
            Length::Parameter(at) => {
                (parameters::name_of(module, function, at), parameters::type_of(module, function, at))
            }
        });
        conditions.extend(object_of(module, &name, pointee, count.clone()));
        let members = pointee
            .filter(|_| has_members && count.is_none())
            .zip(pointee.and_then(|ty| size_of(module, ty)));
        for member in members.into_iter().flat_map(|(ty, size)| scalars_in(module, ty, 0..size)) {
            let Some((_, fields, _)) = member.member_of.filter(|_| !member.in_union) else { continue };
            let own = designator(&name, &member.path);
            let beside = |find| {
                let label = parameters::member_beside(module, &member, find)?.0;
                let field = fields.iter().find(|field| field.name == label[1..])?;
                Some((
                    format!("{}{}", own.strip_suffix(own.rsplit(['.', '>']).next()?)?, field.name),
                    Some(field.ty),
                ))
            };
            let Some(length) = beside(pairing::length_of) else { continue };
            conditions.extend(
                beside(pairing::use_of)
                    .map(|used| format!("{}{} <= {}", lower_bound(module, &used), used.0, length.0)),
            );
            conditions.extend(object_of(module, &own, self::pointee(module, member.ty), Some(length)));
        }
    }
    conditions
}

fn lower_bound(module: &Module, (name, ty): &(String, Option<CTypeId>)) -> String {
    if ty.is_some() && may_be_signed(module, *ty) { format!("{name} >= 0 && ") } else { String::new() }
}

/// Absent for a string, whose length has no name, and for what has no model.
fn object_of(
    module: &Module,
    name: &str,
    pointee: Option<CTypeId>,
    count: Option<(String, Option<CTypeId>)>,
) -> Option<String> {
    let element_bytes = parameters::element_bytes(module, pointee, count.is_some())?;
    let Some(count) = count else {
        return (!parameters::is_character(module, pointee))
            .then(|| format!("cinch_fresh({name}, sizeof *{name})"));
    };
    let size = if element_bytes == 1 { count.0.clone() } else { format!("{} * sizeof *{name}", count.0) };
    let bounds = count.1.map(|_| {
        format!("{}{} < {} && ", lower_bound(module, &count), count.0, (1 << EXTENT_BITS) / element_bytes)
    });
    Some(format!("{}cinch_fresh({name}, {size})", bounds.unwrap_or_default()))
}

/// The path starts with a subscript.
fn designator(pointer: &str, path: &str) -> String {
    match (pointer.strip_prefix('&'), path.strip_prefix("[0]")) {
        (Some(variable), Some(rest)) => format!("{variable}{rest}"),
        (None, Some("")) => format!("(*{pointer})"),
        (None, Some(rest)) if rest.starts_with('.') => format!("{pointer}->{}", &rest[1..]),
        _ => format!("{pointer}{path}"),
    }
}

/// The targets of `assigns`. Absent if some are unknown, or have no name. The module has not been prepared.
pub fn targets(module: &Module, id: FunctionId, semantics: &Semantics) -> Option<Vec<String>> {
    let (none, function) = (FxHashSet::default(), &module.functions[id]);
    let writes = Some(Analysis::new(module, &none, semantics).summary(id)).filter(|own| own.is_complete)?;
    let is_errno = |region: &&Region| matches!(region.base, Base::Global(id) if module.globals[id].name.starts_with("__errno_location."));
    let is_covered = |region: &&Region| {
        region.span.is_some()
            && writes.regions.iter().any(|other| other.base == region.base && other.span.is_none())
    };
    let spell = |Region { base, span, .. }: &Region| {
        let (pointer, ty) = pointer_to(module, function, base)?;
        let Some((offset, size)) = *span else { return Some(format!("cinch_object({pointer})")) };
        let scalar =
            scalar_at(module, &pointer, ty, offset).filter(|own| size_of(module, own.1) == Some(size));
        Some(scalar.map_or_else(|| format!("cinch_bytes((char *){pointer} + {offset}, {size})"), |own| own.0))
    };
    writes.regions.iter().filter(|region| !is_errno(region) && !is_covered(region)).map(spell).collect()
}

/// An expression, and the type that it points to.
fn pointer_to(module: &Module, function: &Function, base: &Base) -> Option<(String, Option<CTypeId>)> {
    match base {
        Base::Local(_) => None,
        &Base::Global(id) => {
            let global = &module.globals[id];
            // A function's `static` variable has a dot in its name, and no clause can see it.
            Some((format!("&{}", global.name), global.ty)).filter(|_| !global.name.contains('.'))
        }
        Base::Value(value) => {
            let own = parameters::pointer_parameter(module, function, value.as_u32() as usize);
            Some((own.name, own.pointee))
        }
        Base::Loaded(cell, offset) => {
            let (pointer, ty) = pointer_to(module, function, cell)?;
            scalar_at(module, &pointer, ty, *offset).map(|(name, ty)| (name, pointee(module, ty)))
        }
    }
}

fn scalar_at(module: &Module, pointer: &str, ty: Option<CTypeId>, offset: u64) -> Option<(String, CTypeId)> {
    let ty = ty.filter(|&ty| *bare(module, ty) != CType::Void)?;
    let scalar = scalars_in(module, ty, offset..offset.checked_add(1)?)
        .into_iter()
        .find(|own| own.offset == offset)?;
    Some((designator(pointer, &scalar.path), scalar.ty))
}
