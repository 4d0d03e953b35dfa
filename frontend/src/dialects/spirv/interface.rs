//! The attributes with which a kernel's `spirv.module` tells the runtime how to launch it.
//!
//! They mirror the fields of [`gangplank_abi::Variant`].

use std::sync::Arc;

use gangplank_abi::Word;

use crate::{Attr, Ir, Op};

/// Before the kernel's name in that of its module, since both are symbols of one `gpu.module`. MLIR
/// does the same.
pub const MODULE_PREFIX: &str = "__spv__";

/// The only block size that the code is right for.
pub const REQUIRED_BLOCK: &str = "gangplank.block";
/// For each binding, the buffer arguments that it holds.
pub const BINDINGS: &str = "gangplank.bindings";
/// The parameters in push constants: each an expression, or `{high = expression}` for its upper
/// half.
pub const IMMEDIATES: &str = "gangplank.immediates";
/// The parameters in the auxiliary binding.
pub const SPILLED: &str = "gangplank.spilled";
/// The module takes locks.
pub const LOCKS: &str = "gangplank.locks";
/// For each print, its `format` and the `types` of its arguments.
pub const PRINTS: &str = "gangplank.prints";
/// For each fault its message, or for a subscript its `subject` and the number of its first spilled
/// `word`.
pub const FAULTS: &str = "gangplank.faults";
/// On the branch that ends a fault's report: its number. The fault has the branch's location.
pub const FAULT: &str = "gangplank.fault";

pub fn set_words<'a>(
    ir: &mut Ir,
    module: Op,
    name: &'static str,
    words: impl ExactSizeIterator<Item = &'a Word>,
) {
    let attr = |word: &Word| {
        let value = Attr::Expr(Arc::new(word.value.clone()));
        if word.high {
            Attr::Dictionary([("high", value)].into())
        } else {
            value
        }
    };
    if words.len() != 0 {
        ir.set_attr(module, name, Attr::Array(words.map(attr).collect()));
    }
}

/// `None` if the attribute is malformed.
pub fn words(ir: &Ir, module: Op, name: &str) -> Option<Vec<Word>> {
    let word = |attr: &Attr| {
        let high = attr.field("high");
        Some(Word {
            value: high.unwrap_or(attr).as_expr()?.clone(),
            high: high.is_some(),
        })
    };
    ir.attr(module, name)
        .map_or(Some(&[][..]), Attr::as_array)?
        .iter()
        .map(word)
        .collect()
}

/// Makes strings of the module's expressions. Without a flag, other tools refuse attributes of a
/// dialect that they lack.
pub fn spell_out(ir: &mut Ir, module: Op) {
    for (name, value) in ir.attrs(module).to_vec() {
        ir.set_attr(module, name, spelled_out(&value));
    }
}

fn spelled_out(attr: &Attr) -> Attr {
    match attr {
        Attr::Expr(expr) => Attr::string(&expr.to_string()),
        Attr::Array(items) => Attr::Array(items.iter().map(spelled_out).collect()),
        Attr::Dictionary(entries) => Attr::Dictionary(
            entries
                .iter()
                .map(|(name, it)| (*name, spelled_out(it)))
                .collect(),
        ),
        other => other.clone(),
    }
}
