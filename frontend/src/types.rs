//! Types. They are interned, so a [`Type`] is a pointer and equality is identity.

use std::hash::{Hash, Hasher};

use gangplank_abi::ScalarType;
pub use gangplank_abi::scalar::FloatKind;
use smallvec::SmallVec;

use crate::Attr;
use crate::dialects::gpu::MatrixType;
use crate::dialects::spirv::SpirvType;
use crate::intern::Interner;

#[derive(Clone, Copy, Debug)]
pub struct Type(&'static TypeKind);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Int(u32, Signedness),
    Index,
    Float(FloatKind),
    Vector(VectorType),
    MemRef(MemRefType),
    UnrankedMemRef {
        element: Type,
        space: Option<Attr>,
    },
    /// The shape is `None` if it is unranked.
    Tensor {
        shape: Option<Extents>,
        element: Type,
        encoding: Option<Attr>,
    },
    Tuple(Vec<Type>),
    /// A float such as `f128` or `f8E5M2`, by name and width. Read and printed, but never compiled.
    RareFloat(&'static str, u32),
    Complex(Type),
    Function(FunctionType),
    Spirv(SpirvType),
    /// `!gpu.mma_matrix`.
    Matrix(MatrixType),
    /// `!gpu.async.token`.
    AsyncToken,
    None,
    /// A dialect's type whose insides don't matter to us, as it was written.
    Opaque(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

/// A size, stride or offset; `None` is `?`.
pub type Extent = Option<i64>;
pub type Extents = SmallVec<[Extent; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    pub shape: SmallVec<[i64; 2]>,
    pub element: Type,
    /// Bit `n` is set if dimension `n` is scalable.
    pub scalable: u32,
}

impl VectorType {
    pub fn lanes(&self) -> usize {
        self.shape
            .iter()
            .fold(1, |lanes, &size| lanes.saturating_mul(size as usize))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemRefType {
    pub shape: Extents,
    pub element: Type,
    /// [`Attr::Strided`] or [`Attr::AffineMap`]; `None` is row-major.
    pub layout: Option<Attr>,
    pub space: Option<Attr>,
}

/// `strided<[..], offset: ..>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StridedLayout {
    pub strides: Extents,
    pub offset: Extent,
}

impl MemRefType {
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements, if every size is static.
    pub fn static_len(&self) -> Option<i64> {
        self.shape
            .iter()
            .try_fold(1i64, |len, &size| len.checked_mul(size?))
    }

    /// `None` for a layout that strides can't express.
    pub fn strided(&self) -> Option<StridedLayout> {
        match &self.layout {
            Some(Attr::Strided(layout)) => Some((**layout).clone()),
            Some(Attr::AffineMap(map)) => map.to_strided(),
            Some(_) => None,
            None => {
                let mut strides: Extents = smallvec::smallvec![Some(1); self.rank()];
                for dimension in (1..self.rank()).rev() {
                    strides[dimension - 1] = strides[dimension]
                        .zip(self.shape[dimension])
                        .and_then(|(a, b)| a.checked_mul(b));
                }
                Some(StridedLayout {
                    strides,
                    offset: Some(0),
                })
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub inputs: Vec<Type>,
    pub results: Vec<Type>,
}

/// Defines the types that need no look-up.
macro_rules! common_types {
    ($($name:ident = $kind:ident $(($($field:expr),*))?;)*) => {
        impl Type {
            $(pub const $name: Self = {
                static KIND: TypeKind = TypeKind::$kind $(($($field),*))?;
                Self(&KIND)
            };)*
            const COMMON: &[Self] = &[$(Self::$name),*];
        }
    };
}

common_types! {
    INDEX = Index;
    I32 = Int(32, Signedness::Signless);
    F32 = Float(FloatKind::F32);
    I1 = Int(1, Signedness::Signless);
    I64 = Int(64, Signedness::Signless);
    F64 = Float(FloatKind::F64);
    I8 = Int(8, Signedness::Signless);
    I16 = Int(16, Signedness::Signless);
    F16 = Float(FloatKind::F16);
    BF16 = Float(FloatKind::BF16);
    ASYNC_TOKEN = AsyncToken;
    NONE = None;
}

impl Type {
    pub fn new(kind: TypeKind) -> Self {
        static TYPES: Interner<TypeKind> = Interner::new();
        Self::COMMON
            .iter()
            .copied()
            .find(|common| *common.0 == kind)
            .unwrap_or_else(|| Self(TYPES.intern(kind)))
    }

    pub fn int(bits: u32) -> Self {
        Self::new(TypeKind::Int(bits, Signedness::Signless))
    }

    pub fn vector(lanes: usize, element: Self) -> Self {
        Self::new(TypeKind::Vector(VectorType {
            shape: smallvec::smallvec![lanes as i64],
            element,
            scalable: 0,
        }))
    }

    /// A row-major memref.
    pub fn memref(shape: &[Extent], element: Self, space: Option<Attr>) -> Self {
        Self::new(TypeKind::MemRef(MemRefType {
            shape: shape.into(),
            element,
            layout: None,
            space,
        }))
    }

    pub fn tensor(shape: &[Extent], element: Self) -> Self {
        Self::new(TypeKind::Tensor {
            shape: Some(shape.into()),
            element,
            encoding: None,
        })
    }

    pub fn function(inputs: Vec<Self>, results: Vec<Self>) -> Self {
        Self::new(TypeKind::Function(FunctionType { inputs, results }))
    }

    pub fn kind(self) -> &'static TypeKind {
        self.0
    }

    pub fn as_float(self) -> Option<FloatKind> {
        if let TypeKind::Float(kind) = self.0 {
            Some(*kind)
        } else {
            None
        }
    }

    pub fn as_vector(self) -> Option<&'static VectorType> {
        if let TypeKind::Vector(vector) = self.0 {
            Some(vector)
        } else {
            None
        }
    }

    pub fn as_memref(self) -> Option<&'static MemRefType> {
        if let TypeKind::MemRef(memref) = self.0 {
            Some(memref)
        } else {
            None
        }
    }

    pub fn as_function(self) -> Option<&'static FunctionType> {
        if let TypeKind::Function(function) = self.0 {
            Some(function)
        } else {
            None
        }
    }

    /// The type and number of the scalars in a vector or complex number.
    pub fn as_composite(self) -> Option<(Self, usize)> {
        match self.kind() {
            TypeKind::Vector(vector) => Some((vector.element, vector.lanes())),
            TypeKind::Complex(part) => Some((*part, 2)),
            _ => None,
        }
    }

    /// Like [`as_composite`](Self::as_composite), but any other type is its own only part.
    pub fn parts(self) -> (Self, usize) {
        self.as_composite().unwrap_or((self, 1))
    }

    pub fn is_int_or_index(self) -> bool {
        matches!(self.0, TypeKind::Int(..) | TypeKind::Index)
    }

    pub fn is_float(self) -> bool {
        matches!(self.0, TypeKind::Float(_))
    }

    /// Also those that we never compute with.
    pub(crate) fn is_any_float(self) -> bool {
        matches!(self.0, TypeKind::Float(_) | TypeKind::RareFloat(..))
    }

    /// Like [`bits`](Self::bits), and also for the floats that we never compute with.
    pub(crate) fn any_bits(self) -> Option<u32> {
        if let TypeKind::RareFloat(_, bits) = *self.0 {
            Some(bits)
        } else {
            self.bits()
        }
    }

    /// The sizes of a vector, or of a ranked memref or tensor.
    pub fn shape(self) -> Option<Extents> {
        match self.0 {
            TypeKind::Vector(vector) => Some(vector.shape.iter().copied().map(Some).collect()),
            TypeKind::MemRef(memref) => Some(memref.shape.clone()),
            TypeKind::Tensor { shape, .. } => shape.clone(),
            _ => None,
        }
    }

    /// The number of elements in a static [`shape`](Self::shape).
    pub fn static_len(self) -> Option<usize> {
        self.shape()?
            .iter()
            .try_fold(1usize, |len, &size| len.checked_mul(size? as usize))
    }

    /// Ranked or not.
    pub fn is_tensor(self) -> bool {
        matches!(self.0, TypeKind::Tensor { .. })
    }

    /// Ranked or not.
    pub fn is_memref(self) -> bool {
        matches!(
            self.0,
            TypeKind::MemRef(_) | TypeKind::UnrankedMemRef { .. }
        )
    }

    /// The width of an integer or float. That of `index` depends on the data layout, so it has none
    /// here.
    pub fn bits(self) -> Option<u32> {
        match self.0 {
            TypeKind::Int(bits, _) => Some(*bits),
            TypeKind::Float(kind) => Some(kind.bits()),
            _ => None,
        }
    }

    /// The element of a vector, memref or tensor; any other type is its own.
    pub fn element(self) -> Self {
        match self.0 {
            TypeKind::Vector(VectorType { element, .. })
            | TypeKind::MemRef(MemRefType { element, .. })
            | TypeKind::UnrankedMemRef { element, .. }
            | TypeKind::Tensor { element, .. } => *element,
            _ => self,
        }
    }

    /// This type, with no signedness on the integers in it.
    pub fn signless(self) -> Self {
        let all = |types: &[Self]| types.iter().map(|ty| ty.signless()).collect();
        match self.0 {
            &TypeKind::Int(bits, Signedness::Signed | Signedness::Unsigned) => Self::int(bits),
            TypeKind::Function(function) => {
                Self::function(all(&function.inputs), all(&function.results))
            }
            _ if self.element() == self => self,
            _ => match self.element().signless() {
                same if same == self.element() => self,
                element => self.with_element(element),
            },
        }
    }

    /// This type's shape around another [`element`](Self::element).
    pub fn with_element(self, element: Self) -> Self {
        match self.0 {
            TypeKind::Vector(vector) => Self::new(TypeKind::Vector(VectorType {
                element,
                ..vector.clone()
            })),
            TypeKind::MemRef(memref) => Self::new(TypeKind::MemRef(MemRefType {
                element,
                ..memref.clone()
            })),
            TypeKind::UnrankedMemRef { space, .. } => Self::new(TypeKind::UnrankedMemRef {
                element,
                space: space.clone(),
            }),
            TypeKind::Tensor {
                shape, encoding, ..
            } => Self::new(TypeKind::Tensor {
                shape: shape.clone(),
                element,
                encoding: encoding.clone(),
            }),
            _ => element,
        }
    }

    /// The type whose room an element takes in memory: an `i4` has a byte, and an `i24` has four.
    pub fn in_memory(self) -> Self {
        match *self.0 {
            TypeKind::Int(bits @ 2..64, _) => Self::int(bits.next_power_of_two().max(8)),
            _ => self,
        }
    }

    /// How a value of this type crosses between host and device, if it can.
    pub fn to_scalar(self, index_bits: u32) -> Option<ScalarType> {
        match self.0 {
            TypeKind::Index => Self::int(index_bits).to_scalar(index_bits),
            TypeKind::Int(1, _) => Some(ScalarType::I1),
            TypeKind::Int(8, _) => Some(ScalarType::I8),
            TypeKind::Int(16, _) => Some(ScalarType::I16),
            TypeKind::Int(32, _) => Some(ScalarType::I32),
            TypeKind::Int(64, _) => Some(ScalarType::I64),
            TypeKind::Float(FloatKind::F16) => Some(ScalarType::F16),
            TypeKind::Float(FloatKind::BF16) => Some(ScalarType::BF16),
            TypeKind::Float(FloatKind::F32) => Some(ScalarType::F32),
            TypeKind::Float(FloatKind::F64) => Some(ScalarType::F64),
            _ => None,
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

/// By address, so the order of a hash table of types differs from run to run and must never reach
/// the output.
impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}
