//! The ops that combine lanes. They do so in row-major order, starting from the accumulator.

use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{arith, vector};
use gangplank_frontend::enums::CombiningKind;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Result, Type, Value, Values};

use super::super::rewrite::multiply_add;
use super::{MAX_LANES, Position, Unroller, lane_number, positions, shape_of};
use crate::transforms::combiner::Combiner;

/// The most products in one `vector.contract`.
const MAX_PRODUCTS: i64 = 16 * MAX_LANES as i64;

impl Unroller<'_> {
    fn kind(&self, ir: &Ir) -> CombiningKind {
        ir.get(self.op, "kind").unwrap_or(CombiningKind::Add)
    }

    fn combiner(&self, ir: &Ir, ty: Type) -> Combiner {
        Combiner::of_op(self.kind(ir).scalar_op(ty))
            .expect("every kind of reduction has an identity")
    }

    fn combine(&self, b: &mut Builder, total: Value, value: Value) -> Value {
        let ty = b.ty(total);
        let mut new = NewOp::new(self.kind(b).scalar_op(ty))
            .operands(&[total, value])
            .result(ty);
        if ty.is_float()
            && let Some(flags) = b.attr(self.op, "fastmath")
        {
            new = new.attr("fastmath", flags.clone());
        }
        b.value(new)
    }

    /// `new`, unless the mask is off at `position`.
    fn unless_masked(&self, b: &mut Builder, position: &[i64], new: Value, old: Value) -> Value {
        self.mask
            .map_or(new, |mask| b.select(mask.at(position), new, old))
    }

    pub(super) fn reduction(&self, b: &mut Builder) -> Values {
        let source = self.operand(b, 0);
        let ty = self.result_type(b);
        // A `vector.reduction` names no dimensions, and keeps none.
        let reduced = self.integers(b, "reduction_dims");
        let is_multi = b.kind(self.op) == vector::MULTI_REDUCTION;
        let is_kept = |&dimension: &usize| is_multi && !reduced.contains(&(dimension as i64));
        let mut totals = match (b.operands(self.op).len(), self.mask) {
            (2, _) => self.values(b, 1),
            (_, Some(_)) => Values::from_elem(self.combiner(b, ty).identity(b, ty), 1),
            (_, None) => {
                let lanes = source.values.iter().copied();
                let total = lanes.reduce(|total, lane| self.combine(b, total, lane));
                return total.into_iter().collect();
            }
        };
        for (position, &lane) in positions(source.shape).zip(source.values) {
            let kept = (0..position.len()).filter(is_kept);
            let kept: Position = kept.map(|dimension| position[dimension]).collect();
            let total = &mut totals[lane_number(shape_of(ty), &kept)];
            let new = self.combine(b, *total, lane);
            *total = self.unless_masked(b, &position, new, *total);
        }
        totals
    }

    /// As in MLIR's lowering, an inclusive scan ignores the initial value, and the second result is
    /// the last slice.
    pub(super) fn scan(&self, b: &mut Builder) -> Values {
        let source = self.operand(b, 0);
        let initial = self.operand(b, 1);
        let dimension = b.get::<i64>(self.op, "reduction_dim");
        let dimension = dimension.expect("a scan has a dimension") as usize;
        let inclusive = b.get::<i64>(self.op, "inclusive") == Some(1);
        let stride = source.shape[dimension + 1..].iter().product::<i64>() as usize;
        let mut lanes = Values::new();
        let mut last = Values::from(initial.values);
        for (number, mut position) in positions(source.shape).enumerate() {
            let place = position.remove(dimension);
            let total = &mut last[lane_number(initial.shape, &position)];
            *total = match (place, inclusive) {
                (0, true) => source.values[number],
                (0, false) => *total,
                (_, true) => self.combine(b, *total, source.values[number]),
                (_, false) => self.combine(b, *total, source.values[number - stride]),
            };
            lanes.push(*total);
        }
        lanes.extend(last);
        lanes
    }

    fn accumulate(
        &self,
        b: &mut Builder,
        position: &[i64],
        [lhs, rhs]: [Value; 2],
        total: Value,
    ) -> Value {
        let new = if b.ty(total).is_float() && self.kind(b) == CombiningKind::Add {
            multiply_add(b, &[lhs, rhs, total])
        } else {
            let product = multiply(b, lhs, rhs);
            self.combine(b, total, product)
        };
        self.unless_masked(b, position, new, total)
    }

    pub(super) fn outer_product(&self, b: &mut Builder) -> Values {
        let lhs = self.values(b, 0);
        let rhs = self.values(b, 1);
        let totals = (b.operands(self.op).len() == 3).then(|| self.values(b, 2));
        let shape = shape_of(self.result_type(b));
        let lane = |(number, position): (usize, Position)| {
            let factors = [lhs[number / rhs.len()], rhs[number % rhs.len()]];
            match &totals {
                Some(totals) => self.accumulate(b, &position, factors, totals[number]),
                None => multiply(b, factors[0], factors[1]),
            }
        };
        positions(shape).enumerate().map(lane).collect()
    }

    pub(super) fn contraction(&self, b: &mut Builder) -> Result<Values> {
        let ty = self.result_type(b);
        let factors = [0, 1].map(|index| self.operand(b, index));
        let mut totals = self.values(b, 2);
        let (space, axes) = iteration_space(b, self.op)
            .ok_or_else(|| b.op_error(self.op, "needs indexing maps that only pick dimensions"))?;
        if space.iter().copied().fold(1, i64::saturating_mul) > MAX_PRODUCTS {
            let message =
                format!("takes more than {MAX_PRODUCTS} products, which is too many to unroll");
            let error = b.op_error(self.op, message);
            return Err(error.with_help("loop over smaller tiles"));
        }
        let extend = if ty.element().is_float() {
            arith::EXTF
        } else {
            arith::EXTSI
        };
        let mut extended = |&lane: &Value| b.cast(extend, lane, ty.element());
        let lanes: [Values; 2] = factors.map(|it| it.values.iter().map(&mut extended).collect());
        for point in positions(&space) {
            let number = |operand: usize, shape| {
                let position: Position = axes[operand].iter().map(|&axis| point[axis]).collect();
                lane_number(shape, &position)
            };
            let pair =
                [0, 1].map(|operand| lanes[operand][number(operand, factors[operand].shape)]);
            let total = &mut totals[number(2, shape_of(ty))];
            *total = self.accumulate(b, &point, pair, *total);
        }
        Ok(totals)
    }
}

/// The size of each iterator of a contraction, and for each operand the iterator along each of
/// its dimensions.
pub(in crate::legalize) fn iteration_space(ir: &Ir, op: Op) -> Option<(Position, Vec<Vec<usize>>)> {
    let mut space = Position::from_elem(1, ir.attr(op, "iterator_types")?.as_array()?.len());
    let mut all_axes = Vec::new();
    let maps = ir.attr(op, "indexing_maps")?.as_array()?;
    for (map, &operand) in maps.iter().zip(ir.operands(op)) {
        let mut axes = Vec::new();
        let results = &map.as_affine_map()?.results;
        for (result, &size) in results.iter().zip(shape_of(ir.ty(operand))) {
            let &AffineExpr::Dim(axis) = result else {
                return None;
            };
            *space.get_mut(axis as usize)? = size;
            axes.push(axis as usize);
        }
        all_axes.push(axes);
    }
    (all_axes.len() == 3).then_some((space, all_axes))
}

fn multiply(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    let kind = if b.ty(lhs).is_float() {
        arith::MULF
    } else {
        arith::MULI
    };
    b.binary(kind, lhs, rhs)
}
