//! One thread of the program: the executor's, with its place among the others.

use std::io::Write;

use gangplank_frontend::Loc;
use gangplank_runtime::raw::host::{self, Outcome};

use crate::context::{Context, Local, World};
use crate::extension::Program;
use crate::position::Position;
use crate::trap::{Collective, Fork, Trap};

pub struct Thread {
    pub calls: host::Thread,
    pub local: Local,
}

/// Why a thread gave way to the scheduler.
pub enum Stop<'p> {
    Ended,
    Forks(&'p Fork),
    Waits(&'p Collective),
}

impl Thread {
    pub fn new() -> Self {
        let local = Local {
            position: Position::HOST,
            inbox: Vec::new(),
            strand: Default::default(),
            has_failed: false,
        };
        Self {
            calls: host::Thread::default(),
            local,
        }
    }

    /// Makes an idle thread ready to run `function`.
    pub fn start(&mut self, program: &Program, function: usize, arguments: &[u64], at: Position) {
        self.calls.start(&program.code, function, arguments);
        self.local.position = at;
        self.local.has_failed = false;
    }

    /// Of the instruction that it stopped at.
    pub fn loc(&self, program: &Program) -> Loc {
        Loc(self.calls.origin(&program.code))
    }

    pub fn run<'p>(
        &mut self,
        program: &'p Program,
        world: &mut World,
        output: &mut dyn Write,
    ) -> Outcome<Stop<'p>> {
        loop {
            let number = match self.calls.run(&program.code, &mut world.machine, output)? {
                host::Stop::Ended => return Ok(Stop::Ended),
                host::Stop::Paused => continue,
                host::Stop::Trapped(number) => number,
            };
            match &program.extension.traps[number as usize] {
                Trap::Run(handler) => {
                    let (frame, allocas) = self.calls.parts_mut();
                    handler(&mut Context {
                        frame,
                        allocas,
                        local: &mut self.local,
                        world,
                        output,
                    })?;
                }
                Trap::Fork(fork) => return Ok(Stop::Forks(fork)),
                Trap::Collective(collective) => {
                    if collective.involves_others(&self.local.position) {
                        return Ok(Stop::Waits(collective));
                    }
                }
            }
        }
    }
}
