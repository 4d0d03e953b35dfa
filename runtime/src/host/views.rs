//! The views of a memref that take more than arithmetic on its descriptor.

use gangplank_abi::host::{
    Element, Extents, MemRefType, Registers, Reshape, get_all, row_major_strides,
};
use gangplank_abi::scalar::sign_extend;

use super::Outcome;
use super::memref::MemRef;
use super::step::Context;
use crate::memory::Memory;

pub(super) fn check_type(memref: &MemRef, ty: &MemRefType, text: &str) -> Outcome {
    if memref.conforms_to(ty) {
        return Ok(());
    }
    let shape = format!("sizes {:?} and strides {:?}", memref.sizes, memref.strides);
    Err(format!(
        "a memref of offset {}, {shape} is no `{text}`",
        memref.offset
    )
    .into())
}

pub(super) fn check_sizes(view: &MemRef) -> Outcome {
    if view.sizes.iter().any(|&size| size < 0) {
        return Err(format!("a memref cannot have the sizes {:?}", view.sizes).into());
    }
    Ok(())
}

pub(super) fn reshape(
    cx: &mut Context,
    source: Registers,
    how: &Reshape,
    result: Registers,
) -> Outcome<MemRef> {
    let source = cx.memref(source);
    match how {
        Reshape::Collapse { groups } => collapse(source, groups),
        Reshape::Expand { groups, sizes } => expand(source, groups, get_all(sizes, cx.frame)),
        Reshape::To { sizes, element } => {
            let list = cx.memref(*sizes);
            let most = result.count.into();
            let sizes = read_sizes(&list, *element, most, &mut cx.machine.memory)?;
            let elements = |sizes: &[i64]| sizes.iter().copied().fold(1, i64::saturating_mul);
            if elements(&sizes) != elements(&source.sizes) {
                let old = &source.sizes;
                let problem = format!("a memref of sizes {old:?} cannot be reshaped to {sizes:?}");
                return Err(problem.into());
            }
            Ok(MemRef {
                strides: row_major_strides(&sizes),
                sizes,
                ..source
            })
        }
    }
}

fn collapse(source: MemRef, groups: &[Vec<u32>]) -> Outcome<MemRef> {
    let rank = source.sizes.len();
    if groups.iter().flatten().any(|&it| it as usize >= rank) {
        return Err(format!("a memref of rank {rank} cannot be collapsed to {groups:?}").into());
    }
    let mut sizes = Extents::new();
    let mut strides = Extents::new();
    for group in groups {
        let inner_first = group.iter().rev().map(|&dimension| dimension as usize);
        let mut size = 1i64;
        let mut stride = source.strides[group[group.len() - 1] as usize];
        for dimension in inner_first.filter(|&it| source.sizes[it] != 1) {
            if size == 1 {
                stride = source.strides[dimension];
            } else if source.strides[dimension] != stride.wrapping_mul(size)
                && !source.sizes.contains(&0)
            {
                return Err(format!(
                    "dimensions {group:?} are not contiguous: the strides are {:?}",
                    source.strides
                )
                .into());
            }
            size = size.wrapping_mul(source.sizes[dimension]);
        }
        sizes.push(size);
        strides.push(stride);
    }
    Ok(MemRef {
        sizes,
        strides,
        ..source
    })
}

fn expand(source: MemRef, groups: &[Vec<u32>], sizes: Extents) -> Outcome<MemRef> {
    let mut strides: Extents = smallvec::smallvec![1; sizes.len()];
    for ((group, &size), &stride) in groups.iter().zip(&source.sizes).zip(&source.strides) {
        let mut elements = 1i64;
        for &dimension in group.iter().rev() {
            strides[dimension as usize] = stride.wrapping_mul(elements);
            elements = elements.saturating_mul(sizes[dimension as usize]);
        }
        if elements != size {
            let old = &source.sizes;
            let problem = format!("a memref of sizes {old:?} cannot be expanded to {sizes:?}");
            return Err(problem.into());
        }
    }
    Ok(MemRef {
        sizes,
        strides,
        ..source
    })
}

/// The first `most` integers in `list`.
fn read_sizes(list: &MemRef, element: Element, most: i64, memory: &mut Memory) -> Outcome<Extents> {
    let count = list.sizes.first().map_or(0, |&count| count.min(most));
    let read = |number| {
        let at = list.byte_at(&[number], element.bytes());
        let bits = element.decode(memory.read(list.buffer, at, element.bytes())?);
        Ok(sign_extend(bits, element.lane_bits))
    };
    (0..count).map(read).collect()
}
