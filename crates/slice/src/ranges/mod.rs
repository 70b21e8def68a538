//! Bounds on a function's integers, which prove the checks and accesses of plain counting code.

mod interval;
mod proofs;

use cinch_ir::{
    BlockId, Body, CastOp, CompareOp, Constant, ControlFlow, LocalId, Op, Operand, SecondaryMap, Storage,
    Terminator, Type, ValueId,
};

pub use proofs::proved;

use interval::{Interval, MOST_BITS};

/// These keep the time linear. The variable that was set longest ago is forgotten first.
const MOST_BOUNDED_LOCALS: usize = 16;
const MOST_PASSES: usize = 12;

/// The locals in registers of which anything is known.
#[derive(Clone, Default, PartialEq)]
struct Bounds(Vec<(LocalId, Interval)>);

impl Bounds {
    fn get(&self, local: LocalId) -> Option<Interval> {
        self.0.iter().find(|known| known.0 == local).map(|known| known.1)
    }

    fn set(&mut self, local: LocalId, interval: Option<Interval>) {
        self.0.retain(|known| known.0 != local);
        self.0.extend(interval.map(|interval| (local, interval)));
        if self.0.len() > MOST_BOUNDED_LOCALS {
            self.0.remove(0);
        }
    }
}

struct Ranges<'a> {
    body: &'a Body,
    values: SecondaryMap<ValueId, Option<Interval>>,
    /// Absent for a block that nothing has reached.
    at_start: SecondaryMap<BlockId, Option<Bounds>>,
}

fn width_of(ty: Type) -> Option<u32> {
    match ty {
        Type::Int(bits) if u32::from(bits) <= MOST_BITS => Some(bits.into()),
        Type::Int(_) | Type::Float(_) | Type::Pointer => None,
    }
}

impl<'a> Ranges<'a> {
    /// If `may_jump`, control can come back by `longjmp`, and nothing is known of variables.
    fn of(body: &'a Body, flow: &ControlFlow, may_jump: bool) -> Self {
        let blank = || Self { body, values: SecondaryMap::new(), at_start: SecondaryMap::new() };
        let mut ranges = blank();
        ranges.at_start[flow.order()[0]] = Some(Bounds::default());
        if !may_jump && (0..MOST_PASSES).any(|_| !ranges.pass(flow)) { ranges } else { blank() }
    }

    /// Absent unless the operand is an integer that is followed.
    fn of_operand(&self, operand: Operand) -> Option<Interval> {
        let width = width_of(self.body.type_of(operand))?;
        Some(match operand {
            Operand::Constant(Constant::Bits(_, bits)) => Interval::of_bits(width, bits),
            Operand::Value(value) => self.values[value].unwrap_or(Interval::all(width)),
            Operand::Constant(_) => Interval::all(width),
        })
    }

    /// Tells whether a back edge changed anything.
    fn pass(&mut self, flow: &ControlFlow) -> bool {
        let mut is_unsettled = false;
        for &id in flow.order() {
            let Some(mut bounds) = self.at_start[id].clone() else { continue };
            let block = &self.body.blocks[id];
            // The values that equal a variable as it is now.
            let mut copies: Vec<(ValueId, LocalId)> = Vec::new();
            for instruction in &block.instructions {
                self.run(&instruction.op, &mut bounds, &mut copies);
            }
            let test = match block.terminator {
                Terminator::Branch { condition: Operand::Value(condition), if_true, if_false }
                    if if_true != if_false =>
                {
                    block.definition(condition, block.instructions.len()).map(|test| (test, if_true))
                }
                _ => None,
            };
            for next in block.terminator.successors() {
                let mut bounds = bounds.clone();
                if let Some((&Op::Compare { op, left, right, .. }, if_true)) = test {
                    let holding = if next == if_true {
                        (op, left, right)
                    } else {
                        (negation_with_sides_swapped(op), right, left)
                    };
                    self.assume(holding, &copies, &mut bounds);
                }
                let is_back_edge = flow.is_back_edge(id, next);
                is_unsettled |= self.merge(next, bounds, is_back_edge) && is_back_edge;
            }
        }
        is_unsettled
    }

    fn run(&mut self, op: &Op, bounds: &mut Bounds, copies: &mut Vec<(ValueId, LocalId)>) {
        let (result, interval) = match *op {
            Op::Set { local, .. } | Op::Enter(local) | Op::Leave(local) => {
                copies.retain(|copy| copy.1 != local);
                let Op::Set { value, .. } = *op else { return bounds.set(local, None) };
                let all = width_of(self.body.type_of(value)).map(Interval::all);
                return bounds.set(local, self.of_operand(value).filter(|&interval| Some(interval) != all));
            }
            Op::Get { result, local } => {
                copies.drain(..copies.len().saturating_sub(MOST_BOUNDED_LOCALS));
                copies.push((result, local));
                (result, bounds.get(local))
            }
            Op::Binary { result, op, left, right } => {
                let operands =
                    self.of_operand(left).zip(self.of_operand(right)).zip(width_of(self.body.values[result]));
                (result, operands.map(|((left, right), width)| Interval::binary(op, width, left, right)))
            }
            Op::Cast {
                result,
                op: op @ (CastOp::SignExtend | CastOp::ZeroExtend | CastOp::Truncate),
                operand,
            } => {
                let widths = width_of(self.body.type_of(operand)).zip(width_of(self.body.values[result]));
                let cast = |(interval, (from, to)): (Interval, _)| {
                    if op == CastOp::ZeroExtend { interval.unsigned(from) } else { interval.wrapped(to) }
                };
                let interval = self.of_operand(operand).zip(widths).map(cast);
                if op == CastOp::SignExtend
                    && interval.is_some()
                    && let Some(&(_, local)) = copies.iter().find(|copy| Operand::Value(copy.0) == operand)
                {
                    copies.push((result, local));
                }
                (result, interval)
            }
            _ => return,
        };
        self.values[result] = interval;
    }

    fn assume(
        &self,
        (op, left, right): (CompareOp, Operand, Operand),
        copies: &[(ValueId, LocalId)],
        bounds: &mut Bounds,
    ) {
        let Some((first, second)) = self.of_operand(left).zip(self.of_operand(right)) else { return };
        let (first, second) = Interval::assuming(op, first, second);
        for (operand, interval) in [(left, first), (right, second)] {
            if let Some(&(_, local)) = copies.iter().find(|copy| Operand::Value(copy.0) == operand)
                && interval.least <= interval.greatest
            {
                bounds.set(local, Some(interval));
            }
        }
    }

    /// Tells whether the block's bounds changed. Along a back edge, a bound that moves is dropped.
    fn merge(&mut self, block: BlockId, incoming: Bounds, is_back_edge: bool) -> bool {
        let Some(known) = &mut self.at_start[block] else {
            self.at_start[block] = Some(incoming);
            return true;
        };
        let before = known.clone();
        known.0.retain_mut(|(local, interval)| {
            let (Some(other), Storage::Register(Type::Int(bits))) =
                (incoming.get(*local), self.body.locals[*local].storage)
            else {
                return false;
            };
            let (all, both) = (Interval::all(bits.into()), interval.or(other));
            *interval = Interval {
                least: if is_back_edge && both.least < interval.least { all.least } else { both.least },
                greatest: if is_back_edge && both.greatest > interval.greatest {
                    all.greatest
                } else {
                    both.greatest
                },
            };
            true
        });
        *known != before
    }
}

fn negation_with_sides_swapped(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Eq => CompareOp::Ne,
        CompareOp::Ne => CompareOp::Eq,
        CompareOp::ULt => CompareOp::ULe,
        CompareOp::ULe => CompareOp::ULt,
        CompareOp::SLt => CompareOp::SLe,
        CompareOp::SLe => CompareOp::SLt,
    }
}
