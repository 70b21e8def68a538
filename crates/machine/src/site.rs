//! The places in a program at which objects come to be.

use std::hash::Hash;
use std::num::NonZeroU32;

use cinch_ir::CTypeId;
use cinch_verdict::{Location, ObjectClass};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(NonZeroU32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub class: ObjectClass,
    pub name: Option<String>,
    pub ty: Option<CTypeId>,
    pub location: Location,
}

#[derive(Default)]
pub struct Sites(Interner<Site>);

impl Sites {
    pub fn intern(&mut self, site: Site) -> SiteId {
        SiteId(NonZeroU32::MIN.saturating_add(self.0.intern(site)))
    }

    pub fn unnamed(&mut self, class: ObjectClass, location: Location) -> SiteId {
        self.intern(Site { class, name: None, ty: None, location })
    }

    pub fn get(&self, id: SiteId) -> &Site {
        self.0.get(id.0.get() - 1)
    }
}

/// Numbers distinct items densely, so that a value can name one in 32 bits.
pub struct Interner<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn intern(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}
