//! What stands for a FIR value while a region is translated. Device code has no addresses and no
//! descriptors, so those exist only here, as a variable and the subscripts into it.

use std::ops::Range;
use std::rc::Rc;

use gangplank_frontend::{Value, Values};

use crate::fir::FirType;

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
    /// One of several variables, each with the number that the value has if it is the one.
    Choice(Value, Vec<(i64, Meaning)>),
    /// The value only guides other ops, which look at its definition.
    Nothing,
}

impl Meaning {
    pub fn scalar(value: Value) -> Self {
        Self::Data(Values::from_elem(value, 1))
    }

    /// Changes a descriptor, or each that may be chosen.
    pub fn map_descriptors(self, change: &impl Fn(Descriptor) -> Self) -> Self {
        match self {
            Self::Descriptor(descriptor) => change(descriptor),
            Self::Choice(selector, options) => {
                let changed = |(number, it): (i64, Self)| (number, it.map_descriptors(change));
                Self::Choice(selector, options.into_iter().map(changed).collect())
            }
            other => other,
        }
    }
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

impl Descriptor {
    /// All of its values that device code may have worked out.
    pub fn values_mut(&mut self) -> Vec<&mut Value> {
        let mut all: Vec<_> = self.lower.iter_mut().collect();
        if let Pointer::View(view) = &mut self.pointer {
            all.extend(&mut view.first);
            for axis in &mut view.axes {
                all.extend([&mut axis.step, &mut axis.extent]);
            }
            for (axis, index) in &mut view.taken_from {
                all.extend([&mut axis.step, &mut axis.extent, index]);
            }
        }
        all
    }
}

impl From<Pointer> for Descriptor {
    fn from(pointer: Pointer) -> Self {
        let lower = Values::new();
        Self { pointer, lower }
    }
}

/// Host memory of no particular shape yet.
#[derive(Clone)]
pub struct Address {
    /// An `index` that the host has before the launch.
    pub value: Value,
    pub variable: Variable,
    pub copy: CopyId,
}

impl Address {
    /// The address of the original variable.
    pub fn new(value: Value, variable: Variable) -> Self {
        Self {
            value,
            variable,
            copy: 0,
        }
    }
}

/// Which of a variable's private copies a pointer means. The original is 0, and later copies have
/// greater numbers.
pub type CopyId = u32;

/// The variable that some host memory belongs to.
#[derive(Clone, Default)]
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
            is_whole: true,
            ..Self::default()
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

impl Axis {
    pub fn new(dimension: usize, step: Value, extent: Value) -> Self {
        Self {
            dimension,
            step,
            extent,
        }
    }
}

impl View {
    pub fn extents(&self) -> Values {
        self.axes.iter().map(|axis| axis.extent).collect()
    }
}

impl Pointer {
    pub fn extents(&self) -> Values {
        self.axes().iter().map(|axis| axis.extent).collect()
    }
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
