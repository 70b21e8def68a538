//! What a symbolic executor relies on. Costs are checked by counts of work, never by a clock.

use std::sync::atomic::Ordering;

use cinch_smt::BinaryOp::{Add, Mul, Sub, Xor};
use cinch_smt::CompareOp::{Eq, Ne, SLe, SLt, ULe, ULt};
use cinch_smt::*;

#[derive(Default)]
struct Run {
    terms: Terms,
    solver: Solver,
    path: Path,
}

impl Run {
    fn with(options: SolverOptions) -> Self {
        Self { solver: Solver::new(options), ..Self::default() }
    }

    fn int(&mut self, name: u64) -> TermId {
        self.terms.variable(Symbol(name), 32)
    }

    fn against(&mut self, op: CompareOp, term: TermId, value: i128) -> TermId {
        let constant = self.terms.constant(self.terms.width(term), value as u128);
        self.terms.compare(op, term, constant)
    }

    fn split(&mut self, condition: TermId) -> Split {
        self.solver.split(&mut self.terms, &mut self.path, condition, Effort(0))
    }

    fn extend(&mut self, condition: TermId, effort: u32) -> Extension {
        self.solver.extend(&mut self.terms, &self.path, condition, Effort(effort))
    }

    fn assume(&mut self, condition: TermId) {
        let Extension::Feasible(path) = self.extend(condition, 0) else { panic!("the condition can hold") };
        self.path = path;
    }

    fn assume_that(&mut self, op: CompareOp, a: TermId, b: TermId) {
        let condition = self.terms.compare(op, a, b);
        self.assume(condition);
    }

    fn assume_against(&mut self, op: CompareOp, term: TermId, value: i128) {
        let condition = self.against(op, term, value);
        self.assume(condition);
    }

    fn proves(&mut self, op: CompareOp, a: TermId, b: TermId) -> bool {
        let condition = self.terms.compare(op, a, b);
        matches!(self.split(condition), Split::Always(true))
    }

    fn bytes_of_ints(&mut self, count: TermId) -> TermId {
        let (wide, four) = (self.terms.sign_extend(count, 64), self.terms.constant(64, 4));
        self.terms.binary(Mul, wide, four)
    }

    /// That two numbers below `2^bits` multiply to a prime: false, and hard to refute.
    fn factors(&mut self, names: [u64; 2], bits: u32, prime: i128) -> TermId {
        let [a, b] = names.map(|name| {
            let factor = self.terms.variable(Symbol(name), bits);
            self.terms.zero_extend(factor, 64)
        });
        let product = self.terms.binary(Mul, a, b);
        self.against(Eq, product, prime)
    }

    fn assert_cheap(&self, steps: u64) {
        let statistics = self.solver.statistics();
        assert!(statistics.sat_calls == 0 && statistics.work < 3000 * steps, "{statistics:?}");
    }
}

#[test]
fn a_loop_over_an_array_of_symbolic_size_takes_constant_work_per_step() {
    let run = &mut Run::default();
    let count = run.int(0);
    let size = run.bytes_of_ints(count);
    for index in 0..100_000 {
        let (counter, end) = (run.terms.constant(32, index), run.terms.constant(64, 4 * index + 4));
        run.assume_that(SLt, counter, count);
        assert!(run.proves(ULe, end, size));
    }
    assert_eq!(run.path.model().variable(Symbol(0), 32), 100_000);
    assert_eq!(run.solver.range(&run.terms, &run.path, size), (400_000, 4 * i32::MAX as u128));
    run.assert_cheap(100_000);
}

#[test]
fn a_symbolic_index_below_the_length_needs_no_search() {
    let run = &mut Run::default();
    let [index, count] = [0, 1].map(|name| run.int(name));
    let (zero, four) = (run.terms.constant(32, 0), run.terms.constant(64, 4));
    run.assume_that(SLe, zero, index);
    run.assume_that(SLt, index, count);
    let (offset, size) = (run.bytes_of_ints(index), run.bytes_of_ints(count));
    let last = run.terms.binary(Sub, size, four);
    assert!(run.proves(ULe, offset, last));
    run.assert_cheap(3);
    assert!(!run.proves(ULt, offset, last));
}

#[test]
fn a_sum_of_bounded_inputs_takes_constant_work_per_step() {
    let run = &mut Run::default();
    let mut sum = run.terms.constant(32, 0);
    for name in 0..20_000 {
        let input = run.int(name);
        run.assume_against(ULt, input, 1000);
        let overflows = run.terms.overflows(OverflowOp::SignedAdd, sum, input);
        assert!(matches!(run.split(overflows), Split::Always(false)));
        sum = run.terms.binary(Add, sum, input);
    }
    run.assert_cheap(20_000);
}

#[test]
fn a_long_chain_of_related_constraints_is_built_and_dropped() {
    let run = &mut Run::default();
    for name in 0..100_000 {
        let (a, b) = (run.int(name), run.int(name + 1));
        run.assume_that(ULe, a, b);
    }
    let unrelated = run.int(200_000);
    let square = run.terms.binary(Mul, unrelated, unrelated);
    run.assume_against(Ne, square, 0);
    assert_eq!(run.path.len(), 100_001);
    run.assert_cheap(100_000);
}

#[test]
fn a_term_may_be_a_million_deep() {
    let run = &mut Run::default();
    let [x, y] = [0, 1].map(|name| run.int(name));
    let deep = (0..500_000).fold(x, |term, _| {
        let product = run.terms.binary(Mul, term, y);
        run.terms.binary(Xor, product, x)
    });
    let condition = run.against(Eq, deep, 7);
    assert!(matches!(
        run.split(condition),
        Split::Both { taken: false, .. } | Split::GaveUp { taken: false }
    ));
    assert!(matches!(run.split(condition), Split::Always(false)));
}

#[test]
fn a_read_at_a_symbolic_index_sees_the_bytes_at_constant_ones() {
    let run = &mut Run::default();
    for at in 0..3 {
        let index = run.terms.constant(64, at);
        let byte = run.terms.select(Symbol(9), index);
        run.assume_against(Eq, byte, 10 + at as i128);
    }
    let index = run.int(0);
    run.assume_against(ULt, index, 3);
    let byte = run.terms.select(Symbol(9), index);
    let absent = run.against(Eq, byte, 13);
    assert!(matches!(run.extend(absent, 0), Extension::Infeasible));
    run.assume_against(Eq, byte, 12);
    assert_eq!(run.path.model().variable(Symbol(0), 32), 2);
    assert_eq!([0, 1, 2, 3].map(|at| run.path.model().array_byte(Symbol(9), at)), [10, 11, 12, 0]);
}

#[test]
fn more_effort_decides_what_less_gave_up_on() {
    let run = &mut Run::default();
    let hard = run.factors([0, 1], 15, 536_870_909);
    assert!(matches!(run.extend(hard, 0), Extension::GaveUp));
    assert!(matches!(run.extend(hard, 6), Extension::Infeasible));
}

#[test]
fn the_cache_ignores_the_names_of_variables() {
    let run = &mut Run::default();
    for names in [[0, 1], [2, 3]] {
        let condition = run.factors(names, 6, 1021);
        assert!(matches!(run.extend(condition, 0), Extension::Infeasible));
    }
    assert_eq!((run.solver.statistics().sat_calls, run.solver.statistics().cache_hits), (1, 1));
}

#[test]
fn an_interrupt_gives_up_and_is_not_remembered() {
    let options = SolverOptions::default();
    let run = &mut Run::with(options.clone());
    let condition = run.factors([0, 1], 6, 1021);
    options.interrupt.store(true, Ordering::Relaxed);
    assert!(matches!(run.extend(condition, 0), Extension::GaveUp));
    options.interrupt.store(false, Ordering::Relaxed);
    assert!(matches!(run.extend(condition, 0), Extension::Infeasible));
}

#[test]
fn an_interrupt_from_another_thread_ends_a_search_with_no_limit() {
    let options = SolverOptions::default();
    let run = &mut Run::with(options.clone());
    let hopeless = run.factors([0, 1], 32, (1 << 61) - 1);
    let interrupter = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        options.interrupt.store(true, Ordering::Relaxed);
    });
    assert!(matches!(run.extend(hopeless, u32::MAX), Extension::GaveUp));
    interrupter.join().unwrap();
}

#[test]
fn a_dumped_query_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let run = &mut Run::with(SolverOptions { dump_to: Some(folder.path().into()), ..Default::default() });
    let condition = run.factors([0, 1], 6, 1021);
    run.split(condition);
    let file = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let query: Query = std::fs::read_to_string(file).unwrap().parse().unwrap();
    assert_eq!(query.is_satisfiable(Effort(0)), Some(false));
    assert_eq!(query.is_satisfiable_in_outline(Effort(0)), Some(false));
    for (allowed, expected) in [("7 9", true), ("5 8 10 15", false)] {
        let square: Query =
            format!("goals 1\n4 variable 0\n4 binary Mul 0 0\nin 1 {allowed}").parse().unwrap();
        assert_eq!(square.is_satisfiable_in_outline(Effort(0)), Some(expected));
    }
    assert_eq!("8 variable 0\n4 binary Add 0 0".parse::<Query>(), Err(MalformedQuery { line: 2 }));
}

#[test]
fn floats_print_as_decimals() {
    let text = |to, value: f64| {
        let conversion = Conversion::FloatToFloat { from: FloatFormat::Double, to };
        eval::float_to_string(to, eval::convert(conversion, value.to_bits().into()))
    };
    assert_eq!(text(FloatFormat::Single, 0.1), "0.1");
    assert_eq!(text(FloatFormat::Extended, -2.5), "-2.5");
    assert_eq!(text(FloatFormat::Half, -1e9), "-inf");
    assert_eq!(text(FloatFormat::Quad, f64::NAN), "nan");
}
