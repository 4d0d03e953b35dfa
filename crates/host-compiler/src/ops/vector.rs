//! The `vector` ops on values. Lanes are in row-major order, and most ops unroll to a move or
//! evaluation per lane.

use gangplank_abi::host::{
    Extents, Instruction, Int, Reg, Step, dot, positions, row_major_strides,
};
use gangplank_abi::scalar::{Evaluator, Operation, Rounding};
use gangplank_frontend::affine::{AffineExpr, AffineMap};
use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{arith, math, vector};
use gangplank_frontend::enums::{CombiningKind, IntPredicate};
use gangplank_frontend::eval::at_types;
use gangplank_frontend::{Attr, Op, OpKind, Type};

use crate::slot::Slot;
use crate::{Compiled, Compiler, Extension};

impl Slot {
    /// That of a scalar is empty.
    pub fn shape(self) -> &'static [i64] {
        self.ty.as_vector().map_or(&[], |vector| &vector.shape)
    }

    /// The lane at a position, which may leave out trailing zeros.
    pub fn at(self, position: &[i64]) -> Reg {
        self.reg
            .at(dot(position, &row_major_strides(self.shape())) as usize)
    }
}

/// The results of a map that only selects dimensions and constants.
pub fn project(map: &AffineMap, position: &[i64]) -> Extents {
    map.results
        .iter()
        .map(|expr| expr.evaluate(position, &[]).unwrap_or(0))
        .collect()
}

fn shifted(position: &[i64], offsets: &[i64]) -> Extents {
    position
        .iter()
        .enumerate()
        .map(|(dimension, index)| index + offsets.get(dimension).unwrap_or(&0))
        .collect()
}

fn without(position: &[i64], dimensions: &[i64]) -> Extents {
    (0..)
        .zip(position)
        .filter(|(dimension, _)| !dimensions.contains(dimension))
        .map(|(_, &index)| index)
        .collect()
}

impl<E: Extension> Compiler<'_, '_, E> {
    /// `mask` is that of the `vector.mask` around the op.
    pub fn vector(&mut self, op: Op, mask: Option<Slot>) -> Compiled {
        match self.ir.kind(op) {
            vector::REDUCTION | vector::MULTI_REDUCTION => self.reduction(op, mask),
            vector::CONTRACT => self.contract(op, mask),
            vector::OUTERPRODUCT => self.outer_product(op, mask),
            vector::TRANSFER_READ | vector::TRANSFER_WRITE => self.transfer(op, mask),
            vector::GATHER | vector::SCATTER => self.gather_or_scatter(op, mask),
            _ if mask.is_some() => {
                Err(format!("'{}' op cannot be masked", self.ir.kind(op).name()))
            }
            vector::LOAD | vector::STORE | vector::MASKEDLOAD | vector::MASKEDSTORE => {
                self.load_or_store(op)
            }
            vector::EXPANDLOAD | vector::COMPRESSSTORE => self.load_or_store(op),
            vector::PRINT => self.vector_print(op),
            vector::TYPE_CAST => self.view(op),
            vector::MASK => self.masked(op),
            vector::SCAN => self.scan(op),
            vector::FMA => {
                let result = self.result(op);
                let operands = self.operands(op);
                self.evaluator(math::FMA, result.ty)
                    .map(|evaluator| self.lanewise(evaluator, result, &operands))
            }
            _ => self.rearrange(op),
        }
    }

    /// Sets each lane of `result` from the register that `source` gives for its position.
    fn select_lanes(&mut self, result: Slot, source: impl Fn(&[i64]) -> Reg) {
        for (reg, position) in result.regs().zip(positions(result.shape())) {
            self.copy(reg, source(&position));
        }
    }

    fn rearrange(&mut self, op: Op) -> Compiled {
        let operands = self.operands(op);
        let results = self.results(op);
        let Some(&result) = results.first() else {
            return Err(self.unsupported(op));
        };
        match (self.ir.kind(op), &operands[..]) {
            (vector::SHAPE_CAST | vector::FROM_ELEMENTS | vector::TO_ELEMENTS, _) => {
                self.assign(&results, &operands)
            }
            (vector::BITCAST, &[source]) => self.repack(result, source),
            (vector::BROADCAST, &[source]) => self.select_lanes(result, |position| {
                let trailing = position[position.len() - source.shape().len()..]
                    .iter()
                    .zip(source.shape());
                source.at(&trailing
                    .map(|(&index, &size)| index.min(size - 1))
                    .collect::<Extents>())
            }),
            (vector::EXTRACT, &[source, ..]) => self.extract_or_insert(op, source, result, false),
            (vector::INSERT, &[value, whole, ..]) => {
                self.assign(&results, &[whole]);
                self.extract_or_insert(op, result, value, true);
            }
            (vector::EXTRACT_STRIDED_SLICE, &[source]) => {
                let offsets = self.integers(op, "offsets");
                self.select_lanes(result, |position| source.at(&shifted(position, &offsets)));
            }
            (vector::INSERT_STRIDED_SLICE, &[value, whole]) => {
                self.assign(&results, &[whole]);
                let offsets = self.integers(op, "offsets");
                let leading = whole.shape().len() - value.shape().len();
                for (reg, mut position) in value.regs().zip(positions(value.shape())) {
                    position.insert_many(0, std::iter::repeat_n(0, leading));
                    self.copy(result.at(&shifted(&position, &offsets)), reg);
                }
            }
            (vector::SHUFFLE, &[first, second]) => {
                let choices = self.integers(op, "mask");
                let row = result.width / choices.len().max(1);
                for (number, reg) in result.regs().enumerate() {
                    let lane = choices[number / row].max(0) as usize * row + number % row;
                    match lane.checked_sub(first.width) {
                        None => self.copy(reg, first.reg.at(lane)),
                        Some(lane) => self.copy(reg, second.reg.at(lane)),
                    }
                }
            }
            (vector::INTERLEAVE, _) => {
                for (lane, reg) in result.regs().enumerate() {
                    self.copy(reg, operands[lane % 2].reg.at(lane / 2));
                }
            }
            (vector::DEINTERLEAVE, &[source]) => {
                for (lane, reg) in source.regs().enumerate() {
                    self.copy(results[lane % 2].reg.at(lane / 2), reg);
                }
            }
            (vector::TRANSPOSE, &[source]) => {
                let strides = row_major_strides(source.shape());
                let strides: Extents = self
                    .integers(op, "permutation")
                    .iter()
                    .map(|&from| strides[from as usize])
                    .collect();
                self.select_lanes(result, |position| {
                    source.reg.at(dot(position, &strides) as usize)
                });
            }
            (vector::STEP, _) => self.preset(
                result,
                &Attr::Dense(result.ty, (0..result.width as u64).collect()),
            )?,
            (vector::CONSTANT_MASK, _) => {
                let sizes = self.integers(op, "mask_dim_sizes");
                let lanes = mask_lanes(result, &sizes).collect();
                self.preset(result, &Attr::Dense(result.ty, lanes))?;
            }
            (vector::CREATE_MASK, _) => {
                let sizes = self.ints(self.ir.operands(op));
                let sizes = self.all_wide(&sizes);
                // For each dimension, whether each index is within its size. A 0-d mask has one.
                let mut within = Vec::new();
                for (dimension, size) in sizes.into_iter().enumerate() {
                    let indices = 0..result.shape().get(dimension).copied().unwrap_or(1);
                    let compare = |index| self.compare_constant(IntPredicate::Sgt, size, index);
                    within.push(indices.map(compare).collect::<Vec<_>>());
                }
                for (reg, position) in result.regs().zip(positions(result.shape())) {
                    let indices = position.into_iter().chain([0]);
                    let pick = |(row, index): (&Vec<Reg>, i64)| row[index as usize];
                    let conditions: Vec<_> = within.iter().zip(indices).map(pick).collect();
                    let bit = self.all(&conditions);
                    self.copy(reg, bit);
                }
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    /// Copies `part` from or to its position in `whole`. A position outside the vector makes
    /// poison, and is no error.
    fn extract_or_insert(&mut self, op: Op, whole: Slot, part: Slot, is_insert: bool) {
        let position = self.integers(op, "static_position");
        if position.contains(&DYNAMIC) {
            let position = self.mixed(op, "static_position", "dynamic_position");
            let position = self.all_wide(&position);
            let [sizes, strides] = [whole.shape(), &row_major_strides(whole.shape())]
                .map(|list| Vec::from_iter(list.iter().map(|&it| self.constant(it as u64))));
            let is_inside = |(&index, size)| self.is_inside(index, size);
            let conditions: Vec<_> = position.iter().zip(sizes).map(is_inside).collect();
            let is_inside = self.all(&conditions);
            let zero = self.constant(0);
            let step = Step::MoveIndexed {
                whole: whole.registers(),
                part: part.registers(),
                at: self.add_products(zero, &position, &strides),
                is_insert,
            };
            return self.when(is_inside, |this| this.step(step));
        }
        let mut dimensions = position.iter().zip(whole.shape());
        if dimensions.all(|(index, &size)| (0..size).contains(index)) {
            let inner = Slot {
                reg: whole.at(&position),
                ..part
            };
            let [to, from] = if is_insert {
                [inner, part]
            } else {
                [part, inner]
            };
            self.assign(&[to], &[from]);
        }
    }

    /// Reads the bits of `source`, low lanes first, as the lanes of `result`.
    pub fn repack(&mut self, result: Slot, source: Slot) {
        let bits = self.bits(result.ty);
        let to_bits = bits as usize;
        let from_bits = self.bits(source.ty) as usize;
        for (number, reg) in result.regs().enumerate() {
            let start = number * to_bits;
            let end = (start + to_bits).div_ceil(from_bits).min(source.width);
            let mut gathered = self.constant(0);
            for lane in start / from_bits..end {
                let distance = (lane * from_bits) as i64 - start as i64;
                let shift = match distance {
                    0.. => Operation::ShlI,
                    _ => Operation::ShrUI,
                };
                let part = self.apply_constant(shift, source.reg.at(lane), distance.abs());
                gathered = self.apply(Operation::OrI, gathered, part);
            }
            self.set_int(Int { reg, bits }, gathered);
        }
    }

    fn masked(&mut self, op: Op) -> Compiled {
        let ir = self.ir;
        let mask = self.operand(op, "mask");
        let results = self.results(op);
        let terminator = ir.terminator(ir.body(op));
        for inner in ir.ops(ir.body(op)).filter(|&inner| inner != terminator) {
            self.or_fail(inner, |this| {
                this.check_types(inner)
                    .and_then(|()| this.vector(inner, Some(mask)))
            });
        }
        let values = self.operands(terminator);
        self.assign(&results, &values);
        if let Some(otherwise) = self.optional_operand(op, "passthru") {
            for (lane, reg) in results[0].regs().enumerate() {
                self.select_into(reg, mask.lane(lane), reg, otherwise.lane(lane));
            }
        }
        Ok(())
    }

    fn combining_op(&self, op: Op, ty: Type) -> OpKind {
        self.ir
            .get(op, "kind")
            .unwrap_or(CombiningKind::Add)
            .scalar_op(ty)
    }

    /// Emits `update` for one position of an iteration space, under that position's bit of the
    /// mask.
    fn if_active(&mut self, mask: Option<Slot>, position: &[i64], update: impl FnOnce(&mut Self)) {
        match mask {
            Some(mask) => self.when(mask.at(position), update),
            None => update(self),
        }
    }

    fn reduction(&mut self, op: Op, mask: Option<Slot>) -> Compiled {
        let [source] = self.leading_operands(op);
        let result = self.result(op);
        let start = self.optional_operand(op, "acc");
        let kind = self.combining_op(op, result.ty);
        let evaluator = self.evaluator(kind, result.ty)?;
        let reduced = self.integers(op, "reduction_dims");
        match start {
            Some(start) => self.assign(&[result], &[start]),
            None => self.set(result.reg, self.identity(kind, result.ty)),
        }
        for (lane, position) in source.regs().zip(positions(source.shape())) {
            let sum = result.at(&without(&position, &reduced));
            self.if_active(mask, &position, |this| this.eval(evaluator, sum, sum, lane));
        }
        Ok(())
    }

    fn scan(&mut self, op: Op) -> Compiled {
        let operands = self.operands(op);
        let results = self.results(op);
        let (&[source, initial], &[prefixes, last]) = (&operands[..], &results[..]) else {
            return Err(self.unsupported(op));
        };
        let evaluator = self.evaluator(self.combining_op(op, source.ty), source.ty)?;
        let along: i64 = self.get(op, "reduction_dim");
        let is_inclusive = self.get::<i64>(op, "inclusive") != 0;
        for (lane, mut position) in positions(source.shape()).enumerate() {
            let prefix = prefixes.reg.at(lane);
            let row = without(&position, &[along]);
            if position[along as usize] == 0 && is_inclusive {
                self.copy(prefix, source.reg.at(lane));
            } else if position[along as usize] == 0 {
                self.copy(prefix, initial.at(&row));
            } else {
                position[along as usize] -= 1;
                let next = if is_inclusive {
                    source.reg.at(lane)
                } else {
                    source.at(&position)
                };
                self.eval(evaluator, prefix, prefixes.at(&position), next);
            }
            self.copy(last.at(&row), prefix);
        }
        Ok(())
    }

    fn multiplication(&self, ty: Type) -> Compiled<Evaluator> {
        self.evaluator(CombiningKind::Mul.scalar_op(ty), ty)
    }

    fn outer_product(&mut self, op: Op, mask: Option<Slot>) -> Compiled {
        let lhs = self.operand(op, "lhs");
        let rhs = self.operand(op, "rhs");
        let result = self.result(op);
        let start = self.optional_operand(op, "acc");
        let kind = self.combining_op(op, result.ty);
        let multiply = self.multiplication(result.ty)?;
        let combine = self.evaluator(kind, result.ty)?;
        // MLIR promises that this case is fused.
        let fused = (kind == arith::ADDF)
            .then(|| self.evaluator(math::FMA, result.ty))
            .transpose()?;
        if let Some(start) = start {
            self.assign(&[result], &[start]);
        }
        let product = self.register();
        for (sum, position) in result.regs().zip(positions(result.shape())) {
            let a = lhs.at(&position);
            let b = rhs.at(&position[1..]);
            self.if_active(mask, &position, |this| match (start, fused) {
                (None, _) => this.eval(multiply, sum, a, b),
                (_, Some(evaluator)) => this.emit(Instruction::Eval {
                    evaluator,
                    result: sum,
                    operands: [a, b, sum],
                }),
                _ => {
                    this.eval(multiply, product, a, b);
                    this.eval(combine, sum, sum, product);
                }
            });
        }
        Ok(())
    }

    fn contract(&mut self, op: Op, mask: Option<Slot>) -> Compiled {
        let operands = self.operands(op);
        let result = self.result(op);
        let maps = self.list(op, "indexing_maps").iter();
        let maps: Vec<_> = maps.filter_map(Attr::as_affine_map).collect();
        let mut space: Extents = smallvec::smallvec![1; maps[0].dims as usize];
        for (map, operand) in maps.iter().zip(&operands) {
            for (expr, &size) in map.results.iter().zip(operand.shape()) {
                if let AffineExpr::Dim(dimension) = *expr {
                    space[dimension as usize] = size;
                }
            }
        }
        let sizes = space.iter().map(|&size| size as usize);
        self.check_size(sizes.fold(3, usize::saturating_mul))?;
        let [lhs, rhs] =
            [operands[0], operands[1]].map(|factor| self.promote(factor, result.ty.element()));
        let multiply = self.multiplication(result.ty)?;
        let product = self.register();
        let combine = self.evaluator(self.combining_op(op, result.ty), result.ty)?;
        self.assign(&[result], &operands[2..]);
        for position in positions(&space) {
            let [a, b, sum] = [0, 1, 2]
                .map(|number| [lhs, rhs, result][number].at(&project(maps[number], &position)));
            self.if_active(mask, &position, |this| {
                this.eval(multiply, product, a, b);
                this.eval(combine, sum, sum, product);
            });
        }
        Ok(())
    }

    /// Widens the lanes of a factor to those of the accumulator. Integers are signed.
    fn promote(&mut self, factor: Slot, element: Type) -> Slot {
        if factor.ty.element() == element {
            return factor;
        }
        let wide = self.temporary(factor.ty.with_element(element));
        let narrow = factor.ty.element();
        let operation = match narrow.is_float() && element.is_float() {
            true => Operation::Convert(Rounding::ToNearestEven),
            false => Operation::SignExtend,
        };
        let widen = at_types(operation, [narrow, narrow, element], self.index_bits);
        self.lanewise(widen.expect("both types are scalars"), wide, &[factor]);
        wide
    }
}

/// 1 for each lane that lies within `sizes`. A 0-d mask has one size too.
fn mask_lanes(mask: Slot, sizes: &[i64]) -> impl Iterator<Item = u64> {
    let is_within = |position: Extents| {
        sizes
            .iter()
            .enumerate()
            .all(|(dimension, size)| position.get(dimension).unwrap_or(&0) < size)
    };
    positions(mask.shape()).map(is_within).map(u64::from)
}
