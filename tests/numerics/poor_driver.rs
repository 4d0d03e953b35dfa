//! Rewrites a kernel so that the device divides and takes roots as poorly as Vulkan allows, and
//! flushes `f32` subnormals as GPUs do.
//!
//! Each result is computed in `f64`, moved up or down by the permitted error, and rounded to its
//! own type.

use std::collections::HashMap;
use std::fmt;

use gangplank_abi::{Capability, Target};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Instruction, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op, Op, Word};

#[derive(Clone, Copy)]
pub struct PoorDriver {
    /// Whether `Fma` rounds once.
    pub fuses: bool,
    pub sabotage: Option<Sabotage>,
}

/// Damage to Gangplank's own code, which shows what a test rests on.
#[derive(Clone, Copy, PartialEq)]
pub enum Sabotage {
    /// The kernel takes the driver's division for correct.
    NoCorrection,
    /// The integer routines give zero.
    NoFallback,
}

/// In halves of an `f32` ulp, less the one that the last rounding may add. `f64` need be no better
/// than `f32`.
const DIVISION_ERROR: u64 = 4;
const INVERSE_ROOT_ERROR: u64 = 3;
/// Half an `f32` ulp, in the bits of an `f64`.
const HALF_ULP: u64 = 1 << 28;
const FRACTION: u64 = (1 << 52) - 1;

impl PoorDriver {
    pub fn can_be_played_by(device: &Target) -> bool {
        device.has(Capability::Float64)
            && device.has(Capability::Int64)
            && !device.device.through_naga
    }

    pub fn rewrite(self, spirv: &[u32]) -> Vec<u32> {
        let mut module = rspirv::dr::load_words(spirv).unwrap();
        // Without its number, the runtime can't set the constant that vouches for the driver's
        // division.
        module
            .annotations
            .retain(|it| it.operands[1] != Operand::Decoration(Decoration::SpecId));
        for constant in &mut module.types_global_values {
            if constant.class.opcode == Op::SpecConstantFalse
                && self.sabotage == Some(Sabotage::NoCorrection)
            {
                *constant = Instruction::new(
                    Op::SpecConstantTrue,
                    constant.result_type,
                    constant.result_id,
                    vec![],
                );
            }
        }
        let mut functions = std::mem::take(&mut module.functions);
        let mut rewriter = Rewriter::new(Builder::new_from_module(module), self);
        for block in functions
            .iter_mut()
            .flat_map(|function| &mut function.blocks)
        {
            block
                .instructions
                .drain(..)
                .for_each(|instruction| rewriter.rewrite(instruction));
            block.instructions = std::mem::take(&mut rewriter.code);
        }
        let mut module = rewriter.builder.module();
        module.functions = functions;
        module.assemble()
    }
}

impl fmt::Display for PoorDriver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the poorest division and {} Fma",
            if self.fuses { "a fused" } else { "an unfused" }
        )
    }
}

struct Rewriter {
    driver: PoorDriver,
    builder: Builder,
    /// The instructions of the current block so far.
    code: Vec<Instruction>,
    constants: HashMap<(Word, u64), Word>,
    bool: Word,
    long: Word,
    single: Word,
    double: Word,
}

impl Rewriter {
    fn new(mut builder: Builder, driver: PoorDriver) -> Self {
        builder.capability(Capability::Float64);
        builder.capability(Capability::Int64);
        let bool = builder.type_bool();
        let long = builder.type_int(64, 0);
        let [single, double] = [32, 64].map(|width| builder.type_float(width, None));
        Self {
            driver,
            builder,
            code: Vec::new(),
            constants: HashMap::new(),
            bool,
            long,
            single,
            double,
        }
    }

    fn rewrite(&mut self, old: Instruction) {
        let Some(new) = old.result_type.and_then(|ty| self.replacement(&old, ty)) else {
            return self.code.push(old);
        };
        self.code.push(Instruction::new(
            Op::CopyObject,
            old.result_type,
            old.result_id,
            vec![Operand::IdRef(new)],
        ));
    }

    fn replacement(&mut self, old: &Instruction, ty: Word) -> Option<Word> {
        let ids: Vec<Word> = old
            .operands
            .iter()
            .filter_map(Operand::id_ref_any)
            .collect();
        let extended = match old.operands.get(1) {
            Some(&Operand::LiteralExtInstInteger(number)) => GlslStd450Op::from_u32(number),
            _ => None,
        };
        Some(match (old.class.opcode, extended, &ids[..]) {
            (op @ (Op::FAdd | Op::FSub | Op::FMul), _, &[a, b]) if ty == self.single => {
                self.rounded(op, ty, a, b)
            }
            (Op::FDiv, _, &[a, b]) => self.divide(ty, a, b),
            (_, Some(GlslStd450Op::InverseSqrt), &[set, x]) => self.inverse_root(ty, set, x),
            // All that Vulkan asks of a root is to be as good as this.
            (_, Some(GlslStd450Op::Sqrt), &[set, x]) => {
                let one = self.number(1.0);
                let inverse = self.inverse_root(ty, set, x);
                let one = self.narrow(ty, one);
                self.divide(ty, one, inverse)
            }
            (_, Some(GlslStd450Op::Fma), &[_, a, b, c]) => self.multiply_add(ty, [a, b, c]),
            (Op::FunctionCall, _, &[callee, ..]) if self.is_sabotaged(callee) => {
                self.builder.constant_null(ty)
            }
            _ => return None,
        })
    }

    fn is_sabotaged(&self, function: Word) -> bool {
        let names = self.builder.module_ref().debug_names.iter();
        let mut names = names.filter(|name| name.operands[0] == Operand::IdRef(function));
        let routine = names
            .next()
            .and_then(|name| name.operands[1].unwrap_literal_string().split('.').nth(1));
        self.driver.sabotage == Some(Sabotage::NoFallback)
            && matches!(
                routine,
                Some("divide" | "divide_single" | "sqrt" | "sqrt_single")
            )
    }

    fn divide(&mut self, ty: Word, a: Word, b: Word) -> Word {
        let [a, b] = [a, b].map(|operand| self.widen(ty, operand));
        let exact = self.float(Op::FDiv, a, b);
        let poor = self.spoil(exact, b, DIVISION_ERROR);
        // Nothing is promised for a very large or very small divisor.
        let ordinary = self.is_normal(b);
        let promised = self.is_within(b, 2f64.powi(-126), 2f64.powi(126));
        let unpromised = self.op(Op::LogicalNotEqual, self.bool, &[ordinary, promised]);
        let nonsense = self.number(42.0);
        let quotient = self.op(Op::Select, self.double, &[unpromised, nonsense, poor]);
        self.narrow(ty, quotient)
    }

    fn inverse_root(&mut self, ty: Word, set: Word, x: Word) -> Word {
        let x = self.widen(ty, x);
        let root = self.builder.id();
        let one = self.number(1.0);
        let sqrt = Operand::LiteralExtInstInteger(GlslStd450Op::Sqrt as u32);
        let operands = vec![Operand::IdRef(set), sqrt, Operand::IdRef(x)];
        self.code.push(Instruction::new(
            Op::ExtInst,
            Some(self.double),
            Some(root),
            operands,
        ));
        let exact = self.float(Op::FDiv, one, root);
        let poor = self.spoil(exact, x, INVERSE_ROOT_ERROR);
        self.narrow(ty, poor)
    }

    /// Moves `exact` by `error`, in a direction that is a hash of it and `seed`.
    fn spoil(&mut self, exact: Word, seed: Word, error: u64) -> Word {
        let [bits, seed] = [exact, seed].map(|value| self.op(Op::Bitcast, self.long, &[value]));
        let mixed = self.op(Op::IAdd, self.long, &[bits, seed]);
        let mixed = self.integer(Op::ShiftRightLogical, mixed, 29);
        let hash = self.integer(Op::IMul, mixed, 0x9e37_79b9_7f4a_7c15);
        let wants_up = self.compare(Op::ULessThan, hash, 1 << 63);
        // From a power of two on, an ulp is twice as large, and a move up would be more than is
        // allowed.
        let fraction = self.integer(Op::BitwiseAnd, bits, FRACTION);
        let fraction = self.integer(Op::ISub, fraction, 1);
        let has_room = self.compare(Op::ULessThan, fraction, FRACTION - error * HALF_ULP);
        let goes_up = self.op(Op::LogicalAnd, self.bool, &[wants_up, has_room]);
        let [up, down] = [Op::IAdd, Op::ISub].map(|op| self.integer(op, bits, error * HALF_ULP));
        let moved = self.op(Op::Select, self.long, &[goes_up, up, down]);
        let moved = self.op(Op::Bitcast, self.double, &[moved]);
        let ordinary = self.is_normal(exact);
        self.op(Op::Select, self.double, &[ordinary, moved, exact])
    }

    fn multiply_add(&mut self, ty: Word, operands: [Word; 3]) -> Word {
        if !self.driver.fuses {
            let product = self.rounded(Op::FMul, ty, operands[0], operands[1]);
            return self.rounded(Op::FAdd, ty, product, operands[2]);
        }
        let [a, b, c] = operands.map(|operand| self.widen(ty, operand));
        let product = self.float(Op::FMul, a, b);
        let sum = self.float(Op::FAdd, product, c);
        if ty != self.double {
            let sum = self.round_to_odd(sum, product, c);
            return self.narrow(ty, sum);
        }
        // Adds back what the two roundings lost, by Dekker's product and Knuth's sum.
        let [a_head, a_tail] = self.split(a);
        let [b_head, b_tail] = self.split(b);
        let mut lost = self.op(Op::FNegate, ty, &[product]);
        for (x, y) in [
            (a_head, b_head),
            (a_head, b_tail),
            (a_tail, b_head),
            (a_tail, b_tail),
        ] {
            let part = self.float(Op::FMul, x, y);
            lost = self.float(Op::FAdd, lost, part);
        }
        for part in self.lost_by_sum(sum, product, c) {
            lost = self.float(Op::FAdd, lost, part);
        }
        let mended = self.float(Op::FAdd, sum, lost);
        let counts = self.is_normal(lost);
        self.op(Op::Select, ty, &[counts, mended, sum])
    }

    /// What the rounded `sum` of two doubles lacks of each.
    fn lost_by_sum(&mut self, sum: Word, a: Word, b: Word) -> [Word; 2] {
        let b_kept = self.float(Op::FSub, sum, a);
        let a_kept = self.float(Op::FSub, sum, b_kept);
        [(b, b_kept), (a, a_kept)].map(|(term, kept)| self.float(Op::FSub, term, kept))
    }

    /// Sets the last bit of an inexact `sum`, on the side of the exact one. Narrowing it then rounds
    /// as if only once.
    fn round_to_odd(&mut self, sum: Word, a: Word, b: Word) -> Word {
        let [of_b, of_a] = self.lost_by_sum(sum, a, b);
        let lost = self.float(Op::FAdd, of_b, of_a);
        let [bits, lost_bits] = [sum, lost].map(|it| self.op(Op::Bitcast, self.long, &[it]));
        let signs = self.op(Op::BitwiseXor, self.long, &[bits, lost_bits]);
        let overshoots = self.integer(Op::ShiftRightLogical, signs, 63);
        let truncated = self.op(Op::ISub, self.long, &[bits, overshoots]);
        let odd = self.integer(Op::BitwiseOr, truncated, 1);
        let odd = self.op(Op::Bitcast, self.double, &[odd]);
        let is_inexact = self.is_normal(lost);
        self.op(Op::Select, self.double, &[is_inexact, odd, sum])
    }

    /// Two halves of 26 bits.
    fn split(&mut self, value: Word) -> [Word; 2] {
        let bits = self.op(Op::Bitcast, self.long, &[value]);
        let rounded = self.integer(Op::IAdd, bits, 1 << 26);
        let head = self.integer(Op::BitwiseAnd, rounded, u64::MAX << 27);
        let head = self.op(Op::Bitcast, self.double, &[head]);
        [head, self.float(Op::FSub, value, head)]
    }

    fn is_normal(&mut self, value: Word) -> Word {
        self.is_within(value, f64::MIN_POSITIVE, f64::MAX)
    }

    /// Of the magnitude.
    fn is_within(&mut self, value: Word, least: f64, greatest: f64) -> Word {
        let bits = self.op(Op::Bitcast, self.long, &[value]);
        let size = self.integer(Op::BitwiseAnd, bits, u64::MAX >> 1);
        let excess = self.integer(Op::ISub, size, least.to_bits());
        self.compare(
            Op::ULessThanEqual,
            excess,
            greatest.to_bits() - least.to_bits(),
        )
    }

    fn widen(&mut self, ty: Word, value: Word) -> Word {
        if ty == self.double {
            value
        } else {
            self.op(Op::FConvert, self.double, &[value])
        }
    }

    fn narrow(&mut self, ty: Word, value: Word) -> Word {
        if ty == self.double {
            return value;
        }
        let bits = self.op(Op::Bitcast, self.long, &[value]);
        let sign = self.integer(Op::BitwiseAnd, bits, 1 << 63);
        let zero = self.op(Op::Bitcast, self.double, &[sign]);
        let is_subnormal = self.is_within(value, 0.0, f64::from(f32::MIN_POSITIVE).next_down());
        let flushed = self.op(Op::Select, self.double, &[is_subnormal, zero, value]);
        // Without the decoration, Mesa cancels this against the next widening.
        let result = self.op(Op::FConvert, ty, &[flushed]);
        self.builder.decorate(result, Decoration::NoContraction, []);
        result
    }

    fn rounded(&mut self, op: Op, ty: Word, lhs: Word, rhs: Word) -> Word {
        let [lhs, rhs] = [lhs, rhs].map(|operand| self.widen(ty, operand));
        let result = self.float(op, lhs, rhs);
        self.narrow(ty, result)
    }

    fn float(&mut self, op: Op, lhs: Word, rhs: Word) -> Word {
        let result = self.op(op, self.double, &[lhs, rhs]);
        self.builder.decorate(result, Decoration::NoContraction, []);
        result
    }

    fn integer(&mut self, op: Op, lhs: Word, rhs: u64) -> Word {
        let rhs = self.constant(self.long, rhs);
        self.op(op, self.long, &[lhs, rhs])
    }

    fn compare(&mut self, op: Op, lhs: Word, rhs: u64) -> Word {
        let rhs = self.constant(self.long, rhs);
        self.op(op, self.bool, &[lhs, rhs])
    }

    fn number(&mut self, value: f64) -> Word {
        self.constant(self.double, value.to_bits())
    }

    fn constant(&mut self, ty: Word, bits: u64) -> Word {
        *self
            .constants
            .entry((ty, bits))
            .or_insert_with(|| self.builder.constant_bit64(ty, bits))
    }

    fn op(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let result = self.builder.id();
        let operands = operands.iter().copied().map(Operand::IdRef).collect();
        self.code
            .push(Instruction::new(op, Some(ty), Some(result), operands));
        result
    }
}
