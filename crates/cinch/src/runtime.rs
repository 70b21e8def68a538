//! The C library's sources, embedded so that the binary works anywhere.

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../runtime/", $name)))),*]
    };
}

pub const SOURCES: &[(&str, &str)] = sources!["math.c", "printf.c", "stdlib.c", "string.c"];
