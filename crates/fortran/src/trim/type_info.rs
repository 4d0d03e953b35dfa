//! The *tables* with which flang's runtime knows a derived type: its components, their names and
//! default values, and its procedures.
//!
//! flang gives each file the tables of every type that it can see, which may be megabytes of text,
//! though few files use any. So it is first asked to leave out those of other files' types, and is
//! run again only if one of those [turns out to be needed](are_missing).

use gangplank_frontend::dialects::{arith, func};
use gangplank_frontend::{Attr, Ir, Op, Type};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::fir::{self, FirType, Types};
use crate::unit::Unit;

/// The option of flang's that leaves them out.
pub const ONLY_OWN: &str = "--skip-external-rtti-definition";
/// How the names start of the types that the tables themselves have, which have none.
const TABLE_TYPES: &str = "_QM__fortran_type_info";

/// No name in a program's source has a dot.
pub fn is_table(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == fir::GLOBAL && fir::text(ir, op, "sym_name").contains("E.")
}

/// Under [`ONLY_OWN`], flang makes a file's tables the only ones of the program. Here they go back
/// to being copies that the linker merges, as those of flang's other objects are.
pub fn make_mergeable(unit: &mut Unit) {
    let ir = &mut unit.ir;
    for op in ir.children(unit.module).collect::<Vec<_>>() {
        if is_table(ir, op) && fir::has_initial_value(ir, op) {
            ir.set_attr(op, "linkName", Attr::string("linkonce_odr"));
        }
    }
}

/// Whether the code may need a table that [`ONLY_OWN`] has left out.
pub fn are_missing(unit: &Unit) -> bool {
    let ir = &unit.ir;
    let roots = ir.children(unit.module).filter(|&op| !is_table(ir, op));
    !with_tables(unit, roots, &Types::default()).is_complete
}

pub struct Needed {
    pub ops: IndexSet<Op>,
    /// Whether the unit defines all the tables that they need.
    pub is_complete: bool,
}

/// `roots` and all that they refer to, with the tables that flang's back end will look up by name.
pub fn with_tables(unit: &Unit, roots: impl IntoIterator<Item = Op>, types: &Types) -> Needed {
    let ir = &unit.ir;
    let mut is_complete = true;
    let mut seen = FxHashSet::default();
    let ops = unit.reachable(roots, |op, found| {
        if !may_describe(ir, op) {
            return;
        }
        for ty in types_of(ir, op).filter(|&ty| seen.insert(ty)) {
            let names: Vec<_> = match types.of(ty).data().element() {
                FirType::Record(name) => vec![name.to_string()],
                FirType::Other(text) => mentioned_records(text).map(str::to_owned).collect(),
                _ => Vec::new(),
            };
            for name in names {
                is_complete &= add_tables(unit, &name, found);
            }
        }
        // Types may also lie deeper, as in the guards of a `select type`, or in the properties of an
        // op that we don't know.
        for (_, attr) in ir.attrs(op) {
            if matches!(attr, Attr::Array(_) | Attr::Dictionary(_) | Attr::Opaque(_)) {
                for name in mentioned_records(&attr.to_string()) {
                    is_complete &= add_tables(unit, name, found);
                }
            }
        }
    });
    let is_left_out = |&op: &Op| is_table(ir, op) && !fir::has_initial_value(ir, op);
    Needed {
        is_complete: is_complete && !ops.iter().any(is_left_out),
        ops,
    }
}

/// Whether `op` may make a descriptor, which points to the tables of its type.
fn may_describe(ir: &Ir, op: Op) -> bool {
    let needs_none = matches!(
        ir.kind(op),
        fir::ADDRESS_OF
            | fir::ALLOCA
            | fir::ALLOCMEM
            | fir::ARRAY_COOR
            | fir::BOX_ADDR
            | fir::BOX_DIMS
            | fir::CALL
            | fir::CONVERT
            | fir::COORDINATE_OF
            | fir::COPY
            | fir::DECLARE
            | fir::EXTRACT_VALUE
            | fir::FIELD_INDEX
            | fir::FREEMEM
            | fir::GLOBAL
            | fir::INSERT_VALUE
            | fir::LOAD
            | fir::STORE
            | fir::UNDEFINED
            | fir::ZERO_BITS
            | arith::SELECT
            | func::CALL
    ) || matches!(ir.name(op), "fir.type_info" | "fir.has_value")
        || ir.name(op).starts_with("acc.");
    !needs_none
}

fn types_of(ir: &Ir, op: Op) -> impl Iterator<Item = Type> {
    let values = ir.operands(op).iter().copied().chain(ir.results(op));
    let stated = ir.attrs(op).iter().filter_map(|(_, attr)| attr.as_type());
    values.map(|value| ir.ty(value)).chain(stated)
}

/// The names of the derived types in the text of a type.
fn mentioned_records(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.split("!fir.type<").skip(1);
    starts.filter_map(|rest| rest.split([',', '(', '{', '<', '>']).next())
}

/// Adds the main table of the type with this mangled name, and says whether it surely did.
fn add_tables(unit: &Unit, record: &str, found: &mut Vec<Op>) -> bool {
    let Some((scope, name)) = record.rsplit_once('T') else {
        return true;
    };
    if !record.starts_with("_Q") || scope == TABLE_TYPES {
        return true;
    }
    // The table of an instance with kind parameters has those in its name, in another form.
    if let Some((name, _)) = name.split_once('K') {
        let start = format!("{scope}E.dt.{name}");
        let is_instance = |&op: &Op| fir::text(&unit.ir, op, "sym_name").starts_with(&start);
        found.extend(unit.ir.children(unit.module).filter(is_instance));
        return false;
    }
    let table = unit.symbol(&format!("{scope}E.dt.{name}"));
    found.extend(table);
    table.is_some()
}
