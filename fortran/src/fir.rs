//! Reading and making FIR. The frontend has no table for it, so its ops are unregistered and its types are text.

mod sources;
mod types;

use gangplank_frontend::dialects::builtin;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Type, TypeKind, Value};

pub use self::sources::{Sources, site};
pub use self::types::{Field, FirType, Types, descriptor};

/// A property or an attribute of any op.
pub fn attr<'a>(ir: &'a Ir, op: Op, name: &str) -> Option<&'a Attr> {
    ir.attr(op, builtin::PROPERTIES).and_then(|properties| properties.field(name)).or_else(|| ir.attr(op, name))
}

/// The last name of the symbol reference in an attribute.
pub fn symbol<'a>(ir: &'a Ir, op: Op, name: &str) -> Option<&'a str> {
    attr(ir, op, name)?.as_symbol()?.last().map(|name| &**name)
}

/// Operand field number `number` of an op that has `operandSegmentSizes`.
pub fn segment(ir: &Ir, op: Op, number: usize) -> &[Value] {
    let sizes = attr(ir, op, "operandSegmentSizes").and_then(Attr::as_dense_array).unwrap_or_default();
    let start = sizes.iter().take(number).sum::<i64>() as usize;
    sizes.get(number).and_then(|&size| ir.operands(op).get(start..start + size as usize)).unwrap_or_default()
}

/// The defining op, if it has this name.
pub fn defined_by(ir: &Ir, value: Value, name: &str) -> Option<Op> {
    ir.defining_op(value).filter(|&op| ir.name(op) == name)
}

/// An op of the `fir` or `llvm` dialect. flang takes its properties as attributes.
pub fn op(name: &str) -> NewOp {
    NewOp::new(builtin::UNREGISTERED).attr(builtin::NAME, Attr::string(name))
}

/// A type of the `fir` or `llvm` dialect, from its text.
pub fn ty(text: &str) -> Type {
    Type::new(TypeKind::Opaque(text.into()))
}

/// `fir.convert`, which also turns an address into an integer and back.
pub fn convert(b: &mut Builder, value: Value, to: Type) -> Value {
    if b.ty(value) == to { value } else { b.value(op("fir.convert").operands(&[value]).result(to)) }
}
