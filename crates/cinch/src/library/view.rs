//! A library as the includer of some headers sees it.

use std::path::PathBuf;

use cinch_clients::{Api, CHECKED_PREFIX, Rules};
use cinch_front::{Client, Includer};
use cinch_ir::uses::function_named;
use cinch_ir::{Constant, Declarations, FunctionId, Module, Op, Operand, Symbol};

use super::Wishes;
use crate::error::Error;
use crate::load::{Library, Program};

pub struct View {
    pub api: Api,
    /// The names of the functions that get a verdict.
    pub entries: Vec<String>,
    /// Those that the user has accepted.
    pub rules: Rules,
    /// The library with the functions that the headers define.
    pub whole: Module,
    headers: Vec<PathBuf>,
    includer: Includer,
}

impl View {
    pub fn new(
        library: &Library,
        (declarations, probes): (Declarations, Client),
        (headers, includer): (Vec<PathBuf>, Includer),
        wishes: &Wishes,
    ) -> Result<Self, Error> {
        let mut whole = library.whole(&probes)?;
        cinch_passes::simplify(&mut whole, &library.semantics);
        let includes = cinch_front::includes_of(&headers)?;
        let api = Api::infer(
            includes,
            &declarations,
            (&whole, &library.semantics),
            &library.callers,
            &wishes.corrections,
        );
        Ok(Self {
            api,
            entries: Vec::new(),
            rules: Rules::accepting(&wishes.preconditions),
            whole,
            headers,
            includer,
        })
    }

    /// The library with this client.
    pub fn link(&self, library: &Library, text: &str) -> Result<Module, Error> {
        library.link(&self.includer.compile(text, &library.options)?)
    }

    /// For a client that has a `main`, and that a report may keep.
    pub fn program(&self, library: &Library, text: &str) -> Result<Program, Error> {
        let mut program = library.program(self.link(library, text)?, "main", Some(&self.includer))?;
        (program.plan.headers, program.plan.client) = (self.headers.clone(), Some(text.to_owned()));
        Ok(program)
    }

    pub fn program_at(&self, library: &Library, linked: Module, entry: &str) -> Result<Program, Error> {
        library.program(linked, entry, Some(&self.includer))
    }
}

pub fn is_client(module: &Module, function: FunctionId) -> bool {
    module.functions[function]
        .place
        .is_some_and(|place| module.files[place.file].path == cinch_front::CLIENT_FILE)
}

/// Sends the library's own calls of a function through the assertion of its preconditions.
pub fn check_own_calls(module: &mut Module) {
    let checker =
        |id: FunctionId| function_named(module, &format!("{CHECKED_PREFIX}{}", module.functions[id].name));
    if module.functions.values().all(|function| !function.name.starts_with(CHECKED_PREFIX)) {
        return;
    }
    let checkers: Vec<Option<FunctionId>> = module.functions.keys().map(checker).collect();
    for id in module.functions.keys().filter(|&id| !is_client(module, id)).collect::<Vec<_>>() {
        let blocks = module.functions[id].body.iter_mut().flat_map(|body| body.blocks.values_mut());
        for instruction in blocks.flat_map(|block| &mut block.instructions) {
            if let Op::Call(call) = &mut instruction.op
                && let Some(checker) =
                    call.direct_callee().and_then(|callee| checkers[callee.as_u32() as usize])
            {
                call.callee =
                    Operand::Constant(Constant::Address { symbol: Symbol::Function(checker), offset: 0 });
            }
        }
    }
}
