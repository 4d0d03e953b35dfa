//! Makes the host's FIR quick for flang to read back.
//!
//! flang declares every variable of a module in each procedure that uses the module, and spells a
//! derived type out wherever it occurs. That costs it little in memory, but as text it can take
//! longer to parse than the rest takes to compile.

pub mod type_info;

use std::fmt::Write;

use gangplank_frontend::{Attr, Ir, Op, PrintOptions, Type, TypeKind, Value, print};
use indexmap::IndexSet;

use crate::fir::{self, Types};
use crate::region::only_describes;
use crate::unit::Unit;

/// A debugger needs even the variables that the code doesn't use.
pub fn remove_unused(unit: &mut Unit, types: &Types, has_debug_info: bool) {
    let ir = &mut unit.ir;
    let ops = ir.collect(unit.module, |op| ir.results(op).len() == 1);
    for op in ops.into_iter().rev() {
        let is_removable = match ir.kind(op) {
            fir::DECLARE => !has_debug_info,
            fir::ADDRESS_OF | fir::CONVERT => true,
            _ => only_describes(ir, op),
        };
        if is_removable && !ir.is_used(ir.result(op)) {
            ir.erase(op);
        }
    }
    let ir = &unit.ir;
    let is_optional = |op| type_info::is_table(ir, op) || !has_debug_info && is_unexported(ir, op);
    let (optional, roots): (Vec<Op>, Vec<Op>) =
        ir.children(unit.module).partition(|&op| is_optional(op));
    let needed = type_info::with_tables(unit, roots, types).ops;
    for op in optional.into_iter().filter(|op| !needed.contains(op)) {
        unit.ir.erase(op);
    }
}

/// Whether `op` is a global for which no other object relies on this one.
fn is_unexported(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == fir::GLOBAL
        && match fir::text(ir, op, "linkName") {
            "" => !fir::has_initial_value(ir, op),
            linkage => matches!(linkage, "internal" | "linkonce" | "linkonce_odr"),
        }
}

/// The text of `module`, which names each of FIR's types once, as in `!t0 = !fir.ref<f32>`.
pub fn print_with_aliases(mut ir: Ir, module: Op, options: &PrintOptions) -> String {
    let mut named: IndexSet<Type> = IndexSet::new();
    let mut aliases: Vec<Type> = Vec::new();
    let mut alias = |ty: Type| {
        if !matches!(ty.kind(), TypeKind::Opaque(_)) {
            return ty;
        }
        let (number, is_new) = named.insert_full(ty);
        if is_new {
            aliases.push(fir::ty(&format!("!t{number}")));
        }
        aliases[number]
    };
    for op in ir.collect(module, |_| true) {
        let blocks = ir.regions(op).flat_map(|region| ir.blocks(region));
        let arguments = blocks.flat_map(|&block| ir.arguments(block)).copied();
        let values: Vec<Value> = ir.results(op).chain(arguments).collect();
        for value in values {
            ir.set_type(value, alias(ir.ty(value)));
        }
        let attrs = ir.attrs(op).iter();
        let typed = attrs.filter_map(|(name, attr)| Some((*name, attr.as_type()?)));
        for (name, ty) in typed.collect::<Vec<_>>() {
            ir.set_attr(op, name, Attr::Type(alias(ty)));
        }
    }
    let mut text = String::new();
    for (alias, ty) in aliases.iter().zip(&named) {
        let _ = writeln!(text, "{alias} = {ty}");
    }
    text + &print(&ir, module, options)
}
