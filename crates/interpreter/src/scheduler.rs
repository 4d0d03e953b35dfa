//! Runs a call's threads: the host's, and those that launches and replicated regions fork from it.
//!
//! A thread runs until it ends, forks or waits for others. When none can run, one round of waiting
//! threads is released.

use std::collections::VecDeque;
use std::io::Write;

use gangplank_frontend::Loc;
use gangplank_runtime::raw::host::{Failure, Outcome};

use crate::check::mistakes::{Checker, Task, Units};
use crate::collective::{self, Waiter};
use crate::context::{Local, World};
use crate::extension::Program;
use crate::position::{Dims, PerDim, Position, name_thread};
use crate::thread::{Stop, Thread};
use crate::trap::Fork;

const MAX_THREADS: u64 = 1 << 18;
const HOST: usize = 0;

/// The threads that one fork is running.
struct Team<'p> {
    fork: &'p Fork,
    /// That of the first thread of the current block.
    position: Position,
    /// Under a checker, the task of its first thread.
    first: Option<Task>,
    live: u64,
}

/// A thread's ties to the others.
#[derive(Default)]
struct Family<'p> {
    parent: usize,
    team: Option<Team<'p>>,
}

struct Scheduler<'p> {
    program: &'p Program,
    threads: Vec<Thread>,
    /// In step with `threads`.
    families: Vec<Family<'p>>,
    idle: Vec<usize>,
    ready: VecDeque<usize>,
    waiting: Vec<Waiter<'p>>,
}

/// Calls `entry`, and gives the registers of its results.
pub fn run(
    program: &Program,
    entry: usize,
    arguments: &[u64],
    world: &mut World,
    output: &mut dyn Write,
) -> Result<Vec<u64>, (Loc, Failure)> {
    let mut scheduler = Scheduler {
        program,
        threads: Vec::new(),
        families: Vec::new(),
        idle: Vec::new(),
        ready: VecDeque::new(),
        waiting: Vec::new(),
    };
    world.machine.define_globals(&program.code.globals);
    scheduler.spawn(HOST, entry, arguments, Position::HOST);
    let outcome = scheduler.run(world, output).map_err(|(thread, failure)| {
        // What went wrong after a failed assertion is what it was there to prevent.
        let thread = &scheduler.threads[thread];
        let failure = world.failed_assertion.take().unwrap_or(failure);
        let failure = blame(failure, &thread.local, world.checker.as_deref());
        (thread.loc(program), failure)
    });
    for thread in &mut scheduler.threads {
        world.machine.free_allocas(&mut thread.calls.allocas, 0);
    }
    world.end_block();
    outcome.map(|()| scheduler.threads.swap_remove(HOST).calls.registers)
}

/// Says which thread of a kernel failed. A checker also knows the iterations of parallel loops.
fn blame(failure: Failure, local: &Local, checker: Option<&Checker>) -> Failure {
    let culprit = match checker {
        Some(checker) if local.strand.task != Task::ROOT => checker.name(local.strand.task),
        _ if local.position.forked != Dims::NONE => name_thread(&local.position.ids),
        _ => return failure,
    };
    let message = match failure {
        Failure::At(..) => return failure,
        Failure::Message(message) => message,
        Failure::Runtime(error) => error.to_string(),
    };
    format!("{message} ({culprit})").into()
}

/// Steps `ids` to the next unit along `dims`; after the last, they are 0 again and it is false.
fn advance(ids: &mut PerDim, widths: &PerDim, dims: Dims) -> bool {
    for dim in dims.numbers() {
        ids[dim] += 1;
        if ids[dim] < widths[dim] {
            return true;
        }
        ids[dim] = 0;
    }
    false
}

impl Fork {
    /// The dimensions whose units run at the same time, and those whose units run one after
    /// another.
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
                collective::release(
                    &mut self.waiting,
                    &mut self.threads,
                    &mut self.ready,
                    world.checker.as_deref_mut(),
                )?;
                continue;
            };
            let blame = |failure| (thread, failure);
            let stop = self.threads[thread].run(self.program, world, output);
            match stop.map_err(blame)? {
                Stop::Ended if thread == HOST => return Ok(()),
                Stop::Ended => self.end(thread, world),
                Stop::Forks(fork) => self.fork(thread, fork, world).map_err(blame)?,
                Stop::Waits(collective) => self.waiting.push(Waiter::new(thread, collective)),
            }
        }
    }

    fn spawn(
        &mut self,
        parent: usize,
        function: usize,
        arguments: &[u64],
        position: Position,
    ) -> usize {
        let thread = self.idle.pop().unwrap_or_else(|| {
            self.threads.push(Thread::new());
            self.families.push(Family::default());
            self.threads.len() - 1
        });
        self.threads[thread].start(self.program, function, arguments, position);
        self.families[thread].parent = parent;
        self.ready.push_back(thread);
        thread
    }

    fn fork(&mut self, parent: usize, fork: &'p Fork, world: &mut World) -> Outcome {
        let mut position = self.threads[parent].local.position;
        if position.forked.and(fork.dims) != Dims::NONE {
            return Err(
                "this runs inside a launch or replicated region over the same dimension".into(),
            );
        }
        for dim in fork.dims.numbers() {
            position.widths[dim] = world.widths[dim];
        }
        if let Some(limit) = fork.limit {
            let limit = self.threads[parent].calls.frame()[limit.number()] as i64;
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
            let limit = format!("the limit of {MAX_THREADS}");
            return Err(format!("{needed} threads must run together, over {limit}").into());
        }
        let thread = &self.threads[parent];
        let open = |checker: &mut Box<Checker>| {
            let loc = thread.loc(self.program);
            checker.open(&thread.local.strand, loc, Units::Threads(position.widths))
        };
        let first = world.checker.as_mut().map(open);
        self.start_block(parent, fork, position, first);
        Ok(())
    }

    fn start_block(
        &mut self,
        parent: usize,
        fork: &'p Fork,
        mut position: Position,
        first: Option<Task>,
    ) {
        let frame = self.threads[parent].calls.frame();
        let arguments: Vec<_> = fork
            .arguments
            .iter()
            .map(|reg| frame[reg.number()])
            .collect();
        let concurrent = fork.concurrent_and_serial().0;
        self.families[parent].team = Some(Team {
            fork,
            position,
            first,
            live: position.rank_in(concurrent).1,
        });
        loop {
            let thread = self.spawn(parent, fork.body, &arguments, position);
            if let Some(first) = first {
                let mut strand = self.threads[parent].local.strand;
                strand.enter(first, position.rank_in(Dims::ALL).0);
                self.threads[thread].local.strand = strand;
            }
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
        let Some(mut team) = last else { return };
        if parent == HOST {
            world.end_block();
        }
        let (_, serial) = team.fork.concurrent_and_serial();
        if advance(&mut team.position.ids, &team.position.widths, serial) {
            return self.start_block(parent, team.fork, team.position, team.first);
        }
        if let Some(checker) = &mut world.checker {
            let child = self.threads[thread].local.strand;
            self.threads[parent].local.strand.join(&child);
            checker.resume(&mut self.threads[parent].local.strand);
        }
        self.ready.push_back(parent);
    }
}
