//! What cinch takes a library's functions to need and to do.

use std::collections::BTreeSet;

use cinch_ir::GlobalId;
use itertools::Itertools;

const FEWEST_SHARED_FUNCTIONS: usize = 12;

pub struct Api {
    /// The lines with which each client starts.
    pub(crate) includes: String,
    pub functions: Vec<Function>,
    pub(crate) families: Vec<Family>,
}

/// The values of one type that only the library makes, and that follow one protocol.
pub struct Family {
    /// For variables.
    pub name: String,
    /// That of a pointer to one.
    pub ty: String,
    /// The client provides the memory, and the library sets it up.
    pub is_in_place: bool,
    /// The client may have to set one of its pointers, and no generated one does.
    pub has_unset_pointer: bool,
    /// Some function lends one out as `const`.
    pub has_constant_parts: bool,
    /// The counts that a client can ask a handle for, as C in which `@` stands for it.
    pub measures: Vec<String>,
    /// Why no client that makes one at a time reaches all their states.
    pub gap: Option<String>,
}

/// A function that serves several families is listed for each.
#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    /// The header itself declares it.
    pub is_own: bool,
    /// Why no call can be written that is surely legal.
    pub obstacle: Option<String>,
    /// Which legal calls a general client leaves out.
    pub gap: Option<String>,
    /// The names of the functions that it can run.
    pub reach: BTreeSet<String>,
    /// It allocates or frees, or may overwrite a pointer.
    pub can_leak: bool,
    /// What it seems to need that no client gives it, so that no fault in it is surely its own.
    pub(crate) caveat: Option<String>,
    /// Types and names alone, from which `--entry` starts a function, would misjudge one of its parameters.
    pub needs_clients: bool,
    /// Its callbacks do all that legal ones can. Arguments that a client leaves out cannot be read without a fault.
    pub has_general_callbacks: bool,
    /// The call, as C. Empty for a step that only provides zeroed memory.
    pub(crate) call: String,
    /// The declaration of a function of its type, called `NAME`, and a call of it with the same parameters.
    pub(crate) forwarding: Option<(String, String)>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) result: Option<Outcome>,
    pub(crate) made: Option<Made>,
    pub(crate) success: Success,
    pub(crate) changes_handles: bool,
    pub(crate) allocates: bool,
    pub(crate) reads: BTreeSet<GlobalId>,
    pub(crate) changes: BTreeSet<GlobalId>,
    pub(crate) stage: Stage,
    pub(crate) order: Order,
    /// Such as reading, with its opposite, if its name speaks of one.
    pub(crate) direction: Option<(&'static str, &'static str)>,
    /// It sounds as if a new handle may need it.
    pub(crate) is_preparation: bool,
    /// Those of its lines that come before it has changed anything.
    pub(crate) entry_lines: BTreeSet<u32>,
}

/// The functions that a comment says a call must come before, and after.
#[derive(Clone, Default)]
pub struct Order {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// When a function that takes no handle may be called.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Any,
    /// It sets up the globals.
    First,
    Last,
}

#[derive(Clone)]
pub struct Outcome {
    /// That of a variable called `result`.
    pub declaration: String,
    pub kind: Returned,
    /// It points to memory that the client may be meant to fill.
    pub is_buffer: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returned {
    Number,
    Pointer,
    /// A new block that is no handle.
    Block,
    Record,
}

/// A handle that a call yields.
#[derive(Clone)]
pub struct Made {
    pub family: usize,
    /// As C.
    pub value: String,
    /// Otherwise it is a part of something else.
    pub is_owned: bool,
    /// The slot that is its memory.
    pub storage: Option<usize>,
    /// The result does not surely tell whether the call has set up that memory, which is of this size.
    pub doubtful_bytes: Option<u64>,
}

/// Conditions on `result`.
#[derive(Clone, Copy)]
pub struct Success {
    pub surely: &'static str,
    pub perhaps: &'static str,
}

impl Default for Success {
    fn default() -> Self {
        Self { surely: "1", perhaps: "1" }
    }
}

/// A variable or a member to which a client gives a value before the call.
#[derive(Clone)]
pub struct Slot {
    /// As C.
    pub name: String,
    /// For a member, its name again.
    pub declaration: String,
    pub role: Role,
    pub nullness: Nullness,
    /// The slot that it is a member of.
    pub owner: Option<usize>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Nullness {
    #[default]
    Never,
    /// Only a callee tests it, which may be an accident, or the project passes null for it.
    Tolerated,
    /// Where this length is zero.
    IfEmpty(String),
    Expected,
}

#[derive(Clone)]
pub enum Role {
    Number(Number),
    /// This C expression.
    Fixed(String),
    Handle(Handle),
    Block(Block),
    Callback(Callback),
    /// A struct, whose members follow.
    Record,
    Stream {
        is_closed: bool,
    },
    /// A `va_list` with no arguments in it.
    Arguments,
}

#[derive(Clone, Copy)]
pub struct Number {
    pub width_bits: u32,
    pub is_signed: bool,
    pub is_float: bool,
    /// By its name.
    pub is_size: bool,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The function compares it with something, or nothing is known.
    Checked,
    CheckedIndex,
    Unchecked,
    UncheckedIndex,
    /// It is unchecked, and its name or the function's speaks of a size.
    UncheckedSize,
    /// A truth value whose type has more values.
    Flag,
    /// That of a buffer.
    Length,
    /// The length of a buffer, of which the function is not told.
    Room,
    /// What the callbacks return in a cautious client.
    Answer,
}

#[derive(Clone)]
pub struct Handle {
    pub family: usize,
    pub fate: Fate,
    pub is_constant: bool,
    /// The size in bytes, if a block of arbitrary bytes can stand for every handle in this call.
    pub any_size: Option<String>,
    /// An earlier handle that the function compares with this one.
    pub may_equal: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Used,
    /// A cautious client leaves it alone afterwards, and a general one goes on.
    PerhapsEnded,
    Destroyed,
    /// The result takes its place.
    Replaced,
    /// Something else points to it, or into it, from then on.
    Shared,
}

#[derive(Clone)]
pub struct Block {
    /// Their product, as C, is the number of elements.
    pub counts: Vec<String>,
    /// Those that are signed numbers.
    pub signed_counts: Vec<String>,
    pub element_bytes: u64,
    /// What comes before the elements.
    pub header_bytes: u64,
    /// The function takes so many elements to be there, and never looks at the length.
    pub least_count: u64,
    /// Nothing but its type says that it is a string or a single object, or its length is not named as one.
    pub is_guessed: bool,
    /// The function's comment asks something of it.
    pub is_demanded: bool,
    /// It tells the library what else to read or to write.
    pub is_format: bool,
    pub contents: Contents,
    pub life: Life,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Bytes,
    /// Any bytes, of which the last is zero in a cautious client.
    Terminated,
    /// Any bytes in a general client, and zeros in a cautious one.
    Records,
    Zeros,
    /// Zeros in a cautious client.
    Unwritten,
    /// These two have a size of their own.
    Text,
    Path,
    /// The library only hands it on.
    Cookie,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Life {
    Call,
    /// The library keeps a pointer to it.
    Kept,
    /// The library frees it.
    Taken,
}

#[derive(Clone)]
pub struct Callback {
    /// The head of a function called `NAME`.
    pub head: String,
    pub general: String,
    pub cautious: String,
    /// The general one does all that a legal one can.
    pub is_complete: bool,
}

/// Functions that are checked together, since they share handles or code.
pub struct Group {
    pub functions: Vec<usize>,
    pub families: Vec<usize>,
}

impl Number {
    pub fn greatest(self) -> i128 {
        (1 << (self.width_bits.min(64) - u32::from(self.is_signed))) - 1
    }
}

impl Slot {
    pub fn is_text(&self) -> bool {
        matches!(self.role, Role::Block(Block { contents: Contents::Text, .. }))
    }
}

impl Function {
    /// Each with the position of its slot.
    pub(crate) fn handles(&self) -> impl Iterator<Item = (usize, &Handle)> {
        let slots = self.slots.iter().enumerate();
        slots.filter_map(
            |(position, slot)| {
                if let Role::Handle(handle) = &slot.role { Some((position, handle)) } else { None }
            },
        )
    }

    pub fn takes_handles(&self) -> bool {
        self.handles().next().is_some()
    }

    /// It only stores something in a handle.
    pub(crate) fn is_setter(&self) -> bool {
        self.changes_handles && self.result.is_none() && !self.allocates
    }

    /// That of its first handle.
    pub fn family(&self) -> Option<usize> {
        self.handles().next().map(|handle| handle.1.family)
    }

    pub(crate) fn families(&self) -> impl Iterator<Item = usize> {
        self.handles().map(|handle| handle.1.family).chain(self.made.as_ref().map(|made| made.family))
    }

    /// Whether arbitrary bytes can stand for each of its handles.
    pub fn takes_any_state(&self) -> bool {
        self.handles().all(|handle| handle.1.any_size.is_some())
    }

    /// What its clients promise of the parameters, in words.
    pub fn promises(&self) -> Vec<String> {
        let promise = |Slot { name, role, nullness, .. }: &Slot| {
            let what = match role {
                Role::Handle(_) => {
                    "comes from the library's own functions, and has not been destroyed".to_owned()
                }
                Role::Block(Block { contents: Contents::Text | Contents::Path, .. }) => {
                    "is a string".to_owned()
                }
                Role::Block(Block { contents: Contents::Cookie, .. }) | Role::Fixed(_) => return None,
                Role::Block(Block { counts, .. }) if counts.is_empty() => "points to one object".to_owned(),
                Role::Block(Block { counts, .. }) => format!("points to `{}` elements", counts.join(" * ")),
                Role::Callback(_) => "is a function that does not call the library".to_owned(),
                Role::Stream { .. } => "is an open stream".to_owned(),
                Role::Number(_) | Role::Record | Role::Arguments => return None,
            };
            let is_kept = matches!(role, Role::Block(Block { life: Life::Kept, .. }));
            let (null, kept) = (
                if *nullness == Nullness::Never { "" } else { "is null or " },
                if is_kept { ", and stays valid" } else { "" },
            );
            Some(format!("`{name}` {null}{what}{kept}"))
        };
        self.slots.iter().filter_map(promise).collect()
    }
}

impl Api {
    /// Functions with no handle are together only if they run much the same code.
    pub fn groups(&self) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for (position, function) in self.functions.iter().enumerate() {
            let mut own = Group { functions: vec![position], families: function.families().collect() };
            let is_namesake =
                |&other: &usize| self.functions[other].name == function.name && !function.name.is_empty();
            let is_alike = |&other: &usize| {
                let (other, shared) = (
                    &self.functions[other],
                    function.reach.intersection(&self.functions[other].reach).count(),
                );
                let is_plain = function.families().chain(other.families()).next().is_none();
                is_plain
                    && shared >= FEWEST_SHARED_FUNCTIONS
                    && 2 * shared > function.reach.len().max(other.reach.len())
            };
            let is_related = |group: &mut Group| {
                group.functions.iter().any(|other| is_namesake(other) || is_alike(other))
                    || function.families().any(|family| group.families.contains(&family))
            };
            for group in groups.extract_if(.., is_related) {
                own.functions.extend(group.functions);
                own.families.extend(group.families);
            }
            own.functions.sort_unstable();
            own.families = own.families.into_iter().sorted().dedup().collect();
            groups.push(own);
        }
        groups.sort_by_key(|group| group.functions[0]);
        groups
    }

    /// The other functions that can change the globals which these read, or which those read in turn.
    pub fn changers(&self, functions: &[usize]) -> Vec<usize> {
        let mut read: BTreeSet<GlobalId> =
            functions.iter().flat_map(|&own| self.functions[own].reads.clone()).collect();
        loop {
            let changes_read = |&own: &usize| !self.functions[own].changes.is_disjoint(&read);
            let changers: Vec<usize> = (0..self.functions.len()).filter(changes_read).collect();
            let count = read.len();
            read.extend(changers.iter().flat_map(|&own| &self.functions[own].reads));
            if read.len() == count {
                return changers;
            }
        }
    }

    /// Those that the function reads, and that some call can change.
    pub fn changing_globals(&self, function: usize) -> Vec<GlobalId> {
        let is_changed = |id: &GlobalId| self.functions.iter().any(|other| other.changes.contains(id));
        self.functions[function].reads.iter().copied().filter(is_changed).collect()
    }

    /// Whether giving those any value could hide the loss of a block.
    pub fn stores_blocks_in_globals(&self, function: usize) -> bool {
        self.functions[function].can_leak && !self.functions[function].changes.is_empty()
    }

    /// Why no loop of calls with no handle reaches every state of the globals that these functions read.
    pub fn gap_in_globals(&self, functions: &[usize]) -> Option<String> {
        self.changers(functions).into_iter().map(|own| &self.functions[own]).find_map(|changer| {
            let name = &changer.name;
            let cause =
                changer.obstacle.as_ref().or(changer.gap.as_ref()).map(|cause| format!(", and {cause}"));
            let cause = cause.or(changer.takes_handles().then(String::new))?;
            Some(format!("`{name}` changes the globals that it reads{cause}"))
        })
    }

    /// The functions of the family, and of each family whose handles those take.
    pub fn members_of(&self, family: usize) -> (Vec<usize>, Vec<usize>) {
        let mut families = vec![family];
        loop {
            let is_member =
                |&own: &usize| self.functions[own].families().any(|family| families.contains(&family));
            let functions: Vec<usize> = (0..self.functions.len()).filter(is_member).collect();
            let wider: Vec<usize> =
                functions.iter().flat_map(|&own| self.functions[own].families()).sorted().dedup().collect();
            if wider.len() <= families.len() {
                return (functions, families);
            }
            families = wider;
        }
    }

    /// Why no general client reaches every state of the family's handles.
    pub fn gap_in_family(&self, family: usize) -> Option<String> {
        let (functions, families) = self.members_of(family);
        families
            .iter()
            .find_map(|&own| self.families[own].gap.clone())
            .or_else(|| self.gap_in_globals(&functions))
    }

    /// The function that sets up what these read, if clients are taken to call one first.
    pub fn initializers(&self, functions: &[usize]) -> Vec<usize> {
        let is_later = |own: usize| matches!(*functions, [only] if only <= own && self.functions[only].stage == Stage::First);
        let is_first = |&own: &usize| self.functions[own].stage == Stage::First && !is_later(own);
        self.changers(functions).into_iter().filter(is_first).collect()
    }
}
