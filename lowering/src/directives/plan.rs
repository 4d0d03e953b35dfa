//! Decides, from the outside in, how each loop of a [`DirectiveNest`] runs, and gives its variables
//! the copies that this needs.
//!
//! [`Planner::plan_loop`] is the heart. A loop runs in parallel if the source says that it may, or
//! if the dependence analysis proves it, and if a *level* of the hardware is left for it: blocks,
//! or threads. Otherwise it becomes an `scf.for`. A remark tells the user which, and why.

mod arrays;
mod private;
mod sharing;
mod teams;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{acc, arith, gangplank, scf};
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::layout::element_bytes;
use gangplank_frontend::{Attr, Builder, Diagnostic, Ir, Loc, Op, Result, Value, Values};
use rustc_hash::FxHashSet;

use self::sharing::Sharing;
use super::accumulations::make_atomic;
use super::launch::Widths;
use super::loops::{distribute_cyclically, empty_loop, linearize};
use super::nest::{Chunks, DirectiveNest, Loop, Mode, Reduction, Team, is_reduced, unit, within};
use super::reductions::Rows;
use super::verdicts;
use crate::analysis::dependence::{Dependences, Obstacle};
use crate::analysis::dims::Dims;
use crate::analysis::variables::is_scalar;
use crate::transforms::assign_dims::assign_inside;
use crate::transforms::serialize::serialize;
use crate::transforms::{canonicalize, licm, mem2reg};

/// What may be done with `auto` loops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Analysis {
    Off,
    /// Only what holds for any arguments.
    Proven,
    /// Also what holds if memrefs that the host can test don't overlap.
    Guarded,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) widths: Widths,
    /// The pairs of memrefs that the code takes not to overlap.
    pub(super) disjoint: Vec<[Value; 2]>,
    pub(super) remarks: Vec<Remark>,
}

/// What surrounds an op.
#[derive(Clone)]
struct Place {
    /// The dimensions that the loops around it leave.
    free: Dims,
    /// The replicated regions over blocks and over threads.
    gangs: Option<Op>,
    threads: Option<Op>,
    /// The reductions that are under way, each into the nearest copy.
    reductions: Vec<Reduction>,
    is_in_parallel_loop: bool,
}

impl Place {
    /// The replicated gangs, if a loop with these `levels` is shared among them.
    fn gangs_sharing(&self, levels: Dims) -> Option<Op> {
        if levels.blocks().is_empty() {
            None
        } else {
            self.gangs
        }
    }

    /// The number of each replicated thread, if a loop with these `levels` is shared among them.
    fn thread_sharing(&self, ir: &Ir, levels: Dims) -> Option<Value> {
        let [id, _] = unit(ir, self.threads?, ParDim::ThreadX);
        (!levels.threads().is_empty()).then_some(id)
    }

    fn team_over(&self, dim: ParDim) -> Option<Op> {
        if dim >= ParDim::BlockX {
            self.gangs
        } else {
            self.threads
        }
    }

    fn replicated(&self, ir: &Ir) -> Dims {
        let teams = self.gangs.into_iter().chain(self.threads);
        teams.map(|team| Dims::of(ir, team)).collect()
    }

    /// Notes that `inner` has taken over from the reduction into `outer`.
    fn continue_in(&mut self, outer: Value, inner: Reduction) {
        self.reductions
            .retain(|reduction| reduction.variable != outer);
        self.reductions.push(inner);
    }
}

struct Planner<'a> {
    ir: &'a mut Ir,
    nest: DirectiveNest,
    analysis: Analysis,
    simplifies: bool,
    plan: Plan,
    /// Their sizes may differ, while a block has only one.
    has_several_thread_teams: bool,
    /// The teams whose units' numbers the source uses. Planning adds uses of its own, so this is
    /// noted first.
    numbered_teams: FxHashSet<Op>,
    /// Loops that get threads too, if no loop inside them takes those.
    widenable: Vec<Op>,
    /// The parallel loops of the source, with the notes on each.
    mapped: Vec<(Op, Loc, Vec<String>)>,
    /// The stores that we have added, to pass on to an array what is stored in its private copy.
    passed_on: FxHashSet<Op>,
}

/// Afterwards the scope of `nest` holds the one parallel form, with dimensions on every loop if it
/// `simplifies`.
pub(super) fn plan(
    ir: &mut Ir,
    nest: DirectiveNest,
    analysis: Analysis,
    simplifies: bool,
) -> Result<Plan> {
    let scope = nest.scope;
    let has_threads = |team: &&Team| !team.dims.threads().is_empty();
    let has_several_thread_teams = nest.teams.values().filter(has_threads).count() > 1;
    let teams = nest.teams.keys().copied();
    let numbered_teams = teams.filter(|&team| is_numbered(ir, team)).collect();
    let mut planner = Planner {
        ir,
        nest,
        analysis,
        simplifies,
        plan: Plan::default(),
        has_several_thread_teams,
        numbered_teams,
        widenable: Vec::new(),
        mapped: Vec::new(),
        passed_on: FxHashSet::default(),
    };
    let outermost = Place {
        free: Dims::all(),
        gangs: None,
        threads: None,
        reductions: Vec::new(),
        is_in_parallel_loop: false,
    };
    planner.visit_inside(scope, &outermost)?;
    if simplifies {
        planner.finish();
    }
    planner.plan.widths.take_hints(&planner.nest);
    Ok(planner.plan)
}

/// Whether the code of a team asks for the number of its unit, or for how many there are.
fn is_numbered(ir: &Ir, team: Op) -> bool {
    ir.arguments(ir.body(team)).iter().any(|&id| ir.is_used(id))
}

impl Planner<'_> {
    fn visit_inside(&mut self, parent: Op, place: &Place) -> Result<()> {
        let has_regions = |&op: &Op| self.ir.regions(op).len() != 0;
        let children: Vec<Op> = self.ir.children(parent).filter(has_regions).collect();
        for op in children {
            if self.nest.teams.contains_key(&op) {
                self.team(op, place)?;
            } else if let Some(about) = self.nest.loops.remove(&op) {
                self.plan_loop(op, about, place)?;
            } else {
                let mut inside = place.clone();
                inside.free &= Dims::of(self.ir, op).below();
                self.visit_inside(op, &inside)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) {
        let ir = &mut *self.ir;
        let scope = self.nest.scope;
        mem2reg::run_on(ir, scope);
        canonicalize::run_on(ir, scope);
        licm::run_on(ir, scope);
        assign_inside(ir, scope, Dims::all());
        for &op in &self.widenable {
            if !ir.is_erased(op) && Dims::inside(ir, op).is_empty() {
                let dims = Dims::of(ir, op) | Dims::THREAD_X;
                ir.set_attr(op, acc::PAR_DIMS, dims.attr());
            }
        }
        for (op, loc, mut notes) in std::mem::take(&mut self.mapped) {
            notes.insert(0, self.describe_mapping(op, loc));
            self.plan.remarks.push(Remark::new(loc, notes.join("; ")));
        }
    }

    /// Simplification may have rebuilt the loop `op`, which is then found by its location.
    fn describe_mapping(&self, mut op: Op, loc: Loc) -> String {
        let ir = &*self.ir;
        if ir.is_erased(op) {
            let mut is_it = |other| ir.loc(other) == loc && Dims::declared(ir, other).is_some();
            match ir.find(self.nest.scope, &mut is_it) {
                Some(rebuilt) => op = rebuilt,
                None => return "loop is parallel, as one with the loop around it".into(),
            }
        }
        let names: Vec<_> = Dims::of(ir, op).members().rev().map(ParDim::name).collect();
        if names.is_empty() {
            return "loop is independent, but too short for threads, or other loops have them"
                .into();
        }
        format!("loop is parallel over {}", names.join(", "))
    }

    fn name(&self, variable: Value) -> String {
        match self.nest.name_of(self.ir, variable) {
            Some(name) => format!("`{name}`"),
            None if is_scalar(self.ir, variable) => "a scalar without a name".into(),
            None => "an array without a name".into(),
        }
    }

    fn plan_loop(&mut self, op: Op, mut about: Loop, place: &Place) -> Result<()> {
        if !self.nest.on_device {
            return self.in_order(op, &about, place);
        }
        if about.mode != Mode::Sequential && !place.free.contains(about.levels) {
            let message = "this loop asks for a level of parallelism that a loop around it has \
                           taken, or lies outside";
            let help = "from the outside in, the levels are gang or teams, then worker, then \
                        vector or threads";
            return Err(Diagnostic::new(self.ir.loc(op), message).with_help(help));
        }
        let decision = self.decide(op, &about, place);
        if let Some(function) = verdicts::asker(self.ir, op)
            && !place.is_in_parallel_loop
        {
            // Replicated units have copies that no loop lists.
            let is_alone = place.replicated(self.ir).is_empty() && !about.is_generated;
            let verdict = match &decision {
                Ok(sharing) if is_alone => self.verdict(sharing),
                _ => None,
            };
            let loc = self.ir.loc(op);
            verdicts::record(self.ir, function, loc, verdict);
        }
        match decision {
            Ok(_) if self.is_chunked(&about, place) => self.distribute_chunks(op, about, place),
            Ok(sharing) => self.in_parallel(op, &about, sharing, place),
            Err(reason) => {
                if !about.is_generated {
                    let remark =
                        Remark::new(self.ir.loc(op), format!("loop is sequential{reason}"));
                    self.plan.remarks.push(remark);
                }
                about.levels &= place.replicated(self.ir);
                if about.mode == Mode::Sequential || about.levels.is_empty() {
                    return self.in_order(op, &about, place);
                }
                self.by_one_unit(op, about, place)
            }
        }
    }

    /// Says how the loop shares its variables, if it can be parallel. The error completes
    /// the sentence "loop is sequential".
    fn decide(&mut self, op: Op, about: &Loop, place: &Place) -> Result<Sharing, String> {
        let has_room = || {
            place.free.contains(Dims::THREAD_X)
                && place.threads.is_none()
                && !self.has_gang_loop(op)
        };
        match about.mode {
            Mode::Sequential => Err(String::new()),
            Mode::Ordered => Err(": its iterations must keep their order".into()),
            _ if about.levels.is_empty() && !has_room() => {
                Err(": no level of parallelism is left for it".into())
            }
            Mode::Auto if self.analysis == Analysis::Off => {
                Err(": `auto` loops are not analyzed for the CPU reference".into())
            }
            Mode::Auto => {
                let mut sharing = self.sharing(op, about, place);
                self.prove(op, &mut sharing, place)?;
                Ok(sharing)
            }
            Mode::Independent => {
                let sharing = self.sharing(op, about, place);
                self.check_independence(op, about, &sharing)?;
                Ok(sharing)
            }
        }
    }

    fn has_gang_loop(&self, op: Op) -> bool {
        let takes_blocks =
            |about: &Loop| about.mode != Mode::Sequential && !about.levels.blocks().is_empty();
        let is_gang_loop = |inner| self.nest.loops.get(&inner).is_some_and(takes_blocks);
        self.ir.any_inside(op, is_gang_loop)
    }

    fn is_partitioned(&self, op: Op, variable: Value) -> bool {
        Dependences::new(self.ir, self.nest.scope, op).is_partitioned(variable)
    }

    fn prove(&mut self, op: Op, sharing: &mut Sharing, place: &Place) -> Result<(), String> {
        let ir = &*self.ir;
        let scope = self.nest.scope;
        let reduced = sharing.reductions.iter().map(|it| it.variable);
        let private = sharing.privates.iter().map(|it| it.0);
        let exempt: Values = reduced.chain(private).collect();
        let mut dependences = Dependences::new(ir, scope, op);
        // Inside a parallel loop, a few more threads aren't worth another result.
        dependences.keeps_rounding = place.is_in_parallel_loop;
        let pairs = dependences.check(&exempt).map_err(|it| self.explain(it))?;
        let can_guard = |&memref: &Value| {
            let layout = ir.ty(memref).as_memref().and_then(|ty| ty.strided());
            layout.is_some() && !ir.is_defined_inside(memref, scope)
        };
        for pair in &pairs {
            let [a, b] = pair.map(|memref| self.name(memref));
            if self.analysis != Analysis::Guarded || !pair.iter().all(can_guard) {
                return Err(format!(": {a} and {b} may overlap"));
            }
            let note = format!("it runs in order if {a} and {b} turn out to overlap");
            sharing.notes.push(note);
        }
        for pair in pairs {
            if !self.plan.disjoint.contains(&pair) {
                self.plan.disjoint.push(pair);
            }
        }
        Ok(())
    }

    fn explain(&self, obstacle: Obstacle) -> String {
        match obstacle {
            Obstacle::Carried { memory, is_read } => {
                let access = if is_read { "read" } else { "write" };
                let name = self.name(memory);
                format!(": one iteration may {access} the part of {name} that another writes")
            }
            Obstacle::Effect(op) => {
                format!(": the order of its `{}` ops matters", self.ir.name(op))
            }
            Obstacle::TooLarge => ": it has too many accesses to analyze".into(),
        }
    }

    /// Plans the inside of `op`, which one unit runs in order, with one copy for each reduction.
    fn visit_in_order(&mut self, op: Op, reductions: &[Reduction], place: &Place) -> Result<()> {
        let mut place = place.clone();
        for reduction in reductions {
            let copy = self.nest.reduce_in_order(self.ir, op, reduction);
            place.continue_in(reduction.variable, copy);
        }
        self.nest.teams.remove(&op);
        self.visit_inside(op, &place)
    }

    fn in_order(&mut self, op: Op, about: &Loop, place: &Place) -> Result<()> {
        self.visit_in_order(op, &about.reductions, place)?;
        serialize(self.ir, scf::Parallel(op));
        Ok(())
    }

    /// A loop that replicated units were to share, but that must run in order, is one piece of work
    /// for them.
    fn by_one_unit(&mut self, op: Op, mut about: Loop, place: &Place) -> Result<()> {
        let mut b = Builder::before(self.ir, op);
        let bounds = [0, 1, 1].map(|bound| b.index(bound));
        let outer = empty_loop(&mut b, &[bounds]).0;
        self.ir.place(op, within(self.ir, outer)[1]);
        self.nest
            .loops
            .insert(op, Loop::generated(Mode::Sequential));
        about.mode = Mode::Independent;
        about.is_generated = true;
        about.chunks.clear();
        self.plan_loop(outer, about, place)
    }

    /// Only replicated units can tell which iterations they get.
    fn is_chunked(&self, about: &Loop, place: &Place) -> bool {
        let replicated = place.replicated(self.ir);
        let applies = |chunks: &Chunks| replicated.intersects(chunks.dims);
        replicated.contains(about.levels.blocks()) && about.chunks.iter().any(applies)
    }

    /// Splits off the loop's outermost level, as a loop with one iteration for each unit.
    fn distribute_chunks(&mut self, op: Op, mut about: Loop, place: &Place) -> Result<()> {
        let mut dims = about.levels.blocks();
        if dims.is_empty() {
            dims = about.levels;
        }
        let chunks = about.chunks.iter().find(|it| it.dims.intersects(dims));
        let size = chunks.and_then(|chunks| chunks.size);
        about.chunks.retain(|chunks| !chunks.dims.intersects(dims));
        let (op, count) = linearize(self.ir, op);
        let mut b = Builder::before(self.ir, op);
        let widths: Values = dims
            .members()
            .filter_map(|dim| Some(unit(&b, place.team_over(dim)?, dim)[1]))
            .collect();
        let units = b.product(widths);
        let size = size.unwrap_or_else(|| b.ceil_div(count, units));
        let size = b.binary_int(arith::MAXSI, size, 1);
        let outer = distribute_cyclically(self.ir, op, units, Some(size));

        let levels = about.levels - dims;
        let mut inner = Loop {
            levels,
            nowait: true,
            is_generated: true,
            ..about.clone()
        };
        about.mode = Mode::Independent;
        about.levels = dims;
        about.chunks.clear();
        about.is_per_unit = true;
        if levels.is_empty() {
            inner.mode = Mode::Sequential;
            inner.reductions.clear();
        } else if place.threads.is_some() {
            about.reductions.clear();
        }
        self.nest.loops.insert(op, inner);
        self.plan_loop(outer, about, place)
    }

    fn in_parallel(
        &mut self,
        mut op: Op,
        about: &Loop,
        mut sharing: Sharing,
        place: &Place,
    ) -> Result<()> {
        let among_gangs = place.gangs_sharing(about.levels);
        let thread = place.thread_sharing(self.ir, about.levels);
        for update in sharing.accumulations {
            make_atomic(self.ir, update);
        }
        for (variable, private) in sharing.privates {
            self.privatize(op, variable, private, among_gangs);
        }
        for store in sharing.overwritten.into_iter().flat_map(|it| it.1) {
            self.leave_to_last_iteration(op, store);
        }
        let mut inside = Place {
            free: place.free & about.levels.below(),
            is_in_parallel_loop: true,
            ..place.clone()
        };
        let goes_on = |outer: &Reduction| !is_reduced(&sharing.reductions, outer.variable);
        inside.reductions.retain(goes_on);
        if let Some(gangs) = among_gangs {
            for reduction in &mut sharing.reductions {
                self.reduce_by_gang(gangs, op, reduction)?;
            }
        }
        let (scalars, arrays): (Vec<_>, Vec<_>) = sharing
            .reductions
            .into_iter()
            .partition(|it| is_scalar(self.ir, it.variable));
        if !arrays.is_empty() {
            op = self.reduce_arrays(op, &arrays, about.levels, place, &mut inside)?;
        }
        if !scalars.is_empty() {
            let (reducing, copies) = self.nest.reduce_scalars(self.ir, op, &scalars, thread);
            op = reducing;
            inside.reductions.extend(copies);
            if among_gangs.is_some() {
                self.ir.set_attr(op, gangplank::PER_BLOCK, Attr::Unit);
            }
        }
        if about.nowait && arrays.is_empty() && thread.is_some() {
            self.ir.set_attr(op, gangplank::NOWAIT, Attr::Unit);
        }
        self.set_dims(op, about.levels, place);
        if !about.levels.is_empty()
            && !about.is_per_unit
            && !sharing.uses_scratch
            && place.threads.is_none()
        {
            self.widenable.push(op);
        }
        if !about.is_generated {
            self.mapped.push((op, self.ir.loc(op), sharing.notes));
        }
        self.visit_inside(op, &inside)
    }

    /// A collapsed loop that has all the hardware to itself is left to `assign-par-dims`, which
    /// spreads it over axes.
    fn set_dims(&mut self, op: Op, levels: Dims, place: &Place) {
        let takes_all = levels == Dims::BLOCK_X | Dims::THREAD_X
            && place.free == Dims::all()
            && place.replicated(self.ir).is_empty()
            && self.nest.hints.iter().all(Option::is_none)
            && self.ir.arguments(self.ir.body(op)).len() > 1;
        if !levels.is_empty() && !takes_all {
            self.ir.set_attr(op, acc::PAR_DIMS, levels.attr());
        }
    }

    /// Distributes the iterations cyclically over a bounded number of *partial reductions*, each
    /// with its own copies of the arrays. Gives the loop over those.
    fn reduce_arrays(
        &mut self,
        op: Op,
        arrays: &[Reduction],
        levels: Dims,
        place: &Place,
        inside: &mut Place,
    ) -> Result<Op> {
        let thread = place.thread_sharing(self.ir, levels);
        let is_outermost = place.free == Dims::all() && place.gangs.is_none();
        let most = most_partials(self.ir, arrays, is_outermost);
        let (op, count) = linearize(self.ir, op);
        let mut b = Builder::before(self.ir, op);
        let partials = b.binary_int(arith::MINSI, count, most);
        let partials = b.binary_int(arith::MAXSI, partials, 1);
        let outer = distribute_cyclically(self.ir, op, partials, None);
        self.nest
            .loops
            .insert(op, Loop::generated(Mode::Sequential));

        // The threads of a team need one table between them.
        let holder = thread.and(place.threads).unwrap_or(outer);
        for reduction in arrays {
            let variable = reduction.variable;
            let len = self
                .ir
                .ty(variable)
                .as_memref()
                .and_then(|it| it.static_len());
            if len.is_none() && self.ir.is_defined_inside(variable, holder) {
                let message = "reduces a private array whose size is not static";
                return Err(self.ir.op_error(outer, message));
            }
            let mut b = Builder::before(self.ir, holder);
            let most = b.index(most);
            let rows = Rows::new(&mut b, reduction, most);
            if place.gangs_sharing(levels).is_some() {
                rows.clear(&mut Builder::before(self.ir, outer), partials, reduction);
            }
            let [start, end] = within(self.ir, outer);
            let copy = self.nest.fresh_copy(self.ir, outer, reduction, start);
            let mut b = Builder::before(self.ir, outer);
            let partial = scf::Parallel(outer).induction_variables(&b)[0];
            let after = b.after(outer);
            rows.put(&mut b.at(end), partial, variable, &copy);
            rows.fold(&mut b.at(after), partials, reduction, thread);
            inside.reductions.push(copy);
        }
        Ok(outer)
    }
}

/// There are as many partial reductions as keep the table of copies small, and its folding short.
fn most_partials(ir: &Ir, arrays: &[Reduction], is_outermost: bool) -> i64 {
    let bytes = |reduction: &Reduction| {
        let ty = ir.ty(reduction.variable).as_memref()?;
        ty.static_len()?.checked_mul(element_bytes(ty))
    };
    let add = |all: i64, reduction| all.checked_add(bytes(reduction)?);
    match arrays.iter().try_fold(0, add) {
        Some(..=1024) if is_outermost => 1024,
        Some(..=8192) | None if is_outermost => 256,
        _ => 32,
    }
}
