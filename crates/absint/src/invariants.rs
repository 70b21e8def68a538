//! Turns the states at the start of a function or a loop into relations among its variables.

use std::collections::BTreeMap;
use std::rc::Rc;

use cinch_ir::invariants::{Holder, Relation, Variable};
use cinch_ir::{
    BlockId, CType, EntityRef, FunctionId, LocalId, Module, Signedness, Storage, Type, ValueId, bare,
};
use cinch_polyhedra::{Affine, Pair, Polyhedron, Range, Widening};
use derive_where::derive_where;

use crate::layout::Layout;
use crate::state::State;
use crate::state::value::Base;

/// More states at one place give no relation.
const MOST_SNAPSHOTS: usize = 24;

#[derive(Clone)]
struct Sample {
    /// Each with its width and its bits.
    integers: BTreeMap<Holder, (u32, Affine)>,
    numbers: Polyhedron,
}

/// One state at the start of a block.
#[derive_where(PartialEq, Eq, PartialOrd, Ord)]
pub struct Snapshot {
    pub place: (FunctionId, BlockId),
    /// It keeps them apart, and in order.
    pub work: (u64, usize),
    /// It stands for any number of iterations.
    pub is_invariant: bool,
    /// Absent if it was not worth keeping.
    #[derive_where(skip)]
    sample: Option<Sample>,
}

/// What holds at one place.
pub struct Holding {
    pub relations: Vec<Relation>,
    /// It holds each time, and not only where the loop was not unrolled.
    pub is_general: bool,
}

impl Snapshot {
    pub(crate) fn of(
        layout: &Layout,
        block: BlockId,
        state: Option<&State>,
        work: (u64, usize),
        is_invariant: bool,
    ) -> Self {
        let sample = state.map(|state| {
            let locals = layout
                .body
                .locals
                .iter()
                .filter(|local| matches!(local.1.storage, Storage::Register(Type::Int(_))));
            let locals = locals.map(|local| (Holder::Local(local.0), local.0.index() as u32));
            let count = if block.index() == 0 {
                state.statics.module.functions[layout.function].parameters.len()
            } else {
                0
            };
            let parameters = (0..count)
                .map(ValueId::new)
                .filter(|&value| matches!(layout.body.values[value], Type::Int(_)));
            let integers = locals
                .chain(parameters.map(|value| (Holder::Parameter(value), layout.slot(value))))
                .filter_map(|(holder, slot)| {
                    let value = state.slot(slot).filter(|value| {
                        value.base == Base::Number && !value.may_be_unwritten && value.width > 1
                    })?;
                    Some((holder, (value.width(), state.numbers.resolve(&value.bits))))
                });
            Sample { integers: integers.collect(), numbers: state.numbers.clone() }
        });
        Self { place: (layout.function, block), work, is_invariant, sample }
    }
}

/// As the source declares it.
fn signedness_of(module: &Module, function: FunctionId, local: LocalId) -> Option<Signedness> {
    let ty = module.functions[function].body.as_ref()?.locals[local].ty?;
    if let CType::Integer { signedness, .. } = *bare(module, ty) { Some(signedness) } else { None }
}

impl Sample {
    /// Absent if the bits may wrap around in that reading.
    fn form_of(&self, variable: Variable) -> Option<Affine> {
        let low = if variable.signedness == Signedness::Signed { -1 << (variable.width_bits - 1) } else { 0 };
        self.numbers.shifted_into(&self.integers.get(&variable.holder)?.1, variable.width_bits, low)
    }
}

impl Holding {
    /// For all the snapshots of one place.
    pub fn of(module: &Module, snapshots: &[Rc<Snapshot>]) -> Option<Self> {
        let is_general =
            snapshots.len() <= MOST_SNAPSHOTS && snapshots.iter().all(|own| own.sample.is_some());
        let counted = snapshots.iter().filter(|own| is_general || own.is_invariant);
        let samples = counted.map(|own| own.sample.as_ref()).collect::<Option<Vec<_>>>()?;
        let (first, function) =
            (samples.first().filter(|_| samples.len() <= MOST_SNAPSHOTS)?, snapshots[0].place.0);
        let variables = first.integers.iter().filter_map(|(&holder, &(width_bits, _))| {
            let declared =
                if let Holder::Local(local) = holder { signedness_of(module, function, local) } else { None };
            let readings = declared.into_iter().chain([Signedness::Signed, Signedness::Unsigned]);
            let mut readings = readings.map(|signedness| Variable { holder, width_bits, signedness });
            readings.find(|&variable| samples.iter().all(|sample| sample.form_of(variable).is_some()))
        });
        let variables: Vec<Variable> = variables.collect();
        let sides = samples.iter().map(|sample| {
            let forms: Vec<Affine> =
                variables.iter().filter_map(|&variable| sample.form_of(variable)).collect();
            let mut numbers = sample.numbers.clone();
            numbers.project(forms.iter().flat_map(Affine::symbols).collect(), false);
            (numbers, forms)
        });
        let (numbers, forms) = sides.reduce(|(left, own), (right, other)| {
            let pairs: Vec<Pair> = own
                .into_iter()
                .zip(other)
                .map(|sides| Pair { sides: sides.into(), bits: Pair::EXACT })
                .collect();
            let joined = left.join(&right, Default::default(), &[], &pairs, Widening::None);
            (joined.polyhedron, joined.forms)
        })?;
        let window = |variable: &Variable| {
            Range::window(
                if variable.signedness == Signedness::Signed { -1 << (variable.width_bits - 1) } else { 0 },
                variable.width_bits,
            )
        };
        let relations = numbers.relations_among(&forms, &variables.iter().map(window).collect::<Vec<_>>());
        let relations = relations.into_iter().map(|(form, is_equation)| Relation {
            terms: form
                .terms()
                .iter()
                .map(|&(symbol, factor)| (variables[symbol.0 as usize], factor))
                .collect(),
            constant: form.constant,
            is_equation,
        });
        Some(Self { relations: relations.collect(), is_general })
    }
}
