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
    Attr, Builder, Ir, Loc, NewOp, Op, OpKind, ParseOptions, Position, Source, Type, Value, Values,
    parse,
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
pub(super) fn routine_for(kind: OpKind) -> Option<&'static str> {
    let name = kind.name().strip_prefix("math.")?;
    INDEX.get(name)?.takes_floats.then_some(name)
}

/// Calls a routine, as it is for the float type `format`.
pub(super) fn call(b: &mut Builder, name: &str, format: Type, arguments: &[Value]) -> Values {
    let routine = Routine::find(
        name,
        format
            .as_float()
            .expect("routines are chosen by a float type"),
    );
    let block = match b.position {
        Position::Before(op) => b.parent_block(op).expect("the builder is in a block"),
        Position::End(block) => block,
    };
    let owner = b.block_owner(block).expect("the block is in an op");
    let module = std::iter::once(owner)
        .chain(b.ancestors(owner))
        .find(|&op| b.kind(op) == gpu::MODULE);
    let loc = b.loc;
    routine.link(b, module.expect("the passes run on a `gpu.module`"), loc);
    let new = NewOp::new(func::CALL)
        .operands(arguments)
        .attr("callee", Attr::Symbol([routine.symbol.clone()].into()));
    let op = b.insert(new.results(&routine.file.ir.function_type(routine.function).results));
    b.results(op).collect()
}

/// One file, parsed for one format.
struct File {
    ir: Ir,
    format: FloatKind,
    definitions: FxHashMap<Box<str>, Definition>,
}

struct Definition {
    function: Op,
    symbol: Arc<str>,
    callees: Vec<Arc<str>>,
}

struct Routine {
    file: &'static File,
    definition: &'static Definition,
}

impl std::ops::Deref for Routine {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        self.definition
    }
}

impl Routine {
    fn find(name: &str, format: FloatKind) -> Self {
        static PARSED: [[OnceLock<File>; FORMATS.len()]; FILES.len()] =
            [const { [const { OnceLock::new() }; _] }; _];
        let number = INDEX[name].file;
        let file =
            PARSED[number][format as usize].get_or_init(|| File::parse(FILES[number], format));
        Self {
            file,
            definition: &file.definitions[name],
        }
    }

    /// Appends the routine and those that it calls to `module`, unless they are there.
    fn link(&self, ir: &mut Ir, module: Op, loc: Loc) {
        if ir
            .children(module)
            .any(|op| ir.symbol_name(op) == Some(&self.symbol))
        {
            return;
        }
        let copy = ir.import(&self.file.ir, self.function);
        ir.place(copy, Position::End(ir.body(module)));
        // Offsets into the library's text would mean nothing in the user's.
        for op in ir.collect(copy, |_| true).into_iter().chain([copy]) {
            ir.set_loc(op, loc);
        }
        for callee in &self.callees {
            Self::find(callee, self.file.format).link(ir, module, loc);
        }
    }
}

impl File {
    fn parse(text: &str, format: FloatKind) -> Self {
        let source = Source::new("library", [FORMATS[format as usize], text].concat());
        let module = parse(&source, &ParseOptions::default())
            .unwrap_or_else(|error| panic!("{}", error.render(&source)));
        let mut ir = module.ir;
        let root = module.root;
        expand_ops(&mut ir, root, &mut |b, op| Ok(intrinsic(b, op)))
            .expect("expanding an intrinsic cannot fail");
        let functions: Vec<Op> = ir.children(root).collect();
        let definitions = functions
            .into_iter()
            .map(|function| Definition::new(&mut ir, function, format))
            .collect();
        Self {
            ir,
            format,
            definitions,
        }
    }
}

impl Definition {
    /// Gives `function` and its callees the names that they have once linked. Returns it with its
    /// own name.
    fn new(ir: &mut Ir, function: Op, format: FloatKind) -> (Box<str>, Self) {
        let linked = |name: &str| -> Arc<str> {
            format!("gangplank.{name}.{format:?}").to_lowercase().into()
        };
        let name: Box<str> = ir
            .symbol_name(function)
            .expect("a function has a name")
            .into();
        let symbol = linked(&name);
        ir.set_attr(function, "sym_name", Attr::String(symbol.clone()));
        let mut callees = Vec::new();
        for call in ir.collect(function, |op| ir.kind(op) == func::CALL) {
            let callee = ir
                .attr(call, "callee")
                .and_then(Attr::as_symbol)
                .expect("a call has a callee")[0]
                .clone();
            ir.set_attr(call, "callee", Attr::Symbol([linked(&callee)].into()));
            callees.push(callee);
        }
        (
            name,
            Self {
                function,
                symbol,
                callees,
            },
        )
    }
}

/// Expands a call of one of the functions that the library leaves undefined.
fn intrinsic(b: &mut Builder, op: Op) -> Option<Values> {
    let callee = b.attr(op, "callee")?.as_symbol()?[0].clone();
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
    (0..).zip(entries.windows(count)).skip(1).fold(
        entries[..count].into(),
        |found: Values, (number, window)| {
            let here = b.cmpi_int(IntPredicate::Eq, index, number);
            window
                .iter()
                .zip(found)
                .map(|(&entry, other)| b.select(here, entry, other))
                .collect()
        },
    )
}
