//! Words a run's findings, for people and for programs.
//!
//! A [`Report`] holds only text and numbers and is what `--format json` prints. Every other format is drawn
//! from it.

mod competition;
mod entries;
mod evidence;
mod file;
mod html;
mod human;
mod inferred;
mod junit;
mod kinds;
mod known;
mod listing;
mod model;
mod native;
mod partial;
mod sarif;
mod shards;
mod source;
mod standing;
mod statement;
mod steps;
pub mod stored;
mod terminal;
mod times;
mod wording;

pub use competition::Task;
pub use file::File;
pub use human::violation_text;
pub use inferred::Inferred;
pub use kinds::explanation_text;
pub use known::Baseline;
pub use listing::slice_listing;
pub use model::{Location, Precondition, Remark, Report, Verdict};
pub use native::Native;
pub use shards::Unmergeable;
pub use source::{Quotes, at_place, path_named};
pub use standing::Standing;
pub use steps::{Detail, StepPrinter};
pub use terminal::{Colour, printable};
pub use wording::{Limits, why_not_sliced};
