//! `outline-offloads`: moves every launch into a function of its own, which the host calls through
//! the runtime.

use gangplank_frontend::dialects::gpu::KNOWN_BLOCK_SIZE;
use gangplank_frontend::dialects::{acc, arith, func, gangplank, gpu, memref};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Attr, Builder, Ir, NewOp, Op, Position, Result, Traits, Type, Value, Values,
};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::kernel_outlining::{constant_sizes, note_dynamic_shared_memory};
use super::plan::{argument_type, cannot_pass};
use super::{symbol_table_around, unique_name};
use crate::analysis::device_code::find_in_host;
use crate::transforms::capture;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "outline-offloads",
    "Moves each launch into a function that becomes a launch plan",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let mut outliner = Outliner::default();
    let mut launches: IndexMap<Op, Vec<Op>> = IndexMap::new();
    for op in find_in_host(ir, module, &|op| {
        ir.has(op, Traits::LAUNCH) || ir.kind(op) == gpu::LAUNCH_FUNC
    }) {
        match ir.kind(op) {
            acc::COMPUTE_REGION => outliner.region(ir, op)?,
            gpu::LAUNCH => {
                let launch = make_synchronous(ir, op)?;
                outliner.region(ir, launch)?;
            }
            gpu::LAUNCH_FUNC => {
                let kernel = outliner
                    .symbols
                    .resolve(ir, op, "kernel")
                    .filter(|&kernel| ir.kind(kernel) == gpu::FUNC);
                let kernel = kernel.ok_or_else(|| {
                    ir.op_error(
                        op,
                        "launches something other than a `gpu.func`, which is not supported",
                    )
                })?;
                launches
                    .entry(kernel)
                    .or_default()
                    .push(make_synchronous(ir, op)?);
            }
            _ => return Err(ir.op_error(op, "is not supported")),
        }
    }
    launches
        .into_iter()
        .try_for_each(|(kernel, launches)| outliner.kernel(ir, kernel, &launches))
}

/// Launches run in the order in which they are made, so a token only has to exist.
fn make_synchronous(ir: &mut Ir, launch: Op) -> Result<Op> {
    if !ir.operand_group(launch, "clusterSizeX").is_empty() {
        return Err(ir.op_error(
            launch,
            "uses clusters, which Vulkan, Metal and DX12 don't have",
        ));
    }
    let dependencies = Values::from(ir.operand_group(launch, "asyncDependencies"));
    ir.set_operand_group(launch, "asyncDependencies", &[]);
    let Some(token) = ir.results(launch).next() else {
        return Ok(launch);
    };
    let done = Builder::before(ir, launch).op(gpu::WAIT, &dependencies, Type::ASYNC_TOKEN);
    ir.replace_uses(token, done);
    Ok(ir.rebuild(launch, &Values::from(ir.operands(launch)), &[]))
}

#[derive(Default)]
struct Outliner {
    symbols: SymbolTable,
    /// See [`unique_name`].
    names: FxHashMap<String, u32>,
}

impl Outliner {
    /// An offload named after `origin`, with an empty body, just before the function that `launch`
    /// is in.
    fn new_offload(&mut self, ir: &mut Ir, origin: &str, launch: Op) -> Op {
        let name = unique_name(&mut self.names, origin);
        let table = symbol_table_around(ir, launch);
        let neighbour = ir
            .ancestors(launch)
            .find(|&op| ir.parent_op(op) == Some(table))
            .unwrap_or(launch);
        let function = NewOp::new(func::FUNC)
            .attr("sym_visibility", Attr::string("private"))
            .regions(1);
        let function = ir.create(
            function.attr(gangplank::OFFLOAD, Attr::string(&name)),
            ir.loc(launch),
        );
        self.symbols
            .name_uniquely(ir, table, function, &format!("{name}_offload"));
        ir.place(function, Position::Before(neighbour));
        ir.add_block(ir.region(function, 0), &[]);
        function
    }

    fn region(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        let is_compute_region = ir.kind(op) == acc::COMPUTE_REGION;
        if is_compute_region {
            capture::open_region(ir, op);
        }
        for global in ir.collect(op, |inner| ir.kind(inner) == memref::GET_GLOBAL) {
            ir.place(global, Position::Before(op));
        }
        let origin = ir
            .ancestors(op)
            .find_map(|outer| ir.symbol_name(outer))
            .unwrap_or("module")
            .to_owned();
        let function = self.new_offload(ir, &origin, op);

        let types: Vec<Type> = ir.results(op).map(|result| ir.ty(result)).collect();
        let parts: Vec<Type> = types
            .iter()
            .flat_map(|&ty| std::iter::repeat_n(ty.parts().0, ty.parts().1))
            .collect();
        let call = call_of(ir, function, &[], &parts);
        let call = Builder::before(ir, op).insert(call);
        let mut returned = ir.results(call);
        for (result, &ty) in ir.results(op).zip(&types) {
            let parts: Values = returned.by_ref().take(ty.parts().1).collect();
            let whole = Builder::before(ir, op).put_together(&parts, ty);
            ir.replace_uses(result, whole);
        }
        let op = if is_compute_region {
            yield_parts(ir, op, &parts)
        } else {
            op
        };

        let body = ir.body(function);
        ir.place(op, Position::End(body));
        let results: Values = ir.results(op).collect();
        Builder::before(ir, op)
            .at_end(body)
            .statement(func::RETURN, &results);
        let inputs = capture::close(ir, function, 0, Position::Before(call));
        ir.set_operands(call, &inputs);
        if is_compute_region {
            capture::close_region(ir, op);
        }
        set_signature(ir, function, ir.types(&inputs), parts)
    }

    /// One offload for all launches of `kernel`. It takes the grid and the block before the
    /// kernel's arguments.
    fn kernel(&mut self, ir: &mut Ir, kernel: Op, launches: &[Op]) -> Result<()> {
        let block_of = |launch| constant_sizes(ir, gpu::LaunchFunc(launch).block(ir));
        if let Some(block) = block_of(launches[0]).filter(|block| {
            launches
                .iter()
                .all(|&launch| block_of(launch).as_ref() == Some(block))
        }) {
            ir.set_attr(kernel, KNOWN_BLOCK_SIZE, block);
        }
        note_dynamic_shared_memory(ir, kernel, launches);
        take_scalars_only(ir, kernel);

        let name = ir.symbol_name(kernel).unwrap_or_default().to_owned();
        let function = self.new_offload(ir, &name, launches[0]);
        let inputs = [&[Type::INDEX; 6][..], &ir.function_type(kernel).inputs].concat();
        let body = ir.body(function);
        let arguments: Vec<Value> = inputs.iter().map(|&ty| ir.add_argument(body, ty)).collect();
        let symbol = ir
            .attr(launches[0], "kernel")
            .expect("it was resolved")
            .clone();
        let mut b = Builder::before(ir, launches[0]);
        // The CPU reference reads the size from the launch, when it runs a bundle.
        let shared = b
            .get::<i64>(kernel, gangplank::DYNAMIC_SHARED_BYTES)
            .filter(|&bytes| bytes > 0);
        let shared = shared.map(|bytes| b.at_end(body).int(bytes, Type::I32));
        let launch = b
            .at_end(body)
            .insert(launch_func(symbol, &arguments[..6], &arguments[6..]));
        b.set_operand_group(launch, "dynamicSharedMemorySize", shared.as_slice());
        b.at_end(body).statement(func::RETURN, &[]);

        for &launch in launches {
            let mut b = Builder::before(ir, launch);
            let launch = gpu::LaunchFunc(launch);
            let sizes = launch.grid(&b).into_iter().chain(launch.block(&b));
            let mut operands: Values = sizes
                .map(|size| b.cast(arith::INDEX_CAST, size, Type::INDEX))
                .collect();
            for operand in Values::from(launch.kernel_operands(&b)) {
                operands.extend(b.take_apart(operand));
            }
            let call = call_of(&b, function, &operands, &[]);
            b.insert(call);
            b.erase(launch.0);
        }
        set_signature(ir, function, inputs, Vec::new())
    }
}

/// `sizes` is the grid and then the block.
pub fn launch_func(kernel: Attr, sizes: &[Value], operands: &[Value]) -> NewOp {
    let mut groups: Vec<(&str, &[Value])> =
        gpu::SIZE_FIELDS.into_iter().zip(sizes.chunks(1)).collect();
    groups.push(("kernelOperands", operands));
    NewOp::new(gpu::LAUNCH_FUNC)
        .groups(&groups)
        .attr("kernel", kernel)
}

fn call_of(ir: &Ir, function: Op, operands: &[Value], results: &[Type]) -> NewOp {
    let callee = Attr::symbol(&[ir.symbol_name(function).unwrap_or_default()]);
    NewOp::new(func::CALL)
        .attr("callee", callee)
        .operands(operands)
        .results(results)
}

/// Has a kernel take each vector or complex number as its scalars.
fn take_scalars_only(ir: &mut Ir, kernel: Op) {
    let body = ir.body(kernel);
    let loc = ir.loc(kernel);
    let mut inputs = Vec::new();
    for whole in Values::from(gpu::Func(kernel).parameters(ir)) {
        let ty = ir.ty(whole);
        let first = inputs.len();
        let (scalar, count) = ty.parts();
        inputs.extend(std::iter::repeat_n(scalar, count));
        if scalar != ty {
            let parts: Values = (first..inputs.len())
                .map(|at| ir.insert_argument(body, at, scalar))
                .collect();
            let start = ir.start(body);
            let joined = Builder::new(ir, start, loc).put_together(&parts, ty);
            ir.replace_uses(whole, joined);
            ir.remove_argument(body, inputs.len());
            ir.remove_attr(kernel, "arg_attrs");
        }
    }
    ir.set_attr(
        kernel,
        "function_type",
        Attr::Type(Type::function(inputs, Vec::new())),
    );
}

/// Has a compute region give the scalars of its results.
fn yield_parts(ir: &mut Ir, region: Op, parts: &[Type]) -> Op {
    let exits: Vec<Op> = ir
        .children(region)
        .filter(|&op| ir.kind(op) == acc::YIELD)
        .collect();
    for exit in exits {
        let mut b = Builder::before(ir, exit);
        let scalars: Values = Values::from(b.operands(exit))
            .into_iter()
            .flat_map(|value| b.take_apart(value))
            .collect();
        b.set_operands(exit, &scalars);
    }
    ir.rebuild(region, &Values::from(ir.operands(region)), parts)
}

fn set_signature(ir: &mut Ir, function: Op, inputs: Vec<Type>, results: Vec<Type>) -> Result<()> {
    let taken = inputs.iter().find(|&&ty| argument_type(ty, 64).is_none());
    if let Some(&ty) = taken.or_else(|| results.iter().find(|ty| ty.to_scalar(64).is_none())) {
        return Err(cannot_pass(ir, function, ty));
    }
    ir.set_attr(
        function,
        "function_type",
        Attr::Type(Type::function(inputs, results)),
    );
    Ok(())
}
