//! One call, with all that its parameters need.

use cinch_util::c_string;
use itertools::Itertools;

use super::{KNOBS, Writer, any_number};
use crate::model::{Api, Block, Contents, Life, Nullness, Number, Purpose, Role, Slot};
use crate::program::Site;
use crate::scenario::{CAUTIOUS_ROOM, Call, Given, Scenario};

/// For a number: its value, as a bound and a distance from it, and the precondition that it is tried under. For a
/// pointer: that it is not null, and then what is cut from the start and the end of its string, or else how many bytes
/// are added to its block, and one more than the byte that fills it.
pub const TURNS_OF_A_SLOT: usize = 3;

/// Both data models can hold a buffer that is shorter, and `int` can count it.
const GENERAL_BYTES: u64 = 1 << 30;
const CAUTIOUS_BYTES: u64 = 1 << 20;
const CAUTIOUS_LENGTH: i128 = 1 << 17;
const COOKIE_BYTES: u64 = 256;
/// The only file that a cautious client names, so that a native run harms no other.
pub(super) const FILE_NAME: &str = "cinch-client.tmp";

/// Where the knobs of each call of a scenario start. The first leaves the call out.
pub struct Knobs(Vec<usize>);

#[derive(Clone, Copy)]
pub enum Values<'v> {
    /// Any that a legal caller can give. In a loop, each block must be released.
    General {
        is_in_loop: bool,
    },
    Cautious,
    /// With the position of the call's first knob.
    Given(&'v Call, Option<usize>),
}

impl Knobs {
    pub fn of(api: &Api, scenario: &Scenario) -> Self {
        let counts =
            scenario.calls.iter().map(|call| 1 + TURNS_OF_A_SLOT * api.functions[call.function].slots.len());
        let ends = counts.scan(0, |sum, count| {
            *sum += count;
            Some(*sum)
        });
        Self([0].into_iter().chain(ends).collect())
    }

    pub fn count(&self) -> usize {
        self.0.last().map_or(0, |&end| end) + 1
    }

    pub fn of_call(&self, call: usize) -> usize {
        self.0[call]
    }

    pub fn of_slot(first: usize, slot: usize) -> usize {
        first + 1 + TURNS_OF_A_SLOT * slot
    }
}

fn literal(number: Number, value: i128) -> String {
    let float = if number.width_bits == 32 {
        f32::from_bits(value as u32).into()
    } else {
        f64::from_bits(value as u64)
    };
    match value {
        _ if number.is_float && float.is_nan() => "__builtin_nan(\"\")".to_owned(),
        _ if number.is_float && float.is_infinite() => {
            format!("{}__builtin_inf()", if float < 0.0 { "-" } else { "" })
        }
        _ if number.is_float => format!("{float:?}"),
        _ if value > i64::MAX.into() => format!("{value}u"),
        _ if value == i64::MIN.into() => format!("{} - 1", value + 1),
        _ => value.to_string(),
    }
}

fn size_of(block: &Block) -> String {
    let count = |count: &String| match block.signed_counts.contains(count) {
        true => format!("({count} < 0 ? 0 : {count})"),
        false => count.clone(),
    };
    let mut factors = block.counts.iter().map(count).collect_vec();
    factors.extend((block.element_bytes > 1 || factors.is_empty()).then(|| block.element_bytes.to_string()));
    let product = format!("{}{}", if factors.len() > 1 { "(size_t)" } else { "" }, factors.join(" * "));
    if block.header_bytes > 0 { format!("{} + {product}", block.header_bytes) } else { product }
}

impl Writer<'_> {
    /// Gives each slot but the handles its value, and opens the block in which the preconditions hold. Yields the
    /// statements that release what a loop has made for the call.
    pub(super) fn set_up(&mut self, function: usize, values: Values, storage: Option<usize>) -> Vec<String> {
        let (own, mut releases) = (&self.api.functions[function], Vec::new());
        let mut conditions =
            self.rules.conditions_of(&own.name).iter().map(|own| format!("({})", own.text)).collect_vec();
        for (position, slot) in own.slots.iter().enumerate() {
            // A general client sets the members of a handle that may be null.
            let mut root = slot;
            while let Some(owner) = root.owner {
                root = &own.slots[owner];
            }
            let is_doubtful = matches!((values, &root.role), (Values::General { .. }, Role::Handle(_)))
                && slot.owner.is_some();
            let guard = if is_doubtful { format!("if ({}) ", root.name) } else { String::new() };
            let value = match &slot.role {
                Role::Handle(_) => continue,
                &Role::Number(number) => {
                    conditions.extend(self.number(function, position, number, values, &guard));
                    continue;
                }
                Role::Block(block) => {
                    let keeps = storage == Some(position);
                    releases.extend(self.block((position, slot), block, values, &guard).filter(|_| !keeps));
                    continue;
                }
                Role::Fixed(value) => value.clone(),
                Role::Callback(_) => self.callback_name(function, position),
                Role::Record | Role::Arguments => "{0}".to_owned(),
                &Role::Stream { is_closed } => {
                    self.put(&format!("FILE *stream{position} = fopen(\"{FILE_NAME}\", \"a+\");"));
                    self.put(&format!("if (!stream{position}) exit(0);"));
                    match values {
                        _ if is_closed => {}
                        Values::General { .. } => releases.push(format!("fclose(stream{position});")),
                        _ => self.put(&format!("client_keep(stream{position});")),
                    }
                    format!("stream{position}")
                }
            };
            match slot.role {
                Role::Arguments => self.put(&format!("va_list {0}; va_start({0}, client_last);", slot.name)),
                _ => self.put(&format!("{guard}{} = {value};", slot.declaration)),
            }
        }
        own.slots
            .iter()
            .enumerate()
            .rev()
            .for_each(|(position, slot)| self.nullify(function, (position, slot), values));
        let is_retired = matches!(values, Values::Cautious) && self.rules.retired.contains(&own.name);
        conditions.extend(is_retired.then(|| "0".to_owned()));
        match (&conditions[..], values) {
            ([], Values::Given(..)) => {}
            ([], _) => self.put("{"),
            ([only], _) if only.starts_with('(') => self.put(&format!("if {only} {{")),
            (all, _) => self.put(&format!("if ({}) {{", all.join(" && "))),
        }
        releases
    }

    fn nullify(&mut self, function: usize, (position, slot): (usize, &Slot), values: Values) {
        let owner = slot.owner.map(|owner| &self.api.functions[function].slots[owner]);
        let mut conditions = Vec::from_iter(
            owner.filter(|owner| matches!(owner.role, Role::Handle(_))).map(|owner| owner.name.clone()),
        );
        match (&slot.role, &slot.nullness) {
            (Role::Handle(_), _) | (_, Nullness::Never) => return,
            (_, Nullness::IfEmpty(length)) => conditions.push(format!("{length} == 0")),
            _ => {}
        }
        match values {
            Values::Given(call, _) if !call.givens[position].is_null => return,
            Values::Given(_, Some(first)) => {
                conditions.push(format!("!{KNOBS}[{}]", Knobs::of_slot(first, position)))
            }
            Values::Given(_, None) => {}
            Values::General { .. } | Values::Cautious => conditions.push("cinch_any_bool()".to_owned()),
        }
        let guard =
            if conditions.is_empty() { String::new() } else { format!("if ({}) ", conditions.join(" && ")) };
        // What the library would have freed is then the client's.
        let is_taken = matches!(
            (&slot.role, values),
            (Role::Block(Block { life: Life::Taken, .. }), Values::General { .. })
        );
        let release = if is_taken { format!("free(block{position}), ") } else { String::new() };
        self.put_at(Site::Null(position), &format!("{guard}{release}{} = NULL;", slot.name));
    }

    /// Yields the condition that a knob can impose.
    fn number(
        &mut self,
        function: usize,
        position: usize,
        number: Number,
        values: Values,
        guard: &str,
    ) -> Option<String> {
        let slot = &self.api.functions[function].slots[position];
        let mut condition = None;
        let value = match (values, number.purpose) {
            (Values::General { .. }, Purpose::Answer) => return None,
            (Values::Cautious, Purpose::Answer | Purpose::Flag) => "cinch_any_bool()".to_owned(),
            (Values::Cautious, Purpose::Room) => CAUTIOUS_ROOM.to_string(),
            (Values::Cautious, Purpose::Length) => {
                format!("cinch_any_range(0, {})", number.greatest().min(CAUTIOUS_LENGTH))
            }
            (Values::General { .. }, Purpose::Length) if !number.width_bits.is_power_of_two() => {
                format!("cinch_any_range(0, {})", number.greatest().min(GENERAL_BYTES.into()))
            }
            (Values::General { .. } | Values::Cautious, _) => any_number(number),
            (Values::Given(call, None), _) => literal(number, call.givens[position].number),
            (Values::Given(call, Some(first)), _) => {
                let bounds = self
                    .api
                    .bounds_of(function, position)
                    .into_iter()
                    .map(|bound| format!(", {bound}"))
                    .join("");
                self.put(&format!("long long bounds{position}[] = {{0{bounds}}};"));
                let [bound, distance, guard] =
                    [0, 1, 2].map(|turn| format!("{KNOBS}[{}]", Knobs::of_slot(first, position) + turn));
                let limit = format!("(unsigned long long)(bounds{position}[{guard} / 2] + {guard} % 2)");
                let is_plain = slot.owner.is_none() && !number.is_float;
                condition =
                    is_plain.then(|| format!("(!{guard} || (unsigned long long){} < {limit})", slot.name));
                format!(
                    "{bound} ? bounds{position}[{bound} - 1] + {distance} : {}",
                    literal(number, call.givens[position].number)
                )
            }
        };
        let declaration = if number.purpose == Purpose::Answer { "client_answer" } else { &slot.declaration };
        self.put_at(Site::Number(position), &format!("{guard}{declaration} = {value};"));
        condition.filter(|_| number.purpose != Purpose::Answer)
    }

    /// Yields the statement that releases it.
    fn block(
        &mut self,
        (position, slot): (usize, &Slot),
        block: &Block,
        values: Values,
        guard: &str,
    ) -> Option<String> {
        let (mut size, is_general) = (size_of(block), matches!(values, Values::General { .. }));
        if let Values::Given(_, Some(first)) = values {
            size += &format!(" + {KNOBS}[{}]", Knobs::of_slot(first, position) + 1);
        }
        let most_bytes = if is_general { GENERAL_BYTES } else { CAUTIOUS_BYTES };
        if !matches!(values, Values::Given(..)) && !block.counts.is_empty() {
            let most = (most_bytes - 1) / block.element_bytes;
            let limits = block.counts.iter().map(|count| format!("{count} <= {most}"));
            let product = (block.counts.len() > 1).then(|| format!("{size} < {most_bytes}"));
            self.put(&format!("{guard}cinch_assume({});", limits.chain(product).join(" && ")));
        }
        let is_lasting = block.life == Life::Kept && matches!(values, Values::General { is_in_loop: true });
        let given =
            |size: &str, bytes: &[u8]| format!("client_block({size}, {}, {})", c_string(bytes), bytes.len());
        let value = match (values, block.contents) {
            (Values::General { .. }, Contents::Text | Contents::Path) if is_lasting => {
                "client_lasting_string()".to_owned()
            }
            (Values::General { .. }, Contents::Zeros) if is_lasting => {
                format!("memset(client_lasting({size}), 0, {size})")
            }
            (Values::General { .. }, Contents::Cookie) if block.life != Life::Taken => {
                format!("{}(0)", if is_lasting { "client_lasting" } else { "client_unwritten" })
            }
            (Values::General { .. }, _) if is_lasting => format!("client_lasting({size})"),
            (Values::General { .. }, Contents::Text | Contents::Path) => {
                format!("cinch_any_string({})", GENERAL_BYTES - 1)
            }
            (Values::General { .. }, Contents::Zeros) => format!("client_zeros({size})"),
            (Values::General { .. }, Contents::Unwritten) => format!("client_unwritten({size})"),
            (Values::General { .. }, Contents::Cookie) => {
                format!("cinch_any_buffer(cinch_any_range(0, {}))", GENERAL_BYTES - 1)
            }
            (Values::General { .. }, _) => format!("cinch_any_buffer({size})"),
            (_, Contents::Path) => given(&(FILE_NAME.len() + 1).to_string(), FILE_NAME.as_bytes()),
            (_, Contents::Cookie) => given(&COOKIE_BYTES.to_string(), b""),
            (_, Contents::Records | Contents::Zeros | Contents::Unwritten) => given(&size, b""),
            (Values::Cautious, Contents::Text) => format!("client_keep(cinch_any_string({CAUTIOUS_LENGTH}))"),
            (Values::Cautious, _) => format!("client_keep(cinch_any_buffer({size}))"),
            (Values::Given(call, first), contents) => {
                let Given { bytes, .. } = &call.givens[position];
                match (contents, first.map(|first| Knobs::of_slot(first, position))) {
                    (Contents::Text, Some(knob)) => {
                        let (start, length) = (
                            format!("{KNOBS}[{}]", knob + 1),
                            format!("{} - {KNOBS}[{}]", bytes.len(), knob + 2),
                        );
                        format!(
                            "client_block({length} - {start} + 1, &{}[{start}], {length} - {start})",
                            c_string(bytes)
                        )
                    }
                    (Contents::Text, None) => given(&(bytes.len() + 1).to_string(), bytes),
                    (_, Some(knob)) => {
                        format!("client_plain({}, {size}, {KNOBS}[{}])", given(&size, bytes), knob + 2,)
                    }
                    (_, None) => given(
                        &size,
                        &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)],
                    ),
                }
            }
        };
        let site = Site::Bytes(position);
        if is_general {
            let value = if guard.is_empty() {
                value
            } else {
                format!("{} ? {value} : NULL", guard.trim_start_matches("if "))
            };
            self.put_at(site, &format!("void *block{position} = {value};"));
            self.put(&format!("{guard}{} = block{position};", slot.declaration));
        } else {
            self.put_at(site, &format!("{} = {value};", slot.declaration));
        }
        if block.contents == Contents::Terminated && !is_general {
            self.put(&format!("if ({size} == 0) exit(0);"));
            self.put(&format!("((char *){})[{size} - 1] = 0;", slot.name));
        }
        (is_general && block.life != Life::Taken && !is_lasting).then(|| format!("free(block{position});"))
    }

    pub(super) fn call(&mut self, function: usize, values: Values) {
        let own = &self.api.functions[function];
        match &own.result {
            _ if own.call.is_empty() => {}
            Some(result) => self.put(&format!("{} = {};", result.declaration, own.call)),
            None => self.put(&format!("{};", own.call)),
        }
        if own.result.as_ref().is_some_and(|result| result.kind == crate::model::Returned::Number)
            && matches!(values, Values::General { .. })
        {
            self.put("__cinch_output(result);");
        }
    }

    /// Only a function that takes any arguments can start a `va_list`. Yields how to call the function.
    pub(super) fn open_function(&mut self, head: &str, name: &str, functions: &[usize]) -> String {
        let slots = functions.iter().flat_map(|&function| &self.api.functions[function].slots);
        let needs_list = slots.into_iter().any(|slot| matches!(slot.role, Role::Arguments));
        self.put(&format!("{head}{name}({}) {{", if needs_list { "int client_last, ..." } else { "void" }));
        format!("{name}({})", if needs_list { "0" } else { "" })
    }
}
