//! A map and a list whose copies share structure.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

/// Narrow branches, because a fork copies one of them at each level.
const BRANCH_BITS: u32 = 3;
const BRANCHES: usize = 1 << BRANCH_BITS;

/// A hash trie. Its depth is bounded by the hash's length, so dropping it may recurse.
#[derive(Clone, Debug, Default)]
pub(crate) enum Map<K, V> {
    #[default]
    Empty,
    /// An entry, and the others with the very same hash.
    Leaf(Arc<(K, V, Self)>),
    Branch(Arc<[Self; BRANCHES]>),
}

fn hash_of(key: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(key)
}

fn branch(hash: u64, shift: u32) -> usize {
    (hash >> shift) as usize % BRANCHES
}

impl<K: Hash + Eq + Clone, V: Clone> Map<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        let (mut map, hash, mut shift) = (self, hash_of(key), 0);
        loop {
            map = match map {
                Self::Empty => return None,
                Self::Leaf(leaf) if leaf.0 == *key => return Some(&leaf.1),
                Self::Leaf(leaf) => &leaf.2,
                Self::Branch(children) => &children[branch(hash, shift)],
            };
            shift += BRANCH_BITS;
        }
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.insert_at(hash_of(&key), 0, key, value);
    }

    fn insert_at(&mut self, hash: u64, shift: u32, key: K, value: V) {
        match self {
            Self::Empty => *self = Self::Leaf(Arc::new((key, value, Self::Empty))),
            Self::Leaf(leaf) if leaf.0 == key => *leaf = Arc::new((key, value, leaf.2.clone())),
            Self::Leaf(leaf) if hash_of(&leaf.0) == hash => {
                Arc::make_mut(leaf).2.insert_at(hash, shift, key, value)
            }
            Self::Leaf(leaf) => {
                let mut children: [Self; BRANCHES] = Default::default();
                let at = branch(hash_of(&leaf.0), shift);
                children[at] = std::mem::take(self);
                *self = Self::Branch(Arc::new(children));
                self.insert_at(hash, shift, key, value);
            }
            Self::Branch(children) => {
                Arc::make_mut(children)[branch(hash, shift)].insert_at(hash, shift + BRANCH_BITS, key, value);
            }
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

    impl Hash for Colliding {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            (self.0 / 3).hash(state);
        }
    }

    #[test]
    fn copies_keep_their_entries_even_when_hashes_collide() {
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
