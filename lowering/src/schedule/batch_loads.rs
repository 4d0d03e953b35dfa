//! `batch-loads`: unrolls a thread's loop over memory, so that it has several loads in flight.
//!
//! ```mlir
//! %sum = scf.for %i = %c0 to %c1000 step %c1 iter_args(%so_far = %zero) -> (f32) {
//!   %x = memref.load %a[%i, %j] : memref<1000x64xf32>
//!   %next = arith.addf %so_far, %x : f32
//! ```
//!
//! becomes
//!
//! ```mlir
//! %sum = scf.for ... step %c4 ... {
//!   %x0 = memref.load ...
//!   %x1 = memref.load ...
//!   %x2 = memref.load ...
//!   %x3 = memref.load ...
//!   %sum0 = arith.addf %so_far, %x0 : f32
//!   ...
//! ```
//!
//! A second loop takes any iterations that are left, and the order of the arithmetic stays. A
//! thread that waits for each load in turn has 16 bytes on their way at most. To keep its memory
//! busy, a card needs megabytes. A loop with 128-bit loads first gets one with longer batches.
//!
//! A *gather* is a load whose subscript comes from another load of the same iteration. It has to
//! wait for that one, so such a loop is unrolled until several gathers are in flight. [`ragged`]
//! has the loops whose bounds come from memory, as those of a sparse matrix's rows do.

mod ragged;

use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf, vector};
use gangplank_frontend::enums::{AddressSpace, IntPredicate};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Mapping, Op, Result, Traits, Type, Value, Values};

use super::loops::FEW_ROUNDS;
use super::parameters::Parameters;
use crate::analysis::alias::{self, AliasResult};
use crate::analysis::dependents::{Slice, dependents};
use crate::analysis::target::Profile;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "batch-loads",
    "Unrolls loops over memory, so that their loads are in flight together",
    Anchor::Module,
    run,
);

/// The arithmetic of a longer body takes long enough to hide its loads.
const MOST_OPS: usize = 40;
const MOST_STEPS: i64 = 16;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    for launch in ir.collect(module, |op| ir.kind(op) == gpu::LAUNCH) {
        // The loops of a program's own kernels stay as they were written.
        if ir.remove_attr(launch, gangplank::COMPILER_MADE).is_none() {
            continue;
        }
        let profile = Profile::of(context.target);
        let tuned = Parameters::of(ir, launch).strip.map(i64::from);
        let may_be_long = |op| ir.kind(op) == scf::FOR && ir.attr(op, FEW_ROUNDS).is_none();
        for op in ir.collect(launch, may_be_long) {
            batch(ir, launch, scf::For(op), profile, tuned);
        }
    }
    Ok(())
}

/// Unrolls the loop for long batches, and what those leave for short ones.
fn batch(ir: &mut Ir, launch: Op, for_op: scf::For, profile: &Profile, tuned: Option<i64>) {
    let Some(body) = Body::of(ir, launch, for_op) else {
        return;
    };
    let power_of_two = |factor: i64| 1 << factor.clamp(1, MOST_STEPS).ilog2();
    let short = match body.gathers {
        0 => power_of_two(profile.loads_in_flight / body.loads),
        gathers => power_of_two(profile.loads_in_flight / gathers),
    };
    let is_wide = body.early.iter().any(|&op| ir.kind(op) == vector::LOAD);
    let long = match tuned {
        Some(steps) => power_of_two(steps),
        None if is_wide && short > 1 && body.gathers == 0 => {
            power_of_two(profile.wide_loads_in_flight / body.loads)
        }
        None => short,
    };
    if ragged::unroll(ir, &body, long) || !body.has_known_bounds {
        return;
    }
    if let Some(rest) = unroll(ir, &body, long)
        && short < long
        && let Some(body) = Body::of(ir, launch, rest)
    {
        unroll(ir, &body, short);
    }
}

/// The ops of a loop, by whether they must wait for the iteration before.
struct Body {
    for_op: scf::For,
    early: Vec<Op>,
    late: Vec<Op>,
    /// How many of the early ones load from buffers.
    loads: i64,
    /// How many of those are gathers.
    gathers: i64,
    /// Whether the bounds come from the launch and the thread's place, and not from memory.
    has_known_bounds: bool,
    turns: Option<Turns>,
}

/// The threads of a block take the iterations of a loop in turn.
#[derive(Clone, Copy)]
struct Turns {
    /// Where the first thread starts, unless that is 0.
    start: Option<Value>,
    /// The number of this thread, which is less than the step.
    thread: Value,
}

impl Body {
    fn of(ir: &Ir, launch: Op, for_op: scf::For) -> Option<Self> {
        let [lower, upper, step] = for_op.bounds(ir);
        let ops = ir
            .children(for_op.0)
            .filter(|&op| !ir.has(op, Traits::TERMINATOR));
        let ops: Vec<Op> = ops.collect();
        let is_plain = |&op: &Op| match ir.kind(op) {
            memref::LOAD | memref::STORE | vector::LOAD | vector::STORE => !is_in_workgroup(ir, op),
            memref::ATOMIC_RMW => is_in_workgroup(ir, op),
            _ => is_arithmetic(ir, op),
        };
        let suits = ir.ty(step) == Type::INDEX
            && !for_op.is_unsigned(ir)
            && matches!(ir.constant_int(step), Some(step @ 1..0x10000) if step.count_ones() == 1)
            && ops.iter().filter(|&&op| !is_free(ir, op)).count() <= MOST_OPS
            && ops.iter().all(is_plain);
        if !suits {
            return None;
        }

        let memrefs = |op| ir.accesses(op).map(|(_, memref)| memref);
        let writes = |op| ir.effects(op).contains(Effects::WRITES);
        let stores = ops.iter().copied().filter(|&op| writes(op));
        let written: Values = stores.flat_map(memrefs).collect();
        let may_be_written = |memref| {
            let is_apart = |&other: &Value| alias::of_memrefs(ir, memref, other) == AliasResult::No;
            !written.iter().all(is_apart)
        };
        let stale = ops.iter().filter(|&&op| memrefs(op).any(may_be_written));
        let sources = stale.flat_map(|&op| ir.results(op));
        let chained = dependents(
            ir,
            for_op.0,
            sources.chain(for_op.carried(ir).iter().copied()),
        );
        let is_late = |&op: &Op| writes(op) || ir.results(op).any(|it| chained.contains(&it));
        let (late, early): (Vec<Op>, Vec<Op>) = ops.iter().copied().partition(is_late);
        let is_buffer = |memref| !ir.is_defined_inside(ir.view_root(memref), launch);
        let mut loads = early.clone();
        loads.retain(|&op| memrefs(op).any(is_buffer));
        let loaded = dependents(ir, for_op.0, loads.iter().flat_map(|&op| ir.results(op)));
        let is_gather = |&&op: &&Op| ir.operands(op).iter().any(|it| loaded.contains(it));
        let ids = ir.arguments(ir.body(launch));
        let bounds = Slice::of(ir, launch, &[lower, upper], ids, |op| is_arithmetic(ir, op));
        (!loads.is_empty()).then(|| Self {
            for_op,
            early,
            late,
            loads: loads.len() as i64,
            gathers: loads.iter().filter(is_gather).count() as i64,
            has_known_bounds: bounds.is_some(),
            turns: turns(ir, gpu::Launch(launch), lower, step),
        })
    }

    /// Emits the iterations for `variables`, and gives what the last of them yields.
    fn emit(&self, b: &mut Builder, variables: &[Value], carried: &[Value]) -> Values {
        let mut copies = vec![Mapping::default(); variables.len()];
        for (copy, &variable) in copies.iter_mut().zip(variables) {
            copy.insert(self.for_op.induction_variable(b), variable);
        }
        self.emit_copies(b, copies, carried, &[])
    }

    /// The same for one iteration for each of `copies`, which already have the results of the early
    /// ops that are `left_out`.
    fn emit_copies(
        &self,
        b: &mut Builder,
        mut copies: Vec<Mapping>,
        carried: &[Value],
        left_out: &[Op],
    ) -> Values {
        for &op in self.early.iter().filter(|op| !left_out.contains(op)) {
            for copy in &mut copies {
                b.copy(op, copy);
            }
        }
        let mut carried = Values::from(carried);
        for copy in &mut copies {
            copy.extend(self.for_op.carried(b).iter().copied(), carried);
            for &op in &self.late {
                b.copy(op, copy);
            }
            carried = copy.get_all(self.for_op.yielded(b));
        }
        carried
    }
}

fn turns(ir: &Ir, launch: gpu::Launch, lower: Value, step: Value) -> Option<Turns> {
    let thread = launch.thread_ids(ir)[0];
    let threads = ir.constant_int(ir.named_operand(launch.0, "blockSizeX"));
    if threads != ir.constant_int(step) {
        return None;
    }
    let mut start = None;
    if lower != thread {
        match *ir.operands(ir.defined_by(lower, arith::ADDI)?) {
            [first, id] if id == thread => start = Some(first),
            _ => return None,
        }
    }
    Some(Turns { start, thread })
}

fn is_in_workgroup(ir: &Ir, access: Op) -> bool {
    let ty = ir.ty(memref::Access(access).memref(ir)).as_memref();
    ty.is_some_and(|ty| ty.space == Some(AddressSpace::Workgroup.into()))
}

/// Whether `op` takes no instruction.
fn is_free(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), vector::EXTRACT | arith::INDEX_CAST)
}

fn is_arithmetic(ir: &Ir, op: Op) -> bool {
    ir.effects(op).is_pure() && ir.regions(op).len() == 0
}

/// Gives the loop that takes the iterations which are left, if any may be.
fn unroll(ir: &mut Ir, body: &Body, factor: i64) -> Option<scf::For> {
    let for_op = body.for_op;
    if factor == 1 {
        return Some(for_op);
    }
    let [lower, upper, step] = for_op.bounds(ir);
    let initial = Values::from(for_op.initial(ir));
    let mut b = Builder::before(ir, for_op.0);
    let step = b.constant_int(step).expect("the step is constant");
    // A loop that all threads of a block leave together is cheaper to control.
    let ([start, thread], slack) = match body.turns {
        Some(Turns { start, thread }) => ([start.unwrap_or_else(|| b.index(0)), thread], step - 1),
        None => ([lower, b.index(0)], 0),
    };
    let last_start = b.binary_int(arith::SUBI, upper, (factor - 1) * step + slack);
    let has_rounds = b.cmpi(IntPredicate::Slt, start, last_start);
    if b.constant_int(has_rounds) == Some(0) {
        return Some(for_op);
    }
    let stride = b.index(factor * step);
    let results = b.for_loop(
        [start, last_start, stride],
        &initial,
        |b, first, carried| {
            let first = b.add(first, thread);
            let variable = |copy| b.binary_int(arith::ADDI, first, copy * step);
            let variables: Values = (0..factor).map(variable).collect();
            body.emit(b, &variables, carried)
        },
    );

    // Masks, unlike divisions, need only the low bits of an index.
    let end = b.binary(arith::MAXSI, upper, start);
    let span = b.sub(end, start);
    let reach = b.binary_int(arith::ADDI, span, step - 1 - slack);
    let left = match body.turns {
        Some(_) => {
            let in_block = b.binary_int(arith::ANDI, reach, factor * step - 1);
            b.sub(in_block, thread)
        }
        None => b.binary_int(arith::ANDI, reach, (factor - 1) * step),
    };
    if b.constant_int(left) == Some(0) {
        ir.replace(for_op.0, &results);
        return None;
    }
    let done = b.binary_int(arith::ANDI, reach, -factor * step);
    let middle = b.add(lower, done);
    let bounds = [b.index(0), left, b.index(step)];
    let results = b.for_loop(bounds, &results, |b, distance, carried| {
        let variable = b.add(middle, distance);
        body.emit(b, &[variable], carried)
    });
    let rest = ir.previous_op(for_op.0).map(scf::For);
    ir.replace(for_op.0, &results);
    rest
}
