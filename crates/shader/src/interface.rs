//! What an entry point takes, in the terms of its source, and how that reaches its offload.

mod fields;

use std::fmt;

use gangplank_frontend::Type;
use gangplank_spirv_backend::reader::Instruction;
use spirv::Op;

pub use self::fields::Field;
pub(crate) use self::fields::{Names, fields};

/// The settings of a sampler. Its argument is a position in this list.
pub const SAMPLERS: &[&str] = &[
    "linear",
    "nearest",
    "linear-repeat",
    "nearest-repeat",
    "linear-mirror",
    "nearest-mirror",
    "linear-border",
    "nearest-border",
];

/// The offload is named after the entry point. It takes the three sizes of the grid, and then the
/// arguments of each resource.
#[derive(Clone, Debug)]
pub struct Interface {
    pub entry_point: String,
    pub block: [u32; 3],
    /// By set and binding, and then the push constants.
    pub resources: Vec<Resource>,
    /// Whether "unsigned" also means that a type has no sign, as it does in a binary.
    pub is_signless: bool,
}

/// Something that the host supplies.
#[derive(Clone, Debug)]
pub struct Resource {
    pub slot: Slot,
    pub is_written: bool,
    pub contents: Contents,
}

#[derive(Clone, Debug)]
pub enum Contents {
    /// A storage or uniform buffer, which is one flat memref.
    Buffer {
        fields: Vec<Field>,
        /// The type of all its numbers, or else a 32-bit word.
        element: Number,
        /// With one element in an array of any length.
        least_bytes: u64,
    },
    /// Each number is a scalar argument.
    PushConstants {
        fields: Vec<Field>,
        /// With its offset in bytes.
        scalars: Vec<(Number, u64)>,
    },
    Image(Image),
    /// An `i32` that chooses among [`SAMPLERS`].
    Sampler {
        names: Vec<String>,
    },
}

/// A memref with a dimension for each axis, `x` last, and then one for the channels. It lacks that
/// one if a texel is a single element.
#[derive(Clone, Debug)]
pub struct Image {
    pub names: Vec<String>,
    /// With the layers.
    pub axes: usize,
    /// `None` is from one to four.
    pub channels: Option<u8>,
    pub number: Number,
}

impl Image {
    /// Whether four bytes make one element, which a kernel can then store at once.
    pub fn is_packed(&self) -> bool {
        self.channels == Some(4) && self.number.bytes == 1
    }

    pub fn has_channel_dimension(&self) -> bool {
        self.channels != Some(1) && !self.is_packed()
    }

    pub fn element(&self) -> Number {
        if self.is_packed() {
            Number::WORD
        } else {
            self.number
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Binding { set: u32, binding: u32 },
    PushConstants,
}

impl Slot {
    /// A name for it in a binary that has none.
    pub(crate) fn numbered(self) -> String {
        match self {
            Self::Binding { set, binding } => format!("set{set}.binding{binding}"),
            Self::PushConstants => "push".to_owned(),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binding { set, binding } => write!(f, "binding {binding} of set {set}"),
            Self::PushConstants => f.write_str("the push constants"),
        }
    }
}

/// A specialization constant, or a WGSL `override`.
#[derive(Clone, Debug)]
pub struct Constant {
    /// Empty if the binary has none.
    pub name: String,
    pub id: Option<u32>,
    pub number: Number,
    pub has_default: bool,
}

impl Constant {
    /// What a user may call it.
    pub fn names(&self) -> Vec<String> {
        let id = self.id.map(|id| id.to_string());
        let names = [self.name.clone()].into_iter().chain(id);
        names.filter(|name| !name.is_empty()).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// The type of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub kind: NumberKind,
    pub bytes: u8,
}

impl Number {
    pub const BYTE: Self = Self::new(NumberKind::Unsigned, 1);
    pub const WORD: Self = Self::new(NumberKind::Unsigned, 4);

    pub const fn new(kind: NumberKind, bytes: u8) -> Self {
        Self { kind, bytes }
    }

    /// The type that `it` declares, if that is a scalar's.
    pub(crate) fn declared(it: &Instruction) -> Option<Self> {
        let (kind, bits) = match (it.opcode, it.operands) {
            (Op::TypeBool, _) => (NumberKind::Bool, 8),
            (Op::TypeInt, &[_, bits @ (8 | 16 | 32 | 64), 0]) => (NumberKind::Unsigned, bits),
            (Op::TypeInt, &[_, bits @ (8 | 16 | 32 | 64), 1]) => (NumberKind::Signed, bits),
            (Op::TypeFloat, &[_, bits @ (16 | 32 | 64)]) => (NumberKind::Float, bits),
            _ => return None,
        };
        Some(Self::new(kind, bits as u8 / 8))
    }

    /// The bits of the number that `text` spells, if it is one of this type.
    pub(crate) fn parse(self, text: &str) -> Option<u64> {
        if let Some(format) = self.ty().as_float() {
            return Some(format.encode(text.parse().ok()?));
        }
        let bits = 8 * u32::from(self.bytes);
        let value: i128 = match (text, text.strip_prefix("0x")) {
            ("true" | "false", _) if self.kind == NumberKind::Bool => (text == "true").into(),
            (_, Some(digits)) => i128::from_str_radix(digits, 16).ok()?,
            _ => text.parse().ok()?,
        };
        let range = match self.kind {
            NumberKind::Bool => 0..2,
            NumberKind::Signed => -1 << (bits - 1)..1 << (bits - 1),
            _ => 0..1 << bits,
        };
        range.contains(&value).then_some(value as u64)
    }

    /// Its type in the IR, where integers have no sign.
    pub fn ty(self) -> Type {
        match (self.kind, self.bytes) {
            (NumberKind::Bool, _) => Type::I1,
            (NumberKind::Float, 2) => Type::F16,
            (NumberKind::Float, 4) => Type::F32,
            (NumberKind::Float, _) => Type::F64,
            (_, bytes) => Type::int(8 * u32::from(bytes)),
        }
    }
}
