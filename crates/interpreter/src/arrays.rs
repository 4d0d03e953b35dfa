//! Memrefs to and from plain row-major bytes, for a caller outside the program.

use gangplank_frontend::{Loc, Result, Type};
use gangplank_runtime::raw::{Memory, Place};

use crate::failure::Outcome;
use crate::{Interpreter, MemRef};

impl Interpreter {
    /// A new memref of type `ty`, laid out as that says, whose elements in row-major order are
    /// `bytes`.
    pub fn new_memref(
        &mut self,
        ty: Type,
        sizes: &[i64],
        element_bytes: u64,
        bytes: &[u8],
    ) -> Result<MemRef> {
        let memref = fill(
            laid_out(ty, sizes),
            element_bytes,
            bytes,
            &mut self.world.memory,
        );
        memref.map_err(|failure| self.diagnose(Loc::UNKNOWN, failure))
    }

    /// The elements of `memref` in row-major order.
    pub fn elements(&mut self, memref: &MemRef, element_bytes: u64) -> Result<Vec<u8>> {
        let bytes = gather(memref, element_bytes, &mut self.world.memory);
        if let (Ok(_), Some(checker)) = (&bytes, &mut self.world.checker) {
            checker.read_all(&Default::default(), Loc::UNKNOWN, memref, element_bytes);
        }
        bytes.map_err(|failure| self.diagnose(Loc::UNKNOWN, failure))
    }
}

/// The strides that the type leaves open step over all that the stated ones reach.
fn laid_out(ty: Type, sizes: &[i64]) -> MemRef {
    let mut memref = MemRef::unallocated(sizes);
    let stated = ty
        .as_memref()
        .filter(|ty| ty.layout.is_some())
        .and_then(|ty| ty.strided());
    let (Some(layout), false) = (stated, sizes.contains(&0)) else {
        return memref;
    };
    let dimensions = layout.strides.iter().zip(sizes);
    let reaches = dimensions.clone().filter_map(|(stride, size)| {
        Some(stride.as_ref()?.saturating_abs().saturating_mul(size - 1))
    });
    let mut reach = reaches.fold(1, i64::saturating_add);
    let choose = |(stride, &size): (&Option<i64>, _)| {
        stride.unwrap_or_else(|| {
            let wider = reach.saturating_mul(size);
            std::mem::replace(&mut reach, wider)
        })
    };
    memref.strides = dimensions.rev().map(choose).collect();
    memref.strides.reverse();
    memref.offset = layout.offset.unwrap_or(0);
    memref
}

fn fill(layout: MemRef, element_bytes: u64, bytes: &[u8], memory: &mut Memory) -> Outcome<MemRef> {
    let is_dense = layout == MemRef::unallocated(&layout.sizes);
    let memref = layout.allocate(element_bytes, Place::Host, memory)?;
    if is_dense {
        memory.write(memref.buffer, 0, bytes)?;
        return Ok(memref);
    }
    memref.scatter(bytes, element_bytes, memory)?;
    if gather(&memref, element_bytes, memory)? != bytes {
        return Err(
            "its layout puts several elements in one place, and their values differ".into(),
        );
    }
    Ok(memref)
}

fn gather(memref: &MemRef, element_bytes: u64, memory: &mut Memory) -> Outcome<Vec<u8>> {
    let dense = MemRef::unallocated(&memref.sizes).allocate(element_bytes, Place::Host, memory)?;
    memref.copy_to(&dense, element_bytes, memory)?;
    let bytes = memory
        .read(dense.buffer, 0, memory.size(dense.buffer)?)?
        .to_vec();
    memory.free(dense.buffer)?;
    Ok(bytes)
}
