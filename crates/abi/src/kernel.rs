//! Compiled kernels, and how their arguments reach them.

use serde::{Deserialize, Serialize};

use crate::{ArgumentType, Expr, ScalarType};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// The `file:line` of the loop or the kernel that it was made from. It may be empty.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub location: String,
    pub arguments: Vec<ArgumentType>,
    /// The runtime takes the first whose guard holds. If none does, it takes the
    /// [substitute](crate::Dispatch::otherwise) of the dispatch, or else refuses the launch.
    pub variants: Vec<Variant>,
}

/// The number of locks of a variant that has any. Each is a word that is 0 before and after a
/// dispatch, and guards the 64-bit elements whose index in their binding it has, modulo this
/// number.
pub const LOCK_WORDS: u32 = 256;

/// One SPIR-V module with one entry point, `main`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    pub guard: Option<Expr>,
    /// The only block size that the code is right for. Without one, the runtime patches `LocalSize`
    /// to the launch's.
    pub block: Option<[u32; 3]>,
    /// Storage buffers 0, 1, ... of set 0. An argument that the kernel never touches is in none.
    pub bindings: Vec<Binding>,
    /// The push constant block: consecutive 32-bit members.
    pub immediates: Vec<Word>,
    /// Parameters that don't fit in the immediates. See [`Variant::has_auxiliary_binding`].
    pub spilled: Vec<Word>,
    /// The ways in which the kernel can report that it failed.
    pub faults: Vec<Fault>,
    /// What each of its `gpu.printf`s prints.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prints: Vec<Print>,
    /// Whether it takes locks, in place of atomics that the target lacks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub locks: bool,
    #[serde(skip)]
    pub spirv: Vec<u32>,
}

impl Variant {
    /// Whether one more read-write binding follows [`Variant::bindings`]. It is an array of 32-bit
    /// words of the dispatch's own: a status, then the spilled words, then any locks. The status
    /// starts as 0, and `n` reports `faults[n - 1]`. If it prints, the number of words printed
    /// comes last, and then room for them.
    pub fn has_auxiliary_binding(&self) -> bool {
        !self.spilled.is_empty() || !self.faults.is_empty() || self.locks || !self.prints.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    /// The buffer arguments reached through it, each at its own offset: several when the target has
    /// too few bindings.
    pub arguments: Vec<u32>,
    /// If not, the variable is decorated `NonWritable`.
    pub writable: bool,
}

/// A 32-bit kernel parameter: one half of a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Word {
    pub value: Expr,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub high: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub message: String,
    /// `file:line:column`.
    pub location: String,
    /// For a subscript that a kernel finds out of bounds: the number of the first of four
    /// [`Variant::spilled`] words. The kernel leaves the subscript in it, and the others are the
    /// `origin`, `first` and `end` of a [`Check`](crate::Check).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subscript: Option<u32>,
}

/// A kernel prints by appending a record: the number of the print, the words that tell threads
/// apart, and the words of the arguments, low ones first. The host sorts the records by thread and
/// formats them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Print {
    /// As C's `printf` takes it.
    pub format: String,
    pub arguments: Vec<ScalarType>,
}

impl Print {
    pub const THREAD_WORDS: usize = 4;
    /// The room for one dispatch's records. A kernel that runs out of it leaves a greater count.
    pub const CAPACITY_WORDS: u32 = 1 << 22;
}
