//! Words a run's findings, for people and for programs.
//!
//! A [`Report`] holds only text and numbers and is what `--format json` prints. Every other format is drawn
//! from it.

mod caveats;
mod faults;
mod human;
mod model;
mod source;
mod wording;

pub use human::Colour;
pub use model::{Remark, Report};
pub use wording::Limits;
