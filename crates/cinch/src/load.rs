//! From source files to a program that is ready to run.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cinch_ir::{FunctionId, Module};
use cinch_passes::CheckPolicy;

use crate::arguments::ProgramArguments;
use crate::error::Error;
use crate::plan::Plan;
use crate::runtime;

pub fn every_core() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Yields the module, and the function in which a run starts.
pub fn load(plan: &Plan, jobs: usize, interrupt: Arc<AtomicBool>) -> Result<(Module, FunctionId), Error> {
    let competition_rules = plan.semantics.is_competition();
    let options = cinch_front::Options {
        data_model: plan.data_model,
        clang_arguments: plan.clang_arguments.clone(),
        jobs,
        interrupt,
        find_read_only_parameters: (!competition_rules).then_some(cinch_machine::is_external),
        ..Default::default()
    };
    let mut module = cinch_front::translate(&plan.files, &options)?;
    let entry = find_entry(&module, plan.entry.as_deref().unwrap_or("main"))?;
    runtime::link(&mut module, &options)?;
    let start = cinch_passes::prepare(
        &mut module,
        entry,
        CheckPolicy { checked: plan.semantics.checked, competition_rules },
    );
    Ok((module, start))
}

fn find_entry(module: &Module, name: &str) -> Result<FunctionId, Error> {
    let defined =
        module.functions.iter().filter(|(_, function)| function.name == name && function.body.is_some());
    let entry = defined.min_by_key(|(_, function)| function.linkage == cinch_ir::Linkage::Internal);
    entry.map(|(id, _)| id).ok_or_else(|| Error::NoEntry(name.to_owned()))
}

pub fn show(arguments: &ProgramArguments) -> Result<String, Error> {
    let (plan, _) = Plan::new(arguments)?;
    Ok(load(&plan, every_core(), Arc::default())?.0.to_string())
}
