//! Runs a call's threads: the host's, and those that launches and replicated regions fork from it.
//!
//! A thread runs until it ends, forks or waits for others. When none can run, one round of waiting threads is released.

use std::collections::VecDeque;
use std::io::Write;

use gangplank_frontend::Loc;

use crate::code::{Fork, Function, FunctionId};
use crate::collective::{self, Waiter};
use crate::context::{Dims, Failure, Outcome, PerDim, Position, World};
use crate::thread::{Stop, Thread};

const MAX_THREADS: u64 = 1 << 18;
const HOST: usize = 0;

/// The threads that one fork is running.
struct Team<'p> {
    fork: &'p Fork,
    /// That of the first thread of the current block.
    position: Position,
    live: u64,
}

/// A thread's ties to the others.
#[derive(Default)]
struct Family<'p> {
    parent: usize,
    team: Option<Team<'p>>,
}

struct Scheduler<'p> {
    functions: &'p [Function],
    threads: Vec<Thread>,
    /// In step with `threads`.
    families: Vec<Family<'p>>,
    idle: Vec<usize>,
    ready: VecDeque<usize>,
    waiting: Vec<Waiter<'p>>,
}

/// Calls `entry`, and gives the registers of its results.
pub fn run(
    functions: &[Function],
    entry: FunctionId,
    arguments: &[u64],
    world: &mut World,
    output: &mut dyn Write,
) -> Result<Vec<u64>, (Loc, Failure)> {
    let (threads, families, idle, ready, waiting) = Default::default();
    let mut scheduler = Scheduler { functions, threads, families, idle, ready, waiting };
    scheduler.spawn(HOST, entry, arguments, Position::HOST);
    let outcome = scheduler.run(world, output).map_err(|(thread, failure)| {
        let thread = &scheduler.threads[thread];
        (thread.loc(functions), blame(failure, &thread.local.position))
    });
    scheduler.threads.iter_mut().for_each(|thread| thread.local.free_allocas(0, &mut world.memory));
    world.free_block_memory();
    outcome.map(|()| scheduler.threads.swap_remove(HOST).registers)
}

/// Says which thread of a kernel failed.
fn blame(failure: Failure, position: &Position) -> Failure {
    if position.forked == Dims::NONE {
        return failure;
    }
    let (thread, block) = position.ids.split_at(3);
    let message = match failure {
        Failure::At(..) => return failure,
        Failure::Message(message) => message,
        Failure::Runtime(error) => error.to_string(),
    };
    format!("{message} (thread {thread:?} of block {block:?})").into()
}

/// Steps `ids` to the next unit along `dims`; after the last, they are 0 again and it is false.
fn advance(ids: &mut PerDim, widths: &PerDim, dims: Dims) -> bool {
    dims.numbers().any(|dim| {
        ids[dim] = if ids[dim] + 1 < widths[dim] { ids[dim] + 1 } else { 0 };
        ids[dim] != 0
    })
}

impl Fork {
    /// The dimensions whose units run at the same time, and those whose units run one after another.
    fn concurrent_and_serial(&self) -> (Dims, Dims) {
        if self.blocks_together {
            (self.dims, Dims::NONE)
        } else {
            (self.dims.and(Dims::THREADS), self.dims.and(Dims::BLOCKS))
        }
    }
}

impl<'p> Scheduler<'p> {
    /// Fails with the thread that is at fault.
    fn run(&mut self, world: &mut World, output: &mut dyn Write) -> Result<(), (usize, Failure)> {
        loop {
            let Some(thread) = self.ready.pop_front() else {
                collective::release(&mut self.waiting, &mut self.threads, &mut self.ready)?;
                continue;
            };
            let blame = |failure| (thread, failure);
            match self.threads[thread].run(self.functions, world, output).map_err(blame)? {
                Stop::Ended if thread == HOST => return Ok(()),
                Stop::Ended => self.end(thread, world),
                Stop::Forks(fork) => self.fork(thread, fork, &world.widths).map_err(blame)?,
                Stop::Waits(collective) => self.waiting.push(Waiter::new(thread, collective)),
            }
        }
    }

    fn spawn(&mut self, parent: usize, function: FunctionId, arguments: &[u64], position: Position) {
        let thread = self.idle.pop().unwrap_or_else(|| {
            self.threads.push(Thread::new());
            self.families.push(Family::default());
            self.threads.len() - 1
        });
        self.threads[thread].start(self.functions, function, arguments, position);
        self.families[thread].parent = parent;
        self.ready.push_back(thread);
    }

    fn fork(&mut self, parent: usize, fork: &'p Fork, widths: &PerDim) -> Outcome {
        let mut position = self.threads[parent].local.position;
        if position.forked.and(fork.dims) != Dims::NONE {
            return Err("this runs inside a launch or replicated region over the same dimension".into());
        }
        fork.dims.numbers().for_each(|dim| position.widths[dim] = widths[dim]);
        if let Some(limit) = fork.limit {
            let limit = self.threads[parent].frame()[limit.number()] as i64;
            position.widths[0] = limit.max(1).min(position.widths[0].into()) as u32;
        }
        position.forked = position.forked.or(fork.dims);
        if fork.shares_loops {
            position.sharing = position.sharing.or(fork.dims);
        }
        if position.widths.contains(&0) {
            self.ready.push_back(parent);
            return Ok(());
        }
        let live = (self.threads.len() - self.idle.len() - 1) as u64;
        let needed = live.saturating_add(position.rank_in(fork.concurrent_and_serial().0).1);
        if needed > MAX_THREADS {
            return Err(format!("{needed} threads must run together, over the limit of {MAX_THREADS}").into());
        }
        self.start_block(parent, fork, position);
        Ok(())
    }

    fn start_block(&mut self, parent: usize, fork: &'p Fork, mut position: Position) {
        let frame = self.threads[parent].frame();
        let arguments: Vec<_> = fork.arguments.iter().map(|reg| frame[reg.number()]).collect();
        let concurrent = fork.concurrent_and_serial().0;
        self.families[parent].team = Some(Team { fork, position, live: position.rank_in(concurrent).1 });
        loop {
            self.spawn(parent, fork.body, &arguments, position);
            if !advance(&mut position.ids, &position.widths, concurrent) {
                break;
            }
        }
    }

    fn end(&mut self, thread: usize, world: &mut World) {
        self.idle.push(thread);
        let parent = self.families[thread].parent;
        let last = self.families[parent].team.take_if(|team| {
            team.live -= 1;
            team.live == 0
        });
        let Some(Team { fork, mut position, .. }) = last else { return };
        if parent == HOST {
            world.free_block_memory();
        }
        if advance(&mut position.ids, &position.widths, fork.concurrent_and_serial().1) {
            self.start_block(parent, fork, position);
        } else {
            self.ready.push_back(parent);
        }
    }
}
