//! What is left for the runtime to test, once for each launch.

use gangplank_abi::{BinaryOp, Expr, Interval};
use gangplank_frontend::Attr;
use indexmap::{IndexMap, IndexSet};

use super::linear::{Linear, offset, wrapped};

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
/// the index, and which end of a range they are.
type Family = (Expr, [Expr; 3], Expr, bool);

/// Of subscripts that differ by a constant, as those of a stencil do, only the outermost are kept.
#[derive(Default)]
pub(super) struct LaunchTests {
    witnesses: IndexMap<Family, (i64, Witness)>,
    /// By where they apply: what must not be negative, as a sum without a constant and the least
    /// one to add to it.
    margins: IndexMap<Expr, IndexMap<Expr, i64>>,
}

impl LaunchTests {
    pub fn require(&mut self, witness: Witness) {
        let (rest, constant) = Linear::of(&witness.index).split();
        let key = (
            witness.applies.clone(),
            witness.limits.clone(),
            rest,
            witness.is_greatest,
        );
        let reach = if witness.is_greatest {
            constant
        } else {
            constant.saturating_neg()
        };
        if self
            .witnesses
            .get(&key)
            .is_none_or(|(earlier, _)| reach > *earlier)
        {
            self.witnesses.insert(key, (reach, witness));
        }
    }

    /// Has the guard fail at launches where `applies` holds and `margin` is negative.
    pub fn assume(&mut self, applies: &Expr, margin: &Expr) {
        let (rest, constant) = Linear::of(margin).split();
        let least = self
            .margins
            .entry(applies.clone())
            .or_default()
            .entry(rest)
            .or_insert(constant);
        *least = constant.min(*least);
    }

    pub fn guard(&self) -> Option<Expr> {
        // `within` fails on an overflow, where a comparison would go by the low bits.
        let holds = |(rest, &constant): (&Expr, &i64)| {
            offset(rest, constant).within(Interval::new(0, i64::MAX))
        };
        let group = |(applies, margins): (&Expr, &IndexMap<Expr, i64>)| {
            let all = Expr::all(&margins.iter().map(holds).collect::<Vec<_>>());
            if *applies == Expr::Const(1) {
                all
            } else {
                Expr::select(applies.clone(), all, Expr::Const(1))
            }
        };
        (!self.margins.is_empty())
            .then(|| Expr::all(&self.margins.iter().map(group).collect::<Vec<_>>()))
    }

    /// The value of `gangplank.checks`.
    pub fn checks(self) -> Option<Attr> {
        let mut seen = IndexSet::new();
        let mut checks = Vec::new();
        for (
            _,
            Witness {
                applies,
                limits: [origin, first, end],
                index,
                may_wrap,
                subject,
                ..
            },
        ) in self.witnesses.into_values()
        {
            let index = if may_wrap { wrapped(index, 32) } else { index };
            let values = [applies, index, origin, first, end];
            if seen.insert(values.clone()) {
                let values = values
                    .into_iter()
                    .map(|value| Attr::Expr(value.into()))
                    .collect();
                checks.push(Attr::Dictionary(
                    [("subject", subject), ("values", Attr::Array(values))].into(),
                ));
            }
        }
        (!checks.is_empty()).then(|| Attr::Array(checks.into()))
    }
}

pub(super) fn both(earlier: &Expr, condition: Expr) -> Expr {
    match (earlier, &condition) {
        (_, Expr::Const(1)) => earlier.clone(),
        (Expr::Const(1), _) => condition,
        // The second may divide by something that the first tests.
        _ => Expr::select(earlier.clone(), condition, Expr::Const(0)),
    }
}

pub(super) fn less(a: Expr, b: Expr) -> Expr {
    Expr::binary(BinaryOp::Lt, a, b)
}
