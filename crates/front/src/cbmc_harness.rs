//! Tells a harness for CBMC from an ordinary program, since only the first may see `__CPROVER__`.
//!
//! A library can test that macro in order to leave code out, and is then to be checked as its build makes it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cinch_clang::{Source, file};
use cinch_csyntax::{TokenTree, Tree, words};
use cinch_ir::DataModel;
use rustc_hash::FxHashSet;

use crate::{Error, Options};

pub use cinch_clang::CBMC_DEFINITION as DEFINITION;

const PREFIX: &str = "__CPROVER_";
const INPUT_PREFIX: &str = "nondet_";
/// Stands for `PREFIX` where the file's own macros must not replace it.
const MARK: &str = "__cinch_uses_";

/// The options with which to compile a program that is just these files.
pub fn options_for(paths: &[PathBuf], options: &Options) -> Result<Options, Error> {
    let (mut options, data_model) = (options.clone(), options.data_model.unwrap_or(DataModel::Lp64));
    if is_harness(paths.iter().map(|path| (&**path, Vec::new(), data_model)), &options)? {
        options.clang_arguments.insert(0, DEFINITION.into());
    }
    Ok(options)
}

/// It is one if `CBMC` is defined, or if the code that is compiled without the macro uses a name of CBMC or calls
/// a `nondet_` function that it does not define. Each file comes with its own flags.
pub fn is_harness<'p>(
    files: impl Iterator<Item = (&'p Path, Vec<OsString>, DataModel)>,
    options: &Options,
) -> Result<bool, Error> {
    if !options.policies.detects_cbmc_harness {
        return Ok(false);
    }
    let flags = options.clang_arguments.join(" ".as_ref()).to_string_lossy().replace("-D ", "-D");
    if flags.split(' ').any(|flag| flag.split('=').next() == Some("-DCBMC")) {
        return Ok(true);
    }
    let mut texts = Vec::new();
    for (path, flags, data_model) in files {
        if path.extension().is_none_or(|extension| extension != "c") || !path.is_file() {
            continue;
        }
        let text = String::from_utf8_lossy(&file::read(path)?).into_owned();
        if !words(&text).any(|word| word.starts_with(PREFIX) || word.starts_with(INPUT_PREFIX)) {
            continue;
        }
        let mut source = Source::edited(path, marked(&text).into(), data_model);
        source.flags = flags;
        match options.find_clang()?.preprocess(&source, &[]) {
            Ok((text, _)) => texts.push(text),
            // It may insist on CBMC with an `#error`. If not, compiling gives the error again.
            Err(cinch_clang::Error::Compile { .. }) => return Ok(true),
            Err(error) => return Err(error.into()),
        }
    }
    let trees: Vec<Tree> = texts.iter().flat_map(|text| cinch_csyntax::parse(text)).collect();
    let bodies = trees.windows(3).filter(|window| (window[1].text, window[2].text) == ("(", "{"));
    let defined: FxHashSet<&str> = bodies.map(|window| window[0].text).collect();
    Ok(trees.iter().filter_map(|tree| tree.inside("{")).any(|body| uses_cbmc(body, &defined)))
}

fn marked(text: &str) -> String {
    let mark = |line: &str| {
        if line.trim_start().starts_with('#') { line.into() } else { line.replace(PREFIX, MARK) }
    };
    text.split_inclusive('\n').map(mark).collect()
}

fn uses_cbmc(trees: &[Tree], defined: &FxHashSet<&str>) -> bool {
    let is_use = |name: &str, next: &str| {
        name.starts_with(MARK) || name.starts_with(PREFIX) || name.starts_with(INPUT_PREFIX) && next == "("
    };
    trees.windows(2).any(|pair| is_use(pair[0].text, pair[1].text) && !defined.contains(pair[0].text))
        || trees.iter().flat_map(|tree| &tree.group).any(|group| uses_cbmc(&group.inner, defined))
}
