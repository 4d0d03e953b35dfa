//! `expand-tensor-ops`: rewrites each op that makes a tensor as a function from a position to the
//! element there.
//!
//! ```mlir
//! %y = linalg.matvec ins(%a, %x : tensor<4x8xi32>, tensor<8xi32>) outs(%b : tensor<4xi32>) ...
//! ```
//!
//! becomes
//!
//! ```mlir
//! %y = gangplank.generate "linalg.matvec" [%c4] {
//! ^bb0(%i: index):
//!   %first = tensor.extract %b[%i] : tensor<4xi32>
//!   %sum = scf.parallel (%k) = ... init (%first) -> i32 {
//!     %aik = tensor.extract %a[%i, %k] : tensor<4x8xi32>
//!     ...
//!   gangplank.yield %sum : i32
//! } : tensor<4xi32>
//! ```
//!
//! That one form stands for over a hundred ops, so the passes that follow are short. Every way to
//! reshape becomes a `gangplank.reshape`. What is left besides are the ops that read or update part
//! of a tensor, and those that pass one on. A `linalg` op on memrefs becomes loops at once.
//!
//! Functions that pass tensors are inlined first, so that fusion sees across their calls.

mod attention;
mod buffers;
mod layouts;
mod orders;
mod scatter;
mod slices;
mod softmax;
mod structured;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::linalg::Structured;
use gangplank_frontend::dialects::{
    Dialect, affine, arith, bufferization, builtin, func, iree_linalg_ext, linalg, scf, tensor,
    tm_tensor, ub,
};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{
    Attr, Builder, Ir, Mapping, NewOp, Op, Position, Result, Traits, Type, Value, Values,
};

use super::generate::{Generate, dynamic_sizes, fill_in_sizes, read, reshape, size, sizes};
use super::{gives_tensors, is_on_device, passes_tensors, remarks};
use crate::transforms::{dce, inline, lift_cf, lower_affine};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "expand-tensor-ops",
    "Rewrites linalg and tensor ops as functions from a position to an element",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let functions = super::functions(ir, module);
    if functions.is_empty() {
        return Ok(());
    }
    // A body that calls a function is only known to be pure once that is inlined.
    let calling = ir.collect(module, |op| has_element_function(ir, op));
    inline::inline_where_possible(ir, module, &calling, &[])?;
    let kept = ir.collect(module, |op| {
        ir.kind(op) == func::FUNC && !passes_tensors(ir, op)
    });
    inline::inline_where_possible(ir, module, &functions, &kept)?;

    for function in super::functions(ir, module) {
        let has_tensors =
            passes_tensors(ir, function) || ir.any_inside(function, |op| gives_tensors(ir, op));
        // Last first, so that an op knows which of its results are needed.
        for op in ir.collect(function, |_| true).into_iter().rev() {
            if !ir.is_erased(op) {
                context.remarks.extend(describe(ir, op));
                expand(ir, op)?;
            }
        }
        if has_tensors {
            lift_cf::run_on(ir, function)?;
        }
        remarks::note_removed(ir, function, &mut context.remarks, |ir| {
            dce::run_on(ir, function);
        });
    }
    Ok(())
}

/// A remark for an op that no later pass will speak of.
fn describe(ir: &Ir, op: Op) -> Option<Remark> {
    let is_unused = gives_tensors(ir, op) && ir.results(op).all(|result| !ir.is_used(result));
    match ir.kind(op) {
        tensor::COLLAPSE_SHAPE | tensor::EXPAND_SHAPE | tensor::RESHAPE | tensor::CAST => {
            Some(remarks::about(ir, op, "needs no work: it moves no element"))
        }
        _ if is_unused && Structured::of(ir, op).is_some() && !structured::has_effects(ir, op) => {
            Some(remarks::removed(ir, op))
        }
        _ => None,
    }
}

fn has_element_function(ir: &Ir, op: Op) -> bool {
    (Structured::of(ir, op).is_some() || matches!(ir.kind(op), tensor::GENERATE | tensor::PAD))
        && ir.any_inside(op, |inner| ir.kind(inner) == func::CALL)
}

fn expand(ir: &mut Ir, op: Op) -> Result<()> {
    let kind = ir.kind(op);
    if kind.dialect() == Dialect::Affine {
        let is_affine = |user| ir.kind(user).dialect() == Dialect::Affine;
        let is_size = matches!(kind, affine::APPLY | affine::MIN | affine::MAX)
            && !ir.users(ir.result(op)).any(is_affine);
        if is_size || gives_tensors(ir, op) {
            lower_affine::lower(ir, op)?;
        }
        return Ok(());
    }
    let b = &mut Builder::before(ir, op);
    if let Some(structured) = Structured::of(b, op) {
        structured::expand(b, structured);
        return Ok(());
    }
    let results: Values = match kind {
        linalg::SOFTMAX => softmax::expand(b, op).into_iter().collect(),
        iree_linalg_ext::SORT | tm_tensor::SORT => orders::sort(b, op),
        iree_linalg_ext::TOPK => orders::top(b, op),
        iree_linalg_ext::SCAN | tm_tensor::SCAN => orders::scan(b, op),
        iree_linalg_ext::FFT => orders::fourier_stage(b, op),
        bufferization::DEALLOC => buffers::dealloc(b, op),
        bufferization::DEALLOC_TENSOR => Values::new(),
        tensor::INSERT_SLICE | tensor::PARALLEL_INSERT_SLICE => {
            slices::generate_source(b, op);
            return Ok(());
        }
        _ if kind.has(Traits::ELEMENTWISE) && gives_tensors(b, op) => elementwise(b, op)?,
        _ => match expand_to_value(b, op)? {
            Some(value) => Values::from_elem(value, 1),
            None => return Ok(()),
        },
    };
    ir.replace(op, &results);
    Ok(())
}

/// What takes the place of an op with one result, unless it stays.
fn expand_to_value(b: &mut Builder, op: Op) -> Result<Option<Value>> {
    let [ty] = b.result_types(op)[..] else {
        return Ok(None);
    };
    let operands = Values::from(b.operands(op));
    Ok(Some(match (b.kind(op), &operands[..]) {
        (bufferization::CLONE, _) => buffers::clone(b, op)?,
        (tensor::RANK, &[tensor]) if let Some(shape) = b.ty(tensor).shape() => {
            b.index(shape.len() as i64)
        }
        _ if !ty.is_tensor() || ty.shape().is_none() => return Ok(None),

        (arith::CONSTANT, _) => return Ok(splat_constant(b, op, ty)),
        (ub::POISON, _) => {
            let zeros = vec![b.index(0); ty.shape().map_or(0, |shape| shape.len())];
            b.op(tensor::EMPTY, &dynamic_sizes(ty, &zeros), ty)
        }
        (bufferization::ALLOC_TENSOR, _) => match *b.operand_group(op, "copy") {
            [copied] => copied,
            _ => {
                let sizes = Values::from(b.operand_group(op, "dynamicSizes"));
                b.op(tensor::EMPTY, &sizes, ty)
            }
        },
        (tensor::SPLAT, [value, dynamic @ ..]) => {
            let sizes = fill_in_sizes(b, ty, dynamic);
            Generate::tensor(b, op, &sizes, ty, |_, _| *value)
        }
        (tensor::FROM_ELEMENTS, &[only]) => {
            let sizes = fill_in_sizes(b, ty, &[]);
            Generate::tensor(b, op, &sizes, ty, |_, _| only)
        }
        (tensor::GENERATE, dynamic) => {
            let sizes = fill_in_sizes(b, ty, dynamic);
            Generate::tensor(b, op, &sizes, ty, |b, position| call_body(b, op, position))
        }
        (tensor::BITCAST, &[source]) => bitcast(b, op, source, ty),
        (builtin::UNREALIZED_CONVERSION_CAST, &[source])
            if b.ty(source).signless() == ty.signless() =>
        {
            bitcast(b, op, source, ty)
        }
        (tensor::CAST | bufferization::MATERIALIZE_IN_DESTINATION, &[source, ..]) => {
            let sizes = cast_sizes(b, op, source, ty);
            reshape(b, source, &sizes, ty)
        }
        (tensor::COLLAPSE_SHAPE | tensor::EXPAND_SHAPE | tensor::RESHAPE, _) => {
            layouts::any_reshape(b, op, ty)
        }
        (tensor::PAD, _) => layouts::pad(b, op, ty),
        (tensor::CONCAT, _) => layouts::concat(b, op, ty),
        (linalg::PACK, _) => layouts::pack(b, op, ty),
        (linalg::UNPACK, _) => layouts::unpack(b, op, ty),
        (tensor::EXTRACT_SLICE, _) => slices::extract(b, op, ty),
        (tensor::GATHER, _) => slices::gather(b, op, ty),
        (tensor::SCATTER, _) => slices::scatter(b, op, ty),
        (iree_linalg_ext::SCATTER | tm_tensor::SCATTER, _) => scatter::expand(b, op, ty),
        (tm_tensor::ATTENTION, _) => attention::expand(b, op, ty),
        _ => return Ok(None),
    }))
}

/// What the body of a `tensor.generate` or `tensor.pad` yields at a position.
fn call_body(b: &mut Builder, op: Op, position: &[Value]) -> Value {
    let body = b.body(op);
    b.copy_block(body, position, &mut Mapping::default())[0]
}

/// Has the host check that two sizes of the operands of `op` are equal, so that a wrong input is an
/// error and not a wrong result. In a kernel, the accesses are checked instead.
fn require_equal(b: &mut Builder, op: Op, one: Value, other: Value) {
    let holds = b.cmpi(IntPredicate::Eq, one, other);
    if b.constant_int(holds) != Some(1) && !is_on_device(b, op) {
        let message = format!("the sizes of the operands of '{}' don't match", b.name(op));
        b.assert_that(holds, &message);
    }
}

fn require_sizes(b: &mut Builder, op: Op, shaped: Value, wanted: &[Value]) {
    for (&one, other) in wanted.iter().zip(sizes(b, shaped)) {
        require_equal(b, op, one, other);
    }
}

/// The sizes of `source`, which must be those that `ty` states.
fn cast_sizes(b: &mut Builder, op: Op, source: Value, ty: Type) -> Values {
    let shape = ty.shape().expect("it is ranked");
    if b.ty(source).shape().is_none() {
        let rank = b.op(tensor::RANK, &[source], Type::INDEX);
        let wanted = b.index(shape.len() as i64);
        require_equal(b, op, rank, wanted);
    }
    let found: Values = (0..shape.len()).map(|at| size(b, source, at)).collect();
    stated_or(b, op, ty, &found)
}

/// `sizes`, but with a constant wherever `ty` states one.
fn stated_or(b: &mut Builder, op: Op, ty: Type, sizes: &[Value]) -> Values {
    let size = |(stated, &size): (Option<i64>, &Value)| {
        let Some(stated) = stated else { return size };
        let stated = b.index(stated);
        require_equal(b, op, size, stated);
        stated
    };
    let shape = ty.shape().expect("it is ranked");
    shape.into_iter().zip(sizes).map(size).collect()
}

fn splat_constant(b: &mut Builder, op: Op, ty: Type) -> Option<Value> {
    let element = ty.element();
    let Some(Attr::Dense(_, elements)) = b.attr(op, "value") else {
        return None;
    };
    let (&[bits], 1) = (&elements[..], element.parts().1) else {
        return None;
    };
    let sizes = fill_in_sizes(b, ty, &[]);
    Some(Generate::tensor(b, op, &sizes, ty, |b, _| {
        let value = b.bits(bits, element.signless());
        b.with_signedness(value, element)
    }))
}

fn bitcast(b: &mut Builder, op: Op, source: Value, ty: Type) -> Value {
    let sizes = cast_sizes(b, op, source, ty);
    let from = b.ty(source).element();
    let source = reshape(b, source, &sizes, ty.with_element(from));
    Generate::tensor(b, op, &sizes, ty, |b, position| {
        let element = read(b, source, position);
        let element = b.with_signedness(element, from.signless());
        let element = b.cast(arith::BITCAST, element, ty.element().signless());
        b.with_signedness(element, ty.element())
    })
}

/// An op of `arith` or `math` acts on each element as it does on scalars.
fn elementwise(b: &mut Builder, op: Op) -> Result<Values> {
    let operands = Values::from(b.operands(op));
    let types = b.result_types(op);
    if let (arith::SELECT, &[condition, then, otherwise]) = (b.kind(op), &operands[..])
        && b.ty(condition) == Type::I1
    {
        let chosen = b.if_value(condition, types[0], |_| then, |_| otherwise);
        return Ok(Values::from_elem(chosen, 1));
    }
    if types[0].shape().is_none() {
        return Err(b.op_error(op, "needs the rank of its tensors to be known"));
    }
    let own_sizes = sizes(b, operands[0]);
    for &operand in &operands[1..] {
        require_sizes(b, op, operand, &own_sizes);
    }
    let generate = Generate::create(b, op, &own_sizes, &types, |b, position| {
        let elements: Values = operands.iter().map(|&it| read(b, it, position)).collect();
        let results: Vec<Type> = types.iter().map(|ty| ty.element()).collect();
        let new = NewOp::new(b.kind(op)).attrs(b.attrs(op));
        let scalar = b.insert(new.operands(&elements).results(&results));
        b.results(scalar).collect()
    });
    Ok(b.results(generate.0).collect())
}

/// Where ops go that must come before `op`. The terminator of an `scf.forall` holds only
/// insertions.
fn before(ir: &Ir, op: Op) -> Position {
    let terminator = ir
        .parent_op(op)
        .filter(|&it| ir.kind(it) == scf::FORALL_IN_PARALLEL);
    Position::Before(terminator.unwrap_or(op))
}
