//! The `reduce` items of `do concurrent`. flang has one recipe for `max`, `min`, `iand`, `ior` and `ieor` on each type,
//! which is that of the first in the file, so the operator of each must be found from what its loop does.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::dialects::omp::{self, BlockArgumentClause, BlockArguments};
use gangplank_frontend::enums::{FloatPredicate, IntPredicate, ReductionOperator as Operator};
use gangplank_frontend::{Attr, Builder, Diagnostic, Ir, Mapping, Op, Position, Result, Value};
use gangplank_lowering::reduction::Combiner;
use rustc_hash::FxHashMap;

use crate::fir;
use crate::region::only_describes;

/// How the names of those recipes start.
const SHARED: &str = "other";

/// Gives each item a recipe that does its operator, and is named after it.
pub fn mend(ir: &mut Ir, module: Op) -> Result<()> {
    let recipes = ir.children(module).filter(|&op| ir.kind(op) == omp::DECLARE_REDUCTION);
    let mut recipes: FxHashMap<String, Op> = recipes.filter_map(|op| Some((ir.symbol_name(op)?.into(), op))).collect();
    for op in ir.collect(module, |op| BlockArguments::of(ir, op).is_some() && ir.attr(op, "reduction_syms").is_some()) {
        let mut symbols = ir.attr(op, "reduction_syms").and_then(Attr::as_array).unwrap_or_default().to_vec();
        let pairs: Vec<_> = BlockArguments(op).pairs(ir, BlockArgumentClause::Reduction).collect();
        for (symbol, (_, variable)) in symbols.iter_mut().zip(pairs) {
            let old = symbol.as_symbol().and_then(<[_]>::last).map(ToString::to_string).unwrap_or_default();
            let Some(rest) = old.strip_prefix(SHARED).filter(|rest| rest.starts_with("_reduction_")) else { continue };
            let operator = shown_operator(ir, variable).ok_or_else(|| {
                Diagnostic::new(ir.loc(op), "flang loses the operator of this `reduce`, and the loop doesn't show it")
                    .with_help("update the variable in the loop itself, as in `x = max(x, y)`")
            })?;
            let (start, on_integers, on_reals) = match operator {
                Operator::Max => ("max", Combiner::MaxSi, Combiner::MaximumF),
                Operator::Min => ("min", Combiner::MinSi, Combiner::MinimumF),
                Operator::Iand => ("iand", Combiner::And, Combiner::And),
                Operator::Ior => ("ior", Combiner::Or, Combiner::Or),
                _ => ("ieor", Combiner::Xor, Combiner::Xor),
            };
            let (name, original) = (format!("{start}{rest}"), recipes[&old]);
            *symbol = Attr::symbol(&[&name]);
            recipes.entry(name).or_insert_with_key(|name| copy_recipe(ir, original, name, on_integers, on_reals));
        }
        ir.set_attr(op, "reduction_syms", Attr::Array(symbols.into()));
    }
    Ok(())
}

fn copy_recipe(ir: &mut Ir, original: Op, name: &str, on_integers: Combiner, on_reals: Combiner) -> Op {
    let recipe = ir.clone_op(original, &mut Mapping::default(), Position::Before(original));
    ir.set_attr(recipe, "sym_name", Attr::string(name));
    let is_data = |value| ir.ty(value).bits().is_some_and(|bits| bits > 1);
    let updates = ir.collect(recipe, |op| Combiner::of_op(ir.kind(op)).is_some() && is_data(ir.result(op)));
    let gives = |op| matches!(ir.name(op), "fir.store" | "omp.yield") && !ir.operands(op).is_empty();
    let starts =
        ir.collect(recipe, |op| gives(op) && ir.constant(ir.operand(op, 0)).is_some() && is_data(ir.operand(op, 0)));
    let choose = |ir: &Ir, op| if ir.ty(ir.operand(op, 0)).is_float() { on_reals } else { on_integers };
    for op in updates {
        // As in flang's own, a NaN is passed over, but the start is not one.
        let kind = match choose(ir, op) {
            Combiner::MaximumF => arith::MAXNUMF,
            Combiner::MinimumF => arith::MINNUMF,
            other => other.op(),
        };
        ir.set_kind(op, kind);
    }
    for op in starts {
        let (combiner, ty) = (choose(ir, op), ir.ty(ir.operand(op, 0)));
        let neutral = combiner.identity(&mut Builder::before(ir, op), ty);
        ir.set_operand(op, 0, neutral);
    }
    recipe
}

/// What the code in the scope of `variable` does with it.
fn shown_operator(ir: &Ir, variable: Value) -> Option<Operator> {
    let (mut names, mut next) = (vec![variable], 0);
    while let Some(&name) = names.get(next) {
        for user in ir.users(name) {
            if let Some(arguments) = BlockArguments::of(ir, user) {
                let pairs = arguments.pairs(ir, BlockArgumentClause::Reduction);
                names.extend(pairs.filter(|pair| pair.0 == name).map(|pair| pair.1));
            } else if ir.name(user) == "fir.do_concurrent.loop" {
                let pairs = ir.operands(user).iter().rev().zip(ir.arguments(ir.body(user)).iter().rev());
                names.extend(
                    pairs.take(fir::segment(ir, user, 4).len()).filter(|pair| *pair.0 == name).map(|pair| pair.1),
                );
            } else if only_describes(ir, user) && ir.name(user) != "fir.box_dims" && ir.operand(user, 0) == name
                || matches!(ir.name(user), "fir.load" | "fir.convert")
            {
                names.extend(ir.results(user));
            }
        }
        next += 1;
    }
    let mut updates = names.iter().flat_map(|&name| ir.users(name)).filter_map(|op| update(ir, op, &names));
    updates.next().filter(|&first| updates.all(|other| other == first))
}

/// `names` has the addresses of the variable, and the values that are loaded from them.
fn update(ir: &Ir, op: Op, names: &[Value]) -> Option<Operator> {
    use {FloatPredicate as Float, IntPredicate as Int};
    let is_greater = match ir.kind(op) {
        arith::ANDI => return Some(Operator::Iand),
        arith::ORI => return Some(Operator::Ior),
        arith::XORI => return Some(Operator::Xor),
        arith::MAXSI | arith::MAXNUMF | arith::MAXIMUMF => return Some(Operator::Max),
        arith::MINSI | arith::MINNUMF | arith::MINIMUMF => return Some(Operator::Min),
        arith::CMPF => match ir.get(op, "predicate")? {
            Float::Ogt | Float::Oge => true,
            Float::Olt | Float::Ole => false,
            _ => return None,
        },
        arith::CMPI => match ir.get(op, "predicate")? {
            Int::Sgt | Int::Sge => true,
            Int::Slt | Int::Sle => false,
            _ => return None,
        },
        _ => return None,
    };
    let other_is_greater = is_greater != names.contains(&ir.operand(op, 0));
    let stores = |inner| ir.name(inner) == "fir.store" && names.contains(&ir.operand(inner, 1));
    let takes_other = ir.users(ir.result(op)).find_map(|user| match ir.name(user) {
        "arith.select" => (1..3).find(|&at| names.contains(&ir.operand(user, at))).map(|kept| kept == 2),
        "fir.if" => ir.ops(ir.body(user)).any(stores).then_some(true),
        "cf.cond_br" => ir.ops(ir.successors(user)[0]).any(stores).then_some(true),
        _ => None,
    })?;
    Some(if other_is_greater == takes_other { Operator::Max } else { Operator::Min })
}
