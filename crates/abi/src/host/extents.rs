//! Lists of sizes, strides or indices.

use smallvec::SmallVec;

use super::Int;

pub type Extents = SmallVec<[i64; 4]>;

pub fn row_major_strides(sizes: &[i64]) -> Extents {
    let mut strides: Extents = smallvec::smallvec![1; sizes.len()];
    for dimension in (1..sizes.len()).rev() {
        strides[dimension - 1] = strides[dimension].saturating_mul(sizes[dimension]);
    }
    strides
}

/// Every index tuple of a shape, in row-major order.
pub fn positions(shape: &[i64]) -> impl Iterator<Item = Extents> + '_ {
    let first = shape
        .iter()
        .all(|&size| size > 0)
        .then(|| smallvec::smallvec![0; shape.len()]);
    std::iter::successors(first, move |previous: &Extents| {
        let dimension =
            (0..shape.len()).rfind(|&dimension| previous[dimension] + 1 < shape[dimension])?;
        let mut next = previous.clone();
        next[dimension] += 1;
        next[dimension + 1..].fill(0);
        Some(next)
    })
}

pub fn get_all(ints: &[Int], frame: &[u64]) -> Extents {
    ints.iter().map(|int| int.get(frame)).collect()
}

pub fn dot(indices: &[i64], strides: &[i64]) -> i64 {
    indices.iter().zip(strides).fold(0, |sum, (index, stride)| {
        sum.wrapping_add(index.wrapping_mul(*stride))
    })
}
