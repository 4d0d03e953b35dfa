//! The regions of one object, compiled together: one bundle, and a launcher for each.

use std::fmt::Write;

use gangplank_abi::Target;
use gangplank_frontend::dialects::{func, gangplank};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Module, Op, Position, Result, Type, verify};
use gangplank_lowering::manager::{RunOptions, Trace};
use gangplank_lowering::pipeline;
use gangplank_lowering::schedule::window;
use rustc_hash::FxHashMap;

use crate::calls::{self, Calls};
use crate::fir::{self, Sources};
use crate::launcher::{Globals, Lowering};
use crate::region::{Region, launcher_symbol};
use crate::translate::Translator;
use crate::unit::Units;

const BUNDLE: &str = "gangplank.bundle";

/// Regions that have been translated.
#[derive(Default)]
pub struct Kernels {
    module: Option<Module>,
    symbols: SymbolTable,
    launchers: Vec<Launcher>,
}

struct Launcher {
    function: Op,
    symbol: String,
    site: String,
}

pub struct Compiled {
    module: Module,
    launchers: Vec<Launcher>,
    bundle: Vec<u8>,
    pub notes: Vec<String>,
}

impl Kernels {
    /// `translated` is what [`translate`](crate::device::translate) made of `region`.
    pub fn add(&mut self, region: &Region, units: &Units, translated: Module) {
        let Module { ir, root } = self.module.get_or_insert_with(|| {
            let mut empty = translated.clone();
            empty.ir.clear_block(empty.ir.body(empty.root));
            empty
        });
        for op in translated.ir.children(translated.root) {
            let is_declaration =
                translated.ir.kind(op) == func::FUNC && translated.ir.entry(translated.ir.region(op, 0)).is_none();
            if !is_declaration || ir.children(*root).all(|known| ir.symbol_name(known) != translated.ir.symbol_name(op))
            {
                let copy = ir.import(&translated.ir, op);
                ir.place(copy, Position::End(ir.body(*root)));
            }
        }
        let fir = &units.get(region.unit).ir;
        let function = ir.last_op(ir.body(*root)).expect("the function comes after its declarations");
        self.symbols.name_uniquely(ir, *root, function, &region.name);
        self.launchers.push(Launcher {
            function,
            symbol: launcher_symbol(fir.symbol_name(region.function).unwrap_or_default()),
            site: fir::site(fir, fir.loc(region.construct)),
        });
    }

    /// `None` if there are no regions.
    pub fn compile(self, translator: &Translator, sources: &Sources) -> Result<Option<Compiled>> {
        let Some(mut module) = self.module else { return Ok(None) };
        if cfg!(debug_assertions) {
            verify(&module.ir, module.root)?;
        }
        let (any_target, mut trace, source) = (Target::vulkan_1_1(), Trace::default(), sources.joined());
        let options = RunOptions { verify: cfg!(debug_assertions), ..RunOptions::new(&any_target) };
        pipeline::directives(false).pass(&window::PASS).then(pipeline::outline()).run_on(
            &mut module.ir,
            module.root,
            &options,
            &mut trace,
        )?;
        let mut remarks = if translator.wants_remarks { trace.remarks } else { Vec::new() };
        remarks.sort_by(|a, b| (a.loc, &a.message).cmp(&(b.loc, &b.message)));
        remarks.dedup();
        let remarks =
            remarks.iter().map(|remark| format!("{}: remark: {}", source.describe(remark.loc), remark.message));
        let (bundle, notes) = (translator.bundle)(&source, module.clone())?;
        Ok(Some(Compiled { module, launchers: self.launchers, bundle, notes: remarks.chain(notes).collect() }))
    }
}

impl Compiled {
    /// Defines the bundle and the launchers in the module of `calls`, in place of any declarations of them.
    pub fn embed(&self, ir: &mut Ir, module: Op, calls: &mut Calls, globals: &mut Globals) -> Result<()> {
        let core = &self.module.ir;
        let digits = self.bundle.iter().fold(String::new(), |mut digits, byte| {
            write!(digits, "{byte:02X}").expect("a string takes any text");
            digits
        });
        let bytes = Attr::Verbatim(
            format!("dense<\"0x{digits}\">").into(),
            Type::tensor(&[Some(self.bundle.len() as i64)], Type::I8),
        );
        calls.define(ir, calls::global(BUNDLE, self.bundle.len(), bytes));

        let named =
            |op| Some((core.symbol_name(op)?.to_owned(), core.attr(op, gangplank::OFFLOAD)?.as_str()?.to_owned()));
        let offloads = core.children(self.module.root).filter_map(named).collect();
        let mut declarations: FxHashMap<String, Op> =
            ir.children(module).filter_map(|op| Some((ir.symbol_name(op)?.to_owned(), op))).collect();
        let mut lowering = Lowering { calls, globals, bundle: (BUNDLE, self.bundle.len()), offloads: &offloads };
        for Launcher { function, symbol, site } in &self.launchers {
            let function = ir.import(core, *function);
            ir.place(function, Position::End(ir.body(module)));
            ir.set_attr(function, "sym_name", Attr::string(symbol));
            if let Some(declaration) = declarations.remove(symbol) {
                ir.erase(declaration);
                ir.set_attr(function, "llvm.linkage", Attr::Opaque("#llvm.linkage<internal>".into()));
            }
            lowering.lower(ir, function, site)?;
        }
        Ok(())
    }
}
