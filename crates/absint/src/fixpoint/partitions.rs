//! Trace partitioning by value: states stay apart if they differ in a flag, in where a pointer leads, or in their blocks.

use std::hash::BuildHasher;

use cinch_polyhedra::Widening;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::layout::Layout;
use crate::state::object::Life;
use crate::state::value::{Base, ObjectId, Target, Value};
use crate::state::{Slot, State};

/// States that differ in the first of these should be joined last.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Mark {
    coarse: u64,
    fine: u64,
}

/// The coarse marks of numbers lie below this.
const POINTER: u64 = 4;

#[derive(Clone, PartialEq, Eq)]
pub struct Key {
    marks: Vec<(Slot, Mark)>,
    heap: u64,
    /// The nodes of lists and trees, and the buffers of structs. To join across this mostly loses who owns what.
    structure: u64,
    has_folded_nodes: bool,
    /// The flags in memory.
    states: u64,
    /// For each number, how much is known of it. Joining states that agree in this keeps the most equations.
    shapes: Vec<u8>,
}

fn mark_of(value: &Value, state: &State) -> Mark {
    let hash = |target: &[Target]| FxBuildHasher.hash_one(target);
    match &value.base {
        Base::Object(_) | Base::Choice(_) => Mark {
            coarse: POINTER + u64::from(value.has_target(|target| target == Target::Null)),
            fine: hash(&value.pointees()),
        },
        Base::Number => match value.as_constant() {
            Some(0) => Mark { coarse: 0, fine: 0 },
            // Beyond the first few, a negative code only tells which error it was.
            Some(bits) if value.width > 8 && bits >> (value.width - 1) == 1 => Mark {
                coarse: 1,
                fine: Some(value.bits.constant as u64).filter(|_| value.bits.constant > -16).unwrap_or(0),
            },
            Some(bits) => Mark { coarse: 2, fine: bits as u64 },
            None => {
                Mark { coarse: if state.numbers.rough_bounds(&value.bits).high < 0 { 1 } else { 3 }, fine: 0 }
            }
        },
        Base::Any | Base::Test(_) => Mark { coarse: 3, fine: 0 },
    }
}

impl Key {
    /// For a tidy state. With no layout, the function has returned.
    pub fn of(state: &State, layout: Option<&Layout>) -> Self {
        let slots = layout.into_iter().flat_map(|layout| {
            let counts = |(slot, value): &&(Slot, Value)| {
                value.is_pointer()
                    || layout.flags.contains(*slot as usize)
                    || *slot >= layout.first_temporary && value.as_constant().is_some()
            };
            state.frame().iter().filter(counts).map(|(slot, value)| (*slot, value))
        });
        let carried = (Slot::MAX - state.carried.len() as Slot..Slot::MAX).zip(&state.carried);
        let blocks =
            state.objects.iter().filter(|known| matches!(known.0, ObjectId::Single(..) | ObjectId::Outer(_)));
        let heap = blocks
            .filter(|known| known.1.life != Life::Ended)
            .fold(0u64, |all, known| all.wrapping_add(FxBuildHasher.hash_one(known.0)));
        let flags = state.objects.iter().flat_map(|(id, object)| {
            object
                .contents
                .layers
                .cells
                .iter()
                .filter(|cell| cell.1.is_flag)
                .map(move |cell| (id, cell.0, cell.1.as_constant()))
        });
        let states = flags
            .filter(|flag| flag.2 != Some(0))
            .fold(0u64, |all, flag| all.wrapping_add(FxBuildHasher.hash_one(flag)));
        // Blocks with headers of different sizes have different layouts.
        let owns = state.statics.arrays_own;
        let handed_on = state
            .objects
            .iter()
            .flat_map(|known| known.1.contents.recent.iter().map(|known| &known.1))
            .chain(&state.carried)
            .chain(layout.filter(|_| owns).into_iter().flat_map(|layout| {
                state.frame().iter().filter(|slot| layout.is_fixed(slot.0)).map(|slot| &slot.1)
            }));
        let offsets = handed_on
            .filter(|value| matches!(value.base, Base::Object(ObjectId::Single(..))))
            .filter_map(|value| value.bits.as_constant());
        let offsets = offsets.fold(0u64, |all, offset| all.wrapping_add(offset as u64));
        let heap = heap.wrapping_add(offsets);
        let in_library = layout.filter(|layout| state.statics.module.functions[layout.function].in_runtime);
        let positions = in_library.into_iter().flat_map(|_| state.text_positions());
        let heap = positions.fold(heap, |all, own| all.wrapping_add(FxBuildHasher.hash_one(own)));
        let structure = state
            .nodes()
            .fold(if owns { offsets } else { 0 }, |all, node| all.wrapping_add(FxBuildHasher.hash_one(node)));
        let structure =
            state.buffers().fold(structure, |all, own| all.wrapping_add(FxBuildHasher.hash_one(own)));
        Self {
            structure,
            has_folded_nodes: state.has_folded_nodes(),
            states,
            shapes: Vec::new(),
            marks: slots.chain(carried).map(|(slot, value)| (slot, mark_of(value, state))).collect(),
            heap,
        }
    }

    fn with_shapes(self, state: &State) -> Self {
        let cells = state
            .objects
            .iter()
            .flat_map(|known| &known.1.contents.layers.cells)
            .map(|cell| &cell.1)
            .filter(|value| value.width > 8);
        let shape = |value: &Value| {
            let bounds = state.numbers.rough_bounds(&value.bits);
            let breadth = [0, 8, 256].into_iter().filter(|&most| bounds.high - bounds.low > most).count();
            2 * breadth as u8 + u8::from(value.bits.stride() == 1)
        };
        Self { shapes: state.variables().chain(cells).map(shape).collect(), ..self }
    }

    pub fn distance(&self, other: &Self) -> usize {
        let from = |own: &Self, other: &Self| -> usize {
            let cost = |(slot, mark): &(Slot, Mark)| match other
                .marks
                .binary_search_by_key(slot, |known| known.0)
                .map(|at| other.marks[at].1)
            {
                Ok(theirs) if theirs == *mark => 0,
                // Pointers to different objects would share one offset.
                Ok(theirs) if theirs.coarse == mark.coarse => {
                    if mark.coarse >= POINTER {
                        3
                    } else {
                        1
                    }
                }
                Ok(_) => 4,
                Err(_) => 8,
            };
            own.marks.iter().map(cost).sum()
        };
        let major = from(self, other)
            + from(other, self)
            + 12 * usize::from(self.heap != other.heap)
            + 200 * usize::from(self.structure != other.structure)
            + 3 * usize::from(self.states != other.states);
        let minor =
            self.shapes.iter().zip(&other.shapes).map(|(own, other)| usize::from(own.abs_diff(*other)));
        16 * major + minor.sum::<usize>()
    }
}

/// How many partitions there may be among these keys. Each further structure gets one on top.
pub fn allowance<'k>(keys: impl Iterator<Item = &'k Key> + Clone, partitions: usize) -> usize {
    const MOST_STRUCTURES: usize = 16;
    const LEAST_FOR_TREES: usize = 8;
    let partitions = if keys.clone().any(|key| key.has_folded_nodes) {
        partitions.max(LEAST_FOR_TREES)
    } else {
        partitions
    };
    let structures: FxHashSet<u64> = keys.map(|key| key.structure).collect();
    partitions + structures.len().clamp(1, MOST_STRUCTURES) - 1
}

/// Joins states until at most `paths` are left, or else at most `partitions` that all differ in their keys.
pub fn merge<'s>(
    mut states: Vec<State<'s>>,
    layout: Option<&Layout>,
    paths: usize,
    partitions: usize,
) -> Vec<State<'s>> {
    if states.len() <= paths.max(1) {
        return states;
    }
    let mut groups: Vec<(Key, Vec<State>)> = Vec::new();
    for mut state in states.drain(..) {
        state.tidy();
        let key = Key::of(&state, layout);
        let key = if paths > 1 { key.with_shapes(&state) } else { key };
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(state),
            None => groups.push((key, vec![state])),
        }
    }
    let major: Vec<usize> = groups
        .iter()
        .map(|group| {
            groups
                .iter()
                .position(|first| {
                    (&first.0.marks, first.0.heap, first.0.states)
                        == (&group.0.marks, group.0.heap, group.0.states)
                })
                .unwrap_or(0)
        })
        .collect();
    let distinct = major.iter().enumerate().filter(|(at, first)| at == *first).count();
    let allowed = allowance(groups.iter().map(|group| &group.0), partitions);
    let most = distinct.min(allowed).max(paths);
    while groups.len() > most {
        // Only the latest are compared with all, which keeps this quadratic.
        let compared = if allowed > partitions { 4 * most } else { most };
        let later = groups.len().saturating_sub(compared).max(1)..groups.len();
        let pairs = later.flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let (earlier, later) = pairs
            .min_by_key(|&(earlier, later)| groups[earlier].0.distance(&groups[later].0))
            .expect("there are two");
        let members = groups.remove(later).1;
        groups[earlier].1.extend(members);
    }
    groups.into_iter().filter_map(|group| join_all(group.1)).collect()
}

/// For tidy states.
pub fn join_all(states: Vec<State<'_>>) -> Option<State<'_>> {
    states.into_iter().reduce(|all, one| all.join(one, Widening::None))
}
