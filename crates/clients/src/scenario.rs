//! The calls that one run of a client has made.

use cinch_ir::Type;
use cinch_verdict::Stimulus;

use crate::model::{Api, Block, Contents, Number, Purpose, Role, Slot, Stage};
use crate::program::{Goal, Program, Site};

/// The length of a buffer that the function is not told the length of.
pub const CAUTIOUS_ROOM: i128 = 1 << 16;

#[derive(Clone, Default)]
pub struct Scenario {
    pub(crate) calls: Vec<Call>,
    /// What the calls have read from the file that they were given.
    pub(crate) file: Vec<u8>,
}

#[derive(Clone)]
pub struct Call {
    pub function: usize,
    /// For each slot.
    pub givens: Vec<Given>,
    /// The variable that gets the handle which it makes.
    pub destination: i128,
}

#[derive(Clone, Default)]
pub struct Given {
    pub is_null: bool,
    /// For a float its bits, and for a handle the variable that it is taken from.
    pub number: i128,
    pub bytes: Vec<u8>,
}

impl Given {
    /// What the slot has unless the client asks for an input.
    fn of(slot: &Slot) -> Self {
        let is_room = matches!(slot.role, Role::Number(Number { purpose: Purpose::Room, .. }));
        Self { number: if is_room { CAUTIOUS_ROOM } else { 0 }, ..Self::default() }
    }
}

impl Scenario {
    /// `is_client` tells the file of the program from the library's.
    pub fn of(
        api: &Api,
        (program, goal): (&Program, &Goal),
        stimuli: &[Stimulus],
        is_client: impl Fn(cinch_ir::FileId) -> bool,
    ) -> Self {
        let (mut scenario, mut written, mut strings) = (Self::default(), Vec::new(), 0);
        // A cautious client asks for no path.
        let is_general = !matches!(goal, Goal::Sequences(_));
        for stimulus in stimuli {
            match stimulus {
                Stimulus::Write { bytes, .. } => written.clone_from(bytes),
                Stimulus::Text { source, bytes, .. } if source == "cinch_any_string" => {
                    let Some(call) = scenario.calls.last_mut() else { continue };
                    let slots = api.functions[call.function].slots.iter().zip(&mut call.givens);
                    let mut asked = slots.filter(|own| match own.0.role {
                        Role::Block(Block { contents: Contents::Path, .. }) => is_general,
                        Role::Block(Block { contents, .. }) => contents == Contents::Text,
                        _ => false,
                    });
                    asked.nth(strings).into_iter().for_each(|(_, given)| given.bytes.clone_from(bytes));
                    strings += 1;
                }
                Stimulus::Text { source, bytes, .. } if source.starts_with("file ") => {
                    scenario.file.extend(bytes)
                }
                Stimulus::Result { value, call, .. } => {
                    let place = call.place.filter(|place| is_client(place.file));
                    let Some(site) = place.and_then(|place| program.sites.get(&place.line)) else { continue };
                    strings *= usize::from(!matches!(site, Site::Step(_)));
                    scenario.note(api, site, value.unwrap_or((Type::BOOL, 0)), std::mem::take(&mut written));
                }
                _ => {}
            }
        }
        scenario
    }

    fn note(&mut self, api: &Api, site: &Site, (ty, bits): (Type, u128), written: Vec<u8>) {
        if let Site::Step(functions) = site {
            let function = functions.get(bits as usize).copied().filter(|&own| own < api.functions.len());
            let call = |function: usize| Call {
                function,
                givens: api.functions[function].slots.iter().map(Given::of).collect(),
                destination: 0,
            };
            return self.calls.extend(function.map(call));
        }
        let Some(call) = self.calls.last_mut() else { return };
        match *site {
            Site::Null(slot) => call.givens[slot].is_null = bits != 0,
            Site::Bytes(slot) if !written.is_empty() => call.givens[slot].bytes = written,
            Site::Destination => call.destination = bits as i128,
            Site::Number(slot) => {
                call.givens[slot].number = match (&api.functions[call.function].slots[slot].role, ty) {
                    (Role::Number(number), Type::Int(width)) if number.is_signed => {
                        (bits << (128 - width)) as i128 >> (128 - width)
                    }
                    _ => bits as i128,
                }
            }
            Site::Bytes(_) | Site::Step(_) => {}
        }
    }

    /// The function of the last call.
    pub fn last(&self) -> Option<usize> {
        self.calls.last().map(|call| call.function)
    }

    /// Whether a call can be left out, with the rest still legal.
    pub(crate) fn can_omit(&self, api: &Api, call: usize) -> bool {
        api.functions[self.calls[call].function].stage != Stage::First
    }
}
