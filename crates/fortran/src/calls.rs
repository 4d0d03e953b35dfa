//! How compiled code calls the runtime's [entry points](gangplank_abi::entry). Every parameter and
//! result is an `i64`.

use gangplank_abi::entry::{Entry, Word};
use gangplank_frontend::dialects::{func, llvm};
use gangplank_frontend::{Attr, Builder, Ir, Loc, NewOp, Op, Position, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fir::{self, build};

/// Declares what the calls in one module need, once.
pub struct Calls {
    module: Op,
    declared: FxHashSet<String>,
    /// The global that holds each string.
    texts: FxHashMap<String, String>,
}

impl Calls {
    pub fn new(ir: &Ir, module: Op) -> Self {
        let names = ir.children(module).filter_map(|op| ir.symbol_name(op));
        Self {
            module,
            declared: names.map(str::to_owned).collect(),
            texts: FxHashMap::default(),
        }
    }

    pub fn call<const N: usize>(
        &mut self,
        b: &mut Builder,
        entry: Entry<N>,
        arguments: [Value; N],
    ) {
        self.call_symbol(b, entry.symbol, &arguments, &[]);
    }

    pub fn value<const N: usize>(
        &mut self,
        b: &mut Builder,
        entry: Entry<N, Word>,
        arguments: [Value; N],
    ) -> Value {
        let call = self.call_symbol(b, entry.symbol, &arguments, &[Type::I64]);
        b.result(call)
    }

    /// Calls a function that the module doesn't define.
    pub fn call_symbol(
        &mut self,
        b: &mut Builder,
        symbol: &str,
        arguments: &[Value],
        results: &[Type],
    ) -> Op {
        if self.declared.insert(symbol.to_owned()) {
            let function = build::function(symbol, b.types(arguments), results.into());
            self.define(b, function.attr("sym_visibility", Attr::string("private")));
        }
        let call = NewOp::new(func::CALL).attr("callee", Attr::symbol(&[symbol]));
        b.insert(call.operands(arguments).results(results))
    }

    /// The address of `text` as a C string.
    pub fn text(&mut self, b: &mut Builder, text: &str) -> Value {
        if !self.texts.contains_key(text) {
            let symbol = format!("gangplank.text.{}", self.texts.len());
            self.define(b, constant(&symbol, text, "internal"));
            self.texts.insert(text.to_owned(), symbol);
        }
        address_of(b, &self.texts[text])
    }

    /// Defines a function that only gives `value`.
    pub fn define_constant_function(&self, ir: &mut Ir, symbol: &str, value: i64) {
        let function = self.define(ir, build::function(symbol, Vec::new(), vec![Type::I64]));
        let body = ir.add_block(ir.region(function, 0), &[]);
        let mut b = Builder::new(ir, Position::End(body), Loc::UNKNOWN);
        let value = b.int(value, Type::I64);
        b.statement(func::RETURN, &[value]);
    }

    /// Adds an op to the end of the module.
    pub fn define(&self, ir: &mut Ir, new: NewOp) -> Op {
        let end = Position::End(ir.body(self.module));
        Builder::new(ir, end, Loc::UNKNOWN).insert(new)
    }
}

/// A global that holds `text` and a zero byte.
pub fn constant(symbol: &str, text: &str, linkage: &str) -> NewOp {
    let ty = fir::ty(&format!("!llvm.array<{} x i8>", text.len() + 1));
    global(symbol, ty, linkage)
        .attr("constant", Attr::Unit)
        .attr("value", Attr::string(&format!("{text}\0")))
}

/// A global of the `llvm` dialect.
pub fn global(symbol: &str, ty: Type, linkage: &str) -> NewOp {
    NewOp::new(llvm::GLOBAL)
        .attr("sym_name", Attr::string(symbol))
        .attr("global_type", Attr::Type(ty))
        .attr("linkage", build::linkage(linkage))
        .regions(1)
}

/// The address of a global of the `llvm` dialect, as an `i64`.
pub fn address_of(b: &mut Builder, symbol: &str) -> Value {
    let pointer = NewOp::new(llvm::ADDRESSOF).attr("global_name", Attr::symbol(&[symbol]));
    let pointer = b.value(pointer.result(fir::ty("!llvm.ptr")));
    b.op(llvm::PTRTOINT, &[pointer], Type::I64)
}
