//! Numbers and tables as text.

use std::fmt::Display;
use std::time::Duration;

/// "1 path", but "2 paths".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// To the microsecond, so that it prints briefly.
pub fn seconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e6
}

/// With a space for each control character, so that a user's text neither breaks the line nor drives the terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// An indented line for each row, with the cells of a column padded to one width.
pub fn aligned(rows: &[Vec<String>], is_right_aligned: impl Fn(usize) -> bool) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let pad = |(column, cell): (usize, &String)| {
        let gap = " ".repeat(widths[column] - cell.chars().count());
        if is_right_aligned(column) { format!("  {gap}{cell}") } else { format!("  {cell}{gap}") }
    };
    rows.iter().map(|row| row.iter().enumerate().map(pad).collect::<String>().trim_end().to_owned()).collect()
}

/// Any bytes as a literal of C.
pub fn c_string(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        // A question mark could start a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b'\n' => "\\n".to_owned(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}
