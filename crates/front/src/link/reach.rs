//! Global dead code elimination: drops the functions and globals that no run can reach.
//!
//! As in LLVM's `GlobalDCE.cpp`, what is live is marked and the rest deleted. The roots here are the entries and the
//! constructors, so an external symbol goes too.

use cinch_ir::uses::subject_of_contract;
use cinch_ir::{EntityRef, FileId, Function, FunctionId, Linkage, Module, PrimaryMap, Symbol};
use cinch_llvm::library::{is_allocator, is_library_variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::import::for_each_symbol;
use super::symbols;
use crate::SMACK_MARK;
use crate::entries::Entry;
use crate::walk::{addresses, places};

/// Leaves the module whole if an entry matches nothing, so that the caller can tell what it does define.
pub fn drop_unreachable(module: &mut Module, entries: &[Entry]) {
    if !entries.iter().all(|entry| module.functions.values().any(|function| is_entry(function, entry))) {
        return;
    }
    let reached = reached_from_entries(module, entries);
    if reached.len() < module.functions.len() + module.globals.len() {
        drop_warnings(module, &reached);
        retain(module, &reached);
    }
}

/// Changes nothing.
pub fn reached_from_entries(module: &mut Module, entries: &[Entry]) -> FxHashSet<Symbol> {
    let mut pending: Vec<Symbol> =
        symbols(module).filter(|&symbol| is_root(module, symbol, entries)).collect();
    pending.extend(module.constructors.iter().chain(&module.destructors).map(|&id| Symbol::Function(id)));
    let harnesses: Vec<_> =
        module.functions.iter().filter_map(|(id, own)| Some((subject_of_contract(own)?.0, id))).collect();
    let mut reached = FxHashSet::default();
    while let Some(symbol) = pending.pop() {
        if reached.insert(symbol) {
            // A function's contract goes with it.
            pending.extend(
                harnesses
                    .iter()
                    .filter(|own| Symbol::Function(own.0) == symbol)
                    .map(|own| Symbol::Function(own.1)),
            );
            for_each_reference(module, symbol, |other| pending.push(*other));
        }
    }
    reached
}

pub fn entry_functions(module: &Module, entries: &[Entry]) -> Vec<FunctionId> {
    let is_wanted = |&id: &FunctionId| entries.iter().any(|entry| is_entry(&module.functions[id], entry));
    module.functions.keys().filter(is_wanted).collect()
}

fn is_entry(function: &Function, entry: &Entry) -> bool {
    function.body.is_some()
        && match function.linkage {
            Linkage::Internal => entry.matches_static(&function.name),
            Linkage::External | Linkage::Weak => entry.matches(&function.name),
        }
}

/// The C library is linked later, and uses the program's allocator and its definitions of the library's variables.
fn is_root(module: &Module, symbol: Symbol, entries: &[Entry]) -> bool {
    match symbol {
        Symbol::Global(id) => {
            let global = &module.globals[id];
            global.initializer.is_some()
                && global.linkage != Linkage::Internal
                && (is_library_variable(&global.name) || global.name == SMACK_MARK)
        }
        Symbol::Function(id) => {
            let function = &module.functions[id];
            let name = function.name.as_str();
            match function.body {
                // It marks the program as a CBMC harness.
                None => name.starts_with("__CPROVER_"),
                Some(_) => {
                    function.linkage != Linkage::Internal
                        && (is_allocator(name) || name == "LLVMFuzzerInitialize")
                        || entries.iter().any(|entry| is_entry(function, entry))
                }
            }
        }
    }
}

fn for_each_reference(module: &mut Module, symbol: Symbol, mut visit: impl FnMut(&mut Symbol)) {
    match symbol {
        Symbol::Function(id) => {
            if let Some(body) = &mut module.functions[id].body {
                for_each_symbol(body, visit);
            }
        }
        Symbol::Global(id) => {
            addresses(&mut module.globals[id].initializer).for_each(|(symbol, _)| visit(symbol))
        }
    }
}

/// Those on lines that have code only in functions that go.
fn drop_warnings(module: &mut Module, reached: &FxHashSet<Symbol>) {
    if module.warnings.is_empty() {
        return;
    }
    let mut is_reached: FxHashMap<(FileId, u32), bool> = FxHashMap::default();
    for (id, function) in &module.functions {
        let stays = reached.contains(&Symbol::Function(id));
        for place in function.body.iter().flat_map(|body| body.blocks.values()).flat_map(places).flatten() {
            *is_reached.entry((place.file, place.line)).or_default() |= stays;
        }
    }
    module.warnings.retain(|warning| {
        warning.place.is_none_or(|place| is_reached.get(&(place.file, place.line)) != Some(&false))
    });
}

fn retain(module: &mut Module, reached: &FxHashSet<Symbol>) {
    let functions = compact(&mut module.functions, |id| reached.contains(&Symbol::Function(id)));
    let globals = compact(&mut module.globals, |id| reached.contains(&Symbol::Global(id)));
    for symbol in symbols(module) {
        for_each_reference(module, symbol, |other| match other {
            Symbol::Function(id) => *id = functions[id],
            Symbol::Global(id) => *id = globals[id],
        });
    }
    for id in module.constructors.iter_mut().chain(&mut module.destructors) {
        *id = functions[id];
    }
}

/// Yields the new id of each entry that stays.
fn compact<K: EntityRef + std::hash::Hash, V>(
    map: &mut PrimaryMap<K, V>,
    stays: impl Fn(K) -> bool,
) -> FxHashMap<K, K> {
    let old = std::mem::take(map);
    old.into_iter().filter(|entry| stays(entry.0)).map(|(id, value)| (id, map.push(value))).collect()
}
