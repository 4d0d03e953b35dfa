//! Reading and making FIR: the frontend's table of its ops, what its types mean, and the source
//! behind it.
//!
//! A *descriptor*, which FIR calls a box, holds the address, bounds and strides of an array.

pub mod build;
mod parts;
mod sources;
mod statements;
mod types;

pub use gangplank_frontend::dialects::fir::*;
use gangplank_frontend::{Attr, Ir, Op, OpKind, Traits, Value};

pub use self::build::convert;
pub use self::parts::{component_offset, components, scalar, scalars};
pub use self::sources::{Sources, site};
pub use self::statements::{list_items, statement_at};
pub use self::types::{Field, FirType, Types, descriptor};

/// What the name of the constant that holds a component's default value has after its scope.
pub const DEFAULT_VALUE: &str = "E.di.";

/// The last name of the symbol reference in an attribute.
pub fn symbol<'a>(ir: &'a Ir, op: Op, name: &str) -> Option<&'a str> {
    ir.attr(op, name)?.as_symbol()?.last().map(|name| &**name)
}

/// The name of the procedure that `op` calls, if it is a direct call.
pub fn callee(ir: &Ir, op: Op) -> Option<&str> {
    symbol(ir, op, "callee")
}

/// A string attribute. One that is absent is empty.
pub fn text<'a>(ir: &'a Ir, op: Op, name: &str) -> &'a str {
    ir.attr(op, name).and_then(Attr::as_str).unwrap_or_default()
}

/// An array attribute. One that is absent is empty.
pub fn list<'a>(ir: &'a Ir, op: Op, name: &str) -> &'a [Attr] {
    let items = ir.attr(op, name).and_then(Attr::as_array);
    items.unwrap_or_default()
}

/// Whether a `fir.declare` gives its variable this attribute of Fortran's, such as `optional`.
pub fn declares(ir: &Ir, declare: Op, attribute: &str) -> bool {
    let attributes = ir.attr(declare, "fortran_attrs");
    matches!(attributes, Some(Attr::Opaque(text)) if text.contains(attribute))
}

/// What the source calls the variable of a `fir.declare`.
pub fn declared_name(ir: &Ir, declare: Op) -> &str {
    source_name(text(ir, declare, "uniq_name"))
}

/// The last part of a name that flang has mangled, in which only the tags are capitals.
pub fn source_name(mangled: &str) -> &str {
    let last = mangled
        .rsplit(|letter: char| letter.is_ascii_uppercase())
        .next();
    match last {
        Some(last) if mangled.starts_with("_Q") => last,
        _ => mangled,
    }
}

/// What `value` is made from, if an op of this kind gives it: that op's first operand.
pub fn made_from(ir: &Ir, value: Value, kind: OpKind) -> Option<Value> {
    ir.operands(ir.defined_by(value, kind)?).first().copied()
}

pub fn stored_value(ir: &Ir, store: Op) -> Value {
    ir.named_operand(store, "value")
}

pub fn stored_to(ir: &Ir, store: Op) -> Value {
    ir.named_operand(store, "memref")
}

/// The ops of one kind that use `value`.
pub fn users(ir: &Ir, value: Value, kind: OpKind) -> impl Iterator<Item = Op> {
    ir.users(value).filter(move |&user| ir.kind(user) == kind)
}

/// The first value, the last value and the step of a `fir.do_loop`.
pub fn loop_bounds(ir: &Ir, op: Op) -> [Value; 3] {
    *ir.operands(op).first_chunk().expect("a loop has bounds")
}

/// Whether a `fir.global` is a definition.
pub fn has_initial_value(ir: &Ir, global: Op) -> bool {
    ir.attr(global, "initVal").is_some() || ir.entry(ir.region(global, 0)).is_some()
}

pub fn is_in_compute_construct(ir: &Ir, op: Op) -> bool {
    ir.ancestors(op).any(|outer| ir.has(outer, Traits::LAUNCH))
}

/// Whether ops of this kind have such a group of operands.
pub fn has_field(ir: &Ir, op: Op, name: &str) -> bool {
    let fields = &ir.kind(op).signature().operands;
    fields.iter().any(|field| field.name == name)
}

/// The operands of a clause. There are none if ops of this kind can't have it.
pub fn clauses(ir: &Ir, op: Op, field: &str) -> Vec<Value> {
    if !has_field(ir, op, field) {
        return Vec::new();
    }
    ir.operand_group(op, field).into()
}

/// The operand of a clause that has at most one.
pub fn clause(ir: &Ir, op: Op, field: &str) -> Option<Value> {
    clauses(ir, op, field).first().copied()
}
