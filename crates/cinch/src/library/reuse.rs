//! Keeps what a run has shown of a group of functions, for as long as their code, the options and cinch stay the same.

use cinch_clients::{Goal, Group};
use cinch_front::Memo;
use cinch_report::Standing;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::alarms::Alarm;
use super::view::View;
use crate::load::Library;
use crate::search::Shared;

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Kept {
    pub standings: Vec<(String, Standing)>,
    /// Each is confirmed anew, since a comment or the baseline may have changed.
    pub alarms: Vec<Alarm>,
    /// What the searches took.
    pub seconds: f64,
    pub work: u64,
}

/// Absent if nothing is to be kept. `goals` are the group's.
pub fn memo_of(
    library: &Library,
    view: &View,
    shared: &Shared,
    group: &Group,
    goals: &[&Goal],
) -> Option<Memo> {
    let arguments = shared.arguments;
    let executable = std::env::current_exe().and_then(std::fs::metadata).ok()?;
    if std::env::var_os("CINCH_RUNTIME_DIR").is_some() {
        return None;
    }
    let functions = group.functions.iter().copied().chain(view.api.changers(&group.functions));
    let functions = functions.map(|own| &view.api.functions[own]).collect_vec();
    let names = functions.iter().map(|own| own.name.as_str()).filter(|name| !name.is_empty()).collect_vec();
    let code = cinch_front::digest_of_reached(&view.whole, &names);
    let clients = view.api.program(goals.iter().copied().enumerate(), &view.rules).text;
    let described = functions
        .iter()
        .map(|own| (&own.name, view.entries.contains(&own.name), &own.obstacle, &own.gap))
        .collect_vec();
    let gaps = group.families.iter().map(|&family| view.api.gap_in_family(family)).collect_vec();
    let limits = (
        shared.limits.timeout,
        arguments.memory,
        arguments.max_work,
        arguments.shard.map(|shard| shard.count),
        shared.jobs,
    );
    let search = (
        format!("{:?} {:?}", library.semantics, arguments.engine),
        arguments.seed,
        arguments.no_slice,
        shared.keeps_going(),
    );
    let tool =
        (executable.len(), executable.modified().ok()?, &library.plan.clang_arguments, &shared.seeds.tokens);
    Memo::new(&library.options, (code, clients, described, gaps, limits, search, tool))
}

impl Kept {
    pub fn read(memo: &Memo) -> Option<Self> {
        // The codes in a report are borrowed for good.
        serde_json::from_str(memo.read()?.leak()).ok()
    }

    pub fn write(&self, memo: &Memo, library: &Library) {
        serde_json::to_string(self).iter().for_each(|text| memo.write(text, &library.options));
    }
}
