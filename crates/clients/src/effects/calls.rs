//! What a call adds to its caller's summary.

use cinch_csyntax::is_listed;
use cinch_ir::{Call, Function, FunctionId, Type};
use cinch_semantics::{ControlEffect, DataEffect};

use super::flow::Flow;
use super::value::{Offset, Region, Value, positions};
use super::{Summary, Use};

const ALLOCATORS: &str =
    "strdup strndup aligned_alloc memalign valloc reallocarray fopen fdopen tmpfile opendir mmap";
const TAKERS_OF_PATHS: &str = "fopen fopen64 open open64 creat opendir stat unlink remove mkdir access";
/// Besides those whose names start with `str`, but not with `strn`.
const TAKERS_OF_STRINGS: &str = "atoi atol atoll atof puts fputs getenv sscanf";
/// The first argument has as many bytes as a later one says.
const TAKERS_OF_RANGES: &str = "memcmp memchr strncpy strncmp snprintf vsnprintf fgets read write";

impl Flow<'_> {
    pub fn call(&mut self, call: &Call) {
        let effects = self.effects;
        let arguments: Vec<Value> = call.actuals().into_iter().map(|argument| self.value(argument)).collect();
        let mut result = Value::default();
        for id in effects.targets_of(self.body, call) {
            result.include(&match effects.module.functions[id].body {
                Some(_) => self.apply(&effects.summaries[id], &arguments),
                None => self.call_bodyless(id, call, &arguments),
            });
        }
        // A callback may fill a buffer, or allocate.
        if call.direct_callee().is_none() {
            arguments
                .iter()
                .filter(|_| !call.results.is_empty())
                .for_each(|argument| self.may_write(argument));
            if call.results.iter().any(|&result| self.body.values[result] == Type::Pointer) {
                self.summary.allocates = true;
                result.include(&Value::pointing(Region::Fresh, Offset::At(0)));
            }
        }
        call.results.iter().for_each(|&id| self.define(id, &result));
    }

    fn in_own_terms(&self, region: Region, offset: Offset, arguments: &[Value]) -> Value {
        let argument = |position: usize| arguments.get(position).cloned().unwrap_or_default();
        match region {
            Region::Parameter(position) => argument(position).moved(offset),
            Region::Beyond(position) => self.beyond(&argument(position)),
            // The callee cannot know what this call has stored there.
            Region::BeyondGlobals => {
                let globals = self
                    .summary
                    .written
                    .iter()
                    .filter(|region| region.global().is_some_and(|id| self.effects.leads_to_data(id)));
                let mut all = Value::pointing(region, Offset::Vague);
                all.targets.extend(globals.map(|&global| (global, Offset::Vague)));
                self.beyond(&all)
            }
            _ => Value::pointing(region, offset),
        }
    }

    fn apply(&mut self, callee: &Summary, arguments: &[Value]) -> Value {
        let mapped = |flow: &Self, region| flow.in_own_terms(region, Offset::Vague, arguments);
        for &(holder, target) in &callee.links {
            self.store(&mapped(self, holder), &mapped(self, target));
        }
        callee.written.iter().for_each(|&region| self.may_write(&mapped(self, region)));
        callee.read.iter().for_each(|&region| self.summary.read.extend(mapped(self, region).targets.keys()));
        callee
            .freed
            .iter()
            .for_each(|&region| self.summary.freed.extend(mapped(self, region).targets.keys()));
        self.summary.allocates |= callee.allocates;
        for (theirs, argument) in callee.uses.iter().zip(arguments) {
            self.pass(theirs, argument, arguments);
        }
        let mut result = Value { constants: callee.result.constants.clone(), ..Value::default() };
        for (&region, &offset) in &callee.result.targets {
            result.include(&self.in_own_terms(region, offset, arguments));
        }
        result
    }

    fn pass(&mut self, theirs: &Use, argument: &Value, arguments: &[Value]) {
        let numbers = |position: usize| arguments.get(position).map_or(0, |length| length.numbers);
        let lengths = positions(theirs.lengths).fold(0, |mask, position| mask | numbers(position));
        for (position, offset) in argument.parameters() {
            let own = &mut self.summary.uses[position];
            own.is_tested_first |= theirs.is_tested_first && !own.is_accessed();
            own.is_freed |= theirs.is_freed;
            own.is_text |= theirs.is_text;
            own.is_path |= theirs.is_path;
            own.is_scanned |= theirs.is_scanned;
            own.lengths |= lengths | if theirs.is_compared { argument.numbers } else { 0 };
            own.is_compared |= theirs.is_compared;
            if let (Offset::At(offset), true) = (offset, self.keeps_offsets) {
                own.least_offset = own.least_offset.min(offset.saturating_add(theirs.least_offset));
            }
        }
        for (bytes, writes) in [(&theirs.reads_first, false), (&theirs.writes, true)] {
            for &(start, end) in &bytes.fixed {
                let size = self.keeps_offsets.then_some(end - start);
                self.note_access(&argument.moved(Offset::At(start)), size, writes, false);
            }
            if bytes.varies {
                self.note_access(argument, None, writes, false);
            }
        }
        for position in positions(argument.numbers).filter(|_| argument.targets.is_empty()) {
            self.summary.uses[position].is_index |= theirs.is_index;
            self.summary.uses[position].is_compared |= theirs.is_compared;
        }
    }

    fn call_bodyless(&mut self, id: FunctionId, call: &Call, arguments: &[Value]) -> Value {
        let (function, spec) = (&self.effects.module.functions[id], self.effects.callees[id]);
        let (fresh, first) =
            (Value::pointing(Region::Fresh, Offset::At(0)), arguments.first().cloned().unwrap_or_default());
        if spec.control == ControlEffect::Frees {
            self.may_write(&first);
            self.summary.freed.extend(first.targets.keys());
            first.parameters().for_each(|(position, _)| self.summary.uses[position].is_freed = true);
        }
        match (spec.data, &call.arguments[..]) {
            (DataEffect::Allocates { .. } | DataEffect::Reallocates, _) => {
                self.store(&fresh, &self.loaded_from(&first));
                self.summary.allocates = true;
                fresh
            }
            (DataEffect::Copies, &[target, source, length]) => {
                self.copy(target, Some(source), length);
                first
            }
            (DataEffect::Fills, &[target, _, length]) => {
                self.copy(target, None, length);
                first
            }
            _ if matches!(spec.control, ControlEffect::Frees | ControlEffect::NeverReturns) => {
                Value::default()
            }
            // The checks that the translation adds are no use of a pointer.
            _ if function.name.starts_with("__cinch_") => Value::default(),
            _ => self.call_by_prototype(function, call, arguments),
        }
    }

    fn call_by_prototype(&mut self, function: &Function, call: &Call, arguments: &[Value]) -> Value {
        let (name, mut result) = (function.name.as_str(), Value::pointing(Region::Fixed, Offset::Varying));
        let is_printer = name.contains("printf");
        let takes_strings = name.starts_with("str") && !name.starts_with("strn")
            || is_listed(TAKERS_OF_STRINGS, name)
            || is_listed(TAKERS_OF_PATHS, name)
            || is_printer;
        let lengths = arguments.iter().filter(|_| is_listed(TAKERS_OF_RANGES, name)).skip(1);
        let lengths =
            lengths.filter(|length| length.targets.is_empty()).fold(0, |mask, length| mask | length.numbers);
        for (index, (argument, operand)) in arguments.iter().zip(call.actuals()).enumerate() {
            if self.body.type_of(operand) != Type::Pointer {
                continue;
            }
            let declared = function.parameters.get(index);
            let only_reads = declared.map_or(is_printer, |parameter| parameter.read_only);
            if only_reads {
                self.read(argument, None);
            } else {
                self.summary.read.extend(argument.targets.keys());
                self.write(argument, None);
            }
            for (position, _) in argument.parameters() {
                let own = &mut self.summary.uses[position];
                own.is_text |= takes_strings && only_reads && declared.is_some();
                own.is_path |= index == 0 && is_listed(TAKERS_OF_PATHS, name);
                own.is_freed |= name == "fclose";
                own.lengths |= lengths;
            }
            result.include(&argument.moved(Offset::Vague));
        }
        // Of a function with no source, and of one that runs the program's own, nothing is known.
        let is_code =
            |&argument| matches!(cinch_ir::uses::symbol_of(argument), Some(cinch_ir::Symbol::Function(_)));
        if !function.is_library || call.arguments.iter().any(is_code) {
            arguments.iter().for_each(|argument| self.may_write(&self.beyond(argument)));
            self.summary.written.extend(function.is_library.then_some(Region::Unknown));
            result.include(&Value::pointing(Region::Unknown, Offset::Vague));
        }
        if is_listed(ALLOCATORS, name) {
            self.summary.allocates = true;
            return Value::pointing(Region::Fresh, Offset::At(0));
        }
        let returns_pointer = function.results.first() == Some(&Type::Pointer);
        if returns_pointer { result } else { Value::default() }
    }
}
