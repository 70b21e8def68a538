//! Small programs, and what their IR must say. `CINCH_CLANG` picks the compiler.

mod allocation;
mod calls;
mod checks;
mod entries;
mod errors;
mod headers;
mod linking;
mod llvm_input;
mod memory;
mod projects;
mod runtime;
mod runtime_index;
mod sources;
mod support;
