//! Chooses the iterations of a thread, and the threads of a block.

use super::summary::{AccessSummary, Reuse, Variable};
use super::sweep::Sweep;
use crate::analysis::target::{Profile, TargetInfo};
use crate::schedule::parameters::Parameters;

/// The most ops in the body of a tile.
const MAX_SIZE: i64 = 4096;
/// A launch with fewer tiles would leave even a CPU idle.
const FEWEST_TILES: i64 = 16;
/// The loads of a five-point stencil.
const SMALL_FOOTPRINT: usize = 5;
/// The planes that a GPU's thread steps through, and the most ops of a body for which it does.
const PLANES: i64 = 16;
const MAX_ROTATING_SIZE: i64 = 100;

/// How a tile extends along the induction variable at `position`.
#[derive(Clone, Copy)]
pub(super) struct TileAxis {
    pub(super) position: usize,
    /// The iterations in a tile: a power of two, and a multiple of `granule`.
    pub(super) factor: i64,
    /// Tiles start where the induction variable plus `phase` is a multiple of this.
    pub(super) granule: i64,
    pub(super) phase: i64,
    /// Whether the iterations run one after another, with register rotation, instead of in
    /// lockstep.
    pub(super) rotates: bool,
    /// Whether its granules are [spread](super::spread) apart.
    pub(super) is_spread: bool,
    /// Set if the tile is run row by row along this axis.
    pub(super) sweep: Option<Sweep>,
}

impl TileAxis {
    pub(super) fn new(position: usize, factor: i64, granule: i64) -> Self {
        Self {
            position,
            factor,
            granule,
            phase: 0,
            rotates: false,
            is_spread: false,
            sweep: None,
        }
    }
}

/// The iterations that run in lockstep.
pub(super) fn copies(axes: &[TileAxis]) -> i64 {
    axes.iter()
        .filter(|axis| !axis.rotates)
        .map(|axis| axis.factor)
        .fold(1, i64::saturating_mul)
}

pub(super) struct Preferences<'a> {
    pub(super) target: &'a TargetInfo,
    pub(super) tuned: Parameters,
}

impl Preferences<'_> {
    pub(super) fn profile(&self) -> &'static Profile {
        Profile::of(self.target)
    }

    /// The axes that have more than one iteration, the fastest first.
    pub(super) fn shape(&self, summary: &AccessSummary, wide: bool) -> Vec<TileAxis> {
        let profile = self.profile();
        if !profile.tiles_looping_rows
            && summary.has_loops
            && summary.variables.len() == 1
            && self.tuned.tile.is_none()
        {
            return Vec::new();
        }
        let ranked = summary.variables.iter().enumerate();
        let mut axes: Vec<TileAxis> = ranked
            .filter(|(_, variable)| variable.can_jam)
            .map(|(rank, variable)| self.axis(summary, rank, variable, wide))
            .collect();
        // A stencil rotates registers along its slowest induction variable.
        if let Some(factor) = profile.software.rotation
            && !summary.has_loops
            && !summary.reduces
            && let [_, .., slowest] = &summary.variables[..]
            && slowest.reuse == Reuse::Footprint
            && let Some(axis) = axes.last_mut().filter(|it| it.position == slowest.position)
        {
            *axis = TileAxis::new(axis.position, factor, 1);
            axis.rotates = true;
        }
        let mut room = MAX_SIZE;
        let mut sweeps = false;
        if let Some(rows) = profile.swept_rows
            && wide
            && summary.sweep.is_some()
            && summary.variables[..2]
                .iter()
                .all(|it| it.can_jam && it.can_repeat)
        {
            axes.truncate(2);
            axes[1].sweep = summary.sweep;
            if self.tuned.tile.is_none() {
                axes[1].factor = rows;
            }
            // Most of the ops are subscripts and loads, which the iterations share.
            room *= 2;
            sweeps = true;
        }
        let most = if self.tuned.tile.is_some() || sweeps {
            i64::MAX
        } else if summary.has_loops {
            profile.looping_tile_limit
        } else if let Some(limit) = profile.large_footprint_limit
            && wide
            && summary.is_stencil()
            && summary.loads > SMALL_FOOTPRINT
        {
            limit
        } else if wide && profile.software.limits_accesses {
            profile.flat_tile_limit * summary.lanes
        } else {
            profile.flat_tile_limit
        };
        while copies(&axes) > most.min(room / summary.size.max(1)).max(1) {
            let shrinkable = axes
                .iter_mut()
                .filter(|axis| !axis.rotates && axis.factor > axis.granule);
            match shrinkable.max_by_key(|axis| axis.factor) {
                Some(axis) => axis.factor /= 2,
                None => _ = axes.pop(),
            }
        }
        axes.retain(|axis| axis.factor > 1);
        axes
    }

    /// The wide `axes` of a short stencil in three dimensions, for a thread that steps through the
    /// planes with register rotation. A tile can't be deep, since its footprint needs registers.
    pub(super) fn through_planes(
        &self,
        summary: &AccessSummary,
        axes: &[TileAxis],
    ) -> Option<Vec<TileAxis>> {
        let [_, _, slowest] = &summary.variables[..] else {
            return None;
        };
        let suits = !summary.has_loops
            && !summary.reduces
            && axes.iter().all(|axis| axis.sweep.is_none())
            && summary.size <= MAX_ROTATING_SIZE
            && slowest.can_jam
            && slowest.reuse == Reuse::Footprint;
        if !suits {
            return None;
        }
        let planes = TileAxis {
            rotates: true,
            ..TileAxis::new(
                slowest.position,
                self.tuned.strip.map_or(PLANES, i64::from),
                1,
            )
        };
        let others = axes.iter().filter(|axis| axis.position != slowest.position);
        Some(others.copied().chain([planes]).collect())
    }

    /// The iterations without which a tile of these axes isn't worth its code.
    pub(super) fn fewest_iterations(&self, axes: &[TileAxis]) -> i64 {
        let is_large =
            self.tuned.tile.is_none() && axes.iter().any(|axis| axis.factor > axis.granule);
        if is_large {
            FEWEST_TILES * copies(axes)
        } else {
            0
        }
    }

    fn axis(
        &self,
        summary: &AccessSummary,
        rank: usize,
        variable: &Variable,
        wide: bool,
    ) -> TileAxis {
        let shares_anyway = rank == 0 && variable.reuse == Reuse::Repeated;
        let stream = variable
            .stream
            .filter(|stream| wide && (stream.is_hot || shares_anyway));
        let granule = stream.map_or(1, |_| summary.lanes);
        let factors = if rank == 0 {
            self.profile().fastest_tile
        } else {
            self.profile().slower_tile
        };
        let tuned = self.tuned.tile.and_then(|tile| tile.get(rank).copied());
        let wanted = tuned.map(i64::from).unwrap_or(match variable.reuse {
            Reuse::None => 1,
            Reuse::Single => factors.single,
            Reuse::Footprint => factors.footprint,
            Reuse::Repeated => factors.repeated,
        });
        let factor = if variable.can_repeat {
            granule.max(wanted)
        } else {
            granule
        };
        TileAxis {
            phase: stream.map_or(0, |stream| stream.phase),
            ..TileAxis::new(variable.position, factor, granule)
        }
    }

    /// The threads along x and y, where distribution would not choose them well.
    pub(super) fn block(&self, summary: Option<&AccessSummary>) -> Option<[i64; 2]> {
        if let Some(tuned) = self.tuned.block {
            return Some(tuned.map(i64::from));
        }
        let summary = summary.filter(|summary| !summary.variables.is_empty())?;
        let variables = &summary.variables;
        let is_hot = |it: &&Variable| it.stream.is_some_and(|stream| stream.is_hot);
        let transposes = !summary.has_loops && variables.iter().filter(is_hot).count() > 1;
        let is_stencil = variables.iter().any(|it| it.reuse == Reuse::Footprint);
        let profile = self.profile();
        if transposes && profile.transposing_block.is_some() {
            profile.transposing_block
        } else if summary.has_loops && variables.len() == 1 {
            Some([profile.looping_row_block.on(self.target), 1])
        } else if summary.has_loops || is_stencil {
            Some([profile.tiled_block?.on(self.target), 1])
        } else {
            None
        }
    }
}
