//! `canonicalize`: folds constants and applies local rewrites, until none applies.
//!
//! Many ways to write one computation end in one *canonical form*, so that later passes need to
//! know only that form.
//!
//! ```mlir
//! %a = arith.addi %c2, %x : i32   // the constant moves to the right
//! %b = arith.addi %a, %c3 : i32   // and then joins this one
//! %r = scf.if %true -> (i32) {    // only one branch can run
//!   scf.yield %b : i32
//! } else {
//!   scf.yield %x : i32
//! }
//! return %r : i32
//! ```
//!
//! becomes
//!
//! ```mlir
//! %c5 = arith.constant 5 : i32
//! %b = arith.addi %x, %c5 : i32
//! return %b : i32
//! ```
//!
//! This is a *worklist* algorithm: when an op changes, its users are looked at again. The rules are
//! in the submodules, and each gives `Some` if it changed anything. Constants are pooled at the top
//! of each region that values can't cross, so that equal constants are one value.

mod casts;
mod comparisons;
mod control;
mod floats;
mod fold;
mod integers;
mod shaped;

use std::ops::{Deref, DerefMut};

use gangplank_frontend::attr::{sign_extend, truncate};
use gangplank_frontend::dialects::{Dialect, arith, scf, ub};
use gangplank_frontend::{
    Attr, Block, Builder, Ir, NewOp, Op, OpKind, Position, Region, Traits, Type, Value, layout,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{dce, is_boundary};
use crate::{Anchor, Pass};

pub static PASS: Pass = Pass::new(
    "canonicalize",
    "Fold constants, apply exact identities and simplify control flow",
    Anchor::Any,
    |ir, op, _| {
        run_on(ir, op);
        Ok(())
    },
);

const MAX_ROUNDS: usize = 4;
/// Real code needs two or three. The limit ends the rewriting of ops that use their own results, as
/// dead code may.
const REWRITES_PER_OP: usize = 32;

pub fn run_on(ir: &mut Ir, op: Op) {
    for _ in 0..MAX_ROUNDS {
        // Removing dead code makes more work only by emptying a branch or bringing two together.
        let may_expose_more = simplify_regions(ir, op);
        if !dce::erase_dead_code(ir, op) || !may_expose_more {
            return;
        }
    }
}

/// Says whether it met more than one branch.
fn simplify_regions(ir: &mut Ir, op: Op) -> bool {
    let mut many_branches = false;
    for region in ir.regions(op) {
        let Some(entry) = ir.entry(region) else {
            continue;
        };
        let mut rewriter = Rewriter {
            index_bits: layout::index_bits(ir, op),
            ir,
            owner: op,
            entry,
            worklist: Vec::new(),
            queued: FxHashSet::default(),
            nested: Vec::new(),
            pool: FxHashMap::default(),
            last_pooled: None,
            branches: 0,
        };
        rewriter.enqueue(region);
        rewriter.drain();
        many_branches |= rewriter.branches > 1;
        for inner in rewriter.nested {
            many_branches |= !ir.is_erased(inner) && simplify_regions(ir, inner);
        }
    }
    many_branches
}

/// Simplifies one region, up to the boundaries inside it. It derefs to the [`Ir`].
struct Rewriter<'a> {
    ir: &'a mut Ir,
    owner: Op,
    entry: Block,
    index_bits: u32,
    worklist: Vec<Op>,
    /// The ops with many results that are on the worklist. A visit looks at each result, so they
    /// are on it at most once.
    queued: FxHashSet<Op>,
    /// The ops whose regions have a pool of their own.
    nested: Vec<Op>,
    /// The constants by value and type. Poison has no value.
    pool: FxHashMap<(Option<Attr>, Type), Value>,
    last_pooled: Option<Op>,
    branches: usize,
}

impl Rewriter<'_> {
    /// Queues the ops of `region`, so that they are popped as they come in the text, but each after
    /// those inside it.
    fn enqueue(&mut self, region: Region) {
        for number in (0..self.blocks(region).len()).rev() {
            let mut next = self.last_op(self.blocks(region)[number]);
            while let Some(op) = next {
                next = self.previous_op(op);
                self.push(op);
                for inner in self.regions(op).rev() {
                    if is_boundary(self, op) {
                        self.nested.push(op);
                        break;
                    }
                    self.branches +=
                        usize::from(self.kind(op) == scf::IF && self.entry(inner).is_some());
                    self.enqueue(inner);
                }
            }
        }
    }

    fn push(&mut self, op: Op) {
        if !self.is_wide(op) || self.queued.insert(op) {
            self.worklist.push(op);
        }
    }

    fn is_wide(&self, op: Op) -> bool {
        self.results(op).len() > 2
    }

    fn drain(&mut self) {
        let mut fuel = REWRITES_PER_OP * self.worklist.len();
        while let Some(op) = self.worklist.pop() {
            if self.is_wide(op) {
                self.queued.remove(&op);
            }
            if !self.is_erased(op) && self.simplify(op).is_some() {
                let Some(left) = fuel.checked_sub(1) else {
                    return;
                };
                fuel = left;
            }
        }
    }

    fn simplify(&mut self, op: Op) -> Option<()> {
        let kind = self.kind(op);
        let value = match kind.dialect() {
            _ if matches!(kind, arith::CONSTANT | ub::POISON) => return self.pool_existing(op),
            Dialect::Scf | Dialect::Cf | Dialect::Gangplank => return control::simplify(self, op),
            Dialect::Math if let Some(square) = floats::square(self, op) => square,
            Dialect::Math | Dialect::Index => return fold::scalars(self, op),
            Dialect::Arith if fold::scalars(self, op).is_some() => return Some(()),
            Dialect::Arith => self.simplify_arith(op)?,
            Dialect::Affine => fold::affine(self, op)?,
            Dialect::MemRef | Dialect::Vector if shaped::bypass_cast(self, op).is_some() => {
                return Some(());
            }
            Dialect::MemRef | Dialect::Vector => shaped::simplify(self, op)?,
            _ => return None,
        };
        self.replace(op, &[value]);
        Some(())
    }

    /// The value to use instead of the result of `op`. That is the result itself if `op` was
    /// changed in place.
    fn simplify_arith(&mut self, op: Op) -> Option<Value> {
        if self.results(op).len() != 1 {
            return None;
        }
        match *self.operands(op) {
            [operand] => casts::simplify(self, op, operand),
            [condition, a, b] => comparisons::select(self, op, [condition, a, b]),
            [lhs, rhs] if self.kind(op) == arith::CMPI => comparisons::cmpi(self, op, lhs, rhs),
            [lhs, rhs]
                if self.has(op, Traits::COMMUTATIVE)
                    && self.is_constant(lhs)
                    && !self.is_constant(rhs) =>
            {
                Some(self.update(op, &[rhs, lhs]))
            }
            [lhs, rhs] if self.ty(lhs).element().is_float() => floats::simplify(self, op, lhs, rhs),
            [lhs, rhs] => integers::simplify(self, op, lhs, rhs),
            _ => None,
        }
    }

    fn pool_existing(&mut self, op: Op) -> Option<()> {
        let result = self.result(op);
        let key = (self.constant(result).cloned(), self.ty(result));
        match *self.pool.entry(key).or_insert(result) {
            pooled if pooled != result => self.ir.replace(op, &[pooled]),
            _ => self.place_in_pool(op),
        }
        None
    }

    fn place_in_pool(&mut self, op: Op) {
        let position = self
            .last_pooled
            .map_or(self.start(self.entry), |last| self.after(last));
        self.ir.place(op, position);
        self.last_pooled = Some(op);
    }

    /// The pool's constant, made for the sake of `user` if there is none.
    fn pooled(&mut self, user: Op, value: Attr, ty: Type) -> Value {
        let key = (Some(value.clone()), ty);
        if let Some(&pooled) = self.pool.get(&key) {
            return pooled;
        }
        let new = NewOp::new(arith::CONSTANT).attr("value", value).result(ty);
        let op = self.ir.create(new, self.ir.loc(user));
        self.place_in_pool(op);
        self.pool.insert(key, self.ir.result(op));
        self.result(op)
    }

    /// The width of a scalar or a vector's lanes, if it is one that we compute with.
    fn width(&self, ty: Type) -> Option<u32> {
        let element = ty.as_vector().map_or(ty, |_| ty.element());
        if element == Type::INDEX {
            return Some(self.index_bits);
        }
        element.bits().filter(|bits| (1..=64).contains(bits))
    }

    fn is_constant(&self, value: Value) -> bool {
        self.defining_op(value)
            .is_some_and(|op| self.has(op, Traits::CONSTANT))
    }

    /// The bits of a constant scalar, or of every lane of a constant vector.
    fn splat(&self, value: Value) -> Option<u64> {
        let bits = match self.constant(value)? {
            Attr::Scalar(bits, _) => *bits,
            Attr::Dense(_, lanes) if lanes.len() == 1 => lanes[0],
            _ => return None,
        };
        Some(truncate(bits, self.width(self.ty(value))?))
    }

    /// The signed value of a [`splat`](Self::splat).
    fn signed(&self, value: Value) -> Option<i64> {
        Some(sign_extend(self.splat(value)?, self.width(self.ty(value))?))
    }

    /// How an attribute holds `bits`: those of a narrow `index` are extended to 64.
    fn stored(&self, bits: u64, ty: Type) -> u64 {
        match ty.element().bits() {
            Some(width) => truncate(bits, width),
            None => sign_extend(bits, self.index_bits) as u64,
        }
    }

    /// A constant scalar, or a vector with `bits` in every lane.
    fn make_splat(&mut self, user: Op, bits: u64, ty: Type) -> Value {
        let bits = self.stored(bits, ty);
        let value = if ty.as_vector().is_some() {
            Attr::Dense(ty, [bits].into())
        } else {
            Attr::Scalar(bits, ty)
        };
        self.pooled(user, value, ty)
    }

    /// A constant to replace `op` with.
    fn result_splat(&mut self, op: Op, bits: u64) -> Option<Value> {
        let ty = self.ty(self.result(op));
        self.width(ty).map(|_| self.make_splat(op, bits, ty))
    }

    /// The operands of the op that defines `value`, if that is of this kind.
    fn operands_of<const N: usize>(&self, value: Value, kind: OpKind) -> Option<[Value; N]> {
        self.operands(self.defined_by(value, kind)?).try_into().ok()
    }

    /// A new op to replace `op` with. It has none of the flags of `op`, which may not hold for it.
    fn build(&mut self, op: Op, new: NewOp) -> Value {
        let mut b = Builder::before(self.ir, op);
        let new = b.insert(new);
        self.worklist.push(new);
        self.result(new)
    }

    fn build_like(&mut self, op: Op, kind: OpKind, operands: &[Value]) -> Value {
        let ty = self.ty(self.result(op));
        self.build(op, NewOp::new(kind).operands(operands).result(ty))
    }

    /// Gives `op` other operands, and returns its result.
    fn update(&mut self, op: Op, operands: &[Value]) -> Value {
        self.ir.set_operands(op, operands);
        self.result(op)
    }

    /// Queues `op`, unless it is beyond a boundary.
    fn revisit(&mut self, op: Op) {
        let around = || {
            self.ancestors(op)
                .take_while(|&ancestor| ancestor != self.owner)
        };
        if op != self.owner
            && (self.nested.is_empty() || !around().any(|ancestor| is_boundary(self, ancestor)))
        {
            self.push(op);
        }
    }

    fn revisit_users(&mut self, value: Value) {
        for user in self.users(value).collect::<SmallVec<[Op; 8]>>() {
            if self.has(user, Traits::TERMINATOR)
                && let Some(parent) = self.parent_op(user)
            {
                self.revisit(parent);
            }
            self.revisit(user);
        }
    }

    fn forward(&mut self, old: Value, new: Value) {
        self.revisit_users(old);
        self.ir.replace_uses(old, new);
    }

    fn replace(&mut self, op: Op, values: &[Value]) {
        for result in self.results(op) {
            self.revisit_users(result);
        }
        // A rule that has changed `op` in place gives its own result.
        if matches!(values, &[value, ..] if self.defining_op(value) == Some(op)) {
            self.worklist.push(op);
        } else {
            self.ir.replace(op, values);
        }
    }

    /// Replaces `op` by the ops of one of its blocks, with `arguments` for that block's own. The
    /// results of `op` are the last of the values that the block yields.
    fn replace_by_block(&mut self, op: Op, block: Block, arguments: &[Value]) {
        for (number, &value) in arguments.iter().enumerate() {
            self.forward(self.arguments(block)[number], value);
        }
        let yielded = self.ir.inline_block(block, &[], Position::Before(op));
        self.replace(op, &yielded[yielded.len() - self.results(op).len()..]);
    }
}

impl Deref for Rewriter<'_> {
    type Target = Ir;

    fn deref(&self) -> &Ir {
        self.ir
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Ir {
        self.ir
    }
}
