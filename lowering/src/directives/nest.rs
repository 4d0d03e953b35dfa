//! What a construct says, in words that belong to neither dialect.
//!
//! A dialect's reader turns each loop into an `scf.parallel` and each team into a
//! `gangplank.replicate`, and notes here what their clauses ask for. Until it is
//! [planned](super::plan), the code means what it does when run in order: a reduction still updates
//! its variable directly.

use gangplank_frontend::dialects::{arith, gangplank, memref, scf};
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::ir::{Effects, Use};
use gangplank_frontend::{
    Builder, Ir, Loc, Mapping, NewOp, Op, Position, Result, Traits, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use super::recipe::{Recipe, cast_like, cell};
use crate::analysis::alias::path_to_root;
use crate::analysis::dims::Dims;
use crate::analysis::variables::{is_scalar, is_view_of, writes};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mode {
    /// Each unit that reaches the loop runs all of it, in order.
    #[default]
    Sequential,
    /// It runs in order, and only once among the units that would share it.
    Ordered,
    /// It is parallel if that can be proven.
    Auto,
    Independent,
}

/// Iterations are dealt to the units along `dims` in turns, `size` at a time, or else in one even
/// share each.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    pub(super) dims: Dims,
    pub(super) size: Option<Value>,
}

#[derive(Clone, Default)]
pub(super) struct Loop {
    pub(super) mode: Mode,
    /// The dimensions that its clauses name. If there are none, the choice is ours.
    pub(super) levels: Dims,
    /// Whether that choice includes sharing it among the gangs.
    pub(super) may_take_gangs: bool,
    pub(super) reductions: Vec<Reduction>,
    pub(super) chunks: Vec<Chunks>,
    pub(super) nowait: bool,
    /// It has one iteration for each unit, which must be the one to run it.
    pub(super) is_per_unit: bool,
    /// It is no loop of the source, so there is nothing to remark on.
    pub(super) is_generated: bool,
}

/// Gangs, OpenMP's teams, or its threads: units that each run the whole of a region.
#[derive(Clone, Default)]
pub(super) struct Team {
    /// Empty for a team of one.
    pub(super) dims: Dims,
    /// Whether its units are OpenMP's threads, however few.
    pub(super) is_of_threads: bool,
    /// The number of units, as an `index`, along each dimension for which the program gives it.
    pub(super) counts: Vec<(ParDim, Value)>,
    pub(super) reductions: Vec<Reduction>,
}

#[derive(Clone)]
pub(super) struct Reduction {
    pub(super) variable: Value,
    pub(super) recipe: Recipe,
}

/// An item of a `private`, `firstprivate` or `reduction` clause.
pub(super) struct Item {
    pub(super) original: Value,
    /// What the construct's code calls its copy.
    pub(super) names: Values,
    pub(super) recipe: Recipe,
    pub(super) loc: Loc,
}

pub(super) struct Nest {
    /// An op that holds all the code. What comes before it runs on the host.
    pub(super) scope: Op,
    pub(super) on_device: bool,
    pub(super) loops: FxHashMap<Op, Loop>,
    pub(super) teams: FxHashMap<Op, Team>,
    /// Widths that only tune the launch, as values of the host.
    pub(super) hints: [Option<Value>; 7],
    /// The dimensions on which a hint is better left out, since there are to be as many units as
    /// iterations.
    pub(super) oversubscribed: Dims,
    /// The most threads that a team may have, as a value of the host.
    pub(super) thread_limit: Option<Value>,
    /// What the source calls each private copy.
    pub(super) names: FxHashMap<Value, String>,
}

impl Nest {
    pub(super) fn new(scope: Op, on_device: bool) -> Self {
        let (loops, teams, hints, oversubscribed, thread_limit, names) = Default::default();
        Self {
            scope,
            on_device,
            loops,
            teams,
            hints,
            oversubscribed,
            thread_limit,
            names,
        }
    }

    /// Makes a team of the body of `construct`, whose arguments must be unused, and erases that.
    pub(super) fn add_team(&mut self, ir: &mut Ir, construct: Op, team: Team) -> Op {
        let mut b = Builder::before(ir, construct);
        let op = b.insert(
            NewOp::new(gangplank::REPLICATE)
                .attr("dims", team.dims.attr())
                .regions(1),
        );
        let (body, _) = b.open_region(
            op,
            0,
            &vec![Type::INDEX; 2 * team.dims.members().count().max(1)],
        );
        let old = b.body(construct);
        b.inline_block(old, &[], Position::End(body));
        b.at_end(body).statement(gangplank::YIELD, &[]);
        b.erase(construct);
        self.teams.insert(op, team);
        op
    }

    pub(super) fn hint(&mut self, ir: &mut Ir, dim: ParDim, width: Value) {
        if self.hints[dim as usize].is_none() && !self.oversubscribed.intersects(dim.into()) {
            self.hints[dim as usize] = self.on_host(ir, width);
        }
    }

    /// `value` as an `index` that the host has before the launch, if it can work that out.
    pub(super) fn on_host(&self, ir: &mut Ir, value: Value) -> Option<Value> {
        const MAX_OPS: usize = 64;
        let mut mapping = Mapping::default();
        let mut budget = MAX_OPS;
        let copy = self.copy_to_host(ir, value, &mut mapping, &mut budget)?;
        Some(Builder::before(ir, self.scope).cast(arith::INDEX_CAST, copy, Type::INDEX))
    }

    fn copy_to_host(
        &self,
        ir: &mut Ir,
        value: Value,
        mapping: &mut Mapping,
        budget: &mut usize,
    ) -> Option<Value> {
        if mapping.contains(value) || !ir.is_defined_inside(value, self.scope) {
            return Some(mapping.get(value));
        }
        let op = ir
            .defining_op(value)
            .filter(|&op| ir.regions(op).len() == 0)?;
        *budget = budget.checked_sub(1)?;
        if ir.kind(op) == memref::LOAD
            && let Some(stored) = only_value(ir, ir.operand(op, 0))
        {
            let copy = self.copy_to_host(ir, stored, mapping, budget)?;
            mapping.insert(value, copy);
            return Some(copy);
        }
        let is_steady =
            ir.kind(op) == memref::LOAD && !writes(ir, self.scope, ir.view_root(ir.operand(op, 0)));
        (is_steady || Effects::UNSPECULATABLE.contains(ir.effects(op))).then_some(())?;
        for operand in Values::from(ir.operands(op)) {
            self.copy_to_host(ir, operand, mapping, budget)?;
        }
        ir.clone_op(op, mapping, Position::Before(self.scope));
        Some(mapping.get(value))
    }

    /// Gives the code inside `owner` a copy of `item`, which lives from `start` to `end`.
    pub(super) fn privatize(
        &mut self,
        ir: &mut Ir,
        owner: Op,
        item: &Item,
        [start, end]: [Position; 2],
    ) -> Result<()> {
        let uses: Vec<Use> = item
            .names
            .iter()
            .flat_map(|&name| ir.uses_inside(name, owner))
            .collect();
        let is_value = !ir.ty(item.original).is_memref();
        if !is_value {
            item.recipe.check(ir, item.original, item.loc)?;
        }
        let is_only_read = || !item.names.iter().any(|&name| writes(ir, owner, name));
        let copy = if is_value
            || !is_scalar(ir, item.original) && item.recipe.copies_plainly(ir) && is_only_read()
        {
            item.original
        } else {
            let source = self.first_value(ir, owner, item, start);
            let mut b = Builder::new(ir, start, item.loc);
            let copy = item.recipe.create(&mut b, source);
            item.recipe.fill(&mut b, source, copy);
            item.recipe.destroy(&mut b.at(end), source, copy);
            cast_like(&mut b, copy, item.names[0])
        };
        uses.into_iter()
            .for_each(|found| ir.set_operand(found.op, found.index, copy));
        if let Some(name) = item
            .names
            .iter()
            .chain([&item.original])
            .find_map(|&name| self.name_of(ir, name))
        {
            self.names.insert(copy, name);
        }
        Ok(())
    }

    /// A scalar that the whole construct takes from the host travels as an argument, where it can
    /// size the grid.
    fn first_value(&self, ir: &mut Ir, owner: Op, item: &Item, start: Position) -> Value {
        let by_value = self.on_device
            && ir.has(owner, Traits::LAUNCH)
            && item.recipe.copy.is_some()
            && is_scalar(ir, item.original)
            && !ir.is_defined_inside(item.original, self.scope);
        if !by_value {
            return item.original;
        }
        let mut b = Builder::new(ir, Position::Before(self.scope), item.loc);
        let value = b.load(item.original, &[]);
        cell(&mut b.at(start), value)
    }

    /// Has the code inside `owner` update the variable itself, until the reduction is planned.
    pub(super) fn reduction(&self, ir: &mut Ir, owner: Op, item: Item) -> Result<Reduction> {
        item.recipe.check(ir, item.original, item.loc)?;
        for name in item.names {
            ir.replace_uses_if(name, item.original, |ir, found| {
                ir.is_inside(found.op, owner)
            });
        }
        Ok(Reduction {
            variable: item.original,
            recipe: item.recipe,
        })
    }

    /// Has the code and the clauses inside `owner` use `copy` for `variable`. `b` builds just after
    /// `copy`.
    pub(super) fn redirect(
        &mut self,
        b: &mut Builder,
        owner: Op,
        uses: &[Use],
        variable: Value,
        copy: Value,
    ) {
        let mut mapping = Mapping::default();
        mapping.insert(variable, cast_like(b, copy, variable));
        for found in uses {
            let old = b.operand(found.op, found.index);
            let new = view_again(b, old, &mut mapping);
            b.set_operand(found.op, found.index, new);
        }
        if let Some(name) = self.name_of(b, variable) {
            self.names.insert(copy, name);
        }
        for op in b.collect(owner, |op| {
            matches!(b.kind(op), scf::PARALLEL | gangplank::REPLICATE)
        }) {
            for reduction in self.reductions_mut(op) {
                reduction.variable = mapping.get(reduction.variable);
            }
        }
    }

    /// What the source calls `variable`.
    pub(super) fn name_of(&self, ir: &Ir, variable: Value) -> Option<String> {
        path_to_root(ir, variable).find_map(|value| {
            if let Some(name) = self.names.get(&value) {
                return Some(name.clone());
            }
            let name = ir.attr(ir.defining_op(value)?, "name")?;
            let global = || Some(&**name.as_symbol()?.last()?);
            name.as_str().or_else(global).map(str::to_owned)
        })
    }

    pub(super) fn reductions(&self, op: Op) -> &[Reduction] {
        let of_loop = self.loops.get(&op).map(|found| &found.reductions);
        of_loop
            .or_else(|| Some(&self.teams.get(&op)?.reductions))
            .map_or(&[], Vec::as_slice)
    }

    pub(super) fn reductions_mut(&mut self, op: Op) -> &mut [Reduction] {
        let of_loop = self.loops.get_mut(&op).map(|found| &mut found.reductions);
        of_loop
            .or_else(|| Some(&mut self.teams.get_mut(&op)?.reductions))
            .map_or(&mut [], Vec::as_mut_slice)
    }
}

/// The value of a private scalar that is written in one place only.
fn only_value(ir: &Ir, variable: Value) -> Option<Value> {
    ir.defined_by(variable, memref::ALLOCA)
        .filter(|_| is_scalar(ir, variable))?;
    let mut others = ir
        .users(variable)
        .filter(|&user| ir.kind(user) != memref::LOAD);
    let store = others
        .next()
        .filter(|&op| ir.kind(op) == memref::STORE && others.next().is_none())?;
    Some(ir.operand(store, 0))
}

/// The uses inside `owner` of `variable`, and of the views of it that were taken outside.
pub(super) fn uses_of_variable(ir: &Ir, variable: Value, owner: Op) -> Vec<Use> {
    let views = ir
        .captures(owner)
        .into_iter()
        .filter(|&value| is_view_of(ir, value, variable));
    views.flat_map(|view| ir.uses_inside(view, owner)).collect()
}

fn view_again(b: &mut Builder, view: Value, mapping: &mut Mapping) -> Value {
    if let Some(op) = b.defining_op(view).filter(|_| !mapping.contains(view)) {
        let source = b.operand(op, 0);
        view_again(b, source, mapping);
        b.copy(op, mapping);
    }
    mapping.get(view)
}

/// The id and the width along `dim` of the unit that runs the body of `team`.
pub(super) fn unit(ir: &Ir, team: Op, dim: ParDim) -> [Value; 2] {
    let arguments = ir.arguments(ir.body(team));
    let at = Dims::of(ir, team)
        .members()
        .rev()
        .position(|member| member == dim)
        .unwrap_or(0);
    [arguments[at], arguments[arguments.len() / 2 + at]]
}

/// The first and the last place in the body of `op`.
pub(super) fn within(ir: &Ir, op: Op) -> [Position; 2] {
    [
        ir.start(ir.body(op)),
        Position::Before(ir.terminator(ir.body(op))),
    ]
}

/// The places just before and just after `op`.
pub(super) fn around(ir: &Ir, op: Op) -> [Position; 2] {
    [Position::Before(op), ir.after(op)]
}
