//! The walks over a module that linking and restoring share.

use std::path::{Component, Path};

use cinch_ir::{
    Block, Body, FileId, Function, FunctionId, Initializer, Module, Piece, Place, PrimaryMap, SourceFile,
    Symbol,
};

pub fn bodies(functions: &mut PrimaryMap<FunctionId, Function>) -> impl Iterator<Item = &mut Body> {
    functions.values_mut().filter_map(|function| function.body.as_mut())
}

/// Of each instruction, and then of the terminator.
pub fn places(block: &Block) -> impl Iterator<Item = Option<Place>> {
    block.instructions.iter().map(|instruction| instruction.place).chain([block.terminator_place])
}

/// The symbols that an initialiser points to, each with the offset into it.
pub fn addresses(initializer: &mut Option<Initializer>) -> impl Iterator<Item = (&mut Symbol, &mut i64)> {
    initializer.iter_mut().flat_map(|whole| &mut whole.pieces).filter_map(|(_, piece)| match piece {
        Piece::Address { symbol, offset } => Some((symbol, offset)),
        Piece::Bytes(_) => None,
    })
}

pub fn file_named(module: &mut Module, path: &str) -> FileId {
    fn parts(path: &str) -> impl Iterator<Item = Component<'_>> {
        Path::new(path).components().filter(|part| *part != Component::CurDir)
    }
    let known = module.files.iter().find(|file| parts(&file.1.path).eq(parts(path))).map(|file| file.0);
    known.unwrap_or_else(|| module.files.push(SourceFile { path: path.into() }))
}
