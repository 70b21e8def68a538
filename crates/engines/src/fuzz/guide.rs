//! Follows the fuzzer's scripts symbolically, and asks the solver only for the turns that no run has taken.

use std::rc::Rc;

use cinch_machine::{Halt, Machine, OtherSide, Point, Script, State, Symbolic};
use cinch_smt::{Effort, Extension, Model, Path};
use rustc_hash::FxHashMap;

use super::corpus::{Corpus, Discovery};
use crate::STRIDE;
use crate::cores::Seat;
use crate::subject::Subject;

/// What following one script may take.
const WORK_PER_SCRIPT: u64 = 5_000_000;
/// Terms are never freed, so the machine is replaced once it has this many.
const MOST_TERMS: usize = 1 << 20;

/// The script that is being followed.
struct Lead {
    /// The length of its concrete run.
    steps: u64,
    ends_at_work: u64,
}

pub struct Guide<'a> {
    subject: Subject<'a>,
    seat: Rc<Seat>,
    machine: Machine<'a, Symbolic>,
    start: State<Symbolic>,
    lead: Option<Lead>,
    /// Scripts with the work of their runs: those that found an edge, and the rest. The newest go first.
    offered: [Vec<(Script, u64)>; 2],
    /// How often each untaken turn was met.
    meetings: FxHashMap<(Point, bool), u32>,
    /// Work that the machine does not count.
    other_work: u64,
}

fn machine_for<'a>(subject: Subject<'a>, seat: &Rc<Seat>) -> Machine<'a, Symbolic> {
    let mut domain = Symbolic::new(subject.solver(seat));
    domain.follows_model = true;
    subject.machine(domain)
}

impl<'a> Guide<'a> {
    pub fn new(subject: Subject<'a>, seat: &Rc<Seat>) -> Self {
        let machine = machine_for(subject, seat);
        let (start, offered, meetings) = (machine.state.clone(), Default::default(), FxHashMap::default());
        Self { subject, seat: seat.clone(), machine, start, lead: None, offered, meetings, other_work: 0 }
    }

    pub fn work(&self) -> u64 {
        self.machine.work() + self.other_work
    }

    pub fn has_work(&self) -> bool {
        self.lead.is_some() || self.offered.iter().any(|scripts| !scripts.is_empty())
    }

    pub fn offer(&mut self, script: Script, work: u64, discovery: Discovery) {
        self.offered[usize::from(discovery != Discovery::Edge)].push((script, work));
    }

    /// Goes on to the next decision. Yields a script that takes it the other way, if that is new.
    pub fn advance(&mut self, corpus: &Corpus) -> Option<Script> {
        let lead = self.lead.take().or_else(|| self.start_lead())?;
        let (steps, outcome) = (lead.steps, self.machine.run_for(STRIDE));
        let has_time = self.work() < lead.ends_at_work && self.machine.state.steps() <= steps;
        self.lead = (has_time && matches!(outcome, Ok(()) | Err(Halt::Fork))).then_some(lead);
        let model = match outcome {
            Err(Halt::Fork) => self.flip(corpus)?,
            // The solver has got the path past an assumption that the script had failed.
            Ok(()) if self.machine.state.steps() > steps => self.machine.domain.path.model().clone(),
            Err(Halt::Fault(_) | Halt::End(_)) => self.machine.domain.path.model().clone(),
            Ok(()) | Err(Halt::NeedsEffort | Halt::Stop(_) | Halt::Yield | Halt::Blocked) => return None,
        };
        let (script, work) = self.subject.script_of(model, steps.max(self.machine.state.steps()));
        self.other_work += work;
        Some(script)
    }

    fn start_lead(&mut self) -> Option<Lead> {
        let (script, work) = self.offered.iter_mut().find_map(Vec::pop)?;
        if self.machine.domain.terms.len() > MOST_TERMS {
            self.other_work = self.work();
            self.machine = machine_for(self.subject, &self.seat);
            self.start = self.machine.state.clone();
        }
        let run = self.subject.transcribe(script, (2 * work).clamp(STRIDE, WORK_PER_SCRIPT / 10)).machine;
        self.other_work += run.work() + run.work_to_compile();
        let steps = run.state.steps();
        self.machine.state = self.start.clone();
        self.machine.domain.path = Path::starting_from(run.domain.source.model);
        Some(Lead { steps, ends_at_work: self.work() + WORK_PER_SCRIPT })
    }

    fn flip(&mut self, corpus: &Corpus) -> Option<Model> {
        let (fork, state) = (self.machine.domain.take_fork(), &self.machine.state);
        let OtherSide::Undecided { path, condition } = fork.other else { return None };
        if state.is_at_branch() && corpus.has_covered(state.edge(!fork.taken)) {
            return None;
        }
        // A turn that seems impossible is asked for ever more seldom.
        let meetings = self.meetings.entry((state.point(), !fork.taken)).or_default();
        *meetings += 1;
        if meetings.isqrt().pow(2) != *meetings {
            return None;
        }
        let Symbolic { solver, terms, .. } = &mut self.machine.domain;
        match solver.extend(terms, &path, condition, Effort(0)) {
            Extension::Feasible(path) => Some(path.model().clone()),
            Extension::Infeasible | Extension::GaveUp => None,
        }
    }
}
