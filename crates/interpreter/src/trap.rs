//! Traps: what the CPU reference does where the executor hands control back to it.

use gangplank_abi::host::{Instruction, Reg};
use gangplank_frontend::Loc;
use gangplank_host_compiler::slot::Slot;
use gangplank_runtime::raw::host::Outcome;

use crate::context::Context;
use crate::extension::Compiler;
use crate::position::{Dims, Position};

pub type Handler = Box<dyn Fn(&mut Context) -> Outcome + Send + Sync>;

pub enum Trap {
    /// The thread does this and goes on.
    Run(Handler),
    Fork(Fork),
    Collective(Collective),
}

/// Emits traps.
pub trait Traps {
    fn add(&mut self, trap: Trap);

    fn trap(&mut self, handler: impl Fn(&mut Context) -> Outcome + Send + Sync + 'static) {
        self.add(Trap::Run(Box::new(handler)));
    }

    /// A trap that cannot fail.
    fn compute(&mut self, compute: impl Fn(&mut Context) + Send + Sync + 'static) {
        self.trap(move |cx| {
            compute(cx);
            Ok(())
        });
    }

    fn fork(&mut self, fork: Fork) {
        self.add(Trap::Fork(fork));
    }

    fn collective(&mut self, scope: Scope, action: Action) {
        self.add(Trap::Collective(Collective { scope, action }));
    }
}

impl Traps for Compiler<'_, '_> {
    fn add(&mut self, trap: Trap) {
        let traps = &mut self.program.extension.traps;
        let number = traps.len() as u32;
        traps.push(trap);
        self.emit(Instruction::Trap(number));
    }
}

/// Runs `body` in a new thread for each unit of `dims`, and goes on when all have ended.
pub struct Fork {
    pub body: usize,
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
