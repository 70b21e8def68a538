//! What an entry's caller is taken to promise, in the words of the report. A guess is also known by these words.

pub const SEPARATE: &str = "the pointers that the entry is given lead to separate objects, which it may free, unless it compares them";
pub const SHORT: &str = "each string or buffer that the entry is given is shorter than 1 GiB";

pub fn terminated(label: &str) -> String {
    format!("`{label}` points to a terminated string")
}

pub fn counted(label: &str, count: &str, element_bytes: u64) -> String {
    format!("`{label}` points to `{count}` {}", if element_bytes == 1 { "bytes" } else { "elements" })
}

pub fn single(label: &str) -> String {
    format!("`{label}` points to one object of its type")
}

pub fn nullable(label: &str) -> String {
    format!("`{label}` can also be null")
}
