//! Goes through the accesses of one function, and finds the cheapest way to keep each subscript in
//! bounds.

use gangplank_abi::{Expr, Input};
use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{acc, arith, gangplank, memref, scf, vector};
use gangplank_frontend::{Attr, Builder, Ir, Loc, NewOp, Op, Type, Value, Values};

use super::launch::{LaunchTests, Witness, both, less};
use super::linear::{is_at_most, is_natural, mul, offset, size, sub};
use super::ranges::{Range, Ranges, argument_number, loop_bounds, negation};
use super::relevance;

/// The nodes in the condition under which a test applies.
const MAX_CONDITION: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Options {
    /// Whether an argument may be an array of which the device has only a section.
    pub has_sections: bool,
    /// Whether the runtime can refuse the launch, as it can an offload's.
    pub may_refuse: bool,
    /// Whether there is another version for the launches at which a guard fails.
    pub may_assume: bool,
}

/// What decides whether some code runs.
#[derive(Clone)]
struct Path {
    /// It doesn't unless this holds.
    applies: Expr,
    /// Whether it then does, for every value of the counters around it.
    is_sure: bool,
}

impl Path {
    fn unsure(&self) -> Self {
        Self {
            is_sure: false,
            ..self.clone()
        }
    }

    fn under(&self, condition: Option<Expr>) -> Self {
        let applies = condition.map(|condition| both(&self.applies, condition));
        applies
            .filter(|it| size(it) <= MAX_CONDITION)
            .map_or_else(|| self.unsure(), |applies| Self { applies, ..*self })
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
    ranges: &'a mut Ranges,
    /// What must hold for it to matter.
    conditions: Vec<(Value, bool)>,
    /// The value of `gangplank.array`.
    array: Option<Attr>,
}

struct Protector {
    function: Op,
    options: Options,
    tests: LaunchTests,
}

/// Puts a `gangplank.in_bounds` on each subscript that only the device can test, and gives the
/// tests for the rest.
pub(super) fn protect(ir: &mut Ir, function: Op, options: Options) -> LaunchTests {
    let mut protector = Protector {
        function,
        options,
        tests: LaunchTests::default(),
    };
    let path = Path {
        applies: Expr::Const(1),
        is_sure: options.may_refuse,
    };
    protector.ops(
        ir,
        ir.children(function).collect(),
        &path,
        &mut Ranges::new(ir, function),
    );
    protector.tests
}

/// The position of the memref among the operands of an access. Its subscripts follow it.
pub(super) fn memref_position(ir: &Ir, op: Op) -> Option<usize> {
    let is_access = matches!(
        ir.kind(op),
        memref::LOAD
            | memref::STORE
            | memref::ATOMIC_RMW
            | memref::GENERIC_ATOMIC_RMW
            | gangplank::COMPARE_EXCHANGE
            | vector::LOAD
            | vector::STORE
    );
    is_access.then(|| {
        ir.operands(op)
            .iter()
            .position(|&operand| ir.ty(operand).as_memref().is_some())
    })?
}

impl Protector {
    fn ops(&mut self, ir: &mut Ir, ops: Vec<Op>, path: &Path, ranges: &mut Ranges) {
        for op in ops
            .into_iter()
            .take_while(|_| path.applies != Expr::Const(0))
        {
            if let Some(at) = memref_position(ir, op) {
                self.access(ir, op, at, path, ranges);
            }
            if ir.regions(op).len() != 0 {
                self.regions(ir, op, path, ranges);
            }
        }
    }

    fn regions(&mut self, ir: &mut Ir, op: Op, path: &Path, ranges: &mut Ranges) {
        if ir.kind(op) == scf::IF {
            let condition = ir.operand(op, 0);
            let known = ranges.point(ir, ir.operand(op, 0));
            for (region, holds) in ir.regions(op).zip([true, false]) {
                let Some(ops) = ir.entry(region).map(|block| ir.ops(block).collect()) else {
                    continue;
                };
                match known.clone() {
                    Some(known) => self.ops(
                        ir,
                        ops,
                        &path.under(Some(if holds { known } else { negation(known) })),
                        ranges,
                    ),
                    None => self.ops(
                        ir,
                        ops,
                        &path.unsure(),
                        &mut ranges.given(ir, &[(condition, holds)]),
                    ),
                }
            }
            return;
        }
        let bounds = loop_bounds(ir, op);
        let always_runs = matches!(
            ir.kind(op),
            acc::COMPUTE_REGION | gangplank::REPLICATE | memref::ALLOCA_SCOPE
        );
        let mut path = if always_runs || !bounds.is_empty() {
            path.clone()
        } else {
            path.unsure()
        };
        for [lower, upper, _] in bounds {
            path = path.under(
                ranges
                    .point(ir, lower)
                    .zip(ranges.point(ir, upper))
                    .map(|(a, b)| less(a, b)),
            );
        }
        self.ops(ir, ir.children(op).collect(), &path, ranges);
    }

    fn access(&mut self, ir: &mut Ir, op: Op, at: usize, path: &Path, ranges: &mut Ranges) {
        if ir
            .defining_op(ir.view_root(ir.operand(op, at)))
            .is_some_and(|it| ir.attr(it, gangplank::TILE).is_some())
        {
            return;
        }
        // An atomic takes a view of its one element.
        let mut named = [Some(op), ir.defining_op(ir.operand(op, at))]
            .into_iter()
            .flatten();
        let array = named.find_map(|op| ir.attr(op, gangplank::ARRAY)).cloned();
        let is_fortran_load = array.is_some() && ir.kind(op) == memref::LOAD;
        let conditions = if is_fortran_load {
            relevance::conditions_of(ir, op)
        } else {
            Vec::new()
        };
        let mut path = path.clone();
        let mut narrowed = (!conditions.is_empty()).then(|| ranges.given(ir, &conditions));
        for &(condition, holds) in &conditions {
            path = path.under(
                ranges
                    .point(ir, condition)
                    .map(|known| if holds { known } else { negation(known) }),
            );
        }
        let mut site = Site {
            op,
            loc: ir.loc(op),
            path,
            ranges: narrowed.as_mut().unwrap_or(ranges),
            conditions,
            array,
        };

        let mut memref = ir.operand(op, at);
        let mut indices = Values::from(&ir.operands(op)[at + 1..]);
        let lanes =
            memref::Access::lanes(ir, op).filter(|_| ir.ty(memref).element().as_vector().is_none());
        loop {
            let given = indices.clone();
            for (dimension, index) in indices.iter_mut().enumerate() {
                let limits = self.limits(ir, &mut site, memref, dimension);
                *index = self.subscript(ir, &mut site, *index, &limits, dimension);
                if let Some(lanes) = lanes.filter(|_| dimension + 1 == given.len()) {
                    let last = Builder::before(ir, op).binary_int(arith::ADDI, *index, lanes - 1);
                    let checked = self.subscript(ir, &mut site, last, &limits, dimension);
                    if checked != last {
                        let mut b = Builder::before(ir, op);
                        let first = b.binary_int(arith::SUBI, checked, lanes - 1);
                        *index = b.binary_int(arith::MAXSI, first, 0);
                    }
                }
            }
            if indices != given {
                ir.set_operands(op, &[&ir.operands(op)[..at], &[memref], &indices].concat());
            }
            // The view may reach outside what it is a view of.
            match ir.defining_op(memref).map(|view| (view, ir.kind(view))) {
                Some((view, memref::CAST)) if ir.ty(ir.operand(view, 0)).as_memref().is_some() => {
                    memref = ir.operand(view, 0);
                }
                Some((view, memref::SUBVIEW)) if lanes.is_none() => {
                    site.loc = ir.loc(view);
                    (memref, indices) = (
                        ir.operand(view, 0),
                        in_source(&mut Builder::before(ir, op), view, &indices),
                    );
                }
                Some((view, memref::REINTERPRET_CAST)) if indices.is_empty() => {
                    return self.element_by_offset(ir, &mut site, view);
                }
                _ => return,
            }
        }
    }

    /// An element that is named by its place in all of a dense array, as Fortran's sequence
    /// association does.
    fn element_by_offset(&mut self, ir: &mut Ir, site: &mut Site, view: Op) {
        let (source, &[place]) = (ir.operand(view, 0), ir.operand_group(view, "offsets")) else {
            return;
        };
        let Some(ty) = ir
            .ty(source)
            .as_memref()
            .filter(|ty| ty.layout.is_none() && ty.rank() > 0)
        else {
            return;
        };
        if site.array.is_none() {
            return;
        }
        let all: Vec<Limits> = (0..ty.rank())
            .map(|dimension| self.limits(ir, site, source, dimension))
            .collect();
        let row = all[1..].iter().try_fold(Expr::Const(1), |row, limits| {
            Some(mul(&row, limits.size.as_ref()?))
        });
        let (
            Some(row),
            Limits {
                first,
                end: End::AtLaunch(end),
                ..
            },
        ) = (row, &all[0])
        else {
            return;
        };
        let limits = Limits {
            first: mul(first, &row),
            end: End::AtLaunch(mul(end, &row)),
            origin: Expr::Const(1),
            size: None,
        };
        let checked = self.subscript(ir, site, place, &limits, ty.rank() - 1);
        if checked != place {
            let mut b = Builder::before(ir, site.op);
            let own = b.copy(view, &mut Default::default());
            b.set_operand_group(own, "offsets", &[checked]);
            let at = memref_position(&b, site.op).expect("it is an access");
            let own = b.result(own);
            b.set_operand(site.op, at, own);
        }
    }

    fn limits(&self, ir: &mut Ir, site: &mut Site, memref: Value, dimension: usize) -> Limits {
        let fixed = ir
            .ty(memref)
            .as_memref()
            .and_then(|ty| ty.shape[dimension])
            .map(Expr::Const);
        let origins = site
            .array
            .as_ref()
            .and_then(|array| array.field("origins")?.as_dense_array());
        let origin = Expr::Const(
            origins
                .and_then(|origins| origins.get(dimension).copied())
                .unwrap_or(0),
        );
        let Some(number) = argument_number(ir, self.function, memref) else {
            let end = fixed.map(End::AtLaunch).unwrap_or_else(|| {
                let size = dynamic_size(&mut Builder::before(ir, site.op), memref, dimension);
                site.ranges
                    .point(ir, size)
                    .map_or(End::OnDevice(size), End::AtLaunch)
            });
            let size = if let End::AtLaunch(size) = &end {
                Some(size.clone())
            } else {
                None
            };
            return Limits {
                first: Expr::Const(0),
                end,
                origin,
                size,
            };
        };
        let input = |input: fn(u32, u32) -> Input| Expr::from(input(number, dimension as u32));
        let size = fixed.unwrap_or_else(|| input(Input::Size));
        if self.options.has_sections {
            let first = input(Input::FirstValid);
            let end = End::AtLaunch(input(Input::EndValid));
            Limits {
                first,
                end,
                origin: input(Input::Origin),
                size: Some(size),
            }
        } else {
            Limits {
                first: Expr::Const(0),
                end: End::AtLaunch(size.clone()),
                origin,
                size: Some(size),
            }
        }
    }

    /// Gives what the access is to use for `index`.
    fn subscript(
        &mut self,
        ir: &mut Ir,
        site: &mut Site,
        index: Value,
        limits: &Limits,
        dimension: usize,
    ) -> Value {
        let subject = gangplank::subscript_subject(site.array.as_ref(), dimension, site.loc);
        let is_checked = ir
            .defined_by(index, gangplank::IN_BOUNDS)
            .is_some_and(|check| {
                let own_end = site.ranges.point(ir, ir.named_operand(check, "end"));
                matches!(&limits.end, End::AtLaunch(end) if own_end.as_ref() == Some(end))
            });
        if is_checked
            || self
                .leave_to_launch(&site.ranges.of(ir, index), limits, &site.path, &subject)
                .is_some()
        {
            return index;
        }
        let mut b = Builder::before(ir, site.op);
        let [first, origin] =
            [&limits.first, &limits.origin].map(|limit| self.value_of(&mut b, limit));
        let end = match &limits.end {
            End::AtLaunch(end) => self.value_of(&mut b, end),
            End::OnDevice(end) => *end,
        };
        let index = site
            .conditions
            .iter()
            .fold(index, |index, &(condition, holds)| {
                if holds {
                    b.select(condition, index, first)
                } else {
                    b.select(condition, first, index)
                }
            });
        let check = NewOp::new(gangplank::IN_BOUNDS).operands(&[index, first, end, origin]);
        b.value(check.attr("subject", subject).result(Type::INDEX))
    }

    /// Succeeds if the range is proved to fit, or a test at launch will see to that.
    fn leave_to_launch(
        &mut self,
        range: &Range,
        limits: &Limits,
        path: &Path,
        subject: &Attr,
    ) -> Option<()> {
        let (low, high, End::AtLaunch(end)) =
            (range.low.as_ref()?, range.high.as_ref()?, &limits.end)
        else {
            return None;
        };
        let last = offset(end, -1);
        let open_ends = [
            (low, sub(low, &limits.first), false),
            (high, sub(&last, high), true),
        ];
        let is_proved = [is_at_most(&limits.first, low), is_at_most(high, &last)];
        let open_ends = open_ends
            .into_iter()
            .zip(is_proved)
            .filter(|(_, is_proved)| !is_proved)
            .map(|(end, _)| end);
        if path.is_sure && range.tight_in.is_some() {
            for (index, _, is_greatest) in open_ends {
                self.tests.require(Witness {
                    applies: path.applies.clone(),
                    limits: [limits.origin.clone(), limits.first.clone(), end.clone()],
                    index: index.clone(),
                    is_greatest,
                    may_wrap: range.may_wrap,
                    subject: subject.clone(),
                });
            }
            return Some(());
        }
        let margins: Vec<Expr> = open_ends
            .map(|(_, margin, _)| margin)
            .chain(range.assumes.iter().cloned())
            .collect();
        // A guard that always fails would only cost the other accesses theirs.
        let is_negative = |value: &Expr| is_natural(&sub(&Expr::Const(-1), value));
        let is_hopeless = is_negative(low)
            || limits
                .size
                .as_ref()
                .is_some_and(|size| is_at_most(size, high))
            || margins.iter().any(is_negative);
        if !margins.is_empty() && (is_hopeless || !self.options.may_assume) {
            return None;
        }
        margins
            .iter()
            .for_each(|margin| self.tests.assume(&path.applies, margin));
        Some(())
    }

    fn value_of(&self, b: &mut Builder, limit: &Expr) -> Value {
        let start = b.start(b.body(self.function));
        match limit {
            Expr::Const(value) => b.index(*value),
            _ => b.at(start).value(
                NewOp::new(gangplank::PARAMETER)
                    .attr("value", Attr::Expr(limit.clone().into()))
                    .result(Type::INDEX),
            ),
        }
    }
}

/// A list of a view's, whose constants are in an attribute and whose other entries are operands.
fn mixed(b: &mut Builder, view: Op, constants: &str, operands: &str) -> Values {
    let constants = b
        .attr(view, constants)
        .and_then(Attr::as_dense_array)
        .unwrap_or_default()
        .to_vec();
    let mut operands = Values::from(b.operand_group(view, operands)).into_iter();
    let entry = |constant| {
        if constant == DYNAMIC {
            operands.next()
        } else {
            Some(b.index(constant))
        }
    };
    constants.into_iter().filter_map(entry).collect()
}

/// For each dimension of a subview's source, whether the subview keeps it.
fn kept_dimensions(ir: &Ir, subview: Op) -> Vec<bool> {
    let shape = ir.ty(ir.result(subview)).shape().unwrap_or_default();
    let mut kept = shape.iter().peekable();
    let sizes = ir
        .attr(subview, "static_sizes")
        .and_then(Attr::as_dense_array)
        .unwrap_or_default();
    sizes
        .iter()
        .map(|&size| {
            kept.next_if(|kept| kept.unwrap_or(DYNAMIC) == size)
                .is_some()
        })
        .collect()
}

/// The subscripts that an element of `subview` has in its source.
fn in_source(b: &mut Builder, subview: Op, indices: &[Value]) -> Values {
    let mut place = mixed(b, subview, "static_offsets", "offsets");
    let steps = mixed(b, subview, "static_strides", "strides");
    let kept = kept_dimensions(b, subview)
        .into_iter()
        .enumerate()
        .filter(|(_, is_kept)| *is_kept);
    for ((dimension, _), &index) in kept.zip(indices) {
        let distance = b.mul(index, steps[dimension]);
        place[dimension] = b.add(place[dimension], distance);
    }
    place
}

fn dynamic_size(b: &mut Builder, memref: Value, dimension: usize) -> Value {
    let earlier = b.ty(memref).shape().unwrap_or_default()[..dimension]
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
