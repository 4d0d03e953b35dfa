//! Launch plans: what the runtime does when an offload is called.

use serde::{Deserialize, Serialize};

use crate::{ArgumentType, Expr, Kernel, ScalarType, Target};

/// All device code of one source file, compiled for one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub target: Target,
    pub offloads: Vec<Offload>,
    pub kernels: Vec<Kernel>,
}

/// What the host calls. Expressions are over `arguments`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offload {
    pub name: String,
    pub arguments: Vec<ArgumentType>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub discards: Vec<Discard>,
    pub scratch: Vec<Scratch>,
    /// In order: each sees what the earlier ones wrote.
    pub dispatches: Vec<Dispatch>,
    /// Each result is the first element of the scratch buffer with this number.
    pub results: Vec<u32>,
}

impl Offload {
    /// The types of its results, but for those of a malformed plan that lie in no scratch buffer.
    pub fn result_types(&self) -> impl Iterator<Item = ScalarType> {
        self.results.iter().filter_map(|&number| Some(self.scratch.get(number as usize)?.element))
    }
}

/// Where `condition` is not 0, the offload writes all of a contiguous buffer argument before it reads any of it, so
/// what that holds need not be uploaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discard {
    pub argument: u32,
    pub condition: Expr,
}

/// An uninitialized one-dimensional device buffer that lives for one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scratch {
    pub element: ScalarType,
    pub length: Expr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    /// An index into [`Program::kernels`].
    pub kernel: u32,
    /// With 0 along an axis the dispatch is skipped. A grid over the device's limit is split.
    pub grid: [Expr; 3],
    pub block: [Expr; 3],
    /// One per argument of the kernel.
    pub operands: Vec<Operand>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operand {
    /// Truncated to the kernel argument's type.
    Scalar(Expr),
    /// A buffer argument of the offload.
    Buffer(u32),
    Scratch(u32),
}
