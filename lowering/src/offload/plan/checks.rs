//! The bounds checks of a plan: those of its offload, and those of the kernels that it launches.

use std::cell::LazyCell;

use gangplank_abi::{BinaryOp, Check, Dispatch, Expr, Input, Offload, Operand};
use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Attr, Ir, Op, Result, Source};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// What `check-bounds` has noted on an offload, or `hoist-kernel-checks` on a kernel.
pub(super) fn noted_on(ir: &Ir, function: Op, source: &Source) -> Result<Vec<Check>> {
    let check = |attr: &Attr| {
        let values = attr.field("values")?.as_array()?.iter();
        let values: Option<Vec<Expr>> = values.map(|it| it.as_expr().cloned()).collect();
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
    let Some(checks) = ir.attr(function, gangplank::CHECKS) else {
        return Ok(Vec::new());
    };
    let read = checks
        .as_array()
        .and_then(|it| it.iter().map(check).collect());
    read.ok_or_else(|| ir.op_error(function, "has malformed checks"))
}

/// Adds the checks of each dispatch's kernel, in terms of the offload's arguments.
pub(super) fn add_those_of_kernels(
    offload: &mut Offload,
    ir: &Ir,
    kernels: &[Op],
    source: &Source,
) -> Result<()> {
    let mut checks = Vec::new();
    // A substitute has the same effect, so its checks hold whichever of the two runs.
    let dispatches = offload.dispatches.iter();
    let pairs = dispatches.flat_map(|usual| usual.with_substitute().map(move |it| (usual, it)));
    for (usual, dispatch) in pairs {
        let runs = LazyCell::new(|| has_threads(usual, dispatch));
        for mut check in noted_on(ir, kernels[dispatch.kernel as usize], source)? {
            let Check {
                applies,
                index,
                origin,
                first,
                end,
                ..
            } = &mut check;
            for value in [&mut *applies, index, origin, first, end] {
                *value = value.substitute(&|input| given(offload, dispatch, input));
            }
            *applies = match &*applies {
                Expr::Const(1) => runs.clone(),
                _ => Expr::select(runs.clone(), applies.clone(), Expr::Const(0)),
            };
            checks.push(check);
        }
    }
    offload.checks.append(&mut checks);
    Ok(())
}

/// Whether neither `usual` nor `dispatch`, which is that or its substitute, is skipped.
fn has_threads(usual: &Dispatch, dispatch: &Dispatch) -> Expr {
    let all = [usual, dispatch]
        .into_iter()
        .flat_map(|it| it.grid.iter().chain(&it.block));
    let sizes = IndexSet::<&Expr, FxBuildHasher>::from_iter(all).into_iter();
    let doubtful = sizes
        .filter(|size| !matches!(size, Expr::Const(1..)))
        .cloned();
    let least = doubtful.reduce(|one, other| Expr::binary(BinaryOp::Min, one, other));
    Expr::binary(
        BinaryOp::Lt,
        Expr::Const(0),
        least.unwrap_or(Expr::Const(1)),
    )
}

/// What `dispatch` gives its kernel for an input.
fn given(offload: &Offload, dispatch: &Dispatch, input: Input) -> Expr {
    let operand = |number: u32| dispatch.operands.get(number as usize);
    // A scratch buffer is whole, and has one dimension.
    let of_buffer = |number, axis, ask: fn(u32, u32) -> Input, is_length| match operand(number) {
        Some(&Operand::Buffer(argument)) => ask(argument, axis).into(),
        Some(&Operand::Scratch(at)) if is_length => offload.scratch[at as usize].length.clone(),
        _ => Expr::Const(0),
    };
    match input {
        Input::Grid(axis @ ..3) => dispatch.grid[axis as usize].clone(),
        Input::Block(axis @ ..3) => dispatch.block[axis as usize].clone(),
        Input::Argument(number) if let Some(Operand::Scalar(value)) = operand(number) => {
            value.clone()
        }
        Input::Size(number, axis) => of_buffer(number, axis, Input::Size, true),
        Input::EndValid(number, axis) => of_buffer(number, axis, Input::EndValid, true),
        Input::FirstValid(number, axis) => of_buffer(number, axis, Input::FirstValid, false),
        Input::Origin(number, axis) => of_buffer(number, axis, Input::Origin, false),
        _ => input.into(),
    }
}
