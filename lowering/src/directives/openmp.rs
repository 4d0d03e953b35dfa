//! `convert-omp-to-compute-regions`: reads `omp.target` and the constructs that can stand inside
//! it.
//!
//! ```mlir
//! omp.target map_entries(%map -> %mapped : memref<64xf32>) {
//!   omp.parallel {
//!     omp.wsloop {
//!       omp.loop_nest (%i) : index = (%c0) to (%c64) step (%c1) {
//!         memref.store %zero, %mapped[%i] : memref<64xf32>
//! ```
//!
//! becomes
//!
//! ```mlir
//! gangplank.data_enter %clause ...
//! %on_device = gangplank.device_view %clause ...
//! acc.compute_region ins(%array = %on_device) ... {
//!   scf.parallel (%i) = ... {                    // The team only ran this loop, so it is gone.
//!     memref.store %zero, %array[%i] : memref<64xf32>
//!   } {acc.par_dims = #acc<par_dims[thread_x]>}  // Without `omp.teams`, there is one block.
//! } {origin = "omp.target"}
//! gangplank.data_exit ...
//! ```
//!
//! Teams become blocks, and their threads become threads. This module only reads the dialect. The
//! steps that follow are [shared with OpenACC](super).

mod calls;
mod critical;
mod loops;

use gangplank_frontend::dialects::omp::{
    BlockArgumentClause, BlockArguments, OffloadModule, Outlineable,
};
use gangplank_frontend::dialects::{Dialect, arith, func, gpu, omp, scf};
use gangplank_frontend::enums::omp::{MemoryOrder, ReductionModifier};
use gangplank_frontend::enums::{FromAttr, IntPredicate, ParDim};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Builder, Diagnostic, Ir, Op, Position, Result, Traits, Value};

use super::convert::{ANALYZE, Language, SIMPLIFY};
use super::nest::{DirectiveNest, Item, Reduction, Team, unit, within};
use super::operands::optional;
use super::recipe::{Recipe, part};
use super::{atomics, convert};
use crate::analysis::dims::Dims;
use crate::{Anchor, Pass};

pub static PASS: Pass = Pass {
    options: &[ANALYZE, SIMPLIFY],
    ..Pass::new(
        "convert-omp-to-compute-regions",
        "Translates OpenMP's target regions into compute regions",
        Anchor::Module,
        |ir, module, context| convert::run(ir, module, context, &OPENMP),
    )
};

static OPENMP: Language = Language {
    dialect: Dialect::Omp,
    is_compute,
    may_be_auto: |ir, op| ir.kind(op) == omp::SIMD && !omp::Composable(op).is_composite(ir),
    take_condition: super::data::take_openmp_condition,
    prepare_calls: calls::check_declare_target,
    read: |ir, op, nest, symbols| Reader { ir, nest, symbols }.read(op),
    recipes: &[omp::PRIVATE, omp::DECLARE_REDUCTION, omp::CRITICAL_DECLARE],
};

/// The size of a team whose `if` clause holds, where the program names none.
const THREADS_IF_ACTIVE: i64 = 64;

fn is_compute(ir: &Ir, op: Op) -> bool {
    let is_data = matches!(
        ir.kind(op),
        omp::TARGET_DATA
            | omp::TARGET_ENTER_DATA
            | omp::TARGET_EXIT_DATA
            | omp::TARGET_UPDATE
            | omp::TARGET_ALLOCMEM
            | omp::TARGET_FREEMEM
            | omp::MAP_INFO
            | omp::MAP_BOUNDS
    );
    ir.kind(op).dialect() == Dialect::Omp && !is_data && !ir.has(op, Traits::TERMINATOR)
        || convert::calls(ir, op, "omp_")
}

struct Reader<'a> {
    ir: &'a mut Ir,
    nest: &'a mut DirectiveNest,
    symbols: &'a mut SymbolTable,
}

impl Reader<'_> {
    fn read(&mut self, op: Op) -> Result<()> {
        self.check_clauses(op)?;
        match self.ir.kind(op) {
            omp::TARGET => self.target(op),
            omp::TEAMS | omp::PARALLEL => self.team(op),
            omp::DISTRIBUTE | omp::WSLOOP | omp::SIMD | omp::LOOP | omp::TASKLOOP => {
                self.wrapped_loop(op)
            }
            omp::SECTIONS => self.sections(op),
            omp::SINGLE | omp::MASTER | omp::MASKED => self.by_one_thread(op),
            omp::BARRIER => {
                self.barrier(op);
                self.ir.erase(op);
                Ok(())
            }
            omp::FLUSH if self.is_concurrent(op) => {
                let error = self.refusal(op, "only a barrier orders the memory of its threads");
                Err(error.with_help("use `omp.barrier`"))
            }
            // A task runs where it is made, and cancellation is off, as it is by default.
            omp::TASK | omp::TASKGROUP | omp::CRITICAL | omp::ORDERED_REGION => {
                self.privatize(op, op, |_| true, within(self.ir, op))?;
                self.inline(op);
                Ok(())
            }
            omp::TASKWAIT
            | omp::TASKYIELD
            | omp::FLUSH
            | omp::ORDERED
            | omp::CANCEL
            | omp::CANCELLATION_POINT => {
                self.ir.erase(op);
                Ok(())
            }
            func::CALL => self.call(op),
            kind if atomics::is_atomic(kind) => self.atomic(op),
            _ => Err(self.ir.op_error(op, "is not supported")),
        }
    }

    fn refusal(&self, op: Op, reason: &str) -> Diagnostic {
        self.ir
            .op_error(op, format_args!("can't run on a GPU: {reason}"))
    }

    /// The operand of a clause that counts something, as an `index` of at least one.
    fn count(&mut self, op: Op, field: &str, before: Op) -> Option<Value> {
        let count = optional(self.ir, op, field)?;
        let b = &mut Builder::before(self.ir, before);
        let count = b.as_index(count);
        Some(b.binary_int(arith::MAXSI, count, 1))
    }

    fn check_clauses(&self, op: Op) -> Result<()> {
        let clauses = [
            ("in_reduction_vars", "in_reduction"),
            ("task_reduction_vars", "task_reduction"),
            ("copyprivate_vars", "copyprivate"),
            ("event_handle", "detach"),
        ];
        let ir = &*self.ir;
        let has = |(field, _): &(&str, &str)| optional(ir, op, field).is_some();
        let modifier = ir.attr(op, "reduction_mod").and_then(FromAttr::from_attr);
        let clause = match (clauses.into_iter().find(has), modifier) {
            (Some((_, clause)), _) => clause,
            (None, None | Some(ReductionModifier::Default)) => return Ok(()),
            (None, Some(modifier)) => modifier.name(),
        };
        Err(ir.op_error(op, format_args!("has `{clause}`, which is not supported")))
    }

    /// The teams around `op` that are `wanted`, from the nearest outwards.
    fn teams_around(&self, op: Op, wanted: fn(&Team) -> bool) -> impl Iterator<Item = Op> {
        let is_wanted = move |outer: &Op| self.nest.teams.get(outer).is_some_and(wanted);
        self.ir.ancestors(op).filter(is_wanted)
    }

    /// The teams around `op` that come from an `omp.parallel`.
    fn parallels(&self, op: Op) -> impl Iterator<Item = Op> {
        self.teams_around(op, |team| team.is_of_threads)
    }

    /// The team that `op` binds to, if that may have several threads.
    fn active_threads(&self, op: Op) -> Option<Op> {
        let team = self.parallels(op).next()?;
        (!self.nest.teams[&team].dims.is_empty()).then_some(team)
    }

    /// The `omp.teams` around `op`, if that may have several teams.
    fn league(&self, op: Op) -> Option<Op> {
        self.teams_around(op, |team| !team.dims.blocks().is_empty())
            .next()
    }

    /// Whether other threads may be running the code around `op`.
    fn is_concurrent(&self, op: Op) -> bool {
        let mut active = self.teams_around(op, |team| !team.dims.is_empty());
        active.next().is_some()
    }

    fn thread_number(&mut self, op: Op) -> Value {
        match self.active_threads(op) {
            Some(team) => unit(self.ir, team, ParDim::ThreadX)[0],
            None => Builder::before(self.ir, op).index(0),
        }
    }

    fn barrier(&mut self, before: Op) {
        if self.active_threads(before).is_some() {
            Builder::before(self.ir, before).statement(gpu::BARRIER, &[]);
        }
    }

    fn inline(&mut self, op: Op) {
        self.ir
            .inline_block(self.ir.body(op), &[], Position::Before(op));
        self.ir.erase(op);
    }

    fn items(&mut self, op: Op, clause: BlockArgumentClause) -> Result<Vec<Item>> {
        let ir = &*self.ir;
        let symbols = clause.symbols().and_then(|it| ir.attr(op, it)?.as_array());
        let mut items = Vec::new();
        for (at, (original, name)) in BlockArguments(op).pairs(ir, clause).enumerate() {
            let declaration =
                symbols.and_then(|all| self.symbols.resolve_reference(ir, op, all.get(at)?));
            let Some(recipe) = declaration.and_then(|it| read_recipe(ir, it, clause)) else {
                let keyword = clause.keyword();
                let message = format!("needs a declaration for each `{keyword}` variable");
                return Err(ir.op_error(op, message));
            };
            items.push(Item {
                original,
                names: [name][..].into(),
                recipe,
                loc: ir.loc(op),
            });
        }
        Ok(items)
    }

    /// Makes copies, for the code inside `owner`, of those private variables of `op` that are
    /// `wanted`.
    fn privatize(
        &mut self,
        op: Op,
        owner: Op,
        wanted: impl Fn(&Recipe) -> bool,
        lifetime: [Position; 2],
    ) -> Result<()> {
        for item in self.items(op, BlockArgumentClause::Private)? {
            if wanted(&item.recipe) {
                self.nest.privatize(self.ir, owner, &item, lifetime)?;
            }
        }
        Ok(())
    }

    /// Makes copies of all the private variables of a construct that has a block for them.
    fn privatize_in(&mut self, construct: Outlineable) -> Result<()> {
        let start = self.ir.start(construct.alloca_block(self.ir));
        let [_, end] = within(self.ir, construct.0);
        self.privatize(construct.0, construct.0, |_| true, [start, end])
    }

    fn reductions(&mut self, op: Op) -> Result<Vec<Reduction>> {
        let items = self.items(op, BlockArgumentClause::Reduction)?;
        items
            .into_iter()
            .map(|item| self.nest.reduction(self.ir, op, item))
            .collect()
    }

    fn target(&mut self, op: Op) -> Result<()> {
        let evaluated = BlockArguments(op).pairs(self.ir, BlockArgumentClause::HostEval);
        for (value, argument) in evaluated.collect::<Vec<_>>() {
            self.ir.replace_uses(argument, value);
        }
        let assumes = |flag| {
            OffloadModule::around(self.ir, op).is_some_and(|module| module.flag(self.ir, flag))
        };
        let dims = &mut self.nest.oversubscribed;
        dims.set(Dims::BLOCKS, assumes("assume_teams_oversubscription"));
        dims.set(Dims::THREADS, assumes("assume_threads_oversubscription"));
        self.limit_threads(op)?;
        self.plan_critical_sections(op);
        self.privatize_in(Outlineable(op))?;
        self.inline(op);
        Ok(())
    }

    fn limit_threads(&mut self, op: Op) -> Result<()> {
        let limit = match self.count(op, "thread_limit", op) {
            Some(limit) if self.nest.on_device => limit,
            _ => return Ok(()),
        };
        let Some(mut limit) = self.nest.on_host(self.ir, limit) else {
            let error = self
                .ir
                .op_error(op, "needs its `thread_limit` before the launch");
            return Err(error.with_help("pass it with `host_eval`"));
        };
        if let Some(outer) = self.nest.thread_limit {
            limit = Builder::before(self.ir, self.nest.scope).binary(arith::MINSI, outer, limit);
        }
        self.nest.thread_limit = Some(limit);
        Ok(())
    }

    /// A `parallel` inside another has one thread.
    fn team(&mut self, op: Op) -> Result<()> {
        let is_of_threads = self.ir.kind(op) == omp::PARALLEL;
        let (dim, field) = if is_of_threads {
            (ParDim::ThreadX, "num_threads")
        } else {
            (ParDim::BlockX, "num_teams_upper")
        };
        self.limit_threads(op)?;
        let mut count = self.count(op, field, op);
        let condition = optional(self.ir, op, "if_expr");
        let b = &mut Builder::before(self.ir, op);
        if let Some(condition) = condition.filter(|&condition| b.constant_int(condition) != Some(1))
        {
            let several = count.unwrap_or_else(|| b.index(THREADS_IF_ACTIVE));
            let one = b.index(1);
            count = Some(b.select(condition, several, one));
        }
        if is_of_threads && let Some((asked, limit)) = count.zip(self.nest.thread_limit) {
            count = Some(b.binary(arith::MINSI, asked, limit));
        }
        let mut team = Team {
            is_of_threads,
            ..Team::default()
        };
        if self.nest.on_device && self.parallels(op).next().is_none() && !self.contends(op) {
            team.dims = dim.into();
            team.counts.extend(count.map(|count| (dim, count)));
        }
        self.privatize_in(Outlineable(op))?;
        team.reductions = self.reductions(op)?;
        self.nest.add_team(self.ir, op, team);
        Ok(())
    }

    fn by_one_thread(&mut self, op: Op) -> Result<()> {
        self.privatize(op, op, |_| true, within(self.ir, op))?;
        let thread = self.thread_number(op);
        let filter = optional(self.ir, op, "filtered_thread_id");
        let b = &mut Builder::before(self.ir, op);
        let chosen = filter.unwrap_or_else(|| b.index(0));
        let chosen = b.as_index(chosen);
        let is_chosen = b.cmpi(IntPredicate::Eq, thread, chosen);
        b.when(is_chosen, |b| {
            let body = b.body(op);
            let position = b.position;
            b.inline_block(body, &[], position);
        });
        if self.ir.kind(op) == omp::SINGLE && self.ir.attr(op, "nowait").is_none() {
            self.barrier(op);
        }
        self.ir.erase(op);
        Ok(())
    }

    /// Atomics order nothing but themselves here, so a thread can't wait for another to publish
    /// other memory.
    fn atomic(&mut self, op: Op) -> Result<()> {
        use MemoryOrder::{AcqRel, Acquire, SeqCst};
        let ir = &*self.ir;
        let order = ir.attr(op, "memory_order").and_then(FromAttr::from_attr);
        let acquires = matches!(order, Some(SeqCst | AcqRel | Acquire))
            && matches!(ir.kind(op), omp::ATOMIC_READ | omp::ATOMIC_CAPTURE);
        let is_repeated = ir
            .ancestors(op)
            .take_while(|&it| it != self.nest.scope)
            .any(|it| ir.kind(it) == scf::WHILE);
        if acquires && is_repeated && self.is_concurrent(op) {
            let reason = "a thread that waits for another in a loop may wait forever";
            return Err(self.refusal(op, reason).with_help("use `omp.barrier`"));
        }
        atomics::lower(self.ir, op)
    }
}

fn read_recipe(ir: &Ir, declaration: Op, clause: BlockArgumentClause) -> Option<Recipe> {
    let part = |index| part(ir, declaration, index);
    match (ir.kind(declaration), clause) {
        (omp::PRIVATE, BlockArgumentClause::Private) => Some(Recipe {
            init: part(0),
            copy: part(1),
            destroy: part(2),
            ..Recipe::default()
        }),
        (omp::DECLARE_REDUCTION, BlockArgumentClause::Reduction) => Some(Recipe {
            allocate: part(0),
            init: part(1),
            combine: part(2),
            destroy: part(4),
            ..Recipe::default()
        }),
        _ => None,
    }
}
