//! Archive member extraction: picks the files that the entries need.
//!
//! The whole project is one archive whose order does not matter, as in LLD ("Efficient archive file handling" in its
//! `docs/NewLLD.rst`).
//!
//! A database does not say which files are linked together, so where several could serve, the choice is a
//! guess, and is reported as one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cinch_ir::DataModel;
use cinch_llvm::file_local;
use cinch_llvm::library::is_supplied;
use cinch_llvm::lower::is_start_up_section;
use cinch_project::database::is_one_product;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::entries::Entry;
use crate::symbols::{Claim, Symbols};

pub struct Member<'m> {
    pub path: &'m Path,
    pub symbols: &'m Symbols,
    /// Those in which it places variables.
    pub sections: &'m [String],
    pub data_model: DataModel,
    /// Absent for a file that the database does not list.
    pub product: Option<&'m Path>,
}

#[derive(Default)]
pub struct Selection<'m> {
    pub members: &'m [Member<'m>],
    /// Positions among the members. The named ones come first.
    pub loaded: Vec<usize>,
    /// A warning for each name whose definition was guessed.
    pub guesses: BTreeMap<String, String>,
    /// Files that nothing refers to, and that take effect all the same if the build links them.
    pub idle: Vec<PathBuf>,
}

struct Selector<'m> {
    members: &'m [Member<'m>],
    named_count: usize,
    exporters: FxHashMap<&'m str, Vec<usize>>,
    is_loaded: Vec<bool>,
    selection: Selection<'m>,
}

/// The first `named_count` members are those on the command line.
pub fn select<'m>(
    members: &'m [Member],
    named_count: usize,
    entries: &[Entry],
) -> Result<Selection<'m>, Error> {
    let mut exporters: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (position, member) in members.iter().enumerate() {
        for (name, _) in member.symbols.claims().filter(|claim| claim.1.is_export()) {
            exporters.entry(name).or_default().push(position);
        }
    }
    let is_loaded = vec![false; members.len()];
    let selection = Selection { members, ..Selection::default() };
    let mut selector = Selector { members, named_count, exporters, is_loaded, selection };
    (0..named_count).for_each(|position| selector.load(position));
    for entry in entries {
        selector.load_entry(entry)?;
    }
    let mut done = 0;
    while let Some(&user) = selector.selection.loaded.get(done) {
        done += 1;
        for (name, claim) in members[user].symbols.claims() {
            match claim {
                Claim::Needed => selector.supply(name, user),
                Claim::Optional | Claim::Weak => selector.strengthen(name, user),
                Claim::Static | Claim::Strong => {}
            }
        }
        if done == selector.selection.loaded.len() {
            selector.load_unreferenced();
        }
    }
    selector.note_idle();
    Ok(selector.selection)
}

impl<'m> Selection<'m> {
    fn loaded(&self) -> impl Iterator<Item = &'m Member<'m>> {
        self.loaded.iter().map(|&position| &self.members[position])
    }

    /// Whether the build is known to link all the files of the product into the program that is checked.
    pub fn links_all_of(&self, product: &Path) -> bool {
        is_one_product(product)
            && self.loaded().any(|member| member.product == Some(product) && member.is_program())
    }

    /// Whether a file that is loaded goes into that program or library.
    pub fn touches(&self, product: Option<&Path>) -> bool {
        self.loaded().any(|member| member.product == product)
    }

    /// Whether the member is sure to be linked as it is, and not as the build compiles it for another product:
    /// so it is if its own product has a loaded file that the other lacks.
    pub fn rules_out(&self, member: &Member, other: Option<&Path>) -> bool {
        let is_in_other =
            |path| self.members.iter().any(|member| member.path == path && member.product == other);
        self.loaded().any(|anchor| {
            anchor.product == member.product && anchor.path != member.path && !is_in_other(anchor.path)
        })
    }
}

impl Member<'_> {
    fn is_program(&self) -> bool {
        self.symbols.exports("main")
    }

    fn entries(&self, entry: &Entry, with_static: bool) -> impl Iterator<Item = &str> {
        let matching = self.symbols.functions().filter(move |&(name, claim)| match claim {
            Claim::Static => with_static && entry.matches_static(name),
            _ => entry.matches(name),
        });
        matching.map(|function| function.0)
    }

    fn has_entry(&self, entry: &Entry, with_static: bool) -> bool {
        self.entries(entry, with_static).next().is_some()
    }
}

impl Selector<'_> {
    fn load(&mut self, position: usize) {
        if !std::mem::replace(&mut self.is_loaded[position], true) {
            self.selection.loaded.push(position);
        }
    }

    /// Keeps the first of the ways in which each file is compiled.
    fn distinct(&self, positions: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        positions.filter(|&position| seen.insert(self.members[position].path)).collect()
    }

    /// The members that could be linked with what is loaded.
    fn fits(&self, position: usize) -> bool {
        let first = self.selection.loaded.first();
        first.is_none_or(|&first| self.members[first].data_model == self.members[position].data_model)
    }

    /// Whether the member goes into the same program or library as one that is loaded.
    fn is_related(&self, position: usize) -> bool {
        self.selection.touches(self.members[position].product)
    }

    fn load_entry(&mut self, entry: &Entry) -> Result<(), Error> {
        if self.members[..self.named_count].iter().any(|member| member.has_entry(entry, true)) {
            return Ok(());
        }
        let definers = |is_static| {
            let defines =
                |&position: &usize| self.fits(position) && self.members[position].has_entry(entry, is_static);
            self.distinct((0..self.members.len()).filter(defines))
        };
        let mut found = definers(false);
        if found.is_empty() {
            found = definers(true);
        }
        // A test program has functions of its own, and often includes the library's source too.
        if found.iter().any(|&position| !self.members[position].is_program()) {
            found.retain(|&position| !self.members[position].is_program());
        }
        let name = entry.text.clone();
        if found.is_empty() {
            return Err(Error::NoEntry { name, failed: Vec::new() });
        }
        if found.len() > 1 && !entry.is_pattern() {
            let paths = found.iter().map(|&position| self.members[position].path.into()).collect();
            return Err(Error::SeveralEntries { name, paths });
        }
        for position in found {
            if self.fits(position) {
                self.load(position);
            }
        }
        Ok(())
    }

    fn candidates(&self, name: &str) -> Vec<usize> {
        let mut candidates = self.exporters.get(name).cloned().unwrap_or_default();
        if candidates.is_empty() && name.starts_with(file_local::PREFIX) {
            candidates.extend((0..self.members.len()).filter(|&position| {
                let Member { path, symbols, .. } = self.members[position];
                file_local::function_in(path, name).is_some_and(|function| symbols.defines(function))
            }));
        }
        candidates.retain(|&position| self.fits(position));
        candidates
    }

    fn supply(&mut self, name: &str, user: usize) {
        let mut candidates = self.candidates(name);
        if candidates.iter().any(|&position| position < self.named_count) {
            return;
        }
        // Another program's functions are not there for this one, and never replace the C library's.
        let has_program =
            || self.selection.loaded().any(|member| member.product.is_some() && member.is_program());
        candidates.retain(|&position| {
            self.is_loaded[position]
                || !self.members[position].is_program()
                || !is_supplied(name) && !has_program()
        });
        let has = |position: usize, claim| self.members[position].symbols.claim(name) == Some(claim);
        let evidence = |position: usize| {
            let member = &self.members[position];
            let is_beside_user = member.product == self.members[user].product;
            (is_beside_user, self.is_related(position), !member.is_program(), has(position, Claim::Strong))
        };
        let nearness = |position: usize| {
            let pairs = self.members[position].path.components().zip(self.members[user].path.components());
            pairs.take_while(|(left, right)| left == right).count()
        };
        // The linker binds the name to the first strong definition that is loaded, so that one counts.
        let in_force = self.selection.loaded.iter().copied().filter(|position| candidates.contains(position));
        let in_force = in_force.min_by_key(|&position| !has(position, Claim::Strong));
        let rank = |&position: &usize| Reverse((evidence(position), nearness(position)));
        let best = candidates.iter().copied().min_by_key(rank);
        let Some(chosen) = in_force.or(best) else { return };

        let path = self.members[chosen].path;
        // That objects lie in one folder is a hint, and no proof.
        let is_hinted = !self.members[chosen].product.is_some_and(is_one_product);
        let is_rival = |&&other: &&usize| {
            self.members[other].path != path
                && !has(other, Claim::Weak)
                && (evidence(other) >= evidence(chosen) || is_hinted && !self.members[other].is_program())
                && !has(chosen, Claim::Weak)
        };
        let guess = match candidates.iter().find(is_rival) {
            Some(&rival) => Some(format!(
                "`{name}` is taken from {}, but {} defines it too; to use that one, add its file to the command",
                path.display(),
                self.members[rival].path.display()
            )),
            None if is_supplied(name) && !self.is_related(chosen) => {
                Some(format!("`{name}` is taken from {}, in place of cinch's own", path.display()))
            }
            None => None,
        };
        self.selection.guesses.extend(guess.map(|message| (name.into(), message)));
        self.load(chosen);
    }

    /// An archive would not be searched for these names, but the objects of one product are all linked.
    fn strengthen(&mut self, name: &str, user: usize) {
        let mut candidates = self.candidates(name);
        candidates.retain(|&position| {
            position != user && self.members[position].symbols.claim(name) == Some(Claim::Strong)
        });
        if self.members[user].product.is_none() || candidates.iter().any(|&position| self.is_loaded[position])
        {
            return;
        }
        candidates.retain(|&position| !self.members[position].is_program());
        let path = |position: usize| self.members[position].path.display();
        match (candidates.iter().find(|&&position| self.is_related(position)), candidates.first()) {
            (Some(&related), _) => self.load(related),
            (None, Some(&other)) => {
                let message = format!(
                    "{} has a stronger definition of `{name}` than {}; to use it, add its file to the command",
                    path(other),
                    path(user)
                );
                self.selection.guesses.insert(name.into(), message);
            }
            (None, None) => {}
        }
    }

    /// The members that are not loaded, and would take effect with no reference to them: by a constructor, as the
    /// handler of an interrupt, or by an entry in a section that the processor or a loaded file walks.
    fn unreferenced(&self) -> Vec<usize> {
        let loaded = || self.selection.loaded();
        let is_walked = |section: &String| {
            is_start_up_section(section)
                || ["vec", "isr"].iter().any(|sign| section.contains(sign))
                || loaded().any(|member| member.symbols.claim(&format!("__start_{section}")).is_some())
        };
        let takes_effect = |&position: &usize| {
            let member = &self.members[position];
            let is_shared = |name: &String| loaded().any(|other| other.symbols.claim(name).is_some());
            (member.symbols.has_constructors
                || member.symbols.has_interrupt_handlers
                || member.symbols.volatile_targets.iter().any(is_shared)
                || member.sections.iter().any(is_walked))
                && !member.is_program()
                && loaded().all(|other| other.path != member.path)
        };
        (0..self.members.len()).filter(takes_effect).collect()
    }

    fn load_unreferenced(&mut self) {
        for position in self.unreferenced() {
            let product = self.members[position].product;
            if self.fits(position) && product.is_some_and(|product| self.selection.links_all_of(product)) {
                self.load(position);
            }
        }
    }

    fn note_idle(&mut self) {
        let is_loaded_export =
            |name| self.exporters.get(name).into_iter().flatten().any(|&other| self.is_loaded[other]);
        let may_be_linked = |&position: &usize| {
            let member = &self.members[position];
            let is_in_another_program = member.product.is_some_and(is_one_product)
                && self.members.iter().any(|other| other.product == member.product && other.is_program());
            let mut claims = member.symbols.claims();
            let bears_on_the_program = !member.sections.is_empty()
                || !member.symbols.volatile_targets.is_empty()
                || claims.any(|(name, claim)| claim == Claim::Needed && is_loaded_export(name));
            self.is_related(position) || bears_on_the_program && !is_in_another_program
        };
        let idle = self.distinct(self.unreferenced().into_iter().filter(may_be_linked));
        self.selection.idle = idle.into_iter().map(|position| self.members[position].path.into()).collect();
    }
}
