//! Function summaries: a relation between the part of the state that a call can reach and what becomes of that.
//!
//! As in Rinetzky's local heaps, a callee gets only its footprint, with the caller's objects named by the order in which
//! the arguments reach them. Each symbol of the input is pinned, so that the exits speak of it. A summary thus serves any
//! call that its input covers. A recursion is closed by a fixpoint over both the input and the exits.

use std::rc::Rc;

use cinch_ir::{FunctionId, ValueId};
use cinch_polyhedra::Substitution;
use cinch_verdict::Location;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fixpoint::invariant::Growing;
use crate::fixpoint::summary::{Active, Context, General, Outcome, Summary};
use crate::halt::Abandoned;
use crate::interpreter::Interpreter;
use crate::log::Event;
use crate::state::State;
use crate::state::layers::{ENDLESS, Filler};
use crate::state::object::{Contents, Nature, Object};
use crate::state::value::{Base, ObjectId, Target, Value};

/// So many of a context's latest summaries are tried.
const MOST_TRIED: usize = 6;
const MOST_FAILURES: u32 = 24;
/// A recursion may pass so many different shapes of objects down.
const MOST_ACTIVE: usize = 5;

/// A summary that covers a call, and what its symbols are there.
type Found<'s> = (Rc<Summary<'s>>, Substitution);

/// What a call can reach.
struct Footprint<'s> {
    /// With the caller's whole polyhedron.
    input: State<'s>,
    /// The caller's name for each outer object.
    outer: Vec<ObjectId>,
    /// Those that it reaches through pointers.
    globals: FxHashSet<ObjectId>,
}

impl<'s> Footprint<'s> {
    fn of(interpreter: &Interpreter<'s>, callee: FunctionId, caller: &State<'s>) -> Self {
        let is_named = |id: ObjectId| matches!(id, ObjectId::Global(global) if interpreter.survey.may_name(callee, global));
        let named = caller.objects.iter().map(|known| known.0).filter(|&id| is_named(id));
        let reached = caller
            .reached_from(caller.carried.iter().flat_map(Value::pointees).chain(named.map(Target::Object)));
        let is_library = caller.statics.module.functions[callee].in_runtime;
        // A constant string or table that only an argument leads to may as well be any other.
        let is_anonymous = |id: ObjectId| {
            let object = caller.object(id);
            object.nature.is_read_only
                && !is_library
                && !is_named(id)
                && object.own_targets().next().is_none()
                && caller.carried.iter().any(|argument| argument.base == Base::Object(id))
                && reached.iter().all(|&other| {
                    caller.object(other).contents.layers.runs_in(0, ENDLESS).all(|(start, end, filler)| {
                        filler.targets_in(start, end).all(|target| target != Target::Object(id))
                    })
                })
        };
        let outer: Vec<ObjectId> = reached
            .iter()
            .copied()
            .filter(|&id| if id.is_static() { is_anonymous(id) } else { !matches!(id, ObjectId::Pool(..)) })
            .collect();
        let inside: FxHashSet<ObjectId> = reached.into_iter().collect();
        let mut input = State::new(caller.statics, caller.numbers.clone());
        (input.carried, input.next_choice) = (caller.carried.clone(), caller.next_choice);
        let is_outside = |id: ObjectId| !inside.contains(&id);
        let watches_blocks = caller.statics.semantics.watches_blocks();
        let held = (watches_blocks && caller.has_blocks()).then(|| {
            let mut rest = caller.fork();
            rest.objects
                .iter_mut()
                .filter(|known| inside.contains(&known.0))
                .for_each(|known| Rc::make_mut(&mut known.1).is_holder = false);
            rest.carried.clear();
            rest.held()
        });
        input.callers_have_blocks = watches_blocks
            && (caller.callers_have_blocks
                || caller
                    .objects
                    .iter()
                    .any(|(id, object)| object.may_leak() && (is_outside(*id) || id.is_summary())));
        for (id, object) in caller.objects.iter().filter(|known| inside.contains(&known.0)) {
            let is_held = object.may_leak() && held.as_ref().is_some_and(|held| held.contains(id));
            let mut object =
                Object { is_changed: matches!(id, ObjectId::Pool(..)), is_held, ..Object::clone(object) };
            object.contents.recent.retain(|known| known.1.is_pointer());
            input.objects.push((*id, Rc::new(object)));
        }
        outer.iter().filter(|id| id.is_static()).for_each(|&id| {
            input.put_object(id, Rc::new(Object { is_changed: false, ..Object::clone(caller.object(id)) }))
        });
        let names: FxHashMap<ObjectId, ObjectId> = outer
            .iter()
            .zip(0..)
            .map(|(&id, number)| {
                (id, if id.is_summary() { ObjectId::OuterShared(number) } else { ObjectId::Outer(number) })
            })
            .collect();
        input.rename(|id| names.get(&id).copied().unwrap_or(id));
        Self { input, outer, globals: inside.into_iter().filter(|id| id.is_static()).collect() }
    }

    fn literals(&self, callee: FunctionId) -> Vec<ObjectId> {
        let is_library = self.input.statics.module.functions[callee].in_runtime;
        let mut literals: Vec<ObjectId> = self
            .globals
            .iter()
            .copied()
            .filter(|&id| is_library && self.input.object(id).nature.is_read_only)
            .collect();
        literals.sort_unstable();
        literals
    }

    fn has_sums(&self) -> bool {
        let mut has_sums = false;
        self.input.forms(&mut |form| has_sums |= form.terms().len() > 2);
        has_sums
    }

    /// The input with no more of the polyhedron than it needs.
    fn on_its_own(&self) -> State<'s> {
        let mut input = self.input.fork();
        input.compact(false);
        if self.has_sums() {
            input.shorten_forms();
            input.compact(false);
        }
        input
    }
}

/// Leaves of an exit only what a caller does not know already.
fn trimmed<'s>(mut exit: State<'s>, input: &State<'s>) -> State<'s> {
    // A scan tells its caller where it has stopped, and at what.
    for (id, object) in exit
        .objects
        .clone()
        .into_iter()
        .filter(|(id, object)| !object.is_changed && (id.is_static() || id.is_outer()))
    {
        let recent: Vec<_> =
            object.contents.recent.iter().filter(|known| exit.is_sentinel(&known.1)).cloned().collect();
        exit.take_object(id);
        if !recent.is_empty() && id.is_outer() {
            let contents = Contents { recent, ..Contents::of(Filler::Zero) };
            exit.put_object(
                id,
                Rc::new(Object {
                    contents,
                    is_changed: false,
                    ..Object::new(Nature::clone(&object.nature), 0.into(), Filler::Zero)
                }),
            );
        }
    }
    exit.resolve_forms();
    let pins = std::mem::take(&mut exit.pins);
    let mut used = exit.symbols();
    used.extend(pins.iter().filter(|pin| pin.1.as_symbol() != Some(pin.0)).flat_map(|pin| pin.1.symbols()));
    let is_idle = |(symbol, form): &(_, cinch_polyhedra::Affine)| {
        form.as_symbol() == Some(*symbol)
            && !used.contains(symbol)
            && !exit.numbers.is_constrained(*symbol)
            && exit.numbers.rough_range(form) == input.numbers.rough_range(form)
    };
    exit.pins = pins.into_iter().filter(|pin| !is_idle(pin)).collect();
    exit.compact(true);
    exit
}

impl<'s> Interpreter<'s> {
    /// `wrapper` is the call, if it may return a new object.
    pub(super) fn call_by_summary(
        &mut self,
        callee: FunctionId,
        mut caller: State<'s>,
        location: Location,
        wrapper: Option<(FunctionId, ValueId)>,
    ) -> Result<Outcome<'s>, Abandoned> {
        caller.fold(false);
        let mut footprint = Footprint::of(self, callee, &caller);
        let natures = || footprint.outer.iter().map(|&id| (id.is_summary(), &caller.object(id).nature));
        let context = Context {
            function: callee,
            outer: natures().map(|(is_summary, nature)| (is_summary, nature.class)).collect(),
            arguments: natures().find_map(|(_, nature)| nature.arguments.clone()),
            may_fail: self.caller.1,
            literals: footprint.literals(callee),
        };
        let (summary, values) =
            match self.summaries.active.iter().rposition(|active| active.context == context) {
                Some(depth) => match self.recursive_summary(depth, &mut footprint)? {
                    Some(found) => found,
                    None => return Ok(Outcome::default()),
                },
                None => self.summary_for(context, &mut footprint)?,
            };
        self.log.push(Event::Call(summary.log, location));
        self.note_thresholds(&summary.thresholds);
        std::mem::swap(&mut caller.numbers, &mut footprint.input.numbers);
        let wrapper = wrapper.filter(|_| self.survey.size_of(callee) < usize::MAX);
        let mut apply_all = |exits: &[State<'s>]| {
            exits
                .iter()
                .filter_map(|exit| self.apply(callee, caller.fork(), &footprint, exit, &values, wrapper))
                .collect()
        };
        Ok(Outcome { returns: apply_all(&summary.exits.returns), jumps: apply_all(&summary.exits.jumps) })
    }

    /// Absent if the call is beyond the input, so that the pass will be made again.
    fn recursive_summary(
        &mut self,
        depth: usize,
        footprint: &mut Footprint<'s>,
    ) -> Result<Option<Found<'s>>, Abandoned> {
        self.summaries.active[depth + 1..]
            .iter_mut()
            .for_each(|inner| inner.relies_on = inner.relies_on.min(depth));
        let active = &mut self.summaries.active[depth];
        active.is_recursive = true;
        let values =
            if active.has_input_grown { None } else { active.input.state.cover(&mut footprint.input) };
        let Some(values) = values else {
            if active.input.state.cover(&mut footprint.input).is_none() {
                active.input.grow(footprint.on_its_own(), self.precision.joins, &[])?;
                active.has_input_grown = true;
            }
            return Ok(None);
        };
        let input = active.input.state.fork();
        let [returns, jumps] = active
            .exits
            .each_ref()
            .map(|exits| exits.states().into_iter().map(|exit| trimmed(exit, &input)).collect());
        self.summaries.logs.push(Vec::new());
        Ok(Some((
            Rc::new(Summary {
                input,
                exits: Outcome { returns, jumps },
                log: self.summaries.logs.len() - 1,
                is_clean: true,
                thresholds: Vec::new(),
            }),
            values,
        )))
    }

    fn summary_for(
        &mut self,
        context: Context,
        footprint: &mut Footprint<'s>,
    ) -> Result<Found<'s>, Abandoned> {
        let work = self.summaries.work.get(&context.function).copied().unwrap_or(0);
        let (is_costly, own) = (work > self.precision.context_work, std::cell::OnceCell::new());
        let known = self.summaries.known.entry(context.clone()).or_default();
        // An open check may be due to another call, so a summary that has one serves others only as a last resort.
        let has_given_up = is_costly && (!known.has_been_clean || known.failures >= MOST_FAILURES);
        let generals = known.generals.iter().flatten().filter_map(|general| general.summary.as_ref());
        for summary in generals.chain(known.latest.iter().rev()) {
            let mut input = footprint.input.fork();
            if let Some(values) = summary.input.cover(&mut input)
                && (is_costly && (summary.is_clean || has_given_up)
                    || own.get_or_init(|| footprint.on_its_own()).cover(&mut summary.input.fork()).is_some())
            {
                footprint.input = input;
                return Ok((summary.clone(), values));
            }
        }
        let (own, which) =
            (own.into_inner().unwrap_or_else(|| footprint.on_its_own()), usize::from(has_given_up));
        let seed = known
            .latest
            .iter()
            .rfind(|summary| summary.is_clean || has_given_up)
            .map(|summary| Growing::new(summary.input.fork()));
        if let Some(mut input) =
            known.generals[which].as_ref().map(|general| general.input.clone()).or(seed).filter(|_| is_costly)
        {
            input.keep_growing();
            input.grow(own.fork(), self.precision.joins + 1, &[])?;
            input.state.compact(false);
            if input.state.cover(&mut footprint.input.fork()).is_some() {
                let (summary, _, is_final) = self.summarise(context.clone(), input.state.fork())?;
                let known = self.summaries.known.entry(context.clone()).or_default();
                if summary.is_clean || has_given_up {
                    known.generals[which] =
                        Some(General { input, summary: is_final.then(|| summary.clone()) });
                    return summary
                        .input
                        .cover(&mut footprint.input)
                        .map(|values| (summary, values))
                        .ok_or(Abandoned::Lost);
                }
                known.failures += 1;
            }
        }
        // The sums may have been shortened in a way that the match cannot undo.
        let is_plain = !footprint.has_sums();
        let fits = is_plain || own.cover(&mut footprint.input.fork()).is_some();
        let mut own = if fits { own } else { footprint.input.fork() };
        own.compact(false);
        let (summary, has_grown, is_final) = self.summarise(context.clone(), own)?;
        let known = self.summaries.known.entry(context).or_default();
        known.has_been_clean |= summary.is_clean;
        known.latest.drain(..known.latest.len().saturating_sub(MOST_TRIED));
        known.latest.extend(is_final.then(|| summary.clone()));
        let values = if has_grown || fits && !is_plain {
            summary.input.cover(&mut footprint.input)
        } else {
            Some(Substitution::identity(summary.input.numbers.symbols()))
        };
        values.map(|values| (summary, values)).ok_or(Abandoned::Lost)
    }

    /// Also tells whether a recursion has made the input grow, and whether the summary relies on no call that is still active.
    fn summarise(
        &mut self,
        context: Context,
        input: State<'s>,
    ) -> Result<(Rc<Summary<'s>>, bool, bool), Abandoned> {
        let (function, depth, mark, started) =
            (context.function, self.summaries.active.len(), self.log.len(), self.work());
        if self.summaries.active.iter().filter(|active| active.context.function == function).count()
            >= MOST_ACTIVE
        {
            return Err(Abandoned::Lost);
        }
        let (outer_wrappers, outer_thresholds, mut has_grown) =
            (std::mem::take(&mut self.wrappers), std::mem::take(&mut self.thresholds), false);
        let active = Active {
            context,
            input: Growing::new(input),
            exits: Default::default(),
            is_recursive: false,
            has_input_grown: false,
            relies_on: depth,
        };
        self.summaries.active.push(active);
        let exits = loop {
            self.log.truncate(mark);
            let mut input = self.summaries.active[depth].input.state.fork();
            input.pins = input.numbers.symbols().map(|symbol| (symbol, symbol.into())).collect();
            let Outcome { returns, jumps } = self.run_function(function, input)?;
            let (active, mut exits) = (&mut self.summaries.active[depth], [returns, jumps]);
            exits.iter_mut().flatten().for_each(|exit| exit.fold(active.is_recursive));
            if std::mem::take(&mut active.has_input_grown) {
                active.input.state.compact(false);
                (active.exits, has_grown) = (Default::default(), true);
                continue;
            }
            let mut is_stable = true;
            for (assumed, found) in active.exits.iter_mut().zip(&exits).filter(|_| active.is_recursive) {
                is_stable &=
                    assumed.absorb(found.iter().map(State::fork).collect(), None, &self.precision, &[])?;
            }
            if is_stable {
                break exits;
            }
        };
        let Active { input: Growing { state: input, .. }, relies_on, .. } =
            self.summaries.active.pop().expect("it was pushed");
        let thresholds = std::mem::replace(&mut self.thresholds, outer_thresholds);
        self.wrappers = outer_wrappers;
        let mut log = self.log.split_off(mark);
        log.sort_unstable();
        log.dedup();
        log.shrink_to_fit();
        let is_open = |event: &Event| {
            matches!(event, Event::Check { is_proved: false, .. })
                || matches!(event, Event::Call(inner, _) if self.summaries.unclean.contains(inner))
        };
        let is_clean = !log.iter().any(is_open);
        self.summaries.unclean.extend((!is_clean).then_some(self.summaries.logs.len()));
        self.summaries.logs.push(log);
        *self.summaries.work.entry(function).or_default() += self.work() - started;
        let [returns, jumps] =
            exits.map(|exits| exits.into_iter().map(|exit| trimmed(exit, &input)).collect());
        let summary = Rc::new(Summary {
            input,
            exits: Outcome { returns, jumps },
            log: self.summaries.logs.len() - 1,
            is_clean,
            thresholds,
        });
        Ok((summary, has_grown, relies_on == depth))
    }

    /// Absent if the exit does not fit this call.
    fn apply(
        &mut self,
        callee: FunctionId,
        mut state: State<'s>,
        footprint: &Footprint<'s>,
        exit: &State<'s>,
        values: &Substitution,
        wrapper: Option<(FunctionId, ValueId)>,
    ) -> Option<State<'s>> {
        let images = state.numbers.import(&exit.numbers, &exit.pins, values).ok()?;
        let (mut exit, statics) = (exit.fork(), self.statics);
        exit.pins.clear();
        let image_of = |form: &_| {
            images.apply(form).or_else(|| {
                statics.lose_track();
                Some(Default::default())
            })
        };
        exit.rewrite_forms(image_of, |form| form.as_constant().is_none());
        let mut choices = FxHashMap::default();
        exit.rewrite_values(
            |value| matches!(value.base, Base::Choice(_)),
            |value| {
                if let Base::Choice(choice) = &mut value.base {
                    Rc::make_mut(choice).number =
                        *choices.entry(choice.number).or_insert_with(|| state.new_choice());
                }
            },
        );
        state.act_wildly(exit.wildness);
        let mut names = FxHashMap::default();
        for (id, object) in &exit.objects {
            let ObjectId::Single(mut site, _) = *id else { continue };
            if let Some(wrapper) = wrapper.filter(|_| {
                exit.carried.iter().any(|result| result.has_target(|target| target == Target::Object(*id)))
            }) {
                site = self.site_through(wrapper, site);
            }
            names.insert(*id, state.unused_name(site));
            state.put_object(names[id], object.clone());
        }
        let was_outer: Vec<bool> = exit.objects.iter().map(|known| known.0.is_outer()).collect();
        let name_of = |id| match id {
            ObjectId::Outer(number) | ObjectId::OuterShared(number) => footprint.outer[number as usize],
            _ => names.get(&id).copied().unwrap_or(id),
        };
        exit.retarget(|target| {
            Some(target.renamed(name_of)).filter(|new| *new != target).map(|new| [new][..].into())
        });
        let mut summaries = Vec::new();
        for ((id, mut object), was_outer) in exit.objects.into_iter().zip(was_outer) {
            match id {
                ObjectId::Global(global)
                    if !self.survey.may_name(callee, global) && !footprint.globals.contains(&id) => {}
                _ if was_outer && name_of(id).is_static() => {}
                _ if was_outer && !object.is_changed => {
                    object.contents.recent.iter().for_each(|(offset, value)| {
                        state.remember(name_of(id), &state.numbers.resolve(offset), value)
                    })
                }
                ObjectId::Pool(..) | ObjectId::Shared(_) => summaries.push((id, object)),
                _ => {
                    if was_outer {
                        let (own, new) = (state.object(name_of(id)), Rc::make_mut(&mut object));
                        (new.nature, new.is_held, new.size, new.approach) =
                            (own.nature.clone(), own.is_held, own.size.clone(), own.approach.clone());
                    }
                    state.put_object(name_of(id), object);
                }
            }
        }
        summaries
            .iter()
            .filter(|(id, _)| state.find(*id).is_none())
            .cloned()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|(id, summary)| state.put_object(id, summary));
        summaries.into_iter().for_each(|(id, summary)| state.add_to_summary(id, summary));
        state.carried = exit.carried;
        state.may_have_leaked |= exit.may_have_leaked;
        Some(state)
    }
}
