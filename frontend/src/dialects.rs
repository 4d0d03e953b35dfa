//! One table of ops per dialect. Its submodules hold the verifier's rules for those ops, and typed
//! views of the ops that passes take apart.

pub mod acc;
pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod builtin;
pub mod cf;
pub mod complex;
pub mod fir;
pub mod fortran;
pub mod func;
pub mod gangplank;
pub mod gpu;
pub mod index;
pub mod iree_linalg_ext;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod omp;
pub mod scf;
pub mod spirv;
pub mod tensor;
pub mod tm_tensor;
pub mod ub;
pub mod vector;

use crate::op_def::OpDef;

macro_rules! dialects {
    ($($variant:ident $module:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Dialect { $($variant),* }

        impl Dialect {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn ops(self) -> &'static [OpDef] {
                static TABLES: &[&[OpDef]] = &[$($module::OPS),*];
                TABLES[self as usize]
            }
        }
    };
}

dialects! {
    Acc acc,
    Affine affine,
    Arith arith,
    Bufferization bufferization,
    Builtin builtin,
    Cf cf,
    Complex complex,
    Fir fir,
    Fortran fortran,
    Func func,
    Gangplank gangplank,
    Gpu gpu,
    Index index,
    IreeLinalgExt iree_linalg_ext,
    Linalg linalg,
    Llvm llvm,
    Math math,
    MemRef memref,
    Omp omp,
    Scf scf,
    Spirv spirv,
    Tensor tensor,
    TmTensor tm_tensor,
    Ub ub,
    Vector vector,
}

impl Dialect {
    /// Whether only `gangplank fc` meets its ops. Such a table is not the whole dialect, and has no
    /// custom syntax.
    pub fn is_for_fortran(self) -> bool {
        matches!(self, Self::Fir | Self::Fortran | Self::Llvm)
    }
}
