//! C for the functions and variables that no file defines, and for the entry.

use cinch_ir::{FloatFormat, Function, FunctionId, Global, GlobalId, Linkage, Parameter, Type};
use cinch_util::c_string;
use itertools::Itertools;

use super::Native;

const LARGEST_UNDEFINED_VARIABLE: u64 = 1 << 24;

pub fn c_type(ty: Type) -> &'static str {
    match ty {
        Type::Int(1) => "_Bool",
        Type::Int(..=8) => "unsigned char",
        Type::Int(..=16) => "unsigned short",
        Type::Int(..=32) => "unsigned",
        Type::Int(..=64) => "unsigned long long",
        Type::Int(_) => "unsigned __int128",
        Type::Float(FloatFormat::Half) => "_Float16",
        Type::Float(FloatFormat::Single) => "float",
        Type::Float(FloatFormat::Double) => "double",
        Type::Float(FloatFormat::Extended) => "long double",
        Type::Float(FloatFormat::Quad) => "__float128",
        Type::Pointer => "void *",
    }
}

/// The result type, and the parameters.
fn signature_of(function: &Function) -> (&'static str, String) {
    let declare =
        |(position, parameter): (usize, &Parameter)| format!("{} p{position}", c_type(parameter.ty));
    let parameters = function.parameters.iter().enumerate().map(declare).join(", ");
    let result = function.results.first().map_or("void", |&ty| c_type(ty));
    (result, if parameters.is_empty() { "void".to_owned() } else { parameters })
}

impl Native<'_> {
    /// The variables are filled with that byte.
    pub(super) fn definitions(&self, fill: u8) -> String {
        let functions = self.module.functions.iter().filter(|(_, function)| {
            function.body.is_none()
                && !function.in_runtime
                && !function.is_library
                && function.linkage != Linkage::Weak
                && (self.is_arbitrary)(&function.name)
        });
        let globals = (self.module.globals.iter())
            .filter(|(_, global)| global.initializer.is_none() && global.linkage != Linkage::Weak);
        functions
            .map(|(id, function)| define_function(id, function))
            .chain(globals.map(|(id, global)| define_variable(id, global, fill)))
            .chain([declare_entry(&self.module.functions[self.entry])])
            .collect()
    }
}

fn define_function(id: FunctionId, function: &Function) -> String {
    let ((result, parameters), name) = (signature_of(function), format!("undefined{}", id.as_u32()));
    let pointer = |(parameter, position): (&Parameter, usize)| {
        if parameter.ty == Type::Pointer { format!("p{position}, ") } else { "NULL, ".to_owned() }
    };
    let pointers: String = function.parameters.iter().zip(0..).map(pointer).collect();
    let take = format!("next_input((void *[]){{{pointers}NULL}})");
    let body = match result {
        _ if function.no_return => "abort();".to_owned(),
        "void" => format!("{take};"),
        _ => format!("{result} value; memcpy(&value, {take}, sizeof value); return value;"),
    };
    format!(
        "{result} {name}({parameters}) __asm__({});\n{result} {name}({parameters}) {{ {body} }}\n",
        c_string(function.name.as_bytes())
    )
}

fn define_variable(id: GlobalId, global: &Global, fill: u8) -> String {
    let size = global.size_bytes.unwrap_or(4096).clamp(1, LARGEST_UNDEFINED_VARIABLE);
    let contents = if fill == 0 { "0".to_owned() } else { format!("[0 ... {}] = {fill}", size - 1) };
    format!(
        "_Alignas(64) unsigned char variable{}[{size}] __asm__({}) = {{{contents}}};\n",
        id.as_u32(),
        c_string(global.name.as_bytes())
    )
}

fn declare_entry(entry: &Function) -> String {
    let (result, parameters) = signature_of(entry);
    let name = if entry.name == "main" { "__real_main" } else { &entry.name };
    match entry.linkage {
        Linkage::Internal => {
            format!("extern {result} (*const entry)({parameters}) __asm__(\"cinch_entry\");\n\n")
        }
        Linkage::External | Linkage::Weak => {
            format!("{result} entry({parameters}) __asm__({});\n\n", c_string(name.as_bytes()))
        }
    }
}
