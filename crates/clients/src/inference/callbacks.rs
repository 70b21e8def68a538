//! The functions that a client hands to the library.

use cinch_ir::{CType, Declarations, Signature, holds_pointers, size_of};
use itertools::Itertools;

use super::lengths::pointee;
use super::names;
use crate::model::Callback;
use crate::write::{any_number, number_of};

pub fn callback_of(declarations: &Declarations, signature: &Signature, name: &str) -> Callback {
    let types = &signature.parameters;
    let parameters =
        types.iter().enumerate().map(|(index, &ty)| declarations.declare(ty, &format!("p{index}")));
    let parameters =
        parameters.chain((signature.is_variadic && !types.is_empty()).then(|| "...".to_owned())).join(", ");
    let head = declarations
        .declare(signature.result, &format!("NAME({})", if types.is_empty() { "void" } else { &parameters }));
    if let Some(body) = allocator_of(declarations, signature, name) {
        return Callback { head, general: body.clone(), cautious: body, is_complete: true };
    }
    let (mut general, mut cautious, mut is_complete, mut fills) = (String::new(), String::new(), true, false);
    for (index, &ty) in types.iter().enumerate() {
        let Some(target) = pointee(declarations, ty) else { continue };
        let is_number = |index: usize| {
            types.get(index).is_some_and(|&ty| matches!(declarations.bare(ty), CType::Integer { .. }))
        };
        let element_bytes = size_of(&declarations.module, target);
        let is_counted =
            is_number(index + 1) && element_bytes.unwrap_or(1) == 1 && (index > 0 || element_bytes.is_some());
        let size = if is_counted { format!("p{}", index + 1) } else { format!("sizeof *p{index}") };
        match (declarations.points_to_const(ty), declarations.bare(target)) {
            (true, _) if is_counted => {
                general += &format!("if (p{index}) __cinch_require_readable(p{index}, {size}); ")
            }
            (true, CType::Integer { name, .. }) if name == "char" => {
                general += &format!("if (p{index}) __cinch_output(strlen(p{index})); ")
            }
            // The client's own data, and the library's structs, which a client only reads.
            (true, _) | (_, CType::Record { .. } | CType::Opaque { .. }) => {}
            (_, CType::Void) if !is_counted => {}
            _ => {
                general += &format!("if (p{index}) __cinch_havoc(p{index}, {size}); ");
                cautious += &format!("if (p{index} && {size} > 0) memset(p{index}, 0, {size}); ");
                is_complete &= !holds_pointers(&declarations.module, target);
                fills = true;
            }
        }
    }
    match number_of(declarations, signature.result) {
        Some(number) => {
            general += &format!("return {};", any_number(number));
            // Zero is a count of bytes, a success and a tie alike.
            let is_free =
                !fills && !names::has_word(name, "cmp compare compar comparator less equal equals eq");
            cautious += if is_free { "return client_answer;" } else { "return 0;" };
        }
        None if *declarations.bare(signature.result) == CType::Void => {}
        None => {
            let zero = format!("static {}; return zero;", declarations.declare(signature.result, "zero"));
            (general, cautious, is_complete) = (general + &zero, cautious + &zero, false);
        }
    }
    Callback { head, general, cautious, is_complete }
}

/// The body of one that stands for `malloc`, `realloc` or `free`.
fn allocator_of(declarations: &Declarations, signature: &Signature, name: &str) -> Option<String> {
    let is_untyped =
        |ty| pointee(declarations, ty).is_some_and(|target| *declarations.bare(target) == CType::Void);
    let positions =
        |test: &dyn Fn(_) -> bool| signature.parameters.iter().positions(|&ty| test(ty)).collect_vec();
    let (blocks, numbers) =
        (positions(&is_untyped), positions(&|ty| matches!(declarations.bare(ty), CType::Integer { .. })));
    let name = name.to_lowercase();
    let is_named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    match (is_untyped(signature.result), blocks.last(), &numbers[..]) {
        (true, Some(block), [.., size]) if is_named(&["realloc", "resize"]) => {
            Some(format!("return realloc(p{block}, p{size});"))
        }
        (true, _, [size]) if is_named(&["alloc"]) => {
            Some(format!("return {}p{size});", if is_named(&["calloc"]) { "calloc(1, " } else { "malloc(" }))
        }
        (true, None, [count, size]) if is_named(&["calloc"]) => {
            Some(format!("return calloc(p{count}, p{size});"))
        }
        (true, _, [count, size]) if is_named(&["alloc"]) && blocks.len() < 2 => {
            Some(format!("return malloc((size_t)p{count} * p{size});"))
        }
        // It is not for the client's own values, which a container releases by a function of one parameter.
        (false, Some(block), _)
            if is_named(&["free", "dealloc"]) && !is_named(&["value", "item", "elem", "key", "data"]) =>
        {
            Some(format!("free(p{block});"))
        }
        _ => None,
    }
}
