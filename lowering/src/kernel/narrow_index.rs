//! `narrow-index`: makes `index` 32 bits wide in a kernel, without changing any result.
//!
//! Afterwards an `index` holds the low 32 bits of what it held before. Those are all that an
//! address needs, and all that sums, products and merges need to give their own low bits.
//! Comparisons, divisions and the like need the whole value: where its range doesn't fit, it is
//! computed in `i64`, and so is what it is computed from.
//!
//! A range that depends on the launch becomes the guard of a variant, and the kernel stays as its
//! fallback.

mod ranges;

use gangplank_abi::{Interval, Target};
use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf, ub};
use gangplank_frontend::ir::{SymbolTable, Use};
use gangplank_frontend::{
    Attr, Builder, Ir, Op, OpKind, Result, Type, Value, ValueDef, Values, layout,
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use self::ranges::Ranges;
use crate::analysis::device_code::kernels;
use crate::analysis::flow::incoming;
use crate::transforms::variant;
use crate::transforms::variant::Assumptions;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "narrow-index",
    "Makes index 32 bits wide, using i64 where that would show",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let wide = layout::index_bits(ir, module) > 32;
    let mut symbols = SymbolTable::default();
    for kernel in kernels(ir, module).into_iter().filter(|_| wide) {
        if let Some(op) = ir.find(kernel, &mut |op| has_composite_index(ir, op)) {
            return Err(ir
                .op_error(op, "holds `index` values in a form that can't be narrowed")
                .with_help("run unroll-vectors and flatten-memrefs first"));
        }
        let widths = Widths::choose(ir, kernel, context.target, !variant::is_rare(ir, kernel));
        if widths.assumptions.is_empty() || variant::has_fallback(ir, kernel) {
            widths.apply(ir, kernel);
            continue;
        }
        let narrow = variant::split_off(ir, kernel, "narrow", &mut symbols);
        Widths::choose(ir, narrow, context.target, true).apply(ir, narrow);
        Widths::choose(ir, kernel, context.target, false).apply(ir, kernel);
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
    asks_memref
        || ir
            .results(op)
            .any(|result| holds_index(result) && !is_storage && ir.is_used(result))
        || ir
            .operands(op)
            .iter()
            .any(|&operand| holds_index(operand) && ir.defining_op(operand).is_none())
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
        arith::ADDI
        | arith::SUBI
        | arith::MULI
        | arith::ANDI
        | arith::ORI
        | arith::XORI
        | arith::SHLI => Demand::Modular,
        arith::SELECT | scf::IF | scf::WHILE | scf::YIELD | scf::CONDITION => Demand::Modular,
        arith::INDEX_CAST | arith::INDEX_CASTUI
            if ir.ty(ir.result(op)).bits().is_none_or(|bits| bits <= 32) =>
        {
            Demand::Modular
        }
        gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM => {
            Demand::Modular
        }
        gpu::LANE_ID | gpu::SUBGROUP_ID | gpu::NUM_SUBGROUPS | gpu::SUBGROUP_SIZE => {
            Demand::Modular
        }
        scf::FOR if ir.attr(op, "unsignedCmp").is_some() => Demand::Exact(Interval::U31),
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
    match operands
        .iter()
        .position(|&operand| ir.ty(operand).is_memref())
    {
        Some(memref) => &operands[..memref],
        None if ir.kind(op) == scf::FOR => &operands[..3],
        None => operands,
    }
}

/// The values that `op` works out: for a loop, its induction variable.
fn computed(ir: &Ir, op: Op) -> Values {
    let arguments = ir
        .regions(op)
        .filter_map(|region| ir.entry(region))
        .flat_map(|block| ir.arguments(block))
        .copied();
    if ir.kind(op) == scf::FOR {
        arguments.take(1).collect()
    } else {
        ir.results(op).chain(arguments).collect()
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
    fn choose(ir: &Ir, kernel: Op, target: &Target, may_assume: bool) -> Self {
        let mut chooser = Chooser {
            ir,
            ranges: Ranges::new(ir, kernel, target, may_assume),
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
        let is_narrow = |ir: &Ir, value| ir.ty(value) == Type::INDEX;
        // Every operand that disagrees with its user gets a cast.
        let mut casts = Vec::new();
        for &value in &self.wide_values {
            casts.extend(
                ir.uses(value)
                    .filter(|&found| !self.takes_wide(ir, found))
                    .map(|found| (found, Type::INDEX)),
            );
        }
        let mut narrowed = Vec::new();
        ir.walk(kernel, &mut |op| {
            if !self.wide_ops.is_empty() || !self.wide_values.is_empty() {
                let uses = (0..ir.operands(op).len()).map(|index| Use { op, index });
                let widened = uses.filter(|&found| {
                    is_narrow(ir, ir.operand(op, found.index)) && self.takes_wide(ir, found)
                });
                casts.extend(widened.map(|found| (found, Type::I64)));
            }
            narrowed.extend(
                ir.results(op)
                    .next()
                    .filter(|&result| ir.ty(result).element() == Type::INDEX)
                    .map(|_| op),
            );
        });
        for (Use { op, index }, ty) in casts {
            let value = ir.operand(op, index);
            // A zero extension is cheaper, and no driver gets it wrong.
            let kind = if ty == Type::I64 && is_position(ir, value) {
                arith::INDEX_CASTUI
            } else {
                arith::INDEX_CAST
            };
            let cast = Builder::before(ir, op).cast(kind, value, ty);
            ir.set_operand(op, index, cast);
        }
        narrowed.into_iter().for_each(|op| settle_narrow(ir, op));
        self.wide_ops.iter().for_each(|&op| settle_wide(ir, op));
        self.assumptions.guard(ir, kernel);
    }

    fn takes_wide(&self, ir: &Ir, Use { op, index }: Use) -> bool {
        let is_wide = |value: Value| self.wide_values.contains(&value);
        let parent = || ir.parent_op(op).expect("a terminator is inside an op");
        match ir.kind(op) {
            scf::FOR if index >= 3 => is_wide(ir.result_at(op, index - 3)),
            scf::WHILE => is_wide(ir.arguments(ir.body(op))[index]),
            scf::CONDITION => index > 0 && is_wide(ir.result_at(parent(), index - 1)),
            scf::YIELD if ir.kind(parent()) == scf::WHILE => {
                is_wide(ir.arguments(ir.body(parent()))[index])
            }
            scf::YIELD => is_wide(ir.result_at(parent(), index)),
            _ => self.wide_ops.contains(&op) && index < value_operands(ir, op).len(),
        }
    }
}

/// Whether `value` says where a thread is in the grid, or how large that is, and so is never
/// negative.
fn is_position(ir: &Ir, value: Value) -> bool {
    ir.defining_op(value).is_some_and(|op| {
        matches!(
            ir.kind(op),
            gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM
        )
    })
}

/// Fixes what a now 32-bit op said about 64 bits.
fn settle_narrow(ir: &mut Ir, op: Op) {
    let result = ir.result(op);
    let ty = ir.ty(ir.result(op));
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
        let shape = ty.as_memref().map_or(&[][..], |memref| &memref.shape);
        ir.set_attr(
            global,
            "initial_value",
            Attr::Dense(Type::tensor(shape, Type::I64), elements),
        );
    }
}

/// Fixes an op that says `index` in more than its types.
fn settle_wide(ir: &mut Ir, op: Op) {
    match ir.kind(op) {
        arith::CONSTANT => {
            let value = ir.get::<i64>(op, "value").unwrap_or_default();
            ir.set_attr(op, "value", Attr::int(value, Type::I64));
        }
        kind @ (arith::INDEX_CAST | arith::INDEX_CASTUI) => {
            let source = ir.operand(op, 0);
            let ty = ir.ty(ir.result(op));
            match ir.ty(source).bits().cmp(&ty.bits()) {
                std::cmp::Ordering::Equal => ir.replace(op, &[source]),
                std::cmp::Ordering::Less => ir.set_kind(op, extension(kind)),
                std::cmp::Ordering::Greater => ir.set_kind(op, arith::TRUNCI),
            }
        }
        _ => {}
    }
}

fn extension(index_cast: OpKind) -> OpKind {
    if index_cast == arith::INDEX_CAST {
        arith::EXTSI
    } else {
        arith::EXTUI
    }
}

struct Chooser<'a> {
    ir: &'a Ir,
    ranges: Ranges<'a>,
    widths: Widths,
    /// Values whose upper bits something needs.
    needed: Vec<Value>,
}

impl Chooser<'_> {
    fn is_index(&self, value: Value) -> bool {
        self.ir.ty(value) == Type::INDEX
    }

    fn visit(&mut self, op: Op) {
        self.ranges.learn(op);
        let ir = self.ir;
        let demand = demand(ir, op);
        if demand == Demand::Modular && ir.kind(op) != arith::SHLI {
            return;
        }
        let mut own_values = ir.operands(op).iter().copied().chain(ir.results(op));
        if ir.regions(op).len() == 0 && !own_values.any(|value| self.is_index(value)) {
            return;
        }
        let mut indices: Values = value_operands(ir, op)
            .iter()
            .copied()
            .chain(computed(ir, op))
            .collect();
        indices.retain(|value| self.is_index(*value));
        if indices.is_empty() {
            return;
        }
        match self.prove_narrow(op, demand, &indices) {
            Some(assumptions) => self.widths.assumptions.extend(assumptions),
            None => self.widen_op(op),
        }
    }

    fn prove_narrow(&self, op: Op, demand: Demand, indices: &[Value]) -> Option<Assumptions> {
        let mut assumptions = Assumptions::default();
        match demand {
            Demand::Opaque => return None,
            Demand::Modular => {}
            Demand::Exact(interval) => {
                for &value in indices {
                    assumptions.extend(self.ranges.prove_within(value, interval)?);
                }
            }
        }
        match self.ir.kind(op) {
            arith::SHLI | arith::SHRSI | arith::SHRUI => {
                assumptions.extend(
                    self.ranges
                        .prove_within(self.ir.operand(op, 1), Interval::new(0, 31))?,
                );
            }
            scf::FOR => assumptions.extend(self.ranges.prove_last_step_fits(op)?),
            _ => {}
        }
        Some(assumptions)
    }

    fn widen_op(&mut self, op: Op) {
        if !self.widths.wide_ops.insert(op) {
            return;
        }
        let is_index = |value: &Value| self.ir.ty(*value) == Type::INDEX;
        self.widths
            .wide_values
            .extend(computed(self.ir, op).into_iter().filter(is_index));
        self.needed
            .extend(value_operands(self.ir, op).iter().copied().filter(is_index));
    }

    /// Sees to it that sign extension gives the whole of `value`, or else that it is wide.
    fn provide_whole(&mut self, value: Value) {
        if self.widths.wide_values.contains(&value) {
            return;
        }
        if let Some(assumptions) = self.ranges.prove_within(value, Interval::I32) {
            return self.widths.assumptions.extend(assumptions);
        }
        let owner = match self.ir.def(value) {
            ValueDef::Result(op, _) => Some(op),
            ValueDef::Argument(..) => {
                scf::For::of_induction_variable(self.ir, value).map(|counted| counted.0)
            }
        };
        match (owner, incoming(self.ir, value)) {
            (Some(op), sources) if sources.is_none() || self.ir.kind(op) == arith::SELECT => {
                self.widen_op(op)
            }
            (_, sources) => {
                self.widths
                    .wide_values
                    .extend([value].into_iter().chain(twin(self.ir, value)));
                self.needed.extend(sources.into_iter().flatten());
            }
        }
    }
}

/// The loop result or block argument that has the same sources as `value`, and so must have the
/// same type.
fn twin(ir: &Ir, value: Value) -> Option<Value> {
    let after = |op| ir.blocks(ir.region(op, 1))[0];
    match ir.def(value) {
        ValueDef::Result(op, at) => match ir.kind(op) {
            scf::FOR => Some(ir.arguments(ir.body(op))[at as usize + 1]),
            scf::WHILE => Some(ir.arguments(after(op))[at as usize]),
            _ => None,
        },
        ValueDef::Argument(block, at) => {
            let op = ir.block_owner(block)?;
            match ir.kind(op) {
                scf::FOR => Some(ir.result_at(op, at as usize - 1)),
                scf::WHILE if block == after(op) => Some(ir.result_at(op, at as usize)),
                _ => None,
            }
        }
    }
}
