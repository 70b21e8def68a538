//! One record for each function that cinch runs itself: what the interpreter does, and what an analysis may assume.
//!
//! Most new ones are a [`Primitive`] with an arm in `primitive`, under a wrapper in `runtime/`. A function with a body
//! is never looked up here.

use cinch_ir::FloatFormat;

use crate::behaviour::{Behaviour, Overlap, Primitive, SizePrimitive, ThreadPrimitive};
use crate::options::Bodyless;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltinSpec {
    pub behaviour: Behaviour,
    pub data: DataEffect,
    pub control: ControlEffect,
}

/// What a call does to values and memory. It writes and reads only objects that its arguments point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataEffect {
    Body,
    /// Returns a new object, which is a block if it can leak.
    Allocates {
        is_block: bool,
        is_written: bool,
    },
    /// Returns a new block with the bytes of its first argument.
    Reallocates,
    /// As `memmove`.
    Copies,
    /// As `memset`.
    Fills,
    /// Returns its second or third argument.
    Selects,
    /// Its argument is called at the exit.
    RegistersHandler,
    /// Returns a number, or a pointer to objects that point only to their like.
    GivesParameter,
    /// Returns a number, and may return again.
    SetsJump,
    /// Only requires that its arguments were written.
    Outputs,
    /// Starts a thread, or works on locks or on the owners of blocks.
    UsesThreads,
    /// Returns numbers, and may end the path. What it writes is numbers too.
    Opaque {
        reads: bool,
        writes: bool,
    },
    /// Returns any numbers, whatever its arguments.
    Arbitrary,
}

/// What a call does to the course of a run and to the lives of objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlEffect {
    Body,
    NeverReturns,
    /// These two return only if their first argument is not zero.
    Asserts,
    Assumes,
    /// Returns null, or a block whose size is the product of its first so many arguments.
    Allocates {
        factors: usize,
    },
    /// May end a block.
    Frees,
    ReturnsAgain,
    /// Changes no variable whose address it cannot get, and ends no variable and no block.
    Other,
}

const PURE: DataEffect = DataEffect::Opaque { reads: false, writes: false };
const READS: DataEffect = DataEffect::Opaque { reads: true, writes: false };
const WRITES: DataEffect = DataEffect::Opaque { reads: false, writes: true };
const UPDATES: DataEffect = DataEffect::Opaque { reads: true, writes: true };
const NEW_BLOCK: DataEffect = DataEffect::Allocates { is_block: true, is_written: false };
const NEW_OBJECT: DataEffect = DataEffect::Allocates { is_block: false, is_written: false };

const NONDET_PREFIXES: [&str; 4] = ["__VERIFIER_nondet", "__SMACK_nondet_", "nondet_", "__cinch_any_"];
/// Frama-C prints what it knows at a call of these, whatever follows in the name. They do nothing to the run.
const DISPLAY_PREFIXES: [&str; 3] = ["Frama_C_show_each", "Frama_C_domain_show_each", "Frama_C_dump_each"];
/// A function of a verifier's dialect has a meaning, so to take it for one that returns anything would be wrong.
const RESERVED_PREFIXES: [&str; 7] =
    ["__CONTRACT_", "Frama_C_", "__cinch_", "__VERIFIER_", "__CPROVER_", "__SMACK_", "klee_"];

const fn spec(behaviour: Behaviour, data: DataEffect, control: ControlEffect) -> BuiltinSpec {
    BuiltinSpec { behaviour, data, control }
}

const fn plain(behaviour: Behaviour, data: DataEffect) -> BuiltinSpec {
    spec(behaviour, data, ControlEffect::Other)
}

/// The text of a message is taken from the replay, which has the whole program, so it reads nothing.
const fn ending(behaviour: Behaviour) -> BuiltinSpec {
    spec(behaviour, PURE, ControlEffect::NeverReturns)
}

impl BuiltinSpec {
    pub(crate) const BODY: Self = spec(Behaviour::Body, DataEffect::Body, ControlEffect::Body);
    pub(crate) const ABORT: Self = ending(Behaviour::Abort);
    pub(crate) const ERROR: Self = ending(Behaviour::Error);
    pub(crate) const UNMODELLED: Self = plain(Behaviour::Unmodelled, DataEffect::Arbitrary);
    pub(crate) const NONDET_STRUCT: Self = plain(Behaviour::NondetStruct, WRITES);

    pub(crate) fn external(policy: Bodyless) -> Self {
        let data = match policy {
            Bodyless::Guarded => UPDATES,
            Bodyless::Stub => WRITES,
            Bodyless::Pure => DataEffect::Arbitrary,
        };
        plain(Behaviour::External(policy), data)
    }

    /// Absent for a name that means nothing to cinch.
    pub(crate) fn named(name: &str) -> Option<Self> {
        use {Behaviour as B, ControlEffect as C, DataEffect as D};
        Some(match name {
            "malloc" => spec(B::Malloc, NEW_BLOCK, C::Allocates { factors: 1 }),
            "calloc" => spec(
                B::Calloc,
                D::Allocates { is_block: true, is_written: true },
                C::Allocates { factors: 2 },
            ),
            "realloc" => spec(B::Realloc, D::Reallocates, C::Frees),
            "__cinch_allocate_aligned" => plain(B::AlignedAlloc, NEW_BLOCK),
            "free" => spec(B::Free, PURE, C::Frees),
            "alloca" => plain(B::Alloca, NEW_OBJECT),
            "memcpy" => plain(B::Copy(Overlap::Never), D::Copies),
            "memmove" => plain(B::Copy(Overlap::Freely), D::Copies),
            "memset" => plain(B::Fill, D::Fills),
            "abort" => Self::ABORT,
            "exit" => ending(B::Exit),
            "_exit" | "_Exit" => ending(B::ExitAtOnce),
            "atexit" => plain(B::AtExit, D::RegistersHandler),
            "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => {
                spec(B::SetJump, D::SetsJump, C::ReturnsAgain)
            }
            "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => {
                spec(B::LongJump, READS, C::NeverReturns)
            }
            "reach_error" | "__VERIFIER_error" => Self::ERROR,
            "__assert_fail" | "__assert" => ending(B::AssertFail(0)),
            "__assert_func" => ending(B::AssertFail(3)),
            "assert" => spec(B::Assert, PURE, C::Asserts),
            "__VERIFIER_assert" | "__CPROVER_assert" | "__CPROVER_precondition" | "__cinch_assert" => {
                spec(B::VerifierAssert, PURE, C::Asserts)
            }
            "__cinch_invariant" => spec(B::Invariant, PURE, C::Assumes),
            "__VERIFIER_assume" | "__CPROVER_assume" | "__cinch_assume" => spec(B::Assume, PURE, C::Assumes),
            "__cinch_refresh" => plain(B::Refresh, WRITES),
            "__cinch_note_unset" => plain(B::NoteUnset, D::Arbitrary),
            "__cinch_entry_parameter" => plain(B::EntryParameter, D::GivesParameter),
            "__VERIFIER_atomic_begin" => return thread_primitive("atomic_begin"),
            "__VERIFIER_atomic_end" => return thread_primitive("atomic_end"),
            "__VERIFIER_nondet_bool" | "__VERIFIER_nondet__Bool" | "__SMACK_nondet_bool" => {
                plain(B::NondetBool, D::Arbitrary)
            }
            "__cinch_size_of" | "__cinch_size_of_everywhere" => plain(B::Size(SizePrimitive::Of), READS),
            "__cinch_size_offset" => plain(B::Size(SizePrimitive::Offset), READS),
            "__cinch_size_again" => plain(B::Size(SizePrimitive::Again), READS),
            "__cinch_size_restore" => plain(B::Size(SizePrimitive::Restore), READS),
            _ if NONDET_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {
                plain(B::Nondet, D::Arbitrary)
            }
            _ if DISPLAY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {
                plain(B::Nondet, D::Arbitrary)
            }
            _ if name.starts_with("__CPROVER_uninterpreted_") => plain(B::Uninterpreted, PURE),
            _ if RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {
                let own = name.strip_prefix("__cinch_");
                own.and_then(|own| primitive(own).or_else(|| thread_primitive(own)))
                    .unwrap_or(Self::UNMODELLED)
            }
            _ => return None,
        })
    }
}

/// What `runtime/primitives.h` declares, without the prefix.
fn primitive(name: &str) -> Option<BuiltinSpec> {
    use {DataEffect as D, Primitive as P};
    let (primitive, data) = match name {
        "make_read_only" => {
            return Some(spec(Behaviour::Primitive(P::MakeReadOnly), PURE, ControlEffect::Frees));
        }
        "destroy" => return Some(spec(Behaviour::Primitive(P::Destroy), PURE, ControlEffect::Frees)),
        "havoc" => (P::Havoc, WRITES),
        "havoc_outside" => (P::HavocOutside, WRITES),
        "make_input" => (P::MakeInput, WRITES),
        "create" | "create_aligned" => (P::Create, NEW_OBJECT),
        "create_pages" => (P::CreatePages, NEW_OBJECT),
        "create_like" => (P::CreateLike, NEW_OBJECT),
        "require_readable" => (P::RequireReadable, PURE),
        "require_writable" => (P::RequireWritable, PURE),
        "span" => (P::Span, READS),
        "common_span" => (P::CommonSpan, READS),
        "last_position" => (P::LastPosition, READS),
        "part_of_integer" => (P::PartOfInteger, READS),
        "peek" => (P::Peek, READS),
        "object_size" => (P::ObjectSize, PURE),
        "object_offset" => (P::ObjectOffset, PURE),
        "object_number" => (P::ObjectNumber, PURE),
        "same_object" => (P::SameObject, PURE),
        "for_all" => (P::ForAll, PURE),
        "is_on_heap" => (P::IsOnHeap, PURE),
        "can_read" => (P::CanRead, PURE),
        "can_write" => (P::CanWrite, PURE),
        "output" => (P::Output, D::Outputs),
        "output_bytes" => (P::OutputBytes, READS),
        "print_double" => (P::PrintDouble, UPDATES),
        "libm_strtod" => (P::ParseFloat(FloatFormat::Double), READS),
        "libm_strtof" => (P::ParseFloat(FloatFormat::Single), READS),
        "libm_double" | "libm_float" => (P::Libm, READS),
        "bad_format" => (P::BadFormat, PURE),
        "fail" => (P::Fail, READS),
        "checks" => (P::Checks, READS),
        "gap" => (P::Gap, READS),
        "unsupported" => (P::Unsupported, READS),
        "opaque_assembly" => (P::OpaqueAssembly, UPDATES),
        "covered_up_to" => (P::CoveredUpTo, READS),
        "resource_fails" => (P::ResourceFails, PURE),
        "is_library_ideal" => (P::IsLibraryIdeal, PURE),
        "reads_error_state" => (P::ReadsErrorState, PURE),
        "note_assumption" => (P::NoteAssumption, READS),
        "note_bytes" => (P::NoteBytes, D::Arbitrary),
        "note_integer" => (P::NoteInteger, D::Arbitrary),
        "note_double" => (P::NoteDouble, D::Arbitrary),
        "note_failure" => (P::NoteFailure, D::Arbitrary),
        "inexact_if" => (P::InexactIf, D::Arbitrary),
        _ if name.starts_with("choose_") => (P::Choose, D::Arbitrary),
        _ if name.starts_with("select_") => (P::Select, D::Selects),
        _ => return None,
    };
    Some(plain(Behaviour::Primitive(primitive), data))
}

fn thread_primitive(name: &str) -> Option<BuiltinSpec> {
    // A program with one thread means the same without the arbitrary ones.
    use {
        DataEffect::{Arbitrary, UsesThreads},
        ThreadPrimitive as P,
    };
    let (primitive, data) = match name {
        "atomic_begin" => (P::BeginAtomic, Arbitrary),
        "weak_atomic_begin" => (P::BeginWeakAtomic, Arbitrary),
        "atomic_end" => (P::EndAtomic, Arbitrary),
        "atomic_yield" => (P::InterruptAtomic, Arbitrary),
        "leave_threads_behind" => (P::LeaveOthersBehind, Arbitrary),
        "note_handler" => (P::NoteHandler, Arbitrary),
        "spawn" => (P::Spawn, UsesThreads),
        "next_thread" => (P::NextThread, UsesThreads),
        "self" => (P::OwnId, UsesThreads),
        "join" => (P::Join, UsesThreads),
        "detach" => (P::Detach, UsesThreads),
        "is_joinable" => (P::IsJoinable, UsesThreads),
        "has_ended" => (P::HasEnded, UsesThreads),
        "thread_exit" => (P::Exit, UsesThreads),
        "weaken" => (P::Weaken, UsesThreads),
        "block" => (P::Block, UsesThreads),
        "load_atomically" => (P::LoadAtomically, UsesThreads),
        "store_atomically" => (P::StoreAtomically, UsesThreads),
        "lock" => (P::Lock, UsesThreads),
        "lock_again" => (P::LockAgain, UsesThreads),
        "try_lock" => (P::TryLock, UsesThreads),
        "unlock" => (P::Unlock, UsesThreads),
        "reset_lock" => (P::ResetLock, UsesThreads),
        "is_in_use" => (P::IsInUse, UsesThreads),
        "is_given" => (P::IsGiven, UsesThreads),
        "mark" => (P::Mark, UsesThreads),
        "set_mark" => (P::SetMark, UsesThreads),
        "count_holds" => (P::CountHolds, UsesThreads),
        "enlist" => (P::Enlist, UsesThreads),
        "sleep" => (P::Sleep, UsesThreads),
        "wake" => (P::Wake, UsesThreads),
        "set_owner" => (P::SetOwner, UsesThreads),
        "owner_of" => (P::OwnerOf, UsesThreads),
        "require_no_blocks" => (P::RequireNoBlocks, UsesThreads),
        _ => return None,
    };
    Some(spec(Behaviour::Thread(primitive), data, ControlEffect::Frees))
}

/// Whether a function of this name, if it has no body, is taken to do anything that its type allows.
pub fn is_external(name: &str) -> bool {
    BuiltinSpec::named(name).is_none()
}

/// The same, or it is one that makes inputs.
pub fn is_arbitrary(name: &str) -> bool {
    BuiltinSpec::named(name)
        .is_none_or(|spec| matches!(spec.behaviour, Behaviour::Nondet | Behaviour::NondetBool))
}

/// Whether it is `setjmp` or one of its kin.
pub fn returns_twice(name: &str) -> bool {
    BuiltinSpec::named(name).is_some_and(|spec| spec.control == ControlEffect::ReturnsAgain)
}
