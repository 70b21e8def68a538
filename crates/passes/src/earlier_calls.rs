//! The states in which earlier calls can leave the globals of an entry function.
//!
//! The entry's *neighbours* are the public functions that can change what it reads, or what another neighbour reads.
//! Each of the two drivers here covers all those states, so a proof of either is one for every call.

use cinch_ir::{
    Block, BlockId, Body, Constant, EntityRef, Function, FunctionId, GlobalId, Linkage, Module, Op, Operand,
    Root, Roots, Symbol, Terminator, Type, holds_pointers,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::{Emitter, bits, prepend};
use crate::primitives::Primitives;
use crate::start::call_with_any_arguments;
use cinch_ir::uses::symbol_of;

/// The name of a driver.
pub const DRIVER: &str = "__cinch_earlier_calls";

const THREAD_PREFIXES: [&str; 5] = ["pthread_", "mtx_", "cnd_", "sem_", "call_once"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    /// Gives the globals any value, and calls the entry.
    Havoc,
    /// Calls the entry and its neighbours, in any order and any number of times.
    Loop,
}

/// Who names and writes what, in a program that still has its unreachable functions.
#[derive(Default)]
pub struct Survey {
    names: FxHashMap<Symbol, FxHashSet<Symbol>>,
    named_by: FxHashMap<Symbol, FxHashSet<Symbol>>,
    /// To let an address escape, also into an initializer, counts as a write.
    writers: FxHashMap<GlobalId, FxHashSet<Symbol>>,
}

pub struct Neighbourhood {
    entry: FunctionId,
    /// The entry and its neighbours.
    functions: Vec<FunctionId>,
    /// What the entry can reach, and some call can change.
    globals: Vec<GlobalId>,
    /// Those that a function writes which the entry does not call. The entry may rely on that to have happened.
    pub set_elsewhere: Vec<GlobalId>,
    /// Those that cover all states, the cheapest first. It may be empty.
    pub drivers: Vec<Driver>,
}

fn closure(
    edges: &FxHashMap<Symbol, FxHashSet<Symbol>>,
    roots: impl IntoIterator<Item = Symbol>,
    follows: impl Fn(Symbol) -> bool,
) -> FxHashSet<Symbol> {
    let mut pending = Vec::from_iter(roots);
    let mut reached = FxHashSet::from_iter(pending.iter().copied());
    while let Some(symbol) = pending.pop() {
        pending.extend(
            edges.get(&symbol).into_iter().flatten().filter(|&&next| follows(next) && reached.insert(next)),
        );
    }
    reached
}

impl Survey {
    pub fn of(module: &Module) -> Self {
        let mut survey = Self::default();
        for (id, global) in &module.globals {
            for symbol in global.initial_symbols() {
                survey.add_name(Symbol::Global(id), symbol);
                if let Symbol::Global(target) = symbol {
                    survey.writers.entry(target).or_default().insert(Symbol::Global(id));
                }
            }
        }
        for (id, function) in &module.functions {
            function.body.iter().for_each(|body| survey.add_body(Symbol::Function(id), body));
        }
        survey
            .writers
            .retain(|&id, _| !module.globals[id].read_only && module.globals[id].initializer.is_some());
        survey
    }

    fn add_name(&mut self, user: Symbol, symbol: Symbol) {
        self.names.entry(user).or_default().insert(symbol);
        self.named_by.entry(symbol).or_default().insert(user);
    }

    fn add_body(&mut self, user: Symbol, body: &Body) {
        let roots = Roots::of(body);
        let mut note = |operand: Operand, only_reads: bool| {
            symbol_of(operand).into_iter().for_each(|symbol| self.add_name(user, symbol));
            if let (Root::Global(global), false) = (roots.root_of(operand), only_reads) {
                self.writers.entry(global).or_default().insert(user);
            }
        };
        for op in body.ops() {
            let is_harmless = op.derived_address().is_some()
                || matches!(op, Op::Load { .. } | Op::Compare { .. } | Op::Check(_));
            let is_source = |operand| matches!(*op, Op::Copy { source, target, .. } if operand == source && source != target);
            op.for_each_operand(|&operand| note(operand, is_harmless || is_source(operand)));
        }
        body.blocks.values().for_each(|block| block.for_each_edge_operand(|&operand| note(operand, false)));
    }

    /// Whether the function, or one that it calls, asks `cinch.h` for an input.
    pub fn makes_inputs(&self, module: &Module, function: FunctionId) -> bool {
        let is_source = |symbol| matches!(symbol, Symbol::Function(id) if module.functions[id].makes_input());
        closure(&self.names, [Symbol::Function(function)], |_| true).into_iter().any(is_source)
    }

    /// Absent if every call of the entry finds the globals as the first does.
    pub fn neighbourhood(
        &self,
        module: &Module,
        entry: FunctionId,
        checks_leaks: bool,
    ) -> Option<Neighbourhood> {
        let function = |symbol| if let Symbol::Function(id) = symbol { Some(id) } else { None };
        let is_main = |id: FunctionId| module.functions[id].name == "main";
        let is_public = |id: FunctionId| {
            let function = &module.functions[id];
            id == entry
                || function.body.is_some()
                    && function.linkage != Linkage::Internal
                    && !is_main(id)
                    && !module.constructors.contains(&id)
        };
        let variables = |reached: &FxHashSet<Symbol>| {
            let mut written: Vec<GlobalId> =
                self.writers.keys().copied().filter(|&id| reached.contains(&Symbol::Global(id))).collect();
            written.sort_unstable();
            written
        };
        let may_hold_pointers =
            |id: GlobalId| module.globals[id].ty.is_none_or(|ty| holds_pointers(module, ty));
        // Whoever reads a pointer can write through it.
        let changers = |globals: &[GlobalId]| {
            let users = globals.iter().flat_map(|&id| {
                if may_hold_pointers(id) { &self.named_by[&Symbol::Global(id)] } else { &self.writers[&id] }
            });
            closure(&self.named_by, users.copied(), |_| true)
        };
        let own = closure(&self.names, [Symbol::Function(entry)], |_| true);
        let is_changed = |&id: &GlobalId| {
            let writers = closure(&self.named_by, self.writers[&id].iter().copied(), |_| true);
            writers.into_iter().filter_map(function).any(|id| is_public(id) || is_main(id))
        };
        let globals: Vec<GlobalId> = variables(&own).into_iter().filter(is_changed).collect();
        if globals.is_empty() {
            return None;
        }
        let (mut shared, mut functions) = (Vec::new(), Vec::new());
        let mut wider = globals.clone();
        while wider.len() > shared.len() {
            shared = wider;
            functions =
                changers(&shared).into_iter().filter_map(function).filter(|&id| is_public(id)).collect();
            wider = variables(&closure(
                &self.names,
                functions.iter().chain([&entry]).map(|&id| Symbol::Function(id)),
                |_| true,
            ));
        }
        functions.extend((!functions.contains(&entry)).then_some(entry));
        functions.sort_unstable();

        let is_written_in = |id: GlobalId, part: &FxHashSet<Symbol>| !self.writers[&id].is_disjoint(part);
        // No loop of calls covers what `main` itself does.
        let mains = module.functions.keys().filter(|&id| is_main(id)).map(Symbol::Function);
        let in_main = closure(&self.names, mains, |symbol| !function(symbol).is_some_and(is_public));
        let loop_suffices = !shared.iter().any(|&id| {
            self.writers[&id].iter().any(|&writer| function(writer).is_some() && in_main.contains(&writer))
        });
        // An arbitrary pointer holds no block, so overwriting it would lose none.
        let may_lose_block =
            checks_leaks && globals.iter().any(|&id| may_hold_pointers(id) && is_written_in(id, &own));
        // Nor do arbitrary bytes hold a lock, since the machine keeps those.
        let is_of_threads = |id: FunctionId| {
            THREAD_PREFIXES.iter().any(|prefix| module.functions[id].name.starts_with(prefix))
        };
        let havoc_suffices = !may_lose_block && !own.iter().copied().filter_map(function).any(is_of_threads);
        Some(Neighbourhood {
            entry,
            functions,
            set_elsewhere: globals.iter().copied().filter(|id| !self.writers[id].is_subset(&own)).collect(),
            globals,
            drivers: [havoc_suffices.then_some(Driver::Havoc), loop_suffices.then_some(Driver::Loop)]
                .into_iter()
                .flatten()
                .collect(),
        })
    }
}

fn block_of(body: &mut Body, terminator: Terminator, write: impl FnOnce(&mut Emitter)) -> Block {
    let mut instructions = Vec::new();
    write(&mut Emitter { values: &mut body.values, output: &mut instructions, place: None });
    Block { phis: Vec::new(), instructions, terminator, terminator_place: None }
}

fn havoc(out: &mut Emitter, primitives: &mut Primitives, globals: &[GlobalId], module: &Module) {
    for &id in globals {
        let address = Operand::Constant(Constant::Address { symbol: Symbol::Global(id), offset: 0 });
        let size = bits(module.target.size_type(), module.globals[id].size_bytes.unwrap_or(0));
        out.call(primitives.address_of("__cinch_havoc"), vec![address, size], &[]);
    }
}

/// Makes the function start by giving the globals any value.
pub fn havoc_before(module: &mut Module, function: FunctionId, globals: &[GlobalId]) {
    let (mut primitives, mut body) = (Primitives::after(module), module.functions[function].body.take());
    body.iter_mut().for_each(|body| prepend(body, None, |out| havoc(out, &mut primitives, globals, module)));
    module.functions[function].body = body;
    primitives.declare(module);
}

impl Neighbourhood {
    /// Adds the function [`DRIVER`] to the module that was surveyed.
    pub fn add_driver(&self, module: &mut Module, driver: Driver) {
        let (mut body, mut primitives) = (Body::default(), Primitives::after(module));
        let size_type = module.target.size_type();
        let call = |out: &mut Emitter, primitives: &mut Primitives, function| {
            // A block that the function returns is its caller's.
            for result in call_with_any_arguments(out, primitives, module, function) {
                if out.type_of(result) == Type::Pointer {
                    let size = bits(size_type, (module.target.pointer_bits() / 8).into());
                    let arguments = vec![size, Operand::Constant(Constant::NULL)];
                    let keeper =
                        out.call(primitives.address_of("__cinch_create"), arguments, &[Type::Pointer]);
                    out.store(keeper[0], result);
                }
            }
        };
        match driver {
            Driver::Havoc => {
                let only = block_of(&mut body, Terminator::Return(Vec::new()), |out| {
                    havoc(out, &mut primitives, &self.globals, module);
                    call(out, &mut primitives, self.entry);
                });
                body.blocks.push(only);
            }
            Driver::Loop => {
                let (head, end) = (BlockId::new(1), BlockId::new(2));
                let cases =
                    (0..self.functions.len()).map(|case| (case as u128, BlockId::new(3 + case))).collect();
                let mut operand = Operand::Constant(Constant::NULL);
                let mut choice = block_of(&mut body, Terminator::Unreachable, |out| {
                    operand =
                        out.call(primitives.address_of("__cinch_choose_int"), Vec::new(), &[Type::Int(32)])
                            [0];
                });
                choice.terminator = Terminator::Switch { operand, cases, default: end };
                let [first, last] = [Terminator::Jump(head), Terminator::Return(Vec::new())]
                    .map(|terminator| block_of(&mut body, terminator, |_| {}));
                for block in [first, choice, last] {
                    body.blocks.push(block);
                }
                for &function in &self.functions {
                    let case = block_of(&mut body, Terminator::Jump(head), |out| {
                        call(out, &mut primitives, function)
                    });
                    body.blocks.push(case);
                }
            }
        }
        primitives.declare(module);
        let head = Function::declaration(DRIVER.to_owned(), [], Vec::new());
        module.functions.push(Function { body: Some(body), in_runtime: true, ..head });
    }
}
