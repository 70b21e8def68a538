//! Tells whether a fault is the library's, or needs an argument that the caller is expected to avoid.
//!
//! The test is an experiment. If the fault goes away with a modest number and comes with a large one too, the function
//! does not validate that number, and so leaves it to its caller. If a large one is rejected, it has tried and failed.

use cinch_csyntax::words;
use cinch_ir::Kind;
use itertools::Itertools;

use crate::model::{Api, Nullness, Number, Purpose, Role, Slot};
use crate::rules::{Condition, Rules};
use crate::scenario::Scenario;
use crate::write::{Knobs, TURNS_OF_A_SLOT};

/// Far beyond what a validation lets through, and far from wrapping.
const LARGE: i64 = 1 << 20;
/// A number beyond this is there to wrap.
const EXTREME: i128 = 1 << 24;
/// As a part of a string, since each try is a run.
const SHORTEST_CUT: i64 = 16;
/// Any type of a length can hold it.
const PLAIN_LENGTH: i64 = 96;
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
    /// The size of the block that is overrun.
    pub object_bytes: Option<u64>,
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
        && (own.first_effect_line.is_none_or(|line| fault.line <= line) || own.slots.iter().any(is_asserted));
    let stated = fault.text.as_ref().filter(|_| is_at_entry);
    let found =
        stated.and_then(|text| trial.as_stated(function, text, rules)).or_else(|| trial.culprit(&calls));
    let found = found.or_else(|| trial.misjudged_block(&calls));
    match found {
        Some(Blame::Precondition { function, condition }) => {
            let known = rules.conditions_of(&api.functions[function].name);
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

impl Trial<'_> {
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
        let mut slots = self.api.functions[self.scenario.calls[call].function].slots.iter();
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

    /// For a fault that overruns a block of the client's, whose size cinch may have got wrong.
    fn misjudged_block(&mut self, calls: &[usize]) -> Option<Blame> {
        let object_bytes = self.fault.object_bytes?;
        for &call in calls.iter().rev() {
            let function = self.scenario.calls[call].function;
            for (slot, own) in self.api.functions[function].slots.iter().enumerate() {
                let Role::Block(block) = &own.role else { continue };
                let is_overrun = match own.is_text() {
                    true => object_bytes == self.scenario.calls[call].givens[slot].bytes.len() as u64 + 1,
                    false => {
                        self.run_with(self.knob_of(Argument { call, slot }) + 1, &[AMPLE_ROOM]) != Some(true)
                    }
                };
                let need = match &block.counts[..] {
                    _ if !is_overrun => continue,
                    [count] if object_bytes < block.least_count * block.element_bytes => {
                        return Some(Blame::Precondition {
                            function,
                            condition: format!("{count} >= {}", block.least_count),
                        });
                    }
                    [] if block.is_guessed => format!("`{}` to point to more than its type says", own.name),
                    counts @ [_, ..] if block.is_guessed || self.outgrows(Argument { call, slot }) => {
                        format!("`{}` to have more than `{}` elements", own.name, counts.join(" * "))
                    }
                    _ => return None,
                };
                return Some(Blame::Misuse { function, need, is_constant: true });
            }
        }
        None
    }

    /// Whether the call goes far beyond the block even on plain zeros. A bug needs some input, or misses by little.
    fn outgrows(&mut self, argument: Argument) -> bool {
        let mut knobs = self.knobs.clone();
        for (slot, own) in
            self.api.functions[self.scenario.calls[argument.call].function].slots.iter().enumerate()
        {
            let knob = self.knob_of(Argument { slot, ..argument });
            match &own.role {
                Role::Number(Number { purpose: Purpose::Length, .. }) => {
                    knobs[knob..knob + 2].copy_from_slice(&[1, PLAIN_LENGTH])
                }
                Role::Block(block) if !own.is_text() => {
                    let slack = if slot == argument.slot {
                        PLAIN_LENGTH / 4 * block.element_bytes as i64
                    } else {
                        AMPLE_ROOM
                    };
                    knobs[knob + 1..knob + 3].copy_from_slice(&[slack, 1]);
                }
                _ => {}
            }
        }
        self.probe.run(&knobs).is_some()
    }

    /// A condition, or else a need in words. In both, `@` stands for the number.
    fn number(
        &mut self,
        argument: Argument,
        number: Number,
        value: i128,
        is_last: bool,
    ) -> Option<Result<String, String>> {
        let (knob, kind) = (self.knob_of(argument), self.fault.kind);
        match number.purpose {
            Purpose::Answer => return None,
            Purpose::Room => {
                let is_overrun = self
                    .fault
                    .object_bytes
                    .is_some_and(|size| i128::from(size) % value.max(1) == 0 && (size == 0) == (value == 0));
                return (is_overrun || !self.simplify(knob, &[1, AMPLE_ROOM]))
                    .then(|| self.least_room(argument, value));
            }
            // A size that an earlier call has stored on trust must be the true one.
            Purpose::UncheckedSize
                if !is_last
                    && self.api.functions[self.scenario.calls[argument.call].function].is_setter() =>
            {
                let bounds =
                    self.api.bounds_of(self.scenario.calls[argument.call].function, argument.slot).len()
                        as i64;
                let mut others = (1..=bounds + 1).map(|bound| [bound, 0]).chain([[1, 1]]);
                return others
                    .any(|turns| self.run_with(knob, &turns).is_none())
                    .then(|| Err("`@` to agree with what it holds".to_owned()));
            }
            Purpose::Length if value < 0 => {
                return (!self.simplify(knob, &[1, 0])).then(|| Ok("@ >= 0".to_owned()));
            }
            Purpose::Length => {
                let shorter = (0..).map(|power| 1 << power).take_while(|&length| i128::from(length) < value);
                shorter.take(8).any(|length| self.simplify(knob, &[1, length]));
                return None;
            }
            Purpose::Checked
            | Purpose::CheckedIndex
            | Purpose::Unchecked
            | Purpose::UncheckedIndex
            | Purpose::UncheckedSize => {}
        }
        let is_access = matches!(kind, Kind::InvalidDeref | Kind::Uninitialized);
        let is_unchecked = matches!(number.purpose, Purpose::Unchecked | Purpose::UncheckedSize);
        let is_wild = number.purpose == Purpose::UncheckedIndex && is_last && is_access;
        let large = number.greatest().min(LARGE.into()) as i64;
        if is_wild && value >= 0 && self.fails_at(argument, large) && !self.fault.needs_failure {
            return Some(self.greatest(argument, number, value));
        }
        if value == 0 && !number.is_float {
            let is_expected = kind == Kind::DivisionByZero && is_unchecked;
            return (is_expected && !self.fails_at(argument, 1)).then(|| Ok("@ != 0".to_owned()));
        }
        if self.simplify(knob, &[1, 0]) {
            return None;
        }
        // Where a large number ends at another check, the function leaves its limit to the caller.
        let is_asserted =
            number.purpose == Purpose::CheckedIndex && self.run_with(knob, &[1, large]) == Some(false);
        if !is_asserted && (value == 1 && !number.is_float || self.simplify(knob, &[1, 1])) {
            return None;
        }
        // A large number is a way to a failed allocation, to a path that leaks, or to code that makes room.
        if self.fault.needs_failure
            || kind == Kind::MemoryLeak
            || is_access && number.purpose == Purpose::Checked
        {
            return None;
        }
        if number.is_float {
            return self.fails_at(argument, i64::MAX).then(|| Ok("-1e9 < @ && @ < 1e9".to_owned()));
        }
        let is_to_wrap = value.abs() >= EXTREME && (!is_access || is_unchecked);
        if !is_to_wrap && !self.fails_at(argument, if value < 0 { -large } else { large }) {
            return None;
        }
        if value < 0 {
            let is_symmetric = is_to_wrap && !self.fails_at(argument, -half_of(number));
            return Some(Ok(if is_symmetric {
                format!("@ >= -{}", half_of(number))
            } else {
                "@ >= 0".to_owned()
            }));
        }
        if is_to_wrap && !self.fails_at(argument, large.min(half_of(number))) && !is_access {
            return Some(Ok(format!("@ <= {}", half_of(number))));
        }
        // A function that fails on all but zero is not waiting for a modest number.
        Some(self.greatest(argument, number, value))
            .filter(|found| is_asserted || found.as_deref() != Ok("@ < 1"))
    }

    /// The bound on a number that is too large.
    fn greatest(&mut self, argument: Argument, number: Number, value: i128) -> Result<String, String> {
        let (knob, kind) = (self.knob_of(argument), self.fault.kind);
        let bounds = self.api.bounds_of(self.scenario.calls[argument.call].function, argument.slot);
        let is_relative = !self.fault.is_subscript && !matches!(kind, Kind::Overflow | Kind::Shift);
        for (bound, index) in bounds.iter().zip(1..).filter(|_| is_relative) {
            for slack in if number.purpose == Purpose::UncheckedIndex { [0, 1] } else { [1, 0] } {
                let values = [[0, 0], [1, 0], [1, 1], [index + 1, -1], [index + 1, 0]];
                if values.iter().all(|&[base, distance]| {
                    self.run_with(knob, &[base, distance, 2 * index + slack]).is_none()
                }) {
                    return Ok(format!("@ {} {bound}", if slack == 0 { "<" } else { "<=" }));
                }
            }
        }
        let (mut low, mut high) = (0, value.min(i64::MAX.into()) as i64);
        if self.fails_at(argument, 0) && (high < 2 || self.fails_at(argument, 1)) {
            return Err("`@` to be in range".to_owned());
        }
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if self.fails_at(argument, middle) { &mut high } else { &mut low }) = middle;
        }
        Ok(format!("@ < {high}"))
    }

    /// The bound on a buffer that is too short.
    fn least_room(&mut self, argument: Argument, value: i128) -> Result<String, String> {
        let knob = self.knob_of(argument);
        let bounds = self.api.bounds_of(self.scenario.calls[argument.call].function, argument.slot);
        for (bound, index) in bounds.iter().zip(2..) {
            if self.run_with(knob, &[index, 0]).is_none() && self.run_with(knob, &[index, -1]).is_some() {
                return Ok(format!("@ >= {bound}"));
            }
        }
        let slots = &self.api.functions[self.scenario.calls[argument.call].function].slots;
        let is_varying = |slot: &Slot| {
            matches!(slot.role, Role::Handle(_) | Role::Number(Number { purpose: Purpose::Length, .. }))
        };
        if slots.iter().any(is_varying) || self.fails_at(argument, AMPLE_ROOM) {
            return Err("`@` to be large enough".to_owned());
        }
        let (mut low, mut high) = (value as i64, AMPLE_ROOM);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if self.fails_at(argument, middle) { &mut low } else { &mut high }) = middle;
        }
        Ok(format!("@ >= {high}"))
    }

    /// Cuts from the end of each, and then from its start.
    fn shorten_strings(&mut self, call: usize) {
        let slots = &self.api.functions[self.scenario.calls[call].function].slots;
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

/// The product of two such numbers still fits.
fn half_of(number: Number) -> i64 {
    (1 << (number.width_bits.clamp(2, 64) / 2 - 1)) - 1
}
