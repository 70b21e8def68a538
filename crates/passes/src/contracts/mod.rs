//! Decides what each contract does in one run: it is assumed and proved, it replaces calls, or it is only checked.
//!
//! The crate `contracts` has written every such use as C. `docs/internals/contracts.md` explains the whole.

mod aliases;
pub mod draft;
mod frames;
mod ghost;
mod loops;
mod predicates;
mod statics;
mod switches;
mod targets;
mod writes;

use cinch_contracts::{Selection, is_named};
use cinch_ir::uses::{calls, reached_functions, subject_of_contract};
use cinch_ir::{
    Constant, FunctionId, Gap, GlobalId, LocalAddresses, Module, Op, Operand, Piece, Symbol, Type,
};
use cinch_semantics::Semantics;
use rustc_hash::{FxHashMap, FxHashSet};

pub use loops::LOOP_INPUT;
pub use statics::make_statics_arbitrary;
use switches::Mode;

/// How the wrapper of a function is called in reports.
pub const CONTRACT_OF: &str = "contract of ";

pub struct Treatment<'t> {
    /// Calls are replaced by contracts, loops are cut, and quantifiers are left to the solver.
    pub is_modular: bool,
    pub selection: &'t Selection,
    /// In a harness of CBMC, a call with nothing set up asks for the function to be checked against its contract.
    pub is_cbmc_harness: bool,
    /// The module has all the code that can run before an entry.
    pub is_closed: bool,
}

/// What the entries rely on.
#[derive(Clone, Default)]
pub struct Reliance {
    /// The functions whose calls are replaced, and whether each has a body.
    pub replaced: Vec<(FunctionId, bool)>,
    pub enforced: Vec<FunctionId>,
    /// Whether a modular proof would differ from a run of the real code, by a contract and by a quantifier.
    pub has_contracts: bool,
    pub has_quantifiers: bool,
    /// No call would be replaced in a modular proof.
    pub has_only_loops: bool,
}

#[derive(Clone, Copy)]
struct Contract {
    subject: FunctionId,
    wrapper: FunctionId,
    harness: FunctionId,
}

/// What must be known of a module before the C library is linked.
pub struct Unlinked {
    /// The program's own variables that can change.
    variables: Vec<GlobalId>,
    global_count: usize,
}

/// Whether the module has a contract, a quantifier or a predicate on pointers.
pub fn are_in(module: &Module) -> bool {
    let is_sign = |name: &str| {
        matches!(name, "__cinch_open_frame" | "__cinch_require_bounded" | "__cinch_choose_int")
            || ghost::is_predicate(name)
    };
    module.functions.values().any(|function| is_sign(&function.name))
}

/// Absent if none is needed.
pub fn declare_support(module: &mut Module) -> Option<Unlinked> {
    are_in(module).then(|| {
        ghost::declare(module);
        Unlinked { variables: statics::variables(module), global_count: module.globals.len() }
    })
}

/// One for each function. A second that differs is not checked, so it rules out `safe`.
fn contracts_of(module: &mut Module) -> Vec<Contract> {
    let mut found = Vec::<Contract>::new();
    for harness in module.functions.keys() {
        let Some((subject, wrapper)) = subject_of_contract(&module.functions[harness]) else { continue };
        let line_of = |wrapper: FunctionId| module.functions[wrapper].place.map(|place| place.line);
        match found.iter().find(|known| known.subject == subject) {
            None => found.push(Contract { subject, wrapper, harness }),
            Some(known) if line_of(known.wrapper) == line_of(wrapper) => {}
            Some(_) => {
                let gap = Gap::partial(format!("a second contract of `{}`", module.functions[subject].name));
                module.gaps.push((gap, module.functions[wrapper].place));
            }
        }
    }
    found
}

/// An entry that has a contract is replaced by its harness. No function gets another number.
pub fn apply(
    module: &mut Module,
    entries: &mut [FunctionId],
    unlinked: &Unlinked,
    treatment: &Treatment,
    semantics: &Semantics,
) -> Reliance {
    let (contracts, Selection { enforced, accepted, .. }) = (contracts_of(module), treatment.selection);
    targets::infer_for_functions(module, &contracts, semantics);
    let variables = statics::that_may_differ(module, unlinked, treatment.is_closed);
    let mut reliance = Reliance::default();
    // For each caller, the calls at which a contract is enforced.
    let mut sites: FxHashSet<(FunctionId, FunctionId)> = FxHashSet::default();
    for entry in entries.iter_mut() {
        let before = sites.len();
        if let Some(contract) = contracts.iter().find(|contract| contract.subject == *entry) {
            module.functions[contract.harness].name = module.functions[*entry].name.clone();
            *entry = contract.harness;
            sites.insert((contract.harness, contract.subject));
        }
        for &Contract { subject, .. } in &contracts {
            if is_named(enforced, &module.functions[subject].name) {
                let inner = reached_functions(module, [subject]);
                sites.extend(
                    reached_functions(module, [*entry]).difference(&inner).map(|&caller| (caller, subject)),
                );
            } else if treatment.is_cbmc_harness
                && enforced.is_empty()
                && passes_nothing(module, *entry, subject)
            {
                sites.insert((*entry, subject));
            }
        }
        if sites.len() > before {
            statics::make_arbitrary_in(module, *entry, &variables);
        }
    }

    let bodied: FxHashSet<FunctionId> =
        contracts.iter().map(|own| own.subject).filter(|&id| module.functions[id].body.is_some()).collect();
    let (callers, mut copies) = (module.functions.keys(), FxHashMap::default());
    for &contract in &contracts {
        let function = &module.functions[contract.subject];
        let (has_body, is_accepted) = (function.body.is_some(), is_named(accepted, &function.name));
        let usual = if treatment.is_modular || !has_body { Mode::Replaced } else { Mode::Checked };
        for mode in [usual, Mode::Enforced] {
            copies.insert(
                (contract.subject, mode == Mode::Enforced),
                switches::copy_of_wrapper(module, contract.wrapper, contract.subject, mode),
            );
        }
        let copy = copies[&(contract.subject, false)];
        match (treatment.is_modular, has_body, is_accepted) {
            (true, true, false) => targets::separate_from_globals(module, copy, contract.subject, &variables),
            (false, false, true) => ghost::doubt_what_follows(module, copy),
            _ => {}
        }
    }
    let wrappers: FxHashMap<_, _> =
        contracts.iter().map(|contract| (contract.wrapper, contract.subject)).collect();
    redirect(module, callers.chain(copies.values().copied()).collect(), |caller, callee| {
        let subject = wrappers.get(&callee).copied().unwrap_or(callee);
        let is_own_call = caller.is_some_and(|caller| {
            [false, true].iter().any(|&mode| copies.get(&(subject, mode)) == Some(&caller))
        });
        let is_enforced = caller.is_some_and(|caller| sites.contains(&(caller, subject)));
        copies.get(&(subject, is_enforced)).copied().filter(|_| !is_own_call)
    });

    ghost::drop_markers(module);
    ghost::drop_unreached_bodies(module, entries);
    let has = |module: &Module, name: &str| {
        let bodies = module.functions.values().flat_map(|function| &function.body);
        bodies
            .flat_map(calls)
            .filter_map(|call| call.direct_callee())
            .any(|callee| module.functions[callee].name == name)
    };
    (reliance.has_contracts, reliance.has_quantifiers) =
        (has(module, "__cinch_infer_loop"), has(module, "__cinch_instantiates"));
    let mut replaced = FxHashSet::default();
    reliance.has_only_loops = true;
    for Contract { subject, .. } in contracts {
        let [usual, enforcing] =
            [false, true].map(|mode| module.functions[copies[&(subject, mode)]].body.is_some());
        let has_body = bodied.contains(&subject);
        reliance.enforced.extend(enforcing.then_some(subject));
        reliance.has_contracts |= usual;
        reliance.has_only_loops &= !usual;
        if usual && (treatment.is_modular || !has_body) {
            reliance.replaced.push((subject, has_body));
            replaced.insert(copies[&(subject, false)]);
        }
    }
    switches::set_for_all(module, treatment.is_modular, semantics);
    loops::havoc_what_they_write(module, &replaced, semantics);
    switches::cut_loops(module, treatment.is_modular);
    frames::check_writes(module, &replaced, unlinked, semantics);
    predicates::pass_by_reference(module);
    let assuming = copies.iter().filter(|&(own, copy)| own.1 || replaced.contains(copy));
    aliases::bind_equal_pointers(module, &assuming.map(|(own, &copy)| (copy, own.0)).collect::<Vec<_>>());
    ghost::drop_unreached_bodies(module, entries);
    reliance
}

/// Whether the entry calls the function with a variable that it has never written, or with only arbitrary numbers.
fn passes_nothing(module: &Module, entry: FunctionId, function: FunctionId) -> bool {
    let Some(body) = &module.functions[entry].body else { return false };
    let (addresses, definitions) = (LocalAddresses::of(body), ghost::definitions(body));
    let is_never_written = |argument: Operand| {
        let Some(&Op::Load { address, .. }) = ghost::uncast(&definitions, argument) else { return false };
        let Some(local) = addresses.local_at(address) else { return false };
        body.ops().filter(|op| !matches!(op, Op::Load { .. })).all(|op| {
            let mut is_mentioned = false;
            op.for_each_operand(|&operand| is_mentioned |= addresses.local_at(operand) == Some(local));
            !is_mentioned
        })
    };
    let is_arbitrary = |argument: Operand| {
        let callee = if let Some(Op::Call(call)) = ghost::uncast(&definitions, argument) {
            call.direct_callee()
        } else {
            None
        };
        is_never_written(argument)
            || callee.is_some_and(|callee| module.functions[callee].name.starts_with("nondet_"))
    };
    calls(body).filter(|call| call.direct_callee() == Some(function)).any(|call| {
        let is_unset_pointer =
            |&argument: &Operand| body.type_of(argument) == Type::Pointer && is_never_written(argument);
        let is_only_call = calls(body).all(|other| {
            other == call
                || other.direct_callee().is_some_and(|id| module.functions[id].name.starts_with("nondet_"))
        });
        call.arguments.iter().any(is_unset_pointer)
            || is_only_call
                && call.arguments.iter().copied().all(is_arbitrary)
                && module.functions[entry].name != "main"
    })
}

/// `new` is given the function that names another, if a function does.
fn redirect(
    module: &mut Module,
    functions: Vec<FunctionId>,
    new: impl Fn(Option<FunctionId>, FunctionId) -> Option<FunctionId>,
) {
    let change = |user, symbol: &mut Symbol| {
        if let Symbol::Function(id) = symbol {
            *id = new(user, *id).unwrap_or(*id);
        }
    };
    for user in functions {
        for block in module.functions[user].body.iter_mut().flat_map(|body| body.blocks.values_mut()) {
            block.for_each_operand_mut(|operand| {
                if let Operand::Constant(Constant::Address { symbol, .. }) = operand {
                    change(Some(user), symbol);
                }
            });
        }
    }
    for initializer in module.globals.values_mut().flat_map(|global| &mut global.initializer) {
        for (_, piece) in &mut initializer.pieces {
            if let Piece::Address { symbol, .. } = piece {
                change(None, symbol);
            }
        }
    }
}
