//! Transformations from IR to IR that prepare a linked program for the engines.

mod checks;
mod promote;
mod start;

use cinch_ir::{FunctionId, Module};

pub use checks::CheckPolicy;
pub use start::{ENTRY_PARAMETER, START};

/// Readies `module` to be run from `entry`, and returns the function in which a run starts.
pub fn prepare(module: &mut Module, entry: FunctionId, policy: CheckPolicy) -> FunctionId {
    let target = module.target;
    for body in module.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        checks::drop_unwanted(body, policy);
        promote::promote_locals(body, target);
    }
    let start = start::add_start(module, entry);
    debug_assert_eq!(cinch_ir::verify(module).map_err(|error| error.to_string()), Ok(()));
    start
}
