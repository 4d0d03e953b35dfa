//! Chooses the iterations of a thread, and the threads of a block.

use gangplank_abi::Target;

use super::summary::{Counter, Reuse, Survey};
use crate::analysis::target::Profile;
use crate::schedule::parameters::Parameters;

/// The most ops in the body of a tile.
const MAX_SIZE: i64 = 4096;
/// A launch with fewer tiles would leave even a CPU idle.
const FEWEST_TILES: i64 = 16;

/// One counter of a tile.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) position: usize,
    /// The iterations in a tile: a power of two, and a multiple of `granule`.
    pub(super) factor: i64,
    /// Tiles start where the counter plus `phase` is a multiple of this.
    pub(super) granule: i64,
    pub(super) phase: i64,
    /// Whether the iterations run one after another, each handing the next what it has loaded,
    /// instead of in lockstep.
    pub(super) marches: bool,
}

/// The iterations that run in lockstep.
fn copies(axes: &[Axis]) -> i64 {
    axes.iter()
        .filter(|axis| !axis.marches)
        .map(|axis| axis.factor)
        .fold(1, i64::saturating_mul)
}

pub(super) struct Preferences<'a> {
    pub(super) target: &'a Target,
    pub(super) tuned: Parameters,
}

impl Preferences<'_> {
    pub(super) fn profile(&self) -> &'static Profile {
        Profile::of(self.target)
    }

    /// The axes that have more than one iteration, the fastest first.
    pub(super) fn shape(&self, survey: &Survey, wide: bool) -> Vec<Axis> {
        let profile = self.profile();
        if !profile.tiles_looping_rows
            && survey.has_loops
            && survey.counters.len() == 1
            && self.tuned.tile.is_none()
        {
            return Vec::new();
        }
        let counters = survey
            .counters
            .iter()
            .enumerate()
            .filter(|(_, counter)| counter.can_jam);
        let mut axes: Vec<Axis> = counters
            .map(|(rank, counter)| self.axis(survey, rank, counter, wide))
            .collect();
        let slowest = survey
            .counters
            .last()
            .filter(|last| last.reuse == Reuse::Window && survey.counters.len() > 1);
        let marching = slowest.filter(|_| !survey.has_loops && !survey.reduces);
        if let Some(factor) = profile.software.march
            && let Some(axis) = axes
                .last_mut()
                .filter(|axis| marching.is_some_and(|it| it.position == axis.position))
        {
            *axis = Axis {
                position: axis.position,
                factor,
                granule: 1,
                phase: 0,
                marches: true,
            };
        }
        let most = if self.tuned.tile.is_some() {
            i64::MAX
        } else if survey.has_loops {
            profile.looping_tile_limit
        } else {
            profile.flat_tile_limit
                * if wide && profile.software.limits_accesses {
                    survey.lanes
                } else {
                    1
                }
        };
        while copies(&axes) > most.min(MAX_SIZE / survey.size.max(1)).max(1) {
            let shrinkable = axes
                .iter_mut()
                .filter(|axis| !axis.marches && axis.factor > axis.granule);
            match shrinkable.max_by_key(|axis| axis.factor) {
                Some(axis) => axis.factor /= 2,
                None => drop(axes.pop()),
            }
        }
        axes.retain(|axis| axis.factor > 1);
        axes
    }

    /// The iterations without which a tile of these axes isn't worth its code.
    pub(super) fn fewest_iterations(&self, axes: &[Axis]) -> i64 {
        let is_large =
            self.tuned.tile.is_none() && axes.iter().any(|axis| axis.factor > axis.granule);
        if is_large {
            FEWEST_TILES * copies(axes)
        } else {
            0
        }
    }

    fn axis(&self, survey: &Survey, rank: usize, counter: &Counter, wide: bool) -> Axis {
        let shares_anyway = rank == 0 && counter.reuse == Reuse::Repeated;
        let stream = counter
            .stream
            .filter(|stream| wide && (stream.is_hot || shares_anyway));
        let granule = stream.map_or(1, |_| survey.lanes);
        let factors = if rank == 0 {
            self.profile().fastest_tile
        } else {
            self.profile().slower_tile
        };
        let tuned = self.tuned.tile.and_then(|tile| tile.get(rank).copied());
        let wanted = tuned.map(i64::from).unwrap_or(match counter.reuse {
            Reuse::None => 1,
            Reuse::Single => factors.single,
            Reuse::Window => factors.window,
            Reuse::Repeated => factors.repeated,
        });
        let factor = if counter.can_repeat {
            granule.max(wanted)
        } else {
            granule
        };
        let phase = stream.map_or(0, |stream| stream.phase);
        Axis {
            position: counter.position,
            factor,
            granule,
            phase,
            marches: false,
        }
    }

    /// The threads along x and y, where distribution would not choose them well.
    pub(super) fn block(&self, survey: Option<&Survey>) -> Option<[i64; 2]> {
        if let Some(tuned) = self.tuned.block {
            return Some(tuned.map(i64::from));
        }
        let survey = survey.filter(|survey| !survey.counters.is_empty())?;
        let streams = survey
            .counters
            .iter()
            .filter(|counter| counter.stream.is_some_and(|stream| stream.is_hot));
        let profile = self.profile();
        let threads = if survey.has_loops && survey.counters.len() == 1 {
            Some(profile.looping_row_block)
        } else if survey.has_loops
            || survey
                .counters
                .iter()
                .any(|counter| counter.reuse == Reuse::Window)
        {
            profile.tiled_block
        } else {
            None
        };
        let transposes = !survey.has_loops && streams.count() > 1;
        profile
            .transposing_block
            .filter(|_| transposes)
            .or(threads.map(|threads| [threads.on(self.target), 1]))
    }
}
