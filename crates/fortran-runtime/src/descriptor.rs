//! Fortran's descriptors: the `CFI_cdesc_t` of the standard, as flang lays it out.

use crate::failure::Result;
use crate::host;

const ELEMENT_BYTES: u64 = 8;
const RANK: u64 = 20;
const TYPE: u64 = 21;
/// Each dimension has a lower bound, an extent and a stride in bytes.
const DIMENSIONS: u64 = 24;
const DIMENSION_BYTES: u64 = 24;
/// From `CFI_type_signed_char` to `CFI_type_ptrdiff_t`.
const INTEGER_TYPES: std::ops::RangeInclusive<u64> = 1..=24;

/// Its address, which is 0 for an absent argument.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Descriptor(pub u64);

#[derive(Clone, Copy)]
pub struct Dimension {
    /// -1 for the last dimension of an assumed-size array.
    pub extent: i64,
    pub byte_stride: i64,
}

impl Descriptor {
    pub fn is_absent(self) -> bool {
        self.0 == 0
    }

    /// 0 if there is no data, and then nothing else may be asked.
    pub fn base(self) -> u64 {
        if self.is_absent() {
            0
        } else {
            host::read(self.0, 8)
        }
    }

    /// All that says where the data lies.
    pub fn bytes<'a>(self) -> &'a [u8] {
        host::bytes(self.0..self.0 + DIMENSIONS + host::read(self.0 + RANK, 1) * DIMENSION_BYTES)
    }

    pub fn set_base(self, address: u64) {
        host::write(self.0, &address.to_ne_bytes());
    }

    /// `bounds` has a lower bound, an extent and a stride for each dimension, unless `address` is 0.
    pub fn point_to(self, address: u64, element_bytes: u64, bounds: &[i64]) {
        self.set_base(address);
        host::write(self.0 + ELEMENT_BYTES, &element_bytes.to_ne_bytes());
        for (at, dimension) in self.dimension_addresses().zip(bounds.chunks(3)) {
            for (at, number) in (at..).step_by(8).zip(dimension) {
                host::write(at, &number.to_ne_bytes());
            }
        }
    }

    pub fn element_bytes(self) -> u64 {
        host::read(self.0 + ELEMENT_BYTES, 8)
    }

    /// From the innermost.
    pub fn dimensions(self) -> impl Iterator<Item = Dimension> {
        self.dimension_addresses().map(|at| Dimension {
            extent: host::read(at + 8, 8) as i64,
            byte_stride: host::read(at + 16, 8) as i64,
        })
    }

    pub fn lower_bounds(self) -> impl Iterator<Item = i64> {
        self.dimension_addresses()
            .map(|at| host::read(at, 8) as i64)
    }

    /// Gives it the strides of a contiguous array.
    pub fn pack(self) {
        let mut stride = self.element_bytes() as i64;
        for (at, dimension) in self.dimension_addresses().zip(self.dimensions()) {
            host::write(at + 16, &stride.to_ne_bytes());
            stride *= dimension.extent;
        }
    }

    /// The value of an argument that is a count of bytes, of any integer kind.
    pub fn byte_count(self) -> Result<u64> {
        if self.is_absent() || !INTEGER_TYPES.contains(&host::read(self.0 + TYPE, 1)) {
            return Err("the number of bytes must be an integer".into());
        }
        let width = self.element_bytes().min(8);
        let count = host::read(self.base(), width);
        if count >> (8 * width - 1) == 0 {
            Ok(count)
        } else {
            Err("the number of bytes is negative".into())
        }
    }

    fn dimension_addresses(self) -> impl Iterator<Item = u64> {
        (0..host::read(self.0 + RANK, 1))
            .map(move |number| self.0 + DIMENSIONS + number * DIMENSION_BYTES)
    }
}

/// Calls `visit` with the address of each element, in Fortran's order.
pub fn for_each_element(first: u64, dimensions: &[Dimension], visit: &mut impl FnMut(u64)) {
    let Some((outermost, inner)) = dimensions.split_last() else {
        return visit(first);
    };
    for index in 0..outermost.extent {
        let start = first.wrapping_add_signed(index * outermost.byte_stride);
        for_each_element(start, inner, visit);
    }
}
