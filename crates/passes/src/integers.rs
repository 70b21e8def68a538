//! Makes a program of one function's integers alone, so that a solver can take on its arithmetic whatever the size of
//! the rest.
//!
//! What comes from memory, a pointer, a float or a large callee is any number that the invariants allow. So for each
//! call in a real execution, the program has a run that gives the same integers to the same checks.

use std::collections::BTreeSet;

use cinch_ir::invariants::{Holder, Invariants, Relation};
use cinch_ir::uses::calls;
use cinch_ir::{
    BinaryOp, Block, Body, Call, CastOp, Check, CompareOp, Constant, Function, FunctionId, Instruction, Kind,
    Local, Module, Op, Operand, Place, Signedness, Storage, Terminator, Type, ValueId,
};
use cinch_semantics::{Behaviour, Callees, Semantics};
use rustc_hash::FxHashMap;

use crate::emit::{Emitter, address_of, bits};

/// A callee with more instructions gives any result.
const MOST_INSTRUCTIONS: usize = 200;
const WORD: Type = Type::Int(64);

/// The kinds of check that it keeps.
pub const INTEGER_KINDS: [Kind; 4] = [Kind::Assertion, Kind::Overflow, Kind::DivisionByZero, Kind::Shift];

pub struct IntegerProgram {
    pub module: Module,
    pub start: FunctionId,
    pub function: FunctionId,
    /// It lacks some check at these places of the function.
    pub incomplete: BTreeSet<Option<Place>>,
}

struct Builder<'a> {
    whole: &'a Module,
    callees: &'a Callees,
    semantics: &'a Semantics,
    module: Module,
    choose: FunctionId,
    assume: FunctionId,
    /// The copy of each callee that has nothing but integers.
    copies: FxHashMap<FunctionId, Option<FunctionId>>,
}

/// A function without all but its integers.
struct Reduced {
    function: Function,
    incomplete: BTreeSet<Option<Place>>,
    has_dropped: bool,
}

fn is_integer(ty: Type) -> bool {
    matches!(ty, Type::Int(_))
}

fn constant(ty: Type, value: i128) -> Operand {
    let Type::Int(width) = ty else { unreachable!("only integers are kept") };
    Operand::Constant(Constant::Bits(
        ty,
        (value as u128) << (128 - u32::from(width)) >> (128 - u32::from(width)),
    ))
}

fn has_only_integers(body: &Body, op: &Op) -> bool {
    let mut is_plain = op.results().iter().all(|&result| is_integer(body.values[result]));
    op.for_each_operand(|&operand| is_plain &= is_integer(body.type_of(operand)));
    let is_in_register = |local| matches!(body.locals[local].storage, Storage::Register(Type::Int(_)));
    match *op {
        Op::Binary { .. }
        | Op::Unary { .. }
        | Op::Compare { .. }
        | Op::Overflows { .. }
        | Op::Cast { .. }
        | Op::Select { .. }
        | Op::Check(_) => is_plain,
        Op::Get { local, .. }
        | Op::Set { local, .. }
        | Op::Enter(local)
        | Op::Resume(local)
        | Op::Leave(local) => is_plain && is_in_register(local),
        _ => false,
    }
}

impl IntegerProgram {
    /// Absent if the function can return twice, or takes an integer of over 64 bits from elsewhere.
    pub fn of(
        (whole, callees): (&Module, &Callees),
        semantics: &Semantics,
        original: FunctionId,
        invariants: &Invariants,
    ) -> Option<Self> {
        let mut module = Module { files: whole.files.clone(), ..Module::new(whole.target) };
        let choose = module.functions.push(Function::declaration(
            "__VERIFIER_nondet_ulonglong".into(),
            [],
            vec![WORD],
        ));
        let assume = module.functions.push(Function::declaration(
            "__VERIFIER_assume".into(),
            [Type::BOOL],
            Vec::new(),
        ));
        let copies = [(original, None)].into_iter().collect();
        let mut builder = Builder { whole, callees, semantics, module, choose, assume, copies };
        let Reduced { function, incomplete, .. } = builder.reduce(original, invariants)?;
        let (mut body, mut instructions) = (Body::default(), Vec::new());
        let out = &mut Emitter { values: &mut body.values, output: &mut instructions, place: None };
        let arguments = function.parameters.iter().map(|parameter| {
            if is_integer(parameter.ty) {
                builder.any(out, parameter.ty, None)
            } else {
                Some(bits(parameter.ty, 0))
            }
        });
        let (arguments, results) = (arguments.collect::<Option<_>>()?, function.results.clone());
        let function = builder.module.functions.push(function);
        out.call(address_of(function), arguments, &results);
        let terminator = Terminator::Return(Vec::new());
        body.blocks.push(Block { phis: Vec::new(), instructions, terminator, terminator_place: None });
        let start = Function {
            body: Some(body),
            in_runtime: true,
            ..Function::declaration("__cinch_start".into(), [], Vec::new())
        };
        Some(Self {
            start: builder.module.functions.push(start),
            module: builder.module,
            function,
            incomplete,
        })
    }
}

impl Builder<'_> {
    fn reduce(&mut self, id: FunctionId, invariants: &Invariants) -> Option<Reduced> {
        let original = &self.whole.functions[id];
        let whole = original.body.as_ref()?;
        let mut called = calls(whole).filter_map(Call::direct_callee);
        if called.any(|callee| self.callees[callee].behaviour == Behaviour::SetJump) {
            return None;
        }
        let (mut body, mut incomplete, mut has_dropped) = (whole.clone(), BTreeSet::new(), false);
        for local in body.locals.values_mut() {
            let storage = if matches!(local.storage, Storage::Register(_)) {
                local.storage
            } else {
                Storage::Register(WORD)
            };
            *local = Local { storage, ty: None, ..local.clone() };
        }
        for (id, block) in body.blocks.iter_mut() {
            block.phis.retain(|phi| is_integer(whole.values[phi.result]));
            let old = std::mem::take(&mut block.instructions);
            let place = old.first().map_or(block.terminator_place, |first| first.place);
            let out = &mut Emitter { values: &mut body.values, output: &mut block.instructions, place };
            invariants
                .relations
                .get(&id)
                .into_iter()
                .flatten()
                .for_each(|relation| self.assume_relation(out, relation));
            for Instruction { op, place } in old {
                out.place = place;
                if !self.keep(out, whole, &op) {
                    has_dropped = true;
                    incomplete.extend(self.may_hide_check(&op).then_some(place));
                    for &result in op.results().iter().filter(|&&result| is_integer(whole.values[result])) {
                        let (ty, range) = (whole.values[result], invariants.ranges.get(&result).copied());
                        let left = self.any(out, ty, range)?;
                        out.emit(Op::Binary { result, op: BinaryOp::Or, left, right: bits(ty, 0) });
                    }
                }
            }
            let returned = original.results.iter().map(|&ty| bits(ty, 0)).collect();
            match &block.terminator {
                Terminator::Jump(_) | Terminator::Branch { .. } | Terminator::Switch { .. } => {}
                Terminator::Return(_) if original.results.iter().copied().all(is_integer) => {}
                // Nothing comes to it past a failure.
                Terminator::Unreachable
                    if matches!(
                        out.output.last().map(|last| &last.op),
                        Some(Op::Check(Check::Folded { .. }))
                    ) => {}
                other => {
                    has_dropped = true;
                    incomplete
                        .extend((!matches!(other, Terminator::Return(_))).then_some(block.terminator_place));
                    block.terminator = Terminator::Return(returned);
                }
            }
        }
        let parameters = original.parameters.iter().map(|parameter| parameter.ty);
        let declared = Function::declaration(
            format!("{}.integers", original.name),
            parameters,
            original.results.clone(),
        );
        let function = Function { body: Some(body), in_runtime: original.in_runtime, ..declared };
        Some(Reduced { function, incomplete, has_dropped })
    }

    /// Those of the user's other functions have places of their own.
    fn may_hide_check(&self, op: &Op) -> bool {
        let is_users = |callee: FunctionId| {
            self.callees[callee].behaviour == Behaviour::Body && !self.whole.functions[callee].in_runtime
        };
        match op {
            Op::Call(call) => !call.direct_callee().is_some_and(is_users),
            Op::Check(check) => INTEGER_KINDS.contains(&check.kind()),
            _ => false,
        }
    }

    /// Emits the operation or its like, if it needs nothing but integers.
    fn keep(&mut self, out: &mut Emitter, whole: &Body, op: &Op) -> bool {
        let Op::Call(call) = op else {
            return has_only_integers(whole, op) && {
                out.emit(op.clone());
                true
            };
        };
        let Some(callee) = call.direct_callee() else { return false };
        let (kind, message) = (Kind::Assertion, String::new());
        let first = call
            .arguments
            .first()
            .copied()
            .filter(|&first| is_integer(whole.type_of(first)) && call.results.is_empty());
        let mut truth =
            || first.map(|first| out.compare(CompareOp::Ne, first, bits(whole.type_of(first), 0)));
        let kept = match self.callees[callee].behaviour {
            Behaviour::Error | Behaviour::AssertFail(_)
                if call.results.is_empty() && self.semantics.checks(kind) =>
            {
                Some(Op::Check(Check::Folded { kind, message }))
            }
            behaviour @ (Behaviour::Assert | Behaviour::VerifierAssert)
                if self.semantics.checks_any_assertion()
                    || behaviour == Behaviour::VerifierAssert && self.semantics.checks(kind) =>
            {
                truth().map(|condition| Op::Check(Check::Holds { condition, kind, message }))
            }
            Behaviour::Assume => truth().map(|condition| {
                Op::Call(Box::new(Call {
                    callee: address_of(self.assume),
                    arguments: vec![condition],
                    ..(**call).clone()
                }))
            }),
            Behaviour::Body => (self.fits(whole, call, callee).then(|| self.copy_of(callee)).flatten())
                .map(|copy| Op::Call(Box::new(Call { callee: address_of(copy), ..(**call).clone() }))),
            _ => None,
        };
        kept.map(|op| out.emit(op)).is_some()
    }

    fn fits(&self, whole: &Body, call: &Call, callee: FunctionId) -> bool {
        let function = &self.whole.functions[callee];
        let arguments = || call.arguments.iter().map(|&argument| whole.type_of(argument));
        !function.variadic
            && call.variadic.is_empty()
            && arguments().all(is_integer)
            && arguments().eq(function.parameters.iter().map(|parameter| parameter.ty))
            && call.results.iter().map(|&result| whole.values[result]).eq(function.results.iter().copied())
    }

    /// Absent for one that is large, recursive, or has more than integers.
    fn copy_of(&mut self, callee: FunctionId) -> Option<FunctionId> {
        if let Some(&known) = self.copies.get(&callee) {
            return known;
        }
        self.copies.insert(callee, None);
        let is_small = self.whole.functions[callee].body.as_ref()?.ops().count() <= MOST_INSTRUCTIONS;
        let reduced = is_small.then(|| self.reduce(callee, &Invariants::default()))??;
        let copy = (!reduced.has_dropped).then(|| self.module.functions.push(reduced.function));
        self.copies.insert(callee, copy);
        copy
    }

    fn any(&self, out: &mut Emitter, ty: Type, range: Option<(i128, i128)>) -> Option<Operand> {
        let Type::Int(width @ ..=64) = ty else { return None };
        let operand = out.call(address_of(self.choose), Vec::new(), &[WORD])[0];
        let value = if ty == WORD {
            operand
        } else {
            out.define(ty, |result| Op::Cast { result, op: CastOp::Truncate, operand })
        };
        if let Some((low, high)) = range.filter(|(low, high)| (high - low) >> width == 0) {
            let above = out.binary(BinaryOp::Sub, value, constant(ty, low));
            let holds = out.compare(CompareOp::ULe, above, constant(ty, high - low));
            out.call(address_of(self.assume), vec![holds], &[]);
        }
        Some(value)
    }

    fn assume_relation(&self, out: &mut Emitter, Relation { terms, constant: rest, is_equation }: &Relation) {
        let sizes = terms
            .iter()
            .map(|(variable, factor)| i128::from(*factor).abs().saturating_mul(1 << variable.width_bits));
        let largest = sizes.fold(rest.abs(), i128::saturating_add);
        let Some(ty) = [64, 128].into_iter().find(|width| largest >> (width - 2) == 0).map(Type::Int) else {
            return;
        };
        let mut sum = constant(ty, *rest);
        for &(variable, factor) in terms {
            let operand = match variable.holder {
                Holder::Parameter(value) => Operand::Value(value),
                Holder::Local(local) => {
                    out.define(Type::Int(variable.width_bits as u8), |result: ValueId| Op::Get {
                        result,
                        local,
                    })
                }
            };
            let op = if variable.signedness == Signedness::Signed {
                CastOp::SignExtend
            } else {
                CastOp::ZeroExtend
            };
            let wide = out.define(ty, |result| Op::Cast { result, op, operand });
            let term = out.binary(BinaryOp::Mul, wide, constant(ty, factor.into()));
            sum = out.binary(BinaryOp::Add, sum, term);
        }
        let holds = out.compare(if *is_equation { CompareOp::Eq } else { CompareOp::SLe }, bits(ty, 0), sum);
        out.call(address_of(self.assume), vec![holds], &[]);
    }
}
