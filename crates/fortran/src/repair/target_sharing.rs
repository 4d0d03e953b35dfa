//! Variables that flang makes `firstprivate` on a `target`, although OpenMP maps them.

use gangplank_frontend::dialects::llvm;
use gangplank_frontend::dialects::omp::{self, BlockArgumentClause, BlockArguments};
use gangplank_frontend::enums::omp::{CaptureKind, DataSharing, MapFlags};
use gangplank_frontend::{Attr, Ir, Op, Value};

use crate::fir::{self, FirType, Types};

/// Mends what the IR shows to be such a mistake, and gives warnings of what may be one.
pub fn mend(ir: &mut Ir, module: Op, types: &Types) -> Vec<String> {
    let mut warnings = Vec::new();
    for target in ir.collect(module, |op| ir.kind(op) == omp::TARGET) {
        for (variable, copy) in private_pairs(ir, module, target, DataSharing::Firstprivate) {
            if let Some(mapped) = stated_map(ir, target, variable) {
                ir.replace_uses(copy, mapped);
            } else if let Some(FirType::Character { .. }) = types.of(ir.ty(copy)).target() {
                warnings.extend(map_string(ir, target, variable, copy));
            }
        }
    }
    warnings
}

/// Each variable that `op` has with this sharing, and the argument that is its copy.
pub fn private_pairs(ir: &Ir, module: Op, op: Op, sharing: DataSharing) -> Vec<(Value, Value)> {
    let recipes = fir::list(ir, op, "private_syms");
    let copies = |recipe: &Attr| {
        let name = recipe.as_symbol().and_then(<[_]>::last).map(|name| &**name);
        let declaration = ir
            .children(module)
            .find(|&op| ir.kind(op) == omp::PRIVATE && ir.symbol_name(op) == name);
        declaration.and_then(|op| ir.get(op, "data_sharing_type")) == Some(sharing)
    };
    let pairs = BlockArguments(op)
        .pairs(ir, BlockArgumentClause::Private)
        .zip(recipes);
    pairs
        .filter(|(_, recipe)| copies(recipe))
        .map(|(pair, _)| pair)
        .collect()
}

/// flang overlooks the `map` clause of a scalar that an internal procedure has from its host. No
/// variable may be in both.
fn stated_map(ir: &Ir, target: Op, variable: Value) -> Option<Value> {
    let is_stated = |map: Op| {
        let flags = ir.get::<MapFlags>(map, "map_type");
        ir.get(map, "map_capture_type") == Some(CaptureKind::ByRef)
            && !fir::text(ir, map, "name").is_empty()
            && flags.is_some_and(|flags| !flags.contains(MapFlags::IMPLICIT))
    };
    let (_, argument) = maps_of(ir, target, variable).find(|&(map, _)| is_stated(map))?;
    Some(argument)
}

/// Each map of `variable` on `target`, with the argument that stands for it.
fn maps_of(ir: &Ir, target: Op, variable: Value) -> impl Iterator<Item = (Op, Value)> {
    let pairs = BlockArguments(target).pairs(ir, BlockArgumentClause::Map);
    pairs
        .filter_map(|(map, argument)| Some((ir.defined_by(map, omp::MAP_INFO)?, argument)))
        .filter(move |&(map, _)| ir.named_operand(map, "var_ptr") == variable)
}

/// A string is no scalar, so OpenMP maps one that is in no clause. Only the source tells that from
/// `firstprivate`. Gives a warning if it doesn't.
fn map_string(ir: &mut Ir, target: Op, variable: Value, copy: Value) -> Option<String> {
    let declare = fir::users(ir, copy, fir::DECLARE).next()?;
    let name = fir::declared_name(ir, declare).to_owned();
    let Some(directive) =
        fir::statement_at(ir, ir.loc(target)).filter(|text| text.starts_with("target"))
    else {
        return lost_assignment(ir, declare, &name);
    };
    let has_item = |clause, wanted: &[&str]| {
        let mut items = directive.split(clause).skip(1).flat_map(fir::list_items);
        items.any(|item| wanted.contains(&item))
    };
    let defaults = ["firstprivate", "firstprivate:aggregate", "firstprivate:all"];
    if has_item("firstprivate(", &[&name]) || has_item("defaultmap(", &defaults) {
        return None;
    }
    let (map, mapped) = maps_of(ir, target, variable).next()?;
    let flags = MapFlags::IMPLICIT | MapFlags::TO | MapFlags::FROM;
    ir.set_attr(map, "map_type", flags);
    ir.set_attr(map, "map_capture_type", CaptureKind::ByRef);
    ir.replace_uses(copy, mapped);
    None
}

fn lost_assignment(ir: &Ir, declare: Op, name: &str) -> Option<String> {
    let site = fir::site(ir, ir.loc(writer(ir, ir.result(declare))?));
    Some(format!(
        "{site}: warning: flang makes the string `{name}` firstprivate, so the host won't see \
         this assignment; if it should, add `map(tofrom: {name})`"
    ))
}

fn writer(ir: &Ir, address: Value) -> Option<Op> {
    ir.users(address).find_map(|user| match ir.kind(user) {
        fir::STORE => Some(user),
        llvm::MEMMOVE => (ir.operand(user, 0) == address).then_some(user),
        fir::CONVERT | fir::COORDINATE_OF => writer(ir, ir.result(user)),
        _ => None,
    })
}
