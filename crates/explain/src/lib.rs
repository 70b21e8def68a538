//! Tells runs, states and terms in the program's own names. No verdict rests on it.

mod coverage;
mod guide;
mod inputs;
mod literals;
mod lvalues;
mod naming;
mod parsing;
mod recorder;
mod relations;
mod show;
mod steps;
mod terms;
mod threads;
mod view;

pub use coverage::coverage;
pub use guide::{Guide, Likeness, Progress, forget_unfinished_inputs, pin_inputs, watch_inputs, whereabouts};
pub use literals::{literal, string_literal};
pub use lvalues::{Lvalue, declaration};
pub use recorder::Recorder;
pub use relations::spell_relation;
pub use show::{StepSink, Window, show_run, show_states};
pub use terms::{Alias, Aliases, ArrayAlias, Speller, condition_in_c};
