//! A scratch folder to run commands in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

pub type Test = (&'static str, fn(&Folder));

macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[crate::support::Test] = &[$((stringify!($test), $test)),*];
    };
}
pub(crate) use tests;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        // The name must be taken neither for a pattern nor for two words.
        let folder = Self(TempDir::with_prefix("bench [1] ").unwrap());
        let fake = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands/fake-cinch");
        std::os::unix::fs::symlink(fake, folder.path("fake")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The objects of a corpus or results file, without its header.
    pub fn items(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Makes `corpus` of memory-safety tasks, each a name, a verdict or subproperty, and what the fake does.
    pub fn corpus(&self, tasks: &[(&str, &str, &str)]) {
        for (name, expected, script) in tasks {
            let verdict = if *expected == "true" {
                "true".to_owned()
            } else {
                format!("false, subproperty: {expected}")
            };
            let property = format!("{{property_file: valid-memsafety.prp, expected_verdict: {verdict}}}");
            self.write(
                &format!("tasks/{name}.yml"),
                &format!("input_files: a.c\nproperties: [{property}]\n#run {script}\n"),
            );
        }
        self.succeeds("corpus sv-benchmarks tasks -o corpus");
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .arg("bench")
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path())
            .env("TMPDIR", self.0.path());
        command
    }

    /// Yields standard error and then standard output.
    fn ends_with(&self, code: i32, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}\n{text}");
        text
    }

    pub fn succeeds(&self, line: &str) -> String {
        self.ends_with(0, line)
    }

    #[track_caller]
    pub fn fails(&self, line: &str, message: &str) {
        assert_has(&self.ends_with(2, line), message);
    }

    /// Waits for the end of the process that the fake's `linger` started.
    pub fn assert_child_ends(&self) {
        let status = format!("/proc/{}/stat", self.read("child").trim());
        eventually(|| fs::read_to_string(&status).map_or(true, |status| status.contains(") Z ")));
    }
}

/// Runs of spaces count as one, so that a test does not depend on a table's widths.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    let squeeze = |text: &str| text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    assert!(squeeze(text).contains(&squeeze(part)), "`{part}` is not in:\n{text}");
}

/// The bound only keeps a failing test from hanging.
#[track_caller]
pub fn eventually(is_so: impl Fn() -> bool) {
    for _ in 0..6000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("it never happened");
}
