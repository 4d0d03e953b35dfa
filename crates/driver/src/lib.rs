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

use gangplank_abi::{Kernel, Program, Target, Variant};
use gangplank_frontend::dialects::{gangplank, spirv};
use gangplank_frontend::{
    Ir, Module, Op, ParseOptions, PrintOptions, Result, Source, parse, print, target, verify,
};
use gangplank_lowering::analysis::device_code::{gpu_modules, kernels};
use gangplank_lowering::manager::{Trace, extract};
use gangplank_lowering::offload::plan;
use gangplank_lowering::pipeline;
use gangplank_spirv_backend::compile_variant;
use rayon::prelude::*;

pub use gangplank_lowering::pipeline::Numerics;

pub use self::bundle::{Bundled, Bundler, NamedTarget, restore_weights};
pub use self::forms::{
    describe_remarks, lower_for_checker, lower_for_reference, outline, outline_directives,
    schedule_for_counting,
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
        self.compile_outlined(module, finished, |_, _| {})
    }

    /// `observe` sees each `gpu.module` once it is legal for the target.
    fn compile_outlined(
        &self,
        module: &mut Module,
        finished: &mut dyn FnMut(&'static str),
        observe: impl Fn(&Ir, Op) + Sync,
    ) -> Result<Program> {
        let shaders = Shaders::take(module, self.target)?;
        let variants = self.lower(module, finished, observe, |ir, gpu_module| {
            self.serialize(ir, gpu_module)
        })?;
        finished("kernels");
        let Module { ir, root } = &*module;
        let originals = gpu_modules(ir, *root)
            .into_iter()
            .flat_map(|gpu_module| kernels(ir, gpu_module));
        let describe = |(kernel, variants)| {
            let name = ir.symbol_name(kernel).expect("it is a symbol").to_owned();
            let arguments = plan::argument_types(ir, kernel)?;
            let shader = shaders
                .variant(ir, kernel, &arguments, self.target)
                .transpose()?;
            Ok(Kernel {
                name,
                location: self.source.describe_line(ir.loc(kernel)),
                arguments,
                variants: shader.map_or(variants, |shader| vec![shader]),
            })
        };
        let kernels = originals.zip(variants.into_iter().flatten()).map(describe);
        let kernels = kernels.chain(shaders.unlaunched()).collect::<Result<_>>()?;
        let offloads = plan::offloads(ir, *root, self.source)?;
        finished("plans");
        Ok(Program {
            target: self.target.clone(),
            offloads,
            kernels,
        })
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
        Ok(self
            .lower(module, &mut |_| {}, |_, _| {}, print_all)?
            .into_iter()
            .chain(shaders.texts())
            .collect())
    }

    /// Lowers each `gpu.module` in an arena of its own, in parallel, and gives what `finish` makes
    /// of it.
    fn lower<T: Send>(
        &self,
        module: &mut Module,
        finished: &mut dyn FnMut(&'static str),
        observe: impl Fn(&Ir, Op) + Sync,
        finish: impl Fn(&Ir, Op) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let options = forms::run_options(self.target);
        pipeline::schedule(self.numerics).run(module, &options)?;
        finished("schedule");
        let legalize = pipeline::legalize(self.numerics);
        let emit = pipeline::emit();
        let lower_one = |&gpu_module: &Op| {
            let (mut own, copy) = extract(&module.ir, gpu_module);
            legalize.run_on(&mut own.ir, copy, &options, &mut Trace::default())?;
            observe(&own.ir, copy);
            emit.run_on(&mut own.ir, copy, &options, &mut Trace::default())?;
            finish(&own.ir, copy)
        };
        // Collected whole before any error is taken, so that it is the first in the text on every
        // run.
        let outcomes: Vec<Result<T>> = gpu_modules(&module.ir, module.root)
            .par_iter()
            .map(lower_one)
            .collect();
        outcomes.into_iter().collect()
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

fn spirv_modules(ir: &Ir, gpu_module: Op) -> impl Iterator<Item = Op> {
    ir.children(gpu_module)
        .filter(|&op| ir.kind(op) == spirv::MODULE)
}
