//! Backward program slicing: drops what no check depends on.
//!
//! DG's slicer (`doc/llvm-slicer.md`) builds a dependence graph for given criteria. Here each check that abstract
//! interpretation leaves open is a criterion, and dependences are followed on demand.
//!
//! Each execution of the program has one of the slice that passes the same checks with the same values, so a
//! proof of the slice is one of the program. The slice may have more, so its violations are only candidates.
//! Functions, blocks, values and locals keep their numbers.

mod checks;
mod control;
mod criteria;
mod definitions;
mod marks;
mod rewrite;

use std::collections::BTreeMap;

use cinch_analysis::Program;
use cinch_analysis::points_to::{PointsTo, Refusal};
use cinch_ir::{FileId, FunctionId, Module};
use cinch_semantics::Semantics;
use cinch_verdict::{Checks, SliceRefusal};

use checks::Lister;
use marks::Marks;

pub struct Slice {
    pub module: Module,
    /// The instructions and branches of the functions that the start reaches, before and after.
    pub whole_size: u64,
    pub size: u64,
    /// The checks, with those that the analyses have proved.
    pub checks: Checks,
    /// If so, they speak only of the runs that stay within what cinch models.
    pub may_leave_the_model: bool,
}

fn mark<T>(
    module: &Module,
    start: FunctionId,
    semantics: &Semantics,
    then: impl FnOnce(&Marks) -> T,
) -> Result<T, SliceRefusal> {
    let program = Program::new(module, semantics);
    let points_to = PointsTo::of(&program, start).map_err(|refusal| match refusal {
        Refusal::Threads => SliceRefusal::Threads,
        Refusal::TooCostly => SliceRefusal::TooCostly,
    })?;
    Ok(then(&Marks::of(&program, &points_to, start)))
}

pub fn slice(module: &Module, start: FunctionId, semantics: &Semantics) -> Result<Slice, SliceRefusal> {
    let slice = mark(module, start, semantics, |marks| {
        let (module, whole_size, size) = rewrite::keep_marked(module, marks);
        let lister = Lister::with_analyses(marks.criteria, &marks.invariants, start);
        let (checks, may_leave_the_model) = (lister.list(), lister.may_leave_the_model());
        Slice { module, whole_size, size, checks, may_leave_the_model }
    })?;
    debug_assert_eq!(cinch_ir::verify(&slice.module).map_err(|error| error.to_string()), Ok(()));
    Ok(slice)
}

/// The checks of all functions that the start may call, with none proved.
pub fn open_checks(module: &Module, start: FunctionId, semantics: &Semantics) -> Checks {
    Lister::without_analyses(&Program::new(module, semantics), start).list()
}

/// For each line of the user's code that does anything, whether the slice keeps any of that.
pub fn kept_lines(
    module: &Module,
    start: FunctionId,
    semantics: &Semantics,
) -> Result<BTreeMap<(FileId, u32), bool>, SliceRefusal> {
    mark(module, start, semantics, |marks| rewrite::kept_lines(module, marks))
}
