//! `convert-to-spirv`: moves each kernel's body into a `spirv.module` of its own, and converts it
//! there in place.
//!
//! ```mlir
//! %i = gpu.thread_id x
//! %data = gangplank.binding 0 : memref<?xi32>
//! %x = memref.load %data[%i] : memref<?xi32>
//! %square = arith.muli %x, %x : i32
//! ```
//!
//! becomes
//!
//! ```mlir
//! spirv.GlobalVariable @binding_0 bind(0, 0) ...
//! spirv.func @main() "None" {
//!   %place = spirv.mlir.addressof @LocalInvocationId ...
//!   %ids = spirv.Load "Input" %place : vector<3xi32>
//!   %i = spirv.CompositeExtract %ids[0 : i32] ...
//!   %data = spirv.mlir.addressof @binding_0 ...
//!   %pointer = spirv.AccessChain %data[%c0, %i] ...
//!   %x = spirv.Load "StorageBuffer" %pointer : i32
//!   %square = spirv.IMul %x, %x : i32
//! ```
//!
//! A SPIR-V kernel has no arguments. Its buffers are global variables, the *bindings*, and its
//! scalars are members of one more. So the pass first finds the [`Resources`] that the kernel uses,
//! then declares its [`Interface`], and then converts each op. The submodules hold one family of
//! ops each.

mod control;
mod gpu_ops;
mod matrices;
mod memory;
mod report;
mod scalar;
mod tables;

use gangplank_abi::Capability;
use gangplank_abi::module::EXACT_DIVISION_ID;
use gangplank_frontend::dialects::spirv::{self, SpirvType, interface};
use gangplank_frontend::dialects::{Dialect, cf, func, gangplank, gpu, memref, scf, vector};
use gangplank_frontend::ir::SymbolTable;

use gangplank_frontend::{
    Attr, Block, Builder, Ir, Mapping, NewOp, Op, Position, Result, Type, Value, layout,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use ::spirv::{
    AddressingModel, BuiltIn, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel,
};

use super::interface::Interface;
use crate::analysis::target::TargetInfo;

use super::opaque::{OPAQUE_ZERO, Role, hide, invites_round_trip, is_strict, tempting_operands};
use super::resources::Resources;
use super::rewrite::{convert_in_place, convert_type, wrap_result};
use crate::analysis::device_code::kernels;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "convert-to-spirv",
    "Turns each kernel into a spirv.module beside it",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, gpu_module: Op, context: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    let mut linked = Vec::new();
    let kernels = kernels(ir, gpu_module);
    for &kernel in &kernels {
        let name = ir.symbol_name(kernel).expect("a kernel has a name");
        let name = [interface::MODULE_PREFIX, name].concat();
        if symbols.lookup(ir, gpu_module, &name).is_some() {
            continue;
        }
        let mut resources = Resources::of(ir, kernel, &mut symbols, context.target)?;
        resources.tempts_drivers &= !preserves_special_floats(context.target);
        if resources.tempts_drivers || resources.strict_widths != 0 && context.target.through_naga()
        {
            resources.parameters.insert(OPAQUE_ZERO);
        }
        linked.extend(&resources.functions);
        let is_last_caller = Some(&kernel) == kernels.last()
            && !are_called_elsewhere(ir, gpu_module, kernel, &mut linked, &mut symbols);
        let linking = if is_last_caller {
            Linking::Move
        } else {
            Linking::Copy
        };
        convert_kernel(
            ir,
            kernel,
            &name,
            &resources,
            linking,
            &mut symbols,
            context.target,
        )?;
        if is_last_caller {
            for function in linked.drain(..) {
                ir.erase(function);
            }
        }
    }
    Ok(())
}

/// How a `spirv.module` gets the bodies of the functions that its kernel calls.
#[derive(Clone, Copy)]
enum Linking {
    Copy,
    Move,
}

fn preserves_special_floats(target: &TargetInfo) -> bool {
    target.has(Capability::SignedZeroInfNanPreserve) && !target.through_naga()
}

/// Whether anything but `kernel` and the `linked` functions themselves may still call one of those.
fn are_called_elsewhere(
    ir: &Ir,
    gpu_module: Op,
    kernel: Op,
    linked: &mut [Op],
    symbols: &mut SymbolTable,
) -> bool {
    linked.sort_unstable();
    let is_linked = |op: Op| linked.binary_search(&op).is_ok();
    let is_private =
        |op: Op| ir.attr(op, "sym_visibility").and_then(Attr::as_str) == Some("private");
    let mut calls_linked =
        |op| ir.kind(op) == func::CALL && symbols.resolve(ir, op, "callee").is_some_and(is_linked);
    let is_called = ir
        .children(gpu_module)
        .filter(|&op| ir.kind(op) != spirv::MODULE && op != kernel && !is_linked(op))
        .any(|op| ir.find(op, &mut calls_linked).is_some());
    is_called || !linked.iter().all(|&op| is_private(op))
}

fn convert_kernel(
    ir: &mut Ir,
    kernel: Op,
    name: &str,
    resources: &Resources,
    linking: Linking,
    symbols: &mut SymbolTable,
    target: &TargetInfo,
) -> Result<()> {
    let position = ir.after(kernel);
    let loc = ir.loc(kernel);
    let mut b = Builder::new(ir, position, loc);
    let module = b.insert(
        NewOp::new(spirv::MODULE)
            .attr("sym_name", Attr::string(name))
            .attr("addressing_model", AddressingModel::Logical)
            .attr("memory_model", MemoryModel::GLSL450)
            .regions(1),
    );
    for name in [gangplank::GUARD, gangplank::VARIANT_OF] {
        if let Some(value) = b.attr(kernel, name).cloned() {
            b.set_attr(module, name, value);
        }
    }
    let block_size = gpu_ops::block_size(&mut b, kernel, module, target)?;
    b.position = Position::End(b.open_region(module, 0, &[]).0);
    let interface = Interface::declare(&mut b, kernel, module, resources, target)?;
    let main = take_body(&mut b, kernel)?;
    let mut converter = Converter {
        target,
        resources,
        symbols,
        interface,
        kernel,
        main,
        entry: b.body(main),
        narrow_index: layout::index_bits(&b, kernel) == 32,
        asks_about_division: false,
        has_matrices: false,
        built_ins: SmallVec::new(),
        scalar_views: FxHashSet::default(),
        table_loads: FxHashMap::default(),
        workgroup_variables: 0,
        workgroup_bytes: 0,
        faults: Vec::new(),
        prints: Vec::new(),
    };
    converter.block(&mut b, converter.entry)?;
    for &function in &resources.functions {
        converter.function(&mut b, function, linking)?;
    }
    converter.declare_entry_point(&mut b, block_size);
    if converter.has_matrices {
        let shares_buffers = resources.orders_buffers || resources.locks;
        matrices::adopt_vulkan_memory_model(&mut b, module, shares_buffers);
    }
    converter.faults.reverse();
    for (name, list) in [
        (interface::FAULTS, converter.faults),
        (interface::PRINTS, converter.prints),
    ] {
        if !list.is_empty() {
            b.set_attr(module, name, Attr::Array(list.into()));
        }
    }
    Ok(())
}

/// Moves the kernel's ops into a new function `main`, and leaves the kernel empty.
fn take_body(b: &mut Builder, kernel: Op) -> Result<Op> {
    let body = single_block(b, kernel)?;
    if let Some(user) = b.arguments(body).iter().find_map(|&it| b.users(it).next()) {
        let message = "uses an argument of the kernel, where SPIR-V has bindings and parameters";
        let error = b.op_error(user, message);
        return Err(error.with_help("run flatten-memrefs first"));
    }
    let main = b.insert(new_function("main", Type::function(Vec::new(), Vec::new())));
    let (entry, _) = b.open_region(main, 0, &[]);
    while let Some(op) = b.first_op(body) {
        b.place(op, Position::End(entry));
    }
    b.at_end(body).statement(gpu::RETURN, &[]);
    Ok(main)
}

fn single_block(ir: &Ir, function: Op) -> Result<Block> {
    match *ir.blocks(ir.region(function, 0)) {
        [block] => Ok(block),
        _ => Err(ir
            .op_error(function, "has unstructured control flow")
            .with_help("run lift-cf-to-scf first")),
    }
}

fn new_function(name: &str, ty: Type) -> NewOp {
    NewOp::new(spirv::FUNC)
        .attr("sym_name", Attr::string(name))
        .attr("function_type", Attr::Type(ty))
        .attr("function_control", FunctionControl::NONE)
        .regions(1)
}

/// The name of a function's copy, which none of the module's own symbols has.
fn linked_name(name: &str) -> String {
    ["_", name].concat()
}

/// What a function with these results returns: SPIR-V has room for one value.
fn returned_type(results: &[Type]) -> Option<Type> {
    match results {
        [] => None,
        [only] => Some(*only),
        _ => Some(SpirvType::tuple(results)),
    }
}

/// The state of one kernel's conversion. Definitions are converted before their uses.
struct Converter<'a> {
    target: &'a TargetInfo,
    resources: &'a Resources,
    symbols: &'a mut SymbolTable,
    interface: Interface,
    kernel: Op,
    /// Global variables go before it.
    main: Op,
    /// The entry block of the function being converted.
    entry: Block,
    narrow_index: bool,
    asks_about_division: bool,
    has_matrices: bool,
    built_ins: SmallVec<[(BuiltIn, Op); 4]>,
    /// The pointers to bindings that were memrefs of scalars, whatever their arrays hold.
    scalar_views: FxHashSet<Value>,
    /// For each load from a spilled table: the table's first word, and its element.
    table_loads: FxHashMap<Op, (usize, Type)>,
    workgroup_variables: usize,
    workgroup_bytes: u64,
    faults: Vec<Attr>,
    prints: Vec<Attr>,
}

impl Converter<'_> {
    fn convert_type(&self, ir: &Ir, op: Op, ty: Type) -> Result<Type> {
        if ty == Type::INDEX && !self.narrow_index {
            return Err(ir
                .op_error(op, "uses a 64-bit index")
                .with_help("run narrow-index first"));
        }
        convert_type(ir, op, ty, self.target)
    }

    /// A variable of the current function.
    fn variable(&self, b: &mut Builder, ty: Type) -> Value {
        let start = b.start(self.entry);
        b.at(start).spirv_variable(ty, None)
    }

    fn function(&mut self, b: &mut Builder, original: Op, linking: Linking) -> Result<()> {
        single_block(b, original)?;
        let signature = b.function_type(original);
        let convert = |&ty: &Type| self.convert_type(b, original, ty);
        let convert = |types: &[Type]| types.iter().map(convert).collect::<Result<Vec<_>>>();
        let inputs = convert(&signature.inputs)?;
        let results = convert(&signature.results)?;
        let name = linked_name(b.symbol_name(original).expect("a function has a name"));
        let ty = Type::function(inputs.clone(), Vec::from_iter(returned_type(&results)));
        let function = b.insert(new_function(&name, ty));
        let from = b.region(original, 0);
        let to = b.region(function, 0);
        match linking {
            Linking::Copy => b.clone_region(from, to, &mut Mapping::default()),
            Linking::Move => b.move_blocks(from, to),
        }
        self.entry = b.body(function);
        for (number, ty) in inputs.into_iter().enumerate() {
            let argument = b.arguments(self.entry)[number];
            b.set_type(argument, ty);
        }
        self.block(b, self.entry)
    }

    fn block(&mut self, ir: &mut Ir, block: Block) -> Result<()> {
        let mut next = ir.first_op(block);
        while let Some(op) = next {
            next = ir.next_op(op);
            self.op(&mut Builder::before(ir, op), op)?;
        }
        Ok(())
    }

    fn op(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let kind = b.kind(op);
        match kind {
            gangplank::BINDING | gangplank::LOCKS | memref::ALLOCA | memref::GET_GLOBAL => {
                return self.memory(b, op);
            }
            _ if kind.dialect() == Dialect::Spirv => return Ok(()),
            _ => {}
        }
        for result in b.results(op) {
            let ty = self.convert_type(b, op, b.ty(result))?;
            b.set_type(result, ty);
        }
        let is_matrix = |result| b.ty(result).as_cooperative_matrix().is_some();
        let is_on_matrices = gpu::is_matrix_access(kind) || b.results(op).any(is_matrix);
        self.has_matrices |= is_on_matrices;
        match kind {
            scf::IF => self.selection(b, op),
            scf::FOR => self.for_loop(b, op),
            scf::WHILE => self.while_loop(b, op),
            // The op around them takes their operands.
            scf::YIELD | scf::CONDITION => Ok(()),
            func::CALL => self.call(b, op),
            _ if is_on_matrices => self.matrix(b, op),
            func::RETURN | gpu::RETURN => self.leave(b, op),
            memref::LOAD | vector::LOAD => self.load(b, op),
            memref::STORE | vector::STORE => self.store(b, op),
            memref::ATOMIC_RMW => self.atomic(b, op),
            gangplank::COMPARE_EXCHANGE => self.compare_exchange(b, op),
            gangplank::PARAMETER => self.parameter(b, op),
            gangplank::EXACT_DIVISION => self.exact_division(b, op),
            cf::ASSERT => self.assert(b, op),
            gangplank::REPORT_SUBSCRIPT => self.report_subscript(b, op),
            gangplank::PRINT => self.print(b, op),
            _ if kind.dialect() == Dialect::Gpu => self.gpu(b, op),
            _ if invites_round_trip(b, op) => {
                scalar::convert(b, op, self.target)?;
                let zero = self.opaque_zero(b);
                wrap_result(b, op, |b, result| hide(b, result, zero, Role::Result));
                Ok(())
            }
            _ => {
                if self.resources.tempts_drivers && is_strict(b, op) {
                    self.hide_operands(b, op);
                }
                scalar::convert(b, op, self.target)
            }
        }
    }

    /// A specialization constant, which is false unless the runtime changes it.
    fn exact_division(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        const NAME: &str = "exact_division";
        if !std::mem::replace(&mut self.asks_about_division, true) {
            let declaration = NewOp::new(spirv::SPECCONSTANT)
                .attr("sym_name", Attr::string(NAME))
                .attr("default_value", Attr::Scalar(0, Type::I1))
                .attr("spec_id", Attr::int(EXACT_DIVISION_ID.into(), Type::I32));
            b.at(Position::Before(self.main)).insert(declaration);
        }
        convert_in_place(b, op, spirv::MLIR_REFERENCEOF);
        b.set_attr(op, "spec_const", Attr::symbol(&[NAME]));
        Ok(())
    }

    fn opaque_zero(&self, b: &mut Builder) -> Value {
        self.load_parameter(b, &OPAQUE_ZERO)
    }

    fn hide_operands(&self, b: &mut Builder, op: Op) {
        for number in tempting_operands(b, op).collect::<SmallVec<[usize; 3]>>() {
            let operand = b.operand(op, number);
            let zero = self.opaque_zero(b);
            let hidden = hide(b, operand, zero, Role::Operand(number));
            b.set_operand(op, number, hidden);
        }
    }

    fn declare_entry_point(&self, b: &mut Builder, block_size: [u32; 3]) {
        let main = Attr::symbol(&["main"]);
        let name = |&(_, variable): &(BuiltIn, Op)| {
            Attr::symbol(&[b.symbol_name(variable).expect("a variable has a name")])
        };
        let inputs = Attr::Array(self.built_ins.iter().map(name).collect());
        let entry_point = NewOp::new(spirv::ENTRYPOINT)
            .attr("execution_model", ExecutionModel::GLCompute)
            .attr("fn", main.clone());
        b.insert(entry_point.attr("interface", inputs));
        let mut declare_mode = |mode: ExecutionMode, values: &[u32]| {
            let op = NewOp::new(spirv::EXECUTIONMODE)
                .attr("fn", main.clone())
                .attr("execution_mode", mode);
            b.insert(op.attr("values", spirv::literals(values)));
        };
        declare_mode(ExecutionMode::LocalSize, &block_size);
        for width in [16, 32, 64] {
            if preserves_special_floats(self.target) && self.resources.strict_widths & width != 0 {
                declare_mode(ExecutionMode::SignedZeroInfNanPreserve, &[width]);
            }
        }
    }
}
