//! What is known of a function with no body: whose it is, and what its parameters point to.

use cinch_ir::{Function, FunctionId};

use super::{Context, Translator, Unit};
use crate::library::{is_c_library, is_in_dialect, is_system_header, may_declare_export};
use crate::read::{Node, NodeId, Reader};

/// Followed by a function's name, it is that of a variable that points to such a function.
pub const PROBE_PREFIX: &str = "__cinch_probe_";

/// Describes the unit's unknown prototypes by the probes of another compilation of its file.
pub fn read_probes<'t>(reader: Reader<'t>, context: &'t Context<'t>, unit: Unit) -> Unit {
    let mut translator = Translator::new(reader, context, unit);
    for (function, pointers) in std::mem::take(&mut translator.unit.unknown_prototypes) {
        let name = translator.unit.module.functions[function].name.clone();
        let Some(pointer) = translator.type_of_probe(&name) else { continue };
        translator.describe_parameters(function, &pointers, pointer.reference("baseType"));
    }
    translator.unit
}

impl<'t> Translator<'t> {
    pub(super) fn type_of_probe(&mut self, function: &str) -> Option<Node<'t>> {
        let probe = self.reader.find(&format!("{PROBE_PREFIX}{function}"))?;
        let expression = self.reader.variable(probe).ok()?.annotations.debug?;
        let metadata = &self.reader.metadata;
        Some(metadata.follow(metadata.follow(metadata.node(expression), "var"), "type"))
    }

    /// `pointers` are the positions of the parameters that are pointers in C.
    pub(super) fn describe_parameters(
        &mut self,
        function: FunctionId,
        pointers: &[usize],
        ty: Option<NodeId>,
    ) {
        let pointees = self.pointees_of_parameters(ty);
        if pointers.len() == pointees.len() {
            for (&position, (pointee, is_const)) in pointers.iter().zip(pointees) {
                let parameter = &mut self.unit.module.functions[function].parameters[position];
                parameter.pointee = Some(pointee);
                parameter.read_only |= is_const;
            }
        }
    }

    /// For a function that the file declares, or defines only `inline`.
    pub(super) fn is_library(&self, function: &Function) -> bool {
        let name = function.name.as_str();
        if self.context.library_by_name || self.context.is_runtime {
            return is_c_library(name);
        }
        if is_in_dialect(name) {
            return false;
        }
        may_declare_export(function)
            || match function.place {
                Some(place) => is_system_header(&self.unit.module.files[place.file].path),
                // clang describes no reserved name. One that the file does not spell is a header's or the compiler's.
                None => name.starts_with("__") && !(self.context.may_spell)(name),
            }
    }
}
