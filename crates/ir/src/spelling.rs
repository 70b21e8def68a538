//! C types as text.

use crate::{CType, CTypeId, Module};

/// Ends the walk through types that malformed debug information has closed into a cycle.
const MAX_DEPTH: usize = 64;

/// As in a cast: `struct node *`, `int (*)[3]`.
pub fn spell_type(module: &Module, mut ty: CTypeId) -> String {
    let mut declarator = String::new();
    for _ in 0..MAX_DEPTH {
        let name = match &module.types[ty] {
            CType::Pointer(target) => {
                (declarator, ty) = (format!("*{declarator}"), *target);
                continue;
            }
            CType::Array { element, length } => {
                let inner = if declarator.starts_with('*') { format!("({declarator})") } else { declarator };
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                (declarator, ty) = (format!("{inner}[{length}]"), *element);
                continue;
            }
            CType::Void => "void",
            CType::Integer { name, .. }
            | CType::Float { name, .. }
            | CType::Record { name, .. }
            | CType::Typedef { name, .. }
            | CType::Opaque { name, .. } => name,
        };
        let gap = if declarator.starts_with(['*', '(']) { " " } else { "" };
        return format!("{name}{gap}{declarator}");
    }
    declarator
}

/// Equal for types to which C gives the same size on every platform, also if they come from different files.
/// Typedefs and signedness make no difference.
pub fn size_identity(module: &Module, mut ty: CTypeId) -> String {
    let mut prefix = String::new();
    for _ in 0..MAX_DEPTH {
        let name = match &module.types[ty] {
            CType::Typedef { target, .. } => {
                ty = *target;
                continue;
            }
            CType::Pointer(target) => {
                prefix.push('*');
                ty = *target;
                continue;
            }
            CType::Array { element, length } => {
                prefix += &format!("[{}]", length.unwrap_or(0));
                ty = *element;
                continue;
            }
            CType::Void => "void".to_owned(),
            // Another file may know only the tag of a struct that it points to.
            CType::Record { name, .. } if prefix.contains('*') && !name.ends_with(')') => name.clone(),
            CType::Record { name, size_bytes, fields } => {
                let members: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
                format!("{name} {size_bytes} {}", members.join(" "))
            }
            CType::Integer { name, .. } => {
                let is_telling = |word: &&str| !matches!(*word, "signed" | "unsigned" | "int");
                let words: Vec<&str> = name.split(' ').filter(is_telling).collect();
                if words.is_empty() { "int".to_owned() } else { words.join(" ") }
            }
            CType::Float { name, .. } => name.clone(),
            CType::Opaque { name, size_bytes } => format!("{name} {size_bytes}"),
        };
        return prefix + &name;
    }
    prefix
}
