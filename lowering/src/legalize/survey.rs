//! What a module holds that may need legalizing, so that a row of passes with nothing to do shares
//! one walk.

use gangplank_frontend::dialects::{Dialect, arith, gangplank, gpu, math, memref};
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Ir, Op, Traits, Type, TypeKind};

use crate::PassContext;
use crate::analysis::Analysis;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub(super) struct Survey: u16 {
        /// Vectors and complex numbers.
        const AGGREGATES = 1 << 0;
        /// Integers of any width but 32 and 64, unless they are `i1` and only logic is done with
        /// them.
        const NARROW_INTS = 1 << 1;
        const NARROW_FLOATS = 1 << 2;
        const I64 = 1 << 3;
        const F64 = 1 << 4;
        const ATOMICS = 1 << 5;
        /// Ops of `math`, and float ops of `arith` that SPIR-V lacks.
        const MATH = 1 << 6;
        /// Integer ops of `arith` that SPIR-V lacks.
        const COMPOUND_ARITH = 1 << 7;
        /// Float division and square root.
        const DIVISION = 1 << 8;
    }
}

impl Analysis for Survey {
    fn compute(ir: &Ir, module: Op) -> Self {
        let mut survey = Self::empty();
        ir.walk(module, &mut |op| survey |= Self::of_op(ir, op));
        survey
    }
}

impl Survey {
    /// Whether `module` holds any of these. If not, the pass must return, and the next one needs no
    /// walk to ask.
    pub fn found_in(self, ir: &Ir, module: Op, context: &mut PassContext) -> bool {
        let found = context.analysis::<Self>(ir, module).intersects(self);
        if !found {
            context.preserve_analyses();
        }
        found
    }

    /// `self` if `condition` holds, and otherwise nothing.
    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    fn of_op(ir: &Ir, op: Op) -> Self {
        let mut survey = match ir.kind(op) {
            memref::ATOMIC_RMW | memref::GENERIC_ATOMIC_RMW | gangplank::COMPARE_EXCHANGE => {
                Self::ATOMICS
            }
            arith::MAXIMUMF | arith::MINIMUMF | arith::MAXNUMF | arith::MINNUMF | arith::REMF => {
                Self::MATH
            }
            arith::CEILDIVSI | arith::CEILDIVUI | arith::FLOORDIVSI | arith::REMSI => {
                Self::COMPOUND_ARITH
            }
            arith::ADDUI_EXTENDED
            | arith::SUBUI_EXTENDED
            | arith::MULSI_EXTENDED
            | arith::MULUI_EXTENDED => Self::COMPOUND_ARITH,
            arith::DIVF | math::SQRT => Self::DIVISION,
            gangplank::POLYNOMIAL => Self::MATH,
            kind => Self::MATH.when(kind.dialect() == Dialect::Math),
        };
        for value in ir.operands(op).iter().copied().chain(ir.results(op)) {
            survey |= match ir.ty(value) {
                ty if ty == Type::I1 => {
                    Self::NARROW_INTS.when(!super::narrow_ints::takes_booleans(ir, op))
                }
                ty => Self::of_type(ty),
            };
        }
        if ir.regions(op).len() != 0 && ir.has(op, Traits::FUNCTION) && !gpu::Func(op).is_kernel(ir)
        {
            let inputs = ir
                .function_type(op)
                .inputs
                .iter()
                .filter(|&&ty| ty != Type::I1);
            survey.extend(inputs.map(|&ty| Self::of_type(ty)));
        }
        survey
    }

    fn of_type(ty: Type) -> Self {
        match ty.kind() {
            TypeKind::Int(32, _) => Self::empty(),
            TypeKind::Int(64, _) => Self::I64,
            TypeKind::Int(..) => Self::NARROW_INTS,
            TypeKind::Float(FloatKind::F16 | FloatKind::BF16) => Self::NARROW_FLOATS,
            TypeKind::Float(FloatKind::F64) => Self::F64,
            TypeKind::Vector(vector) => Self::AGGREGATES | Self::of_type(vector.element),
            TypeKind::Complex(part) => Self::AGGREGATES | Self::of_type(*part),
            TypeKind::MemRef(memref) => Self::of_type(memref.element),
            _ => Self::empty(),
        }
    }
}
