//! The types of a header's functions, from a compilation that has a probe for each.

use cinch_ir::{Declarations, Prototype, Signature, Spelling};
use rustc_hash::{FxHashMap, FxHashSet};

use super::debug::{is_transparent, peel};
use super::{Context, Translator, Unit};
use crate::read::Reader;

/// A name that has no probe, or is no function's, is left out.
pub fn read_declarations<'t>(
    reader: Reader<'t>,
    context: &'t Context<'t>,
    functions: Vec<(String, Spelling)>,
) -> Declarations {
    let unit = Unit::of(cinch_ir::Module::new(reader.target));
    let mut translator = Translator::new(reader, context, unit);
    let mut describe = |name: &str| {
        let pointer = translator.type_of_probe(name)?;
        let function = peel(&translator.reader.metadata, pointer.reference("baseType"), is_transparent).0;
        Some(translator.filled_c_type(function))
    };
    let typed: Vec<_> = functions.into_iter().map(|function| (describe(&function.0), function)).collect();

    let (mut signatures, mut pointers_to_const) = (FxHashMap::default(), FxHashSet::default());
    let mut seen = FxHashSet::default();
    // A signature brings further types.
    while let fresh @ [_, ..] = &translator.described_types(&mut seen)[..] {
        for &(node, ty) in fresh {
            let metadata = &translator.reader.metadata;
            let node = metadata.node(node);
            if node.kind == "DISubroutineType" {
                let mut members: Vec<_> = metadata.follow(node, "types").members().collect();
                let is_variadic = members.len() > 1 && members.pop_if(|last| last.is_none()).is_some();
                let mut types = members.into_iter().map(|member| translator.filled_c_type(member));
                if let Some(result) = types.next() {
                    signatures.insert(ty, Signature { result, parameters: types.collect(), is_variadic });
                }
            } else if node.field("tag") == Some("DW_TAG_pointer_type")
                && peel(metadata, node.reference("baseType"), is_transparent).1
            {
                pointers_to_const.insert(ty);
            }
        }
    }
    let prototypes = typed.into_iter().filter_map(|(ty, (name, spelling))| {
        Some(Prototype { name, signature: Signature::clone(signatures.get(&ty?)?), spelling })
    });
    Declarations {
        prototypes: prototypes.collect(),
        module: translator.unit.module,
        signatures,
        pointers_to_const,
        counted_members: Vec::new(),
    }
}
