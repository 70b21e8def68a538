//! Makes a loop that is cut start with any value in all that its iterations write.

use cinch_ir::{
    BinaryOp, Block, BlockId, Body, Call, Constant, ControlFlow, FunctionId, Kind, LocalAddresses, LocalId,
    Module, Op, Operand, Place, Root, Roots, Storage, Terminator, Type,
};
use cinch_semantics::Semantics;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ghost;
use super::targets::Lister;
use super::writes::{Analysis, Base, Region, Scope};
use crate::emit::{Emitter, add_ghost_local, bits};

/// The builtin that gives a variable its value at the start of the iteration.
pub const LOOP_INPUT: &str = "nondet_in_loop";

#[derive(Clone, Copy)]
struct Markers {
    open: Operand,
    start: Operand,
    cut: Operand,
    target: Operand,
    arm: Operand,
}

struct Cut {
    /// The variable that holds the frame.
    frame: LocalId,
    /// The variables that only loads and stores use. They stay out of the frame, so that they can be registers.
    scalars: Vec<(LocalId, Type)>,
    plain_locals: FxHashSet<LocalId>,
    regions: Vec<Region>,
    needs_frame: bool,
    /// The blocks of the loop, and the variables that its `assigns` clause forbids them to write.
    forbidden: (Vec<BlockId>, Vec<LocalId>),
}

/// The blocks from which the end of an iteration can come, before the loop starts anew.
fn blocks_of_loop(body: &Body, addresses: &LocalAddresses, start: BlockId, end: BlockId) -> Vec<BlockId> {
    let (flow, mut pending, mut found) = (ControlFlow::of(body), vec![end], FxHashSet::default());
    while let Some(block) = pending.pop() {
        if block != start && found.insert(block) {
            pending.extend(flow.predecessors(block));
        }
    }
    // `break` and `continue` share the blocks that end variables, and a temporary tells them apart.
    let definitions = ghost::definitions(body);
    let comes_to_end = |first: BlockId| {
        let (mut pending, mut seen) = (vec![(first, None)], FxHashSet::default());
        while let Some((id, mut known)) = pending.pop() {
            if id == end {
                return true;
            } else if !found.contains(&id) || !seen.insert((id, known)) {
                continue;
            }
            let Block { instructions, terminator, .. } = &body.blocks[id];
            for op in instructions.iter().map(|instruction| &instruction.op) {
                if let Op::Store { address, value, .. } = *op
                    && let Some(local) =
                        addresses.local_at(address).filter(|&local| body.locals[local].name.is_none())
                {
                    known = if let Operand::Constant(Constant::Bits(_, bits)) = value {
                        Some((local, bits))
                    } else {
                        known.filter(|own: &(LocalId, u128)| own.0 != local)
                    };
                }
            }
            match (terminator, known) {
                (
                    &Terminator::Switch { operand: Operand::Value(operand), ref cases, default },
                    Some((local, bits)),
                ) if matches!(definitions[operand], Some(&Op::Load { address, .. }) if addresses.local_at(address) == Some(local)) =>
                {
                    pending.push((
                        cases.iter().find(|case| case.0 == bits).map_or(default, |case| case.1),
                        known,
                    ));
                }
                _ => pending.extend(terminator.successors().into_iter().map(|next| (next, known))),
            }
        }
        false
    };
    body.blocks.keys().filter(|&block| found.contains(&block) && comes_to_end(block)).collect()
}

/// Whether the variable can be read after this place before it is written.
fn is_live(body: &Body, addresses: &LocalAddresses, place: (BlockId, usize), local: LocalId) -> bool {
    let (mut pending, mut seen) = (vec![place], FxHashSet::default());
    'paths: while let Some((block, first)) = pending.pop() {
        for instruction in &body.blocks[block].instructions[first..] {
            let mut is_used = false;
            instruction.op.for_each_operand(|&operand| is_used |= addresses.local_at(operand) == Some(local));
            match instruction.op {
                Op::Enter(own) if own == local => continue 'paths,
                Op::Store { address, .. } if addresses.local_at(address) == Some(local) => continue 'paths,
                _ if is_used => return true,
                _ => {}
            }
        }
        pending.extend(
            body.blocks[block]
                .terminator
                .successors()
                .into_iter()
                .filter(|&next| seen.insert(next))
                .map(|next| (next, 0)),
        );
    }
    false
}

fn calls_of(body: &Body, callee: Operand) -> impl Iterator<Item = ((BlockId, usize), &Call, Option<Place>)> {
    body.blocks.iter().flat_map(move |(id, block)| {
        let instructions = block.instructions.iter().enumerate();
        instructions
            .filter_map(move |(at, own)| Some(((id, at), ghost::call_of(&own.op, callee)?, own.place)))
    })
}

fn cuts_in(analysis: &Analysis, body: &Body, markers: Markers) -> Vec<Cut> {
    let (addresses, roots) = (LocalAddresses::of(body), Roots::of(body));
    let frame_of = |call: &Call| addresses.local_at(call.arguments[0]).expect("a frame is a variable");
    let cut_of = |(start, call, place): ((BlockId, usize), &Call, Option<Place>)| {
        let (frame, has_list) = (frame_of(call), call.arguments[1] != bits(Type::BOOL, 0));
        let end = calls_of(body, markers.cut).find(|own| frame_of(own.1) == frame);
        let ends = calls_of(body, markers.open).find(|own| frame_of(own.1) == frame).zip(end);
        let blocks = ends
            .map(|((open, ..), (end, ..))| blocks_of_loop(body, &addresses, open.0, end.0))
            .unwrap_or_default();
        let ops = || blocks.iter().flat_map(|&block| &body.blocks[block].instructions).map(|own| &own.op);
        let is_outer = |local: LocalId| {
            !ghost::is_variable(&body.locals[local]) && !ops().any(|op| *op == Op::Enter(local))
        };
        let whole = Scope::new(analysis, body, Vec::new(), &|_| true);
        let matters = |local: LocalId| {
            is_outer(local) && (whole.escapes[local] || is_live(body, &addresses, start, local))
        };
        let writes = Scope::new(analysis, body, blocks.clone(), &matters).writes();
        let stores: FxHashMap<LocalId, Type> = ops()
            .filter_map(|op| {
                if let Op::Store { address, value, .. } = *op {
                    Some((addresses.local_at(address)?, body.type_of(value)))
                } else {
                    None
                }
            })
            .collect();
        let is_plain = |local: LocalId| {
            let size_bytes = stores.get(&local).map(|ty| u64::from(ty.size_bytes(analysis.module.target)));
            !whole.escapes[local]
                && matches!(body.locals[local].storage, Storage::Memory { size_bytes: own, .. } if Some(own) == size_bytes)
        };
        let is_local = |region: &Region| matches!(region.base, Base::Local(_));
        let needs_frame = !writes.is_complete || has_list && !writes.regions.iter().all(is_local);
        let is_wanted = |region: &Region| match region.base {
            Base::Local(local) => is_outer(local) && !is_plain(local),
            _ => !has_list,
        };
        let listed: Vec<Root> = calls_of(body, markers.target)
            .filter(|own| frame_of(own.1) == frame)
            .map(|own| roots.root_of(own.1.arguments[1]))
            .collect();
        // A variable whose block a `goto` enters lives from the start of the function.
        let is_declared_before = |local: LocalId| {
            body.locals[local].place.zip(place).is_none_or(|(own, head)| own.line <= head.line)
        };
        let written = || body.locals.keys().filter(|&local| stores.contains_key(&local) && is_outer(local));
        let forbidden = written()
            .filter(|&local| has_list && is_declared_before(local) && !listed.contains(&Root::Local(local)));
        Cut {
            frame,
            scalars: written()
                .filter(|&local| is_plain(local) && matters(local))
                .map(|local| (local, stores[&local]))
                .collect(),
            plain_locals: written().filter(|&local| is_plain(local)).collect(),
            regions: writes.regions.into_iter().filter(is_wanted).collect(),
            needs_frame,
            forbidden: (blocks.clone(), forbidden.collect()),
        }
    };
    calls_of(body, markers.start).map(cut_of).collect()
}

pub fn havoc_what_they_write(module: &mut Module, replaced: &FxHashSet<FunctionId>, semantics: &Semantics) {
    let names = [
        "__cinch_open_frame",
        "__cinch_infer_loop",
        "__cinch_cut",
        "__cinch_target",
        "__cinch_arm",
        LOOP_INPUT,
        "__cinch_require_same_object",
        "__cinch_output",
    ];
    let [open, start, cut, target, arm, input, same_object, output] =
        names.map(|name| ghost::function(module, name));
    let (markers, lister, size_type) =
        (Markers { open, start, cut, target, arm }, Lister::new(module), module.target.size_type());
    let analysis = Analysis::new(module, replaced, semantics);
    let bodies = module.functions.iter().filter_map(|(id, function)| Some((id, function.body.as_ref()?)));
    let with_loops = bodies.filter(|(_, body)| calls_of(body, start).next().is_some());
    let all: Vec<_> = with_loops.map(|(id, body)| (id, cuts_in(&analysis, body, markers))).collect();
    for (id, cuts) in all {
        let body = module.functions[id].body.as_mut().expect("it has a loop");
        for cut in cuts {
            let havoc = |out: &mut Emitter, old: Operand, ty: Type| {
                let any = out.call(input, Vec::new(), &[if ty == Type::Pointer { size_type } else { ty }])[0];
                match ty {
                    Type::Pointer => {
                        out.define(ty, |result| Op::Index { result, base: old, index: any, scale_bytes: 1 })
                    }
                    // What was never written stays so, since the loop may not have run yet.
                    Type::Int(_) if semantics.checks(Kind::Uninitialized) => {
                        out.binary(BinaryOp::Add, old, any)
                    }
                    Type::Float(_) if semantics.checks(Kind::Uninitialized) => {
                        out.call(output, vec![old], &[]);
                        any
                    }
                    Type::Int(_) | Type::Float(_) => any,
                }
            };
            rewrite(body, &cut, (markers, same_object), &lister, havoc);
        }
    }
}

fn rewrite(
    body: &mut Body,
    cut: &Cut,
    (markers, same_object): (Markers, Operand),
    lister: &Lister,
    havoc: impl Fn(&mut Emitter, Operand, Type) -> Operand,
) {
    let addresses = LocalAddresses::of(body);
    let names: FxHashMap<_, _> = cut
        .forbidden
        .1
        .iter()
        .map(|&local| (local, body.locals[local].name.clone().unwrap_or_default()))
        .collect();
    let cursors = cut.scalars.iter().filter(|scalar| scalar.1 == Type::Pointer);
    let starts: Vec<(LocalId, LocalId)> =
        cursors.map(|scalar| (scalar.0, add_ghost_local(body, Type::Pointer))).collect();
    let address_of =
        |out: &mut Emitter, local| out.define(Type::Pointer, |result| Op::AddressOf { result, local });
    for (id, block) in body.blocks.iter_mut() {
        for mut instruction in std::mem::take(&mut block.instructions) {
            let out = &mut Emitter {
                values: &mut body.values,
                output: &mut block.instructions,
                place: instruction.place,
            };
            match &mut instruction.op {
                Op::Store { address, .. } if cut.forbidden.0.contains(&id) => {
                    if let Some(name) = addresses.local_at(*address).and_then(|local| names.get(&local)) {
                        out.require(
                            bits(Type::BOOL, 0),
                            Kind::Assertion,
                            format!("the loop changes `{name}`, which its contract does not list"),
                        );
                    }
                }
                Op::Call(call)
                    if call.arguments.first().and_then(|&first| addresses.local_at(first))
                        == Some(cut.frame) =>
                {
                    if call.callee == markers.start {
                        lister.list(out, call.arguments[0], cut.regions.iter(), true);
                        for &(local, ty) in &cut.scalars {
                            let address = address_of(out, local);
                            let old = out.load(address, ty);
                            starts.iter().filter(|own| own.0 == local).for_each(|own| {
                                out.emit(Op::Enter(own.1));
                                out.set(own.1, old);
                            });
                            let new = havoc(out, old, ty);
                            out.store(address, new);
                        }
                        continue;
                    } else if call.callee == markers.arm && !cut.needs_frame {
                        continue;
                    } else if call.callee == markers.target
                        && addresses
                            .local_at(call.arguments[1])
                            .is_some_and(|local| cut.plain_locals.contains(&local))
                    {
                        call.arguments[1] = Operand::Constant(Constant::NULL);
                    } else if call.callee == markers.cut {
                        for &(local, start) in &starts {
                            let address = address_of(out, local);
                            let pointers =
                                vec![out.load(address, Type::Pointer), out.get(start, Type::Pointer)];
                            out.call(same_object, pointers, &[]);
                        }
                    }
                }
                _ => {}
            }
            out.emit(instruction.op);
        }
    }
}
