//! From flang's output for one file to the text that flang makes an object of, and what is left for
//! linking. Errors are ready to print.

use std::hash::BuildHasher;

use gangplank_frontend::parse::origin;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, Loc, Module, NewOp, Op, Position, PrintOptions, Traits, Type,
    Value, print,
};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::calls::{self, Calls};
use crate::concurrent;
use crate::counted_loops;
use crate::device::{self, Failure, source_name};
use crate::fir::{self, Sources, Types};
use crate::host::{self, Offload};
use crate::kernels::{Kernels, Outlined};
use crate::loop_counters;
use crate::private_counters;
use crate::region::{self, Global, Region};
use crate::routines;
use crate::target_sharing;
use crate::unit::{self, GENERIC, Unit, Units};
use crate::wide_floats;

/// The section of an object that holds what [`link`] needs of it: texts that each end in a zero
/// byte.
pub const SECTION: &str = ".gangplank.fir";

pub struct Translated {
    /// MLIR for `flang -fc1 -emit-obj`.
    pub host: String,
    /// Ready to print.
    pub warnings: Vec<String>,
    /// What the launchers in `host` need a bundle of.
    pub kernels: Option<Outlined>,
    /// For the bundler.
    pub options: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Those for the bundler.
    pub bundler: &'a [String],
    /// Whether `do concurrent` loops are for the device.
    pub offloads_loops: bool,
}

/// One text of a [`SECTION`].
pub struct Stored {
    pub text: String,
    /// Whether it is of a shared library, whose regions have been compiled.
    pub is_linked: bool,
    /// The symbols of its object that the linker takes from another file, each with that file's
    /// name.
    pub overridden: FxHashMap<String, String>,
}

/// `fir` is in generic form, with inline locations.
pub fn compile(
    fir: String,
    Options {
        bundler: options,
        offloads_loops,
    }: Options,
) -> Result<Translated, String> {
    // A launcher that linking defines needs a name that no other object has.
    let prefix = format!("gangplank_region_{:016x}", FxBuildHasher.hash_one(&fir));
    let Module { mut ir, root } = unit::read("flang's output", fir)?;
    let types = Types::default();
    let mut calls = Calls::new(root);
    let mut sources = Sources::default();
    counted_loops::restore(&mut ir, root);
    loop_counters::mend(&mut ir, root);
    private_counters::keep_values(&mut ir, root, &types);
    if offloads_loops {
        concurrent::make_constructs(&mut ir, root);
    }
    let mut warnings = target_sharing::mend(&mut ir, root, &types);
    let mut offloads = outline_all(&mut ir, root, &prefix, &types, &mut calls, &mut warnings)
        .map_err(|error| render_from_fir(&ir, &error))?;

    let units = [Unit::new(Module { ir, root })];
    let regions = Region::all_in(&units[0], 0);
    let Compiled {
        outlined,
        deferred,
        declined,
    } = compile_regions(
        &regions,
        &Units(&units),
        true,
        &types,
        &mut sources,
        &mut warnings,
    )?;
    let [mut unit] = units;
    let stored = unit.export(deferred.iter().map(|it| it.function), options);
    let global_types = unit.global_types();
    let mut ir = unit.ir;
    for region in deferred
        .into_iter()
        .filter(|region| region.may_stay_on_host)
    {
        offloads[&region.symbol].test = Some(region::test_symbol(&region.symbol));
    }
    for region in declined {
        offloads[&region.symbol]
            .launch
            .take()
            .into_iter()
            .for_each(|launch| ir.erase(launch));
    }
    let offloads: Vec<Offload> = offloads.into_values().collect();
    regions.iter().for_each(|region| ir.erase(region.function));
    host::rewrite(&mut ir, root, &offloads, &types, &mut calls)
        .map_err(|error| render_from_fir(&ir, &error))?;
    routines::redirect(&mut ir, root);
    wide_floats::keep_exact(&mut ir, root);
    if let Some(outlined) = &outlined {
        let mut globals =
            |b: &mut Builder, _, symbol: &str| Ok(address_of(b, symbol, global_types[symbol]));
        outlined
            .embed(&mut ir, root, &mut calls, &mut globals)
            .map_err(|error| error.render(&sources.joined()))?;
    }
    if let Some(stored) = stored {
        let mut global = calls::constant(&format!("{prefix}_stored"), &stored)
            .attr("section", Attr::string(SECTION));
        // Nothing refers to it, so LLVM would drop one that is internal.
        global.attrs.retain(|attr| attr.0 != "linkage");
        calls.define(
            &mut ir,
            global.attr("linkage", Attr::Opaque("#llvm.linkage<weak_odr>".into())),
        );
    }
    Ok(Translated {
        host: print(&ir, root, &GENERIC),
        warnings,
        kernels: outlined,
        options: options.into(),
    })
}

/// Compiles the regions that call routines of other files: a module for each set of options that
/// they were given.
pub fn link(stored: &[Stored]) -> Result<Vec<Translated>, String> {
    if !stored
        .iter()
        .any(|stored| !stored.is_linked && stored.text.contains(region::NAME))
    {
        return Ok(Vec::new());
    }
    // Of several copies of an object, the linker takes one that nothing overrides.
    let mut stored: Vec<&Stored> = stored.iter().collect();
    stored.sort_by_key(|stored| (stored.is_linked, stored.overridden.len()));
    let mut seen = FxHashSet::default();
    let mut units = Vec::new();
    let mut by_options: IndexMap<Vec<String>, Vec<Region>> = IndexMap::new();
    for Stored {
        text,
        is_linked,
        overridden,
    } in stored
        .into_iter()
        .filter(|stored| seen.insert(&stored.text))
    {
        let mut unit = Unit::new(unit::read("the device code in an object", text.clone())?);
        unit.overridden = overridden.clone();
        for region in Region::all_in(&unit, units.len())
            .into_iter()
            .filter(|_| !is_linked)
        {
            by_options.entry(unit.options()).or_default().push(region);
        }
        units.push(unit);
    }
    by_options
        .into_iter()
        .map(|(options, regions)| link_regions(&units, &regions, options))
        .collect()
}

fn link_regions(
    units: &[Unit],
    regions: &[Region],
    options: Vec<String>,
) -> Result<Translated, String> {
    let types = Types::default();
    let mut sources = Sources::default();
    let mut warnings = Vec::new();
    let Compiled {
        outlined, declined, ..
    } = compile_regions(
        regions,
        &Units(units),
        false,
        &types,
        &mut sources,
        &mut warnings,
    )?;
    let mut ir = units[0].ir.clone();
    let root = units[0].module;
    ir.clear_block(ir.body(root));
    let mut declared = FxHashSet::default();
    let mut globals = |b: &mut Builder, unit: usize, symbol: &str| {
        foreign_global(b, root, &units[unit], unit, symbol, &mut declared)
    };
    let mut calls = Calls::new(root);
    if let Some(outlined) = &outlined {
        outlined
            .embed(&mut ir, root, &mut calls, &mut globals)
            .map_err(|error| error.render(&sources.joined()))?;
    }
    for region in regions.iter().filter(|region| region.may_stay_on_host) {
        let is_compiled = declined.iter().all(|other| other.symbol != region.symbol);
        calls.define_constant_function(
            &mut ir,
            &region::test_symbol(&region.symbol),
            is_compiled.into(),
        );
        if !is_compiled {
            // The host's code names it, but never calls it.
            calls.define_constant_function(&mut ir, &region::launcher_symbol(&region.symbol), 0);
        }
    }
    let host = print(
        &ir,
        root,
        &PrintOptions {
            debug_info: false,
            ..GENERIC
        },
    );
    Ok(Translated {
        host,
        warnings,
        kernels: outlined,
        options,
    })
}

/// What has become of some regions.
struct Compiled<'a> {
    outlined: Option<Outlined>,
    /// Those that wait for routines of other files.
    deferred: Vec<&'a Region>,
    /// The `do concurrent` loops that stay on the host.
    declined: Vec<&'a Region>,
}

fn compile_regions<'a>(
    regions: &'a [Region],
    units: &Units,
    may_defer: bool,
    types: &Types,
    sources: &mut Sources,
    warnings: &mut Vec<String>,
) -> Result<Compiled<'a>, String> {
    let mut translated = Vec::new();
    let mut deferred = Vec::new();
    let mut refused = Vec::new();
    for region in regions {
        match device::translate(region, units, types, sources) {
            Ok(module) => translated.push((region, module)),
            Err(Failure::LacksRoutine(_)) if may_defer => deferred.push(region),
            Err(Failure::LacksRoutine(error) | Failure::Refused(error)) => {
                refused.push((region, error))
            }
        }
    }
    if let Some((_, error)) = refused.iter().find(|(region, _)| !region.may_stay_on_host) {
        return Err(error.render(&sources.joined()));
    }
    let outline = |translated: &[(&Region, Module)]| {
        let mut kernels = Kernels::default();
        translated
            .iter()
            .for_each(|(region, module)| kernels.add(region, units, module));
        kernels.outline(sources)
    };
    // The passes take all the regions at once, so only a run for each tells which of them they
    // refuse.
    let outlined = outline(&translated).or_else(|_| {
        translated.retain(|one| {
            let error = outline(std::slice::from_ref(one))
                .err()
                .filter(|_| one.0.may_stay_on_host);
            error.map(|error| refused.push((one.0, error))).is_none()
        });
        outline(&translated)
    });
    let outlined = outlined.map_err(|error| error.render(&sources.joined()))?;
    for (region, error) in &refused {
        let ir = &units.get(region.unit).ir;
        warnings.push(stays_on_host(
            &fir::site(ir, ir.loc(region.construct)),
            &sources.site(error.loc),
            error,
        ));
    }
    Ok(Compiled {
        outlined,
        deferred,
        declined: refused.into_iter().map(|(region, _)| region).collect(),
    })
}

/// `cause` is the site of the error.
fn stays_on_host(site: &str, cause: &str, error: &Diagnostic) -> String {
    let place = if cause == site {
        String::new()
    } else {
        format!(" ({cause})")
    };
    format!(
        "{site}: warning: this `do concurrent` runs on the host: {}{place}",
        error.message
    )
}

/// By the symbol of each one's region.
fn outline_all(
    ir: &mut Ir,
    module: Op,
    prefix: &str,
    types: &Types,
    calls: &mut Calls,
    warnings: &mut Vec<String>,
) -> gangplank_frontend::Result<IndexMap<String, Offload>> {
    let mut offloads = IndexMap::new();
    for construct in ir.collect(module, |op| ir.has(op, Traits::LAUNCH)) {
        if ir
            .ancestors(construct)
            .any(|outer| ir.has(outer, Traits::LAUNCH))
        {
            return Err(Diagnostic::new(
                ir.loc(construct),
                "device code can't launch kernels",
            ));
        }
        let procedure = ir
            .ancestors(construct)
            .find_map(|outer| ir.symbol_name(outer))
            .map_or("", source_name);
        let name = format!(
            "{procedure}_{}",
            origin(ir, ir.loc(construct)).map_or(0, |origin| origin.line)
        );
        let symbol = format!("{prefix}_{}", offloads.len());
        let launch = match region::outline(ir, construct, &symbol, &name, types, calls) {
            Err(error) if concurrent::is_construct(ir, construct) => {
                let site = fir::site(ir, ir.loc(construct));
                warnings.push(stays_on_host(&site, &site, &error));
                None
            }
            launch => Some(launch?),
        };
        offloads.insert(
            symbol,
            Offload {
                construct,
                launch,
                test: None,
            },
        );
    }
    Ok(offloads)
}

fn render_from_fir(ir: &Ir, error: &Diagnostic) -> String {
    let mut sources = Sources::default();
    sources.relocate(ir, error).render(&sources.joined())
}

fn address_of(b: &mut Builder, symbol: &str, ty: Type) -> Value {
    let address = NewOp::new(fir::ADDRESS_OF).attr("symbol", Attr::symbol(&[symbol]));
    let address = b.value(address.result(fir::reference_to(ty)));
    fir::convert(b, address, Type::INDEX)
}

/// The address of a global of another object. That is declared in `module`, or if it is a constant
/// copied there.
fn foreign_global(
    b: &mut Builder,
    module: Op,
    unit: &Unit,
    number: usize,
    symbol: &str,
    declared: &mut FxHashSet<String>,
) -> gangplank_frontend::Result<Value> {
    let (original, global) = unit
        .symbol(symbol)
        .zip(Global::of(unit, symbol))
        .expect("the translation found it");
    if global.is_internal && !global.is_constant {
        let message = format!(
            "`{}` is private to its file, so a region in another can't reach it",
            source_name(symbol)
        );
        return Err(Diagnostic::new(b.loc, message));
    }
    let name = if global.is_internal {
        format!("{symbol}.{number}")
    } else {
        symbol.to_owned()
    };
    let ty = unit
        .ir
        .attr(original, "type")
        .and_then(Attr::as_type)
        .unwrap_or(Type::I8);
    if declared.insert(name.clone()) {
        let op = match global.is_internal {
            true => b.import(&unit.ir, original),
            false => b.create(
                NewOp::new(fir::GLOBAL)
                    .attr("type", Attr::Type(ty))
                    .regions(1),
                Loc::UNKNOWN,
            ),
        };
        b.set_attr(op, "sym_name", Attr::string(&name));
        b.set_attr(op, "symref", Attr::symbol(&[&name]));
        let end = Position::End(b.body(module));
        b.place(op, end);
    }
    Ok(address_of(b, &name, ty))
}
