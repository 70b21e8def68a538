//! Narrows a collection to the tasks that were asked for.

use std::collections::BTreeSet;

use glob::Pattern;

use super::Task;
use crate::arguments::Selection;
use crate::digest::digest;
use crate::error::Error;

/// The result is sorted by suite, category and name.
pub fn select(mut tasks: Vec<Task>, selection: &Selection) -> Result<Vec<Task>, Error> {
    if !tasks.is_empty() {
        require_matches(&selection.category, tasks.iter().map(|task| task.label.category.as_str()))?;
    }
    tasks.retain(|Task { label, .. }| {
        is_wanted(&selection.category, &label.category)
            && selection.expected.is_none_or(|expected| expected == label.expected)
    });
    tasks.sort_by_cached_key(|Task { label, .. }| {
        (label.suite.clone(), label.category.clone(), label.name.clone())
    });
    if let Some(size) = selection.sample {
        let mut is_drawn = tasks
            .chunk_by(same_category)
            .flat_map(|group| draw(group, size.get(), selection.seed))
            .collect::<Vec<_>>()
            .into_iter();
        tasks.retain(|_| is_drawn.next() == Some(true));
    }
    Ok(tasks)
}

pub fn same_category(a: &Task, b: &Task) -> bool {
    a.label.suite == b.label.suite && a.label.category == b.label.category
}

pub fn is_wanted(patterns: &[Pattern], category: &str) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(category))
}

/// A misspelt category must not shrink the corpus in silence.
pub fn require_matches<'a>(
    patterns: &[Pattern],
    categories: impl Iterator<Item = &'a str>,
) -> Result<(), Error> {
    let known: BTreeSet<&str> = categories.collect();
    match patterns.iter().find(|pattern| !known.iter().any(|category| pattern.matches(category))) {
        Some(pattern) => Err(Error::UnknownCategory {
            pattern: pattern.to_string(),
            known: known.into_iter().map(str::to_owned).collect(),
        }),
        None => Ok(()),
    }
}

/// Whether each task is in the sample. Ranking by a hash of the name makes a larger sample contain a smaller
/// one, and keeps together the halves of a Juliet case, whose names differ only after a colon.
fn draw(group: &[Task], size: usize, seed: u64) -> Vec<bool> {
    let mut order: Vec<usize> = (0..group.len()).collect();
    order.sort_by_cached_key(|&index| {
        let case = group[index].label.name.bytes().take_while(|&byte| byte != b':');
        digest(seed.to_le_bytes().into_iter().chain(case))
    });
    let mut is_drawn = vec![false; group.len()];
    order.into_iter().take(size).for_each(|index| is_drawn[index] = true);
    is_drawn
}
