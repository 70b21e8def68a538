//! Which branches decide whether a block runs, and which loops may never end.

use cinch_ir::{BlockId, Body, ControlFlow, Op, Operand, SecondaryMap, Terminator, Variable};
use rustc_hash::FxHashSet;

pub struct Control {
    /// The first block that every way on from a block passes; absent if they only meet at the end.
    pub joins: SecondaryMap<BlockId, Option<BlockId>>,
    pub deciders: SecondaryMap<BlockId, Vec<BlockId>>,
    /// Blocks that close a loop which has no exit or does not count. Such a loop guards what follows it.
    pub latches: Vec<BlockId>,
}

/// The tree of post-dominators, over positions in a postorder of the reversed graph.
struct Reversed {
    /// The last position, which has no block, is the end of the function.
    blocks: Vec<BlockId>,
    positions: SecondaryMap<BlockId, Option<usize>>,
    /// The blocks with an edge to the end: real ones, and one in each loop that has no exit.
    exits: FxHashSet<BlockId>,
}

impl Control {
    pub fn of(body: &Body, flow: &ControlFlow, keeps_every_loop: bool) -> Self {
        let reversed = Reversed::of(body, flow);
        let parents = reversed.parents(body);
        let mut control =
            Self { joins: SecondaryMap::new(), deciders: SecondaryMap::new(), latches: Vec::new() };
        for (position, &block) in reversed.blocks.iter().enumerate() {
            control.joins[block] = reversed.blocks.get(parents[position]).copied();
            let successors = body.blocks[block].terminator.successors();
            if !successors.is_empty() && reversed.exits.contains(&block) {
                control.latches.push(block);
            }
            for mut dependent in successors.into_iter().filter_map(|next| reversed.positions[next]) {
                while dependent != parents[position]
                    && control.deciders[reversed.blocks[dependent]].last() != Some(&block)
                {
                    control.deciders[reversed.blocks[dependent]].push(block);
                    dependent = parents[dependent];
                }
            }
        }
        for &head in flow.order() {
            let latches: Vec<BlockId> = flow
                .predecessors(head)
                .iter()
                .copied()
                .filter(|&from| flow.is_back_edge(from, head))
                .collect();
            if !latches.is_empty() && (keeps_every_loop || !counts(body, &loop_blocks(flow, head, &latches)))
            {
                control.latches.extend(latches);
            }
        }
        control
    }
}

impl Reversed {
    fn of(body: &Body, flow: &ControlFlow) -> Self {
        let mut reversed =
            Self { blocks: Vec::new(), positions: SecondaryMap::new(), exits: FxHashSet::default() };
        let mut seen: SecondaryMap<BlockId, bool> = SecondaryMap::new();
        let real_exits =
            flow.order().iter().filter(|&&block| body.blocks[block].terminator.successors().is_empty());
        for &exit in real_exits.chain(flow.order().iter().rev()) {
            if std::mem::replace(&mut seen[exit], true) {
                continue;
            }
            reversed.exits.insert(exit);
            let mut stack = vec![(exit, flow.predecessors(exit).iter())];
            while let Some((block, predecessors)) = stack.last_mut() {
                match predecessors.find(|&&earlier| !std::mem::replace(&mut seen[earlier], true)) {
                    Some(&earlier) => stack.push((earlier, flow.predecessors(earlier).iter())),
                    None => {
                        reversed.positions[*block] = Some(reversed.blocks.len());
                        reversed.blocks.push(*block);
                        stack.pop();
                    }
                }
            }
        }
        reversed
    }

    /// By Cooper, Harvey and Kennedy's iteration.
    fn parents(&self, body: &Body) -> Vec<usize> {
        const UNKNOWN: usize = usize::MAX;
        let end = self.blocks.len();
        let mut parents = vec![UNKNOWN; end];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (position, &block) in self.blocks.iter().enumerate().rev() {
                let successors = body.blocks[block]
                    .terminator
                    .successors()
                    .into_iter()
                    .filter_map(|next| self.positions[next]);
                let known = successors
                    .filter(|&next| parents[next] != UNKNOWN)
                    .chain(self.exits.contains(&block).then_some(end));
                let parent = known.reduce(|mut first, mut second| {
                    while first != second {
                        (first, second) = (parents[first.min(second)], first.max(second));
                    }
                    first
                });
                let parent = parent.expect("the block that the search came from has a parent already");
                has_changed |= std::mem::replace(&mut parents[position], parent) != parent;
            }
        }
        parents
    }
}

fn loop_blocks(flow: &ControlFlow, head: BlockId, latches: &[BlockId]) -> FxHashSet<BlockId> {
    let (mut blocks, mut pending) = (FxHashSet::from_iter([head]), latches.to_vec());
    while let Some(block) = pending.pop() {
        if flow.rank(block) > flow.rank(head) && blocks.insert(block) {
            pending.extend(flow.predecessors(block));
        }
    }
    blocks
}

/// Whether an exit of the loop tests a variable that the loop steps. That nearly always ends it. Where it
/// does not, the whole program fails to confirm what the slice finds behind the loop.
fn counts(body: &Body, blocks: &FxHashSet<BlockId>) -> bool {
    let stepped: FxHashSet<Variable> =
        blocks.iter().flat_map(|&block| body.blocks[block].stepped_variables()).collect();
    blocks.iter().map(|&block| &body.blocks[block]).any(|block| {
        let Terminator::Branch { condition: Operand::Value(condition), if_true, if_false } = block.terminator
        else {
            return false;
        };
        let end = block.instructions.len();
        let Some(&Op::Compare { left, right, .. }) = block.definition(condition, end) else { return false };
        let is_stepped = |operand| {
            block.variable_behind(operand, end).is_some_and(|(variable, _)| stepped.contains(&variable))
        };
        !(blocks.contains(&if_true) && blocks.contains(&if_false)) && (is_stepped(left) || is_stepped(right))
    })
}
