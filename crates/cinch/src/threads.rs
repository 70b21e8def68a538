//! Shares work among threads that have deep stacks.

/// This thread does the share of any that the system refuses to start.
pub fn on_threads<T: Send>(count: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let others: Vec<_> =
            (1..count).flat_map(|_| cinch_engines::deep_thread().spawn_scoped(scope, &work)).collect();
        let joined =
            others.into_iter().map(|other| other.join().expect("a check catches its engines' panics"));
        std::iter::once(work()).chain(joined).collect()
    })
}
