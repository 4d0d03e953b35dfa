//! What a pass is.

use gangplank_abi::Target;
use gangplank_frontend::{Ir, Op, Result};

/// A pass is a row, like an op: each pass's file defines one as `PASS`.
pub struct Pass {
    /// Upstream's name where the job is the same.
    pub name: &'static str,
    pub summary: &'static str,
    pub anchor: Anchor,
    pub options: &'static [PassOption],
    /// Rewrites what is inside the op. Input that it can't handle is a located error, never a panic.
    pub run: fn(&mut Ir, Op, &mut PassContext) -> Result<()>,
}

impl Pass {
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        anchor: Anchor,
        run: fn(&mut Ir, Op, &mut PassContext) -> Result<()>,
    ) -> Self {
        Self { name, summary, anchor, options: &[], run }
    }
}

/// The ops that a pass runs on. Listed for another op, it is nested to run on each of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Any,
    Module,
    GpuModule,
    SpirvModule,
}

pub struct PassOption {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
}

/// What a pass knows beyond the IR.
pub struct PassContext<'a> {
    pub target: &'a Target,
}
