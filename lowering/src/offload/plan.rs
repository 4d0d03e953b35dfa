//! Reads the body of a scheduled offload as the data that the runtime executes.

use gangplank_abi::{
    ArgumentType, BinaryOp, BufferType, Check, Discard, Dispatch, Expr, Fallback, Input, Offload,
    Operand, Scratch,
};
use gangplank_frontend::dialects::{arith, func, gangplank, gpu, memref};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Diagnostic, Ir, Op, Result, Source, Traits, Type, Value, layout};
use rustc_hash::{FxHashMap, FxHashSet};

use super::unique_name;
use crate::analysis::device_code::{find_in_host, gpu_modules, is_offload, kernels};
use crate::analysis::launch_expr::{comparison, is_expressible, signed_operation};
use crate::analysis::target::ACCESS_BITS;

pub(crate) fn argument_type(ty: Type, index_bits: u32) -> Option<ArgumentType> {
    let Some(memref) = ty.as_memref() else {
        return ty.to_scalar(index_bits).map(ArgumentType::Scalar);
    };
    let (scalar, lanes) = memref.element.as_composite().unwrap_or((memref.element, 1));
    Some(ArgumentType::Buffer(BufferType {
        element: scalar.to_scalar(index_bits)?,
        lanes: lanes as u32,
        shape: memref
            .shape
            .iter()
            .map(|size| size.map(|size| size as u64))
            .collect(),
        strides: memref
            .layout
            .as_ref()
            .and_then(|_| memref.strided())
            .map(|layout| layout.strides.to_vec()),
    }))
}

/// The types of the arguments of an offload or a kernel.
pub fn argument_types(ir: &Ir, function: Op) -> Result<Vec<ArgumentType>> {
    let index_bits = layout::index_bits(ir, function);
    let convert =
        |&ty: &Type| argument_type(ty, index_bits).ok_or_else(|| cannot_pass(ir, function, ty));
    ir.function_type(function)
        .inputs
        .iter()
        .map(convert)
        .collect()
}

pub(super) fn cannot_pass(ir: &Ir, op: Op, ty: Type) -> Diagnostic {
    Diagnostic::new(ir.loc(op), format!("a value of type `{ty}` can't pass between host and device")).with_help(
        "device code takes numbers and ranked memrefs of i1, i8, i16, i32, i64, index, f16, bf16, f32, f64 and complex, \
         and gives numbers; keep an integer of another width in a wider one, and use `arith.trunci` on the device",
    )
}

/// The plan of every offload, and one for every kernel that no offload launches.
pub fn offloads(ir: &Ir, root: Op, source: &Source) -> Result<Vec<Offload>> {
    let all_kernels: Vec<Op> = gpu_modules(ir, root)
        .into_iter()
        .flat_map(|module| kernels(ir, module))
        .collect();
    let numbers = all_kernels.iter().copied().zip(0..).collect();
    let mut symbols = SymbolTable::default();
    let mut offloads = Vec::new();
    for function in find_in_host(ir, root, &|op| {
        is_offload(ir, op) && ir.attr(op, gangplank::FALLBACK).is_none()
    }) {
        let mut offload = Reader::new(ir, function)?.read(&numbers, &mut symbols)?;
        offload.checks = checks(ir, function, source)
            .ok_or_else(|| ir.op_error(function, "has malformed checks"))?;
        let guard = ir
            .attr(function, gangplank::GUARD)
            .and_then(Attr::as_expr)
            .cloned();
        if let Some((unless, checked)) =
            guard.zip(symbols.resolve(ir, function, gangplank::VARIANT_OF))
        {
            let plan = Reader::new(ir, checked)?.read(&numbers, &mut symbols)?;
            offload.fallback = Some(Box::new(Fallback { unless, plan }));
        }
        offloads.push(offload);
    }
    let launched: FxHashSet<u32> = offloads
        .iter()
        .flat_map(Offload::with_fallback)
        .flat_map(|plan| &plan.dispatches)
        .map(|dispatch| dispatch.kernel)
        .collect();
    let mut names = offloads
        .iter()
        .map(|offload| (offload.name.clone(), 0))
        .collect();
    for (&kernel, number) in all_kernels
        .iter()
        .zip(0..)
        .filter(|(_, number)| !launched.contains(number))
    {
        let name = unique_name(&mut names, ir.symbol_name(kernel).unwrap_or_default());
        offloads.push(bare_kernel(ir, kernel, name, number)?);
    }
    Ok(offloads)
}

fn checks(ir: &Ir, offload: Op, source: &Source) -> Option<Vec<Check>> {
    let check = |attr: &Attr| {
        let values: Option<Vec<Expr>> = attr
            .field("values")?
            .as_array()?
            .iter()
            .map(|it| it.as_expr().cloned())
            .collect();
        let [applies, index, origin, first, end] = values?.try_into().ok()?;
        let fault = gangplank::subscript_fault(attr.field("subject")?, source)?;
        Some(Check {
            applies,
            index,
            origin,
            first,
            end,
            fault,
        })
    };
    ir.attr(offload, gangplank::CHECKS)
        .map_or(Some(&[][..]), Attr::as_array)?
        .iter()
        .map(check)
        .collect()
}

/// The same as the offload for a `gpu.launch_func` of the kernel.
fn bare_kernel(ir: &Ir, kernel: Op, name: String, number: u32) -> Result<Offload> {
    let own = argument_types(ir, kernel)?;
    let operand = |(ty, at): (&ArgumentType, u32)| match ty {
        ArgumentType::Scalar(_) => Operand::Scalar(Input::Argument(at).into()),
        ArgumentType::Buffer(_) => Operand::Buffer(at),
    };
    let sizes = |first: u32| [0, 1, 2].map(|axis| Input::Argument(first + axis).into());
    let dispatch = Dispatch {
        kernel: number,
        grid: sizes(0),
        block: sizes(3),
        operands: own.iter().zip(6..).map(operand).collect(),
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
}

impl<'a> Reader<'a> {
    fn new(ir: &'a Ir, function: Op) -> Result<Self> {
        let name = ir
            .attr(function, gangplank::OFFLOAD)
            .and_then(Attr::as_str)
            .unwrap_or_default()
            .to_owned();
        let offload = Offload {
            name,
            arguments: argument_types(ir, function)?,
            ..Offload::default()
        };
        let arguments = ir
            .entry(ir.region(function, 0))
            .map_or(&[][..], |body| ir.arguments(body));
        let operand = |(&argument, at): (&Value, u32)| match ir.ty(argument).is_memref() {
            true => (argument, Operand::Buffer(at)),
            false => (argument, Operand::Scalar(Input::Argument(at).into())),
        };
        Ok(Self {
            ir,
            function,
            offload,
            operands: arguments.iter().zip(0..).map(operand).collect(),
            loaded: FxHashMap::default(),
        })
    }

    fn read(mut self, kernels: &FxHashMap<Op, u32>, symbols: &mut SymbolTable) -> Result<Offload> {
        let ir = self.ir;
        for op in ir.children(self.function) {
            let understood = match ir.kind(op) {
                gpu::LAUNCH_FUNC => symbols
                    .resolve(ir, op, "kernel")
                    .and_then(|kernel| self.dispatch(op, *kernels.get(&kernel)?)),
                gpu::ALLOC => self.scratch(op),
                memref::LOAD => self
                    .scratch_number(ir.operand(op, 0))
                    .map(|number| self.loaded.extend([(ir.result(op), number)])),
                func::RETURN => {
                    let results: Option<_> = ir
                        .operands(op)
                        .iter()
                        .map(|value| self.loaded.get(value).copied())
                        .collect();
                    results.map(|results| self.offload.results = results)
                }
                gangplank::DISCARD => self.discard(op),
                gpu::DEALLOC => Some(()),
                kind if kind.has(Traits::PURE) || kind.has(Traits::PARTIAL) => {
                    let known = is_expressible(ir, op)
                        .then(|| self.expression(op))
                        .flatten();
                    self.operands
                        .extend(known.map(|operand| (ir.result(op), operand)));
                    Some(())
                }
                _ => None,
            };
            understood.ok_or_else(|| ir.op_error(op, "can't be part of a launch plan"))?;
        }
        Ok(self.offload)
    }

    fn dispatch(&mut self, op: Op, kernel: u32) -> Option<()> {
        let launch = gpu::LaunchFunc(op);
        let sizes =
            |[x, y, z]: [Value; 3]| Some([self.scalar(x)?, self.scalar(y)?, self.scalar(z)?]);
        let operands = launch
            .kernel_operands(self.ir)
            .iter()
            .map(|value| self.operands.get(value).cloned());
        let grid = sizes(launch.grid(self.ir))?;
        let block = sizes(launch.block(self.ir))?;
        self.offload.dispatches.push(Dispatch {
            kernel,
            grid,
            block,
            operands: operands.collect::<Option<_>>()?,
        });
        Some(())
    }

    fn scratch(&mut self, op: Op) -> Option<()> {
        let ty = self.ir.ty(self.ir.result(op)).as_memref()?;
        let length = match *ty.shape {
            [Some(length)] => Expr::Const(length),
            [None] => self.scalar(self.ir.named_operand(op, "dynamicSizes"))?,
            _ => return None,
        };
        self.operands.insert(
            self.ir.result(op),
            Operand::Scratch(self.offload.scratch.len() as u32),
        );
        self.offload.scratch.push(Scratch {
            element: ty.element.to_scalar(layout::index_bits(self.ir, op))?,
            length,
        });
        Some(())
    }

    fn discard(&mut self, op: Op) -> Option<()> {
        let &Operand::Buffer(argument) = self.operands.get(&self.ir.operand(op, 0))? else {
            return None;
        };
        self.offload.discards.push(Discard {
            argument,
            condition: self.scalar(self.ir.operand(op, 1))?,
        });
        Some(())
    }

    fn scalar(&self, value: Value) -> Option<Expr> {
        if let Operand::Scalar(expr) = self.operands.get(&value)? {
            Some(expr.clone())
        } else {
            None
        }
    }

    fn scratch_number(&self, value: Value) -> Option<u32> {
        if let Operand::Scratch(number) = self.operands.get(&value)? {
            Some(*number)
        } else {
            None
        }
    }

    fn expression(&self, op: Op) -> Option<Operand> {
        let ir = self.ir;
        let operand = |at| self.scalar(ir.operand(op, at));
        Some(Operand::Scalar(match ir.kind(op) {
            memref::CAST => return self.operands.get(&ir.operand(op, 0)).cloned(),
            arith::CONSTANT => Expr::Const(ir.constant_int(ir.result(op))?),
            gangplank::PARAMETER => ir.attr(op, "value")?.as_expr()?.clone(),
            arith::SELECT => Expr::select(operand(0)?, operand(1)?, operand(2)?),
            arith::INDEX_CAST | arith::EXTSI => operand(0)?,
            arith::CMPI => {
                let (operation, [lhs, rhs], invert) = comparison(ir, op)?;
                let holds = Expr::binary(operation, self.scalar(lhs)?, self.scalar(rhs)?);
                if invert {
                    Expr::binary(BinaryOp::Xor, holds, Expr::Const(1))
                } else {
                    holds
                }
            }
            memref::DIM => match self.operands.get(&ir.operand(op, 0))? {
                Operand::Buffer(argument) => {
                    Input::Size(*argument, ir.constant_int(ir.operand(op, 1))? as u32).into()
                }
                Operand::Scratch(number) => self.offload.scratch[*number as usize].length.clone(),
                Operand::Scalar(_) => return None,
            },
            gangplank::IS_ALIGNED => self.is_aligned(ir.operand(op, 0))?,
            gangplank::OVERLAP => match [0, 1].map(|at| self.operands.get(&ir.operand(op, at))) {
                [Some(&Operand::Buffer(one)), Some(&Operand::Buffer(other))] => {
                    Input::Overlap(one, other).into()
                }
                _ => Expr::Const(1),
            },
            kind => Expr::binary(signed_operation(kind)?.0, operand(0)?, operand(1)?),
        }))
    }

    fn is_aligned(&self, buffer: Value) -> Option<Expr> {
        let &Operand::Buffer(argument) = self.operands.get(&buffer)? else {
            return Some(Expr::Const(0));
        };
        let ty = self.ir.ty(buffer).as_memref()?;
        let strides = ty.strided()?.strides;
        let mut strides = (0..)
            .zip(&strides)
            .map(|(at, stride)| stride.map_or(Input::Stride(argument, at).into(), Expr::Const))
            .collect::<Vec<_>>();
        let gaps = Expr::binary(BinaryOp::Sub, strides.pop()?, Expr::Const(1));
        let starts = strides
            .into_iter()
            .fold(Input::Offset(argument).into(), |all, stride| {
                Expr::binary(BinaryOp::Or, all, stride)
            });
        let misalignment = Expr::binary(
            BinaryOp::And,
            starts,
            Expr::Const((ACCESS_BITS / ty.element.bits()? - 1).into()),
        );
        Some(Expr::binary(
            BinaryOp::Eq,
            Expr::binary(BinaryOp::Or, misalignment, gaps),
            Expr::Const(0),
        ))
    }
}
