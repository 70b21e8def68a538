//! Translates one LLVM module into IR.

mod addresses;
mod arithmetic;
mod assembly;
mod calls;
mod checks;
mod constants;
mod control;
mod debug;
mod declarations;
mod function;
mod gaps;
mod guards;
mod intrinsics;
mod memory;
mod operations;
mod prototypes;
mod scopes;
mod start_up;
mod strict;
mod symbols;
mod tidy;
mod variadic;
mod wide;

use cinch_ir::{
    Block, Call, FunctionId, GlobalId, Linkage, Module, Operand, Place, Pointee, Symbol, Terminator, Type,
    ValueId, Warning,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub use declarations::read_declarations;
pub use prototypes::{PROBE_PREFIX, read_probes};
pub use start_up::{Rank, is_start_up_section};
pub use symbols::add_initializer_function;
pub use variadic::{MARKER as VA_ARG_MARKER, va_arg_definition};

use crate::read::{EntityId, ReadError, Reader, Shape, TypeId};

/// First-class aggregates are what a calling convention passes in registers, so they are small.
const MAX_SCALARS: usize = 1024;

/// One translated file, with what the linker needs beyond its module.
pub struct Unit {
    pub module: Module,
    pub tentative: FxHashSet<GlobalId>,
    /// Those that the source declares, in the order of their tables. The module has only the translation's own.
    pub constructors: Vec<(Rank, FunctionId)>,
    pub destructors: Vec<(Rank, FunctionId)>,
    /// The functions whose first parameter is the address of their result.
    pub returns_in_memory: FxHashSet<FunctionId>,
    /// Further names for definitions of this unit.
    pub aliases: Vec<(String, Linkage, Symbol)>,
    /// Functions with no body and no prototype in the debug information, each with the positions of its
    /// parameters that are pointers in C.
    pub unknown_prototypes: Vec<(FunctionId, Vec<usize>)>,
}

impl Unit {
    /// For a module that is empty, or linked already.
    pub fn of(module: Module) -> Self {
        Self {
            module,
            tentative: FxHashSet::default(),
            constructors: Vec::new(),
            destructors: Vec::new(),
            returns_in_memory: FxHashSet::default(),
            aliases: Vec::new(),
            unknown_prototypes: Vec::new(),
        }
    }
}

pub struct Context<'c> {
    /// The file that the user named.
    pub path: &'c str,
    pub origin: Origin,
    /// The functions that the program's other files define.
    pub defined_elsewhere: &'c FxHashSet<&'c str>,
    /// Whether the file is part of the C library, where every callee has a model.
    pub is_runtime: bool,
    /// Whether a function is the C library's by its name alone, however it is declared.
    pub library_by_name: bool,
    /// Whether inline assembly that only computes gives any values, and does not end the path.
    pub approximates_assembly: bool,
    /// Whether what `[static N]` and `nonnull` promise of a parameter is checked.
    pub checks_parameter_attributes: bool,
    /// Those among [`cinch_ir::Kind::STRICT`] whose checks are wanted.
    pub strict: cinch_ir::KindSet,
    /// Says whether the C file has a word in its own text. It is always true for LLVM input.
    pub may_spell: &'c dyn Fn(&str) -> bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Compiled here, with our flags.
    C,
    Text,
    Bitcode,
}

enum Failure {
    /// Ends the path, not the translation.
    Unsupported(String),
    Unreadable(ReadError),
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::Unreadable(error)
    }
}

type Lower<T> = Result<T, Failure>;

fn unsupported<T>(what: impl Into<String>) -> Lower<T> {
    Err(Failure::Unsupported(what.into()))
}

fn too_wide<T>() -> Lower<T> {
    unsupported("arithmetic on a number of over 128 bits")
}

/// The caller that knows the line fills it in.
fn malformed<T>(message: &str) -> Lower<T> {
    Err(Failure::Unreadable(ReadError { line: 0, message: message.to_owned() }))
}

struct Translator<'t> {
    reader: Reader<'t>,
    context: &'t Context<'t>,
    unit: Unit,
    debug: debug::Cache,
    /// By entity. Declarations and the compiler's own data get a symbol only when something uses them.
    symbols: Vec<Option<Symbol>>,
    /// The entities that have a symbol, in that order.
    declared: Vec<(EntityId, Symbol)>,
    /// Library functions that stand in for intrinsics and that the module does not declare.
    implied: FxHashMap<String, FunctionId>,
    /// The numbers that stand for the addresses of labels.
    labels: FxHashMap<&'t str, u128>,
    /// Whether the producer writes `noundef`, so that its absence means something.
    marks_scalars: bool,
}

pub fn lower<'t>(reader: Reader<'t>, context: &'t Context<'t>) -> Result<Unit, ReadError> {
    let unit = Unit::of(Module::new(reader.target));
    let mut translator = Translator::new(reader, context, unit);
    translator.translate_entities()?;
    translator.name_blind_spots();
    Ok(translator.unit)
}

impl<'t> Translator<'t> {
    fn new(reader: Reader<'t>, context: &'t Context<'t>, unit: Unit) -> Self {
        Self {
            unit,
            debug: debug::Cache::default(),
            symbols: vec![None; reader.entities.len()],
            declared: Vec::new(),
            implied: FxHashMap::default(),
            labels: FxHashMap::default(),
            marks_scalars: context.origin == Origin::C || reader.text.contains(" noundef "),
            reader,
            context,
        }
    }

    fn warn(&mut self, place: Option<Place>, message: String) {
        self.unit.module.warnings.push(Warning { place, message });
    }

    /// The scalars that make up a value, each with its offset.
    fn scalars(&self, ty: TypeId) -> Lower<smallvec::SmallVec<[(u64, Type); 2]>> {
        let types = &self.reader.types;
        let mut scalars = smallvec::SmallVec::new();
        let mut pending: smallvec::SmallVec<[_; 4]> = smallvec::smallvec![(0, ty)];
        let mut seen = 0;
        while let Some((offset, ty)) = pending.pop() {
            match *types.shape(ty) {
                Shape::Void => {}
                Shape::Scalar(scalar) => scalars.push((offset, scalar)),
                Shape::Exotic(bits) => return unsupported(format!("a {bits}-bit number")),
                Shape::Unsized => return unsupported("a value with no size"),
                Shape::Array { .. } | Shape::Vector { .. } | Shape::Record { .. } => {
                    seen += types.element_count(ty).min(u32::MAX.into());
                    if seen > MAX_SCALARS as u64 {
                        return unsupported("a very large value");
                    }
                    let elements = (0..types.element_count(ty)).rev().filter_map(|n| types.element(ty, n));
                    pending.extend(elements.map(|(start, element)| (offset + start, element)));
                }
            }
        }
        Ok(scalars)
    }

    fn scalar_types(&self, ty: TypeId) -> Lower<impl ExactSizeIterator<Item = Type> + use<>> {
        Ok(self.scalars(ty)?.into_iter().map(|scalar| scalar.1))
    }

    /// Also refuses vectors of bits, which memory packs more tightly than their elements' offsets say.
    fn stored_scalars(&self, ty: TypeId) -> Lower<smallvec::SmallVec<[(u64, Type); 2]>> {
        let types = &self.reader.types;
        match *types.shape(ty) {
            Shape::Vector { element, .. } if types.scalar(element) == Some(Type::BOOL) => {
                unsupported("a vector of bits in memory")
            }
            _ => self.scalars(ty),
        }
    }
}

fn block_ending_in(terminator: Terminator, terminator_place: Option<Place>) -> Block {
    Block { phis: Vec::new(), instructions: Vec::new(), terminator, terminator_place }
}

fn plain_call(callee: Operand, arguments: Vec<Operand>, results: Vec<ValueId>) -> Call {
    Call { results, callee, arguments, variadic: Vec::new(), pointee: Pointee::default() }
}

fn mask(bits: u128, width_bits: u32) -> u128 {
    bits & (u128::MAX >> (128 - width_bits))
}

fn signed(bits: u128, width_bits: u32) -> i128 {
    (bits << (128 - width_bits)) as i128 >> (128 - width_bits)
}
