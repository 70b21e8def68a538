//! Reads what a library's headers declare, and links the programs that include them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cinch_clang::{Source, messages};
use cinch_csyntax::grammar::Item;
use cinch_csyntax::prototypes::{attributes, declared_length, declared_name, function_in};
use cinch_csyntax::{LineMarker, Preprocessed, TokenTree, Tree, grammar, walk};
use cinch_ir::{DataModel, Declarations, Linkage, Module, Spelling, SpeltParameter};
use cinch_llvm::lower::{PROBE_PREFIX, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::input::Input;
use crate::{Error, Options, link};

/// The name that reports give to the file of a generated program.
pub const CLIENT_FILE: &str = "<client>";

/// How a program that uses the library is compiled.
#[derive(Clone)]
pub struct Includer {
    pub flags: Vec<OsString>,
    pub data_model: DataModel,
}

/// The lines with which such a program starts. A C file can stand in for a header.
pub fn includes_of(headers: &[PathBuf]) -> Result<String, Error> {
    let (mut before, mut after) = (String::new(), String::new());
    for path in headers {
        let name = path.to_str().filter(|name| !name.contains(['"', '\n', '\r']));
        let line =
            format!("#include \"{}\"\n", name.ok_or_else(|| Error::HeaderName { path: path.clone() })?);
        match path.extension().is_some_and(|extension| extension == "c") {
            // It may define feature macros.
            true => before += &format!("#define main unused_main\n{line}#undef main\n"),
            false => after += &line,
        }
    }
    let usual =
        ["stdarg", "stdint", "stdio", "stdlib", "string"].map(|name| format!("#include <{name}.h>\n"));
    Ok(before + &usual.concat() + &after)
}

impl Includer {
    /// With the flags of a harness in the project, if there is one.
    pub fn new(database: Option<&Path>, options: &Options) -> Result<Self, Error> {
        let build = database.map(crate::project::usual_build).transpose()?.unwrap_or_default();
        let data_model = options.data_model.or(build.data_model).unwrap_or(DataModel::Lp64);
        Ok(Self { flags: build.flags.iter().flat_map(cinch_project::Flag::words).collect(), data_model })
    }

    fn source(&self, text: &str) -> Source {
        let text = format!("#line 1 \"{CLIENT_FILE}\"\n{text}");
        let mut source = Source::generated(Path::new(CLIENT_FILE), text, self.data_model);
        source.flags.clone_from(&self.flags);
        source
    }

    /// Also yields a file that refers to each function, so that those which the headers define get their bodies.
    pub fn read(&self, headers: &[PathBuf], options: &Options) -> Result<(Declarations, Client), Error> {
        let includes = includes_of(headers)?;
        let of_header = |error: Error| match error.rejection() {
            Some(diagnostics) => {
                Error::BadHeader { paths: headers.to_vec(), diagnostics: diagnostics.into() }
            }
            None => error,
        };
        let clang = options.find_clang()?;
        let (text, _) =
            clang.preprocess(&self.source(&includes), &["-dD"]).map_err(|error| of_header(error.into()))?;
        let parsed = Preprocessed::new(&text);
        let mut functions = functions_in(&parsed, headers);
        let input = loop {
            // Each probe is in a file of its own name, so that the location of an error tells which has failed.
            let probe = |(name, _): &(String, Spelling)| {
                format!(
                    "#undef {name}\n#line 1 \"<{name}>\"\n__typeof__({name}) *{PROBE_PREFIX}{name} = {name};\n"
                )
            };
            let probes: String = functions.iter().map(probe).collect();
            let error = match Input::compile(self.source(&(includes.clone() + &probes)), options) {
                Ok(input) => break input,
                Err(error) => error,
            };
            let places = messages::errors(error.rejection().unwrap_or_default()).map(|error| error.location);
            let failed: Vec<String> =
                places.map(|place| place.map(|place| place.path).unwrap_or_default()).collect();
            let count = functions.len();
            functions.retain(|function| !failed.contains(&format!("<{}>", function.0)));
            if functions.len() == count {
                return Err(of_header(error));
            }
        };
        let mut declarations = input.declarations(self.data_model, functions, options)?;
        declarations.counted_members = counted_members(&parsed);
        Ok((declarations, Client(input, self.data_model)))
    }

    pub fn compile(&self, text: &str, options: &Options) -> Result<Client, Error> {
        Input::compile(self.source(text), options).map(|input| Client(input, self.data_model))
    }
}

/// A compiled file that includes the headers.
pub struct Client(Input, DataModel);

impl Client {
    /// For the file of probes, which would let any call through a pointer reach their functions.
    pub fn link_without_probes(&self, library: Option<&Module>, options: &Options) -> Result<Module, Error> {
        let mut module = self.link(library, options)?;
        let probes = module.globals.values_mut().filter(|global| global.name.starts_with(PROBE_PREFIX));
        probes.for_each(|probe| probe.initializer = Some(Default::default()));
        Ok(module)
    }

    /// Where both define something, the library's definition stays.
    pub fn link(&self, library: Option<&Module>, options: &Options) -> Result<Module, Error> {
        let Some(library) = library else {
            let unit = self.0.translate(self.1, Some(&FxHashSet::default()), options)?;
            return link::link(vec![(self.0.path.clone(), unit)]);
        };
        let is_public = |linkage| linkage != Linkage::Internal;
        let functions = library.functions.values().filter(|own| own.body.is_some() && is_public(own.linkage));
        let globals =
            library.globals.values().filter(|own| own.initializer.is_some() && is_public(own.linkage));
        let defined: FxHashSet<&str> =
            functions.map(|own| own.name.as_str()).chain(globals.map(|own| own.name.as_str())).collect();
        let mut unit = self.0.translate(self.1, Some(&defined), options)?;
        let is_taken = |name: &str, linkage| is_public(linkage) && defined.contains(name);
        let module = &mut unit.module;
        let mut has_included_code = false;
        for function in module.functions.values_mut().filter(|own| is_taken(&own.name, own.linkage)) {
            has_included_code |= function.body.take().is_some();
        }
        for global in module.globals.values_mut().filter(|own| is_taken(&own.name, own.linkage)) {
            global.initializer = None;
        }
        unit.tentative.retain(|&id| module.globals[id].initializer.is_some());
        if has_included_code {
            (unit.constructors, unit.destructors, unit.aliases) = Default::default();
        }
        let units = vec![(PathBuf::new(), Unit::of(library.clone())), (self.0.path.clone(), unit)];
        Ok(Module { is_freestanding: library.is_freestanding, ..link::link(units)? })
    }
}

/// Those outside the system's headers, each once.
fn functions_in(parsed: &Preprocessed, headers: &[PathBuf]) -> Vec<(String, Spelling)> {
    let markers = parsed.text.lines().filter_map(LineMarker::parse).filter(|marker| marker.is_system);
    let system: FxHashSet<PathBuf> = markers.filter_map(|marker| marker.path()).collect();
    let definitions = parsed.text.lines().filter_map(|line| line.strip_prefix("#define "));
    let macros: FxHashSet<&str> = definitions.filter_map(|rest| Some(rest.split_once('(')?.0)).collect();
    let mut functions: Vec<(String, Spelling)> = Vec::new();
    let mut files: FxHashMap<PathBuf, Vec<String>> = FxHashMap::default();
    let (mut statics, mut holds_implementation) = (FxHashSet::default(), false);
    for (item, kind) in grammar::file_items(&parsed.trees) {
        let Some((name, parameters)) = function_in(item) else { continue };
        let path = PathBuf::from(parsed.location(parsed.start(name)).path);
        let is_own = headers.iter().any(|header| path.ends_with(header.strip_prefix(".").unwrap_or(header)));
        let is_private = item.iter().any(|tree| tree.is("static"))
            && path.extension().is_some_and(|extension| extension == "c");
        let is_foreign = system.contains(&path) || name.text.starts_with("__") || name.is("unused_main");
        if is_private || is_foreign && !(is_own && system.contains(&path)) {
            continue;
        }
        let has = |words: &[&str]| item.iter().any(|tree| tree.is_any(words));
        statics.extend(has(&["static"]).then_some(name.text));
        holds_implementation |= matches!(kind, Item::Function)
            && !has(&["static", "inline", "__inline", "__inline__"])
            && !statics.contains(name.text);
        let owned = |(name, arguments): (&str, Vec<&str>)| {
            (name.to_owned(), arguments.into_iter().map(str::to_owned).collect())
        };
        let attributes = attributes(item).into_iter().map(owned).collect();
        match functions.iter_mut().find(|known| known.0 == name.text) {
            Some((_, known)) => {
                known.attributes.extend(attributes);
                known.is_own |= is_own;
            }
            None => {
                let parameters = parameters.split(|tree| tree.is(",")).map(parameter_of).collect();
                let lines = files.entry(path).or_insert_with_key(|path| {
                    crate::read_text(path)
                        .unwrap_or_default()
                        .lines()
                        .map(|line| line.trim().to_owned())
                        .collect()
                });
                let spelling = Spelling {
                    parameters,
                    attributes,
                    comment: comment_of(lines, parsed.location(parsed.start(&item[0])).line as usize),
                    is_own,
                    is_internal: name.text.starts_with('_'),
                    is_hidden: macros.contains(name.text),
                };
                functions.push((name.text.to_owned(), spelling));
            }
        }
    }
    // In a library of one file, the `static` functions are its helpers.
    functions.retain(|function| !(holds_implementation && statics.contains(function.0.as_str())));
    functions
}

/// The one right above the declaration that starts on this line, or else the one right below it.
fn comment_of(lines: &[String], line: usize) -> String {
    let (above, rest) = lines.split_at(line.saturating_sub(1).min(lines.len()));
    let start = match above.last() {
        Some(last) if last.ends_with("*/") => above.iter().rposition(|line| line.contains("/*")),
        _ => Some(above.iter().rposition(|line| !line.starts_with("//")).map_or(0, |code| code + 1)),
    };
    let below = rest.iter().position(|line| line.ends_with(';')).map_or(&[][..], |end| &rest[end + 1..]);
    let end = below
        .iter()
        .position(|line| line.ends_with("*/"))
        .filter(|&end| below[0].starts_with("/*") && below.get(end + 1).is_none_or(|next| next.is_empty()));
    match (start.filter(|&start| start < above.len()), end) {
        (Some(start), _) => above[start..].join(" "),
        (None, end) => below[..end.map_or(0, |end| end + 1)].join(" "),
    }
}

fn counter_of<'t>(declaration: &[Tree<'t>]) -> Option<&'t str> {
    let mut counters =
        attributes(declaration).into_iter().filter(|own| matches!(own.0, "counted_by" | "sized_by"));
    counters.next()?.1.first().copied()
}

fn parameter_of(declaration: &[Tree]) -> SpeltParameter {
    let is_static = |tree: &Tree| tree.is("[") && tree.contains(&|inner| inner.is("static"));
    SpeltParameter {
        name: declared_name(declaration).map(str::to_owned),
        count: counter_of(declaration).or(declared_length(declaration)).map(str::to_owned),
        is_nonnull: declaration.iter().any(|tree| is_static(tree) || tree.is("_Nonnull"))
            || attributes(declaration).iter().any(|attribute| attribute.0 == "nonnull"),
    }
}

fn counted_members(parsed: &Preprocessed) -> Vec<(String, String)> {
    let mut found = Vec::new();
    walk(&parsed.trees, &mut |level| {
        let members = level.tree().inside("{").unwrap_or_default().split(|tree| tree.is(";"));
        found.extend(members.filter_map(|member| {
            let counter = counter_of(member)?;
            Some((declared_name(member)?.to_owned(), counter.to_owned()))
        }));
    });
    found
}
