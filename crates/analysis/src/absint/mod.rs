//! Abstract interpretation of the whole program. It finds the checks that cannot fail, and the code that cannot run.
//!
//! Its domain is the product of strided intervals, a few linear inequalities, and the lives of objects. Unlike Mopsa's
//! numeric domains (`numeric_reductions`), these do not see into memory. It is context-insensitive, and partitions
//! traces only by the truth of a block's first phi. `docs/internals/analysis.md` explains the method.

mod calls;
mod cursor;
mod meter;
mod outline;
mod state;
mod survey;
mod sweep;
mod transfer;
mod variable;

use cinch_domains::StridedInterval;
use cinch_ir::{FunctionId, SecondaryMap, ValueId};

use crate::fixpoint::{self, Analysis};
use crate::points_to::PointsTo;
use crate::{Program, Spot};
use survey::Survey;
use sweep::{Findings, Interpreter};
use variable::{Holder, Part, Variable};

/// These keep the time linear. If it does not suffice for the program, each function gets its share alone.
const BASE_WORK: u64 = 1_500_000;
const WORK_PER_INSTRUCTION: u64 = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    NeverRuns,
    /// If its operands were written.
    CannotFail,
    Open,
}

/// How much the results keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Standings,
    /// Also the range of each operand, which takes longer.
    Ranges,
}

pub struct Invariants {
    /// Absent for a function of which nothing is known.
    findings: SecondaryMap<FunctionId, Option<Findings>>,
}

impl Invariants {
    pub fn of(program: &Program, points_to: &PointsTo, start: FunctionId, detail: Detail) -> Self {
        let survey = &Survey::of(program, points_to);
        let mut invariants = Self { findings: SecondaryMap::new() };
        let (whole, reached) = (Interpreter { survey, follows_calls: true, detail }, &points_to.reached);
        let most_work = BASE_WORK + reached.iter().map(|&function| work_for(program, function)).sum::<u64>();
        let mut all = roots(&whole, start).and_then(|roots| fixpoint::solve(&whole, &roots, most_work));
        let alone = Interpreter { follows_calls: false, ..whole };
        for &function in reached {
            invariants.findings[function] = match &mut all {
                Some(all) => Some(all.remove(&function).unwrap_or_default()),
                None => fixpoint::solve(&alone, &[(function, alone.top())], work_for(program, function))
                    .and_then(|mut own| own.remove(&function)),
            };
        }
        invariants
    }

    pub fn standing_of(&self, spot: Spot) -> Standing {
        match self.findings[spot.function].as_ref().map(|found| found.blocks[spot.block].get(spot.index)) {
            Some(None) => Standing::NeverRuns,
            Some(Some(true)) => Standing::CannotFail,
            Some(Some(false)) | None => Standing::Open,
        }
    }

    /// What an integer operand of the instruction can be there, read as signed. Absent if nothing was found or kept.
    pub fn range_of(&self, spot: Spot, operand: ValueId) -> Option<StridedInterval> {
        self.findings[spot.function].as_ref()?.ranges.get(&(spot.block, spot.index, operand)).copied()
    }
}

fn work_for(program: &Program, function: FunctionId) -> u64 {
    let blocks = program.body(function).blocks.values();
    blocks.map(|block| WORK_PER_INSTRUCTION * (1 + block.instructions.len() as u64)).sum()
}

/// The exit handlers in any state, and the start with the first values of the globals.
fn roots(interpreter: &Interpreter, start: FunctionId) -> Option<Vec<(FunctionId, state::State)>> {
    let (survey, mut first) = (interpreter.survey, interpreter.top());
    for (global, bits) in survey.globals.iter().filter_map(|(global, bits)| Some((global, (*bits)?))) {
        if survey.effects[start].uses.has(global) {
            let variable = Variable { holder: Holder::Global(global), part: Part::Bits(bits) };
            first.restrict(variable, StridedInterval::single(survey.first_value(global, bits))).ok()?;
        }
    }
    let handlers = survey.points_to.handlers.iter().map(|&handler| (handler, interpreter.top()));
    Some(handlers.chain([(start, first)]).collect())
}
