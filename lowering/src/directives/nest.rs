//! What a construct says, in words that belong to neither dialect.
//!
//! A dialect's reader turns each loop into an `scf.parallel` and each team into a
//! `gangplank.replicate`, and notes here what their clauses ask for. Until it is
//! [planned](super::plan), the code means what it does when run in order: a reduction still updates
//! its variable directly.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{gangplank, memref, scf};
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::ir::Use;
use gangplank_frontend::{
    Builder, Ir, Loc, Mapping, NewOp, Op, Position, Result, Traits, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use super::recipe::{Recipe, cast_like, cell};
use crate::analysis::alias::path_to_root;
use crate::analysis::dims::Dims;
use crate::analysis::variables::{is_pure, is_scalar, is_view_of, writes};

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

/// A *block-cyclic distribution*: the units along `dims` take turns at `size` iterations each.
/// Without a size, each gets one even share.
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

impl Loop {
    /// A loop that is not the source's.
    pub(super) fn generated(mode: Mode) -> Self {
        Self {
            mode,
            is_generated: true,
            ..Self::default()
        }
    }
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

impl Reduction {
    /// The reduction into a new copy of the variable, which holds the identity.
    pub(super) fn with_new_copy(&self, b: &mut Builder) -> Self {
        Self {
            variable: self.recipe.create(b, self.variable),
            recipe: self.recipe.clone(),
        }
    }
}

pub(super) fn is_reduced(reductions: &[Reduction], variable: Value) -> bool {
    reductions.iter().any(|it| it.variable == variable)
}

/// An item of a `private`, `firstprivate` or `reduction` clause.
pub(super) struct Item {
    pub(super) original: Value,
    /// What the construct's code calls its copy.
    pub(super) names: Values,
    pub(super) recipe: Recipe,
    pub(super) loc: Loc,
}

pub(super) struct DirectiveNest {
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
    /// Whether it has critical sections that only one thread may reach.
    pub(super) has_lock: bool,
    pub(super) warnings: Vec<Remark>,
}

impl DirectiveNest {
    pub(super) fn new(scope: Op, on_device: bool) -> Self {
        Self {
            scope,
            on_device,
            loops: FxHashMap::default(),
            teams: FxHashMap::default(),
            hints: [None; 7],
            oversubscribed: Dims::empty(),
            thread_limit: None,
            names: FxHashMap::default(),
            has_lock: false,
            warnings: Vec::new(),
        }
    }

    /// Makes a team of the body of `construct`, whose arguments must be unused, and erases that.
    pub(super) fn add_team(&mut self, ir: &mut Ir, construct: Op, team: Team) -> Op {
        let mut b = Builder::before(ir, construct);
        let new = NewOp::new(gangplank::REPLICATE).attr("dims", team.dims.attr());
        let op = b.insert(new.regions(1));
        let rank = team.dims.members().count().max(1);
        let (body, _) = b.open_region(op, 0, &vec![Type::INDEX; 2 * rank]);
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
        Some(Builder::before(ir, self.scope).as_index(copy))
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
        let op = ir.defining_op(value)?;
        *budget = budget.checked_sub(1)?;
        if ir.kind(op) == memref::LOAD {
            let memory = memref::Access(op).memref(ir);
            if let Some(stored) = only_value(ir, memory) {
                let copy = self.copy_to_host(ir, stored, mapping, budget)?;
                mapping.insert(value, copy);
                return Some(copy);
            }
            if writes(ir, self.scope, ir.view_root(memory)) {
                return None;
            }
        } else if !is_pure(ir, op) {
            return None;
        }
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
        let names = item.names.iter().copied();
        let uses: Vec<Use> = names
            .clone()
            .flat_map(|name| ir.uses_inside(name, owner))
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
        for found in uses {
            ir.set_operand(found.op, found.index, copy);
        }
        if let Some(name) = names
            .chain([item.original])
            .find_map(|it| self.name_of(ir, it))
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
            ir.replace_uses_inside(name, item.original, owner);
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
        let has_clauses = |op| matches!(b.kind(op), scf::PARALLEL | gangplank::REPLICATE);
        for op in b.collect(owner, has_clauses) {
            for reduction in self.reductions_mut(op) {
                reduction.variable = mapping.get(reduction.variable);
            }
        }
    }

    /// The mode of `op`, if it is a loop that is still to be planned.
    pub(super) fn mode(&self, op: Op) -> Option<Mode> {
        Some(self.loops.get(&op)?.mode)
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
    let is_private = ir.defined_by(variable, memref::ALLOCA).is_some() && is_scalar(ir, variable);
    let mut others = ir.users(variable).filter(|&op| ir.kind(op) != memref::LOAD);
    let store = others.next()?;
    if !is_private || ir.kind(store) != memref::STORE || others.next().is_some() {
        return None;
    }
    memref::Access(store).stored(ir)
}

/// The uses inside `owner` of `variable`, and of the views of it that were taken outside.
pub(super) fn uses_of_variable(ir: &Ir, variable: Value, owner: Op) -> Vec<Use> {
    let captures = ir.captures(owner).into_iter();
    let views = captures.filter(|&value| is_view_of(ir, value, variable));
    views.flat_map(|view| ir.uses_inside(view, owner)).collect()
}

fn view_again(b: &mut Builder, view: Value, mapping: &mut Mapping) -> Value {
    if !mapping.contains(view)
        && let Some(op) = b.defining_op(view)
    {
        let source = b.operand(op, 0);
        view_again(b, source, mapping);
        b.copy(op, mapping);
    }
    mapping.get(view)
}

/// The id and the width along `dim` of the unit that runs the body of `team`.
pub(super) fn unit(ir: &Ir, team: Op, dim: ParDim) -> [Value; 2] {
    let arguments = ir.arguments(ir.body(team));
    let mut dims = Dims::of(ir, team).members().rev();
    let at = dims.position(|member| member == dim).unwrap_or(0);
    [arguments[at], arguments[arguments.len() / 2 + at]]
}

/// The first and the last place in the body of `op`.
pub(super) fn within(ir: &Ir, op: Op) -> [Position; 2] {
    let body = ir.body(op);
    [ir.start(body), Position::Before(ir.terminator(body))]
}

/// The places just before and just after `op`.
pub(super) fn around(ir: &Ir, op: Op) -> [Position; 2] {
    [Position::Before(op), ir.after(op)]
}
