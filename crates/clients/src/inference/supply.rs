//! Settles how a client comes by each value that the library does not make.

use cinch_csyntax::words;
use cinch_ir::{CType, CTypeId, Declarations, Field, holds_pointers, size_of};
use cinch_semantics::pairing::{Neighbour, is_measure};

use super::callbacks::callback_of;
use super::handles::{key_of, range_of};
use super::lengths::{Count, count_of, pointee, sounds_like_length};
use super::names;
use super::subject::Variable;
use crate::model::{Block, Contents, Life, Nullness, Number, Purpose, Role, Slot};
use crate::rules::Claim;
use crate::write::number_of;

/// How many structs deep a client fills in members.
const MOST_DEPTH: usize = 3;

pub struct Supplier<'a> {
    declarations: &'a Declarations,
    /// The types that only the library makes.
    handle_keys: &'a [CTypeId],
    pub slots: Vec<Slot>,
    pub obstacle: Option<String>,
    pub gap: Option<String>,
    pub caveat: Option<String>,
    pub needs_clients: bool,
    /// The function's name says so.
    pub is_about_size: bool,
}

/// The variables of one list, and how they relate.
struct List<'v> {
    variables: &'v [Variable],
    counts: Vec<Option<Count>>,
    owner: Option<usize>,
    depth: usize,
}

impl List<'_> {
    fn is_length(&self, index: usize) -> bool {
        self.counts.iter().flatten().any(|count| match count {
            Count::Neighbours(lengths) => lengths.contains(&index),
            Count::Stated(text) => words(text).any(|word| word == self.variables[index].name),
            Count::Until(_) => false,
        })
    }
}

pub fn block(contents: Contents, element_bytes: u64) -> Block {
    Block {
        counts: Vec::new(),
        signed_counts: Vec::new(),
        element_bytes,
        header_bytes: 0,
        least_count: 0,
        is_guessed: false,
        is_demanded: false,
        is_format: false,
        contents,
        life: Life::Call,
    }
}

pub fn nullness_of(variable: &Variable) -> Nullness {
    let use_ = &variable.use_;
    match () {
        _ if variable.claims.contains(&Claim::Nullable) => Nullness::Expected,
        _ if variable.is_nonnull || variable.claims.contains(&Claim::Nonnull) => Nullness::Never,
        _ if use_.is_tested_here && use_.is_tested_first => Nullness::Expected,
        _ if use_.is_tested_here || use_.is_tested_first && !use_.is_accessed_here => Nullness::Tolerated,
        // It may need another argument to say that the pointer is not used.
        _ if variable.precedent.is_null => Nullness::Tolerated,
        _ => Nullness::Never,
    }
}

impl<'a> Supplier<'a> {
    pub fn new(declarations: &'a Declarations, handle_keys: &'a [CTypeId]) -> Self {
        Self {
            declarations,
            handle_keys,
            slots: Vec::new(),
            obstacle: None,
            gap: None,
            caveat: None,
            needs_clients: false,
            is_about_size: false,
        }
    }

    pub fn add(&mut self, variable: &Variable, owner: Option<usize>, role: Role) -> usize {
        let Variable { name, ty, .. } = variable;
        // A client fills in what the library only reads.
        let declaration = match (owner, pointee(self.declarations, *ty)) {
            (Some(_), _) => name.clone(),
            (None, Some(target))
                if self.declarations.points_to_const(*ty) && matches!(role, Role::Block(_)) =>
            {
                self.declarations.declare(target, &format!("*{name}"))
            }
            (None, _) => self.declarations.declare(*ty, name),
        };
        let can_be_null =
            matches!(role, Role::Handle(_) | Role::Block(_) | Role::Callback(_) | Role::Stream { .. });
        let nullness = if can_be_null { nullness_of(variable) } else { Nullness::Never };
        self.slots.push(Slot { name: name.clone(), declaration, role, nullness, owner });
        self.slots.len() - 1
    }

    /// A number that the function is not given.
    pub fn add_hidden(&mut self, name: String, purpose: Purpose) -> String {
        let width_bits = self.declarations.module.target.pointer_bits();
        let role =
            Role::Number(Number { width_bits, is_signed: false, is_float: false, is_size: true, purpose });
        let name = name.replace("->", "_").replace(|letter| !cinch_csyntax::is_in_word(letter), "_");
        self.slots.push(Slot {
            declaration: format!("size_t {name}"),
            name: name.clone(),
            role,
            nullness: Nullness::Never,
            owner: None,
        });
        name
    }

    fn refuse(&mut self, variable: &Variable, what: &str) {
        self.obstacle.get_or_insert_with(|| format!("`{}` {what}", variable.name));
        self.add(variable, None, Role::Fixed("0".to_owned()));
    }

    /// `skips` tells those that are taken care of. Lengths come first, then pointers, and then the other numbers.
    pub fn supply(
        &mut self,
        variables: &[Variable],
        skips: &dyn Fn(usize) -> bool,
        owner: Option<usize>,
        depth: usize,
    ) {
        let count = |index| count_of(self.declarations, variables, index).filter(|_| !skips(index));
        let list = List { variables, counts: (0..variables.len()).map(count).collect(), owner, depth };
        let is_number = |index: usize| number_of(self.declarations, variables[index].ty).is_some();
        let mut order: Vec<usize> = (0..variables.len()).filter(|&index| !skips(index)).collect();
        order.sort_by_key(|&index| (!list.is_length(index), is_number(index)));
        order.into_iter().for_each(|index| self.supply_one(&list, index));
    }

    fn supply_one(&mut self, list: &List, index: usize) {
        let (declarations, variable) = (self.declarations, &list.variables[index]);
        let stated = variable
            .claims
            .iter()
            .find_map(|claim| if let Claim::Value(text) = claim { Some(text.clone()) } else { None });
        let start = list
            .counts
            .iter()
            .position(|count| *count == Some(Count::Until(index)))
            .map(|start| &list.variables[start].name);
        let end = start.map(|start| {
            format!(
                "{start} + {}",
                self.slots.iter().rfind(|slot| slot.name.ends_with("_count")).map_or("0", |slot| &slot.name)
            )
        });
        let role = if let Some(text) = stated.or(end) {
            Role::Fixed(text)
        } else if is_argument_list(declarations, variable.ty) {
            self.needs_clients = true;
            self.gap.get_or_insert_with(|| format!("`{}` can hold any arguments", variable.name));
            Role::Arguments
        } else if let Some(number) = number_of(declarations, variable.ty) {
            let purpose = match &variable.use_ {
                _ if list.is_length(index) => Purpose::Length,
                _ if is_flag(declarations, variable.ty) => Purpose::Flag,
                use_ if use_.is_compared && use_.is_index => Purpose::CheckedIndex,
                use_ if use_.is_compared => Purpose::Checked,
                _ if variable.position.is_none() => Purpose::Unchecked,
                use_ if use_.is_index => Purpose::UncheckedIndex,
                _ if sounds_like_length(variable) || self.is_about_size => Purpose::UncheckedSize,
                _ => Purpose::Unchecked,
            };
            Role::Number(Number {
                purpose,
                is_size: sounds_like_length(variable),
                width_bits: variable.width_bits.unwrap_or(number.width_bits),
                ..number
            })
        } else if let Some(signature) = declarations.signature_behind(variable.ty) {
            let name =
                format!("{} {}", variable.words[0], cinch_ir::spell_type(&declarations.module, variable.ty));
            let callback = callback_of(declarations, signature, &name.replace(' ', "_"));
            self.needs_clients = true;
            self.gap = self.gap.take().or((!callback.is_complete)
                .then(|| format!("the callback `{}` can hand back any pointer", variable.name)));
            Role::Callback(callback)
        } else if let Some(target) = pointee(declarations, variable.ty) {
            return self.supply_pointer(list, index, target);
        } else if let CType::Record { .. } = declarations.bare(variable.ty) {
            let slot = list.owner.unwrap_or_else(|| self.add(variable, None, Role::Record));
            return self.supply_members(variable, (variable.ty, "."), slot, list.depth, &|_| true);
        } else if list.owner.is_some() {
            // An array in a struct keeps the bytes that the struct starts with.
            return;
        } else {
            return self.refuse(variable, "has a type that cinch cannot make");
        };
        self.add(variable, list.owner, role);
    }

    /// Those for which `is_wanted` holds.
    pub fn supply_members(
        &mut self,
        whole: &Variable,
        (record, operator): (CTypeId, &str),
        slot: usize,
        depth: usize,
        is_wanted: &dyn Fn(&Field) -> bool,
    ) {
        let CType::Record { name, fields, .. } = self.declarations.bare(record) else { return };
        if name.starts_with("union") || depth == MOST_DEPTH {
            if holds_pointers(&self.declarations.module, record) {
                self.obstacle.get_or_insert_with(|| {
                    format!("`{}` has pointers that cinch cannot fill in", whole.name)
                });
            }
            return;
        }
        let member = |field: &Field| {
            let mut counters = self.declarations.counted_members.iter().filter(|own| own.0 == field.name);
            let is_function = self.declarations.signature_behind(field.ty).is_some();
            Variable {
                count: counters
                    .next()
                    .map(|own| own.1.clone())
                    .filter(|counter| fields.iter().any(|own| own.name == *counter)),
                is_kept: whole.is_kept,
                width_bits: field.width_bits,
                // Whether the library tests a member is not followed.
                use_: crate::effects::Use { is_tested_first: is_function, ..Default::default() },
                ..Variable::new(format!("{}{operator}{}", whole.name, field.name), &field.name, field.ty)
            }
        };
        let members: Vec<Variable> = fields.iter().map(member).collect();
        let is_idle = |index: usize| fields[index].name.is_empty() || !is_wanted(&fields[index]);
        let is_needed = |index: usize| {
            let counts = (0..fields.len())
                .filter(|&other| !is_idle(other))
                .filter_map(|other| count_of(self.declarations, &members, other));
            counts
                .into_iter()
                .any(|count| count == Count::Neighbours(vec![index]) || count == Count::Until(index))
        };
        let skipped: Vec<bool> = (0..fields.len()).map(|index| is_idle(index) && !is_needed(index)).collect();
        self.supply(&members, &|index| skipped[index], Some(slot), depth + 1);
    }

    fn supply_pointer(&mut self, list: &List, index: usize, target: CTypeId) {
        let (declarations, variable) = (self.declarations, &list.variables[index]);
        let (use_, module) = (&variable.use_, &declarations.module);
        let is_unseen = variable.position.is_none() || !use_.is_accessed();
        let is_read = is_unseen || !use_.reads_first.is_empty();
        let element_bytes = size_of(module, target).unwrap_or(0);
        let mut own = block(Contents::Bytes, element_bytes.max(1));
        (own.is_demanded, own.is_format) = (variable.is_demanded, names::is_format(&variable.words[0]));
        own.life = match () {
            _ if variable.claims.contains(&Claim::Borrowed) => Life::Call,
            _ if use_.is_freed || variable.claims.contains(&Claim::Taken) => Life::Taken,
            _ if variable.is_kept || variable.claims.contains(&Claim::Kept) => Life::Kept,
            _ => Life::Call,
        };
        let is_hidden = use_.least_offset < 0 && list.counts[index].is_none() && !use_.reads_first.varies;
        if is_hidden || use_.least_offset < -i64::from(u8::MAX) {
            self.needs_clients = true;
            self.caveat = Some(format!("something before the place that `{}` points to", variable.name));
        }
        if key_of(declarations, variable.ty).is_some_and(|key| self.handle_keys.contains(&key)) {
            return self.refuse(variable, "is a handle in the client's own struct");
        }
        self.count(list, index, &mut own);
        let is_counted = !own.counts.is_empty();
        let is_one = use_.is_accessed() && !use_.reads_first.varies && !use_.writes.varies;
        let is_sure = |&length: &usize| {
            sounds_like_length(&list.variables[length])
                || variable.is_measured_by(&list.variables[length], own.element_bytes)
        };
        let is_unnamed =
            matches!(&list.counts[index], Some(Count::Neighbours(lengths)) if !lengths.iter().any(is_sure));
        own.is_guessed =
            (!is_counted && !is_one || is_unnamed && variable.count.is_none()) && variable.claims.is_empty();
        match declarations.bare(target) {
            CType::Record { name, .. } if name == "struct _IO_FILE" => {
                self.needs_clients = true;
                self.add(variable, list.owner, Role::Stream { is_closed: use_.is_freed });
                return;
            }
            CType::Record { .. } | CType::Void if element_bytes == 0 && !is_counted => {
                if use_.is_accessed() && !use_.is_freed {
                    return self.refuse(
                        variable,
                        "points to something that neither the header nor the code describes",
                    );
                }
                own.contents = Contents::Cookie;
            }
            _ if holds_pointers(module, target)
                && is_read
                && (is_counted || use_.reads_first.varies && element_bytes <= 8) =>
            {
                return self.refuse(variable, "is an array of pointers");
            }
            CType::Record { .. } if is_counted => own.contents = Contents::Records,
            CType::Record { .. } => return self.supply_record(list, index, target, own),
            CType::Pointer(_) => {
                self.needs_clients |= !is_read;
                let is_cursor = !use_.reads_first.is_empty();
                own.contents = Contents::Zeros;
                if is_cursor
                    && (!is_text(declarations, target) || list.variables.iter().any(sounds_like_length))
                {
                    return self.refuse(variable, "points to a pointer that the client must have set");
                }
                self.add_room_if(
                    use_.writes.varies && use_.writes.end() == 0 && !is_counted,
                    variable,
                    &mut own,
                );
                let slot = self.add(variable, list.owner, Role::Block(own));
                if is_cursor {
                    let string = Variable::new(format!("*{}", variable.name), &variable.words[0], target);
                    self.add(&string, Some(slot), Role::Block(block(Contents::Text, 1)));
                }
                return;
            }
            _ if is_counted => {
                let is_idle = |&length: &usize| use_.lengths == 0 && !list.variables[length].use_.is_compared;
                let is_unlimited = match &list.counts[index] {
                    Some(Count::Neighbours(lengths)) => lengths.iter().all(is_idle),
                    count => matches!(count, Some(Count::Stated(_))),
                };
                let may_be_string = use_.is_text || use_.is_scanned && is_unlimited;
                own.contents = if list.owner.is_some() && variable.is_kept || may_be_string {
                    Contents::Terminated
                } else {
                    Contents::Bytes
                };
            }
            _ if self.is_string(list, index) => {
                own.is_guessed =
                    use_.is_accessed() && !use_.is_text && !use_.is_scanned && variable.claims.is_empty();
                own.contents = if use_.is_path || names::is_path(&variable.words[0]) {
                    Contents::Path
                } else {
                    Contents::Text
                };
            }
            _ => return self.supply_numbers(list, index, target, own),
        }
        let is_unsure = matches!(nullness_of(variable), Nullness::Tolerated) && is_counted;
        let first_count = own.counts.first().cloned();
        let slot = self.add(variable, list.owner, Role::Block(own));
        if let Some(count) = first_count.filter(|_| is_unsure) {
            self.slots[slot].nullness = Nullness::IfEmpty(count);
        }
    }

    fn count(&mut self, list: &List, index: usize, own: &mut Block) {
        match &list.counts[index] {
            None => {}
            Some(Count::Stated(text)) => own.counts.push(format!("({text})")),
            Some(Count::Until(_)) => {
                self.needs_clients = true;
                own.counts
                    .push(self.add_hidden(format!("{}_count", list.variables[index].name), Purpose::Length));
            }
            Some(Count::Neighbours(lengths)) => {
                for length in lengths.iter().map(|&length| &list.variables[length]) {
                    let behind = pointee(self.declarations, length.ty);
                    let count = format!("{}{}", if behind.is_some() { "*" } else { "" }, length.name);
                    let number = number_of(self.declarations, behind.unwrap_or(length.ty));
                    own.signed_counts.extend(number.filter(|number| number.is_signed).map(|_| count.clone()));
                    own.counts.push(count);
                    if !length.use_.is_compared && behind.is_none() {
                        let use_ = &list.variables[index].use_;
                        own.least_count = (use_.reads_first.end().max(use_.writes.end()) as u64)
                            .div_ceil(own.element_bytes);
                    }
                }
            }
        }
        let plain = list.variables.iter().map(|own| Neighbour { name: &own.words[1], ty: Some(own.ty) });
        let by_name =
            cinch_semantics::pairing::length_of(&self.declarations.module, &plain.collect::<Vec<_>>(), index);
        let is_as_named = match &list.counts[index] {
            Some(Count::Stated(_)) => list.variables[index].is_nonnull,
            count => *count == by_name.map(|length| Count::Neighbours(vec![length])),
        };
        self.needs_clients |= !is_as_named && list.depth == 0;
    }

    fn is_string(&self, list: &List, index: usize) -> bool {
        let variable = &list.variables[index];
        let use_ = &variable.use_;
        let is_among_buffers = list.variables.iter().enumerate().any(|(other, own)| {
            list.counts[other].is_some()
                || sounds_like_length(own) && number_of(self.declarations, own.ty).is_some()
        });
        let is_input = self.declarations.points_to_const(variable.ty)
            || !use_.reads_first.is_empty()
            || variable.position.is_none();
        let is_byte = pointee(self.declarations, variable.ty)
            .and_then(|ty| size_of(&self.declarations.module, ty))
            == Some(1);
        let is_named = !is_among_buffers
            && use_.reads_first.varies
            && use_.writes.is_empty()
            && names::is_string(&variable.words[0]);
        variable.claims.contains(&Claim::Text)
            || !variable.claims.contains(&Claim::One)
                && is_byte
                && (use_.is_text || use_.is_scanned && variable.precedent.is_literal || is_named)
                && is_input
            || !variable.claims.contains(&Claim::One)
                && is_text(self.declarations, variable.ty)
                && is_input
                && (use_.is_scanned && use_.writes.is_empty()
                    || !is_among_buffers
                    || !use_.reads_first.varies && use_.is_accessed())
    }

    fn add_room_if(&mut self, is_needed: bool, variable: &Variable, own: &mut Block) {
        if is_needed && !variable.claims.contains(&Claim::One) {
            self.needs_clients = true;
            own.counts.push(self.add_hidden(format!("{}_room", variable.name), Purpose::Room));
        }
    }

    /// For a pointer to numbers that has no length beside it.
    fn supply_numbers(&mut self, list: &List, index: usize, target: CTypeId, mut own: Block) {
        let variable = &list.variables[index];
        let (use_, element_bytes) = (&variable.use_, own.element_bytes);
        let count = (use_.reads_first.end().max(use_.writes.end()) as u64).div_ceil(element_bytes);
        let is_unseen_array = !use_.is_accessed() && element_bytes == 1;
        self.add_room_if(
            use_.reads_first.varies || use_.writes.varies || is_unseen_array,
            variable,
            &mut own,
        );
        if own.counts.is_empty() && count > 1 {
            self.needs_clients = true;
            own.counts.push(count.to_string());
        }
        let number = number_of(self.declarations, target).filter(|_| own.counts.is_empty());
        own.contents = if number.is_some() || use_.reads_first.is_empty() && use_.is_accessed() {
            Contents::Records
        } else {
            Contents::Bytes
        };
        let is_length = list.is_length(index);
        let slot = self.add(variable, list.owner, Role::Block(own));
        if let Some(number) =
            number.filter(|_| is_length || !use_.reads_first.is_empty() || !use_.is_accessed())
        {
            let purpose = if is_length { Purpose::Length } else { Purpose::Unchecked };
            let behind = Variable::new(format!("*{}", variable.name), "", target);
            self.add(&behind, Some(slot), Role::Number(Number { purpose, ..number }));
        }
    }

    fn supply_record(&mut self, list: &List, index: usize, record: CTypeId, mut own: Block) {
        let (declarations, variable) = (self.declarations, &list.variables[index]);
        let CType::Record { fields, .. } = declarations.bare(record) else { return };
        let is_unseen = variable.is_kept || !variable.use_.is_accessed();
        let is_read = |field: &Field| {
            is_unseen || variable.use_.reads_first.may_overlap(&range_of(declarations, field))
        };
        if fields.iter().any(|field| is_read(field) && holds_pointers(&declarations.module, field.ty))
            && cinch_semantics::c_types::is_recursive(&declarations.module, record)
        {
            return self.refuse(variable, "is a linked structure that no function of the library makes");
        }
        own.contents = Contents::Records;
        let mut counter = None;
        if let Some(tail @ Field { ty, .. }) = fields.last()
            && let &CType::Array { element, length: None | Some(0) } = declarations.bare(*ty)
        {
            let stated = declarations.counted_members.iter().find(|own| own.0 == tail.name);
            let is_counter =
                |field: &&Field| stated.map_or(is_measure(&field.name), |stated| stated.1 == field.name);
            let Some((field, number)) = fields
                .iter()
                .filter(is_counter)
                .find_map(|field| Some((field, number_of(declarations, field.ty)?)))
            else {
                return self.refuse(variable, "ends in an array whose length cinch cannot tell");
            };
            let count = self.add_hidden(format!("{}_{}", variable.name, field.name), Purpose::Length);
            if let Some(Slot { role: Role::Number(hidden), .. }) = self.slots.last_mut() {
                hidden.width_bits = hidden.width_bits.min(number.width_bits - u32::from(number.is_signed));
            }
            let element_bytes = size_of(&declarations.module, element).unwrap_or(1);
            own = Block {
                counts: vec![count.clone()],
                element_bytes,
                header_bytes: tail.offset_bits / 8,
                contents: Contents::Bytes,
                ..own
            };
            (counter, self.needs_clients) = (Some((field, count)), true);
        }
        let slot = self.add(variable, list.owner, Role::Block(own));
        let is_wanted =
            |field: &Field| is_read(field) && counter.as_ref().is_none_or(|own| own.0.name != field.name);
        self.supply_members(variable, (record, "->"), slot, list.depth, &is_wanted);
        if let Some((field, count)) = counter {
            let member = Variable::new(format!("{}->{}", variable.name, field.name), "", field.ty);
            self.add(&member, Some(slot), Role::Fixed(count));
        }
    }
}

fn is_text(declarations: &Declarations, ty: CTypeId) -> bool {
    pointee(declarations, ty).is_some_and(
        |target| matches!(declarations.bare(target), CType::Integer { name, .. } if name == "char"),
    )
}

fn is_flag(declarations: &Declarations, ty: CTypeId) -> bool {
    matches!(&declarations.module.types[ty], CType::Typedef { name, .. } if names::has_word(name, "bool boolean"))
}

fn is_argument_list(declarations: &Declarations, mut ty: CTypeId) -> bool {
    loop {
        match &declarations.module.types[ty] {
            CType::Typedef { name, .. } | CType::Record { name, .. } if name.contains("va_list") => {
                return true;
            }
            &CType::Typedef { target, .. } => ty = target,
            &CType::Pointer(target) if matches!(declarations.bare(target), CType::Record { .. }) => {
                ty = target
            }
            _ => return false,
        }
    }
}
