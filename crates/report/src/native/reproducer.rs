//! The program that repeats a violation natively, under a sanitizer that reports it.

use cinch_ir::{Constant, Kind, Operand, Symbol};
use cinch_util::c_string;
use cinch_verdict::Exhibit;

use super::Native;
use super::run::Run;
use super::script::Script;
use super::text::c_comment;
use crate::file::File;
use crate::model::{Location, Violation};

/// Later releases need no flag beside `-ftrivial-auto-var-init=zero`.
const LAST_CLANG_WITH_ZERO_SWITCH: u32 = 15;

/// The first that checks calls through a pointer of another type in C.
const FIRST_CLANG_WITH_FUNCTION_CHECK: u32 = 17;

/// Empty if there is none.
fn sanitizer_for(kind: Kind, native: &Native, violation: &Violation) -> &'static str {
    let is_competition = native.is_competition;
    let is_about_threads =
        ["pthread_", "mtx_", "cnd_", "thrd_"].iter().any(|prefix| violation.message.contains(prefix));
    match kind {
        Kind::InvalidDeref if !is_competition => "address,array-bounds",
        Kind::InvalidDeref | Kind::InvalidFree | Kind::MemoryLeak | Kind::UnfreedAtExit => "address",
        Kind::Overflow if is_competition => "signed-integer-overflow,shift-base",
        Kind::Overflow => "signed-integer-overflow,shift-base,float-cast-overflow",
        Kind::DivisionByZero => "integer-divide-by-zero",
        Kind::Shift => "shift-exponent",
        Kind::Uninitialized => "memory",
        Kind::DataRace | Kind::Deadlock | Kind::ProcessLeak => "thread",
        Kind::Assertion => "unreachable",
        Kind::Misaligned => "alignment",
        Kind::InvalidArgument if is_about_threads => "thread,nonnull-attribute",
        Kind::InvalidArgument if native.clang_version >= Some(FIRST_CLANG_WITH_FUNCTION_CHECK) => {
            "address,nonnull-attribute,returns-nonnull-attribute,builtin,alignment,function"
        }
        Kind::InvalidArgument => "address,nonnull-attribute,returns-nonnull-attribute,builtin,alignment",
        Kind::InvalidValue => "bool,vla-bound",
        Kind::StackOverflow | Kind::Abort => "address",
        Kind::UnsignedOverflow => "unsigned-integer-overflow",
        Kind::Conversion => "implicit-conversion",
        Kind::PointerArithmetic => "pointer-overflow",
        Kind::Vararg
        | Kind::AllocSize
        | Kind::Nontermination
        | Kind::UnrelatedPointers
        | Kind::FloatOverflow
        | Kind::Nan => "",
    }
}

impl Native<'_> {
    pub(crate) fn reproducer(
        &self,
        violation: &Violation,
        kind: Kind,
        exhibit: &Exhibit,
    ) -> Option<Vec<File>> {
        let (mut run, fill) = (Run::of(self, exhibit.stimuli.as_ref()?, ""), exhibit.fill.unwrap_or(0));
        let (sanitizer, is_leak) =
            (sanitizer_for(kind, self, violation), matches!(kind, Kind::MemoryLeak | Kind::UnfreedAtExit));
        run.gaps.extend((!violation.schedule.is_empty()).then(|| "the schedule of the threads".to_owned()));
        if exhibit.fill.is_none() && violation.execution.switches.is_empty() {
            run.gaps.insert("the values of uninitialized memory".to_owned());
        }
        let Location { file, line, .. } = &violation.location;
        let mut heading = c_comment(&format!("{} at {file}:{line}: {}", violation.kind, violation.message));
        heading += "\n/* `sh reproduce.sh` builds and runs this with the program's sources. */";
        for gap in &run.gaps {
            heading += &format!("\n{}", c_comment(&format!("Not reproduced, so the run may differ: {gap}")));
        }
        heading.extend(sanitizer.is_empty().then_some("\n/* No sanitizer reports this kind. */"));
        let mut sections = Vec::from_iter(is_leak.then_some("(leaks)"));
        let mut flags = vec!["-fbracket-depth=4096", "-fno-elide-constructors", "-Wno-everything"];
        if let Some(name) = self.quiet_error_function() {
            heading += &format!("\n#define ERROR_FUNCTION {}", c_string(name.as_bytes()));
            sections.push("(error function)");
            flags.push("-finstrument-functions");
        }
        flags.extend(run.changes_memory.then_some("-fsanitize-coverage=func,inline-bool-flag,trace-loads"));
        let mut limit_stack = String::new();
        if kind == Kind::StackOverflow {
            limit_stack = format!("limit_stack({}); ", self.stack_size_bytes);
            sections.push("(stack)");
            // Else a large frame would step over the guard.
            flags.push("-fstack-clash-protection");
        }
        match (fill, self.clang_version) {
            _ if kind == Kind::Uninitialized => flags.push("-fsanitize-memory-track-origins"),
            (0, Some(..=LAST_CLANG_WITH_ZERO_SWITCH)) => flags.extend([
                "-ftrivial-auto-var-init=zero",
                "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang",
            ]),
            (0, _) => flags.push("-ftrivial-auto-var-init=zero"),
            _ => flags.push("-ftrivial-auto-var-init=pattern"),
        }
        // For a leak `abort` is wrapped, and ends with status 0. AddressSanitizer reads UBSan's options too.
        let aborts = u8::from(!is_leak);
        let (shows_abort, moves_frames) =
            (u8::from(kind == Kind::Abort), u8::from(kind != Kind::StackOverflow));
        let ending = format!(
            "export ASAN_OPTIONS=abort_on_error={aborts}:handle_abort={shows_abort}:handle_sigill={shows_abort}:detect_stack_use_after_return={moves_frames}:allocator_may_return_null=1:detect_odr_violation=0:\
             max_malloc_fill_size=16777216:malloc_fill_byte={fill}:detect_leaks={}\nexport LSAN_OPTIONS=use_stacks=0:use_registers=0:use_globals={}:print_suppressions=0\n\
             export UBSAN_OPTIONS=abort_on_error={aborts}:print_stacktrace=1 MSAN_OPTIONS=abort_on_error=1 TSAN_OPTIONS=halt_on_error=1\nexport GLIBC_TUNABLES=glibc.malloc.tcache_count=0\n\"$@\" \"$build/reproducer\"",
            u8::from(is_leak),
            u8::from(kind != Kind::UnfreedAtExit),
        );
        let fills_heap = if sanitizer.starts_with("address") || kind == Kind::Uninitialized {
            String::new()
        } else {
            format!("\n  mallopt(M_PERTURB, {});", 0x100 | !fill as u32)
        };
        let rest = format!(
            "{}\n__attribute__((constructor(101))) static void begin(void) {{{fills_heap}\n  prepare();\n}}\n\nint __wrap_main(int count, char **arguments, char **environment) {{ {limit_stack}return start(count, arguments, environment); }}\n",
            run.code
        );
        let usage = "# Builds the program with the inputs in reproducer.c, and runs it. For a debugger: sh reproduce.sh gdb";
        let script = Script {
            name: "reproduce.sh",
            usage,
            program: "reproducer",
            keeps_build: false,
            sanitizer,
            flags,
            ending,
        };
        Some(self.files(&heading, (sections, &[run]), fill, &rest, &script))
    }

    /// A body that fails an assertion by itself shows the call well enough.
    fn quiet_error_function(&self) -> Option<&str> {
        let name = self.error_function?;
        let function = self.module.functions.values().find(|function| function.name == name)?;
        let mut asserts = false;
        for instruction in function.body.as_ref()?.blocks.values().next()?.instructions.iter() {
            instruction.op.for_each_operand(|operand| {
                if let Operand::Constant(Constant::Address { symbol: Symbol::Function(callee), .. }) =
                    *operand
                {
                    asserts |= self.module.functions[callee].name == "__assert_fail";
                }
            });
        }
        (!asserts).then_some(name)
    }
}
