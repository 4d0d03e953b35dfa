//! `legalize-for-naga`: rewrites the valid SPIR-V that naga's reader refuses or silently changes.
//!
//! ```mlir
//! %quotient = spirv.SDiv %a, %b : i32
//! ```
//!
//! naga would divide those as unsigned numbers, since it goes by the types. So that becomes
//!
//! ```mlir
//! %signed_a = spirv.Bitcast %a : i32 to si32
//! %signed_b = spirv.Bitcast %b : i32 to si32
//! %signed = spirv.SDiv %signed_a, %signed_b : si32
//! %quotient = spirv.Bitcast %signed : si32 to i32
//! ```
//!
//! naga is wgpu's shader translator. Kernels go through it to reach Metal, DX12 and WebGPU.

mod chains;
mod depth;
mod floats;
mod integers;
mod loops;

use gangplank_frontend::dialects::spirv;
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, OpKind, Result, Type, Value, Values};

use self::floats::OpaqueZero;
use crate::analysis::target::TargetInfo;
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
    if !context.target.through_naga() {
        context.preserve_analyses();
        return Ok(());
    }
    for op in ir.children(module).collect::<Vec<_>>() {
        if ir.kind(op) == spirv::FUNC {
            function(ir, module, op, context.target)?;
        }
    }
    Ok(())
}

fn function(ir: &mut Ir, module: Op, function: Op, target: &TargetInfo) -> Result<()> {
    let mut zero = OpaqueZero::new(module, function);
    chains::legalize(ir, function, &mut zero, target)?;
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
    for op in ir.collect(function, |_| true) {
        match ir.kind(op) {
            spirv::CONSTANT => constant(&mut Builder::before(ir, op), op),
            spirv::MLIR_LOOP => loops::legalize(&mut Builder::before(ir, op), op, function),
            _ => {}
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
    let value = match b.attr(op, "value") {
        Some(value) if lacks_literals(value) => value.clone(),
        _ => return,
    };
    let result = b.result(op);
    let computed = compute(b, &value, b.ty(result));
    // Only a constant can be an initializer.
    let is_variable = |&user: &Op| b.kind(user) == spirv::VARIABLE;
    for variable in b.users(result).filter(is_variable).collect::<Vec<_>>() {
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
        _ if !lacks_literals(value) => {
            let constant = NewOp::new(spirv::CONSTANT).attr("value", value.clone());
            b.value(constant.result(ty))
        }
        Attr::Scalar(bits, _) => match ty.as_float() {
            Some(FloatKind::F32) => {
                let word = b.spirv_word(bits as u32);
                b.op(spirv::BITCAST, &[word], ty)
            }
            Some(kind) => {
                let single = Attr::Scalar((kind.decode(bits) as f32).to_bits().into(), Type::F32);
                let single = compute(b, &single, Type::F32);
                b.op(spirv::FCONVERT, &[single], ty)
            }
            None => {
                let word = b.spirv_word(bits as u32);
                let narrow = b.op(spirv::UCONVERT, &[word], Type::int(ty.bits().unwrap_or(32)));
                b.cast(spirv::BITCAST, narrow, ty)
            }
        },
        _ => {
            let parts = spirv::constant_parts(value, ty).into_iter().flatten();
            let parts: Values = parts.map(|(part, ty)| compute(b, &part, ty)).collect();
            b.op(spirv::COMPOSITECONSTRUCT, &parts, ty)
        }
    }
}
