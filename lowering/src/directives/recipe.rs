//! Recipes: how a private copy of a variable is made, filled, combined and destroyed.

use gangplank_frontend::dialects::{Dialect, acc, arith, memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{
    Builder, Diagnostic, Ir, Loc, Mapping, NewOp, Op, Position, Region, Result, Traits, Type,
    Value, ValueDef, Values,
};

use crate::analysis::variables::is_scalar;
use crate::transforms::combiner::Combiner;
use crate::transforms::inline::splice_single_block;

/// The regions that a declaration has. Each works on whole variables, or else on one element by
/// value.
#[derive(Clone, Default)]
pub(super) struct Recipe {
    pub(super) allocate: Option<Region>,
    pub(super) init: Option<Region>,
    pub(super) copy: Option<Region>,
    pub(super) combine: Option<Region>,
    pub(super) destroy: Option<Region>,
    /// The section that the clause names, for regions that take it.
    pub(super) bounds: Values,
    /// Stands for the regions in a reduction that nobody declared.
    pub(super) known: Option<Combiner>,
}

/// Region number `index` of a declaration, unless it is empty.
pub(super) fn part(ir: &Ir, declaration: Op, index: usize) -> Option<Region> {
    Some(ir.region(declaration, index)).filter(|&region| ir.entry(region).is_some())
}

impl Recipe {
    pub(super) fn check(&self, ir: &Ir, variable: Value, loc: Loc) -> Result<()> {
        let ty = ir.ty(variable);
        let Some(wanted) = ty.as_memref() else {
            return Err(Diagnostic::new(
                loc,
                format!("a value of type `{ty}` can't be made private or reduced"),
            )
            .with_help("keep the variable in a ranked memref"));
        };
        let fits = |taken: Type| match taken.as_memref() {
            Some(taken) => {
                let agree =
                    |(a, b): (&Option<i64>, &Option<i64>)| a.zip(*b).is_none_or(|(a, b)| a == b);
                (taken.element, taken.rank()) == (wanted.element, wanted.rank())
                    && taken.shape.iter().zip(&wanted.shape).all(agree)
            }
            None => taken == wanted.element,
        };
        for (region, count) in [
            (self.init, 1),
            (self.copy, 2),
            (self.combine, 2),
            (self.destroy, 1),
        ] {
            let Some(region) = region else { continue };
            let taken = parameters(ir, region);
            let given = if count == 1 && takes_storage(ir, region) {
                2
            } else {
                count
            };
            let extra_is_used = taken
                .iter()
                .skip(given + self.bounds.len())
                .any(|&extra| ir.is_used(extra));
            if taken.len() < count
                || extra_is_used
                || !taken[..count].iter().all(|&taken| fits(ir.ty(taken)))
            {
                return Err(Diagnostic::new(
                    loc,
                    format!("the recipe doesn't fit a variable of type `{ty}`"),
                )
                .with_note(ir.loc(ir.region_owner(region)), "the recipe is here"));
            }
        }
        let shifts = |init: &Region| {
            let mut ops = ir.blocks(*init).iter().flat_map(|&block| ir.ops(block));
            ops.any(|op| ir.kind(op) == memref::REINTERPRET_CAST)
        };
        if self.combine.is_some() && !self.bounds.is_empty() && self.init.iter().any(shifts) {
            return Err(Diagnostic::new(
                loc,
                "the copy of a reduced section can't be a shifted view",
            )
            .with_help("have the recipe allocate the whole array"));
        }
        Ok(())
    }

    /// A new private copy of `original`, as `init` leaves it.
    pub(super) fn create(&self, b: &mut Builder, original: Value) -> Value {
        if let Some(init) = self.init.filter(|&init| !is_by_value(b, init)) {
            let mut arguments = Values::from_elem(original, 1);
            if takes_storage(b, init) {
                let allocated = self
                    .allocate
                    .and_then(|allocate| self.run(b, allocate, &[original]));
                arguments.push(allocated.unwrap_or_else(|| alloca_like(b, original)));
            }
            let made = self
                .run(b, init, &arguments)
                .filter(|&made| b.ty(made).is_memref());
            return made
                .or(arguments.get(1).copied())
                .unwrap_or_else(|| alloca_like(b, original));
        }
        let copy = alloca_like(b, original);
        if self.init.is_some() || self.known.is_some() {
            for_each_element(b, copy, &mut |b, at| {
                if let Some(value) = self.initial_element(b, original, at) {
                    b.store(value, copy, at);
                }
            });
        }
        copy
    }

    fn initial_element(&self, b: &mut Builder, original: Value, at: &[Value]) -> Option<Value> {
        let ty = b.ty(original).element();
        match (self.known, self.init) {
            // The identity of these is a NaN, which the comparisons that they were recognized in
            // would never replace.
            (Some(Combiner::MinNumF), _) => Some(Combiner::MinimumF.identity(b, ty)),
            (Some(Combiner::MaxNumF), _) => Some(Combiner::MaximumF.identity(b, ty)),
            (Some(known), _) => Some(known.identity(b, ty)),
            (None, init) => {
                let mold = parameters(b, init?)[0];
                let mold = if b.is_used(mold) {
                    b.load(original, at)
                } else {
                    mold
                };
                self.run(b, init?, &[mold])
            }
        }
    }

    /// Gives `copy` its value from `original`, if the variable is firstprivate.
    pub(super) fn fill(&self, b: &mut Builder, original: Value, copy: Value) {
        match self.copy {
            Some(region) if is_by_value(b, region) => for_each_element(b, copy, &mut |b, at| {
                let from = b.load(original, at);
                let to = b.load(copy, at);
                let value = self.run(b, region, &[from, to]).unwrap_or(from);
                b.store(value, copy, at);
            }),
            Some(region) => drop(self.run(b, region, &[original, copy])),
            None => {}
        }
    }

    /// Whether a filled copy holds just what the original does.
    pub(super) fn copies_plainly(&self, ir: &Ir) -> bool {
        let moves_data = |op: Op| match ir.kind(op) {
            memref::STORE => ir
                .defined_by(ir.operand(op, 0), memref::LOAD)
                .is_some_and(|load| {
                    ir.operand_group(load, "indices") == ir.operand_group(op, "indices")
                }),
            kind => kind == memref::COPY,
        };
        let Some(copy) = self.copy.filter(|&copy| !is_by_value(ir, copy)) else {
            return false;
        };
        let declaration = ir.region_owner(copy);
        let writes = |op: Op| ir.own_effects(op).contains(Effects::WRITES);
        let is_odd = |op: Op| writes(op) && !moves_data(op) && !ir.has(op, Traits::TERMINATOR);
        self.destroy.is_none() && ir.find(declaration, &mut { is_odd }).is_none()
    }

    /// Folds the variable `from` into the variable `into`.
    pub(super) fn combine(&self, b: &mut Builder, into: Value, from: Value) {
        match self.combine.filter(|&region| !is_by_value(b, region)) {
            Some(region) => match self.run(b, region, &[into, from]) {
                Some(value) if b.ty(value) == b.ty(into).element() && is_scalar(b, into) => {
                    b.store(value, into, &[]);
                }
                Some(other)
                    if b.ty(other).is_memref() && b.view_root(other) != b.view_root(into) =>
                {
                    assign(b, other, into);
                }
                _ => {}
            },
            None => for_each_element(b, into, &mut |b, at| {
                let lhs = b.load(into, at);
                let rhs = b.load(from, at);
                let both = self.combine_values(b, lhs, rhs);
                b.store(both, into, at);
            }),
        }
    }

    pub(super) fn combine_values(&self, b: &mut Builder, lhs: Value, rhs: Value) -> Value {
        match (self.known, self.combine) {
            (Some(known), _) => known.apply(b, lhs, rhs),
            (None, Some(region)) if is_by_value(b, region) => {
                self.run(b, region, &[lhs, rhs]).unwrap_or(lhs)
            }
            _ => {
                let [into, from] = [lhs, rhs].map(|value| cell(b, value));
                self.combine(b, into, from);
                b.load(into, &[])
            }
        }
    }

    pub(super) fn destroy(&self, b: &mut Builder, original: Value, copy: Value) {
        if let Some(region) = self.destroy.filter(|&region| !is_by_value(b, region)) {
            let arguments = if takes_storage(b, region) {
                &[original, copy][..]
            } else {
                &[copy]
            };
            self.run(b, region, arguments);
        }
    }

    /// Emits a copy of `region`, and gives what it yields. What it allocates lasts as long as the
    /// code around it.
    fn run(&self, b: &mut Builder, region: Region, arguments: &[Value]) -> Option<Value> {
        let taken = Values::from(parameters(b, region));
        let arguments = [arguments, &self.bounds].concat();
        let arguments: Values = taken
            .iter()
            .zip(arguments)
            .map(|(&taken, given)| cast_like(b, given, taken))
            .collect();
        let exit = b
            .blocks(region)
            .iter()
            .map(|&block| b.terminator(block))
            .find(|&op| b.successors(op).is_empty());
        let types = exit.map_or(Vec::new(), |exit| b.types(b.operands(exit)));
        let holder = b.insert(NewOp::new(scf::EXECUTE_REGION).results(&types).regions(1));
        let copied = b.region(holder, 0);
        b.clone_region(region, copied, &mut Mapping::default());
        let entry = b.body(holder);
        for index in (0..taken.len()).rev() {
            if let Some(&given) = arguments.get(index) {
                let parameter = b.arguments(entry)[index];
                b.replace_uses(parameter, given);
            }
            b.remove_argument(entry, index);
        }
        yield_at_exits(b, copied);
        let loc = b.loc;
        for op in b.collect(holder, |_| true) {
            b.set_loc(op, loc);
            match b.kind(op) {
                memref::ALLOC => b.set_kind(op, memref::ALLOCA),
                memref::DEALLOC => b.erase(op),
                // As a load and a store, it lets the scalar become a value.
                memref::COPY if is_scalar(b, b.operand(op, 1)) => {
                    let from = b.operand(op, 0);
                    let to = b.operand(op, 1);
                    assign(&mut Builder::before(b, op), from, to);
                    b.erase(op);
                }
                _ => read_bounds(b, op),
            }
        }
        let is_plain = b.blocks(copied).len() == 1;
        let yielded = if is_plain {
            b.operands(b.terminator(entry)).first().copied()
        } else {
            b.results(holder).next()
        };
        let allocas: Vec<Op> = b
            .ops(entry)
            .filter(|&op| !is_plain && is_static_alloca(b, op))
            .collect();
        allocas
            .into_iter()
            .for_each(|alloca| b.place(alloca, Position::Before(holder)));
        splice_single_block(b, holder);
        yielded
    }
}

fn is_static_alloca(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == memref::ALLOCA && ir.operands(op).is_empty()
}

/// Makes `region` fit for an `scf.execute_region`.
pub(super) fn yield_at_exits(ir: &mut Ir, region: Region) {
    for block in ir.blocks(region).to_vec() {
        let exit = ir.terminator(block);
        if ir.successors(exit).is_empty() && ir.kind(exit).dialect() != Dialect::Ub {
            ir.set_kind(exit, scf::YIELD);
        }
    }
}

/// Answers a question about an `acc.bounds`, which exists only on the host.
fn read_bounds(ir: &mut Ir, op: Op) {
    if !matches!(
        ir.kind(op),
        acc::GET_LOWERBOUND | acc::GET_UPPERBOUND | acc::GET_EXTENT | acc::GET_STRIDE
    ) {
        return;
    }
    let ValueDef::Result(bounds, _) = ir.def(ir.operand(op, 0)) else {
        return;
    };
    if ir.kind(bounds) != acc::BOUNDS {
        return;
    }
    let b = &mut Builder::before(ir, op);
    let [lower, upper, extent, stride] =
        ["lowerbound", "upperbound", "extent", "stride"].map(|field| {
            let given = b.operand_group(bounds, field).first().copied();
            given.map(|value| b.cast(arith::INDEX_CAST, value, Type::INDEX))
        });
    let lower = lower.unwrap_or_else(|| b.index(0));
    let one = b.index(1);
    let before = b.sub(lower, one);
    let answer = match b.kind(op) {
        acc::GET_LOWERBOUND => Some(lower),
        acc::GET_STRIDE => stride.or(Some(one)),
        acc::GET_UPPERBOUND => upper.or_else(|| Some(b.add(before, extent?))),
        _ => extent.or_else(|| Some(b.sub(upper?, before))),
    };
    if let Some(answer) = answer {
        ir.replace(op, &[answer]);
    }
}

fn parameters(ir: &Ir, region: Region) -> &[Value] {
    ir.arguments(ir.blocks(region)[0])
}

fn is_by_value(ir: &Ir, region: Region) -> bool {
    parameters(ir, region)
        .first()
        .is_none_or(|&first| !ir.ty(first).is_memref())
}

fn takes_storage(ir: &Ir, region: Region) -> bool {
    parameters(ir, region)
        .get(1)
        .is_some_and(|&second| ir.ty(second).is_memref())
}

/// `value` with the shape of `like`. Layouts may stay different, which loads, stores and copies
/// don't mind.
pub(super) fn cast_like(b: &mut Builder, value: Value, like: Value) -> Value {
    let from = b.ty(value);
    let to = b.ty(like);
    let can_hold =
        |(from, to): (Option<i64>, Option<i64>)| from.zip(to).is_none_or(|(from, to)| from == to);
    let castable = from
        .as_memref()
        .zip(to.as_memref())
        .is_some_and(|(from, to)| {
            let layouts = from.strided().zip(to.strided());
            from.rank() > 0
                && from.space == to.space
                && layouts.is_some_and(|(a, b)| {
                    a.strides
                        .into_iter()
                        .zip(b.strides)
                        .chain([(a.offset, b.offset)])
                        .all(can_hold)
                })
                && (to.layout.is_some() || from.layout.is_none())
        });
    if castable {
        b.cast(memref::CAST, value, to)
    } else {
        value
    }
}

/// A new scalar variable that holds `value`.
pub(super) fn cell(b: &mut Builder, value: Value) -> Value {
    let ty = Type::memref(&[], b.ty(value), None);
    let cell = b.alloca(ty);
    b.store(value, cell, &[]);
    cell
}

pub(super) fn assign(b: &mut Builder, from: Value, to: Value) {
    if is_scalar(b, to) {
        let value = b.load(from, &[]);
        b.store(value, to, &[]);
    } else {
        b.statement(memref::COPY, &[from, to]);
    }
}

pub(super) fn sizes(b: &mut Builder, variable: Value) -> Values {
    let shape = b.ty(variable).shape().unwrap_or_default();
    let size = |(dimension, size): (i64, Option<i64>)| match size {
        Some(size) => b.index(size),
        None => {
            let dimension = b.index(dimension);
            b.op(memref::DIM, &[variable, dimension], Type::INDEX)
        }
    };
    (0..).zip(shape).map(size).collect()
}

/// The row-major type with the shape of `variable`, and the sizes that it leaves open.
pub(super) fn dense_like(b: &mut Builder, variable: Value) -> (Type, Values) {
    let shape = b.ty(variable).shape().unwrap_or_default();
    let element = b.ty(variable).element();
    let dynamic = sizes(b, variable)
        .into_iter()
        .zip(&shape)
        .filter(|(_, size)| size.is_none())
        .map(|(size, _)| size);
    (Type::memref(&shape, element, None), dynamic.collect())
}

pub(super) fn alloca_like(b: &mut Builder, variable: Value) -> Value {
    let (ty, dynamic) = dense_like(b, variable);
    b.value(
        NewOp::new(memref::ALLOCA)
            .groups(&[("dynamicSizes", &dynamic)])
            .result(ty),
    )
}

fn for_each_element(
    b: &mut Builder,
    variable: Value,
    body: &mut dyn FnMut(&mut Builder, &[Value]),
) {
    fn nest(
        b: &mut Builder,
        sizes: &[Value],
        at: &[Value],
        body: &mut dyn FnMut(&mut Builder, &[Value]),
    ) {
        let Some(&size) = sizes.get(at.len()) else {
            return body(b, at);
        };
        let bounds = [b.index(0), size, b.index(1)];
        b.for_loop(bounds, &[], |b, index, _| {
            nest(b, sizes, &[at, &[index]].concat(), body);
            Values::new()
        });
    }
    let sizes = sizes(b, variable);
    nest(b, &sizes, &[], body);
}
