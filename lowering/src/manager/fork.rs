//! Running a pipeline for several targets, and each part of it only once for those that agree.
//!
//! The targets start together, on one copy of the IR. Those that
//! [part](crate::analysis::target::TargetInfo) from a run go back to the last checkpoint, and go on
//! from a copy of what was there. So the runs form a tree:
//!
//! ```text
//! flatten ─┬─ divide with fma ─┬─ native i64 ──── desktop
//!          │                   └─ emulated i64 ── vulkan1.1
//!          └─ divide for naga ─┬─ native i64 ──── metal, dx12
//!                              └─ emulated i64 ── webgpu
//! ```

use std::sync::Arc;

use gangplank_abi::Target;
use gangplank_frontend::{Module, Op, Result};
use rayon::prelude::*;

use super::run::run_steps;
use super::{Pipeline, RunOptions, Trace};
use crate::analysis::target::{TargetInfo, TargetSet};

/// Some targets, and what came of the run that they shared.
pub type Outcome<T> = (TargetSet, Result<T>);

impl Pipeline {
    /// Runs on `op` of `module` for those of `targets` that are `wanted`, and gives what `finish`
    /// makes of each different result. Every wanted target is in one outcome.
    pub fn run_for_targets<T: Send>(
        &self,
        (module, op): (Module, Op),
        targets: &Arc<[Target]>,
        wanted: TargetSet,
        verify: bool,
        finish: &(impl Fn(Module, TargetSet) -> Result<T> + Sync),
    ) -> Vec<Outcome<T>> {
        let options = RunOptions {
            verify,
            ..RunOptions::new(&targets[0])
        };
        let tree = Tree {
            pipeline: self,
            op,
            targets,
            options,
            finish,
        };
        tree.grow(Branch {
            module: Arc::new(module),
            targets: wanted,
            done: 0,
        })
    }
}

struct Tree<'a, F> {
    pipeline: &'a Pipeline,
    op: Op,
    targets: &'a Arc<[Target]>,
    options: RunOptions<'a>,
    finish: &'a F,
}

/// Some targets, and the IR after the steps that are `done` for them.
struct Branch {
    module: Arc<Module>,
    targets: TargetSet,
    done: usize,
}

impl<T: Send, F: Fn(Module, TargetSet) -> Result<T> + Sync> Tree<'_, F> {
    fn grow(&self, branch: Branch) -> Vec<Outcome<T>> {
        let Pipeline { steps, checkpoints } = self.pipeline;
        let done = branch.done;
        let mut module = Arc::try_unwrap(branch.module).unwrap_or_else(|it| it.clone_for_editing());
        if done == steps.len() {
            return vec![(branch.targets, (self.finish)(module, branch.targets))];
        }
        let mut end = steps.len();
        let mut saved = None;
        if branch.targets.has_several() {
            let next_checkpoint = checkpoints.iter().find(|&&at| at > done);
            end = next_checkpoint.copied().unwrap_or(end);
            saved = Some(Arc::new(module.clone_for_editing()));
        }

        let target = TargetInfo::of_some(self.targets.clone(), branch.targets);
        let ran = run_steps(
            &steps[done..end],
            &mut module.ir,
            self.op,
            &target,
            &self.options,
            &mut Trace::default(),
        );
        let mut outcomes = Vec::new();
        let mut branches = Vec::new();
        match ran {
            Ok(()) => branches.push(Branch {
                module: Arc::new(module),
                targets: target.served(),
                done: end,
            }),
            Err(error) => outcomes.push((target.served(), Err(error))),
        }
        for targets in target.into_parted() {
            let module = saved.clone().expect("one target can't part from itself");
            branches.push(Branch {
                module,
                targets,
                done,
            });
        }
        // The last branch that needs the saved IR can now have it without a copy.
        drop(saved);
        let grown = branches.into_par_iter().flat_map_iter(|it| self.grow(it));
        outcomes.par_extend(grown);
        outcomes
    }
}
