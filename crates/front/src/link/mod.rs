//! Static linking: joins translated files into one module.
//!
//! Symbol resolution is a table that keeps the strongest claim to each name, as in "Important Data Structures" of LLD's
//! `docs/NewLLD.rst`. What is merged here is IR, so nothing is laid out or relocated, but for the tables of `sections`.

mod allocation;
mod calls;
mod import;
mod outside;
mod precedence;
mod reach;
mod runtime;
mod sections;
mod stubs;

use std::path::PathBuf;

use cinch_ir::{FunctionId, Linkage, Module, Symbol};
use cinch_llvm::lower::{Rank, Unit};
use rustc_hash::FxHashMap;

pub use precedence::{prefer_first, settle_conflicts};
pub use reach::drop_unreachable;
pub use runtime::link_runtime;
pub use stubs::{Stubs, export_statics, remove_bodies};

use crate::entries::Entry;
use crate::{Error, Options};
use import::Importer;

/// A stronger claim to a name replaces a weaker one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    WeakDeclaration,
    Declaration,
    /// It says more than a declaration in the old style, or one of an incomplete type.
    FullDeclaration,
    Weak,
    /// The largest of several wins.
    Tentative {
        size_bytes: u64,
    },
    Definition,
}

fn symbols(module: &Module) -> impl Iterator<Item = Symbol> + use<> {
    module.globals.keys().map(Symbol::Global).chain(module.functions.keys().map(Symbol::Function))
}

/// Absent for a symbol that other files cannot see.
fn public_name(module: &Module, symbol: Symbol) -> Option<&str> {
    let (name, linkage) = match symbol {
        Symbol::Global(id) => (&module.globals[id].name, module.globals[id].linkage),
        Symbol::Function(id) => (&module.functions[id].name, module.functions[id].linkage),
    };
    (linkage != Linkage::Internal).then_some(name)
}

fn is_defined(module: &Module, symbol: Symbol) -> bool {
    match symbol {
        Symbol::Global(id) => module.globals[id].initializer.is_some(),
        Symbol::Function(id) => module.functions[id].body.is_some(),
    }
}

fn strength(unit: &Unit, symbol: Symbol) -> Strength {
    let (linkage, is_full) = match symbol {
        Symbol::Global(id) if unit.tentative.contains(&id) => {
            return Strength::Tentative { size_bytes: unit.module.globals[id].size_bytes.unwrap_or(0) };
        }
        Symbol::Global(id) => (unit.module.globals[id].linkage, unit.module.globals[id].size_bytes.is_some()),
        Symbol::Function(id) => {
            (unit.module.functions[id].linkage, !unit.module.functions[id].parameters.is_empty())
        }
    };
    match (is_defined(&unit.module, symbol), linkage) {
        (true, Linkage::Weak) => Strength::Weak,
        (true, _) => Strength::Definition,
        (false, Linkage::Weak) => Strength::WeakDeclaration,
        (false, _) if is_full => Strength::FullDeclaration,
        (false, _) => Strength::Declaration,
    }
}

/// For each public name, the unit and the symbol that it stands for.
fn resolve(units: &[(PathBuf, Unit)]) -> Result<FxHashMap<&str, (Strength, usize, Symbol)>, Error> {
    let mut winners: FxHashMap<&str, (Strength, usize, Symbol)> = FxHashMap::default();
    let mut duplicates = Vec::new();
    for (position, (path, unit)) in units.iter().enumerate() {
        let own = symbols(&unit.module)
            .filter_map(|symbol| Some((public_name(&unit.module, symbol)?, strength(unit, symbol), symbol)));
        let aliases = unit.aliases.iter().map(|(name, linkage, symbol)| {
            let strength = if *linkage == Linkage::Weak { Strength::Weak } else { Strength::Definition };
            (name.as_str(), strength, *symbol)
        });
        for (name, strength, symbol) in own.chain(aliases) {
            match winners.get(name) {
                Some(&(Strength::Definition, first, _)) if strength == Strength::Definition => {
                    let (first, second) = (units[first].0.clone(), path.clone());
                    duplicates.push((name.into(), first, second));
                }
                Some(winner) if winner.0 >= strength => {}
                _ => _ = winners.insert(name, (strength, position, symbol)),
            }
        }
    }
    if duplicates.is_empty() { Ok(winners) } else { Err(Error::DuplicateDefinitions(duplicates)) }
}

/// The units have one target.
pub fn link(mut units: Vec<(PathBuf, Unit)>) -> Result<Module, Error> {
    let has_renamed = stubs::export_file_local_functions(&mut units);
    let mut module = match &units[..] {
        [] => return Err(Error::NoInput),
        [(_, only)] if only.aliases.is_empty() && !has_renamed => {
            let Unit { mut module, constructors, destructors, .. } = units.remove(0).1;
            add_start_up(&mut module, constructors, destructors);
            module
        }
        _ => merge(units)?,
    };
    sections::gather_tables(&mut module);
    calls::match_variadic_callees(&mut module);
    Ok(module)
}

/// Keeps what the entries reach, and notes what the rest can do to it.
pub fn narrow_to_entries(module: &mut Module, entries: &[Entry], options: &Options) {
    outside::note_outside_code(module, entries);
    options.whole_program.iter().for_each(|whole| _ = whole.set(module.clone()));
    drop_unreachable(module, entries);
}

fn merge(mut units: Vec<(PathBuf, Unit)>) -> Result<Module, Error> {
    let mut linked = Module::new(units[0].1.module.target);
    let winners = resolve(&units)?;
    let mut importers: Vec<Importer> = units.iter().map(|_| Importer::default()).collect();
    let mut kept = Vec::new();
    let mut replaced = Vec::new();
    for (position, (_, unit)) in units.iter().enumerate() {
        for symbol in symbols(&unit.module) {
            let winner = public_name(&unit.module, symbol).map(|name| (winners[name].1, winners[name].2));
            let loses = winner.is_some_and(|winner| winner != (position, symbol));
            // A definition that loses its name may still be reached through an alias.
            if !loses || unit.aliases.iter().any(|alias| alias.2 == symbol) {
                let new = importers[position].declare(symbol, &unit.module, &mut linked);
                if loses {
                    import::set_linkage(&mut linked, new, Linkage::Internal);
                }
                kept.push((position, symbol, new));
            }
            replaced.extend(winner.filter(|_| loses).map(|winner| (position, symbol, winner)));
        }
    }
    let new_symbols: FxHashMap<_, _> =
        kept.iter().map(|&(position, symbol, new)| ((position, symbol), new)).collect();
    for (position, symbol, winner) in replaced {
        importers[position].symbols.insert(symbol, new_symbols[&winner]);
    }

    for (position, symbol, new) in kept {
        let from = &mut units[position].1.module;
        let body = match symbol {
            Symbol::Function(id) => from.functions[id].body.take(),
            Symbol::Global(_) => None,
        };
        importers[position].define((symbol, body), new, from, &mut linked, |_, _, _| {
            unreachable!("every symbol of a unit is declared first")
        });
    }
    let (mut constructors, mut destructors) = (Vec::new(), Vec::new());
    for (importer, (_, unit)) in importers.iter_mut().zip(&units) {
        importer.import_warnings(&unit.module, &mut linked);
        let ranked = |&(rank, id): &(Rank, FunctionId)| Some((rank, importer.function(id)?));
        linked.constructors.extend(unit.module.constructors.iter().filter_map(|&id| importer.function(id)));
        linked.destructors.extend(unit.module.destructors.iter().filter_map(|&id| importer.function(id)));
        constructors.extend(unit.constructors.iter().filter_map(ranked));
        destructors.extend(unit.destructors.iter().filter_map(ranked));
    }
    add_start_up(&mut linked, constructors, destructors);
    Ok(linked)
}

/// By rank, and then by file.
fn add_start_up(
    module: &mut Module,
    mut constructors: Vec<(Rank, FunctionId)>,
    mut destructors: Vec<(Rank, FunctionId)>,
) {
    constructors.sort_by_key(|entry| entry.0);
    destructors.sort_by_key(|entry| entry.0);
    module.constructors.extend(constructors.into_iter().map(|entry| entry.1));
    module.destructors.extend(destructors.into_iter().rev().map(|entry| entry.1));
}
