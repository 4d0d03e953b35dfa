//! `print-alias`: shows what *alias analysis* says of each load or store and the one before it.
//!
//! Two accesses *alias* if they touch the same element. A pass may reorder, merge or drop accesses
//! only if it knows that they do, or that they don't.
//!
//! ```mlir
//! func.func @f(%x: memref<?xf32>, %y: memref<?xf32>, %i: index, %j: index, %v: f32) {
//!   %local = memref.alloca() : memref<8xf32>
//!   %next = arith.addi %i, %c1 : index
//!   memref.store %v, %local[%i] : memref<8xf32>
//!   memref.store %v, %x[%i] : memref<?xf32>
//!   memref.store %v, %y[%i] : memref<?xf32>
//!   memref.store %v, %y[%i] : memref<?xf32>
//!   memref.store %v, %y[%next] : memref<?xf32>
//!   memref.store %v, %y[%j] : memref<?xf32>
//! ```
//!
//! becomes
//!
//! ```mlir
//! memref.store %v, %x[%i] {alias = "no"} ...              // No caller has seen %local.
//! memref.store %v, %y[%i] {alias = "if overlapping"} ...  // A caller may pass one array twice.
//! memref.store %v, %y[%i] {alias = "must"} ...
//! memref.store %v, %y[%next] {alias = "no"} ...           // The subscripts differ by 1.
//! memref.store %v, %y[%j] {alias = "may"} ...
//! ```
//!
//! The analysis follows each memref back through its views to its *root*, and compares the two
//! roots by their [`Origin`]. That is [`of_memrefs`]. For two accesses to one memref,
//! [`of_addresses`] compares the [subscripts](super::subscripts) too. Nothing is followed through
//! memory, calls or branches: a root that comes from one of those may alias anything.
//!
//! What the compiler can't tell, the host can test just before a launch, with `gangplank.overlap`.
//! A pass then emits two versions of the code, one for each outcome. This is *loop versioning*.

use gangplank_frontend::dialects::{Dialect, gangplank, memref};
use gangplank_frontend::{Attr, Ir, Op, Result, Traits, Value, ValueDef};

use super::subscripts::{Address, Addresses};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "print-alias",
    "Write on each load and store whether it aliases the one before it",
    Anchor::Any,
    print,
);

/// On an op that gives a memref: it is device memory already, so no clause need map it.
pub const ON_DEVICE: &str = "gangplank.on_device";
/// On an op that gives a memref: it has no element in common with one that has another name here.
pub const VARIABLE: &str = "gangplank.variable";

/// Whether two accesses touch the same element.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AliasResult {
    Must,
    No,
    /// They may, but only if these two views of different parameters overlap.
    IfOverlapping([Value; 2]),
    May,
}

/// Where the memory behind a memref comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The function allocates it, so no parameter or global can reach it.
    Local,
    /// It was there before the function was called.
    External,
    Unknown,
}

pub(crate) fn origin(ir: &Ir, memref: Value) -> Origin {
    let root = root(ir, memref);
    match ir.defining_op(root) {
        Some(op) if ir.has(op, Traits::ALLOCATES) => Origin::Local,
        Some(op) if ir.attr(op, ON_DEVICE).is_some() => Origin::External,
        Some(op) if matches!(ir.kind(op), memref::GET_GLOBAL | gangplank::BINDING) => {
            Origin::External
        }
        None if is_parameter(ir, root) => Origin::External,
        _ => Origin::Unknown,
    }
}

/// Whether an access to any element of `a` aliases an access to any element of `b`.
pub(crate) fn of_memrefs(ir: &Ir, a: Value, b: Value) -> AliasResult {
    let roots = [a, b].map(|memref| root(ir, memref));
    if roots[0] == roots[1] {
        return AliasResult::May;
    }
    let globals = roots.map(|root| global_name(ir, root));
    let variables = roots.map(|root| ir.attr(ir.defining_op(root)?, VARIABLE));
    for names in [globals, variables] {
        match names {
            [Some(one), Some(other)] if one == other => return AliasResult::May,
            [Some(_), Some(_)] => return AliasResult::No,
            _ => {}
        }
    }
    match roots.map(|root| origin(ir, root)) {
        [Origin::Unknown, _] | [_, Origin::Unknown] => AliasResult::May,
        [Origin::Local, _] | [_, Origin::Local] => AliasResult::No,
        _ if roots.iter().all(|&root| is_parameter(ir, root)) => {
            AliasResult::IfOverlapping([a.min(b), a.max(b)])
        }
        _ => AliasResult::May,
    }
}

/// Whether two accesses alias while each symbol in their subscripts has one value, as it does
/// within an iteration. One [`Addresses`] must have read both.
pub(crate) fn of_addresses(ir: &Ir, a: &Address, b: &Address) -> AliasResult {
    if !a.is_shift_of(b) {
        return of_memrefs(ir, a.memref, b.memref);
    }
    let ty = ir.ty(a.memref).as_memref().expect("accesses are ranked");
    let mut differing = (0..ty.rank()).filter(|&at| a.offsets[at] != b.offsets[at]);
    let has_stride = |at: usize| {
        let stride = ty.strided().and_then(|layout| layout.strides[at]);
        stride.is_some_and(|stride| stride != 0)
    };
    match (differing.next(), differing.next()) {
        (None, _) => AliasResult::Must,
        // Other layouts may fold several subscripts onto one element.
        _ if ty.layout.is_none() => AliasResult::No,
        (Some(only), None) if has_stride(only) => AliasResult::No,
        _ => AliasResult::May,
    }
}

/// `memref`, then what it is a view or the device's copy of, and so on to its root.
pub(crate) fn path_to_root(ir: &Ir, memref: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(memref), |&value| {
        let op = ir.defining_op(value)?;
        let is_clause = ir.kind(op).dialect() == Dialect::Acc && ir.attr(op, "varType").is_some();
        (ir.has(op, Traits::VIEW) || is_clause).then(|| ir.operand(op, 0))
    })
}

fn root(ir: &Ir, memref: Value) -> Value {
    path_to_root(ir, memref).last().unwrap_or(memref)
}

pub(crate) fn global_name(ir: &Ir, value: Value) -> Option<&Attr> {
    ir.attr(ir.defined_by(value, memref::GET_GLOBAL)?, "name")
}

/// Only the entry block has parameters. A branch may pass any memref to another block.
fn is_parameter(ir: &Ir, value: Value) -> bool {
    let ValueDef::Argument(block, _) = ir.def(value) else {
        return false;
    };
    let owner = ir.block_owner(block);
    owner.is_some_and(|op| ir.has(op, Traits::FUNCTION) && ir.body(op) == block)
}

fn print(ir: &mut Ir, root: Op, _: &mut PassContext) -> Result<()> {
    let mut addresses = Addresses::inside(root);
    let accesses = ir.collect(root, |op| addresses.of(ir, op).is_some());
    for pair in accesses.windows(2) {
        let [a, b] = [pair[0], pair[1]].map(|op| addresses.of(ir, op).expect("it is an access"));
        let answer = match of_addresses(ir, &a, &b) {
            AliasResult::Must => "must",
            AliasResult::No => "no",
            AliasResult::IfOverlapping(_) => "if overlapping",
            AliasResult::May => "may",
        };
        ir.set_attr(pair[1], "alias", Attr::string(answer));
    }
    Ok(())
}
