//! The FIR of one file, and what a program's files give each other.

use gangplank_frontend::dialects::{acc, builtin, func};
use gangplank_frontend::{Attr, Ir, Module, Op, ParseOptions, PrintOptions, Source, Type, parse, print};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::device::DEFAULT_VALUE;
use crate::fir;

pub const GENERIC: PrintOptions = PrintOptions { generic: true, debug_info: true };

pub struct Unit {
    pub ir: Ir,
    pub module: Op,
    symbols: FxHashMap<String, Op>,
    routines: Vec<Op>,
}

/// flang's output is not verified, since its types and maps follow rules of their own.
pub fn read(name: &str, text: String) -> Result<Module, String> {
    let source = Source::new(name, text);
    parse(&source, &ParseOptions { allow_unregistered: true, range: None }).map_err(|error| error.render(&source))
}

impl Unit {
    pub fn new(Module { ir, root }: Module) -> Self {
        let named = |op| Some((fir::attr(&ir, op, "sym_name")?.as_str()?.to_owned(), op));
        let symbols = ir.children(root).filter_map(named).collect();
        let routines = ir.children(root).filter(|&op| ir.kind(op) == acc::ROUTINE).collect();
        Self { ir, module: root, symbols, routines }
    }

    pub fn symbol(&self, name: &str) -> Option<Op> {
        self.symbols.get(name).copied()
    }

    pub fn global_types(&self) -> FxHashMap<String, Type> {
        let typed = |(name, &op): (&String, _)| Some((name.clone(), fir::attr(&self.ir, op, "type")?.as_type()?));
        self.symbols.iter().filter_map(typed).collect()
    }

    /// The `acc.routine` that is about a procedure.
    pub fn routine(&self, procedure: &str) -> Option<Op> {
        self.routines.iter().copied().find(|&op| fir::symbol(&self.ir, op, "func_name") == Some(procedure))
    }

    fn definition(&self, name: &str) -> Option<Op> {
        self.symbol(name).filter(|&op| self.ir.kind(op) == func::FUNC && self.ir.entry(self.ir.region(op, 0)).is_some())
    }

    /// The text of all that linking needs: `regions`, and the procedures that other files' regions may call.
    /// `do concurrent` may call any that is pure.
    pub fn export(&mut self, regions: impl IntoIterator<Item = Op>) -> Option<String> {
        let ir = &self.ir;
        let is_for_device = |op| {
            let is_pure = matches!(ir.attr(op, "fir.proc_attrs"), Some(Attr::Opaque(text)) if text.contains("pure") || text.contains("elemental"));
            is_pure || ir.attr(op, "acc.routine_info").or(ir.attr(op, "omp.declare_target")).is_some()
        };
        let defined =
            ir.children(self.module).filter(|&op| ir.symbol_name(op).and_then(|name| self.definition(name)).is_some());
        let roots: Vec<Op> = defined.filter(|&op| is_for_device(op)).chain(regions).collect();
        // Device code finds these by name.
        let defaults = self.symbols.iter().filter(|symbol| symbol.0.contains(DEFAULT_VALUE)).map(|symbol| symbol.1);
        let all = self.with_dependencies(roots.iter().chain(&self.routines).chain(defaults).copied());
        all.iter().for_each(|&op| publish_if_saved(&mut self.ir, op));
        let ir = &self.ir;
        (!roots.is_empty()).then(|| {
            let mut kept = ir.clone();
            ir.children(self.module).filter(|op| !all.contains(op)).for_each(|op| kept.erase(op));
            print(&kept, self.module, &GENERIC)
        })
    }

    /// `roots`, and every symbol that they refer to in turn.
    pub fn with_dependencies(&self, roots: impl IntoIterator<Item = Op>) -> IndexSet<Op> {
        fn references<'a>(attr: &'a Attr, found: &mut Vec<&'a str>) {
            match attr {
                Attr::Symbol(path) => found.extend(path.last().map(|name| &**name)),
                Attr::Array(items) => items.iter().for_each(|item| references(item, found)),
                Attr::Dictionary(fields) => fields.iter().for_each(|field| references(&field.1, found)),
                _ => {}
            }
        }
        let (mut all, mut next): (IndexSet<Op>, _) = (roots.into_iter().collect(), 0);
        while let Some(&op) = all.get_index(next) {
            let mut names = Vec::new();
            for inner in self.ir.collect(op, |_| true).into_iter().chain([op]) {
                self.ir.attrs(inner).iter().for_each(|attr| references(&attr.1, &mut names));
            }
            all.extend(names.into_iter().filter_map(|name| self.symbol(name)));
            next += 1;
        }
        all
    }
}

/// Lets the launcher in another object name a procedure's saved variable, whose mangled name is unique in a program.
fn publish_if_saved(ir: &mut Ir, op: Op) {
    let text = |name| fir::attr(ir, op, name).and_then(Attr::as_str).unwrap_or_default();
    let is_variable = ["_QF", "_QM"].iter().any(|prefix| text("sym_name").starts_with(prefix));
    let is_saved = is_variable && text("linkName") == "internal" && fir::attr(ir, op, "constant").is_none();
    if let Some(Attr::Dictionary(fields)) = ir.attr(op, builtin::PROPERTIES).filter(|_| is_saved) {
        let kept = fields.iter().filter(|(name, _)| *name != "linkName").cloned().collect();
        ir.set_attr(op, builtin::PROPERTIES, Attr::Dictionary(kept));
    }
}

/// The files whose procedures a region can call.
pub struct Units<'a>(pub &'a [Unit]);

impl<'a> Units<'a> {
    pub fn get(&self, number: usize) -> &'a Unit {
        &self.0[number]
    }

    /// The procedure that unit number `caller` means by `name`, and the unit that it is in.
    pub fn definition(&self, caller: usize, name: &str) -> Option<(usize, Op)> {
        std::iter::once(caller).chain(0..self.0.len()).find_map(|unit| Some((unit, self.0[unit].definition(name)?)))
    }
}
