//! What decides the meaning of a program before it runs: the options, the policies, and the record of each builtin.
//!
//! The interpreter and the static analyses all read these, so none of them knows a benchmark or a dialect by name.

mod assertions;
mod behaviour;
mod builtins;
pub mod c_types;
mod callees;
pub mod host;
mod mentions;
mod numerals;
mod options;
pub mod pairing;
pub mod parameters;
mod policies;
mod presets;
pub mod promises;

pub use assertions::{direct_callees, has_assertions, leads_to_failure};
pub use behaviour::{
    BLOCK_ALIGNMENT, Behaviour, Overlap, PAGE_ALIGNMENT, Primitive, SizePrimitive, ThreadPrimitive,
};
pub use builtins::{BuiltinSpec, ControlEffect, DataEffect, is_arbitrary, is_external, returns_twice};
pub use callees::{Callees, callees, has_quantifiers, may_link_objects, may_start_threads};
pub use mentions::{globals_reached_by, reads_error_state};
pub use numerals::parse_integer;
pub use options::{AddressReuse, Allocation, Bodyless, Semantics};
pub use policies::{Assertions, Policies};
pub use presets::Preset;
