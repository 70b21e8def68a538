//! Drops the tombstones that nothing points to, so that a long run needs memory only for what it keeps.

use rustc_hash::FxHashSet;

use super::contents::{Contents, Replacement, Under};
use super::page::Piece;
use crate::domain::Domain;
use crate::machine::Machine;
use crate::value::{ObjectId, Origin};

const FEWEST_TOMBSTONES_TO_SWEEP: u32 = 1024;

impl<D: Domain> Machine<'_, D> {
    /// Changes nothing that the program can see: every slot and every layer counts, even a dead one.
    #[inline(never)]
    pub(crate) fn sweep(&mut self) {
        let objects = &self.state.objects;
        let mut visited = 0;
        let mut tombstones = Vec::new();
        let mut kept: FxHashSet<ObjectId> = FxHashSet::default();
        if objects.tombstones > 0 {
            let mut origins: Vec<Origin> = objects.placed.iter().map(|&id| Origin::relative(id)).collect();
            origins.extend(self.state.threads.holds.iter().map(|hold| Origin::relative(hold.object)));
            for thread in self.state.threads.all() {
                let values =
                    self.state.frames_of(thread).flat_map(|frame| &frame.slots).chain(&thread.result);
                origins.extend(values.map(|value| value.origin));
            }
            let mut seen_layers = FxHashSet::default();
            objects.for_each(|id, object| {
                visited += 1;
                origins.extend(object.owner.map(Origin::relative));
                if object.is_live() {
                    push_origins(&object.contents, &mut seen_layers, &mut origins);
                } else {
                    tombstones.push(id);
                }
            });
            while let Some(origin) = origins.pop() {
                visited += 1;
                for id in self.objects_of(origin) {
                    if let Some(object) = objects.try_get(id).filter(|object| !object.is_live())
                        && kept.insert(id)
                    {
                        push_origins(&object.contents, &mut seen_layers, &mut origins);
                    }
                }
            }
        }
        let mut removed = 0;
        for id in tombstones.into_iter().filter(|id| !kept.contains(id)) {
            self.state.objects.remove_tombstone(id);
            removed += 1;
        }
        self.work += 2 * u64::from(visited);
        self.state.next_sweep =
            self.state.objects.tombstones + FEWEST_TOMBSTONES_TO_SWEEP.max(visited - removed);
    }
}

pub fn push_origins<D: Domain>(
    contents: &Contents<D>,
    seen_layers: &mut FxHashSet<*const ()>,
    origins: &mut Vec<Origin>,
) {
    if !contents.may_hold_pointers {
        return;
    }
    let mut levels = vec![contents];
    while let Some(level) = levels.pop() {
        level.pages.for_each(|_, page| {
            origins.extend(page.cells().iter().filter_map(|cell| match cell.piece {
                Piece::Stored { value, .. } => Some(value.origin),
                Piece::Arbitrary { .. } => None,
            }));
        });
        if let Under::Layer(layer) = &level.under
            && seen_layers.insert(std::rc::Rc::as_ptr(layer).cast())
        {
            levels.push(&layer.below);
            match &layer.with {
                Replacement::Stored { value, .. } => origins.push(value.origin),
                Replacement::Copied { source, .. } => levels.push(source),
                Replacement::Repeated(_) => {}
            }
        }
    }
}
