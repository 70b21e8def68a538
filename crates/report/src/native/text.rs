//! Any bytes as text in C and in a shell.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub fn c_comment(text: &str) -> String {
    let plain = cinch_util::one_line(text).replace('\\', " ");
    format!("/* {} */", plain.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?"))
}

pub fn shell_word(word: impl AsRef<OsStr>) -> Vec<u8> {
    let word = word.as_ref().as_bytes();
    if !word.is_empty() && word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_=+,./:".contains(byte))
    {
        return word.to_vec();
    }
    [b"'", &word.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&b"'\\''"[..])[..], b"'"].concat()
}
