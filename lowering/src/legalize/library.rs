//! The device library: routines in MLIR, linked into a `gpu.module` when a pass first calls them.
//!
//! A routine is written once for all float formats, against the aliases that each file of
//! `library/formats` defines. The two intrinsics that `library/common.mlir` describes are expanded
//! here.

use std::sync::{Arc, LazyLock, OnceLock};

use gangplank_frontend::dialects::{func, gpu};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{
    Attr, Builder, Ir, Loc, Module, NewOp, Op, OpKind, ParseOptions, Position, Source, Type, Value,
    Values, parse,
};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::bits::Bits;
use super::rewrite::expand_ops;

macro_rules! texts {
    ($($name:literal),*) => { [$(include_str!(concat!("../../library/", $name, ".mlir"))),*] };
}

/// In the order of [`FloatKind`].
const FORMATS: [&str; 4] = texts!("formats/f16", "formats/bf16", "formats/f32", "formats/f64");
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
    routine.link(b, module.expect("the passes run on a `gpu.module`"), loc);
    let new = NewOp::new(func::CALL)
        .operands(arguments)
        .attr("callee", Attr::Symbol([routine.symbol.clone()].into()));
    let op = b.insert(new.results(&routine.ir.function_type(routine.function).results));
    b.results(op).collect()
}

/// A function of the library, for one format.
struct Routine {
    /// The file that it was parsed from.
    ir: Arc<Ir>,
    function: Op,
    format: FloatKind,
    /// Its name once it is linked.
    symbol: Arc<str>,
    /// The names of those that it calls, as the library spells them.
    callees: Vec<Arc<str>>,
}

/// The routines of one file, by name.
type File = FxHashMap<String, Routine>;

impl Routine {
    fn find(name: &str, format: FloatKind) -> &'static Self {
        static PARSED: [[OnceLock<File>; FORMATS.len()]; FILES.len()] =
            [const { [const { OnceLock::new() }; _] }; _];
        let file = INDEX[name].file;
        &PARSED[file][format as usize].get_or_init(|| parse_file(FILES[file], format))[name]
    }

    /// Appends the routine and those that it calls to `module`, unless they are there.
    fn link(&self, ir: &mut Ir, module: Op, loc: Loc) {
        let is_this = |op| ir.symbol_name(op) == Some(&self.symbol);
        if ir.children(module).any(is_this) {
            return;
        }
        let copy = ir.import(&self.ir, self.function);
        ir.place(copy, Position::End(ir.body(module)));
        ir.set_attr(copy, "sym_name", Attr::String(self.symbol.clone()));
        // Offsets into the library's text would mean nothing in the user's.
        for op in ir.collect(copy, |_| true).into_iter().chain([copy]) {
            ir.set_loc(op, loc);
        }
        for callee in &self.callees {
            Self::find(callee, self.format).link(ir, module, loc);
        }
    }
}

fn parse_file(text: &str, format: FloatKind) -> File {
    let source = Source::new("library", [FORMATS[format as usize], text].concat());
    let Module { mut ir, root } = parse(&source, &ParseOptions::default())
        .unwrap_or_else(|error| panic!("{}", error.render(&source)));
    expand_ops(&mut ir, root, &mut |b, op| Ok(intrinsic(b, op)))
        .expect("expanding an intrinsic cannot fail");
    let linked = |name: &str| Arc::from(format!("gangplank.{name}.{format:?}").to_lowercase());
    let mut functions = Vec::new();
    for function in ir.children(root).collect::<Vec<_>>() {
        let mut callees = Vec::new();
        for call in ir.collect(function, |op| ir.kind(op) == func::CALL) {
            let callee = callee(&ir, call).expect("a call has a callee");
            ir.set_attr(call, "callee", Attr::Symbol([linked(&callee)].into()));
            callees.push(callee);
        }
        functions.push((function, callees));
    }
    let ir = Arc::new(ir);
    let routine = |(function, callees)| {
        let name = ir.symbol_name(function).expect("a function has a name");
        let routine = Routine {
            ir: ir.clone(),
            function,
            format,
            symbol: linked(name),
            callees,
        };
        (name.to_owned(), routine)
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
