//! The `affine` dialect, run from its maps and so independent of the pass that lowers it.

use gangplank_frontend::affine::{AffineExpr, AffineMap};
use gangplank_frontend::dialects::affine;
use gangplank_frontend::enums::{AtomicRmwKind, FromAttr};
use gangplank_frontend::{Attr, Op, Type};

use super::Compiler;
use super::control::Bounds;
use crate::context::{Int, get_all};
use crate::failure::Outcome;

const UNDEFINED: &str =
    "an affine expression divides by zero, or takes a modulus that is not positive";

/// Picks one of the values of several expressions.
type Choice = fn(i64, i64) -> i64;

impl<'m> Compiler<'_, 'm> {
    pub fn affine(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        match ir.kind(op) {
            kind @ (affine::APPLY | affine::MIN | affine::MAX) => {
                let map = self.map(op, "map");
                let operands = self.ints(ir.operands(op));
                let result = self.int_result(op);
                let choice = match kind {
                    affine::MIN => i64::min,
                    _ => i64::max,
                };
                self.evaluate_into(result, map, &map.results, operands, choice);
            }
            affine::FOR => {
                let sides = [
                    ("lowerBoundMap", "lowerBoundOperands", i64::max as Choice),
                    ("upperBoundMap", "upperBoundOperands", i64::min),
                ];
                let [lower, upper] = sides.map(|(map, operands, choice)| {
                    let map = self.map(op, map);
                    let operands = self.int_operands(op, operands);
                    self.evaluate(map, &map.results, &operands, choice)
                });
                let step = self.constant_int(self.get(op, "step"));
                let initial = ir.operand_group(op, "inits");
                self.for_loop(op, Bounds { lower, upper, step }, initial, false);
            }
            affine::PARALLEL => return self.affine_parallel(op),
            affine::IF => {
                let Attr::IntegerSet(set) = self.attr(op, "condition").clone() else {
                    return Err(self.unsupported(op));
                };
                let operands = self.ints(ir.operands(op));
                let holds = self.register();
                self.step(move |cx| {
                    cx[holds] = set
                        .contains(&get_all(&operands, cx))
                        .ok_or(UNDEFINED)?
                        .into();
                    Ok(())
                });
                self.if_else(op, holds);
            }
            kind @ (affine::LOAD | affine::VECTOR_LOAD | affine::STORE | affine::VECTOR_STORE) => {
                let map = self.map(op, "map");
                let operands = self.int_operands(op, "indices");
                let memref = self.operand(op, "memref");
                let indices = map
                    .results
                    .chunks(1)
                    .map(|index| self.evaluate(map, index, &operands, i64::max))
                    .collect();
                let is_store = matches!(kind, affine::STORE | affine::VECTOR_STORE);
                let value = if is_store {
                    self.operand(op, "value")
                } else {
                    self.result(op)
                };
                return self.access_vector_or_element(memref, indices, value, is_store);
            }
            affine::PREFETCH => {}
            affine::DELINEARIZE_INDEX => self.delinearize(op),
            affine::LINEARIZE_INDEX => {
                let indices = self.int_operands(op, "multi_index");
                let result = self.int_result(op);
                let basis = self.mixed(op, "static_basis", "dynamic_basis");
                self.compute(move |cx| {
                    let inner = indices[1..]
                        .iter()
                        .zip(&basis[basis.len() + 1 - indices.len()..]);
                    let add = |sum: i64, (index, size): (&Int, &Int)| {
                        sum.wrapping_mul(size.get(cx)).wrapping_add(index.get(cx))
                    };
                    result.set(cx, inner.fold(indices[0].get(cx), add));
                });
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    pub fn map(&self, op: Op, name: &str) -> &'m AffineMap {
        self.attr(op, name)
            .as_affine_map()
            .expect("an attribute is of its declared kind")
    }

    /// The chosen one of `exprs`, which are results of `map`.
    fn evaluate(
        &mut self,
        map: &AffineMap,
        exprs: &[AffineExpr],
        operands: &[Int],
        choice: Choice,
    ) -> Int {
        match *exprs {
            [AffineExpr::Const(value)] => self.constant_int(value),
            [AffineExpr::Dim(number)] => operands[number as usize],
            [AffineExpr::Symbol(number)] => operands[(map.dims + number) as usize],
            _ => {
                let result = self.temporary(Type::INDEX);
                self.evaluate_into(self.as_int(result), map, exprs, operands.to_vec(), choice);
                self.as_int(result)
            }
        }
    }

    fn evaluate_into(
        &mut self,
        result: Int,
        map: &AffineMap,
        exprs: &[AffineExpr],
        operands: Vec<Int>,
        choice: Choice,
    ) {
        let exprs = exprs.to_vec();
        let dims = map.dims as usize;
        self.check_affine_overflow(&exprs, &operands, dims);
        self.step(move |cx| {
            let operands = get_all(&operands, cx);
            let values = exprs
                .iter()
                .map(|expr| expr.evaluate(&operands[..dims], &operands[dims..]));
            let chosen = values.reduce(|a, b| Some(choice(a?, b?))).flatten();
            result.set(cx, chosen.ok_or(UNDEFINED)?);
            Ok(())
        });
    }

    fn affine_parallel(&mut self, op: Op) -> Outcome {
        let mut operands = &self.int_operands(op, "mapOperands")[..];
        let sides = [
            ("lowerBoundsMap", "lowerBoundsGroups", i64::max as Choice),
            ("upperBoundsMap", "upperBoundsGroups", i64::min),
        ];
        let [lower, upper] = sides.map(|(map, groups, choice)| {
            let map = self.map(op, map);
            let own = operands.split_off(..(map.dims + map.symbols) as usize);
            let own = own.expect("the map has its operands");
            let mut exprs = &map.results[..];
            let groups = self.integers(op, groups);
            let bound = |size| {
                let group = exprs.split_off(..size as usize);
                self.evaluate(map, group.expect("the map has its groups"), own, choice)
            };
            groups.into_iter().map(bound).collect::<Vec<_>>()
        });
        let bounds = (lower.into_iter().zip(upper).zip(self.integers(op, "steps")))
            .map(|((lower, upper), step)| Bounds {
                lower,
                upper,
                step: self.constant_int(step),
            })
            .collect();
        let kinds = self.list(op, "reductions").iter();
        let kinds = kinds.filter_map(AtomicRmwKind::from_attr);
        let kinds: Vec<_> = kinds.map(AtomicRmwKind::scalar_op).collect();
        for (sum, kind) in self.results(op).into_iter().zip(&kinds) {
            let identity = kind.map_or(0, |kind| self.identity(kind, sum.ty));
            sum.regs().for_each(|reg| self.set(reg, identity));
        }
        self.parallel_loop(op, bounds, &|this, sums, values| {
            for ((&kind, &sum), &value) in kinds.iter().zip(sums).zip(values) {
                this.combine(kind, sum, value)?;
            }
            Ok(())
        })
    }

    fn delinearize(&mut self, op: Op) {
        let linear = self.int(self.ir.named_operand(op, "linear_index"));
        let basis = self.mixed(op, "static_basis", "dynamic_basis");
        let results: Vec<_> = self.ir.results(op).map(|result| self.int(result)).collect();
        self.step(move |cx| {
            let mut rest = linear.get(cx);
            for (result, size) in results[1..].iter().rev().zip(basis.iter().rev()) {
                let size = Some(size.get(cx))
                    .filter(|&size| size > 0)
                    .ok_or("a basis element is not positive")?;
                result.set(cx, rest.rem_euclid(size));
                rest = rest.div_euclid(size);
            }
            results[0].set(cx, rest);
            Ok(())
        });
    }
}
