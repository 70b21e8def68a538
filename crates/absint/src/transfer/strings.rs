//! The scans under `strlen`, `strcmp` and their kin. One is safe if its limit or a terminator lies within the object.

use cinch_ir::{Kind, Operand, ValueId};
use cinch_polyhedra::{Affine, Range};

use super::Cursor;
use super::access::Needs;
use super::arithmetic::moved;
use super::conditions::MOST_CASES;
use crate::halt::Step;
use crate::interpreter::Origin;
use crate::state::State;
use crate::state::layers::Filler;
use crate::state::object::{Class, Nature, Object, Terminator};
use crate::state::value::{Base, Member, ObjectId, Target, Value, in_order};

const LARGEST_SET: i128 = 64;
/// So many constant elements are scanned one by one.
const LONGEST_KNOWN: i128 = 1024;

/// One array of a scan.
struct Scanned {
    pointer: Value,
    /// Absent unless it is certainly in one object.
    place: Option<(ObjectId, Affine)>,
    /// The terminators ahead, by their distance.
    terminators: Vec<Terminator>,
}

impl<'s> Cursor<'_, 's> {
    /// Lets one object stand in for the many constant strings that a pointer from a table can lead to.
    pub(super) fn with_one_string(&mut self, result: ValueId, mut pointer: Value) -> Value {
        let targets = pointer.pointees();
        let ids = targets.iter().filter(|&&target| target != Target::Null);
        let string_at = |target: &Target| {
            let Target::Object(id @ ObjectId::Global(_)) = *target else { return None };
            let object = self.state.object(id);
            let (size, [terminator]) = (object.size.as_constant()?, &object.contents.terminators[..]) else {
                return None;
            };
            let is_plain = object.nature.is_read_only
                && !object.nature.is_volatile
                && object.own_targets().next().is_none();
            (is_plain && terminator.offset.as_constant() == Some(size - 1))
                .then_some((size, terminator.is_first))
        };
        let is_worthwhile = targets.len() > MOST_CASES && pointer.member == Member::Whole;
        let Some(strings) = is_worthwhile.then(|| ids.map(string_at).collect::<Option<Vec<_>>>()).flatten()
        else {
            return pointer;
        };
        let size = self
            .state
            .numbers
            .fresh(Range::of_members(strings.iter().map(|own| own.0)).expect("there are many"));
        let nature = Nature { is_read_only: true, may_hold_pointers: false, ..Nature::of(Class::Static, 1) };
        let mut string = Object::new(nature, size.clone(), Filler::Any { may_be_unwritten: false });
        string
            .contents
            .terminators
            .push(Terminator { offset: size - 1, is_first: strings.iter().all(|own| own.1) });
        let site = self.interpreter.site(Origin::Instruction(self.layout.function, Some(result)));
        let own = Target::Object(self.state.add_object(site, string));
        let null = targets.iter().copied().filter(|&target| target == Target::Null);
        pointer.set_targets(in_order(null.chain([own])), &[], self.state.new_choice());
        pointer
    }

    /// An argument that the library gives as a constant.
    pub fn setting(&mut self, operand: Operand) -> Step<'s, i128> {
        let bits = self.number(operand)?.as_constant();
        bits.map(|bits| bits as i128)
            .ok_or_else(|| self.stop("a library call whose settings are not constant"))
    }

    fn scanned(&mut self, pointer: Operand, size: i128) -> Step<'s, Scanned> {
        let pointer = self.value(pointer)?;
        let access = self.access(&pointer, &size.into(), Needs::Reading)?;
        let place = access.only().map(|id| (id, access.offset));
        let mut terminators = Vec::new();
        for (id, offset) in place.iter().filter(|place| size == 1 && !place.0.is_summary()) {
            let (object, numbers) = (self.state.object(*id), &self.state.numbers);
            let ahead = object.contents.terminators.iter().filter(|own| {
                numbers.is_at_most(offset, &own.offset)
                    && numbers.is_at_most(&(&own.offset + 1), &object.size)
            });
            terminators
                .extend(ahead.map(|own| Terminator { offset: &own.offset - offset, is_first: own.is_first }));
        }
        Ok(Scanned { pointer, place, terminators })
    }

    fn known_element(&self, Scanned { place, .. }: &Scanned, index: i128, size: i128) -> Option<u128> {
        let (id, offset) = place.as_ref()?;
        let (object, start) = (self.state.object(*id), offset.as_constant()? + index * size);
        object
            .contents
            .layers
            .constant_at(start, size, &self.state.numbers)
            .filter(|_| self.state.numbers.entails(&(&object.size - (start + size))))
    }

    /// How many elements come before the end. `ends_at` is given known elements, and `stops_at_zero` says that a zero in
    /// any array is an end.
    fn scan(
        &mut self,
        arrays: &[Scanned],
        limit: &Affine,
        size: i128,
        stops_at_zero: bool,
        ends_at: impl Fn(&[u128]) -> Option<bool>,
    ) -> Step<'s, Affine> {
        let most = self.state.numbers.bounds(limit);
        let known = |index| {
            arrays
                .iter()
                .map(|array| self.known_element(array, index, size))
                .collect::<Option<Vec<_>>>()
                .and_then(|elements| ends_at(&elements))
        };
        let passed =
            (0..LONGEST_KNOWN.min(most.low)).take_while(|&index| known(index) == Some(false)).count() as i128;
        let is_over = passed == most.high || known(passed) == Some(true);
        let count = if is_over { passed.into() } else { self.state.at_most(limit)? };
        self.state.numbers.assume(&(&count - passed))?;
        for terminator in arrays.iter().flat_map(|array| &array.terminators).filter(|_| stops_at_zero) {
            self.state.numbers.assume(&(&terminator.offset - &count))?;
        }
        for array in arrays {
            let lengths = [limit.times(size), (&count + 1).times(size)];
            let valid = lengths.into_iter().flatten().find(|length| {
                array
                    .place
                    .as_ref()
                    .is_some_and(|place| self.state.is_valid(&array.pointer, place.0, length, Needs::Reading))
            });
            let is_summary_string = stops_at_zero && size == 1 && self.are_strings(&array.pointer);
            self.check(Kind::InvalidDeref, valid.is_some() || is_summary_string);
            if self.semantics().checks(Kind::Uninitialized) {
                let is_written = array.pointer.targets().into_iter().all(|target| {
                    let lengths = [limit.times(size), (&count + 1).times(size)];
                    target.object().is_some_and(|id| {
                        lengths.iter().flatten().any(|length| {
                            !self.state.bytes_in(id, &array.pointer.bits, length).may_be_unwritten
                        })
                    })
                });
                self.check(Kind::Uninitialized, is_written);
            }
            if let (Some((id, offset)), Some(length), false) =
                (&array.place, count.times(size), self.survives())
                && !id.is_summary()
            {
                let room = &self.state.object(*id).size - &(offset + &length);
                self.state.numbers.assume(&room)?;
            }
        }
        Ok(count)
    }

    /// Whether each object that it may point to has a terminator ahead of it.
    fn are_strings(&self, pointer: &Value) -> bool {
        pointer.member == Member::Whole
            && pointer.targets().into_iter().all(|target| {
                target.object().is_some_and(|id| {
                    let object = self.state.object(id);
                    let at = |own: &Terminator| {
                        if id.is_summary() { &own.offset + &object.size } else { own.offset.clone() }
                    };
                    object.contents.terminators.iter().any(|own| {
                        self.state.numbers.is_at_most(&pointer.bits, &at(own))
                            && self.state.numbers.is_at_most(&(at(own) + 1), &object.size)
                    })
                })
            })
    }

    pub fn span(&mut self, &[start, limit, size, set, set_count, inside]: &[Operand; 6]) -> Step<'s, Affine> {
        let (limit, size, set, set_count) =
            (self.size(limit)?, self.setting(size)?, self.value(set)?, self.size(set_count)?);
        let stays_inside = self.setting(inside)? != 0;
        let mut members = Vec::new();
        match self.state.numbers.range(&set_count).as_single().filter(|&count| count <= LARGEST_SET) {
            Some(count) => (0..count).try_for_each(|index| {
                let member = self.load(&moved(&set, &(index * size).into()), 8 * size as u32)?;
                self.require_written(&member);
                members.push(member);
                Step::Ok(())
            })?,
            None => {
                self.require_bytes(
                    &set,
                    &set_count.times(size).unwrap_or(set_count.clone()),
                    Needs::Reading,
                    true,
                )?;
                let last = moved(&set, &(&set_count - 1));
                members.push(Value::any(8));
                if size == 1 && !stays_inside && self.state.numbers.entails(&(&set_count - 1)) {
                    members.push(self.load(&last, 8)?);
                }
            }
        }
        if !self.decide(&(&limit - 1))? {
            return Ok(0.into());
        }
        let array = self.scanned(start, size)?;
        members.iter_mut().for_each(|member| member.bits = self.state.numbers.resolve(&member.bits));
        let has_zero = members.iter().any(|member| member.as_constant() == Some(0));
        let lacks_zero = members.iter().all(|member| {
            member.base == Base::Number
                && self.state.numbers.is_within(&member.bits, -255, 255)
                && self.state.numbers.is_nonzero(&member.bits)
        });
        let seeks_only_zero = has_zero && members.len() == 1 && !stays_inside && size == 1;
        if let Some(first) = array
            .terminators
            .iter()
            .find(|own| own.is_first && seeks_only_zero && (&limit - &own.offset).terms().len() <= 4)
        {
            self.decide(&(&limit - &first.offset))?;
        }
        let ends_at = |element: &[u128]| {
            let constants = members.iter().map(Value::as_constant).collect::<Option<Vec<_>>>()?;
            Some(constants.contains(&element[0]) != stays_inside)
        };
        let count = self.scan(
            std::slice::from_ref(&array),
            &limit,
            size,
            if stays_inside { lacks_zero } else { has_zero },
            ends_at,
        )?;
        let Some((id, offset)) =
            array.place.filter(|place| !place.0.is_summary() && size == 1 && !stays_inside)
        else {
            return Ok(count);
        };
        if let Some(first) = array.terminators.iter().find(|own| own.is_first && seeks_only_zero) {
            let exact = [&first.offset, &limit].into_iter().find(|own| {
                self.state.numbers.is_at_most(own, &first.offset)
                    && self.state.numbers.is_at_most(own, &limit)
            });
            exact.into_iter().try_for_each(|exact| self.state.numbers.assume_zero(&(&count - exact)))?;
        } else if seeks_only_zero
            && self.state.numbers.is_at_most(&(&count + 1), &limit)
            && !self.state.object(id).nature.is_read_only
            && !self.survives()
        {
            let terminator =
                Terminator { offset: &offset + &count, is_first: offset.as_constant() == Some(0) };
            State::add_terminator(&mut self.state.refined_object(id).contents, terminator);
        }
        Ok(count)
    }

    pub fn common_span(
        &mut self,
        &[left, right, limit, size, ends_at_zero, folds_case]: &[Operand; 6],
    ) -> Step<'s, Affine> {
        let (limit, size) = (self.size(limit)?, self.setting(size)?);
        let (ends_at_zero, folds_case) = (self.setting(ends_at_zero)? != 0, self.setting(folds_case)? != 0);
        if !self.decide(&(&limit - 1))? {
            return Ok(0.into());
        }
        let arrays = [self.scanned(left, size)?, self.scanned(right, size)?];
        let ends_at =
            |pair: &[u128]| (!folds_case).then_some(pair[0] != pair[1] || ends_at_zero && pair[0] == 0);
        self.scan(&arrays, &limit, size, ends_at_zero, ends_at)
    }

    /// Checks a range without touching it. With `is_output`, each bit must have been written.
    pub fn require_bytes(
        &mut self,
        pointer: &Value,
        length: &Affine,
        needs: Needs,
        is_output: bool,
    ) -> Step<'s> {
        if self.touches_nothing(&[(pointer, needs)], length)? {
            return Ok(());
        }
        let access = self.access(pointer, length, needs)?;
        if is_output && self.semantics().checks(Kind::Uninitialized) {
            let is_written = !access.is_wild
                && access
                    .objects
                    .iter()
                    .all(|&id| !self.state.bytes_in(id, &access.offset, length).may_be_unwritten);
            self.check(Kind::Uninitialized, is_written);
        }
        Ok(())
    }

    /// An index below the count, or else minus one.
    pub fn last_position(&mut self, count: Operand) -> Step<'s, Affine> {
        let count = self.size(count)?;
        Ok(self.state.at_most(&count)? - 1)
    }

    pub fn any_between(&mut self, low: i128, high: i128) -> Affine {
        self.state.numbers.fresh(Range::between(low, high))
    }
}
