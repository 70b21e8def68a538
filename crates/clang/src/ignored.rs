//! The attributes and pragmas that clang ignores. Each is on a list of those that change nothing, or is a gap.

use cinch_csyntax::grammar::bare_attribute;
use cinch_csyntax::{Preprocessed, TokenTree, is_listed};

use crate::discarded::Effect;
use crate::messages::{Warning, quoted};

/// They steer warnings, inlining, the layout of code, hardening or linkage across libraries. Those that
/// promise something to the optimiser leave the code as it is written.
const IDLE_ATTRIBUTES: &str = "access alloc_align alloc_size always_inline artificial assume cdecl cf_check cold \
    const counted_by deprecated designated_init dllexport dllimport error expected_throw externally_visible \
    fallthrough fd_arg fd_arg_read fd_arg_write fentry_name fentry_section flag_enum flatten force_align_arg_pointer \
    format format_arg function_return gcc_struct hot indirect_branch indirect_return leaf likely long_call malloc \
    may_alias maybe_unused missingproto ms_hook_prologue no_address_safety_analysis no_icf no_instrument_function \
    no_profile_instrument_function no_reorder no_sanitize no_sanitize_address no_sanitize_coverage \
    no_sanitize_memory no_sanitize_thread no_sanitize_undefined no_split_stack no_stack_limit no_stack_protector \
    nocf_check noclone nocommon nodebug nodiscard nodirect_extern_access noinline noipa nonnull_if_nonzero \
    nonstring noplt noreturn nothrow null_terminated_string_arg patchable_function_entry pure regparm \
    reproducible retain returns_nonnull sentinel short_call simd stack_protect stdcall fastcall strict_flex_array \
    strub tainted_args tls_model unavailable uninitialized unlikely unsequenced unused used visibility \
    warn_if_not_aligned warn_unused warn_unused_result warning zero_call_used_regs";

/// Where clang finds these misplaced, so does GCC.
const MISPLACED_ATTRIBUTES: &str = "aligned gnu_inline nonnull packed";

/// They leave the code that cinch runs as it is, though other code may run too.
const ADDING_ATTRIBUTES: &str = "interrupt interrupt_handler isr signal target target_clones";

/// By their first words: hints on loops, messages, and notes for editors and other tools.
const IDLE_PRAGMAS: &str = "GCC ivdep,GCC novector,GCC unroll,GCC push_options,GCC pop_options,GCC reset_options,\
    GCC diagnostic,GCC system_header,GCC visibility,clang diagnostic,clang loop,STDC FP_CONTRACT OFF,\
    STDC FENV_ACCESS OFF,STDC FENV_ACCESS DEFAULT,CPROVER check push,CPROVER check pop,CPROVER check disable,\
    CIVL,ivdep,vector always,vector aligned,novector,unroll,nounroll,loop_count,prefetch,noprefetch,inline,noinline,\
    warning,warn,message,diag_suppress,diag_default,diag_warning,diag_remark,nv_diag_suppress,region,endregion,mark,\
    ident,comment,once,hdrstop,intrinsic,function,deprecated,merger,scop,endscop,coverity,cstat_disable,\
    cstat_restore,cstat_suppress,PRQA_MESSAGES_OFF,PRQA_MESSAGES_ON,loopbound,entrypoint,marker,flowrestriction";

/// The options of `optimize` that keep the meaning of C, besides the levels; each may start with `no-`.
const IDLE_OPTIONS: &str = "align-functions align-loops inline inline-functions omit-frame-pointer \
    optimize-sibling-calls peel-loops stack-protector strict-aliasing tree-loop-distribute-patterns tree-vectorize \
    unroll-all-loops unroll-loops";

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "(),\"".contains(c)).filter(|word| !word.is_empty())
}

fn is_idle_option(option: &str) -> bool {
    let option = option.strip_prefix("-f").unwrap_or(option).trim_start_matches('-');
    is_listed("0 1 2 3 s g z", option.trim_start_matches('O'))
        || is_listed(IDLE_OPTIONS, option.trim_start_matches("no-"))
}

fn is_about_attribute(warning: &Warning) -> bool {
    matches!(warning.flag, "unknown-attributes" | "ignored-attributes")
}

/// Whether the warning is about something that is ignored, and is not known from its words to change nothing.
pub fn may_matter(warning: &Warning) -> bool {
    if !is_about_attribute(warning) {
        return matches!(warning.flag, "unknown-pragmas" | "ignored-pragmas" | "source-uses-openmp");
    }
    let name = quoted(warning.text).next().and_then(|name| name.rsplit(':').next()).map(bare_attribute);
    !name.is_some_and(|name| is_listed(IDLE_ATTRIBUTES, name) || is_listed(MISPLACED_ATTRIBUTES, name))
}

/// Absent if it changes nothing.
pub fn effect(text: &Preprocessed, offset: Option<usize>, warning: &Warning) -> Option<Effect> {
    let (what, doubts_violations) = match offset {
        None => (format!("something that clang ignores ({})", warning.text), true),
        Some(offset) if is_about_attribute(warning) => attribute(text, offset)?,
        Some(offset) => pragma(text, offset)?,
    };
    Some(Effect::Gap { what, doubts_violations })
}

fn attribute(text: &Preprocessed, offset: usize) -> Option<(String, bool)> {
    let levels = text.levels(offset);
    let (name, rest) = match levels.last().map_or(&[][..], |level| level.onward()) {
        [_, colon, _, name, rest @ ..] if colon.text == ":" => (bare_attribute(name.text), rest),
        [name, rest @ ..] => (bare_attribute(name.text), rest),
        [] => ("", &[][..]),
    };
    let arguments = rest.first().and_then(|group| group.inside("(")).unwrap_or(&[]);
    let is_idle = is_listed(IDLE_ATTRIBUTES, name)
        || name == "optimize" && arguments.iter().flat_map(|tree| words(tree.text)).all(is_idle_option);
    (!is_idle).then(|| (format!("the attribute `{name}`"), !is_listed(ADDING_ATTRIBUTES, name)))
}

fn pragma(text: &Preprocessed, offset: usize) -> Option<(String, bool)> {
    let (_, pragma) = text.pragmas().find(|(line, _)| text.range_of(line).end >= offset)?;
    let all: Vec<_> = words(pragma).collect();
    let (is_idle, doubts_violations) = match all[..] {
        [] | ["omp" | "acc", ..] => (true, false),
        ["GCC", "optimize", ref options @ ..] => (options.iter().all(|option| is_idle_option(option)), true),
        ["CPROVER", "check", "enable", check] => (crate::cbmc::pragmas::kinds_of(check).is_some(), false),
        ["GCC", "target", ..] => (false, false),
        _ => (IDLE_PRAGMAS.split(',').any(|idle| all.starts_with(&words(idle).collect::<Vec<_>>())), true),
    };
    (!is_idle).then(|| (format!("`#pragma {pragma}`"), doubts_violations))
}
