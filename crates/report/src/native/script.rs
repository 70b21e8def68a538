//! The shell script that builds a generated program with the user's sources, and runs it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cinch_ir::{Architecture, DataModel, Linkage, Target};
use cinch_util::c_string;

use super::Native;
use super::text::shell_word;
use crate::source::path_named;

/// The order of operands is clang's, and cinch has no excess precision.
const COMMON_FLAGS: &str =
    "-g -O0 -w -fno-pie -fno-omit-frame-pointer -ffp-contract=off -ffunction-sections -fdata-sections";
const USER_FLAGS: &str = "-fno-strict-aliasing -Wno-error=implicit-function-declaration -Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=incompatible-pointer-types";
/// Code that the run never reaches may call what no file defines.
const LINK_FLAGS: &str = "-no-pie -lm -lpthread -Wl,--gc-sections,--allow-multiple-definition,--unresolved-symbols=ignore-all,-z,lazy";

/// Both make a new folder, so that they overwrite nothing.
const TEMPORARY_BUILD: &str = r#"build=$(mktemp -d "$CINCH_INPUTS/build.XXXXXX" 2>/dev/null || mktemp -d)
trap 'rm -rf "$build"' EXIT
trap 'exit 130' HUP INT TERM"#;
const KEPT_BUILD: &str = r#"build=$CINCH_INPUTS/build count=1
while [ -e "$build" ] || [ -L "$build" ]; do count=$((count + 1)); build=$CINCH_INPUTS/build-$count; done
mkdir "$build""#;

/// What differs between a reproducer and a test suite.
#[derive(Default)]
pub struct Script {
    pub name: &'static str,
    /// A comment.
    pub usage: &'static str,
    /// The generated C file, without its extension.
    pub program: &'static str,
    /// Logs and coverage data are wanted after the run.
    pub keeps_build: bool,
    pub sanitizer: &'static str,
    /// For the user's files only.
    pub flags: Vec<&'static str>,
    /// Shell commands.
    pub ending: String,
}

fn words<W: AsRef<OsStr>>(words: impl IntoIterator<Item = W>) -> Vec<u8> {
    words.into_iter().flat_map(|word| [b" ".to_vec(), shell_word(word)].concat()).collect()
}

impl Script {
    /// The linker sends the calls of the `wrapped` functions to the generated program.
    pub fn text(&self, native: &Native, wrapped: &BTreeSet<&str>) -> Vec<u8> {
        [self.preamble(native), self.compile_units(native), self.link_and_run(native, wrapped).into_bytes()]
            .concat()
    }

    fn preamble(&self, native: &Native) -> Vec<u8> {
        let mut text = format!(
            "#!/bin/sh\n{}\nset -e\nCINCH_INPUTS=$(cd -- \"$(dirname -- \"$0\")\" && pwd)\nexport CINCH_INPUTS\n\
             {}\n# A core dump would land among your files.\nulimit -c 0\ncd",
            self.usage,
            if self.keeps_build { KEPT_BUILD } else { TEMPORARY_BUILD }
        )
        .into_bytes();
        text.extend(words([&native.directory]));
        text.extend(b"\n[ -n \"${CC-}\" ] || CC=");
        text.extend(shell_word(&native.clang));
        text.extend(format!("\nflags='{}'\n", self.shared_flags(native.module.target)).bytes());
        text
    }

    fn shared_flags(&self, target: Target) -> String {
        let mut flags = COMMON_FLAGS.to_owned();
        if target.data_model == DataModel::Ilp32 {
            flags +=
                if target.architecture == Architecture::X86 { " -m32 -msse2 -mfpmath=sse" } else { " -m32" };
        }
        // AddressSanitizer does not guard common symbols.
        if !self.sanitizer.starts_with("address") {
            flags += " -fcommon";
        }
        if !self.sanitizer.is_empty() {
            flags += &format!(" -fsanitize={} -fno-sanitize-recover=all", self.sanitizer);
        }
        flags
    }

    fn compile_units(&self, native: &Native) -> Vec<u8> {
        let (mut text, renamings, home) = (Vec::new(), renamings(native), unit_of_static_entry(native));
        // As the front end does for a harness of CBMC.
        let is_cbmc =
            native.module.functions.values().any(|function| function.name.starts_with("__CPROVER_"));
        let macros = words((is_cbmc && !native.is_competition).then_some("-D__CPROVER__"));
        let units = native.units.iter().map(|unit| (unit.0.as_path(), &unit.1[..]));
        for (position, (path, own_flags)) in
            units.chain(native.client.map(|client| (Path::new(""), client.1))).enumerate()
        {
            let path = Path::new(if path.is_absolute() { "" } else { "." }).join(path);
            let input = if position == native.units.len() {
                b" -iquote . \"$CINCH_INPUTS/client.c\"".to_vec()
            } else if home == Some(position) {
                text.extend(pipe_with_entry(&path, &native.module.functions[native.entry].name));
                let folder = path.parent().unwrap_or(&path).as_os_str();
                words([OsStr::new("-iquote"), folder, "-xc".as_ref(), "-".as_ref()])
            } else {
                words([&path])
            };
            text.extend(format!("\"$CC\" $flags ${{CFLAGS-}} {USER_FLAGS} \\\n").bytes());
            text.extend(b"  -D__CINCH_NATIVE__ -include \"$CINCH_INPUTS/prelude.h\" -idirafter \"$CINCH_INPUTS/include\"");
            let flags = words(own_flags.iter().chain(&native.flags));
            text.extend([words(&self.flags), macros.clone(), flags, words(&renamings), input].concat());
            text.extend(format!(" -c -o \"$build/{position}.o\"\n").bytes());
        }
        text
    }

    fn link_and_run(&self, native: &Native, wrapped: &BTreeSet<&str>) -> String {
        let Self { program, ending, .. } = self;
        // A client comes first, since it may include a file of the library, and that may have a `main`.
        let positions = native.client.map(|_| native.units.len()).into_iter().chain(0..native.units.len());
        let objects: String = positions.map(|position| format!(" \"$build/{position}.o\"")).collect();
        let stack_kb = (native.stack_size_bytes / 1024 * 2).max(1_000_000);
        let wrapped: String = wrapped.iter().map(|name| format!(",--wrap={name}")).collect();
        format!(
            "\"$CC\" $flags -O1 -c \"$CINCH_INPUTS/{program}.c\" -o \"$build/{program}.o\"\n\
             \"$CC\" $flags ${{CFLAGS-}} \"$build/{program}.o\"{objects} -o \"$build/{program}\" \\\n  {LINK_FLAGS}{wrapped}\n\
             # Sanitizers make frames larger.\nulimit -s {stack_kb} 2>/dev/null || true\n{ending}\n"
        )
    }
}

/// Flags that rename the program's own versions of the functions without which a sanitizer cannot start.
fn renamings(native: &Native) -> Vec<String> {
    let is_own = |name: &&str| {
        let mut functions = native.module.functions.values();
        functions.any(|function| function.name == *name && function.body.is_some() && !function.in_runtime)
    };
    let renamed =
        ["malloc", "calloc", "realloc", "free", "memcpy", "memmove", "memset"].into_iter().filter(is_own);
    renamed.flat_map(|name| [format!("-D{name}=own_{name}"), "-xc".to_owned()]).collect()
}

/// Absent if the entry is public. One that a header defines is looked for in the first unit.
fn unit_of_static_entry(native: &Native) -> Option<usize> {
    let entry = &native.module.functions[native.entry];
    let file = entry.place.map(|place| native.module.files[place.file].path.trim_start_matches("./"));
    let home = file.and_then(|file| native.units.iter().position(|unit| unit.0.ends_with(path_named(file))));
    (entry.linkage == Linkage::Internal).then_some(home.unwrap_or(0))
}

/// Only the file itself can name a static function, so its text goes to the compiler with one more line.
fn pipe_with_entry(path: &Path, entry: &str) -> Vec<u8> {
    let first = format!("#line 1 {}", c_string(path.as_os_str().as_bytes()));
    let last = format!("void *const cinch_entry = (void *){entry};");
    [
        &b"{ printf '%s\\n'"[..],
        &words([first]),
        b"; cat",
        &words([path]),
        b"; printf '\\n%s\\n'",
        &words([last]),
        b"; } |\n  ",
    ]
    .concat()
}
