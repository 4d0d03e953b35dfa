//! Enumerations in attributes: a table for the parser and printer, and a Rust enum for the passes.

use std::hash::{Hash, Hasher};

use crate::{Attr, Type};

#[derive(Debug)]
pub struct EnumDef {
    pub storage: Storage,
    /// Whether a value is any union of the cases.
    pub flags: bool,
    pub cases: &'static [(&'static str, u32)],
}

/// How the generic form writes a value.
#[derive(Debug)]
pub enum Storage {
    /// As an integer of this type.
    Int(Type),
    /// As `#dialect.mnemonic<case>`.
    Angled(&'static str),
    /// As `#dialect<mnemonic case>`.
    Spaced(&'static str),
}

impl EnumDef {
    pub fn attr(&'static self, value: u32) -> Attr {
        match self.storage {
            Storage::Int(ty) => Attr::int(value.into(), ty),
            Storage::Angled(_) | Storage::Spaced(_) => Attr::Enum(self, value),
        }
    }

    pub fn value(&self, attr: &Attr) -> Option<u32> {
        match (&self.storage, attr) {
            (Storage::Int(ty), Attr::Scalar(bits, found)) if ty == found => u32::try_from(*bits).ok(),
            (_, Attr::Enum(def, value)) if *def == self => Some(*value),
            _ => None,
        }
    }
}

impl PartialEq for EnumDef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for EnumDef {}

impl Hash for EnumDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// A Rust value that an attribute can hold. See [`Ir::get`](crate::Ir::get).
pub trait FromAttr: Sized {
    fn from_attr(attr: &Attr) -> Option<Self>;
}

impl FromAttr for i64 {
    fn from_attr(attr: &Attr) -> Option<Self> {
        attr.as_int()
    }
}

impl FromAttr for Type {
    fn from_attr(attr: &Attr) -> Option<Self> {
        attr.as_type()
    }
}

/// Cases are numbered from 0, in MLIR's order.
macro_rules! enums {
    ($($(#[$doc:meta])* $name:ident, $def:ident: $storage:expr => { $($case:ident $text:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($case),* }

        pub static $def: EnumDef = EnumDef { storage: $storage, flags: false, cases: &[$(($text, $name::$case as u32)),*] };

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];

            pub fn name(self) -> &'static str {
                $def.cases[self as usize].0
            }
        }

        impl From<$name> for Attr {
            fn from(case: $name) -> Self {
                $def.attr(case as u32)
            }
        }

        impl FromAttr for $name {
            fn from_attr(attr: &Attr) -> Option<Self> {
                Self::ALL.get($def.value(attr)? as usize).copied()
            }
        }
    )*};
}

enums! {
    IntPredicate, INT_PREDICATE: Storage::Int(Type::I64) => {
        Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge",
    }
    FloatPredicate, FLOAT_PREDICATE: Storage::Int(Type::I64) => {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", Uno "uno", True "true",
    }
    /// An axis of the grid or of a block.
    Axis, AXIS: Storage::Spaced("gpu.dim") => { X "x", Y "y", Z "z" }
    /// A level of parallelism, from the innermost outwards.
    ParDim, PAR_DIM: Storage::Angled("acc.par_dim") => {
        Sequential "sequential", ThreadX "thread_x", ThreadY "thread_y", ThreadZ "thread_z",
        BlockX "block_x", BlockY "block_y", BlockZ "block_z",
    }
    AddressSpace, ADDRESS_SPACE: Storage::Angled("gpu.address_space") => {
        Global "global", Workgroup "workgroup", Private "private",
    }
}
