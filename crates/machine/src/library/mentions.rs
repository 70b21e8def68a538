//! Which symbols the user's code, or the library's, names.

use cinch_ir::{Constant, Function, Module, Operand, Piece, Symbol};
use rustc_hash::FxHashSet;

pub fn symbols_named_by(module: &Module, is_wanted: impl Fn(&Function) -> bool) -> FxHashSet<Symbol> {
    let mut symbols = FxHashSet::default();
    let mut note = |operand: &Operand| {
        if let Operand::Constant(Constant::Address { symbol, .. }) = *operand {
            symbols.insert(symbol);
        }
    };
    let bodies =
        module.functions.values().filter(|function| is_wanted(function)).flat_map(|function| &function.body);
    for block in bodies.flat_map(|body| body.blocks.values()) {
        block.phis.iter().flat_map(|phi| &phi.incoming).for_each(|incoming| note(&incoming.1));
        block.instructions.iter().for_each(|instruction| instruction.op.for_each_operand(&mut note));
        block.terminator.for_each_operand(&mut note);
    }
    symbols
}

/// Whether the program has any way to read `errno` or a stream's error indicator.
pub fn reads_error_state(module: &Module) -> bool {
    let pieces = module
        .globals
        .values()
        .flat_map(|global| &global.initializer)
        .flat_map(|initializer| &initializer.pieces);
    let stored = pieces.filter_map(|piece| match piece.1 {
        Piece::Address { symbol, .. } => Some(symbol),
        Piece::Bytes(_) => None,
    });
    symbols_named_by(module, |function| !function.in_runtime).into_iter().chain(stored).any(|symbol| {
        matches!(symbol, Symbol::Function(id)
            if matches!(&*module.functions[id].name, "__errno_location" | "ferror" | "ferror_unlocked" | "_IO_ferror"))
    })
}
