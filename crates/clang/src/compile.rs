//! The runs of clang that one C file takes.
//!
//! Most take one. A file of which that may not tell the whole truth is preprocessed as its own build would do
//! it, edited, and compiled again.

use std::process::Command;

use cinch_csyntax::{Edit, Location, Preprocessed};
use cinch_ir::{Kind, KindSet};
use cinch_llvm::library::{is_c_library, needs_prototype};

use crate::discarded::{Diagnostic, Effect};
use crate::error::Error;
use crate::headers;
use crate::messages::{self, Severity, quoted};
use crate::sizes::{self, Marks};
use crate::source::{self, Source};
use crate::{
    Clang, Outcome, ast, casts, cbmc, conversions, errors_of, initializers, members, review, silencers,
};

/// One file, and how it is given to clang.
struct Job {
    source: Source,
    marks: Option<Marks>,
    has_builtins: bool,
    /// The kinds that are asked for, or that a pragma turns on, among those that are off by default.
    strict: KindSet,
}

impl Job {
    /// Without builtins, an undeclared `malloc` would return an `int`, unlike under any real compiler.
    /// Says whether they were off and are needed.
    fn turn_builtins_on(&mut self, outcome: &Outcome) -> bool {
        let are_needed = match outcome {
            Ok((_, output)) => messages::warnings(output).iter().any(|warning| {
                warning.flag == "implicit-function-declaration"
                    && quoted(warning.text).next().is_some_and(needs_prototype)
            }),
            Err(error) => has_conflict_in_library(error.diagnostics()),
        };
        are_needed && !std::mem::replace(&mut self.has_builtins, true)
    }
}

/// Whether an error about a function of the library has a note, as one does that points to an implicit declaration.
fn has_conflict_in_library(errors: &str) -> bool {
    let is_library = |name| is_c_library(name) || needs_prototype(name);
    messages::parse(errors).zip(messages::parse(errors).skip(1)).any(|(error, next)| {
        (error.severity, next.severity) == (Severity::Error, Severity::Note)
            && quoted(error.text).next().is_some_and(is_library)
    })
}

impl Clang {
    /// The LLVM text of a C file, and what clang has left out of it.
    pub fn compile(&self, source: &Source, marks: Option<Marks>) -> Result<(String, Vec<Diagnostic>), Error> {
        let mut job = Job { source: source.clone(), marks, has_builtins: false, strict: self.options.strict };
        let (mut outcome, mut files) = self.compile_file(&job);
        while self.adapt(&mut job, &outcome)? {
            (outcome, files) = self.compile_file(&job);
        }
        let (text, diagnostics) = self.review(&mut job, outcome, files)?;
        self.recent_version(&text)?;
        Ok((text, diagnostics))
    }

    /// Changes the job if the outcome calls for it, and says whether it has.
    fn adapt(&self, job: &mut Job, outcome: &Outcome) -> Result<bool, Error> {
        let errors = errors_of(outcome);
        if let Some(source) = self.headers.standing_in(&job.source, errors) {
            job.source = source;
            return Ok(true);
        }
        let is_in_prelude = |at: Location| at.path.ends_with(headers::PRELUDE);
        if messages::parse(errors).filter_map(|message| message.location).any(is_in_prelude)
            && !job.source.owns_names()
        {
            let names = headers::prelude_names();
            let bare = self.preprocess(&job.source.owning(names.iter().copied()), &[])?.0;
            let own = cbmc::own_names::declared(&bare, &names);
            if !own.is_empty() {
                job.source = job.source.owning(own);
                return Ok(true);
            }
        }
        Ok(job.turn_builtins_on(outcome))
    }

    /// Also yields the text of all that clang read, unless that is unknown or of no use.
    fn compile_file(&self, job: &Job) -> (Outcome, Option<Vec<String>>) {
        let mut command = self.command_to_compile(job);
        let list = self.options.finds_discarded.then(tempfile::NamedTempFile::new).and_then(Result::ok);
        if let Some(list) = &list {
            command
                .args(["-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang"])
                .arg(list.path());
        }
        let source = &job.source;
        let input = source.add_to(&mut command);
        let outcome = self.run(command, input, &source.path, source.data_model);
        let flags = source.flags.iter().chain(&self.options.arguments);
        let definitions =
            flags.map(|flag| flag.to_string_lossy().into_owned()).filter(|flag| !flag.starts_with("-W"));
        let files = list.and_then(|list| review::read_headers(list.path()));
        (outcome, files.map(|files| files.into_iter().chain([source.text()]).chain(definitions).collect()))
    }

    fn compile_text(&self, job: &mut Job, text: &str) -> Outcome {
        let outcome = self.compile_text_once(job, text);
        if job.turn_builtins_on(&outcome) { self.compile_text_once(job, text) } else { outcome }
    }

    fn compile_text_once(&self, job: &Job, text: &str) -> Outcome {
        let (mut command, source) = (self.command_to_compile(job), &job.source);
        command.args(source.keeps_unused.then_some(source::KEEP_UNUSED)).args(["-x", "cpp-output", "-"]);
        self.run(command, Some(text.as_bytes()), &source.path, source.data_model)
    }

    /// Goes on from the first outcome, by way of the preprocessed text if that is called for.
    fn review(
        &self,
        job: &mut Job,
        mut outcome: Outcome,
        files: Option<Vec<String>>,
    ) -> Result<(String, Vec<Diagnostic>), Error> {
        let options = &self.options;
        let (llvm, output) = match &outcome {
            Ok((llvm, output)) => (llvm.as_str(), output.as_str()),
            Err(Error::Compile { .. }) => ("", ""),
            Err(_) => return outcome.map(|(llvm, _)| (llvm, Vec::new())),
        };
        let warnings = messages::warnings(output);
        let is_warned = warnings.iter().any(|warning| review::may_matter(warning, options));
        let is_harness =
            options.arguments.iter().chain(&job.source.flags).any(|flag| flag == cbmc::DEFINITION);
        let conflicts = cbmc::conflicts::names_in(if is_harness { errors_of(&outcome) } else { "" });
        let has_operators = is_harness && cbmc::operators::may_explain(errors_of(&outcome));
        // A macro can hide a clause from the excerpts.
        let has_logic = |(text, _): (String, _)| cinch_contracts::rewrite(&text, &options.contracts) != text;
        let has_extensions = has_operators
            || cbmc::may_explain(errors_of(&outcome))
            || llvm.contains("__CPROVER_ASYNC_")
            || cinch_contracts::may_be_in(llvm)
            || !conflicts.is_empty()
            || outcome.is_err() && self.preprocess(&job.source, &[]).is_ok_and(has_logic);
        let is_made_error = messages::errors(errors_of(&outcome)).any(|error| error.flag.is_some());
        let has_sanitizers = self.build(&job.source).has_sanitizers();
        let (tests_flags, may_silence, globals) = match &files {
            _ if !options.finds_discarded => Default::default(),
            None => (true, true, members::escaping_globals(llvm, job.source.data_model)),
            Some(files) => (
                files.iter().any(|text| review::may_test_flags(text, has_sanitizers)),
                silencers::may_be_in(files),
                members::doubtful_globals(llvm, files, job.source.data_model),
            ),
        };
        let may_fold = options.finds_discarded
            && files.as_ref().is_none_or(|files| initializers::may_be_in(&job.source.text(), files));
        let cast_lines = casts::doubtful_lines(llvm, job.source.data_model, options);
        let marks = job.marks;
        let needs_text = is_warned || has_extensions || is_made_error || tests_flags;
        let may_edit = may_silence
            || job.strict.contains(Kind::Conversion)
            || may_fold
            || !cast_lines.is_empty()
            || !globals.is_empty()
            || warnings.iter().any(members::is_about_subscript);
        if !needs_text && (outcome.is_err() || !may_edit && marks.is_none()) {
            return outcome.map(|(llvm, _)| (llvm, Vec::new()));
        }

        let original = self.preprocess(&job.source, &[])?.0;
        let mut text = has_extensions
            .then(|| cbmc::rewrite(&original, &options.contracts))
            .flatten()
            .unwrap_or_else(|| original.clone());
        if !conflicts.is_empty() {
            text = cbmc::conflicts::settle(&text, &conflicts);
        }
        if has_operators {
            text = cbmc::operators::spell_out(&text, errors_of(&self.compile_text(job, &text)));
        }
        if may_silence || is_made_error {
            let parsed = Preprocessed::new(&text);
            text = parsed.edited(&silencers::edits(&parsed, is_made_error));
        }
        let parsed = Preprocessed::new(&text);
        let mut edits = members::edits(&parsed, &globals, llvm, &warnings);
        if options.finds_discarded {
            edits.extend(initializers::edits(&parsed));
        }
        edits.extend(casts::edits(&parsed, &cast_lines));
        let mut of_cbmc =
            if options.finds_discarded { cbmc::pragmas::switches(&parsed, is_harness) } else { Vec::new() };
        job.strict = job.strict.union(cbmc::pragmas::enabled_kinds(&of_cbmc));
        if job.strict.contains(Kind::Conversion) {
            edits.extend(conversions::edits(&parsed));
        }
        if has_extensions && original.contains("__CPROVER_bitvector") {
            of_cbmc.push(Diagnostic {
                location: parsed.location(text.len()),
                function: None,
                effect: Effect::BitVectors,
            });
        }
        if let Some(unfolded) = self.compile_unfolded(job, &parsed, edits) {
            (outcome, text) = unfolded;
        } else if is_warned || tests_flags || text != original {
            outcome = self.compile_text(job, &text);
        }
        let (mut llvm, output) = outcome?;
        let diagnostics = review::diagnostics(&text, &messages::warnings(&output), options, |text| {
            self.dump_ast(job, text)
        })?;
        // The file is valid as it stands, so that an error in the marked text is not the user's.
        let compile = |text: &str| self.compile_text_once(job, text);
        if let Some(marked) = marks.and_then(|marks| sizes::compile_marked(&text, marks, compile)) {
            llvm = marked?.0;
        }
        Ok((llvm, [diagnostics, of_cbmc].concat()))
    }

    /// Leaves out the edits on lines that clang then rejects, where it needs a constant. Absent if none is left.
    fn compile_unfolded(
        &self,
        job: &mut Job,
        text: &Preprocessed,
        mut edits: Vec<Edit>,
    ) -> Option<(Outcome, String)> {
        while !edits.is_empty() {
            let (edited, count) = (text.edited(&edits), edits.len());
            let outcome = self.compile_text(job, &edited);
            let Err(Error::Compile { diagnostics, .. }) = &outcome else { return Some((outcome, edited)) };
            let rejected: Vec<_> =
                messages::parse(diagnostics).filter_map(|message| message.location).collect();
            edits.retain(|edit| {
                let own = text.location(edit.0.start);
                !rejected.iter().any(|at| (at.line, &at.path) == (own.line, &own.path))
            });
            if edits.len() == count {
                break;
            }
        }
        None
    }

    /// What [`ast::FLAGS`] make clang print of the text, which it does even if there are errors.
    fn dump_ast(&self, job: &Job, text: &str) -> Result<String, Error> {
        let mut command = self.command_to_compile(job);
        command.args(ast::FLAGS).args(["-x", "cpp-output", "-"]);
        Ok(self.run_to_its_end(command, Some(text.as_bytes()), &job.source.path)?.text)
    }

    fn command_to_compile(&self, job: &Job) -> Command {
        let mut command = self.command(&job.source);
        command.args(self.build(&job.source).flags_to_compile(&self.options, job.strict));
        command.args((!job.has_builtins).then_some("-fno-builtin"));
        command
    }
}
