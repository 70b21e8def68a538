//! Bit-vector terms and a solver for the queries of a symbolic executor. Knows nothing of C.
//!
//! Booleans are one-bit vectors and floats are their bit patterns. [`eval`] defines what each operator
//! means; every other layer must agree with it. Nothing recurses over the depth of a term.

mod algebra;
mod blast;
mod budget;
pub mod eval;
mod facts;
mod guard;
mod implicant;
mod lifting;
mod linear;
mod model;
mod node;
mod ops;
mod path;
mod persistent;
mod products;
mod prover;
mod quantifiers;
mod query;
mod reads;
mod relaxation;
mod renaming;
mod rewrite;
mod rule;
mod solver;

mod substitution;
mod terms;
#[cfg(test)]
mod tests;
mod value_set;
mod walk;
mod wrapped;

pub use blast::{Answer, Incremental};
pub use budget::{Effort, Pace, SolverOptions, Statistics};
pub use cinch_ir::{BinaryOp, CompareOp, FloatCompareOp, FloatFormat, FloatOp};
pub use facts::KnownBits;
pub use guard::{Guard, Guards, Junction, Sides};
pub use model::{Input, Model};
pub use node::{Kind as TermKind, Symbol, TermId};
pub use ops::{Conversion, OverflowOp};
pub use path::{Path, PortablePath};
pub use prover::{Decision, Prover};
pub use query::{MalformedQuery, Query};
pub use relaxation::Relaxation;
pub use renaming::{Name, Renaming};
pub use rule::Rule;
pub use solver::{Extension, Solver, Split};
pub use substitution::{Elements, Substitution};
pub use terms::Terms;
pub use value_set::ValueSet;
pub use walk::Evaluation;
