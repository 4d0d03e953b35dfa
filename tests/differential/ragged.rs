//! Generates nests whose iterations don't fill their wide accesses, and so get a guarded tail on a
//! GPU. A program calls its nest with every short range and a few long ones.

use std::fmt::Write;

use fastrand::Rng;

const HELPERS: &str = include_str!("dense.mlir.in");
const ROWS: usize = 3;
/// A multiple of four, so that rows are aligned.
const COLUMNS: usize = 1400;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Line,
    Matrix,
    /// A matrix whose two loops are shared as one, as with `gang vector collapse(2)`.
    Collapsed,
    /// A matrix that the nest sees as one line. The edges of two rows may then meet in a vector.
    Flattened,
}

#[derive(Clone, Copy, PartialEq)]
enum Reduction {
    None,
    Sum,
    /// By a combiner whose identity the compiler doesn't know.
    Unknown,
    /// Of products of floats, which a tile sums in a chain of multiply-adds.
    Dot,
}

/// The shape, the element, the reduction, whether it stores, and whether it starts at 0.
const NESTS: [(Shape, &str, Reduction, bool, bool); 8] = [
    (Shape::Line, "i32", Reduction::None, true, false),
    (Shape::Line, "i32", Reduction::Dot, false, true),
    (Shape::Line, "i32", Reduction::Unknown, true, false),
    (Shape::Line, "i64", Reduction::Sum, true, false),
    (Shape::Matrix, "i32", Reduction::Sum, true, false),
    (Shape::Collapsed, "i32", Reduction::Sum, false, false),
    (Shape::Flattened, "i32", Reduction::None, true, true),
    (Shape::Flattened, "i32", Reduction::None, true, false),
];
/// So many seeds in a row have each kind of nest.
pub const KINDS: u64 = NESTS.len() as u64;

pub struct Nest {
    pub text: String,
    /// Whether its wide kernel takes the edges through naga too.
    pub owns_vectors: bool,
    pub has_wide_elements: bool,
    /// How often each kernel must run, in order of first launch, if edges need no dispatch.
    pub launches: Vec<u64>,
}

pub fn generate(seed: u64) -> Nest {
    let mut rng = Rng::with_seed(seed);
    let (shape, element, reduction, stores, starts_at_zero) = NESTS[(seed % KINDS) as usize];
    let (ty, sizes, strides) = match shape {
        Shape::Line | Shape::Flattened => (
            format!("memref<?x{element}, strided<[1], offset: ?>>"),
            "%all",
            "1",
        ),
        Shape::Matrix | Shape::Collapsed => (
            format!("memref<?x?x{element}, strided<[?, 1], offset: ?>>"),
            "%rows, %columns",
            "%columns, 1",
        ),
    };

    // Each range is a start and a length. The first is whole, and so takes the wide kernel.
    let mut ranges = vec![(0, 8)];
    for lower in 0..if starts_at_zero { 1 } else { 5 } {
        ranges.extend((0..10).map(|trips| (lower, trips)));
        ranges.push((lower, rng.usize(250..270)));
    }
    let lower = if starts_at_zero { 0 } else { rng.usize(..8) };
    ranges.push((lower, rng.usize(1020..COLUMNS - 8)));
    let with_work = ranges.iter().filter(|range| range.1 > 0).count() as u64;
    let mut launches = vec![with_work];
    if reduction != Reduction::None {
        launches.push(ranges.len() as u64 + 1);
    }
    // The last call has misaligned arrays, and shows that the others didn't take the scalar kernel.
    launches.push(1);
    let calls = ranges.into_iter().map(|range| (range, 0));

    let mut main = String::new();
    for (number, ((lower, trips), offset)) in calls.chain([((0, 9), 1)]).enumerate() {
        let upper = lower + trips;
        writeln!(
            main,
            "%lower{number} = arith.constant {lower} : index
             %upper{number} = arith.constant {upper} : index
             %result{number} = func.call @nests(%x{offset}, %y{offset}, %lower{number}, \
               %upper{number}, %rows, %columns) \
               : ({ty}, {ty}, index, index, index, index) -> {element}
             vector.print %result{number} : {element}"
        )
        .unwrap();
    }
    let mut views = String::new();
    for (array, offset) in [("x", 0), ("y", 0), ("x", 1), ("y", 1)] {
        writeln!(
            views,
            "%{array}{offset} = memref.reinterpret_cast %{array} to offset: [%c{offset}], \
               sizes: [{sizes}], strides: [{strides}] : memref<?x{element}> to {ty}"
        )
        .unwrap();
    }
    let lower = if starts_at_zero { "%c0" } else { "%lower" };
    let nest = nest(shape, element, &ty, reduction, stores, lower);
    let text = format!(
        "func.func @nests(%x: {ty}, %y: {ty}, %lower: index, %upper: index, %rows: index, \
           %columns: index) -> {element} {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           {nest}
         }}
         func.func @main() {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %rows = arith.constant {ROWS} : index
           %columns = arith.constant {COLUMNS} : index
           %all = arith.muli %rows, %columns : index
           %len = arith.addi %all, %c1 : index
           %x = func.call @filled(%len, %c0) : (index, index) -> memref<?x{element}>
           %y = func.call @filled(%len, %c1) : (index, index) -> memref<?x{element}>
           {views}{main}
           func.call @checksum(%y) : (memref<?x{element}>) -> ()
           return
         }}
         {}",
        HELPERS.replace("ELEMENT", element)
    );
    Nest {
        text,
        owns_vectors: shape != Shape::Flattened || starts_at_zero,
        has_wide_elements: element == "i64",
        launches,
    }
}

/// The loop, and the return of its result.
fn nest(
    shape: Shape,
    element: &str,
    ty: &str,
    reduction: Reduction,
    stores: bool,
    lower: &str,
) -> String {
    let head = match shape {
        Shape::Line => format!("(%i) = ({lower}) to (%upper) step (%c1)"),
        _ => format!("(%row, %i) = (%c0, {lower}) to (%rows, %upper) step (%c1, %c1)"),
    };
    let (mut body, place) = match shape {
        Shape::Line => (String::new(), "%i"),
        Shape::Matrix | Shape::Collapsed => (String::new(), "%row, %i"),
        Shape::Flattened => (
            "%start = arith.muli %row, %columns : index
             %at = arith.addi %start, %i : index\n"
                .to_owned(),
            "%at",
        ),
    };
    body += &format!(
        "%a = memref.load %x[{place}] : {ty}
         %b = memref.load %y[{place}] : {ty}
         %three = arith.constant 3 : {element}
         %scaled = arith.muli %b, %three : {element}
         %term = arith.addi %scaled, %a : {element}\n"
    );
    if stores {
        body += &format!("memref.store %term, %y[{place}] : {ty}\n");
    }
    let mapping = match shape {
        Shape::Collapsed => "{acc.par_dims = #acc<par_dims[block_x, thread_x]>}",
        _ => "",
    };
    let reduce = |body: &str, ty: &str, seven: &str, combine: &str| {
        format!(
            "%seven = arith.constant {seven} : {ty}
             %result = scf.parallel {head} init (%seven) -> {ty} {{
               {body} {{ ^bb0(%lhs: {ty}, %rhs: {ty}):
                 {combine} : {ty}
                 scf.reduce.return %both : {ty} }}
             }} {mapping}\n"
        )
    };
    let of_integers = |combine: &str| {
        let body = format!("{body}scf.reduce(%term : {element})");
        reduce(&body, element, "7", combine) + &format!("return %result : {element}")
    };
    match reduction {
        Reduction::None => format!(
            "scf.parallel {head} {{\n{body}}}
             %none = arith.constant 0 : {element}
             return %none : {element}"
        ),
        Reduction::Sum => of_integers("%both = arith.addi %lhs, %rhs"),
        Reduction::Unknown => of_integers(&format!(
            "%bias = arith.constant 3 : {element}
             %sum = arith.addi %lhs, %rhs : {element}
             %both = arith.addi %sum, %bias"
        )),
        Reduction::Dot => {
            for factor in ["a", "b"] {
                body += &format!(
                    "%low_{factor} = arith.andi %{factor}, %three : {element}
                     %float_{factor} = arith.sitofp %low_{factor} : {element} to f32\n"
                );
            }
            body += "%product = arith.mulf %float_a, %float_b fastmath<contract> : f32
                     scf.reduce(%product : f32)";
            let add = "%both = arith.addf %lhs, %rhs fastmath<contract>";
            reduce(&body, "f32", "7.0", add)
                + &format!(
                    "%whole = arith.fptosi %result : f32 to {element}
                     return %whole : {element}"
                )
        }
    }
}
