//! How long recorded work will take, which decides when it is submitted.
//!
//! A device starts only at a submit, and the system resets it if one runs for seconds. But a submit
//! costs as much as tens of small launches. So work goes in pieces of about [`PIECE`]. No count of
//! commands bounds their time, so it is learned: a kind of launch that is new goes at once, and
//! each batch that ends corrects what its launches cost.

use std::time::Duration;

use rustc_hash::FxHashMap;

/// The seconds of work in a submit.
const PIECE: f64 = 0.01;
/// A launch is divided only into parts of this many seconds, since the device drains after each.
const PART: f64 = 0.05;
/// With fewer threads, a part would leave most of a large card idle.
const FEWEST_THREADS: u64 = 1 << 17;
/// For a launch whose time is not known yet.
const BLIND_PARTS: u64 = 16;
/// A launch without loops whose threads run no more words of code than this, all together, takes
/// next to no time.
const TRIVIAL_WORDS: u64 = 1 << 21;
const TRIVIAL_SECONDS: f64 = 10e-6;
/// Bytes in a second, for a copy on the slowest of devices.
const COPY_RATE: f64 = 10e9;

/// Launches that take about as long as each other: those of one pipeline, with sizes within a
/// factor of 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    pipeline: u64,
    magnitudes: [u32; 2],
    is_trivial: bool,
}

impl Kind {
    /// `straight_words` is the size of the code, unless it has a loop.
    pub(super) fn new(
        pipeline: u64,
        straight_words: Option<u64>,
        threads: u64,
        bytes: u64,
    ) -> Self {
        let is_trivial =
            straight_words.is_some_and(|words| words.saturating_mul(threads) <= TRIVIAL_WORDS);
        Self {
            pipeline,
            magnitudes: [threads, bytes].map(u64::leading_zeros),
            is_trivial,
        }
    }
}

/// What one batch holds.
#[derive(Default)]
pub(super) struct Load {
    runs: Vec<Run>,
    /// As expected, without the kinds that are new.
    kernel_seconds: f64,
    copy_seconds: f64,
    has_new_kind: bool,
}

/// Consecutive launches of one kind.
struct Run {
    kind: Kind,
    /// A part of a launch counts as its share of the blocks.
    launches: f64,
    /// The seconds that each was expected to take.
    cost: Option<f64>,
}

impl Load {
    pub fn add_copy(&mut self, bytes: u64) {
        self.copy_seconds += bytes as f64 / COPY_RATE;
    }

    pub fn is_full(&self) -> bool {
        self.kernel_seconds + self.copy_seconds >= PIECE
    }

    /// If so, there is no telling how long it will take.
    pub fn has_new_kind(&self) -> bool {
        self.has_new_kind
    }
}

/// The seconds that a launch of each kind is expected to take.
#[derive(Default)]
pub(super) struct Costs(FxHashMap<Kind, f64>);

impl Costs {
    pub fn add(&self, load: &mut Load, kind: Kind, share: f64) {
        if load.runs.last().is_none_or(|run| run.kind != kind) {
            let cost = self
                .0
                .get(&kind)
                .copied()
                .or(kind.is_trivial.then_some(TRIVIAL_SECONDS));
            load.runs.push(Run {
                kind,
                launches: 0.0,
                cost,
            });
        }
        let run = load.runs.last_mut().expect("there is a run");
        run.launches += share;
        load.kernel_seconds += share * run.cost.unwrap_or(0.0);
        load.has_new_kind |= run.cost.is_none();
    }

    /// The host sees a batch end on time only if it waits for it. Otherwise `elapsed` is just an
    /// upper bound.
    pub fn learn(&mut self, load: &Load, elapsed: Duration, was_awaited: bool) {
        let elapsed = elapsed.as_secs_f64();
        // All share the error. But one long launch that was overrated says little of the short ones
        // beside it.
        let error = elapsed / load.kernel_seconds.clamp(f64::MIN_POSITIVE, PIECE);
        for &Run {
            kind,
            launches,
            cost,
        } in &load.runs
        {
            let alone = elapsed / launches;
            let found = cost.map_or(alone, |cost| alone.min(cost * error)).max(1e-9);
            let known = self.0.entry(kind).or_insert(cost.unwrap_or(found));
            *known = if was_awaited && !load.has_new_kind {
                found
            } else {
                found.min(*known)
            };
        }
    }

    /// Into how many submits to divide one launch.
    pub fn parts(&self, kind: Kind, threads: u64) -> u64 {
        match threads / FEWEST_THREADS {
            0 | 1 => 1,
            most => self
                .0
                .get(&kind)
                .map_or(BLIND_PARTS, |cost| (cost / PART) as u64 + 1)
                .min(most),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Launches each `(pipeline, seconds)` in turn on a device that is always waited for, and gives
    /// each submit's time.
    fn submits(costs: &mut Costs, launches: impl Iterator<Item = (u64, f64)>) -> Vec<f64> {
        let mut load = Load::default();
        let mut seconds = 0.0;
        let mut submits = Vec::new();
        for (pipeline, time) in launches {
            costs.add(&mut load, Kind::new(pipeline, None, 100, 100), 1.0);
            seconds += time;
            if load.is_full() || load.has_new_kind() {
                costs.learn(
                    &std::mem::take(&mut load),
                    Duration::from_secs_f64(seconds),
                    true,
                );
                submits.push(std::mem::take(&mut seconds));
            }
        }
        submits
    }

    #[test]
    fn a_time_loop_goes_in_pieces_whatever_ran_before_it() {
        let costs = &mut Costs::default();
        let tiny = submits(costs, (0..100_000).map(|step| (step % 20, 5e-6)));
        assert!((40..100).contains(&tiny.len()), "{}", tiny.len());
        let mixed = submits(
            costs,
            (0..10_000).map(|step| {
                if step % 4 == 0 {
                    (99, 5e-4)
                } else {
                    (step % 4, 5e-6)
                }
            }),
        );
        assert!(
            mixed.iter().all(|&seconds| seconds < 2.0 * PIECE) && mixed.len() < 200,
            "{mixed:?}"
        );
        assert_eq!(submits(costs, (0..5).map(|_| (100, 1.5))), [1.5; 5]);
    }

    #[test]
    fn a_kernel_that_slows_down_gets_smaller_batches() {
        let costs = &mut Costs::default();
        submits(costs, (0..1000).map(|_| (0, 1e-4)));
        assert!(
            submits(costs, (0..1000).map(|_| (0, 2e-3)))[1..]
                .iter()
                .all(|&seconds| seconds < 2.0 * PIECE)
        );
    }

    #[test]
    fn only_a_large_launch_that_may_be_long_is_divided() {
        let mut costs = Costs::default();
        let kind = Kind::new(0, None, 100, 100);
        assert_eq!(
            [1 << 16, 1 << 19, 1 << 30].map(|threads| costs.parts(kind, threads)),
            [1, 4, BLIND_PARTS]
        );
        submits(&mut costs, [(0, 0.001)].into_iter());
        assert_eq!(costs.parts(kind, 1 << 30), 1);
        submits(&mut costs, [(0, 3.01); 20].into_iter());
        assert_eq!(costs.parts(kind, 1 << 30), 61);
    }
}
