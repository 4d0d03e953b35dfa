//! The types that SPIR-V has beyond scalars and vectors.

use std::cell::RefCell;

use ::spirv::{Decoration, StorageClass};
use rustc_hash::FxHashMap;

use crate::dialects::gpu::MatrixType;
use crate::{Type, TypeKind};

/// Each with its literal, if it takes one.
pub type Decorations = Vec<(Decoration, Option<u32>)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SpirvType {
    Array {
        element: Type,
        len: u32,
        stride: Option<u32>,
    },
    RuntimeArray {
        element: Type,
        stride: Option<u32>,
    },
    Matrix {
        column: Type,
        columns: u32,
    },
    /// One of subgroup scope.
    CooperativeMatrix(MatrixType),
    Struct {
        name: Option<Box<str>>,
        members: Vec<Member>,
        decorations: Decorations,
    },
    Pointer {
        pointee: Type,
        class: StorageClass,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub ty: Type,
    pub offset: Option<u32>,
    pub decorations: Decorations,
}

impl SpirvType {
    /// A struct without a layout.
    pub fn tuple(members: &[Type]) -> Type {
        let members = members
            .iter()
            .map(|&ty| Member {
                ty,
                offset: None,
                decorations: Vec::new(),
            })
            .collect();
        Self::Struct {
            name: None,
            members,
            decorations: Vec::new(),
        }
        .into()
    }

    /// What is wrong with the type, whose parts are right.
    pub fn check(&self) -> Result<(), String> {
        let check_part = |ty: Type| {
            if ty.is_spirv_value() {
                Ok(())
            } else {
                Err(format!("it can't be made of '{ty}'"))
            }
        };
        match *self {
            Self::Array { len: 0, .. } => Err("an array needs at least one element".into()),
            Self::Array {
                stride: Some(0), ..
            }
            | Self::RuntimeArray {
                stride: Some(0), ..
            } => Err("a stride must be greater than zero".into()),
            Self::Array { element, .. } | Self::RuntimeArray { element, .. } => check_part(element),
            Self::Pointer { pointee, .. } => check_part(pointee),
            Self::CooperativeMatrix(matrix) => check_part(matrix.element),
            Self::Matrix {
                column,
                columns: 2..=4,
            } if (2..=4).contains(&column.spirv_lanes()) && column.element().is_float() => {
                check_part(column)
            }
            Self::Matrix { .. } => {
                Err("a matrix has 2 to 4 columns, each a vector of 2 to 4 floats".into())
            }
            Self::Struct { ref members, .. }
                if members
                    .iter()
                    .any(|it| it.offset.is_some() != members[0].offset.is_some()) =>
            {
                Err("either all members of a struct have an offset, or none".into())
            }
            Self::Struct { ref members, .. } => {
                members.iter().try_for_each(|member| check_part(member.ty))
            }
        }
    }

    pub fn pointer(pointee: Type, class: StorageClass) -> Type {
        // Every access asks for one, so threads must not queue for the lock on all types.
        thread_local! {
            static POINTERS: RefCell<FxHashMap<(Type, StorageClass), Type>> = RefCell::default();
        }
        let intern = || Self::Pointer { pointee, class }.into();
        POINTERS
            .with_borrow_mut(|pointers| *pointers.entry((pointee, class)).or_insert_with(intern))
    }
}

impl From<SpirvType> for Type {
    fn from(ty: SpirvType) -> Self {
        Self::new(TypeKind::Spirv(ty))
    }
}

impl Type {
    pub fn as_spirv(self) -> Option<&'static SpirvType> {
        if let TypeKind::Spirv(ty) = self.kind() {
            Some(ty)
        } else {
            None
        }
    }

    /// Whether SPIR-V has values of this type.
    pub fn is_spirv_value(self) -> bool {
        match self.kind() {
            TypeKind::Int(1 | 8 | 16 | 32 | 64, _) | TypeKind::Float(_) | TypeKind::Spirv(_) => {
                true
            }
            TypeKind::Vector(vector) => {
                matches!(vector.shape[..], [2..=4 | 8 | 16])
                    && vector.scalable == 0
                    && vector.element.is_spirv_value()
            }
            _ => false,
        }
    }

    pub fn as_pointer(self) -> Option<(Self, StorageClass)> {
        if let &SpirvType::Pointer { pointee, class } = self.as_spirv()? {
            Some((pointee, class))
        } else {
            None
        }
    }

    pub fn as_cooperative_matrix(self) -> Option<MatrixType> {
        if let &SpirvType::CooperativeMatrix(matrix) = self.as_spirv()? {
            Some(matrix)
        } else {
            None
        }
    }

    pub fn pointee(self) -> Option<Self> {
        Some(self.as_pointer()?.0)
    }

    /// How many parts a composite has. A runtime array has no count.
    pub fn component_count(self) -> Option<usize> {
        match self.kind() {
            TypeKind::Vector(vector) => Some(vector.lanes()),
            TypeKind::Spirv(
                SpirvType::Array { len, .. } | SpirvType::Matrix { columns: len, .. },
            ) => Some(*len as usize),
            TypeKind::Spirv(SpirvType::Struct { members, .. }) => Some(members.len()),
            _ => None,
        }
    }

    /// The type of a composite's part. Only a struct needs to know which.
    pub fn component(self, index: Option<u64>) -> Option<Self> {
        match self.kind() {
            TypeKind::Vector(vector) => Some(vector.element),
            TypeKind::Spirv(
                SpirvType::Array { element, .. } | SpirvType::RuntimeArray { element, .. },
            ) => Some(*element),
            TypeKind::Spirv(SpirvType::Matrix { column, .. }) => Some(*column),
            TypeKind::Spirv(SpirvType::CooperativeMatrix(matrix)) => Some(matrix.element),
            TypeKind::Spirv(SpirvType::Struct { members, .. }) => {
                Some(members.get(usize::try_from(index?).ok()?)?.ty)
            }
            _ => None,
        }
    }

    /// A scalar has one.
    pub fn spirv_lanes(self) -> u32 {
        self.as_vector().map_or(1, |vector| vector.lanes() as u32)
    }

    /// The size of a scalar, a vector or an array of them. A boolean takes a word.
    pub fn spirv_bytes(self) -> u64 {
        match (self.component(None), self.bits()) {
            (Some(part), _) => part
                .spirv_bytes()
                .saturating_mul(self.component_count().unwrap_or(0) as u64),
            (None, Some(bits @ 8..)) => (bits / 8).into(),
            _ => 4,
        }
    }
}
