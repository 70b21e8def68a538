//! Everything that one path has done so far. A clone shares all but the running frame.

use std::rc::Rc;

use cinch_ir::FunctionId;
use cinch_verdict::Location;

use crate::code::Code;
use crate::domain::Domain;
use crate::exec::Anchor;
use crate::given::Extent;
use crate::library::{Application, JumpTarget};
use crate::memory::object::Objects;
use crate::memory::trie::Trie;
use crate::value::{ObjectId, Value};

/// An instruction of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    function: FunctionId,
    position: u32,
}

pub(crate) struct Frame<D: Domain> {
    pub code: Rc<Code<D>>,
    /// The instruction to run next; in a caller, the call.
    pub position: u32,
    pub slots: Vec<Value<D>>,
    /// What `alloca` and variable-length arrays made, oldest first.
    pub allocations: Vec<ObjectId>,
    /// The object that holds what was passed to `...`.
    pub arguments: Option<ObjectId>,
    /// Where `longjmp` can land.
    pub jump_targets: Vec<JumpTarget>,
    /// The caller's call runs again after the return, as `exit` does after each handler.
    pub repeats_call: bool,
}

impl<D: Domain> Clone for Frame<D> {
    fn clone(&self) -> Self {
        Self {
            code: self.code.clone(),
            slots: self.slots.clone(),
            allocations: self.allocations.clone(),
            jump_targets: self.jump_targets.clone(),
            ..*self
        }
    }
}

impl<D: Domain> Frame<D> {
    pub fn new(code: Rc<Code<D>>) -> Self {
        let slots = vec![Value::BLANK; code.slot_count as usize];
        Self {
            code,
            position: 0,
            slots,
            allocations: Vec::new(),
            arguments: None,
            jump_targets: Vec::new(),
            repeats_call: false,
        }
    }

    pub fn location(&self) -> Location {
        Location { function: Some(self.code.function), place: self.code.places[self.position as usize] }
    }
}

struct Caller<D: Domain> {
    frame: Frame<D>,
    rest: Callers<D>,
}

/// The suspended frames, innermost first.
struct Callers<D: Domain>(Option<Rc<Caller<D>>>);

impl<D: Domain> Drop for Callers<D> {
    // Iterative, because the checked program may recurse millions of calls deep.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut caller) = next.and_then(Rc::into_inner) {
            next = caller.rest.0.take();
        }
    }
}

pub struct State<D: Domain> {
    pub(crate) frame: Frame<D>,
    callers: Callers<D>,
    pub(crate) objects: Objects<D>,
    /// How many instructions have run. A replay counts alike, so this names a moment of the path.
    pub(crate) steps: u64,
    /// How many numbered choices were made.
    pub(crate) choices: u32,
    /// What `atexit` registered and `exit` has not yet called, oldest first.
    pub(crate) exit_handlers: Vec<FunctionId>,
    pub(crate) applications: Rc<Vec<Application<D::Word>>>,
    pub(crate) extents: Rc<Vec<Extent<D::Word>>>,
    /// The step from which the next search for lost blocks is due.
    pub(crate) next_leak_search: u64,
    /// The number of tombstones at which the next sweep is due.
    pub(crate) next_sweep: u32,
    /// Earlier states at the heads of loops.
    pub(crate) anchors: Trie<Rc<Anchor<D>>>,
}

impl<D: Domain> Clone for State<D> {
    fn clone(&self) -> Self {
        Self {
            frame: self.frame.clone(),
            callers: Callers(self.callers.0.clone()),
            objects: self.objects.clone(),
            anchors: self.anchors.clone(),
            exit_handlers: self.exit_handlers.clone(),
            applications: self.applications.clone(),
            extents: self.extents.clone(),
            ..*self
        }
    }
}

impl<D: Domain> State<D> {
    pub(crate) fn new(frame: Frame<D>) -> Self {
        Self {
            frame,
            callers: Callers(None),
            objects: Objects::new(),
            steps: 0,
            choices: 0,
            exit_handlers: Vec::new(),
            applications: Rc::default(),
            extents: Rc::default(),
            next_leak_search: 0,
            next_sweep: 0,
            anchors: Trie::default(),
        }
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The name and the length of each input whose length is arbitrary.
    pub fn input_lengths(&self) -> impl Iterator<Item = (&str, D::Word)> {
        self.extents.iter().map(|extent| (&*extent.name, extent.length))
    }

    pub fn point(&self) -> Point {
        Point { function: self.frame.code.function, position: self.frame.position }
    }

    /// Where the user's code stands: in a library function, that is the call of it.
    pub fn location(&self) -> Location {
        self.frames().find(|frame| !frame.code.in_runtime).map_or(Location::NOWHERE, Frame::location)
    }

    /// Whether all but the objects and the running frame's slots is as in an earlier state of the path.
    pub(crate) fn has_surroundings_of(&self, earlier: &Self) -> bool {
        let callers = |state: &Self| state.callers.0.as_ref().map(Rc::as_ptr);
        let lengths =
            |state: &Self| (state.frame.jump_targets.len(), state.applications.len(), state.extents.len());
        self.point() == earlier.point()
            && callers(self) == callers(earlier)
            && lengths(self) == lengths(earlier)
            && (&self.frame.allocations, self.frame.arguments)
                == (&earlier.frame.allocations, earlier.frame.arguments)
            && self.exit_handlers == earlier.exit_handlers
    }

    /// The number under which a concrete run's probe counts this side of the branch here.
    pub fn edge(&self, side: bool) -> usize {
        self.frame.code.edge(self.frame.position, side) % crate::domain::EDGE_COUNT
    }

    pub fn is_at_branch(&self) -> bool {
        matches!(
            self.frame.code.instructions[self.frame.position as usize].opcode,
            crate::code::Opcode::Branch { .. }
        )
    }

    /// Innermost first.
    pub(crate) fn frames(&self) -> impl Iterator<Item = &Frame<D>> {
        let callers = std::iter::successors(self.callers.0.as_deref(), |caller| caller.rest.0.as_deref());
        std::iter::once(&self.frame).chain(callers.map(|caller| &caller.frame))
    }

    #[inline]
    pub(crate) fn push_frame(&mut self, callee: Frame<D>) {
        let frame = std::mem::replace(&mut self.frame, callee);
        let rest = Callers(self.callers.0.take());
        self.callers.0 = Some(Rc::new(Caller { frame, rest }));
    }

    /// Returns to the caller, and yields the frame that ran.
    #[inline]
    pub(crate) fn pop_frame(&mut self) -> Frame<D> {
        let caller = self.callers.0.take().expect("the start function never returns");
        let (frame, rest) = match Rc::try_unwrap(caller) {
            Ok(Caller { frame, rest }) => (frame, rest),
            Err(shared) => (shared.frame.clone(), Callers(shared.rest.0.clone())),
        };
        self.callers = rest;
        std::mem::replace(&mut self.frame, frame)
    }
}
