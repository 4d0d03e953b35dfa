//! Chooses the iterations of a thread, and the threads of a block.
//!
//! A software driver pays for each access of each thread, so it wants tiles as large as the code can be. A GPU wants
//! many threads, few registers, and neighbouring threads on neighbouring addresses.

use gangplank_abi::{DeviceClass, Target};

use super::survey::{Counter, Reuse, Survey};
use crate::schedule::parameters::Parameters;

/// The most ops in the body of a tile.
const MAX_SIZE: i64 = 4096;
/// The iterations that a thread marches through. Each march starts by loading a whole window.
const MARCH: i64 = 64;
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
    /// Whether the iterations run one after another, each handing the next what it has loaded, instead of in lockstep.
    pub(super) marches: bool,
}

/// The iterations that run in lockstep.
fn copies(axes: &[Axis]) -> i64 {
    axes.iter().filter(|axis| !axis.marches).map(|axis| axis.factor).fold(1, i64::saturating_mul)
}

pub(super) struct Preferences<'a> {
    pub(super) target: &'a Target,
    pub(super) tuned: Parameters,
}

impl Preferences<'_> {
    fn is_gpu(&self) -> bool {
        self.target.device.class == DeviceClass::Gpu
    }

    /// The axes that have more than one iteration, the fastest first.
    pub(super) fn shape(&self, survey: &Survey, wide: bool) -> Vec<Axis> {
        // Such a nest has too few iterations for a GPU as it is.
        if self.is_gpu() && survey.has_loops && survey.counters.len() == 1 && self.tuned.tile.is_none() {
            return Vec::new();
        }
        let counters = survey.counters.iter().enumerate().filter(|(_, counter)| counter.can_jam);
        let mut axes: Vec<Axis> = counters.map(|(rank, counter)| self.axis(survey, rank, counter, wide)).collect();
        let slowest = survey.counters.last().filter(|last| last.reuse == Reuse::Window && survey.counters.len() > 1);
        let marching = slowest.filter(|_| !self.is_gpu() && !survey.has_loops && !survey.reduces);
        if let Some(axis) = axes.last_mut().filter(|axis| marching.is_some_and(|it| it.position == axis.position)) {
            *axis = Axis { position: axis.position, factor: MARCH, granule: 1, phase: 0, marches: true };
        }
        let most = match (self.tuned.tile, self.is_gpu(), survey.has_loops) {
            (Some(_), ..) => i64::MAX,
            (_, true, false) => 16,
            (_, true, true) => 32,
            // Each access is much code for a software driver to compile.
            (_, false, false) => 32 * if wide { survey.lanes } else { 1 },
            (_, false, true) => 256,
        };
        while copies(&axes) > most.min(MAX_SIZE / survey.size.max(1)).max(1) {
            let shrinkable = axes.iter_mut().filter(|axis| !axis.marches && axis.factor > axis.granule);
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
        let is_large = self.tuned.tile.is_none() && axes.iter().any(|axis| axis.factor > axis.granule);
        if is_large { FEWEST_TILES * copies(axes) } else { 0 }
    }

    fn axis(&self, survey: &Survey, rank: usize, counter: &Counter, wide: bool) -> Axis {
        let shares_anyway = rank == 0 && counter.reuse == Reuse::Repeated;
        let stream = counter.stream.filter(|stream| wide && (stream.is_hot || shares_anyway));
        let granule = stream.map_or(1, |_| survey.lanes);
        let wanted = match (self.tuned.tile.and_then(|tile| tile.get(rank).copied()), counter.reuse, self.is_gpu()) {
            (Some(tuned), ..) => tuned.into(),
            (_, Reuse::None, _) => 1,
            (_, _, true) if rank == 0 => 1,
            (_, Reuse::Single, _) if rank == 0 => 1,
            (_, Reuse::Single, _) | (_, Reuse::Window, true) => 4,
            (_, Reuse::Repeated, true) => 8,
            (_, Reuse::Window, false) => 16,
            (_, Reuse::Repeated, false) => 32,
        };
        let factor = if counter.can_repeat { granule.max(wanted) } else { granule };
        let phase = stream.map_or(0, |stream| stream.phase);
        Axis { position: counter.position, factor, granule, phase, marches: false }
    }

    /// The threads along x and y, where distribution would not choose them well.
    pub(super) fn block(&self, survey: Option<&Survey>) -> Option<[i64; 2]> {
        if let Some(tuned) = self.tuned.block {
            return Some(tuned.map(i64::from));
        }
        let survey = survey.filter(|survey| !survey.counters.is_empty())?;
        let streams = survey.counters.iter().filter(|counter| counter.stream.is_some_and(|stream| stream.is_hot));
        match (self.is_gpu(), survey.has_loops) {
            // A transposition: 32 neighbouring threads must fill whole sectors both ways.
            (true, false) if streams.count() > 1 => Some([8, 32]),
            // A thread that loops is work enough, and small blocks spread over more cores.
            (true, true) if survey.counters.len() == 1 => Some([64, 1]),
            (false, _) if survey.has_loops || survey.counters.iter().any(|counter| counter.reuse == Reuse::Window) => {
                Some([self.target.env.limits.subgroup_size.into(), 1])
            }
            _ => None,
        }
    }
}
