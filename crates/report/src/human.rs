//! The report as text for a terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet, Title};
use anstyle::AnsiColor;
use cinch_ir::Module;
use cinch_util::count;
use cinch_verdict::thread_label;
use itertools::Itertools;

use crate::model::{
    Checks, EntryReport, FileSummary, Invariant, Location, Remark, Report, THREAD_SWITCH, Verdict, Violation,
};
use crate::source::{Quotes, Sources};
use crate::terminal::{Colour, printable};
use crate::wording::Wording;

const SHOWN_INPUTS: usize = 12;
const SHOWN_CHARACTERS: usize = 200;
const SHOWN_CALLERS: usize = 8;
const SHOWN_OPEN_LINES: usize = 8;
const SHOWN_STEPS: usize = 12;
const SHOWN_TIME_SLICES: usize = 24;

/// A place to mark in the source, with its label.
type Mark<'a> = (AnnotationKind, &'a Location, &'a str);

struct Page {
    colour: Colour,
    sources: Sources,
    text: String,
}

impl Report {
    pub fn to_text(&self, colour: Colour) -> String {
        let mut page = Page::new(colour);
        if self.is_error() {
            self.reasons.iter().for_each(|reason| page.error(reason));
            return page.text;
        }
        let mut shown = Vec::new();
        for violation in &self.violations {
            match self.alarms.iter().position(|alarm| alarm.is_of(violation)) {
                Some(alarm) if shown.contains(&alarm) => {}
                alarm => {
                    page.violation(violation, alarm.map_or(&[], |alarm| &self.alarms[alarm].entries));
                    shown.extend(alarm);
                }
            }
        }
        self.warnings.iter().for_each(|warning| page.remark(Level::WARNING, warning));
        if self.entries.is_empty() {
            self.reasons.iter().for_each(|reason| page.remark(Level::WARNING.with_name("stopped"), reason));
            page.summary(self);
            self.invariants.iter().for_each(|invariant| page.invariant(invariant));
        } else {
            page.entry_table(self);
        }
        page.caveats(self);
        page.text
    }
}

/// A violation as the text report shows it, without the steps that lead to it.
pub fn violation_text(violation: &cinch_verdict::Violation, module: &Module, colour: Colour) -> String {
    let mut page = Page::new(colour);
    page.violation(&Violation { trace: Vec::new(), ..Wording::of(module).violation(violation) }, &[]);
    page.text.trim_end().to_owned() + "\n"
}

fn place_of(location: &Location) -> String {
    if location.line == 0 { String::new() } else { format!("{}:{}", location.file, location.line) }
}

/// A heading over two aligned columns.
fn table(heading: &str, rows: &[(String, String)]) -> String {
    let width = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0).min(60);
    let lines = rows.iter().map(|(left, right)| format!("\n  {left:width$}  {right}").trim_end().to_owned());
    printable(&lines.fold(heading.to_owned(), |text, line| text + &line))
}

impl Page {
    fn new(colour: Colour) -> Self {
        Self { colour, sources: Sources::default(), text: String::new() }
    }

    fn styled(&self, colour: AnsiColor, text: &str) -> String {
        self.colour.paint(colour.on_default().bold(), text)
    }

    fn error(&mut self, reason: &Remark) {
        self.text +=
            &format!("{}: {}\n", self.styled(AnsiColor::Red, "error"), printable(reason.message.trim_end()));
        if let Some(help) = &reason.help {
            self.text += &format!("{}: {}\n", self.styled(AnsiColor::Cyan, "help"), printable(help));
        }
    }

    fn remark(&mut self, level: Level, remark: &Remark) {
        let marks: Vec<Mark> =
            remark.location.iter().map(|location| (AnnotationKind::Primary, location, "")).collect();
        let help = remark.help.iter().map(|help| (Level::HELP, help.clone())).collect();
        self.diagnostic(level.primary_title(&remark.message), &marks, help);
    }

    /// `entries` are those that reach its line, if there are several.
    fn violation(&mut self, violation: &Violation, entries: &[String]) {
        let mut marks = vec![(AnnotationKind::Primary, &violation.location, violation.label)];
        for related in &violation.related {
            marks.push((AnnotationKind::Context, &related.location, &related.message));
        }
        let reached =
            (!entries.is_empty()).then(|| printable(&format!("reached from: {}", entries.join(", "))));
        let steps = client(violation).or_else(|| trace(violation));
        let notes = [reached, inputs(violation), call_stack(violation), schedule(violation), steps];
        let notes = notes.into_iter().flatten().map(|note| (Level::NOTE.no_name(), note)).collect();
        self.diagnostic(Level::ERROR.primary_title(&violation.message).id(violation.kind), &marks, notes);
    }

    fn diagnostic(&mut self, title: Title, marks: &[Mark], mut notes: Vec<(Level, String)>) {
        let files = marks.iter().map(|mark| mark.1.file.as_str()).unique().collect_vec();
        for file in &files {
            self.sources.load(file);
        }
        let mut group = Group::with_title(title);
        let mut unquoted = Vec::new();
        for file in files {
            let source = self.sources.loaded(file);
            let mut annotations = Vec::new();
            for &(kind, location, label) in marks.iter().filter(|mark| mark.1.file == file) {
                match source.and_then(|source| source.span(location.line, location.column)) {
                    Some(span) => {
                        annotations.push(kind.span(span).label((!label.is_empty()).then_some(label)))
                    }
                    None if location.line == 0 => {
                        unquoted.push((format!("in `{}`", location.function), label.to_owned()))
                    }
                    None => unquoted.push((place_of(location), label.to_owned())),
                }
            }
            if let Some(source) = source.filter(|_| !annotations.is_empty()) {
                group = group
                    .element(Snippet::source(&source.text).path(printable(file)).annotations(annotations));
            }
        }
        if !unquoted.is_empty() {
            notes.insert(0, (Level::NOTE.no_name(), table("where:", &unquoted)));
        }
        group = group.elements(notes.into_iter().map(|(level, note)| level.message(note)));
        let renderer = if self.colour == Colour::Styled { Renderer::styled() } else { Renderer::plain() };
        self.text += &renderer.render(&[group]);
        self.text += "\n\n";
    }

    fn summary(&mut self, report: &Report) {
        let stats = &report.stats;
        let counts = [(stats.states, "state"), (stats.schedules, "random schedule")];
        let costs = counts.iter().filter(|cost| cost.0 > 0).map(|cost| count(cost.0, cost.1) + ", ").join("");
        let (verdict, statement) = (self.verdict(report.verdict, 0), report.statement());
        self.text += &format!("{verdict}: {statement} ({costs}{:.2} s)\n", stats.seconds);
    }

    fn invariant(&mut self, invariant: &Invariant) {
        let Invariant { kind, location, holds, decreases, shapes } = invariant;
        let heading = match *kind {
            "call" => format!("each call of `{}`", location.function),
            "return" => format!("each return from `{}`", location.function),
            _ if location.line == 0 => format!("loop in `{}`", location.function),
            _ => format!("loop at {}", place_of(location)),
        };
        let mut rows = holds.iter().map(|formula| format!("\n    invariant: {formula}")).join("");
        if !decreases.is_empty() {
            rows += &format!("\n    decreases: {}", decreases.join(", then "));
        }
        let rest = match shapes {
            Some(shapes) => format!(": {}{rows}", count(shapes, "heap shape")),
            None if rows.is_empty() => ": needs no invariant".to_owned(),
            None => rows,
        };
        self.text += &printable(&format!("  {heading}{rest}\n"));
    }

    fn verdict(&self, verdict: Verdict, width: usize) -> String {
        let (colour, name) = match verdict {
            Verdict::Safe => (AnsiColor::Green, "safe"),
            Verdict::Unsafe => (AnsiColor::Red, "unsafe"),
            Verdict::Unknown => (AnsiColor::Yellow, "unknown"),
            Verdict::Error => (AnsiColor::Red, "error"),
        };
        self.styled(colour, &format!("{name:width$}"))
    }

    fn entry_table(&mut self, whole: &Report) {
        let width = whole.entries.iter().map(|entry| entry.name.chars().count()).max().unwrap_or(0);
        for EntryReport { name, report } in &whole.entries {
            let detail = match (report.violations.first(), report.reasons.last().or(report.warnings.first()))
            {
                (Some(violation), _) => format!("{} at {}", violation.kind, place_of(&violation.location)),
                (None, remark) => remark.map(|remark| remark.message.clone()).unwrap_or_default(),
            };
            let (verdict, seconds) = (self.verdict(report.verdict, 7), report.stats.seconds);
            self.text +=
                format!("{:width$}  {verdict} {seconds:6.2} s  {}", printable(name), printable(&detail))
                    .trim_end();
            self.text += "\n";
        }
        if whole.is_of_clients {
            let heading = ["file", "checks proved", "lines covered"].map(str::to_owned).to_vec();
            let row = |own: &FileSummary| {
                vec![
                    printable(&own.file),
                    format!("{} of {}", own.proved, own.checks),
                    format!("{} of {}", own.covered, own.lines),
                ]
            };
            let rows = [heading].into_iter().chain(whole.files.iter().map(row)).collect_vec();
            self.text += &format!("\n{}\n", cinch_util::aligned(&rows, |column| column > 0).join("\n"));
        }
        let count = |verdict| whole.entries.iter().filter(|entry| entry.report.verdict == verdict).count();
        self.text += &format!(
            "\n{}: {} safe, {} unsafe, {} unknown ({:.2} s)\n",
            self.verdict(whole.verdict, 0),
            count(Verdict::Safe),
            count(Verdict::Unsafe),
            count(Verdict::Unknown) + count(Verdict::Error),
            whole.stats.seconds
        );
    }

    fn caveats(&mut self, report: &Report) {
        if report.verdict != Verdict::Unsafe {
            self.text += &format!("  checked: {}\n", report.checked.join(", "));
        }
        if let (Verdict::Safe, checks @ 1..) = (report.verdict, report.stats.discharged_checks) {
            self.text += &format!("  proved before the search: {}\n", count(checks, "check"));
        }
        if let Some(covered) = &report.covered {
            self.text += &format!("  covered: {}\n", covered.message);
        }
        if let Some(checks) = report.checks.as_ref().filter(|_| report.verdict == Verdict::Unknown) {
            self.text += &format!("  proved: {}\n{}", checks.statement(), open_checks(checks));
        }
        for assumption in &report.assumptions {
            let help = assumption.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
            self.text += &printable(&format!("  assumed: {}{help}\n", assumption.message));
        }
        if let reused @ 1.. = report.parts().iter().filter(|part| part.1.is_reused).count() {
            self.text += &format!(
                "  reused: {} of an earlier run (`--no-reuse` searches again)\n",
                count(reused, "verdict")
            );
        }
        if let (found @ 1.., false) = (report.preconditions.len(), report.entries.is_empty()) {
            self.text += &format!(
                "  to review: {} (`--accept-preconditions` writes them into `cinch.toml`)\n",
                count(found, "precondition")
            );
        }
        for note in &report.notes {
            self.text += &format!("  note: {}\n", note.message);
        }
    }
}

/// The first lines that have any, each with its text.
fn open_checks(checks: &Checks) -> String {
    let (mut text, mut quotes, mut shown) = (String::new(), Quotes::default(), 0);
    let lines = checks.open.chunk_by(|a, b| place_of(&a.location) == place_of(&b.location));
    for line in lines.filter(|line| line[0].location.line > 0).take(SHOWN_OPEN_LINES) {
        let (location, kinds) = (&line[0].location, line.iter().map(|check| check.kind).unique().join(", "));
        let quote = quotes.numbered(&location.file, location.line);
        text += &format!("  open: {kinds} at {}\n{quote}\n", place_of(location));
        shown += line.len();
    }
    if shown < checks.open.len() {
        text += &format!("  open: {} more (see `--format json`)\n", checks.open.len() - shown);
    }
    printable(&text)
}

fn inputs(violation: &Violation) -> Option<String> {
    let shown = violation.inputs.iter().take(SHOWN_INPUTS).map(|input| {
        let mut place = place_of(&input.location);
        if input.thread != 0 && !place.is_empty() {
            place += &format!(" in {}", thread_label(input.thread));
        }
        let value = match input.value.char_indices().nth(SHOWN_CHARACTERS) {
            Some((end, _)) => format!("{}... (see `--format json`)", &input.value[..end]),
            None => input.value.clone(),
        };
        match &input.name {
            Some(name) if place.is_empty() => (format!("{name} = {value}"), input.source.clone()),
            Some(name) => (format!("{name} = {value}"), format!("{} at {place}", input.source)),
            None => (value, format!("{} at {place}", input.source)),
        }
    });
    let mut rows: Vec<_> = shown.collect();
    let hidden = (violation.inputs.len() - rows.len()) as u64 + violation.inputs_omitted;
    rows.extend((hidden > 0).then(|| (format!("and {hidden} more"), "see `--format json`".to_owned())));
    (!rows.is_empty()).then(|| table("inputs:", &rows))
}

/// Its `main`, without the helpers.
fn client(violation: &Violation) -> Option<String> {
    let text = violation.client.as_deref()?;
    let start = ["static int client_calls(", "int main("].into_iter().find_map(|head| text.find(head))?;
    let line = |line: &str| match line.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("\n  {}...", &line[..end]),
        None => format!("\n  {line}"),
    };
    Some(printable(&format!(
        "a client that shows it (`--out` writes it whole):{}",
        text[start..].lines().map(line).join("")
    )))
}

fn call_stack(violation: &Violation) -> Option<String> {
    let frames = std::iter::once(&violation.location).chain(violation.stack.iter().take(SHOWN_CALLERS));
    let mut rows: Vec<_> = frames.map(|frame| (frame.function.clone(), place_of(frame))).collect();
    rows.extend((violation.stack.len() > SHOWN_CALLERS).then(|| ("...".to_owned(), String::new())));
    (rows.len() > 1).then(|| table("call stack:", &rows))
}

fn schedule(violation: &Violation) -> Option<String> {
    let skipped = violation.schedule.len().saturating_sub(SHOWN_TIME_SLICES);
    let earlier = skipped as u64 + violation.turns_omitted;
    let slices = violation.schedule[skipped..].iter().map(|slice| {
        let course = match slice.until.as_ref().map(place_of) {
            None => "runs to its end".to_owned(),
            Some(place) if place.is_empty() => "runs in the C library".to_owned(),
            Some(place) => format!("runs until {place}"),
        };
        (thread_label(slice.thread), course)
    });
    let rows: Vec<_> = slices.collect();
    let heading = if earlier > 0 {
        format!("schedule, after {}:", count(earlier, "earlier time slice"))
    } else {
        "schedule:".to_owned()
    };
    (!rows.is_empty()).then(|| table(&heading, &rows))
}

/// With threads, the first step of each time slice bears the thread's name.
fn trace(violation: &Violation) -> Option<String> {
    let steps: Vec<_> = violation.trace.iter().filter(|step| step.event != THREAD_SWITCH).collect();
    let skipped = steps.len().saturating_sub(SHOWN_STEPS);
    let width =
        violation.schedule.iter().map(|slice| thread_label(slice.thread).len() + 2).max().unwrap_or(0);
    let mut running = None;
    let rows = steps[skipped..].iter().map(|step| {
        let is_named = running.replace(step.thread) != Some(step.thread) && width > 0;
        let thread = if is_named { thread_label(step.thread) } else { String::new() };
        (format!("{thread:width$}{}", place_of(&step.location)), step.message.clone())
    });
    let rows: Vec<_> = rows.collect();
    let heading = if skipped > 0 || violation.trace_is_partial { "last steps:" } else { "steps:" };
    (!rows.is_empty()).then(|| table(heading, &rows))
}
