//! The list of engines.

use cinch_verdict::Method;

use crate::engine::{Engine, Stage};

/// Those of one stage start in this order.
pub fn engines() -> Vec<Box<dyn Engine>> {
    vec![
        Box::new(crate::symex::SymbolicExecution::new()),
        Box::new(crate::fuzz::Fuzzing),
        Box::new(crate::bmc::BoundedModelChecking),
        Box::new(crate::absint::AbstractInterpretation),
        Box::new(crate::induction::KInduction),
        Box::new(crate::shapes::ShapeAnalysis),
        Box::new(crate::schedules::ScheduleSearch),
    ]
}

fn methods_where(is_wanted: fn(&dyn Engine) -> bool) -> Vec<Method> {
    engines().iter().filter(|engine| is_wanted(engine.as_ref())).map(|engine| engine.method()).collect()
}

pub fn all_methods() -> Vec<Method> {
    methods_where(|_| true)
}

/// The values of `--engine`. Threads call for their engine by themselves.
pub fn selectable_methods() -> Vec<Method> {
    methods_where(|engine| !engine.is_for_threads())
}

pub fn is_prover(method: Method) -> bool {
    methods_where(|engine| engine.stage() == Stage::Provers).contains(&method)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn names_differ_and_each_kind_of_program_has_one_first_engine() {
        assert_eq!(
            all_methods().iter().map(|method| method.name()).collect::<BTreeSet<_>>().len(),
            engines().len()
        );
        let first = engines().into_iter().filter(|engine| engine.stage() == Stage::First);
        assert_eq!(first.map(|engine| engine.is_for_threads()).collect::<Vec<_>>(), [false, true]);
    }
}
