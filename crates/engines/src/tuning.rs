//! How the engines share the cores, and how each shares its own work. A unit of work is about 10 ns.
//!
//! A weight is what a unit of work costs an engine: at twice the weight it gets half the time.

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The work between two chances for another engine to have the core. About 10 ms, so that switching costs little.
    pub time_slice: u64,
    /// The first engine runs alone for this long: it answers most programs by then, with the simplest inputs.
    pub head_start: u64,
    /// If the entry takes a string or a buffer, only the fuzzer joins it for this long, and has most of the time while it
    /// finds edges.
    pub head_start_beside_fuzzer: u64,
    /// A path that has not forked after this much is worth cutting short by a proof.
    pub long_path: u64,
    /// More workers of one engine would mostly repeat each other.
    pub most_workers: usize,
    /// The work by which an engine must have fallen behind before a helper joins it, since one core may be its share.
    pub helper_lag: u64,
    /// Divides the weight of the prover that has proved a narrower round, which will most likely prove this one too.
    pub favourite_discount: u64,
    /// Runs in which no allocation fails get one part in so many of an entry's budget first: people want those bugs first.
    pub no_failure_share: u32,

    /// A path that does not fork gives way to the other paths after this, about 1 ms, so that no loop starves them.
    pub symex_quantum: u64,
    /// The weight grows with the waiting paths up to this: they will hardly all end, and they take the others' memory.
    pub symex_most_weight: u64,
    /// Seeds for the fuzzer get one part of the work for so many of the search's, since each takes a run of its own.
    pub symex_work_per_seeding: u64,

    /// The fuzzer cannot prove.
    pub fuzzer_weight: u64,
    /// What it finds at all, it mostly finds soon.
    pub stale_fuzzer_weight: u64,
    /// It is stale once it has gone this long, and half its life, with no new edge.
    pub fuzzer_patience: u64,
    /// The interpreter fuzzes alone for this long, which is enough for many small programs.
    pub work_before_compiling: u64,
    /// A program that reads buffers, and has taken so many edges, will hardly be proved.
    pub large_program_edges: u64,
    /// If its entry takes no string or buffer, a stale fuzzer gives way to the provers up to so many.
    pub large_harness_edges: u64,
    /// In a smaller one, the fuzzer counts as finding edges for so long after the latest.
    pub fuzzer_streak: u64,
    /// The fuzzer's weight there is one in so many, while it finds edges and once it is stale.
    pub fuzzer_boost: u64,
    pub stale_fuzzer_boost: u64,

    /// With little to merge, the model checker only repeats symbolic execution, and less well.
    pub bmc_unmerged_weight: u64,
    /// Bounds that still grow after so many passes are seldom reached,
    pub bmc_shallow_passes: u64,
    /// and then it is only one more way to look for bugs.
    pub bmc_deep_weight: u64,
    /// It has the favourite's discount for so long.
    pub bmc_favoured_work: u64,

    /// The weight of abstract interpretation at each precision is one of these, divided by the boost. The first ones
    /// are soon over and give the table of checks, and the later ones cost more and prove less often.
    pub absint_weights: [u64; 7],
    pub absint_boost: u64,
    /// Its weight grows by as much again after each stretch of this work, up to that of the other engines.
    pub absint_patience: u64,
    /// After each of its levels, induction on single functions gets this, and a part of all the levels' work.
    pub function_least_work: u64,
    /// After a prover's first attempt has failed: most proofs are found at once or not at all.
    pub retrying_prover_weight: u64,
    /// What the likeliest plans of induction get at first, which is enough for most of its proofs.
    pub induction_first_work: u64,
    /// The same for each strategy of the shape analysis.
    pub shapes_first_work: u64,
    /// An attempt that ran out starts over with so many times the work, so that the repeated part stays small.
    pub prover_growth: u64,

    /// Random schedules and the exhaustive search alternate after this, about 1 ms, since one learns from the other.
    pub schedules_quantum: u64,
    /// Random schedules get half of the work for so long, and for as long again after they last found something new.
    pub schedules_patience: u64,
    /// Their weight after that, or that of an exhaustive search which has given up and so cannot prove.
    pub stale_schedules_weight: u64,
    /// Once other cores run random schedules, those of the first worker are only for its machine to learn from.
    pub schedules_weight_beside_helpers: u64,
}

impl Tuning {
    /// For a harness that was written for a model checker, or whose loops are cut by contracts.
    pub fn for_model_checking() -> Self {
        Self { bmc_favoured_work: 1_000_000_000, fuzzer_boost: 2, stale_fuzzer_boost: 1, ..Self::default() }
    }
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            time_slice: 1_000_000,
            head_start: 2_000_000,
            head_start_beside_fuzzer: 3_000_000,
            long_path: 10_000_000,
            most_workers: 16,
            helper_lag: 8_000_000,
            favourite_discount: 8,
            no_failure_share: 3,
            symex_quantum: 100_000,
            symex_most_weight: 16,
            symex_work_per_seeding: 20,
            fuzzer_weight: 3,
            stale_fuzzer_weight: 10,
            fuzzer_patience: 20_000_000,
            work_before_compiling: 500_000,
            large_program_edges: 100,
            large_harness_edges: 1000,
            fuzzer_streak: 3_000_000,
            fuzzer_boost: 24,
            stale_fuzzer_boost: 12,
            bmc_unmerged_weight: 4,
            bmc_shallow_passes: 8,
            bmc_deep_weight: 2,
            bmc_favoured_work: 0,
            absint_weights: [1, 1, 1, 1, 2, 3, 6],
            absint_boost: 12,
            absint_patience: 100_000_000,
            retrying_prover_weight: 2,
            function_least_work: 2_000_000,
            induction_first_work: 160_000_000,
            shapes_first_work: 100_000_000,
            prover_growth: 4,
            schedules_quantum: 100_000,
            schedules_patience: 100_000_000,
            stale_schedules_weight: 3,
            schedules_weight_beside_helpers: 10,
        }
    }
}
