//! `narrow-index`: makes `index` 32 bits wide in a kernel, without changing any result.
//!
//! Afterwards an `index` holds the low 32 bits of what it held before. Those are all that an
//! address needs, and all that sums, products and merges need to give their own low bits.
//! Comparisons, divisions and the like need the whole value. Where its interval doesn't fit, it is
//! computed in `i64`, and so is what it is computed from. This is a *demanded bits* analysis.
//!
//! ```mlir
//! %t = gpu.thread_id x
//! %row = arith.divsi %t, %c3 : index       // %t is small
//! %far = arith.muli %t, %huge : index      // %huge is 2^40
//! %page = arith.divsi %far, %c3 : index
//! ```
//!
//! becomes
//!
//! ```mlir
//! %t = gpu.thread_id x
//! %row = arith.divsi %t, %c3 : index
//! %whole = arith.index_castui %t : index to i64
//! %far = arith.muli %whole, %huge : i64
//! %page = arith.divsi %far, ... : i64
//! ```
//!
//! An interval that depends on the launch becomes the guard of a variant, and the kernel stays as
//! its fallback. The fallback is left out if the guard holds at all of the kernel's
//! [sample launches](crate::offload::sample_launches).

mod long_division;

use std::cmp::Ordering;

use gangplank_abi::{BinaryOp, Interval};
use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf, ub};
use gangplank_frontend::ir::{SymbolTable, Use};
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, Value, Values, layout};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::analysis::device_code::kernels;
use crate::analysis::flow::{channel_into, counts_unsigned, receivers_of, region_arguments};
use crate::analysis::launch_expr::Assumptions;
use crate::analysis::ranges::Intervals;
use crate::analysis::sample_launch::SampleLaunch;
use crate::analysis::target::TargetInfo;
use crate::transforms::variant;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "narrow-index",
    "Makes index 32 bits wide, using i64 where that would show",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if layout::index_bits(ir, module) <= 32 {
        layout::set_index_bits(ir, module, 32);
        return Ok(());
    }
    let mut symbols = SymbolTable::default();
    for kernel in kernels(ir, module) {
        if let Some(op) = ir.find(kernel, &mut |op| has_composite_index(ir, op)) {
            return Err(ir
                .op_error(op, "holds `index` values in a form that can't be narrowed")
                .with_help("run unroll-vectors and flatten-memrefs first"));
        }
        let samples = SampleLaunch::take_all(ir, kernel);
        let widths = Widths::choose(ir, kernel, context.target, !variant::is_rare(ir, kernel));
        if widths.assumptions.is_empty() || variant::has_fallback(ir, kernel) {
            widths.apply(ir, kernel);
            continue;
        }
        let holds_at = |sample: &SampleLaunch| widths.assumptions.iter().all(|it| sample.meets(it));
        if !samples.is_empty() && samples.iter().all(holds_at) {
            widths.apply(ir, kernel);
            continue;
        }
        let narrow = variant::split_off(ir, kernel, "narrow", &mut symbols);
        Widths::choose(ir, narrow, context.target, true).apply(ir, narrow);
        let widths = Widths::choose(ir, kernel, context.target, false);
        let divisions = long_division::among(ir, &widths.wide_ops);
        widths.apply(ir, kernel);
        long_division::expand(ir, &divisions, context.target);
    }
    layout::set_index_bits(ir, module, 32);
    Ok(())
}

fn has_composite_index(ir: &Ir, op: Op) -> bool {
    let is_storage = matches!(
        ir.kind(op),
        gangplank::BINDING | memref::ALLOCA | memref::GET_GLOBAL
    );
    let holds_index =
        |value: Value| ir.ty(value) != Type::INDEX && ir.ty(value).element() == Type::INDEX;
    let asks_memref = matches!(
        ir.kind(op),
        memref::DIM | memref::RANK | memref::EXTRACT_STRIDED_METADATA
    );
    let is_used_composite = |result| holds_index(result) && ir.is_used(result);
    let is_composite_argument =
        |&operand: &Value| holds_index(operand) && ir.defining_op(operand).is_none();
    asks_memref
        || !is_storage && ir.results(op).any(is_used_composite)
        || ir.operands(op).iter().any(is_composite_argument)
}

/// How an op depends on the upper bits of its `index` operands.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    /// The low bits of its results come from the low bits of its operands.
    Modular,
    /// It is the same in 32 bits when its operands and results lie in this interval.
    Exact(Interval),
    /// It always takes and gives 64 bits, but for addresses.
    Opaque,
}

fn demand(ir: &Ir, op: Op) -> Demand {
    match ir.kind(op) {
        arith::CONSTANT | gangplank::PARAMETER | ub::POISON => Demand::Modular,
        arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI => Demand::Modular,
        arith::ANDI | arith::ORI | arith::XORI => Demand::Modular,
        arith::SELECT | scf::IF | scf::WHILE | scf::YIELD | scf::CONDITION => Demand::Modular,
        arith::INDEX_CAST | arith::INDEX_CASTUI
            if ir.ty(ir.result(op)).bits().is_none_or(|bits| bits <= 32) =>
        {
            Demand::Modular
        }
        _ if is_position(ir, op) => Demand::Modular,
        gpu::LANE_ID | gpu::SUBGROUP_ID | gpu::NUM_SUBGROUPS | gpu::SUBGROUP_SIZE => {
            Demand::Modular
        }
        scf::FOR if counts_unsigned(ir, op) => Demand::Exact(Interval::U31),
        // Sign extension keeps the unsigned order too.
        scf::FOR | arith::CMPI | arith::MINSI | arith::MAXSI | arith::MINUI | arith::MAXUI => {
            Demand::Exact(Interval::I32)
        }
        arith::INDEX_CAST | arith::DIVSI | arith::CEILDIVSI | arith::FLOORDIVSI | arith::SHRSI => {
            Demand::Exact(Interval::I32)
        }
        arith::REMSI => Demand::Exact(Interval::new(-Interval::I32.high, Interval::I32.high)),
        arith::INDEX_CASTUI | arith::DIVUI | arith::CEILDIVUI | arith::REMUI | arith::SHRUI => {
            Demand::Exact(Interval::U31)
        }
        _ => Demand::Opaque,
    }
}

/// The operands of `op` that are values it works on, as opposed to addresses and carried values.
fn value_operands(ir: &Ir, op: Op) -> &[Value] {
    let operands = ir.operands(op);
    let is_memref = |&operand: &Value| ir.ty(operand).is_memref();
    match operands.iter().position(is_memref) {
        Some(memref) => &operands[..memref],
        None if ir.kind(op) == scf::FOR => &operands[..scf::For::FIRST_INITIAL],
        None => operands,
    }
}

/// The values that `op` works out, which for a loop is only its induction variable.
fn computed(ir: &Ir, op: Op) -> Values {
    match ir.kind(op) {
        scf::FOR => Values::from_elem(scf::For(op).induction_variable(ir), 1),
        _ => ir.results(op).chain(region_arguments(ir, op)).collect(),
    }
}

/// Which `index` values and ops of a kernel stay 64 bits wide.
#[derive(Default)]
struct Widths {
    wide_values: IndexSet<Value, FxBuildHasher>,
    wide_ops: IndexSet<Op, FxBuildHasher>,
    assumptions: Assumptions,
}

impl Widths {
    fn choose(ir: &Ir, kernel: Op, target: &TargetInfo, may_assume: bool) -> Self {
        let mut chooser = Chooser {
            ir,
            intervals: Intervals::new(ir, kernel, target),
            may_assume,
            widths: Self::default(),
            needed: Vec::new(),
        };
        ir.walk(kernel, &mut |op| chooser.visit(op));
        while let Some(value) = chooser.needed.pop() {
            chooser.provide_whole(value);
        }
        chooser.widths
    }

    fn apply(self, ir: &mut Ir, kernel: Op) {
        for &value in &self.wide_values {
            ir.set_type(value, Type::I64);
        }
        let gives_index = |result| ir.ty(result).element() == Type::INDEX;
        let narrowed = ir.collect(kernel, |op| ir.results(op).take(1).any(gives_index));
        for (Use { op, index }, ty) in self.casts(ir, kernel) {
            let value = ir.operand(op, index);
            // A zero extension is cheaper, and no driver gets it wrong.
            let kind = match ir.defining_op(value) {
                Some(source) if ty == Type::I64 && is_position(ir, source) => arith::INDEX_CASTUI,
                _ => arith::INDEX_CAST,
            };
            let cast = Builder::before(ir, op).cast(kind, value, ty);
            ir.set_operand(op, index, cast);
        }
        for op in narrowed {
            settle_narrow(ir, op);
        }
        for &op in &self.wide_ops {
            settle_wide(ir, op);
        }
        variant::guard(ir, kernel, self.assumptions);
    }

    /// Each operand whose width disagrees with its user, and the type that the user takes.
    fn casts(&self, ir: &Ir, kernel: Op) -> Vec<(Use, Type)> {
        let mut casts = Vec::new();
        if self.wide_ops.is_empty() && self.wide_values.is_empty() {
            return casts;
        }
        for found in self.wide_values.iter().flat_map(|&value| ir.uses(value)) {
            if !self.takes_wide(ir, found) {
                casts.push((found, Type::INDEX));
            }
        }
        ir.walk(kernel, &mut |op| {
            for (index, &operand) in ir.operands(op).iter().enumerate() {
                if ir.ty(operand) == Type::INDEX && self.takes_wide(ir, Use { op, index }) {
                    casts.push((Use { op, index }, Type::I64));
                }
            }
        });
        casts
    }

    fn takes_wide(&self, ir: &Ir, found: Use) -> bool {
        let Use { op, index } = found;
        match receivers_of(ir, found) {
            Some(receivers) => self.wide_values.contains(&receivers[0]),
            // An op that has no channel to yield into is opaque, and so its results are wide.
            None if ir.kind(op) == scf::YIELD => true,
            None => self.wide_ops.contains(&op) && index < value_operands(ir, op).len(),
        }
    }
}

/// Whether `op` says where a thread is in the grid, or how large that is. The answer is never
/// negative.
fn is_position(ir: &Ir, op: Op) -> bool {
    matches!(
        ir.kind(op),
        gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM
    )
}

/// Fixes what a now 32-bit op said about 64 bits.
fn settle_narrow(ir: &mut Ir, op: Op) {
    let result = ir.result(op);
    let ty = ir.ty(result);
    if ty.is_memref() {
        widen_storage(ir, op);
    } else if let Some(value) = ir.constant_int(result) {
        ir.set_attr(op, "value", Attr::int(sign_extend(value as u64, 32), ty));
    } else {
        ir.remove_attr(op, "overflowFlags");
    }
}

/// An `index` in memory is 64 bits, whatever its range.
fn widen_storage(ir: &mut Ir, op: Op) {
    let ty = ir.ty(ir.result(op)).with_element(Type::I64);
    ir.set_type(ir.result(op), ty);
    let Some(global) = SymbolTable::default().resolve(ir, op, "name") else {
        return;
    };
    ir.set_attr(global, "type", Attr::Type(ty));
    if let Some(Attr::Dense(_, elements)) = ir.attr(global, "initial_value").cloned() {
        let tensor = Type::tensor(&ty.shape().expect("a global is ranked"), Type::I64);
        ir.set_attr(global, "initial_value", Attr::Dense(tensor, elements));
    }
}

/// Fixes an op that says `index` in more than its types.
fn settle_wide(ir: &mut Ir, op: Op) {
    match (ir.kind(op), ir.operands(op)) {
        (arith::CONSTANT, _) => {
            let value = ir.get(op, "value").expect("an index is an integer");
            ir.set_attr(op, "value", Attr::int(value, Type::I64));
        }
        (kind @ (arith::INDEX_CAST | arith::INDEX_CASTUI), &[source]) => {
            match ir.ty(source).bits().cmp(&ir.ty(ir.result(op)).bits()) {
                Ordering::Equal => ir.replace(op, &[source]),
                Ordering::Less if kind == arith::INDEX_CAST => ir.set_kind(op, arith::EXTSI),
                Ordering::Less => ir.set_kind(op, arith::EXTUI),
                Ordering::Greater => ir.set_kind(op, arith::TRUNCI),
            }
        }
        _ => {}
    }
}

struct Chooser<'a> {
    ir: &'a Ir,
    intervals: Intervals<'a>,
    /// Whether the kernel may get a guard.
    may_assume: bool,
    widths: Widths,
    /// Values whose upper bits something needs.
    needed: Vec<Value>,
}

impl Chooser<'_> {
    fn is_index(&self, value: Value) -> bool {
        self.ir.ty(value) == Type::INDEX
    }

    fn visit(&mut self, op: Op) {
        let ir = self.ir;
        let demand = demand(ir, op);
        if demand == Demand::Modular && ir.kind(op) != arith::SHLI {
            return;
        }
        let mut own_values = ir.operands(op).iter().copied().chain(ir.results(op));
        if ir.regions(op).len() == 0 && !own_values.any(|value| self.is_index(value)) {
            return;
        }
        let mut indices = Values::from(value_operands(ir, op));
        indices.extend(computed(ir, op));
        indices.retain(|value| self.is_index(*value));
        if indices.is_empty() {
            return;
        }
        match self.prove_narrow(op, demand, &indices) {
            Some(assumptions) => self.widths.assumptions.extend(assumptions),
            None => self.widen_op(op),
        }
    }

    /// What must hold at launch for `op`, which works on `indices`, to be the same in 32 bits.
    fn prove_narrow(&self, op: Op, demand: Demand, indices: &[Value]) -> Option<Assumptions> {
        let mut assumptions = Assumptions::default();
        match demand {
            Demand::Opaque => return None,
            Demand::Modular => {}
            Demand::Exact(interval) => {
                for &value in indices {
                    assumptions.extend(self.prove_within(value, interval)?);
                }
            }
        }
        match (self.ir.kind(op), self.ir.operands(op)) {
            (arith::SHLI | arith::SHRSI | arith::SHRUI, &[_, amount]) => {
                assumptions.extend(self.prove_within(amount, Interval::new(0, 31))?);
            }
            // The step that takes the induction variable past the upper bound must not wrap.
            (scf::FOR, _) => {
                let [_, upper, step] = scf::For(op).bounds(self.ir);
                let [end, stride] = [upper, step].map(|value| self.intervals.of(value));
                if end.apply(BinaryOp::Add, stride).high > Interval::I32.high + 1 {
                    assumptions.extend(self.assume_within(&[upper, step], Interval::I32)?);
                }
            }
            _ => {}
        }
        Some(assumptions)
    }

    fn prove_within(&self, value: Value, interval: Interval) -> Option<Assumptions> {
        if interval.contains(self.intervals.of(value)) {
            return Some(Assumptions::default());
        }
        self.assume_within(&[value], interval)
    }

    fn assume_within(&self, terms: &[Value], interval: Interval) -> Option<Assumptions> {
        if !self.may_assume {
            return None;
        }
        self.intervals.assume_within(terms, interval)
    }

    fn widen_op(&mut self, op: Op) {
        let ir = self.ir;
        let is_index = |value: &Value| ir.ty(*value) == Type::INDEX;
        if self.widths.wide_ops.insert(op) {
            let results = computed(ir, op).into_iter().filter(is_index);
            self.widths.wide_values.extend(results);
            let operands = value_operands(ir, op).iter().copied();
            self.needed.extend(operands.filter(is_index));
        }
    }

    /// Sees to it that sign extension gives the whole of `value`, or else that it is wide.
    fn provide_whole(&mut self, value: Value) {
        if self.widths.wide_values.contains(&value) {
            return;
        }
        let ir = self.ir;
        let counted = scf::For::of_induction_variable(ir, value).map(|counted| counted.0);
        if let Some(assumptions) = self.prove_within(value, Interval::I32) {
            self.widths.assumptions.extend(assumptions);
        } else if let Some((channel, lane)) = channel_into(ir, value) {
            // All that receive from one lane must have one type.
            self.widths.wide_values.insert(value);
            self.widths.wide_values.extend(channel.receivers(ir, lane));
            self.needed.extend(channel.sent(ir, lane));
        } else if let Some(op) = ir.defining_op(value).or(counted) {
            self.widen_op(op);
        } else {
            self.widths.wide_values.insert(value);
        }
    }
}
