//! A view of `scf.parallel`.

use gangplank_frontend::dialects::{arith, math, memref, scf};
use gangplank_frontend::enums::{IntPredicate, ParDim, Processor};
use gangplank_frontend::op_def::Access;
use gangplank_frontend::{Attr, Block, Builder, Ir, NewOp, Op, Type, Value, Values};
use smallvec::SmallVec;

use super::dims::Dims;
use super::host::Fold;

#[derive(Clone, Copy)]
pub(crate) struct ParallelLoop(pub(crate) Op);

/// The lower bound, upper bound and step of one induction variable.
pub(crate) type Bounds = [Value; 3];

impl ParallelLoop {
    /// A loop whose body has arguments but no ops yet.
    pub(crate) fn create(b: &mut Builder, bounds: &[Bounds], initial: &[Value]) -> Self {
        let [lower, upper, step] = [0, 1, 2].map(|part| bounds.iter().map(|bounds| bounds[part]).collect::<Values>());
        let groups = [("lowerBound", &*lower), ("upperBound", &upper), ("step", &step), ("initVals", initial)];
        let (results, counters) = (b.types(initial), b.types(&lower));
        let op = b.insert(NewOp::new(scf::PARALLEL).groups(&groups).results(&results).regions(1));
        b.open_region(op, 0, &counters);
        Self(op)
    }

    pub(crate) fn counters(self, ir: &Ir) -> Values {
        ir.arguments(ir.body(self.0)).into()
    }

    pub(crate) fn bounds(self, ir: &Ir) -> SmallVec<[Bounds; 3]> {
        let rank = self.counters(ir).len();
        (0..rank).map(|at| [0, 1, 2].map(|part| ir.operand(self.0, part * rank + at))).collect()
    }

    pub(crate) fn set_bounds(self, ir: &mut Ir, position: usize, bounds: Bounds) {
        let rank = self.counters(ir).len();
        (0..3).for_each(|part| ir.set_operand(self.0, part * rank + position, bounds[part]));
    }

    pub(crate) fn initial(self, ir: &Ir) -> Values {
        ir.operand_group(self.0, "initVals").into()
    }

    pub(crate) fn reduces(self, ir: &Ir) -> bool {
        ir.results(self.0).len() != 0
    }

    /// At most how many rounds of its loops one thread spends on an iteration, as it does if inner counters are short.
    pub(crate) fn rounds_per_iteration(self, ir: &Ir) -> i64 {
        2 * self.counters(ir).len() as i64 - 1
    }

    /// The body of each reduction.
    pub(crate) fn combiners(self, ir: &Ir) -> Vec<Block> {
        ir.regions(ir.terminator(ir.body(self.0))).map(|region| ir.blocks(region)[0]).collect()
    }

    /// The dimension of each induction variable, where a `mapping` names them.
    pub(crate) fn mapping(self, ir: &Ir) -> Option<Vec<ParDim>> {
        let entries =
            ir.attr(self.0, "mapping")?.as_array().filter(|entries| entries.len() == self.counters(ir).len())?;
        entries.iter().map(mapped_dim).collect()
    }

    /// The trip count of each induction variable, where it is static.
    pub(crate) fn static_trips(self, ir: &Ir) -> impl Iterator<Item = Option<i64>> {
        self.bounds(ir).into_iter().map(|bounds| {
            let [lower, upper, step] = bounds.map(|bound| ir.constant_int(bound));
            gangplank_abi::BinaryOp::CeilDiv.apply(upper?.checked_sub(lower?)?.max(0), step?)
        })
    }

    /// The induction variables by position, first the one that most accesses step through memory with.
    pub(crate) fn fastest_first(self, ir: &Ir) -> SmallVec<[usize; 3]> {
        let counters = self.counters(ir);
        let votes: Vec<i32> = counters.iter().map(|&counter| contiguity(ir, self.0, counter)).collect();
        let mut order: SmallVec<[usize; 3]> = (0..counters.len()).rev().collect();
        order.sort_by_key(|&at| -votes[at]);
        order
    }
}

/// Whether `op` is a parallel loop whose dimensions are ours to choose.
pub(crate) fn is_unmapped(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == scf::PARALLEL && Dims::declared(ir, op).is_none() && ParallelLoop(op).mapping(ir).is_none()
}

/// Whether something inside `op` may be legalized into a loop, whose iterations count toward a driver's cap.
pub(crate) fn hides_loops(ir: &Ir, op: Op) -> bool {
    let may_loop = |inner| match ir.kind(inner) {
        memref::ATOMIC_RMW => ir.ty(ir.result(inner)) != Type::I32,
        kind => matches!(kind, arith::REMF | math::FPOWI | math::IPOWI | memref::GENERIC_ATOMIC_RMW | memref::COPY),
    };
    ir.find(op, &mut { may_loop }).is_some()
}

/// A score for how many of the accesses inside `op` step through memory with `counter`. Stores count for more.
pub(crate) fn contiguity(ir: &Ir, op: Op, counter: Value) -> i32 {
    let mut score = 0;
    ir.walk(op, &mut |inner| {
        if contiguous_index(ir, inner).is_some_and(|index| steps_with(ir, index, counter)) {
            score += if ir.accesses(inner).all(|(access, _)| access == Access::Read) { 2 } else { 3 };
        }
    });
    score
}

pub(crate) fn trip_count(b: &mut Builder, [lower, upper, step]: Bounds) -> Value {
    let is_natural = b.constant_int(lower) >= Some(0);
    if !is_natural && b.constant_int(step) != Some(1) {
        return steps_between(b, [lower, upper, step], false);
    }
    let upper = b.fold(arith::MAXSI, upper, lower);
    let span = b.sub(upper, lower);
    // The range analysis can't tell that a difference of two unknowns is not negative.
    let span = if is_natural { span } else { b.fold_int(arith::MAXSI, span, 0) };
    b.ceil_div(span, step)
}

/// The trip count of a loop whose bounds may be too far apart to subtract. Each is divided by the step first.
pub(crate) fn steps_between(b: &mut Builder, [lower, upper, step]: Bounds, includes_upper: bool) -> Value {
    let [[first, first_rest], [last, last_rest]] = [lower, upper].map(|bound| {
        let quotient = b.fold(arith::FLOORDIVSI, bound, step);
        let whole = b.fold(arith::MULI, quotient, step);
        [quotient, b.fold(arith::SUBI, bound, whole)]
    });
    let reaches = if includes_upper { IntPredicate::Sle } else { IntPredicate::Slt };
    let (zero, one) = (b.int_like(0, step), b.int_like(1, step));
    let has_more = b.compare(reaches, first_rest, last_rest);
    let (whole, more) = (b.fold(arith::SUBI, last, first), b.choose(has_more, one, zero));
    let trips = b.fold(arith::ADDI, whole, more);
    let (runs, trips) = (b.compare(reaches, lower, upper), b.fold(arith::MAXSI, trips, zero));
    b.choose(runs, trips, zero)
}

fn mapped_dim(entry: &Attr) -> Option<ParDim> {
    use gangplank_frontend::enums::{BlockMapping, FromAttr, ThreadMapping};
    // x, y and z come first, and the linear dimensions after them in the same order.
    let along = |first: ParDim, case: usize| match case {
        0..6 => ParDim::ALL[first as usize + case % 3],
        _ => ParDim::Sequential,
    };
    if let Some(processor) = entry.field("processor") {
        let name = Processor::from_attr(processor)?.name();
        return ParDim::ALL.iter().copied().find(|dim| dim.name() == name);
    }
    let block = BlockMapping::from_attr(entry).map(|case| along(ParDim::BlockX, case as usize));
    block.or_else(|| ThreadMapping::from_attr(entry).map(|case| along(ParDim::ThreadX, case as usize)))
}

/// The index of an access that goes with its memref's unit stride.
pub(super) fn contiguous_index(ir: &Ir, op: Op) -> Option<Value> {
    let (_, memref) = ir.accesses(op).next()?;
    let ty = ir.ty(memref).as_memref()?;
    let indices = &ir.operands(op)[ir.operands(op).iter().position(|&operand| operand == memref)? + 1..];
    let unit = ty.strided().and_then(|layout| layout.strides.iter().rposition(|&stride| stride == Some(1)));
    indices.get(unit.or(ty.rank().checked_sub(1))?).copied()
}

/// Whether `index` goes up or down by one when `counter` does.
pub(super) fn steps_with(ir: &Ir, index: Value, counter: Value) -> bool {
    is_shift_of(ir, index, counter, 8)
}

fn is_shift_of(ir: &Ir, index: Value, counter: Value, depth: u32) -> bool {
    let shifts = [arith::ADDI, arith::SUBI, arith::MINSI, arith::INDEX_CAST, arith::EXTSI, arith::TRUNCI];
    let is_shift = |&op: &Op| shifts.contains(&ir.kind(op));
    index == counter
        || depth > 0
            && ir
                .defining_op(index)
                .filter(is_shift)
                .is_some_and(|op| ir.operands(op).iter().any(|&term| is_shift_of(ir, term, counter, depth - 1)))
}
