//! `check-loop-cap`: has a kernel find out whether its driver has cut its loops short.
//!
//! ```mlir
//! scf.for %i = %c0 to %c5000 step %c1 {
//! }
//! gpu.return
//! ```
//!
//! With a cap of 1000 iterations, that becomes
//!
//! ```mlir
//! scf.for %i = %c0 to %c5000 step %c1 {
//! }
//! %two = gangplank.parameter #gangplank.expr<"2"> : i32
//! %counted = scf.for %j = %zero to %two ...    // adds 1 in each iteration
//! %whole = arith.cmpi eq, %counted, %two : i32
//! cf.assert %whole, "this driver ... ends a thread's loops after 1000 iterations ..."
//! gpu.return
//! ```
//!
//! Old releases of Mesa's software drivers give each thread one budget of iterations, and once that
//! is spent every loop runs once. So a last loop of two iterations tells, and the kernel's own
//! loops pay nothing.

use gangplank_abi::{Expr, Input};
use gangplank_frontend::dialects::{func, gpu, memref, scf};
use gangplank_frontend::enums::{AtomicRmwKind, Axis, IntPredicate};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Attr, Builder, Ir, Loc, Mapping, Op, Position, Result, Traits, Type, Value,
};
use rustc_hash::FxHashMap;

use super::loop_exits::{has_zero, zero};
use crate::analysis::device_code::kernels;
use crate::analysis::target::TargetInfo;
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
    let target = context.target;
    if target.rules_out(|it| it.device.loop_cap.is_some()) {
        context.preserve_analyses();
        return Ok(());
    }
    let mut budget = Budget::new(target);
    for kernel in kernels(ir, gpu_module) {
        let total = budget.inside(ir, kernel, 0);
        let may_reach = |&cap: &u32| total >= cap.into();
        let Some(cap) = target.ask(|it| it.device.loop_cap.filter(may_reach)) else {
            continue;
        };
        let loc = budget.costliest(ir, kernel);
        if total == UNBOUNDED
            && let Some(width) = padded_width(ir, kernel)
        {
            let start = ir.start(ir.body(kernel));
            let is_real = is_real_thread(&mut Builder::new(ir, start, loc), width);
            budget.keep_padding_out(ir, kernel, is_real);
        }
        for exit in ir.collect(kernel, |op| ir.kind(op) == gpu::RETURN) {
            probe(&mut Builder::new(ir, Position::Before(exit), loc), cap);
        }
    }
    Ok(())
}

/// The block's size along x, unless it is known to fill the driver's vectors.
fn padded_width(ir: &Ir, kernel: Op) -> Option<Expr> {
    let known = ir.attr(kernel, gpu::KNOWN_BLOCK_SIZE);
    match known.and_then(Attr::as_dense_array) {
        Some(&[width, ..]) => (width % DRIVER_LANES != 0).then_some(Expr::Const(width)),
        _ => Some(Input::Block(0).into()),
    }
}

/// False in the lanes that pad a row of `width` threads.
fn is_real_thread(b: &mut Builder, width: Expr) -> Value {
    if !matches!(width, Expr::Const(1)) {
        let id = b.thread_id(Axis::X);
        let width = b.launch_parameter(width, Type::INDEX);
        return b.cmpi(IntPredicate::Ult, id, width);
    }
    // Here the driver makes the id 0 in every lane. But an atomic gives them 0 too.
    let flag = b.workgroup_array(1, Type::I32);
    let first = b.index(0);
    let one = b.int(1, Type::I32);
    b.atomic_rmw(AtomicRmwKind::OrI, one, flag, &[first]);
    let seen = b.atomic_rmw(AtomicRmwKind::OrI, one, flag, &[first]);
    b.cmpi_int(IntPredicate::Ne, seen, 0)
}

fn probe(b: &mut Builder, cap: u32) {
    // As a parameter, the bound is one that the driver can't unroll to.
    let rounds = b.launch_parameter(Expr::Const(2), Type::I32);
    let [zero, one] = [0, 1].map(|value| b.int(value, Type::I32));
    let counted = b.for_loop([zero, rounds, one], &[zero], |b, _, count| {
        smallvec::smallvec![b.add(count[0], one)]
    });
    let whole = b.cmpi(IntPredicate::Eq, counted[0], rounds);
    let message = format!(
        "this driver (Mesa's lavapipe or llvmpipe) ends a thread's loops after {cap} iterations in \
         all, and the kernel needs more; use a newer Mesa, a GPU, or the device `cpu`"
    );
    b.assert_that(whole, &message);
}

/// Bounds how many iterations of the driver's budget an op spends.
struct Budget<'a> {
    target: &'a TargetInfo,
    symbols: SymbolTable,
    functions: FxHashMap<Op, u64>,
}

impl<'a> Budget<'a> {
    fn new(target: &'a TargetInfo) -> Self {
        Self {
            target,
            symbols: SymbolTable::default(),
            functions: FxHashMap::default(),
        }
    }

    /// Where the first of the kernel's own ops that spends the most is.
    fn costliest(&mut self, ir: &Ir, kernel: Op) -> Loc {
        let ops = ir.children(kernel);
        let costliest = ops.min_by_key(|&op| std::cmp::Reverse(self.iterations(ir, op, 0)));
        costliest.map_or(Loc::UNKNOWN, |op| ir.loc(op))
    }

    /// At most how much of the budget `op` spends.
    fn iterations(&mut self, ir: &Ir, op: Op, depth: u32) -> u64 {
        match ir.kind(op) {
            // The test that ends a loop counts as one more round.
            scf::FOR => trip_count(ir, scf::For(op))
                .saturating_add(1)
                .saturating_mul(self.inside(ir, op, depth).saturating_add(1)),
            func::CALL => self.call(ir, op, depth),
            // `legalize-for-naga` makes loops of these.
            memref::ATOMIC_RMW
                if matches!(
                    ir.get(op, "kind"),
                    Some(AtomicRmwKind::MinS | AtomicRmwKind::MaxS)
                ) && self.target.through_naga() =>
            {
                UNBOUNDED
            }
            _ if ir.has(op, Traits::LOOP) || !ir.successors(op).is_empty() => UNBOUNDED,
            _ if ir.regions(op).len() == 0 => 0,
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
            let types = ir.result_types(op);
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
        let callee = match self.symbols.resolve(ir, call, "callee") {
            Some(callee) if depth < MAX_CALL_DEPTH => callee,
            _ => return UNBOUNDED,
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

fn trip_count(ir: &Ir, op: scf::For) -> u64 {
    match op.bounds(ir).map(|bound| ir.constant_int(bound)) {
        [Some(lower), Some(upper), _] if lower.min(upper) < 0 && op.is_unsigned(ir) => UNBOUNDED,
        [Some(lower), Some(upper), Some(step @ 1..)] => {
            upper.max(lower).abs_diff(lower).div_ceil(step as u64)
        }
        _ => UNBOUNDED,
    }
}
