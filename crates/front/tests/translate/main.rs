//! Small programs, and what their IR must say. `CINCH_CLANG` picks the compiler.

mod calls;
mod checks;
mod errors;
mod linking;
mod llvm_input;
mod memory;
mod runtime;
mod sources;
mod support;
