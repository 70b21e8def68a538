//! The reports of the shares of one check, and their sum.

use std::time::Duration;

use itertools::Itertools;

use crate::model::{Checks, Report, Shard};

#[derive(Debug, thiserror::Error)]
pub enum Unmergeable {
    #[error("`{path}` is not a JSON report of cinch, or it is damaged: {problem}")]
    Damaged { path: String, problem: String },
    #[error("`{path}` is not the report of a shard{}", cause.as_ref().map(|cause| format!(", but of an error: {cause}")).unwrap_or_default())]
    NoShard { path: String, cause: Option<String> },
    #[error("`{0}` and `{1}` are not shards of the same check")]
    Unrelated(String, String),
    #[error("shard {0} is given twice")]
    Repeated(usize),
    #[error("the report of shard {0} of {1} is missing")]
    Missing(usize, usize),
}

impl Report {
    /// `index` counts from 1. The digest is the same for all shards of one check.
    pub fn set_shard(&mut self, index: usize, count: usize, digest: String) {
        let proved = self.checks.iter().flat_map(|checks| checks.closed.clone()).collect();
        self.shard = Some(Shard { index, count, digest, proved, lines: self.coverage.clone() });
    }

    /// Each text comes with its path. The report keeps the texts.
    pub fn of_shards(texts: Vec<(String, String)>) -> Result<Self, Unmergeable> {
        let mut shards: Vec<(String, Shard, Self)> = Vec::new();
        for (path, text) in texts {
            let parsed = serde_json::from_str::<Self>(text.leak());
            let mut report = parsed
                .map_err(|error| Unmergeable::Damaged { path: path.clone(), problem: error.to_string() })?;
            let cause = report.reasons().next().filter(|_| report.is_error()).map(str::to_owned);
            let shard =
                report.shard.take().ok_or_else(|| Unmergeable::NoShard { path: path.clone(), cause })?;
            if let Some(first) = shards
                .first()
                .filter(|first| (first.1.count, &first.1.digest) != (shard.count, &shard.digest))
            {
                return Err(Unmergeable::Unrelated(first.0.clone(), path));
            }
            shards.push((path, shard, report));
        }
        shards.sort_by_key(|shard| shard.1.index);
        let (indices, count) = (
            shards.iter().map(|shard| shard.1.index).collect_vec(),
            shards.first().map_or(1, |first| first.1.count),
        );
        if let Some(&index) = indices.iter().duplicates().next() {
            return Err(Unmergeable::Repeated(index));
        }
        if let Some(index) = (1..=count).find(|index| !indices.contains(index)) {
            return Err(Unmergeable::Missing(index, count));
        }
        let seconds = shards.iter().map(|shard| shard.2.stats.seconds).fold(0.0, f64::max);
        let (mut entries, mut checks, mut lines, mut recipe) =
            (Vec::new(), Some(Vec::new()), Vec::new(), None);
        for (_, shard, report) in shards {
            let open = report.checks.map(|own| own.open.into_iter().map(|check| (check, false)));
            let proved = shard.proved.into_iter().map(|check| (check, true));
            checks =
                checks.zip(open).map(|(known, open)| known.into_iter().chain(open).chain(proved).collect());
            lines.push(shard.lines);
            for mut entry in report.entries {
                entry
                    .report
                    .violations
                    .iter_mut()
                    .for_each(|own| own.program = own.program.take().or(report.program.clone()));
                entries.push((entry.name, entry.report));
            }
            recipe = recipe.or(report.program);
        }
        entries.sort_by(|first, second| first.0.cmp(&second.0));
        let mut sum = Self::of_entries(entries, Duration::try_from_secs_f64(seconds).unwrap_or_default());
        (sum.program, sum.checks) = (recipe, checks.map(|checks| Checks::of(checks.into_iter())));
        lines.iter().for_each(|lines| sum.add_lines(lines));
        sum.count_by_file();
        Ok(sum)
    }
}
