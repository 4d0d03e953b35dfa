//! Leaves a subscript to the compiler's proof or to a test at the launch, where its range allows.

use gangplank_abi::Expr;
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::vector;
use gangplank_frontend::{Ir, Values};

use super::{End, Limits, Protector, Site};
use crate::analysis::ranges::Range;
use crate::analysis::ranges::linear::{add, is_at_most, is_natural, offset, sub, wrapped};
use crate::bounds::launch::Witness;

impl Protector {
    /// Says whether the launch now sees to all subscripts of the access. Views and vectors are not
    /// tried.
    pub(super) fn settle(&mut self, ir: &mut Ir, site: &mut Site) -> bool {
        let access = Access(site.op);
        let memref = access.memref(ir);
        let is_vector = matches!(ir.kind(site.op), vector::LOAD | vector::STORE);
        if is_vector || site.ranges.argument_number(ir, memref).is_none() {
            return false;
        }
        for (dimension, index) in Values::from(access.indices(ir)).into_iter().enumerate() {
            let limits = self.limits(ir, site, memref, dimension);
            let range = site.ranges.of(ir, index);
            if !self.leave_to_launch(&range, &limits, site, dimension) {
                return false;
            }
        }
        true
    }

    /// Says whether `range` is proved to fit, or a test at launch will now see to that.
    pub(super) fn leave_to_launch(
        &mut self,
        range: &Range,
        limits: &Limits,
        site: &Site,
        dimension: usize,
    ) -> bool {
        let path = &site.path;
        let (Some(low), Some(high), End::AtLaunch(end)) = (&range.low, &range.high, &limits.end)
        else {
            return false;
        };
        let last = offset(end, -1);
        // An unproved end has an index, a margin to its limit, and whether it is `high`.
        let mut unproved = Vec::new();
        if !is_at_most(&limits.first, low) {
            unproved.push((low, sub(low, &limits.first), false));
        }
        if !is_at_most(high, &last) {
            unproved.push((high, sub(&last, high), true));
        }
        if !range.may_wrap {
            unproved.retain(|(_, margin, _)| !self.tests.ensures(&path.applies, margin));
        }
        if path.is_sure && range.tight_in.is_some() {
            let witness = |index: &Expr, is_greatest, may_wrap| Witness {
                applies: path.applies.clone(),
                limits: [limits.origin.clone(), limits.first.clone(), end.clone()],
                index: index.clone(),
                is_greatest,
                may_wrap,
                subject: site.subject(dimension),
            };
            for (index, margin, is_greatest) in &unproved {
                self.tests
                    .require(witness(index, *is_greatest, range.may_wrap));
                if !range.may_wrap {
                    self.tests.note_ensured(&path.applies, margin);
                }
            }
            // A range that wraps all the way round may have both its ends in bounds.
            if range.may_wrap && !unproved.is_empty() {
                let unwrapped = add(&wrapped(low.clone(), 32), &sub(high, low));
                self.tests.require(witness(&unwrapped, true, false));
            }
            return true;
        }
        let margins = unproved.iter().map(|(_, margin, _)| margin);
        let margins: Vec<&Expr> = margins.chain(&range.assumes).collect();
        // A guard that always fails would only cost the other accesses theirs.
        let is_negative = |value: &Expr| is_natural(&sub(&Expr::Const(-1), value));
        let is_hopeless = is_negative(low)
            || matches!(&limits.size, Some(size) if is_at_most(size, high))
            || margins.iter().copied().any(is_negative);
        if !margins.is_empty() && (is_hopeless || !self.options.may_assume) {
            return false;
        }
        for margin in margins {
            self.tests.assume(&path.applies, margin);
        }
        true
    }
}
