//! Tells a caller how the outermost loops were planned, so that a version of them for the host's
//! threads needs no analysis of its own. A function asks for that by having the attribute [`LIST`].

use gangplank_frontend::{Attr, Ir, Loc, Op, Type};

use crate::transforms::combiner::Combiner;

/// On a function: an array with the place of each loop that no parallel one surrounds, and its
/// verdict if it has one.
pub const LIST: &str = "gangplank.verdicts";

/// A loop is parallel, given only copies of the variables with these names.
pub type Verdict = Vec<(String, Role)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Private,
    /// A private scalar that gets the value of the last iteration.
    LastPrivate,
    Reduced(Combiner),
}

impl Role {
    fn all() -> impl Iterator<Item = Self> {
        let reduced = Combiner::ALL.iter().copied().map(Self::Reduced);
        [Self::Private, Self::LastPrivate]
            .into_iter()
            .chain(reduced)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::LastPrivate => "lastprivate",
            Self::Reduced(combiner) => combiner.op().name(),
        }
    }
}

/// The function around `op`, if that asks for verdicts.
pub(super) fn asker(ir: &Ir, op: Op) -> Option<Op> {
    ir.ancestors(op)
        .find(|&outer| ir.attr(outer, LIST).is_some())
}

pub(super) fn record(ir: &mut Ir, function: Op, loc: Loc, verdict: Option<Verdict>) {
    let item = |(name, role): (String, Role)| [Attr::string(&name), Attr::string(role.name())];
    let items = verdict.map_or(Attr::Unit, |all| {
        Attr::Array(all.into_iter().flat_map(item).collect())
    });
    let entry = Attr::Array([Attr::int(loc.0.into(), Type::I64), items].into());
    let all = entries(ir, function)
        .iter()
        .cloned()
        .chain([entry])
        .collect();
    ir.set_attr(function, LIST, Attr::Array(all));
}

fn entries(ir: &Ir, function: Op) -> &[Attr] {
    let list = ir.attr(function, LIST).and_then(Attr::as_array);
    list.unwrap_or_default()
}

/// The loops that have a verdict. One place may stand for several loops, or for several versions
/// of one, which must then all have the same.
pub fn read(ir: &Ir, function: Op) -> Vec<(Loc, Verdict)> {
    let entries = entries(ir, function);
    let item = |pair: &[Attr]| {
        let role = Role::all().find(|role| Some(role.name()) == pair[1].as_str())?;
        Some((pair[0].as_str()?.to_owned(), role))
    };
    let verdict = |entry: &Attr| {
        let [place, items] = entry.as_array()? else {
            return None;
        };
        let is_here = |other: &&Attr| other.as_array().and_then(<[_]>::first) == Some(place);
        if entries.iter().filter(is_here).any(|other| other != entry) {
            return None;
        }
        let items = items.as_array()?.chunks(2).map(item);
        Some((Loc(place.as_int()? as u32), items.collect::<Option<_>>()?))
    };
    entries.iter().filter_map(verdict).collect()
}
