//! Prints the IR of a program: `translate [--ilp32] [--check] FILE... [-- CLANG_ARGUMENT...]`.
//!
//! With `--check` it prints nothing, but verifies the IR and reads its text back.

use std::error::Error;
use std::io::Write;
use std::process::ExitCode;

use cinch_front::Options;
use cinch_ir::DataModel;

fn run() -> Result<(), Box<dyn Error>> {
    let (mut options, mut paths, mut only_check) = (Options::default(), Vec::new(), false);
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("--ilp32") => options.data_model = Some(DataModel::Ilp32),
            Some("--check") => only_check = true,
            Some("--") => options.clang_arguments.extend(&mut arguments),
            _ => paths.push(argument.into()),
        }
    }
    let module = cinch_front::translate(&paths, &options)?;
    let text = module.to_string();
    if !only_check {
        std::io::stdout().write_all(text.as_bytes())?;
    } else if cinch_ir::parse(&text)? != module {
        return Err("the text reads back as another module".into());
    }
    Ok(cinch_ir::verify(&module)?)
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
