//! Walks the dependences backwards from the criteria, and marks what they need.
//!
//! Running an instruction and needing its data are marked apart. An access may stay only to be checked, and
//! a call only for its effects, and then what they would store or return is not computed.

mod calls;
mod memory;

use cinch_analysis::points_to::{ANY_SIZE, PointsTo};
use cinch_analysis::{Detail, Invariants, Program, Spot, Standing};
use cinch_ir::{
    BlockId, ControlFlow, Effect, FunctionId, LocalId, LocalUse, Op, Operand, SecondaryMap, Terminator,
    ValueId,
};
use cinch_semantics::DataEffect;

use crate::control::Control;
use crate::criteria::Criteria;
use crate::definitions::{Definition, Definitions};
use calls::CallMarks;
use memory::Memory;

pub struct FunctionMarks<'a> {
    pub flow: &'a ControlFlow,
    pub control: Control,
    /// For each block, its instructions and then its terminator.
    pub runs: SecondaryMap<BlockId, Vec<bool>>,
    pub is_needed: SecondaryMap<ValueId, bool>,
    /// Whether the block must be reached exactly when it is in the program.
    is_reached: SecondaryMap<BlockId, bool>,
    definitions: Definitions,
    /// Whether `longjmp` can come back into it, which the control-flow graph does not show.
    may_jump: bool,
    pub calls: CallMarks,
}

enum Demand {
    Run(Spot),
    /// As `Run`, for an instruction that matters outside its function.
    Effect(Spot),
    Value(FunctionId, ValueId),
    Reach(FunctionId, BlockId),
    /// What the instruction writes to memory is read.
    Written(Spot),
}

pub struct Marks<'a> {
    program: &'a Program<'a>,
    points_to: &'a PointsTo,
    pub criteria: Criteria<'a>,
    pub invariants: Invariants,
    /// A position in `marks`, for each function that the start reaches.
    positions: SecondaryMap<FunctionId, Option<usize>>,
    marks: Vec<FunctionMarks<'a>>,
    memory: Memory,
    demands: Vec<Demand>,
}

impl<'a> Marks<'a> {
    pub fn of(program: &'a Program<'a>, points_to: &'a PointsTo, start: FunctionId) -> Self {
        let (positions, marks, memory, demands) = Default::default();
        let mut all = Self {
            program,
            points_to,
            criteria: Criteria { program, points_to },
            invariants: Invariants::of(program, points_to, start, Detail::Standings),
            positions,
            marks,
            memory,
            demands,
        };
        for &function in &points_to.reached {
            all.add_function(function);
        }
        for &function in &points_to.reached {
            all.add_criteria(function);
        }
        // Where nothing can fail, a loop or a recursion has nothing to guard.
        let can_fail = |demand: &Demand| {
            let Demand::Effect(spot) = *demand else { return false };
            spot.function != start && all.criteria.can_fail(spot)
        };
        if all.criteria.keeps_every_loop() || all.demands.iter().any(can_fail) {
            // A recursion may not end, so it guards what follows.
            all.demands.extend(points_to.recursive_calls(program, start).map(Demand::Effect));
            for &function in &points_to.reached {
                for latch in all.function(function).control.latches.clone() {
                    all.demands.push(Demand::Effect(all.terminator_of(function, latch)));
                }
            }
        }
        [start].iter().chain(&points_to.handlers).for_each(|&function| all.enter(function));
        if program.semantics.watches_blocks() {
            points_to.spans_that_may_hold_blocks().for_each(|(object, span)| all.need_span(object, span));
        }
        while let Some(demand) = all.demands.pop() {
            match demand {
                Demand::Run(spot) => all.run(spot),
                Demand::Effect(spot) => {
                    all.run(spot);
                    all.run_callers(spot.function);
                }
                Demand::Value(function, value) => all.need_value(function, value),
                Demand::Reach(function, block) => all.reach(function, block),
                Demand::Written(spot) => all.need_written(spot),
            }
        }
        all
    }

    /// Absent if the start does not reach the function.
    pub fn of_function(&self, function: FunctionId) -> Option<&FunctionMarks<'a>> {
        self.positions[function].map(|position| &self.marks[position])
    }

    fn function(&mut self, function: FunctionId) -> &mut FunctionMarks<'a> {
        &mut self.marks[self.positions[function].expect("a marked function is reached")]
    }

    fn add_function(&mut self, function: FunctionId) {
        let body = self.program.body(function);
        let flow = self.program.flow(function);
        let mut runs = SecondaryMap::new();
        body.blocks.iter().for_each(|(id, block)| runs[id] = vec![false; block.instructions.len() + 1]);
        self.positions[function] = Some(self.marks.len());
        self.marks.push(FunctionMarks {
            control: Control::of(body, flow, self.criteria.keeps_every_loop()),
            definitions: Definitions::of(body, flow),
            flow,
            runs,
            is_needed: SecondaryMap::new(),
            is_reached: SecondaryMap::new(),
            may_jump: false,
            calls: CallMarks::default(),
        });
    }

    /// Demands the function's criteria, and lists its calls and writes.
    fn add_criteria(&mut self, function: FunctionId) {
        let (program, body) = (self.program, self.program.body(function));
        let mut callees = (program.ops(function).filter(|(_, op)| matches!(op, Op::Call(_))))
            .flat_map(|(spot, _)| self.points_to.callees(spot));
        self.function(function).may_jump =
            callees.any(|&callee| program.callees[callee].data == DataEffect::SetsJump);
        for (spot, op) in program.ops(function) {
            self.list_writer(spot, op);
            let standing = self.invariants.standing_of(spot);
            if standing != Standing::NeverRuns
                && self.criteria.includes(spot, op, standing == Standing::CannotFail)
            {
                self.demands.push(Demand::Effect(spot));
            }
        }
        let ends = program
            .flow(function)
            .order()
            .iter()
            .copied()
            .filter(|&block| {
                self.invariants.standing_of(self.terminator_of(function, block)) != Standing::NeverRuns
            })
            .filter(|&block| self.criteria.includes_terminator(function, &body.blocks[block].terminator));
        for block in ends.collect::<Vec<_>>() {
            self.demands.push(Demand::Effect(self.terminator_of(function, block)));
        }
    }

    fn terminator_of(&self, function: FunctionId, block: BlockId) -> Spot {
        Spot { function, block, index: self.program.body(function).blocks[block].instructions.len() }
    }

    fn need(&mut self, function: FunctionId, operand: Operand) {
        if let Operand::Value(value) = operand {
            self.demands.push(Demand::Value(function, value));
        }
    }

    fn run_each(&mut self, function: FunctionId, instructions: Vec<(BlockId, usize)>) {
        self.demands.extend(
            instructions.into_iter().map(|(block, index)| Demand::Run(Spot { function, block, index })),
        );
    }

    fn run_all_changes(&mut self, function: FunctionId, local: LocalId) {
        let changes = self.function(function).definitions.take_all(local);
        self.run_each(function, changes);
    }

    fn reach(&mut self, function: FunctionId, block: BlockId) {
        let marks = self.function(function);
        if !std::mem::replace(&mut marks.is_reached[block], true) {
            for decider in marks.control.deciders[block].clone() {
                self.demands.push(Demand::Run(self.terminator_of(function, decider)));
            }
        }
    }

    fn run(&mut self, spot: Spot) {
        let Spot { function, block, index } = spot;
        if std::mem::replace(&mut self.function(function).runs[block][index], true) {
            return;
        }
        self.demands.push(Demand::Reach(function, block));
        let Some(op) = self.program.op(spot) else {
            return self.program.body(function).blocks[block]
                .terminator
                .for_each_operand(|&operand| self.need(function, operand));
        };
        match op.effect() {
            Effect::Store { address, value } if !self.criteria.may_be_cursor(function, value) => {
                self.need(function, address)
            }
            Effect::Call(call) => self.run_call(spot, call),
            Effect::Local(local, LocalUse::AddressOf(_)) => self.run_all_changes(function, local),
            Effect::Local(local, LocalUse::Get(_)) if self.function(function).may_jump => {
                self.run_all_changes(function, local)
            }
            Effect::Local(local, LocalUse::Get(result)) => {
                let marks = self.function(function);
                let reaching = marks.definitions.take_reaching(marks.flow, block, result, local);
                self.run_each(function, reaching);
            }
            Effect::Opaque { reads_memory: true } => op.for_each_operand(|&address| {
                self.need(function, address);
                self.need_memory(function, address, ANY_SIZE);
            }),
            // What a load or a copy reads is needed only once its result is.
            Effect::Load { .. }
            | Effect::Copy { .. }
            | Effect::Store { .. }
            | Effect::Pure
            | Effect::Check(_)
            | Effect::Local(_, LocalUse::Set(_) | LocalUse::Enter | LocalUse::Resume | LocalUse::Leave)
            | Effect::Opaque { reads_memory: false } => {
                op.for_each_operand(|&operand| self.need(function, operand))
            }
        }
    }

    fn need_value(&mut self, function: FunctionId, value: ValueId) {
        let (body, marks) = (self.program.body(function), self.function(function));
        if std::mem::replace(&mut marks.is_needed[value], true) {
            return;
        }
        match marks.definitions.of_values[value] {
            Definition::Parameter => self.pass_to_parameter(function, value),
            Definition::Phi(block, index) => {
                self.demands.push(Demand::Reach(function, block));
                for &(from, operand) in &body.blocks[block].phis[index].incoming {
                    if self.function(function).flow.rank(from).is_some() {
                        self.need(function, operand);
                        self.demands.push(Demand::Run(self.terminator_of(function, from)));
                    }
                }
            }
            Definition::Instruction(block, index) => {
                let spot = Spot { function, block, index };
                self.run(spot);
                let op = &body.blocks[block].instructions[index].op;
                if let Op::Load { address, .. } = *op {
                    let size_bytes = body.values[value].size_bytes(self.program.module.target);
                    self.need_memory(function, address, size_bytes.into());
                } else if let Op::Call(_) = op {
                    self.need_results(spot);
                }
            }
        }
    }

    /// Called once it is known that the slice calls the function.
    fn enter(&mut self, function: FunctionId) {
        let (body, marks) = (self.program.body(function), self.function(function));
        if std::mem::replace(&mut marks.calls.is_entered, true) {
            return;
        }
        // A branch whose sides never meet again has no block to be replaced by.
        let never_joins = |&&block: &&BlockId| {
            marks.control.joins[block].is_none()
                && !matches!(body.blocks[block].terminator, Terminator::Return(_))
        };
        let branches = marks
            .flow
            .order()
            .iter()
            .filter(never_joins)
            .map(|&block| (block, body.blocks[block].instructions.len()))
            .collect();
        self.run_each(function, branches);
        if self.program.semantics.watches_blocks() {
            for local in
                body.locals.keys().filter(|&local| self.points_to.local_may_hold_block(function, local))
            {
                self.run_all_changes(function, local);
            }
        }
    }
}
