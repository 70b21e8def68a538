//! The parameters of the entry, and the objects behind them. As in the interpreter, a member gets its object when it is
//! first read. A pointer that has no model here is any number, which is sound since no access through it is proved.

use std::rc::Rc;

use cinch_ir::{
    CType, CTypeId, Call, FunctionId, Operand, Signedness, Symbol, bare, holds_booleans, holds_pointers,
};
use cinch_polyhedra::{Affine, Range};
use cinch_semantics::c_types::{is_recursive, scalars_in};
use cinch_semantics::parameters::{self, EXTENT_BITS, Length, Role};
use cinch_semantics::{pairing, promises};
use cinch_verdict::{Base as Equal, StopReason};

use super::Cursor;
use crate::halt::{Halt, Step};
use crate::interpreter::{Given, Origin};
use crate::log::Event;
use crate::state::element::Element;
use crate::state::layers::{Filler, Lane, Positions};
use crate::state::object::{Class, Nature, Object, Segment, Terminator};
use crate::state::value::{Base, Site, Target, Value};
use crate::state::{Slot, State};

/// The pointers in a larger struct are any numbers.
const LARGEST_STRUCT_BYTES: u64 = 1 << 14;
const MOST_ARGUMENTS: i128 = 1 << 24;

fn new_object(class: Class, site: Site, align_bytes: u32, size: Affine) -> Object {
    let nature = Nature {
        given: (class == Class::Given).then_some(site),
        may_hold_pointers: false,
        is_volatile: class == Class::Given,
        ..Nature::of(class, align_bytes)
    };
    Object::new(nature, size, Filler::Any { may_be_unwritten: false })
}

fn pointer_to(state: &mut State, site: Site, object: Object) -> Value {
    let id = state.add_object(site, object);
    state.pointer(Target::Object(id), 0.into())
}

impl<'s> Cursor<'_, 's> {
    fn promise(&mut self, text: impl Into<Rc<str>>) {
        self.log(Event::Assumption(text.into()));
    }

    fn given_site(&mut self, given: Given) -> Site {
        self.interpreter.site(Origin::Given(Rc::new(given)))
    }

    /// The same each time, so that a buffer and its length agree whichever comes first.
    fn number_parameter(
        &mut self,
        function: FunctionId,
        position: usize,
        numbers: &[Operand],
    ) -> Step<'s, Value> {
        if let Some(&number) = numbers.get(position) {
            return self.number(number);
        }
        let (module, slot) = (
            self.statics().module,
            Slot::MAX / 2 + ((function.as_u32() % (1 << 20)) << 8) + position as Slot,
        );
        if self.state.slot(slot).is_none() {
            let mut value =
                Value::any(module.functions[function].parameters[position].ty.width_bits(module.target));
            self.state.as_number(&mut value);
            self.state.set_slot(slot, value);
        }
        Ok(self.state.slot(slot).cloned().expect("it was set"))
    }

    fn count_parameter(
        &mut self,
        function: FunctionId,
        position: usize,
        numbers: &[Operand],
    ) -> Step<'s, Affine> {
        let value = self.number_parameter(function, position, numbers)?;
        if value.base == Base::Number {
            Ok(self.read_as(&value, Signedness::Unsigned))
        } else {
            Err(self.stop("a length of over 64 bits"))
        }
    }

    pub fn entry_parameter(&mut self, call: &Call) -> Step<'s> {
        let (module, [entry, position, numbers @ ..]) = (self.statics().module, &call.arguments[..]) else {
            return Ok(());
        };
        let Some(Symbol::Function(id)) = cinch_ir::uses::symbol_of(*entry) else {
            unreachable!("the start names its entry")
        };
        let (function, position) = (&module.functions[id], self.setting(*position)? as usize);
        let library =
            self.given_site(Given { label: String::new(), pointee: None, count: None, is_member: false });
        let value = match parameters::role_of(module, id, position) {
            Role::Number => self.number_parameter(id, position, numbers)?,
            Role::ArgumentCount => {
                let count = self.count_parameter(id, position, numbers)?;
                let most = MOST_ARGUMENTS
                    .min((1 << (function.parameters[0].ty.width_bits(module.target).min(64) - 1)) - 1);
                self.state.numbers.assume_within(&count, &Range::between(1, most))?;
                self.number_parameter(id, position, numbers)?
            }
            Role::Strings => {
                let count = if position == 1 {
                    self.count_parameter(id, 0, numbers)?
                } else {
                    self.any_between(0, u16::MAX.into())
                };
                self.string_list(library, &count)
            }
            Role::FuzzerData => {
                let size = self.count_parameter(id, 1, numbers)?;
                self.state.numbers.assume_within(&size, &Range::window(0, EXTENT_BITS))?;
                self.promise(promises::SHORT);
                let mut data = new_object(Class::Library, library, 16, size);
                Rc::make_mut(&mut data.nature).is_read_only = true;
                pointer_to(self.state, library, data)
            }
            Role::Pointer => {
                let parameters::PointerParameter { name, pointee, length } =
                    parameters::pointer_parameter(module, function, position);
                let (count, elements) = match length {
                    Some(Length::Promised(count)) => (Some(count.to_string()), i128::from(count).into()),
                    Some(Length::Parameter(own)) => (
                        Some(parameters::name_of(module, function, own)),
                        self.count_parameter(id, own, numbers)?,
                    ),
                    None => (None, Affine::default()),
                };
                self.promise(promises::SEPARATE);
                let site =
                    self.given_site(Given { is_member: name.contains('.'), label: name, pointee, count });
                let mut results = Vec::new();
                for (state, pointer) in self.build_given(site, &elements) {
                    results.extend(self.in_case(state, |cursor| cursor.give(call, pointer.clone(), None))?);
                }
                return Err(Halt::Done(results));
            }
        };
        self.give(call, value, None)
    }

    fn string_list(&mut self, site: Site, count: &Affine) -> Value {
        let (width, stride) = (self.statics().pointer_bits, self.statics().pointer_bytes());
        let end = count.times(stride).expect("it is small");
        let mut list = new_object(Class::Library, site, 16, &end + stride);
        let positions = Positions::new(0, self.state.numbers.bounds(&end).high, stride, stride);
        list.contents
            .layers
            .lanes
            .push(Lane { positions, element: Element::pointer(width, Target::Number, 0) });
        list.contents.segments.push(Segment {
            start: 0.into(),
            end: end.clone(),
            stride,
            element: Element::pointer(width, Target::Unbuilt(site), 0),
            limit: None,
        });
        list.contents.recent.push((end, Value::constant(width, 0)));
        Rc::make_mut(&mut list.nature).may_hold_pointers = true;
        let site = self.given_site(Given {
            label: String::new(),
            pointee: None,
            count: Some(String::new()),
            is_member: false,
        });
        pointer_to(self.state, site, list)
    }

    fn string(&mut self, state: &mut State<'s>, class: Class, site: Site) -> Value {
        self.promise(promises::SHORT);
        let length = state.numbers.fresh(Range::window(0, EXTENT_BITS));
        let mut string = new_object(class, site, 1, &length + 1);
        string.contents.terminators.push(Terminator { offset: length, is_first: true });
        pointer_to(state, site, string)
    }

    /// The cases of a pointer that the entry is given, with `count` elements if it has a count.
    pub fn build_given(&mut self, site: Site, count: &Affine) -> Vec<(State<'s>, Value)> {
        let (Origin::Given(given), statics) = (self.interpreter.origin_of(site).clone(), self.statics())
        else {
            unreachable!("only such a site is unbuilt")
        };
        let (Given { label, pointee, is_member, .. }, mut state) = (&*given, self.state.fork());
        if label.is_empty() {
            let string = self.string(&mut state, Class::Library, site);
            return vec![(state, string)];
        }
        let mut cases = Vec::new();
        let equalities = || statics.semantics.equalities.iter().filter(|known| known.pointer == *label);
        if equalities().any(|known| known.base != Equal::Null || known.offset_bytes != 0) {
            self.stop("pointers that the entry is given and that may be equal");
        }
        let is_link =
            *is_member && given.count.is_none() && pointee.is_some_and(|ty| is_recursive(statics.module, ty));
        if is_link || equalities().next().is_some() || self.interpreter.nullable.contains(label) {
            self.promise(promises::nullable(label));
            cases.push((state.fork(), Value::constant(statics.pointer_bits, 0)));
        }
        let pointer = self.separate_object(&mut state, &given, site, count);
        cases.extend(pointer.map(|pointer| (state, pointer)));
        cases
    }

    /// Absent if no caller can pass one.
    fn separate_object(
        &mut self,
        state: &mut State<'s>,
        given: &Given,
        site: Site,
        count: &Affine,
    ) -> Option<Value> {
        let (module, label) = (self.statics().module, &given.label);
        let Some((pointee, element_bytes)) =
            given.pointee.zip(parameters::element_bytes(module, given.pointee, given.count.is_some()))
        else {
            let mut object = new_object(Class::Given, site, 1, 1.into());
            Rc::make_mut(&mut object.nature).class = Class::Opaque;
            return Some(pointer_to(state, site, object));
        };
        let align_bytes = 1 << element_bytes.trailing_zeros().min(12);
        let Some(name) = &given.count else {
            if parameters::is_character(module, given.pointee) {
                self.promise(promises::terminated(label));
                return Some(self.string(state, Class::Given, site));
            }
            self.promise(promises::single(label));
            let mut object = new_object(Class::Given, site, align_bytes, i128::from(element_bytes).into());
            Rc::make_mut(&mut object.nature).may_hold_pointers = holds_pointers(module, pointee);
            if element_bytes <= LARGEST_STRUCT_BYTES {
                self.add_members(state, &mut object, label, pointee, element_bytes);
            }
            return Some(pointer_to(state, site, object));
        };
        let (guess, most) = (
            promises::counted(label, name, element_bytes),
            ((1 << EXTENT_BITS) - 1) / i128::from(element_bytes),
        );
        let count = state.numbers.wrapped(count, self.statics().pointer_bits, 0);
        if !state.numbers.entails(&(-&count + most)) {
            self.log(Event::Guess(guess.as_str().into()));
        }
        self.promise(guess.as_str());
        if self.semantics().broken_guess.as_ref() == Some(&guess) {
            state.numbers.assume(&(&count - (most + 1))).ok()?;
            let mut object = new_object(Class::Given, site, 1, 1.into());
            Rc::make_mut(&mut object.nature).class = Class::Untouchable;
            return Some(pointer_to(state, site, object));
        }
        self.promise(promises::SHORT);
        state.numbers.assume(&(-&count + most)).ok()?;
        let mut object = new_object(
            Class::Given,
            site,
            align_bytes,
            state.numbers.resolve(&count).times(element_bytes.into())?,
        );
        Rc::make_mut(&mut object.nature).may_hold_pointers = holds_pointers(module, pointee);
        Some(pointer_to(state, site, object))
    }

    fn add_members(
        &mut self,
        state: &mut State<'s>,
        object: &mut Object,
        owner: &str,
        ty: CTypeId,
        size: u64,
    ) {
        let (module, width, layers) =
            (self.statics().module, self.statics().pointer_bits, &mut object.contents.layers);
        let scalars = if holds_pointers(module, ty) || holds_booleans(module, ty) {
            scalars_in(module, ty, 0..size)
        } else {
            Vec::new()
        };
        let checks_booleans = self.semantics().checks(cinch_ir::Kind::InvalidValue);
        for scalar in scalars.iter().filter(|scalar| !scalar.in_union) {
            let value = match *bare(module, scalar.ty) {
                CType::Pointer(pointee) => {
                    let beside = parameters::member_beside(module, scalar, pairing::length_of);
                    if beside.as_ref().is_some_and(|found| 8 * found.2 > width) {
                        continue;
                    }
                    let count = beside.as_ref().map(|&(_, offset, size)| {
                        let (offset, size) = (i128::from(offset), i128::from(size));
                        if layers.cell_at(offset, size).is_none() {
                            let bits = state.numbers.fresh(Range::window(0, 8 * size as u32));
                            layers.put_cell(
                                offset,
                                Value::number(8 * size as u32, bits),
                                &mut Vec::new(),
                                &mut Vec::new(),
                            );
                        }
                        layers.cells[layers.cell_at(offset, size).expect("it was put there")].1.bits.clone()
                    });
                    let label = scalar.member_of.map_or_else(
                        || format!("{owner}[i]"),
                        |(_, fields, position)| format!(".{}", fields[position].name),
                    );
                    let site = self.given_site(Given {
                        label,
                        pointee: Some(pointee),
                        count: beside.map(|found| found.0),
                        is_member: true,
                    });
                    state.pointer(Target::Unbuilt(site), count.unwrap_or_default())
                }
                _ if checks_booleans && holds_booleans(module, scalar.ty) => {
                    Value::number(8, state.numbers.fresh(Range::between(0, 1)))
                }
                _ => continue,
            };
            layers.put_cell(scalar.offset.into(), value, &mut Vec::new(), &mut Vec::new());
        }
    }

    /// A pointer that the entry is given can equal what the code compares it with.
    pub fn note_comparison(&mut self, left: &Value, right: &Value, is_equality: bool) {
        if self.is_in_runtime()
            || !self.semantics().policies.entry_pointers_may_alias
            || left.base == right.base
        {
            return;
        }
        for (own, other) in [(left, right), (right, left)] {
            for id in own.pointees().into_iter().filter_map(Target::object) {
                let Some(Origin::Given(given)) =
                    self.state.object(id).nature.given.map(|site| self.interpreter.origin_of(site).clone())
                else {
                    continue;
                };
                for target in other.targets() {
                    let is_foreign = |theirs: crate::state::value::ObjectId| {
                        (theirs != id || id.is_summary())
                            && (theirs.is_static()
                                || self.state.object(theirs).nature.class == Class::Static
                                || self.state.object(theirs).nature.given.is_some())
                    };
                    match target {
                        Target::Null if is_equality => {
                            _ = self.interpreter.nullable.insert(given.label.clone())
                        }
                        Target::Number | Target::Dangling if is_equality || other.as_constant().is_none() => {
                            self.pass_aliasing()
                        }
                        Target::Object(theirs) if is_foreign(theirs) => self.pass_aliasing(),
                        _ => {}
                    }
                }
            }
        }
    }

    fn pass_aliasing(&mut self) {
        self.log(Event::Stop(
            StopReason::Unsupported("pointers that the entry is given and that may be equal".into()).into(),
            self.location,
        ));
    }
}
