//! The block's shape, and a thread's place in it.

use gangplank_frontend::dialects::gpu;
use gangplank_frontend::enums::Axis;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, OpKind, Result, Type, Value};

use crate::analysis::dims::ONE_ROW;
use crate::analysis::target::TargetInfo;

#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// `None` if they are known only at launch.
    pub sizes: Option<[i64; 3]>,
    /// The most threads that a block can have.
    pub capacity: i64,
    /// Whether the block is known to have one row, though not how long.
    has_one_row: bool,
}

impl Shape {
    pub(super) fn of(ir: &Ir, kernel: Op, target: &TargetInfo) -> Result<Self> {
        let known = ir
            .attr(kernel, "known_block_size")
            .and_then(Attr::as_dense_array);
        // An empty block never runs, so any code will do for it.
        let sizes = known
            .and_then(|sizes| <[i64; 3]>::try_from(sizes).ok())
            .map(|sizes| sizes.map(|size| size.max(1)));
        let threads = sizes.map(|sizes| sizes.into_iter().fold(1, i64::saturating_mul));
        let limit = target
            .block_threads_up_to(threads.unwrap_or(i64::MAX))
            .max(1);
        let capacity = threads.unwrap_or(limit);
        if capacity > limit {
            let error = ir.op_error(
                kernel,
                format_args!("has blocks of {capacity} threads, and the target allows {limit}"),
            );
            return Err(error.with_help("launch it with a smaller block"));
        }
        let has_one_row = ir.attr(kernel, ONE_ROW).is_some();
        Ok(Self {
            sizes,
            capacity,
            has_one_row,
        })
    }

    pub(super) fn is_one_row(self) -> bool {
        self.has_one_row || matches!(self.sizes, Some([_, 1, 1]))
    }

    /// The most threads that can differ only along `axes`.
    pub(super) fn capacity_along(self, axes: &[Axis]) -> i64 {
        let may_vary = |&axis: &Axis| axis == Axis::X || !self.has_one_row;
        let unknown = if axes.iter().any(may_vary) {
            self.capacity
        } else {
            1
        };
        self.sizes.map_or(unknown, |sizes| {
            axes.iter().map(|&axis| sizes[axis as usize]).product()
        })
    }

    /// How many threads differ only along `axes`.
    pub(super) fn count(self, b: &mut Builder, axes: &[Axis]) -> Value {
        let one = b.index(1);
        axes.iter().fold(one, |count, &axis| {
            let size = self.size(b, axis);
            b.mul(count, size)
        })
    }

    /// The thread's number among those, with the first axis running fastest.
    pub(super) fn rank(self, b: &mut Builder, axes: &[Axis]) -> Value {
        let zero = b.index(0);
        axes.iter()
            .rev()
            .filter(|&&axis| self.sizes.is_none_or(|sizes| sizes[axis as usize] > 1))
            .fold(zero, |outer, &axis| {
                let size = self.size(b, axis);
                let id = along(b, gpu::THREAD_ID, axis);
                let before = b.mul(outer, size);
                b.add(before, id)
            })
    }

    fn size(self, b: &mut Builder, axis: Axis) -> Value {
        match self.sizes {
            Some(sizes) => b.index(sizes[axis as usize]),
            None => along(b, gpu::BLOCK_DIM, axis),
        }
    }
}

fn along(b: &mut Builder, kind: OpKind, axis: Axis) -> Value {
    b.value(NewOp::new(kind).attr("dimension", axis).result(Type::INDEX))
}
