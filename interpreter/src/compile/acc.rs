//! The `acc` dialect: compute regions, and the data ops around them.
//!
//! A data op acts where it stands. The construct that lists it only runs its region.

use std::ops::Range;

use gangplank_frontend::dialects::acc;
use gangplank_frontend::enums::{DataClause, DataModifiers, ParDim};
use gangplank_frontend::{Op, Value};
use gangplank_runtime::{BufferId, Count, DeviceAddress, Entry, Error, Exit, Place};

use super::Compiler;
use super::control;
use super::gpu::checked_width;
use crate::MemRef;
use crate::code::Slot;
use crate::context::{Context, Dims, Failure, Int, Outcome, PerDim};

/// The width of a dimension that the program leaves open: several units, but few.
const OPEN_WIDTHS: PerDim = [4, 2, 2, 3, 2, 2];

/// The part of a host memref that a data op names.
struct Section {
    variable: Slot,
    element_bytes: u64,
    /// From the innermost dimension outwards; none for the whole variable.
    bounds: Vec<SectionBounds>,
    name: Option<String>,
}

struct SectionBounds {
    lower: Option<Int>,
    /// Inclusive.
    upper: Option<Int>,
    extent: Option<Int>,
}

impl Section {
    fn host_range(&self, cx: &Context) -> Outcome<Range<u64>> {
        let mut part = cx.memref(self.variable);
        for (bounds, dimension) in self.bounds.iter().zip((0..part.sizes.len()).rev()) {
            let (lower, size) = (bounds.lower.map_or(0, |lower| lower.get(cx)), part.sizes[dimension]);
            let to_upper = bounds.upper.map(|upper| upper.get(cx).saturating_sub(lower).saturating_add(1));
            let extent = to_upper.or(bounds.extent.map(|extent| extent.get(cx))).unwrap_or(size).max(0);
            if lower < 0 || lower.saturating_add(extent) > size {
                return Err(
                    format!("a section of {extent} elements from {lower} is outside a dimension of {size}").into()
                );
            }
            part.offset = part.offset.wrapping_add(lower.wrapping_mul(part.strides[dimension]));
            part.sizes[dimension] = extent;
        }
        part.check_span(self.element_bytes, &cx.world.memory)?;
        let (span, address) = (part.span(self.element_bytes)?, part.buffer.address());
        Ok(address.wrapping_add_signed(span.start)..address.wrapping_add_signed(span.end))
    }

    /// The variable as the device sees it, if `host` starts at `address` there.
    fn on_device(&self, cx: &Context, host: &Range<u64>, address: DeviceAddress<BufferId>) -> MemRef {
        let variable = cx.memref(self.variable);
        let shift = address.offset.wrapping_sub(host.start.wrapping_sub(variable.buffer.address()));
        MemRef { buffer: address.allocation, base: variable.base.wrapping_add_unsigned(shift), ..variable }
    }

    fn explain(&self, error: Error) -> Failure {
        match &self.name {
            Some(name) if !matches!(error, Error::Fault(_)) => format!("`{name}`: {error}").into(),
            _ => error.into(),
        }
    }
}

impl Compiler<'_, '_> {
    pub fn acc(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        match ir.kind(op) {
            acc::BOUNDS | acc::WAIT => Ok(()),
            acc::PAR_WIDTH => {
                let result = self.result(op).reg;
                match self.optional_operand(op, "launchArg") {
                    Some(width) => self.copy(result, width.reg),
                    None => {
                        self.set(result, Dims::number(self.get(op, "par_dim")).map_or(1, |dim| OPEN_WIDTHS[dim].into()))
                    }
                }
                Ok(())
            }
            acc::COMPUTE_REGION => self.compute_region(op),
            acc::KERNEL_ENVIRONMENT | acc::DATA | acc::ENTER_DATA | acc::EXIT_DATA | acc::UPDATE => {
                ir.regions(op).for_each(|region| self.region(region, control::Exit::Yield(&[])));
                Ok(())
            }
            acc::COPYIN | acc::CREATE | acc::PRESENT | acc::NOCREATE | acc::GETDEVICEPTR | acc::UPDATE_DEVICE => {
                self.data_entry(op)
            }
            acc::COPYOUT | acc::DELETE | acc::UPDATE_HOST => self.data_exit(op),
            _ => Err(self.unsupported(op)),
        }
    }

    fn compute_region(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        if self.executable.is_some() {
            return Err("a compute region is left in the host program, outside any offload".into());
        }
        let dim_of = |width: Value| Dims::number(ir.get::<ParDim>(ir.defined_by(width, acc::PAR_WIDTH)?, "par_dim")?);
        let widths: Vec<_> = ir
            .operand_group(op, "launchArgs")
            .iter()
            .filter_map(|&width| Some((dim_of(width)?, self.int(width))))
            .collect();
        self.step(move |cx| {
            cx.world.widths = OPEN_WIDTHS;
            cx.world.launches += 1;
            widths
                .iter()
                .try_for_each(|&(dim, width)| checked_width(width, cx).map(|width| cx.world.widths[dim] = width))
        });
        let (operands, results) = (self.operands(op), self.results(op));
        self.alloca_scope(op, |this| this.inline(ir.region(op, 0), &operands, &results));
        Ok(())
    }

    fn section(&mut self, entry: Op) -> Outcome<Section> {
        let (ir, variable) = (self.ir, self.operand(entry, "var"));
        if !variable.ty.is_memref() || self.result(entry).width != variable.width {
            return Err(format!("a data clause cannot map a `{}`; it takes a memref", variable.ty).into());
        }
        let is_conditional = |user| {
            matches!(ir.kind(user), acc::DATA | acc::ENTER_DATA | acc::EXIT_DATA | acc::UPDATE)
                && !ir.operand_group(user, "ifCond").is_empty()
        };
        if ir.users(ir.result(entry)).any(is_conditional) {
            return Err("a data clause of a directive with an `if` clause cannot be run".into());
        }
        let bounds = ir.operand_group(entry, "bounds").iter().map(|&value| {
            let op = ir.defined_by(value, acc::BOUNDS).ok_or("bounds must come straight from an `acc.bounds`")?;
            let [lower, upper, extent] =
                ["lowerbound", "upperbound", "extent"].map(|name| self.int_operands(op, name).pop());
            Ok(SectionBounds { lower, upper, extent })
        });
        let bounds = bounds.collect::<Outcome<_>>()?;
        let name = ir.attr(entry, "name").and_then(|name| name.as_str()).map(str::to_owned);
        Ok(Section { variable, element_bytes: self.element(variable).bytes(), bounds, name })
    }

    fn count(&self, op: Op) -> Count {
        if self.ir.get::<i64>(op, "structured") == Some(0) { Count::Dynamic } else { Count::Structured }
    }

    fn has_modifier(&self, op: Op, modifier: DataModifiers) -> bool {
        self.ir.get::<DataModifiers>(op, "modifiers").is_some_and(|modifiers| modifiers.contains(modifier))
    }

    /// Whether a directive that lists the result of `entry` has the unit attribute `name`.
    fn is_listed_with(&self, entry: Op, name: &str) -> bool {
        self.ir.users(self.ir.result(entry)).any(|user| self.ir.attr(user, name).is_some())
    }

    fn data_entry(&mut self, op: Op) -> Outcome {
        let (kind, section, result, count) = (self.ir.kind(op), self.section(op)?, self.result(op), self.count(op));
        let zeroes = self.has_modifier(op, DataModifiers::ZERO)
            || matches!(self.ir.get(op, "dataClause"), Some(DataClause::CreateZero | DataClause::CopyoutZero));
        let entry = match kind {
            acc::COPYIN => Some(Entry::CopyIn),
            acc::CREATE => Some(if zeroes { Entry::CreateZeroed } else { Entry::Create }),
            acc::PRESENT | acc::NOCREATE => Some(Entry::Present),
            _ => None,
        };
        let may_be_absent = matches!(kind, acc::NOCREATE | acc::GETDEVICEPTR) || self.is_listed_with(op, "ifPresent");
        let updates = kind == acc::UPDATE_DEVICE || self.has_modifier(op, DataModifiers::ALWAYS_IN);
        self.step(move |cx| {
            let host = section.host_range(cx)?;
            let (data, memory) = (&mut cx.world.data, &mut cx.world.memory);
            let mut act = || {
                let found = data.find(&host)?;
                if found.is_none() && may_be_absent {
                    return Ok(None);
                }
                if updates && (found.is_some() || entry.is_none()) {
                    data.update(memory, host.clone(), Place::Device)?;
                }
                entry.map_or(Ok(found), |entry| data.enter(memory, host.clone(), entry, count).map(Some))
            };
            let address = act().map_err(|error| section.explain(error))?;
            let memref =
                address.map_or_else(|| cx.memref(section.variable), |address| section.on_device(cx, &host, address));
            cx.set_memref(result, &memref)
        });
        Ok(())
    }

    fn data_exit(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        let entry = ir.defining_op(ir.named_operand(op, "accVar")).filter(|&entry| ir.attr(entry, "varType").is_some());
        let entry = entry.ok_or("the device pointer must come straight from a data entry op")?;
        let (kind, section, count) = (ir.kind(op), self.section(entry)?, self.count(op));
        let updates = kind == acc::UPDATE_HOST || self.has_modifier(op, DataModifiers::ALWAYS_OUT);
        let must_be_present = kind == acc::UPDATE_HOST && !self.is_listed_with(entry, "ifPresent");
        let exit =
            Exit { copy_out: kind == acc::COPYOUT && !updates, finalize: self.is_listed_with(entry, "finalize") };
        self.step(move |cx| {
            let host = section.host_range(cx)?;
            let (data, memory) = (&mut cx.world.data, &mut cx.world.memory);
            let mut act = || {
                if updates && (must_be_present || data.find(&host)?.is_some()) {
                    data.update(memory, host.clone(), Place::Host)?;
                }
                if kind == acc::UPDATE_HOST { Ok(()) } else { data.exit(memory, host.clone(), exit, count) }
            };
            act().map_err(|error| section.explain(error))
        });
        Ok(())
    }
}
