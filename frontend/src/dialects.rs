//! One table of ops per dialect.

use crate::op_def::OpDef;

macro_rules! dialects {
    ($($variant:ident $module:ident),* $(,)?) => {
        $(pub mod $module;)*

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
    Builtin builtin,
    Cf cf,
    Complex complex,
    Fir fir,
    Fortran fortran,
    Func func,
    Gangplank gangplank,
    Gpu gpu,
    Index index,
    Llvm llvm,
    Math math,
    MemRef memref,
    Omp omp,
    Scf scf,
    Spirv spirv,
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
