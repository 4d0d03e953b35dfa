//! Puts the stages of the compiler together, from text to a [`Program`] or a bundle.
//!
//! [`read`] gives a module, [`outline`] does what is the same for every target, and a [`Compiler`]
//! does the rest for one. A [`Bundler`] does the same for several targets at once.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

mod bundle;
mod forms;
mod kernels;
mod shaders;

use gangplank_abi::{Program, Target};
use gangplank_frontend::dialects::spirv;
use gangplank_frontend::{
    Ir, Module, Op, ParseOptions, PrintOptions, Result, Source, parse, print, target, verify,
};
use gangplank_lowering::analysis::device_code::gpu_modules;
use gangplank_lowering::manager::{Pipeline, Trace, extract, reserve_for_lowering};
use gangplank_lowering::offload::plan;
use gangplank_lowering::pipeline;
use rayon::prelude::*;

pub use gangplank_lowering::pipeline::Numerics;

pub use self::bundle::{Bundled, Bundler, NamedTarget, global_resource_name};
pub use self::forms::{
    describe_remarks, lower_for_checker, lower_for_reference, outline, outline_directives,
    outline_for_checker, outline_for_comparison, schedule_for_counting,
};
use self::shaders::Shaders;
pub use self::shaders::refuse_without_device;

/// What a thread that compiles needs: passes recurse as deep as regions nest. Only the pages that
/// they touch are ever backed by memory.
pub const STACK_BYTES: usize = 128 << 20;

/// Parses and verifies.
pub fn read(source: &Source) -> Result<Module> {
    let module = parse(source, &ParseOptions::default())?;
    verify(&module.ir, module.root)?;
    Ok(module)
}

/// The target that was `asked` for, or else the one that the module declares, or else `default`.
pub fn choose_target(module: &Module, asked: Option<Target>, default: Target) -> Result<Target> {
    match asked {
        Some(target) => Ok(target),
        None => Ok(declared_target(module, &default)?.unwrap_or(default)),
    }
}

/// The target on the module or on its first `gpu.module`. What that leaves out is taken from
/// `base`.
fn declared_target(module: &Module, base: &Target) -> Result<Option<Target>> {
    let holder = gpu_modules(&module.ir, module.root)
        .first()
        .copied()
        .unwrap_or(module.root);
    target::declared(&module.ir, holder, base)
}

/// Compiles for one target.
pub struct Compiler<'a> {
    pub source: &'a Source,
    pub target: &'a Target,
    pub numerics: Numerics,
}

impl Compiler<'_> {
    /// Afterwards the host code of `module` calls the offloads of the program.
    pub fn compile(&self, module: &mut Module) -> Result<Program> {
        self.compile_in_stages(module, &mut |_| {})
    }

    /// Tells `finished` the name of each stage as it ends.
    pub fn compile_in_stages(
        &self,
        module: &mut Module,
        finished: &mut dyn FnMut(&'static str),
    ) -> Result<Program> {
        outline(module)?;
        let shaders = Shaders::take(module).fitted(self.target)?;
        let passes = self.schedule(module)?;
        finished("schedule");
        let compiled = each_gpu_module(module, |ir, gpu_module| {
            let mut kernels = kernels::describe(ir, gpu_module, self.source)?;
            let (own, lowered) = self.lower(&passes, ir, gpu_module)?;
            kernels::add_variants(&mut kernels, &own.ir, lowered, self.source)?;
            Ok(kernels)
        })?;
        finished("kernels");
        let compiled = compiled.into_iter().flatten().map(Ok);
        let program = Program {
            target: self.target.clone(),
            kernels: compiled
                .chain(shaders.unlaunched())
                .collect::<Result<_>>()?,
            offloads: plan::offloads(&module.ir, module.root, self.source)?,
        };
        finished("plans");
        Ok(program)
    }

    /// The text of every `spirv.module`.
    pub fn compile_to_mlir(&self, module: &mut Module) -> Result<String> {
        let print_all = |ir: &Ir, gpu_module| {
            let texts = kernels::spirv_modules(ir, gpu_module).map(|op| {
                let (mut own, copy) = extract(ir, op);
                spirv::interface::spell_out(&mut own.ir, copy);
                print(&own.ir, copy, &PrintOptions::default())
            });
            // Each in a module of its own, since kernels of different `gpu.module`s may share a
            // name.
            Ok(format!("module {{\n{}}}\n", texts.collect::<String>()))
        };
        outline(module)?;
        let shaders = Shaders::take(module).fitted(self.target)?;
        let passes = self.schedule(module)?;
        let texts = each_gpu_module(module, |ir, gpu_module| {
            let (own, lowered) = self.lower(&passes, ir, gpu_module)?;
            print_all(&own.ir, lowered)
        })?;
        Ok(texts.into_iter().chain(shaders.texts()).collect())
    }

    /// Leaves `gpu.module`s, and gives the passes that each of those then goes through.
    fn schedule(&self, module: &mut Module) -> Result<Pipeline> {
        pipeline::schedule(self.numerics).run(module, &forms::run_options(self.target))?;
        Ok(pipeline::kernel(self.numerics))
    }

    /// Runs `passes` on a copy of a `gpu.module`, in an arena of its own.
    fn lower(&self, passes: &Pipeline, ir: &Ir, gpu_module: Op) -> Result<(Module, Op)> {
        let (mut own, copy) = extract(ir, gpu_module);
        reserve_for_lowering(&mut own.ir);
        let options = forms::run_options(self.target);
        passes.run_on(&mut own.ir, copy, &options, &mut Trace::default())?;
        Ok((own, copy))
    }
}

/// What `finish` makes of each `gpu.module`, in parallel.
fn each_gpu_module<T: Send>(
    Module { ir, root }: &Module,
    finish: impl Fn(&Ir, Op) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let modules = gpu_modules(ir, *root).into_par_iter();
    // Collected whole before any error is taken, so that it is the first in the text on every run.
    let outcomes: Vec<Result<T>> = modules.map(|gpu_module| finish(ir, gpu_module)).collect();
    outcomes.into_iter().collect()
}
