//! The order of the levels. A coarse one can be slower than a finer one, since it follows runs that cannot happen.

use std::collections::VecDeque;

use crate::halt::Abandoned;
use crate::interpreter::Analysis;
use crate::log::Findings;
use crate::precision::Precision;

/// Yields the findings of each level that comes to an end.
pub struct Ladder<'s> {
    pub analysis: Analysis<'s>,
    /// Each with its position in [`Precision::LADDER`].
    waiting: VecDeque<(usize, Precision)>,
}

impl<'s> Ladder<'s> {
    pub fn new(analysis: Analysis<'s>) -> Self {
        let waiting =
            Precision::LADDER.into_iter().enumerate().filter(|level| analysis.suits(level.1)).collect();
        Self { analysis, waiting }
    }

    /// `goes_on` is told the level and the work from time to time.
    pub fn climb(&mut self, goes_on: &dyn Fn(usize, u64) -> bool) -> Option<Findings> {
        while let Some((level, precision)) = self.waiting.pop_front() {
            match self.analysis.run(precision, &|work| goes_on(level, work)) {
                Ok(findings) => {
                    self.waiting.retain(|other| other.0 > level);
                    return Some(findings);
                }
                // It has another turn, with no limit, unless a finer level is quicker.
                Err(Abandoned::Slow) => {
                    let at =
                        self.waiting.iter().position(|other| other.0 > level && !other.1.may_be_put_off());
                    let again = (level, Precision { most_work: u64::MAX, ..precision });
                    self.waiting.insert(at.unwrap_or(self.waiting.len()), again);
                }
                Err(Abandoned::Lost) => {}
                Err(Abandoned::Interrupted) => break,
            }
        }
        None
    }
}
