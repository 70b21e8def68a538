//! `cinch test`: writes tests that take the program's branches, or one that reaches its error.

use std::sync::{Arc, Mutex};

use cinch_engines::{Engines, Task};
use cinch_ir::{Kind, KindSet};
use cinch_semantics::Preset;
use cinch_verdict::{Stimulus, Verdict};

use crate::allocator::locked;
use crate::arguments::{Goal, TestArguments};
use crate::error::{Error, read_text};
use crate::load::{Program, every_core};
use crate::plan::Plan;
use crate::supervisor::{Stage, Supervisor};
use crate::task_file::is_task_file;
use crate::{evidence, memory, out_folder, search};

/// Also yields the goal's own words, if a file of Test-Comp states it.
fn plan_and_goal(arguments: &mut TestArguments) -> Result<(Plan, Goal, Option<String>), Error> {
    let program = &mut arguments.program;
    let file = program.property.as_deref().filter(|path| path.is_file());
    let stated = file.map(read_text).transpose()?.filter(|text| text.contains("COVER"));
    let called =
        stated.as_ref().and_then(|text| Some(text.split_once("@CALL(")?.1.split_once(')')?.0.trim()));
    let goal = match (&stated, called) {
        (None, _) => arguments.goal,
        (Some(_), None) => Goal::Branches,
        (Some(_), Some(_)) => Goal::Error,
    };
    if stated.is_some() || goal == Goal::Branches || program.files.iter().any(|file| is_task_file(file)) {
        (program.property, program.check) = (Some("unreach-call".into()), Vec::new());
    } else if program.property.is_none() && program.check.is_empty() {
        program.check = vec![Kind::Assertion];
    }
    let (mut plan, _) = Plan::new(program, &[])?;
    // A test can only give inputs.
    plan.open.allocation = false;
    if goal == Goal::Branches {
        (plan.semantics.checked, plan.semantics.policies) =
            (KindSet::default(), Preset::sv_comp(None).policies);
    } else if let Some(name) = called {
        plan.semantics.policies = Preset::sv_comp(Some(name.to_owned())).policies;
    }
    Ok((plan, goal, stated))
}

/// Yields what to print, and the exit code.
pub fn write(mut arguments: TestArguments) -> Result<(String, u8), Error> {
    let (plan, goal, stated) = plan_and_goal(&mut arguments)?;
    let TestArguments { timeout, seed, ref out, .. } = arguments;
    out_folder::create(out)?;
    let mut supervisor = Supervisor::new(timeout, None);
    let program = Program::load(plan, every_core(), Arc::default())?;
    let (entry, tests) = (program.entries[0], Arc::<Mutex<Vec<Vec<Stimulus>>>>::default());
    let (module, start) = program.starting_at(entry);
    if cinch_semantics::may_start_threads(&module) {
        return Err(Error::Usage(
            "a test cannot fix the schedule of threads; use `cinch check` for this program".to_owned(),
        ));
    }
    let task = &Arc::new(Task { seed, ..Task::new(module, start, program.semantics.clone()) });
    let (own, found) = (task.clone(), tests.clone());
    let jobs = memory::affordable_jobs(arguments.jobs.map_or_else(every_core, usize::from));
    let mut worker = [supervisor.start(timeout, move |results, deliver| match goal {
        Goal::Branches => {
            cinch_engines::cover(&own, results, |test| locked(&found).push(test));
            deliver(Ok(()));
        }
        Goal::Error => search::search(&own, results, (Engines::All, jobs), true, deliver),
    })];
    supervisor.wait(&mut worker, Stage::Searching).1.transpose()?;
    let mut tests = std::mem::take(&mut *locked(&tests));
    let mut findings = worker[0].results.findings(task.semantics.checked, Some(task));
    tests.extend(evidence::exhibits(task, &mut findings).into_iter().filter_map(|exhibit| exhibit.stimuli));

    let mut competition = evidence::competition_task(&program, task, entry);
    let edges = if goal == Goal::Error { "@CALL(reach_error)" } else { "@DECISIONEDGE" };
    let usual = format!("COVER( init({}()), FQL(COVER EDGES({edges})) )", competition.entry);
    competition.specification = stated.map_or(usual, |text| text.trim().to_owned());
    let mut files = competition.test_suite(&tests, goal == Goal::Error);
    if let Some(native) = evidence::native(&program, task, entry).filter(|_| !tests.is_empty()) {
        files.extend(native.test_suite(&tests));
    }
    out_folder::replace(out, &files)?;
    let folder = cinch_report::printable(&out.display().to_string());
    Ok(match tests.len() {
        0 if findings.verdict == Verdict::Safe => ("no test: the error cannot be reached\n".to_owned(), 0),
        0 => ("no test was found; raise `--timeout`\n".to_owned(), 3),
        count => (
            format!(
                "wrote {} to {folder}: `test-suite` is for Test-Comp, and `run-tests.sh` runs them natively\n",
                cinch_util::count(count, "test")
            ),
            0,
        ),
    })
}
