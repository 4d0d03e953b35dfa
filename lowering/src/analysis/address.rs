//! Where loads and stores go, in a form that tells whether two of them meet or lie side by side.
//!
//! Subscripts are read modulo 2^32. Sums, products and casts of 32 bits or more all keep that, even
//! when they wrap, and it is enough to tell valid subscripts apart, as none reaches 2^31.

use gangplank_frontend::dialects::{arith, memref};
use gangplank_frontend::{Ir, Op, Traits, Value};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::polynomial::Polynomial;

const MAX_DEPTH: u32 = 32;

/// The element that a `memref.load` or `memref.store` names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) memref: Value,
    /// Stands for the subscripts without their constant terms.
    base: usize,
    /// Those terms.
    pub(crate) offsets: SmallVec<[i32; 3]>,
}

/// Whether two accesses touch one element.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meeting {
    Always,
    Never,
    /// Only if these two memrefs overlap.
    IfOverlapping([Value; 2]),
    Maybe,
}

impl Address {
    /// Whether the two differ by constants at most.
    fn is_shift_of(&self, other: &Self) -> bool {
        (self.memref, self.base) == (other.memref, other.base)
    }

    pub(crate) fn meets(&self, ir: &Ir, other: &Self) -> Meeting {
        if !self.is_shift_of(other) {
            return memrefs_meet(ir, self.memref, other.memref);
        }
        let ty = ir
            .ty(self.memref)
            .as_memref()
            .expect("an access names a ranked memref");
        let mut differing = (0..ty.rank()).filter(|&at| self.offsets[at] != other.offsets[at]);
        let is_stepped = |at: usize| {
            ty.strided()
                .and_then(|layout| layout.strides[at])
                .is_some_and(|step| step != 0)
        };
        match (differing.next(), differing.next()) {
            (None, _) => Meeting::Always,
            // Other layouts may fold several subscripts onto one element.
            _ if ty.layout.is_none() => Meeting::Never,
            (Some(only), None) if is_stepped(only) => Meeting::Never,
            _ => Meeting::Maybe,
        }
    }
}

/// For accesses whose subscripts say nothing.
pub(crate) fn memrefs_meet(ir: &Ir, one: Value, other: Value) -> Meeting {
    let roots = [one, other].map(|memref| ir.view_root(memref));
    let is_fresh = |root| {
        ir.defining_op(root)
            .is_some_and(|op| ir.has(op, Traits::ALLOCATES))
    };
    let is_parameter = |root| {
        let owner = ir
            .defining_block(root)
            .and_then(|block| ir.block_owner(block));
        ir.defining_op(root).is_none() && owner.is_some_and(|op| ir.has(op, Traits::FUNCTION))
    };
    if roots[0] == roots[1]
        || !roots
            .into_iter()
            .all(|root| is_fresh(root) || is_parameter(root))
    {
        Meeting::Maybe
    } else if roots.into_iter().any(is_fresh) {
        Meeting::Never
    } else {
        Meeting::IfOverlapping([one.min(other), one.max(other)])
    }
}

/// Reads the accesses inside one op. What is computed outside it is a symbol.
pub(crate) struct Addresses {
    scope: Op,
    polynomials: FxHashMap<Value, Polynomial>,
    bases: IndexSet<Vec<Polynomial>, FxBuildHasher>,
}

impl Addresses {
    pub(crate) fn inside(scope: Op) -> Self {
        Self {
            scope,
            polynomials: FxHashMap::default(),
            bases: IndexSet::default(),
        }
    }

    pub(crate) fn of(&mut self, ir: &Ir, op: Op) -> Option<Address> {
        matches!(ir.kind(op), memref::LOAD | memref::STORE).then_some(())?;
        let subscripts = ir.operand_group(op, "indices").iter();
        let (base, offsets): (Vec<_>, _) = subscripts
            .map(|&index| self.read(ir, index, MAX_DEPTH).take_constant())
            .unzip();
        Some(Address {
            memref: ir.named_operand(op, "memref"),
            base: self.bases.insert_full(base).0,
            offsets,
        })
    }

    /// The subscripts of `address` without their constant terms.
    pub(crate) fn base(&self, address: &Address) -> &[Polynomial] {
        &self.bases[address.base]
    }

    /// Where `address` is once `counter` has gone up by one, given that nothing else in its
    /// subscripts moves.
    pub(crate) fn advance(&mut self, address: &Address, counter: Value) -> Option<Address> {
        let step = |(subscript, &offset): (&Polynomial, &i32)| {
            let (subscript, more) = subscript
                .plus(&subscript.split(counter)?.0, 1)?
                .take_constant();
            Some((subscript, offset.wrapping_add(more)))
        };
        let (base, offsets): (Vec<_>, _) = self
            .base(address)
            .iter()
            .zip(&address.offsets)
            .map(step)
            .collect::<Option<_>>()?;
        Some(Address {
            memref: address.memref,
            base: self.bases.insert_full(base).0,
            offsets,
        })
    }

    /// Reads `value` as `other`. It must not have been read yet.
    pub(crate) fn equate(&mut self, value: Value, other: Value) {
        self.polynomials.insert(value, Polynomial::symbol(other));
    }

    fn read(&mut self, ir: &Ir, value: Value, depth: u32) -> Polynomial {
        if let Some(known) = self.polynomials.get(&value) {
            return known.clone();
        }
        let polynomial = self
            .expand(ir, value, depth)
            .unwrap_or_else(|| Polynomial::symbol(value));
        self.polynomials.insert(value, polynomial.clone());
        polynomial
    }

    fn expand(&mut self, ir: &Ir, value: Value, depth: u32) -> Option<Polynomial> {
        if let Some(constant) = ir.constant_int(value) {
            return Some(Polynomial::constant(constant));
        }
        let op = ir
            .defining_op(value)
            .filter(|&op| depth > 0 && ir.is_inside(op, self.scope))?;
        let is_wide = |&operand: &Value| {
            ir.ty(operand).is_int_or_index() && ir.ty(operand).bits().is_none_or(|bits| bits >= 32)
        };
        ir.operands(op).iter().all(is_wide).then_some(())?;
        let mut operand = |at| self.read(ir, ir.operand(op, at), depth - 1);
        match ir.kind(op) {
            arith::ADDI => operand(0).plus(&operand(1), 1),
            arith::SUBI => operand(0).minus(&operand(1)),
            arith::MULI => operand(0).times(&operand(1)),
            arith::SHLI => {
                let amount = ir
                    .constant_int(ir.operand(op, 1))
                    .filter(|amount| (0..32).contains(amount))?;
                operand(0).times(&Polynomial::constant(1 << amount))
            }
            arith::INDEX_CAST
            | arith::INDEX_CASTUI
            | arith::EXTSI
            | arith::EXTUI
            | arith::TRUNCI => Some(operand(0)),
            _ => None,
        }
    }
}
