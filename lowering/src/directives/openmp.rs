//! `convert-omp-to-compute-regions`: reads `omp.target` and the constructs that can stand inside
//! it.

mod calls;
mod loops;

use gangplank_frontend::dialects::omp::{
    BlockArgumentClause, BlockArguments, OffloadModule, Outlineable,
};
use gangplank_frontend::dialects::{Dialect, arith, func, gpu, omp, scf};
use gangplank_frontend::enums::omp::{MemoryOrder, ReductionModifier};
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Builder, Diagnostic, Ir, Op, Position, Result, Traits, Value};

use super::convert::{ANALYZE, Language, SIMPLIFY};
use super::loops::to_index;
use super::nest::{Item, Nest, Reduction, Team, unit, within};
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
    nest: &'a mut Nest,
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
            omp::CRITICAL if self.is_concurrent(op) => Err(self
                .refusal(op, "its threads can't take turns at a lock")
                .with_help("use `omp.atomic.update` or a reduction")),
            omp::FLUSH if self.is_concurrent(op) => Err(self
                .refusal(op, "only a barrier orders the memory of its threads")
                .with_help("use `omp.barrier`")),
            // A task runs where it is made, and cancellation is off, as it is by default.
            omp::TASK | omp::TASKGROUP | omp::CRITICAL | omp::ORDERED_REGION => {
                self.privatize(op, op, |_| true, within(self.ir, op))?;
                self.inline(op, Position::Before(op));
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

    fn operand(&self, op: Op, field: &str) -> Option<Value> {
        self.ir
            .kind(op)
            .signature()
            .operands
            .iter()
            .find(|known| known.name == field)?;
        self.ir.operand_group(op, field).first().copied()
    }

    /// The operand of a clause that counts something, as an `index` of at least one.
    fn count(&mut self, op: Op, field: &str, before: Op) -> Option<Value> {
        let count = self.operand(op, field)?;
        let b = &mut Builder::before(self.ir, before);
        let count = to_index(b, count);
        Some(b.binary_int(arith::MAXSI, count, 1))
    }

    fn check_clauses(&self, op: Op) -> Result<()> {
        let clauses = [
            ("in_reduction_vars", "in_reduction"),
            ("task_reduction_vars", "task_reduction"),
            ("copyprivate_vars", "copyprivate"),
            ("event_handle", "detach"),
        ];
        let unsupported = clauses
            .into_iter()
            .find(|clause| self.operand(op, clause.0).is_some())
            .map(|clause| clause.1);
        let modifier = self
            .ir
            .attr(op, "reduction_mod")
            .and(self.ir.get(op, "reduction_mod"));
        let modified =
            modifier.filter(|&modifier: &ReductionModifier| modifier != ReductionModifier::Default);
        match unsupported.or(modified.map(ReductionModifier::name)) {
            Some(clause) => Err(self
                .ir
                .op_error(op, format_args!("has `{clause}`, which is not supported"))),
            None => Ok(()),
        }
    }

    /// The teams around `op`, from the nearest outwards, that come from an `omp.parallel`.
    fn parallels(&self, op: Op) -> impl Iterator<Item = Op> {
        self.ir.ancestors(op).filter(|outer| {
            self.nest
                .teams
                .get(outer)
                .is_some_and(|team| team.is_of_threads)
        })
    }

    /// The team that `op` binds to, if that may have several threads.
    fn active_threads(&self, op: Op) -> Option<Op> {
        self.parallels(op)
            .next()
            .filter(|team| !self.nest.teams[team].dims.is_empty())
    }

    fn league(&self, op: Op) -> Option<Op> {
        self.ir.ancestors(op).find(|outer| {
            self.nest
                .teams
                .get(outer)
                .is_some_and(|team| !team.dims.blocks().is_empty())
        })
    }

    /// Whether other threads may be running the code around `op`.
    fn is_concurrent(&self, op: Op) -> bool {
        self.ir.ancestors(op).any(|outer| {
            self.nest
                .teams
                .get(&outer)
                .is_some_and(|team| !team.dims.is_empty())
        })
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

    fn inline(&mut self, op: Op, position: Position) {
        self.ir.inline_block(self.ir.body(op), &[], position);
        self.ir.erase(op);
    }

    fn items(&mut self, op: Op, clause: BlockArgumentClause) -> Result<Vec<Item>> {
        let ir = &*self.ir;
        let recipes = clause
            .symbols()
            .and_then(|name| ir.attr(op, name)?.as_array())
            .unwrap_or_default();
        let item = |(at, (original, name)): (usize, (Value, Value))| {
            let declaration = recipes
                .get(at)
                .and_then(|recipe| self.symbols.resolve_reference(ir, op, recipe));
            let recipe = declaration.and_then(|declaration| read_recipe(ir, declaration, clause));
            let recipe = recipe.ok_or_else(|| {
                ir.op_error(
                    op,
                    format_args!(
                        "needs a declaration for each `{}` variable",
                        clause.keyword()
                    ),
                )
            })?;
            Ok(Item {
                original,
                names: [name][..].into(),
                recipe,
                loc: ir.loc(op),
            })
        };
        BlockArguments(op)
            .pairs(ir, clause)
            .enumerate()
            .map(item)
            .collect()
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
        for item in self
            .items(op, BlockArgumentClause::Private)?
            .iter()
            .filter(|item| wanted(&item.recipe))
        {
            self.nest.privatize(self.ir, owner, item, lifetime)?;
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
        for (value, argument) in BlockArguments(op)
            .pairs(self.ir, BlockArgumentClause::HostEval)
            .collect::<Vec<_>>()
        {
            self.ir.replace_uses(argument, value);
        }
        let assumes = |flag| {
            OffloadModule::around(self.ir, op).is_some_and(|module| module.flag(self.ir, flag))
        };
        self.nest
            .oversubscribed
            .set(Dims::BLOCKS, assumes("assume_teams_oversubscription"));
        self.nest
            .oversubscribed
            .set(Dims::THREADS, assumes("assume_threads_oversubscription"));
        self.limit_threads(op)?;
        self.privatize_in(Outlineable(op))?;
        self.inline(op, Position::Before(op));
        Ok(())
    }

    fn limit_threads(&mut self, op: Op) -> Result<()> {
        let Some(limit) = self
            .count(op, "thread_limit", op)
            .filter(|_| self.nest.on_device)
        else {
            return Ok(());
        };
        let limit = self.nest.on_host(self.ir, limit).ok_or_else(|| {
            self.ir
                .op_error(op, "needs its `thread_limit` before the launch")
                .with_help("pass it with `host_eval`")
        })?;
        let mut host = Builder::before(self.ir, self.nest.scope);
        self.nest.thread_limit = Some(
            self.nest
                .thread_limit
                .map_or(limit, |outer| host.binary(arith::MINSI, outer, limit)),
        );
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
        let condition = self.operand(op, "if_expr");
        let b = &mut Builder::before(self.ir, op);
        if let Some(condition) = condition.filter(|&condition| b.constant_int(condition) != Some(1))
        {
            let several = count.unwrap_or_else(|| b.index(THREADS_IF_ACTIVE));
            let one = b.index(1);
            count = Some(b.select(condition, several, one));
        }
        if let Some((asked, limit)) = count.zip(self.nest.thread_limit).filter(|_| is_of_threads) {
            count = Some(b.binary(arith::MINSI, asked, limit));
        }
        let mut team = Team {
            is_of_threads,
            ..Team::default()
        };
        if self.nest.on_device && self.parallels(op).next().is_none() {
            (team.dims, team.counts) = (
                dim.into(),
                count.map(|count| (dim, count)).into_iter().collect(),
            );
        }
        self.privatize_in(Outlineable(op))?;
        team.reductions = self.reductions(op)?;
        self.nest.add_team(self.ir, op, team);
        Ok(())
    }

    fn by_one_thread(&mut self, op: Op) -> Result<()> {
        self.privatize(op, op, |_| true, within(self.ir, op))?;
        let thread = self.thread_number(op);
        let filter = self.operand(op, "filtered_thread_id");
        let b = &mut Builder::before(self.ir, op);
        let chosen = filter
            .map(|filter| to_index(b, filter))
            .unwrap_or_else(|| b.index(0));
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
        let order = self
            .ir
            .attr(op, "memory_order")
            .and(self.ir.get(op, "memory_order"));
        let acquires = matches!(
            order,
            Some(MemoryOrder::SeqCst | MemoryOrder::AcqRel | MemoryOrder::Acquire)
        ) && matches!(self.ir.kind(op), omp::ATOMIC_READ | omp::ATOMIC_CAPTURE);
        let around = || {
            self.ir
                .ancestors(op)
                .take_while(|&outer| outer != self.nest.scope)
        };
        if acquires
            && around().any(|outer| self.ir.kind(outer) == scf::WHILE)
            && self.is_concurrent(op)
        {
            return Err(self
                .refusal(
                    op,
                    "a thread that waits for another in a loop may wait forever",
                )
                .with_help("use `omp.barrier`"));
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
