//! One declared function, with what its code does to each parameter.

use std::collections::BTreeSet;

use cinch_ir::{CType, CTypeId, Declarations, FunctionId, Module, Prototype};
use cinch_semantics::parameters::name_of;
use itertools::Itertools;

use super::precedents::{Precedent, Precedents};
use crate::effects::{Effects, Region, Summary, Use};
use crate::model::Success;
use crate::rules::{Claim, Correction};
use crate::write::number_of;

/// Generated code has variables of these names.
const TAKEN_NAMES: [&str; 6] = ["result", "held", "made", "step", "free", "exit"];

pub struct Subject<'a> {
    pub prototype: &'a Prototype,
    pub id: FunctionId,
    pub summary: Summary,
    pub parameters: Vec<Variable>,
    /// The definition has other parameters than the header declares.
    pub is_mismatched: bool,
}

/// A parameter, or a member of a struct that the client fills in.
#[derive(Clone)]
pub struct Variable {
    /// As C, and as the user knows it.
    pub name: String,
    /// The names to guess from: the header's, and the definition's.
    pub words: [String; 2],
    pub ty: CTypeId,
    /// Among the parameters of the IR.
    pub position: Option<usize>,
    pub use_: Use,
    pub precedent: Precedent,
    /// The number or the neighbour that the header gives as its length.
    pub count: Option<String>,
    pub is_nonnull: bool,
    pub is_kept: bool,
    /// The function's comment asks something of it.
    pub is_demanded: bool,
    pub width_bits: Option<u32>,
    pub claims: Vec<Claim>,
}

impl Variable {
    pub fn new(name: String, word: &str, ty: CTypeId) -> Self {
        let (position, use_, precedent, count, is_nonnull, is_kept, width_bits, claims) = Default::default();
        Self {
            name,
            words: [word.to_owned(), word.to_owned()],
            ty,
            position,
            use_,
            precedent,
            count,
            is_nonnull,
            is_kept,
            is_demanded: false,
            width_bits,
            claims,
        }
    }

    /// Whether some call of the project's passes the number of its elements as that argument.
    pub fn is_measured_by(&self, length: &Self, element_bytes: u64) -> bool {
        length.position.is_some_and(|position| self.precedent.measures.contains(&(position, element_bytes)))
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> {
        self.position.into_iter().flat_map(|position| [Region::Parameter(position), Region::Beyond(position)])
    }
}

/// The definition's name for each parameter, and its first position in the IR, where a struct can take several.
fn defined_parameters(module: &Module, id: FunctionId, count: usize) -> Option<Vec<(String, usize)>> {
    let function = &module.functions[id];
    let name = |position| {
        name_of(module, function, position).split(['.', '[']).next().unwrap_or_default().to_owned()
    };
    let all = (0..function.parameters.len()).map(|position| (name(position), position));
    let mut all: Vec<_> = all.dedup_by(|first, second| first.0 == second.0).collect();
    // A large result is returned through a first parameter.
    if all.len() == count + 1 && function.results.is_empty() && all[0].0.contains(' ') {
        all.remove(0);
    }
    (all.len() == count).then_some(all)
}

impl<'a> Subject<'a> {
    /// Absent if the function has no body.
    pub fn of(
        (declarations, prototype): (&Declarations, &'a Prototype),
        module: &Module,
        (effects, precedents): (&Effects, &Precedents),
        corrections: &[Correction],
    ) -> Option<Self> {
        let is_named = |own: &(_, &cinch_ir::Function)| own.1.name == prototype.name && own.1.body.is_some();
        // A header's `static` function may have copies, which are all alike.
        let (id, _) = module
            .functions
            .iter()
            .filter(is_named)
            .min_by_key(|own| own.1.linkage == cinch_ir::Linkage::Internal)?;
        let (mut summary, types) = (effects.summary(id).clone(), &prototype.signature.parameters);
        let defined = defined_parameters(module, id, types.len());
        for (&ty, own) in types.iter().zip(defined.iter().flatten()) {
            // A `typedef` of such a pointer may be a handle with a header in front of it.
            if matches!(declarations.module.types[ty], CType::Pointer(target) if number_of(declarations, target).is_some())
            {
                summary.forget_pointers_in(own.1);
            }
        }
        let mut parameters: Vec<Variable> = Vec::new();
        for (index, &ty) in types.iter().enumerate() {
            let spelt = prototype.spelling.parameters.get(index).cloned().unwrap_or_default();
            let (theirs, position) = defined.as_ref().map(|all| all[index].clone()).unzip();
            let theirs = theirs.filter(|name| !name.contains(' '));
            let word = spelt.name.or(theirs.clone()).unwrap_or_else(|| format!("parameter{}", index + 1));
            let is_taken =
                TAKEN_NAMES.contains(&word.as_str()) || parameters.iter().any(|other| other.name == word);
            let is_about = |own: &&Correction| {
                own.parameter == word && ["*", &prototype.name].contains(&own.function.as_str())
            };
            let is_kept = |&(holder, target): &(Region, Region)| {
                Some(target) == position.map(Region::Parameter) && holder.parameter() != position
            };
            parameters.push(Variable {
                words: [word.clone(), theirs.unwrap_or(word.clone())],
                position,
                use_: position.and_then(|position| summary.uses.get(position)).cloned().unwrap_or_default(),
                precedent: position
                    .and_then(|own| precedents.get(&prototype.name, own))
                    .cloned()
                    .unwrap_or_default(),
                is_demanded: super::comments::is_demanded(&prototype.spelling.comment, &word),
                count: spelt.count,
                is_nonnull: spelt.is_nonnull,
                is_kept: summary.links.iter().any(is_kept),
                claims: corrections.iter().filter(is_about).map(|own| own.claim.clone()).collect(),
                ..Variable::new(if is_taken { format!("{word}_") } else { word.clone() }, "", ty)
            });
        }
        let mut subject = Self { prototype, id, summary, parameters, is_mismatched: defined.is_none() };
        subject.read_attributes();
        Some(subject)
    }

    fn read_attributes(&mut self) {
        for (name, arguments) in &self.prototype.spelling.attributes {
            let numbers = arguments.iter().filter_map(|number| number.parse::<usize>().ok()?.checked_sub(1));
            let listed: Vec<usize> = numbers.filter(|&index| index < self.parameters.len()).collect();
            match (name.as_str(), &listed[..]) {
                ("nonnull", []) => self.parameters.iter_mut().for_each(|own| own.is_nonnull = true),
                ("nonnull", _) => listed.iter().for_each(|&index| self.parameters[index].is_nonnull = true),
                ("access", &[pointer, length]) => {
                    self.parameters[pointer].count = Some(self.parameters[length].words[0].clone())
                }
                _ => {}
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.prototype.name
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.prototype.spelling.attributes.iter().any(|attribute| attribute.0 == name)
    }

    pub fn returned(&self) -> BTreeSet<Region> {
        self.summary.returned().collect()
    }

    /// Whether it may write or free the parameter's object, or one that this leads to.
    pub fn may_change(&self, parameter: &Variable) -> bool {
        let Summary { written, freed, .. } = &self.summary;
        parameter.position.is_none()
            || parameter
                .regions()
                .chain([Region::Unknown])
                .any(|region| written.contains(&region) || freed.contains(&region))
    }

    /// Whether nothing but the result leads to the blocks that it allocates.
    pub fn returns_own_block(&self) -> bool {
        let is_put_away =
            |&(holder, target): &(Region, Region)| target == Region::Fresh && holder.parameter().is_some();
        self.summary.returns_only_fresh() && !self.summary.links.iter().any(is_put_away)
    }

    /// Which results say that it has done its work.
    pub fn success(&self, declarations: &Declarations) -> Success {
        let (constants, failures) = (self.summary.returned_constants(), &self.summary.failures);
        let both = |condition| Success { surely: condition, perhaps: condition };
        match declarations.bare(self.prototype.signature.result) {
            CType::Pointer(_) => both("result"),
            CType::Integer { name, .. } if name == "_Bool" => {
                Success { surely: "result", perhaps: if failures.contains(&0) { "result" } else { "1" } }
            }
            CType::Integer { .. } if constants.len() < 2 => Success::default(),
            CType::Integer { .. } if constants.contains(&0) && constants.iter().any(|&code| code < 0) => {
                Success { surely: "result == 0", perhaps: "result >= 0" }
            }
            CType::Integer { .. } if constants.iter().any(|&code| code < 0) => both("result >= 0"),
            CType::Integer { .. } if failures.iter().eq([&0]) => both("result"),
            CType::Integer { .. } if !failures.is_empty() && !failures.contains(&0) => both("result == 0"),
            // A function that cannot fail for lack of memory mostly answers a question, or rejects its arguments.
            CType::Integer { .. } if constants.iter().eq([&0, &1]) => {
                Success { surely: "result", perhaps: "1" }
            }
            CType::Integer { .. } => Success { surely: "result == 0", perhaps: "1" },
            _ => Success::default(),
        }
    }
}
