//! The `spirv.module`s of the input. One that has an entry point named after a kernel *stands in*
//! for that kernel, if it is inside the kernel's `gpu.module` or named after it. It is raised like
//! any other shader, and becomes the kernel's body. The others are only serialized.

use std::sync::Arc;

use gangplank_abi::{Kernel, SpirvVersion, Target, Variant};
use gangplank_frontend::attr::Vce;
use gangplank_frontend::dialects::spirv::interface;
use gangplank_frontend::dialects::{builtin, gpu, spirv};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Module, Op, PrintOptions, Result, print};
use gangplank_lowering::analysis::device_code::kernels;
use gangplank_lowering::manager::{Pipeline, RunOptions, Trace, extract};
use gangplank_lowering::to_spirv::{naga, update_vce};
use gangplank_spirv_backend::serialize;

/// Which kernels get the body of their stand-in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replace {
    All,
    /// The CPU reference runs a kernel's own body, so that it can judge the stand-in.
    Empty,
}

/// Raises the modules that stand in for kernels, and erases them.
pub(crate) fn raise_stand_ins(module: &mut Module, replace: Replace) -> Result<()> {
    let mut symbols = SymbolTable::default();
    for shader in find(&module.ir, module.root) {
        let implemented = implemented_kernels(&module.ir, shader, &mut symbols);
        if implemented.is_empty() {
            continue;
        }
        // Only the raiser reads the binary, and it goes by the instructions alone.
        let unstated = Vce {
            version: SpirvVersion::new(1, 3),
            capabilities: Vec::new(),
            extensions: Vec::new(),
        };
        let ir = &mut module.ir;
        ir.set_attr(shader, "vce_triple", Attr::Vce(Arc::new(unstated)));
        let words = serialize(ir, shader)?;
        let loc = ir.loc(shader);
        ir.erase(shader);
        for kernel in implemented {
            let is_empty = module.ir.children(kernel).nth(1).is_none();
            if is_empty || replace == Replace::All {
                gangplank_shader::raise_as_body(module, kernel, &words, loc)?;
            }
        }
    }
    Ok(())
}

/// A module that stands in for no kernel.
#[derive(Clone)]
struct Shader {
    /// An arena of its own.
    own: Module,
    op: Op,
}

pub(super) struct Shaders(Vec<Shader>);

impl Shaders {
    /// Takes them out of `module`.
    pub fn take(module: &mut Module) -> Self {
        let mut shaders = Vec::new();
        for original in find(&module.ir, module.root) {
            let (own, op) = extract(&module.ir, original);
            module.ir.erase(original);
            shaders.push(Shader { own, op });
        }
        Self(shaders)
    }

    /// Copies that suit the target.
    pub fn fitted(&self, target: &Target) -> Result<Self> {
        let mut shaders = self.0.clone();
        for Shader { own, op } in &mut shaders {
            let says_what_it_needs = own.ir.attr(*op, "vce_triple").is_some();
            let passes =
                Pipeline::of(&[&naga::PASS]).pass_if(!says_what_it_needs, &update_vce::PASS);
            let options = RunOptions::new(target);
            passes.run_on(&mut own.ir, *op, &options, &mut Trace::default())?;
        }
        Ok(Self(shaders))
    }

    /// Each as a kernel that nothing launches.
    pub fn unlaunched(&self) -> impl Iterator<Item = Result<Kernel>> {
        self.0.iter().map(|Shader { own, op }| {
            let name = own.ir.symbol_name(*op).unwrap_or("shader");
            let name = name
                .strip_prefix(interface::MODULE_PREFIX)
                .unwrap_or(name)
                .to_owned();
            let variant = Variant {
                name: name.clone(),
                spirv: serialize(&own.ir, *op)?,
                ..Variant::default()
            };
            Ok(Kernel {
                name,
                location: String::new(),
                arguments: Vec::new(),
                variants: vec![variant],
            })
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .map(|shader| print(&shader.own.ir, shader.own.root, &PrintOptions::default()))
    }
}

/// The CPU reference runs a kernel's body, so it would take one that is already converted to SPIR-V
/// to do nothing.
pub fn refuse_without_device(Module { ir, root }: &Module) -> Result<()> {
    let mut is_all_there_is = |op| ir.kind(op) == spirv::MODULE && is_converted(ir, op);
    match ir.find(*root, &mut is_all_there_is) {
        Some(shader) => Err(ir
            .op_error(shader, "can't run on the CPU reference")
            .with_help("choose another --device")),
        None => Ok(()),
    }
}

/// Whether `convert-to-spirv` made it, and left it beside its kernel.
fn is_converted(ir: &Ir, shader: Op) -> bool {
    ir.attr(shader, interface::BINDINGS).is_some()
        && ir
            .parent_op(shader)
            .is_some_and(|it| ir.kind(it) == gpu::MODULE)
}

fn find(ir: &Ir, holder: Op) -> Vec<Op> {
    let mut found = Vec::new();
    for op in ir.children(holder) {
        match ir.kind(op) {
            spirv::MODULE if !is_converted(ir, op) => found.push(op),
            builtin::MODULE | gpu::MODULE => found.extend(find(ir, op)),
            _ => {}
        }
    }
    found
}

fn implemented_kernels(ir: &Ir, shader: Op, symbols: &mut SymbolTable) -> Vec<Op> {
    let parent = ir.parent_op(shader).expect("it was found in a module");
    let namesake = ir
        .symbol_name(shader)
        .and_then(|name| name.strip_prefix(interface::MODULE_PREFIX));
    let mut sibling = || {
        symbols
            .lookup(ir, parent, namesake?)
            .filter(|&op| ir.kind(op) == gpu::MODULE)
    };
    let gpu_module = if ir.kind(parent) == gpu::MODULE {
        Some(parent)
    } else {
        sibling()
    };
    let has_entry_point = |&kernel: &Op| {
        ir.symbol_name(kernel)
            .and_then(|name| spirv::entry_point(ir, shader, name))
            .is_some()
    };
    gpu_module
        .into_iter()
        .flat_map(|it| kernels(ir, it))
        .filter(has_entry_point)
        .collect()
}
