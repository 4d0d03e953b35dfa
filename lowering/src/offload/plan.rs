//! Reads the body of a scheduled offload as its *launch plan*: the data from which the runtime
//! allocates scratch buffers and dispatches kernels.

mod checks;
mod notes;

use gangplank_abi::{
    ArgumentType, BinaryOp, BufferType, Discard, Dispatch, Expr, Fallback, Input, Offload, Operand,
    Scratch,
};
use gangplank_frontend::dialects::{arith, func, gangplank, gpu, memref};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Diagnostic, Ir, Op, Result, Source, Traits, Type, Value, layout};
use rustc_hash::{FxHashMap, FxHashSet};

use self::notes::Names;
use super::unique_name;
use crate::analysis::device_code::{self, gpu_modules, kernels};
use crate::analysis::flow::region_arguments;
use crate::analysis::launch_expr::{comparison, is_expressible, parameter, signed_operation};
use crate::analysis::target::ACCESS_BITS;

pub(crate) fn argument_type(ty: Type, index_bits: u32) -> Option<ArgumentType> {
    let Some(memref) = ty.as_memref() else {
        return ty.to_scalar(index_bits).map(ArgumentType::Scalar);
    };
    let (scalar, lanes) = memref.element.as_composite().unwrap_or((memref.element, 1));
    let shape = memref.shape.iter().map(|size| size.map(|size| size as u64));
    let layout = memref.layout.as_ref().and_then(|_| memref.strided());
    Some(ArgumentType::Buffer(BufferType {
        element: scalar.in_memory().to_scalar(index_bits)?,
        lanes: lanes as u32,
        shape: shape.collect(),
        strides: layout.map(|layout| layout.strides.to_vec()),
    }))
}

/// The types of the arguments of an offload or a kernel.
pub fn argument_types(ir: &Ir, function: Op) -> Result<Vec<ArgumentType>> {
    let index_bits = layout::index_bits(ir, function);
    let convert =
        |&ty: &Type| argument_type(ty, index_bits).ok_or_else(|| cannot_pass(ir, function, ty));
    let inputs = &ir.function_type(function).inputs;
    inputs.iter().map(convert).collect()
}

pub(super) fn cannot_pass(ir: &Ir, op: Op, ty: Type) -> Diagnostic {
    let message = format!("a value of type `{ty}` can't pass between host and device");
    Diagnostic::new(ir.loc(op), message).with_help(
        "device code takes and gives numbers of i1, i8, i16, i32, i64, index, f16, bf16, f32, f64 \
         and complex, and takes ranked memrefs of those or of other integers up to 64 bits; pass \
         an integer of another width in a wider one, and use `arith.trunci` on the device",
    )
}

/// The plan of every offload, and one for every kernel that no offload launches.
pub fn offloads(ir: &Ir, root: Op, source: &Source) -> Result<Vec<Offload>> {
    let modules = gpu_modules(ir, root).into_iter();
    let all_kernels: Vec<Op> = modules.flat_map(|module| kernels(ir, module)).collect();
    let numbers = all_kernels.iter().copied().zip(0..).collect();
    let mut symbols = SymbolTable::default();
    let mut offloads = Vec::new();
    let functions = device_code::offloads(ir, root);
    let argument_names = Names::new(ir, root, source, &functions);
    for function in functions {
        if ir.attr(function, gangplank::FALLBACK).is_some() {
            continue;
        }
        let mut offload = read(ir, function, &numbers, &mut symbols)?;
        offload.checks = checks::noted_on(ir, function, source)?;
        offload.work = notes::work(ir, function, source)
            .ok_or_else(|| ir.op_error(function, "has a malformed estimate of its work"))?;
        offload.names = argument_names.of_offload(function);
        if let Some(guard) = ir.attr(function, gangplank::GUARD).and_then(Attr::as_expr)
            && let Some(checked) = symbols.resolve(ir, function, gangplank::VARIANT_OF)
        {
            let plan = read(ir, checked, &numbers, &mut symbols)?;
            let unless = guard.clone();
            offload.fallback = Some(Box::new(Fallback { unless, plan }));
        }
        offloads.push(offload);
    }
    let plans = offloads.iter().flat_map(Offload::with_fallback);
    let dispatches = plans.flat_map(|plan| &plan.dispatches);
    let launched: FxHashSet<u32> = dispatches.map(|dispatch| dispatch.kernel).collect();
    let mut names = offloads.iter().map(|it| (it.name.clone(), 0)).collect();
    for (number, kernel) in (0..).zip(all_kernels.iter().copied()) {
        if !launched.contains(&number) {
            let name = ir.symbol_name(kernel).expect("a kernel has a name");
            let name = unique_name(&mut names, name);
            offloads.push(Offload {
                names: argument_names.of_kernel(kernel),
                ..bare_kernel(ir, kernel, name, number)?
            });
        }
    }
    for offload in &mut offloads {
        checks::add_those_of_kernels(offload, ir, &all_kernels, source)?;
    }
    Ok(offloads)
}

/// The plan of one offload, without its checks and fallback. `kernels` has each kernel's number.
pub(super) fn read(
    ir: &Ir,
    function: Op,
    kernels: &FxHashMap<Op, u32>,
    symbols: &mut SymbolTable,
) -> Result<Offload> {
    Reader::new(ir, function)?.read(kernels, symbols)
}

/// What a number of `blocks` is, at the launches for which its version is not skipped.
fn unless_skipped(ir: &Ir, blocks: Value) -> Value {
    match ir
        .defined_by(blocks, arith::SELECT)
        .map(|op| ir.operands(op))
    {
        Some(&[_, launched, skipped]) if ir.constant_int(skipped) == Some(0) => launched,
        _ => blocks,
    }
}

/// Passes on argument `number` of an offload as it is.
fn passed_on((ty, number): (&ArgumentType, u32)) -> Operand {
    match ty {
        ArgumentType::Scalar(_) => Operand::Scalar(Input::Argument(number).into()),
        ArgumentType::Buffer(_) => Operand::Buffer(number),
    }
}

/// The offload that a `gpu.launch_func` of `kernel` would have given.
fn bare_kernel(ir: &Ir, kernel: Op, name: String, number: u32) -> Result<Offload> {
    let own = argument_types(ir, kernel)?;
    let sizes = |first: u32| [0, 1, 2].map(|axis| Input::Argument(first + axis).into());
    let dispatch = Dispatch {
        kernel: number,
        grid: sizes(0),
        block: sizes(3),
        operands: own.iter().zip(6..).map(passed_on).collect(),
        otherwise: None,
    };
    let size_type = argument_type(Type::INDEX, layout::index_bits(ir, kernel));
    Ok(Offload {
        name,
        arguments: std::iter::repeat_n(size_type, 6)
            .flatten()
            .chain(own)
            .collect(),
        dispatches: vec![dispatch],
        ..Offload::default()
    })
}

struct Reader<'a> {
    ir: &'a Ir,
    function: Op,
    offload: Offload,
    /// What each value is. One that is missing can't be said in a plan, which matters only if it is
    /// needed.
    operands: FxHashMap<Value, Operand>,
    /// The scratch buffer from which each value was loaded.
    loaded: FxHashMap<Value, u32>,
    /// The dispatches that wait for their [original](gangplank::ORIGINAL), by the number of that.
    versions: FxHashMap<i64, Vec<usize>>,
}

impl<'a> Reader<'a> {
    fn new(ir: &'a Ir, function: Op) -> Result<Self> {
        let name = ir.attr(function, gangplank::OFFLOAD).and_then(Attr::as_str);
        let offload = Offload {
            name: name.unwrap_or_default().to_owned(),
            arguments: argument_types(ir, function)?,
            ..Offload::default()
        };
        let arguments = offload.arguments.iter().zip(0..).map(passed_on);
        Ok(Self {
            ir,
            function,
            operands: region_arguments(ir, function).zip(arguments).collect(),
            offload,
            loaded: FxHashMap::default(),
            versions: FxHashMap::default(),
        })
    }

    fn read(mut self, kernels: &FxHashMap<Op, u32>, symbols: &mut SymbolTable) -> Result<Offload> {
        for op in self.ir.children(self.function) {
            if self.op(op, kernels, symbols).is_none() {
                return Err(self.ir.op_error(op, "can't be part of a launch plan"));
            }
        }
        Ok(self.offload)
    }

    /// Adds `op` to the plan, or gives `None` if a plan cannot say it.
    fn op(
        &mut self,
        op: Op,
        kernels: &FxHashMap<Op, u32>,
        symbols: &mut SymbolTable,
    ) -> Option<()> {
        let ir = self.ir;
        match (ir.kind(op), ir.operands(op)) {
            (gpu::LAUNCH_FUNC, _) => {
                let kernel = symbols.resolve(ir, op, "kernel")?;
                self.dispatch(op, *kernels.get(&kernel)?)?;
            }
            (gpu::ALLOC, _) => self.scratch(op)?,
            (gpu::DEALLOC, _) => {}
            (memref::LOAD, [buffer, ..])
                if let &Operand::Scratch(number) = self.operands.get(buffer)? =>
            {
                self.loaded.insert(ir.result(op), number);
            }
            (func::RETURN, values) => {
                let results = values.iter().map(|value| self.loaded.get(value).copied());
                self.offload.results = results.collect::<Option<_>>()?;
            }
            (gangplank::DISCARD, &[buffer, condition]) => {
                let argument = self.buffer(buffer)?;
                let condition = self.scalar(condition)?;
                self.offload.discards.push(Discard {
                    argument,
                    condition,
                });
            }
            (kind, _) if kind.has(Traits::PURE) || kind.has(Traits::PARTIAL) => {
                if is_expressible(ir, op)
                    && let Some(operand) = self.expression(op)
                {
                    self.operands.insert(ir.result(op), operand);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn dispatch(&mut self, op: Op, kernel: u32) -> Option<()> {
        let launch = gpu::LaunchFunc(op);
        let sizes =
            |[x, y, z]: [Value; 3]| Some([self.scalar(x)?, self.scalar(y)?, self.scalar(z)?]);
        let operands = launch.kernel_operands(self.ir).iter();
        let operands = operands.map(|value| self.operands.get(value).cloned());
        let dispatch = Dispatch {
            kernel,
            grid: sizes(launch.grid(self.ir))?,
            block: sizes(launch.block(self.ir))?,
            operands: operands.collect::<Option<_>>()?,
            otherwise: None,
        };
        if let Some(number) = self.ir.get(op, gangplank::OTHERWISE) {
            let version = self.offload.dispatches.len();
            self.versions.entry(number).or_default().push(version);
        }
        if let Some(number) = self.ir.get(op, gangplank::ORIGINAL) {
            let mut substitute = dispatch.clone();
            substitute.grid[0] = self.scalar(unless_skipped(self.ir, launch.grid(self.ir)[0]))?;
            for version in self.versions.remove(&number).into_iter().flatten() {
                self.offload.dispatches[version].otherwise = Some(Box::new(substitute.clone()));
            }
        }
        self.offload.dispatches.push(dispatch);
        Some(())
    }

    fn scratch(&mut self, op: Op) -> Option<()> {
        let ty = self.ir.ty(self.ir.result(op)).as_memref()?;
        let length = match *ty.shape {
            [Some(length)] => Expr::Const(length),
            [None] => self.scalar(self.ir.named_operand(op, "dynamicSizes"))?,
            _ => return None,
        };
        let element = ty.element.to_scalar(layout::index_bits(self.ir, op))?;
        let operand = Operand::Scratch(self.offload.scratch.len() as u32);
        self.operands.insert(self.ir.result(op), operand);
        self.offload.scratch.push(Scratch { element, length });
        Some(())
    }

    fn scalar(&self, value: Value) -> Option<Expr> {
        match self.operands.get(&value)? {
            Operand::Scalar(expr) => Some(expr.clone()),
            _ => None,
        }
    }

    /// Which buffer argument `value` is.
    fn buffer(&self, value: Value) -> Option<u32> {
        match self.operands.get(&value)? {
            Operand::Buffer(argument) => Some(*argument),
            _ => None,
        }
    }

    fn expression(&self, op: Op) -> Option<Operand> {
        let ir = self.ir;
        let of = |value| self.scalar(value);
        Some(Operand::Scalar(match (ir.kind(op), ir.operands(op)) {
            (memref::CAST | arith::INDEX_CAST | arith::EXTSI, [source]) => {
                return self.operands.get(source).cloned();
            }
            (arith::CONSTANT, _) => Expr::Const(ir.constant_int(ir.result(op))?),
            (arith::SELECT, &[condition, a, b]) => Expr::select(of(condition)?, of(a)?, of(b)?),
            (arith::CMPI, _) => {
                let (operation, [lhs, rhs], inverts) = comparison(ir, op)?;
                let holds = Expr::binary(operation, of(lhs)?, of(rhs)?);
                if inverts {
                    Expr::binary(BinaryOp::Xor, holds, Expr::Const(1))
                } else {
                    holds
                }
            }
            (memref::DIM, &[buffer, dimension]) => match self.operands.get(&buffer)? {
                Operand::Scratch(number) => self.offload.scratch[*number as usize].length.clone(),
                _ => Input::Size(self.buffer(buffer)?, ir.constant_int(dimension)? as u32).into(),
            },
            (gangplank::IS_ALIGNED, &[buffer]) => self.is_aligned(buffer)?,
            (gangplank::OVERLAP, &[one, other]) => match (self.buffer(one), self.buffer(other)) {
                (Some(one), Some(other)) => Input::Overlap(one, other).into(),
                _ => Expr::Const(1),
            },
            (kind, &[lhs, rhs]) => Expr::binary(signed_operation(kind)?.0, of(lhs)?, of(rhs)?),
            _ => parameter(ir, ir.result(op))?.clone(),
        }))
    }

    /// Whether each row of `buffer` is contiguous, and starts where a 128-bit access can.
    fn is_aligned(&self, buffer: Value) -> Option<Expr> {
        let &Operand::Buffer(argument) = self.operands.get(&buffer)? else {
            return Some(Expr::Const(0));
        };
        let ty = self.ir.ty(buffer).as_memref()?;
        let strides = ty.strided()?.strides;
        let stride = |(at, stride): (u32, &Option<i64>)| {
            stride.map_or(Input::Stride(argument, at).into(), Expr::Const)
        };
        let mut strides: Vec<Expr> = (0..).zip(&strides).map(stride).collect();
        let gaps = Expr::binary(BinaryOp::Sub, strides.pop()?, Expr::Const(1));
        let or = |a, b| Expr::binary(BinaryOp::Or, a, b);
        let starts = strides.into_iter().fold(Input::Offset(argument).into(), or);
        let mask = Expr::Const((ACCESS_BITS / ty.element.bits()? - 1).into());
        let faults = or(Expr::binary(BinaryOp::And, starts, mask), gaps);
        Some(Expr::binary(BinaryOp::Eq, faults, Expr::Const(0)))
    }
}
