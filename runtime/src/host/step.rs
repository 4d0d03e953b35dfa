//! Runs a [`Step`]. The longer ones have files of their own.

use std::io::Write;
use std::time::SystemTime;

use gangplank_abi::host::{Bounds, Element, HostCode, Lifetime, Reg, Registers, Step, get_all};

use super::memref::{Descriptor, MemRef, out_of_bounds};
use super::{Machine, Outcome, complex, data, launch, text, views};
use crate::format;
use crate::memory::BufferId;

/// What a running instruction can reach.
pub(super) struct Context<'a> {
    pub code: &'a HostCode,
    pub frame: &'a mut [u64],
    pub allocas: &'a mut Vec<BufferId>,
    pub machine: &'a mut Machine,
    pub output: &'a mut dyn Write,
}

impl Context<'_> {
    pub fn memref(&self, descriptor: Registers) -> MemRef {
        MemRef::load(&self.frame[descriptor])
    }

    /// Loads or stores the element whose first register is `value`.
    pub fn transfer(
        &mut self,
        (buffer, at): (BufferId, u64),
        element: Element,
        value: Reg,
        is_store: bool,
    ) -> Outcome {
        let words = &mut self.frame[value.run(element.lanes as usize)];
        let memory = &mut self.machine.memory;
        if is_store {
            element.encode_into(words, memory.modify(buffer, at, element.bytes())?);
        } else {
            element.decode_into(memory.read(buffer, at, element.bytes())?, words);
        }
        Ok(())
    }

    pub fn step(&mut self, step: &Step) -> Outcome {
        let Self { frame, machine, .. } = self;
        match *step {
            Step::Fail(ref message) => {
                let message = text::render(message, frame);
                return Err(String::from_utf8_lossy(&message).into_owned().into());
            }
            Step::CountTrips {
                bounds,
                is_unsigned,
                count,
            } => frame[count] = count_trips(bounds, is_unsigned, frame)?,
            Step::MoveIndexed {
                whole,
                part,
                at,
                is_insert,
            } => {
                let at = frame[at];
                if at.saturating_add(part.count.into()) <= whole.count.into() {
                    let inner = whole.first.at(at as usize).run(part.count as usize);
                    let [from, to] = if is_insert {
                        [part, inner]
                    } else {
                        [inner, part]
                    };
                    frame.copy_within(from.range(), to.first.number());
                }
            }
            Step::Complex {
                function,
                operands,
                result,
            } => {
                let [z, w] = operands.map(|pair| pair.map(|reg| f64::from_bits(frame[reg])));
                for (reg, part) in result.into_iter().zip(complex::apply(function, z, w)) {
                    frame[reg] = part.to_bits();
                }
            }

            Step::Allocate {
                ref shape,
                lifetime,
                memref,
            } => {
                let new = machine.allocate(shape, frame, lifetime)?;
                if lifetime == Lifetime::Alloca {
                    self.allocas.push(new.buffer);
                } else {
                    machine.heap.insert(new.buffer);
                }
                new.store(&mut frame[memref])?;
            }
            Step::Free(memref) => machine.free(Descriptor::of(&frame[memref]).buffer)?,
            Step::CountAllocas(count) => frame[count] = self.allocas.len() as u64,
            Step::FreeAllocas(keep) => machine.free_allocas(self.allocas, frame[keep] as usize),
            Step::Global {
                number,
                ref shape,
                memref,
            } => machine
                .global(number, shape, frame)?
                .store(&mut frame[memref])?,
            Step::Access {
                memref,
                element,
                ref indices,
                value,
                is_store,
                crosses_rows,
            } => {
                let indices = get_all(indices, frame);
                let memref = self.memref(memref);
                let at = locate_element(&memref, &indices, element, crosses_rows)?;
                self.transfer((memref.buffer, at), element, value, is_store)?;
            }
            Step::Copy {
                from,
                to,
                element_bytes,
            } => {
                let [from, to] = [from, to].map(|it| MemRef::load(&frame[it]));
                from.copy_to(&to, element_bytes, &mut machine.memory)?;
            }
            Step::Fill {
                memref,
                element,
                value,
            } => {
                let bytes = element.to_bytes(&frame[value.run(element.lanes as usize)]);
                MemRef::load(&frame[memref]).fill(&bytes, &mut machine.memory)?;
            }
            Step::Address(memref, address) => {
                let Descriptor { buffer, base, .. } = Descriptor::of(&frame[memref]);
                // A descriptor that was never written may name any buffer.
                let start = machine.memory.size(buffer).map_or(0, |_| buffer.address());
                address.set(frame, base.wrapping_add_unsigned(start));
            }
            Step::Overlap(sides, result) => {
                let [a, b] = sides.map(|(memref, bytes)| {
                    let memref = MemRef::load(&frame[memref]);
                    memref.span(bytes).map(|span| (memref.buffer, span))
                });
                let [(a_buffer, a), (b_buffer, b)] = [a?, b?];
                let meet = a.start.max(b.start) < a.end.min(b.end);
                frame[result] = (a_buffer == b_buffer && meet).into();
            }

            Step::CheckType {
                memref,
                ref ty,
                ref text,
            } => views::check_type(&self.memref(memref), ty, text)?,
            Step::CheckView(memref, element_bytes) => {
                let view = MemRef::load(&frame[memref]);
                views::check_sizes(&view)?;
                if let Some(bytes) = element_bytes {
                    view.check_span(bytes, &machine.memory)?;
                }
            }
            Step::Reshape {
                source,
                ref how,
                result,
            } => {
                let view = views::reshape(self, source, how, result)?;
                views::check_sizes(&view)?;
                view.store(&mut self.frame[result])?;
            }

            Step::Launch {
                offload,
                ref arguments,
                ref results,
            } => launch::launch(self, offload, arguments, results)?,
            Step::Data(directive, ref clauses) => {
                let evaluated = data::evaluate_clauses(clauses, frame, machine)?;
                let Machine { data, memory, .. } = machine;
                data::apply_directive(directive, clauses, &evaluated, frame, data, memory)?;
            }
            Step::DeviceView(ref clause, view) => {
                data::device_view(clause, frame, machine)?.store(&mut frame[view])?;
            }

            Step::Print(ref pieces) => {
                let text = text::render(pieces, frame);
                self.print(text)?;
            }
            Step::Printf(ref format, ref numbers) => {
                let numbers = numbers.iter().map(|&number| text::read(number, frame));
                let text = format::printf(format, numbers)?;
                self.print(text)?;
            }
            Step::PrintMemRef {
                memref,
                is_ranked,
                element,
                value,
                ref text,
            } => self.print_memref(memref, is_ranked, (element, value), text.as_deref())?,
            Step::PrintFlops(flops) => {
                machine.memory.wait()?;
                let billions = f64::from_bits(frame[flops]) / 1e9;
                let line = writeln!(std::io::stderr(), "{billions:.6} GFLOPS");
                line.map_err(|error| error.to_string())?;
            }
            Step::HasLoopCap(result) => {
                let device = machine.memory.device();
                let cap = device.and_then(|device| device.target().device.loop_cap);
                frame[result] = cap.is_some().into();
            }
            Step::Clock(time) => {
                // It waits first, so that a clock around launches measures them.
                machine.memory.wait()?;
                let now = SystemTime::UNIX_EPOCH.elapsed();
                frame[time] = now.map_or(0, |now| now.as_nanos() as u64);
            }
        }
        Ok(())
    }
}

/// The byte at which a [`Step::Access`] finds its element.
pub fn locate_element(
    memref: &MemRef,
    indices: &[i64],
    element: Element,
    crosses_rows: bool,
) -> Outcome<u64> {
    let at = memref.byte_at(indices, element.bytes());
    let is_inside = if crosses_rows {
        memref.span(element.bytes())?.contains(&(at as i64))
    } else {
        let mut dimensions = indices.iter().zip(&memref.sizes);
        dimensions.all(|(index, &size)| (0..size).contains(index))
    };
    if is_inside {
        Ok(at)
    } else {
        Err(out_of_bounds(indices, &memref.sizes))
    }
}

fn count_trips(bounds: Bounds, is_unsigned: bool, frame: &[u64]) -> Outcome<u64> {
    let [lower, upper, step] = [bounds.lower, bounds.upper, bounds.step].map(|int| {
        if is_unsigned {
            i128::from(frame[int.reg])
        } else {
            i128::from(int.get(frame))
        }
    });
    match upper - lower {
        ..=0 => Ok(0),
        _ if step <= 0 => Err(format!("the step of a loop must be positive, but is {step}").into()),
        distance if step == 1 => Ok(distance as u64),
        distance => Ok((distance as u64).div_ceil(step as u64)),
    }
}
