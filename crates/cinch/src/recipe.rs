//! Between a plan and the recipe that a report keeps of it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cinch_ir::{DataModel, Kind, KindSet};
use cinch_report::stored::{FORMAT, Recipe, Unusable};
use cinch_semantics::{AddressReuse, Allocation, Bodyless, Policies, Preset, Semantics};
use cinch_verdict::{Base, Equality};

use crate::digests::{RELEASE, digest_of_translation};
use crate::error::Error;
use crate::load::Program;
use crate::plan::{Open, Plan};

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().display().to_string()
}

pub fn recipe_of(program: &Program, semantics: &Semantics) -> Recipe {
    let plan = &program.plan;
    let Semantics {
        checked,
        ref policies,
        address_reuse,
        allocation,
        bodyless,
        ref stubs,
        requires_bodies,
        ref equalities,
        // Neither changes the run of a violation that is reported.
        spares_failures: _,
        broken_guess: _,
        stack_size_bytes,
        portable_sizes,
        unwind,
    } = *semantics;
    let dropped = plan.semantics.checked.iter().filter(|&kind| !checked.contains(kind));
    let paths = plan.files.iter().chain(&plan.project).map(|path| path.as_os_str());
    let names = paths.chain(plan.clang_arguments.iter().map(OsString::as_os_str));
    let not_utf8 = names.filter(|name| name.to_str().is_none());
    let stored = |known: &Equality| (known.pointer.clone(), known.base.text(), known.offset_bytes);
    Recipe {
        format: FORMAT,
        release: RELEASE.to_owned(),
        directory: std::env::current_dir().map(text).unwrap_or_default(),
        files: plan.files.iter().map(text).collect(),
        project: plan.project.as_ref().map(text),
        compiler_flags: plan.clang_arguments.iter().map(text).collect(),
        data_model: plan.data_model.map(|data_model| name_of(data_model).to_owned()),
        entries: plan.entries.clone(),
        headers: plan.headers.iter().map(text).collect(),
        client: plan.client.clone(),
        removed_bodies: plan.removed_bodies.clone(),
        inputs: plan.inputs.clone(),
        checked: checked.iter().map(|kind| kind.name().to_owned()).collect(),
        dropped_by_dialect: dropped.map(|kind| kind.name().to_owned()).collect(),
        competition_rules: crate::property::is_stated(&program.semantics),
        error_function: policies.error_function().map(str::to_owned),
        cbmc_harness: plan.defines_cbmc,
        reuses_addresses: address_reuse == AddressReuse::Allowed,
        malloc_may_fail: semantics.malloc_may_fail(),
        refuses_huge_blocks: allocation == Allocation::Succeeds,
        set_up_succeeds: allocation == Allocation::FailsOutsideSetUp,
        guards_bodyless_calls: bodyless == Bodyless::Guarded,
        bodyless_calls_are_pure: bodyless == Bodyless::Pure,
        stubs: stubs.clone(),
        has_earlier_calls: plan.has_earlier_calls,
        equalities: equalities.iter().map(stored).collect(),
        stack_size: Some(stack_size_bytes),
        portable_sizes,
        unwind,
        stub_file_count: plan.stub_file_count,
        exports_statics: plan.exports_statics,
        nondet_static: plan.nondet_static,
        requires_bodies,
        enforced_contracts: plan.contracts.enforced.clone(),
        accepted_contracts: plan.contracts.accepted.clone(),
        ignores_function_contracts: plan.contracts.ignores_functions,
        ignores_loop_contracts: plan.contracts.ignores_loops,
        exact_names: not_utf8.map(|name| name.as_bytes().to_vec()).collect(),
        sources: program.sources.clone(),
        translation: digest_of_translation(&program.module),
    }
}

fn name_of(data_model: DataModel) -> &'static str {
    match data_model {
        DataModel::Lp64 => "LP64",
        DataModel::Ilp32 => "ILP32",
    }
}

fn unknown(what: &str, name: &str) -> Error {
    Unusable::Damaged(format!("`{name}` is not a {what}")).into()
}

pub fn kind_named(name: &str) -> Result<Kind, Error> {
    Kind::from_name(name).ok_or_else(|| unknown("kind", name))
}

pub fn kinds_named<'n>(names: impl IntoIterator<Item = &'n String>) -> Result<KindSet, Error> {
    names.into_iter().map(|name| kind_named(name)).collect()
}

/// The recipe's compiler flags are not trusted, so the caller says which to use.
pub fn plan_of(recipe: &Recipe, clang_arguments: Vec<OsString>) -> Result<Plan, Error> {
    let data_model = recipe.data_model.as_deref().map(|name| {
        let known = [DataModel::Lp64, DataModel::Ilp32].into_iter().find(|&known| name_of(known) == name);
        known.ok_or_else(|| unknown("data model", name))
    });
    if recipe.files.is_empty() && recipe.project.is_none() && recipe.client.is_none() {
        return Err(Unusable::Damaged("it names no file".to_owned()).into());
    }
    let Recipe { portable_sizes, unwind, .. } = *recipe;
    let is_pure = recipe.bodyless_calls_are_pure || recipe.competition_rules;
    let semantics = Semantics {
        checked: kinds_named(recipe.checked.iter().chain(&recipe.dropped_by_dialect))?,
        policies: match recipe.competition_rules {
            true => Preset::sv_comp(recipe.error_function.clone()).policies,
            false => Policies::STANDARD,
        },
        address_reuse: if recipe.reuses_addresses { AddressReuse::Allowed } else { AddressReuse::Never },
        allocation: match (recipe.malloc_may_fail, recipe.set_up_succeeds) {
            (false, _) if recipe.refuses_huge_blocks => Allocation::Succeeds,
            (false, _) => Allocation::Unlimited,
            (true, true) => Allocation::FailsOutsideSetUp,
            (true, false) => Allocation::Fails,
        },
        bodyless: match (recipe.guards_bodyless_calls, is_pure) {
            (true, _) => Bodyless::Guarded,
            (false, true) => Bodyless::Pure,
            (false, false) => Bodyless::Stub,
        },
        stubs: recipe.stubs.clone(),
        requires_bodies: recipe.requires_bodies,
        equalities: recipe
            .equalities
            .iter()
            .map(|(pointer, base, offset_bytes)| Equality {
                pointer: pointer.clone(),
                base: Base::of_text(base),
                offset_bytes: *offset_bytes,
            })
            .collect(),
        spares_failures: false,
        broken_guess: None,
        stack_size_bytes: recipe.stack_size.unwrap_or(Semantics::DEFAULT_STACK_BYTES),
        portable_sizes,
        unwind,
    };
    Ok(Plan {
        files: recipe.files.iter().map(|name| recipe.path_named(name)).collect(),
        stub_file_count: recipe.stub_file_count.min(recipe.files.len()),
        exports_statics: recipe.exports_statics,
        nondet_static: recipe.nondet_static,
        contracts: cinch_front::ContractSelection {
            enforced: recipe.enforced_contracts.clone(),
            accepted: recipe.accepted_contracts.clone(),
            ignores_functions: recipe.ignores_function_contracts,
            ignores_loops: recipe.ignores_loop_contracts,
        },
        data_model: data_model.transpose()?,
        clang_arguments,
        project: recipe.project.as_ref().map(|name| recipe.path_named(name)),
        entries: recipe.entries.clone(),
        headers: recipe.headers.iter().map(|name| recipe.path_named(name)).collect(),
        client: recipe.client.clone(),
        removed_bodies: recipe.removed_bodies.clone(),
        inputs: recipe.inputs.clone(),
        open: Open { kinds: !recipe.dropped_by_dialect.is_empty(), ..Open::default() },
        has_earlier_calls: recipe.has_earlier_calls,
        defines_cbmc: recipe.cbmc_harness,
        semantics,
    })
}
