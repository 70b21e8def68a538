//! Function summaries: a relation between the part of the state that a call can reach and what becomes of that.
//!
//! Each symbol of the input is pinned, so that the exits speak of it. A summary thus serves any call that its input
//! covers. A recursion is closed by a fixpoint over both the input and the exits, as in Goblint's top-down solver.

use std::rc::Rc;

use cinch_ir::{FunctionId, ValueId};
use cinch_polyhedra::Substitution;
use cinch_verdict::Location;

use super::footprint::{Footprint, forget_untracked, trimmed};
use crate::fixpoint::summary::{Context, Flaw, General, Hypothesis, Outcome, Summaries, Summary};
use crate::halt::Abandoned;
use crate::interpreter::Interpreter;
use crate::log::Event;
use crate::state::value::Value;
use crate::state::{State, Wildness};

/// So many of a context's latest summaries are tried.
const MOST_TRIED: usize = 6;
/// So often a general summary is dropped for a stop, before none is tried.
const MOST_STOPS: u32 = 4;
/// A recursion may take the work of so many functions.
const RECURSION_SHARE: u64 = 16;
/// A recursion may pass so many different shapes of objects down. Further calls get numbers for pointers.
const MOST_ACTIVE: usize = 5;

/// A summary that covers a call, and what its symbols are there.
type Found<'s> = (Rc<Summary<'s>>, Substitution);

struct Summarised<'s> {
    summary: Rc<Summary<'s>>,
    hypothesis: Hypothesis<'s>,
    /// A recursion has made the input grow.
    has_grown: bool,
    /// It is no fixpoint yet, and will be void once the outer call has ended its pass.
    is_deferred: bool,
}

fn pinned<'s>(input: &State<'s>) -> State<'s> {
    let pins = input.numbers.symbols().map(|symbol| (symbol, symbol.into())).collect();
    State { pins, premises: input.numbers.constraints().into(), ..input.fork() }
}

/// A guess that spares most passes: any result, and no change but through numbers.
fn likely_exit<'s>(input: &State<'s>, function: FunctionId) -> State<'s> {
    let (mut exit, module) = (pinned(input), input.statics.module);
    let results = module.functions[function].results.iter();
    exit.carried = results.map(|ty| Value::any(ty.width_bits(module.target))).collect();
    exit.act_wildly(Wildness::Writes);
    exit.tidy();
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
        self.turn_to(callee);
        forget_untracked(self, callee, &mut caller);
        caller.fold(false);
        let (context, mut footprint) = self.context_of(callee, &mut caller)?;
        let (summary, values) =
            match self.summaries.active.iter().rposition(|active| active.context == context) {
                Some(depth) => match self.recursive_summary(depth, &mut footprint)? {
                    Some(found) => found,
                    None => return Ok(Outcome::default()),
                },
                None => self.summary_for(context, &mut footprint)?,
            };
        self.summaries.rely_on(summary.record);
        self.log.push(Event::Call(summary.record, location));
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

    fn context_of(
        &self,
        callee: FunctionId,
        caller: &mut State<'s>,
    ) -> Result<(Context, Footprint<'s>), Abandoned> {
        let running = || self.summaries.active.iter().filter(|active| active.context.function == callee);
        for most_running in [MOST_ACTIVE, 2 * MOST_ACTIVE] {
            let footprint = Footprint::of(self, callee, caller);
            let context = footprint.context(callee, caller, self.caller.1);
            if self.level.may_be_put_off() && context.has_unravelled() {
                return Err(Abandoned::Slow);
            }
            if running().count() < most_running || running().any(|active| active.context == context) {
                return Ok((context, footprint));
            }
            footprint.forget(caller);
        }
        Err(Abandoned::Lost)
    }

    /// Absent if the call is beyond the input, so that the pass will be made again.
    fn recursive_summary(
        &mut self,
        depth: usize,
        footprint: &mut Footprint<'s>,
    ) -> Result<Option<Found<'s>>, Abandoned> {
        self.summaries.active.last_mut().expect("it is running").relies_on.insert(depth);
        let active = &mut self.summaries.active[depth];
        let Hypothesis { input, exits } = &mut active.hypothesis;
        let Some(values) = input.state.cover(&mut footprint.input) else {
            input.grow(footprint.on_its_own(), self.precision.joins, &[])?;
            active.has_input_grown = true;
            return Ok(None);
        };
        if active.has_input_grown {
            return Ok(None);
        }
        let input = input.state.fork();
        if self.level.is_rough && exits[0].is_empty() {
            exits[0].absorb(
                vec![likely_exit(&input, active.context.function)],
                None,
                &self.precision,
                &[],
            )?;
        }
        let [returns, jumps] = exits
            .each_ref()
            .map(|exits| exits.states().into_iter().map(|exit| trimmed(exit, &input)).collect());
        let (exits, record) = (Outcome { returns, jumps }, active.record);
        Ok(Some((Rc::new(Summary { input, exits, record, thresholds: Vec::new() }), values)))
    }

    fn summary_for(
        &mut self,
        context: Context,
        footprint: &mut Footprint<'s>,
    ) -> Result<Found<'s>, Abandoned> {
        let (is_costly, own) = (self.is_costly(context.function), std::cell::OnceCell::new());
        let (known, records) =
            (self.summaries.known.entry(context.clone()).or_default(), &self.summaries.records);
        // An open check may be due to another call, so a summary that has one serves others only as a last resort.
        let has_given_up = known.failures >= self.precision.failures || known.least_flaw.is_none();
        let tolerated = known.least_flaw.max(has_given_up.then_some(Flaw::ANY_CHECKS)).unwrap_or_default();
        let will_do = |summary: &&Rc<Summary>| records[summary.record].flaw <= tolerated;
        let generals = known.generals.iter().flatten().map(|general| &general.summary);
        for summary in generals.chain(known.latest.iter().rev()).filter(|own| !records[own.record].is_void) {
            let mut input = footprint.input.fork();
            if let Some(values) = summary.input.cover(&mut input)
                && (is_costly && will_do(&summary)
                    || own.get_or_init(|| footprint.on_its_own()).cover(&mut summary.input.fork()).is_some())
            {
                footprint.input = input;
                return Ok((summary.clone(), values));
            }
        }
        let (own, which) =
            (own.into_inner().unwrap_or_else(|| footprint.on_its_own()), usize::from(has_given_up));
        let seed = || {
            let latest = known.latest.iter().rfind(will_do).map(|summary| &summary.input);
            latest.or(known.least_flaw.is_none().then_some(&own)).map(|input| Hypothesis::new(input.fork()))
        };
        let (general, generalises) = (
            known.generals[which].as_ref(),
            is_costly && known.failures < self.precision.failures + MOST_STOPS,
        );
        let hypothesis =
            generalises.then(|| general.map(|general| general.hypothesis.clone()).or_else(seed)).flatten();
        if let Some(hypothesis) = hypothesis
            && let Some(hypothesis) = self.widened(hypothesis, &own, footprint)?
        {
            let found = self.try_to_summarise(context.clone(), hypothesis)?;
            let known = self.summaries.known.entry(context.clone()).or_default();
            if let Some(Summarised { summary, hypothesis, is_deferred, .. }) = found
                && (is_deferred || self.summaries.records[summary.record].flaw <= tolerated)
            {
                known.generals[which] = Some(General { hypothesis, summary: summary.clone() });
                let values = summary.input.cover(&mut footprint.input).ok_or(Abandoned::Lost)?;
                return Ok((summary, values));
            }
            known.failures += 1;
        }
        // The sums may have been shortened in a way that the match cannot undo.
        let is_plain = !footprint.has_sums();
        let fits = is_plain || own.cover(&mut footprint.input.fork()).is_some();
        let mut own = if fits { own } else { footprint.input.fork() };
        own.compact(false);
        let Summarised { summary, has_grown, .. } =
            self.summarise(context.clone(), Hypothesis::new(own), false)?;
        let known = self.summaries.known.entry(context).or_default();
        let flaw = self.summaries.records[summary.record].flaw;
        known.least_flaw = Some(known.least_flaw.map_or(flaw, |least| least.min(flaw)));
        known.latest.drain(..known.latest.len().saturating_sub(MOST_TRIED));
        known.latest.push(summary.clone());
        let values = if has_grown || fits && !is_plain {
            summary.input.cover(&mut footprint.input)
        } else {
            Some(Substitution::identity(summary.input.numbers.symbols()))
        };
        values.map(|values| (summary, values)).ok_or(Abandoned::Lost)
    }

    /// Whether the function has had its share of the work, or the recursion that it is called in has.
    fn is_costly(&self, function: FunctionId) -> bool {
        let Summaries { active, work, .. } = &self.summaries;
        let root = active.iter().filter_map(|call| call.relies_on.first()).min();
        work.get(&function).copied().unwrap_or(0) >= self.precision.context_work
            || root.is_some_and(|&root| {
                self.work() - active[root].started > RECURSION_SHARE * self.precision.context_work
            })
    }

    /// The hypothesis with an input that covers the call too, which `own` is on its own.
    fn widened(
        &self,
        mut hypothesis: Hypothesis<'s>,
        own: &State<'s>,
        footprint: &Footprint<'s>,
    ) -> Result<Option<Hypothesis<'s>>, Abandoned> {
        let covers =
            |hypothesis: &Hypothesis<'s>| hypothesis.input.state.cover(&mut footprint.input.fork()).is_some();
        if covers(&hypothesis) {
            return Ok(Some(hypothesis));
        }
        hypothesis.input.keep_growing();
        // Calls with constant lengths show only as a slope that each length fits its buffer.
        let usual = self.shared.finds_slopes.replace(true);
        let outcome = hypothesis.input.grow(own.fork(), self.precision.joins + 1, &[]);
        self.shared.finds_slopes.set(usual);
        outcome?;
        hypothesis.renew();
        Ok(Some(hypothesis).filter(covers))
    }

    /// Absent if it loses track, which the call on its own may not.
    fn try_to_summarise(
        &mut self,
        context: Context,
        hypothesis: Hypothesis<'s>,
    ) -> Result<Option<Summarised<'s>>, Abandoned> {
        let (lost, (depth, first_record)) =
            (&self.statics.has_lost_track, (self.summaries.active.len(), self.summaries.records.len()));
        if lost.get() {
            return Err(Abandoned::Lost);
        }
        let (mark, outer) = (self.log.len(), (self.caller, self.wrappers.clone(), self.thresholds.clone()));
        match (self.summarise(context, hypothesis, true), lost.take()) {
            (Err(ended @ (Abandoned::Interrupted | Abandoned::Slow)), _) => Err(ended),
            (Ok(found), false) => Ok(Some(found)),
            (Err(Abandoned::Lost), _) | (Ok(_), true) => {
                self.summaries.abandon(depth, first_record);
                self.log.truncate(mark);
                (self.caller, self.wrappers, self.thresholds) = outer;
                Ok(None)
            }
        }
    }

    /// `is_kept` promises that the next analysis will start from the hypothesis that this one yields.
    fn summarise(
        &mut self,
        context: Context,
        hypothesis: Hypothesis<'s>,
        is_kept: bool,
    ) -> Result<Summarised<'s>, Abandoned> {
        let (function, depth, mark, started) =
            (context.function, self.summaries.active.len(), self.log.len(), self.work());
        let (outer_wrappers, outer_thresholds, mut has_grown) =
            (std::mem::take(&mut self.wrappers), std::mem::take(&mut self.thresholds), false);
        self.summaries.begin(context, hypothesis, started);
        let (input, exits, is_deferred) = loop {
            let input = self.summaries.active[depth].hypothesis.input.state.fork();
            let Outcome { returns, jumps } = self.run_function(function, pinned(&input))?;
            let (active, mut exits) = (&mut self.summaries.active[depth], [returns, jumps]);
            let (is_recursive, mut is_stable) = (active.relies_on.contains(&depth), true);
            for exit in exits.iter_mut().flatten() {
                exit.forget_globals(|_| true);
                exit.fold(is_recursive);
            }
            let has_input_grown = std::mem::take(&mut active.has_input_grown);
            is_stable &= !std::mem::take(&mut active.is_disturbed);
            if has_input_grown {
                active.hypothesis.renew();
                (is_stable, has_grown) = (false, true);
            } else if is_recursive {
                for (assumed, found) in active.hypothesis.exits.iter_mut().zip(&exits) {
                    let found = found.iter().map(State::fork).collect();
                    is_stable &= assumed.absorb(found, None, &self.precision, &[])?;
                }
            }
            if is_stable || is_kept && self.summaries.defer() {
                break (input, exits, !is_stable);
            }
            self.log.truncate(mark);
            self.summaries.repeat();
        };
        let thresholds = std::mem::replace(&mut self.thresholds, outer_thresholds);
        self.wrappers = outer_wrappers;
        let mut log = self.log.split_off(mark);
        log.sort_unstable();
        log.dedup();
        log.shrink_to_fit();
        let (hypothesis, record) = self.summaries.end(log);
        *self.summaries.work.entry(function).or_default() += self.work() - started;
        let [returns, jumps] =
            exits.map(|exits| exits.into_iter().map(|exit| trimmed(exit, &input)).collect());
        let exits = Outcome { returns, jumps };
        let summary = Rc::new(Summary { input, exits, record, thresholds });
        Ok(Summarised { summary, hypothesis, has_grown, is_deferred })
    }
}
