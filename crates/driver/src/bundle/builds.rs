//! Compiling a program for many targets at once, so that what they have in common is done once.
//!
//! Targets share a run of the passes for as long as they answer its questions alike. That gives a
//! few *schedules* of the whole program. Most of their `gpu.module`s are the same, so each distinct
//! one is then lowered for all the targets that have it, which again share what they can.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use gangplank_abi::{Kernel, Offload, Target};
use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Module, Op, Result, Source};
use gangplank_lowering::analysis::device_code::gpu_modules;
use gangplank_lowering::analysis::target::TargetSet;
use gangplank_lowering::manager::{Outcome, extract, reserve_for_lowering};
use gangplank_lowering::offload::plan;
use gangplank_lowering::pipeline::{self, Numerics};
use rayon::prelude::*;

use super::fingerprint::Fingerprint;
use crate::forms::VERIFIES;
use crate::kernels;
use crate::shaders::Shaders;

/// A program that is ready to be compiled for any targets.
pub struct Outlined<'a> {
    pub source: &'a Source,
    pub module: Module,
    pub numerics: Numerics,
    /// See [`names`](super::names). Tuning knows an offload by its old name, so that is kept until
    /// the end.
    pub new_names: HashMap<String, String>,
}

/// The code for one target, in parts that other builds may have too.
pub struct Build {
    pub offloads: Arc<[Offload]>,
    /// Those of each `gpu.module`.
    kernels: Vec<Arc<[Kernel]>>,
    /// The input's own shaders.
    unlaunched: Vec<Kernel>,
}

impl Build {
    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        let compiled = self.kernels.iter().flat_map(|kernels| kernels.iter());
        compiled.chain(&self.unlaunched)
    }

    pub fn has_code_of(&self, other: &Self) -> bool {
        fn same<T: PartialEq>(one: &Arc<[T]>, other: &Arc<[T]>) -> bool {
            Arc::ptr_eq(one, other) || one == other
        }
        let mut pairs = self.kernels.iter().zip(&other.kernels);
        self.kernels.len() == other.kernels.len()
            && pairs.all(|(one, other)| same(one, other))
            && same(&self.offloads, &other.offloads)
            && self.unlaunched == other.unlaunched
    }
}

struct Schedule {
    offloads: Arc<[Offload]>,
    /// The number of each of its `gpu.module`s among the [`Distinct`] ones.
    modules: Vec<usize>,
}

/// The `gpu.module`s of all schedules, each in an arena of its own and with the targets that have it.
#[derive(Default)]
struct Distinct {
    modules: Vec<((Module, Op), TargetSet)>,
    numbers: HashMap<Fingerprint, usize>,
}

impl Distinct {
    fn add(
        &mut self,
        key: Option<Fingerprint>,
        targets: TargetSet,
        copy: impl FnOnce() -> (Module, Op),
    ) -> usize {
        let next = self.modules.len();
        let number = key.map_or(next, |key| *self.numbers.entry(key).or_insert(next));
        if number == next {
            self.modules.push((copy(), targets));
        }
        let users = &mut self.modules[number].1;
        *users = users.union(targets);
        number
    }
}

impl Outlined<'_> {
    /// The build for each of `targets`, or why it refuses the program. They must fit a [`TargetSet`].
    pub fn builds(self, targets: &Arc<[Target]>) -> Vec<Result<Build>> {
        let Self {
            source,
            mut module,
            numerics,
            new_names,
        } = self;
        let shaders = Shaders::take(&mut module);

        let all = (0..targets.len()).collect();
        let distinct = Mutex::new(Distinct::default());
        let read_schedule = |Module { ir, root }, targets| {
            let mut modules = Vec::new();
            for op in gpu_modules(&ir, root) {
                // The only schedule has none to share with.
                let key = (targets != all).then(|| Fingerprint::of(&ir, op));
                let mut distinct = distinct.lock().unwrap_or_else(PoisonError::into_inner);
                modules.push(distinct.add(key, targets, || extract(&ir, op)));
            }
            let mut offloads = plan::offloads(&ir, root, source)?;
            for offload in &mut offloads {
                if let Some(new) = new_names.get(&offload.name) {
                    offload.name.clone_from(new);
                }
                forget_folder(offload_locations(offload), source);
            }
            let offloads = offloads.into();
            Ok(Schedule { offloads, modules })
        };
        let root = module.root;
        let mut passes = pipeline::schedule(numerics);
        if !module
            .ir
            .any_inside(root, |op| module.ir.kind(op) == acc::COMPUTE_REGION)
        {
            passes = passes.without_checkpoints();
        }
        let schedules =
            passes.run_for_targets((module, root), targets, all, VERIFIES, &read_schedule);

        let passes = pipeline::kernel(numerics);
        let lower = |((mut module, op), wanted): ((Module, Op), TargetSet)| {
            let undone = match kernels::describe(&module.ir, op, source) {
                Ok(undone) => undone,
                Err(error) => return vec![(wanted, Err(error))],
            };
            let finish = |lowered: Module, _| {
                let mut kernels = undone.clone();
                kernels::add_variants(&mut kernels, &lowered.ir, op, source)?;
                forget_folder(kernels.iter_mut().flat_map(kernel_locations), source);
                Ok(Arc::<[Kernel]>::from(kernels))
            };
            reserve_for_lowering(&mut module.ir);
            passes.run_for_targets((module, op), targets, wanted, VERIFIES, &finish)
        };
        let distinct = distinct
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let lowered: Vec<_> = distinct.modules.into_par_iter().map(lower).collect();

        let build = |(position, target)| {
            let unlaunched = shaders
                .fitted(target)?
                .unlaunched()
                .collect::<Result<_>>()?;
            let schedule = outcome_of(&schedules, position)?;
            let kernels_of = |&number: &usize| outcome_of(&lowered[number], position).cloned();
            Ok(Build {
                offloads: schedule.offloads.clone(),
                kernels: schedule
                    .modules
                    .iter()
                    .map(kernels_of)
                    .collect::<Result<_>>()?,
                unlaunched,
            })
        };
        targets.iter().enumerate().map(build).collect()
    }
}

fn outcome_of<T>(outcomes: &[Outcome<T>], target: usize) -> Result<&T> {
    let found = outcomes.iter().find(|outcome| outcome.0.contains(target));
    let (_, outcome) = found.expect("every target has an outcome");
    outcome.as_ref().map_err(Clone::clone)
}

fn kernel_locations(kernel: &mut Kernel) -> impl Iterator<Item = &mut String> {
    let faults = kernel.variants.iter_mut().flat_map(|it| &mut it.faults);
    faults
        .map(|it| &mut it.location)
        .chain([&mut kernel.location])
}

fn offload_locations(offload: &mut Offload) -> impl Iterator<Item = &mut String> {
    let checks = offload.checks.iter_mut().map(|it| &mut it.fault.location);
    checks.chain(offload.work.iter_mut().map(|work| &mut work.location))
}

/// Leaves only the file's name in locations, so that the bytes don't depend on where the source
/// lay.
fn forget_folder<'a>(locations: impl Iterator<Item = &'a mut String>, source: &Source) {
    let path = source.name();
    let name = Path::new(path).file_name().and_then(|name| name.to_str());
    let Some(folder) = name.and_then(|name| path.strip_suffix(name)) else {
        return;
    };
    for location in locations {
        if location.starts_with(folder) {
            location.drain(..folder.len());
        }
    }
}
