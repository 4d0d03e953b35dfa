//! `outline-offloads`: moves every launch into a function of its own, which the host calls through
//! the runtime. Such a function is an *offload*, and its body ends up as a launch plan.
//!
//! ```mlir
//! func.func @fill(%x: memref<8xf32>, %v: f32) {
//!   gpu.launch ...
//!     memref.store %v, %x[%i] : memref<8xf32>
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func private @fill_offload(%x: ..., %v: f32) attributes {gangplank.offload = "fill"} {
//!   gpu.launch ...
//!     memref.store %v, %x[%i] : memref<8xf32>
//! ...
//! func.func @fill(%a: memref<8xf32>, %b: f32) {
//!   call @fill_offload(%a, %b) : (memref<8xf32>, f32) -> ()
//! ```

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::gpu::KNOWN_BLOCK_SIZE;
use gangplank_frontend::dialects::{acc, func, gangplank, gpu, memref};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Type, Value, Values};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::launches::{
    constant_sizes, launch_func, note_dynamic_shared_memory, refuse_clusters, set_function_type,
};
use super::plan::{argument_type, cannot_pass};
use super::{enclosing_symbol, region, unique_name};
use crate::analysis::device_code::{find_in_host, is_launch};
use crate::transforms::capture;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "outline-offloads",
    "Moves each launch into a function that becomes a launch plan",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let mut outliner = Outliner::default();
    let mut launches: IndexMap<Op, Vec<Op>> = IndexMap::new();
    for op in find_in_host(ir, module, &|op| is_launch(ir, op)) {
        if ir.kind(op) != acc::COMPUTE_REGION {
            let message = "kernel runs on the device, with the grid and block that it is given";
            context
                .remarks
                .push(Remark::new(ir.loc(op), message.into()));
        }
        match ir.kind(op) {
            acc::COMPUTE_REGION => outliner.region(ir, op)?,
            gpu::LAUNCH => {
                let launch = make_synchronous(ir, op)?;
                outliner.region(ir, launch)?;
            }
            gpu::LAUNCH_FUNC => {
                let kernel = outliner.symbols.resolve(ir, op, "kernel");
                let Some(kernel) = kernel.filter(|&kernel| ir.kind(kernel) == gpu::FUNC) else {
                    let message =
                        "launches something other than a `gpu.func`, which is not supported";
                    return Err(ir.op_error(op, message));
                };
                let launch = make_synchronous(ir, op)?;
                launches.entry(kernel).or_default().push(launch);
            }
            _ => return Err(ir.op_error(op, "is not supported")),
        }
    }
    for (kernel, launches) in launches {
        outliner.kernel(ir, kernel, &launches)?;
    }
    Ok(())
}

/// Launches run in the order in which they are made, so a token only has to exist.
fn make_synchronous(ir: &mut Ir, launch: Op) -> Result<Op> {
    refuse_clusters(ir, launch)?;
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
        let (table, neighbour) = enclosing_symbol(ir, launch);
        let function = NewOp::new(func::FUNC)
            .attr("sym_visibility", Attr::string("private"))
            .attr(gangplank::OFFLOAD, Attr::string(&name));
        let function = ir.create(function.regions(1), ir.loc(launch));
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
        let origin = ir.ancestors(op).find_map(|outer| ir.symbol_name(outer));
        let mut origin = origin.unwrap_or("module").to_owned();
        if let Some(Attr::String(suffix)) = ir.remove_attr(op, region::NAME_SUFFIX) {
            origin = format!("{origin}_{suffix}");
        }
        let function = self.new_offload(ir, &origin, op);

        let types = ir.result_types(op);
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
        if let Some(block) = block_of(launches[0])
            && launches
                .iter()
                .all(|&it| block_of(it).as_ref() == Some(&block))
        {
            ir.set_attr(kernel, KNOWN_BLOCK_SIZE, block);
        }
        note_dynamic_shared_memory(ir, kernel, launches);
        take_scalars_only(ir, kernel);

        let name = ir.symbol_name(kernel).expect("it was resolved").to_owned();
        let function = self.new_offload(ir, &name, launches[0]);
        let inputs = [&[Type::INDEX; 6][..], &ir.function_type(kernel).inputs].concat();
        let body = ir.body(function);
        let arguments: Vec<Value> = inputs.iter().map(|&ty| ir.add_argument(body, ty)).collect();
        let symbol = ir.attr(launches[0], "kernel").expect("it was resolved");
        let (sizes, operands) = arguments.split_at(6);
        let launch = launch_func(symbol.clone(), sizes, operands);
        let mut b = Builder::before(ir, launches[0]);
        // The CPU reference reads the size from the launch, when it runs a bundle.
        let shared = b
            .get::<i64>(kernel, gangplank::DYNAMIC_SHARED_BYTES)
            .filter(|&bytes| bytes > 0);
        let shared = shared.map(|bytes| b.at_end(body).int(bytes, Type::I32));
        let launch = b.at_end(body).insert(launch);
        b.set_operand_group(launch, "dynamicSharedMemorySize", shared.as_slice());
        b.at_end(body).statement(func::RETURN, &[]);

        for &launch in launches {
            let mut b = Builder::before(ir, launch);
            let launch = gpu::LaunchFunc(launch);
            let sizes = launch.grid(&b).into_iter().chain(launch.block(&b));
            let mut operands: Values = sizes.map(|size| b.as_index(size)).collect();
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

fn call_of(ir: &Ir, function: Op, operands: &[Value], results: &[Type]) -> NewOp {
    let callee = Attr::symbol(&[ir.symbol_name(function).expect("an offload has a name")]);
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
    set_function_type(ir, kernel, inputs, Vec::new());
}

/// Has a compute region give the scalars of its results.
fn yield_parts(ir: &mut Ir, region: Op, parts: &[Type]) -> Op {
    for exit in ir.children(region).collect::<Vec<_>>() {
        if ir.kind(exit) == acc::YIELD {
            let wholes = Values::from(ir.operands(exit));
            let mut b = Builder::before(ir, exit);
            let scalars: Values = wholes.iter().flat_map(|&it| b.take_apart(it)).collect();
            b.set_operands(exit, &scalars);
        }
    }
    ir.rebuild(region, &Values::from(ir.operands(region)), parts)
}

fn set_signature(ir: &mut Ir, function: Op, inputs: Vec<Type>, results: Vec<Type>) -> Result<()> {
    let taken = inputs.iter().find(|&&ty| argument_type(ty, 64).is_none());
    if let Some(&ty) = taken.or_else(|| results.iter().find(|ty| ty.to_scalar(64).is_none())) {
        return Err(cannot_pass(ir, function, ty));
    }
    set_function_type(ir, function, inputs, results);
    Ok(())
}
