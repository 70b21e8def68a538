//! Settles what to read and what to check, from the command line and the files that it names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cinch_ir::{Kind, KindSet};
use cinch_report::Remark;
use cinch_semantics::{AddressReuse, Allocation, Preset, Semantics};

use crate::arguments::{self, ProgramArguments};
use crate::error::{Error, read_text};
use crate::property::Property;
use crate::task_file::{TaskFile, is_task_file};

#[derive(Clone)]
pub struct Plan {
    pub files: Vec<PathBuf>,
    /// The first so many files are stubs.
    pub stub_file_count: usize,
    pub exports_statics: bool,
    pub nondet_static: bool,
    pub contracts: cinch_front::ContractSelection,
    pub data_model: Option<cinch_ir::DataModel>,
    pub clang_arguments: Vec<OsString>,
    pub project: Option<PathBuf>,
    pub entries: Vec<String>,
    /// Those of a library. With a client, the entries are the functions that they declare.
    pub headers: Vec<PathBuf>,
    /// The text of a generated program that includes the headers.
    pub client: Option<String>,
    pub removed_bodies: Vec<String>,
    pub inputs: Vec<(String, String)>,
    pub open: Open,
    /// Whether an entry that is no harness may have been called before.
    pub has_earlier_calls: bool,
    /// `-DCBMC`, with which projects turn their proof harnesses on.
    pub defines_cbmc: bool,
    pub semantics: Semantics,
}

/// The parts of the semantics that no option and no property has settled, so that the program's dialect does.
#[derive(Clone, Copy, Default)]
pub struct Open {
    pub kinds: bool,
    pub allocation: bool,
    pub bodyless: bool,
}

impl Plan {
    pub fn is_civl(&self) -> bool {
        self.files.iter().any(|file| cinch_front::is_civl(file))
    }

    /// Also yields a warning if cinch had to choose for the user.
    pub fn new(arguments: &ProgramArguments, headers: &[PathBuf]) -> Result<(Self, Option<Remark>), Error> {
        if arguments.files.is_empty()
            && arguments.stub_sources.is_empty()
            && arguments.project.is_none()
            && headers.is_empty()
        {
            return Err(Error::NoFile);
        }
        let mut property = arguments.property.as_deref().map(load_property).transpose()?;
        let (mut files, mut data_model, mut warning) =
            ([&arguments.stub_sources[..], &arguments.files].concat(), arguments.data_model, None);
        if let Some(path) = arguments.files.iter().find(|path| is_task_file(path)) {
            let task = TaskFile::load(path)?;
            files.retain(|file| file != path);
            files.extend(task.files);
            data_model = data_model.or(task.data_model);
            if property.is_none() && arguments.check.is_empty() {
                (property, warning) = first_property(&task.properties)?;
            }
        }
        let checks_default_kinds = property.is_none() && arguments.check.is_empty();
        let is_civl = files.iter().any(|file| cinch_front::is_civl(file));
        let portable_sizes = arguments.portable_sizes || is_civl;
        let mut chosen = match &property {
            Some(property) => property.kinds,
            // Its processes interleave on shared variables by design.
            None if checks_default_kinds && is_civl => {
                KindSet::standard().without(Kind::DataRace).with(Kind::ProcessLeak).with(Kind::AllocSize)
            }
            None if checks_default_kinds => KindSet::standard(),
            None => arguments.check.iter().copied().collect(),
        };
        if arguments.portable_sizes {
            chosen = chosen.with(Kind::AllocSize);
        }
        let checked = arguments.no_check.iter().copied().fold(chosen, KindSet::without);
        if checked == KindSet::default() {
            return Err(Error::NothingToCheck);
        }
        let is_standard = property.is_none();
        let (preset, entry) = match property {
            Some(Property { error_function, entry, .. }) => (Preset::sv_comp(error_function), entry),
            None => (Preset { allocation: Allocation::Succeeds, ..Preset::native() }, None),
        };
        let address_reuse = match arguments.memory_model {
            None | Some(arguments::MemoryModel::NoReuse) => AddressReuse::Never,
            Some(arguments::MemoryModel::Reuse) => AddressReuse::Allowed,
        };
        let data_model = data_model.map(|data_model| match data_model {
            arguments::DataModel::Lp64 => cinch_ir::DataModel::Lp64,
            arguments::DataModel::Ilp32 => cinch_ir::DataModel::Ilp32,
        });

        let open = Open {
            kinds: checks_default_kinds,
            allocation: is_standard && !arguments.malloc_may_fail && !arguments.no_malloc_may_fail,
            bodyless: is_standard,
        };
        let semantics = Semantics {
            address_reuse,
            allocation: if arguments.malloc_may_fail { Allocation::Fails } else { preset.allocation },
            stubs: arguments.stub.clone(),
            requires_bodies: arguments.require_bodies,
            stack_size_bytes: arguments.stack_size.map_or(Semantics::DEFAULT_STACK_BYTES, u64::from),
            portable_sizes,
            unwind: arguments.unwind,
            ..Semantics::new(checked, preset)
        };
        let is_cbmc = |option: &[OsString]| option == ["-D", "CBMC"] || option == ["-D", "CBMC=1"];
        let entries =
            if arguments.entry.is_empty() { Vec::from_iter(entry) } else { arguments.entry.clone() };
        let plan = Self {
            files,
            stub_file_count: arguments.stub_sources.len(),
            exports_statics: arguments.export_static,
            nondet_static: arguments.nondet_static,
            contracts: cinch_front::ContractSelection {
                enforced: arguments.enforce_contract.clone(),
                accepted: arguments.use_contract.clone(),
                ignores_functions: arguments.no_function_contracts,
                ignores_loops: arguments.no_loop_contracts,
            },
            data_model,
            clang_arguments: clang_arguments(arguments),
            project: arguments.project.clone(),
            entries,
            headers: headers.to_vec(),
            client: None,
            removed_bodies: arguments.remove_body.clone(),
            inputs: arguments.input.clone(),
            open,
            has_earlier_calls: is_standard,
            defines_cbmc: arguments.macros.0.chunks(2).any(is_cbmc),
            semantics,
        };
        Ok((plan, warning))
    }
}

fn load_property(name_or_path: &Path) -> Result<Property, Error> {
    if let Some(property) = name_or_path.to_str().and_then(Property::named) {
        return Ok(property);
    }
    if name_or_path.extension().is_none() && !name_or_path.exists() {
        return Err(Error::UnknownProperty(name_or_path.display().to_string()));
    }
    Property::parse(&read_text(name_or_path)?)
        .map_err(|problem| Error::BadProperty { path: name_or_path.to_owned(), problem })
}

/// The first of a task's properties that is one to verify; others are goals for test generators.
fn first_property(paths: &[PathBuf]) -> Result<(Option<Property>, Option<Remark>), Error> {
    let mut usable: Vec<(&Path, Property)> = Vec::new();
    let mut first_error = None;
    for path in paths {
        match load_property(path) {
            Ok(property) => usable.push((path, property)),
            Err(error @ Error::BadProperty { .. }) => first_error = first_error.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    let has_others = usable.len() > 1;
    let Some((path, property)) = usable.into_iter().next() else {
        return first_error.map_or(Ok((None, None)), Err);
    };
    let warning = has_others.then(|| {
        let message = format!("of the task's properties, only `{}` was checked", path.display());
        Remark::new("several-properties", message).with_help("choose another with `--property`")
    });
    Ok((Some(property), warning))
}

fn clang_arguments(arguments: &ProgramArguments) -> Vec<OsString> {
    let mut all = arguments.macros.0.clone();
    all.extend(arguments.include.iter().flat_map(|folder| [OsString::from("-I"), folder.into()]));
    all.extend(arguments.std.iter().map(|standard| format!("-std={standard}").into()));
    all.extend(arguments.clang_arguments.iter().cloned());
    all
}
