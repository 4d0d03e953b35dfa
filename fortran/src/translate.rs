//! From flang's output for one file to the text that flang makes an object of, and what is left for linking. Errors are
//! ready to print.

use std::hash::BuildHasher;

use gangplank_frontend::dialects::builtin;
use gangplank_frontend::parse::origin;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, Module, Op, Position, PrintOptions, Traits, Type, Value, print,
};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::calls::{self, Calls};
use crate::concurrent_reductions;
use crate::counted_loops;
use crate::device::{self, Failure, source_name};
use crate::fir::{self, Sources, Types};
use crate::host::{self, Offload};
use crate::kernels::{Kernels, Outlined};
use crate::loop_counters;
use crate::region::{self, Global, Region};
use crate::routines;
use crate::target_sharing;
use crate::unit::{self, GENERIC, Unit, Units};
use crate::wide_floats;

/// The section of an object that holds what [`link`] needs of it: texts that each end in a zero byte.
pub const SECTION: &str = ".gangplank.fir";

pub struct Translated {
    /// MLIR for `flang -fc1 -emit-obj`.
    pub host: String,
    /// Ready to print.
    pub warnings: Vec<String>,
    /// What the launchers in `host` need a bundle of.
    pub kernels: Option<Outlined>,
}

/// `fir` is in generic form, with inline locations.
pub fn compile(fir: String) -> Result<Translated, String> {
    // A launcher that linking defines needs a name that no other object has.
    let prefix = format!("gangplank_region_{:016x}", FxBuildHasher.hash_one(&fir));
    let Module { mut ir, root } = unit::read("flang's output", fir)?;
    let (types, mut calls, mut sources) = (Types::default(), Calls::new(root), Sources::default());
    counted_loops::restore(&mut ir, root);
    loop_counters::mend(&mut ir, root);
    concurrent_reductions::mend(&mut ir, root).map_err(|error| render_from_fir(&ir, &error))?;
    let warnings = target_sharing::mend(&mut ir, root, &types);
    let offloads =
        outline_all(&mut ir, root, &prefix, &types, &mut calls).map_err(|error| render_from_fir(&ir, &error))?;

    let units = [Unit::new(Module { ir, root })];
    let (regions, mut kernels, mut deferred) = (Region::all_in(&units[0], 0), Kernels::default(), Vec::new());
    for region in &regions {
        match device::translate(region, &Units(&units), &types, &mut sources) {
            Ok(translated) => kernels.add(region, &Units(&units), translated),
            Err(Failure::LacksRoutine(_)) => deferred.push(region.function),
            Err(Failure::Refused(error)) => return Err(error.render(&sources.joined())),
        }
    }
    let outlined = kernels.outline(&sources).map_err(|error| error.render(&sources.joined()))?;
    let [mut unit] = units;
    let (stored, global_types) = (unit.export(deferred), unit.global_types());
    let mut ir = unit.ir;
    regions.iter().for_each(|region| ir.erase(region.function));
    host::rewrite(&mut ir, root, &offloads, &types, &mut calls).map_err(|error| render_from_fir(&ir, &error))?;
    routines::redirect(&mut ir, root);
    wide_floats::keep_exact(&mut ir, root);
    if let Some(outlined) = &outlined {
        let mut globals = |b: &mut Builder, _, symbol: &str| Ok(address_of(b, symbol, global_types[symbol]));
        outlined.embed(&mut ir, root, &mut calls, &mut globals).map_err(|error| error.render(&sources.joined()))?;
    }
    if let Some(stored) = stored {
        let mut global = calls::constant(&format!("{prefix}_stored"), &stored).attr("section", Attr::string(SECTION));
        // Nothing refers to it, so LLVM would drop one that is internal.
        global.attrs.retain(|attr| attr.0 != "linkage");
        calls.define(&mut ir, global.attr("linkage", Attr::Opaque("#llvm.linkage<weak_odr>".into())));
    }
    Ok(Translated { host: print(&ir, root, &GENERIC), warnings, kernels: outlined })
}

/// Compiles the regions that call routines of other files, if there are any. `stored` has the texts in the
/// [`SECTION`]s of all objects, and `linked` those of shared libraries, whose regions have been compiled.
pub fn link(stored: &[String], linked: &[String]) -> Result<Option<Translated>, String> {
    if !stored.iter().any(|text| text.contains(region::NAME)) {
        return Ok(None);
    }
    let mut seen = FxHashSet::default();
    let read = |text: &String| unit::read("the device code in an object", text.clone()).map(Unit::new);
    let mut texts: Vec<&String> = stored.iter().filter(|&text| seen.insert(text)).collect();
    let unlinked = texts.len();
    texts.extend(linked.iter().filter(|&text| seen.insert(text)));
    let units = texts.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let (types, mut sources, mut kernels) = (Types::default(), Sources::default(), Kernels::default());
    for region in units[..unlinked].iter().enumerate().flat_map(|(number, unit)| Region::all_in(unit, number)) {
        match device::translate(&region, &Units(&units), &types, &mut sources) {
            Ok(translated) => kernels.add(&region, &Units(&units), translated),
            Err(Failure::LacksRoutine(error) | Failure::Refused(error)) => {
                return Err(error.render(&sources.joined()));
            }
        }
    }
    let render = |error: Diagnostic| error.render(&sources.joined());
    let Some(outlined) = kernels.outline(&sources).map_err(render)? else { return Ok(None) };
    let (mut ir, root) = (units[0].ir.clone(), units[0].module);
    ir.clear_block(ir.body(root));
    let mut declared = FxHashSet::default();
    let mut globals =
        |b: &mut Builder, unit: usize, symbol: &str| foreign_global(b, root, &units[unit], unit, symbol, &mut declared);
    outlined.embed(&mut ir, root, &mut Calls::new(root), &mut globals).map_err(render)?;
    Ok(Some(Translated {
        host: print(&ir, root, &PrintOptions { debug_info: false, ..GENERIC }),
        warnings: Vec::new(),
        kernels: Some(outlined),
    }))
}

fn outline_all(
    ir: &mut Ir,
    module: Op,
    prefix: &str,
    types: &Types,
    calls: &mut Calls,
) -> gangplank_frontend::Result<Vec<Offload>> {
    let mut offloads = Vec::new();
    for construct in ir.collect(module, |op| ir.has(op, Traits::LAUNCH)) {
        if ir.ancestors(construct).any(|outer| ir.has(outer, Traits::LAUNCH)) {
            return Err(Diagnostic::new(ir.loc(construct), "device code can't launch kernels"));
        }
        let procedure = ir.ancestors(construct).find_map(|outer| ir.symbol_name(outer)).map_or("", source_name);
        let name = format!("{procedure}_{}", origin(ir, ir.loc(construct)).map_or(0, |origin| origin.line));
        let symbol = format!("{prefix}_{}", offloads.len());
        let launch = region::outline(ir, construct, &symbol, &name, types, calls)?;
        offloads.push(Offload { construct, launch });
    }
    Ok(offloads)
}

fn render_from_fir(ir: &Ir, error: &Diagnostic) -> String {
    let mut sources = Sources::default();
    sources.relocate(ir, error).render(&sources.joined())
}

fn address_of(b: &mut Builder, symbol: &str, ty: Type) -> Value {
    let address = fir::op("fir.address_of").attr("symbol", Attr::symbol(&[symbol]));
    let address = b.value(address.result(fir::ty(&format!("!fir.ref<{ty}>"))));
    fir::convert(b, address, Type::INDEX)
}

/// The address of a global of another object. That is declared in `module`, or if it is a constant copied there.
fn foreign_global(
    b: &mut Builder,
    module: Op,
    unit: &Unit,
    number: usize,
    symbol: &str,
    declared: &mut FxHashSet<String>,
) -> gangplank_frontend::Result<Value> {
    let (original, global) = unit.symbol(symbol).zip(Global::of(unit, symbol)).expect("the translation found it");
    if global.is_internal && !global.is_constant {
        let message =
            format!("`{}` is private to its file, so a region in another can't reach it", source_name(symbol));
        return Err(Diagnostic::new(b.loc, message));
    }
    let name = if global.is_internal { format!("{symbol}.{number}") } else { symbol.to_owned() };
    let ty = fir::attr(&unit.ir, original, "type").and_then(Attr::as_type).unwrap_or(Type::I8);
    if declared.insert(name.clone()) {
        let mut properties =
            vec![("sym_name", Attr::string(&name)), ("symref", Attr::symbol(&[&name])), ("type", Attr::Type(ty))];
        let op = if global.is_internal {
            let kept = ["constant", "initVal", "linkName"].into_iter();
            properties.extend(kept.filter_map(|name| Some((name, fir::attr(&unit.ir, original, name)?.clone()))));
            b.import(&unit.ir, original)
        } else {
            b.create(fir::op("fir.global").regions(1), gangplank_frontend::Loc::UNKNOWN)
        };
        b.set_attr(op, builtin::PROPERTIES, Attr::Dictionary(properties.into()));
        let end = Position::End(b.body(module));
        b.place(op, end);
    }
    Ok(address_of(b, &name, ty))
}
