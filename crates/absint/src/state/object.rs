//! An abstract object: its size, its life, and what is known of its bytes.

use std::rc::Rc;

use cinch_ir::{ArgType, FunctionId};
use cinch_polyhedra::Affine;
use smallvec::SmallVec;

use super::element::Element;
use super::layers::{ENDLESS, Filler, Layers};
use super::value::{Site, Target, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Static,
    Stack,
    Heap,
    /// The entry's caller owns it, but the entry may free it.
    Given,
    Library,
    /// Only `va_arg` reads it.
    Arguments,
    /// A function, or memory with no model.
    Opaque,
    /// It was given against a guessed precondition, so a run that touches it does not count.
    Untouchable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Alive,
    Ended,
    Either,
}

/// The elements from `start` up to `end`, which may be none.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub start: Affine,
    pub end: Affine,
    pub stride: i128,
    pub element: Element,
    /// Each element has the bits of a number from the low end of its range up to this.
    pub limit: Option<Affine>,
}

/// A byte that is zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Terminator {
    pub offset: Affine,
    /// No byte before it is zero.
    pub is_first: bool,
}

/// The layers describe every byte. The rest are further facts about places that depend on symbols.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    pub layers: Layers,
    pub segments: Vec<Segment>,
    /// What was lately read or written, oldest first.
    pub recent: Vec<(Affine, Value)>,
    /// The oldest that is known, and the newest. In a summary an offset counts from the end.
    pub terminators: SmallVec<[Terminator; 1]>,
}

/// The list that [`Target::Path`] leads through before it comes to an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Approach {
    /// Where each pointer of the list points, within its object.
    pub offset: u32,
    /// Absent while the list is certainly empty.
    pub nodes: Option<Nodes>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Nodes {
    pub site: Site,
    /// Where a node has the pointer to the next.
    pub link: i128,
    pub summary: Rc<Object>,
}

/// What never changes of an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Nature {
    pub class: Class,
    pub is_read_only: bool,
    pub align_bytes: u32,
    /// As far as its type tells.
    pub may_hold_pointers: bool,
    /// Something outside the run can change it.
    pub is_volatile: bool,
    /// The function whose return ends it, and how many such objects that had before, if that is known.
    pub frame: Option<(FunctionId, Option<u32>)>,
    /// How the entry was given it.
    pub given: Option<Site>,
    /// In the arguments of a variadic call, what each is.
    pub arguments: Option<Rc<[ArgType]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub nature: Rc<Nature>,
    /// In a summary, the least.
    pub size: Affine,
    /// In a summary, the greatest size.
    pub most_bytes: i128,
    pub life: Life,
    pub contents: Contents,
    pub approach: Option<Approach>,
    /// Its address may have become a number. Then so may those of all that it points to.
    pub has_escaped: bool,
    /// It may have been made read-only.
    pub is_protected: bool,
    /// The callers keep it from leaking.
    pub is_held: bool,
    /// What it points to cannot leak while it is held. That is not so if it may not exist where those do.
    pub is_holder: bool,
    /// It may differ from what it was when the function that is being summarised was called.
    pub is_changed: bool,
}

impl Nature {
    pub fn of(class: Class, align_bytes: u32) -> Self {
        Self {
            class,
            is_read_only: false,
            align_bytes,
            may_hold_pointers: true,
            is_volatile: false,
            frame: None,
            given: None,
            arguments: None,
        }
    }
}

impl Segment {
    pub fn size(&self) -> i128 {
        (self.element.width() / 8).into()
    }

    pub fn is_dense(&self) -> bool {
        self.stride == self.size()
    }
}

impl Contents {
    pub fn of(filler: Filler) -> Self {
        Self {
            layers: Layers::of(filler),
            segments: Vec::new(),
            recent: Vec::new(),
            terminators: SmallVec::new(),
        }
    }
}

/// Writes each walk once, for shared and for mutable references.
macro_rules! walks {
    ($values:ident, $elements:ident, $forms:ident, $iter:ident $(, $mutable:tt)?) => {
        impl Object {
            pub fn $values(&$($mutable)? self) -> impl Iterator<Item = &$($mutable)? Value> {
                let Contents { layers, recent, segments: _, terminators: _ } = &$($mutable)? self.contents;
                layers.cells.$iter().map(|(_, value)| value).chain(recent.$iter().map(|(_, value)| value))
            }

            /// Without those of the approach.
            pub fn $elements(&$($mutable)? self) -> impl Iterator<Item = &$($mutable)? Element> {
                let Contents { layers, segments, recent: _, terminators: _ } = &$($mutable)? self.contents;
                let lanes = layers.lanes.$iter().map(|lane| &$($mutable)? lane.element);
                lanes.chain(segments.$iter().map(|segment| &$($mutable)? segment.element))
            }

            pub fn $forms(&$($mutable)? self, visit: &mut impl FnMut(&$($mutable)? Affine)) {
                let Contents { layers, segments, recent, terminators } = &$($mutable)? self.contents;
                visit(&$($mutable)? self.size);
                layers.cells.$iter().for_each(|(_, value)| value.$forms().for_each(&mut *visit));
                for (offset, value) in recent {
                    std::iter::once(offset).chain(value.$forms()).for_each(&mut *visit);
                }
                for Segment { start, end, limit, stride: _, element: _ } in segments {
                    [start, end].into_iter().chain(limit).for_each(&mut *visit);
                }
                terminators.$iter().for_each(|terminator| visit(&$($mutable)? terminator.offset));
            }
        }
    };
}
walks!(values, elements, forms, iter);
walks!(values_mut, elements_mut, forms_mut, iter_mut, mut);

impl Object {
    pub fn new(nature: Nature, size: Affine, filler: Filler) -> Self {
        let contents = Contents::of(filler);
        Self {
            nature: Rc::new(nature),
            size,
            most_bytes: 0,
            life: Life::Alive,
            contents,
            approach: None,
            has_escaped: false,
            is_protected: false,
            is_held: false,
            is_holder: true,
            is_changed: true,
        }
    }

    pub fn may_leak(&self) -> bool {
        self.nature.class == Class::Heap && self.life != Life::Ended
    }

    pub fn nodes(&self) -> Option<&Nodes> {
        self.approach.as_ref()?.nodes.as_ref()
    }

    /// Of the pointers in its own bytes.
    pub fn own_targets(&self) -> impl Iterator<Item = Target> {
        let Contents { layers, segments, recent, terminators: _ } = &self.contents;
        let in_segments = segments.iter().flat_map(|segment| segment.element.targets.iter().copied());
        layers
            .targets_in(0, ENDLESS)
            .chain(in_segments)
            .chain(recent.iter().flat_map(|known| known.1.pointees()))
    }

    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.own_targets().chain(self.nodes().into_iter().flat_map(|nodes| nodes.summary.own_targets()))
    }
}
