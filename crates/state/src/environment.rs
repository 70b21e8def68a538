//! What a path has that belongs to no thread and no object.

use std::rc::Rc;

use cinch_ir::{EntityRef, FunctionId};
use cinch_memory::{Encoder, Purpose};
use cinch_values::Domain;
use cinch_verdict::Location;

/// A clone shares the lists that only grow.
#[derive(Clone)]
pub struct Environment<Word> {
    /// What `atexit` registered and `exit` has not yet called, oldest first.
    pub exit_handlers: Vec<FunctionId>,
    pub applications: Rc<Vec<Application<Word>>>,
    /// The length of each input for which that is arbitrary.
    pub extents: Rc<Vec<Word>>,
    /// The program has been told the number of an object, so objects cannot be renumbered.
    pub has_shown_object_ids: bool,
    /// The invalid access after which the path has gone on.
    pub invalid_access_at: Option<Location>,
}

impl<Word: Copy> Environment<Word> {
    pub(crate) fn new() -> Self {
        let (exit_handlers, applications, extents) = Default::default();
        Self { exit_handlers, applications, extents, has_shown_object_ids: false, invalid_access_at: None }
    }

    pub(crate) fn encode<D: Domain<Word = Word>>(&self, out: &mut impl Encoder<D>) {
        // The lengths that still matter are also the sizes of objects.
        let Self { exit_handlers, applications, extents: _, has_shown_object_ids, invalid_access_at } = self;
        out.flags([*has_shown_object_ids, invalid_access_at.is_some()]);
        out.number(exit_handlers.len());
        exit_handlers.iter().for_each(|handler| out.number(handler.index()));
        out.number(applications.len());
        for Application { function, arguments, result } in applications.iter() {
            [function.0.index(), function.1, arguments.len()].into_iter().for_each(|part| out.number(part));
            for &(width, word) in arguments.iter().chain([result]) {
                out.number(width);
                out.word(word);
            }
        }
    }

    pub(crate) fn agrees_with(&self, other: &Self, purpose: Purpose) -> bool {
        let Self { exit_handlers, applications, extents, has_shown_object_ids, invalid_access_at } = self;
        let is_same = (exit_handlers, extents.len()) == (&other.exit_handlers, other.extents.len())
            && Rc::ptr_eq(applications, &other.applications)
            && invalid_access_at.is_some() == other.invalid_access_at.is_some();
        match purpose {
            Purpose::Revisit | Purpose::Merge(_) => is_same,
            // Numbers that were shown in one iteration would be shown again in the next.
            Purpose::Havoc => is_same && !has_shown_object_ids,
            // The grammar keeps the handlers. To forget the rest only allows more.
            Purpose::Fold => !has_shown_object_ids,
        }
    }

    pub(crate) fn join(&mut self, other: &Self) {
        let Self {
            has_shown_object_ids,
            exit_handlers: _,
            applications: _,
            extents: _,
            invalid_access_at: _,
        } = self;
        *has_shown_object_ids |= other.has_shown_object_ids;
    }
}

/// An earlier call of a function of which only this is known: equal arguments give equal results.
#[derive(Clone)]
pub struct Application<Word> {
    /// The callee, and which of the functions that it stands for.
    pub function: (FunctionId, usize),
    pub arguments: Vec<(u32, Word)>,
    pub result: (u32, Word),
}
