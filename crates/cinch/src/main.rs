//! The `cinch` command.

mod arguments;
mod check;
mod error;
mod load;
mod memory;
mod plan;
mod progress;
mod property;
mod recipe;
mod replay;
mod runtime;
mod show;
mod supervisor;
mod task_file;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use cinch_report::{Colour, Remark, Report};
use clap::Parser;

use arguments::{Arguments, Command, FailOn, Format};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && arguments::ask_for_json(std::env::args_os()) => {
            let message = error.render().to_string();
            let reason = Remark::new("usage", message.trim_start_matches("error: ").trim_end());
            return ExitCode::from(print(&Report::error(reason), Format::Json));
        }
        Err(error) => error.exit(),
    };
    ExitCode::from(match arguments.command {
        Command::Check(arguments) => {
            let report = check::check(&arguments).unwrap_or_else(|error| error.report());
            let exit_code = print(&report, arguments.format);
            if arguments.stats {
                let _ = std::io::stderr().write_all(report.times_text().as_bytes());
            }
            match exit_code {
                3 if arguments.fail_on == FailOn::Unsafe => 0,
                code => code,
            }
        }
        Command::Replay(arguments) => match replay::replay(&arguments, colour_for(&std::io::stdout())) {
            Ok(()) => 0,
            Err(error) => print(&error.report(), Format::Human),
        },
        Command::Bench(arguments) => match cinch_bench::bench(&arguments) {
            Ok(text) => write_out(&text, 0),
            Err(error) => print(&Report::error(Remark::new("bench", error.to_string())), Format::Human),
        },
        Command::Header => write_out(cinch_front::CINCH_H, 0),
        Command::Show(arguments) => match show::show(&arguments, colour_for(&std::io::stdout())) {
            Ok(text) => write_out(&text, 0),
            Err(error) => print(&error.report(), Format::Human),
        },
    })
}

/// Prints the report, and returns the exit code.
fn print(report: &Report, format: Format) -> u8 {
    match format {
        Format::Json => write_out(&report.to_json(), report.exit_code()),
        Format::Human if report.is_error() => {
            let _ = std::io::stderr().write_all(report.to_text(colour_for(&std::io::stderr())).as_bytes());
            report.exit_code()
        }
        Format::Human => write_out(&report.to_text(colour_for(&std::io::stdout())), report.exit_code()),
    }
}

/// A reader that has gone away changes no verdict, but output that was lost is an error.
fn write_out(text: &str, exit_code: u8) -> u8 {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            print(&error::Error::Output(error).report(), Format::Human)
        }
        _ => exit_code,
    }
}

fn colour_for(stream: &impl IsTerminal) -> Colour {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    if stream.is_terminal() && !is_refused { Colour::Styled } else { Colour::Plain }
}
