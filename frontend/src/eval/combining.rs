//! The `arith` op behind each kind of atomic update and reduction.

use crate::dialects::arith;
use crate::enums::{AllReduceOperation, AtomicRmwKind, CombiningKind};
use crate::{OpKind, Type};

impl AtomicRmwKind {
    /// `None` for `assign`, which keeps the new value.
    pub fn scalar_op(self) -> Option<OpKind> {
        Some(match self {
            Self::Assign => return None,
            Self::AddF => arith::ADDF,
            Self::AddI => arith::ADDI,
            Self::MulF => arith::MULF,
            Self::MulI => arith::MULI,
            Self::AndI => arith::ANDI,
            Self::OrI => arith::ORI,
            Self::XorI => arith::XORI,
            Self::MaxS => arith::MAXSI,
            Self::MaxU => arith::MAXUI,
            Self::MinS => arith::MINSI,
            Self::MinU => arith::MINUI,
            Self::MaximumF => arith::MAXIMUMF,
            Self::MaxNumF => arith::MAXNUMF,
            Self::MinimumF => arith::MINIMUMF,
            Self::MinNumF => arith::MINNUMF,
        })
    }
}

/// The `gpu` and `vector` dialects have the same kinds.
macro_rules! reduction_kinds {
    ($($kinds:ident),*) => {$(
        impl $kinds {
            /// The op that combines two values of type `ty`, a scalar or a vector.
            pub fn scalar_op(self, ty: Type) -> OpKind {
                match self {
                    Self::Add if ty.element().is_float() => arith::ADDF,
                    Self::Mul if ty.element().is_float() => arith::MULF,
                    Self::Add => arith::ADDI,
                    Self::Mul => arith::MULI,
                    Self::And => arith::ANDI,
                    Self::Or => arith::ORI,
                    Self::Xor => arith::XORI,
                    Self::MaxSi => arith::MAXSI,
                    Self::MaxUi => arith::MAXUI,
                    Self::MinSi => arith::MINSI,
                    Self::MinUi => arith::MINUI,
                    Self::MaximumF => arith::MAXIMUMF,
                    Self::MaxNumF => arith::MAXNUMF,
                    Self::MinimumF => arith::MINIMUMF,
                    Self::MinNumF => arith::MINNUMF,
                }
            }
        }
    )*};
}
reduction_kinds!(AllReduceOperation, CombiningKind);
