//! Shape analysis, for lists and trees of any size: symbolic execution from one loop head to the next, on heaps that a
//! grammar describes, until no new heap comes up.
//!
//! Reference: Holík et al., "Fully Automated Shape Analysis Based on Forest Automata" (arXiv:1304.5806). Here a heap is
//! one tree with parameters and back pointers, in place of a tuple of trees with learnt boxes. An alarm is not analysed:
//! the next of a fixed list of precisions is tried.
//!
//! `docs/internals/proofs.md` explains the method.

use std::collections::BTreeMap;
use std::rc::Rc;

use cinch_abstraction::{Folding, Shapes, describe_heaps, fold_state, load_folded_state, unfold};
use cinch_guess::{HeapAbstraction, Precision};
use cinch_ir::Kind;
use cinch_machine::{Machine, is_dropped_early};
use cinch_proof::Checked;
use cinch_proof::heap_grammar::{Closure, NodeId};
use cinch_semantics::{AddressReuse, Semantics};
use cinch_smt::{Effort, Extension, Path};
use cinch_state::State;
use cinch_values::{Halt, OtherSide, Step, Symbolic};
use cinch_verdict::{Blocker, Cycle, CycleKind, Location, Method, Obstacle, StopReason};

use crate::accounting::PathAccounting;
use crate::cores::CpuLease;
use crate::engine::{Context, Engine, Stage};
use crate::proof::Proof;
use crate::subject::Subject;

const FORGETFUL: Folding = Folding { keeps_dead_variables: false, lets_elders_own: false };
const STRATEGIES: [(Precision, Folding); 5] = [
    (Precision { depth: 1, values: 4, recalls_values: false }, FORGETFUL),
    (
        Precision { depth: 1, values: 8, recalls_values: false },
        Folding { lets_elders_own: true, ..FORGETFUL },
    ),
    (
        Precision { depth: 1, values: 12, recalls_values: true },
        Folding { keeps_dead_variables: true, ..FORGETFUL },
    ),
    (Precision { depth: 3, values: 12, recalls_values: false }, FORGETFUL),
    (
        Precision { depth: 8, values: 40, recalls_values: false },
        Folding { keeps_dead_variables: true, ..FORGETFUL },
    ),
];
/// A path with more calls is taken for a recursion over a structure, which would never end.
const DEEPEST_CALL: usize = 64;

/// Why an analysis has given no proof.
enum GiveUp {
    /// Perhaps only of a heap that the program never has.
    Alarm(Blocker),
    RanOut,
    Interrupted,
}

struct Analysis<'a, 's> {
    subject: Subject<'a>,
    machine: Machine<'a, Symbolic>,
    shapes: Shapes,
    abstraction: HeapAbstraction,
    accounting: PathAccounting<'a>,
    /// That of the loop from which paths are being followed.
    head: Option<Location>,
    /// Is told the work so far.
    check_in: &'s dyn Fn(u64) -> Result<(), GiveUp>,
}

/// What a heap grammar cannot tell, if it is asked.
fn unanswerable(semantics: &Semantics) -> Option<&'static str> {
    match semantics {
        _ if semantics.checks(Kind::Nontermination) => Some("termination"),
        Semantics { address_reuse: AddressReuse::Allowed, .. } => Some("addresses that are used again"),
        Semantics { unwind: Some(_), .. } => Some("`--unwind`"),
        Semantics { .. } => None,
    }
}

pub struct ShapeAnalysis;

impl Engine for ShapeAnalysis {
    fn method(&self) -> Method {
        Method::SHAPES
    }

    fn stage(&self) -> Stage {
        Stage::Provers
    }

    fn may_help(&self, subject: Subject) -> bool {
        let semantics = &subject.task.semantics;
        unanswerable(semantics).is_none()
            && cinch_semantics::may_link_objects(subject.slice.unwrap_or(&subject.task.module), semantics)
    }

    fn run(&self, context: &Context) {
        search(context.subject, context.lease);
    }
}

/// Runs until there is a proof, every strategy has failed, or the run is cancelled.
fn search(subject: Subject, lease: &Rc<CpuLease>) {
    let tuning = &subject.task.tuning;
    if let Some(what) = unanswerable(&subject.task.semantics) {
        return subject
            .results
            .stop(StopReason::Unsupported(format!("{what} in its proofs about lists and trees")).into());
    }
    let (mut open, mut most_work, mut spent) = (STRATEGIES.to_vec(), tuning.shapes_first_work, 0);
    while !open.is_empty() {
        for (precision, folding) in std::mem::take(&mut open) {
            let check_in = |work| {
                lease.reach(spent + work);
                if subject.must_end() {
                    return Err(GiveUp::Interrupted);
                }
                if work > most_work { Err(GiveUp::RanOut) } else { Ok(()) }
            };
            let mut machine = subject.machine(Symbolic::new(subject.solver(lease)));
            let shapes = Shapes::new(&mut machine, folding);
            let (abstraction, accounting) = (HeapAbstraction::new(precision), PathAccounting::quiet(subject));
            let mut analysis = Analysis {
                subject,
                machine,
                shapes,
                abstraction,
                accounting,
                head: None,
                check_in: &check_in,
            };
            let (outcome, work) = (analysis.run(), analysis.work());
            match outcome {
                Ok(checked) => return analysis.conclude(checked),
                Err(GiveUp::Interrupted) => return,
                Err(GiveUp::RanOut) => open.push((precision, folding)),
                Err(GiveUp::Alarm(blocker)) => subject.results.note_obstacle(Obstacle {
                    blocker,
                    cycle: analysis.head.map(|head| (CycleKind::Loop, head)),
                    passed_checks: None,
                }),
            }
            spent += work;
            lease.set_weight(tuning.retrying_prover_weight);
        }
        most_work = most_work.saturating_mul(tuning.prover_growth);
    }
}

impl Analysis<'_, '_> {
    fn work(&self) -> u64 {
        self.machine.work() + self.shapes.grammar.work
    }

    fn run(&mut self) -> Result<Checked, GiveUp> {
        let checked = Closure::explore(|member, closure| {
            if let Some(top) = member {
                let loaded = load_folded_state(&mut self.machine, &mut self.shapes, top);
                loaded.map_err(|halt| self.alarm(halt))?;
                self.head = Some(self.machine.state.location());
            }
            self.follow_paths(closure)
        })?;
        // A pointer that is made from a number can lead anywhere, even into what is folded.
        if self.machine.observations.used_bare_address {
            return Err(self
                .alarm(StopReason::Unsupported("a pointer that was made from a number".to_owned()).into()));
        }
        Ok(checked.expect("a state that is not covered is an alarm"))
    }

    /// Follows every path from the machine's state to its end, or to the next head of a loop.
    fn follow_paths(&mut self, closure: &mut Closure) -> Result<(), GiveUp> {
        let first_step = self.machine.state.steps();
        let mut paths: Vec<(State<Symbolic>, Path)> =
            vec![(self.machine.state.clone(), self.machine.domain.path.clone())];
        while let Some(path) = paths.pop() {
            (self.machine.state, self.machine.domain.path) = path;
            let halt = loop {
                (self.check_in)(self.work())?;
                match self.advance(first_step) {
                    Ok(None) => {}
                    Ok(Some(tops)) => {
                        break tops.into_iter().try_for_each(|top| self.include(closure, top)).err();
                    }
                    Err(halt) => break Some(halt),
                }
            };
            match halt {
                None => {}
                Some(Halt::End(ending)) if is_dropped_early(&self.machine, ending) => {
                    return Err(self.alarm(StopReason::UncheckedFault(Kind::InvalidDeref).into()));
                }
                Some(Halt::End(ending)) => self.accounting.end(ending, self.machine.state.location()),
                Some(Halt::Fork) => {
                    let other = self.other_side()?;
                    paths.extend(
                        other
                            .into_iter()
                            .chain([self.machine.domain.path.clone()])
                            .map(|path| (self.machine.state.clone(), path)),
                    );
                }
                Some(Halt::Folded(wanted)) => paths.extend(
                    unfold(&mut self.machine, &mut self.shapes, *wanted).map_err(|halt| self.alarm(halt))?,
                ),
                Some(halt) => return Err(self.alarm(halt)),
            }
        }
        Ok(())
    }

    /// Runs a little, or yields the state as grammars.
    fn advance(&mut self, first_step: u64) -> Step<Option<Vec<NodeId>>> {
        let state = &self.machine.state;
        if state.depth() > DEEPEST_CALL {
            return Err(StopReason::Unsupported("a recursion over a structure of any size".to_owned()).into());
        }
        if state.steps() > first_step && state.can_be_folded() {
            return fold_state(&mut self.machine, &mut self.shapes).map(Some);
        }
        self.machine.run_straight().map(|()| None)
    }

    fn include(&mut self, closure: &mut Closure, top: NodeId) -> Step<()> {
        let general = self.abstraction.generalise(&mut self.shapes.grammar, top);
        let is_covered = closure.include(&mut self.shapes.grammar, top, general);
        debug_assert!(is_covered, "a guess covers the heap that it was made from");
        self.accounting.merge(true);
        if is_covered { Ok(()) } else { Err(StopReason::Unsupported("this structure".to_owned()).into()) }
    }

    fn other_side(&mut self) -> Result<Option<Path>, GiveUp> {
        let domain = &mut self.machine.domain;
        match domain.take_fork().other {
            OtherSide::Feasible(path) => Ok(Some(path)),
            OtherSide::Undecided { path, condition } => {
                match domain.solver.extend(&mut domain.terms, &path, condition, Effort(1)) {
                    Extension::Feasible(path) => Ok(Some(path)),
                    Extension::Infeasible => Ok(None),
                    Extension::GaveUp => Err(self.alarm(Halt::NeedsEffort)),
                }
            }
        }
    }

    fn alarm(&self, halt: Halt) -> GiveUp {
        let location = self.machine.state.location();
        GiveUp::Alarm(match halt {
            Halt::Fault(fault) => Blocker::Check(fault.kind(), fault.place_or(location)),
            Halt::Stop(reason) => Blocker::Stop(*reason, location),
            Halt::Fork | Halt::NeedsEffort | Halt::Yield | Halt::Blocked | Halt::Folded(_) | Halt::End(_) => {
                Blocker::Stop(StopReason::SolverGaveUp, location)
            }
        })
    }

    fn conclude(mut self, checked: Checked) {
        let mut by_place: BTreeMap<u32, Vec<NodeId>> = BTreeMap::new();
        self.abstraction
            .tops()
            .for_each(|top| by_place.entry(self.shapes.grammar[top].header.prototype).or_default().push(top));
        let describe = |tops: Vec<NodeId>| {
            let (location, invariants) = describe_heaps(&mut self.machine, &self.shapes, &tops);
            Cycle {
                kind: CycleKind::Loop,
                location,
                invariants,
                ranking: Vec::new(),
                shapes: tops.len(),
                assertions: Vec::new(),
            }
        };
        let mut cycles: Vec<Cycle> = Vec::new();
        // A loop has a prototype for each chain of calls that leads to it.
        for cycle in by_place.into_values().map(describe) {
            match cycles.iter_mut().find(|known| known.location == cycle.location) {
                Some(known) => {
                    known.shapes += cycle.shapes;
                    known.invariants.retain(|invariant| cycle.invariants.contains(invariant));
                }
                None => cycles.push(cycle),
            }
        }
        self.subject.publish(&self.machine.observations, |_| {});
        let paths = self
            .accounting
            .tally(&self.machine.observations)
            .exhausted(0)
            .expect("an alarm ends the analysis");
        self.subject.prove(Proof::closed(self.subject.task, paths, checked, cycles));
    }
}
