//! Bare kernels: a `gpu.func` that the command line launches.

use gangplank_frontend::dialects::gpu::KNOWN_BLOCK_SIZE;
use gangplank_frontend::dialects::{func, gpu, spirv};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, Module, NewOp, Op, Position, Result, Type,
};
use gangplank_lowering::analysis::device_code::kernels;
use gangplank_lowering::offload::outline::launch_func;

use super::{Entry, abridged};

const KNOWN_GRID_SIZE: &str = "known_grid_size";

/// The names of the kernel's `gpu.module` and of the kernel.
fn path(ir: &Ir, kernel: Op) -> [&str; 2] {
    [ir.parent_op(kernel), Some(kernel)]
        .map(|op| op.and_then(|op| ir.symbol_name(op)).unwrap_or_default())
}

/// The kernels that `KERNEL` or `MODULE::KERNEL` names, or all of them.
pub fn named(Module { ir, root }: &Module, name: Option<&str>) -> Vec<Op> {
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

fn find(module: &Module, name: Option<&str>) -> Result<Op> {
    let Module { ir, root } = module;
    let (problem, candidates) = match (&named(module, name)[..], name) {
        (&[kernel], _) => return Ok(kernel),
        ([], Some(name)) => (
            format!("there is no kernel `@{name}` for --grid to launch"),
            named(module, None),
        ),
        ([], None) => (
            "there is no kernel for --grid to launch".to_owned(),
            Vec::new(),
        ),
        (several, _) => (
            format!("--grid could launch any of {} kernels", several.len()),
            several.to_vec(),
        ),
    };
    let names: Vec<String> = candidates
        .into_iter()
        .map(|kernel| path(ir, kernel).join("::"))
        .collect();
    Err(
        Diagnostic::new(ir.loc(*root), problem).with_help(match names[..] {
            [] => "a function chooses its own grids, so leave out --grid".to_owned(),
            _ => format!("choose one with --entry: {}", abridged(&names)),
        }),
    )
}

/// The sizes to launch with: those `given`, which must be those that the kernel states, if it does.
fn agreed(
    ir: &Ir,
    kernel: Op,
    flag: &str,
    given: Option<[u32; 3]>,
    stated: Option<&[i64]>,
) -> Result<Vec<i64>> {
    match (given.map(|sizes| sizes.map(i64::from)), stated) {
        (Some(given), Some(stated)) if given != stated => Err(Diagnostic::new(
            ir.loc(kernel),
            format!("{flag} is {given:?}, but the kernel is written for {stated:?}"),
        )),
        (Some(given), _) => Ok(given.to_vec()),
        (None, Some(stated @ [_, _, _])) => Ok(stated.to_vec()),
        (None, _) => Err(Diagnostic::new(
            ir.loc(kernel),
            format!("the kernel states no size, so it needs {flag}"),
        )),
    }
}

/// Adds a host function that takes the kernel's arguments and launches it.
pub fn add_launcher(
    module: &mut Module,
    name: Option<&str>,
    grid: [u32; 3],
    block: Option<[u32; 3]>,
) -> Result<Entry> {
    let kernel = find(module, name)?;
    let ir = &mut module.ir;
    let root = module.root;
    let stated = |attr| ir.attr(kernel, attr).and_then(Attr::as_dense_array);
    let grid = agreed(ir, kernel, "--grid", Some(grid), stated(KNOWN_GRID_SIZE))?;
    let block = agreed(
        ir,
        kernel,
        "--block",
        block,
        stated(KNOWN_BLOCK_SIZE).or(spirv::declared_block_size(ir, kernel)),
    )?;
    let symbol = Attr::symbol(&path(ir, kernel));
    let title = format!("`@{}`", path(ir, kernel)[1]);
    let inputs = &ir.function_type(kernel).inputs;
    let loc = ir.loc(kernel);

    let signature = Attr::Type(Type::function(inputs.clone(), Vec::new()));
    let launcher = ir.create(
        NewOp::new(func::FUNC)
            .attr("function_type", signature)
            .regions(1),
        loc,
    );
    let function = SymbolTable::default()
        .name_uniquely(ir, root, launcher, "launch")
        .to_string();
    ir.place(launcher, Position::End(ir.body(root)));
    ir.set_attr(root, gpu::CONTAINER_MODULE, Attr::Unit);
    let body = ir.add_block(ir.region(launcher, 0), inputs);
    let arguments = ir.arguments(body).to_vec();
    let mut b = Builder::new(ir, Position::End(body), loc);
    let sizes: Vec<_> = grid
        .into_iter()
        .chain(block)
        .map(|size| b.index(size))
        .collect();
    b.insert(launch_func(symbol, &sizes, &arguments));
    b.statement(func::RETURN, &[]);
    Ok(Entry { function, title })
}
