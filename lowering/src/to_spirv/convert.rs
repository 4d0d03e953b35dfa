//! `convert-to-spirv`: each kernel's body moves into a `spirv.module` of its own, and is converted
//! there in place.

use gangplank_abi::module::EXACT_DIVISION_ID;
use gangplank_abi::{Capability, Target};
use gangplank_frontend::dialects::spirv::{self, SpirvType, interface};
use gangplank_frontend::dialects::{Dialect, cf, func, gangplank, gpu, memref, scf, vector};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{
    Attr, Block, Builder, Diagnostic, Ir, Mapping, NewOp, Op, OpKind, Position, Result, Type,
    TypeKind, Value, layout,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use ::spirv::{
    AddressingModel, BuiltIn, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel,
};

use super::interface::Interface;
use super::naga::wrap_result;
use super::opaque::{OPAQUE_ZERO, Role, hide, invites_round_trip, tempting_operands};
use super::scalar::is_strict;
use super::survey::Survey;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "convert-to-spirv",
    "Turns each kernel into a spirv.module beside it",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, gpu_module: Op, context: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    let is_kernel = |&op: &Op| ir.kind(op) == gpu::FUNC && ir.attr(op, gpu::KERNEL).is_some();
    let kernels: SmallVec<[Op; 4]> = ir.children(gpu_module).filter(is_kernel).collect();
    let mut linked = Vec::new();
    for kernel in kernels {
        let name = [
            interface::MODULE_PREFIX,
            ir.symbol_name(kernel).expect("a kernel has a name"),
        ]
        .concat();
        if symbols.lookup(ir, gpu_module, &name).is_some() {
            continue;
        }
        let mut survey = Survey::of(ir, kernel, &mut symbols)?;
        survey.tempts_drivers &= !preserves_special_floats(context.target);
        if survey.tempts_drivers || context.target.device.through_naga && survey.strict_widths != 0
        {
            survey.parameters.insert(OPAQUE_ZERO);
        }
        convert_kernel(ir, kernel, &name, &survey, &mut symbols, context.target)?;
        linked.extend(survey.functions);
    }
    erase_uncalled(ir, gpu_module, linked, &mut symbols);
    Ok(())
}

fn preserves_special_floats(target: &Target) -> bool {
    target.has(Capability::SignedZeroInfNanPreserve) && !target.device.through_naga
}

/// Erases the private functions that the modules have copies of, unless some other function may
/// call them.
fn erase_uncalled(ir: &mut Ir, gpu_module: Op, mut linked: Vec<Op>, symbols: &mut SymbolTable) {
    linked.sort_unstable();
    let is_linked = |op: Op| linked.binary_search(&op).is_ok();
    let is_private =
        |op: Op| ir.attr(op, "sym_visibility").and_then(Attr::as_str) == Some("private");
    let mut calls_linked =
        |op| ir.kind(op) == func::CALL && symbols.resolve(ir, op, "callee").is_some_and(is_linked);
    let mut others = ir
        .children(gpu_module)
        .filter(|&op| ir.kind(op) != spirv::MODULE && !is_linked(op));
    if linked.iter().all(|&op| is_private(op))
        && others.all(|op| ir.find(op, &mut calls_linked).is_none())
    {
        drop(others);
        linked.into_iter().for_each(|function| ir.erase(function));
    }
}

fn convert_kernel(
    ir: &mut Ir,
    kernel: Op,
    name: &str,
    survey: &Survey,
    symbols: &mut SymbolTable,
    target: &Target,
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
    let block_size = super::gpu::block_size(&mut b, kernel, module, target)?;
    b.position = Position::End(b.open_region(module, 0, &[]).0);
    let interface = Interface::declare(&mut b, kernel, module, survey, target)?;
    let main = take_body(&mut b, kernel)?;
    let mut converter = Converter {
        target,
        survey,
        symbols,
        interface,
        kernel,
        main,
        entry: b.body(main),
        narrow_index: layout::index_bits(&b, kernel) == 32,
        asks_about_division: false,
        built_ins: SmallVec::new(),
        scalar_views: FxHashSet::default(),
        workgroup_variables: 0,
        workgroup_bytes: 0,
        faults: Vec::new(),
        prints: Vec::new(),
    };
    converter.block(&mut b, converter.entry)?;
    for &function in &survey.functions {
        converter.function(&mut b, function)?;
    }
    converter.declare_entry_point(&mut b, block_size);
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
    if let Some(user) = b
        .arguments(body)
        .iter()
        .find_map(|&argument| b.users(argument).next())
    {
        let error = b.op_error(
            user,
            "uses an argument of the kernel, where SPIR-V has bindings and parameters",
        );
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
pub fn linked_name(name: &str) -> String {
    ["_", name].concat()
}

/// What a function with these results returns: SPIR-V has room for one value.
pub fn returned_type(results: &[Type]) -> Option<Type> {
    match results {
        [] => None,
        [only] => Some(*only),
        _ => Some(SpirvType::tuple(results)),
    }
}

/// The SPIR-V type for `ty`, which `op` computes on.
pub fn convert_type(ir: &Ir, op: Op, ty: Type, target: &Target) -> Result<Type> {
    let needed: &[Capability] = match ty.kind() {
        _ if ty == Type::I32 || ty == Type::F32 || ty == Type::I1 => return Ok(ty),
        TypeKind::Index => return Ok(Type::I32),
        TypeKind::Vector(vector) if matches!(vector.shape[..], [2..=4]) && vector.scalable == 0 => {
            return Ok(ty.with_element(convert_type(ir, op, vector.element, target)?));
        }
        TypeKind::Int(8, Signedness::Signless) => &[Capability::Int8],
        TypeKind::Int(16, Signedness::Signless) => {
            &[Capability::Int16, Capability::StorageBuffer16BitAccess]
        }
        TypeKind::Int(64, Signedness::Signless) => &[Capability::Int64],
        _ if ty == Type::F16 => &[Capability::Float16, Capability::StorageBuffer16BitAccess],
        _ if ty == Type::F64 => &[Capability::Float64],
        ref kind => {
            let is_rare = matches!(kind, TypeKind::RareFloat(..));
            let help = if is_rare {
                "a device computes in f16, bf16, f32 and f64"
            } else {
                LEGALIZE_FIRST
            };
            return Err(ir
                .op_error(op, format!("uses the type {ty}, which SPIR-V lacks"))
                .with_help(help));
        }
    };
    if needed.iter().any(|&capability| target.has(capability)) {
        return Ok(ty);
    }
    let message = format!(
        "on {ty} needs the capability {:?}, which the target does not grant",
        needed[0]
    );
    Err(ir
        .op_error(op, message)
        .with_help("choose a target that has it, or run the emulation passes first"))
}

const LEGALIZE_FIRST: &str = "`gangplank compile` expands or emulates what it can before this pass";

pub fn unsupported(ir: &Ir, op: Op) -> Diagnostic {
    let message = match ir.operands(op).iter().copied().chain(ir.results(op)).next() {
        Some(value) => format!("on {} has no counterpart in SPIR-V", ir.ty(value)),
        None => "has no counterpart in SPIR-V".to_owned(),
    };
    ir.op_error(op, message).with_help(LEGALIZE_FIRST)
}

/// Turns `op` into an op of the spirv dialect with the same operands and results.
pub fn convert_in_place(ir: &mut Ir, op: Op, kind: OpKind) {
    ir.set_kind(op, kind);
    ir.clear_attrs(op);
}

/// The state of one kernel's conversion. Definitions are converted before their uses.
pub struct Converter<'a> {
    pub target: &'a Target,
    pub survey: &'a Survey,
    pub symbols: &'a mut SymbolTable,
    pub interface: Interface,
    pub kernel: Op,
    /// Global variables go before it.
    pub main: Op,
    /// The entry block of the function being converted.
    entry: Block,
    narrow_index: bool,
    asks_about_division: bool,
    pub built_ins: SmallVec<[(BuiltIn, Op); 4]>,
    /// The pointers to bindings that were memrefs of scalars, whatever their arrays hold.
    pub scalar_views: FxHashSet<Value>,
    pub workgroup_variables: usize,
    pub workgroup_bytes: u64,
    pub faults: Vec<Attr>,
    pub prints: Vec<Attr>,
}

impl Converter<'_> {
    pub fn convert_type(&self, ir: &Ir, op: Op, ty: Type) -> Result<Type> {
        if ty == Type::INDEX && !self.narrow_index {
            return Err(ir
                .op_error(op, "uses a 64-bit index")
                .with_help("run narrow-index first"));
        }
        convert_type(ir, op, ty, self.target)
    }

    /// A variable of the current function.
    pub fn variable(&self, b: &mut Builder, ty: Type) -> Value {
        let start = b.start(self.entry);
        b.at(start).spirv_variable(ty, None)
    }

    fn function(&mut self, b: &mut Builder, original: Op) -> Result<()> {
        single_block(b, original)?;
        let signature = b.function_type(original);
        let convert = |types: &[Type]| {
            types
                .iter()
                .map(|&ty| self.convert_type(b, original, ty))
                .collect::<Result<Vec<_>>>()
        };
        let inputs = convert(&signature.inputs)?;
        let results = convert(&signature.results)?;
        let name = linked_name(b.symbol_name(original).expect("a function has a name"));
        let function = b.insert(new_function(
            &name,
            Type::function(
                inputs.clone(),
                returned_type(&results).into_iter().collect(),
            ),
        ));
        let from = b.region(original, 0);
        let to = b.region(function, 0);
        b.clone_region(from, to, &mut Mapping::default());
        self.entry = b.body(function);
        for (number, ty) in inputs.into_iter().enumerate() {
            let argument = b.arguments(self.entry)[number];
            b.set_type(argument, ty);
        }
        self.block(b, self.entry)
    }

    pub fn block(&mut self, ir: &mut Ir, block: Block) -> Result<()> {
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
        match kind {
            scf::IF => self.selection(b, op),
            scf::FOR => self.counted_loop(b, op),
            scf::WHILE => self.while_loop(b, op),
            // The op around them takes their operands.
            scf::YIELD | scf::CONDITION => Ok(()),
            func::CALL => self.call(b, op),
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
                super::scalar::convert(b, op, self.target)?;
                let zero = self.opaque_zero(b);
                wrap_result(b, op, |b, result| hide(b, result, zero, Role::Result));
                Ok(())
            }
            _ => {
                if self.survey.tempts_drivers && is_strict(b, op) {
                    self.hide_operands(b, op);
                }
                super::scalar::convert(b, op, self.target)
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
        let parameter = self
            .survey
            .parameters
            .get_index_of(&OPAQUE_ZERO)
            .expect("the survey saw the need");
        self.interface.parameters.load(b, parameter)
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
        let entry_point =
            NewOp::new(spirv::ENTRYPOINT).attr("execution_model", ExecutionModel::GLCompute);
        b.insert(
            entry_point
                .attr("fn", main.clone())
                .attr("interface", inputs),
        );
        let mut declare_mode = |mode: ExecutionMode, values: &[u32]| {
            let op = NewOp::new(spirv::EXECUTIONMODE)
                .attr("fn", main.clone())
                .attr("execution_mode", mode);
            b.insert(op.attr("values", spirv::literals(values)));
        };
        declare_mode(ExecutionMode::LocalSize, &block_size);
        if preserves_special_floats(self.target) {
            for width in [16, 32, 64]
                .into_iter()
                .filter(|width| self.survey.strict_widths & width != 0)
            {
                declare_mode(ExecutionMode::SignedZeroInfNanPreserve, &[width]);
            }
        }
    }
}
