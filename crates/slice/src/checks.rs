//! Lists the checks of the user's code, and marks those that the analyses before the search have proved.
//!
//! Other tables only refine this one, so it must list whatever can fail. It leaves out what evidently cannot: an access
//! to a global at a constant offset that is in bounds, and the use of a value that is always written.

use cinch_analysis::{Invariants, Program, Spot, Standing};
use cinch_ir::{
    BlockId, Call, Check, Constant, Effect, FunctionId, Kind, KindSet, Op, Operand, Piece, SecondaryMap,
    Symbol, Terminator, Type, VarArgSource,
};
use cinch_semantics::{Behaviour, Bodyless, DataEffect, Primitive, ThreadPrimitive};
use cinch_verdict::{Checks, Location};

use crate::criteria::Criteria;

/// The checks of an instruction, or of all that a function of the C library runs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Kinds {
    all: KindSet,
    open: KindSet,
}

impl Kinds {
    fn note(&mut self, kind: Kind, is_proved: bool) {
        self.all = self.all.with(kind);
        self.open = if is_proved { self.open } else { self.open.with(kind) };
    }

    fn leave_open(&mut self, kinds: impl IntoIterator<Item = Kind>) {
        kinds.into_iter().for_each(|kind| self.note(kind, false));
    }

    fn include(&mut self, other: Self) {
        *self = Self { all: self.all.union(other.all), open: self.open.union(other.open) };
    }
}

pub struct Lister<'a> {
    program: &'a Program<'a>,
    start: FunctionId,
    /// Without them, every check that the call graph reaches is open.
    analyses: Option<(Criteria<'a>, &'a Invariants)>,
    /// What a call through a pointer may reach, if no analysis says.
    address_taken: Vec<FunctionId>,
    has_threads: bool,
    has_variadic_body: bool,
    /// The functions with a body that may run.
    reached: Vec<FunctionId>,
}

impl<'a> Lister<'a> {
    pub fn with_analyses(criteria: Criteria<'a>, invariants: &'a Invariants, start: FunctionId) -> Self {
        let (Criteria { program, points_to }, analyses) = (criteria, Some((criteria, invariants)));
        Self { analyses, reached: points_to.reached.clone(), ..Self::new(program, start) }
    }

    fn new(program: &'a Program<'a>, start: FunctionId) -> Self {
        let mut functions = program.module.functions.values();
        Self {
            program,
            start,
            analyses: None,
            address_taken: Vec::new(),
            has_threads: cinch_semantics::may_start_threads(program.module),
            has_variadic_body: functions.any(|own| own.variadic && own.body.is_some() && !own.in_runtime),
            reached: Vec::new(),
        }
    }

    pub fn without_analyses(program: &'a Program<'a>, start: FunctionId) -> Self {
        let address_taken = Vec::from_iter(cinch_ir::uses::address_taken_functions(program.module));
        // A function with no body may call whatever has its address taken.
        let mut pending = [&address_taken[..], &[start]].concat();
        let mut lister = Self { address_taken, ..Self::new(program, start) };
        let mut is_reached = SecondaryMap::<FunctionId, bool>::new();
        while let Some(function) = pending.pop() {
            if lister.has_body(function) && !std::mem::replace(&mut is_reached[function], true) {
                lister.reached.push(function);
                pending.extend(lister.calls(function).filter_map(|(_, call)| call.direct_callee()));
            }
        }
        lister
    }

    pub fn list(&self) -> Checks {
        let (library, mut checks) = (self.summarise_library(), Checks::default());
        for &function in self.reached.iter().filter(|&&function| !self.is_in_library(function)) {
            let mut note = |kinds: Kinds, place| {
                let location = Location { function: Some(function).filter(|&own| own != self.start), place };
                for kind in kinds.all.iter().filter(|&kind| self.program.semantics.checks(kind)) {
                    checks.note(kind, location, !kinds.open.contains(kind));
                }
            };
            for spot in self.spots(function) {
                let mut kinds = self.kinds_at(spot);
                self.library_callees(spot).into_iter().for_each(|callee| kinds.include(library[callee]));
                note(kinds, self.program.place(spot));
                for failure in self.failures_ruled_out_at(spot) {
                    let proved = Kinds { all: KindSet::default().with(Kind::Assertion), ..Kinds::default() };
                    note(proved, self.program.place(failure));
                }
            }
        }
        checks
    }

    /// Whether a run may go through something with no model, after which the analyses say nothing of the real program.
    pub fn may_leave_the_model(&self) -> bool {
        self.reached.iter().flat_map(|&function| self.spots(function)).any(|spot| {
            let body = self.program.body(spot.function);
            let call = match self.program.op(spot) {
                None => return matches!(body.blocks[spot.block].terminator, Terminator::Unsupported(_)),
                Some(Op::Gap(_)) => return true,
                Some(Op::Call(call)) => call,
                Some(_) => return false,
            };
            let mut values =
                call.actuals().into_iter().chain(call.results.iter().copied().map(Operand::Value));
            let has_pointer = values.any(|value| body.type_of(value) == Type::Pointer);
            self.callees(spot, call).into_iter().any(|callee| match self.program.callees[callee].behaviour {
                Behaviour::Unmodelled
                | Behaviour::Primitive(
                    Primitive::Gap
                    | Primitive::Unsupported
                    | Primitive::OpaqueAssembly
                    | Primitive::CoveredUpTo,
                ) => true,
                Behaviour::External(Bodyless::Guarded) => has_pointer,
                _ => false,
            })
        })
    }

    fn has_body(&self, function: FunctionId) -> bool {
        self.program.callees[function].behaviour == Behaviour::Body
    }

    fn is_in_library(&self, function: FunctionId) -> bool {
        self.program.module.functions[function].in_runtime && function != self.start
    }

    fn standing_of(&self, spot: Spot) -> Standing {
        self.analyses.map_or(Standing::Open, |(_, invariants)| invariants.standing_of(spot))
    }

    /// The instructions and terminators that may run. Even a block that no edge leads to may, after inline assembly.
    fn spots(&self, function: FunctionId) -> impl Iterator<Item = Spot> {
        let blocks = self.program.body(function).blocks.iter();
        let is_analysed = move |block| self.program.flow(function).rank(block).is_some();
        blocks
            .filter(move |&(block, _)| self.analyses.is_none() || is_analysed(block))
            .flat_map(move |(block, own)| {
                (0..=own.instructions.len()).map(move |index| Spot { function, block, index })
            })
            .filter(|&spot| self.standing_of(spot) != Standing::NeverRuns)
    }

    fn call_at(&self, spot: Spot) -> Option<&'a Call> {
        if let Some(Op::Call(call)) = self.program.op(spot) { Some(call) } else { None }
    }

    fn calls(&self, function: FunctionId) -> impl Iterator<Item = (Spot, &'a Call)> {
        self.spots(function).filter_map(|spot| Some((spot, self.call_at(spot)?)))
    }

    fn callees(&self, spot: Spot, call: &Call) -> Vec<FunctionId> {
        match (self.analyses, call.direct_callee()) {
            (_, Some(callee)) => vec![callee],
            (Some((criteria, _)), None) => criteria.points_to.callees(spot).to_vec(),
            (None, None) => self.address_taken.clone(),
        }
    }

    /// The functions of the C library that an instruction calls, or sets going as exit handlers or threads.
    fn library_callees(&self, spot: Spot) -> Vec<FunctionId> {
        let mut callees = self.call_at(spot).map(|call| self.callees(spot, call)).unwrap_or_default();
        let starts_others = |&callee: &FunctionId| {
            let behaviour = self.program.callees[callee].behaviour;
            matches!(behaviour, Behaviour::Exit | Behaviour::Thread(ThreadPrimitive::Spawn))
        };
        if callees.iter().any(starts_others) {
            callees.extend(self.analyses.map_or(&self.address_taken, |(own, _)| &own.points_to.handlers));
        }
        callees.retain(|&callee| self.has_body(callee) && self.is_in_library(callee));
        callees
    }

    fn summarise_library(&self) -> SecondaryMap<FunctionId, Kinds> {
        let (mut summaries, mut edges) = (SecondaryMap::<FunctionId, Kinds>::new(), Vec::new());
        for &function in self.reached.iter().filter(|&&function| self.is_in_library(function)) {
            for spot in self.spots(function) {
                summaries[function].include(self.kinds_at(spot));
                edges.extend(self.library_callees(spot).into_iter().map(|callee| (function, callee)));
            }
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &(caller, callee) in &edges {
                let (before, inner) = (summaries[caller], summaries[callee]);
                summaries[caller].include(inner);
                has_changed |= summaries[caller] != before;
            }
        }
        summaries
    }

    /// An assertion that holds is a branch which is never taken. Yields the calls that would report its failure.
    fn failures_ruled_out_at(&self, spot: Spot) -> Vec<Spot> {
        let (Program { module, callees, .. }, body) = (self.program, self.program.body(spot.function));
        if self.program.op(spot).is_some() {
            return Vec::new();
        }
        let at = |block: BlockId, index| Spot { block, index, ..spot };
        let successors = body.blocks[spot.block].terminator.successors().into_iter();
        successors
            .filter(|&next| self.standing_of(at(next, 0)) == Standing::NeverRuns)
            .filter(|&next| cinch_semantics::leads_to_failure(module, callees, body, next))
            .map(|next| {
                let mut own = (0..body.blocks[next].instructions.len()).map(|index| at(next, index));
                own.find(|&spot| self.call_at(spot).is_some()).unwrap_or(spot)
            })
            .collect()
    }

    /// Without those of the C library's functions that it calls.
    fn kinds_at(&self, spot: Spot) -> Kinds {
        let mut kinds = Kinds::default();
        let decisive = match self.program.op(spot) {
            Some(op) => self.add_operation(&mut kinds, spot, op),
            None => self.add_terminator(&mut kinds, spot),
        };
        let may_be_unwritten = |operand| match self.analyses {
            Some((criteria, _)) => criteria.points_to.traits(spot.function, operand).is_unwritten,
            None => matches!(operand, Operand::Value(_) | Operand::Constant(Constant::Unwritten(_))),
        };
        if decisive.into_iter().any(may_be_unwritten) {
            kinds.leave_open([Kind::Uninitialized]);
        }
        kinds
    }

    /// This and the next two yield the operands that must have been written.
    fn add_terminator(&self, kinds: &mut Kinds, spot: Spot) -> Vec<Operand> {
        let (flow, function) = (self.program.flow(spot.function), spot.function);
        let terminator = &self.program.body(function).blocks[spot.block].terminator;
        let closes_loop = |next| flow.rank(spot.block).is_some() && flow.is_back_edge(spot.block, next);
        if terminator.successors().into_iter().any(closes_loop) {
            kinds.leave_open([Kind::Nontermination]);
        }
        match *terminator {
            Terminator::Branch { condition: operand, .. } | Terminator::Switch { operand, .. } => {
                return vec![operand];
            }
            Terminator::Return(ref values) if self.program.module.functions[function].name == "main" => {
                return values.clone();
            }
            Terminator::Unreachable if !self.follows_an_end(spot) => kinds.leave_open([Kind::Assertion]),
            Terminator::Unreachable
            | Terminator::Return(_)
            | Terminator::Jump(_)
            | Terminator::Unsupported(_) => {}
        }
        Vec::new()
    }

    /// Whether the instruction before is a call of a builtin or of the C library that does not return.
    fn follows_an_end(&self, spot: Spot) -> bool {
        let call = spot.index.checked_sub(1).and_then(|index| self.call_at(Spot { index, ..spot }));
        call.and_then(Call::direct_callee).is_some_and(|callee| {
            let function = &self.program.module.functions[callee];
            (function.in_runtime || !self.has_body(callee))
                && (function.no_return || spot.function == self.start)
        })
    }

    fn add_operation(&self, kinds: &mut Kinds, spot: Spot, op: &Op) -> Vec<Operand> {
        let is_proved = self.standing_of(spot) == Standing::CannotFail;
        if self.has_threads && op.accesses().next().is_some() {
            kinds.leave_open([Kind::DataRace]);
        }
        let mut operands = Vec::new();
        op.for_each_operand(|&operand| operands.push(operand));
        match op.effect() {
            Effect::Load { address, .. } | Effect::Store { address, .. } => {
                if !(is_proved && matches!(address, Operand::Constant(_))) {
                    kinds.note(Kind::InvalidDeref, is_proved);
                }
                let function = spot.function;
                let may_be_cursor = |value| match self.analyses {
                    Some((criteria, _)) => criteria.may_be_cursor(function, value),
                    None => {
                        self.has_variadic_body && self.program.body(function).type_of(value) == Type::Pointer
                    }
                };
                if matches!(*op, Op::Store { value, .. } if may_be_cursor(value)) {
                    kinds.leave_open([Kind::Vararg]);
                }
                return vec![address];
            }
            Effect::Check(&Check::Aligned { .. }) => {
                let is_aligned =
                    self.analyses.is_some_and(|(criteria, _)| !criteria.includes(spot, op, false));
                kinds.note(Kind::Misaligned, is_aligned);
                return Vec::new();
            }
            Effect::Check(check) => kinds.note(check.kind(), is_proved),
            Effect::Call(call) => return self.add_call(kinds, spot, call),
            Effect::Copy { .. } => kinds.leave_open([Kind::InvalidDeref]),
            Effect::Opaque { .. } => match op {
                Op::VaStart { .. } | Op::VaEnd { .. } | Op::VaCopy { .. } | Op::VaArg { .. } => {
                    kinds.leave_open([Kind::InvalidDeref, Kind::Vararg]);
                }
                _ => kinds.leave_open(op.accesses().map(|_| Kind::InvalidDeref)),
            },
            Effect::Pure | Effect::Local(..) => {
                return if let Op::Select { condition, .. } = *op { vec![condition] } else { Vec::new() };
            }
        }
        operands
    }

    fn add_call(&self, kinds: &mut Kinds, spot: Spot, call: &Call) -> Vec<Operand> {
        let mut decisive = Vec::new();
        if call.direct_callee().is_none() {
            kinds.leave_open([Kind::InvalidDeref, Kind::InvalidArgument]);
            decisive.push(call.callee);
        }
        // The size is checked at the call of an allocator's outermost wrapper.
        kinds.leave_open(call.pointee.site.map(|_| Kind::AllocSize));
        for argument in &call.variadic {
            if let VarArgSource::Memory(address) = argument.source {
                kinds.leave_open([Kind::InvalidDeref]);
                decisive.push(address);
            }
        }
        for callee in self.callees(spot, call) {
            let spec = self.program.callees[callee];
            match spec.behaviour {
                Behaviour::Body if self.is_in_library(callee) || spot.function == self.start => {}
                // It may be part of a recursion.
                Behaviour::Body => kinds.leave_open([Kind::Nontermination]),
                Behaviour::Primitive(Primitive::Fail) if self.kind_named_by(call).is_some() => {
                    kinds.leave_open(self.kind_named_by(call));
                }
                behaviour => {
                    let is_proved = self.standing_of(spot) == Standing::CannotFail;
                    behaviour.kinds().iter().for_each(|&kind| kinds.note(kind, is_proved));
                    let touches_memory = behaviour.kinds().contains(&Kind::InvalidDeref);
                    kinds.leave_open((self.has_threads && touches_memory).then_some(Kind::DataRace));
                    decisive
                        .extend(call.actuals().into_iter().filter(|_| spec.data != DataEffect::Arbitrary));
                }
            }
        }
        decisive
    }

    /// For `__cinch_fail`, whose first argument is a literal.
    fn kind_named_by(&self, call: &Call) -> Option<Kind> {
        let &Operand::Constant(Constant::Address { symbol: Symbol::Global(literal), offset: 0 }) =
            call.arguments.first()?
        else {
            return None;
        };
        let [(0, Piece::Bytes(bytes))] =
            &self.program.module.globals[literal].initializer.as_ref()?.pieces[..]
        else {
            return None;
        };
        Kind::from_name(std::str::from_utf8(bytes).ok()?.trim_end_matches('\0'))
    }
}
