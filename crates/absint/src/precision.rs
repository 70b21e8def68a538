//! How much an analysis keeps apart. Any setting is sound.

#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// How many states may differ in their flags and pointers where paths meet, and at the head of a loop.
    pub partitions: usize,
    pub loop_partitions: usize,
    /// So many states stay apart even if they agree in those.
    pub paths: usize,
    /// The iterations that are followed one by one: of any loop, and of one whose own test is decided.
    pub peeled: u32,
    pub unrolled: u32,
    /// The work after which a loop is unrolled no further.
    pub unrolling_work: u64,
    /// How often an invariant is joined before it is widened.
    pub joins: u32,
    /// A function of so many instructions, with all that it calls, is inlined.
    pub inlined_size: usize,
    /// The work after which a function is no longer analysed for each call, but once for all.
    pub context_work: u64,
    /// So often the one summary for all calls is dropped, since it opens a check.
    pub failures: u32,
    /// A level that is meant to be cheap is put off after so much work for each instruction of the program.
    pub most_work: u64,
    /// The contents of so many globals are kept across calls.
    pub globals: usize,
    /// A read of a constant table at so few positions is made once for each.
    pub table_cases: i128,
    /// States also stay apart by the flags in structs and globals.
    pub has_flags_in_memory: bool,
    /// Integers that seem to be mere data are taken for any number.
    pub skips_data: bool,
    /// See [`cinch_polyhedra::Shared`].
    pub finds_slopes: bool,
    /// Once a function's own code has taken this much work, its joins keep only equations.
    pub relational_work: u64,
    /// The elements of an array are bounded by a form, and not just by numbers.
    pub relates_elements: bool,
    /// An array is taken to be the only owner of the blocks that it points to.
    pub arrays_own: bool,
    /// Where accesses are promised to be valid, a pointer becomes a number when it is stored or leaves its function.
    pub forgets_pointers: bool,
    /// Only the globals around the assertions are tracked, and a summary is for any integers as arguments.
    pub is_rough: bool,
}

impl Precision {
    const QUICK: Self = Self {
        partitions: 6,
        loop_partitions: 3,
        paths: 1,
        peeled: 0,
        unrolled: 64,
        unrolling_work: 2_000_000,
        joins: 1,
        inlined_size: 60,
        context_work: 300_000,
        failures: 24,
        most_work: 12_000,
        globals: 256,
        table_cases: 0,
        has_flags_in_memory: false,
        skips_data: true,
        finds_slopes: false,
        relational_work: 30_000_000,
        relates_elements: false,
        forgets_pointers: false,
        is_rough: false,
        arrays_own: false,
    };
    const COARSE: Self = Self {
        partitions: 2,
        loop_partitions: 1,
        unrolled: 4,
        unrolling_work: 20_000,
        context_work: 30_000,
        failures: 2,
        most_work: 8000,
        globals: 64,
        relational_work: 0,
        forgets_pointers: true,
        ..Self::QUICK
    };
    const ROUGH: Self = Self { is_rough: true, context_work: 0, joins: 0, ..Self::COARSE };
    const CAREFUL: Self = Self {
        partitions: 8,
        loop_partitions: 6,
        inlined_size: 200,
        context_work: 10_000_000,
        globals: 1024,
        most_work: 24_000,
        relational_work: 150_000_000,
        table_cases: 8,
        has_flags_in_memory: true,
        arrays_own: true,
        ..Self::QUICK
    };
    const BRANCHING: Self = Self { paths: 8, most_work: u64::MAX, arrays_own: false, ..Self::CAREFUL };
    const THOROUGH: Self = Self {
        partitions: 12,
        loop_partitions: 8,
        paths: 4,
        peeled: 1,
        unrolled: 300,
        unrolling_work: 20_000_000,
        joins: 2,
        inlined_size: 1000,
        context_work: 100_000_000,
        relates_elements: true,
        most_work: u64::MAX,
        relational_work: 400_000_000,
        arrays_own: false,
        ..Self::CAREFUL
    };
    const EXHAUSTIVE: Self = Self {
        partitions: 32,
        loop_partitions: 16,
        paths: 16,
        peeled: 2,
        unrolled: 1100,
        unrolling_work: 200_000_000,
        context_work: 1_000_000_000,
        table_cases: 16,
        finds_slopes: true,
        relational_work: u64::MAX,
        skips_data: false,
        arrays_own: true,
        ..Self::THOROUGH
    };

    /// The C library reads each byte of a format, and must not lose its place.
    pub(crate) fn for_library(self) -> Self {
        Self {
            context_work: self.context_work.max(Self::COARSE.context_work),
            joins: self.joins.max(1),
            partitions: self.partitions.max(4),
            loop_partitions: self.loop_partitions.max(4),
            unrolled: self.unrolled.max(Self::THOROUGH.unrolled),
            unrolling_work: self.unrolling_work.max(Self::THOROUGH.unrolling_work),
            ..self
        }
    }

    pub(crate) fn may_be_put_off(self) -> bool {
        self.most_work < u64::MAX
    }

    /// From the cheapest on.
    pub const LADDER: [Self; 7] = [
        Self::ROUGH,
        Self::COARSE,
        Self::QUICK,
        Self::CAREFUL,
        Self::BRANCHING,
        Self::THOROUGH,
        Self::EXHAUSTIVE,
    ];
}
