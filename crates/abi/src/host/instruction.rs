//! The instructions of host code. A field that is named for a memref holds its descriptor.

use serde::{Deserialize, Serialize};

use super::{Element, Int, MemRefType, Origin, Reg, Registers};
use crate::DataActions;
use crate::scalar::{Evaluator, FloatKind};

/// A place in a function's code, or while that is compiled, the number of a label.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Label(pub u32);

/// Only control flow and the hottest ops have an instruction of their own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Instruction {
    Eval {
        evaluator: Evaluator,
        result: Reg,
        operands: [Reg; 3],
    },
    Move {
        to: Reg,
        from: Reg,
    },
    Load(Reg, ScalarAccess),
    Store(Reg, ScalarAccess),
    Jump(Label),
    JumpIfZero(Reg, Label),
    /// Counts `remaining` down and, unless that was the last iteration, advances `variable` and
    /// jumps to `body`.
    Repeat {
        remaining: Reg,
        variable: Reg,
        step: Reg,
        mask: u64,
        body: Label,
    },
    Call(Box<Call>),
    Return(Box<[Reg]>),
    Step(Box<Step>),
    /// Hands control to whoever runs the code. The CPU reference does the work of kernels' threads
    /// and of its checker that way. A bundle has none.
    Trap(u32),
}

/// One scalar of 1, 2, 4 or 8 whole bytes in a memref of low rank.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ScalarAccess {
    pub memref: Reg,
    pub indices: [Reg; Self::MAX_RANK],
    pub rank: u8,
    pub bytes: u8,
}

impl ScalarAccess {
    pub const MAX_RANK: usize = 4;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// Holds the function's index plus 1, so that a poison value names no function.
    pub callee: Reg,
    pub arguments: Box<[Reg]>,
    pub results: Box<[Reg]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    /// Stops the program with this message.
    Fail(Vec<Piece>),
    /// Works out how often a loop runs, whatever its variable would do on passing the upper bound.
    CountTrips {
        bounds: Bounds,
        is_unsigned: bool,
        count: Reg,
    },
    /// Copies `part` out of `whole`, or into it, at the register that `at` numbers. Where `part`
    /// would not fit, nothing happens.
    MoveIndexed {
        whole: Registers,
        part: Registers,
        at: Reg,
        is_insert: bool,
    },
    /// The operands and the result are each a real and an imaginary part, in `f64`.
    Complex {
        function: ComplexFunction,
        operands: [[Reg; 2]; 2],
        result: [Reg; 2],
    },

    Allocate {
        shape: Shape,
        lifetime: Lifetime,
        memref: Registers,
    },
    Free(Registers),
    /// Notes how many allocas are live, for a later [`Step::FreeAllocas`] to go back to.
    CountAllocas(Reg),
    FreeAllocas(Reg),
    /// Gives a global, which is allocated and filled the first time.
    Global {
        number: u32,
        shape: Shape,
        memref: Registers,
    },
    /// Loads or stores an element that no [`ScalarAccess`] describes.
    Access {
        memref: Registers,
        element: Element,
        indices: Vec<Int>,
        value: Reg,
        is_store: bool,
        /// Whether it may run past the end of a row into the next, as a vector does under LLVM.
        crosses_rows: bool,
    },
    Copy {
        from: Registers,
        to: Registers,
        element_bytes: u64,
    },
    Fill {
        memref: Registers,
        element: Element,
        value: Reg,
    },
    /// A number that stands for the address of the memref's base.
    Address(Registers, Int),
    /// Whether two memrefs, each with the bytes of an element, reach into the same range of bytes.
    Overlap([(Registers, u64); 2], Reg),

    /// Fails unless the memref is all that the type, which MLIR writes as `text`, states.
    CheckType {
        memref: Registers,
        ty: MemRefType,
        text: String,
    },
    /// Fails if a size is negative, or, given the bytes of an element, if the memref reaches
    /// outside its buffer.
    CheckView(Registers, Option<u64>),
    Reshape {
        source: Registers,
        how: Reshape,
        result: Registers,
    },

    Launch {
        /// An index into [`HostCode::offloads`](super::HostCode::offloads).
        offload: u32,
        arguments: Vec<LaunchArgument>,
        results: Vec<Int>,
    },
    Data(Directive, Vec<DataClause>),
    /// Gives the clause's variable as the device sees it.
    DeviceView(DataClause, Registers),

    Print(Vec<Piece>),
    /// As C's `printf` does.
    Printf(String, Vec<Number>),
    /// Prints what `mlir-runner` does of a memref. Each element is loaded to `value`, and printed
    /// as `text`; without that, only the layout is.
    PrintMemRef {
        memref: Registers,
        is_ranked: bool,
        element: Element,
        value: Reg,
        text: Option<Vec<Piece>>,
    },
    /// Prints an `f64` on standard error, as billions of operations a second.
    PrintFlops(Reg),
    /// Waits for the device, and gives the nanoseconds since 1970.
    Clock(Reg),
    /// Whether there is a device, and its driver ends a thread's loops early.
    HasLoopCap(Reg),
}

/// The bounds of a loop, which leave out `upper`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bounds {
    pub lower: Int,
    pub upper: Int,
    pub step: Int,
}

/// The complex ops that MLIR leaves inexact.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[rustfmt::skip]
pub enum ComplexFunction {
    Abs, Angle, Sign, Sqrt, Rsqrt, Exp, Expm1, Log, Log1p, Sin, Cos, Tan, Tanh, Div, Pow, Atan2,
}

/// The layout of a new memref.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub sizes: Vec<Int>,
    /// The offset and the strides, unless it is row-major.
    pub layout: Option<(Int, Vec<Int>)>,
    pub element_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lifetime {
    Heap,
    /// On the heap too, but expected to be used by kernels.
    Device,
    /// Until its function returns, or a [`Step::FreeAllocas`].
    Alloca,
}

/// A *group* is the dimensions of the memref of higher rank that stand for one of the other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reshape {
    Collapse {
        groups: Vec<Vec<u32>>,
    },
    Expand {
        groups: Vec<Vec<u32>>,
        sizes: Vec<Int>,
    },
    /// To the sizes that a memref of integers holds.
    To {
        sizes: Registers,
        element: Element,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum LaunchArgument {
    Scalar(Reg),
    /// With the bytes of an element.
    MemRef(Registers, u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Directive {
    Enter,
    Exit,
    Update,
}

/// A data clause of OpenACC or OpenMP.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataClause {
    pub variable: Registers,
    pub element_bytes: u64,
    /// The first index, extent and step in each of the variable's last dimensions.
    pub bounds: Vec<[Int; 3]>,
    pub actions: DataActions,
    /// For messages: the variable's name, or else its type.
    pub name: Result<String, String>,
    pub origin: Origin,
}

/// A part of some text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// An integer in decimal, or a float as `%g` has it.
    Number(Number),
    Unsigned(Reg),
    Byte(Reg),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Number {
    Int(Int),
    Float(Reg, FloatKind),
}

impl From<&str> for Piece {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Int> for Piece {
    fn from(int: Int) -> Self {
        Self::Number(Number::Int(int))
    }
}
