//! What CBMC's proofs do between compiling and linking: removing bodies, and naming `static` functions.

use std::path::{Path, PathBuf};

use cinch_ir::{Function, FunctionId, Linkage, Module, Symbol};
use cinch_llvm::file_local;
use cinch_llvm::library::is_c_library;
use cinch_llvm::lower::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

/// Which definitions of a removed function are replacements, and so stay.
#[derive(Clone, Copy)]
pub enum Stubs<'s> {
    FirstOfSeveral,
    /// Those in the units at these positions.
    In(&'s [usize]),
}

fn file_local_name(module: &Module, function: &Function) -> Option<String> {
    let place = function.place.filter(|_| function.linkage == Linkage::Internal)?;
    Some(file_local::name(Path::new(&module.files[place.file].path), &function.name))
}

/// As in CBMC, a call then has an arbitrary result and no effect.
pub fn remove_bodies(units: &mut [(PathBuf, Unit)], names: &[String], stubs: Stubs) {
    if names.is_empty() {
        return;
    }
    let mut affected: Vec<(usize, FunctionId)> = Vec::new();
    let mut definers: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (position, (_, Unit { module, .. })) in units.iter().enumerate() {
        for (id, function) in &module.functions {
            if names.contains(&function.name)
                || file_local_name(module, function).is_some_and(|name| names.contains(&name))
            {
                affected.push((position, id));
                if function.body.is_some() && function.linkage == Linkage::External {
                    definers.entry(function.name.clone()).or_default().push(position);
                }
            }
        }
    }
    let stub_units = units
        .iter()
        .enumerate()
        .filter(|(position, _)| matches!(stubs, Stubs::In(own) if own.contains(position)));
    let exported = stub_units
        .flat_map(|(_, unit)| unit.1.module.functions.values())
        .filter(|own| own.body.is_some() && own.linkage != Linkage::Internal);
    let exported_stubs: FxHashSet<String> = exported.map(|function| function.name.clone()).collect();
    for (position, id) in affected {
        let unit = &mut units[position].1;
        let function = &mut unit.module.functions[id];
        let is_stub = function.linkage != Linkage::Internal
            && match stubs {
                _ if function.name.starts_with(file_local::PREFIX) => true,
                Stubs::FirstOfSeveral => {
                    definers.get(&function.name).is_some_and(|all| all.len() > 1 && all[0] == position)
                }
                Stubs::In(positions) => positions.contains(&position),
            };
        if is_stub && function.body.is_some() {
            continue;
        }
        // A weak declaration would have a null address, and a `static` one could not be a stub of another file.
        if function.body.take().is_some() {
            function.is_library = is_c_library(&function.name);
            let has_stub = exported_stubs.contains(&function.name);
            if function.linkage == Linkage::Weak || has_stub {
                function.linkage = Linkage::External;
            }
        }
        let results = usize::from(unit.returns_in_memory.contains(&id));
        function.parameters.iter_mut().skip(results).for_each(|parameter| parameter.read_only = true);
    }
}

/// Binds each file-local name that the program uses. A definition under that name replaces the `static`
/// function. Says whether the program uses any.
pub fn export_file_local_functions(units: &mut [(PathBuf, Unit)]) -> bool {
    let (mut declared, mut defined) = (FxHashSet::default(), FxHashSet::default());
    for function in units.iter().flat_map(|unit| unit.1.module.functions.values()) {
        if function.name.starts_with(file_local::PREFIX) {
            if function.body.is_some() { &mut defined } else { &mut declared }.insert(function.name.clone());
        }
    }
    if declared.is_empty() && defined.is_empty() {
        return false;
    }
    for (_, unit) in units {
        for id in unit.module.functions.keys() {
            let Some(name) = file_local_name(&unit.module, &unit.module.functions[id]) else { continue };
            if defined.contains(&name) {
                let function = &mut unit.module.functions[id];
                (function.name, function.linkage, function.body) = (name, Linkage::External, None);
            } else if declared.contains(&name) {
                // Weak, because each file that includes a header has its own copy of the header's functions.
                unit.aliases.push((name, Linkage::Weak, Symbol::Function(id)));
            }
        }
    }
    true
}

/// Binds each name that no file exports to the first `static` function or variable that has it.
pub fn export_statics(units: &mut [(PathBuf, Unit)]) {
    let public = |is_defined: bool| {
        let of_unit = |module| {
            super::symbols(module)
                .filter(move |&own| super::is_defined(module, own) == is_defined)
                .filter_map(|own| super::public_name(module, own))
        };
        units.iter().flat_map(|unit| of_unit(&unit.1.module)).map(str::to_owned).collect::<FxHashSet<_>>()
    };
    let missing = &public(false) - &public(true);
    for (_, Unit { module, aliases, .. }) in units {
        let functions =
            module.functions.iter().map(|(id, own)| (&own.name, own.linkage, Symbol::Function(id)));
        let all = functions
            .chain(module.globals.iter().map(|(id, own)| (&own.name, own.linkage, Symbol::Global(id))));
        let wanted = all.filter(|own| own.1 == Linkage::Internal && missing.contains(own.0));
        aliases.extend(wanted.map(|(name, _, symbol)| (name.clone(), Linkage::Weak, symbol)));
    }
}
