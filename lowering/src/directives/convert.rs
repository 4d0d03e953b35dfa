//! The steps from a compute construct to compute regions, which are the same for both dialects.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{Dialect, acc, arith, func, gangplank, scf};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{
    Builder, Diagnostic, Ir, Mapping, NewOp, Op, OpKind, Position, Result, Traits, Type, Value,
    Values,
};

use super::nest::DirectiveNest;
use super::operands::makes_private_copy;
use super::plan::{Analysis, plan};
use super::recipe::yield_at_exits;
use super::{data, launch, lost_sums};
use crate::PassContext;
use crate::pass::PassOption;
use crate::transforms::inline::splice_single_block;
use crate::transforms::{index_to_arith, lift_cf, lower_affine};

pub(super) const ANALYZE: PassOption = PassOption {
    name: "analyze",
    default: "true",
    help: "Run loops in parallel where a dependence analysis allows it",
};

pub(super) const SIMPLIFY: PassOption = PassOption {
    name: "simplify",
    default: "true",
    help: "Keep private scalars in registers, and map the loops that name no level",
};

/// What the passes need to know about their dialect.
pub(super) struct Language {
    pub(super) dialect: Dialect,
    /// Whether an op is one that [`read`](Self::read) deals with.
    pub(super) is_compute: fn(&Ir, Op) -> bool,
    /// Whether a loop may be left to the dependence analysis.
    pub(super) may_be_auto: fn(&Ir, Op) -> bool,
    /// Removes the clauses that can keep a construct on the host, and gives the condition for the
    /// device.
    pub(super) take_condition: fn(&mut Builder, Op) -> Option<Value>,
    /// Checks and resolves the calls of a construct that is to run on the device.
    pub(super) prepare_calls: fn(&mut Ir, Op, &mut SymbolTable) -> Result<()>,
    /// Translates one op. Those around it, and those before it, have been translated.
    pub(super) read: fn(&mut Ir, Op, &mut DirectiveNest, &mut SymbolTable) -> Result<()>,
    /// The declarations that nothing needs afterwards.
    pub(super) recipes: &'static [OpKind],
}

pub(super) fn run(
    ir: &mut Ir,
    module: Op,
    context: &mut PassContext,
    language: &Language,
) -> Result<()> {
    if !context.has_work(ir, module, |op_set| op_set.has_dialect(language.dialect)) {
        return Ok(());
    }
    let analyzes = context.flag(ANALYZE.name);
    let simplifies = context.flag(SIMPLIFY.name);
    let mut converter = Converter {
        language,
        module: data::ModuleFacts::of(ir, module),
        remarks: &mut context.remarks,
        analyzes,
        simplifies,
    };
    let is_construct = |ir: &Ir, op| ir.has(op, Traits::LAUNCH) && (language.is_compute)(ir, op);
    for construct in ir.collect(module, |op| is_construct(ir, op)) {
        if let Some(outer) = ir
            .ancestors(construct)
            .find(|&op| ir.has(op, Traits::LAUNCH))
        {
            return Err(nested(ir, construct, outer));
        }
        converter.construct(ir, construct)?;
    }
    // Outside any construct there is one thread, the host's.
    for function in ir.collect(module, |op| ir.has(op, Traits::FUNCTION)) {
        if ir.any_inside(function, |op| (language.is_compute)(ir, op)) {
            converter.on_host(ir, function)?;
        }
    }
    remove_clause_ops(ir, module);
    for recipe in ir.collect(module, |op| language.recipes.contains(&ir.kind(op))) {
        ir.erase(recipe);
    }
    Ok(())
}

fn nested(ir: &Ir, inner: Op, outer: Op) -> Diagnostic {
    ir.op_error(inner, "is in device code, which can't launch kernels")
        .with_note(ir.loc(outer), "the device code starts here")
}

struct Converter<'a> {
    language: &'a Language,
    module: data::ModuleFacts,
    remarks: &'a mut Vec<Remark>,
    analyzes: bool,
    simplifies: bool,
}

impl Converter<'_> {
    fn construct(&mut self, ir: &mut Ir, construct: Op) -> Result<()> {
        if let Some(condition) =
            (self.language.take_condition)(&mut Builder::before(ir, construct), construct)
        {
            let on_host = duplicate(ir, construct);
            choose(ir, condition, construct, on_host);
            data::use_host_data(ir, on_host, &mut self.module)?;
            let scope = enclose(ir, on_host);
            self.on_host(ir, scope)?;
            splice_single_block(ir, scope);
        }
        (self.language.prepare_calls)(ir, construct, &mut self.module.symbols)?;
        data::enter_region(ir, construct, &mut self.module, self.remarks)?;
        if let Some(inner) = ir.find(construct, &mut |op| ir.has(op, Traits::LAUNCH)) {
            return Err(nested(ir, inner, construct));
        }

        // A loop may turn out to be parallel only if some memrefs don't overlap. A spare copy of
        // the construct then becomes the version for when they do.
        let may_be_auto = |op| (self.language.may_be_auto)(ir, op);
        let may_guard = self.analyzes && ir.any_inside(construct, may_be_auto);
        let spare = may_guard.then(|| duplicate(ir, construct));
        let analysis = match spare {
            Some(_) => Analysis::Guarded,
            None if self.analyzes => Analysis::Proven,
            None => Analysis::Off,
        };
        let (scope, disjoint, remarks) = self.on_device(ir, construct, analysis)?;
        self.remarks.extend(remarks);
        match spare {
            Some(spare) if !disjoint.is_empty() => {
                let (fallback, ..) = self.on_device(ir, spare, Analysis::Proven)?;
                let b = &mut Builder::before(ir, fallback);
                let overlap = |pair: &[Value; 2]| b.op(gangplank::OVERLAP, pair, Type::I1);
                let overlaps: Values = disjoint.iter().map(overlap).collect();
                let any_overlap = b.any(overlaps);
                let are_disjoint = b.not(any_overlap);
                choose(ir, are_disjoint, scope, fallback);
                splice_single_block(ir, fallback);
            }
            Some(spare) => ir.erase(spare),
            None => {}
        }
        splice_single_block(ir, scope);
        Ok(())
    }

    fn on_host(&mut self, ir: &mut Ir, scope: Op) -> Result<()> {
        self.give_single_blocks(ir, scope);
        let nest = self.read(ir, scope, false)?;
        plan(ir, nest, Analysis::Off, false).map(drop)
    }

    /// Gives the op that holds the outcome, the memrefs that it takes not to overlap, and the
    /// remarks on it.
    fn on_device(
        &mut self,
        ir: &mut Ir,
        construct: Op,
        analysis: Analysis,
    ) -> Result<(Op, Vec<[Value; 2]>, Vec<Remark>)> {
        let origin = ir.kind(construct).name();
        let scope = enclose(ir, construct);
        self.give_single_blocks(ir, scope);
        index_to_arith::run_on(ir, scope);
        lower_affine::run_on(ir, scope)?;
        lift_cf::run_on(ir, scope)?;
        let mut nest = self.read(ir, scope, true)?;
        let mut warnings = std::mem::take(&mut nest.warnings);
        warnings.extend(lost_sums::find(ir, &nest, self.language.dialect));
        let plan = plan(ir, nest, analysis, self.simplifies)?;
        launch::launch(ir, scope, plan.widths, origin);
        Ok((scope, plan.disjoint, [warnings, plan.remarks].concat()))
    }

    fn read(&mut self, ir: &mut Ir, scope: Op, on_device: bool) -> Result<DirectiveNest> {
        let mut nest = DirectiveNest::new(scope, on_device);
        for op in ir.collect(scope, |op| (self.language.is_compute)(ir, op)) {
            if !ir.is_erased(op) {
                (self.language.read)(ir, op, &mut nest, &mut self.module.symbols)?;
            }
        }
        remove_clause_ops(ir, scope);
        Ok(nest)
    }

    /// Moves the blocks of each directive that has several into an `scf.execute_region`.
    fn give_single_blocks(&self, ir: &mut Ir, scope: Op) {
        let has_branches = |op| ir.regions(op).take(1).any(|it| ir.blocks(it).len() > 1);
        let is_compute = self.language.is_compute;
        for op in ir.collect(scope, |op| is_compute(ir, op) && has_branches(op)) {
            let region = ir.region(op, 0);
            let entry = ir.body(op);
            let exits = ir.blocks(region).iter().map(|&block| ir.terminator(block));
            let exit = exits
                .map(|exit| ir.kind(exit))
                .find(|kind| kind.dialect() == self.language.dialect);
            yield_at_exits(ir, region);
            let mut b = Builder::before(ir, op);
            let holder = b.insert(NewOp::new(scf::EXECUTE_REGION).regions(1));
            let inner = b.region(holder, 0);
            b.move_blocks(region, inner);
            let types = b.types(b.arguments(entry));
            let (body, arguments) = b.open_region(op, 0, &types);
            for (index, &argument) in arguments.iter().enumerate().rev() {
                let old = b.arguments(entry)[index];
                b.replace_uses(old, argument);
                b.remove_argument(entry, index);
            }
            b.place(holder, Position::End(body));
            b.at_end(body).statement(exit.unwrap_or(scf::YIELD), &[]);
        }
    }
}

/// OpenACC gives each item of a clause an op of its own. Those that no directive lists any more
/// stand for their variables.
fn remove_clause_ops(ir: &mut Ir, scope: Op) {
    let items = ir.collect(scope, |op| makes_private_copy(ir.kind(op)));
    for op in items.into_iter().rev() {
        let is_directive = |user| {
            let kind = ir.kind(user);
            kind.dialect() == Dialect::Acc
                && kind != acc::COMPUTE_REGION
                && ir.regions(user).len() != 0
        };
        if !ir.users(ir.result(op)).any(is_directive) {
            ir.replace(op, &[ir.named_operand(op, "var")]);
        }
    }
}

/// A copy of `construct` just after it, with clause ops of its own.
fn duplicate(ir: &mut Ir, construct: Op) -> Op {
    let mut mapping = Mapping::default();
    let after = ir.after(construct);
    for operand in Values::from(ir.operands(construct)) {
        if let Some(clause) = ir
            .defining_op(operand)
            .filter(|&op| makes_private_copy(ir.kind(op)))
        {
            ir.clone_op(clause, &mut mapping, after);
        }
    }
    ir.clone_op(construct, &mut mapping, after)
}

/// Moves the two ops into the branches of an `scf.if`, which stands where the second did.
fn choose(ir: &mut Ir, condition: Value, then: Op, otherwise: Op) {
    let take = |op| {
        move |b: &mut Builder| {
            b.move_here(op);
            Values::new()
        }
    };
    let after = ir.after(otherwise);
    Builder::before(ir, then)
        .at(after)
        .if_else(condition, &[], take(then), take(otherwise));
}

/// An `scf.execute_region` around `op`.
fn enclose(ir: &mut Ir, op: Op) -> Op {
    let mut b = Builder::before(ir, op);
    let scope = b.insert(NewOp::new(scf::EXECUTE_REGION).regions(1));
    let (body, _) = b.open_region(scope, 0, &[]);
    b.place(op, Position::End(body));
    b.at_end(body).statement(scf::YIELD, &[]);
    scope
}

/// The function without a body that `op` calls, if it is such a call.
pub(super) fn library_call<'a>(ir: &'a Ir, op: Op, symbols: &mut SymbolTable) -> Option<&'a str> {
    let callee = symbols
        .resolve(ir, op, "callee")
        .filter(|&callee| ir.entry(ir.region(callee, 0)).is_none())?;
    ir.symbol_name(callee)
}

/// Whether `op` calls a function whose name starts with `prefix`.
pub(super) fn calls(ir: &Ir, op: Op, prefix: &str) -> bool {
    let name = || ir.attr(op, "callee")?.as_symbol()?.last();
    ir.kind(op) == func::CALL && name().is_some_and(|name| name.starts_with(prefix))
}

/// Replaces a call by an integer, or by a condition, of whatever integer type it was declared to
/// give.
pub(super) fn answer(b: &mut Builder, call: Op, value: Value) -> Result<()> {
    let ty = match b.result_types(call)[..] {
        [ty] if ty.is_int_or_index() => ty,
        _ => return Err(b.op_error(call, "must give one integer")),
    };
    let value = b.cast(arith::INDEX_CASTUI, value, Type::INDEX);
    let value = b.cast(arith::INDEX_CAST, value, ty);
    b.replace(call, &[value]);
    Ok(())
}
