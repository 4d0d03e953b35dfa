//! Reductions, and OpenMP's private variables, on the host's one thread: flang's recipes, applied
//! once.

use gangplank_frontend::dialects::omp::{self, BlockArgumentClause, BlockArguments, LoopWrapper};
use gangplank_frontend::enums::omp::ReductionModifier;
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, Value};

use super::Host;
use super::openmp::{is_by_copy, mapped_variable, private_maps};
use super::private::is_optional;
use crate::fir::{self, build, clauses};

/// The regions of each kind of recipe, by number.
mod region {
    pub mod acc_reduction {
        pub const INIT: usize = 0;
        pub const COMBINE: usize = 1;
        pub const DESTROY: usize = 2;
    }
    pub mod omp_reduction {
        pub const ALLOCATE: usize = 0;
        pub const INIT: usize = 1;
        pub const COMBINE: usize = 2;
        pub const CLEAN_UP: usize = 4;
    }
    pub mod omp_private {
        pub const INIT: usize = 0;
        pub const COPY: usize = 1;
        pub const DEALLOCATE: usize = 2;
    }
}

impl Host<'_> {
    /// What stands for a reduction variable in `construct`. One thread can also reduce into the
    /// variable itself, which it does where the recipe would get an array's bounds wrong.
    pub(super) fn openacc_reduction(
        &mut self,
        b: &mut Builder,
        construct: Op,
        entry: Op,
    ) -> Result<Value> {
        use region::acc_reduction::{COMBINE, DESTROY, INIT};
        let variable = b.named_operand(entry, "var");
        let ty = self.types.of(b.ty(variable));
        let is_static = ty.target().and_then(|it| self.types.layout(it)).is_some();
        if !is_static || self.has_descriptor(b, variable) || !clauses(b, entry, "bounds").is_empty()
        {
            return Ok(variable);
        }
        let recipe = self.symbol(b, entry, b.attr(entry, "recipe"))?;
        let after = b.after(construct);
        let Some(copy) = build::apply(b, recipe, INIT, &[variable]) else {
            return Ok(variable);
        };
        build::apply(&mut b.at(after), recipe, COMBINE, &[variable, copy]);
        build::apply(&mut b.at(after), recipe, DESTROY, &[variable, copy]);
        Ok(copy)
    }

    /// Gives each block argument of an OpenMP construct its value.
    pub(super) fn privatize_openmp(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let has_body = b.regions(op).next().is_some_and(|it| b.entry(it).is_some());
        let (Some(arguments), true) = (BlockArguments::of(b, op), has_body) else {
            return Ok(());
        };
        let sections: Vec<Op> = b
            .children(op)
            .filter(|&inner| b.kind(inner) == omp::SECTION)
            .collect();
        for kind in BlockArgumentClause::ALL {
            let first = arguments.range(b, kind).start;
            for (number, (operand, stand_in)) in
                arguments.pairs(b, kind).enumerate().collect::<Vec<_>>()
            {
                let twins = sections
                    .iter()
                    .filter_map(|&section| b.arguments(b.body(section)).get(first + number));
                let stand_ins: Vec<Value> = twins.copied().chain([stand_in]).collect();
                if stand_ins.iter().any(|&stand_in| b.is_used(stand_in)) {
                    let value = self.openmp_argument(b, op, kind, number, operand)?;
                    let ty = b.ty(stand_in);
                    let value = self.bind(b, value, ty);
                    for stand_in in stand_ins {
                        b.replace_uses(stand_in, value);
                    }
                }
            }
        }
        self.advance_linear_variables(b, op);
        Ok(())
    }

    fn openmp_argument(
        &mut self,
        b: &mut Builder,
        op: Op,
        kind: BlockArgumentClause,
        number: usize,
        operand: Value,
    ) -> Result<Value> {
        let recipe = |host: &Self, ir: &Ir| {
            let names = kind.symbols().map(|name| fir::list(ir, op, name));
            host.symbol(ir, op, names.and_then(|names| names.get(number)))
        };
        // A scan, and the tasks of a reduction, all work on one running value.
        let is_plain = matches!(
            b.get(op, "reduction_mod"),
            None | Some(ReductionModifier::Default)
        );
        Ok(match (kind, b.defined_by(operand, omp::MAP_INFO)) {
            // The recipe would read an argument that is absent.
            (BlockArgumentClause::Private, _)
                if is_optional(b, operand) && self.is_scalar(b, operand) =>
            {
                self.private_copy(b, op, operand, true)?
            }
            (BlockArgumentClause::Private, _) => private_copy(b, op, recipe(self, b)?, operand),
            (BlockArgumentClause::Reduction, _) if is_plain => {
                let flags = b.attr(op, "reduction_byref").and_then(Attr::as_dense_array);
                let is_by_reference = flags
                    .and_then(|flags| flags.get(number))
                    .is_some_and(|&flag| flag != 0);
                reduction(b, op, recipe(self, b)?, operand, is_by_reference)
            }
            (_, Some(map)) if is_by_copy(b, map) && !private_maps(b, op).contains(&map) => {
                let variable = mapped_variable(b, map);
                self.private_copy(b, op, variable, true)?
            }
            (_, Some(map)) => mapped_variable(b, map),
            (_, None) => operand,
        })
    }

    /// Each iteration starts with the variable one step further than the one before did.
    fn advance_linear_variables(&mut self, b: &mut Builder, op: Op) {
        let steps = clauses(b, op, "linear_step_vars");
        for (variable, step) in clauses(b, op, "linear_vars").into_iter().zip(steps) {
            let next = build::alloca(b, Type::I64);
            let first = build::load(b, variable);
            build::store(b, first, next);
            let start = b.start(b.body(LoopWrapper(op).wrapped_loop(b)));
            let b = &mut b.at(start);
            let current = build::load(b, next);
            build::store(b, current, variable);
            let [current, step] = [current, step].map(|value| build::word(b, value));
            let advanced = b.add(current, step);
            build::store(b, advanced, next);
        }
    }
}

fn private_copy(b: &mut Builder, construct: Op, recipe: Op, variable: Value) -> Value {
    use region::omp_private::{COPY, DEALLOCATE, INIT};
    let ty = b
        .get::<Type>(recipe, "type")
        .filter(|&ty| ty != b.ty(variable));
    let after = b.after(construct);
    // A recipe for a value, such as a string with its length, finds the memory itself.
    let mut copy = ty.map_or(variable, |ty| build::alloca(b, ty));
    for region in [INIT, COPY] {
        copy = build::apply(b, recipe, region, &[variable, copy]).unwrap_or(copy);
    }
    build::apply(&mut b.at(after), recipe, DEALLOCATE, &[copy]);
    copy
}

fn reduction(
    b: &mut Builder,
    construct: Op,
    recipe: Op,
    variable: Value,
    is_by_reference: bool,
) -> Value {
    use region::omp_reduction::{ALLOCATE, CLEAN_UP, COMBINE, INIT};
    let after = b.after(construct);
    if is_by_reference {
        let place = build::apply(b, recipe, ALLOCATE, &[variable]).unwrap_or(variable);
        let copy = build::apply(b, recipe, INIT, &[variable, place]).unwrap_or(place);
        build::apply(&mut b.at(after), recipe, COMBINE, &[variable, copy]);
        build::apply(&mut b.at(after), recipe, CLEAN_UP, &[copy]);
        return copy;
    }
    let ty = build::pointee(b.ty(variable));
    let copy = build::alloca(b, ty);
    let original = build::load(b, variable);
    if let Some(identity) = build::apply(b, recipe, INIT, &[original]) {
        build::store(b, identity, copy);
    }
    let b = &mut b.at(after);
    let parts = [variable, copy].map(|address| build::load(b, address));
    if let Some(total) = build::apply(b, recipe, COMBINE, &parts) {
        build::store(b, total, variable);
    }
    copy
}
