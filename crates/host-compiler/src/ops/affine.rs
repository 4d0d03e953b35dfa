//! The `affine` dialect, run from its maps and so independent of the pass that lowers it.

use gangplank_abi::host::{Bounds, Int, Reg};
use gangplank_abi::scalar::Operation;
use gangplank_frontend::affine::{AffineExpr, AffineMap, AffineOp, Constraint};
use gangplank_frontend::dialects::affine;
use gangplank_frontend::enums::{AtomicRmwKind, FromAttr, IntPredicate};
use gangplank_frontend::{Attr, Op, Type};

use crate::{Compiled, Compiler, Extension};

const UNDEFINED: &str =
    "an affine expression divides by zero, or takes a modulus that is not positive";

/// Picks one of the values of several expressions: the least or the greatest.
type Choice = Operation;

impl<'m, E: Extension> Compiler<'_, 'm, E> {
    pub fn affine(&mut self, op: Op) -> Compiled {
        let ir = self.ir;
        match ir.kind(op) {
            kind @ (affine::APPLY | affine::MIN | affine::MAX) => {
                let map = self.map(op, "map");
                let operands = self.ints(ir.operands(op));
                let result = self.int_result(op);
                let choice = match kind {
                    affine::MIN => Operation::MinSI,
                    _ => Operation::MaxSI,
                };
                let chosen = self.evaluate(map, &map.results, &operands, choice);
                self.set_int(result, chosen.reg);
            }
            affine::FOR => {
                let sides = [
                    ("lowerBoundMap", "lowerBoundOperands", Operation::MaxSI),
                    ("upperBoundMap", "upperBoundOperands", Operation::MinSI),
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
                let operands = self.all_wide(&operands);
                let is_met = |constraint: &Constraint| {
                    let value = self.expression(&constraint.expr, set.dims, &operands);
                    let predicate = match constraint.equality {
                        true => IntPredicate::Eq,
                        false => IntPredicate::Sge,
                    };
                    self.compare_constant(predicate, value, 0)
                };
                let conditions: Vec<_> = set.constraints.iter().map(is_met).collect();
                let holds = self.all(&conditions);
                self.if_else(op, holds);
            }
            kind @ (affine::LOAD | affine::VECTOR_LOAD | affine::STORE | affine::VECTOR_STORE) => {
                let map = self.map(op, "map");
                let operands = self.int_operands(op, "indices");
                let memref = self.operand(op, "memref");
                let indices = map
                    .results
                    .chunks(1)
                    .map(|index| self.evaluate(map, index, &operands, Operation::MaxSI))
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
                let indices = self.all_wide(&indices);
                let sizes = self.all_wide(&basis[basis.len() + 1 - indices.len()..]);
                let mut sum = indices[0];
                for (&index, size) in indices[1..].iter().zip(sizes) {
                    sum = self.add_products(index, &[sum], &[size]);
                }
                self.set_int(result, sum);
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
                E::before_affine(self, exprs, operands, map.dims as usize);
                let operands = self.all_wide(operands);
                let value = |expr| self.expression(expr, map.dims, &operands);
                let values: Vec<_> = exprs.iter().map(value).collect();
                let chosen = values.into_iter().reduce(|a, b| self.apply(choice, a, b));
                let chosen = chosen.unwrap_or_else(|| {
                    self.fail(UNDEFINED);
                    self.register()
                });
                if self.index_bits == 64 {
                    return Int::wide(chosen);
                }
                let result = self.temporary(Type::INDEX);
                self.set_int(self.as_int(result), chosen);
                self.as_int(result)
            }
        }
    }

    /// The first `dims` of the operands are dimensions, and the rest are symbols.
    pub(crate) fn expression(&mut self, expr: &AffineExpr, dims: u32, operands: &[Reg]) -> Reg {
        let (op, [lhs, rhs]) = match expr {
            AffineExpr::Const(value) => return self.constant(*value as u64),
            AffineExpr::Dim(number) => return operands[*number as usize],
            AffineExpr::Symbol(number) => return operands[(dims + number) as usize],
            AffineExpr::Binary(op, sides) => (op, &**sides),
        };
        let [a, b] = [lhs, rhs].map(|side| self.expression(side, dims, operands));
        let (operation, undefined) = match op {
            AffineOp::Add => (Operation::AddI, None),
            AffineOp::Mul => (Operation::MulI, None),
            AffineOp::Mod => (Operation::Modulo, Some(IntPredicate::Sle)),
            AffineOp::FloorDiv => (Operation::FloorDivSI, Some(IntPredicate::Eq)),
            AffineOp::CeilDiv => (Operation::CeilDivSI, Some(IntPredicate::Eq)),
        };
        if let Some(predicate) = undefined
            && !matches!(rhs, AffineExpr::Const(1..))
        {
            let is_undefined = self.compare_constant(predicate, b, 0);
            self.fail_if(is_undefined, vec![UNDEFINED.into()]);
        }
        self.apply(operation, a, b)
    }

    fn affine_parallel(&mut self, op: Op) -> Compiled {
        let mut operands = &self.int_operands(op, "mapOperands")[..];
        let sides = [
            ("lowerBoundsMap", "lowerBoundsGroups", Operation::MaxSI),
            ("upperBoundsMap", "upperBoundsGroups", Operation::MinSI),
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
        let mut rest = self.wide(linear);
        for (&result, &size) in results[1..].iter().rev().zip(basis.iter().rev()) {
            let size = self.wide(size);
            let is_undefined = self.compare_constant(IntPredicate::Sle, size, 0);
            self.fail_if(is_undefined, vec!["a basis element is not positive".into()]);
            let index = self.apply(Operation::Modulo, rest, size);
            self.set_int(result, index);
            rest = self.apply(Operation::FloorDivSI, rest, size);
        }
        self.set_int(results[0], rest);
    }
}
