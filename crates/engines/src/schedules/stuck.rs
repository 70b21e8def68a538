//! What becomes of a state in which no thread can go on.

use cinch_ir::Kind;
use cinch_machine::{Halt, OtherSide};
use cinch_verdict::StopReason;

use super::Workbench;
use super::persistent::Attempts;
use super::turns::Path;

/// Tells whether the solver could decide. `revision` is from before the attempts, which are void if it has changed.
pub fn look_for_deadlock(bench: &mut Workbench, path: &Path, attempts: &mut Attempts, revision: u64) -> bool {
    let Ok(stuck) = attempts.find_deadlock(bench) else { return false };
    if let Some(condition) = stuck.filter(|_| revision == bench.machine.sharing_revision()) {
        Path { state: path.state.clone(), condition }.put_into(&mut bench.machine);
        let semantics = &bench.subject.task.semantics;
        if semantics.checks(Kind::Deadlock) {
            bench.ledger.deadlock(&bench.machine);
        } else if semantics.checks(Kind::Nontermination) {
            bench.ledger.stop(StopReason::MayNotEnd, path.state.location());
        } else {
            return end_stuck(bench);
        }
    }
    true
}

/// A block may have been lost on the way.
fn end_stuck(Workbench { machine, ledger, .. }: &mut Workbench) -> bool {
    let mut conditions = vec![machine.domain.path.clone()];
    while let Some(condition) = conditions.pop() {
        machine.domain.path = condition;
        match machine.end_stuck() {
            Err(Halt::End(ending)) => ledger.end(ending, machine.state.location()),
            Err(Halt::Fault(fault)) => drop(ledger.fault(&fault, machine)),
            Err(Halt::Fork) => match machine.domain.take_fork().other {
                OtherSide::Feasible(other) => conditions.extend([other, machine.domain.path.clone()]),
                OtherSide::Undecided { .. } => return false,
            },
            Ok(()) | Err(Halt::NeedsEffort | Halt::Stop(_) | Halt::Yield | Halt::Blocked) => return false,
        }
    }
    true
}
