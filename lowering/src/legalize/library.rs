//! The device library: routines in MLIR. A pass that calls one only declares it in its
//! `gpu.module`, and `link-library` supplies the body.
//!
//! A routine is written once for all float formats, against the aliases that each file of
//! `library/formats` defines. The two intrinsics that `library/common.mlir` describes are expanded
//! here.

use std::sync::{Arc, LazyLock, OnceLock};

use gangplank_frontend::dialects::{builtin, func, gpu};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{
    Attr, Builder, Ir, Loc, Module, NewOp, Op, OpKind, ParseOptions, Position, Source, Type, Value,
    Values, layout, parse,
};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::bits::Bits;
use super::rewrite::expand_ops;
use crate::transforms::inline::inline_calls;

macro_rules! text {
    ($name:literal) => {
        include_str!(concat!("../../library/", $name, ".mlir"))
    };
}

macro_rules! texts {
    ($($name:literal),*) => { [$(text!($name)),*] };
}

/// Each with its name and its aliases, in the order of [`FloatKind`].
const FORMATS: [(FloatKind, &str, &str); 4] = [
    (FloatKind::F16, "f16", text!("formats/f16")),
    (FloatKind::BF16, "bf16", text!("formats/bf16")),
    (FloatKind::F32, "f32", text!("formats/f32")),
    (FloatKind::F64, "f64", text!("formats/f64")),
];
const FILES: &[&str] = &texts!(
    "common",
    "exp",
    "log",
    "single",
    "pow",
    "trig",
    "arc",
    "erf",
    "divide",
    "divide_double",
    "soft_round",
    "soft_arith",
    "soft_divide",
    "soft_sqrt",
    "soft_single",
    "soft_series",
    "soft_convert",
    "half",
    "int64"
);

/// Every routine by name. Finding one takes no parsing, so only the files in use are parsed.
static INDEX: LazyLock<FxHashMap<&str, Entry>> = LazyLock::new(|| {
    let mut index = FxHashMap::default();
    for (file, text) in FILES.iter().enumerate() {
        for routine in text.split("func.func private @").skip(1) {
            let (name, rest) = routine.split_once('(').expect("a routine has parameters");
            let (parameters, _) = rest.split_once(')').expect("its parameters end");
            let takes_floats = parameters.contains("!float");
            index.insert(name, Entry { file, takes_floats });
        }
    }
    index
});

struct Entry {
    /// The position in [`FILES`].
    file: usize,
    takes_floats: bool,
}

/// The routine that implements a `math` op, if there is one: it has the op's name and takes
/// `!float`s. Those such as `@sqrt` that take `!bits` are for targets that lack the type.
/// One whose name ends in `_single` is preferred at `f32`.
pub(super) fn routine_for(kind: OpKind, ty: Type) -> Option<&'static str> {
    let name = kind.name().strip_prefix("math.")?;
    let find = |name: &str| {
        let (&name, entry) = INDEX.get_key_value(name)?;
        entry.takes_floats.then_some(name)
    };
    if ty == Type::F32
        && let Some(single) = find(&format!("{name}_single"))
    {
        return Some(single);
    }
    find(name)
}

/// Calls a routine, as it is for the float type `format`.
pub(super) fn call(b: &mut Builder, name: &str, format: Type, arguments: &[Value]) -> Values {
    let format = format.as_float().expect("a format is a float type");
    let routine = Routine::find(name, format);
    let block = match b.position {
        Position::Before(op) => b.parent_block(op).expect("the builder is in a block"),
        Position::End(block) => block,
    };
    let owner = b.block_owner(block).expect("the block is in an op");
    let module = b
        .self_and_ancestors(owner)
        .find(|&op| b.kind(op) == gpu::MODULE);
    let loc = b.loc;
    routine.declare(b, module.expect("the passes run on a `gpu.module`"), loc);
    let new = NewOp::new(func::CALL)
        .operands(arguments)
        .attr("callee", Attr::Symbol([routine.symbol.clone()].into()));
    let op = b.insert(new.results(&routine.ir.function_type(routine.function).results));
    b.results(op).collect()
}

/// A function of the library, for one format.
pub(crate) struct Routine {
    /// The file that it was parsed from.
    ir: Arc<Ir>,
    function: Op,
    format: FloatKind,
    /// Its name once it is linked.
    pub symbol: Arc<str>,
    /// The names of those that it calls, as the library spells them.
    callees: Vec<Arc<str>>,
}

/// The routines of one file, by name.
type File = FxHashMap<String, Routine>;

/// Declaring a function and calling it take about this many instructions.
const MAX_INLINED_OPS: usize = 12;

impl Routine {
    /// The routine that a declaration of this name stands for.
    pub fn of_symbol(symbol: &str) -> Option<&'static Self> {
        let (name, format) = symbol.strip_prefix("gangplank.")?.split_once('.')?;
        let &(format, ..) = FORMATS.iter().find(|it| it.1 == format)?;
        INDEX.contains_key(name).then(|| Self::find(name, format))
    }

    fn find(name: &str, format: FloatKind) -> &'static Self {
        static PARSED: [[OnceLock<File>; FORMATS.len()]; FILES.len()] =
            [const { [const { OnceLock::new() }; _] }; _];
        let file = INDEX[name].file;
        &PARSED[file][format as usize].get_or_init(|| parse_file(FILES[file], format))[name]
    }

    fn is_in(&self, ir: &Ir, module: Op) -> bool {
        let is_this = |op| ir.symbol_name(op) == Some(&self.symbol);
        ir.children(module).any(is_this)
    }

    fn declare(&self, ir: &mut Ir, module: Op, loc: Loc) {
        if self.is_in(ir, module) {
            return;
        }
        let declaration = NewOp::new(func::FUNC).attrs(self.ir.attrs(self.function));
        let declaration = ir.create(declaration.regions(1), loc);
        ir.place(declaration, Position::End(ir.body(module)));
    }

    /// A `gpu.module` to compile the routine in. That is its first op, and has the smallest of its
    /// callees inlined. The others are declared.
    pub fn alone(&self) -> (Module, Op) {
        let mut ir = Ir::default();
        let root = ir.create(NewOp::new(builtin::MODULE).regions(1), Loc::UNKNOWN);
        let end = Position::End(ir.add_block(ir.region(root, 0), &[]));
        let module = NewOp::new(gpu::MODULE).attr("sym_name", Attr::string("library"));
        let module = Builder::new(&mut ir, end, Loc::UNKNOWN).insert(module.regions(1));
        ir.add_block(ir.region(module, 0), &[]);
        layout::set_index_bits(&mut ir, module, 32);

        let mut defined = Vec::new();
        self.define(&mut ir, module, &mut defined);
        inline_calls(&mut ir, defined[0], &mut SymbolTable::default())
            .expect("no routine is recursive");
        for &inlined in &defined[1..] {
            ir.erase(inlined);
        }
        (Module { ir, root }, module)
    }

    /// Appends the routine to `module` and to `defined`, and then the callees that are to be
    /// inlined.
    fn define(&self, ir: &mut Ir, module: Op, defined: &mut Vec<Op>) {
        let copy = ir.import_at(&self.ir, self.function, Loc::UNKNOWN);
        ir.place(copy, Position::End(ir.body(module)));
        defined.push(copy);
        for name in &self.callees {
            let callee = Self::find(name, self.format);
            let ops = callee.ir.collect(callee.function, |_| true);
            if ops.len() > MAX_INLINED_OPS {
                callee.declare(ir, module, Loc::UNKNOWN);
            } else if !callee.is_in(ir, module) {
                callee.define(ir, module, defined);
            }
        }
    }
}

fn parse_file(text: &str, format: FloatKind) -> File {
    let (_, suffix, aliases) = FORMATS[format as usize];
    let source = Source::new("library", [aliases, text].concat());
    let Module { mut ir, root } = parse(&source, &ParseOptions::default())
        .unwrap_or_else(|error| panic!("{}", error.render(&source)));
    expand_ops(&mut ir, root, &mut |b, op| Ok(intrinsic(b, op)))
        .expect("expanding an intrinsic cannot fail");
    let linked = |name: &str| Arc::from(format!("gangplank.{name}.{suffix}"));
    let mut functions = Vec::new();
    for function in ir.children(root).collect::<Vec<_>>() {
        let mut callees = Vec::new();
        for call in ir.collect(function, |op| ir.kind(op) == func::CALL) {
            let callee = callee(&ir, call).expect("a call has a callee");
            ir.set_attr(call, "callee", Attr::Symbol([linked(&callee)].into()));
            callees.push(callee);
        }
        let name = ir
            .symbol_name(function)
            .expect("a function has a name")
            .to_owned();
        let symbol = linked(&name);
        ir.set_attr(function, "sym_name", Attr::String(Arc::clone(&symbol)));
        functions.push((name, symbol, function, callees));
    }
    let ir = Arc::new(ir);
    let routine = |(name, symbol, function, callees)| {
        let routine = Routine {
            ir: ir.clone(),
            function,
            format,
            symbol,
            callees,
        };
        (name, routine)
    };
    functions.into_iter().map(routine).collect()
}

fn callee(ir: &Ir, call: Op) -> Option<Arc<str>> {
    Some(ir.attr(call, "callee")?.as_symbol()?[0].clone())
}

/// Expands a call of one of the functions that the library leaves undefined.
fn intrinsic(b: &mut Builder, op: Op) -> Option<Values> {
    let callee = callee(b, op)?;
    let argument = b.operand(op, 0);
    let ty = b.ty(b.result(op));
    Some(match &*callee {
        "resize" => smallvec![b.resize(argument, ty, false)],
        "lookup" => {
            let table = b.attr(op, "table")?.as_dense_array()?.to_vec();
            let count = b.results(op).len();
            lookup(b, &table, ty, argument, count)
        }
        _ => return None,
    })
}

fn lookup(b: &mut Builder, table: &[i64], ty: Type, index: Value, count: usize) -> Values {
    let entries: Values = table.iter().map(|&entry| b.int(entry, ty)).collect();
    let mut found = Values::from(&entries[..count]);
    for (number, row) in (0..).zip(entries.windows(count)).skip(1) {
        let here = b.cmpi_int(IntPredicate::Eq, index, number);
        for (found, &entry) in found.iter_mut().zip(row) {
            *found = b.select(here, entry, *found);
        }
    }
    found
}
