//! How accesses reach the checker and the traffic counter. Code that is compiled for neither has no
//! probes.

use std::ops::Range;

use gangplank_abi::host::{Element, Reg, positions};
use gangplank_frontend::{Loc, Op};
use gangplank_runtime::raw::BufferId;
use gangplank_runtime::raw::host::Outcome;

use crate::MemRef;
use crate::check::mistakes::{Task, Touch};
use crate::check::traffic::SiteId;
use crate::check::variable::Variable;
use crate::check::{Kind, Space};
use crate::context::Context;
use crate::position::Dims;

pub enum Probe {
    Check {
        loc: Loc,
        kind: Kind,
        /// For either half of a copy of a variable: its load.
        copy: Option<Op>,
        variable: Option<Variable>,
        /// Whether it is a store that has been reported for a clause that Gangplank supplies.
        lacks_clause: bool,
    },
    Count {
        site: SiteId,
        /// The registers that count the iterations of the loops around it.
        iterations: Box<[Reg]>,
    },
}

/// One element that is about to be loaded or stored.
pub struct Transfer<'a> {
    pub buffer: BufferId,
    pub at: u64,
    pub element: Element,
    pub indices: &'a [i64],
    /// The first register of its value.
    pub value: Reg,
    /// Its number among the elements that the op moves.
    pub part: usize,
}

impl Probe {
    /// Refuses an access from Fortran that is out of bounds, in the terms of the source.
    pub fn check_bounds(
        &self,
        cx: &Context,
        memref: &MemRef,
        indices: &[i64],
        bytes: u64,
    ) -> Outcome {
        let (
            Self::Check {
                loc,
                variable: Some(variable),
                ..
            },
            Some(checker),
        ) = (self, &cx.world.checker)
        else {
            return Ok(());
        };
        let at = memref.byte_at(indices, bytes);
        let size = cx.world.machine.memory.size(memref.buffer)?;
        let mut dimensions = indices.iter().zip(&memref.sizes);
        let problem = if !dimensions.all(|(index, &size)| (0..size).contains(index)) {
            "out of bounds"
        } else if at.checked_add(bytes).is_none_or(|end| end > size) {
            "outside the section that is on the device"
        } else {
            return Ok(());
        };
        let element = checker.element(&Touch {
            loc: *loc,
            buffer: memref.buffer,
            bytes: at..at.wrapping_add(bytes),
            indices: Some(indices),
            variable: Some(variable),
        });
        Err(format!("{element} is {problem}").into())
    }

    /// Fails as the transfer would.
    pub fn observe(&self, cx: &mut Context, transfer: &Transfer) -> Outcome {
        let &Transfer {
            buffer,
            at,
            element,
            ..
        } = transfer;
        let world = &mut *cx.world;
        let old = world.machine.memory.read(buffer, at, element.bytes())?;
        let bytes = at..at + element.bytes();
        match (self, &mut world.checker, &mut world.traffic) {
            (
                &Self::Check {
                    loc,
                    kind,
                    copy,
                    ref variable,
                    lacks_clause,
                },
                Some(checker),
                _,
            ) => {
                let strand = &cx.local.strand;
                let touch = &Touch {
                    loc,
                    buffer,
                    bytes,
                    indices: Some(transfer.indices),
                    variable: variable.as_ref(),
                };
                let is_silent = || element.holds(old, &cx.frame[transfer.value.number()..]);
                match (kind, copy) {
                    (Kind::Read, None) => checker.read(strand, touch),
                    (Kind::Read, Some(load)) => checker.pick_up(strand, touch, load),
                    (Kind::Write, _) if lacks_clause => checker.make_current(touch),
                    (Kind::Write, _) => {
                        checker.write(strand, touch, is_silent());
                        if let Some(load) = copy {
                            checker.put_down(touch, load);
                        }
                    }
                    (Kind::AtomicRead, _) => checker.inspect(strand, touch),
                    (Kind::AtomicWrite, _) => checker.update(strand, touch, is_silent()),
                }
            }
            (Self::Count { site, iterations }, _, Some(traffic))
                if cx.local.position.forked != Dims::NONE =>
            {
                let iterations = iterations.iter().map(|reg| cx.frame[reg.number()]);
                let position = &cx.local.position;
                traffic.add(*site, iterations, position, transfer.part, buffer, bytes);
            }
            _ => {}
        }
        Ok(())
    }
}

/// The ops on whole memrefs. Beside what they do anyway, asking for an observer costs nothing.
impl Context<'_> {
    pub fn observe_allocation(
        &mut self,
        buffer: BufferId,
        loc: Loc,
        space: Space,
        is_filled: bool,
    ) {
        if let Some(checker) = &mut self.world.checker {
            let is_hosts = space == Space::Private && self.local.strand.task == Task::ROOT;
            let space = if is_hosts { Space::Global } else { space };
            checker.allocated(buffer, loc, space, is_filled);
        }
        if let Some(traffic) = &mut self.world.traffic {
            let is_hosts = self.local.position.forked == Dims::NONE;
            traffic.allocated(buffer, if is_hosts { Space::Global } else { space });
        }
    }

    /// Before `from` is copied to `to`.
    pub fn observe_copy(
        &mut self,
        loc: Loc,
        from: &MemRef,
        to: &MemRef,
        element_bytes: u64,
    ) -> Outcome {
        let Some(checker) = &mut self.world.checker else {
            return Ok(());
        };
        let memory = &mut self.world.machine.memory;
        from.check_copy(to, element_bytes, memory)?;
        let outer = from.outer_rank().max(to.outer_rank());
        for (source, target) in runs(from, outer, element_bytes).zip(runs(to, outer, element_bytes))
        {
            let length = source.end - source.start;
            let new = memory.read(from.buffer, source.start, length)?.to_vec();
            let is_silent = memory.read(to.buffer, target.start, length)? == new;
            let source = run_of(loc, from, source);
            let target = run_of(loc, to, target);
            checker.copy(&self.local.strand, &source, &target, is_silent);
        }
        Ok(())
    }

    /// Before `memref` is filled with `element`.
    pub fn observe_fill(&mut self, loc: Loc, memref: &MemRef, element: &[u8]) -> Outcome {
        let Some(checker) = &mut self.world.checker else {
            return Ok(());
        };
        let memory = &mut self.world.machine.memory;
        memref.check_span(element.len() as u64, memory)?;
        for bytes in runs(memref, memref.outer_rank(), element.len() as u64) {
            let old = memory.read(memref.buffer, bytes.start, bytes.end - bytes.start)?;
            let is_silent = old.chunks(element.len()).all(|old| old == element);
            checker.write(&self.local.strand, &run_of(loc, memref, bytes), is_silent);
        }
        Ok(())
    }
}

/// The bytes of each position in the first `outer` dimensions, after which `memref` is contiguous.
fn runs(memref: &MemRef, outer: usize, element_bytes: u64) -> impl Iterator<Item = Range<u64>> {
    let length = memref.runs(outer, element_bytes).0;
    let starts = positions(&memref.sizes[..outer])
        .map(move |position| memref.byte_at(&position, element_bytes));
    starts
        .take_while(move |_| length != 0)
        .map(move |start| start..start + length)
}

fn run_of(loc: Loc, memref: &MemRef, bytes: Range<u64>) -> Touch<'static> {
    Touch {
        loc,
        buffer: memref.buffer,
        bytes,
        indices: memref.sizes.is_empty().then_some(&[]),
        variable: None,
    }
}
