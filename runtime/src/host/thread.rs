//! One thread of a program, and the loop that runs its instructions.

use std::io::Write;

use gangplank_abi::host::{
    Call, Element, Function, HostCode, Instruction, Origin, Reg, ScalarAccess, Step,
};

use super::memref::{Descriptor, out_of_bounds};
use super::step::Context;
use super::{Failure, Machine, Outcome};
use crate::memory::BufferId;

/// A thread pauses after this many jumps and calls, which take about a millisecond.
const JUMPS_BETWEEN_PAUSES: u32 = 1 << 16;
const MAX_CALL_DEPTH: usize = 100_000;
const MAX_STACK_BYTES: usize = 1 << 30;

#[derive(Clone, Copy)]
struct Frame {
    function: usize,
    /// The instruction after the one that is running.
    next: usize,
    /// Where its registers and its allocas start.
    base: usize,
    allocas: usize,
}

#[derive(Default)]
pub struct Thread {
    frames: Vec<Frame>,
    /// The frames' registers, or once the thread has ended, its results.
    pub registers: Vec<u64>,
    /// Live `memref.alloca`s, oldest first.
    pub allocas: Vec<BufferId>,
}

/// Why a thread gave way to whoever runs it.
pub enum Stop {
    Ended,
    /// It has made a launch or run for a while, and its caller may want to give up.
    Paused,
    Trapped(u32),
}

enum Exit<'p> {
    Call(&'p Call),
    Return(&'p [Reg]),
    Stop(Stop),
}

impl Thread {
    /// Makes an idle thread ready to run the function of this number.
    pub fn start(&mut self, code: &HostCode, function: usize, arguments: &[u64]) {
        self.registers.clone_from(&code.functions[function].frame);
        for (register, &argument) in self.registers.iter_mut().zip(arguments) {
            *register = argument;
        }
        self.frames.push(Frame {
            function,
            next: 0,
            base: 0,
            allocas: 0,
        });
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

    /// The frame and the allocas at once, for a trap that needs both.
    pub fn parts_mut(&mut self) -> (&mut [u64], &mut Vec<BufferId>) {
        let base = self.top().base;
        (&mut self.registers[base..], &mut self.allocas)
    }

    /// Of the instruction that it stopped at.
    pub fn origin(&self, code: &HostCode) -> Origin {
        let top = self.top();
        code.functions[top.function].origins[top.next.saturating_sub(1)]
    }

    /// How far it has come, from the outermost call inwards. Between two passes over the same loop,
    /// less is earlier.
    pub fn progress(&self) -> impl Iterator<Item = usize> {
        self.frames.iter().map(|frame| frame.next)
    }

    pub fn run(
        &mut self,
        code: &HostCode,
        machine: &mut Machine,
        output: &mut dyn Write,
    ) -> Outcome<Stop> {
        let functions = &code.functions;
        let mut jumps_left = JUMPS_BETWEEN_PAUSES;
        while jumps_left > 1 {
            jumps_left -= 1;
            let top = self.frames.last_mut().expect("the thread is running");
            let mut cx = Context {
                code,
                frame: &mut self.registers[top.base..],
                allocas: &mut self.allocas,
                machine,
                output,
            };
            let (next, exit) =
                execute(&functions[top.function], top.next, &mut jumps_left, &mut cx);
            top.next = next;
            match exit? {
                Exit::Call(call) => self.call(functions, call)?,
                Exit::Return(values) => {
                    self.leave(functions, values, machine);
                    if self.frames.is_empty() {
                        return Ok(Stop::Ended);
                    }
                }
                Exit::Stop(stop) => return Ok(stop),
            }
        }
        Ok(Stop::Paused)
    }

    fn call(&mut self, functions: &[Function], call: &Call) -> Outcome {
        let caller = self.top().base;
        let base = self.registers.len();
        // Numbers start at 1, so that a poison value names no function.
        let function = (self.registers[caller + call.callee.number()] as usize).wrapping_sub(1);
        let callee = functions
            .get(function)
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
            allocas: self.allocas.len(),
        });
        Ok(())
    }

    fn leave(&mut self, functions: &[Function], values: &[Reg], machine: &mut Machine) {
        let callee = self.frames.pop().expect("the thread is running");
        machine.free_allocas(&mut self.allocas, callee.allocas);
        let Some(caller) = self.frames.last() else {
            let end = self.registers.len();
            for value in values {
                self.registers.push(self.registers[value.number()]);
            }
            self.registers.drain(..end);
            return;
        };
        let Instruction::Call(call) = &functions[caller.function].code[caller.next - 1] else {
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
    function: &'p Function,
    mut next: usize,
    jumps_left: &mut u32,
    cx: &mut Context,
) -> (usize, Outcome<Exit<'p>>) {
    macro_rules! jump {
        ($label:expr) => {{
            next = $label.0 as usize;
            *jumps_left -= 1;
            if *jumps_left == 0 {
                return (next, Ok(Exit::Stop(Stop::Paused)));
            }
        }};
    }
    // For a profile. It follows each instruction that may have moved data.
    macro_rules! blame_transfers {
        () => {
            if cx.machine.has_unblamed_transfers() {
                cx.machine.blame(cx.code, function.origins[next - 1]);
            }
        };
    }
    let code = &function.code[..];
    let failure = loop {
        let instruction = &code[next];
        next += 1;
        match *instruction {
            Instruction::Eval {
                evaluator,
                result,
                operands: [a, b, c],
            } => match evaluator.apply(cx.frame[a], cx.frame[b], cx.frame[c]) {
                Some(bits) => cx.frame[result] = bits,
                None => break undefined_division(cx.frame[b]),
            },
            Instruction::Move { to, from } => cx.frame[to] = cx.frame[from],
            Instruction::Load(result, ref access) => match load(cx, access) {
                Some(bits) => cx.frame[result] = bits,
                None => {
                    if let Err(failure) = access_slowly(cx, access, result, false) {
                        break failure;
                    }
                    blame_transfers!();
                }
            },
            Instruction::Store(value, ref access) => {
                if store(cx, access, value).is_none() {
                    if let Err(failure) = access_slowly(cx, access, value, true) {
                        break failure;
                    }
                    blame_transfers!();
                }
            }
            Instruction::Step(ref step) => {
                if let Err(failure) = cx.step(step) {
                    break failure;
                }
                blame_transfers!();
                // These may move or wait for any amount of data.
                if let Step::Launch { .. } | Step::Copy { .. } | Step::Data(..) = **step {
                    return (next, Ok(Exit::Stop(Stop::Paused)));
                }
            }
            Instruction::Jump(label) => jump!(label),
            Instruction::JumpIfZero(condition, label) => {
                if cx.frame[condition] == 0 {
                    jump!(label);
                }
            }
            Instruction::Repeat {
                remaining,
                variable,
                step,
                mask,
                body,
            } => {
                cx.frame[remaining] = cx.frame[remaining].wrapping_sub(1);
                if cx.frame[remaining] != 0 {
                    cx.frame[variable] = cx.frame[variable].wrapping_add(cx.frame[step]) & mask;
                    jump!(body);
                }
            }
            Instruction::Call(ref call) => return (next, Ok(Exit::Call(call))),
            Instruction::Return(ref values) => return (next, Ok(Exit::Return(values))),
            Instruction::Trap(number) => return (next, Ok(Exit::Stop(Stop::Trapped(number)))),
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
        if cx.frame[index] >= size as u64 {
            return None;
        }
        element = element.wrapping_add(cx.frame[index].wrapping_mul(stride as u64));
    }
    let at = (memref.base as u64).wrapping_add(element.wrapping_mul(access.bytes.into()));
    Some((memref.buffer, at))
}

#[inline(always)]
fn load(cx: &Context, access: &ScalarAccess) -> Option<u64> {
    let (buffer, at) = locate(cx, access)?;
    let memory = &cx.machine.memory;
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
    let bits = cx.frame[value];
    let memory = &mut cx.machine.memory;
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
        let indices = &access.indices.map(|index| cx.frame[index] as i64)[..memref.sizes.len()];
        return Err(out_of_bounds(indices, memref.sizes));
    };
    let element = Element {
        lanes: 1,
        lane_bits: 8 * u32::from(access.bytes),
    };
    cx.transfer((buffer, at), element, value, is_store)
}
