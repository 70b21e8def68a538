//! Runs the user's clang, so that its LLVM text tells the whole truth about a C file.
//!
//! One run is usually enough. Where clang rejects an extension of CBMC, folds a fault away or loses a bound, the file
//! is preprocessed, edited and compiled again (`compile`). Nothing here knows of other files, or of the IR of this one.

mod advice;
mod ast;
mod casts;
mod cbmc;
mod clock;
mod compile;
mod conversions;
mod discarded;
mod error;
pub mod file;
mod flags;
mod folded;
mod headers;
mod ignored;
mod initializers;
mod locate;
mod members;
pub mod messages;
mod openmp;
mod options;
mod process;
mod review;
mod silencers;
pub mod sizes;
mod source;

use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;

use cinch_ir::DataModel;
use cinch_llvm::lower::va_arg_definition;

pub use cbmc::DEFINITION as CBMC_DEFINITION;
pub use cbmc::pragmas::enabled_kinds;
pub use clock::Clock;
pub use discarded::{Diagnostic, Effect, Variable};
pub use error::Error;
pub use headers::{CINCH_H, harness_headers};
pub use options::Options;
pub use source::{Source, as_operand};

use flags::Build;
use headers::Headers;

const OLDEST_VERSION: u32 = 14;

const DISASSEMBLY: &str = "-S -emit-llvm -o - -Xclang -disable-llvm-passes -fno-discard-value-names \
    -fno-color-diagnostics -fno-crash-diagnostics -x ir";

pub struct Clang {
    program: PathBuf,
    options: Options,
    headers: Headers,
}

/// What clang has printed, and its messages.
type Outcome = Result<(String, String), Error>;

impl Clang {
    /// Starts no process. It writes cinch's headers now, so that no later step takes them for files that are changing.
    pub fn find(options: Options) -> Result<Self, Error> {
        let program = locate::locate(options.program.as_deref())?;
        Ok(Self { program, headers: Headers::install(&options)?, options })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The major version, if clang states one. An old clang is an error.
    pub fn version(&self) -> Result<Option<u32>, Error> {
        let mut query = Command::new(&self.program);
        query.arg("--version");
        self.recent_version(&process::run(query, None, &self.options.interrupt)?.text)
    }

    /// Changes when the compiler does.
    pub fn identity(&self) -> impl Hash + use<> {
        let installed =
            fs::metadata(&self.program).map(|metadata| (metadata.len(), metadata.modified().ok()));
        (fs::canonicalize(&self.program).ok(), installed.ok())
    }

    /// The text as the file's own build preprocesses it, and clang's messages.
    pub fn preprocess(&self, source: &Source, flags: &[&str]) -> Outcome {
        let run = |source: &Source| {
            let mut command = self.command(source);
            let input = source.add_to(command.args(self.build(source).flags_to_preprocess()).args(flags));
            self.run(command, input, &source.path, source.data_model)
        };
        let outcome = run(source);
        self.headers.standing_in(source, errors_of(&outcome)).map_or(outcome, |source| run(&source))
    }

    /// Preprocesses a file after `civlc.cvh`.
    pub fn preprocess_civl(&self, source: &Source) -> Result<String, Error> {
        let mut source = source.clone();
        source.flags.extend(["-D_CIVL".into(), "-include".into(), self.headers.civl_prelude().into()]);
        Ok(self.preprocess(&source, &[])?.0)
    }

    fn build(&self, source: &Source) -> Build {
        Build::new(source.flags.iter().chain(&self.options.arguments))
    }

    /// Lacks what to do, and the input.
    fn command(&self, source: &Source) -> Command {
        let mut command = Command::new(&self.program);
        if source.data_model == DataModel::Ilp32 {
            command.arg("-m32");
        }
        command.arg("-include").arg(self.headers.prelude()).args(self.build(source).own_flags());
        command.arg("-idirafter").arg(self.headers.directory()).arg(va_arg_definition());
        command
    }

    pub fn disassemble(&self, path: &Path, bitcode: &[u8]) -> Result<String, Error> {
        let run = |triple: Option<&str>| {
            let mut command = Command::new(&self.program);
            command.args(DISASSEMBLY.split(' ')).args(triple.map(|triple| format!("--target={triple}")));
            // By its name, clang could take it for a response file.
            command.arg("-");
            self.run(command, Some(bitcode), path, DataModel::Lp64)
        };
        let (text, output) = run(None)?;
        // clang replaces the module's target with its own, and does not say what the old one was.
        if messages::parse(&output).any(|message| message.flag == Some("override-module")) {
            let triple =
                embedded_triple(bitcode).ok_or_else(|| Error::ForeignBitcode { path: path.into() })?;
            return Ok(run(Some(&triple))?.0);
        }
        Ok(text)
    }

    fn run(&self, command: Command, input: Option<&[u8]>, path: &Path, data_model: DataModel) -> Outcome {
        let output = self.run_to_its_end(command, input, path)?;
        if output.status.success() {
            return Ok((output.text, output.messages));
        }
        // An old clang may have failed on a flag, which says nothing about the file.
        if messages::errors(&output.messages).all(|error| error.location.is_none()) {
            self.version()?;
        }
        let (path, mut diagnostics) = (path.to_owned(), messages::without_warnings(&output.messages));
        if diagnostics.is_empty() {
            diagnostics = format!("{} ended with {}", self.program.display(), output.status);
        }
        if data_model == DataModel::Ilp32 && advice::lacks_system_header(&diagnostics) {
            return Err(Error::Missing32BitHeaders { path, diagnostics });
        }
        if let Some(explanation) = advice::explanation(&diagnostics) {
            diagnostics += &format!("\nnote: {explanation}");
        }
        Err(Error::Compile { path, diagnostics })
    }

    fn run_to_its_end(
        &self,
        command: Command,
        input: Option<&[u8]>,
        path: &Path,
    ) -> Result<process::Output, Error> {
        let output = self.options.clock.during(|| process::run(command, input, &self.options.interrupt))?;
        // Callers go on without what does not compile, which any other status does not show.
        match output.status.code() {
            Some(0 | 1) => Ok(output),
            _ => Err(Error::Died { clang: self.program.clone(), path: path.into(), status: output.status }),
        }
    }

    /// `identity` is what `--version` prints, or the end of LLVM text.
    fn recent_version(&self, identity: &str) -> Result<Option<u32>, Error> {
        let stated = identity.rsplit_once("clang version ");
        match stated.and_then(|(_, rest)| rest.split('.').next()?.parse().ok()) {
            Some(version) if version < OLDEST_VERSION => {
                Err(Error::TooOld { clang: self.program.clone(), version })
            }
            version => Ok(version),
        }
    }
}

fn errors_of<T>(outcome: &Result<T, Error>) -> &str {
    outcome.as_ref().err().map_or("", Error::diagnostics)
}

/// The symbol table at the end of a bitcode file spells out the producer and then the target.
fn embedded_triple(bitcode: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bitcode);
    let architectures = ["x86_64-", "i386-", "i486-", "i586-", "i686-", "aarch64-", "armv7-"];
    let (_, architecture) = architectures.iter().filter_map(|name| Some((text.find(name)?, name))).min()?;
    Some(format!("{architecture}unknown-linux-gnu"))
}
