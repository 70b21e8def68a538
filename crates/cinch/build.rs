//! Lists the C library's sources, so that adding one means adding a file.

use std::path::{Path, PathBuf};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../runtime");
    println!("cargo::rerun-if-changed={}", root.display());
    let pattern = format!("{}/**/*.[ch]", glob::Pattern::escape(&root.to_string_lossy()));
    let entries: Vec<String> = glob::glob(&pattern)
        .expect("the pattern is escaped")
        .map(|path| path.expect("the folder is readable"))
        .chain([root.join("index.txt")])
        .map(|path| {
            format!(
                "({:?}, include_str!({path:?}))",
                path.strip_prefix(&root).expect("the pattern starts there")
            )
        })
        .collect();
    let list = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it")).join("runtime.rs");
    std::fs::write(list, format!("&[{}]", entries.join(", "))).expect("the build folder is writable");
}
