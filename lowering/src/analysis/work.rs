//! The *work* of a loop nest or a kernel: the bytes that it must move and the float operations that
//! it does, as launch expressions. A profile divides them by the time.
//!
//! Both describe the code as it is written, whatever a schedule or an emulation makes of it. The
//! bytes are the *compulsory traffic*, which is what a perfect cache would leave: an element counts
//! once if it is read and once if it is written. So for each array they are the lesser of what its
//! accesses move in all, and of the box that holds their subscripts.
//!
//! It is an estimate. A loop whose bounds vary counts with their means, and a branch that the launch
//! doesn't decide counts with the accesses of both sides and the operations of the longer.

use gangplank_abi::{BinaryOp, Expr, Input};
use gangplank_frontend::dialects::{Dialect, arith, complex, func, math, memref, scf, vector};
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Block, Ir, Op, Traits, Type, Value, layout};
use indexmap::IndexMap;

use super::ranges::SymbolicRanges;
use super::ranges::linear::{add, max, min, mul, offset, size, sub};

/// An estimate with more nodes is not worth its place in a plan.
const MAX_NODES: usize = 2000;

pub(crate) struct Work {
    pub bytes: Expr,
    /// On floats of up to 32 bits, and on `f64`. `None` if the data decides how many.
    pub operations: Option<[Expr; 2]>,
}

/// How often something happens at a launch. `None` if the data decides that.
type Count = Option<Expr>;

impl Work {
    /// Of running `op` so many `times`. It is `function`, or an op of it that uses its arguments
    /// directly.
    pub fn of(ir: &Ir, function: Op, op: Op, times: Expr) -> Option<Self> {
        let mut walk = Walk {
            ir,
            ranges: SymbolicRanges::new(ir, function),
            index_bits: layout::index_bits(ir, function),
            footprints: IndexMap::new(),
            operations: Some(IndexMap::new()),
            is_opaque: false,
        };
        walk.op(op, &Some(times), true);
        let footprints = walk.footprints.values();
        let work = Self {
            bytes: sum(footprints.map(Footprint::bytes)),
            operations: walk.operations.map(|by_count| {
                [0, 1].map(|width| {
                    let terms = by_count.iter();
                    sum(terms.map(|(count, each)| mul(count, &Expr::Const(each[width]))))
                })
            }),
        };
        let operations = work.operations.iter().flatten();
        let nodes = size(&work.bytes) + operations.map(size).sum::<usize>();
        (!walk.is_opaque && nodes <= MAX_NODES).then_some(work)
    }
}

fn sum(terms: impl Iterator<Item = Expr>) -> Expr {
    terms.fold(Expr::Const(0), |sum, term| add(&sum, &term))
}

fn product(count: &Count, factor: Count) -> Count {
    Some(mul(count.as_ref()?, &factor?))
}

/// What is read of one array, or what is written.
struct Footprint {
    /// The bytes of all the accesses, however often they repeat each other.
    moved: Count,
    /// In each dimension, the first subscript and the one past the last.
    bounds: Vec<[Expr; 2]>,
    sizes: Vec<Expr>,
    element_bytes: i64,
}

impl Footprint {
    fn bytes(&self) -> Expr {
        let mut in_box = Expr::Const(self.element_bytes);
        for ([first, end], size) in self.bounds.iter().zip(&self.sizes) {
            in_box = mul(&in_box, &min(&natural(&sub(end, first)), size));
        }
        match &self.moved {
            Some(moved) => min(moved, &in_box),
            None => in_box,
        }
    }
}

fn natural(value: &Expr) -> Expr {
    max(value, &Expr::Const(0))
}

struct Walk<'a> {
    ir: &'a Ir,
    ranges: SymbolicRanges,
    index_bits: u32,
    /// By the number of the argument, and whether it is written.
    footprints: IndexMap<(u32, bool), Footprint>,
    /// For each count, the narrow and the wide operations that run so often.
    operations: Option<IndexMap<Expr, [i64; 2]>>,
    /// Whether there is code that the walk can't see.
    is_opaque: bool,
}

impl Walk<'_> {
    fn block(&mut self, block: Block, count: &Count, counts_operations: bool) {
        for op in self.ir.ops(block) {
            self.op(op, count, counts_operations);
        }
    }

    fn op(&mut self, op: Op, count: &Count, counts_operations: bool) {
        let ir = self.ir;
        self.is_opaque |= ir.kind(op) == func::CALL;
        self.accesses(op, count);
        if counts_operations && let Some((is_wide, each)) = float_operations(ir, op) {
            match (count, &mut self.operations) {
                (Some(count), Some(by_count)) => {
                    by_count.entry(count.clone()).or_default()[usize::from(is_wide)] += each;
                }
                _ => self.operations = None,
            }
        }
        let inside = match ir.kind(op) {
            scf::IF => return self.branch(scf::If(op), count, counts_operations),
            scf::FOR => product(count, self.trips(scf::For(op).bounds(ir))),
            scf::PARALLEL => {
                let bounds = scf::Parallel(op).bounds(ir).into_iter();
                bounds.fold(count.clone(), |all, it| product(&all, self.trips(it)))
            }
            _ if ir.regions(op).len() == 0 => return,
            kind if kind.has(Traits::LOOP) => None,
            _ => count.clone(),
        };
        for region in ir.regions(op) {
            // Branches between blocks may form loops.
            let is_structured = ir.blocks(region).len() == 1;
            let count = if is_structured { &inside } else { &None };
            for &block in ir.blocks(region) {
                self.block(block, count, counts_operations);
            }
        }
    }

    fn branch(&mut self, branch: scf::If, count: &Count, counts_operations: bool) {
        let ir = self.ir;
        let sides = [Some(branch.then_block(ir)), branch.else_block(ir)];
        let length = |side: Option<Block>| -> i64 {
            let ops = side.into_iter().flat_map(|block| ir.ops(block));
            let all = ops.flat_map(|op| [op].into_iter().chain(ir.collect(op, |it| it != op)));
            all.filter_map(|op| Some(float_operations(ir, op)?.1)).sum()
        };
        let longer = length(sides[0]) >= length(sides[1]);
        for (side, holds) in sides.into_iter().zip([true, false]) {
            let Some(block) = side else { continue };
            match self.ranges.test(ir, branch.condition(ir), holds) {
                Some(taken) => {
                    let taken = Expr::select(taken, Expr::Const(1), Expr::Const(0));
                    self.block(block, &product(count, Some(taken)), counts_operations);
                }
                None => self.block(block, count, counts_operations && holds == longer),
            }
        }
    }

    fn trips(&mut self, bounds: scf::Bounds) -> Count {
        let [lower, upper, step] = bounds.map(|bound| self.mean(bound));
        let distance = natural(&sub(&upper?, &lower?));
        Some(match step? {
            Expr::Const(1) => distance,
            step => Expr::binary(BinaryOp::CeilDiv, distance, step),
        })
    }

    fn mean(&mut self, value: Value) -> Option<Expr> {
        let range = self.ranges.of(self.ir, value);
        let low = range.low?;
        Some(match sub(&range.high?, &low) {
            Expr::Const(0) => low,
            width => add(&low, &Expr::binary(BinaryOp::Div, width, Expr::Const(2))),
        })
    }

    fn accesses(&mut self, op: Op, count: &Count) {
        for (kind, memref) in self.ir.accesses(op) {
            let root = self.ir.view_root(memref);
            let Some(argument) = self.ranges.argument_number(self.ir, root) else {
                continue;
            };
            let directions: &[bool] = match kind {
                AccessKind::Read => &[false],
                AccessKind::Write => &[true],
                AccessKind::Update => &[false, true],
                AccessKind::Free => &[],
            };
            for &is_written in directions {
                if let Some(footprint) = self.footprint(op, root, argument, count) {
                    self.include((argument, is_written), footprint);
                }
            }
        }
    }

    /// Of one op, on an argument or on a view of it.
    fn footprint(
        &mut self,
        op: Op,
        root: Value,
        argument: u32,
        count: &Count,
    ) -> Option<Footprint> {
        let ir = self.ir;
        let ty = ir.ty(root).as_memref()?;
        let size = |(at, size): (u32, &Option<i64>)| {
            size.map_or(Input::Size(argument, at).into(), Expr::Const)
        };
        let sizes: Vec<Expr> = (0..).zip(&ty.shape).map(size).collect();
        let whole = |size: &Expr| [Expr::Const(0), size.clone()];
        let mut bounds: Vec<_> = sizes.iter().map(whole).collect();
        let mut moved = None;
        if let Some(access) = memref::Access::of(ir, op) {
            let value = access.stored(ir).unwrap_or_else(|| ir.result(op));
            moved = product(count, Some(Expr::Const(self.bytes_of(ir.ty(value)))));
            if access.memref(ir) == root && ir.ty(value) == ty.element {
                for (bounds, &subscript) in bounds.iter_mut().zip(access.indices(ir)) {
                    let range = self.ranges.of(ir, subscript);
                    if let (Some(low), Some(high)) = (range.low, range.high) {
                        *bounds = [low, offset(&high, 1)];
                    }
                }
            }
        }
        Some(Footprint {
            moved,
            bounds,
            sizes,
            element_bytes: self.bytes_of(ty.element),
        })
    }

    fn include(&mut self, key: (u32, bool), new: Footprint) {
        let Some(all) = self.footprints.get_mut(&key) else {
            self.footprints.insert(key, new);
            return;
        };
        let both = all.moved.as_ref().zip(new.moved.as_ref());
        all.moved = both.map(|(earlier, own)| add(earlier, own));
        for ((bounds, [first, end]), whole) in all.bounds.iter_mut().zip(new.bounds).zip(new.sizes)
        {
            *bounds = [min(&bounds[0], &first), max(&bounds[1], &end)];
            // Subscripts that can't be compared would make the box grow with each access.
            if size(&bounds[0]) + size(&bounds[1]) > MAX_NODES / 20 {
                *bounds = [Expr::Const(0), whole];
            }
        }
    }

    fn bytes_of(&self, ty: Type) -> i64 {
        let (scalar, lanes) = ty.parts();
        i64::from(scalar.bits().unwrap_or(self.index_bits).div_ceil(8)) * lanes as i64
    }
}

/// Whether `op` computes on `f64`, and how many operations it is. As is usual, a multiply-add is
/// two, a function such as `exp` is one, and what only moves, converts or compares is none.
fn float_operations(ir: &Ir, op: Op) -> Option<(bool, i64)> {
    let (scalar, lanes) = ir.ty(*ir.operands(op).first()?).parts();
    if !scalar.is_float() {
        return None;
    }
    let each = match ir.kind(op) {
        arith::ADDF | arith::SUBF | arith::MULF | arith::DIVF | arith::REMF => 1,
        arith::MAXIMUMF | arith::MINIMUMF | arith::MAXNUMF | arith::MINNUMF => 1,
        memref::ATOMIC_RMW | vector::REDUCTION | complex::ADD | complex::SUB => 1,
        math::FMA | vector::FMA => 2,
        // A product of two parts takes four multiplications and two additions.
        complex::MUL | complex::DIV => 3,
        math::ABSF | math::COPYSIGN => return None,
        kind if kind.dialect() == Dialect::Math => 1,
        _ => return None,
    };
    Some((scalar == Type::F64, each * lanes as i64))
}
