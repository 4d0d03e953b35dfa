//! `lower-data-directives`: turns the data clauses and directives of OpenACC and OpenMP into the
//! data ops of the `gangplank` dialect.
//!
//! ```mlir
//! %device = acc.copyin varPtr(%x : memref<?xf32>) -> memref<?xf32>
//! acc.data dataOperands(%device : memref<?xf32>) {
//!   func.call @work(%x) ...
//! }
//! acc.copyout accPtr(%device : memref<?xf32>) to varPtr(%x : memref<?xf32>)
//! ```
//!
//! becomes
//!
//! ```mlir
//! %in = gangplank.data_clause <to> %x : memref<?xf32>
//! gangplank.data_enter %in ...     // Copies %x to the device, unless it is there already.
//! call @work(%x) ...
//! %out = gangplank.data_clause <from> %x : memref<?xf32>
//! gangplank.data_exit %out ...     // Copies it back, if that was the last reference.
//! ```
//!
//! The runtime keeps the *data environment*: a table of what is on the device, with a reference
//! count for each entry. The clauses of a compute construct become the same ops, when the pass for
//! its dialect calls [`enter_region`].
//!
//! The host issues all work in the order of the program, and the device keeps that order. That is
//! one of the orders that `async`, `wait`, `nowait` and `depend` allow, so they are dropped.

mod clause;
mod globals;
mod hoist;
mod implicit;
mod openacc;
mod openmp;
mod standalone;

use gangplank_frontend::clauses::openmp::check_requirements;
use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::omp::OffloadModule;
use gangplank_frontend::dialects::{Dialect, acc, omp, scf};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Result, Value};

use self::clause::{Hold, holds_pointers};
pub(super) use self::openmp::take_condition as take_openmp_condition;
use crate::transforms::inline::inline_calls;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "lower-data-directives",
    "Turns the data directives of OpenACC and OpenMP into operations on one data environment",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    check_requirements(ir, OffloadModule(module), ir.loc(module))?;
    globals::lower(ir, module);
    let ops = ir.collect(module, |op| {
        matches!(ir.kind(op).dialect(), Dialect::Acc | Dialect::Omp)
    });
    standalone::lower(ir, &ops)?;
    openmp::lower_standalone(ir, &ops)
}

/// What is found out once for all the constructs of a module.
pub struct ModuleFacts {
    pub symbols: SymbolTable,
    has_declare_enter: bool,
}

impl ModuleFacts {
    pub fn of(ir: &Ir, module: Op) -> Self {
        Self {
            symbols: SymbolTable::default(),
            has_declare_enter: ir.any_inside(module, |op| ir.kind(op) == acc::DECLARE_ENTER),
        }
    }
}

/// Replaces the data clauses of an `acc.parallel`, `acc.kernels`, `acc.serial` or `omp.target`,
/// implicit ones included, by data ops around it. Its calls are inlined, and its body and its
/// reductions use the device's memrefs as values from outside. The clauses that make private copies
/// stay, and so does `host_eval`.
pub fn enter_region(
    ir: &mut Ir,
    construct: Op,
    module: &mut ModuleFacts,
    remarks: &mut Vec<Remark>,
) -> Result<()> {
    Construct::new(ir, construct, Side::Device, module).lower(remarks)
}

/// Removes the data clauses of a construct that runs on the host's memrefs. If it is a copy of one
/// that runs on the device, the two are in the branches of an `scf.if`, which stands between the
/// entry and exit ops that they share.
pub fn use_host_data(ir: &mut Ir, construct: Op, module: &mut ModuleFacts) -> Result<()> {
    Construct::new(ir, construct, Side::Host, module).lower(&mut Vec::new())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Host,
    Device,
}

/// A compute construct whose data is being lowered.
struct Construct<'a> {
    ir: &'a mut Ir,
    op: Op,
    side: Side,
    symbols: &'a mut SymbolTable,
    has_declare_enter: bool,
    /// Each host variable that has been mapped, and what the body uses for it.
    mapped: Vec<(Value, Value)>,
}

impl<'a> Construct<'a> {
    fn new(ir: &'a mut Ir, op: Op, side: Side, module: &'a mut ModuleFacts) -> Self {
        Self {
            ir,
            op,
            side,
            symbols: &mut module.symbols,
            has_declare_enter: module.has_declare_enter,
            mapped: Vec::new(),
        }
    }

    fn lower(mut self, remarks: &mut Vec<Remark>) -> Result<()> {
        inline_calls(self.ir, self.op, self.symbols)?;
        let is_openmp = self.ir.kind(self.op) == omp::TARGET;
        if is_openmp {
            self.map_openmp_clauses()?
        } else {
            self.map_openacc_clauses()?
        }
        let mut unnamed = self.hoist_globals();
        unnamed.extend(self.hoist_pointers()?);
        // An `omp.target` is isolated, so nothing else reaches it without a clause.
        if !is_openmp {
            unnamed = self.ir.captures(self.op);
        }
        self.map_implicitly(&unnamed, remarks)
    }

    /// Keeps data on the device while the construct runs, and gives the memref that its body uses
    /// for each variable.
    fn hold(&mut self, holds: &[Hold]) -> Vec<Value> {
        let clauses =
            (self.side == Side::Device).then(|| clause::surround(self.ir, self.op, holds, None));
        let mut b = Builder::before(self.ir, self.op);
        let mut views = Vec::new();
        for (number, hold) in holds.iter().enumerate() {
            let variable = hold.clause.variable;
            let view = match &clauses {
                Some(clauses) if !holds_pointers(b.ty(variable)) => {
                    clause::view(&mut b, clauses[number], None)
                }
                _ => variable,
            };
            self.mapped.push((variable, view));
            views.push(view);
        }
        views
    }

    fn replace_inside(&mut self, old: Value, new: Value) {
        self.ir.replace_uses_inside(old, new, self.op);
    }

    fn users_inside(&self, value: Value) -> Vec<Op> {
        let uses = self.ir.uses_inside(value, self.op);
        let mut users: Vec<Op> = uses.iter().map(|found| found.op).collect();
        users.sort_unstable();
        users
    }
}

/// Erases a directive, and leaves the code of its region, if it has one, in its place.
fn dissolve(ir: &mut Ir, directive: Op) {
    let is_end = |&op: &Op| matches!(ir.kind(op), acc::TERMINATOR | acc::YIELD | omp::TERMINATOR);
    let (ends, code): (Vec<Op>, Vec<Op>) = ir.children(directive).partition(is_end);
    let branching = ir.regions(directive).find(|&it| ir.blocks(it).len() > 1);
    let mut b = Builder::before(ir, directive);
    if let Some(region) = branching {
        for end in ends {
            b.set_kind(end, scf::YIELD);
            b.set_operands(end, &[]);
        }
        let scope = b.insert(NewOp::new(scf::EXECUTE_REGION).regions(1));
        ir.move_blocks(region, ir.region(scope, 0));
    } else {
        for op in code {
            b.move_here(op);
        }
    }
    ir.erase(directive);
}
