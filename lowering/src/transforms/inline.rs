//! `inline`: replaces each call in device code by a copy of the callee's body. A shader cannot pass
//! a memref to a function, and has no stack for recursion.
//!
//! ```mlir
//! func.func @square(%a: f32) -> f32 {
//!   %product = arith.mulf %a, %a : f32
//!   return %product : f32
//! }
//! gpu.func @kernel(%x: f32, %out: memref<f32>) kernel {
//!   %y = func.call @square(%x) : (f32) -> f32
//! ```
//!
//! becomes
//!
//! ```mlir
//! gpu.func @kernel(%x: f32, %out: memref<f32>) kernel {
//!   %y = arith.mulf %x, %x : f32
//! ```
//!
//! A callee with several blocks becomes an `scf.execute_region`. Each call is measured before it is
//! copied, since inlining can make a program grow exponentially.

use gangplank_frontend::dialects::{func, gangplank, gpu, scf};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Builder, Diagnostic, Ir, Mapping, NewOp, Op, Position, Result, Traits, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ALL_CODE, lower_affine, symbol_dce};
use crate::analysis::device_code::device_code;
use crate::analysis::flow::is_carrier;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass {
    options: &[ALL_CODE],
    ..Pass::new(
        "inline",
        "Inline the calls in device code",
        Anchor::Any,
        run,
    )
};

/// How many ops inlining may add to one kernel or function, and to the whole program.
const MAX_GROWTH: u64 = 1_000_000;
const MAX_TOTAL_GROWTH: u64 = 10_000_000;
/// How deep calls, and the regions around them, may nest.
const MAX_DEPTH: usize = 400;

fn run(ir: &mut Ir, op: Op, context: &mut PassContext) -> Result<()> {
    if !context.has_work(ir, op, |op_set| op_set.has_any(&[func::CALL])) {
        return Ok(());
    }
    let mut symbols = SymbolTable::default();
    let mut inliner = Inliner::new(&mut symbols);
    for root in device_code(ir, op) {
        if ir.kind(root) != gpu::MODULE {
            inliner.inline_all(ir, root)?;
            continue;
        }
        // The other functions of a kernel module matter only as far as its kernels call them.
        for function in ir.children(root).collect::<Vec<_>>() {
            if ir.kind(function) == gpu::FUNC {
                inliner.inline_all(ir, function)?;
            }
        }
    }
    if context.flag("all") {
        inliner.inline_where_possible(ir, op)?;
    }
    symbol_dce::erase_unused(ir, op, |ir, symbol| {
        let is_device_function = ir.kind(symbol) == func::FUNC
            && ir.parent_op(symbol).map(|op| ir.kind(op)) == Some(gpu::MODULE);
        symbol_dce::is_private(ir, symbol) && inliner.inlined.contains(&symbol)
            || is_device_function && !inliner.inlined.is_empty()
    });
    Ok(())
}

/// Inlines every call inside the device code `op`, and the calls that this brings in, except those
/// to declarations and offloads. Recursion is an error.
pub fn inline_calls(ir: &mut Ir, op: Op, symbols: &mut SymbolTable) -> Result<()> {
    inline_calls_except(ir, op, symbols, &[])
}

/// Inlines as [`inline_calls`] does, but leaves the calls to the functions in `kept`.
pub fn inline_calls_except(
    ir: &mut Ir,
    op: Op,
    symbols: &mut SymbolTable,
    kept: &[Op],
) -> Result<()> {
    let mut inliner = Inliner::new(symbols);
    inliner.kept = kept;
    inliner.inline_all(ir, op)
}

/// Inlines the calls inside each of `roots`, but for those to the functions in `kept` and those that
/// host code can make as they are. The private functions of `module` that this leaves unused go.
pub(crate) fn inline_where_possible(
    ir: &mut Ir,
    module: Op,
    roots: &[Op],
    kept: &[Op],
) -> Result<()> {
    let mut symbols = SymbolTable::default();
    let mut inliner = Inliner::new(&mut symbols);
    inliner.kept = kept;
    for &root in roots {
        inliner.inline_where_possible(ir, root)?;
    }
    symbol_dce::erase_unused(ir, module, |ir, symbol| {
        symbol_dce::is_private(ir, symbol) && inliner.inlined.contains(&symbol)
    });
    Ok(())
}

/// How many ops there would be inside `op`, if every call were inlined.
pub(crate) fn inlined_size(ir: &Ir, op: Op, symbols: &mut SymbolTable) -> Result<u64> {
    Ok(Inliner::new(symbols).measure(ir, op, 0)?.ops)
}

/// What a function comes to with every call in it inlined.
#[derive(Clone, Copy, Default)]
struct Size {
    ops: u64,
    depth: usize,
}

struct Inliner<'a> {
    symbols: &'a mut SymbolTable,
    /// The size of each function, which is `None` while the function is being measured.
    sizes: FxHashMap<Op, Option<Size>>,
    inlined: FxHashSet<Op>,
    kept: &'a [Op],
    /// This holds only in host code, since a device can't pass a memref to a function.
    heeds_no_inline: bool,
    total_growth: u64,
}

impl<'a> Inliner<'a> {
    fn new(symbols: &'a mut SymbolTable) -> Self {
        Self {
            symbols,
            sizes: FxHashMap::default(),
            inlined: FxHashSet::default(),
            kept: &[],
            heeds_no_inline: false,
            total_growth: 0,
        }
    }

    fn inline_all(&mut self, ir: &mut Ir, root: Op) -> Result<()> {
        let mut growth = 0;
        for call in calls_in(ir, root) {
            growth = self.measure_call(ir, call, 0)?.ops.saturating_add(growth);
            self.charge(ir, call, growth)?;
            self.expand(ir, call)?;
        }
        self.total_growth += growth;
        Ok(())
    }

    /// Host code can run a call that is recursive or too large, so there it stays.
    fn inline_where_possible(&mut self, ir: &mut Ir, root: Op) -> Result<()> {
        self.heeds_no_inline = true;
        for call in calls_in(ir, root) {
            if let Ok(size) = self.measure_call(ir, call, 0)
                && self.charge(ir, call, size.ops).is_ok()
            {
                self.total_growth += size.ops;
                self.expand(ir, call)?;
            }
        }
        Ok(())
    }

    fn charge(&self, ir: &Ir, call: Op, growth: u64) -> Result<()> {
        let (limit, place) = match growth {
            ..=MAX_GROWTH if self.total_growth + growth <= MAX_TOTAL_GROWTH => return Ok(()),
            ..=MAX_GROWTH => (MAX_TOTAL_GROWTH, "the program"),
            _ => (MAX_GROWTH, "one kernel"),
        };
        let message = format!("can't be inlined: that would add more than {limit} ops to {place}");
        let error = ir.op_error(call, message);
        Err(error.with_help("call large functions from a loop instead of from many places"))
    }

    /// The function with a body that `call` names, looking in each symbol table around `scope`.
    fn callee(&mut self, ir: &Ir, call: Op, scope: Op) -> Option<Op> {
        let path = ir.attr(call, "callee")?.as_symbol()?;
        let callee = ir
            .ancestors(scope)
            .filter(|&op| ir.has(op, Traits::SYMBOL_TABLE))
            .find_map(|table| {
                path.iter()
                    .try_fold(table, |table, name| self.symbols.lookup(ir, table, name))
            })?;
        let is_plain =
            ir.kind(callee) == func::FUNC && ir.attr(callee, gangplank::OFFLOAD).is_none();
        (is_plain && ir.entry(ir.region(callee, 0)).is_some()).then_some(callee)
    }

    /// `depth` is how deep the call itself is.
    fn measure_call(&mut self, ir: &Ir, call: Op, depth: usize) -> Result<Size> {
        let Some(callee) = self.callee(ir, call, call) else {
            return Ok(Size::default());
        };
        let size = match self.sizes.get(&callee) {
            Some(&Some(size)) => size,
            Some(None) => return Err(recursion(ir, call, callee)),
            None if depth > MAX_DEPTH => Size::default(),
            None => {
                self.sizes.insert(callee, None);
                let size = self.measure(ir, callee, depth + 1)?;
                self.sizes.insert(callee, Some(size));
                size
            }
        };
        if depth + size.depth > MAX_DEPTH {
            let message = format_args!(
                "can't be inlined: calls and regions would nest more than {MAX_DEPTH} deep"
            );
            return Err(ir.op_error(call, message));
        }
        Ok(if self.stays_a_call(ir, call, callee) {
            Size { ops: 0, ..size }
        } else {
            size
        })
    }

    fn measure(&mut self, ir: &Ir, op: Op, depth: usize) -> Result<Size> {
        let mut size = Size::default();
        for child in ir.children(op) {
            let inner = match ir.kind(child) {
                func::CALL => self.measure_call(ir, child, depth)?,
                _ if ir.regions(child).len() == 0 => Size::default(),
                _ => self.measure(ir, child, depth + 1)?,
            };
            size = Size {
                ops: size.ops.saturating_add(inner.ops).saturating_add(1),
                depth: size.depth.max(inner.depth + 1),
            };
        }
        Ok(size)
    }

    fn expand(&mut self, ir: &mut Ir, call: Op) -> Result<()> {
        // Each call goes with the op from which its callee's name is looked up.
        let mut pending = vec![(call, call)];
        while let Some((call, scope)) = pending.pop() {
            let Some(callee) = self.callee(ir, call, scope) else {
                continue;
            };
            if self.stays_a_call(ir, call, callee) {
                continue;
            }
            self.inlined.insert(callee);
            let copy = copy_body(ir, call, callee)?;
            pending.extend(calls_in(ir, copy).into_iter().map(|inner| (inner, callee)));
            ir.replace(call, &ir.results(copy).collect::<Values>());
            splice_single_block(ir, copy);
        }
        Ok(())
    }

    fn stays_a_call(&self, ir: &Ir, call: Op, callee: Op) -> bool {
        let objects = |op| ir.attr(op, "no_inline").is_some();
        self.kept.contains(&callee) || self.heeds_no_inline && (objects(call) || objects(callee))
    }
}

fn calls_in(ir: &Ir, op: Op) -> Vec<Op> {
    ir.collect(op, |inner| ir.kind(inner) == func::CALL)
}

fn recursion(ir: &Ir, call: Op, callee: Op) -> Diagnostic {
    let name = ir.symbol_name(callee).expect("it was found by its name");
    let message =
        format!("is recursive: @{name} ends up calling itself, which device code can't do");
    ir.op_error(call, message)
        .with_note(ir.loc(callee), format!("@{name} is defined here"))
        .with_help("rewrite the recursion as a loop")
}

/// An `scf.execute_region` before `call` that does what it does.
fn copy_body(ir: &mut Ir, call: Op, callee: Op) -> Result<Op> {
    let types = &ir.function_type(callee).results;
    let copy =
        Builder::before(ir, call).insert(NewOp::new(scf::EXECUTE_REGION).results(types).regions(1));
    let region = ir.region(copy, 0);
    ir.clone_region(ir.region(callee, 0), region, &mut Mapping::default());
    let entry = ir.body(copy);
    for index in (0..ir.operands(call).len()).rev() {
        ir.replace_uses(ir.arguments(entry)[index], ir.operand(call, index));
        ir.remove_argument(entry, index);
    }
    for number in 0..ir.blocks(region).len() {
        let terminator = ir.terminator(ir.blocks(region)[number]);
        if ir.kind(terminator) == func::RETURN {
            ir.set_kind(terminator, scf::YIELD);
        }
    }
    // What was a valid affine symbol at the top of the callee need not be one here.
    lower_affine::run_on(ir, copy)?;
    Ok(copy)
}

/// Replaces an op that runs its region once by the ops of that region, if it has one block that
/// ends normally.
pub(crate) fn splice_single_block(ir: &mut Ir, op: Op) {
    if is_carrier(ir, op) {
        let results = ir.inline_block(ir.body(op), &[], Position::Before(op));
        ir.replace(op, &results);
    }
}
