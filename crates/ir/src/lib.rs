//! The typed SSA form that every other part of cinch reads.
//!
//! Temporaries are SSA values of scalar type. A C variable stays a named [`Local`], in memory or in a
//! mutable register, because it holds its block against a leak until its scope ends and because traces
//! name it. Operations are total; each way to misuse one is an explicit [`Check`].

mod access;
mod addresses;
mod allocation;
mod cfg;
mod contents;
mod ctype;
mod declarations;
mod effect;
mod facts;
pub mod graph;
mod ids;
mod instruction;
pub mod invariants;
mod kind;
mod module;
mod operator;
mod scalar;
mod spelling;
mod steps;
mod text;
mod typing;
pub mod uses;
mod verify;
mod visit;

pub use access::{CmpXchg, FenceScope, MemFlags, Ordering, RmwOp};
pub use addresses::{LocalAddresses, Root, Roots};
pub use allocation::{AllocationSite, allocation_sites};
pub use cfg::ControlFlow;
pub use contents::{bare, holds_booleans, holds_pointers, size_of};
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use ctype::{CType, Field};
pub use declarations::{Declarations, Prototype, Signature, Spelling, SpeltParameter};
pub use effect::{Access, Effect, LocalUse};
pub use facts::{FactUse, LocalFacts};
pub use ids::{BlockId, CTypeId, FileId, FunctionId, GlobalId, LocalId, Place, ValueId};
pub use instruction::{
    ArgClass, ArgType, Block, Call, Check, Gap, Instruction, Op, Phi, Pointee, Terminator, VarArg,
    VarArgSource,
};
pub use kind::{Kind, KindSet};
pub use module::{
    Body, Function, Global, Initializer, Linkage, Local, Module, Parameter, Piece, SourceFile, Storage,
    Warning,
};
pub use operator::{
    BinaryOp, CastOp, CompareOp, FloatCompareOp, FloatOp, FloatUnaryOp, OverflowOp, Signedness, UnaryOp,
};
pub use scalar::{Architecture, Constant, DataModel, FloatFormat, Operand, Symbol, Target, Type};
pub use spelling::{size_identity, spell_type};
pub use steps::Variable;
pub use text::{Outline, ParseError, parse};
pub use verify::{VerifyError, verify};
