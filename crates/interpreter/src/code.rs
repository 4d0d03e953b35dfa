//! The register code. A register is 64 bits, and a value takes a run of them in its function's
//! frame.

use gangplank_frontend::eval::Evaluator;
use gangplank_frontend::{Loc, Type, TypeKind};

use crate::collective::Collective;
use crate::context::{Context, Dims, Outcome};
use crate::memref;

pub const MAX_LANES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u32);

impl Reg {
    pub fn at(self, offset: usize) -> Self {
        Self(self.0 + offset as u32)
    }

    pub fn number(self) -> usize {
        self.0 as usize
    }
}

/// The registers of one value.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub reg: Reg,
    pub width: usize,
    pub ty: Type,
}

impl Slot {
    pub fn regs(self) -> impl Iterator<Item = Reg> + Clone {
        (0..self.width).map(move |lane| self.reg.at(lane))
    }

    /// A scalar stands for each lane of a vector.
    pub fn lane(self, lane: usize) -> Reg {
        self.reg.at(if self.width == 1 { 0 } else { lane })
    }
}

pub fn flatten(slots: &[Slot]) -> Box<[Reg]> {
    slots.iter().flat_map(|slot| slot.regs()).collect()
}

/// How many registers a value of `ty` takes; `None` if it cannot be computed with.
pub fn width(ty: Type) -> Option<usize> {
    match ty.kind() {
        TypeKind::Int(1..=64, _) | TypeKind::Index | TypeKind::Float(_) => Some(1),
        // A function's number; a token, which says nothing since everything runs in order.
        TypeKind::Function(_) | TypeKind::AsyncToken => Some(1),
        TypeKind::Complex(part) => width(*part).map(|width| 2 * width),
        TypeKind::Vector(vector) if vector.scalable == 0 && vector.lanes() <= MAX_LANES => {
            (width(vector.element)? == 1).then(|| vector.lanes())
        }
        TypeKind::MemRef(ranked) => width(ranked.element).map(|_| memref::width(ranked.rank())),
        TypeKind::UnrankedMemRef { element, .. } => {
            width(*element).map(|_| memref::width(memref::MAX_UNRANKED))
        }
        // Handles such as `!acc.data_bounds_ty` are read through the ops that define them.
        TypeKind::Opaque(_) => Some(0),
        _ => None,
    }
}

/// The bits in each register of a number, or of a vector or pair of numbers.
pub fn lane_bits(ty: Type, index_bits: u32) -> Option<u32> {
    match ty.kind() {
        TypeKind::Index => Some(index_bits),
        TypeKind::Complex(part) => lane_bits(*part, index_bits),
        TypeKind::Vector(vector) => lane_bits(vector.element, index_bits),
        _ => ty.bits(),
    }
}

pub fn mask(bits: u32) -> u64 {
    gangplank_frontend::attr::truncate(u64::MAX, bits)
}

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
    Load(Reg, Access),
    Store(Reg, Access),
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
pub struct Access {
    pub memref: Reg,
    pub indices: [Reg; Self::MAX_RANK],
    pub rank: u8,
    pub bytes: u8,
}

impl Access {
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
