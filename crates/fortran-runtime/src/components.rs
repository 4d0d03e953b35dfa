//! The data behind the allocatable and pointer components of a derived type.

use std::ops::Range;

use crate::clauses::Array;
use crate::descriptor::{Descriptor, for_each_element};

/// The descriptors in a derived type, and in the types that those lead to. The type itself is
/// number 0.
///
/// As text, a `;` ends each type and a space each descriptor. That has four numbers with commas
/// between them: its offset, its size, 1 if it is allocatable, and its data's type or else -1.
pub struct Layout(Vec<Vec<Component>>);

struct Component {
    bytes: Range<u64>,
    is_allocatable: bool,
    ty: Option<usize>,
}

/// What a component describes.
pub struct Part {
    pub array: Array,
    pub is_allocatable: bool,
    pub ty: Option<usize>,
}

impl Layout {
    pub fn parse(text: &str) -> Self {
        let component = |text: &str| {
            let numbers: Vec<i64> = text
                .split(',')
                .filter_map(|number| number.parse().ok())
                .collect();
            let &[offset, size, is_allocatable, ty] = &numbers[..] else {
                return None;
            };
            let bytes = offset as u64..(offset + size) as u64;
            Some(Component {
                bytes,
                is_allocatable: is_allocatable != 0,
                ty: ty.try_into().ok(),
            })
        };
        Self(
            text.split(';')
                .map(|ty| ty.split(' ').filter_map(component).collect())
                .collect(),
        )
    }

    /// All that the elements of `array` own or point to. Pointers may go round in a circle, so the
    /// walk ends at them.
    pub fn parts(&self, array: &Array) -> Vec<Part> {
        let mut parts = Vec::new();
        self.add_parts(array, 0, &mut parts);
        let mut next = 0;
        while let Some(part) = parts.get(next) {
            if let (Some(ty), true) = (part.ty, part.is_allocatable) {
                self.add_parts(&part.array.clone(), ty, &mut parts);
            }
            next += 1;
        }
        parts
    }

    /// The bytes of each descriptor in an array of this type.
    pub fn descriptors(&self, array: &Array, ty: usize) -> Vec<Range<u64>> {
        let mut all = Vec::new();
        self.for_each_component(array, ty, |element, Component { bytes, .. }| {
            all.push(element + bytes.start..element + bytes.end);
        });
        all
    }

    fn add_parts(&self, array: &Array, ty: usize, parts: &mut Vec<Part>) {
        self.for_each_component(array, ty, |element, component| {
            let array = Array::described(Descriptor(element + component.bytes.start));
            if !array.is_empty() {
                parts.push(Part {
                    array,
                    is_allocatable: component.is_allocatable,
                    ty: component.ty,
                });
            }
        });
    }

    /// `visit` also gets the address of the element.
    fn for_each_component(&self, array: &Array, ty: usize, mut visit: impl FnMut(u64, &Component)) {
        if array.is_empty() || self.0[ty].is_empty() {
            return;
        }
        for_each_element(array.first, &array.dimensions, &mut |element| {
            for component in &self.0[ty] {
                visit(element, component);
            }
        });
    }
}
