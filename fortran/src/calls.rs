//! How compiled code calls the runtime, whose `entry` module documents each function. Every parameter and result is
//! an `i64`, and text is passed as the address of a C string.

use gangplank_frontend::dialects::func;
use gangplank_frontend::{Attr, Builder, Ir, Loc, NewOp, Op, Position, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fir;

/// Declares what the calls in one module need, once.
pub struct Calls {
    module: Op,
    declared: FxHashSet<String>,
    /// The global that holds each string.
    texts: FxHashMap<String, String>,
}

impl Calls {
    pub fn new(module: Op) -> Self {
        Self { module, declared: FxHashSet::default(), texts: FxHashMap::default() }
    }

    /// Calls `gangplank_fc_NAME`, which gives nothing.
    pub fn call(&mut self, b: &mut Builder, name: &str, arguments: &[Value]) {
        self.call_symbol(b, &format!("gangplank_fc_{name}"), arguments, &[]);
    }

    /// Calls `gangplank_fc_NAME`, and gives its result.
    pub fn value(&mut self, b: &mut Builder, name: &str, arguments: &[Value]) -> Value {
        let call = self.call_symbol(b, &format!("gangplank_fc_{name}"), arguments, &[Type::I64]);
        b.result(call)
    }

    /// Calls a function that the module doesn't define.
    pub fn call_symbol(&mut self, b: &mut Builder, symbol: &str, arguments: &[Value], results: &[Type]) -> Op {
        if self.declared.insert(symbol.to_owned()) {
            let signature = Attr::Type(Type::function(b.types(arguments), results.into()));
            let function = NewOp::new(func::FUNC).attr("sym_name", Attr::string(symbol)).regions(1);
            self.define(b, function.attr("function_type", signature).attr("sym_visibility", Attr::string("private")));
        }
        b.insert(NewOp::new(func::CALL).attr("callee", Attr::symbol(&[symbol])).operands(arguments).results(results))
    }

    /// The address of `text` as a C string.
    pub fn text(&mut self, b: &mut Builder, text: &str) -> Value {
        if !self.texts.contains_key(text) {
            let symbol = format!("gangplank.text.{}", self.texts.len());
            self.define(b, constant(&symbol, text));
            self.texts.insert(text.to_owned(), symbol);
        }
        address_of(b, &self.texts[text])
    }

    /// Adds an op to the end of the module.
    pub fn define(&self, ir: &mut Ir, new: NewOp) -> Op {
        let end = Position::End(ir.body(self.module));
        Builder::new(ir, end, Loc::UNKNOWN).insert(new)
    }
}

/// A global that only this object sees, which holds `text` and a zero byte.
pub fn constant(symbol: &str, text: &str) -> NewOp {
    let (bytes, value) = (text.len() + 1, Attr::string(&format!("{text}\0")));
    fir::op("llvm.mlir.global")
        .attr("sym_name", Attr::string(symbol))
        .attr("global_type", Attr::Type(fir::ty(&format!("!llvm.array<{bytes} x i8>"))))
        .attr("linkage", Attr::Opaque("#llvm.linkage<internal>".into()))
        .attr("constant", Attr::Unit)
        .attr("value", value)
        .regions(1)
}

/// The address of a global of the `llvm` dialect, as an `i64`.
pub fn address_of(b: &mut Builder, symbol: &str) -> Value {
    let pointer = fir::op("llvm.mlir.addressof").attr("global_name", Attr::symbol(&[symbol]));
    let pointer = b.value(pointer.result(fir::ty("!llvm.ptr")));
    b.value(fir::op("llvm.ptrtoint").operands(&[pointer]).result(Type::I64))
}
