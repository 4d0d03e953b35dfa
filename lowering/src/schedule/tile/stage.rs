//! *Staging*: the threads of a block copy what an inner loop reads into workgroup memory, a *strip*
//! of its steps at a time, and then take those steps from there.
//!
//! That pays in two kinds of nest. In a *product*, such as one of matrices or a convolution over
//! channels, a whole line of iterations reads the same elements. In a nest of *rows*, such as a
//! matrix times a vector, each iteration reads along a row of its own, and the copy turns that into
//! neighbouring threads reading neighbouring addresses.
//!
//! ```text
//! copy strip 0 to workgroup memory;  barrier
//! for each strip {
//!   ahead = load the next strip                  // these loads overlap the arithmetic below
//!   for each step of the strip { update the thread's tile of results from workgroup memory }
//!   barrier;  store ahead to workgroup memory;  barrier
//! }
//! ```
//!
//! Each result still takes its steps in the program's order. [`contraction`] finds what to copy,
//! and [`tier`] the sizes of tile and block. A [`plan`] deals out the iterations. [`emit`] writes
//! the code, and [`copy`] the part of it that copies.

mod contraction;
mod copy;
mod emit;
mod plan;
mod tier;

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Ir, Value, Values};

use self::contraction::Contraction;
use self::plan::Plan;
use self::tier::Tier;
use super::merge::{self, Widening};
use super::shape::Preferences;
use super::summary::AccessSummary;
use crate::schedule::loops::has_loops;
use crate::schedule::nest::{Nest, SHORT_ROWS};
use crate::transforms::cse;

/// Shorter rows would leave most of a strip empty.
const SHORTEST_ROW: i64 = 32;

/// Takes the launches for which staging pays off `nest`, and gives the versions for them.
pub(super) fn stage(ir: &mut Ir, nest: &mut Nest, preferences: &Preferences) -> Vec<Nest> {
    let has_short_rows = ir.attr(nest.parallel.0, SHORT_ROWS).is_some();
    if has_short_rows || !nest.is_free(ir) || !has_loops(ir, nest.parallel.0) {
        return Vec::new();
    }
    let Some(summary) = AccessSummary::of(ir, *nest, preferences.target) else {
        return Vec::new();
    };
    let Some(contraction) = Contraction::of(ir, *nest, &summary, preferences.target) else {
        return Vec::new();
    };
    let when_long = when_long_enough(ir, *nest, &contraction);
    let mut versions = Vec::new();
    for is_wide in [true, false] {
        if is_wide && !contraction.has_wide_reads() {
            continue;
        }
        for (tier, when_suited) in tier::choose(ir, *nest, &contraction, preferences, is_wide) {
            let when_wanted = nest.host(ir).and(when_long, when_suited);
            if !nest.only_if(ir, when_wanted).can_run(ir) {
                continue;
            }
            let widening = is_wide.then(|| Widening::by_runs(preferences.target));
            if let Some((staged, when_right)) = version(ir, *nest, &contraction, tier, widening) {
                let when = nest.host(ir).and(when_wanted, when_right);
                versions.push(staged.only_if(ir, when));
                *nest = nest.unless(ir, when);
                // That leaves only the products without steps.
                if contraction.is_product() && !is_wide && ir.constant_int(when_right) == Some(1) {
                    ir.set_attr(nest.parallel.0, gangplank::FALLBACK, Attr::Unit);
                }
            }
        }
    }
    versions
}

fn when_long_enough(ir: &mut Ir, nest: Nest, contraction: &Contraction) -> Value {
    // The first strip is loaded without asking.
    let fewest = if contraction.is_product() {
        1
    } else {
        SHORTEST_ROW
    };
    let mut conditions = Values::new();
    for reduction in &contraction.reductions {
        let steps = reduction.space(ir, nest, 1).count;
        conditions.push(nest.host(ir).cmpi_int(IntPredicate::Sge, steps, fewest));
    }
    nest.host(ir).all(conditions)
}

/// A staged copy of `nest`, and the condition that it is right. `None` if it was to have wide
/// accesses and can't.
fn version(
    ir: &mut Ir,
    nest: Nest,
    contraction: &Contraction,
    tier: Tier,
    widening: Option<Widening>,
) -> Option<(Nest, Value)> {
    let plan = Plan::new(ir, nest, contraction, tier, widening.is_some());
    let when_whole = plan.when_whole(ir);
    let staged = nest.with_loop(plan.emit(ir));
    let threads = Attr::i32_array(tier.threads);
    ir.set_attr(staged.parallel.0, gangplank::THREADS, threads);
    // Merging compares subscripts by the values that they are made of.
    cse::run_on(ir, staged.parallel.0);
    let assumed = match widening {
        Some(_) => merge::merge(ir, staged, widening),
        None => merge::Assumptions::default(),
    };
    if widening.is_some() && assumed.aligned.is_empty() {
        staged.erase(ir);
        return None;
    }
    let when_merged = assumed.finish(ir, staged);
    Some((staged, nest.host(ir).and(when_whole, when_merged)))
}
