//! The objects that exist from the start, and the little that all states of an analysis share.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use cinch_ir::{
    EntityRef, FunctionId, Global, GlobalId, Kind, Linkage, Module, Piece, PrimaryMap, Symbol, holds_pointers,
};
use cinch_semantics::Semantics;
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layers::{Filler, Image};
use super::object::{Class, Nature, Object, Terminator};
use super::value::{ObjectId, Site, Target};

/// How often the text loads a pointer from each member, by the size of its struct and its offset there. It has every struct.
pub type MemberLoads = FxHashMap<i128, FxHashMap<i128, u32>>;

pub struct Statics<'s> {
    pub module: &'s Module,
    pub semantics: &'s Semantics,
    pub pointer_bits: u32,
    globals: PrimaryMap<GlobalId, OnceCell<Rc<Object>>>,
    /// These globals hold anything, unless a state says more.
    pub untracked: FixedBitSet,
    function: Rc<Object>,
    /// Those whose address may have become a number, in any state.
    pub escaped_functions: RefCell<BTreeSet<FunctionId>>,
    /// A pointer that could lead anywhere has been used, so nothing that follows can be trusted.
    pub has_lost_track: Cell<bool>,
    /// Those that have been seen to make many objects.
    pub folded_sites: RefCell<FxHashSet<Site>>,
    /// See [`crate::Precision::arrays_own`].
    pub arrays_own: bool,
    pub member_loads: &'s MemberLoads,
    /// Pointers that lead back in a list or a tree may be forgotten, and one has been.
    pub forgets_links: bool,
    pub has_forgotten_link: Cell<bool>,
}

/// Whether a run goes on past an invalid access, since it may yet call the error function.
pub fn survives(semantics: &Semantics) -> bool {
    semantics.policies.error_function().is_some() && semantics.excludes(Kind::InvalidDeref)
}

impl<'s> Statics<'s> {
    pub fn new(
        module: &'s Module,
        semantics: &'s Semantics,
        untracked: FixedBitSet,
        member_loads: &'s MemberLoads,
    ) -> Self {
        Self {
            member_loads,
            forgets_links: true,
            arrays_own: false,
            has_forgotten_link: Cell::new(false),
            untracked,
            module,
            semantics,
            pointer_bits: module.target.pointer_bits(),
            globals: module.globals.keys().map(|_| OnceCell::new()).collect(),
            function: Rc::new(Object {
                is_changed: false,
                ..Object::new(Nature::of(Class::Opaque, 1), 1.into(), Filler::Zero)
            }),
            escaped_functions: RefCell::default(),
            folded_sites: RefCell::default(),
            has_lost_track: Cell::new(false),
        }
    }

    pub fn lose_track(&self) {
        self.has_lost_track.set(true);
    }

    pub fn pointer_bytes(&self) -> i128 {
        (self.pointer_bits / 8).into()
    }

    /// What a new object holds.
    pub fn unwritten(&self) -> Filler {
        Filler::Any { may_be_unwritten: self.semantics.checks(Kind::Uninitialized) }
    }

    /// Absent for a weak symbol that nothing defines, whose address is null.
    pub fn object_of(&self, symbol: Symbol) -> Option<ObjectId> {
        let (id, linkage, is_defined) = match symbol {
            Symbol::Global(id) => (
                ObjectId::Global(id),
                self.module.globals[id].linkage,
                self.module.globals[id].initializer.is_some(),
            ),
            Symbol::Function(id) => (
                ObjectId::Function(id),
                self.module.functions[id].linkage,
                self.module.functions[id].body.is_some(),
            ),
        };
        (linkage != Linkage::Weak || is_defined).then_some(id)
    }

    /// As it is in a state that lacks it.
    pub fn object(&self, id: ObjectId) -> Option<&Rc<Object>> {
        match id {
            ObjectId::Global(global) => {
                Some(self.globals[global].get_or_init(|| Rc::new(self.first_state_of(global))))
            }
            ObjectId::Function(_) => Some(&self.function),
            _ => None,
        }
    }

    /// Its size, if it seems to be a block with links to others.
    pub fn node_size(&self, object: &Object) -> Option<i128> {
        let is_block = matches!(object.nature.class, Class::Heap | Class::Given);
        object
            .size
            .as_constant()
            .filter(|size| is_block && self.member_loads.get(size).is_some_and(|loads| !loads.is_empty()))
    }

    pub fn is_untracked(&self, id: ObjectId) -> bool {
        matches!(id, ObjectId::Global(global) if self.untracked.contains(global.index()))
    }

    fn first_state_of(&self, id: GlobalId) -> Object {
        let (global, is_untracked) = (&self.module.globals[id], self.untracked.contains(id.index()));
        let nature = Nature {
            is_read_only: global.read_only,
            may_hold_pointers: global.ty.is_some_and(|ty| holds_pointers(self.module, ty)),
            is_volatile: global.is_written_outside,
            ..Nature::of(
                if global.size_bytes.is_some() { Class::Static } else { Class::Opaque },
                global.align_bytes,
            )
        };
        let (size, image) = (
            global.size_bytes.unwrap_or(1),
            self.image_of(global).filter(|_| !is_untracked || global.read_only),
        );
        let terminator = image
            .as_ref()
            .filter(|image| {
                size > 0 && image.addresses.is_empty() && image.bits_at((size - 1).into(), 1) == 0
            })
            .map(|image| {
                let is_first = image.bytes.iter().take_while(|&&byte| byte != 0).count() as u64 == size - 1;
                Terminator { offset: i128::from(size - 1).into(), is_first }
            });
        let filler = match image {
            None => Filler::Any { may_be_unwritten: false },
            Some(image) if image.bytes.is_empty() => Filler::Zero,
            Some(image) => Filler::Initial(Rc::new(image), 0),
        };
        let mut object = Object { is_changed: false, ..Object::new(nature, i128::from(size).into(), filler) };
        object.contents.terminators.extend(terminator.filter(|_| size > 8 || global.read_only));
        // Otherwise a write through a number could leave it unwritten.
        object.has_escaped = is_untracked && !self.unwritten().may_be_unwritten();
        object
    }

    fn image_of(&self, global: &Global) -> Option<Image> {
        let mut image = Image { pointer_bytes: self.pointer_bytes(), ..Image::default() };
        for (offset, piece) in &global.initializer.as_ref()?.pieces {
            image.bytes.resize(*offset as usize, 0);
            match *piece {
                Piece::Bytes(ref bytes) => image.bytes.extend(bytes),
                Piece::Address { symbol, offset: distance } => {
                    image.addresses.extend(
                        self.object_of(symbol)
                            .map(|id| ((*offset).into(), Target::Object(id), distance.into())),
                    );
                    image.bytes.extend(&distance.to_le_bytes()[..self.pointer_bytes() as usize]);
                }
            }
        }
        Some(image)
    }
}
