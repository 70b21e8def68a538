//! The tokens of C, and the little that cinch reads off them without a parser.
//!
//! clang parses C. This crate serves what clang cannot do: it reads dialects that clang rejects, and finds the
//! places at which a text is edited before clang gets it. It rejects no text, and knows no types.

pub mod bounds;
pub mod expression;
pub mod grammar;
mod lexer;
mod line_marker;
mod preprocessed;
pub mod prototypes;
mod tree;

pub use lexer::{Directive, Directives, Token, directives, is_in_word, is_listed, offset_in, tokens, words};
pub use line_marker::LineMarker;
pub use preprocessed::{Edit, Lines, Location, Preprocessed};
pub use tree::{Group, Level, TokenTree, Tree, parse, parse_with, walk};
