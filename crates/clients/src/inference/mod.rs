//! From a header's declarations and the library's code to an [`Api`].

mod callbacks;
mod comments;
mod handles;
mod lengths;
mod names;
mod precedents;
mod subject;
mod supply;

use std::collections::BTreeSet;

use cinch_ir::{CType, Declarations, Field, GlobalId, Module, holds_pointers, size_of, spell_type};
use cinch_semantics::Semantics;
use itertools::Itertools;

use crate::effects::{Effects, Region};
use crate::model::{
    Api, Contents, Family, Fate, Function, Handle, Made, Nullness, Outcome, Purpose, Returned, Role, Stage,
};
use crate::rules::Correction;
use handles::{Handles, Kin, key_of, range_of};
use lengths::pointee;
use precedents::Precedents;
use subject::{Subject, Variable};
use supply::{Supplier, block};

struct Inference<'a> {
    declarations: &'a Declarations,
    module: &'a Module,
    effects: &'a Effects<'a>,
    subjects: &'a [Subject<'a>],
    handles: Handles<'a>,
    exposed_globals: BTreeSet<GlobalId>,
}

impl Api {
    /// `module` has the library and the functions that the header defines, with their variables in registers. So
    /// have `callers`, which are the project's other files that call them.
    pub fn infer(
        includes: String,
        declarations: &Declarations,
        (module, semantics): (&Module, &Semantics),
        callers: &[Module],
        corrections: &[Correction],
    ) -> Self {
        let precedents = &Precedents::of(callers.iter().chain([module]));
        let effects = &Effects::of(module, semantics);
        let subjects =
            declarations.prototypes.iter().filter(|own| !own.spelling.is_internal).filter_map(|own| {
                Subject::of((declarations, own), module, (effects, precedents), corrections)
            });
        let subjects = &subjects.collect::<Vec<_>>();
        let handles = Handles::of(declarations, subjects);
        let inference = Inference {
            declarations,
            module,
            effects,
            subjects,
            handles,
            exposed_globals: effects.exposed_globals(),
        };
        let mut described: Vec<(Option<usize>, Function)> = Vec::new();
        for (position, subject) in subjects.iter().enumerate() {
            let choices =
                subject.parameters.iter().map(|own| inference.handles.families_for(position, own.ty));
            let protocols = choices.max_by_key(Vec::len).filter(|families| !families.is_empty());
            let protocols = protocols.map_or(vec![None], |families| families.into_iter().map(Some).collect());
            described.extend(
                protocols
                    .into_iter()
                    .map(|protocol| (Some(position), inference.describe(position, protocol))),
            );
        }
        for (family, kin) in inference.handles.kins.iter().enumerate() {
            let is_made =
                described.iter().any(|own| own.1.made.as_ref().is_some_and(|made| made.family == family));
            described.extend((kin.is_in_place && !is_made).then(|| (None, inference.zeroed(family))));
        }
        let families =
            (0..inference.handles.kins.len()).map(|family| inference.family(family, &described)).collect();
        let mut functions: Vec<Function> = described.into_iter().map(|own| own.1).collect();
        // A library that needs no call first has none to come last.
        if functions.iter().all(|function| function.stage != Stage::First) {
            functions.iter_mut().for_each(|function| function.stage = Stage::Any);
        }
        let mut api = Self { includes, functions, families };
        api.note_unmade_handles();
        api
    }

    /// Whether the function has such a parameter.
    pub fn knows(&self, Correction { function, parameter, .. }: &Correction) -> bool {
        let named = self.functions.iter().filter(|own| function == "*" || own.name == *function);
        named
            .flat_map(|own| &own.slots)
            .any(|slot| slot.name.trim_end_matches('_') == parameter.trim_end_matches('_'))
    }

    /// No client can call a function whose handles no client can make.
    fn note_unmade_handles(&mut self) {
        let mut made: BTreeSet<usize> = BTreeSet::new();
        let has_handles = |own: &Function, made: &BTreeSet<usize>| {
            own.handles().all(|handle| made.contains(&handle.1.family))
        };
        loop {
            let is_optional = |own: &Function| {
                own.handles().all(|handle| own.slots[handle.0].nullness == Nullness::Expected)
            };
            let is_start =
                |own: &&Function| own.obstacle.is_none() && (has_handles(own, &made) || is_optional(own));
            let yielded = |own: &Function| {
                let replaced = own
                    .handles()
                    .find(|handle| handle.1.fate == Fate::Replaced)
                    .map(|handle| handle.1.family);
                own.made.as_ref().map(|made| made.family).or(replaced)
            };
            let wider: BTreeSet<usize> = self.functions.iter().filter(is_start).filter_map(yielded).collect();
            if wider == made {
                break;
            }
            made = wider;
        }
        for (position, family) in self.families.iter_mut().enumerate().filter(|own| !made.contains(&own.0)) {
            family.gap = Some(format!("no function that a client can call makes a `{}`", family.ty));
            let takers = self
                .functions
                .iter_mut()
                .filter(|own| own.handles().any(|handle| handle.1.family == position));
            takers.for_each(|own| own.needs_clients = false);
        }
    }
}

impl Inference<'_> {
    fn supplier<'s>(&'s self, keys: &'s [cinch_ir::CTypeId]) -> Supplier<'s> {
        Supplier::new(self.declarations, keys)
    }

    fn keys(&self) -> Vec<cinch_ir::CTypeId> {
        self.handles.kins.iter().map(|kin| kin.key).collect()
    }

    /// `protocol` is the family to choose where a type has several.
    fn describe(&self, position: usize, protocol: Option<usize>) -> Function {
        let (subject, keys) = (&self.subjects[position], self.keys());
        let (prototype, mut supplier) = (subject.prototype, self.supplier(&keys));
        supplier.is_about_size = cinch_semantics::pairing::is_measure(&prototype.name);
        let family_of = |ty| {
            let families = self.handles.families_for(position, ty);
            protocol.filter(|own| families.contains(own)).or(families.first().copied())
        };
        let (mut made, mut changes_handles, mut taken) = (None, false, Vec::new());
        for (index, parameter) in subject.parameters.iter().enumerate() {
            let Some(family) = family_of(parameter.ty) else { continue };
            let kin = &self.handles.kins[family];
            taken.push(index);
            if made.is_none() && kin.initializers.contains(&position) {
                let storage = self.add_storage(&mut supplier, parameter, kin);
                made = Some(Made {
                    family,
                    value: parameter.name.clone(),
                    is_owned: true,
                    storage: Some(storage),
                    doubtful_bytes: size_of(&self.declarations.module, kin.key).filter(|_| {
                        names::rank_as_initializer(subject.name()).is_none()
                            && self.outcome(subject).is_some()
                    }),
                });
            } else {
                changes_handles |= subject.may_change(parameter);
                self.add_handle(&mut supplier, subject, parameter, family);
            }
        }
        supplier.supply(&subject.parameters, &|index| taken.contains(&index), None, 0);
        let callee = if prototype.spelling.is_hidden {
            format!("({})", prototype.name)
        } else {
            prototype.name.clone()
        };
        let mut call = format!("{callee}({})", subject.parameters.iter().map(|own| &own.name).join(", "));
        let forwarding = self.forwarding(subject, &call);
        let mut result = self.outcome(subject);
        if let Some(family) = self
            .handles
            .kins
            .iter()
            .position(|kin| kin.is_in_place && self.handles.returns_by_value(subject, kin.key))
        {
            let variable = Variable::new("made".to_owned(), "", self.handles.kins[family].ty);
            let size_bytes = size_of(&self.declarations.module, self.handles.kins[family].key).unwrap_or(0);
            let storage = supplier.add(&variable, None, Role::Block(block(Contents::Unwritten, size_bytes)));
            made = Some(Made {
                family,
                value: variable.name,
                is_owned: true,
                storage: Some(storage),
                doubtful_bytes: None,
            });
            (call, result) = (format!("*made = {call}"), None);
        }
        if supplier
            .slots
            .iter()
            .any(|slot| matches!(&slot.role, Role::Callback(own) if own.cautious.contains("client_answer")))
        {
            supplier.add_hidden("answer".to_owned(), Purpose::Answer);
        }
        let Supplier { slots, mut obstacle, mut gap, caveat, needs_clients, .. } = supplier;
        obstacle = obstacle.or(subject
            .is_mismatched
            .then(|| "its definition has other parameters than the header declares".to_owned()));
        let has_general_callbacks =
            slots.iter().all(|slot| !matches!(&slot.role, Role::Callback(own) if !own.is_complete));
        gap = gap.or(prototype.signature.is_variadic.then(|| "it takes any arguments".to_owned()));
        let (reads, changes) = self.globals_of(subject);
        let summary = &subject.summary;
        let mut function = Function {
            name: prototype.name.clone(),
            is_own: prototype.spelling.is_own,
            gap,
            reach: self
                .effects
                .reach_of(subject.id)
                .into_iter()
                .map(|id| self.module.functions[id].name.clone())
                .collect(),
            can_leak: summary.allocates || !summary.freed.is_empty() || self.may_overwrite_pointers(subject),
            caveat: caveat.or(subject
                .has_attribute("deprecated")
                .then(|| "more than its parameters say, and is deprecated".to_owned())),
            needs_clients: needs_clients && obstacle.is_none() || !taken.is_empty(),
            has_general_callbacks,
            obstacle,
            call,
            forwarding,
            slots,
            result,
            made,
            success: subject.success(self.declarations),
            changes_handles,
            allocates: summary.allocates,
            reads,
            changes,
            stage: Stage::Any,
            order: comments::order_in(&prototype.spelling.comment, |word| {
                word != prototype.name
                    && self.subjects.iter().any(|own| own.name().trim_end_matches('_') == word)
            }),
            direction: names::direction_of(&prototype.name),
            is_preparation: changes_handles && names::is_preparation(&prototype.name),
            entry_lines: summary.entry_lines.clone(),
        };
        function.made = function.made.take().or_else(|| self.made_by(subject, &function));
        function.stage = self.stage_of(&function);
        function
    }

    fn forwarding(&self, subject: &Subject, call: &str) -> Option<(String, String)> {
        let signature = &subject.prototype.signature;
        let parameters =
            subject.parameters.iter().map(|own| self.declarations.declare(own.ty, &own.name)).join(", ");
        let head = self.declarations.declare(signature.result, &format!("NAME({parameters})"));
        (!signature.is_variadic).then(|| (head, call.to_owned()))
    }

    /// The memory that an initializer is given, with the members that it reads.
    fn add_storage(&self, supplier: &mut Supplier, parameter: &Variable, kin: &Kin) -> usize {
        let read = &parameter.use_.reads_first;
        let size_bytes = size_of(&self.declarations.module, kin.key).unwrap_or(0);
        let contents = if read.is_empty() { Contents::Unwritten } else { Contents::Zeros };
        let slot = supplier.add(parameter, None, Role::Block(block(contents, size_bytes)));
        let is_setting = |field: &Field| {
            read.overlaps_fixed(&range_of(self.declarations, field))
                && self.declarations.signature_behind(field.ty).is_some()
        };
        supplier.supply_members(
            &Variable { is_kept: false, ..parameter.clone() },
            (kin.key, "->"),
            slot,
            0,
            &is_setting,
        );
        slot
    }

    /// The members of a public struct that no initializer sets: buffers, and settings that the library only reads.
    fn is_clients_member(&self, kin: &Kin, field: &Field) -> bool {
        let range = range_of(self.declarations, field);
        let takers = self.subjects.iter().enumerate().flat_map(|(position, subject)| {
            let own =
                subject.parameters.iter().filter(|own| key_of(self.declarations, own.ty) == Some(kin.key));
            own.map(move |own| (position, subject, own))
        });
        let is_initializer = |position| {
            self.handles
                .kins
                .iter()
                .any(|other| other.key == kin.key && other.initializers.contains(&position))
        };
        let named = |subject: &Subject| names::rank_as_initializer(subject.name()).is_some();
        let is_set_up = takers
            .clone()
            .any(|own| is_initializer(own.0) && named(own.1) && own.2.use_.writes.may_overlap(&range));
        let is_written = takers.clone().any(|own| own.2.use_.writes.may_overlap(&range));
        let is_buffer = pointee(self.declarations, field.ty)
            .is_some_and(|ty| size_of(&self.declarations.module, ty) == Some(1));
        let has_named_initializer = takers.clone().any(|own| is_initializer(own.0) && named(own.1));
        let is_number = crate::write::number_of(self.declarations, field.ty).is_some();
        kin.is_in_place
            && (is_buffer && has_named_initializer && !is_set_up && self.has_length(kin, field)
                || is_number && !is_written)
    }

    fn has_length(&self, kin: &Kin, field: &Field) -> bool {
        let fields = self.handles.fields_of(kin.key);
        fields.iter().any(|other| cinch_semantics::pairing::is_measure_of(&other.name, &field.name))
    }

    fn add_handle(&self, supplier: &mut Supplier, subject: &Subject, parameter: &Variable, family: usize) {
        let kin = &self.handles.kins[family];
        let fate = self.handles.fate_of(subject, parameter, kin, self.holds_pointers(kin));
        let earlier = subject.parameters.iter().take_while(|other| other.name != parameter.name);
        let mut alike = earlier.filter(|other| key_of(self.declarations, other.ty) == Some(kin.key));
        let compared = &parameter.use_.compared_with;
        let may_equal = alike.find(|other| {
            other.position.is_some_and(|position| compared.contains(&Region::Parameter(position)))
        });
        let mut others = subject.parameters.iter().filter(|other| {
            other.name != parameter.name && key_of(self.declarations, other.ty) == Some(kin.key)
        });
        let is_part = others
            .any(|other| other.position.is_some_and(|position| compared.contains(&Region::Beyond(position))));
        if is_part && subject.may_change(parameter) {
            supplier
                .obstacle
                .get_or_insert_with(|| format!("`{}` must be a part of another handle", parameter.name));
        }
        let is_replaceable =
            matches!(fate, Fate::Used | Fate::PerhapsEnded) && !self.overwrites_pointers(subject, parameter);
        let handle = Handle {
            family,
            fate,
            is_constant: self.declarations.points_to_const(parameter.ty),
            any_size: self
                .size_of_any(kin)
                .filter(|_| is_replaceable && !parameter.use_.is_freed)
                .map(|size| size.to_string()),
            may_equal: may_equal.map(|other| other.name.clone()),
        };
        let slot = supplier.add(parameter, None, Role::Handle(handle));
        let is_read =
            |field: &Field| parameter.use_.reads_first.overlaps_fixed(&range_of(self.declarations, field));
        let is_wanted = |field: &Field| is_read(field) && self.is_clients_member(kin, field);
        if !self.declarations.points_to_const(parameter.ty)
            && self.handles.fields_of(kin.key).iter().any(is_wanted)
        {
            // The library may read any of its buffers once it reads one.
            let is_buffer = |field: &Field| pointee(self.declarations, field.ty).is_some();
            let reads_buffer =
                self.handles.fields_of(kin.key).iter().any(|field| is_buffer(field) && is_wanted(field));
            let is_given = |field: &Field| {
                is_wanted(field) || reads_buffer && is_buffer(field) && self.is_clients_member(kin, field)
            };
            supplier.supply_members(
                &Variable { is_kept: false, ..parameter.clone() },
                (kin.key, "->"),
                slot,
                0,
                &is_given,
            );
        }
    }

    /// The library's own definition of the struct, where the header hides it.
    fn definition_of(&self, kin: &Kin) -> Option<&CType> {
        let CType::Record { name, size_bytes, .. } = &self.declarations.module.types[kin.key] else {
            return None;
        };
        let is_complete =
            |ty: &&CType| matches!(ty, CType::Record { name: own, size_bytes: 1.., .. } if own == name);
        if *size_bytes > 0 {
            Some(&self.declarations.module.types[kin.key])
        } else {
            self.module.types.values().find(is_complete)
        }
    }

    /// The module that has that definition.
    fn home_of(&self, kin: &Kin) -> &Module {
        let is_public =
            matches!(self.declarations.module.types[kin.key], CType::Record { size_bytes: 1.., .. });
        if is_public { &self.declarations.module } else { self.module }
    }

    fn holds_pointers(&self, kin: &Kin) -> bool {
        match self.definition_of(kin) {
            Some(CType::Record { fields, .. }) => {
                fields.iter().any(|own| holds_pointers(self.home_of(kin), own.ty))
            }
            _ => matches!(self.declarations.module.types[kin.key], CType::Record { .. }),
        }
    }

    /// Whether it has a pointer that no initializer is seen to set, and that no client sets.
    fn has_unset_pointer(&self, kin: &Kin) -> bool {
        let parameters = self.subjects.iter().flat_map(|subject| &subject.parameters);
        let takers =
            parameters.filter(|own| key_of(self.declarations, own.ty) == Some(kin.key)).collect_vec();
        let is_unset = |field: &Field| {
            holds_pointers(&self.declarations.module, field.ty)
                && (kin.initializers.is_empty()
                    || takers
                        .iter()
                        .all(|own| !own.use_.writes.may_overlap(&range_of(self.declarations, field))))
                && takers
                    .iter()
                    .any(|own| own.use_.reads_first.overlaps_fixed(&range_of(self.declarations, field)))
                && self.declarations.signature_behind(field.ty).is_none()
                && !self.is_clients_member(kin, field)
        };
        kin.is_in_place && self.handles.fields_of(kin.key).iter().any(is_unset)
    }

    fn size_of_any(&self, kin: &Kin) -> Option<u64> {
        if let CType::Record { size_bytes, .. } = self.definition_of(kin)? { Some(*size_bytes) } else { None }
    }

    /// Arbitrary bytes hold no block, so they would hide that a write loses one.
    fn overwrites_pointers(&self, subject: &Subject, parameter: &Variable) -> bool {
        let Some(kin) =
            self.handles.kins.iter().find(|kin| Some(kin.key) == key_of(self.declarations, parameter.ty))
        else {
            return false;
        };
        let Some(CType::Record { fields, size_bytes, .. }) = self.definition_of(kin) else {
            return subject.may_change(parameter);
        };
        let module = self.home_of(kin);
        let (writes, is_vague) =
            (&parameter.use_.writes, parameter.use_.writes.is_empty() && subject.may_change(parameter));
        let is_overwritten = |field: &Field| {
            let start = (field.offset_bits / 8) as i64;
            is_vague || writes.may_overlap(&(start..start + size_of(module, field.ty).unwrap_or(0) as i64))
        };
        writes.end() > *size_bytes as i64
            || fields.iter().any(|field| holds_pointers(module, field.ty) && is_overwritten(field))
    }

    fn may_overwrite_pointers(&self, subject: &Subject) -> bool {
        let is_far = |region: &Region| !matches!(region, Region::Parameter(_));
        subject.summary.written.iter().any(is_far)
            || subject.parameters.iter().any(|own| self.overwrites_pointers(subject, own))
    }

    fn outcome(&self, subject: &Subject) -> Option<Outcome> {
        let ty = subject.prototype.signature.result;
        let kind = match self.declarations.bare(ty) {
            CType::Void => return None,
            CType::Pointer(_) if subject.returns_own_block() => Returned::Block,
            CType::Pointer(_) => Returned::Pointer,
            CType::Integer { .. } | CType::Float { .. } => Returned::Number,
            _ => Returned::Record,
        };
        let is_plain = |target| size_of(&self.declarations.module, target).unwrap_or(1) == 1;
        let is_buffer = pointee(self.declarations, ty).is_some_and(is_plain)
            && !self.declarations.points_to_const(ty)
            && key_of(self.declarations, ty).is_none();
        Some(Outcome { declaration: self.declarations.declare(ty, "result"), kind, is_buffer })
    }

    fn made_by(&self, subject: &Subject, function: &Function) -> Option<Made> {
        let gives_back = subject.returned().iter().all(|region| matches!(region, Region::Parameter(_)))
            && function.takes_handles();
        let is_replacement = gives_back || function.handles().any(|handle| handle.1.fate == Fate::Replaced);
        self.handles.kins.iter().enumerate().find_map(|(family, kin)| {
            if self.handles.returns(subject, kin.key) && !is_replacement {
                let is_owned = subject.returns_own_block() && !kin.is_in_place;
                return Some(Made {
                    family,
                    value: "result".to_owned(),
                    is_owned,
                    storage: None,
                    doubtful_bytes: None,
                });
            }
            let out = self.handles.out_parameter(subject, kin.key)?;
            let stored = subject.summary.links.iter().filter(|link| out.regions().next() == Some(link.0));
            let is_owned = stored.map(|link| link.1).eq([Region::Fresh]) && !kin.is_in_place;
            Some(Made {
                family,
                value: format!("({0} ? *{0} : NULL)", out.name),
                is_owned,
                storage: None,
                doubtful_bytes: None,
            })
        })
    }

    /// Those that it may read, and those that it may change.
    fn globals_of(&self, subject: &Subject) -> (BTreeSet<GlobalId>, BTreeSet<GlobalId>) {
        let summary = &subject.summary;
        let among = |regions: &mut dyn Iterator<Item = &Region>| {
            let mut globals = BTreeSet::new();
            for &region in regions {
                match region {
                    Region::Global(id) => _ = globals.insert(id),
                    Region::Beyond(_) | Region::Unknown => globals.extend(&self.exposed_globals),
                    // What a global leads to is a part of its state.
                    Region::BeyondGlobals => {
                        globals.extend(
                            summary
                                .read
                                .iter()
                                .filter_map(|region| region.global())
                                .chain(self.exposed_globals.iter().copied()),
                        );
                    }
                    Region::Parameter(_) | Region::Fresh | Region::Local(_) | Region::Fixed => {}
                }
            }
            globals.retain(|&id| self.module.globals[id].initializer.is_some());
            globals
        };
        let mut reads = among(&mut summary.read.iter());
        // A write can lose the block that an earlier call has left there.
        let stores_block = |link: &&(Region, Region)| link.1 == Region::Fresh;
        reads.extend(summary.links.iter().filter(stores_block).filter_map(|link| link.0.global()));
        (reads, among(&mut summary.written.iter().chain(&summary.freed)))
    }

    fn stage_of(&self, function: &Function) -> Stage {
        let starts_as_zeros = |&id: &GlobalId| self.module.globals[id].initial_symbols().next().is_none();
        match () {
            _ if function.families().next().is_some()
                || function.changes.is_empty()
                || function.obstacle.is_some() =>
            {
                Stage::Any
            }
            _ if names::rank_as_initializer(&function.name) == Some(0)
                && function.changes.iter().all(starts_as_zeros) =>
            {
                Stage::First
            }
            _ if names::is_destructor(&function.name) && function.slots.is_empty() => Stage::Last,
            _ => Stage::Any,
        }
    }

    /// The step that provides a struct which needs no initializer.
    fn zeroed(&self, family: usize) -> Function {
        let (kin, keys) = (&self.handles.kins[family], self.keys());
        let mut supplier = self.supplier(&keys);
        let variable = Variable::new("made".to_owned(), "", kin.ty);
        let size_bytes = size_of(&self.declarations.module, kin.key).unwrap_or(0);
        let storage = supplier.add(&variable, None, Role::Block(block(Contents::Zeros, size_bytes)));
        let made = Made {
            family,
            value: variable.name,
            is_owned: true,
            storage: Some(storage),
            doubtful_bytes: None,
        };
        Function { slots: supplier.slots, made: Some(made), ..Function::default() }
    }

    fn family(&self, family: usize, described: &[(Option<usize>, Function)]) -> Family {
        let kin = &self.handles.kins[family];
        let ty = self.declarations.declare(kin.ty, "");
        let spelt = spell_type(&self.declarations.module, kin.ty).to_lowercase();
        let word = cinch_csyntax::words(&spelt).last().unwrap_or("handle").trim_end_matches("_t");
        let lends_constant = |subject: &Subject| {
            self.handles.returns(subject, kin.key)
                && self.declarations.points_to_const(subject.prototype.signature.result)
        };
        let is_linked =
            self.handles.fields_of(kin.key).iter().any(|field| self.handles.mentions(field.ty, kin.key));
        let gaps = described
            .iter()
            .filter_map(|(position, function)| self.gap_from(family, &self.subjects[(*position)?], function));
        Family {
            name: format!("{word}_{}", family + 1),
            is_in_place: kin.is_in_place,
            has_unset_pointer: self.has_unset_pointer(kin),
            measures: self.measures_of(family, described),
            has_constant_parts: self.subjects.iter().any(lends_constant),
            gap: gaps
                .chain(is_linked.then(|| format!("a client can follow the links from one `{ty}` to another")))
                .next(),
            ty,
        }
    }

    /// By its getters and its public members. What is in use comes before what there is room for.
    fn measures_of(&self, family: usize, described: &[(Option<usize>, Function)]) -> Vec<String> {
        let is_getter = |own: &&Function| {
            let returns_number = own.result.as_ref().is_some_and(|result| result.kind == Returned::Number);
            own.slots.len() == 1 && own.family() == Some(family) && returns_number && !own.changes_handles
        };
        let getters = described
            .iter()
            .map(|own| &own.1)
            .filter(is_getter)
            .map(|own| (&own.name, format!("{}(@)", own.name)));
        let fields = self.handles.fields_of(self.handles.kins[family].key).iter();
        let members = fields.filter(|own| crate::write::number_of(self.declarations, own.ty).is_some());
        let all = getters.chain(members.map(|own| (&own.name, format!("@->{}", own.name))));
        let measures = all.filter(|own| {
            cinch_semantics::pairing::is_measure(own.0)
                || own.0.ends_with("avail")
                || own.0.ends_with("alloc")
        });
        measures.sorted_by_key(|own| names::is_capacity(own.0)).map(|own| own.1).collect()
    }

    /// Why the function makes handles of the family, or leaves them in states, that a general client does not.
    fn gap_from(&self, family: usize, subject: &Subject, function: &Function) -> Option<String> {
        let (kin, name) = (&self.handles.kins[family], &function.name);
        let made = function.made.as_ref().filter(|made| made.family == family);
        let is_member = function.families().any(|own| own == family);
        let is_hidden =
            |ty| key_of(self.declarations, ty) != Some(kin.key) && self.handles.mentions(ty, kin.key);
        let is_known = |own: &Variable| {
            made.is_some()
                && self.handles.out_parameter(subject, kin.key).is_some_and(|out| out.name == own.name)
        };
        let passes_on = is_hidden(subject.prototype.signature.result) && made.is_none()
            || subject.parameters.iter().any(|own| {
                let is_callback = self.declarations.signature_behind(own.ty).is_some();
                is_hidden(own.ty) && !is_known(own) && !is_callback && subject.may_change(own)
            });
        let is_registered = |&(holder, target): &(Region, Region)| {
            let is_handle = |own: &Variable| {
                key_of(self.declarations, own.ty).is_some() && own.regions().any(|region| region == target)
            };
            matches!(holder, Region::Global(_) | Region::BeyondGlobals)
                && (target == Region::Fresh || subject.parameters.iter().any(is_handle))
        };
        let cause = function.obstacle.as_ref().or(function.gap.as_ref());
        match () {
            _ if passes_on => Some(format!("`{name}` passes handles inside other values")),
            _ if !is_member => None,
            _ if made.is_some_and(|made| !made.is_owned) => Some(format!("`{name}` lends out a handle")),
            _ if function.handles().any(|own| own.1.fate == Fate::Shared) => {
                Some(format!("`{name}` makes one handle point to another"))
            }
            _ if subject.summary.links.iter().any(is_registered) => {
                Some(format!("`{name}` keeps handles in globals"))
            }
            _ if function.changes_handles && function.handles().any(|own| own.1.may_equal.is_some()) => {
                Some(format!("`{name}` can be given one handle twice"))
            }
            _ => cause
                .filter(|_| function.changes_handles || made.is_some())
                .map(|cause| format!("`{name}` changes them, and {cause}")),
        }
    }
}
