//! C that makes what the entry is given, and calls it.

use cinch_ir::{Linkage, Symbol, Type};
use cinch_util::c_string;
use cinch_verdict::{Referent, Stimulus};
use itertools::Itertools;

use super::{FUZZ_TARGET, Run, value_row};
use crate::native::Native;
use crate::native::definitions::c_type;

fn object_of(stimuli: &[Stimulus], wanted: Option<Referent>) -> Option<&Stimulus> {
    let is_wanted = |stimulus: &&Stimulus| matches!(stimulus, Stimulus::Object { id, .. } if Some(Referent::Given(*id)) == wanted);
    stimuli.iter().find(is_wanted)
}

impl Run {
    /// The body of the function that stands in for `main`.
    pub(super) fn start(&mut self, native: &Native, stimuli: &[Stimulus], suffix: &str) {
        let entry = &native.module.functions[native.entry];
        let passed = stimuli.iter().filter_map(|stimulus| match stimulus {
            Stimulus::Parameter { function, ty, bits, target } if *function == entry.name => {
                Some((*ty, *bits, *target))
            }
            _ => None,
        });
        let passed: Vec<(Type, u128, Option<Referent>)> = passed.collect();
        if let (FUZZ_TARGET, Some(Stimulus::Object { bytes, .. })) =
            (entry.name.as_str(), passed.first().and_then(|data| object_of(stimuli, data.2)))
        {
            let name = self.add_file("input", suffix, bytes.clone());
            self.list_changes(native, stimuli);
            self.code += "  int LLVMFuzzerInitialize(int *, char ***) __attribute__((weak));\n  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&count, &arguments);\n";
            self.code += &format!(
                "  size_t size;\n  char *data = read_input_file({name}, &size);\n  entry(data, size);\n  free(data);\n  return 0;\n"
            );
            return;
        }
        self.make_objects(native, stimuli, |id| {
            entry.name == "main" && passed.iter().any(|list| list.2 == Some(Referent::Given(id)))
        });
        self.list_changes(native, stimuli);
        let argument = |&(ty, bits, target): &(Type, u128, Option<Referent>)| match ty {
            Type::Pointer => self.pointer(native, stimuli, target, bits as u64),
            Type::Int(..=64) => value_row(ty, bits, native).replace(['{', '}', ','], ""),
            _ => {
                format!("*({} *)(unsigned long long[]){{{:#x}, {:#x}}}", c_type(ty), bits as u64, bits >> 64)
            }
        };
        let call = format!("entry({})", passed.iter().map(argument).join(", "));
        self.code += &match entry.results[..] {
            _ if passed.len() < entry.parameters.len() => "  return 0;\n".to_owned(),
            [Type::Pointer] => format!("  static void *volatile result;\n  result = {call};\n  return 0;\n"),
            _ => format!("  {call};\n  return 0;\n"),
        };
    }

    fn make_objects(&mut self, native: &Native, stimuli: &[Stimulus], is_string_list: impl Fn(u32) -> bool) {
        for stimulus in stimuli {
            let Stimulus::Object { id, size_bytes, bytes } = stimulus else { continue };
            // It is static, so that it holds the block as the caller would.
            self.code += &format!(
                "  static char *object{id};\n  object{id} = block({size_bytes}, {}, {});\n",
                c_string(bytes),
                bytes.len()
            );
            if is_string_list(*id) {
                self.code += &format!(
                    "  for (size_t i = 0; i + 1 < {size_bytes} / sizeof(char *); i++) ((char **)object{id})[i] = \"a\";\n"
                );
            }
        }
        for stimulus in stimuli {
            if let Stimulus::Link { id, offset, target, target_offset } = *stimulus {
                let pointer = self.pointer(native, stimuli, target, target_offset);
                self.code += &format!("  *(void **)(object{id} + {offset}) = {pointer};\n");
            }
        }
    }

    /// An object that cinch has no model of is given as null.
    fn pointer(
        &mut self,
        native: &Native,
        stimuli: &[Stimulus],
        target: Option<Referent>,
        offset: u64,
    ) -> String {
        let (name, linkage) = match target {
            None if offset != 0 => return format!("(void *){offset:#x}"),
            Some(Referent::Given(id)) if object_of(stimuli, target).is_some() => {
                return if offset == 0 { format!("object{id}") } else { format!("object{id} + {offset}") };
            }
            None | Some(Referent::Given(_)) => return "NULL".to_owned(),
            Some(Referent::Symbol(Symbol::Global(id))) => {
                (&native.module.globals[id].name, native.module.globals[id].linkage)
            }
            Some(Referent::Symbol(Symbol::Function(id))) => {
                (&native.module.functions[id].name, native.module.functions[id].linkage)
            }
        };
        if linkage == Linkage::Internal {
            self.gaps.insert(format!("the address of `{name}`, which is static"));
            return "NULL".to_owned();
        }
        // Each declaration of one identifier must have the same label, and a name need not be an identifier.
        let label: String = name.bytes().map(|byte| format!("{byte:02x}")).collect();
        format!(
            "({{ extern char at_{label}[] __asm__({}); at_{label} + {offset}; }})",
            c_string(name.as_bytes())
        )
    }

    fn list_changes(&mut self, native: &Native, stimuli: &[Stimulus]) {
        let mut rows = String::new();
        for stimulus in stimuli {
            let Stimulus::Change { object, offset, bytes } = stimulus else { continue };
            if let Referent::Symbol(Symbol::Global(id)) = *object
                && let global = &native.module.globals[id]
                && global.read_only
                && global.initializer.is_some()
            {
                self.gaps.insert(format!("the changes to `{}`, which is constant", global.name));
                continue;
            }
            let address = self.pointer(native, stimuli, Some(*object), *offset);
            if address != "NULL" {
                rows += &format!("    {{{address}, {}, {}}},\n", c_string(bytes), bytes.len());
            }
        }
        if !rows.is_empty() {
            self.changes_memory = true;
            self.code += &format!("  const struct change own_changes[] = {{\n{rows}    {{NULL}}}};\n");
            self.code +=
                "  changes = memcpy(block(sizeof own_changes, \"\", 0), own_changes, sizeof own_changes);\n";
        }
    }
}
