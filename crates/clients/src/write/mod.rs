//! Writes clients as C.

mod general;
mod sequences;
mod step;

use std::collections::BTreeMap;

use cinch_csyntax::words;
use cinch_ir::{CType, CTypeId, Declarations, Signedness};
use itertools::Itertools;

use crate::model::{Api, Number, Purpose, Role};
use crate::program::{Goal, Program, Site};
use crate::rules::Rules;
use crate::scenario::Scenario;
pub use step::{Knobs, TURNS_OF_A_SLOT};

/// The variable that varies the calls of [`Api::adjustable`].
pub const KNOBS: &str = "client_knobs";
/// Followed by a function's name, it is that of one which asserts the accepted preconditions and calls it.
pub const CHECKED_PREFIX: &str = "client_checked_";

/// Each goal has lines of its own, so that its inputs keep their places whatever else is in the file.
const LINES_OF_A_GOAL: u32 = 100_000;
const SUPPORT: &str = include_str!("support.c");

struct Writer<'a> {
    api: &'a Api,
    rules: &'a Rules,
    text: String,
    /// That of the next line.
    line: u32,
    depth: usize,
    /// It ends the names of the helpers of one goal.
    suffix: String,
    sites: BTreeMap<u32, Site>,
}

pub fn number_of(declarations: &Declarations, ty: CTypeId) -> Option<Number> {
    let (size_bytes, is_signed, is_float) = match *declarations.bare(ty) {
        CType::Integer { ref name, .. } if name == "_Bool" => (0, false, false),
        CType::Integer { size_bytes: size @ ..=8, signedness, .. } => {
            (size, signedness == Signedness::Signed, false)
        }
        CType::Float { size_bytes: size @ (4 | 8), .. } => (size, true, true),
        _ => return None,
    };
    Some(Number {
        width_bits: (8 * size_bytes as u32).max(1),
        is_signed,
        is_float,
        is_size: false,
        purpose: Purpose::Checked,
    })
}

pub fn any_number(Number { width_bits, is_signed, is_float, .. }: Number) -> String {
    let letter = if is_float {
        'f'
    } else if is_signed {
        'i'
    } else {
        'u'
    };
    let width_bits = if width_bits == 1 && !is_signed { 1 } else { width_bits.next_power_of_two().max(8) };
    format!("__cinch_any_{letter}{width_bits}()")
}

impl Api {
    fn writer<'a>(&'a self, rules: &'a Rules) -> Writer<'a> {
        Writer {
            api: self,
            rules,
            text: String::new(),
            line: 1,
            depth: 0,
            suffix: String::new(),
            sites: BTreeMap::new(),
        }
    }

    /// Each goal comes with its number.
    pub fn program<'g>(&self, goals: impl IntoIterator<Item = (usize, &'g Goal)>, rules: &Rules) -> Program {
        let mut writer = self.writer(rules);
        writer.checked_functions();
        for (number, goal) in goals {
            writer.line = LINES_OF_A_GOAL * (number as u32 + 1);
            writer.text += &format!("#line {}\n", writer.line);
            writer.suffix = format!("_{number}");
            let entry = Program::entry_name(number);
            match goal {
                &Goal::Call(function) => writer.one_call(&entry, function, &[]),
                &Goal::LaterCall(function) => writer.one_call(&entry, function, &self.changers(&[function])),
                &Goal::Invariant(family) => writer.all_calls(&entry, family),
                Goal::Sequences(functions) => writer.any_sequence(&entry, functions),
            }
        }
        Program {
            text: format!("{}#include <cinch.h>\n{}", self.includes, with_support(&writer.text)),
            sites: writer.sites,
        }
    }

    /// A program that any compiler takes, and that makes just these calls.
    pub fn client(&self, scenario: &Scenario, rules: &Rules) -> String {
        let mut writer = self.writer(rules);
        writer.given_sequence(scenario, None);
        format!("{}\n{}", self.includes, with_support(&writer.text))
    }

    /// The same, but that [`KNOBS`] can leave calls out and change their arguments.
    pub(crate) fn adjustable(&self, scenario: &Scenario, rules: &Rules, knobs: &Knobs) -> String {
        let mut writer = self.writer(rules);
        writer.put(&format!("long long {KNOBS}[{}];", knobs.count()));
        writer.given_sequence(scenario, Some(knobs));
        format!("{}\n{}", self.includes, with_support(&writer.text))
    }

    /// The numbers that a precondition can compare a slot with, as C. The likelier come first.
    pub(crate) fn bounds_of(&self, function: usize, slot: usize) -> Vec<String> {
        let mut bounds = Vec::new();
        for earlier in &self.functions[function].slots[..slot] {
            let name = &earlier.name;
            match &earlier.role {
                Role::Number(Number { purpose: Purpose::Length, .. }) if earlier.owner.is_none() => {
                    bounds.push(name.clone())
                }
                Role::Handle(handle) => {
                    let measures = self.families[handle.family]
                        .measures
                        .iter()
                        .map(|measure| measure.replace('@', name));
                    let is_sure = earlier.nullness == crate::model::Nullness::Never;
                    bounds.extend(
                        measures.map(|own| if is_sure { own } else { format!("({name} ? {own} : 0)") }),
                    );
                }
                _ => {}
            }
        }
        bounds
    }
}

/// With those parts of the support code that it names.
fn with_support(text: &str) -> String {
    let used: Vec<&str> = words(text)
        .filter(|word| word.starts_with("client_") || word.starts_with("__cinch_"))
        .unique()
        .collect();
    let sections = SUPPORT.split("//# ").filter_map(|section| section.split_once('\n'));
    let is_used = |name: &str| {
        used.iter().any(|word| word.starts_with(name) || name == "__cinch_" && *word == "client_lasting")
    };
    sections
        .filter(|section| section.0.split(' ').any(is_used))
        .map(|section| format!("{}\n", section.1))
        .join("")
        + text
}

impl Writer<'_> {
    fn put(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        self.text += format!("{}{line}", "  ".repeat(self.depth)).trim_end();
        self.text.push('\n');
        self.depth += usize::from(line.ends_with('{'));
        self.line += 1;
    }

    /// For a line that asks for an input.
    fn put_at(&mut self, site: Site, line: &str) {
        self.sites.insert(self.line, site);
        self.put(line);
    }

    fn callback_name(&self, function: usize, slot: usize) -> String {
        let own = &self.api.functions[function];
        let name = words(&own.slots[slot].name).last().unwrap_or_default();
        format!("client_{name}_{function}_{slot}{}", self.suffix)
    }

    /// What the steps of these functions refer to.
    fn helpers(&mut self, functions: &[usize], is_general: bool) {
        for &function in functions.iter().unique() {
            for (position, slot) in self.api.functions[function].slots.iter().enumerate() {
                let Role::Callback(callback) = &slot.role else { continue };
                let head = callback.head.replacen("NAME", &self.callback_name(function, position), 1);
                self.put(&format!(
                    "static {head} {{ {} }}",
                    if is_general { &callback.general } else { &callback.cautious }
                ));
            }
        }
    }

    fn checked_functions(&mut self) {
        for function in self.api.functions.iter().unique_by(|function| &function.name) {
            let Some((head, call)) = &function.forwarding else { continue };
            // No caller but a client knows the size of a buffer that has no length.
            let is_visible = |text: &str| {
                words(text).all(|word| {
                    words(head).any(|own| own == word) || function.slots.iter().all(|slot| slot.name != word)
                })
            };
            let accepted = self
                .rules
                .conditions_of(&function.name)
                .iter()
                .filter(|own| own.is_accepted && is_visible(&own.text));
            let assertions = accepted.map(|own| format!("cinch_assert({}); ", own.text)).join("");
            if !assertions.is_empty() {
                let head = head.replacen("NAME", &format!("{CHECKED_PREFIX}{}", function.name), 1);
                let keyword = if function.result.is_some() { "return " } else { "" };
                self.put(&format!("{head} {{ {assertions}{keyword}{call}; }}"));
            }
        }
    }
}
