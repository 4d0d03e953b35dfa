//! The register code that functions are compiled to.

use gangplank_frontend::Loc;
use gangplank_frontend::eval::Evaluator;

use crate::context::Context;
use crate::failure::Outcome;
use crate::position::{Dims, Position};
use crate::register::{Reg, Slot};

/// An index into the list of compiled functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FunctionId(pub usize);

#[derive(Default)]
pub struct Function {
    pub code: Vec<Instruction>,
    /// In step with `code`.
    pub locs: Vec<Loc>,
    /// A new frame: constants, and zeros. The parameters come first.
    pub frame: Vec<u64>,
}

/// A place in a function's code, or while that is compiled, the number of a label.
#[derive(Clone, Copy, Debug)]
pub struct Label(pub u32);

pub type Step = Box<dyn Fn(&mut Context) -> Outcome + Send + Sync>;

/// Only control flow and the hottest ops have an instruction of their own. Every other op is a
/// [`Step`].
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
    Step(Step),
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
    Fork(Box<Fork>),
    Collective(Box<Collective>),
}

/// One scalar of 1, 2, 4 or 8 whole bytes in a memref of low rank.
#[derive(Clone, Copy)]
pub struct ScalarAccess {
    pub memref: Reg,
    pub indices: [Reg; Self::MAX_RANK],
    pub rank: u8,
    pub bytes: u8,
}

impl ScalarAccess {
    pub const MAX_RANK: usize = 4;
}

pub struct Call {
    /// Holds a [`FunctionId`].
    pub callee: Reg,
    pub arguments: Box<[Reg]>,
    pub results: Box<[Reg]>,
}

/// Runs `body` in a new thread for each unit of `dims`, and goes on when all have ended.
pub struct Fork {
    pub body: FunctionId,
    pub arguments: Box<[Reg]>,
    pub dims: Dims,
    /// The most units along `thread_x`.
    pub limit: Option<Reg>,
    /// Whether the units share the loops that are marked with `dims`.
    pub shares_loops: bool,
    /// Blocks run one after another, unless they must combine values.
    pub blocks_together: bool,
}

/// What threads do together.
pub struct Collective {
    pub scope: Scope,
    pub action: Action,
}

/// Which threads act together.
#[derive(Clone, Copy)]
pub enum Scope {
    /// All that differ only along these dimensions, which must all arrive.
    Dims(Dims),
    /// All that differ only along those of these dimensions over which loops are shared.
    Sharing(Dims),
    /// Those of one cluster of a subgroup that arrive. A cluster is `size` lanes that lie `stride`
    /// apart.
    Subgroup { size: u32, stride: u32 },
}

pub enum Action {
    Meet,
    /// They meet for the checker to see that all are there. Unlike [`Action::Meet`], it orders no
    /// access.
    Converge(Rendezvous),
    /// The first thread gets in its inbox the `values` of each other one whose `present` is not 0.
    Gather {
        values: Box<[Reg]>,
        present: Reg,
    },
    /// All get the first thread's values.
    Broadcast(Box<[Reg]>),
    /// Each gets the value of the lane that it names, or its own if that lane is absent.
    Shuffle {
        value: Slot,
        result: Slot,
        lane: Reg,
    },
}

impl Collective {
    /// The dimensions that its threads differ along; `None` for a subgroup.
    pub fn dims(&self, position: &Position) -> Option<Dims> {
        match self.scope {
            Scope::Dims(dims) => Some(dims.and(position.forked)),
            Scope::Sharing(dims) => Some(dims.and(position.sharing)),
            Scope::Subgroup { .. } => None,
        }
    }

    /// A thread that is alone just goes on, since no action would change its registers.
    #[inline]
    pub fn involves_others(&self, position: &Position) -> bool {
        self.dims(position).unwrap_or(position.forked) != Dims::NONE
    }
}

/// An op that all threads of a block must reach together.
pub struct Rendezvous {
    pub loc: Loc,
    /// The registers that count the iterations of the loops around it.
    pub iterations: Box<[Reg]>,
}
