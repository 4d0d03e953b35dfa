//! The steps that the passes here share: converting a type, rewriting an op, and refusing one.

use gangplank_abi::Capability;
use gangplank_frontend::dialects::spirv::SpirvType;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Builder, Diagnostic, Ir, Op, OpKind, Result, Type, TypeKind, Value};

use crate::analysis::target::TargetInfo;

/// The SPIR-V type for `ty`, which `op` computes on.
pub fn convert_type(ir: &Ir, op: Op, ty: Type, target: &TargetInfo) -> Result<Type> {
    let needed: &[Capability] = match ty.kind() {
        _ if ty == Type::I32 || ty == Type::F32 || ty == Type::I1 => return Ok(ty),
        TypeKind::Index => return Ok(Type::I32),
        TypeKind::Vector(vector) if matches!(vector.shape[..], [2..=4]) && vector.scalable == 0 => {
            return Ok(ty.with_element(convert_type(ir, op, vector.element, target)?));
        }
        &TypeKind::Matrix(matrix) if target.has(Capability::CooperativeMatrixKHR) => {
            return Ok(SpirvType::CooperativeMatrix(matrix).into());
        }
        TypeKind::Int(8, Signedness::Signless) => &[Capability::Int8],
        TypeKind::Int(16, Signedness::Signless) => {
            &[Capability::Int16, Capability::StorageBuffer16BitAccess]
        }
        TypeKind::Int(64, Signedness::Signless) => &[Capability::Int64],
        _ if ty == Type::F16 => &[Capability::Float16, Capability::StorageBuffer16BitAccess],
        _ if ty == Type::F64 => &[Capability::Float64],
        ref kind => {
            let error = ir.op_error(op, format!("uses the type {ty}, which SPIR-V lacks"));
            return Err(error.with_help(match kind {
                TypeKind::RareFloat(..) => "a device computes in f16, bf16, f32 and f64",
                _ => LEGALIZE_FIRST,
            }));
        }
    };
    if needed.iter().any(|&capability| target.has(capability)) {
        return Ok(ty);
    }
    let first = needed[0];
    let message =
        format!("on {ty} needs the capability {first:?}, which the target does not grant");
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

/// Gives the uses of `op`'s result to what `wrap` makes of it, right after `op`.
pub fn wrap_result(b: &mut Builder, op: Op, wrap: impl FnOnce(&mut Builder, Value) -> Value) {
    let result = b.result(op);
    let after = b.after(op);
    let uses: smallvec::SmallVec<[_; 4]> = b.uses(result).collect();
    let wrapped = wrap(&mut b.at(after), result);
    for found in uses {
        b.set_operand(found.op, found.index, wrapped);
    }
}
