//! cinch computes the checksum that GCC's build of a Csmith program prints, and raises no alarm on the way.

use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;

use crate::{ENGINES, Tally, check_entries, compiled, seeds, succeed, violation_in};

const HEADERS: &str = "-I/usr/include/csmith";
/// Csmith's programs need not end.
const NATIVE_SECONDS: &str = "0.1";

/// A table-driven CRC of symbolic values would test only the patience of the solver.
const PROLOGUE: &str = "#include \"csmith.h\"
static uint32_t checksum;
static void mix(uint64_t value) { crc32_context = (crc32_context << 5 | crc32_context >> 27) ^ value ^ value >> 32; }
#if PINNED
#define transparent_crc(value, name, flag) mix(value)
#define crc32_gentab()
#endif
#define platform_main_end(value, flag) checksum = (value)
#define main compute
";

#[derive(Clone, Copy, PartialEq)]
enum Values {
    Concrete,
    Pinned,
}

/// Makes some integer variables arbitrary, and then assumes their first values, in ways that no rewriting sees through.
fn pins(program: &str, random: &mut Rng) -> String {
    let mut names: Vec<&str> = program
        .lines()
        .filter_map(|line| line.strip_prefix("static ")?.split_once("_t g_"))
        .filter(|(kind, _)| !kind.contains("const"))
        .filter_map(|(_, rest)| {
            rest.split_once(" = ").map(|parts| parts.0).filter(|name| !name.contains('['))
        })
        .collect();
    random.shuffle(&mut names);
    let pin = |number: &&str| {
        let conditions = ["v >= c && v <= c", "(v ^ c) < 1", "v + 1ull - c == 1", "!(v & ~c) && !(c & ~v)"];
        format!(
            "{{ __typeof__(g_{number}) any; cinch_any(any); unsigned long long v = any, c = g_{number}; cinch_assume({}); g_{number} = any; }}\n",
            conditions[random.usize(..conditions.len())]
        )
    };
    names.iter().take(3).map(pin).collect()
}

/// Absent if the program does not end soon.
fn native_checksum(source: &Path, data_model: &str) -> Option<String> {
    let binary = source.with_extension("");
    let width = if data_model == "ILP32" { "-m32" } else { "-m64" };
    succeed(Command::new("gcc").args(["-w", "-DNATIVE", HEADERS, width]).arg(source).arg("-o").arg(&binary));
    let output = Command::new("timeout").arg(NATIVE_SECONDS).arg(binary).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

/// The file, and the line of the assertion that must fail.
fn generate(folder: &Path, seed: u64, values: Values) -> (PathBuf, u64) {
    let mut random = Rng::with_seed(seed);
    let functions = format!("{}", random.u32(2..=if values == Values::Pinned { 4 } else { 5 }));
    let program = succeed(Command::new("csmith").current_dir(folder).args([
        "--no-argc",
        "--max-funcs",
        &functions,
        "--seed",
        &seed.to_string(),
    ]));
    let is_pinned = values == Values::Pinned;
    let text = format!(
        "#define PINNED {}\n{PROLOGUE}{program}#undef main\n#ifdef NATIVE\nint main(void) {{ compute(); printf(\"%uu\", checksum); }}\n\
         #else\n#include <cinch.h>\nstatic void run(void) {{\n{}compute();\n}}\n\
         void holds(void) {{ run(); cinch_assert(checksum == EXPECTED); }}\nvoid fails(void) {{ run(); cinch_assert(checksum != EXPECTED); }}\n#endif\n",
        u8::from(is_pinned),
        if is_pinned { pins(&program, &mut random) } else { String::new() },
    );
    let file = folder.join(format!("csmith-{}{seed}.c", if is_pinned { "pinned-" } else { "" }));
    std::fs::write(&file, &text).unwrap();
    (file, text.lines().count() as u64 - 1)
}

/// `runs_of` gives the data models, engines and work for a seed.
fn compare(values: Values, runs_of: impl Fn(u64) -> Vec<(&'static str, &'static str, f64)>) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds(if values == Values::Pinned { 6 } else { 2 }) {
        let folder = tempfile::tempdir().unwrap();
        let (file, failing_line) = generate(folder.path(), seed, values);
        for (data_model, engine, work) in runs_of(seed) {
            let Some(checksum) = native_checksum(&file, data_model) else {
                tally.count("programs that run too long");
                break;
            };
            tally.count(format!("programs in {data_model}"));
            if (values, data_model) == (Values::Concrete, "LP64") {
                compiled::compare(
                    &file,
                    &[HEADERS, &format!("-DEXPECTED={checksum}")],
                    &["holds", "fails"],
                    1,
                    &mut tally,
                );
            }
            let flags = format!(
                "{HEADERS} -DEXPECTED={checksum} --data-model={data_model} --engine={engine} --max-work={work}"
            );
            let words: Vec<&str> = flags.split(' ').chain(["--entry=fails,holds"]).collect();
            for (name, report) in check_entries(&file, &words) {
                let is_right = match name.as_str() {
                    "holds" => report["verdict"] == "safe" && report["warnings"][0].is_null(),
                    _ => violation_in(&report) == Some(("assertion", failing_line)),
                };
                tally.judge(engine, &report, is_right, &file, &flags);
            }
        }
    }
    tally
}

#[test]
fn concrete() {
    compare(Values::Concrete, |_| vec![("LP64", "auto", 3e9), ("ILP32", "auto", 3e9)])
        .finish(&["auto: safe", "auto: unsafe"]);
}

#[test]
fn pinned() {
    let runs_of = |seed| {
        let (round, engine) = (seed as usize / ENGINES.len(), ENGINES[seed as usize % ENGINES.len()]);
        vec![(["LP64", "ILP32"][round % 2], engine, if engine == "fuzz" { 2e7 } else { 1e8 })]
    };
    compare(Values::Pinned, runs_of).finish(&["symex: safe", "symex: unsafe", "bmc: safe", "bmc: unsafe"]);
}
