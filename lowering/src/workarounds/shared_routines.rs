//! `share-routines`: shrinks kernels that call library routines from many places, as emulated `f64`
//! does.
//!
//! ```mlir
//! %a = memref.load %data[%i]
//! %b = func.call @hash(%a)
//! %c = func.call @hash(%b)
//! %d = func.call @hash(%c)
//! ```
//!
//! becomes a loop with a *step* for the code before each call, and one call to each routine:
//!
//! ```mlir
//! %a = memref.load %data[%i]
//! scf.for %step = ... {
//!   arith.cmpi ult, %step, ...           // a binary search for the step
//!     memref.store %a, %passed[]         // step 0 passes a,
//!     memref.store ..., %chosen[]        // and chooses @hash
//!     ...
//!   %which = memref.load %chosen[]
//!   scf.if ... {                         // if @hash was chosen
//!     %argument = memref.load %passed[]
//!     %result = func.call @hash(%argument)
//!     memref.store %result, %passed[]    // where the next step finds it
//! ```
//!
//! FXC inlines every call, and then takes a time that grows with the square of the code's size:
//! four times as long for 16 emulated additions as for 8. SwiftShader inlines them too, and crashes
//! once its stack frame is too large. Only a kernel that is large enough for either is changed.

use std::collections::BTreeSet;

use gangplank_abi::{Target, Workarounds};
use gangplank_frontend::dialects::{func, gpu, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Block, Builder, Ir, NewOp, Op, Position, Result, Type, Value, Values};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::analysis::device_code::kernels;
use crate::analysis::target::may_meet_fxc;
use crate::transforms::inline::{inline_calls_except, inlined_size};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "share-routines",
    "Has a large kernel call each library routine from few places, for compilers that inline \
     every call",
    Anchor::GpuModule,
    run,
);

/// FXC takes about two seconds over a kernel of this many ops. A smaller one keeps its faster,
/// straight code.
const LARGE_FOR_FXC: u64 = 3000;
/// SwiftShader's frame takes a slot of 16 bytes for each value that crosses a branch, and has room
/// for 32,768.
const LARGE_FOR_STACK_FRAME: u64 = 10_000;
/// A larger function, such as `powf`, is inlined, so that its own calls can share. A smaller one is
/// not worth a step.
const ROUTINE_SIZES: std::ops::RangeInclusive<u64> = 40..=400;

fn run(ir: &mut Ir, gpu_module: Op, context: &mut PassContext) -> Result<()> {
    let target = context.target;
    let mut large = Vec::new();
    if !target.rules_out(|it| size_limit(it).is_some()) {
        let symbols = &mut SymbolTable::default();
        for kernel in kernels(ir, gpu_module) {
            let size = inlined_size(ir, kernel, symbols)?;
            if target.ask(|it| size_limit(it).is_some_and(|limit| size > limit)) {
                large.push(kernel);
            }
        }
    }
    if large.is_empty() {
        context.preserve_analyses();
    }
    for kernel in large {
        share(ir, gpu_module, kernel)?;
    }
    Ok(())
}

/// The most ops that a kernel may have once every call is inlined.
fn size_limit(target: &Target) -> Option<u64> {
    // A driver that caps loops is not FXC, and the rounds of the new loops would count against its
    // cap.
    if may_meet_fxc(target) && target.device.loop_cap.is_none() {
        Some(LARGE_FOR_FXC)
    } else {
        target
            .works_around(Workarounds::STACK_FRAME)
            .then_some(LARGE_FOR_STACK_FRAME)
    }
}

fn share(ir: &mut Ir, gpu_module: Op, kernel: Op) -> Result<()> {
    let symbols = &mut SymbolTable::default();
    let mut large = Vec::new();
    let mut kept = Vec::new();
    let mut routines = Vec::new();
    let is_function = |&op: &Op| ir.kind(op) == func::FUNC;
    for function in ir.children(gpu_module).filter(is_function) {
        let size = inlined_size(ir, function, symbols)?;
        if size > *ROUTINE_SIZES.end() {
            large.push(function);
        } else {
            kept.push(function);
        }
        if ROUTINE_SIZES.contains(&size) {
            routines.push(function);
        }
    }
    // Large functions go first, so that only one copy of each is inlined.
    roll_up_calls(ir, kernel, &large, symbols);
    inline_calls_except(ir, kernel, symbols, &kept)?;
    roll_up_calls(ir, kernel, &routines, symbols);
    Ok(())
}

/// Rolls up the calls to each of `routines` that a block of `kernel` makes more than once.
fn roll_up_calls(ir: &mut Ir, kernel: Op, routines: &[Op], symbols: &mut SymbolTable) {
    let owners = std::iter::once(kernel).chain(ir.collect(kernel, |op| ir.regions(op).len() != 0));
    let blocks: Vec<Block> = owners
        .flat_map(|op| ir.regions(op))
        .filter_map(|region| ir.entry(region))
        .collect();
    for block in blocks {
        // In a step, FXC could not tell that all threads reach a barrier.
        let holds_barrier =
            |&op: &Op| is_barrier(ir, op) || ir.find(op, &mut |op| is_barrier(ir, op)).is_some();
        let ops: Vec<Op> = ir.ops(block).collect();
        let runs: Vec<&[Op]> = ops.split(holds_barrier).collect();
        for run in runs {
            let mut calls: Vec<(Op, Op)> = (run.iter().filter(|&&op| ir.kind(op) == func::CALL))
                .filter_map(|&call| Some((call, symbols.resolve(ir, call, "callee")?)))
                .collect();
            let callees: Vec<Op> = calls.iter().map(|&(_, callee)| callee).collect();
            let is_repeated = |callee| callees.iter().filter(|&&it| it == callee).count() > 1;
            calls.retain(|&(_, callee)| routines.contains(&callee) && is_repeated(callee));
            if !calls.is_empty() {
                roll_up(ir, kernel, &calls);
            }
        }
    }
}

fn is_barrier(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == gpu::BARRIER
}

/// The one call to a routine that remains, and the variables through which the steps talk to it.
struct Routine {
    call: Op,
    arguments: Values,
    results: Values,
}

/// Makes a loop of the ops from the first call to the last. `calls` are in one block, in order,
/// each with its callee.
fn roll_up(ir: &mut Ir, kernel: Op, calls: &[(Op, Op)]) {
    let first = calls[0].0;
    let last = calls[calls.len() - 1].0;
    // Only one call is under way at a time, so all pass their arguments and results in the same
    // variables.
    let mut passed = Variables {
        kernel,
        free: Vec::new(),
    };
    let mut kept = passed.clone();
    let chosen = kept.take(ir, Type::I32);
    hoist_leaves(ir, first, last);
    // Given a constant count, FXC would unroll the loop.
    let b = &mut Builder::before(ir, first);
    let bounds = [
        b.opaque_zero(Type::I32),
        b.int(calls.len() as i64, Type::I32),
        b.int(1, Type::I32),
    ];
    let before_steps = ir.previous_op(first).expect("the bounds are there");

    // Each call gives way to stores of its arguments, which end a step, and loads of its results,
    // which start the next.
    let mut routines = IndexMap::<Op, Routine>::new();
    let mut step_ends = Vec::new();
    for &(call, callee) in calls {
        let arguments = Values::from(ir.operands(call));
        let results: Values = ir.results(call).collect();
        let entry = routines.entry(callee);
        let number = entry.index() as i64;
        let routine = entry.or_insert_with(|| Routine {
            call,
            arguments: passed.borrow_for(ir, &arguments),
            results: passed.borrow_for(ir, &results),
        });
        let b = &mut Builder::before(ir, call);
        store_all(b, &arguments, &routine.arguments);
        let number = b.int(number, Type::I32);
        step_ends.push(b.store(number, chosen, &[]));
        for (result, loaded) in results.into_iter().zip(load_all(b, &routine.results)) {
            b.replace_uses(result, loaded);
        }
        if call == routine.call {
            b.set_operands(call, &[]);
            b.detach(call);
        } else {
            b.erase(call);
        }
    }
    let after_steps = ir
        .next_op(step_ends[step_ends.len() - 1])
        .expect("a terminator follows");
    let ops: Vec<Op> = ops_between(ir, before_steps, after_steps).collect();
    let steps: Vec<&[Op]> = ops.split_inclusive(|op| step_ends.contains(op)).collect();

    let mut step_blocks = Vec::new();
    Builder::before(ir, after_steps).for_loop(bounds, &[], |b, step, _| {
        dispatch(b, step, 0, &steps, &mut step_blocks);
        let chosen = b.load(chosen, &[]);
        for (number, routine) in routines.values().enumerate() {
            let is_chosen = b.cmpi_int(IntPredicate::Eq, chosen, number as i64);
            b.when(is_chosen, |b| {
                let arguments = load_all(b, &routine.arguments);
                let here = b.position;
                b.set_operands(routine.call, &arguments);
                b.place(routine.call, here);
                let results: Values = b.results(routine.call).collect();
                store_all(b, &results, &routine.results);
            });
        }
        Values::new()
    });
    let rolled = ir.previous_op(after_steps).expect("the loop is there");
    kept.carry_between(ir, &step_blocks, rolled);
}

fn ops_between(ir: &Ir, first: Op, last: Op) -> impl Iterator<Item = Op> {
    std::iter::successors(ir.next_op(first), |&op| ir.next_op(op)).take_while(move |&op| op != last)
}

/// Moves constants, parameters and memory, which need nothing, out of the way: each would take up a
/// variable.
fn hoist_leaves(ir: &mut Ir, first: Op, last: Op) {
    let is_leaf = |&op: &Op| {
        ir.operands(op).is_empty()
            && ir.regions(op).len() == 0
            && ir.results(op).len() == 1
            && ir.kind(op) != func::CALL
    };
    let leaves: Vec<Op> = ops_between(ir, first, last).filter(is_leaf).collect();
    for leaf in leaves {
        ir.place(leaf, Position::Before(first));
    }
}

/// Moves `steps`, whose numbers start at `first`, into a binary search for the one that `step`
/// names.
fn dispatch(b: &mut Builder, step: Value, first: usize, steps: &[&[Op]], blocks: &mut Vec<Block>) {
    if let [only] = steps {
        let here = b.position;
        for &op in *only {
            b.place(op, here);
        }
        blocks.extend(b.parent_block(only[0]));
        return;
    }
    let (lower, upper) = steps.split_at(steps.len() / 2);
    let is_lower = b.cmpi_int(IntPredicate::Ult, step, (first + lower.len()) as i64);
    let branch = b.insert(NewOp::new(scf::IF).operands(&[is_lower]).regions(2));
    for (region, first, steps) in [(0, first, lower), (1, first + lower.len(), upper)] {
        let (block, _) = b.open_region(branch, region, &[]);
        dispatch(&mut b.at_end(block), step, first, steps, blocks);
        b.at_end(block).statement(scf::YIELD, &[]);
    }
}

fn store_all(b: &mut Builder, values: &[Value], variables: &[Value]) {
    for (&value, &variable) in values.iter().zip(variables) {
        b.store(value, variable, &[]);
    }
}

fn load_all(b: &mut Builder, variables: &[Value]) -> Values {
    variables.iter().map(|&it| b.load(it, &[])).collect()
}

/// Private variables. Each holds a register for the whole loop, so they are used again.
#[derive(Clone)]
struct Variables {
    kernel: Op,
    free: Vec<Value>,
}

impl Variables {
    fn take(&mut self, ir: &mut Ir, ty: Type) -> Value {
        let fits = |&variable: &Value| ir.ty(variable).element() == ty;
        if let Some(at) = self.free.iter().position(fits) {
            return self.free.remove(at);
        }
        let top = ir.start(ir.body(self.kernel));
        let loc = ir.loc(self.kernel);
        Builder::new(ir, top, loc).alloca(Type::memref(&[], ty, None))
    }

    /// A variable for each of `values`, which the next caller gets too.
    fn borrow_for(&mut self, ir: &mut Ir, values: &[Value]) -> Values {
        let taken: Values = values
            .iter()
            .map(|&value| self.take(ir, ir.ty(value)))
            .collect();
        self.free.splice(..0, taken.iter().copied());
        taken
    }

    /// Passes each value that outlives its step through a variable. A step loads at its start and
    /// stores at its end.
    fn carry_between(&mut self, ir: &mut Ir, steps: &[Block], rolled: Op) {
        let numbers: FxHashMap<Block, usize> = steps.iter().copied().zip(0..).collect();
        // What follows the loop counts as one more step.
        let step_of = |ir: &Ir, op: Op| {
            let mut around = ir
                .self_and_ancestors(op)
                .filter_map(|op| numbers.get(&ir.parent_block(op)?));
            around.next().copied().unwrap_or(steps.len())
        };
        let mut freed_by = vec![Values::new(); steps.len() + 1];
        for (number, &step) in steps.iter().enumerate() {
            self.free.extend(&freed_by[number]);
            let values: Vec<Value> = ir.ops(step).flat_map(|op| ir.results(op)).collect();
            for value in values {
                let later: BTreeSet<usize> = ir
                    .users(value)
                    .map(|user| step_of(ir, user))
                    .filter(|&other| other != number)
                    .collect();
                let Some(&last) = later.last() else { continue };
                let variable = self.take(ir, ir.ty(value));
                freed_by[last].push(variable);
                let end = ir.terminator(step);
                Builder::before(ir, end).store(value, variable, &[]);
                for other in later {
                    let start = steps
                        .get(other)
                        .map_or(ir.after(rolled), |&block| ir.start(block));
                    let loaded = Builder::before(ir, end).at(start).load(variable, &[]);
                    ir.replace_uses_if(value, loaded, |ir, found| step_of(ir, found.op) == other);
                }
            }
        }
    }
}
