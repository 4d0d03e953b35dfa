//! What stands for a FIR value while a region is translated. Device code has no addresses and no
//! descriptors, so those exist only here, as a variable and the subscripts into it.

use std::ops::Range;
use std::rc::Rc;

use gangplank_frontend::{Type, TypeKind, Value, Values};

use crate::fir::{FirType, Types};

#[derive(Clone)]
pub enum Meaning {
    /// Every scalar of a value, in the order of memory. A complex number has two.
    Data(Values),
    Pointer(Pointer),
    Descriptor(Descriptor),
    /// Either list may be empty.
    Shape {
        lower: Values,
        extents: Values,
    },
    /// A character variable and its length.
    Characters(Pointer, Value),
    /// Of what only guides other ops, which look at its definition.
    Nothing,
}

#[derive(Clone)]
pub enum Pointer {
    Null,
    Host(Address),
    View(View),
}

#[derive(Clone)]
pub struct Descriptor {
    /// The extents are those of its axes.
    pub pointer: Pointer,
    pub lower: Values,
}

/// Host memory of no particular shape yet.
#[derive(Clone)]
pub struct Address {
    /// An `index` that the host has before the launch.
    pub value: Value,
    pub variable: Variable,
    pub copy: CopyId,
}

/// Which of a variable's private copies a pointer means. The original is 0, and later copies have
/// greater numbers.
pub type CopyId = u32;

/// Who some host memory is.
#[derive(Clone)]
pub struct Variable {
    /// How it is reached from a parameter or a global, with subscripts left out.
    pub key: Rc<str>,
    /// As the source would write it.
    pub name: Rc<str>,
    /// Whether it is a variable of its own, rather than a component or a pointer's target.
    pub is_whole: bool,
    /// Whether Fortran lets another name reach the same memory.
    pub may_alias: bool,
    pub is_constant: bool,
    pub is_dummy: bool,
    /// Whether a declarative directive has put it on the device.
    pub is_declared: bool,
    /// Whether nothing reads the value that a construct leaves in it.
    pub is_scratch: bool,
}

impl Variable {
    pub fn new(key: &str) -> Self {
        Self {
            key: key.into(),
            name: "".into(),
            is_whole: true,
            may_alias: false,
            is_constant: false,
            is_dummy: false,
            is_declared: false,
            is_scratch: false,
        }
    }

    pub fn reach(&self, step: &str) -> Self {
        Self {
            key: format!("{}{step}", self.key).into(),
            ..self.clone()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RootId(pub usize);

/// The same component of every element of a root, or those elements themselves. Once it is of a
/// scalar type, it is one memref, whose dimensions are those of the root and then those of each
/// array on the path, outermost first.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Column {
    pub root: RootId,
    pub path: Vec<usize>,
}

/// An element or a section of a column.
#[derive(Clone)]
pub struct View {
    pub column: Column,
    pub element: FirType,
    /// The first element's index in each dimension of the column.
    pub first: Values,
    /// The dimensions that belong to the last array on the way.
    pub array: Range<usize>,
    /// From the innermost outwards. None for an element.
    pub axes: Vec<Axis>,
    /// For an element: the axes of the array that it was taken from, and its index along each. What
    /// follows it in that array need not follow it in memory, since a dummy argument takes a
    /// section with strides as it is.
    pub taken_from: Vec<(Axis, Value)>,
    /// Whether the innermost index of that array may run on into the following rows.
    pub overruns: bool,
    pub copy: CopyId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    pub dimension: usize,
    pub step: Value,
    pub extent: Value,
}

impl Pointer {
    pub fn axes(&self) -> &[Axis] {
        if let Self::View(view) = self {
            &view.axes
        } else {
            &[]
        }
    }

    pub fn copy(&self) -> CopyId {
        match self {
            Self::Null => 0,
            Self::Host(Address { copy, .. }) | Self::View(View { copy, .. }) => *copy,
        }
    }

    /// The same place in a later copy.
    pub fn in_copy(mut self, wanted: CopyId) -> Self {
        if let Self::Host(Address { copy, .. }) | Self::View(View { copy, .. }) = &mut self {
            *copy = wanted.max(*copy);
        }
        self
    }
}

/// How a kernel holds a value of this type, if it is one number.
pub fn scalar(ty: &FirType) -> Option<Type> {
    match *ty {
        FirType::Number(number) if !matches!(number.kind(), TypeKind::Complex(_)) => Some(number),
        FirType::Logical(bytes)
        | FirType::Character {
            bytes,
            length: Some(1),
        } => Some(Type::int(8 * bytes)),
        _ => None,
    }
}

/// The components of a derived type. A complex number has its two parts, and a string the array of
/// its characters.
pub fn components(types: &Types, ty: &FirType) -> Option<Vec<FirType>> {
    match *ty {
        FirType::Record(ref name) => Some(
            types
                .fields(name)
                .iter()
                .map(|field| field.ty.clone())
                .collect(),
        ),
        FirType::Number(number) => match *number.kind() {
            TypeKind::Complex(part) => Some(vec![FirType::Number(part); 2]),
            _ => None,
        },
        FirType::Character {
            bytes,
            length: length @ Some(0 | 2..),
        } => Some(vec![FirType::Array(
            vec![length],
            Rc::new(FirType::Character {
                bytes,
                length: Some(1),
            }),
        )]),
        _ => None,
    }
}

pub fn component_offset(types: &Types, ty: &FirType, number: usize) -> Option<i64> {
    match ty {
        FirType::Record(name) => types.field_offset(name, number),
        _ => Some(number as i64 * types.layout(ty)?.0 / 2),
    }
}

/// The types in the [`Meaning::Data`] of a value, unless it can't be one.
pub fn scalars(types: &Types, ty: &FirType) -> Option<Vec<Type>> {
    const MAX_SCALARS: usize = 4096;
    let all = match ty {
        FirType::Array(extents, element) => {
            let count = extents
                .iter()
                .try_fold(1usize, |count, &extent| count.checked_mul(extent? as usize))?;
            scalars(types, element)?.repeat(Some(count).filter(|&count| count <= MAX_SCALARS)?)
        }
        _ => match scalar(ty) {
            Some(scalar) => vec![scalar],
            None => components(types, ty)?
                .iter()
                .map(|part| scalars(types, part))
                .collect::<Option<Vec<_>>>()?
                .concat(),
        },
    };
    (all.len() <= MAX_SCALARS).then_some(all)
}
