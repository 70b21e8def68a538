//! The text form of a module. Parsing what was printed gives an equal module.
//!
//! Each construct states its syntax once, as a [`Syntax`] that both prints and parses it.

mod code;
mod items;
mod scalars;
mod stream;

use std::fmt;

pub use items::Outline;
pub use stream::ParseError;
use stream::{Parser, Printer};

use crate::Module;

trait Syntax: Sized {
    fn print(&self, out: &mut Printer);
    fn parse(input: &mut Parser) -> Result<Self, ParseError>;
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Printer::new(self);
        items::print_module(self, &mut out);
        f.write_str(&out.finish())
    }
}

/// Reads the text form. The result is well-formed only if [`crate::verify`] says so.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    Outline::parse(text)?.complete()
}
