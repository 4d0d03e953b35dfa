//! Goes through the accesses of one function, and finds the cheapest way to keep each subscript in
//! bounds.

mod at_launch;

use gangplank_abi::{BinaryOp, Expr, Input};
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{acc, arith, gangplank, memref, scf};
use gangplank_frontend::{Attr, Builder, Ir, Loc, Mapping, NewOp, Op, Type, Value, Values};

use super::launch::LaunchTests;
use super::relevance;
use crate::analysis::flow::{counts_unsigned, induction_bounds};
use crate::analysis::ranges::SymbolicRanges;
use crate::analysis::ranges::linear::{mul, size};

/// The most nodes in the condition under which a test applies.
const MAX_CONDITION: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Options {
    /// Whether an argument may be an array of which the device has only a section.
    pub has_sections: bool,
    pub scope: Scope,
    /// Whether there is another version for the launches at which a guard fails.
    pub may_assume: bool,
}

/// What is being protected, and so which tests there may be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    /// Tests at the launch, and on the device.
    Offload,
    /// Only checks at the launch. The accesses for which those suffice are marked as settled.
    KernelAtLaunch,
    /// Only guards, and tests on the device.
    Kernel,
}

/// The path condition: what decides whether some code runs.
#[derive(Clone)]
struct Path {
    /// The code doesn't run unless this holds.
    applies: Expr,
    /// Whether it then does run, for every value of the induction variables around it.
    is_sure: bool,
}

impl Path {
    fn unsure(&self) -> Self {
        let applies = self.applies.clone();
        Self {
            applies,
            is_sure: false,
        }
    }

    /// The path under one more condition, which is `None` if the launch doesn't decide it.
    fn under(&self, condition: Option<Expr>) -> Self {
        let applies = match (&self.applies, condition) {
            (_, None) => return self.unsure(),
            (earlier, Some(Expr::Const(1))) => earlier.clone(),
            (Expr::Const(1), Some(condition)) => condition,
            // The later condition may divide by something that the earlier one tests.
            (earlier, Some(condition)) => Expr::select(earlier.clone(), condition, Expr::Const(0)),
        };
        if size(&applies) > MAX_CONDITION {
            return self.unsure();
        }
        Self { applies, ..*self }
    }
}

/// The valid indices of one dimension.
struct Limits {
    first: Expr,
    end: End,
    /// The index that the source gives to element 0.
    origin: Expr,
    size: Option<Expr>,
}

/// The index past the last valid one, by where it is known.
enum End {
    AtLaunch(Expr),
    OnDevice(Value),
}

/// One access, while its subscripts are looked at.
struct Site<'a> {
    op: Op,
    /// Where the text names the memref whose limits are being looked at: in the access, or in a
    /// view that it uses.
    loc: Loc,
    path: Path,
    ranges: &'a mut SymbolicRanges,
    /// The values that conditions must have for the access to matter.
    conditions: Vec<(Value, bool)>,
    /// The value of `gangplank.array`, which describes a Fortran array.
    array: Option<Attr>,
}

impl Site<'_> {
    fn subject(&self, dimension: usize) -> Attr {
        gangplank::subscript_subject(self.array.as_ref(), dimension, self.loc)
    }
}

struct Protector {
    function: Op,
    options: Options,
    tests: LaunchTests,
}

/// Puts a `gangplank.in_bounds` on each subscript that only the device can test, and gives the
/// tests for the rest.
pub(super) fn protect(ir: &mut Ir, function: Op, options: Options) -> LaunchTests {
    let tests = LaunchTests::default();
    let mut protector = Protector {
        function,
        options,
        tests,
    };
    let path = Path {
        applies: Expr::Const(1),
        is_sure: options.scope != Scope::Kernel,
    };
    let mut ranges = SymbolicRanges::new(ir, function);
    protector.ops(ir, ir.children(function).collect(), &path, &mut ranges);
    protector.tests
}

impl Protector {
    fn ops(&mut self, ir: &mut Ir, ops: Vec<Op>, path: &Path, ranges: &mut SymbolicRanges) {
        if path.applies == Expr::Const(0) {
            return;
        }
        for op in ops {
            if let Some(access) = Access::of_any(ir, op) {
                self.access(ir, access, path, ranges);
            }
            if ir.kind(op) == scf::IF {
                self.branches(ir, scf::If(op), path, ranges);
            } else if ir.regions(op).len() != 0 {
                let path = path_inside(ir, op, path, ranges);
                self.ops(ir, ir.children(op).collect(), &path, ranges);
            }
        }
    }

    fn branches(&mut self, ir: &mut Ir, op: scf::If, path: &Path, ranges: &mut SymbolicRanges) {
        let condition = op.condition(ir);
        let blocks = [op.then_block(ir)].into_iter().chain(op.else_block(ir));
        for (block, holds) in blocks.zip([true, false]) {
            let ops = ir.ops(block).collect();
            if let Some(test) = ranges.test(ir, condition, holds) {
                self.ops(ir, ops, &path.under(Some(test)), ranges);
            } else {
                let mut narrowed = ranges.given(ir, &[(condition, holds)]);
                self.ops(ir, ops, &path.unsure(), &mut narrowed);
            }
        }
    }

    fn access(&mut self, ir: &mut Ir, access: Access, path: &Path, ranges: &mut SymbolicRanges) {
        let op = access.0;
        let memref = access.memref(ir);
        let attr_of = |value, name| ir.attr(ir.defining_op(value)?, name);
        if attr_of(ir.view_root(memref), gangplank::COMPILER_MADE).is_some()
            || ir.attr(op, gangplank::SETTLED).is_some()
        {
            return;
        }
        // An atomic takes a view of its one element, and then the view names the array.
        let array = ir.attr(op, gangplank::ARRAY);
        let array = array.or(attr_of(memref, gangplank::ARRAY)).cloned();
        let conditions = match (&array, ir.kind(op)) {
            (Some(_), memref::LOAD) => relevance::conditions_of(ir, op),
            _ => Vec::new(),
        };
        let mut narrowed = (!conditions.is_empty()).then(|| ranges.given(ir, &conditions));
        let mut path = path.clone();
        for &(condition, holds) in &conditions {
            path = path.under(ranges.test(ir, condition, holds));
        }
        let mut site = Site {
            op,
            loc: ir.loc(op),
            path,
            ranges: narrowed.as_mut().unwrap_or(ranges),
            conditions,
            array,
        };
        if self.options.scope != Scope::KernelAtLaunch {
            let indices = access.indices(ir).into();
            self.element(ir, &mut site, memref, indices);
        } else if self.settle(ir, &mut site) {
            ir.set_attr(op, gangplank::SETTLED, Attr::Unit);
        }
    }

    /// Protects the subscripts of an element of `memref`. A view may reach outside its source, so
    /// the element's subscripts in the source are protected next.
    fn element(&mut self, ir: &mut Ir, site: &mut Site, mut memref: Value, mut indices: Values) {
        let op = site.op;
        let lanes = match ir.ty(memref).element().as_vector() {
            Some(_) => None,
            None => Access::lanes(ir, op),
        };
        loop {
            let given = indices.clone();
            for (dimension, index) in indices.iter_mut().enumerate() {
                let limits = self.limits(ir, site, memref, dimension);
                *index = self.subscript(ir, site, *index, &limits, dimension);
                if let Some(lanes) = lanes
                    && dimension + 1 == given.len()
                {
                    let last = Builder::before(ir, op).binary_int(arith::ADDI, *index, lanes - 1);
                    let checked = self.subscript(ir, site, last, &limits, dimension);
                    if checked != last {
                        let mut b = Builder::before(ir, op);
                        let first = b.binary_int(arith::SUBI, checked, lanes - 1);
                        *index = b.binary_int(arith::MAXSI, first, 0);
                    }
                }
            }
            if indices != given {
                Access(op).set_place(ir, memref, &indices);
            }
            let Some(view) = ir.defining_op(memref) else {
                return;
            };
            memref = match (ir.kind(view), ir.operands(view)) {
                (memref::CAST, &[source]) if ir.ty(source).as_memref().is_some() => source,
                (memref::SUBVIEW, &[source, ..]) if lanes.is_none() => {
                    site.loc = ir.loc(view);
                    indices = in_source(&mut Builder::before(ir, op), view, &indices);
                    source
                }
                (memref::REINTERPRET_CAST, &[source, ..]) if indices.is_empty() => {
                    self.element_by_offset(ir, site, view, source);
                    return;
                }
                _ => return,
            };
        }
    }

    /// Protects an element that `view` names by its place in all of the dense array `source`, as
    /// Fortran's sequence association does.
    fn element_by_offset(
        &mut self,
        ir: &mut Ir,
        site: &mut Site,
        view: Op,
        source: Value,
    ) -> Option<()> {
        let [place] = ir.operand_group(view, "offsets").try_into().ok()?;
        let ty = ir.ty(source).as_memref()?;
        if ty.layout.is_some() || site.array.is_none() {
            return None;
        }
        let limits_of = |dimension| self.limits(ir, site, source, dimension);
        let all: Vec<Limits> = (0..ty.rank()).map(limits_of).collect();
        let (outermost, inner) = all.split_first()?;
        let End::AtLaunch(end) = &outermost.end else {
            return None;
        };
        let mut row = Expr::Const(1);
        for limits in inner {
            row = mul(&row, limits.size.as_ref()?);
        }
        let limits = Limits {
            first: mul(&outermost.first, &row),
            end: End::AtLaunch(mul(end, &row)),
            origin: Expr::Const(1),
            size: None,
        };
        let checked = self.subscript(ir, site, place, &limits, ty.rank() - 1);
        if checked != place {
            let own = Builder::before(ir, site.op).copy(view, &mut Mapping::default());
            ir.set_operand_group(own, "offsets", &[checked]);
            Access(site.op).set_place(ir, ir.result(own), &[]);
        }
        Some(())
    }

    fn limits(&self, ir: &mut Ir, site: &mut Site, memref: Value, dimension: usize) -> Limits {
        let fixed = ir.ty(memref).shape().and_then(|shape| shape[dimension]);
        let origin_in = |array: &Attr| {
            array
                .field("origins")?
                .as_dense_array()?
                .get(dimension)
                .copied()
        };
        let origin = Expr::Const(site.array.as_ref().and_then(origin_in).unwrap_or(0));
        let whole = |end, size| Limits {
            first: Expr::Const(0),
            end,
            origin,
            size,
        };
        let argument = site.ranges.argument_number(ir, memref);
        let axis = dimension as u32;
        let size = match (fixed, argument) {
            (Some(size), _) => Expr::Const(size),
            (None, Some(number)) => Input::Size(number, axis).into(),
            (None, None) => {
                let size = dynamic_size(&mut Builder::before(ir, site.op), memref, dimension);
                match site.ranges.point(ir, size) {
                    Some(size) => size,
                    None => return whole(End::OnDevice(size), None),
                }
            }
        };
        match argument {
            Some(number) if self.options.has_sections => Limits {
                first: Input::FirstValid(number, axis).into(),
                end: End::AtLaunch(Input::EndValid(number, axis).into()),
                origin: Input::Origin(number, axis).into(),
                size: Some(size),
            },
            _ => whole(End::AtLaunch(size.clone()), Some(size)),
        }
    }

    /// Gives what the access is to use for `index`.
    fn subscript(
        &mut self,
        ir: &mut Ir,
        site: &mut Site,
        mut index: Value,
        limits: &Limits,
        dimension: usize,
    ) -> Value {
        if let Some(check) = ir.defined_by(index, gangplank::IN_BOUNDS)
            && let Some(checked_end) = site.ranges.point(ir, ir.named_operand(check, "end"))
            && matches!(&limits.end, End::AtLaunch(end) if *end == checked_end)
        {
            return index;
        }
        let range = site.ranges.of(ir, index);
        if self.leave_to_launch(&range, limits, site, dimension) {
            return index;
        }
        let mut b = Builder::before(ir, site.op);
        let first = self.value_of(&mut b, &limits.first);
        let origin = self.value_of(&mut b, &limits.origin);
        let end = match &limits.end {
            End::AtLaunch(end) => self.value_of(&mut b, end),
            End::OnDevice(end) => *end,
        };
        // Where the access doesn't matter, it takes the first element, which passes the test.
        for &(condition, holds) in &site.conditions {
            let [then, otherwise] = if holds {
                [index, first]
            } else {
                [first, index]
            };
            index = b.select(condition, then, otherwise);
        }
        let check = NewOp::new(gangplank::IN_BOUNDS).operands(&[index, first, end, origin]);
        b.value(
            check
                .attr("subject", site.subject(dimension))
                .result(Type::INDEX),
        )
    }

    fn value_of(&self, b: &mut Builder, limit: &Expr) -> Value {
        let start = b.start(b.body(self.function));
        match limit {
            Expr::Const(value) => b.index(*value),
            _ => b.at(start).launch_parameter(limit.clone(), Type::INDEX),
        }
    }
}

/// The path to the regions of `op`. The body of a counted loop runs if the loop has an iteration.
fn path_inside(ir: &Ir, op: Op, path: &Path, ranges: &mut SymbolicRanges) -> Path {
    match ir.kind(op) {
        acc::COMPUTE_REGION | gangplank::REPLICATE | memref::ALLOCA_SCOPE => path.clone(),
        scf::FOR | scf::PARALLEL if !counts_unsigned(ir, op) => {
            let mut path = path.clone();
            for [lower, upper, _] in induction_bounds(ir, op) {
                let ends = ranges.point(ir, lower).zip(ranges.point(ir, upper));
                path =
                    path.under(ends.map(|(lower, upper)| Expr::binary(BinaryOp::Lt, lower, upper)));
            }
            path
        }
        _ => path.unsure(),
    }
}

/// The subscripts that an element of `subview` has in its source.
fn in_source(b: &mut Builder, subview: Op, indices: &[Value]) -> Values {
    let mut place = b.mixed_list(subview, "static_offsets", "offsets");
    let steps = b.mixed_list(subview, "static_strides", "strides");
    for (&index, dimension) in indices.iter().zip(memref::kept_dimensions(b, subview)) {
        let distance = b.mul(index, steps[dimension]);
        place[dimension] = b.add(place[dimension], distance);
    }
    place
}

fn dynamic_size(b: &mut Builder, memref: Value, dimension: usize) -> Value {
    let shape = b.ty(memref).shape().expect("an accessed memref is ranked");
    let earlier = shape[..dimension]
        .iter()
        .filter(|size| size.is_none())
        .count();
    match b.defining_op(memref).map(|op| (op, b.kind(op))) {
        Some((op, memref::ALLOC | memref::ALLOCA)) => b.operand_group(op, "dynamicSizes")[earlier],
        Some((op, memref::SUBVIEW)) => b.operand_group(op, "sizes")[earlier],
        _ => {
            let dimension = b.index(dimension as i64);
            b.op(memref::DIM, &[memref, dimension], Type::INDEX)
        }
    }
}
