//! The regions of one object, compiled together: one bundle, and a launcher for each.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{func, gangplank};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Module, Op, Position, Result, Source, verify};
use gangplank_lowering::directives::verdicts;
use rustc_hash::FxHashMap;

use crate::calls::Calls;
use crate::check;
use crate::fir::{self, Sources};
use crate::host::ParallelLoop;
use crate::launcher::{Globals, Lowering};
use crate::region::{Region, launcher_symbol};
use crate::unit::Units;

/// Regions that have been translated.
#[derive(Default)]
pub struct Kernels {
    module: Option<Module>,
    symbols: SymbolTable,
    launchers: Vec<Launcher>,
}

struct Launcher {
    function: Op,
    /// The symbol of its region.
    region: String,
    site: String,
}

/// Regions whose offloads have been outlined, and are ready for the bundler.
pub struct Outlined {
    pub module: Module,
    pub source: Source,
    launchers: Vec<Launcher>,
    pub remarks: Vec<Remark>,
    /// Whether they are for the checker instead.
    pub is_checked: bool,
}

impl Kernels {
    /// `translated` is what [`translate`](crate::device::translate) made of `region`.
    pub fn add(&mut self, region: &Region, units: &Units, translated: &Module) {
        let Module { ir, root } = self.module.get_or_insert_with(|| {
            let mut empty = translated.clone();
            empty.ir.clear_block(empty.ir.body(empty.root));
            empty
                .ir
                .set_attr(empty.root, gangplank::SECTIONS, Attr::Unit);
            empty
        });
        for op in translated.ir.children(translated.root) {
            let is_declaration = translated.ir.kind(op) == func::FUNC
                && translated.ir.entry(translated.ir.region(op, 0)).is_none();
            if !is_declaration
                || ir
                    .children(*root)
                    .all(|known| ir.symbol_name(known) != translated.ir.symbol_name(op))
            {
                let copy = ir.import(&translated.ir, op);
                ir.place(copy, Position::End(ir.body(*root)));
            }
        }
        let fir = &units.get(region.unit).ir;
        let function = ir
            .last_op(ir.body(*root))
            .expect("the function comes after its declarations");
        self.symbols
            .name_uniquely(ir, *root, function, &region.name);
        ir.set_attr(function, verdicts::LIST, Attr::Array([].into()));
        self.launchers.push(Launcher {
            function,
            region: region.symbol.clone(),
            site: fir::site(fir, fir.loc(region.construct)),
        });
    }

    /// `None` if there are no regions.
    pub fn outline(self, sources: &Sources, is_checked: bool) -> Result<Option<Outlined>> {
        let Some(mut module) = self.module else {
            return Ok(None);
        };
        if cfg!(debug_assertions) {
            verify(&module.ir, module.root)?;
        }
        let remarks = if is_checked {
            check::outline(&mut module)?
        } else {
            gangplank_driver::outline_directives(&mut module)?
        };
        Ok(Some(Outlined {
            module,
            source: sources.joined(),
            launchers: self.launchers,
            remarks,
            is_checked,
        }))
    }
}

impl Outlined {
    /// What the passes have found that the host's threads can share, by the symbol of each region.
    pub(crate) fn parallel_loops(&self, sources: &Sources) -> Vec<(String, Vec<ParallelLoop>)> {
        let locate = |(loc, verdict)| ParallelLoop {
            place: sources.place(loc),
            verdict,
        };
        let of_region = |launcher: &Launcher| {
            let found = verdicts::read(&self.module.ir, launcher.function).into_iter();
            (launcher.region.clone(), found.map(locate).collect())
        };
        self.launchers.iter().map(of_region).collect()
    }

    /// Defines the launchers in the module of `calls`, in place of any declarations of them.
    pub fn embed(
        &self,
        ir: &mut Ir,
        module: Op,
        calls: &mut Calls,
        globals: &mut Globals,
    ) -> Result<()> {
        let core = &self.module.ir;
        let named = |op| {
            Some((
                core.symbol_name(op)?.to_owned(),
                core.attr(op, gangplank::OFFLOAD)?.as_str()?.to_owned(),
            ))
        };
        let offloads = core.children(self.module.root).filter_map(named).collect();
        let mut declarations: FxHashMap<String, Op> = ir
            .children(module)
            .filter_map(|op| Some((ir.symbol_name(op)?.to_owned(), op)))
            .collect();
        let mut lowering = Lowering {
            calls,
            globals,
            offloads: &offloads,
        };
        for Launcher {
            function,
            region,
            site,
        } in &self.launchers
        {
            let symbol = &launcher_symbol(region);
            let function = ir.import(core, *function);
            ir.place(function, Position::End(ir.body(module)));
            ir.remove_attr(function, verdicts::LIST);
            ir.set_attr(function, "sym_name", Attr::string(symbol));
            // It is little but calls of the runtime, on which LLVM's passes would be wasted.
            let unoptimized = ["noinline", "optnone"].map(Attr::string);
            ir.set_attr(function, "passthrough", Attr::Array(unoptimized.into()));
            if let Some(declaration) = declarations.remove(symbol) {
                ir.erase(declaration);
                ir.set_attr(
                    function,
                    "llvm.linkage",
                    Attr::Opaque("#llvm.linkage<internal>".into()),
                );
            }
            lowering.lower(ir, function, site)?;
        }
        if self.is_checked {
            check::divert_launchers(ir, module);
        }
        Ok(())
    }
}
