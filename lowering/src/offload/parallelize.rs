//! `parallelize-loops`: offloads the sequential loop nests of host code, as far as their iterations
//! are proved to be independent, and if that is likely to be faster.
//!
//! ```mlir
//! affine.for %r = 0 to 1000 {
//!   affine.for %c = 0 to 1000 {
//!     %v = affine.load %x[%r, %c] : memref<1000x1000xf32>
//!     %old = affine.load %sums[%c] : memref<1000xf32>
//!     %new = arith.addf %old, %v : f32
//!     affine.store %new, %sums[%c] : memref<1000xf32>
//! ```
//!
//! Each thread takes a column, and adds its rows in their order:
//!
//! ```mlir
//! %overlap = gangplank.overlap %x, %sums ...
//! scf.if ...
//!   acc.compute_region ...
//!     scf.parallel (%c) = ...
//!       scf.for %r = ...
//! } else {
//!   affine.for ...                          // as it was, for arguments that overlap
//! ```
//!
//! This is *automatic parallelization*. It is tried on a copy of each nest, in these steps:
//!
//! | Step | What it does |
//! |---|---|
//! | [`trial`] | Copies the nest, and brings it to plain `scf` |
//! | [`scalars`] | Turns temporaries and accumulators in memory into values |
//! | [`restructure`] | Makes loops parallel, with [`fission`] and interchange where those help |
//! | [`reductions`] | Makes parallel the loops that fold values in any order |
//! | [`shape`] | Merges nested parallel loops, and cuts long sequential ones into strips |
//! | [`regions`] | Divides the result into host loops and compute regions |
//! | [`cost`] | Estimates whether it gains |
//!
//! What only a run can tell, such as sizes and [overlap](aliasing), becomes the condition of an
//! `scf.if` that chooses between the copy and the original.

mod aliasing;
mod cost;
mod fission;
mod reductions;
mod regions;
mod report;
mod restructure;
mod scalars;
mod shape;
mod trial;
mod trips;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{affine, func, memref, scf};
use gangplank_frontend::ir::{Effects, SymbolTable};
use gangplank_frontend::{Ir, Op, Result, Traits, Value};

use self::cost::Cost;
use self::report::{Reason, Report};
use self::trial::Trial;
use super::is_parallel;
use super::residence::Residence;
use crate::analysis::device_code::offloads;
use crate::pass::PassOption;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass {
    options: &[PassOption {
        name: "always",
        default: "false",
        help: "Offload what is parallel even if that gains nothing",
    }],
    ..Pass::new(
        "parallelize-loops",
        "Offloads the sequential loops of host code that are proved to be parallel",
        Anchor::Module,
        run,
    )
};

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    // The host program of a module that has offloads is final.
    if !offloads(ir, module).is_empty() {
        return Ok(());
    }
    let mut parallelizer = Parallelizer {
        residence: Residence::of(ir, module),
        symbols: SymbolTable::default(),
        ignores_cost: context.flag("always"),
        remarks: &mut context.remarks,
    };
    // Nests that call functions go first, while the loops of those are still plain.
    let mut nests = parallelizer.nests_in(ir, module);
    nests.sort_by_cached_key(|&nest| !has_calls(ir, nest));
    for nest in nests {
        parallelizer.visit(ir, nest);
    }
    Ok(())
}

/// Why a nest is not offloaded as a whole.
enum Refusal {
    /// The loops inside it may still be, each by itself.
    Outermost(Reason),
    /// Nor are those, since the data would go back and forth between them and the rest.
    Whole(Reason),
}

struct Parallelizer<'a> {
    residence: Residence,
    symbols: SymbolTable,
    ignores_cost: bool,
    remarks: &'a mut Vec<Remark>,
}

impl Parallelizer<'_> {
    fn nests_in(&self, ir: &Ir, op: Op) -> Vec<Op> {
        self.residence
            .host_ops(ir, op, |op| ir.has(op, Traits::LOOP))
    }

    fn setting(&self, ir: &Ir, nest: Op) -> Setting {
        let mut captures = ir.captures(nest).into_iter();
        let has_resident_data = captures.any(|value| self.residence.is_resident(ir, value));
        Setting {
            ignores_cost: self.ignores_cost,
            has_resident_data,
            interrupts_device: has_resident_data && self.residence.is_between_launches(ir, nest),
        }
    }

    fn visit(&mut self, ir: &mut Ir, nest: Op) {
        match self.offload(ir, nest) {
            Ok(()) => {}
            Err(Refusal::Outermost(reason)) => {
                self.remarks.push(report::stays(ir, nest, &reason));
                for inner in self.nests_in(ir, nest) {
                    self.visit(ir, inner);
                }
            }
            Err(Refusal::Whole(reason)) => {
                self.remarks.push(report::stays(ir, nest, &reason));
                let reason = Reason::at("it is part of the loop", ir.loc(nest));
                for inner in ir.collect(nest, |op| ir.has(op, Traits::LOOP)) {
                    self.remarks.push(report::stays(ir, inner, &reason));
                }
            }
        }
    }

    fn offload(&mut self, ir: &mut Ir, nest: Op) -> Result<(), Refusal> {
        if let Some(reason) = self.residence.kept_on_host(ir, nest) {
            return Err(Refusal::Outermost(Reason::new(reason)));
        }
        trial::admit(ir, nest, &mut self.symbols).map_err(Refusal::Outermost)?;
        let setting = self.setting(ir, nest);
        let trial = Trial::start(ir, nest);
        match rewrite(ir, trial, &setting, &mut self.symbols) {
            Ok((condition, report)) => {
                self.remarks.extend(report.remarks(ir, nest, condition));
                self.residence.note_offloaded(ir, nest);
                trial.commit(ir, condition);
                Ok(())
            }
            Err(refusal) => {
                trial.abandon(ir);
                Err(refusal)
            }
        }
    }
}

/// What a nest and its surroundings are like in the program.
struct Setting {
    /// Whatever is parallel is to be offloaded.
    ignores_cost: bool,
    /// It touches data that device code writes.
    has_resident_data: bool,
    /// It does so between two launches.
    interrupts_device: bool,
}

/// Makes device code of the trial's copy, and gives the condition under which that should run.
fn rewrite(
    ir: &mut Ir,
    trial: Trial,
    setting: &Setting,
    symbols: &mut SymbolTable,
) -> Result<(Value, Report), Refusal> {
    let Trial { original, body, .. } = trial;
    trial.normalize(ir, symbols).map_err(Refusal::Outermost)?;
    // The device would run such a nest in any case, only in more launches.
    let launches = ir.any_inside(body, |op| is_parallel(ir, op));
    let must_gain = !launches && !setting.ignores_cost;
    // What is inside these is offloaded, or tried, in any case.
    let is_all_or_nothing = launches || has_calls(ir, original);
    let refuse = |reason| {
        if is_all_or_nothing {
            Refusal::Outermost(reason)
        } else {
            Refusal::Whole(reason)
        }
    };
    if ir.kind(original) != affine::FOR
        && must_gain
        && !setting.interrupts_device
        && only_fills(ir, body)
    {
        return Err(refuse(Reason::new(
            "it is an `scf.for` that only fills memory",
        )));
    }

    let promoted = scalars::promote(ir, trial);
    let mut report = Report::default();
    restructure::run(ir, body, &mut report);
    reductions::run(ir, body, &mut report);
    report.note_roles(ir, body);
    let is_one_thread = !ir.any_inside(body, |op| is_parallel(ir, op));
    let wants_one_thread =
        setting.interrupts_device || setting.has_resident_data && promoted.has_accumulator;
    if is_one_thread && !(wants_one_thread && only_folds(ir, body))
        || is_all_or_nothing && regions::has_host_loops(ir, body)
    {
        return Err(refuse(report.reason_for(ir.loc(original))));
    }

    shape::run(ir, trial);
    regions::form(ir, body).map_err(refuse)?;
    let cost = Cost::of(ir, trial).map_err(refuse)?;
    let mut conditions = vec![
        (promoted.fit, "a subscript is out of bounds"),
        (aliasing::are_apart(ir, trial), "its memrefs overlap"),
    ];
    if must_gain {
        conditions.push((
            cost.is_large(ir, trial, setting.interrupts_device),
            "it is too small to gain from the device",
        ));
    }
    if must_gain && !is_one_thread {
        conditions.push((
            cost.gains(ir, trial),
            "too little of it is parallel to gain from the device",
        ));
    }
    conditions.push((cost.fits(ir, trial), "one thread would run too much of it"));
    if let Some((_, reason)) = conditions
        .iter()
        .find(|it| ir.constant_int(it.0) == Some(0))
    {
        return Err(refuse(Reason::new(reason)));
    }
    let condition = trial.host(ir).all(conditions.into_iter().map(|it| it.0));
    Ok((condition, report))
}

fn has_calls(ir: &Ir, op: Op) -> bool {
    ir.any_inside(op, |inner| ir.kind(inner) == func::CALL)
}

/// Whether the nest sets up data from nothing, as programs do once before their real work.
fn only_fills(ir: &Ir, body: Op) -> bool {
    !ir.any_inside(body, |op| {
        ir.kind(op) == memref::LOAD || ir.has(op, Traits::LOOP) && ir.results(op).len() != 0
    })
}

/// Whether the loops give values and write nothing, as a sum does.
fn only_folds(ir: &Ir, body: Op) -> bool {
    let mut loops = ir.children(body).filter(|&op| ir.kind(op) == scf::FOR);
    loops.all(|op| !ir.effects(op).contains(Effects::WRITES))
}
