//! The sizes of a staged nest.
//!
//! The larger a thread's tile, the more arithmetic it does for each read of workgroup memory. But
//! large tiles make few blocks. So there are several *tiers*, and a launch takes the largest that
//! still fills the device.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::layout::scalar_bytes;
use gangplank_frontend::{Ir, Type, Value, Values};

use super::contraction::{Contraction, Operand};
use crate::analysis::target::{ACCESS_BITS, TargetInfo};
use crate::schedule::nest::Nest;
use crate::schedule::tile::shape::Preferences;

/// The blocks that give each processor of a large card about one.
const ENOUGH_BLOCKS: i64 = 128;
/// A shorter strip would read parts of sectors.
const SHORTEST_STRIP: i64 = 8;
/// The most 32-bit registers that a thread spends on what it carries through a reduction and on the
/// strip that is loaded ahead.
const MOST_WORDS: i64 = 144;
const MOST_WORDS_AHEAD: i64 = 32;
/// The most ops in one step of a thread, and in what it does outside its reductions.
const MAX_STEP_SIZE: i64 = 1024;
const MAX_OUTER_SIZE: i64 = 4096;

#[derive(Clone, Copy)]
pub(super) struct Tier {
    /// The threads along each side. A nest of rows has no second side, and the further threads
    /// there are *helpers*, which only copy.
    pub(super) threads: [i64; 2],
    /// The iterations of each thread along each side.
    pub(super) each: [i64; 2],
    pub(super) strip: i64,
}

/// Which nests get a tier. Each costs a kernel where only the launch knows the sizes.
#[derive(Clone, Copy, PartialEq)]
enum Offer {
    Always,
    IfWide,
    IfStatic,
}

const fn tier(threads: [i64; 2], each: [i64; 2], strip: i64) -> Tier {
    Tier {
        threads,
        each,
        strip,
    }
}

const PRODUCTS: &[(Tier, Offer)] = &[
    (tier([16, 16], [8, 8], 16), Offer::Always),
    (tier([8, 8], [8, 8], 16), Offer::IfWide),
    (tier([16, 8], [4, 8], 16), Offer::IfWide),
    (tier([8, 8], [4, 4], 16), Offer::Always),
    (tier([8, 8], [2, 2], 16), Offer::IfStatic),
];
const ROWS: &[(Tier, Offer)] = &[
    (tier([32, 8], [1, 1], 64), Offer::Always),
    (tier([8, 32], [1, 1], 256), Offer::IfStatic),
];
/// Helpers would have to go through the other loops of a nest too.
const ROWS_WITHOUT_HELPERS: &[(Tier, Offer)] = &[(tier([64, 1], [1, 1], 32), Offer::Always)];

/// The tiers for a nest, the largest first, each with the condition that it is the first to suit a
/// launch. The last suits any.
pub(super) fn choose(
    ir: &mut Ir,
    nest: Nest,
    contraction: &Contraction,
    preferences: &Preferences,
    is_wide: bool,
) -> Vec<(Tier, Value)> {
    let side_size = |side| contraction.side_space(ir, nest, side, 1).count;
    let sizes: Values = (0..contraction.sides.len()).map(side_size).collect();
    let all = if contraction.is_product() {
        PRODUCTS
    } else if contraction.has_other_loops {
        ROWS_WITHOUT_HELPERS
    } else {
        ROWS
    };
    let fitting: Vec<(Tier, Offer)> = all
        .iter()
        .filter_map(|&(tier, offer)| Some((tier.fitted(ir, contraction, preferences)?, offer)))
        .collect();
    let is_static = sizes.iter().all(|&size| ir.constant(size).is_some());
    let is_offered = |&&(_, offer): &&(Tier, Offer)| {
        is_static || offer == Offer::Always || offer == Offer::IfWide && is_wide
    };
    let mut tiers: Vec<Tier> = fitting.iter().filter(is_offered).map(|it| it.0).collect();
    // Of two tiers with equally many blocks, the second is for a nest that the first doesn't fit.
    tiers.dedup_by_key(|tier| [tier.extent(0), tier.extent(1)]);
    let tuned = preferences.tuned;
    if tiers.is_empty() || tuned.tile.is_some() || tuned.block.is_some() {
        tiers = fitting.iter().take(1).map(|it| it.0).collect();
    }

    let mut chosen = Vec::new();
    let mut when_open = nest.host(ir).bool(true);
    for (at, &tier) in tiers.iter().enumerate() {
        let mut when = when_open;
        if at + 1 < tiers.len() {
            let when_suited = tier.when_suited(ir, nest, contraction, &sizes);
            let mut b = nest.host(ir);
            when = b.and(when_open, when_suited);
            let when_unsuited = b.not(when_suited);
            when_open = b.and(when_open, when_unsuited);
        }
        chosen.push((tier, when));
    }
    chosen
}

impl Tier {
    /// The iterations of a block along a side.
    pub(super) fn extent(self, side: usize) -> i64 {
        self.threads[side] * self.each[side]
    }

    pub(super) fn all_threads(self) -> i64 {
        self.threads[0] * self.threads[1]
    }

    /// The tier as tuning and the target's limits leave it, if a thread has the registers for it.
    fn fitted(
        mut self,
        ir: &Ir,
        contraction: &Contraction,
        preferences: &Preferences,
    ) -> Option<Self> {
        let target = preferences.target;
        let tuned = preferences.tuned;
        self.threads = fit(
            tuned.block.map_or(self.threads, |it| it.map(i64::from)),
            target,
        );
        self.each = tuned.tile.map_or(self.each, |it| it.map(i64::from));
        self.strip = tuned
            .strip
            .map_or(self.strip, i64::from)
            .max(SHORTEST_STRIP);
        if !contraction.is_product() {
            self.each[1] = 1;
        }

        let copies = self.each[0] * self.each[1];
        let mut result_words = 0;
        for reduction in &contraction.reductions {
            let results = ir.result_types(reduction.outermost().0);
            result_words += copies * results.iter().map(|&ty| words(ty)).sum::<i64>();
            if copies > 1
                && copies * results.len() as i64 > preferences.profile().most_staged_results
                || copies * reduction.step_size > MAX_STEP_SIZE
            {
                return None;
            }
        }
        if copies * contraction.outer_size > MAX_OUTER_SIZE {
            return None;
        }

        let cache = target.ask(|it| it.device.l1_cache_size_in_bytes);
        let fits = |bytes: i64| {
            cache.is_none_or(|cache| bytes <= cache.into()) && target.has_workgroup_bytes(bytes)
        };
        let spare_words = MOST_WORDS_AHEAD.min(MOST_WORDS - result_words);
        while self.strip >= SHORTEST_STRIP {
            let bytes = |it| self.layout(ir, contraction, it).len * 4 * words(ir.ty(it.value));
            let words_ahead = |operand: &Operand| {
                let elements = self.strip * self.extent(operand.side) / self.all_threads();
                let loaded = operand.loaded.iter();
                elements * loaded.map(|&it| words(ir.ty(it))).sum::<i64>()
            };
            let mut reductions = contraction.reductions.iter();
            if reductions.all(|it| it.operands.iter().map(words_ahead).sum::<i64>() <= spare_words)
                && fits(contraction.operands().map(bytes).sum())
            {
                return Some(self);
            }
            self.strip /= 2;
        }
        None
    }

    /// The condition that there are enough blocks, and that most of each has work.
    fn when_suited(
        self,
        ir: &mut Ir,
        nest: Nest,
        contraction: &Contraction,
        sizes: &[Value],
    ) -> Value {
        let bounds = nest.parallel.bounds(ir);
        let batches = contraction.batch.iter();
        let mut blocks: Values = batches
            .filter_map(|&at| nest.trips(ir, bounds[at]))
            .collect();
        let mut b = nest.host(ir);
        let mut conditions = Values::new();
        for (side, &size) in sizes.iter().enumerate() {
            blocks.push(b.binary_int(arith::CEILDIVSI, size, self.extent(side)));
            conditions.push(b.cmpi_int(IntPredicate::Sgt, size, self.extent(side) / 2));
        }
        let blocks = b.product(blocks);
        conditions.push(b.cmpi_int(IntPredicate::Sge, blocks, ENOUGH_BLOCKS));
        b.all(conditions)
    }

    /// A thread of a product reads neighbouring iterations together, and one of a row reads
    /// neighbouring steps. The padding keeps the threads that go the other way in different banks.
    pub(super) fn layout(self, ir: &Ir, contraction: &Contraction, operand: &Operand) -> Layout {
        let extent = self.extent(operand.side);
        let padding = lanes(ir.ty(operand.value));
        if contraction.is_product() {
            let pitch = extent + if operand.along_side { 0 } else { padding };
            Layout {
                step_stride: pitch,
                slot_stride: 1,
                len: self.strip * pitch,
            }
        } else {
            Layout {
                step_stride: 1,
                slot_stride: self.strip + padding,
                len: extent * (self.strip + padding),
            }
        }
    }
}

/// Where a strip of an operand lies in workgroup memory. It has an element for each step and each
/// *slot*, which stands for one of the block's iterations along the side.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) step_stride: i64,
    pub(super) slot_stride: i64,
    pub(super) len: i64,
}

/// The 32-bit registers that a value takes, or words of workgroup memory.
fn words(ty: Type) -> i64 {
    let (scalar, parts) = ty.parts();
    (scalar_bytes(scalar) / 4).max(1) * parts as i64
}

/// How many staged values of this type one access moves.
pub(super) fn lanes(ty: Type) -> i64 {
    i64::from(ACCESS_BITS) / 32 / words(ty)
}

/// The largest block of powers of two that is within both `wanted` and `limits`.
fn fit(wanted: [i64; 2], target: &TargetInfo) -> [i64; 2] {
    let room = target.block_threads_up_to(wanted[0].max(1).saturating_mul(wanted[1].max(1)));
    let width = |axis: usize, room: i64| {
        let most = target.block_width_up_to(axis, wanted[axis].min(room));
        1 << most.max(1).ilog2()
    };
    let x = width(0, room);
    [x, width(1, room / x)]
}
