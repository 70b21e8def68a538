//! Checks a library's functions through generated clients.

mod alarms;
mod board;
mod jobs;
mod reuse;
mod view;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cinch_clients::{Invalid, Precondition};
use cinch_front::{Includer, Options};
use cinch_ir::{CType, FunctionId, Linkage, Module, Type};
use cinch_report::Report;
use cinch_semantics::parameters::{self, is_character};
use itertools::Itertools;

use crate::arguments::{CheckArguments, Shard};
use crate::error::Error;
use crate::load::{Library, Program, options_of};
use crate::plan::Plan;
use crate::rounds::Budget;
use crate::search::Shared;
use view::View;

/// The functions to check, by the headers through which clients see them.
pub struct Surface {
    library: Library,
    views: Vec<View>,
}

impl Surface {
    /// For `--api`.
    pub fn of_headers(
        plan: Plan,
        wishes: &Wishes,
        jobs: usize,
        interrupt: Arc<AtomicBool>,
    ) -> Result<Self, Error> {
        let options = options_of(&plan, jobs, interrupt);
        let includer = Includer::new(plan.project.as_deref(), &options)?;
        let headers = plan.headers.clone();
        let mut surface = Self::of(plan, vec![(headers.clone(), includer)], wishes, options)?;
        let View { api, entries, .. } = &mut surface.views[0];
        // A header that only includes others stands for them.
        let has_own = api.functions.iter().any(|function| function.is_own);
        let declared = api
            .functions
            .iter()
            .filter(|own| own.is_own || !has_own && !own.name.is_empty())
            .map(|own| own.name.clone());
        let wanted = wishes.entries.iter().map(|text| cinch_front::Entry::new(text)).collect_vec();
        *entries = declared.unique().collect();
        if entries.is_empty() {
            return Err(Error::NothingDeclared(headers));
        }
        if let Some(missing) = wanted.iter().find(|own| !entries.iter().any(|name| own.matches(name))) {
            return Err(Error::NotDeclared(missing.text.clone()));
        }
        entries.retain(|name| wanted.is_empty() || wanted.iter().any(|own| own.matches(name)));
        surface.check_names(&wishes.preconditions)?;
        Ok(surface)
    }

    /// For `--entry`. It takes the entries that a pattern matches, and those whose parameters need clients.
    pub fn take_from(program: &mut Program, wishes: &Wishes, jobs: usize) -> Result<Option<Self>, Error> {
        let has_pattern = wishes.entries.iter().any(|text| cinch_front::Entry::new(text).is_pattern());
        let candidates = program.entries.iter().copied().filter(|&entry| {
            !program.is_harness(entry)
                && (may_need_clients(&program.module, entry, has_pattern)
                    || wishes.speaks_of(program.name_of(entry)))
        });
        let homes =
            candidates.filter_map(|entry| Some((program.unit_of(entry)?, program.name_of(entry).to_owned())));
        let homes = homes.into_group_map().into_iter().sorted().collect_vec();
        if homes.is_empty() {
            return Ok(None);
        }
        let options = options_of(&program.plan, jobs, program.interrupt());
        let data_model = program.module.target.data_model;
        let sets = homes
            .iter()
            .map(|((path, flags), _)| (vec![path.clone()], Includer { flags: flags.clone(), data_model }));
        let mut surface = match Self::of(program.plan.clone(), sets.collect(), wishes, options) {
            // The file has names of its own for what the C library's headers declare.
            Err(Error::Front(cinch_front::Error::BadHeader { .. })) => return Ok(None),
            outcome => outcome?,
        };
        for (View { api, entries, .. }, (_, names)) in surface.views.iter_mut().zip(homes) {
            let is_taken = |own: &cinch_clients::Function| {
                let is_wanted =
                    own.needs_clients || has_pattern && own.obstacle.is_none() && !own.takes_handles();
                wishes.speaks_of(&own.name) || is_wanted && (!wishes.has_corpus || own.takes_handles())
            };
            *entries = names
                .into_iter()
                .filter(|name| api.functions.iter().any(|own| own.name == *name && is_taken(own)))
                .collect();
        }
        surface.check_names(&wishes.preconditions)?;
        let taken: BTreeSet<&String> = surface.views.iter().flat_map(|view| &view.entries).collect();
        let rest = program
            .entries
            .iter()
            .copied()
            .filter(|&entry| !taken.contains(&program.module.functions[entry].name));
        program.entries = rest.collect();
        Ok(Some(surface).filter(|surface| surface.count() > 0))
    }

    fn of(
        mut plan: Plan,
        sets: Vec<(Vec<PathBuf>, Includer)>,
        wishes: &Wishes,
        options: Options,
    ) -> Result<Self, Error> {
        let read = sets
            .into_iter()
            .map(|(headers, includer)| Ok((includer.read(&headers, &options)?, headers, includer)));
        let read: Vec<_> = read.collect::<Result<_, Error>>()?;
        plan.entries =
            read.iter().flat_map(|own| &own.0.0.prototypes).map(|own| own.name.clone()).unique().collect();
        let library = match Library::load(plan.clone(), options) {
            Err(Error::Front(cinch_front::Error::NoInput)) => {
                return Err(Error::NothingDeclared(plan.headers));
            }
            outcome => outcome?,
        };
        let views = read
            .into_iter()
            .map(|(read, headers, includer)| View::new(&library, read, (headers, includer), wishes));
        let views: Vec<View> = views.collect::<Result<_, _>>()?;
        let unknown = wishes.corrections.iter().find(|&own| !views.iter().any(|view| view.api.knows(own)));
        match unknown {
            Some(correction) => Err(Invalid::NoParameter(correction.to_string()).into()),
            None => Ok(Self { library, views }),
        }
    }

    fn check_names(&self, preconditions: &[Precondition]) -> Result<(), Error> {
        let is_known =
            |name: &str| self.views.iter().flat_map(|view| &view.api.functions).any(|own| own.name == name);
        let unknown = preconditions.iter().find(|own| !is_known(&own.function));
        unknown.map_or(Ok(()), |own| Err(Invalid::NoFunction(own.function.clone()).into()))
    }

    pub fn count(&self) -> usize {
        self.views.iter().map(|view| view.entries.len()).sum()
    }

    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Functions that share handles stay together. The first `before` positions are those of other entries.
    pub fn keep_share(&mut self, shard: Shard, before: usize) {
        let mut loads =
            (0..shard.count).map(|index| (before + shard.count - 1 - index) / shard.count).collect_vec();
        for View { api, entries, .. } in &mut self.views {
            let names = |group: cinch_clients::Group| {
                let names = group.functions.into_iter().map(|own| api.functions[own].name.clone());
                names.filter(|name| entries.contains(name)).unique().collect_vec()
            };
            let mut kept = Vec::new();
            for group in
                api.groups().into_iter().map(names).sorted_by_key(|names| std::cmp::Reverse(names.len()))
            {
                let lightest = loads.iter().position_min().unwrap_or(0);
                loads[lightest] += group.len();
                kept.extend(group.into_iter().filter(|_| lightest + 1 == shard.index));
            }
            entries.retain(|name| kept.contains(name));
        }
    }

    /// Each view gets a share of what is left by the number of its entries.
    pub fn check(&self, shared: &Shared, budget: Budget) -> Result<Vec<(String, Report)>, Error> {
        let (deadline, mut work, mut left) =
            (shared.started.elapsed() + budget.time, budget.work, self.count());
        let mut reports = Vec::new();
        for view in self.views.iter().filter(|view| !view.entries.is_empty()) {
            let whole = Budget { time: deadline.saturating_sub(shared.started.elapsed()), work };
            let (own, spent) = board::check(
                &self.library,
                view,
                shared,
                whole.share(view.entries.len() as f64 / left as f64),
            )?;
            reports.extend(own);
            (work, left) = (work.saturating_sub(spent), left - view.entries.len());
        }
        Ok(reports)
    }
}

/// What the command line says of the library.
#[derive(Clone)]
pub struct Wishes {
    entries: Vec<String>,
    preconditions: Vec<Precondition>,
    corrections: Vec<cinch_clients::Correction>,
    has_corpus: bool,
}

impl Wishes {
    pub fn of(arguments: &CheckArguments) -> Self {
        Self {
            entries: arguments.program.entry.clone(),
            preconditions: arguments.requires.clone(),
            corrections: arguments.parameter.clone(),
            has_corpus: !arguments.corpus.is_empty(),
        }
    }

    fn speaks_of(&self, function: &str) -> bool {
        self.preconditions.iter().any(|own| own.function == function)
            || self.corrections.iter().any(|own| own.function == function)
    }
}

/// Reading the file again takes time, which a named function of strings and buffers is spared.
fn may_need_clients(module: &Module, entry: FunctionId, has_pattern: bool) -> bool {
    let function = &module.functions[entry];
    let is_telling = |position: usize| {
        let pointer = parameters::pointer_parameter(module, function, position);
        let locals = function.body.iter().flat_map(|body| body.locals.values());
        let mut own =
            locals.filter(|local| local.name.as_ref() == Some(&pointer.name)).filter_map(|local| local.ty);
        has_pattern
            || !is_character(module, pointer.pointee)
            || own.any(|ty| matches!(module.types[ty], CType::Typedef { .. }))
    };
    let mut pointers = function.parameters.iter().positions(|parameter| parameter.ty == Type::Pointer);
    function.linkage != Linkage::Internal && pointers.any(is_telling)
}
