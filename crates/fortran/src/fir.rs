//! Reading and making FIR: the frontend's table of its ops, what its types mean, and the source
//! behind it.

mod sources;
mod statements;
mod types;

pub use gangplank_frontend::dialects::fir::*;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Type, Value};

pub use self::sources::{Sources, site};
pub use self::statements::{list_items, statement_at};
pub use self::types::{Field, FirType, Types, descriptor};

/// The last name of the symbol reference in an attribute.
pub fn symbol<'a>(ir: &'a Ir, op: Op, name: &str) -> Option<&'a str> {
    ir.attr(op, name)?.as_symbol()?.last().map(|name| &**name)
}

/// `fir.convert`, which also turns an address into an integer and back.
pub fn convert(b: &mut Builder, value: Value, to: Type) -> Value {
    if b.ty(value) == to {
        value
    } else {
        b.value(NewOp::new(CONVERT).operands(&[value]).result(to))
    }
}
