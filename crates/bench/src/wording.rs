//! Small helpers for messages.

use std::io::Write;

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Names come from users' files, and must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A closed standard error is no reason to stop.
pub fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "warning: {}", printable(message));
}
