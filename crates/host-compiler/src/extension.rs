//! The places where the CPU reference adds code of its own. The defaults give plain host code.

use gangplank_abi::host::{Int, Lifetime, Reg, Shape, Step};
use gangplank_frontend::Op;
use gangplank_frontend::affine::AffineExpr;

use crate::compiler::{Compiled, Compiler};
use crate::ops::Combine;
use crate::slot::Slot;

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessKind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl AccessKind {
    pub fn is_store(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::AtomicRead => "atomically reads",
            Self::AtomicWrite => "atomically updates",
        }
    }
}

/// The load or store of one element.
pub struct Access {
    pub kind: AccessKind,
    pub memref: Slot,
    pub indices: Vec<Int>,
    /// The first register of its value.
    pub value: Reg,
    /// Its number among the elements that the op moves.
    pub part: usize,
    /// Whether the op moves a whole vector of neighbours.
    pub is_contiguous: bool,
    /// See [`Step::Access`].
    pub crosses_rows: bool,
}

/// The registers that run a parallel loop, whose iterations are numbered in row-major order.
pub struct Iterations {
    /// The trip count of each dimension.
    pub counts: Vec<Reg>,
    /// The number of the current one, how far on the next is, and how many are left.
    pub current: Reg,
    pub stride: Reg,
    pub remaining: Reg,
    /// Whether the loop's results hold anything yet.
    pub has_sum: Reg,
}

pub trait Extension: Sized {
    /// Whether a call of an offload launches it, and doesn't run its body.
    fn launches_offloads(&self) -> bool {
        true
    }

    /// Compiles the body of something that [`Program::number`](crate::Program::number) was asked
    /// about.
    fn body(c: &mut Compiler<Self>, op: Op) -> Compiled {
        c.func_body(op)
    }

    fn op(c: &mut Compiler<Self>, op: Op) -> Compiled {
        c.host_op(op)
    }

    /// `step` launches the offload `name`.
    fn launch(c: &mut Compiler<Self>, step: Step, _name: &str, _arguments: &[Slot]) {
        c.step(step);
    }

    fn allocate(c: &mut Compiler<Self>, result: Slot, shape: Shape, lifetime: Lifetime) {
        c.step(Step::Allocate {
            shape,
            lifetime,
            memref: result.registers(),
        });
    }

    /// Before `exprs` are evaluated at `operands`, of which the first `dims` are dimensions.
    fn before_affine(_: &mut Compiler<Self>, _: &[AffineExpr], _operands: &[Int], _dims: usize) {}

    fn before_access(_: &mut Compiler<Self>, _: &Access) {}

    fn before_copy(_: &mut Compiler<Self>, _from: Slot, _to: Slot) {}

    fn before_fill(_: &mut Compiler<Self>, _memref: Slot, _value: Slot) {}

    fn before_printing(_: &mut Compiler<Self>, _memref: Slot) {}

    /// After a reduction has added or multiplied floats.
    fn after_rounding(_: &mut Compiler<Self>, _sum: Slot) {}

    fn before_jump_back(_: &mut Compiler<Self>) {}

    /// Whether the loop `op` keeps a count in [`Compiler::iterations`].
    fn counts_iterations(_: &Compiler<Self>, _op: Op) -> bool {
        false
    }

    /// Before the parallel loop `op`, whose registers are set to run every iteration.
    fn before_parallel(_: &mut Compiler<Self>, _op: Op, _: &Iterations) {}

    /// At the start of each of its iterations. Gives a register for [`Extension::after_parallel`].
    fn before_iteration(_: &mut Compiler<Self>, _op: Op, _: &Iterations) -> Option<Reg> {
        None
    }

    fn after_parallel(
        _: &mut Compiler<Self>,
        _op: Op,
        _: &Iterations,
        _kept: Option<Reg>,
        _: Combine<Self>,
    ) -> Compiled {
        Ok(())
    }
}
