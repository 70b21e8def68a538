//! `malloc` and its kin.

use std::rc::Rc;

use cinch_ir::{Call, Kind, Operand, holds_pointers};
use cinch_polyhedra::Affine;
use cinch_semantics::{Allocation, BLOCK_ALIGNMENT};

use super::{Cursor, settle_tests};
use crate::halt::{Halt, Step};
use crate::interpreter::Origin;
use crate::log::Event;
use crate::state::element::Element;
use crate::state::layers::{Filler, Positions};
use crate::state::object::{Class, Life, Nature, Object, Segment};
use crate::state::value::{Base, ObjectId, Site, Target, Value};
use crate::state::{State, Wildness};

impl<'s> Cursor<'_, 's> {
    /// Whether an allocation can fail here, whatever its size. The user's function that asks for it decides.
    pub fn may_fail(&self) -> bool {
        if self.is_in_runtime() {
            self.interpreter.caller.1
        } else {
            self.semantics().may_fail_in(&self.statics().module.functions[self.layout.function])
        }
    }

    /// Whether the analysis must follow such a failure.
    pub fn runs_out(&mut self) -> bool {
        match (self.may_fail(), self.semantics().spares_failures) {
            (false, _) => self.log(Event::CertainAllocation),
            (true, true) => self.log(Event::SparedFailure),
            (true, false) => return true,
        }
        false
    }

    fn own_site(&mut self, call: &Call) -> Site {
        self.interpreter.site(Origin::Instruction(self.layout.function, call.results.first().copied()))
    }

    pub fn site_of(&mut self, call: &Call) -> Site {
        let own = self.own_site(call);
        self.interpreter
            .wrappers
            .clone()
            .into_iter()
            .rev()
            .fold(own, |inner, wrapper| self.interpreter.site_through(wrapper, inner))
    }

    /// Ends a call in the cursor's state with this result, and in `failed` with null.
    pub fn give(&mut self, call: &Call, result: Value, failed: Option<State<'s>>) -> Step<'s> {
        self.give_result(call, result);
        let Some(failed) = failed else { return Ok(()) };
        let succeeded = std::mem::replace(self.state, failed);
        self.give_null(call)?;
        Err(Halt::Done(vec![succeeded, self.take_state()]))
    }

    fn give_null(&mut self, call: &Call) -> Step<'s> {
        self.give(call, Value::constant(self.statics().pointer_bits, 0), None)
    }

    /// Whether a block can be so large. It forks to find out.
    fn is_possible(&mut self, size: &Affine) -> Step<'s, bool> {
        Ok(self.semantics().allocation == Allocation::Unlimited
            || self.decide(&(-size + ((1 << (self.statics().pointer_bits - 1)) - 1)))?)
    }

    fn new_block(&mut self, call: &Call, size: Affine, align_bytes: u32, filler: Filler) -> Object {
        for kind in [Kind::MemoryLeak, Kind::UnfreedAtExit]
            .into_iter()
            .filter(|&kind| self.semantics().checks(kind))
            .collect::<Vec<_>>()
        {
            self.check(kind, true);
        }
        let may_hold_pointers = call.pointee.is_passed_on && !self.is_in_runtime()
            || call.pointee.ty.is_some_and(|ty| holds_pointers(self.statics().module, ty));
        Object::new(Nature { may_hold_pointers, ..Nature::of(Class::Heap, align_bytes) }, size, filler)
    }

    pub fn allocate(&mut self, call: &Call, size: Affine, align_bytes: u32, filler: Filler) -> Step<'s> {
        if !self.is_possible(&size)? {
            return self.give_null(call);
        }
        let (failed, site) = (self.runs_out().then(|| self.state.fork()), self.site_of(call));
        let mut block = self.new_block(call, size, align_bytes, filler.clone());
        if filler == Filler::Zero
            && !block.nature.may_hold_pointers
            && self.state.numbers.entails(&(&block.size - 1))
        {
            block
                .contents
                .terminators
                .push(crate::state::object::Terminator { offset: &block.size - 1, is_first: false });
        }
        let id = self.state.add_object(site, block);
        let pointer = self.state.pointer(Target::Object(id), 0.into());
        self.give(call, pointer, failed)
    }

    pub fn calloc(&mut self, call: &Call, count: Operand, size: Operand) -> Step<'s> {
        let (count, size, width) = (self.size(count)?, self.size(size)?, self.statics().pointer_bits);
        let total = self.state.numbers.product(&count, &size);
        let Some(total) = total.filter(|total| total.terms().len() <= 4) else {
            let (total, failed) = (self.state.numbers.any(width), self.state.fork());
            let total = self.state.numbers.wrapped(&total, width, 0);
            let state = self.take_state();
            let mut results = self.in_case(state, |cursor| {
                cursor.allocate(call, total.clone(), BLOCK_ALIGNMENT, Filler::Zero)
            })?;
            results.extend(self.in_case(failed, |cursor| cursor.give_null(call))?);
            return Err(Halt::Done(results));
        };
        let room = -&total + ((1 << width) - 1);
        if self.semantics().policies.excludes_unchecked_faults && !self.semantics().malloc_may_fail() {
            self.state.numbers.assume(&room)?;
        } else if !self.decide(&room)? {
            return self.give_null(call);
        }
        self.allocate(call, total, BLOCK_ALIGNMENT, Filler::Zero)
    }

    /// Checks what `free` or `realloc` is given. Yields the blocks that it may be, and whether it is certainly one.
    fn blocks_to_free(&mut self, pointer: &Value) -> Step<'s, (Vec<ObjectId>, bool)> {
        self.require_written(pointer);
        self.single_out(pointer)?;
        let (mut blocks, mut is_proved, mut is_certain) = (Vec::new(), true, true);
        for target in pointer.targets() {
            let object = target.object().map(|id| (id, self.state.object(id).clone()));
            match (target, object) {
                (Target::Null, _) => (is_proved, is_certain) = (is_proved && !pointer.is_moved, false),
                (_, Some((id, object)))
                    if matches!(object.nature.class, Class::Heap | Class::Given)
                        && object.life != Life::Ended =>
                {
                    let offset = self.state.offset_in(pointer, id);
                    is_proved &= object.life == Life::Alive && self.state.numbers.is_within(&offset, 0, 0);
                    is_certain &= self.state.numbers.is_within(&offset, 0, 0)
                        || !self.survives() && self.state.numbers.is_within(&offset, -4095, 1 << 31);
                    blocks.push(id);
                }
                (_, Some((_, object))) if object.nature.class == Class::Untouchable => {
                    return Err(Halt::Empty);
                }
                (Target::Forgotten, _) => self.statics().lose_track(),
                (Target::Number, _) if !self.semantics().excludes(Kind::InvalidFree) => {
                    self.state.act_wildly(Wildness::Frees);
                    (is_proved, is_certain) = (false, false);
                }
                _ => (is_proved, is_certain) = (false, false),
            }
        }
        self.check(Kind::InvalidFree, is_proved);
        let is_certain = is_certain && matches!(blocks[..], [only] if !only.is_summary());
        Ok((blocks, is_certain))
    }

    fn end_perhaps(&mut self, blocks: &[ObjectId]) {
        for &id in blocks {
            self.state.drop_pointers(self.state.object(id).own_targets().collect());
            self.state.object_mut(id).life = Life::Either;
        }
    }

    pub fn free(&mut self, pointer: Operand) -> Step<'s> {
        let pointer = self.value(pointer)?;
        match self.blocks_to_free(&pointer)? {
            (blocks, true) => self.state.end_object(blocks[0]),
            (blocks, false) => self.end_perhaps(&blocks),
        }
        Ok(())
    }

    /// Always moves the block, as the interpreter does.
    pub fn realloc(&mut self, call: &Call, pointer: Operand, size: Operand) -> Step<'s> {
        let (pointer, size, unwritten) = (self.value(pointer)?, self.size(size)?, self.statics().unwritten());
        if pointer.as_constant() == Some(0) {
            return self.allocate(call, size, BLOCK_ALIGNMENT, unwritten);
        }
        self.single_out(&pointer)?;
        let (is_empty, is_possible) = (!self.decide(&(&size - 1))?, self.is_possible(&size)?);
        let (blocks, is_certain) = self.blocks_to_free(&pointer)?;
        if !is_certain {
            let lost = blocks.iter().flat_map(|&id| self.state.object(id).own_targets()).collect();
            self.state.lose(lost);
            self.end_perhaps(&blocks);
            let (site, failed) = (self.site_of(call), self.state.fork());
            let block = self.new_block(call, size, BLOCK_ALIGNMENT, unwritten);
            let id = self.state.add_object(site, block);
            let pointer = self.state.pointer(Target::Object(id), 0.into());
            return self.give(call, pointer, Some(failed));
        }
        if is_empty {
            self.state.end_object(blocks[0]);
        }
        if is_empty || !is_possible {
            return self.give_null(call);
        }
        settle_tests(self.state);
        let (old, failed) = (blocks[0], self.runs_out().then(|| self.state.fork()));
        let mut block = self.new_block(call, size, BLOCK_ALIGNMENT, unwritten);
        let mut lost = Vec::new();
        self.move_contents(old, &mut block, &mut lost);
        // Under the old name, it is joined with the block of a path that did not grow it.
        let is_renewed = matches!(old, ObjectId::Single(..)) && self.state.object(old).approach.is_none();
        let site = self.own_site(call);
        let mut id = self.state.add_object(site, block);
        self.state.end_object(old);
        if is_renewed {
            self.state.remove_object(old);
            self.state.rename(|own| if own == id { old } else { own });
            id = old;
        }
        self.state.lose(lost);
        let pointer = self.state.pointer(Target::Object(id), 0.into());
        self.give(call, pointer, failed)
    }

    fn move_contents(&mut self, old: ObjectId, new: &mut Object, lost: &mut Vec<Target>) {
        let (own, may_be_unwritten) =
            (self.state.object(old).clone(), self.statics().unwritten().may_be_unwritten());
        let mut contents = std::mem::replace(
            &mut self.state.object_mut(old).contents,
            crate::state::object::Contents::of(Filler::Zero),
        );
        let sizes = self.state.numbers.bounds(&own.size);
        let grows = self.state.numbers.is_at_most(&own.size, &new.size);
        if grows
            && may_be_unwritten
            && own.own_targets().next().is_none()
            && !contents
                .layers
                .element_at(Positions::new(0, (sizes.high - 1).max(0), 1, 1), &self.state.numbers, lost)
                .may_be_unwritten
        {
            contents.segments.retain(|segment| !segment.is_dense());
            contents.segments.push(Segment {
                start: 0.into(),
                end: own.size.clone(),
                stride: 1,
                element: Element::any(8, false),
                limit: None,
            });
        }
        if !grows {
            let numbers = &self.state.numbers;
            contents
                .terminators
                .retain(|terminator| numbers.is_at_most(&(&terminator.offset + 1), &new.size));
            contents.segments.retain(|segment| numbers.is_at_most(&segment.end, &new.size));
            contents.recent.clear();
            new.is_holder = false;
            self.state.drop_pointers(own.own_targets().collect());
        }
        contents.layers.renew_from(sizes.low.max(0), may_be_unwritten, lost);
        (new.contents, new.is_holder) = (contents, new.is_holder && own.is_holder);
        Rc::make_mut(&mut new.nature).may_hold_pointers |= own.nature.may_hold_pointers;
    }

    /// An object of the C library.
    pub fn create(&mut self, call: &Call, size: Affine, align_bytes: u32) -> Value {
        let site = self.site_of(call);
        let id = self.state.add_object(
            site,
            Object::new(Nature::of(Class::Library, align_bytes), size, self.statics().unwritten()),
        );
        Value::new(self.statics().pointer_bits, Base::Object(id), 0.into())
    }
}
