//! Settles the names that several files define.

use std::path::PathBuf;

use cinch_ir::{Linkage, Symbol, Warning};
use cinch_llvm::lower::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Strength, import, public_name, strength, symbols};

/// The first `named_count` units are the user's choice, and their definitions serve every file. Any other
/// clash is between different programs of the project, so each file keeps its own definition, and the
/// first is the public one. `harnesses` are the positions of the units whose `int x;` wins too.
pub fn settle_conflicts(units: &mut [(PathBuf, Unit)], named_count: usize, harnesses: &[usize]) {
    let (named, others) = units.split_at_mut(named_count);
    let mut overridden = FxHashSet::default();
    for (position, (_, unit)) in named.iter().enumerate() {
        let weakest = if harnesses.contains(&position) {
            Strength::Tentative { size_bytes: 0 }
        } else {
            Strength::Definition
        };
        let winners = symbols(&unit.module).filter(|&symbol| strength(unit, symbol) >= weakest);
        overridden.extend(winners.filter_map(|symbol| public_name(&unit.module, symbol)));
        overridden
            .extend(unit.aliases.iter().filter(|alias| alias.1 != Linkage::Weak).map(|alias| &*alias.0));
    }
    let mut taken = FxHashSet::default();
    for (_, unit) in others {
        for symbol in symbols(&unit.module) {
            let Some(name) = public_name(&unit.module, symbol) else { continue };
            let strength = strength(unit, symbol);
            if strength > Strength::Weak && overridden.contains(name) {
                import::set_linkage(&mut unit.module, symbol, Linkage::Weak);
                if let Symbol::Global(id) = symbol {
                    unit.tentative.remove(&id);
                }
            } else if strength == Strength::Definition && !taken.insert(name.to_owned()) {
                import::set_linkage(&mut unit.module, symbol, Linkage::Internal);
            }
        }
        for (name, linkage, _) in unit.aliases.iter_mut().filter(|alias| alias.1 != Linkage::Weak) {
            if overridden.contains(name.as_str()) || !taken.insert(name.clone()) {
                *linkage = Linkage::Weak;
            }
        }
    }
}

/// A definition in one of the first `stub_count` units replaces those in later ones. In a harness of CBMC so does any, as
/// with `goto-cc`, which warns of it too.
pub fn prefer_first(units: &mut [(PathBuf, Unit)], stub_count: usize, is_cbmc_harness: bool) {
    let mut first = FxHashMap::default();
    for (position, (path, unit)) in units.iter_mut().enumerate() {
        for symbol in symbols(&unit.module) {
            let Some(name) =
                public_name(&unit.module, symbol).filter(|_| strength(unit, symbol) == Strength::Definition)
            else {
                continue;
            };
            let (name, module) = (name.to_owned(), &mut unit.module);
            let place = match symbol {
                Symbol::Global(id) => module.globals[id].place,
                Symbol::Function(id) => module.functions[id].place,
            };
            let line = place.map(|place| (module.files[place.file].path.clone(), place.line));
            let (winner, its_path, its_line) =
                first.entry(name.clone()).or_insert((position, path.clone(), line.clone()));
            if *winner != position && (*winner < stub_count || is_cbmc_harness) {
                import::set_linkage(module, symbol, Linkage::Weak);
                let message = format!(
                    "this `{name}` is not checked, since the one in {} replaces it",
                    its_path.display()
                );
                module.warnings.extend(
                    (*winner >= stub_count && *its_line != line).then_some(Warning { place, message }),
                );
            }
        }
    }
}
