//! Joins two states, or shows that one covers the other. Both walk the states side by side: that joins all but the
//! numbers, and lists the pairs of forms for the polyhedra.

use std::rc::Rc;

use cinch_domains::Lattice;
use cinch_polyhedra::{Affine, Pair, Substitution, Symbol, Widening};
use rustc_hash::{FxHashMap, FxHashSet};

use super::element::Element;
use super::layers::{Layers, Positions, size_of};
use super::object::{Approach, Contents, Life, Nodes, Object, Segment, Terminator};
use super::value::{Base, Member, ObjectId, Target, Value, in_order};
use super::{Frame, State};

/// A form that waits for the join of its pair has a symbol from here on.
const FIRST_PLACEHOLDER: u32 = 1 << 31;
/// A pointer with more targets becomes a number.
const MOST_TARGETS: usize = 256;

struct Alignment<'a, 's> {
    /// The polyhedra may get new symbols. Their objects are only read.
    sides: [&'a mut State<'s>; 2],
    widens: bool,
    kept: FxHashSet<Symbol>,
    /// The forms that are the same on both sides.
    same: Vec<Affine>,
    pairs: Vec<Pair>,
    /// The pairs that have only this side's form so far.
    halves: Vec<(usize, usize)>,
    /// The result's number for each pair of choices or objects, and what each choice on the left was paired with.
    choices: FxHashMap<[Identity; 2], u32>,
    partners: FxHashMap<u32, Identity>,
    next_choice: u32,
    dropped: Vec<Target>,
    lost: Vec<Target>,
    may_have_leaked: bool,
    /// The result says less than the left side, apart from the numbers.
    has_grown: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Choice(u32),
    Only(Target),
    Unknown(usize),
}

impl<'a, 's> Alignment<'a, 's> {
    fn new(left: &'a mut State<'s>, right: &'a mut State<'s>, widens: bool) -> Self {
        let (kept, same, pairs, halves, choices, partners, dropped, lost) = Default::default();
        let next_choice = left.next_choice.max(right.next_choice);
        Self {
            sides: [left, right],
            widens,
            kept,
            same,
            pairs,
            halves,
            choices,
            partners,
            next_choice,
            dropped,
            lost,
            may_have_leaked: false,
            has_grown: false,
        }
    }

    fn keep(&mut self, form: &Affine) {
        if form.as_constant().is_none() {
            self.kept.extend(form.symbols());
            self.same.push(form.clone());
        }
    }

    /// A join gives such a form a symbol of its own, unless other places need all of its symbols.
    fn is_long(&self, form: &Affine) -> bool {
        !self.widens && form.terms().len() > 2
    }

    fn form(&mut self, left: &Affine, right: &Affine, bits: u32) -> Affine {
        if left == right && !self.is_long(left) {
            self.keep(left);
            return left.clone();
        }
        self.pairs.push(Pair { sides: [left.clone(), right.clone()], bits });
        Symbol(FIRST_PLACEHOLDER + self.pairs.len() as u32 - 1).into()
    }

    /// For a form that means nothing on the other side, where it may thus be anything.
    fn half(&mut self, side: usize, form: &Affine, bits: u32) -> Affine {
        if form.as_constant().is_some() {
            return form.clone();
        }
        self.halves.push((self.pairs.len(), side));
        self.pairs.push(Pair { sides: [form.clone(), form.clone()], bits });
        Symbol(FIRST_PLACEHOLDER + self.pairs.len() as u32 - 1).into()
    }

    fn complete_halves(&mut self) {
        for (at, side) in std::mem::take(&mut self.halves) {
            let form = &self.pairs[at].sides[side];
            let bounds_on = |side: usize| self.sides[side].numbers.rough_bounds(form);
            if !(form.symbols().all(|symbol| self.kept.contains(&symbol))
                && (self.widens || bounds_on(1 - side).leq(&bounds_on(side))))
            {
                self.pairs[at].sides[1 - side] = self.sides[side].numbers.least(form).into();
            }
        }
    }

    fn identity(&self, value: &Value) -> Identity {
        match (&value.base, &value.targets()[..]) {
            (_, &[only @ (Target::Null | Target::Dangling)]) => Identity::Only(only),
            (Base::Choice(choice), _) => Identity::Choice(choice.number),
            (Base::Object(id), _) => Identity::Only(Target::Object(*id)),
            _ => Identity::Unknown(self.choices.len()),
        }
    }

    fn choice(&mut self, identities: [Identity; 2]) -> u32 {
        if let Identity::Choice(own) = identities[0] {
            self.has_grown |= *self.partners.entry(own).or_insert(identities[1]) != identities[1];
        }
        match identities {
            [Identity::Choice(own), Identity::Choice(other)] if own == other => own,
            _ => *self.choices.entry(identities).or_insert_with(|| {
                self.next_choice += 1;
                self.next_choice - 1
            }),
        }
    }

    fn keep_choice(&mut self, value: &Value) {
        if matches!(value.base, Base::Choice(_)) {
            self.choice([self.identity(value); 2]);
        }
    }

    fn value(&mut self, left: &Value, right: &Value) -> Value {
        if left == right && !left.forms().any(|form| self.is_long(form)) {
            left.forms().for_each(|form| self.keep(form));
            self.keep_choice(left);
            return left.clone();
        }
        let mut both = match (&left.base, &right.base) {
            (Base::Number, Base::Number) => {
                Value::number(left.width(), self.form(&left.bits, &right.bits, left.width()))
            }
            _ if left.is_pointer() || right.is_pointer() => self.pointer([left, right]),
            _ => {
                self.has_grown |= left.base != Base::Any;
                Value::any(left.width())
            }
        };
        both.may_be_unwritten = left.may_be_unwritten || right.may_be_unwritten;
        both.is_flag = left.is_flag || right.is_flag;
        self.has_grown |= both.may_be_unwritten != left.may_be_unwritten;
        both
    }

    fn pointer(&mut self, sides: [&Value; 2]) -> Value {
        let ([left, right], width) = (sides, sides[0].width());
        let targets = in_order(left.targets().into_iter().chain(right.targets()));
        if targets.len() > MOST_TARGETS {
            self.lost.extend(targets);
            self.has_grown |= left.base != Base::Any;
            return Value::any(width);
        }
        let mut both = Value::number(width, 0);
        (both.bits, both.member) = match sides.map(|side| side.has_target(Target::has_offset)) {
            [true, true] => (self.form(&left.bits, &right.bits, width), self.member(sides)),
            [false, false] => (Affine::default(), Member::Whole),
            [is_left, _] => {
                let side = usize::from(!is_left);
                let mut member = sides[side].member.clone();
                if let Member::Within(bounds) = &mut member {
                    *bounds = Rc::new((self.half(side, &bounds.0, width), bounds.1));
                }
                (self.half(side, &sides[side].bits, width), member)
            }
        };
        both.is_moved = left.is_moved || right.is_moved;
        both.is_member_exact = matches!(both.member, Member::Within(_))
            && sides.iter().all(|side| side.is_member_exact || !side.has_target(Target::has_offset));
        self.has_grown |= left.is_member_exact && !both.is_member_exact;
        let is_sure_on = |side: usize, id: ObjectId| {
            sides[side].is_sure_of(id)
                || self.sides[side].find(id).is_none_or(|object| object.life == Life::Ended)
        };
        let objects = || {
            targets
                .iter()
                .filter_map(|target| target.object())
                .filter(|id| !id.is_static() && !id.is_summary())
        };
        let sure: Vec<ObjectId> = objects().filter(|&id| is_sure_on(0, id) && is_sure_on(1, id)).collect();
        self.has_grown |= targets != left.targets()
            || !left.is_pointer()
            || both.is_moved != left.is_moved
            || objects().any(|id| left.is_sure_of(id) && !sure.contains(&id));
        let number = if left.base == right.base && !matches!(left.base, Base::Choice(_)) {
            0
        } else {
            self.choice(sides.map(|side| self.identity(side)))
        };
        both.set_targets(targets, &sure, number);
        both
    }

    fn member(&mut self, [left, right]: [&Value; 2]) -> Member {
        let width = left.width();
        let both = match (&left.member, &right.member) {
            (Member::Whole, Member::Whole) => Member::Whole,
            (Member::Within(own), Member::Within(other)) if own.1 == other.1 => {
                Member::Within(Rc::new((self.form(&own.0, &other.0, width), own.1)))
            }
            (Member::Within(own), Member::Whole) => {
                Member::Within(Rc::new((self.form(&own.0, &right.bits, width), own.1)))
            }
            (Member::Whole, Member::Within(other)) => {
                Member::Within(Rc::new((self.form(&left.bits, &other.0, width), other.1)))
            }
            _ => Member::Unknown,
        };
        self.has_grown |= std::mem::discriminant(&both) != std::mem::discriminant(&left.member);
        both
    }

    fn frame(&mut self, left: &Rc<Frame>, right: &Rc<Frame>) -> Rc<Frame> {
        self.sides[0].numbers.charge(2 * left.len());
        if Rc::ptr_eq(left, right)
            && !left.iter().flat_map(|slot| slot.1.forms()).any(|form| self.is_long(form))
        {
            left.iter().for_each(|(_, value)| drop(self.value(value, value)));
            return left.clone();
        }
        let mut slots: Vec<_> =
            left.iter().chain(right.iter()).map(|(slot, value)| (*slot, value.width())).collect();
        slots.sort_unstable();
        slots.dedup();
        let may_be_unwritten = self.sides[0].statics.unwritten().may_be_unwritten();
        let mut both = Frame::new();
        for (slot, width) in slots {
            let unwritten = Value::any(width).unwritten_if(may_be_unwritten);
            let [own, other] = [left, right].map(|frame| {
                frame.binary_search_by_key(&slot, |known| known.0).map_or(&unwritten, |at| &frame[at].1)
            });
            both.extend(Some((slot, self.value(own, other))).filter(|new| new.1 != unwritten));
        }
        Rc::new(both)
    }

    /// Gives a side a cell where the other has one, unless what lies under cells will do for both.
    fn match_cells(&mut self, layers: &mut [Layers; 2], from: usize) {
        let to = 1 - from;
        let mut at = 0;
        while let Some((offset, value)) = layers[from].cells.get(at).cloned() {
            at += 1;
            let positions = Positions::one(offset, size_of(&value));
            if layers[to].cell_at(offset, positions.size).is_some() {
                continue;
            }
            let theirs = layers[to].element_at(positions, &self.sides[to].numbers, &mut self.lost);
            let is_idle = layers[to].cells_in(offset, positions.end()).is_empty()
                && !value.has_target(Target::is_linear)
                && theirs.covers(&Element::of(&value, &self.sides[from].numbers))
                && theirs.covers(&layers[from].element_under_cells(positions, &mut Vec::new()));
            if is_idle && from == 1 {
                at -= 1;
                layers[from].cells.remove(at);
                continue;
            }
            // Cells are added to the left side only where it must grow.
            self.has_grown |= from == 1;
            let is_any = theirs.targets.is_empty() && theirs.covers(&Element::any(value.width(), false));
            let instance = if is_any && !value.is_pointer() {
                Value::any(value.width()).unwritten_if(theirs.may_be_unwritten)
            } else {
                self.sides[to].instance(&theirs)
            };
            self.next_choice = self.next_choice.max(self.sides[to].next_choice);
            layers[to].put_cell(offset, instance, &mut Vec::new(), &mut self.lost);
        }
    }

    fn layers(&mut self, left: &Layers, right: &Layers) -> Layers {
        let mut layers = [left.clone(), right.clone()];
        self.sides.iter_mut().for_each(|side| side.next_choice = self.next_choice);
        self.match_cells(&mut layers, 0);
        self.sides[0].next_choice = self.next_choice;
        self.match_cells(&mut layers, 1);
        let [mut both, mut other] = layers;
        self.sides[0].numbers.charge(20 + 6 * both.cells.len());
        assert_eq!(both.cells.len(), other.cells.len(), "each cell was given its like");
        for ((_, own), (_, theirs)) in both.cells.iter_mut().zip(&other.cells) {
            *own = self.value(own, theirs);
        }
        both.include_under_cells(&mut other, self.widens, &mut self.lost);
        self.has_grown |= both.lanes != left.lanes || both.runs != left.runs;
        both
    }

    fn segments(&mut self, left: &[Segment], right: &[Segment]) -> Vec<Segment> {
        let is_alike = |own: &Segment, other: &Segment| {
            let distance = &own.start - &other.start;
            (own.stride, own.size(), own.element.is_linear())
                == (other.stride, other.size(), other.element.is_linear())
                && (distance.constant % own.stride, distance.stride() % own.stride) == (0, 0)
                && (own.element.is_linear() || distance == Affine::default())
        };
        let (mut rest, mut both): (Vec<&Segment>, _) = (right.iter().collect(), Vec::new());
        let empty = |like: &Segment| {
            let start = Affine::from(if like.start.as_constant().is_some() {
                like.start.constant
            } else {
                like.start.constant.rem_euclid(like.stride)
            });
            Segment {
                end: start.clone(),
                start,
                limit: like.limit.as_ref().and(like.element.range).map(|range| range.low().into()),
                ..like.clone()
            }
        };
        for own in left {
            let partner =
                rest.iter().position(|other| is_alike(own, other)).map(|at| rest.remove(at).clone());
            both.push(self.segment(own, &partner.unwrap_or_else(|| empty(own))));
        }
        // Only an owner must be kept. To add any other while widening would never end.
        for other in
            rest.into_iter().filter(|other| other.element.is_linear() || !self.widens).collect::<Vec<_>>()
        {
            self.has_grown |= other.element.is_linear();
            both.push(self.segment(&empty(other), other));
        }
        both
    }

    fn segment(&mut self, own: &Segment, other: &Segment) -> Segment {
        let mut element = own.element.clone();
        self.has_grown |= element.include(&other.element, self.widens);
        let limits = own
            .limit
            .as_ref()
            .zip(other.limit.as_ref())
            .filter(|_| element.has_members_of(&own.element) && element.has_members_of(&other.element));
        self.has_grown |= own.limit.is_some() && limits.is_none();
        let limit = limits.map(|(own, other)| self.form(own, other, Pair::EXACT));
        Segment {
            start: self.form(&own.start, &other.start, Pair::EXACT),
            end: self.form(&own.end, &other.end, Pair::EXACT),
            stride: own.stride,
            element,
            limit,
        }
    }

    fn contents(&mut self, left: &Contents, right: &Contents) -> Contents {
        let mut both = Contents {
            layers: self.layers(&left.layers, &right.layers),
            segments: self.segments(&left.segments, &right.segments),
            recent: Vec::new(),
            terminators: Default::default(),
        };
        let ends = [
            (left.terminators.first(), right.terminators.first()),
            (
                left.terminators
                    .get(1)
                    .or(left.terminators.first().filter(|_| right.terminators.len() > 1 && !self.widens)),
                right.terminators.last(),
            ),
        ];
        for (own, other) in ends {
            let is_first = own.zip(other).map(|(own, other)| own.is_first && other.is_first);
            self.has_grown |= own.is_some_and(|own| is_first != Some(own.is_first));
            both.terminators.extend(own.zip(other).map(|(own, other)| Terminator {
                offset: self.form(&own.offset, &other.offset, Pair::EXACT),
                is_first: own.is_first && other.is_first,
            }));
        }
        let mut rest: Vec<_> = right.recent.iter().collect();
        // Two scans that have stopped at different places still both know what is there.
        let latest = [(0, left), (1, right)].map(|(side, contents)| {
            contents.recent.last().filter(|known| self.sides[side].is_sentinel(&known.1) && !self.widens)
        });
        for known @ (offset, value) in &left.recent {
            let is_same = |other: &&(Affine, Value)| other.0 == *offset && other.1.width == value.width;
            let is_latest = |other: &&(Affine, Value)| latest == [Some(known), Some(*other)];
            match rest.iter().position(is_latest).or(rest.iter().position(is_same)).map(|at| rest.remove(at))
            {
                Some(other)
                    if other != known
                        && !self.widens
                        && self.sides[0].is_sentinel(value)
                        && self.sides[1].is_sentinel(&other.1) =>
                {
                    // As a set of its own, the byte is easier to tell from others than as a form.
                    let mut bytes = Element::of(value, &self.sides[0].numbers);
                    bytes.include(&Element::of(&other.1, &self.sides[1].numbers), false);
                    let [own, theirs] = [0, 1].map(|side| bytes.instance(&mut self.sides[side].numbers, 0));
                    both.recent.push((self.form(offset, &other.0, Pair::EXACT), self.value(&own, &theirs)));
                }
                Some(other) => {
                    both.recent.push((self.form(offset, offset, Pair::EXACT), self.value(value, &other.1)))
                }
                None => {
                    self.has_grown = true;
                    self.dropped.extend(value.pointees());
                }
            }
        }
        self.dropped.extend(rest.into_iter().flat_map(|other| other.1.pointees()));
        both
    }

    fn approach(&mut self, left: &Option<Approach>, right: &Option<Approach>) -> Option<Approach> {
        let (Some(own), Some(other)) = (left, right) else { return left.clone().or(right.clone()) };
        let nodes = match (&own.nodes, &other.nodes) {
            (Some(own), Some(other)) => {
                let mut summary = Object::clone(&own.summary);
                summary.include_summary(&other.summary, self.widens, &mut self.lost);
                Some(Nodes { summary: Rc::new(summary), ..*own })
            }
            (own, other) => own.clone().or(other.clone()),
        };
        let links = own.nodes.as_ref().zip(other.nodes.as_ref());
        if own.offset != other.offset || links.is_some_and(|(own, other)| own.link != other.link) {
            self.sides[0].statics.lose_track();
        }
        Some(Approach { offset: own.offset, nodes })
    }

    fn object(&mut self, id: ObjectId, left: &Rc<Object>, right: &Rc<Object>) -> Rc<Object> {
        let mut has_long_form = false;
        left.forms(&mut |form| has_long_form |= self.is_long(form));
        if !has_long_form && (Rc::ptr_eq(left, right) || left == right) {
            self.sides[0].numbers.charge(4 + left.contents.layers.cells.len());
            left.forms(&mut |form| self.keep(form));
            left.values().for_each(|value| self.keep_choice(value));
            return left.clone();
        }
        let mut both = Object::clone(left);
        if id.is_summary() {
            both.include_summary(right, self.widens, &mut self.lost);
            self.has_grown |= both != **left;
            return Rc::new(both);
        }
        self.may_have_leaked |= both.include_attributes(right);
        both.approach = self.approach(&left.approach, &right.approach);
        self.has_grown |= both != **left;
        both.size = self.form(&left.size, &right.size, Pair::EXACT);
        let without_size = |object: &Object| Object { size: Affine::default(), ..object.clone() };
        both.contents = match [left.life, right.life] {
            [_, Life::Ended] => self.alone(0, &without_size(left)).contents,
            [Life::Ended, _] => self.alone(1, &without_size(right)).contents,
            _ => self.contents(&left.contents, &right.contents),
        };
        if both.has_escaped && left.has_escaped != right.has_escaped {
            self.lost.extend(both.own_targets());
        }
        Rc::new(both)
    }

    /// For an object that the other side lacks.
    fn alone(&mut self, side: usize, object: &Object) -> Object {
        let mut both = object.clone();
        let is_on_other_side = |id| self.sides[1 - side].find(id).is_some_and(|object| object.may_leak());
        both.is_holder &= !object.own_targets().filter_map(Target::object).any(is_on_other_side);
        for value in both.values_mut() {
            if let Base::Choice(own) = value.base.clone() {
                let mut identities = [Identity::Unknown(usize::MAX); 2];
                identities[side] = Identity::Choice(own.number);
                let number = *self.choices.entry(identities).or_insert_with(|| {
                    self.next_choice += 1;
                    self.next_choice - 1
                });
                value.set_targets(own.targets.clone(), &[], number);
            }
        }
        both.forms_mut(&mut |form| *form = self.half(side, form, Pair::EXACT));
        both
    }

    fn state(&mut self) -> State<'s> {
        let [left, right] = [0, 1].map(|side| {
            let State { frames, carried, objects, pins, .. } = &*self.sides[side];
            (frames.clone(), carried.clone(), objects.clone(), pins.clone())
        });
        let statics = self.sides[0].statics;
        let mut both = State::new(statics, self.sides[0].numbers.emptied());
        both.pins = left
            .3
            .iter()
            .zip(&right.3)
            .map(|(own, other)| (own.0, self.form(&own.1, &other.1, Pair::EXACT)))
            .collect();
        both.carried = left.1.iter().zip(&right.1).map(|(own, other)| self.value(own, other)).collect();
        both.frames = left.0.iter().zip(&right.0).map(|(own, other)| self.frame(own, other)).collect();
        let mut ids: Vec<ObjectId> = left.2.iter().chain(&right.2).map(|known| known.0).collect();
        ids.sort_unstable();
        ids.dedup();
        for id in ids {
            let object = match [0, 1].map(|side| self.sides[side].find(id).cloned()) {
                [Some(own), Some(other)] => self.object(id, &own, &other),
                [own, other] => {
                    let (side, object) = (usize::from(own.is_none()), own.or(other).expect("a side has it"));
                    let mut alone = self.alone(side, &object);
                    // Its function can name a local without a pointer to it.
                    if matches!(id, ObjectId::Local(..) | ObjectId::Frame(_)) && alone.life == Life::Alive {
                        alone.life = Life::Either;
                    }
                    self.has_grown |=
                        side == 1 || (alone.life, alone.is_holder) != (object.life, object.is_holder);
                    Rc::new(alone)
                }
            };
            both.objects.push((id, object));
        }
        self.complete_halves();
        let [left, right] = &self.sides;
        both.wildness = left.wildness.max(right.wildness);
        both.may_have_leaked = left.may_have_leaked || right.may_have_leaked || self.may_have_leaked;
        both.callers_have_blocks = left.callers_have_blocks || right.callers_have_blocks;
        both.next_choice = self.next_choice;
        both.drop_pointers(std::mem::take(&mut self.dropped));
        self.has_grown |= (both.wildness, both.may_have_leaked, both.callers_have_blocks)
            != (left.wildness, left.may_have_leaked, left.callers_have_blocks);
        both
    }
}

impl State<'_> {
    /// Both must be tidy, and so is the result.
    pub fn join(self, other: Self, widening: Widening) -> Self {
        self.extended(other, widening).0
    }

    /// The join, and whether it says less than this state of anything but the numbers.
    pub fn extended(mut self, mut other: Self, widening: Widening) -> (Self, bool) {
        let mut alignment = Alignment::new(&mut self, &mut other, !matches!(widening, Widening::None));
        let mut both = alignment.state();
        let Alignment { kept, same, pairs, lost, has_grown, .. } = alignment;
        let joined = self.numbers.join(&other.numbers, kept, &same, &pairs, widening);
        both.numbers = joined.polyhedron;
        let position =
            |form: &Affine| form.as_symbol().and_then(|symbol| symbol.0.checked_sub(FIRST_PLACEHOLDER));
        both.rewrite_forms(
            |form| position(form).map(|at| joined.forms[at as usize].clone()),
            |form| position(form).is_some(),
        );
        both.lose(lost);
        both.premises = self.premises.clone();
        // A widening must come to cover a side that has lost them.
        if matches!(widening, Widening::None) {
            both.restate_premises([&self, &other]);
        }
        (both, has_grown)
    }

    /// A join would lose those whose symbols its sides have fixed at different values.
    fn restate_premises(&mut self, [left, right]: [&Self; 2]) {
        let position_of = |symbol: Symbol| self.pins.binary_search_by_key(&symbol, |pin| pin.0).ok();
        let differs = |symbol| position_of(symbol).is_some_and(|at| left.pins[at] != right.pins[at]);
        let premises = self.premises.iter().filter(|premise| premise.symbols().any(differs));
        let forms: Vec<Affine> = premises
            .filter(|premise| premise.symbols().all(|symbol| position_of(symbol).is_some()))
            .filter_map(|premise| {
                premise.substituted(|symbol| position_of(symbol).map(|at| &self.pins[at].1))
            })
            .collect();
        let mut numbers = (!forms.is_empty()).then(|| self.numbers.clone());
        if let Some(numbers) =
            numbers.take_if(|numbers| forms.iter().all(|form| numbers.assume(form).is_ok()))
        {
            self.numbers = numbers;
            self.resolve_forms();
        }
    }

    /// Sums grow in code with no join, so this makes one.
    pub fn shorten_forms(&mut self) {
        self.tidy();
        *self = self.fork().join(self.fork(), Widening::None);
    }

    /// If each execution of the other is one of this, what this state's symbols then are. Both must be tidy.
    pub fn cover(&self, other: &mut Self) -> Option<Substitution> {
        let mut own = self.fork();
        let mut alignment = Alignment::new(&mut own, other, true);
        alignment.state();
        let Alignment { kept, pairs, lost, has_grown, .. } = alignment;
        let has_escaped = |target: &Target| match *target {
            Target::Object(ObjectId::Function(function)) => {
                self.statics.escaped_functions.borrow().contains(&function)
            }
            Target::Object(id) => self.find(id).is_some_and(|object| {
                object.has_escaped || object.nature.is_read_only && object.own_targets().next().is_none()
            }),
            Target::Null | Target::Number | Target::Dangling | Target::Unbuilt(_) => true,
            Target::Forgotten | Target::Owned(_) | Target::Path(_) => false,
        };
        (!has_grown && lost.iter().all(has_escaped))
            .then(|| self.numbers.cover(&mut other.numbers, &kept, &pairs))?
    }
}
