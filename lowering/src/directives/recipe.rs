//! Recipes: how a private copy of a variable is made, filled, combined and destroyed.
//!
//! Both dialects declare these steps as regions of a *recipe* op, which a clause then names. To
//! take a step is to emit a copy of its region.

use gangplank_frontend::dialects::{Dialect, memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{
    Builder, Diagnostic, Ir, Loc, Mapping, NewOp, Op, Position, Region, Result, Traits, Type,
    Value, Values,
};

use super::operands::{answer_bounds_query, is_bounds_query};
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
    pub(super) fn of_known(combiner: Combiner) -> Self {
        Self {
            known: Some(combiner),
            ..Self::default()
        }
    }

    /// How it combines two scalars, if that takes one usual op.
    pub(super) fn combiner(&self, ir: &Ir) -> Option<Combiner> {
        let Some(region) = self.combine else {
            return self.known;
        };
        let computes = |&op: &Op| {
            !matches!(ir.kind(op), memref::LOAD | memref::STORE) && !ir.has(op, Traits::TERMINATOR)
        };
        match ir
            .ops(ir.entry(region)?)
            .filter(computes)
            .collect::<Vec<_>>()[..]
        {
            [only] => Combiner::of_op(ir.kind(only)),
            _ => None,
        }
    }

    pub(super) fn check(&self, ir: &Ir, variable: Value, loc: Loc) -> Result<()> {
        let ty = ir.ty(variable);
        let Some(wanted) = ty.as_memref() else {
            let message = format!("a value of type `{ty}` can't be made private or reduced");
            let error = Diagnostic::new(loc, message);
            return Err(error.with_help("keep the variable in a ranked memref"));
        };
        let fits = |taken: Type| match taken.as_memref() {
            Some(taken) => {
                (taken.element, taken.rank()) == (wanted.element, wanted.rank())
                    && may_agree(&taken.shape, &wanted.shape)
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
            let given = if takes_storage(ir, region) { 2 } else { count };
            let mut extra = taken.iter().skip(given + self.bounds.len());
            if taken.len() < count
                || extra.any(|&extra| ir.is_used(extra))
                || !taken[..count].iter().all(|&taken| fits(ir.ty(taken)))
            {
                let message = format!("the recipe doesn't fit a variable of type `{ty}`");
                let declaration = ir.loc(ir.region_owner(region));
                return Err(
                    Diagnostic::new(loc, message).with_note(declaration, "the recipe is here")
                );
            }
        }
        let shifts = |init: &Region| {
            let mut ops = ir.blocks(*init).iter().flat_map(|&block| ir.ops(block));
            ops.any(|op| ir.kind(op) == memref::REINTERPRET_CAST)
        };
        if self.combine.is_some() && !self.bounds.is_empty() && self.init.iter().any(shifts) {
            let error =
                Diagnostic::new(loc, "the copy of a reduced section can't be a shifted view");
            return Err(error.with_help("have the recipe allocate the whole array"));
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
                .filter(|&made| b.ty(made).as_memref().is_some());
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
                let mut mold = parameters(b, init?)[0];
                if b.is_used(mold) {
                    mold = b.load(original, at);
                }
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
            memref::STORE => {
                let store = memref::Access(op);
                let load = store
                    .stored(ir)
                    .and_then(|it| ir.defined_by(it, memref::LOAD));
                load.is_some_and(|load| memref::Access(load).indices(ir) == store.indices(ir))
            }
            kind => kind == memref::COPY,
        };
        let Some(copy) = self.copy.filter(|&copy| !is_by_value(ir, copy)) else {
            return false;
        };
        let declaration = ir.region_owner(copy);
        let writes = |op: Op| ir.own_effects(op).contains(Effects::WRITES);
        let is_odd = |op: Op| writes(op) && !moves_data(op) && !ir.has(op, Traits::TERMINATOR);
        self.destroy.is_none() && !ir.any_inside(declaration, is_odd)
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
            if takes_storage(b, region) {
                self.run(b, region, &[original, copy]);
            } else {
                self.run(b, region, &[copy]);
            }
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
        let mut ends = b.blocks(region).iter().map(|&block| b.terminator(block));
        let exit = ends.find(|&op| b.successors(op).is_empty());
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
                memref::COPY
                    if let &[from, to] = b.operands(op)
                        && is_scalar(b, to) =>
                {
                    assign(&mut Builder::before(b, op), from, to);
                    b.erase(op);
                }
                // An `acc.bounds` exists only on the host.
                kind if is_bounds_query(kind) => _ = answer_bounds_query(b, op),
                _ => {}
            }
        }
        let mut yielded = b.yielded(entry).first().copied();
        if b.blocks(copied).len() > 1 {
            yielded = b.results(holder).next();
            for op in b.ops(entry).collect::<Vec<_>>() {
                if b.kind(op) == memref::ALLOCA && b.operands(op).is_empty() {
                    b.place(op, Position::Before(holder));
                }
            }
        }
        splice_single_block(b, holder);
        yielded
    }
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
    let ty = b.ty(like);
    if let (Some(from), Some(to)) = (b.ty(value).as_memref(), ty.as_memref())
        && let (Some(old), Some(new)) = (from.strided(), to.strided())
        && from.rank() > 0
        && from.space == to.space
        && may_agree(&old.strides, &new.strides)
        && may_agree(&[old.offset], &[new.offset])
        && (to.layout.is_some() || from.layout.is_none())
    {
        return b.cast(memref::CAST, value, ty);
    }
    value
}

/// Whether two lists of sizes or strides are equal wherever both are static.
fn may_agree(a: &[Option<i64>], b: &[Option<i64>]) -> bool {
    let mut known = a.iter().zip(b).filter_map(|(&a, &b)| a.zip(b));
    known.all(|(a, b)| a == b)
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

/// The row-major type with the shape of `variable`, and the sizes that it leaves open.
pub(super) fn dense_like(b: &mut Builder, variable: Value) -> (Type, Values) {
    let ty = b.ty(variable).as_memref().expect("it is ranked");
    let sizes = b.sizes(variable).into_iter().zip(&ty.shape);
    let dynamic = sizes.filter(|(_, known)| known.is_none()).map(|it| it.0);
    (Type::memref(&ty.shape, ty.element, None), dynamic.collect())
}

pub(super) fn alloca_like(b: &mut Builder, variable: Value) -> Value {
    let (ty, dynamic) = dense_like(b, variable);
    dynamic_alloca(b, ty, &dynamic)
}

pub(super) fn dynamic_alloca(b: &mut Builder, ty: Type, sizes: &[Value]) -> Value {
    let new = NewOp::new(memref::ALLOCA).groups(&[("dynamicSizes", sizes)]);
    b.value(new.result(ty))
}

/// Builds the code for one element, given its subscripts.
type ElementBody<'a> = &'a mut dyn FnMut(&mut Builder, &[Value]);

fn for_each_element(b: &mut Builder, variable: Value, body: ElementBody) {
    let sizes = b.sizes(variable);
    loop_over(b, &sizes, &[], body);
}

/// Builds a loop for each of `sizes` that has no subscript in `at` yet.
fn loop_over(b: &mut Builder, sizes: &[Value], at: &[Value], body: ElementBody) {
    let Some(&size) = sizes.get(at.len()) else {
        return body(b, at);
    };
    let bounds = [b.index(0), size, b.index(1)];
    b.for_loop(bounds, &[], |b, index, _| {
        loop_over(b, sizes, &[at, &[index]].concat(), body);
        Values::new()
    });
}
