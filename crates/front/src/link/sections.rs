//! What the linker makes of named sections, and the symbols that only it defines.

use crate::walk::{addresses, bodies};

use cinch_ir::{
    Body, CType, Constant, Gap, Global, GlobalId, Initializer, Instruction, Linkage, Module, Op, Operand,
    Symbol, Type,
};
use rustc_hash::FxHashMap;

/// Where a variable or a boundary has come to lie.
#[derive(Clone, Copy)]
struct Position {
    table: GlobalId,
    offset: i64,
    /// Absent for a boundary.
    size_bytes: Option<u64>,
}

impl Position {
    fn address(self, offset: i64) -> Operand {
        let (symbol, offset) = (Symbol::Global(self.table), self.offset.wrapping_add(offset));
        Operand::Constant(Constant::Address { symbol, offset })
    }
}

/// The section that `__start_NAME` or `__stop_NAME` bounds, and whether it is its end.
pub fn boundary(name: &str) -> Option<(&str, bool)> {
    let start = name.strip_prefix("__start_").map(|section| (section, false));
    start.or(name.strip_prefix("__stop_").map(|section| (section, true)))
}

/// Whether compilers put variables there unasked, so that it is plain memory.
pub fn is_ordinary(section: &str) -> bool {
    let stem = section.strip_prefix('.').and_then(|name| name.split('.').next());
    matches!(stem, Some("text" | "data" | "bss" | "rodata" | "sdata" | "sbss" | "tdata" | "tbss"))
}

/// The variables of a section whose boundaries the program names become one object, in the order of the files.
pub fn gather_tables(module: &mut Module) {
    let mut tables: FxHashMap<String, Option<GlobalId>> = FxHashMap::default();
    let mut positions = FxHashMap::default();
    for id in module.globals.keys() {
        let global = &module.globals[id];
        let Some((section, is_end)) = boundary(&global.name).filter(|_| global.initializer.is_none()) else {
            continue;
        };
        let table = tables
            .entry(section.to_owned())
            .or_insert_with_key(|section| gather(module, section, &mut positions));
        if let Some(table) = *table {
            let offset = module.globals[table].size_bytes.filter(|_| is_end).unwrap_or(0) as i64;
            positions.insert(id, Position { table, offset, size_bytes: None });
        }
    }
    if positions.is_empty() {
        return;
    }
    for (symbol, offset) in module.globals.values_mut().flat_map(|global| addresses(&mut global.initializer))
    {
        if let Symbol::Global(id) = symbol
            && let Some(position) = positions.get(id)
        {
            (*id, *offset) = (position.table, position.offset.wrapping_add(*offset));
        }
    }
    let size_type = module.target.size_type();
    for body in bodies(&mut module.functions) {
        redirect(body, &positions, size_type);
    }
}

/// Absent if no variable lies in the section. Those that do are left empty, and nothing refers to them in the end.
fn gather(
    module: &mut Module,
    section: &str,
    positions: &mut FxHashMap<GlobalId, Position>,
) -> Option<GlobalId> {
    let (id, mut table) = (module.globals.next_key(), Global::zeroed(format!("__start_{section}"), 0, 1));
    let (mut pieces, mut end, mut shapes) = (Vec::new(), 0u64, Vec::new());
    table.read_only = true;
    for (member_id, member) in module.globals.iter_mut() {
        if member.section.as_deref() != Some(section) || member.thread_local {
            continue;
        }
        let (Some(initializer), Some(size_bytes)) = (&mut member.initializer, member.size_bytes) else {
            continue;
        };
        let start = end.next_multiple_of(member.align_bytes.into());
        pieces.extend(initializer.pieces.drain(..).map(|(offset, piece)| (start + offset, piece)));
        positions
            .insert(member_id, Position { table: id, offset: start as i64, size_bytes: Some(size_bytes) });
        shapes.push(member.ty.filter(|_| start == end).map(|ty| (ty, size_bytes)));
        // No address space holds more, and the sum stays in range.
        end = (start + size_bytes).min(1 << 62);
        table.align_bytes = table.align_bytes.max(member.align_bytes);
        table.read_only &= member.read_only;
        table.place = table.place.or(member.place);
        member.section = None;
    }
    let first = *shapes.first()?;
    if let Some((element, size_bytes)) = first
        && shapes.iter().all(|shape| shape.is_some_and(|shape| shape.1 == size_bytes))
    {
        table.ty = Some(module.types.push(CType::Array { element, length: Some(shapes.len() as u64) }));
    }
    (table.size_bytes, table.initializer) = (Some(end), Some(Initializer { pieces }));
    (table.source_name, table.section) = (Some(table.name.clone()), Some(section.to_owned()));
    Some(module.globals.push(table))
}

/// A variable that is reached by its own name keeps its own bounds.
fn redirect(body: &mut Body, positions: &FxHashMap<GlobalId, Position>, size_type: Type) {
    let position_of = |operand: Operand| match operand {
        Operand::Constant(Constant::Address { symbol: Symbol::Global(id), offset }) => {
            Some((*positions.get(&id)?, offset))
        }
        Operand::Constant(_) | Operand::Value(_) => None,
    };
    for block in body.blocks.values_mut() {
        block.insert_before_each(|op| {
            let mut added = Vec::new();
            op.for_each_operand_mut(|operand| {
                let Some((position @ Position { size_bytes: Some(size_bytes), .. }, offset)) =
                    position_of(*operand)
                else {
                    return;
                };
                let [whole, result] = [(); 2].map(|()| body.values.push(Type::Pointer));
                let mask = if size_type == Type::Int(32) { u32::MAX.into() } else { u64::MAX };
                let index = Operand::Constant(Constant::Bits(size_type, (offset as u64 & mask).into()));
                added.push(Op::Narrow { result: whole, base: position.address(0), size_bytes });
                added.push(Op::Index { result, base: Operand::Value(whole), index, scale_bytes: 1 });
                *operand = Operand::Value(result);
            });
            added
        });
        block.for_each_operand_mut(|operand| {
            if let Some((position, offset)) = position_of(*operand) {
                *operand = position.address(offset);
            }
        });
    }
}

/// A declaration cannot say that it stands for a place in the image and not for an object, so this goes by the
/// names that linkers and their scripts use.
fn is_linker_symbol(global: &Global) -> bool {
    let name = global.name.as_str();
    let is_absent_table = global.linkage == Linkage::Weak && boundary(name).is_some();
    let marks_a_place = name.starts_with('_')
        || matches!(name, "etext" | "edata" | "end")
        || ["_start", "_begin", "_end", "_top", "_base", "_limit", "$$Base", "$$Limit"]
            .iter()
            .any(|last| name.ends_with(last));
    global.initializer.is_none()
        && marks_a_place
        && !is_absent_table
        && !["__cinch_", "__CPROVER_"].iter().any(|own| name.starts_with(own))
}

/// Reading or writing such a symbol is like any use of a variable that no file defines. Its address is not known.
pub fn note_linker_symbols(module: &mut Module) {
    let gap = |(id, global): (GlobalId, &Global)| {
        let what = format!("the address of `{}`, which only the linker knows", global.name);
        (Symbol::Global(id), Gap::doubtful(what))
    };
    let gaps: FxHashMap<_, _> =
        module.globals.iter().filter(|entry| is_linker_symbol(entry.1)).map(gap).collect();
    if gaps.is_empty() {
        return;
    }
    for global in module.globals.values() {
        module.gaps.extend(
            global.initial_symbols().find_map(|symbol| Some((gaps.get(&symbol)?.clone(), global.place))),
        );
    }
    let gap_for = |operand: Operand| match operand {
        Operand::Constant(Constant::Address { symbol, .. }) => gaps.get(&symbol).cloned().map(Op::Gap),
        Operand::Constant(_) | Operand::Value(_) => None,
    };
    let users = module.functions.values_mut().filter(|function| !function.in_runtime);
    for block in users.filter_map(|function| function.body.as_mut()).flat_map(|body| body.blocks.values_mut())
    {
        block.insert_before_each(|op| {
            let mut found: Vec<_> =
                op.derived_address().and_then(|step| gap_for(step.1)).into_iter().collect();
            op.for_each_escaping_operand(|operand| found.extend(gap_for(operand)));
            found
        });
        let (mut found, place) = (Vec::new(), block.terminator_place);
        block.for_each_edge_operand(|&operand| found.extend(gap_for(operand)));
        block.instructions.splice(..0, found.into_iter().map(|op| Instruction { op, place }));
    }
}
