//! Builds the slice from the marks.

use std::collections::BTreeMap;

use cinch_ir::{
    Block, BlockId, Body, Constant, ControlFlow, FileId, Function, Module, Op, Operand, Phi, SecondaryMap,
    Terminator,
};

use crate::marks::{FunctionMarks, Marks};

/// Also yields the sizes before and after.
pub fn keep_marked(whole: &Module, marks: &Marks) -> (Module, u64, u64) {
    let Module {
        target,
        files,
        types,
        globals,
        functions: _,
        constructors,
        destructors,
        warnings,
        gaps,
        is_freestanding,
    } = whole;
    let (mut whole_size, mut size) = (0, 0);
    let functions = whole.functions.iter().map(|(id, function)| {
        let body = function.body.as_ref().map(|body| {
            let marks = marks.of_function(id);
            whole_size += marks.map_or(0, |_| size_of(body));
            let body = match marks.filter(|marks| marks.calls.is_entered) {
                Some(marks) => sliced(body, marks),
                None => never_called(function, body),
            };
            size += size_of(&body);
            body
        });
        let (name, parameters, results) =
            (function.name.clone(), function.parameters.clone(), function.results.clone());
        Function { name, parameters, results, body, ..*function }
    });
    let module = Module {
        target: *target,
        functions: functions.collect(),
        files: files.clone(),
        types: types.clone(),
        globals: globals.clone(),
        constructors: constructors.clone(),
        destructors: destructors.clone(),
        warnings: warnings.clone(),
        gaps: gaps.clone(),
        is_freestanding: *is_freestanding,
    };
    (module, whole_size, size)
}

fn size_of(body: &Body) -> u64 {
    let branches =
        |block: &Block| matches!(block.terminator, Terminator::Branch { .. } | Terminator::Switch { .. });
    body.blocks.values().map(|block| block.instructions.len() as u64 + u64::from(branches(block))).sum()
}

fn empty_block(terminator: Terminator) -> Block {
    Block { phis: Vec::new(), instructions: Vec::new(), terminator, terminator_place: None }
}

/// It keeps a body, so that its address and its meaning stay the same.
fn never_called(function: &Function, body: &Body) -> Body {
    let block = empty_block(Terminator::Unsupported("a call that slicing did not foresee".to_owned()));
    let values = body.values.values().take(function.parameters.len()).copied().collect();
    Body { values, blocks: [block].into_iter().collect(), ..Body::default() }
}

fn sliced(whole: &Body, marks: &FunctionMarks) -> Body {
    let blocks = whole.blocks.iter().map(|(id, block)| {
        let runs = &marks.runs[id];
        let terminator = match marks.control.joins[id] {
            Some(join) if !runs[block.instructions.len()] => Terminator::Jump(join),
            _ => block.terminator.clone(),
        };
        let mut block = Block {
            phis: block.phis.iter().filter(|phi| marks.is_needed[phi.result]).cloned().collect::<Vec<Phi>>(),
            instructions: block
                .instructions
                .iter()
                .zip(runs)
                .filter(|pair| *pair.1)
                .map(|pair| pair.0.clone())
                .collect(),
            terminator,
            terminator_place: block.terminator_place,
        };
        block.for_each_operand_mut(|operand| match *operand {
            Operand::Value(value) if !marks.is_needed[value] => {
                *operand = Operand::Constant(Constant::Bits(whole.values[value], 0))
            }
            _ => {}
        });
        block
    });
    let mut body =
        Body { values: whole.values.clone(), locals: whole.locals.clone(), blocks: blocks.collect() };
    skip_empty_blocks(&mut body, marks.flow);
    clear_unreached_blocks(&mut body);
    body
}

fn skip_empty_blocks(body: &mut Body, flow: &ControlFlow) {
    let mut destinations: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    for &id in flow.order().iter().rev() {
        let block = &body.blocks[id];
        // Back edges stay, so that every loop keeps a block.
        if let Terminator::Jump(next) = block.terminator
            && block.instructions.is_empty()
            && block.phis.is_empty()
            && body.blocks[next].phis.is_empty()
            && !flow.is_back_edge(id, next)
        {
            destinations[id] = destinations[next].or(Some(next));
        }
    }
    for block in body.blocks.values_mut() {
        block.terminator.for_each_successor_mut(|next| *next = destinations[*next].unwrap_or(*next));
    }
}

fn clear_unreached_blocks(body: &mut Body) {
    let flow = ControlFlow::of(body);
    for (id, block) in body.blocks.iter_mut() {
        if flow.rank(id).is_none() {
            *block = empty_block(Terminator::Unreachable);
        }
        block.phis.iter_mut().for_each(|phi| phi.incoming.retain(|incoming| flow.rank(incoming.0).is_some()));
    }
}

pub fn kept_lines(module: &Module, marks: &Marks) -> BTreeMap<(FileId, u32), bool> {
    let mut lines = BTreeMap::new();
    for (id, function) in module.functions.iter().filter(|(_, function)| !function.in_runtime) {
        let marks = marks.of_function(id).filter(|marks| marks.calls.is_entered);
        for (block_id, block) in function.body.iter().flat_map(|body| body.blocks.iter()) {
            // Declarations, jumps and returns say nothing of whether a line matters.
            let places = block.instructions.iter().map(|instruction| {
                instruction
                    .place
                    .filter(|_| !matches!(instruction.op, Op::Enter(_) | Op::Resume(_) | Op::Leave(_)))
            });
            let is_plain = matches!(&block.terminator, Terminator::Jump(_) | Terminator::Return(_));
            for (index, place) in places.chain([block.terminator_place.filter(|_| !is_plain)]).enumerate() {
                let Some(place) = place else { continue };
                *lines.entry((place.file, place.line)).or_default() |=
                    marks.is_some_and(|marks| marks.runs[block_id][index]);
            }
        }
    }
    lines
}
