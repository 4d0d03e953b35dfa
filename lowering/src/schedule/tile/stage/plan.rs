//! Which iterations of a staged nest each block and each thread has.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::{Builder, Ir, Mapping, Value, Values};

use super::contraction::Contraction;
use super::tier::{Tier, lanes};
use crate::schedule::contiguity::contiguity;
use crate::schedule::nest::Nest;
use crate::schedule::tile::jam::Step;
use crate::schedule::tile::space::Space;

/// One version of a staged nest.
pub(super) struct Plan<'a> {
    /// The nest as it was.
    pub(super) nest: Nest,
    pub(super) contraction: &'a Contraction,
    pub(super) tier: Tier,
    pub(super) is_wide: bool,
    pub(super) sides: Vec<Side>,
    /// The steps of each reduction.
    pub(super) steps: Vec<Space>,
}

/// A thread's iterations along a side come in *runs*, each of which it reads from workgroup memory
/// in one access. Its runs lie a block's width apart, so that neighbouring threads have
/// neighbouring ones.
pub(super) struct Side {
    pub(super) space: Space,
    pub(super) threads: i64,
    /// The runs of each thread, and the iterations in each.
    pub(super) runs: i64,
    pub(super) lanes: i64,
}

impl Side {
    /// The granules of a block.
    pub(super) fn granules(&self) -> i64 {
        self.threads * self.runs * self.lanes / self.space.granule
    }

    pub(super) fn variables(&self) -> &[Value] {
        &self.space.variables
    }

    /// The slot in a strip of one lane of one run of one thread.
    pub(super) fn slot(&self, b: &mut Builder, [thread, run, lane]: [Value; 3]) -> Value {
        let number = scaled_sum(b, run, self.threads, thread);
        scaled_sum(b, number, self.lanes, lane)
    }

    /// The granule that it stands for in this `block`, and the lane in that. A run is a granule if
    /// global memory is accessed in those. Otherwise neighbouring threads take neighbouring
    /// iterations, so that their accesses coalesce.
    pub(super) fn granule_of(
        &self,
        b: &mut Builder,
        block: Value,
        [thread, run, lane]: [Value; 3],
    ) -> (Value, Value) {
        let (round, lane) = if self.space.granule > 1 {
            (run, lane)
        } else {
            (scaled_sum(b, run, self.lanes, lane), b.index(0))
        };
        let first = scaled_sum(b, block, self.granules(), thread);
        (scaled_sum(b, round, self.threads, first), lane)
    }

    /// The iteration that it stands for, or one of the last if it is past the end.
    pub(super) fn iteration(&self, b: &mut Builder, block: Value, place: [Value; 3]) -> Step {
        let (mut number, lane) = self.granule_of(b, block, place);
        let owned = self.space.has(b, number, self.granules());
        if owned.is_some() {
            number = self.space.clamp(b, number);
        }
        let values = self.space.point(b, number, lane);
        Step { values, owned }
    }
}

/// `high * scale + low`.
pub(super) fn scaled_sum(b: &mut Builder, high: Value, scale: i64, low: Value) -> Value {
    let start = b.binary_int(arith::MULI, high, scale);
    b.add(low, start)
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        ir: &mut Ir,
        nest: Nest,
        contraction: &'a Contraction,
        tier: Tier,
        is_wide: bool,
    ) -> Self {
        let mut sides = Vec::new();
        for (side, positions) in contraction.sides.iter().enumerate() {
            let own = contraction.operands().filter(|it| it.side == side);
            let widest = own.map(|it| lanes(ir.ty(it.value))).min().unwrap_or(1);
            let lanes = if contraction.is_product() {
                widest.min(tier.each[side])
            } else {
                1
            };
            let fastest = nest.parallel.induction_variables(ir)[positions[0]];
            let is_stream = contiguity(ir, nest.parallel.0, fastest) > 0;
            let wanted = if is_wide && is_stream { lanes } else { 1 };
            sides.push(Side {
                space: by_granules(ir, wanted, |ir, it| {
                    contraction.side_space(ir, nest, side, it)
                }),
                threads: tier.threads[side],
                runs: tier.each[side] / lanes,
                lanes,
            });
        }
        let mut steps = Vec::new();
        for reduction in &contraction.reductions {
            let streams = reduction
                .operands
                .iter()
                .filter(|it| is_wide && it.along_steps);
            let wanted = streams.map(|it| it.lanes).max().unwrap_or(1);
            steps.push(by_granules(ir, wanted, |ir, it| {
                reduction.space(ir, nest, it)
            }));
        }
        Self {
            nest,
            contraction,
            tier,
            is_wide,
            sides,
            steps,
        }
    }

    /// The condition that the sides and the steps consist of whole granules.
    pub(super) fn when_whole(&self, ir: &mut Ir) -> Value {
        let spaces = self.sides.iter().map(|side| &side.space).chain(&self.steps);
        self.nest.host(ir).all(spaces.map(|space| space.when_whole))
    }
}

/// A space with granules of the `wanted` size, unless its loop is known not to consist of those.
fn by_granules(ir: &mut Ir, wanted: i64, space: impl Fn(&mut Ir, i64) -> Space) -> Space {
    let coarse = space(ir, wanted);
    if ir.constant_int(coarse.when_whole) == Some(0) {
        space(ir, 1)
    } else {
        coarse
    }
}

/// What one thread's code is built from.
pub(super) struct Thread<'a> {
    pub(super) plan: &'a Plan<'a>,
    /// Has the induction variables of the batch.
    pub(super) shared: Mapping,
    /// The number of its block along each side, and its own along x and y.
    pub(super) blocks: Values,
    pub(super) ids: [Value; 2],
}
