//! One run's inputs as C, and as files.

mod entry;

use std::collections::{BTreeMap, BTreeSet};

use cinch_ir::Type;
use cinch_util::c_string;
use cinch_verdict::Stimulus;

use super::Native;
use super::text::c_comment;
use super::wrappers::OPENERS;
use crate::file::File;
use crate::source::at_place;

/// The C library's functions whose inputs the support code hands out.
const GIVERS: &str = "cinch_any_bool cinch_any_range cinch_any_buffer klee_make_symbolic klee_int klee_range klee_choose rand random arc4random";
pub const FUZZ_TARGET: &str = "LLVMFuzzerTestOneInput";
const LONGEST_PERIOD: usize = 16;
/// A shorter repetition is easier to read in full.
const FEWEST_REPEATS: usize = 8;

#[derive(Default)]
pub struct Run {
    /// Defines `prepare` and `start`, each with the run's suffix.
    pub code: String,
    pub files: Vec<File>,
    /// The library functions that it makes fail.
    pub failing: BTreeSet<String>,
    /// It needs the compiler to call the support code before each load.
    pub changes_memory: bool,
    /// What a compiled program cannot be given.
    pub gaps: BTreeSet<String>,
}

/// The stimuli, by the way in which the compiled program gets them.
#[derive(Default)]
struct Sorted<'s> {
    rows: Vec<String>,
    texts: BTreeMap<&'s str, Vec<u8>>,
    /// The error of each call that fails.
    failures: BTreeMap<(&'s str, u64), i32>,
    writes: Vec<String>,
}

fn value_row(ty: Type, bits: u128, native: &Native) -> String {
    let width = ty.width_bits(native.module.target);
    match ty {
        Type::Int(2..=64) => match (bits << (128 - width)) as i128 >> (128 - width) {
            least if least == i64::MIN.into() => format!("{{{bits:#x}}},"),
            number => format!("{{{number}}},"),
        },
        _ if width > 64 => format!("{{{:#x}, {:#x}}},", bits as u64, bits >> 64),
        _ => format!("{{{bits:#x}}},"),
    }
}

fn repeat_row(length: usize, times: u64) -> String {
    format!("{{.repeat_last = {length}, .times = {times}}},")
}

/// With each long repetition written once.
fn folded(rows: &[String]) -> Vec<String> {
    let (mut shorter, mut at) = (Vec::new(), 0);
    let is_repeat = |row: &String| row.starts_with("{.repeat_last");
    while at < rows.len() {
        let repeats = |period: usize| {
            let first = rows.get(at..at + period).filter(|first| !first.iter().any(is_repeat));
            first.map_or(0, |first| rows[at..].chunks(period).take_while(|later| *later == first).count())
        };
        // The last ones stay, since a repetition that follows counts them.
        match (1..=LONGEST_PERIOD)
            .map(|period| (period, repeats(period)))
            .find(|found| found.1 > FEWEST_REPEATS + LONGEST_PERIOD)
        {
            Some((period, count)) => {
                let times = count - LONGEST_PERIOD - 1;
                shorter
                    .extend(rows[at..at + period].iter().cloned().chain([repeat_row(period, times as u64)]));
                at += period * (times + 1);
            }
            None => {
                shorter.push(rows[at].clone());
                at += 1;
            }
        }
    }
    shorter
}

impl Run {
    /// `suffix` tells the names of this run from those of others.
    pub fn of(native: &Native, stimuli: &[Stimulus], suffix: &str) -> Self {
        let (mut run, mut sorted) = (Self::default(), Sorted::default());
        stimuli.iter().for_each(|stimulus| run.sort(native, stimulus, &mut sorted));
        let rows: String = folded(&sorted.rows).iter().map(|row| format!("  {row}\n")).collect();
        run.code += &format!(
            "static const struct input inputs{suffix}[] = {{\n{rows}}};\n\nstatic void prepare{suffix}(void) {{\n"
        );
        run.prepare_environment(native, sorted, suffix);
        run.code += &format!("  next = inputs{suffix}, end = next + sizeof inputs{suffix} / sizeof *next;\n");
        run.code +=
            &format!("}}\n\nstatic int start{suffix}(int count, char **arguments, char **environment) {{\n");
        run.start(native, stimuli, suffix);
        run.code += "}\n";
        run
    }

    fn sort<'s>(&mut self, native: &Native, stimulus: &'s Stimulus, sorted: &mut Sorted<'s>) {
        match stimulus {
            Stimulus::Result { function, is_direct, value, call } => {
                let writes = std::mem::take(&mut sorted.writes);
                let is_giver =
                    GIVERS.split(' ').any(|giver| giver == function) || function.starts_with("Frama_C_");
                if !is_direct && !is_giver {
                    self.gaps.insert(format!("what `{function}` returns"));
                    return;
                }
                let row = value.map_or("{0},".to_owned(), |(ty, bits)| value_row(ty, bits, native));
                sorted.rows.extend(writes);
                sorted.rows.push(format!(
                    "{row} {}",
                    c_comment(&format!("{function}(){}", at_place(native.module, call.place)))
                ));
            }
            Stimulus::Write { argument, distance, bytes } => sorted.writes.push(format!(
                "{{.bytes = {}, .size = {}, .argument = {argument}, .distance = {distance}}},",
                c_string(bytes),
                bytes.len()
            )),
            Stimulus::Repeat { length, times } => {
                sorted.rows.extend((*length <= sorted.rows.len()).then(|| repeat_row(*length, *times)))
            }
            Stimulus::Text { source, bytes, .. } if source == "cinch_any_string" => {
                sorted.rows.push(format!("{{.bytes = {}, .size = {}}},", c_string(bytes), bytes.len()))
            }
            Stimulus::Text { source, bytes, is_cut } => {
                sorted.texts.entry(source).or_default().extend(bytes);
                self.gaps.extend(is_cut.then(|| format!("{source} after {} bytes in one read", bytes.len())));
            }
            &Stimulus::Failure { ref function, call, error } if native.can_force(function, error) => {
                sorted.failures.insert((function, call), error);
                self.failing.insert(function.clone());
            }
            Stimulus::Failure { function, .. } => {
                self.gaps.insert(format!("the failure of `{function}`"));
            }
            Stimulus::Change { .. }
            | Stimulus::Object { .. }
            | Stimulus::Link { .. }
            | Stimulus::Parameter { .. } => {}
        }
    }

    fn add_file(&mut self, name: &str, suffix: &str, bytes: Vec<u8>) -> String {
        self.files.push(File::new(format!("{name}{suffix}"), bytes));
        c_string(format!("{name}{suffix}").as_bytes())
    }

    fn prepare_environment(&mut self, native: &Native, mut sorted: Sorted, suffix: &str) {
        let stdin = sorted
            .texts
            .remove("stdin")
            .map(|bytes| format!("input_file({})", self.add_file("stdin", suffix, bytes)));
        self.code += &format!(
            "  dup2(openat(AT_FDCWD, {}, O_RDONLY), 0);\n",
            stdin.as_deref().unwrap_or("\"/dev/null\"")
        );
        let mut files = Vec::new();
        for (source, bytes) in sorted.texts {
            if let Some(name) = source.strip_prefix('$') {
                self.code += &format!("  setenv({}, {}, 1);\n", c_string(name.as_bytes()), c_string(&bytes));
            } else if source == "unset variables" {
                for name in bytes.split(|&byte| byte == b'$').skip(1) {
                    self.code += &format!("  unsetenv({});\n", c_string(name));
                }
            } else if let Some(path) = source.strip_prefix("file") {
                let name = self.add_file(&format!("file{}", files.len() + 1), suffix, bytes);
                // A name that was itself an input stands for any.
                files
                    .push(format!("{}, {name}, ", c_string(path.strip_prefix(' ').unwrap_or("").as_bytes())));
            } else {
                self.gaps.insert(source.to_owned());
            }
        }
        if OPENERS.iter().any(|name| native.calls(name)) {
            files.reverse();
            let files = files.concat();
            self.code +=
                &format!("  static const char *const own_files[] = {{{files}NULL}};\n  files = own_files;\n");
        }
        if !sorted.failures.is_empty() {
            let row = |(&(function, call), error): (&(&str, u64), _)| {
                format!("{{{}, {call}, {error}}}, ", c_string(function.as_bytes()))
            };
            let rows: String = sorted.failures.iter().map(row).collect();
            self.code += &format!(
                "  static const struct failure own_failures[] = {{{rows}{{NULL}}}};\n  failures = own_failures;\n"
            );
        }
    }
}
