//! What a register or a memory cell holds: a number, or an offset into one of some objects.

use std::rc::Rc;

use cinch_ir::{CompareOp, FunctionId, GlobalId, LocalId};
use cinch_polyhedra::Affine;
use smallvec::{SmallVec, smallvec};

/// A place that makes objects, with the calls of wrappers that lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site(pub u32);

/// The name of an object within one state. Any naming is sound, but a join pairs objects by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ObjectId {
    Global(GlobalId),
    Function(FunctionId),
    Local(FunctionId, LocalId),
    /// What the `setjmp` buffers of a running function point to.
    Frame(FunctionId),
    /// One that a caller made, by the order in which the arguments reach it.
    Outer(u32),
    OuterShared(u32),
    Single(Site, u32),
    /// Any number of objects, which any number of pointers lead to.
    Shared(Site),
    /// Any number of objects, each with one pointer to it, at this offset.
    Pool(Site, u32),
}

impl ObjectId {
    pub fn is_summary(self) -> bool {
        matches!(self, Self::OuterShared(_) | Self::Shared(_) | Self::Pool(..))
    }

    pub fn is_static(self) -> bool {
        matches!(self, Self::Global(_) | Self::Function(_))
    }

    pub fn is_outer(self) -> bool {
        matches!(self, Self::Outer(_) | Self::OuterShared(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Null,
    /// Any number, which can be the address of an object that has escaped.
    Number,
    /// An object that has ended.
    Dangling,
    /// Anything at all. The analysis cannot go on past its use.
    Forgotten,
    Object(ObjectId),
    /// The only pointer to a member of this pool.
    Owned(ObjectId),
    /// The only pointer to a list, perhaps empty, that ends in this object.
    Path(ObjectId),
    /// A pointer that the entry was given, and that has no object until it is read.
    Unbuilt(Site),
}

pub type Targets = SmallVec<[Target; 3]>;

impl Target {
    /// Such a pointer stands for the objects behind it, so it cannot be copied. Only memory holds it.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Owned(_) | Self::Path(_) | Self::Unbuilt(_))
    }

    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(id) | Self::Owned(id) | Self::Path(id) => Some(id),
            Self::Null | Self::Number | Self::Dangling | Self::Forgotten | Self::Unbuilt(_) => None,
        }
    }

    /// Whether the bits of the value are an offset that matters.
    pub fn has_offset(self) -> bool {
        matches!(self, Self::Object(_) | Self::Unbuilt(_))
    }

    #[must_use]
    pub fn renamed(self, name_of: impl Fn(ObjectId) -> ObjectId) -> Self {
        match self {
            Self::Object(id) => Self::Object(name_of(id)),
            Self::Owned(id) => Self::Owned(name_of(id)),
            Self::Path(id) => Self::Path(name_of(id)),
            Self::Null | Self::Number | Self::Dangling | Self::Forgotten | Self::Unbuilt(_) => self,
        }
    }
}

pub fn in_order(targets: impl IntoIterator<Item = Target>) -> Targets {
    let mut targets: Targets = targets.into_iter().collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Values with the same number have the same target.
    pub number: u32,
    /// Ascending.
    pub targets: Targets,
    /// If one of these objects is alive, it is the target.
    pub sure: SmallVec<[ObjectId; 1]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "nearly all are comparisons, and each is behind an `Rc`")]
pub enum Test {
    Compare(CompareOp, Value, Value),
    Not(Rc<Test>),
    And(Rc<Test>, Rc<Test>),
    Or(Rc<Test>, Rc<Test>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Base {
    /// The bits are the value.
    Number,
    /// Any bits: a float, an integer of over 64 bits, or bytes that have no symbol yet.
    Any,
    Object(ObjectId),
    Choice(Rc<Choice>),
    /// One if the test holds, and else zero. Only a temporary holds it, and not past its block or a call.
    Test(Rc<Test>),
}

/// The member array that a pointer is confined to. It may be confined more tightly than the interpreter's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Member {
    Whole,
    Within(Rc<(Affine, u64)>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// Only its low `width` bits count.
    pub bits: Affine,
    pub base: Base,
    pub member: Member,
    /// The interpreter confines it to just that member too.
    pub is_member_exact: bool,
    pub width: u8,
    pub may_be_unwritten: bool,
    /// If the target is null, something may have been added to it.
    pub is_moved: bool,
    /// In memory, it is a flag or a state, whose values are worth keeping apart.
    pub is_flag: bool,
}

impl Value {
    pub fn new(width: u32, base: Base, bits: Affine) -> Self {
        Self {
            bits,
            base,
            member: Member::Whole,
            is_member_exact: false,
            width: width as u8,
            may_be_unwritten: false,
            is_moved: false,
            is_flag: false,
        }
    }

    pub fn number(width: u32, bits: impl Into<Affine>) -> Self {
        Self::new(width, Base::Number, bits.into())
    }

    /// Wide constants are mostly small and signed, and narrow ones are mostly bytes.
    pub fn constant(width: u32, bits: u128) -> Self {
        match width {
            ..32 => Self::number(width, (bits & ((1 << width) - 1)) as i128),
            32..=64 => Self::number(width, (bits << (128 - width)) as i128 >> (128 - width)),
            _ => Self::any(width),
        }
    }

    pub fn any(width: u32) -> Self {
        Self::new(width, Base::Any, Affine::default())
    }

    pub fn test(width: u32, test: Rc<Test>) -> Self {
        Self::new(width, Base::Test(test), Affine::default())
    }

    pub fn width(&self) -> u32 {
        self.width.into()
    }

    #[must_use]
    pub fn unwritten_if(mut self, may_be_unwritten: bool) -> Self {
        self.may_be_unwritten |= may_be_unwritten;
        self
    }

    /// The bits of a constant.
    pub fn as_constant(&self) -> Option<u128> {
        let bits = self.bits.as_constant().filter(|_| self.base == Base::Number)?;
        Some(bits as u128 & ((1 << self.width) - 1))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.base, Base::Object(_) | Base::Choice(_))
    }

    /// Those of a pointer, and none for a number.
    pub fn pointees(&self) -> Targets {
        match &self.base {
            Base::Object(id) => smallvec![Target::Object(*id)],
            Base::Choice(choice) => choice.targets.clone(),
            Base::Number | Base::Any | Base::Test(_) => Targets::new(),
        }
    }

    pub fn has_target(&self, is_wanted: impl Fn(Target) -> bool) -> bool {
        match &self.base {
            Base::Object(id) => is_wanted(Target::Object(*id)),
            Base::Choice(choice) => choice.targets.iter().any(|&target| is_wanted(target)),
            Base::Number | Base::Any | Base::Test(_) => false,
        }
    }

    /// The same, with a number as a pointer to no object.
    pub fn targets(&self) -> Targets {
        match self.as_constant() {
            _ if self.is_pointer() => self.pointees(),
            Some(0) => smallvec![Target::Null],
            _ => smallvec![Target::Number],
        }
    }

    /// Whether it leads to the object whenever that is alive.
    pub fn is_sure_of(&self, id: ObjectId) -> bool {
        match &self.base {
            Base::Object(own) => *own == id,
            Base::Choice(choice) => choice.targets[..] == [Target::Path(id)] || choice.sure.contains(&id),
            Base::Number | Base::Any | Base::Test(_) => false,
        }
    }

    /// Keeps the offset. `number` is that of the choice, if it is one.
    pub fn set_targets(&mut self, targets: Targets, sure: &[ObjectId], number: u32) {
        if !targets.iter().any(|target| target.has_offset()) {
            (self.bits, self.member, self.is_member_exact) = (Affine::default(), Member::Whole, false);
        }
        self.is_moved &= targets.contains(&Target::Null);
        self.base = match targets[..] {
            [Target::Object(id)] if !id.is_summary() => Base::Object(id),
            [Target::Null] if !self.is_moved => Base::Number,
            _ => {
                let is_target = |id: &ObjectId| {
                    !id.is_summary() && targets.iter().any(|target| target.object() == Some(*id))
                };
                let sure = sure.iter().copied().filter(is_target).collect();
                Base::Choice(Rc::new(Choice { number, targets, sure }))
            }
        };
    }

    pub fn forms(&self) -> impl Iterator<Item = &Affine> {
        let start = if let Member::Within(bounds) = &self.member { Some(&bounds.0) } else { None };
        std::iter::once(&self.bits).chain(start)
    }

    pub fn forms_mut(&mut self) -> impl Iterator<Item = &mut Affine> {
        let start = match &mut self.member {
            Member::Within(bounds) if bounds.0.as_constant().is_none() => Some(&mut Rc::make_mut(bounds).0),
            _ => None,
        };
        std::iter::once(&mut self.bits).chain(start)
    }
}
