//! The functions that the interpreter runs itself, and those with no body.

use cinch_ir::{Call, FunctionId, Kind, Operand, Type, holds_pointers, size_of};
use cinch_polyhedra::{Affine, Range};
use cinch_semantics::{BLOCK_ALIGNMENT, Behaviour, Bodyless, PAGE_ALIGNMENT, Primitive, ThreadPrimitive};
use cinch_verdict::StopReason;

use super::Cursor;
use super::access::Needs;
use crate::halt::{Halt, Step};
use crate::log::Event;
use crate::state::element::Element;
use crate::state::object::{Class, Life};
use crate::state::value::{Base, Member, ObjectId, Target, Value};
use crate::state::{Wildness, Write};

impl<'s> Cursor<'_, 's> {
    /// Any further result is arbitrary.
    pub fn give_result(&mut self, call: &Call, value: Value) {
        self.give_anything(call);
        if let Some(&result) = call.results.first() {
            let value = self.state.resized(value, self.width_of(result));
            self.define(result, value);
        }
    }

    fn give_anything(&mut self, call: &Call) {
        call.results.iter().for_each(|&result| self.define(result, Value::any(self.width_of(result))));
    }

    fn arguments<const N: usize>(&mut self, operands: &[Operand]) -> Step<'s, [Operand; N]> {
        operands.first_chunk().copied().ok_or_else(|| self.stop("a library call with too few arguments"))
    }

    /// The same, for those that must be as wide as a pointer. Old C may pass others.
    fn words<const N: usize>(&mut self, operands: &[Operand], pointers: usize) -> Step<'s, [Operand; N]> {
        let is_word = |&operand: &Operand| self.raw(operand).width() == self.statics().pointer_bits;
        if operands.iter().take(pointers).all(is_word) {
            self.arguments(operands)
        } else {
            Err(self.stop("a library call with an integer for a pointer"))
        }
    }

    fn text(&mut self, operand: Option<&Operand>) -> Option<String> {
        self.state
            .constant_text(&self.raw(*operand?))
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn end_program(&mut self, event: Event) -> Halt<'s> {
        self.state.may_have_leaked |= self.semantics().checks(Kind::UnfreedAtExit)
            && (self.state.callers_have_blocks || {
                self.state.tidy();
                self.state.has_blocks()
            });
        self.log(event);
        Halt::Empty
    }

    pub fn call_builtin(&mut self, call: &Call, callee: FunctionId, operands: &[Operand]) -> Step<'s> {
        let (semantics, unwritten) = (self.semantics(), self.statics().unwritten());
        let name = &self.statics().module.functions[callee].name;
        match self.interpreter.survey.callees[callee].behaviour {
            Behaviour::Body => unreachable!("a function with a body gets a frame"),
            Behaviour::Malloc => {
                let [size] = self.arguments(operands)?;
                let size = self.size(size)?;
                return self.allocate(call, size, BLOCK_ALIGNMENT, unwritten);
            }
            Behaviour::AlignedAlloc => {
                let [alignment, size] = self.arguments(operands)?;
                let (alignment, size) = (self.setting(alignment)?, self.size(size)?);
                return self.allocate(call, size, (alignment as u32).max(BLOCK_ALIGNMENT), unwritten);
            }
            Behaviour::Calloc => {
                return self.arguments(operands).and_then(|[count, size]| self.calloc(call, count, size));
            }
            Behaviour::Realloc => {
                return self.words(operands, 1).and_then(|[block, size]| self.realloc(call, block, size));
            }
            Behaviour::Free => self.words(operands, 1).and_then(|[block]| self.free(block))?,
            Behaviour::Alloca => {
                let ([size], Some(&result)) = (self.arguments(operands)?, call.results.first()) else {
                    return Ok(());
                };
                return self
                    .allocate_on_stack(result, size, 1, BLOCK_ALIGNMENT)
                    .and_then(|pointer| self.give(call, pointer, None));
            }
            Behaviour::Copy(overlap) => {
                let [target, source, length] = self.words(operands, 2)?;
                return self
                    .copy(target, source, length, overlap)
                    .and_then(|()| self.give(call, self.raw(target), None));
            }
            Behaviour::Fill => {
                let [target, byte, length] = self.words(operands, 1)?;
                return self
                    .fill(target, byte, length)
                    .and_then(|()| self.give(call, self.raw(target), None));
            }
            Behaviour::Abort => return Err(self.end_program(Event::Abort)),
            Behaviour::Exit | Behaviour::ExitAtOnce => {
                operands.iter().take(1).for_each(|&status| self.require_written(&self.raw(status)));
                return Err(self.end_program(Event::Exit));
            }
            Behaviour::AtExit => return Err(self.stop("exit handlers in a proof by abstract interpretation")),
            Behaviour::SetJump => {
                return self
                    .words(operands, 1)
                    .and_then(|[buffer]| self.set_jump(buffer))
                    .and_then(|zero| self.give(call, zero, None));
            }
            Behaviour::LongJump => {
                return self.words(operands, 1).and_then(|[buffer, status]| self.long_jump(buffer, status));
            }
            Behaviour::Error | Behaviour::AssertFail(_) => {
                self.check(Kind::Assertion, false);
                return Err(Halt::Empty);
            }
            behaviour @ (Behaviour::Assert
            | Behaviour::VerifierAssert
            | Behaviour::Invariant
            | Behaviour::Assume) => {
                let [condition] = self.arguments(operands)?;
                self.require_written(&self.raw(condition));
                self.give_anything(call);
                let counts = if behaviour == Behaviour::VerifierAssert {
                    semantics.checks(Kind::Assertion)
                } else {
                    semantics.checks_any_assertion()
                };
                match behaviour {
                    Behaviour::Assume => return self.require_true(None, condition),
                    Behaviour::Invariant if !counts => {
                        return Err(self.stop("an invariant while assertions are not checked"));
                    }
                    _ => self.log(Event::Assertion),
                }
                if !counts {
                    let mut aborted = self.state.fork();
                    std::mem::swap(self.state, &mut aborted);
                    self.end_program(Event::Abort);
                    aborted.may_have_leaked = self.state.may_have_leaked;
                    *self.state = aborted;
                }
                return self.require_true(counts.then_some(Kind::Assertion), condition);
            }
            Behaviour::Nondet | Behaviour::NoteUnset => {}
            Behaviour::NondetBool => {
                let truth = Value::number(32, self.any_between(0, 1));
                return self.give(call, truth, None);
            }
            Behaviour::Uninterpreted => {
                self.state.lose(operands.iter().flat_map(|&operand| self.raw(operand).pointees()).collect())
            }
            Behaviour::NondetStruct => {
                let (module, [target]) = (self.statics().module, self.words(operands, 1)?);
                let function = &module.functions[callee];
                let size = function
                    .result_type
                    .or(function.parameters[0].pointee)
                    .and_then(|ty| size_of(module, ty));
                let (size, target) = (
                    size.ok_or_else(|| self.stop("an arbitrary struct of unknown size"))?,
                    self.value(target)?,
                );
                self.write_bytes(&target, &i128::from(size).into(), &Element::any(8, false))?;
            }
            Behaviour::Refresh => {
                self.words(operands, 1).and_then(|[pointer, length]| self.refresh(pointer, length))?
            }
            Behaviour::EntryParameter => return self.entry_parameter(call),
            Behaviour::Primitive(primitive) => return self.call_primitive(call, primitive, operands),
            Behaviour::Thread(
                ThreadPrimitive::BeginAtomic
                | ThreadPrimitive::BeginWeakAtomic
                | ThreadPrimitive::EndAtomic
                | ThreadPrimitive::InterruptAtomic
                | ThreadPrimitive::NoteHandler,
            ) => {}
            Behaviour::Thread(_) => {
                return Err(self.stop("locks and threads in a proof by abstract interpretation"));
            }
            Behaviour::Size(_) => {
                return Err(self.stop("the sizes of allocations in a proof by abstract interpretation"));
            }
            Behaviour::Unmodelled => {
                self.pass_gap(StopReason::LibraryCall(name.clone()));
                self.hand_over(operands);
            }
            Behaviour::External(policy) => self.call_bodyless(call, callee, policy, operands)?,
        }
        self.give_anything(call);
        Ok(())
    }

    /// For a callee that may do anything with what it is given.
    fn hand_over(&mut self, operands: &[Operand]) {
        self.state.lose(operands.iter().flat_map(|&operand| self.raw(operand).pointees()).collect());
        self.state.act_wildly(Wildness::Writes);
    }

    /// Through a pointer to code that the program does not have.
    pub fn call_unknown(&mut self, call: &Call) -> Step<'s> {
        if self.semantics().bodyless != Bodyless::Pure {
            self.hand_over(&call.actuals());
        }
        self.give_anything(call);
        Ok(())
    }

    fn call_bodyless(
        &mut self,
        call: &Call,
        callee: FunctionId,
        policy: Bodyless,
        operands: &[Operand],
    ) -> Step<'s> {
        let (module, is_guarded) = (self.statics().module, policy == Bodyless::Guarded);
        let function = &module.functions[callee];
        let mut is_plain = !function.no_return
            && !call.results.iter().any(|&result| {
                self.layout.body.values[result] == Type::Pointer && self.layout.is_used(result)
            });
        let given = operands
            .iter()
            .filter(|_| policy != Bodyless::Pure && !function.no_return)
            .map(|&operand| Ok((self.value(operand)?, self.layout.body.type_of(operand))))
            .collect::<Step<Vec<_>>>()?;
        for (position, (value, ty)) in given.into_iter().enumerate() {
            let parameter = function.parameters.get(position);
            is_plain &= !value.may_be_unwritten
                && (ty == Type::Pointer) == value.is_pointer()
                && !parameter.and_then(|own| own.pointee).is_some_and(|ty| holds_pointers(module, ty));
            for target in value.targets().into_iter().filter(|_| ty == Type::Pointer) {
                let Some(id) = target.object() else {
                    is_plain = false;
                    if target == Target::Number {
                        self.state.act_wildly(Wildness::Writes);
                    }
                    continue;
                };
                let object = self.state.object(id).clone();
                is_plain &= !object.nature.may_hold_pointers
                    && object.own_targets().next().is_none()
                    && self.state.is_valid(
                        &Value { member: Member::Whole, ..value.clone() },
                        id,
                        &0.into(),
                        Needs::Reading,
                    );
                if object.life == Life::Ended
                    || object.nature.is_read_only
                    || object.nature.class == Class::Opaque
                    || parameter.is_some_and(|own| own.read_only)
                {
                    continue;
                }
                self.interpreter.log.extend(is_guarded.then_some(Event::Lending(callee)));
                // The interpreter overwrites the member that the pointer is confined to, or else plain data whole.
                if value.base == Base::Object(id)
                    && value.member == Member::Whole
                    && !object.nature.may_hold_pointers
                    && !value.may_be_unwritten
                    && object.nature.class != Class::Heap
                {
                    self.state.write_range(
                        &Write::plain(id, 0.into(), true),
                        &object.size,
                        &Element::any(8, false),
                        None,
                    );
                } else {
                    self.state.blur_object(id, false);
                }
            }
        }
        if is_guarded && !is_plain {
            self.pass_gap(StopReason::NoBody(function.name.clone()));
        } else {
            self.log(Event::External(callee));
        }
        if function.no_return { Err(self.end_program(Event::Abort)) } else { Ok(()) }
    }

    /// What comes before a `volatile` read.
    fn refresh(&mut self, pointer: Operand, length: Operand) -> Step<'s> {
        let (pointer, length) = (self.value(pointer)?, self.size(length)?);
        self.log(Event::VolatileRead(self.location));
        for id in pointer.pointees().into_iter().filter_map(Target::object) {
            let object = self.state.object(id).clone();
            if !object.nature.is_volatile || object.life == Life::Ended {
                continue;
            }
            if object.nature.may_hold_pointers {
                self.pass_gap(StopReason::Unsupported(
                    "a `volatile` pointer that something else can change".into(),
                ));
            }
            let offset = self.state.offset_in(&pointer, id);
            let is_certain = pointer.base == Base::Object(id)
                && self.state.is_valid(&pointer, id, &length, Needs::Reading);
            self.state.write_range(
                &Write::plain(id, offset, is_certain),
                &length,
                &Element::any(8, false),
                None,
            );
        }
        Ok(())
    }

    fn call_primitive(&mut self, call: &Call, primitive: Primitive, operands: &[Operand]) -> Step<'s> {
        let (semantics, width) = (self.semantics(), self.statics().pointer_bits);
        let truth = |holds: bool| Affine::from(i128::from(holds));
        let result = match primitive {
            Primitive::Select => {
                let [condition, yes, no] = self.arguments(operands)?;
                return self.select(condition, yes, no).and_then(|value| self.give(call, value, None));
            }
            Primitive::Havoc | Primitive::HavocOutside | Primitive::MakeInput => {
                let [start, length] = self.words(operands, 1)?;
                let excluded = operands
                    .get(2)
                    .filter(|_| primitive == Primitive::HavocOutside)
                    .and_then(|&set| self.raw(set).as_constant())
                    .unwrap_or(0);
                let bytes =
                    Range::of_members((0..256).filter(|&byte| byte >= 64 || excluded >> byte & 1 == 0))
                        .expect("the high ones remain");
                let (start, length) = (self.value(start)?, self.size(length)?);
                self.write_bytes(&start, &length, &Element::number(8, bytes))?;
                None
            }
            Primitive::Create | Primitive::CreatePages => {
                let size = self.arguments(operands).and_then(|[size]| self.size(size))?;
                let usual = if primitive == Primitive::Create { BLOCK_ALIGNMENT } else { PAGE_ALIGNMENT };
                let align_bytes = operands.get(2).map_or(Ok(usual.into()), |&own| self.setting(own))?;
                let pointer = self.create(call, size, align_bytes as u32);
                return self.give(call, pointer, None);
            }
            Primitive::MakeReadOnly | Primitive::Destroy => {
                let pointer = self.words(operands, 1).and_then(|[pointer]| self.value(pointer))?;
                let access = self.access(&pointer, &0.into(), Needs::Reading)?;
                match (
                    primitive,
                    access.only().filter(|id| matches!(id, ObjectId::Single(..) | ObjectId::Outer(_))),
                ) {
                    (Primitive::Destroy, Some(id)) => self.state.end_object(id),
                    (Primitive::Destroy, None) => {
                        access.objects.iter().for_each(|&id| self.state.object_mut(id).life = Life::Either)
                    }
                    _ => access.objects.iter().for_each(|&id| self.state.object_mut(id).is_protected = true),
                }
                None
            }
            Primitive::RequireReadable | Primitive::RequireWritable | Primitive::OutputBytes => {
                let [start, length] = self.words(operands, 1)?;
                let (start, length) = (self.value(start)?, self.size(length)?);
                let needs =
                    if primitive == Primitive::RequireWritable { Needs::Writing } else { Needs::Reading };
                self.require_bytes(&start, &length, needs, primitive == Primitive::OutputBytes)?;
                None
            }
            Primitive::Span => Some(self.words(operands, 1).and_then(|operands| self.span(&operands))?),
            Primitive::CommonSpan => {
                Some(self.words(operands, 2).and_then(|operands| self.common_span(&operands))?)
            }
            Primitive::LastPosition => {
                Some(self.arguments(operands).and_then(|[_, count]| self.last_position(count))?)
            }
            Primitive::PartOfInteger => {
                let [_, length, _, _, _, part] = self.arguments(operands)?;
                let (length, part) = (self.size(length)?, self.setting(part)?);
                (part == 1).then(|| self.state.at_most(&length)).transpose()?
            }
            Primitive::ObjectSize
            | Primitive::ObjectOffset
            | Primitive::IsOnHeap
            | Primitive::CanRead
            | Primitive::CanWrite => self.fact_about_pointer(primitive, operands)?,
            Primitive::SameObject => {
                let [left, right] = self.words(operands, 2)?;
                let (left, right) = (self.value(left)?, self.value(right)?);
                [&left, &right].into_iter().try_for_each(|side| self.single_out(side))?;
                let object_of = |value: &Value| match value.base {
                    Base::Object(id) => (!id.is_summary()).then_some(Some(id)),
                    _ => (value.as_constant() == Some(0)).then_some(None),
                };
                object_of(&left).zip(object_of(&right)).map(|(left, right)| truth(left == right))
            }
            Primitive::Output => {
                operands.iter().for_each(|&operand| self.require_written(&self.raw(operand)));
                None
            }
            Primitive::PrintDouble => {
                let [text, size] = self.words(operands, 1)?;
                let (text, size) = (self.value(text)?, self.size(size)?);
                self.require_bytes(&text, &size, Needs::Writing, false)?;
                text.pointees()
                    .into_iter()
                    .filter_map(Target::object)
                    .for_each(|id| self.state.blur_object(id, false));
                None
            }
            Primitive::BadFormat if semantics.checks(Kind::Vararg) => {
                self.check(Kind::Vararg, false);
                return Err(Halt::Empty);
            }
            Primitive::Fail => {
                let Some(name) = self.text(operands.first()) else {
                    return Err(self.stop("a failure of unknown kind"));
                };
                self.check(Kind::from_name(&name).unwrap_or(Kind::Assertion), false);
                return Err(Halt::Empty);
            }
            Primitive::Checks => self
                .text(operands.first())
                .map(|name| truth(Kind::from_name(&name).is_some_and(|kind| semantics.checks(kind)))),
            Primitive::Gap => {
                let what = self.text(operands.first()).unwrap_or_default();
                self.pass_gap(StopReason::Unsupported(what));
                None
            }
            Primitive::Unsupported | Primitive::CoveredUpTo | Primitive::CreateLike => {
                let what = self.text(operands.first()).unwrap_or_else(|| "a library call".into());
                return Err(self.stop(&what));
            }
            Primitive::OpaqueAssembly => {
                let [word, writes_memory, calls] = self.arguments(operands)?;
                let (targets, calls) = (self.raw(word).pointees(), self.setting(calls)? != 0);
                let is_code = |target: Target| matches!(target, Target::Object(ObjectId::Function(_)));
                let mut reached = self.state.reached_from(targets.iter().copied()).into_iter();
                if calls
                    && (targets.iter().any(|&target| is_code(target))
                        || reached.any(|id| self.state.object(id).own_targets().any(is_code)))
                {
                    return Err(self.stop("inline assembly"));
                }
                self.state.lose(targets.into_vec());
                if self.setting(writes_memory)? != 0 {
                    self.state.act_wildly(Wildness::Writes);
                }
                None
            }
            Primitive::ResourceFails => {
                Some(if self.runs_out() { self.any_between(0, 1) } else { truth(false) })
            }
            Primitive::NoteAssumption => {
                let text = self.text(operands.first());
                self.interpreter.log.extend(text.map(|text| Event::Assumption(text.into())));
                None
            }
            Primitive::IsLibraryIdeal => Some(truth(semantics.policies.has_ideal_library)),
            Primitive::ReadsErrorState => Some(truth(self.interpreter.survey.reads_error_state())),
            Primitive::Choose
            | Primitive::ForAll
            | Primitive::Peek
            | Primitive::ObjectNumber
            | Primitive::BadFormat
            | Primitive::NoteBytes
            | Primitive::NoteInteger
            | Primitive::NoteDouble
            | Primitive::NoteFailure
            | Primitive::InexactIf
            | Primitive::Libm
            | Primitive::ParseFloat(_) => None,
        };
        match result {
            Some(bits) => self.give_result(call, Value::number(width, bits)),
            None => self.give_anything(call),
        }
        Ok(())
    }

    /// Absent if it is not known.
    fn fact_about_pointer(&mut self, fact: Primitive, operands: &[Operand]) -> Step<'s, Option<Affine>> {
        let pointer = self.words(operands, 1).and_then(|[pointer]| self.value(pointer))?;
        self.single_out(&pointer)?;
        let Base::Object(id) = pointer.base else {
            return Ok((pointer.as_constant() == Some(0)).then(Affine::default));
        };
        let object = self.state.object(id).clone();
        Ok(match fact {
            _ if matches!(object.nature.class, Class::Opaque | Class::Untouchable) => None,
            Primitive::ObjectSize => Some(object.size.clone()),
            Primitive::ObjectOffset => Some(pointer.bits),
            Primitive::IsOnHeap => {
                Some(i128::from(matches!(object.nature.class, Class::Heap | Class::Given)).into())
            }
            _ => {
                let length = self.arguments(operands).and_then(|[_, length]| self.size(length))?;
                let needs = if fact == Primitive::CanRead { Needs::Reading } else { Needs::Writing };
                Some(
                    if self.state.is_valid(&Value { member: Member::Whole, ..pointer }, id, &length, needs) {
                        1.into()
                    } else {
                        self.any_between(0, 1)
                    },
                )
            }
        })
    }
}
