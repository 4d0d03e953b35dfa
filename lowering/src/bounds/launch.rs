//! What is left for the runtime to test, once for each launch.
//!
//! A *check* that fails is an error in the program. A *guard* that fails only selects the version
//! that tests its subscripts on the device.

use gangplank_abi::{Expr, Interval};
use gangplank_frontend::Attr;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::analysis::ranges::linear::{offset, split_constant, wrapped};

/// An index that the program is sure to use wherever the launch `applies`.
pub(super) struct Witness {
    pub applies: Expr,
    /// The index that the source gives to the first element; the first valid index; and the one
    /// past the last.
    pub limits: [Expr; 3],
    pub index: Expr,
    /// Whether it is the greatest that its access uses, or else the least.
    pub is_greatest: bool,
    pub may_wrap: bool,
    /// What [`fault`](gangplank_frontend::dialects::gangplank::subscript_fault) reads.
    pub subject: Attr,
}

/// What witnesses that differ only by a constant share: where they apply, their limits, the rest of
/// the index, which end of a range they are, and whether they wrap.
type Family = (Expr, [Expr; 3], Expr, bool, bool);

/// Of subscripts that differ by a constant, as those of a stencil do, only the outermost are kept.
#[derive(Default)]
pub(super) struct LaunchTests {
    /// The witness that reaches furthest out in each family, and how far.
    witnesses: IndexMap<Family, (i64, Witness), FxBuildHasher>,
    /// The margins, which must not be negative, by where they apply. Each is a sum without a
    /// constant, and the least constant that is added to it.
    margins: Margins,
    /// Those that the witnesses keep from being negative.
    ensured: Margins,
}

#[derive(Default)]
struct Margins(IndexMap<Expr, IndexMap<Expr, i64, FxBuildHasher>, FxBuildHasher>);

impl Margins {
    fn add(&mut self, applies: &Expr, margin: &Expr) {
        let (rest, constant) = split_constant(margin);
        let margins = self.0.entry(applies.clone()).or_default();
        let least = margins.entry(rest).or_insert(constant);
        *least = constant.min(*least);
    }
}

impl LaunchTests {
    /// Has the launch fail if `witness` is out of bounds.
    pub fn require(&mut self, witness: Witness) {
        let (rest, mut reach) = split_constant(&witness.index);
        if !witness.is_greatest {
            reach = reach.saturating_neg();
        }
        let applies = witness.applies.clone();
        let family = (
            applies,
            witness.limits.clone(),
            rest,
            witness.is_greatest,
            witness.may_wrap,
        );
        let earlier = self.witnesses.get(&family);
        if earlier.is_none_or(|(earlier, _)| reach > *earlier) {
            self.witnesses.insert(family, (reach, witness));
        }
    }

    /// Has the guard fail at launches where `applies` holds and `margin` is negative.
    pub fn assume(&mut self, applies: &Expr, margin: &Expr) {
        self.margins.add(applies, margin);
    }

    /// Notes that a witness has the launch fail where `applies` holds and `margin` is negative.
    pub fn note_ensured(&mut self, applies: &Expr, margin: &Expr) {
        self.ensured.add(applies, margin);
    }

    /// Whether the checks so far leave no launch where `applies` holds and `margin` is negative.
    pub fn ensures(&self, applies: &Expr, margin: &Expr) -> bool {
        let (rest, constant) = split_constant(margin);
        let ensured_where = |applies| self.ensured.0.get(applies)?.get(&rest);
        [applies, &Expr::Const(1)]
            .into_iter()
            .filter_map(ensured_where)
            .any(|&least| least <= constant)
    }

    pub fn guard(&self) -> Option<Expr> {
        // `within` fails on an overflow, where a comparison would go by the low bits.
        let naturals = Interval::new(0, i64::MAX);
        let holds = |(rest, &constant)| offset(rest, constant).within(naturals);
        let mut groups = Vec::new();
        for (applies, margins) in &self.margins.0 {
            let all = Expr::all(&margins.iter().map(holds).collect::<Vec<_>>());
            groups.push(match applies {
                Expr::Const(1) => all,
                _ => Expr::select(applies.clone(), all, Expr::Const(1)),
            });
        }
        (!groups.is_empty()).then(|| Expr::all(&groups))
    }

    /// The value of `gangplank.checks`.
    pub fn checks(self) -> Option<Attr> {
        let mut seen = IndexSet::with_hasher(FxBuildHasher);
        let mut checks = Vec::new();
        for (_, mut witness) in self.witnesses.into_values() {
            if witness.may_wrap {
                witness.index = wrapped(witness.index, 32);
            }
            let [origin, first, end] = witness.limits;
            let values = [witness.applies, witness.index, origin, first, end];
            if seen.insert(values.clone()) {
                checks.push(describe(witness.subject, values));
            }
        }
        (!checks.is_empty()).then(|| Attr::Array(checks.into()))
    }
}

/// Pairs the subject of a message with the numbers that the runtime works out for it.
pub(super) fn describe<const N: usize>(subject: Attr, values: [Expr; N]) -> Attr {
    let values = Attr::Array(values.map(|value| Attr::Expr(value.into())).into());
    Attr::Dictionary([("subject", subject), ("values", values)].into())
}
