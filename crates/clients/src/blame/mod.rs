//! Tells whether a fault is the library's, or needs an argument that the caller is expected to avoid.

mod blocks;
mod numbers;
mod protocol;

use cinch_csyntax::words;
use cinch_ir::Kind;
use itertools::Itertools;

use crate::model::{Api, Block, Function, Nullness, Number, Purpose, Role, Slot};
use crate::rules::{Condition, Rules};
use crate::scenario::Scenario;
use crate::write::{Knobs, TURNS_OF_A_SLOT};

/// As a part of a string, since each try is a run.
const SHORTEST_CUT: i64 = 16;
const AMPLE_ROOM: i64 = 1 << 22;
/// A function that needs more is not understood.
const MOST_CONDITIONS: usize = 6;

pub struct Fault {
    pub kind: Kind,
    pub function: String,
    pub line: u32,
    /// That of the assertion.
    pub text: Option<String>,
    pub needs_failure: bool,
    /// The bound is in the array's type.
    pub is_subscript: bool,
    /// It goes through a null pointer.
    pub is_null: bool,
    /// A store has replaced the last pointer to the block that is lost.
    pub is_overwrite: bool,
    /// The size of the block that is overrun.
    pub object_bytes: Option<u64>,
}

impl Fault {
    /// The code itself says that this must not happen.
    fn is_stated(&self) -> bool {
        matches!(self.kind, Kind::Assertion | Kind::Abort | Kind::InvalidArgument)
    }
}

/// Runs variants of one client.
pub trait Probe {
    /// Tells whether it compiles.
    fn load(&mut self, text: &str) -> bool;

    /// Absent if the run has no fault, and else whether that is the one in question.
    fn run(&mut self, knobs: &[i64]) -> Option<bool>;
}

pub enum Blame {
    /// With as few calls as show it.
    Library(Scenario),
    Precondition {
        function: usize,
        condition: String,
    },
    /// The function needs something that no condition on its parameters was found for.
    Misuse {
        function: usize,
        need: String,
        is_constant: bool,
    },
    /// No cautious client has the fault.
    Unconfirmed,
}

struct Trial<'a> {
    api: &'a Api,
    scenario: Scenario,
    fault: &'a Fault,
    probe: &'a mut dyn Probe,
    layout: Knobs,
    knobs: Vec<i64>,
}

/// One slot of one call.
#[derive(Clone, Copy)]
struct Argument {
    call: usize,
    slot: usize,
}

pub fn blame(api: &Api, rules: &Rules, scenario: Scenario, fault: &Fault, probe: &mut dyn Probe) -> Blame {
    let layout = Knobs::of(api, &scenario);
    let knobs = vec![0; layout.count()];
    if scenario.calls.is_empty() || !probe.load(&api.adjustable(&scenario, rules, &layout)) {
        return Blame::Unconfirmed;
    }
    let mut trial = Trial { api, scenario, fault, probe, layout, knobs };
    if !trial.simplify(0, &[]) && !trial.answer_otherwise() {
        return Blame::Unconfirmed;
    }
    let calls = trial.fewest_calls();
    // A client can lose a block that the library has left it, but any other fault in it is its own.
    if fault.function.is_empty() && fault.kind != Kind::MemoryLeak {
        return Blame::Unconfirmed;
    }
    let Some(function) = calls.last().map(|&last| trial.scenario.calls[last].function) else {
        return Blame::Unconfirmed;
    };
    let own = &api.functions[function];
    let misuse = |need: String, is_constant| Blame::Misuse { function, need, is_constant };
    if fault.kind == Kind::Vararg && own.gap.is_some() {
        return misuse("arguments that match its format".to_owned(), true);
    }
    // What such a function has left behind may be what a later call fails on.
    let mut doubtful = calls.iter().rev().map(|&call| trial.scenario.calls[call].function);
    if let Some((function, need)) =
        doubtful.find_map(|function| Some((function, api.functions[function].caveat.clone()?)))
    {
        return Blame::Misuse { function, need, is_constant: true };
    }
    let is_asserted = |slot: &Slot| {
        is_plain(slot) && fault.text.iter().flat_map(|text| words(text)).any(|word| word == slot.name)
    };
    let is_at_entry = matches!(fault.kind, Kind::Assertion | Kind::Abort)
        && fault.function == own.name
        && (own.entry_lines.contains(&fault.line) || own.slots.iter().any(is_asserted));
    let stated = fault.text.as_ref().filter(|_| is_at_entry);
    let found =
        stated.and_then(|text| trial.as_stated(function, text, rules)).or_else(|| trial.culprit(&calls));
    let found =
        found.or_else(|| trial.misjudged_block(&calls)).or_else(|| trial.unvalidated_contents(&calls));
    let found =
        found.or_else(|| trial.unfit_handle(&calls).filter(|_| !is_at_entry).map(|need| misuse(need, false)));
    match found {
        Some(Blame::Precondition { function, condition }) => {
            let known = rules.conditions_of(&api.functions[function].name);
            // A second bound on a buffer shows that its size is no constant.
            let room = condition.split_once("_room >= ").map(|parts| format!("{}_room >= ", parts.0));
            if let Some(room) = room.filter(|room| known.iter().any(|own| own.text.starts_with(room))) {
                return misuse(
                    format!("`{}` to be large enough", room.trim_end_matches([' ', '>', '='])),
                    true,
                );
            }
            if known.len() < MOST_CONDITIONS && known.iter().all(|own| own.text != condition) {
                return Blame::Precondition { function, condition };
            }
            Blame::Misuse { function, need: format!("more than `{condition}`"), is_constant: true }
        }
        Some(other) => other,
        None if is_at_entry => {
            misuse(stated.map_or("what it checks first".to_owned(), |text| format!("`{text}`")), false)
        }
        None => {
            calls.iter().for_each(|&call| trial.shorten_strings(call));
            Blame::Library(trial.into_scenario(&calls))
        }
    }
}

impl<'a> Trial<'a> {
    fn function_of(&self, call: usize) -> &'a Function {
        &self.api.functions[self.scenario.calls[call].function]
    }

    fn knob_of(&self, Argument { call, slot }: Argument) -> usize {
        Knobs::of_slot(self.layout.of_call(call), slot)
    }

    fn run_with(&mut self, first: usize, turns: &[i64]) -> Option<bool> {
        let mut knobs = self.knobs.clone();
        knobs[first..first + turns.len()].copy_from_slice(turns);
        self.probe.run(&knobs)
    }

    /// Keeps the change if the fault stays.
    fn simplify(&mut self, first: usize, turns: &[i64]) -> bool {
        let stays = self.run_with(first, turns) == Some(true);
        if stays {
            self.knobs[first..first + turns.len()].copy_from_slice(turns);
        }
        stays
    }

    fn fails_at(&mut self, argument: Argument, value: i64) -> bool {
        self.run_with(self.knob_of(argument), &[1, value]).is_some()
    }

    /// The callbacks of a general client give any results, and those of a cautious one 0 or 1.
    fn answer_otherwise(&mut self) -> bool {
        let call = self.scenario.calls.len() - 1;
        let mut slots = self.function_of(call).slots.iter();
        let slot =
            slots.position(|slot| matches!(slot.role, Role::Number(Number { purpose: Purpose::Answer, .. })));
        slot.is_some_and(|slot| self.simplify(self.knob_of(Argument { call, slot }), &[1, 1]))
    }

    fn fewest_calls(&mut self) -> Vec<usize> {
        let mut calls: Vec<usize> = (0..self.scenario.calls.len()).rev().collect();
        calls.retain(|&call| {
            !(self.scenario.can_omit(self.api, call) && self.simplify(self.layout.of_call(call), &[1]))
        });
        calls.reverse();
        calls
    }

    /// The function's own assertion is its precondition, if a client can evaluate it.
    fn as_stated(&mut self, function: usize, text: &str, rules: &Rules) -> Option<Blame> {
        let name = &self.api.functions[function].name;
        let condition = format!("{name}: {text}").parse::<crate::Precondition>().ok()?.condition;
        let mut stricter = rules.clone();
        stricter
            .conditions
            .entry(name.clone())
            .or_default()
            .push(Condition { text: condition.clone(), is_accepted: false });
        let holds = self.probe.load(&self.api.adjustable(&self.scenario, &stricter, &self.layout))
            && self.probe.run(&self.knobs).is_none();
        if !holds {
            self.probe.load(&self.api.adjustable(&self.scenario, rules, &self.layout));
        }
        holds.then_some(Blame::Precondition { function, condition })
    }

    /// Makes each argument as plain as the fault allows, until one turns out to be the caller's mistake.
    fn culprit(&mut self, calls: &[usize]) -> Option<Blame> {
        for &call in calls.iter().rev() {
            let function = self.scenario.calls[call].function;
            // A length that is negative or too short makes any other number look wrong.
            for (slot, own) in
                self.api.functions[function].slots.iter().enumerate().sorted_by_key(|own| is_plain(own.1))
            {
                let (argument, name) = (Argument { call, slot }, &own.name);
                let given = &self.scenario.calls[call].givens[slot];
                let (is_null, value) = (given.is_null, given.number);
                let found = match own.role {
                    Role::Number(number) => self.number(argument, number, value, Some(&call) == calls.last()),
                    _ if !is_null || self.simplify(self.knob_of(argument), &[1]) => None,
                    _ => self.null(argument).map(Ok),
                };
                match found {
                    Some(Ok(condition)) => {
                        return Some(Blame::Precondition {
                            function,
                            condition: unless_null(
                                &self.api.functions[function].slots,
                                slot,
                                &condition.replace('@', name),
                            ),
                        });
                    }
                    Some(Err(need)) => {
                        return Some(Blame::Misuse {
                            function,
                            need: need.replace('@', name),
                            is_constant: true,
                        });
                    }
                    None => {}
                }
            }
        }
        None
    }

    /// For a fault that needs this pointer to be null.
    fn null(&self, Argument { call, slot }: Argument) -> Option<String> {
        let call = &self.scenario.calls[call];
        let slots = &self.api.functions[call.function].slots;
        let counts = if let Role::Block(block) = &slots[slot].role { &block.counts[..] } else { &[] };
        let length = slots
            .iter()
            .zip(&call.givens)
            .find(|(own, given)| counts.contains(&own.name) && given.number != 0);
        match length {
            Some((length, _)) => Some(format!("@ != NULL || {} == 0", length.name)),
            None => (slots[slot].nullness != Nullness::Expected).then(|| "@ != NULL".to_owned()),
        }
    }

    /// With each length of the call set, and each buffer filled with one byte.
    fn plain_knobs(
        &self,
        call: usize,
        length: Option<i64>,
        fill: u8,
        slack_of: &dyn Fn(usize, &Block) -> i64,
    ) -> Vec<i64> {
        let mut knobs = self.knobs.clone();
        for (slot, own) in self.function_of(call).slots.iter().enumerate() {
            let knob = self.knob_of(Argument { call, slot });
            match (&own.role, length) {
                (Role::Number(Number { purpose: Purpose::Length, .. }), Some(length)) => {
                    knobs[knob..knob + 2].copy_from_slice(&[1, length])
                }
                (Role::Block(block), _) if !own.is_text() => {
                    knobs[knob + 1..knob + 3].copy_from_slice(&[slack_of(slot, block), i64::from(fill) + 1]);
                }
                _ => {}
            }
        }
        knobs
    }

    /// Cuts from the end of each, and then from its start.
    fn shorten_strings(&mut self, call: usize) {
        let slots = &self.function_of(call).slots;
        for slot in slots.iter().positions(Slot::is_text) {
            let (knob, mut length) = (
                self.knob_of(Argument { call, slot }),
                self.scenario.calls[call].givens[slot].bytes.len() as i64,
            );
            for turn in [knob + 2, knob + 1] {
                let mut cut = length;
                while cut > length / SHORTEST_CUT {
                    let is_cut = cut <= length && self.simplify(turn, &[self.knobs[turn] + cut]);
                    (length, cut) = (length - if is_cut { cut } else { 0 }, cut / 2);
                }
            }
        }
    }

    fn into_scenario(mut self, calls: &[usize]) -> Scenario {
        for (position, call) in self.scenario.calls.iter_mut().enumerate() {
            let turns =
                self.knobs[Knobs::of_slot(self.layout.of_call(position), 0)..].chunks(TURNS_OF_A_SLOT);
            let slots = &self.api.functions[call.function].slots;
            for ((given, slot), turns) in call.givens.iter_mut().zip(slots).zip(turns) {
                if slot.is_text() {
                    given.bytes =
                        given.bytes[turns[1] as usize..given.bytes.len() - turns[2] as usize].to_vec();
                }
                if turns[0] != 1 {
                    continue;
                }
                given.is_null = false;
                given.number = match slot.role {
                    Role::Number(Number { is_float: true, width_bits: 32, .. }) => {
                        (turns[1] as f32).to_bits().into()
                    }
                    Role::Number(Number { is_float: true, .. }) => (turns[1] as f64).to_bits().into(),
                    _ => turns[1].into(),
                };
            }
        }
        Scenario {
            calls: calls.iter().map(|&call| self.scenario.calls[call].clone()).collect(),
            file: self.scenario.file,
        }
    }
}

/// A condition on a member holds of a null pointer.
fn unless_null(slots: &[Slot], slot: usize, condition: &str) -> String {
    match slots[slot].owner {
        Some(owner) if slots[owner].nullness != Nullness::Never => {
            unless_null(slots, owner, &format!("!{} || ({condition})", slots[owner].name))
        }
        Some(owner) => unless_null(slots, owner, condition),
        None => condition.to_owned(),
    }
}

fn is_plain(slot: &Slot) -> bool {
    matches!(slot.role, Role::Number(number) if !matches!(number.purpose, Purpose::Length | Purpose::Room))
}
