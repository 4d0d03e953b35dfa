//! Puts the stages of the compiler together, from text to a [`Program`] or a bundle.
//!
//! [`read`] gives a module, [`outline`] does what is the same for every target, and a [`Compiler`]
//! does the rest for one. A [`Bundler`] runs a compiler for each of several targets.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

mod bundle;
mod forms;
mod shaders;

use std::sync::Arc;

use gangplank_abi::{Kernel, Program, Target, Variant};
use gangplank_frontend::dialects::{gangplank, spirv};
use gangplank_frontend::{
    Ir, Module, Op, ParseOptions, PrintOptions, Result, Source, parse, print, target, verify,
};
use gangplank_lowering::analysis::device_code::{gpu_modules, kernels};
use gangplank_lowering::manager::{Pipeline, Trace, extract};
use gangplank_lowering::offload::plan;
use gangplank_lowering::{pipeline, workarounds};
use gangplank_spirv_backend::compile_variant;
use rayon::prelude::*;

pub use gangplank_lowering::pipeline::Numerics;

use self::bundle::memo::{Code, Sharing};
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
        Ok(self.compile_outlined(module, finished, None)?.0)
    }

    /// For a build of a bundle, it also says whether a workaround might change the program.
    fn compile_outlined(
        &self,
        module: &mut Module,
        finished: &mut dyn FnMut(&'static str),
        sharing: Option<Sharing>,
    ) -> Result<(Program, bool)> {
        let shaders = Shaders::take(module, self.target)?;
        let stages = self.schedule(module)?;
        finished("schedule");
        let code = each_gpu_module(module, |ir, gpu_module| {
            let compile = || self.code(&stages, ir, gpu_module, sharing.is_some());
            match sharing {
                Some(sharing) => sharing.code(ir, gpu_module, self.target, compile),
                None => compile().map(Arc::new),
            }
        })?;
        let is_at_risk = code.iter().any(|code| code.is_at_risk);
        let variants = code.into_iter().map(|it| Arc::unwrap_or_clone(it).kernels);
        finished("kernels");
        let Module { ir, root } = &*module;
        let originals = gpu_modules(ir, *root)
            .into_iter()
            .flat_map(|gpu_module| kernels(ir, gpu_module));
        let describe = |(kernel, variants)| {
            let name = ir.symbol_name(kernel).expect("it is a symbol").to_owned();
            let arguments = plan::argument_types(ir, kernel)?;
            Ok(Kernel {
                name,
                location: self.source.describe_line(ir.loc(kernel)),
                arguments,
                variants,
            })
        };
        let kernels = originals.zip(variants.flatten()).map(describe);
        let kernels = kernels.chain(shaders.unlaunched()).collect::<Result<_>>()?;
        let offloads = plan::offloads(ir, *root, self.source)?;
        finished("plans");
        let program = Program {
            target: self.target.clone(),
            offloads,
            kernels,
        };
        Ok((program, is_at_risk))
    }

    /// The text of every `spirv.module`.
    pub fn compile_to_mlir(&self, module: &mut Module) -> Result<String> {
        let print_all = |ir: &Ir, gpu_module| {
            let texts = spirv_modules(ir, gpu_module).map(|op| {
                let (mut own, copy) = extract(ir, op);
                spirv::interface::spell_out(&mut own.ir, copy);
                print(&own.ir, copy, &PrintOptions::default())
            });
            // Each in a module of its own, since kernels of different `gpu.module`s may share a
            // name.
            Ok(format!("module {{\n{}}}\n", texts.collect::<String>()))
        };
        outline(module)?;
        let shaders = Shaders::take(module, self.target)?;
        let stages = self.schedule(module)?;
        let texts = each_gpu_module(module, |ir, gpu_module| {
            let (mut own, copy) = extract(ir, gpu_module);
            for stage in &stages {
                self.run(stage, &mut own.ir, copy)?;
            }
            print_all(&own.ir, copy)
        })?;
        Ok(texts.into_iter().chain(shaders.texts()).collect())
    }

    /// Leaves `gpu.module`s, and gives the two stages that each of those then goes through.
    fn schedule(&self, module: &mut Module) -> Result<[Pipeline; 2]> {
        pipeline::schedule(self.numerics).run(module, &forms::run_options(self.target))?;
        Ok([pipeline::legalize(self.numerics), pipeline::emit()])
    }

    fn run(&self, stage: &Pipeline, ir: &mut Ir, gpu_module: Op) -> Result<()> {
        let options = forms::run_options(self.target);
        stage.run_on(ir, gpu_module, &options, &mut Trace::default())
    }

    /// Compiles a `gpu.module` in an arena of its own.
    fn code(
        &self,
        [legalize, emit]: &[Pipeline; 2],
        ir: &Ir,
        gpu_module: Op,
        weighs_risk: bool,
    ) -> Result<Code> {
        let (Module { mut ir, .. }, copy) = extract(ir, gpu_module);
        self.run(legalize, &mut ir, copy)?;
        let is_at_risk = !weighs_risk || workarounds::may_apply(&ir, copy, self.target);
        self.run(emit, &mut ir, copy)?;
        Ok(Code {
            target: self.target.clone(),
            kernels: self.serialize(&ir, copy)?,
            is_at_risk,
        })
    }

    /// The variants of each kernel.
    fn serialize(&self, ir: &Ir, gpu_module: Op) -> Result<Vec<Vec<Variant>>> {
        let mut finished = Vec::new();
        let mut variants = Vec::new();
        // The faster variants of a kernel come just before it.
        for (kernel, module) in kernels(ir, gpu_module)
            .into_iter()
            .zip(spirv_modules(ir, gpu_module))
        {
            variants.push(compile_variant(ir, module, self.source)?);
            if ir.attr(kernel, gangplank::VARIANT_OF).is_none() {
                finished.push(std::mem::take(&mut variants));
            }
        }
        Ok(finished)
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

fn spirv_modules(ir: &Ir, gpu_module: Op) -> impl Iterator<Item = Op> {
    ir.children(gpu_module)
        .filter(|&op| ir.kind(op) == spirv::MODULE)
}
