//! Choosing what a run calls: a host function, or a *bare kernel*, which is a `gpu.func` that is
//! launched with a grid that the caller gives.

use gangplank_frontend::dialects::gpu::KNOWN_BLOCK_SIZE;
use gangplank_frontend::dialects::{func, gangplank, gpu, spirv};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, Module, NewOp, Op, Position, Result, Type,
};
use gangplank_host_compiler::written::WRITES;
use gangplank_lowering::analysis::device_code::kernels;
use gangplank_lowering::offload::launches::launch_func;

pub(super) const DEFAULT_ENTRY: &str = "main";
const KNOWN_GRID_SIZE: &str = "known_grid_size";

/// What the caller wants to run.
#[derive(Clone, Default)]
pub struct Selection {
    /// With none, it is `@main`, or the only kernel or entry point.
    pub name: Option<String>,
    /// The blocks to launch a kernel or shader with.
    pub grid: Option<[u32; 3]>,
    /// The threads in a block, where the kernel doesn't state them.
    pub block: Option<[u32; 3]>,
}

/// The host function that a run calls.
pub struct Entry {
    pub(super) selection: Selection,
    pub(super) function: String,
    /// What messages call it: for a bare kernel, not the function that was made to launch it.
    pub(super) title: String,
}

impl Entry {
    pub fn function(&self) -> &str {
        &self.function
    }
}

impl Selection {
    /// `module` has not been compiled.
    pub(super) fn find(self, module: &mut Module) -> Result<Entry> {
        let name = self.name.as_deref();
        let name = name.map(|name| name.strip_prefix('@').unwrap_or(name));
        let (function, title) = if self.grid.is_some() {
            let kernel = find_kernel(module, name)?;
            let title = format!("`@{}`", path(&module.ir, kernel)[1]);
            (add_launcher(module, kernel, &self)?, title)
        } else {
            let name = name.unwrap_or(DEFAULT_ENTRY);
            require_function(module, name)?;
            (name.to_owned(), format!("`@{name}`"))
        };
        Ok(Entry {
            selection: self,
            function,
            title,
        })
    }
}

pub(super) fn functions(Module { ir, root }: &Module) -> impl Iterator<Item = (&str, Op)> {
    ir.children(*root)
        .filter(|&op| ir.kind(op) == func::FUNC)
        .filter_map(|op| Some((ir.symbol_name(op)?, op)))
}

fn require_function(module: &Module, name: &str) -> Result<()> {
    let Module { ir, root } = module;
    if functions(module).any(|function| function.0 == name) {
        return Ok(());
    }
    if let Some(&kernel) = named_kernels(module, Some(name)).first() {
        let problem = format!("`@{name}` is a kernel, so it needs a grid");
        let error = Diagnostic::new(ir.loc(kernel), problem);
        return Err(error.with_help("launch it with --grid and --block"));
    }
    let problem = format!("there is no function `@{name}` to run");
    let error = Diagnostic::new(ir.loc(*root), problem);
    let defined: Vec<String> = functions(module)
        .filter(|&(_, op)| ir.entry(ir.region(op, 0)).is_some() || ir.attr(op, WRITES).is_some())
        .map(|(name, _)| name.to_owned())
        .collect();
    Err(match defined[..] {
        [] if named_kernels(module, None).is_empty() => error,
        [] => error.with_help("launch a kernel with --grid and --block"),
        _ => error.with_help(choices(&defined)),
    })
}

fn choices(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let shown = names[..names.len().min(SHOWN)].join(", ");
    let more = if names.len() > SHOWN { ", ..." } else { "" };
    format!("choose one with --entry: {shown}{more}")
}

/// The names of the kernel's `gpu.module` and of the kernel.
fn path(ir: &Ir, kernel: Op) -> [&str; 2] {
    [ir.parent_op(kernel), Some(kernel)]
        .map(|op| op.and_then(|op| ir.symbol_name(op)).unwrap_or_default())
}

/// The kernels that `KERNEL` or `MODULE::KERNEL` names, or all of them.
fn named_kernels(Module { ir, root }: &Module, name: Option<&str>) -> Vec<Op> {
    let matches = |&kernel: &Op| {
        let path = path(ir, kernel);
        name.is_none_or(|name| name == path[1] || name.replace("::@", "::") == path.join("::"))
    };
    let modules = ir.children(*root).filter(|&op| ir.kind(op) == gpu::MODULE);
    modules
        .flat_map(|gpu_module| kernels(ir, gpu_module))
        .filter(matches)
        .collect()
}

fn find_kernel(module: &Module, name: Option<&str>) -> Result<Op> {
    let Module { ir, root } = module;
    let mut candidates = named_kernels(module, name);
    let problem = match (candidates.len(), name) {
        (1, _) => return Ok(candidates[0]),
        (0, Some(name)) => {
            candidates = named_kernels(module, None);
            format!("there is no kernel `@{name}` for --grid to launch")
        }
        (0, None) => "there is no kernel for --grid to launch".to_owned(),
        (count, _) => format!("--grid could launch any of {count} kernels"),
    };
    let full_name = |kernel| path(ir, kernel).join("::");
    let names: Vec<String> = candidates.into_iter().map(full_name).collect();
    let help = match names[..] {
        [] => "a function chooses its own grids, so leave out --grid".to_owned(),
        _ => choices(&names),
    };
    Err(Diagnostic::new(ir.loc(*root), problem).with_help(help))
}

/// The sizes to launch with: those `given`, which must be those that the kernel states, if it does.
fn agreed(
    ir: &Ir,
    kernel: Op,
    flag: &str,
    given: Option<[u32; 3]>,
    stated: Option<&[i64]>,
) -> Result<Vec<i64>> {
    let problem = match (given.map(|sizes| sizes.map(i64::from)), stated) {
        (Some(given), Some(stated)) if given != stated => {
            format!("{flag} is {given:?}, but the kernel is written for {stated:?}")
        }
        (Some(given), _) => return Ok(given.to_vec()),
        (None, Some(stated @ [_, _, _])) => return Ok(stated.to_vec()),
        (None, _) => format!("the kernel states no size, so it needs {flag}"),
    };
    Err(Diagnostic::new(ir.loc(kernel), problem))
}

/// Adds a host function that takes the kernel's arguments and launches it, and gives its name.
fn add_launcher(module: &mut Module, kernel: Op, given: &Selection) -> Result<String> {
    let ir = &mut module.ir;
    let root = module.root;
    let stated = |attr| ir.attr(kernel, attr).and_then(Attr::as_dense_array);
    let grid = agreed(ir, kernel, "--grid", given.grid, stated(KNOWN_GRID_SIZE))?;
    let block = stated(KNOWN_BLOCK_SIZE).or(spirv::declared_block_size(ir, kernel));
    let block = agreed(ir, kernel, "--block", given.block, block)?;
    let symbol = Attr::symbol(&path(ir, kernel));
    // A kernel that was raised from a shader has an offload of its name, which takes the grid.
    let is_raised = ir.attr(kernel, gangplank::COMPILER_MADE).is_some();
    let shader_offload = is_raised.then(|| Attr::symbol(&path(ir, kernel)[1..]));
    let inputs = &ir.function_type(kernel).inputs;
    let loc = ir.loc(kernel);

    let signature = Attr::Type(Type::function(inputs.clone(), Vec::new()));
    let launcher = NewOp::new(func::FUNC).attr("function_type", signature);
    let launcher = ir.create(launcher.regions(1), loc);
    let function = SymbolTable::default()
        .name_uniquely(ir, root, launcher, "launch")
        .to_string();
    ir.place(launcher, Position::End(ir.body(root)));
    ir.set_attr(root, gpu::CONTAINER_MODULE, Attr::Unit);
    let body = ir.add_block(ir.region(launcher, 0), inputs);
    let arguments = ir.arguments(body).to_vec();
    let mut b = Builder::new(ir, Position::End(body), loc);
    let sizes: Vec<_> = grid.iter().chain(&block).map(|&it| b.index(it)).collect();
    b.insert(match shader_offload {
        Some(callee) => NewOp::new(func::CALL)
            .attr("callee", callee)
            .operands(&[&sizes[..grid.len()], &arguments].concat()),
        None => launch_func(symbol, &sizes, &arguments),
    });
    b.statement(func::RETURN, &[]);
    Ok(function)
}
