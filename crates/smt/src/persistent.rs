//! A map and a list whose copies share structure.

use std::sync::Arc;

use crate::node::{Symbol, TermId};

/// Narrow branches, because a fork copies one of them at each level.
const BRANCH_BITS: u32 = 3;
const BRANCHES: usize = 1 << BRANCH_BITS;

pub(crate) trait Key: Eq + Clone {
    /// Few keys share a place. Keys that are used together should have nearby ones: a run of insertions then
    /// copies the same few branches, which stay in the cache.
    fn place(&self) -> u64;
}

impl Key for TermId {
    fn place(&self) -> u64 {
        self.index() as u64
    }
}

impl Key for Symbol {
    fn place(&self) -> u64 {
        self.0
    }
}

/// A Patricia trie. Its depth is bounded by a place's length, so working on it may recurse.
#[derive(Clone, Debug, Default)]
pub(crate) enum Map<K, V> {
    #[default]
    Empty,
    /// An entry, and the others with the same place.
    Leaf(Arc<(K, V, Self)>),
    Branch(Arc<Branch<K, V>>),
}

#[derive(Clone, Debug)]
pub(crate) struct Branch<K, V> {
    /// The place of any key below. They all agree above the digit at `shift`, which picks the child.
    place: u64,
    shift: u32,
    children: [Map<K, V>; BRANCHES],
}

fn digit(place: u64, shift: u32) -> usize {
    (place >> shift) as usize % BRANCHES
}

impl<K: Key, V: Clone> Map<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        let (mut map, place) = (self, key.place());
        loop {
            map = match map {
                Self::Empty => return None,
                Self::Leaf(leaf) if leaf.0 == *key => return Some(&leaf.1),
                Self::Leaf(leaf) => &leaf.2,
                Self::Branch(branch) => &branch.children[digit(place, branch.shift)],
            };
        }
    }

    pub fn insert(&mut self, key: K, value: V) {
        let place = key.place();
        let present = match self {
            Self::Empty => return *self = Self::Leaf(Arc::new((key, value, Self::Empty))),
            Self::Leaf(leaf) if leaf.0 == key => return *leaf = Arc::new((key, value, leaf.2.clone())),
            Self::Leaf(leaf) if leaf.0.place() == place => return Arc::make_mut(leaf).2.insert(key, value),
            Self::Branch(branch) if (branch.place ^ place) >> branch.shift < BRANCHES as u64 => {
                let branch = Arc::make_mut(branch);
                return branch.children[digit(place, branch.shift)].insert(key, value);
            }
            Self::Leaf(leaf) => leaf.0.place(),
            Self::Branch(branch) => branch.place,
        };
        let shift = (present ^ place).ilog2() / BRANCH_BITS * BRANCH_BITS;
        let mut children: [Self; BRANCHES] = Default::default();
        children[digit(present, shift)] = std::mem::take(self);
        children[digit(place, shift)].insert(key, value);
        *self = Self::Branch(Arc::new(Branch { place, shift, children }));
    }

    /// The keys that both have, with what `combine` makes of two values. It is not asked about shared entries.
    pub fn common(&self, other: &Self, combine: &impl Fn(&V, &V) -> Option<V>) -> Self {
        match (self, other) {
            _ if self.is_same(other) => self.clone(),
            (Self::Empty, _) | (_, Self::Empty) => Self::Empty,
            (Self::Branch(ours), Self::Branch(theirs)) if ours.shift > theirs.shift => {
                ours.children[digit(theirs.place, ours.shift)].common(other, combine)
            }
            (Self::Branch(ours), Self::Branch(theirs)) if ours.shift < theirs.shift => {
                self.common(&theirs.children[digit(ours.place, theirs.shift)], combine)
            }
            (Self::Branch(ours), Self::Branch(theirs)) => {
                let children: [Self; BRANCHES] =
                    std::array::from_fn(|at| ours.children[at].common(&theirs.children[at], combine));
                let mut filled = children.iter().filter(|child| !matches!(child, Self::Empty));
                match (filled.next(), filled.next()) {
                    (only, None) => only.cloned().unwrap_or(Self::Empty),
                    _ => Self::Branch(Arc::new(Branch { children, ..**ours })),
                }
            }
            (leaves @ Self::Leaf(_), _) | (_, leaves @ Self::Leaf(_)) => {
                let mut common = Self::Empty;
                leaves.for_each(&mut |key, _| {
                    let values = self.get(key).zip(other.get(key));
                    if let Some(value) = values.and_then(|(ours, theirs)| combine(ours, theirs)) {
                        common.insert(key.clone(), value);
                    }
                });
                common
            }
        }
    }

    /// In no particular order.
    pub fn for_each(&self, visit: &mut impl FnMut(&K, &V)) {
        match self {
            Self::Empty => {}
            Self::Leaf(leaf) => {
                visit(&leaf.0, &leaf.1);
                leaf.2.for_each(visit);
            }
            Self::Branch(branch) => branch.children.iter().for_each(|child| child.for_each(visit)),
        }
    }

    /// Whether one is an unchanged copy of the other.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Empty, Self::Empty) => true,
            (Self::Leaf(a), Self::Leaf(b)) => Arc::ptr_eq(a, b),
            (Self::Branch(a), Self::Branch(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct List<T>(Option<Arc<(T, Self)>>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Copy> List<T> {
    pub fn push(&mut self, item: T) {
        self.0 = Some(Arc::new((item, std::mem::take(self))));
    }

    /// Newest first.
    pub fn iter(&self) -> impl Iterator<Item = T> {
        std::iter::successors(self.0.as_deref(), |cell| cell.1.0.as_deref()).map(|cell| cell.0)
    }
}

impl<T> Drop for List<T> {
    fn drop(&mut self) {
        while let Some((_, mut rest)) = self.0.take().and_then(Arc::into_inner) {
            self.0 = rest.0.take();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, PartialEq, Eq)]
    struct Colliding(u32);

    impl Key for Colliding {
        fn place(&self) -> u64 {
            u64::from(self.0 / 3).rotate_right(self.0 / 1000 * 3)
        }
    }

    #[test]
    fn copies_keep_their_entries_even_when_places_collide() {
        let mut map = Map::default();
        (0..3000).for_each(|key| map.insert(Colliding(key), key));
        let before = map.clone();
        (0..3000).step_by(2).for_each(|key| map.insert(Colliding(key), 0));
        for key in 0..3000 {
            assert_eq!(before.get(&Colliding(key)), Some(&key));
            assert_eq!(map.get(&Colliding(key)), Some(&(key % 2 * key)));
        }
        assert_eq!(map.get(&Colliding(3000)), None);
    }
}
