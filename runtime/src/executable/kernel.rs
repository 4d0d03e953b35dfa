//! One launch of a kernel: its variant, pipeline and parameters.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use gangplank_abi::module::{Requirement, requirements};
use gangplank_abi::{
    ArgumentType, Capability, DeviceClass, Expr, Input, Kernel, LOCK_WORDS, Target, Variant, Word,
};
use rustc_hash::FxHashMap;

use super::arguments::Arguments;
use super::paging;
use super::pipeline::{self, Fit};
use super::placement::{Limits, Placement, least_common_multiple};
use crate::device::{BufferRange, Device, Dispatch, Pipeline, Reporter, Route, StatusSlot};
use crate::error::{Error, Result, check_limit};
use crate::memory::Memory;

pub(super) struct Launch<'a> {
    pub offload: &'a Arc<str>,
    /// What makes the dispatch slower than the usual one, if it runs in place of that.
    pub drawback: Option<&'static str>,
    pub target: &'a Target,
    pub limits: &'a Limits,
    pub route: Route,
    pub operands: &'a Arguments,
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

pub(super) const CHECKED: &str = "tests each subscript";
pub(super) const UNTILED: &str = "has no tiles, for the sake of 64-bit indices";
/// What the compiler adds to the name of a faster variant, and what the code without it does.
const DRAWBACKS: [(&str, &str); 4] = [
    ("_narrow", "has 64-bit indices"),
    ("_in_bounds", CHECKED),
    ("_aligned", "has no 128-bit accesses"),
    ("_matrices", "uses no matrix units"),
];

/// Lists that every launch refills.
#[derive(Default)]
pub(super) struct Workspace {
    placement: Placement,
    ranges: Vec<BufferRange>,
    words: Vec<u32>,
}

pub(super) struct LoadedKernel {
    name: String,
    pub location: String,
    arguments: Vec<ArgumentType>,
    variants: Vec<LoadedVariant>,
    /// See [`Placement::plan`].
    granule: u64,
    /// Its place in the device's statistics, once it has been launched.
    row: Option<usize>,
}

struct LoadedVariant {
    code: Variant,
    /// By axis: whether the code is told its first block, so that a dispatch can start anywhere.
    is_movable: [bool; 3],
    pipelines: FxHashMap<Fit, Pipeline>,
    reporter: Arc<Reporter>,
    status: StatusSlot,
}

impl LoadedKernel {
    pub fn new(
        Kernel {
            name,
            location,
            arguments,
            variants,
        }: Kernel,
        device: &Device,
    ) -> Self {
        // An element must have the same lock through every binding that shows it.
        let lock_period = if variants.iter().any(|variant| variant.locks) {
            8 * u64::from(LOCK_WORDS)
        } else {
            1
        };
        let alignment = device.binding_alignment().max(lock_period);
        let granule = arguments
            .iter()
            .fold(alignment, |granule, argument| match argument {
                ArgumentType::Buffer(ty) => {
                    least_common_multiple(granule, ty.element_bytes().into())
                }
                ArgumentType::Scalar(_) => granule,
            });
        let load = |code: Variant| LoadedVariant {
            reporter: Arc::new(Reporter {
                kernel: name.clone(),
                faults: code.faults.clone(),
            }),
            is_movable: [0, 1, 2].map(|axis| reads(&code, Input::FirstBlock(axis))),
            code,
            pipelines: FxHashMap::default(),
            status: StatusSlot::default(),
        };
        Self {
            variants: variants.into_iter().map(load).collect(),
            name,
            location,
            arguments,
            granule,
            row: None,
        }
    }

    pub fn variants(&self) -> impl Iterator<Item = &Variant> {
        self.variants.iter().map(|variant| &variant.code)
    }

    pub fn argument_types(&self) -> &[ArgumentType] {
        &self.arguments
    }

    /// Launches the variant that was just [chosen](Self::choose_variant) with this `workspace`.
    pub fn launch(
        &mut self,
        chosen: usize,
        launch: &Launch,
        memory: &mut Memory,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let Workspace {
            placement,
            ranges,
            words,
        } = workspace;
        let page_counts = placement.page_counts();
        if !page_counts.is_empty() {
            self.check_reach(chosen, placement)?;
        }
        let drawback = self.drawback(chosen, launch);
        let LoadedVariant {
            code,
            is_movable,
            pipelines,
            reporter,
            status,
        } = &mut self.variants[chosen];
        let device = memory.device_mut()?;
        let fit = Fit {
            block: launch.block,
            is_aliased: placement.has_aliases(&code.bindings),
            page_counts,
        };
        let pipeline = match pipelines.entry(fit) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                launch.check_block(&self.name)?;
                let pipeline = pipeline::create(
                    device,
                    code,
                    entry.key(),
                    launch.route,
                    launch.limits,
                    placement,
                )?;
                entry.insert(pipeline)
            }
        };
        let row = *self
            .row
            .get_or_insert_with(|| device.register_kernel(&self.name, &self.location));
        placement.with_ranges(&code.bindings, memory, ranges, |memory, ranges| {
            let device = memory.device_mut()?;
            device.count_launch(row, launch.target.device.class);
            if let Some(drawback) = drawback {
                device.count_fallback(row, drawback);
            }
            device.count_bound(row, ranges);
            device.blame(&self.location, "");
            let blocks = volume(launch.grid);
            let (kind, parts) = device.classify(
                pipeline,
                ranges,
                blocks.saturating_mul(volume(launch.block)),
            );
            // What is printed comes in order of dispatch, and a software driver has no watchdog.
            let parts = if code.prints.is_empty() && launch.target.device.class == DeviceClass::Gpu
            {
                parts
            } else {
                1
            };
            launch.for_each_part(
                launch.largest_part(parts, *is_movable),
                |first_block, grid| {
                    if first_block != [0; 3] {
                        device.submit_if_due()?;
                    }
                    words.clear();
                    for Word { value, high } in code.immediates.iter().chain(&code.spilled) {
                        // The kernel may never use a value that is undefined, as under a test for a
                        // zero divisor.
                        let value = launch.evaluate(value, placement, first_block).unwrap_or(0);
                        words.push((if *high { value >> 32 } else { value }) as u32);
                    }
                    words.resize(
                        words.len() + usize::from(code.locks) * LOCK_WORDS as usize,
                        0,
                    );
                    let (immediates, spilled) = words.split_at(code.immediates.len());
                    let dispatch = Dispatch {
                        pipeline,
                        ranges,
                        immediates,
                        status: None,
                        grid,
                        kernel: Some(row),
                    };
                    if !code.prints.is_empty() {
                        let words = device.dispatch_and_print(dispatch, code, spilled)?;
                        return reporter.check(
                            bytemuck::cast_slice(&words),
                            launch.offload,
                            device.description(),
                        );
                    }
                    device.make_room()?;
                    let status = (code.has_auxiliary_binding())
                        .then(|| device.status_range(status, spilled, reporter, launch.offload))
                        .transpose()?;
                    device.dispatch(&Dispatch { status, ..dispatch });
                    device.charge(kind, volume(grid) as f64 / blocks as f64);
                    Ok(())
                },
            )
        })
    }

    /// What makes a launch of the `chosen` variant slower than usual, if anything does. The name of
    /// the variant just before it says what that has to its advantage.
    fn drawback(&self, chosen: usize, launch: &Launch) -> Option<&'static str> {
        if launch.drawback.is_some() {
            return launch.drawback;
        }
        let passed_over = &self.variants[chosen.checked_sub(1)?].code.name;
        let suffixes = passed_over.strip_prefix(&self.name)?;
        let last = DRAWBACKS.iter().max_by_key(|it| suffixes.rfind(it.0))?;
        suffixes.contains(last.0).then_some(last.1)
    }

    /// Refuses arrays that are too large even for pages, since a kernel's addresses have 32 bits.
    fn check_reach(&self, variant: usize, placement: &Placement) -> Result<()> {
        let name = &self.name;
        let bindings = &self.variants[variant].code.bindings;
        for (binding, size) in bindings.iter().zip(placement.sizes()) {
            for &argument in &binding.arguments {
                let ArgumentType::Buffer(ty) = &self.arguments[argument as usize] else {
                    unreachable!("bindings were checked when the program was loaded")
                };
                // An offset is signed, and a reversed view has it at its far end.
                let offset = placement.offset(argument).unwrap_or(0);
                let scalars: u64 = if offset > i32::MAX.into() {
                    1 << 31
                } else {
                    1 << 32
                };
                check_limit(size, scalars * u64::from(ty.element.bytes()), || {
                    let element = ty.element;
                    format!("the size in bytes of an array of {element} in `{name}`")
                })?;
            }
        }
        Ok(())
    }

    /// The first variant that suits the launch. `workspace` is left with its placement.
    pub fn choose_variant(&self, launch: &Launch, workspace: &mut Workspace) -> Option<usize> {
        let placement = &mut workspace.placement;
        for (number, LoadedVariant { code, .. }) in self.variants.iter().enumerate() {
            if code.block.is_some_and(|block| block != launch.block) {
                continue;
            }
            placement.plan(&code.bindings, launch.operands, self.granule, launch.limits);
            let holds = |guard| {
                launch
                    .evaluate(guard, placement, [0; 3])
                    .is_some_and(|value| value != 0)
            };
            let has_fallback = number + 1 < self.variants.len();
            if code.guard.as_ref().is_none_or(holds)
                && !(has_fallback && has_paged_matrices(code, placement, launch.limits))
            {
                return Some(number);
            }
        }
        None
    }

    /// Why no variant suits the launch.
    pub fn refusal(&self, launch: &Launch) -> Error {
        let name = &self.name;
        let suits_block = |code: &&Variant| code.block.is_none_or(|block| block == launch.block);
        let guard = self
            .variants
            .iter()
            .map(|variant| &variant.code)
            .rfind(suits_block)
            .and_then(|code| code.guard.as_ref());
        Error::Argument(match guard {
            Some(guard) => {
                format!(
                    "kernel `{name}` takes only whole buffers and a grid \
                     within the limit: it needs `{guard}`"
                )
            }
            None => format!(
                "kernel `{name}` was not compiled for blocks of {:?} threads",
                launch.block
            ),
        })
    }
}

/// Whether matrix units would have to load or store an array that lies in pages, which they can't.
fn has_paged_matrices(code: &Variant, placement: &Placement, limits: &Limits) -> bool {
    let page_counts = placement.page_counts();
    let matrices = Requirement::Capability(Capability::CooperativeMatrixKHR);
    !page_counts.is_empty()
        && requirements(&code.spirv).any(|need| need == matrices)
        && paging::rewrite(&code.spirv, &page_counts, limits.page_bytes).is_err()
}

impl Launch<'_> {
    fn evaluate(&self, expr: &Expr, placement: &Placement, first_block: [u32; 3]) -> Option<i64> {
        let along =
            |shape: [u32; 3], axis: u32| shape.get(axis as usize).map(|&size| i64::from(size));
        expr.evaluate(&|input| match input {
            Input::Grid(axis) => along(self.grid, axis),
            Input::Block(axis) => along(self.block, axis),
            Input::FirstBlock(axis) => along(first_block, axis),
            Input::Offset(argument) => placement
                .offset(argument)
                .or_else(|| self.operands.input(input)),
            _ => self.operands.input(input),
        })
    }

    fn check_block(&self, kernel: &str) -> Result<()> {
        let limits = &self.target.env.limits;
        for ((size, limit), axis) in self
            .block
            .into_iter()
            .zip(limits.max_compute_workgroup_size)
            .zip(['x', 'y', 'z'])
        {
            check_limit(size.into(), limit, || {
                format!("the block size of `{kernel}` along {axis}")
            })?;
        }
        let threads = volume(self.block);
        check_limit(threads, limits.max_compute_workgroup_invocations, || {
            format!("the number of threads in a block of `{kernel}`")
        })
    }

    /// The blocks of one dispatch along each axis: within the limit, and such that there are about
    /// so many `parts`.
    fn largest_part(&self, mut parts: u64, is_movable: [bool; 3]) -> [u32; 3] {
        let mut part = self.grid;
        for axis in (0..3).rev().filter(|&axis| is_movable[axis]) {
            let along = parts.min(self.grid[axis].into());
            (part[axis], parts) = (self.grid[axis].div_ceil(along as u32), parts / along);
        }
        part.map(|blocks| blocks.min(self.target.device.max_grid_size))
    }

    /// Splits the grid into parts of at most this size, and gives the first block and the size of
    /// each.
    fn for_each_part(
        &self,
        most: [u32; 3],
        mut dispatch: impl FnMut([u32; 3], [u32; 3]) -> Result<()>,
    ) -> Result<()> {
        let mut first = [0; 3];
        loop {
            dispatch(
                first,
                [0, 1, 2].map(|axis| most[axis].min(self.grid[axis] - first[axis])),
            )?;
            let Some(axis) = (0..3).find(|&axis| self.grid[axis] - first[axis] > most[axis]) else {
                return Ok(());
            };
            first[axis] += most[axis];
            first[..axis].fill(0);
        }
    }
}

fn volume(sizes: [u32; 3]) -> u64 {
    sizes
        .into_iter()
        .fold(1, |volume, size| volume.saturating_mul(size.into()))
}

fn reads(code: &Variant, input: Input) -> bool {
    code.immediates
        .iter()
        .chain(&code.spilled)
        .any(|word| word.value.reads(&|own| own == input))
}
