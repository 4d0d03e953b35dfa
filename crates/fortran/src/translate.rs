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
use crate::check;
use crate::concurrent;
use crate::device::{self, Refusal};
use crate::fir::{self, Sources, Types, build, source_name};
use crate::host::{self, Offload, ParallelLoop, Threads};
use crate::kernels::{Kernels, Outlined};
use crate::region::{self, Global, Region};
use crate::repair::repair;
use crate::routines;
use crate::trim::{self, type_info};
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

/// One text of a [`SECTION`].
pub struct Stored {
    pub text: String,
    /// Whether it is of a shared library, whose regions have been compiled.
    pub is_linked: bool,
    /// The symbols of its object that the linker takes from another file, each with that file's
    /// name.
    pub overridden: FxHashMap<String, String>,
}

/// flang's output for one file.
pub struct Fir {
    unit: Unit,
    hash: u64,
}

impl Fir {
    /// `text` is in generic form, with inline locations.
    pub fn read(text: String) -> Result<Self, String> {
        let hash = FxBuildHasher.hash_one(&text);
        let mut unit = Unit::new(unit::read("flang's output", text)?);
        type_info::make_mergeable(&mut unit);
        Ok(Self { unit, hash })
    }

    pub(crate) fn lacks_type_info(&self) -> bool {
        type_info::are_missing(&self.unit)
    }
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// For the bundler.
    pub options: &'a [String],
    /// Whether `do concurrent` loops are for the device.
    pub offloads_loops: bool,
    pub threads: Threads,
    pub has_debug_info: bool,
}

pub fn compile(fir: Fir, settings: Settings) -> Result<Translated, String> {
    let Settings {
        options,
        offloads_loops,
        threads,
        has_debug_info,
    } = settings;
    // A launcher that linking defines needs a name that no other object has.
    let prefix = format!("gangplank_region_{:016x}", fir.hash);
    let root = fir.unit.module;
    let mut ir = fir.unit.ir;
    let types = Types::default();
    let mut calls = Calls::new(&ir, root);
    let mut warnings = repair(&mut ir, root, &types);
    if offloads_loops {
        concurrent::make_constructs(&mut ir, root);
    }
    let mut offloads = outline_all(&mut ir, root, &prefix, &types, &mut calls, &mut warnings)
        .map_err(|error| render_from_fir(&ir, &error))?;

    let is_checked = check::is_among(options);
    let units = [Unit::new(Module { ir, root })];
    let regions = Region::all_in(&units[0], 0);
    let compiled = compile_regions(
        &regions,
        &Units(&units),
        true,
        is_checked,
        &types,
        &mut warnings,
    )?;
    let [mut unit] = units;
    let stored = unit.export(compiled.deferred.iter().map(|it| it.function), options);
    let global_types = unit.global_types();
    let mut ir = unit.ir;
    for region in compiled.deferred.iter().filter(|it| it.may_stay_on_host) {
        offloads[&region.symbol].test = Some(region::test_symbol(&region.symbol));
    }
    for region in compiled.declined {
        if let Some(launch) = offloads[&region.symbol].launch.take() {
            ir.erase(launch);
        }
    }
    for (symbol, loops) in compiled.loops {
        offloads[&symbol].loops = loops;
    }
    let offloads: Vec<Offload> = offloads.into_values().collect();
    regions.iter().for_each(|region| ir.erase(region.function));
    let for_host = host::Options {
        threads,
        is_checked,
        has_implicit_data: offloads_loops || host::is_unified(&ir, root),
    };
    let rewritten = host::rewrite(&mut ir, root, &offloads, for_host, &types, &mut calls);
    warnings.extend(rewritten.map_err(|error| render_from_fir(&ir, &error))?);
    routines::redirect(&mut ir, root, threads == Threads::Many);
    wide_floats::keep_exact(&mut ir, root);
    if is_checked {
        check::announce_accesses(&mut ir, root, &types, &mut calls);
    }
    if let Some(outlined) = &compiled.outlined {
        let mut globals =
            |b: &mut Builder, _, symbol: &str| Ok(address_of(b, symbol, global_types[symbol]));
        let embedded = outlined.embed(&mut ir, root, &mut calls, &mut globals);
        embedded.map_err(|error| error.render(&outlined.source))?;
    }
    if let Some(stored) = stored {
        // Nothing refers to the constant, so LLVM would drop one that is internal.
        let global = calls::constant(&format!("{prefix}_stored"), &stored, "weak_odr");
        calls.define(&mut ir, global.attr("section", Attr::string(SECTION)));
    }
    let mut unit = Unit::new(Module { ir, root });
    trim::remove_unused(&mut unit, &types, has_debug_info);
    Ok(Translated {
        host: trim::print_with_aliases(unit.ir, root, &GENERIC),
        warnings,
        kernels: compiled.outlined,
        options: options.into(),
    })
}

/// Compiles the regions that call routines of other files: a module for each set of options that
/// they were given.
pub fn link(stored: &[Stored]) -> Result<Vec<Translated>, String> {
    let has_regions = |stored: &Stored| !stored.is_linked && stored.text.contains(region::NAME);
    if !stored.iter().any(has_regions) {
        return Ok(Vec::new());
    }
    // Of several copies of an object, the linker takes one that nothing overrides.
    let mut stored: Vec<&Stored> = stored.iter().collect();
    stored.sort_by_key(|stored| (stored.is_linked, stored.overridden.len()));
    let mut seen = FxHashSet::default();
    let mut units = Vec::new();
    let mut by_options: IndexMap<Vec<String>, Vec<Region>> = IndexMap::new();
    for stored in stored.into_iter().filter(|it| seen.insert(&it.text)) {
        let module = unit::read("the device code in an object", stored.text.clone())?;
        let mut unit = Unit::new(module);
        unit.overridden = stored.overridden.clone();
        if !stored.is_linked {
            for region in Region::all_in(&unit, units.len()) {
                by_options.entry(unit.options()).or_default().push(region);
            }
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
    let mut warnings = Vec::new();
    let is_checked = check::is_among(&options);
    let compiled = compile_regions(
        regions,
        &Units(units),
        false,
        is_checked,
        &types,
        &mut warnings,
    )?;
    let mut ir = units[0].ir.clone();
    let root = units[0].module;
    ir.clear_block(ir.body(root));
    let mut calls = Calls::new(&ir, root);
    let mut declared = FxHashSet::default();
    let mut globals = |b: &mut Builder, unit: usize, symbol: &str| {
        foreign_global(b, root, &units[unit], unit, symbol, &mut declared)
    };
    if let Some(outlined) = &compiled.outlined {
        let embedded = outlined.embed(&mut ir, root, &mut calls, &mut globals);
        embedded.map_err(|error| error.render(&outlined.source))?;
    }
    for region in regions.iter().filter(|region| region.may_stay_on_host) {
        let is_compiled = compiled
            .declined
            .iter()
            .all(|it| it.symbol != region.symbol);
        let test = region::test_symbol(&region.symbol);
        calls.define_constant_function(&mut ir, &test, is_compiled.into());
        if !is_compiled {
            // The host's code names it, but never calls it.
            calls.define_constant_function(&mut ir, &region::launcher_symbol(&region.symbol), 0);
        }
    }
    let without_places = PrintOptions {
        debug_info: false,
        ..GENERIC
    };
    Ok(Translated {
        host: print(&ir, root, &without_places),
        warnings,
        kernels: compiled.outlined,
        options,
    })
}

/// What has become of some regions.
struct Compiled<'a> {
    outlined: Option<Outlined>,
    /// The regions that wait for routines of other files.
    deferred: Vec<&'a Region>,
    /// The `do concurrent` loops that stay on the host.
    declined: Vec<&'a Region>,
    /// The loops that the host's threads can share, by the symbol of their region.
    loops: Vec<(String, Vec<ParallelLoop>)>,
}

fn compile_regions<'a>(
    regions: &'a [Region],
    units: &Units,
    may_defer: bool,
    is_checked: bool,
    types: &Types,
    warnings: &mut Vec<String>,
) -> Result<Compiled<'a>, String> {
    let sources = &mut Sources::default();
    let mut translated = Vec::new();
    let mut deferred = Vec::new();
    let mut refused = Vec::new();
    for region in regions {
        match device::translate(region, units, types, sources, is_checked) {
            Ok(module) => translated.push((region, module)),
            Err(Refusal::LacksRoutine(_)) if may_defer => deferred.push(region),
            Err(Refusal::LacksRoutine(error) | Refusal::Unsupported(error)) => {
                refused.push((region, error))
            }
        }
    }
    if let Some((_, error)) = refused.iter().find(|(region, _)| !region.may_stay_on_host) {
        return Err(error.render(&sources.joined()));
    }
    let outline = |translated: &[(&Region, Module)]| {
        let mut kernels = Kernels::default();
        for (region, module) in translated {
            kernels.add(region, units, module);
        }
        kernels.outline(sources, is_checked)
    };
    // The passes take all the regions at once, so only a run for each tells which of them they
    // refuse.
    let outlined = outline(&translated).or_else(|_| {
        translated.retain(
            |one @ (region, _)| match outline(std::slice::from_ref(one)) {
                Err(error) if region.may_stay_on_host => {
                    refused.push((*region, error));
                    false
                }
                _ => true,
            },
        );
        outline(&translated)
    });
    let outlined = outlined.map_err(|error| error.render(&sources.joined()))?;
    for (region, error) in &refused {
        let ir = &units.get(region.unit).ir;
        let site = fir::site(ir, ir.loc(region.construct));
        warnings.push(stays_on_host(&site, &sources.site(error.loc), error));
    }
    let loops = match &outlined {
        Some(outlined) => outlined.parallel_loops(sources),
        None => Vec::new(),
    };
    Ok(Compiled {
        loops,
        outlined,
        deferred,
        declined: refused.into_iter().map(|(region, _)| region).collect(),
    })
}

/// `cause` is the site of the error.
fn stays_on_host(site: &str, cause: &str, error: &Diagnostic) -> String {
    let mut warning = format!("{site}: warning: this `do concurrent` runs on the host: ");
    warning += &error.message;
    if cause != site {
        warning += &format!(" ({cause})");
    }
    warning
}

/// Makes a region of each compute construct, and gives the constructs by their regions' symbols.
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
        let loc = ir.loc(construct);
        if fir::is_in_compute_construct(ir, construct) {
            return Err(Diagnostic::new(loc, "device code can't launch kernels"));
        }
        let procedure = ir
            .ancestors(construct)
            .find_map(|outer| ir.symbol_name(outer))
            .map_or("", source_name);
        let line = origin(ir, loc).map_or(0, |origin| origin.line);
        let name = format!("{procedure}_{line}");
        let symbol = format!("{prefix}_{}", offloads.len());
        let launch = match region::outline(ir, construct, &symbol, &name, types, calls) {
            Err(error) if concurrent::is_construct(ir, construct) => {
                let site = fir::site(ir, loc);
                warnings.push(stays_on_host(&site, &site, &error));
                None
            }
            launch => Some(launch?),
        };
        let offload = Offload {
            construct,
            launch,
            test: None,
            loops: Vec::new(),
        };
        offloads.insert(symbol, offload);
    }
    Ok(offloads)
}

fn render_from_fir(ir: &Ir, error: &Diagnostic) -> String {
    let mut sources = Sources::default();
    sources.relocate(ir, error).render(&sources.joined())
}

fn address_of(b: &mut Builder, symbol: &str, ty: Type) -> Value {
    let address = build::address_of(b, symbol, fir::reference_to(ty));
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
    let original = unit.symbol(symbol).expect("the translation found it");
    let global = Global::of(unit, symbol).expect("the translation found it");
    if global.is_internal && !global.is_constant {
        let name = source_name(symbol);
        let message =
            format!("`{name}` is private to its file, so a region in another can't reach it");
        return Err(Diagnostic::new(b.loc, message));
    }
    let name = if global.is_internal {
        format!("{symbol}.{number}")
    } else {
        symbol.to_owned()
    };
    let ty = unit.ir.get(original, "type").unwrap_or(Type::I8);
    if declared.insert(name.clone()) {
        let op = if global.is_internal {
            b.import(&unit.ir, original)
        } else {
            let declaration = NewOp::new(fir::GLOBAL).attr("type", Attr::Type(ty));
            b.create(declaration.regions(1), Loc::UNKNOWN)
        };
        b.set_attr(op, "sym_name", Attr::string(&name));
        b.set_attr(op, "symref", Attr::symbol(&[&name]));
        let end = Position::End(b.body(module));
        b.place(op, end);
    }
    Ok(address_of(b, &name, ty))
}
