//! The report as one HTML file. The page's script draws it from data, and only ever sets text.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};
use serde_json::{Value, json};

use crate::model::{Checks, Location, Report};
use crate::source::Source;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 3] = [include_str!("elements.js"), include_str!("heap.js"), include_str!("page.js")];

impl Report {
    fn shown_locations(&self) -> impl Iterator<Item = &Location> {
        let violations = self.violations.iter().chain(&self.suppressed).flat_map(|violation| {
            let steps = violation.steps.iter().map(|step| &step.location);
            chain!(steps, violation.related.iter().map(|related| &related.location), [&violation.location])
        });
        let remarks = self.reasons.iter().chain(&self.warnings).filter_map(|remark| remark.location.as_ref());
        violations.chain(remarks).chain(self.invariants.iter().map(|invariant| &invariant.location))
    }

    /// A violation's page colours its own run.
    fn checks_by_line(&self) -> BTreeMap<&str, BTreeMap<u32, Vec<&'static str>>> {
        self.checks.as_ref().filter(|_| self.violations.is_empty()).map(Checks::by_line).unwrap_or_default()
    }

    fn part_for_page(&self, name: &str) -> Value {
        let steps: Vec<_> = self.violations.iter().map(|violation| &violation.steps).collect();
        let mut part = json!(self);
        part["name"] = json!(name);
        part["steps"] = json!(steps);
        // The index has the lines of a library, which each of its functions would repeat.
        part["coverage"] = if self.is_of_clients { json!({}) } else { json!(self.coverage) };
        part["lines"] = json!(self.checks_by_line());
        part["times"] = json!(self.times());
        part["summary"] = json!(self.statement());
        part
    }

    /// Null for a single entry.
    fn index_for_page(&self) -> Value {
        let lines = self.checks.as_ref().map(Checks::by_line).unwrap_or_default();
        let index = json!({"alarms": self.alarms, "files": self.files, "preconditions": self.preconditions, "lines": lines, "coverage": self.coverage});
        if self.entries.is_empty() { Value::Null } else { index }
    }

    pub fn to_html(&self) -> String {
        let parts = self.parts();
        let files = parts.iter().flat_map(|(_, part)| {
            let shown = part.shown_locations().map(|location| &location.file);
            chain!(shown, part.coverage.keys(), &part.entry_file)
                .map(String::as_str)
                .chain(part.checks_by_line().into_keys())
        });
        let files = files.chain(self.files.iter().map(|own| own.file.as_str()));
        let read = |file: &str| Some((file.to_owned(), Source::read(file)?.text.into()));
        let sources: serde_json::Map<String, Value> = files.sorted().dedup().filter_map(read).collect();
        let parts: Vec<Value> = parts.iter().map(|(name, part)| part.part_for_page(name)).collect();
        // With no `<` in it, no text can end the element.
        let data = json!({"verdict": self.verdict, "parts": parts, "sources": sources, "index": self.index_for_page()})
            .to_string()
            .replace('<', "\\u003c");
        PAGE.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", &SCRIPTS.concat()).replace("\"DATA\"", &data)
    }
}
