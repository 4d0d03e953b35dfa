//! Arithmetic that an op needs on the way to its results: on subscripts, descriptors and masks.
//!
//! It is all in 64 bits, so a narrower integer goes through [`Compiler::wide`] first, and a result
//! comes back through [`Compiler::set_int`].

use gangplank_abi::host::{Int, Piece, Reg, Step};
use gangplank_abi::scalar::{Evaluator, Operation, TypedOperation};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::eval::int_comparison;

use crate::{Compiler, Extension};

fn on_integers(operation: Operation, operand_bits: u32, result_bits: u32) -> Evaluator {
    let typed = TypedOperation {
        result_bits: result_bits as u8,
        ..TypedOperation::on_integers(operation, operand_bits)
    };
    typed.try_into().expect("it is an operation on integers")
}

impl<E: Extension> Compiler<'_, '_, E> {
    /// A register that holds `int`, sign-extended.
    pub fn wide(&mut self, int: Int) -> Reg {
        if int.bits == 64 {
            return int.reg;
        }
        let wide = self.register();
        let extend = on_integers(Operation::SignExtend, int.bits, 64);
        self.eval(extend, wide, int.reg, int.reg);
        wide
    }

    pub fn all_wide(&mut self, ints: &[Int]) -> Vec<Reg> {
        ints.iter().map(|&int| self.wide(int)).collect()
    }

    pub fn set_int(&mut self, to: Int, from: Reg) {
        if to.bits == 64 {
            self.copy(to.reg, from);
        } else {
            let truncate = on_integers(Operation::ZeroExtend, 64, to.bits);
            self.eval(truncate, to.reg, from, from);
        }
    }

    /// Gives a new register.
    pub fn apply(&mut self, operation: Operation, a: Reg, b: Reg) -> Reg {
        let result = self.register();
        self.apply_into(result, operation, a, b);
        result
    }

    pub fn apply_into(&mut self, result: Reg, operation: Operation, a: Reg, b: Reg) {
        self.eval(on_integers(operation, 64, 64), result, a, b);
    }

    pub fn apply_constant(&mut self, operation: Operation, a: Reg, b: i64) -> Reg {
        let b = self.constant(b as u64);
        self.apply(operation, a, b)
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Reg, b: Reg) -> Reg {
        self.apply(int_comparison(predicate), a, b)
    }

    pub fn compare_constant(&mut self, predicate: IntPredicate, a: Reg, b: i64) -> Reg {
        self.apply_constant(int_comparison(predicate), a, b)
    }

    /// Whether `index` is from 0 to just before `size`.
    pub fn is_inside(&mut self, index: Reg, size: Reg) -> Reg {
        self.compare(IntPredicate::Ult, index, size)
    }

    /// Whether all the conditions hold.
    pub fn all(&mut self, conditions: &[Reg]) -> Reg {
        let Some((&first, rest)) = conditions.split_first() else {
            return self.constant(1);
        };
        let and = |all, &next| self.apply(Operation::AndI, all, next);
        rest.iter().fold(first, and)
    }

    pub fn select_into(&mut self, result: Reg, condition: Reg, then: Reg, otherwise: Reg) {
        let select = on_integers(Operation::Select, 64, 64);
        self.eval_three(select, result, [condition, then, otherwise]);
    }

    /// `start`, plus the product of each pair.
    pub fn add_products(&mut self, start: Reg, left: &[Reg], right: &[Reg]) -> Reg {
        left.iter().zip(right).fold(start, |sum, (&a, &b)| {
            let product = self.apply(Operation::MulI, a, b);
            self.apply(Operation::AddI, sum, product)
        })
    }

    pub fn fail(&mut self, message: &str) {
        self.step(Step::Fail(vec![message.into()]));
    }

    pub fn fail_if(&mut self, condition: Reg, message: Vec<Piece>) {
        self.when(condition, |this| this.step(Step::Fail(message)));
    }
}
