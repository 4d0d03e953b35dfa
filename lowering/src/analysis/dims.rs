//! Sets of parallel dimensions.
//!
//! A launch is a grid of blocks, each a box of threads, so it has six *dimensions*: three of blocks
//! and three of threads. Each parallel loop names those that share its iterations. They are ordered
//! from `thread_x`, the innermost, to `block_z`, and a loop may use only those below its parent's.

use gangplank_frontend::dialects::{acc, gangplank, scf};
use gangplank_frontend::enums::{Axis, ParDim};
use gangplank_frontend::{Attr, Ir, Op};

/// On a launch or a kernel: its blocks have one row of threads, whose length only the launch knows.
pub(crate) const ONE_ROW: &str = "gangplank.one_row";

bitflags::bitflags! {
    /// `sequential` is the empty set.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Dims: u8 {
        const THREAD_X = 1 << ParDim::ThreadX as u8;
        const THREAD_Y = 1 << ParDim::ThreadY as u8;
        const THREAD_Z = 1 << ParDim::ThreadZ as u8;
        const BLOCK_X = 1 << ParDim::BlockX as u8;
        const BLOCK_Y = 1 << ParDim::BlockY as u8;
        const BLOCK_Z = 1 << ParDim::BlockZ as u8;
    }
}

impl Dims {
    pub(crate) const THREADS: Self = Self::THREAD_X.union(Self::THREAD_Y).union(Self::THREAD_Z);
    pub(crate) const BLOCKS: Self = Self::THREADS.complement();

    /// The dimensions of a parallel loop or a replicated region: `None` for another op, or a loop
    /// that has none yet.
    pub(crate) fn declared(ir: &Ir, op: Op) -> Option<Self> {
        Some(listed(ir, op)?.iter().map(|&dim| Self::from(dim)).collect())
    }

    pub(crate) fn of(ir: &Ir, op: Op) -> Self {
        Self::declared(ir, op).unwrap_or_default()
    }

    /// The dimensions of all the ops inside `op`.
    pub(crate) fn inside(ir: &Ir, op: Op) -> Self {
        let mut dims = Self::empty();
        ir.walk(op, &mut |inner| dims |= Self::of(ir, inner));
        dims
    }

    pub(crate) fn along(axis: Axis) -> Self {
        Self::from_bits_truncate((Self::THREAD_X | Self::BLOCK_X).bits() << axis as u8)
    }

    pub(crate) fn threads(self) -> Self {
        self & Self::THREADS
    }

    pub(crate) fn blocks(self) -> Self {
        self & Self::BLOCKS
    }

    /// The dimensions in the set, from the innermost outwards.
    pub(crate) fn members(self) -> impl DoubleEndedIterator<Item = ParDim> + Clone {
        ParDim::ALL
            .iter()
            .copied()
            .filter(move |&dim| self.intersects(dim.into()))
    }

    /// The dimensions that a loop inside one with these may use.
    pub(crate) fn below(self) -> Self {
        self.members().next().map_or(Self::all(), |lowest| {
            Self::from_bits_truncate((1 << lowest as u8) - 1)
        })
    }

    /// The dimensions that a loop around one with these may use.
    pub(crate) fn above(self) -> Self {
        self.members().next_back().map_or(Self::all(), |highest| {
            Self::from_bits_truncate(!((2 << highest as u8) - 1))
        })
    }

    pub(crate) fn attr(self) -> Attr {
        Attr::ParDims(if self.is_empty() {
            [ParDim::Sequential].into()
        } else {
            self.members().rev().collect()
        })
    }
}

impl From<ParDim> for Dims {
    fn from(dim: ParDim) -> Self {
        Self::from_bits_truncate(1 << dim as u8)
    }
}

/// The dimensions of a parallel loop or a replicated region, as they were written.
pub(crate) fn listed(ir: &Ir, op: Op) -> Option<&[ParDim]> {
    let attr = match ir.kind(op) {
        scf::PARALLEL => acc::PAR_DIMS,
        gangplank::REPLICATE => "dims",
        _ => return None,
    };
    match ir.attr(op, attr)? {
        Attr::ParDims(dims) => Some(dims),
        _ => None,
    }
}

pub(crate) fn axis_of(dim: ParDim) -> Axis {
    Axis::ALL[(dim as usize + 2) % 3]
}

/// Whether `op` is a parallel loop whose dimensions are ours to choose.
pub(crate) fn is_unmapped(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == scf::PARALLEL
        && Dims::declared(ir, op).is_none()
        && scf::Parallel(op).mapping(ir).is_none()
}
