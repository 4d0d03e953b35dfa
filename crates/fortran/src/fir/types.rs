//! FIR's types, which the frontend keeps as text, and how flang lays them out on a 64-bit host.

use std::cell::RefCell;
use std::rc::Rc;

use gangplank_frontend::{Type, TypeKind};
use rustc_hash::FxHashMap;

/// Where the parts of a descriptor lie, in bytes. It is the `CFI_cdesc_t` of the Fortran standard.
pub mod descriptor {
    pub const BASE: i64 = 0;
    pub const ELEMENT_BYTES: i64 = 8;
    /// Each dimension has a lower bound, an extent and a stride in bytes.
    pub const DIMENSIONS: i64 = 24;
    pub const DIMENSION_BYTES: i64 = 24;
    /// What a descriptor of a derived type has after its dimensions.
    pub(super) const ADDENDUM_BYTES: i64 = 16;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FirType {
    /// An integer, a real or a complex number, or `index`.
    Number(Type),
    /// By its size in bytes.
    Logical(u32),
    /// By the size of one character.
    Character { bytes: u32, length: Option<i64> },
    /// `!fir.ref` or `!fir.llvm_ptr`.
    Ref(Rc<Self>),
    /// The address of an allocatable or a temporary.
    Heap(Rc<Self>),
    /// The address of a pointer's target.
    Ptr(Rc<Self>),
    /// The extents go from the innermost dimension outwards, as in Fortran.
    Array(Vec<Option<i64>>, Rc<Self>),
    /// A descriptor: `!fir.box`, or for a polymorphic entity `!fir.class`.
    Box {
        content: Rc<Self>,
        is_polymorphic: bool,
    },
    /// By its name in [`Types::fields`].
    Record(Rc<str>),
    /// A procedure pointer.
    Procedure,
    /// Anything else, as it was written.
    Other(Rc<str>),
}

impl FirType {
    /// A string of one character.
    pub fn letter(bytes: u32) -> Self {
        let length = Some(1);
        Self::Character { bytes, length }
    }
    /// What an address or a descriptor points to, past the `!fir.heap` or `!fir.ptr` that a
    /// descriptor may hold.
    pub fn target(&self) -> Option<&Self> {
        match self {
            Self::Ref(target) | Self::Heap(target) | Self::Ptr(target) => Some(target),
            Self::Box { content, .. } => content.target().or(Some(content)),
            _ => None,
        }
    }

    pub fn is_box(&self) -> bool {
        matches!(self, Self::Box { .. })
    }

    pub fn is_letter(&self) -> bool {
        matches!(self, Self::Character { length, .. } if *length == Some(1))
    }

    /// Whether it is the descriptor of an allocatable.
    pub fn is_allocatable(&self) -> bool {
        matches!(self, Self::Box { content, .. } if matches!(**content, Self::Heap(_)))
    }

    /// Whether it is the descriptor of a pointer.
    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Box { content, .. } if matches!(**content, Self::Ptr(_)))
    }

    /// Whether it is the plain address of a number or a logical.
    pub fn is_address_of_scalar(&self) -> bool {
        !self.is_box() && matches!(self.target(), Some(Self::Number(_) | Self::Logical(_)))
    }

    /// What lies behind all addresses and descriptors.
    pub fn data(&self) -> &Self {
        self.target().map_or(self, Self::data)
    }

    /// A scalar has none.
    pub fn extents(&self) -> &[Option<i64>] {
        if let Self::Array(extents, _) = self {
            extents
        } else {
            &[]
        }
    }

    /// The element of an array; any other type is its own.
    pub fn element(&self) -> &Self {
        if let Self::Array(_, element) = self {
            element
        } else {
            self
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Rc<str>,
    pub ty: FirType,
}

/// Reads types, and remembers the fields of derived ones, since a type that refers to itself only
/// gives its name.
#[derive(Default)]
pub struct Types {
    read: RefCell<FxHashMap<Type, FirType>>,
    records: RefCell<FxHashMap<Rc<str>, Rc<[Field]>>>,
}

impl Types {
    pub fn of(&self, ty: Type) -> FirType {
        let TypeKind::Opaque(text) = ty.kind() else {
            return match *ty.kind() {
                TypeKind::Int(bits, _) if bits <= 64 => FirType::Number(Type::int(bits)),
                TypeKind::Index | TypeKind::Float(_) => FirType::Number(ty),
                TypeKind::Complex(part) if part.is_float() => FirType::Number(ty),
                _ => FirType::Other(ty.to_string().into()),
            };
        };
        self.read
            .borrow_mut()
            .entry(ty)
            .or_insert_with(|| self.parse(text))
            .clone()
    }

    pub fn fields(&self, record: &str) -> Rc<[Field]> {
        self.records
            .borrow()
            .get(record)
            .cloned()
            .unwrap_or_default()
    }

    /// The size and the alignment, if the type alone decides them.
    pub fn layout(&self, ty: &FirType) -> Option<(i64, i64)> {
        Some(match ty {
            FirType::Number(number) => match *number.kind() {
                TypeKind::Complex(part) => self
                    .layout(&FirType::Number(part))
                    .map(|(size, align)| (2 * size, align))?,
                _ => [i64::from(number.bits().unwrap_or(64).div_ceil(8)); 2].into(),
            },
            &FirType::Logical(bytes) => [bytes.into(); 2].into(),
            &FirType::Character { bytes, length } => (i64::from(bytes) * length?, bytes.into()),
            FirType::Ref(_) | FirType::Heap(_) | FirType::Ptr(_) | FirType::Procedure => (8, 8),
            FirType::Array(extents, element) => {
                let (mut size, align) = self.layout(element)?;
                for &extent in extents {
                    size = size.checked_mul(extent?)?;
                }
                (size, align)
            }
            FirType::Box { is_polymorphic, .. } => {
                let target = ty.target()?;
                let rank = target.extents().len() as i64;
                let mut size = descriptor::DIMENSIONS + descriptor::DIMENSION_BYTES * rank;
                if *is_polymorphic || matches!(target.element(), FirType::Record(_)) {
                    size += descriptor::ADDENDUM_BYTES;
                }
                (size, 8)
            }
            FirType::Record(name) => {
                let (end, align) = self.end_of(&self.fields(name))?;
                (round_up(end, align), align)
            }
            FirType::Other(text) => match &**text {
                "f80" | "f128" | "i128" => (16, 16),
                "complex<f80>" | "complex<f128>" => (32, 16),
                _ => return None,
            },
        })
    }

    pub fn field_offset(&self, record: &str, field: usize) -> Option<i64> {
        let fields = self.fields(record);
        let (end, _) = self.end_of(fields.get(..field)?)?;
        let (_, align) = self.layout(&fields.get(field)?.ty)?;
        Some(round_up(end, align))
    }

    /// Where the last of `fields` ends, and their alignment.
    fn end_of(&self, fields: &[Field]) -> Option<(i64, i64)> {
        fields.iter().try_fold((0, 1), |(end, most), field| {
            let (size, align) = self.layout(&field.ty)?;
            Some((round_up(end, align) + size, align.max(most)))
        })
    }

    fn parse(&self, text: &str) -> FirType {
        self.parse_known(text.trim())
            .unwrap_or_else(|| FirType::Other(text.trim().into()))
    }

    fn parse_known(&self, text: &str) -> Option<FirType> {
        let Some((name, inside)) = text.strip_suffix('>').and_then(|text| text.split_once('<'))
        else {
            return parse_number(text).map(FirType::Number);
        };
        // Anything after the first comma only says `volatile`.
        let first = || Rc::new(self.parse(split(inside).next().unwrap_or_default()));
        Some(match name {
            "complex" => FirType::Number(Type::new(TypeKind::Complex(parse_number(inside)?))),
            "!fir.logical" => FirType::Logical(inside.parse().ok()?),
            "!fir.char" => {
                let (bytes, length) = inside.split_once(',').unwrap_or((inside, "1"));
                FirType::Character {
                    bytes: bytes.parse().ok()?,
                    length: length.trim().parse().ok(),
                }
            }
            "!fir.ref" | "!fir.llvm_ptr" => FirType::Ref(first()),
            "!fir.heap" => FirType::Heap(first()),
            "!fir.ptr" => FirType::Ptr(first()),
            "!fir.box" | "!fir.class" => FirType::Box {
                content: first(),
                is_polymorphic: name == "!fir.class",
            },
            "!fir.boxproc" => FirType::Procedure,
            "!fir.array" if !inside.starts_with('*') => {
                let mut extents = Vec::new();
                let mut rest = inside;
                while rest.starts_with(|first: char| first == '?' || first.is_ascii_digit()) {
                    let (extent, after) = rest.split_once('x')?;
                    extents.push(extent.parse().ok());
                    rest = after;
                }
                FirType::Array(extents, Rc::new(self.parse(rest)))
            }
            // An internal procedure gets its host's variables in one.
            "tuple" => {
                let field = |(number, text): (usize, _)| Field {
                    name: number.to_string().into(),
                    ty: self.parse(text),
                };
                let fields = split(inside).enumerate().map(field).collect();
                self.records.borrow_mut().insert(text.into(), fields);
                FirType::Record(text.into())
            }
            "!fir.type" => self.parse_record(inside)?,
            _ => return None,
        })
    }

    fn parse_record(&self, text: &str) -> Option<FirType> {
        let (head, body) = text
            .strip_suffix('}')
            .and_then(|text| text.split_once('{'))
            .unwrap_or((text, ""));
        // Length parameters and packed layouts are left unknown.
        if head.contains(['(', '<']) {
            return None;
        }
        let name: Rc<str> = head.split(',').next()?.into();
        if !body.is_empty() && !self.records.borrow().contains_key(&name) {
            let field = |text: &str| {
                text.split_once(':').map(|(name, ty)| Field {
                    name: name.into(),
                    ty: self.parse(ty),
                })
            };
            let fields = split(body).map(field).collect::<Option<_>>()?;
            self.records.borrow_mut().insert(name.clone(), fields);
        }
        Some(FirType::Record(name))
    }
}

fn parse_number(text: &str) -> Option<Type> {
    Some(match text.trim_start_matches('u') {
        "index" => Type::INDEX,
        "f16" => Type::F16,
        "bf16" => Type::BF16,
        "f32" => Type::F32,
        "f64" => Type::F64,
        other => match other.strip_prefix('i')?.parse() {
            Ok(bits @ ..=64) => Type::int(bits),
            _ => return None,
        },
    })
}

/// Splits `text` at the commas that are in no brackets.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let mut previous = ' ';
    text.split(move |next| {
        match next {
            '<' | '{' | '(' => depth += 1,
            '>' if previous == '-' => {}
            '>' | '}' | ')' => depth -= 1,
            _ => {}
        }
        previous = next;
        next == ',' && depth == 0
    })
}

fn round_up(bytes: i64, align: i64) -> i64 {
    (bytes + align - 1) / align * align
}
