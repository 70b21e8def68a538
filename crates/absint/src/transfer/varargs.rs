//! Variadic arguments. A call puts them in one object, each in a slot of its own, and a `va_list` holds a cursor into that.

use cinch_ir::{Architecture, ArgType, Call, DataModel, FunctionId, Kind, Operand, ValueId, VarArgSource};
use cinch_polyhedra::Affine;

use super::Cursor;
use super::access::Needs;
use super::arithmetic::moved;
use crate::halt::{Halt, Step};
use crate::interpreter::Origin;
use crate::state::element::Element;
use crate::state::layers::Filler;
use crate::state::object::{Class, Life, Nature, Object};
use crate::state::value::{Base, Target, Value};

const SLOT_BYTES: i128 = 16;

impl<'s> Cursor<'_, 's> {
    fn list_bytes(&self) -> Affine {
        let target = self.statics().module.target;
        Affine::from(match (target.architecture, target.data_model) {
            (_, DataModel::Ilp32) => 4,
            (Architecture::X86, DataModel::Lp64) => 24,
            (Architecture::Arm, DataModel::Lp64) => 32,
        })
    }

    /// Yields a pointer to the object.
    pub fn pass_variadic(&mut self, call: &Call, callee: FunctionId) -> Step<'s, Value> {
        if call.arguments.len() != self.statics().module.functions[callee].parameters.len() {
            return Err(self.stop("a variadic call with no prototype"));
        }
        let nature = Nature {
            frame: Some((callee, None)),
            arguments: Some(call.variadic.iter().map(|argument| argument.ty).collect()),
            ..Nature::of(Class::Arguments, 16)
        };
        let mut object = Object::new(
            nature,
            (SLOT_BYTES * call.variadic.len() as i128).into(),
            self.statics().unwritten(),
        );
        for (argument, start) in call.variadic.iter().zip((0..).step_by(SLOT_BYTES as usize)) {
            let VarArgSource::Pieces(pieces) = &argument.source else {
                return Err(self.stop("a struct among variadic arguments"));
            };
            for &(offset, piece) in pieces {
                let value = self.value(piece)?;
                if value.width % 8 != 0 || i128::from(offset + value.width() / 8) > SLOT_BYTES {
                    return Err(self.stop("a struct among variadic arguments"));
                }
                object.contents.layers.put_cell(
                    start + i128::from(offset),
                    value,
                    &mut Vec::new(),
                    &mut Vec::new(),
                );
            }
        }
        let site = self.interpreter.site(Origin::Instruction(callee, None));
        let id = self.state.add_object(site, object);
        Ok(self.state.pointer(Target::Object(id), 0.into()))
    }

    fn set_cursor(&mut self, list: &Value, cursor: Value) -> Step<'s> {
        self.write_bytes(list, &self.list_bytes(), &Element::any(8, false))?;
        self.store(list, cursor, None)
    }

    pub fn start_list(&mut self, list: Operand) -> Step<'s> {
        let list = self.value(list)?;
        let cursor = self
            .state
            .slot(self.layout.arguments_slot())
            .cloned()
            .ok_or_else(|| self.stop("`va_start` in a function that is not variadic"))?;
        self.set_cursor(&list, cursor)
    }

    /// The cursor of a list that has been started. The analysis does not follow the misuse of any other.
    fn cursor_of(&mut self, list: &Value) -> Step<'s, Value> {
        self.access(list, &self.list_bytes(), Needs::Reading)?;
        let cursor = self.load(list, self.statics().pointer_bits)?;
        self.single_out(&cursor)?;
        let is_open = |object: &Object| object.nature.class == Class::Arguments && object.life == Life::Alive;
        if !matches!(cursor.base, Base::Object(id) if is_open(self.state.object(id)))
            || cursor.may_be_unwritten
        {
            return Err(self.stop("a `va_list` that may not have been started"));
        }
        Ok(cursor)
    }

    pub fn end_list(&mut self, list: Operand) -> Step<'s> {
        let list = self.value(list)?;
        self.cursor_of(&list)?;
        let ended = self.state.pointer(Target::Dangling, 0.into());
        self.store(&list, ended, None)
    }

    pub fn copy_list(&mut self, target: Operand, source: Operand) -> Step<'s> {
        let (target, source) = (self.value(target)?, self.value(source)?);
        let cursor = self.cursor_of(&source)?;
        self.set_cursor(&target, cursor)
    }

    /// Yields the address of a copy of the argument.
    pub fn next_argument(&mut self, result: ValueId, list: Operand, ty: ArgType) -> Step<'s, Value> {
        let list = self.value(list)?;
        let cursor = self.cursor_of(&list)?;
        let Base::Object(id) = cursor.base else { unreachable!("it was checked") };
        let (object, offset) = (self.state.object(id).clone(), self.state.numbers.resolve(&cursor.bits));
        let passed = object.nature.arguments.clone().unwrap_or_default();
        let index = match offset.as_constant() {
            Some(offset) => (offset % SLOT_BYTES == 0)
                .then_some(offset / SLOT_BYTES)
                .and_then(|index| usize::try_from(index).ok()),
            None => {
                let case = |index: usize| {
                    let mut state = self.state.fork();
                    state.numbers.assume_zero(&(&offset - SLOT_BYTES * index as i128)).ok().map(|()| state)
                };
                if self.state.numbers.is_within(&offset, 0, SLOT_BYTES * passed.len() as i128)
                    && offset.divided(SLOT_BYTES).is_some()
                    && offset.terms().len() == 1
                {
                    return Err(Halt::Fork((0..=passed.len()).filter_map(case).collect()));
                }
                None
            }
        };
        let agrees = index
            .and_then(|index| passed.get(index))
            .is_some_and(|own| (own.class, own.size_bytes) == (ty.class, ty.size_bytes));
        if self.semantics().checks(Kind::Vararg) {
            self.check(Kind::Vararg, agrees);
        }
        let (size, mut lost) = (i128::from(ty.size_bytes), Vec::new());
        let nature = Nature {
            frame: Some((self.layout.function, None)),
            ..Nature::of(Class::Library, ty.align_bytes)
        };
        let mut copy = Object::new(nature, size.into(), Filler::Any { may_be_unwritten: false });
        self.state.share_contents(id);
        match (agrees, offset.constant) {
            (true, start) => {
                copy.contents.layers =
                    self.state.object(id).contents.layers.excerpt(start, start + size, 0, &mut lost)
            }
            (false, _) => lost.extend(object.own_targets()),
        }
        let next = match index {
            Some(index) => moved(&cursor, &if index < passed.len() { SLOT_BYTES } else { 0 }.into()),
            None => Value { bits: self.state.numbers.any(cursor.width()), ..cursor },
        };
        self.store(&list, next, None)?;
        let site = self.interpreter.site(Origin::Instruction(self.layout.function, Some(result)));
        // The copy is read at once, so the one that this instruction made before is spent.
        super::settle_tests(self.state);
        self.state.remove_object(crate::state::value::ObjectId::Single(site, 0));
        let id = self.state.add_object(site, copy);
        self.state.lose(lost);
        Ok(self.state.pointer(Target::Object(id), 0.into()))
    }
}
