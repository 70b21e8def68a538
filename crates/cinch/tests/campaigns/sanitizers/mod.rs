//! Generated programs run natively on all their inputs, under AddressSanitizer, UndefinedBehaviorSanitizer and
//! LeakSanitizer. On the inputs that pass, cinch must not find a violation; with one more, it must not find a proof.

mod generator;

use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use crate::{ENGINES, Tally, check_entries, compiled, seeds, succeed, violation_in};
use generator::Generator;

const INPUTS: usize = 16;
/// Programs share a file, and so the cost of the compilers.
const BATCH: usize = 20;
const PRELUDE: &str = include_str!("prelude.c");

/// The result, or the kind of violation.
type Outcome = Result<u32, &'static str>;

fn kind_in(report: &str) -> &'static str {
    let signs = [
        ("reach_error", "assertion"),
        ("division by zero", "division-by-zero"),
        ("shift exponent", "shift"),
        ("be represented", "overflow"),
        ("outside the range", "overflow"),
        ("detected memory leaks", "memory-leak"),
        ("double-free", "invalid-free"),
        ("attempting free", "invalid-free"),
        ("out of bounds for type", "invalid-deref"),
        ("AddressSanitizer", "invalid-deref"),
    ];
    signs.iter().find(|sign| report.contains(sign.0)).unwrap_or_else(|| panic!("no known report: {report}")).1
}

fn compile(folder: &Path, arguments: &[&str]) {
    let flags = "-w -fno-builtin -fsanitize=address,signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow,array-bounds \
        -fno-sanitize-recover=all";
    succeed(Command::new("clang").current_dir(folder).args(flags.split_whitespace()).args(arguments));
}

/// For each program, the outcome of each input.
fn run_natively(folder: &Path, programs: &str, seeds: &[u64]) -> Vec<Vec<Outcome>> {
    let list: String = seeds.iter().map(|seed| format!("program_{seed}, ")).collect();
    std::fs::write(
        folder.join("native.c"),
        format!("{programs}unsigned (*const programs[])(int) = {{{list}0}};\n"),
    )
    .unwrap();
    compile(folder, &["native.c", "driver.o", "-o", "native"]);
    let output = succeed(
        Command::new(folder.join("native"))
            .arg(INPUTS.to_string())
            .env("ASAN_OPTIONS", "symbolize=0:detect_stack_use_after_return=1:print_legend=0")
            .env("LSAN_OPTIONS", "use_stacks=0:use_registers=0"),
    );
    let outcome = |line: &str| match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["0", result, _] => Ok(result.parse().unwrap()),
        _ => Err(kind_in(line)),
    };
    output.lines().map(outcome).collect::<Vec<_>>().chunks(INPUTS).map(<[Outcome]>::to_vec).collect()
}

/// The entries `holds_SEED` and `fails_SEED`, and the kind of violation of the second.
fn harnesses(seed: u64, outcomes: &[Outcome]) -> (String, &'static str) {
    let mut random = Rng::with_seed(!seed);
    let (passing, failing): (Vec<usize>, Vec<usize>) =
        (0..INPUTS).partition(|&input| outcomes[input].is_ok());
    let results: Vec<u32> = outcomes.iter().map(|outcome| outcome.unwrap_or(0)).collect();
    let entry = |name: &str, excluded: &[usize], results: Option<&[u32]>| {
        let exclusions: String = excluded.iter().map(|input| format!(" && input != {input}")).collect();
        let call = match results {
            Some(results) => {
                let list: String = results.iter().map(|result| format!("{result}u, ")).collect();
                format!(
                    "static const unsigned results[] = {{{list}}}; if (program_{seed}(input) != results[input]) reach_error();"
                )
            }
            None => format!("program_{seed}(input);"),
        };
        format!(
            "void {name}_{seed}(int input) {{ if (input >= 0 && input < {INPUTS}{exclusions}) {{ {call} }} }}\n"
        )
    };
    // No prover could follow the exact results.
    let holds = entry("holds", &failing, random.bool().then_some(&results));
    let (fails, kind) = match random.choice(&failing) {
        Some(&chosen) => {
            let others: Vec<usize> = failing.iter().copied().filter(|&input| input != chosen).collect();
            (entry("fails", &others, None), outcomes[chosen].unwrap_err())
        }
        None => {
            let mut spoilt = results.clone();
            spoilt[*random.choice(&passing).unwrap()] ^= 1 << random.u32(..32);
            (entry("fails", &[], Some(&spoilt)), "assertion")
        }
    };
    (holds + &fails, kind)
}

/// The fuzzer never ends on a correct program, nor need a prover.
fn work_per_entry(engine: &str) -> usize {
    match engine {
        "fuzz" => 1_000_000,
        "induction" => 2_000_000,
        "absint" | "bmc" | "shapes" => 3_000_000,
        _ => 30_000_000,
    }
}

fn compare(folder: &Path, seeds: &[u64], tally: &mut Tally) {
    let programs: Vec<String> = seeds.iter().map(|&seed| Generator::program(seed)).collect();
    let text = PRELUDE.to_owned() + &programs.concat();
    let outcomes = run_natively(folder, &text, seeds);
    let (entries, kinds): (String, Vec<&str>) =
        seeds.iter().zip(&outcomes).map(|(&seed, outcomes)| harnesses(seed, outcomes)).unzip();
    kinds.iter().for_each(|kind| tally.count(format!("programs with {kind}")));
    let file = folder.join(format!("sanitizers-{}.c", seeds[0]));
    std::fs::write(&file, text + &entries).unwrap();
    compiled::compare(&file, &[], &["fails_*", "holds_*"], INPUTS as i64, tally);
    for (engine, slicing) in
        ENGINES.into_iter().flat_map(|engine| [(engine, "--slice"), (engine, "--no-slice")])
    {
        let work = 2 * seeds.len() * work_per_entry(engine);
        let flags = format!("--engine={engine} {slicing} --max-work={work}");
        let words: Vec<&str> = flags.split(' ').chain(["--entry=fails_*,holds_*"]).collect();
        for (name, report) in check_entries(&file, &words) {
            let (role, seed) = name.split_once('_').unwrap();
            let position = (seed.parse::<u64>().unwrap() - seeds[0]) as usize;
            let found = violation_in(&report).map(|violation| violation.0);
            // LeakSanitizer looks only at the end, which a later fault keeps the run from reaching.
            let is_earlier_leak = found == Some("memory-leak") && programs[position].contains("may leak");
            let is_right = match role {
                "holds" => report["verdict"] == "safe",
                _ => found == Some(kinds[position]) || is_earlier_leak,
            };
            tally.judge(engine, &report, is_right, &file, &format!("{flags} (natively {})", kinds[position]));
        }
    }
}

#[test]
fn every_engine_agrees() {
    let (folder, mut tally) = (tempfile::tempdir().unwrap(), Tally::default());
    std::fs::write(folder.path().join("driver.c"), include_str!("driver.c")).unwrap();
    compile(folder.path(), &["-c", "driver.c"]);
    for batch in seeds(2 * BATCH as u64).collect::<Vec<_>>().chunks(BATCH) {
        compare(folder.path(), batch, &mut tally);
    }
    tally.finish(&[
        "symex: safe",
        "symex: unsafe",
        "bmc: safe",
        "bmc: unsafe",
        "fuzz: unsafe",
        "induction: safe",
        "shapes: safe",
    ]);
}
