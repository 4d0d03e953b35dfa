//! What the CPU reference adds to the compiler of host code: the ops of kernels, and the code of
//! whatever watches the run. All of it is [traps](crate::trap).

mod acc;
mod assertion;
mod gpu;
mod launch;
mod memory;
mod subgroup;
mod threads;

use gangplank_abi::host::{Int, Lifetime, Reg, Shape, Step};
use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{Dialect, cf, func, spirv};
use gangplank_frontend::{Module, Op};
use gangplank_host_compiler::slot::Slot;
use gangplank_host_compiler::{Access, Combine, Compiled, Extension, Iterations};

use crate::check::Instrumentation;
use crate::check::instrument::{self, overflow, rounding};
use crate::check::rounding::Slack;
use crate::check::traffic::Site;
use crate::trap::Trap;

pub type Compiler<'a, 'm> = gangplank_host_compiler::Compiler<'a, 'm, Reference>;
pub type Program = gangplank_host_compiler::Program<Reference>;

pub struct Reference {
    pub traps: Vec<Trap>,
    /// With a device, the code is a bundle's, but for the comparing of launches.
    has_device: bool,
    pub compares_launches: bool,
    pub instrumentation: Instrumentation,
    /// The accesses whose traffic is counted.
    pub sites: Vec<Site>,
    has_subgroup_ops: bool,
    /// Whether lanes must meet again at the end of each iteration, in the function that is being
    /// compiled.
    reconverges: bool,
    is_printing_kernel: bool,
}

impl Reference {
    pub fn new(module: &Module, instrumentation: Instrumentation, has_device: bool) -> Self {
        Self {
            traps: Vec::new(),
            has_device,
            compares_launches: false,
            instrumentation,
            sites: Vec::new(),
            has_subgroup_ops: !has_device && subgroup::occurs_in(&module.ir, module.root),
            reconverges: false,
            is_printing_kernel: false,
        }
    }
}

impl Extension for Reference {
    fn launches_offloads(&self) -> bool {
        self.has_device
    }

    fn body(c: &mut Compiler, op: Op) -> Compiled {
        let ir = c.ir;
        let mut is_call = |inner| matches!(ir.kind(inner), func::CALL | func::CALL_INDIRECT);
        let this = &mut c.program.extension;
        this.reconverges = this.has_subgroup_ops
            && (subgroup::occurs_in(ir, op) || ir.find(op, &mut is_call).is_some());
        this.is_printing_kernel = gpu::is_printing_kernel(ir, op);
        match ir.kind(op).dialect() {
            Dialect::Func => c.func_body(op),
            Dialect::Gpu => gpu::kernel_body(c, op),
            _ => threads::replicate_body(c, op),
        }
    }

    fn op(c: &mut Compiler, op: Op) -> Compiled {
        if c.program.extension.has_device {
            return c.host_op(op);
        }
        overflow::check_overflow(c, op);
        instrument::check_convergence(c, op);
        instrument::check_clauses(c, op);
        let kind = c.ir.kind(op);
        rounding::with_rounding(c, op, |c| match kind.dialect() {
            Dialect::Gpu => gpu::gpu(c, op),
            Dialect::Acc => acc::acc(c, op),
            Dialect::Gangplank => threads::gangplank(c, op),
            Dialect::MemRef => memory::memory(c, op),
            // Threads take turns here, so a shader's fence has nothing to order.
            _ if kind == spirv::MEMORYBARRIER => Ok(()),
            _ if kind == cf::ASSERT => {
                assertion::assertion(c, op);
                Ok(())
            }
            _ => c.host_op(op),
        })
    }

    fn launch(c: &mut Compiler, step: Step, name: &str, arguments: &[Slot]) {
        if c.program.extension.compares_launches {
            launch::compared(c, step, name, arguments);
        } else {
            c.step(step);
        }
    }

    fn allocate(c: &mut Compiler, result: Slot, shape: Shape, lifetime: Lifetime) {
        memory::allocate(c, result, shape, lifetime);
    }

    fn before_affine(c: &mut Compiler, exprs: &[AffineExpr], operands: &[Int], dims: usize) {
        overflow::check_affine_overflow(c, exprs, operands, dims);
    }

    fn before_access(c: &mut Compiler, access: &Access) {
        instrument::watch_access(c, access);
    }

    fn before_copy(c: &mut Compiler, from: Slot, to: Slot) {
        instrument::watch_copy(c, from, to);
    }

    fn before_fill(c: &mut Compiler, memref: Slot, value: Slot) {
        instrument::watch_fill(c, memref, value);
    }

    fn before_printing(c: &mut Compiler, memref: Slot) {
        instrument::watch_printing(c, memref);
    }

    fn after_rounding(c: &mut Compiler, sum: Slot) {
        rounding::jitter(c, sum, Slack::ROUNDED);
    }

    fn before_jump_back(c: &mut Compiler) {
        subgroup::reconverge(c);
    }

    fn counts_iterations(c: &Compiler, op: Op) -> bool {
        instrument::counts_iterations(c, op)
    }

    fn before_parallel(c: &mut Compiler, op: Op, iterations: &Iterations) {
        if !c.program.extension.has_device {
            threads::share_iterations(c, op, iterations);
        }
    }

    fn before_iteration(c: &mut Compiler, op: Op, iterations: &Iterations) -> Option<Reg> {
        instrument::start_task(c, op, iterations.counts.clone(), iterations.current)
    }

    fn after_parallel(
        c: &mut Compiler,
        op: Op,
        iterations: &Iterations,
        tasks: Option<Reg>,
        combine: Combine<Self>,
    ) -> Compiled {
        instrument::end_tasks(c, tasks);
        if c.program.extension.has_device {
            return Ok(());
        }
        threads::join_iterations(c, op, iterations.has_sum, combine)
    }
}
