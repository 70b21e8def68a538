//! Times the solver on the kinds of queries that symbolic execution makes.
//!
//! Usage: `workloads [FOLDER]`. The folder gets the queries that reach the SAT solver.

use std::time::Instant;

use cinch_smt::BinaryOp::{Add, Mul, SRem, Sub, Xor};
use cinch_smt::CompareOp::{Eq, Ne, SLe, SLt, ULe, ULt};
use cinch_smt::*;

struct Run {
    terms: Terms,
    solver: Solver,
    path: Path,
    symbols: u64,
    gave_up: u64,
}

impl Run {
    fn input(&mut self, width: u32) -> TermId {
        self.symbols += 1;
        self.terms.variable(Symbol(self.symbols), width)
    }

    fn bounded(&mut self, low: i32, high: i32) -> TermId {
        let input = self.input(32);
        let [low, high] = [low, high].map(|limit| self.terms.constant(32, limit as u128));
        assert!(self.follow(SLe, low, input, true) && self.follow(SLe, input, high, true));
        input
    }

    /// Takes the wanted side if it can, and returns the side that it took.
    fn branch(&mut self, condition: TermId, wanted: bool) -> bool {
        match self.solver.split(&mut self.terms, &mut self.path, condition, Effort(0)) {
            Split::Always(taken) => taken,
            Split::GaveUp { taken } => {
                self.gave_up += 1;
                taken
            }
            Split::Both { taken, other } => {
                if taken != wanted {
                    self.path = other;
                }
                wanted
            }
        }
    }

    fn follow(&mut self, op: CompareOp, a: TermId, b: TermId, wanted: bool) -> bool {
        let condition = self.terms.compare(op, a, b);
        self.branch(condition, wanted)
    }

    fn checked(&mut self, op: BinaryOp, a: TermId, b: TermId) -> TermId {
        let test = match op {
            Add => OverflowOp::SignedAdd,
            Sub => OverflowOp::SignedSub,
            _ => OverflowOp::SignedMul,
        };
        let overflows = self.terms.overflows(test, a, b);
        self.branch(overflows, false);
        self.terms.binary(op, a, b)
    }

    fn bytes_of_ints(&mut self, count: TermId) -> TermId {
        let (wide, four) = (self.terms.sign_extend(count, 64), self.terms.constant(64, 4));
        self.terms.binary(Mul, wide, four)
    }

    fn restart(&mut self) {
        (self.path, self.symbols) = (Path::new(), 0);
    }
}

fn fresh_branches(run: &mut Run) {
    let zero = run.terms.constant(32, 0);
    for _ in 0..100_000 {
        let input = run.input(32);
        run.follow(Ne, input, zero, true);
    }
}

fn array_loop(run: &mut Run) {
    let count = run.input(32);
    let size = run.bytes_of_ints(count);
    for index in 0..100_000 {
        let (counter, end) = (run.terms.constant(32, index), run.terms.constant(64, 4 * index + 4));
        assert!(run.follow(SLt, counter, count, true) && run.follow(ULe, end, size, false));
    }
}

fn bounded_sum(run: &mut Run) {
    let mut sum = run.terms.constant(32, 0);
    for _ in 0..20_000 {
        let input = run.bounded(-1000, 1000);
        sum = run.checked(Add, sum, input);
    }
}

fn unbounded_arithmetic(run: &mut Run) {
    for shape in 0..729 {
        run.restart();
        let mut total = run.input(32);
        for step in 0..6 {
            let input = run.input(32);
            total = run.checked([Add, Sub, Mul][shape / 3usize.pow(step) % 3], total, input);
        }
    }
}

fn symbolic_indexes(run: &mut Run) {
    for limit in 1..300 {
        run.restart();
        let (count, index) = (run.bounded(1, 1000 * limit), run.bounded(0, i32::MAX));
        run.follow(SLt, index, count, true);
        let (size, offset, four) =
            (run.bytes_of_ints(count), run.bytes_of_ints(index), run.terms.constant(64, 4));
        let last = run.terms.binary(Sub, size, four);
        assert!(run.follow(ULe, offset, last, false));
    }
}

fn two_symbolic_ends(run: &mut Run) {
    let (mut counter, end, one) = (run.input(32), run.input(32), run.terms.constant(32, 1));
    for _ in 0..300 {
        run.follow(SLt, counter, end, true);
        counter = run.checked(Add, counter, one);
    }
}

fn bubble_sort(run: &mut Run) {
    for seed in 0..300u64 {
        run.restart();
        let mut choices = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut items = [0; 7].map(|_| run.input(32));
        for at in (1..items.len()).rev().flat_map(|end| 0..end) {
            choices = choices.rotate_left(1);
            if run.follow(SLt, items[at + 1], items[at], choices & 1 == 1) {
                items.swap(at, at + 1);
            }
        }
        assert!(items.windows(3).all(|near| run.follow(SLe, near[0], near[2], false)));
    }
}

fn matrix_indexes(run: &mut Run) {
    for limit in 1..100 {
        run.restart();
        let (rows, columns) = (run.bounded(1, 10 * limit), run.bounded(1, 8));
        let (row, column) = (run.bounded(0, i32::MAX), run.bounded(0, i32::MAX));
        run.follow(SLt, row, rows, true);
        run.follow(SLt, column, columns, true);
        let (cells, start) = (run.checked(Mul, rows, columns), run.checked(Mul, row, columns));
        let cell = run.checked(Add, start, column);
        run.follow(SLt, cell, cells, true);
    }
}

fn string_scan(run: &mut Run) {
    let zero = run.terms.constant(8, 0);
    for index in 0..20_000 {
        let index = run.terms.constant(64, index);
        let [a, b] = [0, 1].map(|array| run.terms.select(Symbol(array), index));
        run.follow(Ne, a, zero, true);
        run.follow(Eq, a, b, true);
    }
}

fn hashes(run: &mut Run) {
    for target in 0..100 {
        run.restart();
        let [mut hash, factor, buckets, target] =
            [5381, 33, 1009, target].map(|value| run.terms.constant(32, value));
        for _ in 0..4 {
            let byte = run.input(8);
            let (byte, scaled) = (run.terms.zero_extend(byte, 32), run.terms.binary(Mul, hash, factor));
            hash = run.terms.binary(Xor, scaled, byte);
        }
        let bucket = run.terms.binary(SRem, hash, buckets);
        run.follow(ULt, bucket, buckets, true);
        run.follow(Eq, bucket, target, true);
    }
}

fn floats(run: &mut Run) {
    let format = FloatFormat::Double;
    for step in 1..40 {
        run.restart();
        let [zero, limit] =
            [0.0, f64::from(step)].map(|value| run.terms.constant(64, value.to_bits().into()));
        let (x, y) = (run.input(64), run.input(64));
        let result = run.terms.float_binary(
            [FloatOp::Add, FloatOp::Mul, FloatOp::Div][step as usize % 3],
            format,
            x,
            y,
        );
        for (a, b) in [(zero, x), (x, limit), (zero, y), (y, limit), (result, zero), (limit, result)] {
            let less = run.terms.float_compare(FloatCompareOp::Lt, format, a, b);
            run.branch(less, true);
        }
    }
}

type Workload = (&'static str, fn(&mut Run));

const WORKLOADS: [Workload; 11] = [
    ("fresh branches", fresh_branches),
    ("array loop", array_loop),
    ("bounded sum", bounded_sum),
    ("string scan", string_scan),
    ("unbounded arithmetic", unbounded_arithmetic),
    ("bubble sort", bubble_sort),
    ("symbolic indexes", symbolic_indexes),
    ("two symbolic ends", two_symbolic_ends),
    ("matrix indexes", matrix_indexes),
    ("hashes", hashes),
    ("floats", floats),
];

fn main() {
    println!(
        "| workload | queries | bounds | cache | models | SAT | gave up | µs a query | ns a unit of work |"
    );
    println!("| --- |{}", " ---: |".repeat(8));
    for (name, workload) in WORKLOADS {
        let options =
            SolverOptions { dump_to: std::env::args_os().nth(1).map(Into::into), ..Default::default() };
        let mut run = Run {
            terms: Terms::new(),
            solver: Solver::new(options),
            path: Path::new(),
            symbols: 0,
            gave_up: 0,
        };
        let began = Instant::now();
        workload(&mut run);
        let nanoseconds = began.elapsed().as_nanos() as f64;
        let Statistics { queries, decided_by_bounds, cache_hits, model_reuses, sat_calls, work, .. } =
            run.solver.statistics();
        print!(
            "| {name} | {queries} | {decided_by_bounds} | {cache_hits} | {model_reuses} | {sat_calls} | {} ",
            run.gave_up
        );
        println!("| {:.1} | {:.0} |", nanoseconds / 1000.0 / queries as f64, nanoseconds / work as f64);
    }
}
