//! The data clauses of OpenACC and OpenMP, which act on the machine's data environment.

use gangplank_abi::DataActions;
use gangplank_abi::host::{DataClause, Directive};
use smallvec::SmallVec;

use super::views::check_sizes;
use super::{Failure, Machine, MemRef, Outcome};
use crate::data::{Clause, ClauseError, DataEnvironment, DeviceMemory};
use crate::error::Error;
use crate::memory::{BufferId, Memory, Place};
use crate::section::Section;

/// The section of memory that each clause names.
pub fn evaluate_clauses(
    clauses: &[DataClause],
    frame: &[u64],
    machine: &mut Machine,
) -> Outcome<SmallVec<[Clause; 8]>> {
    let evaluate = |clause| Reader { clause, frame }.evaluate(machine);
    clauses.iter().map(evaluate).collect()
}

/// `evaluated` is what [`evaluate_clauses`] gave. The checker passes a `memory` that it watches.
pub fn apply_directive(
    directive: Directive,
    clauses: &[DataClause],
    evaluated: &[Clause],
    frame: &[u64],
    data: &mut DataEnvironment<BufferId>,
    memory: &mut impl DeviceMemory<Allocation = BufferId>,
) -> Outcome {
    let outcome = match directive {
        Directive::Enter => data.enter(memory, evaluated),
        Directive::Exit => data.exit(memory, evaluated),
        Directive::Update => data.update(memory, evaluated),
    };
    outcome.map_err(|ClauseError { clause, error }| {
        let clause = &clauses[clause];
        Reader { clause, frame }.blame(error.into())
    })
}

/// The clause's variable as the device sees it.
pub(super) fn device_view(
    clause: &DataClause,
    frame: &[u64],
    machine: &mut Machine,
) -> Outcome<MemRef> {
    Reader { clause, frame }.view(machine)
}

/// A clause, with the frame that its variable and its bounds are in.
struct Reader<'a> {
    clause: &'a DataClause,
    frame: &'a [u64],
}

impl Reader<'_> {
    fn variable(&self) -> MemRef {
        MemRef::load(&self.frame[self.clause.variable])
    }

    /// A variable that is device memory already is its own copy, so its section is empty.
    fn evaluate(&self, machine: &mut Machine) -> Outcome<Clause> {
        self.forget_predecessor(machine)
            .map_err(|failure| self.blame(failure))?;
        let section = || {
            let variable = self.variable();
            match machine.memory.place(variable.buffer)? {
                Place::Device => Ok(Section::contiguous(0..0)),
                Place::Host => self.section(&machine.memory, &self.narrow(variable)?),
            }
        };
        Ok(Clause {
            section: section().map_err(|failure| self.blame(failure))?,
            actions: self.clause.actions,
        })
    }

    /// A buffer that was freed while it was mapped must not lend its copy to the next one at its
    /// address.
    fn forget_predecessor(&self, machine: &mut Machine) -> Outcome {
        let buffer = self.variable().buffer;
        machine.memory.size(buffer)?;
        let previous = machine.named_buffers.insert(buffer.address(), buffer);
        if previous.is_some_and(|previous| previous != buffer) {
            machine.unmap(buffer)?;
        }
        Ok(())
    }

    fn narrow(&self, mut part: MemRef) -> Outcome<MemRef> {
        let sizes = part.sizes.clone();
        for (bounds, dimension) in self.clause.bounds.iter().rev().zip((0..sizes.len()).rev()) {
            let [first, extent, step] = bounds.map(|bound| bound.get(self.frame));
            let last = extent
                .saturating_sub(1)
                .saturating_mul(step)
                .saturating_add(first);
            let is_inside = |index| (0..sizes[dimension]).contains(&index);
            if extent > 0 && !(is_inside(first) && is_inside(last)) {
                let message =
                    format!("the section is outside the variable, whose sizes are {sizes:?}");
                return Err(message.into());
            }
            let stride = part.strides[dimension];
            part.offset = part.offset.wrapping_add(first.wrapping_mul(stride));
            part.strides[dimension] = stride.wrapping_mul(step);
            part.sizes[dimension] = extent.max(0);
        }
        Ok(part)
    }

    fn section(&self, memory: &Memory, part: &MemRef) -> Outcome<Section> {
        check_sizes(part)?;
        part.check_span(self.clause.element_bytes, memory)?;
        let offset = part.byte_at(&[], self.clause.element_bytes);
        let first = part.buffer.address().wrapping_add(offset);
        let in_bytes = |(&size, stride): (&i64, &i64)| {
            (
                size as u64,
                stride.wrapping_mul(self.clause.element_bytes as i64),
            )
        };
        let dimensions = part.sizes.iter().zip(&part.strides).map(in_bytes);
        Ok(Section::strided(
            first,
            self.clause.element_bytes,
            dimensions,
        ))
    }

    fn view(&self, machine: &mut Machine) -> Outcome<MemRef> {
        let variable = self.variable();
        let clause = self.evaluate(machine)?;
        let data = &machine.data;
        let mut mapping = data
            .find(&clause)
            .map_err(|error| self.blame(error.into()))?;
        // An empty section stands for whatever is present of its variable.
        if clause.section.span().is_empty() && machine.memory.place(variable.buffer)? == Place::Host
        {
            let whole = Clause {
                section: self.section(&machine.memory, &variable)?,
                actions: DataActions::PARTIAL,
            };
            let start = clause.section.span().start;
            let at_start = Clause {
                section: Section::contiguous(start..start.saturating_add(1)),
                ..whole
            };
            mapping = [at_start, whole]
                .iter()
                .find_map(|clause| data.find(clause).ok()?);
        }
        let Some(origin) = mapping.map(|mapping| mapping.translate(variable.buffer.address()))
        else {
            return Ok(variable);
        };
        Ok(MemRef {
            buffer: origin.allocation,
            base: variable.base.wrapping_add_unsigned(origin.offset),
            ..variable
        })
    }

    /// Names the variable and its bounds as C does, with a first index and a length.
    fn blame(&self, failure: Failure) -> Failure {
        let problem = match failure {
            Failure::Message(message) => message,
            Failure::Runtime(error) if !matches!(*error, Error::Fault(_)) => error.to_string(),
            other => return other,
        };
        let sizes = self.variable().sizes;
        let whole = sizes[..sizes.len().saturating_sub(self.clause.bounds.len())]
            .iter()
            .map(|&size| [0, size, 1]);
        let mut bounds = String::new();
        let given = self
            .clause
            .bounds
            .iter()
            .map(|it| it.map(|bound| bound.get(self.frame)));
        for [first, extent, step] in whole.chain(given) {
            bounds += &match step {
                1 => format!("[{first}:{extent}]"),
                _ => format!("[{first}:{extent}:{step}]"),
            };
        }
        let variable = match &self.clause.name {
            // A front end may have put the bounds in the name, as they were written.
            Ok(name) => format!(
                "`{}{bounds}`",
                name.split(['[', '(']).next().unwrap_or(name)
            ),
            Err(ty) => format!("`{bounds}` of this `{ty}`"),
        };
        Failure::At(self.clause.origin, format!("{variable}: {problem}").into())
    }
}
