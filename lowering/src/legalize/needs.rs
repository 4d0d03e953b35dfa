//! What a module needs of a target, in the families that the passes here remove. Most kernels need
//! none, and then the whole row of passes shares one walk.

use gangplank_frontend::dialects::{Dialect, arith, gangplank, gpu, math, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Ir, Op, Traits, Type, TypeKind};

use crate::PassContext;
use crate::analysis::Analysis;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub(super) struct Needs: u16 {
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
        const MATRICES = 1 << 9;
    }
}

impl Analysis for Needs {
    fn compute(ir: &Ir, module: Op) -> Self {
        let mut needs = Self::empty();
        ir.walk(module, &mut |op| needs |= Self::of_op(ir, op));
        needs
    }
}

impl Needs {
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
        let mut needs = match ir.kind(op) {
            memref::ATOMIC_RMW | memref::GENERIC_ATOMIC_RMW | gangplank::COMPARE_EXCHANGE => {
                Self::ATOMICS
            }
            arith::MAXIMUMF | arith::MINIMUMF | arith::MAXNUMF | arith::MINNUMF | arith::REMF => {
                Self::MATH
            }
            arith::CEILDIVSI
            | arith::CEILDIVUI
            | arith::FLOORDIVSI
            | arith::REMSI
            | arith::ADDUI_EXTENDED
            | arith::SUBUI_EXTENDED
            | arith::MULSI_EXTENDED
            | arith::MULUI_EXTENDED => Self::COMPOUND_ARITH,
            arith::DIVF | math::SQRT => Self::DIVISION,
            gangplank::POLYNOMIAL => Self::MATH,
            kind => Self::MATH.when(kind.dialect() == Dialect::Math),
        };
        for value in ir.operands(op).iter().copied().chain(ir.results(op)) {
            needs |= match ir.ty(value) {
                ty if ty == Type::I32 || ty == Type::F32 || ty == Type::INDEX => continue,
                ty if ty == Type::I1 => Self::NARROW_INTS.when(!takes_booleans(ir, op)),
                ty => Self::of_type(ty),
            };
        }
        if ir.regions(op).len() != 0 && ir.has(op, Traits::FUNCTION) && !gpu::Func(op).is_kernel(ir)
        {
            let inputs = ir.function_type(op).inputs.iter().copied();
            needs.extend(inputs.filter(|&ty| ty != Type::I1).map(Self::of_type));
        }
        needs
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
            TypeKind::Matrix(_) => Self::MATRICES,
            TypeKind::MemRef(memref) => Self::of_type(memref.element),
            _ => Self::empty(),
        }
    }
}

/// Whether SPIR-V has `op` for the `i1`s among its operands and results.
pub(super) fn takes_booleans(ir: &Ir, op: Op) -> bool {
    let on_booleans = || ir.ty(ir.operand(op, 0)) == Type::I1;
    match ir.kind(op) {
        arith::CONSTANT
        | arith::SELECT
        | arith::ANDI
        | arith::ORI
        | arith::XORI
        | arith::EXTUI
        | arith::EXTSI => true,
        arith::CMPF
        | arith::ADDUI_EXTENDED
        | arith::SUBUI_EXTENDED
        | math::ISNAN
        | math::ISINF
        | math::ISFINITE
        | math::ISNORMAL => !on_booleans(),
        arith::CMPI => {
            let predicate = ir.get(op, "predicate");
            !on_booleans() || matches!(predicate, Some(IntPredicate::Eq | IntPredicate::Ne))
        }
        scf::FOR => !on_booleans(),
        gangplank::PARAMETER => false,
        kind => !matches!(kind.dialect(), Dialect::Arith | Dialect::Math),
    }
}
