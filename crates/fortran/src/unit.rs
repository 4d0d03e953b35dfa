//! The FIR of one file, and what a program's files give each other.

use gangplank_frontend::dialects::{acc, func};
use gangplank_frontend::parse::parse_fir;
use gangplank_frontend::{Attr, Ir, Module, Op, PrintOptions, Source, Type, print};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::fir;

pub const GENERIC: PrintOptions = PrintOptions {
    generic: true,
    debug_info: true,
};

/// On an exported module: the options that its kernels are to be compiled with.
const OPTIONS: &str = "gangplank.options";

pub struct Unit {
    pub ir: Ir,
    pub module: Op,
    symbols: FxHashMap<String, Op>,
    routines: Vec<Op>,
    /// The symbols of its object that the linker takes from another file, each with that file's
    /// name.
    pub overridden: FxHashMap<String, String>,
}

pub fn read(name: &str, text: String) -> Result<Module, String> {
    let source = Source::new(name, text);
    parse_fir(&source).map_err(|error| error.render(&source))
}

impl Unit {
    pub fn new(Module { ir, root }: Module) -> Self {
        let named = |op| Some((ir.attr(op, "sym_name")?.as_str()?.to_owned(), op));
        let symbols = ir.children(root).filter_map(named).collect();
        let routines = ir
            .children(root)
            .filter(|&op| ir.kind(op) == acc::ROUTINE)
            .collect();
        Self {
            ir,
            module: root,
            symbols,
            routines,
            overridden: FxHashMap::default(),
        }
    }

    pub fn symbol(&self, name: &str) -> Option<Op> {
        self.symbols.get(name).copied()
    }

    pub fn global_types(&self) -> FxHashMap<String, Type> {
        let typed =
            |(name, &op): (&String, _)| Some((name.clone(), self.ir.attr(op, "type")?.as_type()?));
        self.symbols.iter().filter_map(typed).collect()
    }

    /// The options that were given to [`export`](Self::export).
    pub fn options(&self) -> Vec<String> {
        let words = fir::list(&self.ir, self.module, OPTIONS).iter();
        words.filter_map(Attr::as_str).map(str::to_owned).collect()
    }

    /// The `acc.routine` that is about a procedure.
    pub fn routine(&self, procedure: &str) -> Option<Op> {
        let is_about = |&op: &Op| fir::symbol(&self.ir, op, "func_name") == Some(procedure);
        self.routines.iter().copied().find(is_about)
    }

    fn definition(&self, name: &str) -> Option<Op> {
        self.symbol(name).filter(|&op| {
            self.ir.kind(op) == func::FUNC && self.ir.entry(self.ir.region(op, 0)).is_some()
        })
    }

    /// The file whose procedure of this name the linker prefers to the one here.
    fn overrider(&self, name: &str) -> Option<&str> {
        let external = name
            .strip_prefix("_QP")
            .into_iter()
            .flat_map(|plain| [format!("{plain}_"), plain.into()]);
        external
            .chain([name.into()])
            .find_map(|symbol| self.overridden.get(&symbol))
            .map(String::as_str)
    }

    /// The text of all that linking needs: `regions`, and the procedures that other files' regions
    /// may call. `do concurrent` may call any that is pure.
    pub fn export(
        &mut self,
        regions: impl IntoIterator<Item = Op>,
        options: &[String],
    ) -> Option<String> {
        let ir = &self.ir;
        let is_for_device = |&op: &Op| {
            let has = |name| ir.attr(op, name).is_some();
            self.definition(fir::text(ir, op, "sym_name")).is_some()
                && (is_pure(ir, op) || has("acc.routine_info") || has("omp.declare_target"))
        };
        let procedures = ir.children(self.module).filter(is_for_device);
        let roots: Vec<Op> = procedures.chain(regions).collect();
        // Device code finds the default values of components by name.
        let is_default = |&op: &Op| fir::text(ir, op, "sym_name").contains(fir::DEFAULT_VALUE);
        let defaults = ir.children(self.module).filter(is_default);
        let all =
            self.with_dependencies(roots.iter().chain(&self.routines).copied().chain(defaults));
        for &op in &all {
            publish_if_saved(&mut self.ir, op);
        }
        if roots.is_empty() {
            return None;
        }
        let mut kept = self.ir.clone();
        for op in self.ir.children(self.module).filter(|op| !all.contains(op)) {
            kept.erase(op);
        }
        let options = options.iter().map(|word| Attr::string(word)).collect();
        kept.set_attr(self.module, OPTIONS, Attr::Array(options));
        Some(print(&kept, self.module, &GENERIC))
    }

    /// `roots`, and every symbol that they refer to in turn.
    pub fn with_dependencies(&self, roots: impl IntoIterator<Item = Op>) -> IndexSet<Op> {
        self.reachable(roots, |_, _| {})
    }

    /// The same, with the symbols that `add_implied` adds to a list for each op on the way.
    pub fn reachable(
        &self,
        roots: impl IntoIterator<Item = Op>,
        mut add_implied: impl FnMut(Op, &mut Vec<Op>),
    ) -> IndexSet<Op> {
        fn references<'a>(attr: &'a Attr, found: &mut Vec<&'a str>) {
            match attr {
                Attr::Symbol(path) => found.extend(path.last().map(|name| &**name)),
                Attr::Array(items) => items.iter().for_each(|item| references(item, found)),
                Attr::Dictionary(fields) => {
                    fields.iter().for_each(|field| references(&field.1, found))
                }
                _ => {}
            }
        }
        let mut all: IndexSet<Op> = roots.into_iter().collect();
        let mut next = 0;
        while let Some(&op) = all.get_index(next) {
            let mut names = Vec::new();
            let mut implied = Vec::new();
            for inner in self.ir.collect(op, |_| true).into_iter().chain([op]) {
                for (_, attr) in self.ir.attrs(inner) {
                    references(attr, &mut names);
                }
                add_implied(inner, &mut implied);
            }
            all.extend(implied);
            all.extend(names.into_iter().filter_map(|name| self.symbol(name)));
            next += 1;
        }
        all
    }
}

pub fn is_pure(ir: &Ir, function: Op) -> bool {
    let Some(Attr::Opaque(text)) = ir.attr(function, "fir.proc_attrs") else {
        return false;
    };
    text.contains("pure") || text.contains("elemental")
}

/// Lets the launcher in another object name a procedure's saved variable, whose mangled name is
/// unique in a program.
fn publish_if_saved(ir: &mut Ir, op: Op) {
    let text = |name| fir::text(ir, op, name);
    let is_variable = ["_QF", "_QM"]
        .iter()
        .any(|prefix| text("sym_name").starts_with(prefix));
    let is_saved =
        is_variable && text("linkName") == "internal" && ir.attr(op, "constant").is_none();
    if is_saved {
        ir.remove_attr(op, "linkName");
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
        std::iter::once(caller)
            .chain(0..self.0.len())
            .filter(|&unit| self.0[unit].overrider(name).is_none())
            .find_map(|unit| Some((unit, self.0[unit].definition(name)?)))
    }

    /// The file that the linker takes a procedure from, if it passes over another.
    pub fn overrider(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find_map(|unit| unit.overrider(name))
    }
}
