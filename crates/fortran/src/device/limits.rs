//! The memory of a kernel is sized at its launch. So an array whose size only the device knows gets
//! a *limit*: the most that the host can tell that size to be.
//!
//! A temporary as long as a section gets the length of the array that the section is of. Any other
//! size is bounded by *interval arithmetic*, from the bounds of loops and the extremes of the
//! arrays that it is read from. That is only an estimate, which the kernel checks.

use gangplank_abi::entry;
use gangplank_frontend::dialects::{acc, arith, fortran, memref, omp, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Block, Type, Value, ValueDef, Values};

use super::Translator;
use super::emit::{Part, bytes_of};
use super::storage::{ASSUMED_SIZE, Sum};
use crate::launcher;

/// How many ops are looked at for one estimate. It also ends the search round a loop.
const MAX_ESTIMATE_STEPS: u32 = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Least,
    Most,
}

impl End {
    fn other(self) -> Self {
        if self == Self::Most {
            Self::Least
        } else {
            Self::Most
        }
    }
}

impl Translator<'_> {
    /// Notes that a section of this `extent` lies along an axis of extent `whole`.
    pub(super) fn note_section(&mut self, extent: Value, whole: Value) {
        let is_assumed_size = matches!(self.e.constant(whole), Some(..0 | ASSUMED_SIZE));
        if !is_assumed_size
            && !self.e.is_known(extent)
            && let Some(limit) = self.limit(whole)
        {
            self.storage.limits.insert(self.sum(extent), limit);
        }
    }

    /// What to allocate for `size` elements. If that is a limit, it is checked at the emitter's
    /// position.
    pub(super) fn capacity(&mut self, size: Value) -> Value {
        let mut steps = MAX_ESTIMATE_STEPS;
        let limit = self.limit(size).or_else(|| {
            let most = self.estimate(size, End::Most, &mut steps)?;
            Some(self.e.compute(|b| b.binary_int(arith::MAXSI, most, 0)))
        });
        let Some(limit) = limit.filter(|&limit| limit != size) else {
            return size;
        };
        let is_enough = self.e.compute(|b| b.cmpi(IntPredicate::Sle, size, limit));
        self.assert(
            is_enough,
            "a local array is longer than the host could foresee at the launch",
        );
        limit
    }

    fn limit(&self, size: Value) -> Option<Value> {
        if self.e.is_known(size) {
            Some(size)
        } else {
            self.storage.limits.get(&self.sum(size)).copied()
        }
    }

    /// One end of the range of an integer, as an `index` of the host's.
    fn estimate(&mut self, value: Value, end: End, steps: &mut u32) -> Option<Value> {
        *steps = steps.checked_sub(1)?;
        if !self.e.ir.ty(value).is_int_or_index() {
            return None;
        }
        if self.e.is_known(value) {
            return Some(self.e.as_index(value));
        }
        if let (End::Most, Some(limit)) = (end, self.limit(value)) {
            return Some(limit);
        }
        let op = match self.e.ir.def(value) {
            ValueDef::Argument(block, number) => {
                let bounds = self.loop_bounds(block, number as usize)?;
                return self.hull(&bounds, end, steps);
            }
            _ => self.e.ir.defining_op(value)?,
        };
        let kind = self.e.ir.kind(op);
        match (kind, &Values::from(self.e.ir.operands(op))[..]) {
            (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source]) => {
                self.estimate(source, end, steps)
            }
            (arith::ADDI | arith::SUBI | arith::MULI, &[lhs, rhs]) => {
                let rhs_end = if kind == arith::SUBI {
                    end.other()
                } else {
                    end
                };
                let lhs = self.estimate(lhs, end, steps)?;
                let rhs = self.estimate(rhs, rhs_end, steps)?;
                Some(self.e.compute(|b| b.binary(kind, lhs, rhs)))
            }
            (arith::DIVSI, &[lhs, rhs]) => {
                let divisor = self.e.constant(rhs).filter(|&it| it > 0).unwrap_or(1);
                let lhs = self.estimate(lhs, end, steps)?;
                Some(self.e.compute(|b| b.binary_int(kind, lhs, divisor)))
            }
            (arith::REMSI, _) if end == End::Least => Some(self.e.index(0)),
            (arith::REMSI, &[_, rhs]) => self.estimate(rhs, end, steps),
            (arith::MINSI | arith::MAXSI, &[lhs, rhs]) => {
                self.estimate_extreme([lhs, rhs], kind == arith::MAXSI, end, steps)
            }
            (arith::SELECT, &[condition, then, otherwise]) => {
                // flang writes `min` and `max` as a comparison and a selection.
                let ir = &self.e.ir;
                let compares = |&test: &_| ir.operands(test) == [then, otherwise];
                let test = ir.defined_by(condition, arith::CMPI).filter(compares);
                match test.and_then(|test| ir.get(test, "predicate")) {
                    Some(order @ (IntPredicate::Slt | IntPredicate::Sgt)) => {
                        let is_max = order == IntPredicate::Sgt;
                        self.estimate_extreme([then, otherwise], is_max, end, steps)
                    }
                    _ => self.hull(&[then, otherwise], end, steps),
                }
            }
            (memref::LOAD, &[memory, ref indices @ ..]) => indices
                .last()
                .and_then(|&word| self.extreme_in_table(memory, word, end == End::Most))
                .or_else(|| self.estimate_contents(memory, end, steps)),
            _ => None,
        }
    }

    /// Either operand is enough to bound a minimum from above, or a maximum from below.
    fn estimate_extreme(
        &mut self,
        mut pair: [Value; 2],
        is_max: bool,
        end: End,
        steps: &mut u32,
    ) -> Option<Value> {
        if is_max == (end == End::Most) {
            return self.hull(&pair, end, steps);
        }
        pair.sort_by_key(|&value| !self.e.is_known(value));
        pair.into_iter()
            .find_map(|value| self.estimate(value, end, steps))
    }

    fn hull(&mut self, values: &[Value], end: End, steps: &mut u32) -> Option<Value> {
        let kind = if end == End::Most {
            arith::MAXSI
        } else {
            arith::MINSI
        };
        let (&first, others) = values.split_first()?;
        let mut hull = self.estimate(first, end, steps)?;
        for &value in others {
            let next = self.estimate(value, end, steps)?;
            hull = self.e.compute(|b| b.binary(kind, hull, next));
        }
        Some(hull)
    }

    /// The first and the last value of an argument of `block`, if that is an induction variable.
    fn loop_bounds(&self, block: Block, number: usize) -> Option<[Value; 2]> {
        let ir = &self.e.ir;
        let op = ir.block_owner(block).filter(|&op| ir.body(op) == block)?;
        let fields = match ir.kind(op) {
            scf::FOR => ["lowerBound", "upperBound"],
            acc::LOOP => ["lowerbound", "upperbound"],
            omp::LOOP_NEST => ["loop_lower_bounds", "loop_upper_bounds"],
            _ => return None,
        };
        let [first, last] = fields.map(|field| ir.operand_group(op, field).get(number).copied());
        Some([first?, last?])
    }

    /// Of a variable of the region it takes what has been stored so far, and of the host's array
    /// what that has at the launch.
    fn estimate_contents(&mut self, memory: Value, end: End, steps: &mut u32) -> Option<Value> {
        let ir = &self.e.ir;
        let stores = ir.users(memory).filter(|&op| ir.kind(op) == memref::STORE);
        let stored: Values = stores
            .filter_map(|op| memref::Access(op).stored(ir))
            .collect();
        if ir.defined_by(memory, fortran::MEMREF).is_none() || !stored.is_empty() {
            return self.hull(&stored, end, steps);
        }
        let bytes = bytes_of(ir.ty(memory).element());
        let (column, _) = self.storage.memrefs.iter().find(|it| *it.1 == memory)?;
        let column = column.clone();
        let host = self.host_memory(column.root)?;
        if host.table.is_some() || host.is_assumed_size {
            return None;
        }
        let (sizes, strides, offset) = self.geometry(&column).ok()?;
        let first = self.start_of_column(column.root, offset);
        let arguments = [
            first,
            self.e.index(bytes),
            self.e.index((end == End::Most).into()),
        ];
        let mut b = self.e.in_part(Part::Values);
        for (size, stride) in sizes.into_iter().zip(strides).rev() {
            b.insert(launcher::call(entry::DIMENSION, [size, stride], []));
        }
        Some(b.value(launcher::call(entry::EXTREME, arguments, []).result(Type::INDEX)))
    }

    fn sum(&self, extent: Value) -> Sum {
        const MAX_STEPS: usize = 32;
        let ir = &self.e.ir;
        let mut sum = Sum::default();
        let mut open = vec![(extent, 1)];
        for _ in 0..MAX_STEPS {
            let Some((term, sign)) = open.pop() else {
                break;
            };
            let term = self.unclamped(term);
            let definition = ir
                .defining_op(term)
                .map(|op| (ir.kind(op), ir.operands(op)));
            match (ir.constant_int(term), definition) {
                (Some(constant), _) => sum.0 = sum.0.wrapping_add(constant.wrapping_mul(sign)),
                (_, Some((arith::ADDI, &[lhs, rhs]))) => open.extend([(lhs, sign), (rhs, sign)]),
                (_, Some((arith::SUBI, &[lhs, rhs]))) => open.extend([(lhs, sign), (rhs, -sign)]),
                _ => sum.1.push((term, sign)),
            }
        }
        sum.1.extend(open);
        sum.1.sort_unstable();
        sum
    }

    /// flang converts extents back and forth, and keeps them from being negative.
    fn unclamped(&self, value: Value) -> Value {
        let ir = &self.e.ir;
        let source = |&value: &Value| {
            let op = ir.defining_op(value)?;
            match (ir.kind(op), ir.operands(op)) {
                (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source]) => Some(source),
                (arith::SELECT, &[_, source, zero]) | (arith::MAXSI, &[source, zero]) => {
                    (ir.constant_int(zero) == Some(0)).then_some(source)
                }
                _ => None,
            }
        };
        std::iter::successors(Some(value), source)
            .last()
            .unwrap_or(value)
    }
}
