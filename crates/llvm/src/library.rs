//! Which functions belong to the system's libraries and to the compiler.
//!
//! One that a system header declares does. But C also lets a program declare `chroot` by hand, or not at all, and
//! a preprocessed file has lost its headers. For those, `c_library.txt` lists what glibc exports, grouped by
//! parameters: `(pi...):` starts the functions that take a pointer, an integer and more. A function of such a name
//! with other parameters is the program's own. After `any:` come the names that are never taken for the program's:
//! those that ISO C reserves, and the few whose parameters the notation cannot tell. `variables:` starts the rest.
//! The suffix `!` marks a function that [`needs_prototype`], and `*` one that [`is_allocator`].

use std::sync::LazyLock;

use cinch_ir::{Function, Type};
use rustc_hash::FxHashMap;

use crate::file_local;

/// Reserved by the compilers, POSIX, glibc, MPI and OpenMP.
const PREFIXES: [&str; 11] = [
    "__builtin_",
    "__atomic_",
    "__sync_",
    "pthread_",
    "__isoc99_",
    "__isoc23_",
    "MPI_",
    "PMPI_",
    "omp_",
    "GOMP_",
    "__kmpc_",
];

const DIALECT_PREFIXES: [&str; 8] =
    ["__VERIFIER_", "__SMACK_", "__CPROVER_", "__cinch_", "cinch_any_", "klee_", "Frama_C_", "nondet_"];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Variable,
    /// A function, whatever its parameters.
    Reserved,
    /// A function with these parameters.
    Function(&'static str),
}

struct Export {
    form: Form,
    marks: &'static str,
}

static EXPORTS: LazyLock<FxHashMap<&str, Export>> = LazyLock::new(|| {
    let (mut exports, mut form) = (FxHashMap::default(), Form::Reserved);
    for word in include_str!("c_library.txt").split_ascii_whitespace() {
        match word.strip_suffix(':') {
            Some("any") => form = Form::Reserved,
            Some("variables") => form = Form::Variable,
            Some(heading) => form = Form::Function(heading.trim_matches(['(', ')'])),
            None => {
                let (name, marks) = word.split_at(word.trim_end_matches(['!', '*']).len());
                exports.insert(name, Export { form, marks });
            }
        }
    }
    exports
});

fn form(name: &str) -> Option<Form> {
    EXPORTS.get(name).map(|export| export.form)
}

fn has_mark(name: &str, mark: char) -> bool {
    EXPORTS.get(name).is_some_and(|export| export.marks.contains(mark))
}

/// Whether the system has a function of that name.
pub fn is_c_library(name: &str) -> bool {
    form(name).is_some_and(|form| form != Form::Variable)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether it is a name such as `memcpy`, which C gives its meaning whatever the program declares.
pub fn is_standard(name: &str) -> bool {
    !name.starts_with('_') && form(name) == Some(Form::Reserved)
}

/// glibc calls the program's own versions of these. All its other calls stay inside it.
pub fn is_allocator(name: &str) -> bool {
    has_mark(name, '*')
}

/// Whether the system has a function of that name, which the declaration may well stand for.
pub fn may_declare_export(function: &Function) -> bool {
    let Some(Form::Function(parameters)) = form(&function.name) else {
        return is_c_library(&function.name);
    };
    let (fixed, is_variadic) =
        parameters.strip_suffix("...").map_or((parameters, false), |fixed| (fixed, true));
    let agrees = function.parameters.iter().zip(fixed.chars()).all(|(parameter, class)| match parameter.ty {
        Type::Int(_) => class == 'i',
        Type::Float(_) => class == 'f',
        Type::Pointer => class == 'p',
    });
    // A declaration with no prototype looks like one with only `...`.
    let count = function.parameters.len();
    agrees && (count == fixed.len() || if count < fixed.len() { function.variadic } else { is_variadic })
}

/// Debug information keeps only the path, so this goes by where compilers and their sysroots put such headers.
pub fn is_system_header(path: &str) -> bool {
    let is_triple =
        |folder: &str| ["-linux-", "-none-", "-unknown-"].iter().any(|part| folder.contains(part));
    let in_toolchain = |(prefix, _): (&str, &str)| {
        let mut folders = prefix.rsplit('/');
        folders.next().is_some_and(is_triple) && matches!(folders.next(), Some("usr" | "lib" | ".."))
    };
    ["/usr/include/", "/usr/local/include/", "/lib/clang/", "/lib/gcc/"]
        .iter()
        .any(|folder| path.contains(folder))
        || path.split_once("/include/").is_some_and(in_toolchain)
}

pub fn is_in_dialect(name: &str) -> bool {
    name == "reach_error"
        || DIALECT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            && !name.starts_with(file_local::PREFIX)
}

/// Whether the C library or a harness dialect gives the name its meaning, so that no file needs to define it.
pub fn is_supplied(name: &str) -> bool {
    is_c_library(name) || is_library_variable(name) || is_in_dialect(name)
}

pub fn is_library_variable(name: &str) -> bool {
    form(name) == Some(Form::Variable)
}

/// Whether calling the function with no declaration works only because compilers know its type.
pub fn needs_prototype(name: &str) -> bool {
    has_mark(name, '!')
}
