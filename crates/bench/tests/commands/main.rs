//! The subcommands from outside, on made-up collections and a fake verifier.
//!
//! With `bench` as its first argument this program acts as `cinch bench`, so that a test can kill it.

mod compare;
mod corpus;
mod limits;
mod resume;
mod support;

use std::process::ExitCode;

use clap::Parser;
use libtest_mimic::Trial;

#[derive(Parser)]
enum Cinch {
    Bench(cinch_bench::Arguments),
}

fn main() -> ExitCode {
    if std::env::args().nth(1).as_deref() == Some("bench") {
        let Cinch::Bench(arguments) = Cinch::parse();
        let result = cinch_bench::bench(&arguments).map(|text| print!("{text}"));
        return result.inspect_err(|error| eprintln!("error: {error}")).map_or(2, |()| 0).into();
    }
    let tests = [corpus::TESTS, limits::TESTS, resume::TESTS, compare::TESTS].concat();
    let trial = |(name, test): support::Test| {
        Trial::test(name, move || {
            test(&support::Folder::new());
            Ok(())
        })
    };
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests.into_iter().map(trial).collect())
        .exit_code()
}
