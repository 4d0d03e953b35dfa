//! One thread of the program, and the loop that runs its instructions.

use std::io::Write;

use gangplank_frontend::Loc;
use gangplank_runtime::raw::{BufferId, Memory};

use crate::code::{Call, Collective, Fork, Function, FunctionId, Instruction, ScalarAccess};
use crate::context::{Context, Local, World};
use crate::failure::{Failure, Outcome};
use crate::memref::{Descriptor, Element, out_of_bounds};
use crate::position::Position;
use crate::register::Reg;

const MAX_CALL_DEPTH: usize = 100_000;
const MAX_STACK_BYTES: usize = 1 << 30;

#[derive(Clone, Copy)]
struct Frame {
    function: FunctionId,
    /// The instruction after the one that is running.
    next: usize,
    /// Where its registers and its allocas start.
    base: usize,
    allocas: usize,
}

pub struct Thread {
    frames: Vec<Frame>,
    /// The frames' registers, or once the thread has ended, its results.
    pub registers: Vec<u64>,
    pub local: Local,
}

/// Why a thread gave way to the scheduler.
pub enum Stop<'p> {
    Ended,
    Forks(&'p Fork),
    Waits(&'p Collective),
}

enum Exit<'p> {
    Call(&'p Call),
    Return(&'p [Reg]),
    Stop(Stop<'p>),
}

impl Thread {
    pub fn new() -> Self {
        let local = Local {
            position: Position::HOST,
            allocas: Vec::new(),
            inbox: Vec::new(),
            strand: Default::default(),
            has_failed: false,
        };
        Self {
            frames: Vec::new(),
            registers: Vec::new(),
            local,
        }
    }

    /// Makes an idle thread ready to run `function`.
    pub fn start(
        &mut self,
        functions: &[Function],
        function: FunctionId,
        arguments: &[u64],
        position: Position,
    ) {
        self.registers.clone_from(&functions[function.0].frame);
        self.registers[..arguments.len()].copy_from_slice(arguments);
        self.frames.push(Frame {
            function,
            next: 0,
            base: 0,
            allocas: 0,
        });
        self.local.position = position;
        self.local.has_failed = false;
    }

    fn top(&self) -> Frame {
        *self.frames.last().expect("the thread is running")
    }

    pub fn frame(&self) -> &[u64] {
        &self.registers[self.top().base..]
    }

    pub fn frame_mut(&mut self) -> &mut [u64] {
        let base = self.top().base;
        &mut self.registers[base..]
    }

    /// Of the instruction that it stopped at.
    pub fn loc(&self, functions: &[Function]) -> Loc {
        let top = self.top();
        functions[top.function.0].locs[top.next - 1]
    }

    /// How far it has come, from the outermost call inwards. Between two passes over the same loop,
    /// less is earlier.
    pub fn progress(&self) -> impl Iterator<Item = usize> {
        self.frames.iter().map(|frame| frame.next)
    }

    pub fn run<'p>(
        &mut self,
        functions: &'p [Function],
        world: &mut World,
        output: &mut dyn Write,
    ) -> Outcome<Stop<'p>> {
        loop {
            let top = self.frames.last_mut().expect("the thread is running");
            let mut cx = Context {
                frame: &mut self.registers[top.base..],
                local: &mut self.local,
                world,
                output,
            };
            let (next, exit) = execute(&functions[top.function.0].code, top.next, &mut cx);
            top.next = next;
            match exit? {
                Exit::Call(call) => self.call(functions, call)?,
                Exit::Return(values) => {
                    self.leave(functions, values, &mut world.memory);
                    if self.frames.is_empty() {
                        return Ok(Stop::Ended);
                    }
                }
                Exit::Stop(stop) => return Ok(stop),
            }
        }
    }

    fn call(&mut self, functions: &[Function], call: &Call) -> Outcome {
        let caller = self.top().base;
        let base = self.registers.len();
        // Numbers start at 1, so that a poison value names no function.
        let function =
            FunctionId((self.registers[caller + call.callee.number()] as usize).wrapping_sub(1));
        let callee = functions
            .get(function.0)
            .filter(|callee| callee.frame.len() >= call.arguments.len());
        let frame = &callee.ok_or("the callee is not a function")?.frame;
        if self.frames.len() == MAX_CALL_DEPTH {
            return Err(format!("calls nest more than {MAX_CALL_DEPTH} deep").into());
        }
        if (base + frame.len()) * size_of::<u64>() > MAX_STACK_BYTES {
            return Err(format!(
                "the frames of nested calls take more than {MAX_STACK_BYTES} bytes"
            )
            .into());
        }
        self.registers.extend_from_slice(frame);
        for (parameter, argument) in call.arguments.iter().enumerate() {
            self.registers[base + parameter] = self.registers[caller + argument.number()];
        }
        self.frames.push(Frame {
            function,
            next: 0,
            base,
            allocas: self.local.allocas.len(),
        });
        Ok(())
    }

    fn leave(&mut self, functions: &[Function], values: &[Reg], memory: &mut Memory) {
        let callee = self.frames.pop().expect("the thread is running");
        self.local.free_allocas(callee.allocas, memory);
        let Some(caller) = self.frames.last() else {
            let end = self.registers.len();
            for value in values {
                self.registers.push(self.registers[value.number()]);
            }
            self.registers.drain(..end);
            return;
        };
        let Instruction::Call(call) = &functions[caller.function.0].code[caller.next - 1] else {
            unreachable!("a caller waits at its call")
        };
        for (result, value) in call.results.iter().zip(values) {
            self.registers[caller.base + result.number()] =
                self.registers[callee.base + value.number()];
        }
        self.registers.truncate(callee.base);
    }
}

/// Runs from `next` until control leaves the frame, and also gives the instruction after the last
/// that ran.
fn execute<'p>(
    code: &'p [Instruction],
    mut next: usize,
    cx: &mut Context,
) -> (usize, Outcome<Exit<'p>>) {
    let failure = loop {
        let instruction = &code[next];
        next += 1;
        match *instruction {
            Instruction::Eval {
                evaluator,
                result,
                operands: [a, b, c],
            } => match evaluator.apply(cx[a], cx[b], cx[c]) {
                Some(bits) => cx[result] = bits,
                None => break undefined_division(cx[b]),
            },
            Instruction::Move { to, from } => cx[to] = cx[from],
            Instruction::Load(result, ref access) => match load(cx, access) {
                Some(bits) => cx[result] = bits,
                None => {
                    if let Err(failure) = access_slowly(cx, access, result, false) {
                        break failure;
                    }
                }
            },
            Instruction::Store(value, ref access) => {
                if store(cx, access, value).is_none()
                    && let Err(failure) = access_slowly(cx, access, value, true)
                {
                    break failure;
                }
            }
            Instruction::Step(ref step) => {
                if let Err(failure) = step(cx) {
                    break failure;
                }
            }
            Instruction::Jump(label) => next = label.0 as usize,
            Instruction::JumpIfZero(condition, label) => {
                if cx[condition] == 0 {
                    next = label.0 as usize;
                }
            }
            Instruction::Repeat {
                remaining,
                variable,
                step,
                mask,
                body,
            } => {
                cx[remaining] -= 1;
                if cx[remaining] != 0 {
                    cx[variable] = cx[variable].wrapping_add(cx[step]) & mask;
                    next = body.0 as usize;
                }
            }
            Instruction::Call(ref call) => return (next, Ok(Exit::Call(call))),
            Instruction::Return(ref values) => return (next, Ok(Exit::Return(values))),
            Instruction::Fork(ref fork) => return (next, Ok(Exit::Stop(Stop::Forks(fork)))),
            Instruction::Collective(ref collective) => {
                if collective.involves_others(&cx.local.position) {
                    return (next, Ok(Exit::Stop(Stop::Waits(collective))));
                }
            }
        }
    };
    (next, Err(failure))
}

#[cold]
fn undefined_division(divisor: u64) -> Failure {
    match divisor {
        0 => "division by zero".into(),
        _ => "signed division overflows".into(),
    }
}

/// The buffer and the byte of an access whose indices are in bounds.
#[inline(always)]
fn locate(cx: &Context, access: &ScalarAccess) -> Option<(BufferId, u64)> {
    let memref = Descriptor::of_rank(&cx.frame[access.memref.number()..], access.rank.into());
    let mut element = memref.offset as u64;
    for ((&index, &size), &stride) in access.indices.iter().zip(memref.sizes).zip(memref.strides) {
        if cx[index] >= size as u64 {
            return None;
        }
        element = element.wrapping_add(cx[index].wrapping_mul(stride as u64));
    }
    let at = (memref.base as u64).wrapping_add(element.wrapping_mul(access.bytes.into()));
    Some((memref.buffer, at))
}

#[inline(always)]
fn load(cx: &Context, access: &ScalarAccess) -> Option<u64> {
    let (buffer, at) = locate(cx, access)?;
    let memory = &cx.world.memory;
    Some(match access.bytes {
        4 => u32::from_le_bytes(*memory.peek(buffer, at)?).into(),
        8 => u64::from_le_bytes(*memory.peek(buffer, at)?),
        2 => u16::from_le_bytes(*memory.peek(buffer, at)?).into(),
        _ => u8::from_le_bytes(*memory.peek(buffer, at)?).into(),
    })
}

#[inline(always)]
fn store(cx: &mut Context, access: &ScalarAccess, value: Reg) -> Option<()> {
    let (buffer, at) = locate(cx, access)?;
    let bits = cx[value];
    let memory = &mut cx.world.memory;
    match access.bytes {
        4 => *memory.peek_mut(buffer, at)? = (bits as u32).to_le_bytes(),
        8 => *memory.peek_mut(buffer, at)? = bits.to_le_bytes(),
        2 => *memory.peek_mut(buffer, at)? = (bits as u16).to_le_bytes(),
        _ => *memory.peek_mut(buffer, at)? = [bits as u8],
    }
    Some(())
}

/// An access that fails, or for which the host's copy must first be made current.
#[cold]
fn access_slowly(cx: &mut Context, access: &ScalarAccess, value: Reg, is_store: bool) -> Outcome {
    let Some((buffer, at)) = locate(cx, access) else {
        let memref = Descriptor::of_rank(&cx.frame[access.memref.number()..], access.rank.into());
        let indices = &access.indices.map(|index| cx[index] as i64)[..memref.sizes.len()];
        return Err(out_of_bounds(indices, memref.sizes));
    };
    let element = Element {
        lanes: 1,
        lane_bytes: access.bytes.into(),
        lane_bits: 8 * u32::from(access.bytes),
    };
    let memory = &mut cx.world.memory;
    let word = &mut cx.frame[value.number()..][..1];
    element.transfer(memory, buffer, at, word, is_store)
}
