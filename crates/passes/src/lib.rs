//! Transformations from IR to IR that prepare a linked program for the engines.

mod atomic;
mod checks;
mod harness;
mod promote;
mod start;

use cinch_ir::Module;

pub use checks::CheckPolicy;
pub use start::{EntryRole, add_start};

/// Drops the checks that are not wanted, and moves what it can from memory into registers.
pub fn simplify(module: &mut Module, policy: CheckPolicy) {
    atomic::bracket_atomic_functions(module);
    let target = module.target;
    for body in module.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        checks::drop_unwanted(body, policy);
        promote::promote_locals(body, target);
    }
    debug_assert_eq!(cinch_ir::verify(module).map_err(|error| error.to_string()), Ok(()));
}
