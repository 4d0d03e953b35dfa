//! The form that the clauses of both dialects are read into, and the data ops that are made from
//! it.

use gangplank_abi::DataActions;
use gangplank_frontend::dialects::{acc, arith, gangplank, omp};
use gangplank_frontend::{Attr, Builder, Ir, Loc, NewOp, Op, OpKind, Result, Type, Value, Values};

use crate::directives::operands::bound;

/// A `gangplank.data_clause` that is yet to be made.
#[derive(Clone)]
pub(super) struct Clause {
    pub variable: Value,
    pub bounds: Values,
    pub actions: DataActions,
    pub name: Option<Attr>,
    pub loc: Loc,
}

/// Data that stays on the device for as long as a region runs.
pub(super) struct Hold {
    pub clause: Clause,
    pub on_exit: DataActions,
}

/// Whether it is a memref of memrefs.
pub(super) fn holds_pointers(ty: Type) -> bool {
    ty.is_memref() && ty.element().is_memref()
}

/// The names that a dialect gives to the parts of its bounds.
struct BoundsOp {
    kind: OpKind,
    lower: &'static str,
    upper: &'static str,
    in_bytes: &'static str,
}

const BOUNDS_OPS: [BoundsOp; 2] = [
    BoundsOp {
        kind: acc::BOUNDS,
        lower: "lowerbound",
        upper: "upperbound",
        in_bytes: "strideInBytes",
    },
    BoundsOp {
        kind: omp::MAP_BOUNDS,
        lower: "lower_bound",
        upper: "upper_bound",
        in_bytes: "stride_in_bytes",
    },
];

impl Clause {
    /// A clause for all of `variable`.
    pub fn whole(variable: Value, actions: DataActions, name: Option<Attr>, loc: Loc) -> Self {
        Self {
            variable,
            bounds: Values::new(),
            actions,
            name,
            loc,
        }
    }

    /// Takes the name, the location and the bounds from `source`, an acc data op or an
    /// `omp.map.info`. Only the section of an update `may_step` over elements.
    pub fn read(
        b: &mut Builder,
        source: Op,
        variable: Value,
        actions: DataActions,
        may_step: bool,
    ) -> Result<Self> {
        let ty = b.ty(variable);
        if !ty.is_memref() {
            let error = b.op_error(source, format_args!("can't map a `{ty}`"));
            return Err(error.with_help("a data clause takes a memref"));
        }
        let given = Values::from(b.operand_group(source, "bounds"));
        let rank = ty.as_memref().map_or(0, |ty| ty.rank());
        if given.len() > rank {
            let message = format!("has more bounds than a `{ty}` has dimensions");
            return Err(b.op_error(source, message));
        }
        let name = b.attr(source, "name").cloned();
        let mut clause = Self::whole(variable, actions, name, Ir::loc(b, source));
        // They start at the innermost dimension. Any other stride only repeats what the variable's
        // type says.
        for (number, &dimension) in given.iter().enumerate().rev() {
            let has_step =
                may_step && number == 0 && ty.as_memref().is_some_and(|ty| ty.layout.is_none());
            let Some(bounds) = read_bounds(b, dimension, has_step) else {
                return Err(b.op_error(source, "needs its bounds straight from a bounds op"));
            };
            clause.bounds.extend(bounds);
        }
        Ok(clause)
    }

    pub fn emit(&self, b: &mut Builder) -> Value {
        let new = NewOp::new(gangplank::DATA_CLAUSE)
            .operands(&[self.variable])
            .operands(&self.bounds);
        let new = new
            .attr("actions", self.actions)
            .attrs(self.name.clone().map(|name| ("name", name)).as_slice());
        let new = new.result(b.ty(self.variable));
        let position = b.position;
        Builder::new(b, position, self.loc).value(new)
    }
}

/// The first index, the extent and the step.
fn read_bounds(b: &mut Builder, bounds: Value, has_step: bool) -> Option<[Value; 3]> {
    let (op, names) = BOUNDS_OPS
        .iter()
        .find_map(|names| Some((b.defined_by(bounds, names.kind)?, names)))?;
    let has_step = has_step && b.get(op, names.in_bytes) != Some(true);
    let first = bound(b, op, names.lower).unwrap_or_else(|| b.index(0));
    let one = b.index(1);
    let mut step = one;
    if has_step && let Some(stride) = bound(b, op, "stride") {
        step = b.binary(arith::MAXSI, stride, one);
    }
    let extent = match bound(b, op, names.upper) {
        Some(last) => {
            let distance = b.sub(last, first);
            let steps = b.binary(arith::FLOORDIVSI, distance, step);
            b.add(steps, one)
        }
        None => bound(b, op, "extent")?,
    };
    Some([first, extent, step])
}

/// Makes a data op of this kind, unless there are no clauses, and gives their values.
pub(super) fn emit(
    b: &mut Builder,
    kind: OpKind,
    clauses: &[Clause],
    condition: Option<Value>,
) -> Values {
    let values: Values = clauses.iter().map(|clause| clause.emit(b)).collect();
    let act = |b: &mut Builder| {
        b.statement(kind, &values);
    };
    match condition {
        _ if values.is_empty() => {}
        Some(condition) => b.when(condition, act),
        None => act(b),
    }
    values
}

/// Enters just before `op` and leaves just after it. Gives the clauses of the entry.
pub(super) fn surround(ir: &mut Ir, op: Op, holds: &[Hold], condition: Option<Value>) -> Values {
    let entries: Vec<Clause> = holds.iter().map(|hold| hold.clause.clone()).collect();
    let mut exits = entries.clone();
    for (exit, hold) in exits.iter_mut().zip(holds) {
        exit.actions = hold.on_exit;
    }
    let after = ir.after(op);
    let mut b = Builder::before(ir, op);
    emit(&mut b.at(after), gangplank::DATA_EXIT, &exits, condition);
    emit(&mut b, gangplank::DATA_ENTER, &entries, condition)
}

/// The clause's variable on the device, or on the host where the condition is false.
pub(super) fn view(b: &mut Builder, clause: Value, condition: Option<Value>) -> Value {
    let on_device = |b: &mut Builder| b.unary(gangplank::DEVICE_VIEW, clause);
    let Some(condition) = condition else {
        return on_device(b);
    };
    let host = b.operand(b.defining_op(clause).expect("a clause is an op"), 0);
    let ty = b.ty(clause);
    b.if_value(condition, ty, on_device, |_| host)
}
