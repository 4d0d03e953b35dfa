//! `legalize-for-naga`: rewrites the valid SPIR-V that naga's reader refuses or silently changes.

mod depth;
mod floats;
mod integers;
mod loops;

use gangplank_frontend::dialects::spirv;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, OpKind, Result, Type, Value, Values};

use self::floats::OpaqueZero;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "legalize-for-naga",
    "Rewrites what naga would refuse or misread, for targets that go through it",
    Anchor::SpirvModule,
    run,
);

/// Ops that `convert-to-spirv` never makes, and that have no rewrite here.
const UNREADABLE: [OpKind; 13] = [
    spirv::IADDCARRY,
    spirv::ISUBBORROW,
    spirv::SMULEXTENDED,
    spirv::UMULEXTENDED,
    spirv::COPYLOGICAL,
    spirv::GL_MODF,
    spirv::GL_FREXP,
    spirv::GL_PACKDOUBLE2X32,
    spirv::GL_UNPACKDOUBLE2X32,
    spirv::GROUPNONUNIFORMELECT,
    spirv::GROUPNONUNIFORMALLEQUAL,
    spirv::GROUPNONUNIFORMBALLOTBITCOUNT,
    spirv::GROUPNONUNIFORMBALLOTBITEXTRACT,
];

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !context.target.device.through_naga {
        return Ok(());
    }
    for op in ir.children(module).collect::<Vec<_>>() {
        match ir.kind(op) {
            // naga's barriers make a block's writes visible by themselves, and old MSL has no word
            // for this.
            spirv::GLOBALVARIABLE => _ = ir.remove_attr(op, "coherent"),
            spirv::FUNC => function(ir, module, op)?,
            _ => {}
        }
    }
    Ok(())
}

fn function(ir: &mut Ir, module: Op, function: Op) -> Result<()> {
    let mut zero = OpaqueZero::new(module, function);
    for op in ir.collect(function, |_| true) {
        let mut b = Builder::before(ir, op);
        if UNREADABLE.contains(&b.kind(op)) {
            return Err(b
                .op_error(op, "is one that naga can't read")
                .with_help("choose a target that does not go through naga"));
        }
        floats::legalize(&mut b, op, &mut zero)?;
        if !b.is_erased(op) {
            integers::legalize(&mut b, op, function);
        }
    }
    // Last, since the rewrites above look at constants and make more values.
    for op in ir.collect(function, |op| {
        matches!(ir.kind(op), spirv::CONSTANT | spirv::MLIR_LOOP)
    }) {
        let mut b = Builder::before(ir, op);
        if b.kind(op) == spirv::CONSTANT {
            constant(&mut b, op)
        } else {
            loops::legalize(&mut b, op, function)
        }
    }
    depth::cut_chains(ir, function);
    Ok(())
}

/// naga has no literals for NaN, the infinities or narrow integers.
fn lacks_literal(bits: u64, ty: Type) -> bool {
    match ty.as_float() {
        Some(kind) => !kind.decode(bits).is_finite(),
        None => matches!(ty.bits(), Some(8 | 16)),
    }
}

fn lacks_literals(value: &Attr) -> bool {
    match value {
        &Attr::Scalar(bits, ty) => lacks_literal(bits, ty),
        Attr::Dense(ty, elements) => elements
            .iter()
            .any(|&bits| lacks_literal(bits, ty.element())),
        Attr::Array(items) => items.iter().any(lacks_literals),
        _ => false,
    }
}

fn constant(b: &mut Builder, op: Op) {
    let Some(value) = b
        .attr(op, "value")
        .filter(|value| lacks_literals(value))
        .cloned()
    else {
        return;
    };
    let result = b.result(op);
    let computed = compute(b, &value, b.ty(result));
    // Only a constant can be an initializer.
    for variable in b
        .users(result)
        .filter(|&user| b.kind(user) == spirv::VARIABLE)
        .collect::<Vec<_>>()
    {
        b.set_operands(variable, &[]);
        let after = b.after(variable);
        let pointer = b.result(variable);
        b.at(after).spirv_store(pointer, computed);
    }
    b.replace(op, &[computed]);
}

/// Ops that give a constant's value from literals that naga has.
fn compute(b: &mut Builder, value: &Attr, ty: Type) -> Value {
    match *value {
        _ if !lacks_literals(value) => b.value(
            NewOp::new(spirv::CONSTANT)
                .attr("value", value.clone())
                .result(ty),
        ),
        Attr::Scalar(bits, _) => match ty.as_float() {
            Some(kind) => {
                let bits = if ty == Type::F32 {
                    bits as u32
                } else {
                    (kind.decode(bits) as f32).to_bits()
                };
                let word = b.spirv_word(bits);
                let single = b.op(spirv::BITCAST, &[word], Type::F32);
                if ty == Type::F32 {
                    single
                } else {
                    b.op(spirv::FCONVERT, &[single], ty)
                }
            }
            None => {
                let word = b.spirv_word(bits as u32);
                let narrow = b.op(spirv::UCONVERT, &[word], Type::int(ty.bits().unwrap_or(32)));
                integers::bitcast(b, narrow, ty)
            }
        },
        _ => {
            let part = |(part, ty): (Attr, Type)| compute(b, &part, ty);
            let parts: Values = spirv::constant_parts(value, ty)
                .into_iter()
                .flatten()
                .map(part)
                .collect();
            b.op(spirv::COMPOSITECONSTRUCT, &parts, ty)
        }
    }
}

/// Gives the uses of `op`'s result to what `wrap` makes of it, right after `op`.
pub(super) fn wrap_result(
    b: &mut Builder,
    op: Op,
    wrap: impl FnOnce(&mut Builder, Value) -> Value,
) {
    let result = b.result(op);
    let after = b.after(op);
    let uses: smallvec::SmallVec<[_; 4]> = b.uses(result).collect();
    let wrapped = wrap(&mut b.at(after), result);
    for found in uses {
        b.set_operand(found.op, found.index, wrapped);
    }
}
