//! Finds the types whose values only the library makes, and what each function does to such a value.

use std::collections::BTreeMap;
use std::ops::Range;

use cinch_ir::{CType, CTypeId, Declarations, Field, holds_pointers, size_of};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::names;
use super::subject::{Subject, Variable};
use crate::effects::Region;
use crate::model::Fate;
use crate::rules::Claim;

/// A struct behind a pointer, or the `typedef` of a pointer to anything else.
pub type Key = CTypeId;

/// A family, before its functions are described.
pub struct Kin {
    pub key: Key,
    /// That of a pointer to one.
    pub ty: CTypeId,
    pub is_in_place: bool,
    /// The subjects that set one up in the client's memory. With none, it starts as zeros.
    pub initializers: Vec<usize>,
    /// How the names of its functions start, if the type has several protocols.
    stem: Vec<String>,
}

pub struct Handles<'a> {
    declarations: &'a Declarations,
    subjects: &'a [Subject<'a>],
    pub kins: Vec<Kin>,
}

pub fn range_of(declarations: &Declarations, field: &Field) -> Range<i64> {
    let start = (field.offset_bits / 8) as i64;
    start..start + size_of(&declarations.module, field.ty).unwrap_or(1) as i64
}

/// Absent unless it is the type of a pointer that could be a handle.
pub fn key_of(declarations: &Declarations, ty: CTypeId) -> Option<Key> {
    let &CType::Pointer(target) = declarations.bare(ty) else { return None };
    match declarations.bare(target) {
        CType::Record { name, .. }
            if ["struct _IO_FILE", "struct __va_list_tag"].contains(&name.as_str()) =>
        {
            None
        }
        CType::Record { .. } => Some(declarations.bare_id(target)),
        CType::Opaque { .. } => None,
        _ => matches!(declarations.module.types[ty], CType::Typedef { .. }).then_some(ty),
    }
}

impl<'a> Handles<'a> {
    pub fn of(declarations: &'a Declarations, subjects: &'a [Subject<'a>]) -> Self {
        let mut handles = Self { declarations, subjects, kins: Vec::new() };
        let mut takers: BTreeMap<Key, Vec<(usize, &Variable)>> = BTreeMap::new();
        for (position, subject) in subjects.iter().enumerate() {
            for parameter in &subject.parameters {
                let key = key_of(declarations, parameter.ty);
                key.into_iter().for_each(|key| takers.entry(key).or_default().push((position, parameter)));
            }
        }
        for (key, takers) in takers {
            // The first that is not `const` names the type best.
            let types = takers.iter().map(|taker| taker.1.ty);
            let ty = types.min_by_key(|&ty| declarations.points_to_const(ty)).unwrap_or(key);
            let kin = |is_in_place, initializers, stem| Kin { key, ty, is_in_place, initializers, stem };
            let initializers = handles.initializers_among(key, &takers);
            let has_maker = subjects.iter().any(|subject| handles.makes_on_the_heap(subject, key));
            if has_maker
                || initializers.is_empty() && subjects.iter().any(|subject| handles.yields(subject, key))
            {
                handles.kins.push(kin(false, Vec::new(), Vec::new()));
            } else if !initializers.is_empty() {
                let protocols = handles.protocols(&initializers, &takers);
                handles.kins.extend(protocols.into_iter().map(|(stem, own)| kin(true, own, stem)));
            } else if subjects.iter().any(|subject| handles.returns_by_value(subject, key))
                || handles.starts_as_zeros(key, &takers)
            {
                handles.kins.push(kin(true, Vec::new(), Vec::new()));
            }
        }
        handles
    }

    pub fn fields_of(&self, key: Key) -> &'a [Field] {
        if let CType::Record { fields, .. } = &self.declarations.module.types[key] { fields } else { &[] }
    }

    /// The parameter through which it hands one back.
    pub fn out_parameter<'s>(&self, subject: &'s Subject, key: Key) -> Option<&'s Variable> {
        subject.parameters.iter().find(|parameter| {
            let &CType::Pointer(target) = self.declarations.bare(parameter.ty) else { return false };
            let use_ = &parameter.use_;
            key_of(self.declarations, target) == Some(key)
                && use_.reads_first.is_empty()
                && !use_.writes.is_empty()
                && !use_.writes.varies
        })
    }

    pub fn returns(&self, subject: &Subject, key: Key) -> bool {
        key_of(self.declarations, subject.prototype.signature.result) == Some(key)
    }

    /// A struct that only has numbers is plain data.
    pub fn returns_by_value(&self, subject: &Subject, key: Key) -> bool {
        self.declarations.bare_id(subject.prototype.signature.result) == key
            && holds_pointers(&self.declarations.module, key)
    }

    /// A function that gives back what it was given, or a link of that, makes nothing.
    fn yields(&self, subject: &Subject, key: Key) -> bool {
        let alike = subject.parameters.iter().filter(|own| key_of(self.declarations, own.ty) == Some(key));
        let given = alike.flat_map(Variable::regions).collect_vec();
        let is_its_own = subject
            .returned()
            .iter()
            .any(|region| !matches!(region, Region::Parameter(_)) && !given.contains(region));
        let is_record = matches!(self.declarations.module.types[key], CType::Record { .. });
        is_record && (self.returns(subject, key) && is_its_own || self.out_parameter(subject, key).is_some())
    }

    fn makes_on_the_heap(&self, subject: &Subject, key: Key) -> bool {
        let stores_block = |out: &Variable| {
            out.regions().any(|holder| subject.summary.links.contains(&(holder, Region::Fresh)))
        };
        let is_untyped = |&target: &CTypeId| *self.declarations.bare(target) == CType::Void;
        // `typedef void *pointer` is often no more than a way to write it.
        let is_general = matches!(self.declarations.bare(key), CType::Pointer(target) if is_untyped(target))
            && subject.name().ends_with("alloc");
        !is_general
            && (self.returns(subject, key) && subject.returned().contains(&Region::Fresh)
                || self.out_parameter(subject, key).is_some_and(stores_block))
    }

    fn initializers_among(&self, key: Key, takers: &[(usize, &Variable)]) -> Vec<usize> {
        if self.fields_of(key).is_empty() {
            return Vec::new();
        }
        let writers =
            takers.iter().unique_by(|taker| taker.0).filter(|taker| !taker.1.use_.writes.is_empty());
        let rank = |taker: &(usize, &Variable)| {
            let name = self.subjects[taker.0].name();
            names::rank_as_initializer(name)
                .filter(|_| !names::has_object(name) || taker.1.use_.reads_first.is_empty())
        };
        let best = writers.clone().filter_map(rank).min();
        let readers = || takers.iter().map(|taker| &taker.1.use_.reads_first).filter(|read| !read.is_empty());
        // One that only fills in plain data, as a getter does, leaves clients free to fill it in themselves.
        let is_private = best.is_some() || holds_pointers(&self.declarations.module, key);
        let writes_all = |taker: &(usize, &Variable)| {
            let use_ = &taker.1.use_;
            is_private
                && use_.reads_first.is_empty()
                && !names::is_destructor(self.subjects[taker.0].name())
                && readers().all(|read| use_.writes.covers(read))
        };
        let found = writers.filter(|taker| best.is_some() && rank(taker) == best || writes_all(taker));
        found.map(|taker| taker.0).filter(|_| readers().next().is_some()).collect()
    }

    /// `deflateInit` and `inflateInit` start two protocols on one type. An initializer with no users of its own serves all.
    fn protocols(
        &self,
        initializers: &[usize],
        takers: &[(usize, &Variable)],
    ) -> Vec<(Vec<String>, Vec<usize>)> {
        let name = |own: usize| self.subjects[own].name();
        let named = initializers.iter().filter(|&&own| names::rank_as_initializer(name(own)).is_some());
        let has_users = |stem: &Vec<String>| {
            takers
                .iter()
                .any(|taker| !initializers.contains(&taker.0) && names::starts_with(name(taker.0), stem))
        };
        let stems: Vec<Vec<String>> =
            named.map(|&own| names::stem_of(name(own))).unique().filter(has_users).collect();
        if stems.len() < 2 {
            return vec![(Vec::new(), initializers.to_vec())];
        }
        let belongs =
            |own: usize, stem| longest_stem(name(own), stems.iter()).is_none_or(|longest| longest == stem);
        stems
            .iter()
            .map(|stem| {
                (stem.clone(), initializers.iter().copied().filter(|&own| belongs(own, stem)).collect())
            })
            .collect()
    }

    fn starts_as_zeros(&self, key: Key, takers: &[(usize, &Variable)]) -> bool {
        let CType::Record { name, fields, .. } = &self.declarations.module.types[key] else { return false };
        let spelt = |ty| cinch_ir::spell_type(&self.declarations.module, ty).replace([' ', '*'], "_");
        let is_private = fields.iter().any(|field| field.name.starts_with('_'))
            || names::is_state(&name.replace(' ', "_"))
            || takers.iter().any(|taker| names::is_state(&spelt(taker.1.ty)));
        let stores_block = |taker: &(usize, &Variable)| {
            let links = &self.subjects[taker.0].summary.links;
            taker
                .1
                .position
                .is_some_and(|position| links.contains(&(Region::Parameter(position), Region::Fresh)))
        };
        let is_updated = |taker: &(usize, &Variable)| {
            !taker.1.use_.reads_first.is_empty() && !taker.1.use_.writes.is_empty()
        };
        let has_only_own_pointers =
            !holds_pointers(&self.declarations.module, key) || takers.iter().any(stores_block);
        is_private && has_only_own_pointers && takers.iter().any(is_updated)
    }

    /// The families that a parameter of this type can belong to in the subject.
    pub fn families_for(&self, subject: usize, ty: CTypeId) -> Vec<usize> {
        let key = key_of(self.declarations, ty);
        let fitting = || self.kins.iter().enumerate().filter(move |kin| Some(kin.1.key) == key);
        let longest = longest_stem(self.subjects[subject].name(), fitting().map(|kin| &kin.1.stem));
        fitting()
            .filter(|kin| longest.is_none_or(|longest| *longest == kin.1.stem))
            .map(|kin| kin.0)
            .collect()
    }

    /// `holds_pointers` is about the library's own definition of the type.
    pub fn fate_of(&self, subject: &Subject, parameter: &Variable, kin: &Kin, holds_pointers: bool) -> Fate {
        let (summary, use_) = (&subject.summary, &parameter.use_);
        let returns_it = parameter
            .position
            .is_some_and(|position| subject.returned().contains(&Region::Parameter(position)));
        let may_move = use_.is_freed || returns_it && subject.returned().contains(&Region::Fresh);
        let frees_parts = parameter.regions().any(|region| summary.freed.contains(&region));
        // `list_delete(list, index)` deletes an element.
        let is_only_about_it = subject.parameters.iter().all(|other| {
            other.name == parameter.name
                || matches!(self.declarations.bare(other.ty), CType::Pointer(_)) && !frees_parts
        });
        let sounds_final =
            names::is_destructor(subject.name()) && is_only_about_it && subject.may_change(parameter);
        let is_void = *self.declarations.bare(subject.prototype.signature.result) == CType::Void;
        let is_shared = summary.links.iter().any(|&(holder, target)| {
            let is_its_own = holder.parameter() == parameter.position
                || holder == Region::Fresh && !self.gives_away_blocks(subject, parameter);
            let is_reached = matches!(target, Region::Parameter(_)) || holds_pointers;
            let is_plain_result = self.is_plain_result(subject, holder);
            target.parameter() == parameter.position && is_reached && !is_its_own && !is_plain_result
        });
        match () {
            _ if parameter.claims.contains(&Claim::Borrowed) => Fate::Used,
            _ if parameter.claims.contains(&Claim::Destroyed) => Fate::Destroyed,
            _ if self.returns(subject, kin.key) && may_move && !kin.is_in_place => Fate::Replaced,
            _ if is_shared
                || parameter.claims.contains(&Claim::Taken)
                || parameter.claims.contains(&Claim::Kept) =>
            {
                Fate::Shared
            }
            _ if use_.is_freed && (is_void || sounds_final || subject.parameters.len() == 1) => {
                Fate::Destroyed
            }
            _ if frees_parts
                && kin.is_in_place
                && (sounds_final || is_void && use_.writes.is_empty() && is_only_about_it) =>
            {
                Fate::Destroyed
            }
            _ if use_.is_freed || sounds_final => Fate::PerhapsEnded,
            _ => Fate::Used,
        }
    }

    /// Whether new blocks can end up anywhere but in this parameter.
    fn gives_away_blocks(&self, subject: &Subject, parameter: &Variable) -> bool {
        let is_elsewhere = |&(holder, target): &(Region, Region)| {
            target == Region::Fresh
                && holder != Region::Fresh
                && holder.parameter() != parameter.position
                && !self.is_plain_result(subject, holder)
        };
        let result = super::lengths::pointee(self.declarations, subject.prototype.signature.result);
        let is_plain = result.is_some_and(|ty| {
            let is_untyped = |ty| *self.declarations.bare(ty) == CType::Void;
            crate::write::number_of(self.declarations, ty).is_some()
                || super::lengths::pointee(self.declarations, ty).is_some_and(is_untyped)
        });
        subject.returned().contains(&Region::Fresh) && !is_plain
            || subject.summary.links.iter().any(is_elsewhere)
    }

    /// Whether it is the client's variable for a result that is no handle.
    pub fn is_plain_result(&self, subject: &Subject, holder: Region) -> bool {
        let mut parameters =
            subject.parameters.iter().filter(|own| own.regions().any(|region| region == holder));
        parameters.next().is_some_and(|own| !self.kins.iter().any(|kin| self.mentions(own.ty, kin.key)))
    }

    /// Whether a value of this type can lead to such a handle.
    pub fn mentions(&self, ty: CTypeId, key: Key) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(next) = pending.pop() {
            if next == key {
                return true;
            }
            match &self.declarations.module.types[next] {
                _ if !seen.insert(next) => {}
                &(CType::Pointer(inner)
                | CType::Array { element: inner, .. }
                | CType::Typedef { target: inner, .. }) => pending.push(inner),
                // A member of another handle is the library's.
                CType::Record { .. } if self.kins.iter().any(|kin| kin.key == next) => {}
                CType::Record { fields, .. } => pending.extend(fields.iter().map(|field| field.ty)),
                _ => pending.extend(
                    self.declarations.signatures.get(&next).into_iter().flat_map(|own| &own.parameters),
                ),
            }
        }
        false
    }
}

fn longest_stem<'s>(name: &str, stems: impl Iterator<Item = &'s Vec<String>>) -> Option<&'s Vec<String>> {
    stems.filter(|stem| names::starts_with(name, stem)).max_by_key(|stem| stem.len())
}
