//! `cinch show --contracts`: what a check has inferred about each entry, as clauses of `cinch.h`.

use std::sync::Arc;

use cinch_absint::{Analysis, Ladder};
use cinch_ir::uses::{calls, function_named};
use cinch_ir::{FunctionId, Type};
use cinch_passes::contracts::draft;
use cinch_report::Inferred;
use cinch_semantics::c_types::{may_be_signed, number_type};
use itertools::Itertools;

use crate::arguments::CheckArguments;
use crate::check::{self, Setting};
use crate::error::Error;
use crate::load::{Program, every_core};
use crate::plan::Plan;

/// For each function, about a second.
const WORK_FOR_RESULT: u64 = 100_000_000;

pub fn text(mut arguments: CheckArguments) -> Result<String, Error> {
    let report = check::check(&arguments, Setting::QUIET)?;
    let mut inferred = report.inferred();
    let program = loop {
        arguments.program.entry = inferred.iter().map(|own| own.function.to_owned()).collect();
        match Program::load(Plan::new(&arguments.program, &[])?.0, every_core(), Arc::default()) {
            // A header can declare a function that no file defines.
            Err(Error::NoEntry(name)) if inferred.len() > 1 && arguments.program.entry.contains(&name) => {
                inferred.retain(|own| own.function != name)
            }
            loaded => break loaded?,
        }
    };
    let unprepared = program.unprepared()?;
    let mut blocks = Vec::new();
    for (Inferred { function: name, is_of_clients, preconditions, invariants }, &entry) in
        inferred.into_iter().zip(&program.entries)
    {
        let Some(id) = function_named(&unprepared, name) else { continue };
        let heading = |what: String, line: u32| {
            let file = unprepared.functions[id].place.map_or("", |place| &unprepared.files[place.file].path);
            format!("/* {what}, {}:{line} */\n", file.replace("*/", "* /"))
        };
        let of_kind = |kind| invariants.iter().filter(move |own| own.kind == kind);
        let requires = draft::preconditions(&unprepared, &unprepared.functions[id], !is_of_clients)
            .into_iter()
            .chain(preconditions.into_iter().map(str::to_owned));
        let summary =
            of_kind("return").flat_map(|own| &own.holds).filter_map(|own| condition(own, "cinch_old"));
        let targets = draft::targets(&unprepared, id, &program.semantics);
        blocks.push(
            heading(name.into(), unprepared.functions[id].place.map_or(0, |place| place.line))
                + &clauses("requires", requires)
                + &clauses("assigns", targets.map(|targets| targets.join(", ")))
                + &clauses("ensures", range_of_result(&program, entry).into_iter().chain(summary)),
        );
        for own in of_kind("loop") {
            let measures = own
                .decreases
                .iter()
                .map(|own| condition(own, "cinch_loop_entry"))
                .collect::<Option<Vec<_>>>();
            blocks.push(
                heading(format!("the loop in {name}"), own.location.line)
                    + &clauses(
                        "loop_invariant",
                        own.holds.iter().filter_map(|own| condition(own, "cinch_loop_entry")),
                    )
                    + &clauses("decreases", measures.filter(|own| !own.is_empty()).map(|own| own.join(", "))),
            );
        }
    }
    Ok(blocks.join("\n"))
}

fn clauses(name: &str, contents: impl IntoIterator<Item = String>) -> String {
    contents.into_iter().unique().map(|own| format!("cinch_{name}({own})\n")).collect()
}

/// An invariant of the report. Absent if it has a notation that contracts lack.
fn condition(invariant: &str, old: &str) -> Option<String> {
    let quantified = |text: &str| {
        let (from, rest) = text.strip_prefix("\\forall \\k; \\k >= ")?.split_once(" && \\k < ")?;
        let (to, body) = rest.split_once(" ==> ")?;
        Some(format!("cinch_forall(k_, {from}, {to}, {})", body.replace("\\k", "k_")))
    };
    let text = quantified(invariant)
        .unwrap_or_else(|| invariant.into())
        .replace("\\old", old)
        .replace("\\result", "cinch_result");
    Some(text).filter(|text| !text.contains('\\') && !text.contains("::") && !text.contains("==>"))
}

/// The bounds that say more than the result's type does.
fn range_of_result(program: &Program, entry: FunctionId) -> Option<String> {
    let (module, start) = program.starting_at(entry);
    let ty = module.functions[entry].result_type;
    let (Type::Int(width), _) = number_type(&module, ty?)? else { return None };
    let call =
        calls(module.functions[start].body.as_ref()?).find(|call| call.direct_callee() == Some(entry))?;
    let mut ladder = Ladder::new(Analysis::new(&module, start, &program.semantics));
    ladder.analysis.watched.insert(start);
    let runs = std::iter::from_fn(|| ladder.climb(&|_, work| work < WORK_FOR_RESULT));
    let ranges = runs
        .filter(|own| own.stops.is_empty() && own.checks.iter().all(|check| check.2))
        .filter_map(|own| own.invariants_of(&module, start).ranges.remove(call.results.first()?));
    let least = if may_be_signed(&module, ty) { -1 << (width.min(64) - 1) } else { 0 };
    let most = least + (1 << width.min(64)) - 1;
    let (low, high) = ranges
        .filter(|own| least <= own.0 && own.1 <= most)
        .reduce(|all, own| (all.0.max(own.0), all.1.min(own.1)))?;
    let bounds = [
        (low > least).then(|| format!("cinch_result >= {low}")),
        (high < most).then(|| format!("cinch_result <= {high}")),
    ];
    Some(bounds.into_iter().flatten().join(" && ")).filter(|text| !text.is_empty())
}
