//! The state of translating one function: its values, its locals and the block being written.

use cinch_ir::{
    BlockId, Body, Constant, FunctionId, Instruction, Local, LocalId, MemFlags, Op, Operand, SecondaryMap,
    Storage, Symbol, Type, ValueId,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::constants::Sum;
use super::debug::{Description, Location};
use super::guards::Instrumentation;
use super::{Lower, Translator, malformed, mask, signed, tidy, too_wide, unsupported};
use crate::read::{
    self, Annotations, EntityId, Name, NodeId, Operation, Signature, TypeId, Typed, Types, Value,
};

/// An LLVM value, split into its scalars.
pub type Scalars = SmallVec<[Operand; 1]>;

/// An integer of over 128 bits, with its least significant part first. What the last holds above the integer's width means nothing.
pub type Limbs = Vec<Operand>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Lifetime {
    #[default]
    Function,
    Block(NodeId),
    /// It belongs to some block, but lives as long as the function.
    Unknown,
    Marked,
}

#[derive(Clone)]
pub enum Slot {
    Unset,
    /// An `alloca` that nothing has used yet; stripped instrumentation leaves some unused for good.
    Reserved {
        size_bytes: u64,
        align_bytes: u32,
    },
    /// The address of a local.
    Local(LocalId),
    Scalars(Scalars),
    Wide(Limbs),
}

pub struct Builder<'f, 't> {
    pub translator: &'f mut Translator<'t>,
    pub source: &'f read::Body<'t>,
    pub instrumentation: &'f Instrumentation<'f, 't>,
    pub body: Body,
    /// By name.
    pub slots: Vec<Slot>,
    /// The debug variable and location that each `alloca` is declared with.
    declarations: FxHashMap<Name, (NodeId, Option<NodeId>)>,
    pub lifetimes: SecondaryMap<LocalId, Lifetime>,
    /// The inner block that declares each local.
    pub homes: SecondaryMap<LocalId, Option<NodeId>>,
    pub block: BlockId,
    /// Of the instruction that is being translated.
    pub position: usize,
    pub location: Location,
    /// The debug scope of each instruction, and then of the terminator.
    pub scopes: SecondaryMap<BlockId, Vec<Option<NodeId>>>,
    pub has_debug_information: bool,
    pub traits: read::Traits,
}

pub fn translate(translator: &mut Translator, entity: EntityId, id: FunctionId) -> Lower<()> {
    let (signature, source) = translator.reader.body(entity)?;
    let instrumentation = Instrumentation::find(&source, &translator.reader);
    let declarations = source.instructions.iter().filter_map(|instruction| match instruction.operation {
        Operation::Declare { address, variable } => {
            Some((address, (variable, instruction.annotations.debug)))
        }
        _ => None,
    });
    let place = translator.unit.module.functions[id].place;
    let mut builder = Builder {
        translator,
        source: &source,
        instrumentation: &instrumentation,
        body: Body::default(),
        slots: vec![Slot::Unset; source.spellings.len()],
        declarations: declarations.collect(),
        lifetimes: SecondaryMap::new(),
        homes: SecondaryMap::new(),
        block: BlockId::from_u32(0),
        position: 0,
        location: Location { place, scope: None },
        scopes: SecondaryMap::new(),
        has_debug_information: signature.annotations.debug.is_some(),
        traits: signature.annotations.traits,
    };
    for parameter in &builder.translator.unit.module.functions[id].parameters {
        builder.body.values.push(parameter.ty);
    }
    builder.translate_blocks(&signature)?;
    builder.bound_lifetimes();
    let mut body = builder.body;
    tidy::straighten(&mut body);
    translator.unit.module.functions[id].body = Some(body);
    Ok(())
}

/// Tells a variable from a temporary where there is no debug information for either: clang describes no
/// declaration that control cannot reach.
fn is_variable_name(spelling: &str) -> bool {
    let stem = spelling.trim_end_matches(|c: char| c.is_ascii_digit());
    !stem.contains(['.', '-'])
        && !matches!(stem, "" | "retval" | "tmp" | "coerce" | "saved_stack" | "varet" | "vaarg")
}

pub fn constant(ty: Type, bits: u128) -> Operand {
    let bits = if let Type::Int(width) = ty { mask(bits, width.into()) } else { bits };
    Operand::Constant(Constant::Bits(ty, bits))
}

pub fn unwritten(ty: Type) -> Operand {
    Operand::Constant(Constant::Unwritten(ty))
}

pub fn address_of(symbol: Symbol, offset: i64) -> Operand {
    Operand::Constant(Constant::Address { symbol, offset })
}

pub fn bits_of(operand: Operand) -> Option<u128> {
    match operand {
        Operand::Constant(Constant::Bits(_, bits)) => Some(bits),
        _ => None,
    }
}

impl<'t> Builder<'_, 't> {
    pub fn bind_parameters(&mut self, signature: &Signature) -> Lower<()> {
        signature.annotations.gaps.iter().for_each(|gap| self.emit(Op::Gap(gap.clone())));
        self.translator.scalars(signature.result)?;
        let mut values = (0..).map(|index| Operand::Value(ValueId::from_u32(index)));
        for (&(ty, attributes, _), &name) in signature.parameters.iter().zip(&self.source.parameters) {
            let scalars: Scalars = values.by_ref().take(self.translator.scalars(ty)?.len()).collect();
            let (Some(record), &[source]) = (attributes.by_value, &scalars[..]) else {
                self.check_parameter(name, &scalars, attributes)?;
                self.slots[name.0] = Slot::Scalars(scalars);
                continue;
            };
            let size_bytes = self.reserve(name, record, attributes.align_bytes);
            let target = self.scalar(&Typed { ty, value: Value::Local(name) })?;
            let (length, flags) = (self.size(size_bytes), MemFlags::PLAIN);
            self.emit(Op::Copy { target, source, length, target_flags: flags, source_flags: flags });
        }
        Ok(())
    }

    pub fn reserve(&mut self, name: Name, ty: TypeId, align_bytes: Option<u32>) -> u64 {
        let types = self.types();
        let size_bytes = types.size_bytes(ty);
        let align_bytes = align_bytes.unwrap_or(types.align_bytes(ty));
        self.slots[name.0] = Slot::Reserved { size_bytes, align_bytes };
        size_bytes
    }

    pub fn description(&mut self, name: Name) -> Description {
        let Some(&(variable, location)) = self.declarations.get(&name) else { return Description::default() };
        let description = self.translator.describe(variable);
        let exact = location.and_then(|location| self.translator.location(location).place);
        Description { place: exact.or(description.place), ..description }
    }

    /// The local whose address the value is, if it is one.
    pub fn local(&mut self, name: Name) -> Option<LocalId> {
        let (size_bytes, align_bytes) = match self.slots[name.0] {
            Slot::Local(local) => return Some(local),
            Slot::Reserved { size_bytes, align_bytes } => (size_bytes, align_bytes),
            Slot::Unset | Slot::Scalars(_) | Slot::Wide(_) => return None,
        };
        let mut description = self.description(name);
        let spelling = self.source.spellings[name.0];
        let is_skipped = !self.declarations.contains_key(&name)
            && self.has_debug_information
            && is_variable_name(spelling);
        if is_skipped {
            description.name = Some(spelling.into());
        } else if spelling.starts_with(".compoundliteral") {
            description.scope = self.location.scope;
        }
        let local = self.body.locals.push(Local {
            name: description.name,
            storage: Storage::Memory { size_bytes, align_bytes },
            ty: description.ty,
            place: description.place.or(self.location.place),
        });
        let block = description.scope.and_then(|scope| self.translator.block_of(scope));
        self.homes[local] = block;
        self.lifetimes[local] =
            if is_skipped { Lifetime::Unknown } else { block.map_or(Lifetime::Function, Lifetime::Block) };
        self.slots[name.0] = Slot::Local(local);
        Some(local)
    }

    pub fn emit(&mut self, op: Op) {
        self.body.blocks[self.block].instructions.push(Instruction { op, place: self.location.place });
        self.scopes[self.block].push(self.location.scope);
    }

    pub fn define(&mut self, ty: Type, op: impl FnOnce(ValueId) -> Op) -> Operand {
        let result = self.body.values.push(ty);
        self.emit(op(result));
        Operand::Value(result)
    }

    pub fn types(&self) -> &Types {
        &self.translator.reader.types
    }

    pub fn annotations(&self) -> &Annotations {
        &self.source.instructions[self.position].annotations
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        self.body.type_of(operand)
    }

    pub fn width_bits(&self, ty: Type) -> u32 {
        ty.width_bits(self.translator.reader.target)
    }

    pub fn size_type(&self) -> Type {
        self.translator.reader.target.size_type()
    }

    pub fn size(&self, size_bytes: u64) -> Operand {
        constant(self.size_type(), size_bytes.into())
    }

    pub fn scalar_type(&self, ty: TypeId) -> Lower<Type> {
        match self.translator.scalars(ty)?[..] {
            [(_, scalar)] => Ok(scalar),
            _ => unsupported("a vector where a scalar is usual"),
        }
    }

    pub fn scalar(&mut self, operand: &Typed<'t>) -> Lower<Operand> {
        match self.scalars(operand)?[..] {
            [scalar] => Ok(scalar),
            _ => unsupported("a vector where a scalar is usual"),
        }
    }

    pub fn each_scalar<'o>(
        &mut self,
        operands: impl IntoIterator<Item = &'o Typed<'t>>,
    ) -> Lower<Vec<Operand>>
    where
        't: 'o,
    {
        operands.into_iter().map(|operand| self.scalar(operand)).collect()
    }

    /// Emits whatever it takes to have the value here.
    pub fn scalars(&mut self, operand: &Typed<'t>) -> Lower<Scalars> {
        let scalars = match &operand.value {
            &Value::Local(name) => match (self.local(name), &self.slots[name.0]) {
                (Some(local), _) => {
                    smallvec![self.define(Type::Pointer, |result| Op::AddressOf { result, local })]
                }
                (None, Slot::Scalars(scalars)) => scalars.clone(),
                (None, Slot::Wide(_)) => return too_wide(),
                (None, _) => return malformed("a value is used where it is not defined"),
            },
            Value::Zero | Value::Undefined => {
                let is_zero = operand.value == Value::Zero;
                let fill = |ty| if is_zero { constant(ty, 0) } else { unwritten(ty) };
                self.translator.scalar_types(operand.ty)?.map(fill).collect()
            }
            Value::String(text) => {
                read::unescape(text).into_iter().map(|byte| constant(Type::Int(8), byte.into())).collect()
            }
            Value::Aggregate(elements) => {
                let parts = elements.iter().map(|element| self.scalars(element));
                parts.collect::<Lower<Vec<_>>>()?.into_iter().flatten().collect()
            }
            Value::Splat(element) => {
                smallvec![self.scalar(element)?; self.translator.scalars(operand.ty)?.len()]
            }
            Value::Unsupported(what) => return unsupported(*what),
            Value::Wide(_) => return too_wide(),
            Value::Barrier(_) | Value::Assembly(_) => return unsupported("inline assembly"),
            Value::Bits(_) | Value::Entity(_) | Value::Label(_) | Value::Expression(_) => {
                match (self.known(operand)?, &operand.value) {
                    (Some(known), _) => smallvec![self.confine_constant(operand, known)?],
                    (None, Value::Expression(operation)) => self.compute(operation, None)?,
                    (None, _) => return malformed("a constant does not match its type"),
                }
            }
        };
        // Everything downstream relies on operands having the types that the text states.
        if self.make_up(&scalars, operand.ty)? {
            Ok(scalars)
        } else {
            malformed("a value does not have the stated type")
        }
    }

    /// Whether these are the scalars of such a value.
    pub fn make_up(&self, scalars: &[Operand], ty: TypeId) -> Lower<bool> {
        let found = scalars.iter().map(|&scalar| self.type_of(scalar));
        Ok(match self.types().scalar(ty) {
            Some(scalar) => found.eq([scalar]),
            None => found.eq(self.translator.scalar_types(ty)?),
        })
    }

    /// The operand as an IR constant, if there is one for it.
    pub fn known(&mut self, operand: &Typed<'t>) -> Lower<Option<Operand>> {
        let ty = self.types().scalar(operand.ty);
        Ok(match self.translator.evaluate(operand)?.zip(ty) {
            Some((Sum { symbol: None, bits }, ty)) => Some(constant(ty, bits)),
            Some((Sum { symbol: Some(symbol), bits }, Type::Pointer)) => {
                Some(address_of(symbol, signed(bits, self.width_bits(Type::Pointer)) as i64))
            }
            _ => None,
        })
    }
}
