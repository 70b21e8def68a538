//! From source files to a program that is ready to run.

use std::ffi::OsString;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cinch_front::{Client, Entry, FUZZ_TARGET, Includer, LinkedFile, Policies, names_function};
use cinch_ir::uses::function_named;
use cinch_ir::{FunctionId, GlobalId, Kind, Linkage, Module, Op};
use cinch_passes::contracts::{self, Reliance, Treatment};
use cinch_passes::{DRIVER, Driver, EntryRole, Neighbourhood, Survey};
use cinch_report::stored::SourceDigest;
use cinch_semantics::{Bodyless, Semantics};
use itertools::Itertools;

use crate::dialect::Dialect;
use crate::error::Error;
use crate::plan::Plan;
use crate::{digests, runtime};

const DEFAULT_ENTRIES: [&str; 2] = ["main", FUZZ_TARGET];

#[derive(Clone)]
pub struct Program {
    /// Its semantics are those that were asked for, before the dialect had its say.
    pub plan: Plan,
    pub module: Module,
    pub units: Vec<LinkedFile>,
    /// The user's files, as they were when they were compiled.
    pub sources: Vec<SourceDigest>,
    pub semantics: Semantics,
    /// Never empty.
    pub entries: Vec<FunctionId>,
    pub clang_time: Duration,
    pub dialect: Dialect,
    /// Those of a generated client.
    pub client_flags: Vec<OsString>,
    pub reliance: Reliance,
    is_modular: bool,
    /// Present if it has contracts or quantifiers: the program with no C library, before those are given a use.
    unsettled: Option<Arc<Module>>,
    options: cinch_front::Options,
    /// Present if an entry may have been called before: the program with all its functions, and no C library.
    whole: Option<Arc<(Module, Survey)>>,
}

pub fn every_core() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn options_of(plan: &Plan, jobs: usize, interrupt: Arc<AtomicBool>) -> cinch_front::Options {
    let is_self_contained = plan.semantics.policies.is_self_contained;
    cinch_front::Options {
        data_model: plan.data_model,
        clang_arguments: plan.clang_arguments.clone(),
        jobs,
        interrupt,
        find_read_only_parameters: (!is_self_contained).then_some(cinch_semantics::is_external),
        policies: if is_self_contained { Policies::AS_COMPILED } else { Policies::default() },
        unchecked: Kind::ALL.into_iter().filter(|&kind| !plan.semantics.checks(kind)).collect(),
        strict: Kind::STRICT.into_iter().filter(|&kind| plan.semantics.checks(kind)).collect(),
        contracts: plan.contracts.clone(),
        stub_file_count: plan.stub_file_count,
        exports_statics: plan.exports_statics,
        removed_bodies: plan.removed_bodies.clone(),
        checks_allocation_sizes: plan.semantics.checks(Kind::AllocSize),
        checks_data_races: plan.semantics.checks(Kind::DataRace),
        portable_sizes: plan.semantics.portable_sizes,
        inputs: plan.inputs.clone(),
        ..Default::default()
    }
}

fn translate(plan: &Plan, options: &cinch_front::Options) -> Result<(Module, Vec<LinkedFile>), Error> {
    Ok(match &plan.project {
        Some(database) => cinch_front::translate_project(database, &plan.files, options)?,
        None => (
            cinch_front::translate(&plan.files, options)?,
            plan.files.iter().map(|file| (file.clone(), Vec::new())).collect(),
        ),
    })
}

/// The files that define what some headers declare, for clients to be linked with.
pub struct Library {
    /// Its entries are the declared functions.
    pub plan: Plan,
    pub options: cinch_front::Options,
    pub semantics: Semantics,
    pub sources: Vec<SourceDigest>,
    /// The project's other files that call it.
    pub callers: Vec<Module>,
    /// Absent if the headers hold all the code.
    module: Option<Module>,
    units: Vec<LinkedFile>,
}

impl Library {
    pub fn load(plan: Plan, options: cinch_front::Options) -> Result<Self, Error> {
        let callers = plan.client.is_none().then(Arc::<OnceLock<_>>::default);
        let mut options = cinch_front::Options { declared: Some(plan.entries.clone()), callers, ..options };
        let translated =
            (plan.project.is_some() || !plan.files.is_empty()).then(|| translate(&plan, &options));
        let (module, units) = translated.transpose()?.unzip();
        let mut semantics = Dialect::Native.settle(&plan);
        semantics
            .stubs
            .extend(module.iter().flat_map(|module| removed_functions(module, &plan.removed_bodies)));
        let sources = module.as_ref().map(|module| digests::sources_of(&plan, module)).unwrap_or_default();
        let callers = options.callers.take().and_then(Arc::into_inner).and_then(OnceLock::into_inner);
        let mut callers: Vec<Module> = callers.unwrap_or_default();
        callers.iter_mut().for_each(|caller| cinch_passes::simplify(caller, &semantics));
        Ok(Self { plan, options, semantics, sources, callers, module, units: units.unwrap_or_default() })
    }

    pub fn link(&self, client: &Client) -> Result<Module, Error> {
        Ok(client.link(self.module.as_ref(), &self.options)?)
    }

    /// With the functions that the headers define.
    pub fn whole(&self, probes: &Client) -> Result<Module, Error> {
        Ok(probes.link_without_probes(self.module.as_ref(), &self.options)?)
    }

    /// The one that defines the function.
    pub fn file_of(&self, name: &str) -> Option<&str> {
        let module = self.module.as_ref()?;
        Some(&module.files[module.functions[function_named(module, name)?].place?.file].path)
    }

    /// For a module that has a client linked in.
    pub fn program(
        &self,
        mut module: Module,
        entry: &str,
        includer: Option<&Includer>,
    ) -> Result<Program, Error> {
        cinch_front::keep_reached(&mut module, entry);
        let entries = find_entries(&module, &[entry.to_owned()])?;
        let program = Program {
            plan: self.plan.clone(),
            module,
            reliance: Reliance::default(),
            is_modular: false,
            unsettled: None,
            units: self.units.clone(),
            sources: self.sources.clone(),
            semantics: self.semantics.clone(),
            entries,
            clang_time: self.options.clang_clock.elapsed(),
            dialect: Dialect::Native,
            client_flags: includer.map(|includer| includer.flags.clone()).unwrap_or_default(),
            options: self.options.clone(),
            whole: None,
        };
        program.completed(true)
    }

    /// The program of the client that the plan keeps.
    fn with_stored_client(&self, text: &str) -> Result<Program, Error> {
        let mut includer = Includer::new(self.plan.project.as_deref(), &self.options)?;
        let home = self.units.iter().find(|unit| self.plan.headers == [unit.0.clone()]);
        home.into_iter().for_each(|unit| includer.flags.clone_from(&unit.1));
        self.program(self.link(&includer.compile(text, &self.options)?)?, "main", Some(&includer))
    }
}

impl Program {
    pub fn load(plan: Plan, jobs: usize, interrupt: Arc<AtomicBool>) -> Result<Self, Error> {
        let mut options = options_of(&plan, jobs, interrupt);
        if let Some(text) = plan.client.clone() {
            return Library::load(plan, options)?.with_stored_client(&text);
        }
        options.entries.clone_from(&plan.entries);
        options.whole_program =
            (plan.has_earlier_calls && !plan.entries.is_empty()).then(Arc::<OnceLock<_>>::default);
        let (module, units) = translate(&plan, &options)?;
        let entries = find_entries(&module, &plan.entries)?;
        let dialect = Dialect::of(&plan, &module);
        let mut semantics = dialect.settle(&plan);
        if !semantics.requires_bodies {
            semantics.stubs.extend(removed_functions(&module, &plan.removed_bodies));
        }
        semantics.checked = semantics.checked.union(kinds_that_pragmas_add(&module));
        let sources = digests::sources_of(&plan, &module);
        let whole = options.whole_program.take().and_then(Arc::into_inner).and_then(OnceLock::into_inner);
        let whole = whole.filter(|_| dialect == Dialect::Native).map(|whole| {
            let survey = Survey::of(&whole);
            Arc::new((whole, survey))
        });
        let unsettled = contracts::are_in(&module).then(|| Arc::new(module.clone()));
        let program = Self {
            plan,
            module,
            units,
            sources,
            semantics,
            entries,
            clang_time: Duration::ZERO,
            dialect,
            client_flags: Vec::new(),
            reliance: Reliance::default(),
            is_modular: false,
            unsettled,
            options,
            whole,
        };
        let program = program.completed(false)?;
        let is_enforced = |name: &&String| {
            let has_it = |&id: &FunctionId| {
                program.module.functions[id].body.is_some()
                    && names_function(std::slice::from_ref(name), program.name_of(id))
            };
            program.reliance.enforced.iter().any(has_it)
        };
        match program.plan.contracts.enforced.iter().find(|name| !is_enforced(name)) {
            Some(name) => Err(Error::NoContract(name.clone())),
            None => Ok(program),
        }
    }

    fn completed(mut self, is_closed: bool) -> Result<Self, Error> {
        let (mut module, mut entries) = (Module::new(self.module.target), std::mem::take(&mut self.entries));
        std::mem::swap(&mut module, &mut self.module);
        let reliance = self.complete(&mut module, &mut entries, is_closed)?;
        Ok(Self { module, entries, reliance, clang_time: self.options.clang_clock.elapsed(), ..self })
    }

    /// Links the C library, and runs the passes. With `is_closed`, no other code can run before an entry.
    fn complete(
        &self,
        module: &mut Module,
        entries: &mut [FunctionId],
        is_closed: bool,
    ) -> Result<Reliance, Error> {
        let Self { plan, semantics, is_modular, .. } = self;
        if plan.nondet_static {
            contracts::make_statics_arbitrary(module, entries);
        }
        cinch_passes::declare_failure_hooks(module, semantics.checked);
        let unlinked = contracts::declare_support(module);
        runtime::link(module, &self.options)?;
        let is_cbmc_harness = self.dialect == Dialect::Cbmc;
        let treatment =
            Treatment { is_modular: *is_modular, selection: &plan.contracts, is_cbmc_harness, is_closed };
        let reliance =
            unlinked.map(|unlinked| contracts::apply(module, entries, &unlinked, &treatment, semantics));
        cinch_passes::prepare(module, semantics);
        if semantics.policies.volatile_may_change {
            cinch_passes::refresh_before_reads(module, entries);
        }
        Ok(reliance.unwrap_or_default())
    }

    /// With the C library, but as no pass has changed it.
    pub fn unprepared(&self) -> Result<Module, Error> {
        let mut module = translate(&self.plan, &self.options)?.0;
        runtime::link(&mut module, &self.options)?;
        Ok(module)
    }

    pub fn has_contracts(&self) -> bool {
        self.unsettled.is_some()
    }

    /// Whether there is something to abstract, and a call does nothing that its contract could fail to mention.
    pub fn has_modular_proof(&self) -> bool {
        let counts_stack = |op: &Op| matches!(op, Op::Check(check) if check.kind() == Kind::StackOverflow);
        let has_hidden_effects = self.module.functions.values().any(|function| {
            matches!(&*function.name, "atexit" | "signal" | "sigaction")
                || function.body.iter().flat_map(|body| body.ops()).any(counts_stack)
        });
        let is_whole_run =
            self.semantics.checks(Kind::Nontermination) || cinch_semantics::may_start_threads(&self.module);
        (self.reliance.has_contracts || self.reliance.has_quantifiers)
            && (self.reliance.has_only_loops || !has_hidden_effects)
            && !is_whole_run
    }

    /// The program for a modular proof of the entry, or of a function that it calls.
    pub fn modular_for(&self, name: &str, is_callee: bool) -> Result<Self, Error> {
        let module = (**self.unsettled.as_ref().expect("a modular proof needs contracts")).clone();
        let entries = find_entries(&module, &[name.to_owned()])?;
        let is_closed = is_callee
            && self.entries.iter().all(|&entry| self.is_harness(entry))
            && self.reliance.enforced.is_empty();
        Self { module, entries, is_modular: true, ..self.clone() }.completed(is_closed)
    }

    pub fn enforces(&self, function: &str) -> bool {
        names_function(&self.plan.contracts.enforced, function)
    }

    /// SMACK takes the contract of a function with no body on trust.
    pub fn accepts_contract_of(&self, function: &str) -> bool {
        let has_body = function_named(self.unsettled.as_deref().unwrap_or(&self.module), function)
            .zip(self.unsettled.as_ref())
            .is_some_and(|(id, module)| module.functions[id].body.is_some());
        names_function(&self.plan.contracts.accepted, function)
            || !has_body
                && (self.semantics.accepts_as_stub(function) || self.semantics.bodyless != Bodyless::Guarded)
    }

    /// A pattern gives a table even if one function matches, so that scripts see one shape.
    pub fn entries_form_a_table(&self) -> bool {
        self.entries.len() > 1 || self.plan.entries.iter().any(|entry| Entry::new(entry).is_pattern())
    }

    /// Whether an address can come again, unless the user says otherwise. SMACK, CBMC and their kin assume not.
    pub fn may_reuse_addresses(&self) -> bool {
        crate::property::is_stated(&self.semantics) || self.dialect.preset().may_reuse_addresses
    }

    /// Whether the runs in which no allocation fails are searched first. A CBMC harness is written for both at once.
    pub fn has_head_start(&self) -> bool {
        self.semantics.malloc_may_fail() && self.dialect != Dialect::Cbmc
    }

    pub fn suits_model_checking(&self) -> bool {
        self.is_modular || self.dialect == Dialect::Cbmc
    }

    pub fn name_of(&self, function: FunctionId) -> &str {
        &self.module.functions[function].name
    }

    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.options.interrupt.clone()
    }

    /// The C file that defines the function.
    pub fn unit_of(&self, function: FunctionId) -> Option<LinkedFile> {
        let path =
            cinch_report::path_named(&self.module.files[self.module.functions[function].place?.file].path);
        let is_home = |unit: &&LinkedFile| {
            unit.0.canonicalize().is_ok_and(|own| path.canonicalize().is_ok_and(|path| own == path))
        };
        self.units
            .iter()
            .find(is_home)
            .filter(|unit| unit.0.extension().is_some_and(|extension| extension == "c"))
            .cloned()
    }

    /// The entry's counterpart in the whole program.
    fn in_whole(&self, entry: FunctionId) -> Option<(&Module, &Survey, FunctionId)> {
        let (whole, survey) = self.whole.as_deref()?;
        let own = &self.module.functions[entry];
        let is_same = |other: &cinch_ir::Function| {
            other.body.is_some() && (&other.name, other.place) == (&own.name, own.place)
        };
        Some((whole, survey, whole.functions.iter().find(|(_, function)| is_same(function))?.0))
    }

    /// Whether the entry starts from the initial state, and makes its own inputs.
    pub fn is_harness(&self, entry: FunctionId) -> bool {
        let own = &self.module.functions[entry];
        DEFAULT_ENTRIES.contains(&own.name.as_str())
            || own.is_set_up && own.parameters.is_empty()
            || self.in_whole(entry).is_none_or(|(whole, survey, entry)| survey.makes_inputs(whole, entry))
    }

    /// Absent if the entry starts from the initial state, or no call can change what it finds.
    pub fn neighbourhood_of(&self, entry: FunctionId) -> Option<Neighbourhood> {
        // The proof of a contract starts with any value in what can change.
        let has_contract = self.reliance.enforced.iter().any(|&id| self.name_of(id) == self.name_of(entry));
        let (whole, survey, theirs) =
            self.in_whole(entry).filter(|_| !has_contract && !self.is_harness(entry))?;
        survey.neighbourhood(whole, theirs, self.semantics.checks(Kind::MemoryLeak))
    }

    /// The module for one entry, and the function in which a run starts.
    pub fn starting_at(&self, entry: FunctionId) -> (Module, FunctionId) {
        let mut module = self.module.clone();
        let is_harness = self.dialect == Dialect::Cbmc && self.name_of(entry) != "main";
        let role = if is_harness { EntryRole::Harness } else { EntryRole::Function };
        let set_elsewhere = self.neighbourhood_of(entry).into_iter().flat_map(|around| around.set_elsewhere);
        let mut set_elsewhere: Vec<GlobalId> =
            set_elsewhere.filter_map(|global| self.own_global(global)).collect();
        // A variable that no file defines can be given any number, but a constant or a pointer would be made up.
        let pointer_bytes = module.target.pointer_bits() / 8;
        let undefined = module.globals.iter().filter(|(_, global)| {
            global.initializer.is_none()
                && global.linkage != Linkage::Weak
                && global.size_bytes.is_some()
                && (global.read_only || global.align_bytes >= pointer_bytes)
        });
        set_elsewhere
            .extend(undefined.map(|(id, _)| id).filter(|_| self.semantics.bodyless == Bodyless::Guarded));
        let start = cinch_passes::add_start(&mut module, entry, role, &set_elsewhere);
        (module, start)
    }

    /// The counterpart of a global of the whole program.
    fn own_global(&self, global: GlobalId) -> Option<GlobalId> {
        let theirs = &self.whole.as_ref()?.0.globals[global];
        let mut globals = self.module.globals.iter();
        globals.find_map(|(id, own)| ((&own.name, own.place) == (&theirs.name, theirs.place)).then_some(id))
    }

    /// As [`Self::starting_at`], for the calls that follow earlier ones.
    pub fn after_earlier_calls(
        &self,
        around: &Neighbourhood,
        driver: Driver,
    ) -> Result<(Module, FunctionId), Error> {
        let mut module = self.whole.as_ref().expect("a neighbourhood is part of the whole program").0.clone();
        around.add_driver(&mut module, driver);
        cinch_front::keep_reached(&mut module, DRIVER);
        let entry = find_entries(&module, &[DRIVER.to_owned()])?[0];
        self.complete(&mut module, &mut [entry], false)?;
        let start = cinch_passes::add_start(&mut module, entry, EntryRole::Function, &[]);
        Ok((module, start))
    }
}

/// A file has the checks of a kind that is off by default only if that is asked for, or a pragma turns it on.
fn kinds_that_pragmas_add(module: &Module) -> cinch_ir::KindSet {
    let ops = module.functions.values().flat_map(|function| &function.body).flat_map(|body| body.ops());
    let kinds = ops.filter_map(|op| if let Op::Check(check) = op { Some(check.kind()) } else { None });
    kinds.filter(|kind| Kind::STRICT.contains(kind)).collect()
}

/// To remove a body is to accept the function without one. CBMC has a longer name for a `static` function.
fn removed_functions(module: &Module, removed: &[String]) -> Vec<String> {
    let is_removed = |own: &str| {
        let is_long_name =
            |name: &str| name.starts_with("__CPROVER_file_local_") && name.ends_with(&format!("_{own}"));
        removed.iter().any(|name| name == own || is_long_name(name))
    };
    let bodyless =
        module.functions.values().filter(|function| function.body.is_none() && !function.is_library);
    bodyless.map(|function| function.name.clone()).filter(|name| is_removed(name)).collect()
}

/// The functions that the names and patterns stand for, each once, in the order asked for.
fn find_entries(module: &Module, wanted: &[String]) -> Result<Vec<FunctionId>, Error> {
    let defined =
        || module.functions.iter().filter(|(_, own)| own.body.is_some() && !own.name.starts_with('<'));
    // An external function hides `static` ones of its name.
    let named = |name: &str| {
        let all = defined().filter(|(_, function)| function.name == name);
        all.min_by_key(|(_, function)| function.linkage == Linkage::Internal).map(|(id, _)| id)
    };
    if wanted.is_empty() {
        return Ok(vec![DEFAULT_ENTRIES.into_iter().find_map(named).ok_or(Error::NoEntry("main".into()))?]);
    }
    let file_of = |function: &cinch_ir::Function| function.place.map(|place| place.file);
    let program_file = named("main").and_then(|main| file_of(&module.functions[main]));
    let is_in_program = |function| program_file.is_some() && file_of(function) == program_file;
    let mut entries = Vec::new();
    for name in wanted {
        let (entry, before) = (Entry::new(name), entries.len());
        if entry.is_pattern() {
            let found =
                defined().filter(|(_, own)| own.linkage != Linkage::Internal && entry.matches(&own.name));
            let (in_tests, mut found): (Vec<_>, Vec<_>) = found.partition(|(_, own)| is_in_program(own));
            found = if found.is_empty() { in_tests } else { found };
            entries
                .extend(found.into_iter().sorted_by_key(|&(_, function)| &function.name).map(|(id, _)| id));
        } else {
            entries.extend(named(name));
        }
        if entries.len() == before {
            return Err(Error::NoEntry(name.clone()));
        }
    }
    Ok(entries.into_iter().unique().collect())
}
