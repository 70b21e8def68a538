//! Functions that the machine runs itself: the primitives under the C library, the `__VERIFIER_` family,
//! and functions with no body.

mod assertions;
mod external;
mod heap;
mod names;

use cinch_ir::{FunctionId, Kind, Module, PrimaryMap, Type};
use cinch_verdict::{StopReason, UnwrittenUse, VarargProblem};

pub use assertions::{has_assertions, leads_to_failure};

use crate::code::CallSite;
use crate::domain::Domain;
use crate::exec::Actuals;
use crate::halt::{Ending, Halt, Step};
use crate::machine::Machine;
use crate::memory::access::Overlap;
use crate::semantics::{Rules, Semantics};
use crate::value::Value;

/// What a call of a function does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Body,
    Malloc,
    Calloc,
    Realloc,
    AlignedAlloc,
    Free,
    Alloca,
    Copy(Overlap),
    Fill,
    Abort,
    Exit,
    ExitAtOnce,
    AtExit,
    /// `reach_error` and its kin: the call itself is the failure.
    Error,
    /// What `assert` calls, with the text of the condition.
    AssertFail,
    Assert,
    Assume,
    Nondet,
    /// Its arguments leave the program, so they must have been written.
    Output,
    BadFormat,
    EntryParameter,
    Nothing,
    StartsThread,
    /// A function of the C library that has no model.
    Unmodelled,
    /// Any other function with no body.
    External,
}

/// How a library call goes on.
pub enum Returned<D: Domain> {
    Nothing,
    Value(Value<D>, Type),
    /// The results are in their slots already.
    Stored,
    /// The function runs first, and then the call is made again.
    AfterRunning(FunctionId),
}

pub fn behaviours(module: &Module, semantics: &Semantics) -> PrimaryMap<FunctionId, Behaviour> {
    let functions = module.functions.values();
    functions.map(|function| behaviour_of(&function.name, function.body.is_some(), semantics)).collect()
}

/// Whether a function of this name, if it has no body, is taken to do anything that its type allows.
pub fn is_external(name: &str) -> bool {
    built_in(name) == Behaviour::External
}

fn behaviour_of(name: &str, has_body: bool, semantics: &Semantics) -> Behaviour {
    let is_usual_error = matches!(name, "reach_error" | "__VERIFIER_error");
    let is_error = match &semantics.rules {
        Rules::Standard => is_usual_error,
        Rules::Competition { error_function } => error_function
            .as_deref()
            .is_some_and(|error| name == error || is_usual_error && error == "reach_error"),
    };
    let counts_assertions = semantics.checks(Kind::Assertion);
    match built_in(name) {
        _ if is_error && counts_assertions => Behaviour::Error,
        _ if has_body => Behaviour::Body,
        Behaviour::Error => Behaviour::Abort,
        Behaviour::AssertFail if !counts_assertions || semantics.is_competition() => Behaviour::Abort,
        behaviour => behaviour,
    }
}

fn built_in(name: &str) -> Behaviour {
    match name {
        "malloc" => Behaviour::Malloc,
        "calloc" => Behaviour::Calloc,
        "realloc" => Behaviour::Realloc,
        "__cinch_allocate_aligned" => Behaviour::AlignedAlloc,
        "free" => Behaviour::Free,
        "alloca" => Behaviour::Alloca,
        "memcpy" => Behaviour::Copy(Overlap::Never),
        "memmove" => Behaviour::Copy(Overlap::Freely),
        "memset" => Behaviour::Fill,
        "abort" => Behaviour::Abort,
        "exit" => Behaviour::Exit,
        "_exit" | "_Exit" => Behaviour::ExitAtOnce,
        "atexit" => Behaviour::AtExit,
        "reach_error" | "__VERIFIER_error" => Behaviour::Error,
        "__assert_fail" | "__assert" => Behaviour::AssertFail,
        "assert" | "__VERIFIER_assert" => Behaviour::Assert,
        "__VERIFIER_assume" => Behaviour::Assume,
        "__cinch_output" => Behaviour::Output,
        "__cinch_bad_format" => Behaviour::BadFormat,
        "__cinch_entry_parameter" => Behaviour::EntryParameter,
        "__VERIFIER_atomic_begin" | "__VERIFIER_atomic_end" => Behaviour::Nothing,
        "pthread_create" | "thrd_create" => Behaviour::StartsThread,
        _ if name.starts_with("__VERIFIER_nondet_") => Behaviour::Nondet,
        _ if names::is_in_c_library(name) => Behaviour::Unmodelled,
        _ => Behaviour::External,
    }
}

impl<D: Domain> Machine<'_, D> {
    pub(crate) fn call_library(
        &mut self,
        callee: FunctionId,
        site: &CallSite,
        actuals: &Actuals<D>,
    ) -> Step<Returned<D>> {
        let name = &self.module.functions[callee].name;
        let pointer_bits = self.pointer_bits;
        let argument = |machine: &mut Self, position: usize, width: u32| match actuals.get(position) {
            Some(&(value, ty)) => machine.coerce(ty.width_bits(machine.module.target), width, value),
            None => Err(StopReason::Unsupported(format!("a call of `{name}` with too few arguments")).into()),
        };
        let word = |machine: &mut Self, position: usize| argument(machine, position, pointer_bits);
        let pointer = match self.behaviours[callee] {
            Behaviour::Body => unreachable!("a function with a body gets a frame"),
            Behaviour::Malloc => {
                let size = word(self, 0)?;
                self.malloc(name, &size, heap::BLOCK_ALIGNMENT)?
            }
            Behaviour::AlignedAlloc => {
                let (alignment, size) = (word(self, 0)?, word(self, 1)?);
                self.malloc_aligned(name, &alignment, &size)?
            }
            Behaviour::Calloc => {
                let (count, size) = (word(self, 0)?, word(self, 1)?);
                self.calloc(&count, &size)?
            }
            Behaviour::Realloc => {
                let (block, size) = (word(self, 0)?, word(self, 1)?);
                self.realloc(&block, &size)?
            }
            Behaviour::Alloca => {
                let size = word(self, 0)?;
                self.alloca(&size)?
            }
            Behaviour::Copy(overlap) => {
                let (target, source, length) = (word(self, 0)?, word(self, 1)?, word(self, 2)?);
                let length = self.size_of(&length)?;
                self.copy(&target, &source, length, overlap)?;
                target
            }
            Behaviour::Fill => {
                let (target, byte, length) = (word(self, 0)?, argument(self, 1, 8)?, word(self, 2)?);
                let length = self.size_of(&length)?;
                self.fill(&target, &byte, length)?;
                target
            }
            Behaviour::Free => {
                let block = word(self, 0)?;
                return self.free(&block).map(|()| Returned::Nothing);
            }
            Behaviour::Abort => return Err(Halt::End(Ending::Aborted)),
            Behaviour::Exit | Behaviour::ExitAtOnce => {
                self.output(&actuals[..actuals.len().min(1)])?;
                return self.exit(self.behaviours[callee] == Behaviour::Exit);
            }
            Behaviour::AtExit => {
                let handler = word(self, 0)?;
                let handler = self.function_of(&handler)?;
                self.state.exit_handlers.push(handler);
                return Ok(Returned::Value(Value::ZERO, Type::Int(32)));
            }
            Behaviour::Error => return Err(self.call_error(name)),
            Behaviour::AssertFail => return Err(self.fail_assertion(actuals.first().map(|text| &text.0))),
            Behaviour::Assert => return self.assert(name, actuals).map(|()| Returned::Nothing),
            Behaviour::Assume => {
                let holds = self.truth_of(name, actuals)?;
                return self.domain.assume(holds).map(|()| Returned::Nothing);
            }
            Behaviour::Nondet => return Ok(self.return_arbitrary(name, site)),
            Behaviour::Output => return self.output(actuals).map(|()| Returned::Nothing),
            Behaviour::BadFormat => return self.misuse(VarargProblem::BadFormat).map(|()| Returned::Nothing),
            Behaviour::EntryParameter => return self.entry_parameter(site, actuals),
            Behaviour::Nothing => return Ok(Returned::Nothing),
            Behaviour::StartsThread => return Err(StopReason::Threads.into()),
            Behaviour::Unmodelled => return Err(StopReason::LibraryCall(name.clone()).into()),
            Behaviour::External => return self.call_external(callee, site, actuals),
        };
        Ok(Returned::Value(pointer, Type::Pointer))
    }

    fn output(&mut self, values: &[(Value<D>, Type)]) -> Step<()> {
        values.iter().try_for_each(|(value, ty)| {
            self.require_written(ty.width_bits(self.module.target), value, UnwrittenUse::Output)
        })
    }

    fn exit(&mut self, runs_handlers: bool) -> Step<Returned<D>> {
        match self.state.exit_handlers.last().copied().filter(|_| runs_handlers) {
            None => Err(Halt::End(Ending::Exited)),
            Some(handler) if self.behaviours[handler] == Behaviour::Body => {
                self.state.exit_handlers.pop();
                Ok(Returned::AfterRunning(handler))
            }
            Some(handler) => {
                let name = &self.module.functions[handler].name;
                Err(StopReason::Unsupported(format!("`{name}`, which has no body, as an exit handler"))
                    .into())
            }
        }
    }
}
