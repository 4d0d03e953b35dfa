//! `regroup-addresses`: has the 128-bit accesses of a kernel share the arithmetic of their addresses.
//!
//! ```mlir
//! %next = arith.addi %i, %c1 : index
//! %start = arith.muli %next, %stride : index
//! %row = arith.addi %offset, %start : index
//! %address = arith.addi %row, %column : index
//! %v = vector.load %a[%address] ...
//! ```
//!
//! becomes
//!
//! ```mlir
//! %pitch = gangplank.parameter ..."shr(stride(0, 0), 2)"...  // the host counts vectors
//! %rows = arith.muli %pitch, %i : index
//! %above = arith.addi ..., %rows : index                     // an access to row %i has these too
//! %number = arith.addi %above, %pitch : index
//! %address = arith.shli %number, ... : index
//! %v = vector.load %a[%address] ...gangplank.shifted...
//! ```
//!
//! An address is read as a polynomial, and summed again in an order that lets neighbouring accesses
//! differ only in the last terms: rows of a stride, and then a constant, which the machine code can
//! have as an offset. LLVM does so in `SeparateConstOffsetFromGEP`.
//!
//! SPIR-V sees the memory as an array of vectors. So where each term is known to be a multiple of
//! the lanes, the sum counts vectors, and the conversion leaves out its final shift.
//!
//! The loads of single elements that `batch-loads` has marked as neighbours are summed again too.

use std::collections::BTreeMap;

use gangplank_abi::{BinaryOp, Expr, Input};
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{arith, gangplank, gpu, scf};
use gangplank_frontend::ir::Use;
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::device_code::kernels;
use crate::analysis::launch_expr::parameter;
use crate::analysis::polynomial::Polynomial;
use crate::analysis::ranges::prove_multiple;
use crate::analysis::subscripts::HAS_NEIGHBOURS;
use crate::transforms::dce;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "regroup-addresses",
    "Has 128-bit accesses share the arithmetic of their addresses",
    Anchor::GpuModule,
    run,
);

/// How many definitions deep an address is read.
const MAX_DEPTH: u32 = 24;
/// The vectors that the offset in an AMD instruction can skip.
const OFFSET_REACH: i64 = 256;
const MOST_REACHES: i64 = 3;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let mut has_changed = false;
    for kernel in kernels(ir, module) {
        // Only the kernels of a GPU's schedule have these, and a program's own stay as they were written.
        let aligned = ir.collect(kernel, |op| ir.attr(op, gangplank::ALIGNED_ROWS).is_some());
        let batched = ir.collect(kernel, |op| ir.attr(op, HAS_NEIGHBOURS).is_some());
        if aligned.is_empty() && batched.is_empty() {
            continue;
        }
        count_layouts_in_vectors(ir, kernel, &aligned);
        let mut read = FxHashMap::default();
        for op in ir.collect(kernel, |op| Access::lanes(ir, op).is_some()) {
            let address = polynomial_of(ir, Access(op).indices(ir)[0], MAX_DEPTH, &mut read);
            regroup(ir, op, &address);
        }
        for op in batched {
            ir.remove_attr(op, HAS_NEIGHBOURS);
            let address = polynomial_of(ir, Access(op).indices(ir)[0], MAX_DEPTH, &mut read);
            let address = sum(&mut Builder::before(ir, op), &terms_of(&address));
            Access(op).set_place(ir, Access(op).memref(ir), &[address]);
        }
        dce::run_on(ir, kernel);
        has_changed = true;
    }
    if !has_changed {
        context.preserve_analyses();
    }
    Ok(())
}

/// The host has checked that the rows of the `aligned` accesses are contiguous, and start at whole
/// vectors. This writes their offsets and strides so that it shows.
fn count_layouts_in_vectors(ir: &mut Ir, kernel: Op, aligned: &[Op]) {
    let mut layouts = FxHashMap::default();
    for &op in aligned {
        let rank: i64 = ir.get(op, gangplank::ALIGNED_ROWS).expect("it has a rank");
        let binding = ir.defined_by(Access(op).memref(ir), gangplank::BINDING);
        let argument = binding.and_then(|binding| ir.get::<i64>(binding, "argument"));
        if let (Some(argument), Some(lanes)) = (argument, Access::lanes(ir, op)) {
            layouts.insert(argument as u32, (rank as u32, lanes));
        }
    }
    for op in ir.collect(kernel, |op| ir.kind(op) == gangplank::PARAMETER) {
        let Some(&Expr::Input(input @ (Input::Offset(argument) | Input::Stride(argument, _)))) =
            parameter(ir, ir.result(op))
        else {
            continue;
        };
        let Some(&(rank, lanes)) = layouts.get(&argument) else {
            continue;
        };
        let mut b = Builder::before(ir, op);
        if input == Input::Stride(argument, rank - 1) {
            let one = b.index(1);
            ir.replace(op, &[one]);
            continue;
        }
        let vectors = b.launch_parameter(in_vectors(input.into(), lanes), Type::INDEX);
        // Each user multiplies for itself, so that only a scalar tail pays for that.
        for Use { op: user, index } in ir.uses(ir.result(op)).collect::<Vec<_>>() {
            let elements = Builder::before(ir, user).binary_int(arith::MULI, vectors, lanes);
            ir.set_operand(user, index, elements);
        }
    }
}

fn in_vectors(elements: Expr, lanes: i64) -> Expr {
    Expr::binary(BinaryOp::Shr, elements, Expr::Const(lanes.ilog2().into()))
}

/// `read` has the values that were read before.
fn polynomial_of(
    ir: &Ir,
    value: Value,
    depth: u32,
    read: &mut FxHashMap<Value, Polynomial>,
) -> Polynomial {
    if let Some(constant) = ir.constant_int(value) {
        return Polynomial::constant(constant);
    }
    if let Some(known) = read.get(&value) {
        return known.clone();
    }
    let mut expanded = None;
    if let Some(op) = ir.defining_op(value)
        && let kind @ (arith::ADDI | arith::SUBI | arith::MULI) = ir.kind(op)
        && depth > 0
        && !is_position(ir, op)
    {
        let [lhs, rhs] = [0, 1].map(|at| polynomial_of(ir, ir.operand(op, at), depth - 1, read));
        expanded = match kind {
            arith::ADDI => lhs.plus(&rhs, 1),
            arith::SUBI => lhs.minus(&rhs),
            _ => lhs.times(&rhs),
        };
    }
    let polynomial = expanded.unwrap_or_else(|| Polynomial::symbol(value));
    read.insert(value, polynomial.clone());
    polynomial
}

/// Whether `op` only makes up for the runtime's splitting of the grid. Multiplying that out would
/// double the products.
fn is_position(ir: &Ir, op: Op) -> bool {
    let is_id = |&operand: &Value| {
        let source = ir.defining_op(operand);
        source.is_some_and(|it| matches!(ir.kind(it), gpu::BLOCK_ID | gpu::GLOBAL_ID))
    };
    ir.kind(op) == arith::ADDI
        && matches!(ir.operands(op), [first, id] if is_id(id) && parameter(ir, *first).is_some())
}

/// A product of values, and its coefficient.
type Term = (Values, i64);

fn terms_of(address: &Polynomial) -> Vec<Term> {
    let terms = address.terms().map(|(factors, by)| (factors.into(), by));
    terms.collect()
}

fn regroup(ir: &mut Ir, op: Op, address: &Polynomial) {
    let lanes = Access::lanes(ir, op).expect("it accesses a vector");
    let memory = Access(op).memref(ir);
    let terms = terms_of(address);
    // Stores that each have a condition of their own can share only what lies outside those.
    let is_guard = |&parent: &Op| {
        ir.kind(parent) == scf::IF
            && scf::If(parent).else_block(ir).is_none()
            && !address.symbols().any(|it| ir.is_defined_inside(it, parent))
    };
    let place = ir.parent_op(op).filter(is_guard).unwrap_or(op);
    let is_buffer = ir.defined_by(memory, gangplank::BINDING).is_some();
    let mut b = Builder::before(ir, place);
    let address = match divided(&mut b, &terms, lanes) {
        Some(mut terms) => {
            if is_buffer {
                split_constant(&mut b, &mut terms);
            }
            let number = sum(&mut b, &terms);
            b.set_attr(op, gangplank::SHIFTED, Attr::Unit);
            b.binary_int(arith::SHLI, number, lanes.ilog2().into())
        }
        None => sum(&mut b, &terms),
    };
    Access(op).set_place(ir, memory, &[address]);
}

/// The terms of an aligned address, counted in vectors. `None` if that would take a shift of
/// something that may not fit 32 bits.
fn divided(b: &mut Builder, terms: &[Term], lanes: i64) -> Option<Vec<Term>> {
    let mut quotients = Vec::new();
    // The other terms are multiples, and so is the whole. Therefore so is the sum of these.
    let mut by_host = None;
    let mut left_over = 0;
    for (factors, by) in terms {
        if factors.is_empty() || by % lanes == 0 {
            quotients.push((factors.clone(), by.div_euclid(lanes)));
            left_over += by.rem_euclid(lanes);
        } else if let Some(term) = on_host(b, factors, *by) {
            by_host = Some(match by_host {
                Some(sum) => Expr::binary(BinaryOp::Add, sum, term),
                None => term,
            });
        } else {
            let is_whole_counter = |&factor: &Value| {
                scf::For::of_induction_variable(b, factor).is_some()
                    && prove_multiple(b, factor, lanes, &|_| false).is_some()
            };
            let at = factors.iter().position(is_whole_counter)?;
            let mut factors = factors.clone();
            factors[at] = b.binary_int(arith::SHRSI, factors[at], lanes.ilog2().into());
            quotients.push((factors, *by));
        }
    }
    if let Some(sum) = by_host {
        let sum = Expr::binary(BinaryOp::Add, sum, Expr::Const(left_over));
        let vectors = b.launch_parameter(in_vectors(sum, lanes), Type::INDEX);
        quotients.push((Values::from_elem(vectors, 1), 1));
    }
    Some(quotients)
}

/// Turns the whole [`OFFSET_REACH`]es of a constant term into a parameter. The accesses
/// in each reach then share an address, which a driver would not do for constants that it sees.
fn split_constant(b: &mut Builder, terms: &mut Vec<Term>) {
    if let Some((_, constant)) = terms.iter_mut().find(|term| term.0.is_empty())
        && let reaches @ 1..=MOST_REACHES = *constant / OFFSET_REACH
    {
        *constant %= OFFSET_REACH;
        let reach = b.launch_parameter(Expr::Const(reaches * OFFSET_REACH), Type::INDEX);
        terms.push((Values::from_elem(reach, 1), 1));
    }
}

/// The term as a launch expression, if all its factors are parameters.
fn on_host(ir: &Ir, factors: &[Value], by: i64) -> Option<Expr> {
    factors
        .iter()
        .try_fold(Expr::Const(by), |product, &factor| {
            let factor = parameter(ir, factor)?.clone();
            Some(Expr::binary(BinaryOp::Mul, factor, product))
        })
}

/// When a part of an address is added. `cse` and `licm` can share any sum of the first few.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// Parameters that all accesses are likely to have, such as an offset.
    Start,
    /// What differs among threads or iterations, by how many regions lie around its definition.
    Varying(usize),
    /// A constant number of strides, or of vectors.
    Rows,
    Constant,
}

fn sum(b: &mut Builder, terms: &[Term]) -> Value {
    let split = |(factors, by): &Term| {
        let is_parameter = |&factor: &Value| parameter(b, factor).is_some();
        let (scale, varying): (Values, Values) = factors.iter().copied().partition(is_parameter);
        (scale, varying, *by)
    };
    let terms: Vec<_> = terms.iter().map(split).collect();
    let is_stride = |scale: &Values| terms.iter().any(|it| it.0 == *scale && !it.1.is_empty());
    let is_constant = |scale: &Values| matches!(parameter(b, scale[0]), Some(Expr::Const(_)));
    // The terms of one turn that have the same parameters share the multiplication by those.
    let mut parts: BTreeMap<(Turn, &Values), Vec<(&Values, i64)>> = BTreeMap::new();
    for (scale, varying, by) in &terms {
        let turn = match varying.iter().map(|&factor| depth(b, factor)).max() {
            Some(depth) => Turn::Varying(depth),
            None if scale.is_empty() => Turn::Constant,
            None if is_stride(scale) || is_constant(scale) => Turn::Rows,
            None => Turn::Start,
        };
        parts.entry((turn, scale)).or_default().push((varying, *by));
    }
    let mut total = b.index(0);
    for ((_, scale), terms) in parts {
        let mut part = b.index(0);
        for (varying, by) in terms {
            let product = b.product(varying.iter().copied());
            let term = b.binary_int(arith::MULI, product, by);
            part = b.add(part, term);
        }
        let scale = b.product(scale.iter().copied());
        let part = b.mul(scale, part);
        total = b.add(total, part);
    }
    total
}

/// How many regions lie around the deepest thing that `value` is computed from.
fn depth(ir: &Ir, value: Value) -> usize {
    if let Some(op) = ir.defined_by(value, arith::SHRSI)
        && let &[counter, amount] = ir.operands(op)
        && ir.constant(amount).is_some()
    {
        return depth(ir, counter);
    }
    let owner = ir.defining_block(value).and_then(|it| ir.block_owner(it));
    owner.map_or(0, |owner| ir.ancestors(owner).count())
}
