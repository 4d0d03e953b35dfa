//! `print-subscripts`: shows each subscript as a polynomial, which is *symbolic analysis*.
//!
//! A subscript is computed by a tree of ops, and two trees that look different may give the same
//! number. Multiplied out into a [`Polynomial`], equal subscripts become equal data, and it is easy
//! to ask how far apart two are, or how far one moves in an iteration.
//!
//! ```mlir
//! %below = arith.addi %i, %c1 : index
//! %start = arith.muli %below, %n : index
//! %at = arith.addi %start, %j : index
//! memref.store %v, %x[%at] : memref<?xf32>
//! %half = arith.divui %i, %c2 : index
//! %twice = arith.shli %half, %c1 : index
//! memref.store %v, %x[%twice] : memref<?xf32>
//! ```
//!
//! becomes
//!
//! ```mlir
//! memref.store %v, %x[%at] {subscripts = "%i * %n + %j + %n"} ...
//! %half = arith.divui %i, %c2 : index
//! memref.store %v, %x[%twice] {subscripts = "2 * %half"} ...  // A quotient is no polynomial.
//! ```
//!
//! A value that the reader doesn't look into, such as `%half`, is a *symbol*: an unknown that
//! stands for itself. [`Subscripts::read`] is the entry point, and [`Addresses`] uses it to read
//! whole accesses. Machine integers wrap and polynomials don't, so each client says what it makes
//! of [`Overflow`].

use gangplank_frontend::dialects::{arith, memref};
use gangplank_frontend::print::value_names;
use gangplank_frontend::{Attr, Ir, Op, Result, Value};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::polynomial::Polynomial;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "print-subscripts",
    "Write on each access its subscripts as polynomials",
    Anchor::Any,
    print,
);

/// On a load of one element: others beside it load the next ones, and can share its address.
pub(crate) const HAS_NEIGHBOURS: &str = "gangplank.has_neighbours";

/// How many ops deep the reader follows a value.
const MAX_DEPTH: u32 = 64;
/// How many `arith.minsi` ops may lie between a subscript and the variable that it steps with.
const MAX_CLAMPS: u32 = 4;

/// In what sense a polynomial equals the value that it was read from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overflow {
    /// They are equal modulo 2^32. Sums, products, shifts and casts of 32 bits or more all keep
    /// that, even when they wrap. It is enough to tell valid subscripts apart, as none reaches
    /// 2^31, but not to say which of two is greater.
    Wraps,
    /// They are equal as integers, since signed arithmetic of 32 bits or more is assumed not to
    /// overflow, as in the languages that have directives. Those let a shift drop bits and a zero
    /// extension change a negative number, so the results of these are symbols.
    AssumedAbsent,
}

/// Says which other value the result of a load is known to equal.
type Forward<'a> = &'a dyn Fn(Op) -> Option<Value>;

/// Reads integers as polynomials. What is computed outside `scope` is a symbol.
pub(crate) struct Subscripts {
    scope: Op,
    overflow: Overflow,
    known: FxHashMap<Value, Polynomial>,
}

impl Subscripts {
    pub(crate) fn new(scope: Op, overflow: Overflow) -> Self {
        Self {
            scope,
            overflow,
            known: FxHashMap::default(),
        }
    }

    pub(crate) fn read(&mut self, ir: &Ir, value: Value) -> Polynomial {
        self.read_through_loads(ir, value, &|_| None)
    }

    /// Reads `value` for a client that knows what some loads give.
    pub(crate) fn read_through_loads(
        &mut self,
        ir: &Ir,
        value: Value,
        forward: Forward,
    ) -> Polynomial {
        self.visit(ir, value, forward, MAX_DEPTH)
    }

    fn visit(&mut self, ir: &Ir, value: Value, forward: Forward, depth: u32) -> Polynomial {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let expanded = self.expand(ir, value, forward, depth);
        let polynomial = expanded.unwrap_or_else(|| Polynomial::symbol(value));
        self.known.insert(value, polynomial.clone());
        polynomial
    }

    fn expand(
        &mut self,
        ir: &Ir,
        value: Value,
        forward: Forward,
        depth: u32,
    ) -> Option<Polynomial> {
        if let Some(constant) = ir.constant_int(value) {
            return Some(Polynomial::constant(constant));
        }
        let op = ir.defining_op(value)?;
        if depth == 0 || !is_wide(ir, value) || !ir.is_inside(op, self.scope) {
            return None;
        }
        let wraps = self.overflow == Overflow::Wraps;
        let mut read = |operand| self.visit(ir, operand, forward, depth - 1);
        match (ir.kind(op), ir.operands(op)) {
            (arith::ADDI, &[lhs, rhs]) => read(lhs).plus(&read(rhs), 1),
            (arith::SUBI, &[lhs, rhs]) => read(lhs).minus(&read(rhs)),
            (arith::MULI, &[lhs, rhs]) => read(lhs).times(&read(rhs)),
            (arith::SHLI, &[lhs, rhs])
                if wraps && let Some(bits @ 0..32) = ir.constant_int(rhs) =>
            {
                read(lhs).times(&Polynomial::constant(1 << bits))
            }
            // Extending a narrow integer sets bits below the 32nd, which depend on its sign.
            (_, &[source]) if wraps && ir.ty(source).is_int_or_index() && !is_wide(ir, source) => {
                None
            }
            (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source]) => Some(read(source)),
            (arith::INDEX_CASTUI | arith::EXTUI, &[source]) if wraps => Some(read(source)),
            (memref::LOAD, _) => forward(op).map(read),
            _ => None,
        }
    }

    fn has_unit_term(&mut self, ir: &Ir, index: Value, variable: Value, clamps: u32) -> bool {
        let polynomial = self.read(ir, index);
        polynomial.terms().any(|term| match term {
            (&[symbol], 1 | -1)
                if clamps > 0
                    && let Some(min) = ir.defined_by(symbol, arith::MINSI) =>
            {
                let mut sides = ir.operands(min).iter();
                sides.any(|&side| self.has_unit_term(ir, side, variable, clamps - 1))
            }
            (factors, coefficient) => factors == [variable] && matches!(coefficient, 1 | -1),
        })
    }
}

/// Whether `value` is an integer of at least 32 bits. Narrower arithmetic wraps within the range of
/// valid subscripts.
pub(super) fn is_wide(ir: &Ir, value: Value) -> bool {
    let ty = ir.ty(value);
    ty.is_int_or_index() && ty.bits().is_none_or(|bits| bits >= 32)
}

/// Whether `index` goes up or down by one when the induction variable does, except where a minimum
/// holds it at an edge. The answer is a hint for choosing a schedule, and proves nothing.
pub(crate) fn steps_with(ir: &Ir, index: Value, variable: Value) -> bool {
    Steps::of(ir, variable).include(ir, index)
}

/// [`steps_with`] for many indices, which reads what they have in common only once.
pub(crate) struct Steps {
    subscripts: Subscripts,
    variable: Value,
}

impl Steps {
    pub(crate) fn of(ir: &Ir, variable: Value) -> Self {
        let body = ir.defining_block(variable);
        let owner = body.and_then(|body| ir.block_owner(body));
        Self {
            subscripts: Subscripts::new(owner.expect("it is a loop's"), Overflow::Wraps),
            variable,
        }
    }

    pub(crate) fn include(&mut self, ir: &Ir, index: Value) -> bool {
        let variable = self.variable;
        index == variable
            || self
                .subscripts
                .has_unit_term(ir, index, variable, MAX_CLAMPS)
    }
}

/// The element that a `memref.load` or `memref.store` names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) memref: Value,
    /// Stands for the subscripts without their constant terms.
    base: usize,
    /// The constant term of each subscript.
    pub(crate) offsets: SmallVec<[i32; 3]>,
}

impl Address {
    /// Whether the two differ by constants at most.
    pub(crate) fn is_shift_of(&self, other: &Self) -> bool {
        self.memref == other.memref && self.base == other.base
    }
}

/// Reads the accesses inside one op modulo 2^32, into a form that is cheap to compare and to hash.
pub(crate) struct Addresses {
    subscripts: Subscripts,
    bases: IndexSet<Vec<Polynomial>, FxBuildHasher>,
}

impl Addresses {
    pub(crate) fn inside(scope: Op) -> Self {
        Self {
            subscripts: Subscripts::new(scope, Overflow::Wraps),
            bases: IndexSet::default(),
        }
    }

    pub(crate) fn of(&mut self, ir: &Ir, op: Op) -> Option<Address> {
        if !matches!(ir.kind(op), memref::LOAD | memref::STORE) {
            return None;
        }
        let access = memref::Access(op);
        let read = |&index: &Value| self.subscripts.read(ir, index).take_constant();
        let (base, offsets) = access.indices(ir).iter().map(read).unzip();
        Some(Address {
            memref: access.memref(ir),
            base: self.bases.insert_full(base).0,
            offsets,
        })
    }

    /// The subscripts of `address` without their constant terms.
    pub(crate) fn base(&self, address: &Address) -> &[Polynomial] {
        &self.bases[address.base]
    }

    /// Where `address` is once `variable` has gone up by one, given that nothing else in its
    /// subscripts moves.
    pub(crate) fn advance(&mut self, address: &Address, variable: Value) -> Option<Address> {
        let mut next = address.clone();
        let mut base = Vec::new();
        for (subscript, offset) in self.base(address).iter().zip(&mut next.offsets) {
            let (slope, _) = subscript.split(variable)?;
            let (moved, constant) = subscript.plus(&slope, 1)?.take_constant();
            base.push(moved);
            *offset = offset.wrapping_add(constant);
        }
        next.base = self.bases.insert_full(base).0;
        Some(next)
    }

    /// Reads `value` as `other`. It must not have been read yet.
    pub(crate) fn equate(&mut self, value: Value, other: Value) {
        let known = &mut self.subscripts.known;
        known.insert(value, Polynomial::symbol(other));
    }
}

fn print(ir: &mut Ir, root: Op, _: &mut PassContext) -> Result<()> {
    let name = value_names(ir, root);
    let mut subscripts = Subscripts::new(root, Overflow::Wraps);
    for op in ir.collect(root, |op| memref::Access::of(ir, op).is_some()) {
        let text = |&index: &Value| subscripts.read(ir, index).text(|symbol| name(ir, symbol));
        let texts: Vec<String> = memref::Access(op).indices(ir).iter().map(text).collect();
        ir.set_attr(op, "subscripts", Attr::string(&texts.join(", ")));
    }
    Ok(())
}
