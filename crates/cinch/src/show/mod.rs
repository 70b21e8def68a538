//! `cinch show`: the program as the engines see it.

mod contracts;
mod expressions;
mod model;
mod statements;

use std::collections::BTreeMap;
use std::sync::Arc;

use cinch_ir::{FileId, Kind};
use cinch_report::{Colour, slice_listing};
use itertools::Itertools;

use crate::arguments::{CheckArguments, ShowArguments};
use crate::error::Error;
use crate::load::{Program, every_core};
use crate::plan::Plan;

pub fn show(arguments: ShowArguments, colour: Colour) -> Result<String, Error> {
    if arguments.contracts {
        let ShowArguments { program, api, timeout, .. } = arguments;
        return contracts::text(CheckArguments {
            program,
            api,
            timeout,
            ..CheckArguments::of_words(&[], &[])?
        });
    }
    let (mut plan, _) = Plan::new(&arguments.program, &[])?;
    if !arguments.ir && !arguments.slice {
        // The count of the stack's bytes is no part of the program.
        plan.semantics.checked = plan.semantics.checked.without(Kind::StackOverflow);
    }
    let program = Program::load(plan, every_core(), Arc::default())?;
    let ((module, start), semantics) = (program.starting_at(program.entries[0]), &program.semantics);
    let text = match (arguments.slice, arguments.ir) {
        (false, false) if arguments.dot => Ok(model::graph(&module)),
        (false, false) => Ok(model::text(&module)),
        (false, true) => Ok(module.to_string()),
        (true, true) => cinch_slice::slice(&module, start, semantics).map(|slice| slice.module.to_string()),
        (true, false) => cinch_slice::kept_lines(&module, start, semantics).map(|lines| {
            let mut files: BTreeMap<FileId, BTreeMap<u32, bool>> = BTreeMap::new();
            for ((file, line), is_kept) in lines {
                files.entry(file).or_default().insert(line, is_kept);
            }
            let listing = |(file, lines)| slice_listing(&module.files[file].path, &lines, colour);
            files.into_iter().map(listing).join("\n")
        }),
    };
    Ok(text.unwrap_or_else(|refusal| {
        format!("the program is not sliced, because {}\n", cinch_report::why_not_sliced(refusal))
    }))
}
