//! Launching the offloads of a compiled program.

mod arguments;
mod kernel;
mod module;
mod paging;
mod pipeline;
mod placement;
mod recording;
mod units;
mod validate;
mod view;
mod work;

use std::sync::Arc;

use gangplank_abi::bundle::Units;
use gangplank_abi::{
    ArgumentType, Check, Discard, Dispatch, Expr, Offload, Operand, Program, Target,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::arguments::Argument;
use self::arguments::{Arguments, Storage};
use self::kernel::{Launch, LoadedKernel, Workspace};
pub(crate) use self::module::specialize;
use self::placement::Limits;
pub use self::recording::{Numbers, Recording};
pub use self::view::View;
use crate::device::{BufferRange, Device, Route};
use crate::error::{Error, KernelFault, Result, check_limit};
use crate::memory::{Memory, padded};

/// Of all the scratch buffers of one launch.
const MAX_SCRATCH_BYTES: u64 = 4 << 30;

/// An offload's place in [`Program::offloads`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OffloadId(usize);

/// The bits of an offload's results, zero-extended.
pub type Results = SmallVec<[u64; 4]>;

/// A program that one device can run. Pipelines are created when they are first launched.
pub struct Executable {
    /// What both the program's target and the device grant.
    target: Target,
    limits: Limits,
    route: Route,
    offloads: Vec<(Arc<str>, Offload)>,
    numbers: FxHashMap<Arc<str>, OffloadId>,
    kernels: Vec<LoadedKernel>,
    /// The offloads of a bundle, of which only some may be loaded.
    units: Option<Units>,
    /// By offload, while launches are recorded.
    recordings: Option<Vec<Option<Recording>>>,
    // The rest is kept between launches only so that a launch allocates nothing.
    arguments: Arguments,
    operands: Arguments,
    scratch: Vec<BufferRange>,
    workspace: Workspace,
}

impl Executable {
    /// Refuses a program that is inconsistent, or that declares something that the device lacks.
    pub fn load(program: Program, device: &Device) -> Result<Self> {
        let mut target = program.target.intersect(device.target());
        // A bundle may lack the schedule that the device would like.
        target.device.class = program.target.device.class;
        let mut executable = Self {
            route: if target.device.through_naga {
                Route::Naga
            } else {
                Route::Passthrough
            },
            limits: Limits::new(&target, device),
            target,
            numbers: FxHashMap::default(),
            offloads: Vec::new(),
            kernels: Vec::new(),
            units: None,
            recordings: None,
            arguments: Arguments::default(),
            operands: Arguments::default(),
            scratch: Vec::new(),
            workspace: Workspace::default(),
        };
        executable.add(program, device).map(|()| executable)
    }

    fn add(&mut self, program: Program, device: &Device) -> Result<()> {
        validate::program(&program, device, self.target.device.through_naga)?;
        for mut offload in program.offloads {
            offload.shift_kernels(self.kernels.len());
            let name: Arc<str> = offload.name.as_str().into();
            self.numbers
                .insert(name.clone(), OffloadId(self.offloads.len()));
            self.offloads.push((name, offload));
        }
        let kernels = program.kernels.into_iter();
        self.kernels
            .extend(kernels.map(|kernel| LoadedKernel::new(kernel, device)));
        Ok(())
    }

    /// Has naga validate every kernel and add all its checks. The program must have been compiled
    /// for naga.
    pub(crate) fn distrust(self) -> Self {
        Self {
            route: Route::Untrusted,
            ..self
        }
    }

    pub fn offloads(&self) -> impl Iterator<Item = &Offload> {
        self.offloads.iter().map(|(_, offload)| offload)
    }

    pub fn plan(&self, offload: OffloadId) -> &Offload {
        &self.offloads[offload.0].1
    }

    /// Among those that are loaded. See [`Executable::find`].
    pub fn offload(&self, name: &str) -> Option<OffloadId> {
        self.numbers.get(name).copied()
    }

    pub fn argument_types(&self, offload: OffloadId) -> &[ArgumentType] {
        &self.offloads[offload.0].1.arguments
    }

    /// Records the offload's dispatches on the device of `memory`, which must be the one it was
    /// loaded for. It waits for them only if the offload has results.
    pub fn launch<'a>(
        &mut self,
        memory: &mut Memory,
        offload: OffloadId,
        arguments: impl IntoIterator<Item = Argument<'a>>,
    ) -> Result<Results> {
        let start = work::open_account(memory.device_mut()?);
        let mut recorded = Vec::new();
        let arguments = arguments
            .into_iter()
            .inspect(|&it| recorded.extend(self.recordings.is_some().then_some(it)));
        self.arguments
            .check(&self.offloads[offload.0].1, arguments, memory)?;
        self.record(offload, &recorded, memory)?;
        let results = self.run(memory, offload);
        // In reverse, so that the next launch gets the same buffers in the same order.
        for range in self.scratch.drain(..).rev() {
            memory.device_mut()?.release(range.buffer);
        }
        if let Some(start) = start {
            self.account_for(offload, start, memory.device_mut()?);
        }
        results
    }

    fn run(&mut self, memory: &mut Memory, id: OffloadId) -> Result<Results> {
        let (name, offload) = &self.offloads[id.0];
        let plan = Plan {
            offload,
            arguments: &self.arguments,
        };
        offload
            .checks
            .iter()
            .try_for_each(|check| plan.check(check, memory))?;
        let fallback = offload
            .fallback
            .as_ref()
            .filter(|it| plan.evaluate(&it.unless).is_none_or(|holds| holds == 0));
        let offload = fallback.map_or(offload, |fallback| &fallback.plan);
        let mut scratch_bytes = 0;
        for scratch in &offload.scratch {
            let bytes = plan.count(&scratch.length, "length of a scratch buffer")?
                * u64::from(scratch.element.bytes());
            scratch_bytes += bytes;
            check_limit(scratch_bytes, MAX_SCRATCH_BYTES, || {
                format!("the scratch memory in bytes of `{name}`")
            })?;
            self.scratch.push(
                memory
                    .device_mut()?
                    .allocate_array(padded(bytes))?
                    .range(0, bytes),
            );
        }
        for Discard {
            argument,
            condition,
        } in &offload.discards
        {
            let view = self.arguments.view(*argument as usize);
            if let Storage::Buffer(buffer) = view.storage
                && memory.may_need_upload(buffer)
                && plan.value(condition, "condition of an overwrite")? != 0
            {
                memory.forgo_upload(buffer, view.span.clone());
            }
        }
        for usual in &offload.dispatches {
            let mut drawback = fallback.map(|_| kernel::CHECKED);
            for dispatch in usual.with_substitute() {
                let Some(grid) = plan.shape(&dispatch.grid, "grid size")? else {
                    break;
                };
                let Some(block) = plan.shape(&dispatch.block, "block size")? else {
                    break;
                };
                let kernel = &mut self.kernels[dispatch.kernel as usize];
                plan.operands(
                    dispatch,
                    kernel.argument_types(),
                    &self.scratch,
                    &mut self.operands,
                )?;
                let launch = Launch {
                    offload: name,
                    drawback,
                    target: &self.target,
                    limits: &self.limits,
                    route: self.route,
                    operands: &self.operands,
                    grid,
                    block,
                };
                if let Some(variant) = kernel.choose_variant(&launch, &mut self.workspace) {
                    kernel.launch(variant, &launch, memory, &mut self.workspace)?;
                    break;
                }
                if dispatch.otherwise.is_none() {
                    return Err(kernel.refusal(&launch));
                }
                drawback = Some(kernel::UNTILED);
            }
        }
        let mut results = Results::new();
        if offload.results.is_empty() {
            memory.device_mut()?.submit_if_due()?;
        } else {
            let first_element = |&number: &u32| {
                self.scratch[number as usize]
                    .buffer
                    .range(0, offload.scratch[number as usize].element.bytes().into())
            };
            let ranges: SmallVec<[BufferRange; 4]> =
                offload.results.iter().map(first_element).collect();
            let to_bits = |bytes: &[u8]| {
                bytes
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            };
            memory
                .device_mut()?
                .read_back(&ranges, |received| results.push(to_bits(received.bytes)))?;
        }
        Ok(results)
    }
}

/// An offload's expressions, for one call.
struct Plan<'a> {
    offload: &'a Offload,
    arguments: &'a Arguments,
}

impl Plan<'_> {
    fn evaluate(&self, expr: &Expr) -> Option<i64> {
        expr.evaluate(&|input| self.arguments.input(input))
    }

    fn check(
        &self,
        Check {
            applies,
            index,
            origin,
            first,
            end,
            fault,
        }: &Check,
        memory: &Memory,
    ) -> Result<()> {
        // Such limits belong to an allocation that gets an error of its own.
        let [Some(first), Some(end)] = [first, end].map(|it| self.evaluate(it)) else {
            return Ok(());
        };
        let bound = index.evaluate_as_bound(&|input| self.arguments.input(input));
        if bound.is_some_and(|index| (first..end).contains(&index))
            || self.evaluate(applies).is_none_or(|applies| applies == 0)
        {
            return Ok(());
        }
        self.value(index, "range of a subscript")?;
        // It is defined, and so has overflowed if it is no bound.
        let index = bound.unwrap_or(i64::MAX);
        let name = &self.offload.name;
        let device = memory.device().map_or("", Device::description);
        let subscript = [index, self.evaluate(origin).unwrap_or(0), first, end];
        Err(Error::Fault(Box::new(KernelFault {
            is_before_launch: true,
            ..KernelFault::new(fault, Some(subscript), name, name, device)
        })))
    }

    fn value(&self, expr: &Expr, what: &str) -> Result<i64> {
        self.evaluate(expr).ok_or_else(|| {
            let name = &self.offload.name;
            let cause = "a loop's step, or another divisor, is 0";
            Error::Argument(format!("in `{name}`, the {what} is undefined: {cause}"))
        })
    }

    fn count(&self, expr: &Expr, what: &str) -> Result<u64> {
        self.as_count(self.value(expr, what)?, what)
    }

    fn as_count(&self, value: i64, what: &str) -> Result<u64> {
        let name = &self.offload.name;
        let count = u64::try_from(value).map_err(|_| {
            Error::Argument(format!("in `{name}`, the {what} is negative: {value}"))
        })?;
        check_limit(count, i32::MAX as u64, || {
            format!("in `{name}`, the {what}")
        })
        .map(|()| count)
    }

    /// `None` if it is empty, whatever its other sizes.
    fn shape(&self, sizes: &[Expr; 3], what: &str) -> Result<Option<[u32; 3]>> {
        let mut values = [0; 3];
        for (value, size) in values.iter_mut().zip(sizes) {
            *value = self.value(size, what)?;
            if *value == 0 {
                return Ok(None);
            }
        }
        let [x, y, z] = values.map(|value| self.as_count(value, what));
        Ok(Some([x? as u32, y? as u32, z? as u32]))
    }

    fn operands(
        &self,
        dispatch: &Dispatch,
        types: &[ArgumentType],
        scratch: &[BufferRange],
        out: &mut Arguments,
    ) -> Result<()> {
        out.clear();
        for (operand, ty) in dispatch.operands.iter().zip(types) {
            match (operand, ty) {
                (Operand::Scalar(expr), ArgumentType::Scalar(ty)) => {
                    out.push_scalar(
                        *ty,
                        self.value(expr, "value of a kernel's argument")? as u64,
                    );
                }
                (Operand::Buffer(number), _) => out.push_from(self.arguments, *number as usize),
                (Operand::Scratch(number), ArgumentType::Buffer(ty)) => {
                    let range = scratch[*number as usize];
                    out.push_whole(
                        Storage::Scratch(range.buffer),
                        range.size,
                        ty.element_bytes(),
                    );
                }
                _ => unreachable!(
                    "operands were checked against their kernel when the program was loaded"
                ),
            }
        }
        Ok(())
    }
}
