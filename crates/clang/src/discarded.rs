//! What clang has discarded from a file, as data that the cache can keep.

use cinch_csyntax::{Lines, Location};
use serde::{Deserialize, Serialize};

/// Something that clang has left out of the LLVM text, or may have.
#[derive(Clone, Serialize, Deserialize)]
pub struct Diagnostic {
    pub location: Location,
    /// The body of the function that it bears on. Absent if it bears on the whole program.
    pub function: Option<Lines>,
    pub effect: Effect,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Effect {
    Fault {
        /// The name of a `Kind`.
        kind: String,
        message: String,
        is_conversion: bool,
        /// Present if its initialiser cannot be evaluated without the fault.
        initialized: Option<Variable>,
    },
    Gap {
        what: String,
        doubts_violations: bool,
    },
    /// A pragma turns the checks of a kind on or off.
    Switch {
        kind: String,
        is_on: bool,
        lines: Lines,
    },
    /// `_BitInt` stands for CBMC's bit-vectors.
    BitVectors,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub line: u32,
    pub is_used: bool,
}
