//! Changes each field of a state, and requires each comparison of states to notice, unless a reason is given.

use std::collections::BTreeSet;
use std::rc::Rc;

use cinch_abstraction::{
    Fit, Folding, ModSet, Shapes, Visit, Visited, absorb, fit_iteration, fold_state, fork_freely, havoc_state,
};
use cinch_bytecode::Opcode;
use cinch_ir::{EntityRef, FunctionId, KindSet, Module};
use cinch_machine::Machine;
use cinch_memory::{Label, LazyElement, LazyInit, Object, Permission, Purpose, Value};
use cinch_proof::heap_grammar::{Node, NodeId};
use cinch_semantics::{Allocation, Preset, Semantics};
use cinch_smt::{Incremental, Solver};
use cinch_state::{
    Application, Hold, JumpTarget, Lineage, LockMode, Obstacle, PendingAccess, Stack, State, Switch, Thread,
    ThreadId,
};
use cinch_values::{Domain, Ending, Halt, Merged, ObjectId, Symbolic};
use cinch_verdict::{Action, Location, ObjectClass};

const PROGRAM: &str = r#"
target x86 lp64
global g0 "count" internal size 8 align 8 = ()
function f0 "start" external () {
  b0: call f1 ()  unreachable
}
function f1 "main" external () {
  local l0 "n" register i32
  local l1 "block" register ptr
  b0: set l0, i32 1  v0: ptr = call f2 (i64 8)  store v0, i64 5, align 8  set l1, v0  jump b1
  b1: v1: i32 = get l0  v2: ptr = get l1  store v2, v1, align 4  jump b1
}
function f2 "malloc" external (i64) returns (ptr)
"#;
const GLOBAL: ObjectId = ObjectId(1);
const BLOCK: ObjectId = ObjectId(5);
const HOLD: Hold =
    Hold { thread: ThreadId::FIRST, object: GLOBAL, offset: 0, lock_mode: LockMode::Exclusive };

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Comparison {
    Matching,
    Revisit,
    Merge,
    Havoc,
    Fold,
}

use Comparison::{Fold, Havoc, Matching, Merge, Revisit};

const ALL: &[Comparison] = &[Matching, Revisit, Merge, Havoc, Fold];

/// The fields, the comparisons that need not notice, and the change.
type Change<D> = (&'static str, &'static [Comparison], fn(&mut State<D>));

fn block<D: Domain>(state: &mut State<D>) -> &mut Object<D> {
    state.objects.get_mut(BLOCK)
}

fn running<D: Domain>(state: &mut State<D>) -> &mut Thread<D> {
    &mut state.threads_mut().running
}

#[rustfmt::skip]
fn changes<D: Domain>() -> Vec<Change<D>> {
    vec![
        ("State.frame Frame.slots", &[], |state| state.frame.slots[0] = Value::small(2)),
        ("Frame.position", &[], |state| state.frame.position += 1),
        ("Frame.code", &[], |state| state.frame = state.callers.frames().next().unwrap().clone()),
        ("Frame.allocations", &[], |state| state.frame.allocations.push(BLOCK)),
        ("Frame.arguments", &[], |state| state.frame.arguments = Some(BLOCK)),
        ("Frame.repeats_call", &[], |state| state.frame.repeats_call = true),
        ("Frame.jump_targets", &[], |state| {
            state.frame.jump_targets.push(JumpTarget { token: 1, position: 0, allocations: 0, next_object: BLOCK });
        }),
        ("State.callers", &[], |state| {
            let caller = state.callers.frames().next().unwrap().clone();
            state.callers = Stack::of(caller.clone()).under(caller);
        }),

        ("State.objects Objects.table Object.contents", &[], |state| block(state).contents.write_bytes(0, &[7])),
        ("Object.contents", &[], |state| state.objects.get_mut(GLOBAL).contents.write_bytes(0, &[7])),
        ("Object.end Objects.live_blocks Objects.tombstones", &[], |state| state.objects.end(BLOCK, Location::NOWHERE)),
        ("Object.class", &[], |state| block(state).class = ObjectClass::Library),
        ("Object.site", &[], |state| block(state).site = state.objects.get(GLOBAL).site),
        ("Object.size", &[], |state| block(state).size = D::small(9)),
        ("Object.align_bytes", &[], |state| block(state).align_bytes = 4),
        ("Object.permission", &[], |state| block(state).permission = Permission::Read),
        ("Object.owner", &[], |state| block(state).owner = Some(GLOBAL)),
        ("Object.lazy_init", &[], |state| {
            let (name, element) = (String::new(), LazyElement::Strings);
            block(state).lazy_init = Some(Rc::new(LazyInit { name, element, is_array: true }));
        }),
        // A grammar holds no thread and no `va_list`, and refuses them by the thread and by the object's class.
        ("Object.label", &[Fold], |state| block(state).label = Some(Label::exact(BLOCK))),
        ("Object.arguments", &[Fold], |state| {
            let ty = cinch_ir::ArgType { class: cinch_ir::ArgClass::Integer, size_bytes: 4, align_bytes: 4 };
            block(state).arguments = Some([cinch_memory::PassedArgument { offset: 0, ty }].into());
        }),
        // Only merged states have such objects.
        ("Object.lives_if Object.may_have_ended", &[Matching, Fold], |state| {
            (block(state).lives_if, block(state).may_have_ended) = (D::ZERO, true);
        }),
        // To forget where an object lies only allows more.
        ("Objects.placed Object.placed", &[Havoc, Fold], |state| {
            Rc::make_mut(&mut state.objects.placed).push(BLOCK);
            block(state).placed = true;
        }),
        ("Objects.next Objects.count", &[], |state| {
            let lost = block(state).clone();
            state.objects.add(lost);
        }),
        ("Objects.is_multithreaded", &[], |state| state.objects.is_multithreaded = true),
        // Nothing is folded yet.
        ("Objects.folds", &[Fold], |state| _ = state.objects.folds_mut()),

        ("State.environment Environment.exit_handlers", &[], |state| state.environment.exit_handlers.push(FunctionId::new(1))),
        // To forget earlier results, or that the path may be dropped, only allows more.
        ("Environment.applications", &[Fold], |state| {
            let call = Application { function: (FunctionId::new(2), 0), arguments: Vec::new(), result: (8, D::ZERO) };
            Rc::make_mut(&mut state.environment.applications).push(call);
        }),
        ("Environment.invalid_access_at", &[Fold], |state| state.environment.invalid_access_at = Some(Location::NOWHERE)),
        // It repeats the size of an object.
        ("Environment.extents", &[Matching, Fold], |state| {
            Rc::make_mut(&mut state.environment.extents).push(D::ZERO);
        }),
        // The same path has the same numbers.
        ("Environment.has_shown_object_ids", &[Revisit], |state| state.environment.has_shown_object_ids = true),

        ("State.threads Threads.holds", &[], |state| Rc::make_mut(&mut state.threads_mut().holds).push(HOLD)),
        ("Threads.has_lost_track", &[], |state| state.threads_mut().has_lost_track = true),
        ("Threads.first_young_object", &[], |state| state.threads_mut().first_young_object = Some(BLOCK)),
        ("Threads.transition", &[], |state| state.threads_mut().transition.is_exclusive = true),
        ("Threads.others Threads.alive Thread.stack", &[], |state| {
            let thread = Thread { stack: Stack::of(state.frame.clone()), ..Thread::new(ThreadId(2), 1, Location::NOWHERE) };
            state.threads_mut().others.insert(2, thread);
            state.threads_mut().alive += 1;
        }),
        ("Threads.running Thread.id", &[], |state| running(state).id = ThreadId(2)),
        ("Thread.result", &[], |state| running(state).result = Some(Value::ZERO)),
        ("Thread.is_detached", &[], |state| running(state).is_detached = true),
        ("Thread.is_left_behind", &[], |state| running(state).is_left_behind = true),
        ("Thread.atomic_depth", &[], |state| running(state).atomic_depth = 1),
        ("Thread.has_yielded", &[], |state| running(state).has_yielded = true),
        ("Thread.children", &[], |state| running(state).children = Rc::new(vec![1])),
        ("Thread.ordinals_used", &[], |state| running(state).ordinals_used = 1),
        ("Thread.locals", &[], |state| running(state).locals = Rc::new(vec![(GLOBAL, BLOCK)])),
        // Equal bytes have equal marks.
        ("Threads.destructions", &[Matching, Revisit], |state| state.threads_mut().destructions = 1),
        // It follows from where a thread has yielded.
        ("Threads.pending", &[Matching], |state| {
            let (thread, offset, length, location) = (ThreadId(2), D::ZERO, D::ZERO, Location::NOWHERE);
            let access = PendingAccess { thread, object: GLOBAL, offset, length, action: Action::Read, location };
            Rc::make_mut(&mut state.threads_mut().pending).push(access);
        }),
        // It numbers the threads for people.
        ("Threads.started", &[Matching], |state| state.threads_mut().started = 2),
        // These are for reports and replays, or follow from the rest. A grammar refuses any change to the threads.
        ("Thread.number Thread.started_at Thread.lineage Thread.obstacle Threads.has_handler Threads.history", &[Matching, Revisit, Merge, Havoc], |state| {
            let (location, threads) = (state.location(), state.threads_mut());
            (threads.running.number, threads.running.started_at, threads.has_handler) = (7, location, true);
            threads.running.lineage = Some(Lineage { parent: ThreadId::FIRST, ordinal: 0 });
            threads.running.obstacle = Some(Obstacle::Lock(HOLD));
            threads.history.record(Switch { step: 0, thread: ThreadId::FIRST, at_access: false });
        }),
        // Nothing that the program can do depends on these.
        ("State.steps State.choices State.bookkeeping", ALL, |state| {
            (state.steps, state.choices, state.bookkeeping.next_sweep) = (state.steps + 1, state.choices + 1, 9);
        }),
    ]
}

fn run_to_loop<D: Domain>(machine: &mut Machine<D>) {
    while machine.state.frame.opcode() != Opcode::LoopHead {
        machine.run_one_step().unwrap();
    }
}

/// A finite heap, without the numbers of its nodes.
fn nodes_below(shapes: &Shapes, ids: &[NodeId]) -> Vec<Node> {
    let mut nodes = Vec::new();
    for &id in ids {
        let mut node = shapes.grammar[id].clone();
        for child in &mut node.children {
            nodes.extend(nodes_below(shapes, &std::mem::take(&mut child.options)));
        }
        nodes.push(node);
    }
    nodes
}

fn notices(comparison: Comparison, index: usize, module: &Module, semantics: &Semantics) -> bool {
    let start = FunctionId::new(0);
    let symbolic = || Machine::new(module, start, semantics, Symbolic::new(Solver::default()));
    let merged = || Machine::new(module, start, semantics, Merged::new(Incremental::new(Default::default())));
    let (change, change_merged) = (changes::<Symbolic>()[index].2, changes::<Merged>()[index].2);
    match comparison {
        Matching => {
            let mut machine = symbolic();
            let mut visited = Visited::new(&machine);
            run_to_loop(&mut machine);
            assert_eq!([(); 2].map(|()| visited.visit(&mut machine)), [Visit::First(0), Visit::Again(0)]);
            change(&mut machine.state);
            visited.visit(&mut machine) != Visit::Again(0)
        }
        Revisit => {
            let mut machine = symbolic();
            run_to_loop(&mut machine);
            machine.run_one_step().unwrap();
            machine.state.frame.position -= 1;
            change(&mut machine.state);
            !matches!(machine.run_to(machine.state.steps + 1), Err(Halt::End(Ending::Idle)))
        }
        Merge => {
            let mut machine = merged();
            run_to_loop(&mut machine);
            let (before, (_, mut other)) = (machine.state.clone(), fork_freely(&mut machine));
            change_merged(&mut other.state);
            let stays_apart = !absorb(&mut machine, &other);
            let after = &machine.state;
            stays_apart
                || !(after.agrees_with(&before, Purpose::Havoc)
                    && after.frame.slots == before.frame.slots
                    && after.objects.are_as_in(&before.objects, &mut |_, _, _| false))
        }
        Havoc => {
            let mut machine = merged();
            run_to_loop(&mut machine);
            let pattern = havoc_state(&mut machine, &ModSet::default()).pattern;
            change_merged(&mut machine.state);
            match fit_iteration(&mut machine, &pattern, &mut ModSet::default()) {
                Fit::Fits { holds_new_block, .. } => {
                    machine.domain.terms.as_constant(holds_new_block) != Some(0)
                }
                Fit::Misfit(_) => true,
            }
        }
        Fold => {
            let mut machine = symbolic();
            let mut shapes =
                Shapes::new(&mut machine, Folding { keeps_dead_variables: true, lets_elders_own: false });
            run_to_loop(&mut machine);
            let mut fold = |machine: &mut Machine<Symbolic>| {
                let tops = fold_state(machine, &mut shapes).ok()?;
                Some(nodes_below(&shapes, &tops))
            };
            let before = fold(&mut machine).unwrap();
            change(&mut machine.state);
            !machine.state.can_be_folded() || fold(&mut machine) != Some(before)
        }
    }
}

#[test]
fn each_comparison_notices_each_change() {
    let module = cinch_ir::parse(PROGRAM).unwrap();
    let preset = Preset { allocation: Allocation::Unlimited, ..Preset::native() };
    let semantics = Semantics::new(KindSet::standard(), preset);
    let wrong = changes::<Symbolic>().into_iter().enumerate().filter_map(|(index, (fields, exempt, _))| {
        let blind: Vec<_> =
            ALL.iter().copied().filter(|&one| !notices(one, index, &module, &semantics)).collect();
        (blind != exempt).then_some((fields, blind))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
fn each_field_has_a_change() {
    let sources = [
        ("State", include_str!("../../state/src/state.rs")),
        ("Frame", include_str!("../../state/src/frame.rs")),
        ("Threads", include_str!("../../state/src/threads.rs")),
        ("Thread", include_str!("../../state/src/thread.rs")),
        ("Environment", include_str!("../../state/src/environment.rs")),
        ("Objects", include_str!("../../memory/src/objects.rs")),
        ("Object", include_str!("../../memory/src/object.rs")),
    ];
    let declared = sources.into_iter().flat_map(|(part, source)| {
        let lines = source.split_once(&format!("pub struct {part}<")).unwrap().1.lines().skip(1);
        let fields = lines.take_while(|&line| line != "}").filter(|line| !line.contains("///"));
        fields.map(move |line| {
            format!("{part}.{}", line.split(':').next().unwrap().rsplit(' ').next().unwrap())
        })
    });
    let changed = changes::<Symbolic>().into_iter().flat_map(|change| change.0.split(' ').map(str::to_owned));
    assert_eq!(declared.collect::<BTreeSet<_>>(), changed.collect());
}
