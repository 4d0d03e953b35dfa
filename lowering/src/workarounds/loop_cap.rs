//! `check-loop-cap`: a kernel finds out whether its driver has cut its loops short.
//!
//! Old releases of Mesa's software drivers give each thread one budget of iterations, and once that
//! is spent every loop runs once. So a last loop of two rounds tells, and the kernel's own loops
//! pay nothing.

use std::sync::Arc;

use gangplank_abi::{Expr, Input, Target};
use gangplank_frontend::dialects::{arith, cf, func, gangplank, gpu, memref, scf};
use gangplank_frontend::enums::{AtomicRmwKind, Axis, IntPredicate};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Attr, Builder, Ir, Loc, Mapping, NewOp, Op, Result, Traits, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use super::loop_exits::{has_zero, zero};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "check-loop-cap",
    "Makes kernels fail, instead of going wrong, where the driver ends long loops early",
    Anchor::GpuModule,
    run,
);

/// The most lanes in a vector of these drivers.
const DRIVER_LANES: i64 = 16;
const UNBOUNDED: u64 = u64::MAX;
/// Calls nested deeper count as unbounded.
const MAX_CALL_DEPTH: u32 = 64;

fn run(ir: &mut Ir, gpu_module: Op, context: &mut PassContext) -> Result<()> {
    let Some(cap) = context.target.device.loop_cap else {
        return Ok(());
    };
    let mut counter = Counter {
        target: context.target,
        symbols: SymbolTable::default(),
        functions: FxHashMap::default(),
    };
    let kernels: Vec<Op> = ir
        .children(gpu_module)
        .filter(|&op| ir.attr(op, gpu::KERNEL).is_some())
        .collect();
    for kernel in kernels {
        let costs = ir
            .children(kernel)
            .map(|op| (counter.iterations(ir, op, 0), ir.loc(op)));
        let (total, longest) = costs.fold((0u64, (0, Loc::UNKNOWN)), |(total, longest), cost| {
            (
                total.saturating_add(cost.0),
                if cost.0 > longest.0 { cost } else { longest },
            )
        });
        if total >= cap.into() {
            let is_unbounded = total == UNBOUNDED;
            if let Some(width) = padded_width(ir, kernel).filter(|_| is_unbounded) {
                let start = ir.start(ir.body(kernel));
                let is_real = is_real_thread(&mut Builder::new(ir, start, longest.1), width);
                counter.keep_padding_out(ir, kernel, is_real);
            }
            for exit in ir.collect(kernel, |op| ir.kind(op) == gpu::RETURN) {
                probe(
                    &mut Builder::new(ir, gangplank_frontend::Position::Before(exit), longest.1),
                    cap,
                );
            }
        }
    }
    Ok(())
}

/// Whether constant bounds keep every kernel under `cap`, so that a driver which has one needs no
/// other code.
pub fn stays_under(ir: &Ir, gpu_module: Op, target: &Target, cap: u32) -> bool {
    let mut counter = Counter {
        target,
        symbols: SymbolTable::default(),
        functions: FxHashMap::default(),
    };
    let mut kernels = ir
        .children(gpu_module)
        .filter(|&op| ir.attr(op, gpu::KERNEL).is_some());
    kernels.all(|kernel| counter.inside(ir, kernel, 0) < cap.into())
}

/// The block's size along x, unless it is known to fill the driver's vectors.
fn padded_width(ir: &Ir, kernel: Op) -> Option<Arc<Expr>> {
    match ir
        .attr(kernel, "known_block_size")
        .and_then(Attr::as_dense_array)
    {
        Some(&[width, ..]) => (width % DRIVER_LANES != 0).then(|| Arc::new(Expr::Const(width))),
        _ => Some(Arc::new(Input::Block(0).into())),
    }
}

/// False in the lanes that pad a row of `width` threads.
fn is_real_thread(b: &mut Builder, width: Arc<Expr>) -> Value {
    if !matches!(*width, Expr::Const(1)) {
        let id = b.value(
            NewOp::new(gpu::THREAD_ID)
                .attr("dimension", Axis::X)
                .result(Type::INDEX),
        );
        let width = b.value(
            NewOp::new(gangplank::PARAMETER)
                .attr("value", Attr::Expr(width))
                .result(Type::INDEX),
        );
        return b.cmpi(IntPredicate::Ult, id, width);
    }
    // Here the driver makes the id 0 in every lane. But an atomic gives them 0 too.
    let flag = b.workgroup_array(1, Type::I32);
    let first = b.index(0);
    let one = b.int(1, Type::I32);
    let mut set = || {
        let update = NewOp::new(memref::ATOMIC_RMW).operands(&[one, flag, first]);
        b.value(update.attr("kind", AtomicRmwKind::OrI).result(Type::I32))
    };
    let [_, seen] = [set(), set()];
    b.cmpi_int(IntPredicate::Ne, seen, 0)
}

fn probe(b: &mut Builder, cap: u32) {
    // As a parameter, the bound is one that the driver can't unroll to.
    let two = Attr::Expr(Arc::new(Expr::Const(2)));
    let rounds = b.value(
        NewOp::new(gangplank::PARAMETER)
            .attr("value", two)
            .result(Type::I32),
    );
    let [zero, one] = [0, 1].map(|value| b.int(value, Type::I32));
    let counted = b.for_loop([zero, rounds, one], &[zero], |b, _, count| {
        smallvec::smallvec![b.binary(arith::ADDI, count[0], one)]
    });
    let whole = b.cmpi(IntPredicate::Eq, counted[0], rounds);
    let message = format!(
        "this driver (Mesa's lavapipe or llvmpipe) ends a thread's loops after {cap} iterations in all, and the kernel \
         needs more; use a newer Mesa, a GPU, or the device `cpu`"
    );
    b.insert(
        NewOp::new(cf::ASSERT)
            .operands(&[whole])
            .attr("msg", Attr::string(&message)),
    );
}

struct Counter<'a> {
    target: &'a Target,
    symbols: SymbolTable,
    functions: FxHashMap<Op, u64>,
}

impl Counter<'_> {
    /// At most how much of the budget `op` spends.
    fn iterations(&mut self, ir: &Ir, op: Op, depth: u32) -> u64 {
        match ir.kind(op) {
            // The test that ends a loop counts as one more round.
            scf::FOR => trip_count(ir, op)
                .saturating_add(1)
                .saturating_mul(self.inside(ir, op, depth).saturating_add(1)),
            func::CALL => self.call(ir, op, depth),
            // `legalize-for-naga` makes loops of these.
            memref::ATOMIC_RMW
                if self.target.device.through_naga
                    && matches!(
                        ir.get(op, "kind"),
                        Some(AtomicRmwKind::MinS | AtomicRmwKind::MaxS)
                    ) =>
            {
                UNBOUNDED
            }
            _ if ir.has(op, Traits::LOOP) || !ir.successors(op).is_empty() => UNBOUNDED,
            _ => self.inside(ir, op, depth),
        }
    }

    /// The lanes that pad a row of a block run its loops too, and read zeros, on which a search
    /// never ends. Every real thread passes the test that keeps them out, so barriers may be under
    /// it.
    fn keep_padding_out(&mut self, ir: &mut Ir, parent: Op, is_real: Value) {
        for op in ir.children(parent).collect::<Vec<_>>() {
            if self.iterations(ir, op, 0) != UNBOUNDED {
                continue;
            }
            let types = ir.types(&ir.results(op).collect::<Values>());
            if !types.iter().all(|&ty| has_zero(ty)) {
                self.keep_padding_out(ir, op, is_real);
                continue;
            }
            let mut b = Builder::before(ir, op);
            let run = |b: &mut Builder| {
                let copy = b.copy(op, &mut Mapping::default());
                b.results(copy).collect()
            };
            let results = b.if_else(is_real, &types, run, |b| {
                types.iter().map(|&ty| zero(b, ty)).collect()
            });
            b.replace(op, &results);
        }
    }

    fn inside(&mut self, ir: &Ir, op: Op, depth: u32) -> u64 {
        ir.children(op).fold(0, |total, inner| {
            self.iterations(ir, inner, depth).saturating_add(total)
        })
    }

    fn call(&mut self, ir: &Ir, call: Op, depth: u32) -> u64 {
        let Some(callee) = self
            .symbols
            .resolve(ir, call, "callee")
            .filter(|_| depth < MAX_CALL_DEPTH)
        else {
            return UNBOUNDED;
        };
        if let Some(&known) = self.functions.get(&callee) {
            return known;
        }
        // This is what a recursive call finds.
        self.functions.insert(callee, UNBOUNDED);
        let total = self.inside(ir, callee, depth + 1);
        self.functions.insert(callee, total);
        total
    }
}

fn trip_count(ir: &Ir, op: Op) -> u64 {
    match [0, 1, 2].map(|number| ir.constant_int(ir.operand(op, number))) {
        [Some(lower), Some(upper), _]
            if lower.min(upper) < 0 && ir.attr(op, "unsignedCmp").is_some() =>
        {
            UNBOUNDED
        }
        [Some(lower), Some(upper), Some(step @ 1..)] => {
            upper.max(lower).abs_diff(lower).div_ceil(step as u64)
        }
        _ => UNBOUNDED,
    }
}
