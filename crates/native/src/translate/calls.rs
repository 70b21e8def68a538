//! Calls: inlined, replaced by a few instructions, or made through the table of functions.

use std::mem::offset_of;

use cinch_ir::{ArgType, Call, Constant, EntityRef, FunctionId, Kind, Operand, Type, VarArg, VarArgSource};
use cinch_semantics::{Behaviour, Overlap, Primitive, ThreadPrimitive};
use cinch_verdict::Location;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::addresses::Access;
use super::control::word_offset;
use super::numbers::{Words, type_of};
use super::survey::{Survey, behaviour_of};
use super::{Activation, Address, Base, Held, Known, OWN, Translator, signature};
use crate::layout::{Context, FUNCTIONS, MOST_WORDS, REGISTER_WORDS, pointer_to};
use crate::memory::BAD_ACCESS;
use crate::outcome::Halt;
use crate::sites::Site;

const LARGEST_INLINED: usize = 60;
const DEEPEST_INLINING: usize = 4;

/// How many operations may be inlined into a function.
pub fn inlining_allowance(survey: &Survey) -> usize {
    (2 * survey.operations + 200).min(4000)
}

impl Translator<'_, '_> {
    /// Calls a function of the host that cannot free an object.
    pub(super) fn call_address(&mut self, address: usize, arguments: &[Value], results: usize) -> Words {
        let address = self.word(address as u64);
        self.call_value(address, arguments, results)
    }

    fn call_value(&mut self, address: Value, arguments: &[Value], results: usize) -> Words {
        let signature = self.builder.import_signature(signature(arguments.len() - 1, results));
        let call = self.builder.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call).into()
    }

    pub(super) fn call(&mut self, call: &Call) {
        let (behaviour, actuals) = (behaviour_of(self.program, call), call.actuals());
        if let Some(word) = behaviour.and_then(|behaviour| self.shortcut(behaviour, call, &actuals)) {
            return self.define_results(call, word);
        }
        let callee = call.direct_callee().map(|id| (id, &self.program.module.functions[id]));
        let enters_runtime =
            !self.own.function.in_runtime && callee.is_none_or(|(_, function)| function.in_runtime);
        if enters_runtime || behaviour != Some(Behaviour::Body) {
            let site = self.add_site(call, &actuals);
            if behaviour != Some(Behaviour::Body) {
                self.set_field(site, offset_of!(Context, site));
            }
            if enters_runtime && matches!(behaviour, None | Some(Behaviour::Body)) {
                self.set_field(site, offset_of!(Context, user_site));
            }
        }
        match (callee, behaviour) {
            (Some((id, _)), Some(Behaviour::Body)) if self.inline(id, call) => {}
            (_, Some(Behaviour::SetJump)) => self.set_jump(call, &actuals),
            _ => {
                let word = self.call_through_table(call, &actuals);
                self.define_results(call, word);
            }
        }
    }

    fn add_site(&mut self, call: &Call, actuals: &[Operand]) -> u32 {
        let Activation { id, function, body, place, .. } = self.own;
        let may_compare_strings = !function.in_runtime
            && behaviour_of(self.program, call) == Some(Behaviour::Body)
            && actuals.iter().filter(|&&actual| body.type_of(actual) == Type::Pointer).count() == 2;
        let site = Site {
            location: Location { function: Some(id), place },
            in_runtime: function.in_runtime,
            arguments: actuals.iter().map(|&actual| body.type_of(actual)).collect(),
            results: call.results.iter().map(|&result| body.values[result]).collect(),
            gauge: may_compare_strings.then(|| self.sites.add_gauge()).flatten(),
        };
        self.sites.calls.push(site);
        self.sites.calls.len() as u32 - 1
    }

    /// The first word of the result, if the builtin needs no call.
    fn shortcut(&mut self, behaviour: Behaviour, call: &Call, actuals: &[Operand]) -> Option<Value> {
        use {Behaviour as B, Primitive as P, ThreadPrimitive as T};
        let semantics = self.program.semantics;
        let result = match (behaviour, actuals) {
            (B::Copy(overlap), &[target, source, length]) => {
                let (to, from) = (self.address(target), self.address(source));
                self.copy(to, from, length, overlap);
                self.pointer_of(to)
            }
            (B::Fill, &[target, byte, length]) => {
                let to = self.address(target);
                self.fill(to, byte, length);
                self.pointer_of(to)
            }
            (
                B::Primitive(primitive @ (P::RequireReadable | P::OutputBytes | P::RequireWritable)),
                &[start, length],
            ) => {
                let (start, length) = (self.address(start), self.length(length));
                self.range(
                    start,
                    length,
                    if primitive == P::RequireWritable { Access::Write } else { Access::Read },
                );
                self.word(0)
            }
            (B::Alloca, &[size]) => {
                let size = self.length(size);
                self.allocate_on_stack(size)
            }
            (B::Size(_), &[size, _]) => self.bits(size),
            (B::Primitive(P::Select), &[condition, yes, no])
                if self.own.body.type_of(yes) == self.own.body.type_of(no) =>
            {
                let [condition, yes, no] = [condition, yes, no].map(|operand| self.bits(operand));
                let chosen = self.builder.ins().select(condition, yes, no);
                self.words_of(chosen)
                    .into_iter()
                    .enumerate()
                    .skip(1)
                    .for_each(|(position, word)| self.store_field(word, word_offset(position)));
                chosen
            }
            (B::Primitive(P::Checks), &[name]) => {
                let kind = Kind::from_name(self.program.literal(name)?);
                self.word(kind.is_some_and(|kind| semantics.checks(kind)).into())
            }
            (B::Primitive(P::IsLibraryIdeal), _) => self.word(semantics.policies.has_ideal_library.into()),
            (
                B::Primitive(
                    P::Output
                    | P::Gap
                    | P::NoteAssumption
                    | P::NoteBytes
                    | P::NoteInteger
                    | P::NoteDouble
                    | P::NoteFailure
                    | P::InexactIf,
                ),
                _,
            )
            | (B::Thread(T::BeginAtomic | T::BeginWeakAtomic | T::EndAtomic) | B::NoteUnset, _) => {
                self.word(0)
            }
            _ if actuals.len().max(call.results.len()) > MOST_WORDS / 2 => {
                self.halt(Halt::Stopped);
                self.word(0)
            }
            _ => return None,
        };
        Some(self.resize(result, I64))
    }

    fn define_results(&mut self, call: &Call, first: Value) {
        let mut position = 0;
        for &result in &call.results {
            let value = self.join_words(self.own.body.values[result], |this| {
                position += 1;
                if position == 1 { first } else { this.load_field(I64, word_offset(position - 1)) }
            });
            self.define(result, Held::Bits(value));
        }
    }

    fn call_through_table(&mut self, call: &Call, actuals: &[Operand]) -> Value {
        let body = call
            .direct_callee()
            .map(|id| &self.program.module.functions[id])
            .filter(|function| function.body.is_some());
        match (call.direct_callee(), body) {
            (_, Some(function)) if function.variadic => self.pass_variadic(call, function.parameters.len()),
            (None, _) if !call.variadic.is_empty() => self.pass_variadic(call, call.arguments.len()),
            _ => {}
        }
        let values: Vec<Value> = actuals.iter().map(|&actual| self.bits(actual)).collect();
        let mut words: Words = values.into_iter().flat_map(|value| self.words_of(value)).collect();
        words
            .iter()
            .enumerate()
            .skip(REGISTER_WORDS)
            .for_each(|(position, &word)| self.store_field(word, word_offset(position)));
        // A register that the callee reads must not show it an address of the host.
        let wanted = body.map_or(REGISTER_WORDS, |function| {
            function
                .parameters
                .iter()
                .map(|parameter| type_of(parameter.ty).bytes().div_ceil(8) as usize)
                .sum()
        });
        words.resize_with(wanted.min(REGISTER_WORDS), || self.word(0));
        words.insert(0, self.context);
        let address = match call.direct_callee() {
            Some(id) => {
                self.set_field(id.as_u32(), offset_of!(Context, callee));
                self.load_field(I64, FUNCTIONS + 8 * id.index())
            }
            None => self.function_at(call.callee),
        };
        self.lookups.clear();
        self.table_reads = None;
        self.call_value(address, &words, 1)[0]
    }

    /// Checks a pointer to a function, and yields the address to call.
    fn function_at(&mut self, pointer: Operand) -> Value {
        let (pointer, half) = (self.bits(pointer), self.word(32));
        let pointer = self.add_constant(pointer, -pointer_to(self.program.first_function()).cast_signed());
        let (index, count) =
            (self.builder.ins().rotr(pointer, half), self.word(self.program.module.functions.len() as u64));
        let is_none = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, count);
        self.halt_if(is_none, BAD_ACCESS);
        self.builder.ins().istore32(OWN, index, self.context, offset_of!(Context, callee) as i32);
        let shift = self.word(3);
        let offset = self.builder.ins().ishl(index, shift);
        let entry = self.builder.ins().iadd(self.context, offset);
        self.builder.ins().load(I64, OWN, entry, FUNCTIONS as i32)
    }

    /// Lays out what follows the callee's `named` parameters as one object in the frame.
    fn pass_variadic(&mut self, call: &Call, named: usize) {
        let (body, target) = (self.own.body, self.program.module.target);
        let as_variadic = |&operand: &Operand| VarArg {
            ty: ArgType::of_scalar(body.type_of(operand), target),
            source: VarArgSource::Pieces(vec![(0, operand)]),
        };
        let all = call.arguments.iter().map(as_variadic).chain(call.variadic.iter().cloned());
        let mut size_bytes = 0u64;
        let place = |argument: VarArg| {
            let offset = size_bytes.next_multiple_of(argument.ty.align_bytes.max(1).into());
            size_bytes = offset + u64::from(argument.ty.size_bytes).next_multiple_of(8);
            (offset.cast_signed(), argument)
        };
        let placed: Vec<_> = all.skip(named).map(place).collect();
        let frame_offset = self.reserve(size_bytes);
        let size_bytes = size_bytes.min(crate::layout::STACK_BYTES as u64);
        let at = |offset| Address {
            base: Base::Known { object: Known::Local { frame_offset, size_bytes }, offset: None },
            offset,
        };
        for (offset, VarArg { ty, source }) in placed {
            match source {
                VarArgSource::Pieces(pieces) => {
                    for (within, piece) in pieces {
                        let value = self.bits(piece);
                        self.store(at(offset + i64::from(within)), value, self.width_of(piece));
                    }
                }
                VarArgSource::Memory(address) => {
                    let (source, length) =
                        (self.address(address), Constant::Bits(Type::Int(64), ty.size_bytes.into()));
                    self.copy(at(offset), source, Operand::Constant(length), Overlap::Freely);
                }
            }
        }
        self.begin_life(frame_offset, size_bytes);
        let area = self.pointer_of(at(0));
        self.store_field(area, offset_of!(Context, variadic));
    }

    /// After a `longjmp` the host enters the function again, at a landing that follows the call.
    fn set_jump(&mut self, call: &Call, actuals: &[Operand]) {
        self.set_field(self.landings.len() as u32 + 1, offset_of!(Context, landing));
        let (first, after) = (self.call_through_table(call, actuals), self.builder.create_block());
        let result = self.builder.append_block_param(after, I64);
        self.builder.ins().jump(after, &[first.into()]);
        self.begin_landing();
        let [again, stack_top] = [0, 1].map(|position| self.load_field(I64, word_offset(position)));
        self.set_stack_top(stack_top);
        self.builder.ins().jump(after, &[again.into()]);
        self.builder.switch_to_block(after);
        self.define_results(call, result);
    }

    /// Tells whether it did.
    fn inline(&mut self, id: FunctionId, call: &Call) -> bool {
        let (function, body) = (&self.program.module.functions[id], self.own.body);
        if self.inlining_allowance == 0
            || self.callers.len() == DEEPEST_INLINING
            || id == self.own.id
            || self.callers.contains(&id)
        {
            return false;
        }
        let survey = self.surveys.of(self.program, id);
        let agrees = !function.variadic
            && call
                .arguments
                .iter()
                .map(|&argument| body.type_of(argument))
                .eq(function.parameters.iter().map(|parameter| parameter.ty))
            && call.results.iter().map(|&result| &body.values[result]).eq(&function.results);
        if !agrees
            || survey.is_resumable
            || survey.moves_stack
            || survey.operations > LARGEST_INLINED.min(self.inlining_allowance)
        {
            return false;
        }
        self.inlining_allowance -= survey.operations;
        let arguments: Vec<Held> = call.arguments.iter().map(|&argument| self.held(argument)).collect();
        let callee = Activation::new(self.program, &mut self.builder, id, survey);
        let caller = std::mem::replace(&mut self.own, callee);
        self.callers.push(caller.id);
        let results = self.body(&arguments);
        self.callers.pop();
        self.own = caller;
        call.results.iter().zip(results).for_each(|(&result, value)| self.define(result, Held::Bits(value)));
        true
    }
}
