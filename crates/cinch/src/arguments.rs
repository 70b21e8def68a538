//! The command line. Scripts depend on these names and values.

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cinch_clients::{Correction, Precondition};
use cinch_engines::Engines;
use cinch_ir::Kind;
use cinch_verdict::Method;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use itertools::chain;

const EXAMPLES: &str = "Examples:
  cinch check main.c list.c        Verify a program
  cinch check                      Verify the harnesses in cinch.toml
  cinch explain memory-leak        Learn what a violation means
  cinch test main.c                Write tests for its branches";
const CHECK_EXAMPLES: &str = "Examples:
  cinch check main.c list.c -I include -DNDEBUG
  cinch check parser.c --entry parse_header --out evidence
  cinch check -p build --api list.h --format sarif > cinch.sarif
  cinch check task.yml --property valid-memsafety

Exit status: 0 safe, 1 unsafe, 2 error, 3 unknown.";
const TEST_EXAMPLES: &str = "Examples:
  cinch test main.c --out tests && sh tests/run-tests.sh
  cinch test task.c --property coverage-error-call.prp --data-model ILP32

Exit status: 0 done, 2 error, 3 no test was found.";
const REPLAY_EXAMPLES: &str = "Example:
  cinch check list.c --format json > report.json; cinch replay report.json --changes

Exit status: 0 if the violation happened again, else 2.";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Proves that C code has no memory error, leak, overflow, failed assertion, data race or deadlock, or shows one.
#[derive(Parser)]
#[command(name = "cinch", version, args_override_self = true, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Verify one program in C or CIVL-C, on every input and under every schedule of its threads
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Box<CheckArguments>),
    /// Join the reports of the shards of one check
    #[command(after_help = "Example:\n  cinch merge shard-*.json --out evidence")]
    Merge(MergeArguments),
    /// Print a cinch.toml for the proofs of another tool
    #[command(after_help = "Example:\n  cinch import cbmc test/cbmc/proofs > cinch.toml")]
    Import {
        tool: Tool,
        /// Where the proofs are, at any depth
        folder: PathBuf,
    },
    /// Write tests that take the program's branches, or one that reaches its error
    #[command(after_help = TEST_EXAMPLES)]
    Test(TestArguments),
    /// Run a reported violation again, and print the state at each step
    #[command(after_help = REPLAY_EXAMPLES)]
    Replay(ReplayArguments),
    /// Print a program's functions, control flow and allocation sites, or its IR, or its slice
    #[command(after_help = "Example:\n  cinch show --slice main.c --check assertion")]
    Show(ShowArguments),
    /// Say what a kind of violation means, with an example, or list the kinds
    Explain {
        #[arg(value_parser = kinds())]
        kind: Option<Kind>,
    },
    /// Try clang, the C headers and the sanitizers
    Doctor,
    /// Print the script that completes cinch's commands in a shell
    #[command(
        after_help = "Example:\n  cinch completions bash > ~/.local/share/bash-completion/completions/cinch"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the man page of cinch, or of one command
    #[command(after_help = "Example:\n  cinch man check | man -l -")]
    Man { command: Option<String> },
    /// Print cinch.h, to compile a harness without cinch
    Header,
    /// Build a corpus, run it under several configurations, and compare them
    Bench(cinch_bench::Arguments),
}

/// What the program is, and what it means.
#[derive(Args)]
pub struct ProgramArguments {
    /// C (.c, .i), CIVL-C (.cvl) or LLVM (.ll, .bc) files to link, or one SV-COMP task (.yml)
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Take files and flags from a compile_commands.json, or from the one in this folder
    #[arg(short = 'p', value_name = "PATH", help_heading = "Compiling")]
    pub project: Option<PathBuf>,

    #[command(flatten)]
    pub macros: Macros,
    /// Search DIR for headers
    #[arg(short = 'I', value_name = "DIR", help_heading = "Compiling")]
    pub include: Vec<PathBuf>,
    /// The C standard, such as c99 or gnu17
    #[arg(long, help_heading = "Compiling")]
    pub std: Option<String>,
    /// The sizes of long and of pointers [default: LP64]
    #[arg(long, ignore_case = true, help_heading = "Compiling")]
    pub data_model: Option<DataModel>,
    /// Link this file first; what it defines replaces what the other files do
    #[arg(long, value_name = "FILE", conflicts_with = "project", help_heading = "Compiling")]
    pub stub_sources: Vec<PathBuf>,
    /// Let a file use the static functions and variables of another
    #[arg(long, conflicts_with = "project", help_heading = "Compiling")]
    pub export_static: bool,
    /// More arguments for clang
    #[arg(last = true, value_name = "CLANG_ARGS")]
    pub clang_arguments: Vec<OsString>,

    /// The functions to start in, by name or with * and ? [default: main, else LLVMFuzzerTestOneInput]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "What to check")]
    pub entry: Vec<String>,
    /// Treat these functions as having no body
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "What to check")]
    pub remove_body: Vec<String>,
    /// Check only these kinds of violation, such as assertion, data-race or deadlock
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kind, conflicts_with = "property", help_heading = "What to check")]
    pub check: Vec<Kind>,
    /// Do not check these kinds
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kind, help_heading = "What to check")]
    pub no_check: Vec<Kind>,
    /// One SV-COMP property, by name (such as valid-memsafety or no-data-race) or as a .prp file
    #[arg(long, help_heading = "What to check")]
    pub property: Option<PathBuf>,
    /// Let every allocation, and every start of a thread, fail [default: all but a harness's own]
    #[arg(long, overrides_with = "no_malloc_may_fail", help_heading = "What to check")]
    pub malloc_may_fail: bool,
    /// Take allocation, and starting a thread, to succeed
    #[arg(long, overrides_with = "malloc_may_fail", help_heading = "What to check")]
    pub no_malloc_may_fail: bool,
    /// Accept these functions without a body, by name or with * and ?: any result, and no callback
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "What to check")]
    pub stub: Vec<String>,
    /// Report a call of any other function without a body as an assertion
    #[arg(long, help_heading = "What to check")]
    pub require_bodies: bool,
    /// Start every variable of static storage that is not const with any value
    #[arg(long, help_heading = "What to check")]
    pub nondet_static: bool,
    /// The size of each thread's stack [default: 8388608]
    #[arg(long, value_name = "BYTES", help_heading = "What to check")]
    pub stack_size: Option<NonZeroU64>,
    /// Require the size of each allocation to be right for any value of sizeof [default for CIVL-C]
    #[arg(long, help_heading = "What to check")]
    pub portable_sizes: bool,
    /// Fix a CIVL-C $input
    #[arg(long, value_name = "NAME=VALUE", value_parser = binding, help_heading = "What to check")]
    pub input: Vec<(String, String)>,
    /// Whether a new object can have the address of one that has ended [default: reuse, where a proof depends on it]
    #[arg(long, value_name = "MODEL", help_heading = "What to check")]
    pub memory_model: Option<MemoryModel>,
    /// Give up on a path after N iterations of a loop or N nested calls of a function
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub unwind: Option<u32>,

    /// Assume these functions' preconditions at their calls, and ignore the contracts that no option names
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Contracts")]
    pub enforce_contract: Vec<String>,
    /// Use these functions' contracts without a proof
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Contracts")]
    pub use_contract: Vec<String>,
    /// Ignore the contracts of the functions that no option names
    #[arg(long, help_heading = "Contracts")]
    pub no_function_contracts: bool,
    /// Ignore the contracts of loops
    #[arg(long, help_heading = "Contracts")]
    pub no_loop_contracts: bool,
}

#[derive(Args)]
pub struct ShowArguments {
    #[command(flatten)]
    pub program: ProgramArguments,

    /// Print the source, with the lines that the slice drops dimmed
    #[arg(long, help_heading = "Output")]
    pub slice: bool,
    /// Print the IR, of the slice if --slice is given
    #[arg(long, help_heading = "Output")]
    pub ir: bool,
    /// Print the control flow as a graph for Graphviz
    #[arg(long, conflicts_with_all = ["slice", "ir"], help_heading = "Output")]
    pub dot: bool,
    /// Check the entries, and print what was inferred about them as contracts
    #[arg(long, conflicts_with_all = ["slice", "ir", "dot"], help_heading = "Output")]
    pub contracts: bool,
    /// With --contracts, take the functions that this header declares
    #[arg(long, value_name = "HEADER", requires = "contracts", help_heading = "Output")]
    pub api: Vec<PathBuf>,
    /// With --contracts, the time for the check
    #[arg(long, value_name = "S", value_parser = seconds, requires = "contracts", help_heading = "Output")]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
pub struct ReplayArguments {
    /// What `cinch check --format json` printed
    #[arg(value_name = "REPORT")]
    pub report: PathBuf,
    /// Arguments for clang, in place of the report's
    #[arg(last = true, value_name = "CLANG_ARGS")]
    pub clang_arguments: Vec<OsString>,

    /// Which of the report's violations to run [default: 1]
    #[arg(long, value_name = "N")]
    pub violation: Option<NonZeroUsize>,
    /// Choose among the violations found from this function
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// Print the last N steps
    #[arg(long, value_name = "N", default_value = "100", overrides_with = "all")]
    pub last: NonZeroUsize,
    /// Print every step
    #[arg(long, overrides_with = "last")]
    pub all: bool,
    /// Print only what each step changed, and the state at the end
    #[arg(long)]
    pub changes: bool,
    /// Seconds in which the run must reach the violation
    #[arg(long, value_name = "S", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
}

#[derive(Args)]
pub struct CheckArguments {
    #[command(flatten)]
    pub program: ProgramArguments,

    /// Check each function that this header declares, as any legal client can call it
    #[arg(long, value_name = "HEADER", conflicts_with = "property", help_heading = "Libraries")]
    pub api: Vec<PathBuf>,
    /// Accept a precondition, such as 'vector_get: index < vector_size(vector)'
    #[arg(long, value_name = "FUNCTION: CONDITION", help_heading = "Libraries")]
    pub requires: Vec<Precondition>,
    /// Say what a parameter is, such as 'encode.out: buffer(2 * length)'
    #[arg(long, value_name = "FUNCTION.NAME: ROLE", help_heading = "Libraries")]
    pub parameter: Vec<Correction>,
    /// Add every precondition that is found to the project file, for review
    #[arg(long, help_heading = "Libraries")]
    pub accept_preconditions: bool,
    /// Search again what an earlier run has settled
    #[arg(long, help_heading = "Libraries")]
    pub no_reuse: bool,

    /// Check only share I of N of the entries or harnesses; `cinch merge` joins the reports
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = "Project")]
    pub shard: Option<Shard>,
    /// The project file [default, with no FILE and no -p: the nearest cinch.toml]
    #[arg(long, value_name = "FILE", help_heading = "Project")]
    pub config: Option<PathBuf>,
    /// Check only these harnesses of the project file
    #[arg(long, value_name = "NAME", help_heading = "Project")]
    pub harness: Vec<String>,
    /// Go on past the violations that this file lists
    #[arg(long, value_name = "FILE", help_heading = "Project")]
    pub baseline: Option<PathBuf>,
    /// Add every violation that is found to the baseline; implies --keep-going
    #[arg(long, help_heading = "Project")]
    pub update_baseline: bool,

    /// Seconds for the whole run [default: 60]
    #[arg(long, value_name = "S", value_parser = seconds, help_heading = "Limits")]
    pub timeout: Option<Duration>,
    /// Units of work for the search, some 1e8 to a second, which give the same result under any load; implies --jobs 1
    #[arg(long, value_name = "N", value_parser = work, help_heading = "Limits")]
    pub max_work: Option<u64>,
    /// Megabytes for the whole run [default: half of the machine's]
    #[arg(long, value_name = "MB", help_heading = "Limits")]
    pub memory: Option<NonZeroU64>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub jobs: Option<NonZeroUsize>,

    /// The method of search
    #[arg(long, default_value = "auto", value_parser = engines(), help_heading = "Search")]
    pub engine: Engines,
    /// Search only what the checks depend on [default]
    #[arg(long, overrides_with = "no_slice", help_heading = "Search")]
    pub slice: bool,
    /// Search the whole program
    #[arg(long, overrides_with = "slice", help_heading = "Search")]
    pub no_slice: bool,
    /// Seeds the random choices of the search
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Search")]
    pub seed: u64,
    /// Start the fuzzer from the files in DIR, as libFuzzer does; DIR is only read
    #[arg(long, value_name = "DIR", help_heading = "Search")]
    pub corpus: Vec<PathBuf>,
    /// Give the fuzzer the tokens of a libFuzzer or AFL dictionary
    #[arg(long, value_name = "FILE", help_heading = "Search")]
    pub dict: Vec<PathBuf>,
    /// Report every distinct violation, not only the first
    #[arg(long, help_heading = "Search")]
    pub keep_going: bool,
    /// Print the state after each step of the search to standard error; implies --engine symex, --no-slice and --jobs 1
    #[arg(long, help_heading = "Search")]
    pub show_states: bool,
    /// Explore a state again each time that it is reached, to measure what matching saves
    #[arg(long, hide = true)]
    pub no_matching: bool,
    /// Try every order of the threads' shared accesses, to measure what reduction saves
    #[arg(long, hide = true)]
    pub no_reduction: bool,
    /// Only run the corpus over and over, to measure compiled code on given inputs
    #[arg(long, hide = true)]
    pub no_mutation: bool,
    /// Make this engine panic, to test that the others go on
    #[arg(long, value_name = "ENGINE", value_parser = method, hide = true)]
    pub panic_in: Option<Method>,
    /// Write each query that reaches the SAT solver to DIR
    #[arg(long, value_name = "DIR", hide = true)]
    pub dump_queries: Option<PathBuf>,

    #[command(flatten)]
    pub output: OutputArguments,
}

#[derive(Args)]
pub struct OutputArguments {
    /// What goes to standard output
    #[arg(long, default_value = "human", help_heading = "Output")]
    pub format: Format,
    /// Write the evidence to DIR: the reports, a native reproducer, a witness and the fuzzer's corpus
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub out: Option<PathBuf>,
    /// Print where the time went to standard error
    #[arg(long, help_heading = "Output")]
    pub stats: bool,
    /// The mildest verdict that gives a non-zero exit status
    #[arg(long, value_name = "VERDICT", default_value = "unknown", help_heading = "Output")]
    pub fail_on: FailOn,
}

#[derive(Args)]
pub struct MergeArguments {
    /// What `cinch check --shard I/N --format json` printed, for each I
    #[arg(value_name = "REPORT", required = true)]
    pub reports: Vec<PathBuf>,

    #[command(flatten)]
    pub output: OutputArguments,
}

/// `index` counts from 1.
#[derive(Clone, Copy)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub fn share_of<T>(self, all: Vec<T>) -> Vec<T> {
        all.into_iter().skip(self.index - 1).step_by(self.count).collect()
    }
}

impl CheckArguments {
    /// The options may end in `--` and arguments for clang.
    pub fn of_words(files: &[PathBuf], options: &[OsString]) -> Result<Self, crate::error::Error> {
        let operand = |file: &PathBuf| {
            let is_like_an_option = file.as_os_str().as_encoded_bytes().starts_with(b"-");
            Path::new(if is_like_an_option { "." } else { "" }).join(file).into()
        };
        let words = chain!(
            ["cinch", "check"].map(OsString::from),
            files.iter().map(operand),
            options.iter().cloned()
        );
        match Arguments::try_parse_from(words)?.command {
            Command::Check(arguments) => Ok(*arguments),
            _ => unreachable!("the words start with that command"),
        }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Absent for every core.
    pub fn jobs(&self) -> Option<usize> {
        if self.show_states || self.max_work.is_some() { Some(1) } else { self.jobs.map(usize::from) }
    }
}

#[derive(Args)]
pub struct TestArguments {
    #[command(flatten)]
    pub program: ProgramArguments,

    /// What the tests are to reach, unless --property names a .prp file of Test-Comp
    #[arg(long, default_value = "branches")]
    pub goal: Goal,
    /// Where the tests go
    #[arg(long, value_name = "DIR", default_value = "cinch-tests")]
    pub out: PathBuf,
    /// Seeds the random choices of the search
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Seconds for the search
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds, help_heading = "Limits")]
    pub timeout: Duration,
    /// How many cores look for the error [default: all]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Tool {
    Cbmc,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Goal {
    Branches,
    Error,
}

/// The `-D` and `-U` options as clang takes them, in the user's order, since the last one wins.
pub struct Macros(pub Vec<OsString>);

impl Args for Macros {
    fn augment_args(command: clap::Command) -> clap::Command {
        let option = |id: &'static str, short| {
            let values = clap::value_parser!(OsString);
            clap::Arg::new(id)
                .short(short)
                .action(clap::ArgAction::Append)
                .value_parser(values)
                .help_heading("Compiling")
        };
        command
            .arg(option("-D", 'D').value_name("NAME[=VALUE]").help("Define a macro"))
            .arg(option("-U", 'U').value_name("NAME").help("Undefine a macro"))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Macros {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Vec::new();
        for flag in ["-D", "-U"] {
            let values = matches.get_many::<OsString>(flag).into_iter().flatten();
            for (index, value) in matches.indices_of(flag).into_iter().flatten().zip(values) {
                options.push((index, [OsString::from(flag), value.clone()]));
            }
        }
        options.sort();
        Ok(Self(options.into_iter().flat_map(|option| option.1).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|macros| *self = macros)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Deserialize)]
#[value(rename_all = "UPPER")]
#[serde(rename_all = "UPPERCASE")]
pub enum DataModel {
    Lp64,
    Ilp32,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MemoryModel {
    #[value(alias = "no-reuse-impls")]
    NoReuse,
    Reuse,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
    Sarif,
    Junit,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Unknown,
    Unsafe,
}

/// Unlike [`kind`], it tells a shell what to complete.
fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(Kind::name)).try_map(|name| kind(&name))
}

fn kind(name: &str) -> Result<Kind, String> {
    Kind::from_name(name).ok_or_else(|| format!("the kinds are {}", Kind::ALL.map(Kind::name).join(", ")))
}

fn engines() -> impl TypedValueParser<Value = Engines> {
    let names = cinch_engines::selectable_methods().into_iter().map(Method::name);
    PossibleValuesParser::new(["auto"].into_iter().chain(names))
        .map(|name| method(&name).map_or(Engines::All, Engines::Only))
}

fn method(name: &str) -> Result<Method, &'static str> {
    let mut all = cinch_engines::all_methods().into_iter();
    all.find(|method| method.name() == name).ok_or("there is no such engine")
}

fn binding(text: &str) -> Result<(String, String), String> {
    let parts = text.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
    let (name, value) = parts.ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parts =
        text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse::<u16>().ok()));
    let shard = parts.map(|(index, count)| Shard { index, count: count.into() });
    shard
        .filter(|shard| (1..=shard.count).contains(&shard.index))
        .ok_or("expected I/N, with I from 1 to N, such as 2/8")
}

fn work(text: &str) -> Result<u64, &'static str> {
    let units = text.parse::<f64>().ok().filter(|&units| units >= 1.0);
    units.map(|units| units as u64).ok_or("expected a number of at least 1, such as 5000000 or 2e9")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

/// Whether a command line that does not parse asks for JSON, in which its error must then come.
pub fn ask_for_json(arguments: impl Iterator<Item = OsString>) -> bool {
    let own: Vec<OsString> = arguments.take_while(|argument| argument != "--").collect();
    own.iter().any(|argument| argument == "--format=json")
        || own.windows(2).any(|pair| pair == ["--format", "json"])
}
