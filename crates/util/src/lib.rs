//! Text, XML and file helpers that `report`, `bench` and `cinch` share. It knows nothing of C or of verification.

mod files;
mod text;
mod xml;

pub use files::{child_processes, draft_in, fnv1a, glob_in};
pub use text::{aligned, c_string, count, one_line, seconds};
pub use xml::Element;
