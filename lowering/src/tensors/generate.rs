//! The two ops that most others become, `gangplank.generate` and `gangplank.reshape`, and the
//! builders that the passes of this stage share.

use gangplank_frontend::dialects::{gangplank, memref, scf, tensor};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Traits, Type, Value, Values};

use super::is_on_device;
use crate::analysis::device_code::ORIGIN;

/// A tensor with no more elements than this is bookkeeping, such as a shape or a counter.
const SMALL: usize = 8;

/// Tensors whose elements are a function of their position. The body's arguments are that position,
/// and it reads other tensors with `tensor.extract`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Generate(pub(super) Op);

impl Generate {
    pub(super) fn of(ir: &Ir, op: Op) -> Option<Self> {
        (ir.kind(op) == gangplank::GENERATE).then_some(Self(op))
    }

    pub(super) fn defining(ir: &Ir, value: Value) -> Option<Self> {
        Self::of(ir, ir.defining_op(value)?)
    }

    pub(super) fn all_inside(ir: &Ir, op: Op) -> Vec<Self> {
        let ops = ir.collect(op, |inner| ir.kind(inner) == gangplank::GENERATE);
        ops.into_iter().map(Self).collect()
    }

    /// `origin` is the op that it stands for. `elements` gets the position, and gives one element
    /// of each tensor.
    pub(super) fn create(
        b: &mut Builder,
        origin: Op,
        sizes: &[Value],
        types: &[Type],
        elements: impl FnOnce(&mut Builder, &[Value]) -> Values,
    ) -> Self {
        let new = NewOp::new(gangplank::GENERATE)
            .operands(sizes)
            .attr("origin", Attr::string(self::origin(b, origin)));
        let op = b.insert(new.results(types).regions(1));
        let (body, position) = b.open_region(op, 0, &vec![Type::INDEX; sizes.len()]);
        let mut b = b.at_end(body);
        let elements = elements(&mut b, &position);
        b.statement(gangplank::YIELD, &elements);
        Self(op)
    }

    /// [`create`](Self::create) for one tensor.
    pub(super) fn tensor(
        b: &mut Builder,
        origin: Op,
        sizes: &[Value],
        ty: Type,
        element: impl FnOnce(&mut Builder, &[Value]) -> Value,
    ) -> Value {
        let generate = Self::create(b, origin, sizes, &[ty], |b, position| {
            Values::from_elem(element(b, position), 1)
        });
        b.result(generate.0)
    }

    pub(super) fn sizes(self, ir: &Ir) -> &[Value] {
        ir.operands(self.0)
    }

    /// The body's arguments, one for each dimension.
    pub(super) fn position(self, ir: &Ir) -> &[Value] {
        ir.arguments(ir.body(self.0))
    }

    /// The arguments of the dimensions that may have more than one element.
    pub(super) fn varying(self, ir: &Ir) -> Values {
        let dimensions = self.position(ir).iter().zip(self.sizes(ir));
        let varying = dimensions.filter(|&(_, &size)| !is_one(ir, size));
        varying.map(|(&index, _)| index).collect()
    }

    /// The tensors that it reads, each as its [`root`].
    pub(super) fn sources(self, ir: &Ir) -> Vec<Value> {
        let mut sources = ir.captures(self.0);
        sources.retain(|&value| ir.ty(value).shape().is_some() && !is_vector(ir, value));
        let mut roots: Vec<Value> = sources.into_iter().map(|it| root(ir, it)).collect();
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    pub(super) fn has_loops(self, ir: &Ir) -> bool {
        ir.any_inside(self.0, |op| ir.has(op, Traits::LOOP))
    }

    /// Whether all its elements are one value that it doesn't have to compute.
    pub(super) fn is_fill(self, ir: &Ir) -> bool {
        let is_trivial = |op| ir.has(op, Traits::CONSTANT) || ir.has(op, Traits::TERMINATOR);
        ir.children(self.0).all(is_trivial)
            && self.position(ir).iter().all(|&index| !ir.is_used(index))
    }

    /// Whether it makes a few integers from a few others, which is too little for a launch.
    pub(super) fn is_bookkeeping(self, ir: &Ir) -> bool {
        let is_small = |value| ir.ty(value).static_len().is_some_and(|len| len <= SMALL);
        let mut results = ir.results(self.0);
        results.all(|it| is_small(it) && ir.ty(it).element().is_int_or_index())
            && !self.has_loops(ir)
            && self.sources(ir).into_iter().all(is_small)
    }
}

/// The name of the op of the source that `op` is, or stands for.
pub(super) fn origin(ir: &Ir, op: Op) -> &str {
    let attr = Generate::of(ir, op).map_or(ORIGIN, |_| "origin");
    let stated = ir.attr(op, attr).and_then(Attr::as_str);
    stated.unwrap_or_else(|| ir.name(op))
}

/// Has remarks call a parallel loop of host code by the name of the op that it does the work of.
pub(super) fn name_after(ir: &mut Ir, parallel: scf::Parallel, op: Op) {
    if !is_on_device(ir, parallel.0) {
        let name = Attr::string(origin(ir, op));
        ir.set_attr(parallel.0, ORIGIN, name);
    }
}

fn is_vector(ir: &Ir, value: Value) -> bool {
    ir.ty(value).as_vector().is_some()
}

pub(super) fn is_one(ir: &Ir, size: Value) -> bool {
    ir.constant_int(size) == Some(1)
}

/// The product of `sizes`, if they are all constants.
pub(super) fn static_product(ir: &Ir, sizes: impl IntoIterator<Item = Value>) -> Option<i64> {
    let mut sizes = sizes.into_iter();
    sizes.try_fold(1i64, |product, size| {
        product.checked_mul(ir.constant_int(size)?)
    })
}

/// The tensor behind any reshapes and casts, which has the same elements in the same order.
pub(super) fn root(ir: &Ir, mut tensor: Value) -> Value {
    while let Some(op) = ir.defining_op(tensor)
        && matches!(ir.kind(op), gangplank::RESHAPE | tensor::CAST)
    {
        tensor = ir.operand(op, 0);
    }
    tensor
}

/// The size of one dimension of a tensor or a memref.
pub(super) fn size(b: &mut Builder, shaped: Value, dimension: usize) -> Value {
    let ty = b.ty(shaped);
    if let Some(size) = ty.shape().and_then(|shape| shape[dimension]) {
        return b.index(size);
    }
    let kind = if ty.is_tensor() {
        tensor::DIM
    } else {
        memref::DIM
    };
    let dimension = b.index(dimension as i64);
    b.op(kind, &[shaped, dimension], Type::INDEX)
}

/// The size of a dimension, from the type of `tensor` or from the op that made it.
pub(super) fn known_size(b: &mut Builder, tensor: Value, dimension: usize) -> Option<Value> {
    let shape = b.ty(tensor).shape();
    if let Some(shape) = &shape
        && let Some(size) = *shape.get(dimension)?
    {
        return Some(b.index(size));
    }
    let op = b.defining_op(tensor)?;
    match b.kind(op) {
        gangplank::GENERATE | gangplank::RESHAPE => Some(b.operand_group(op, "sizes")[dimension]),
        tensor::EMPTY => {
            let before = shape?[..dimension].iter().filter(|it| it.is_none()).count();
            Some(b.operand(op, before))
        }
        tensor::CAST => known_size(b, b.operand(op, 0), dimension),
        tensor::INSERT | tensor::INSERT_SLICE => {
            known_size(b, b.named_operand(op, "dest"), dimension)
        }
        _ => None,
    }
}

pub(super) fn sizes(b: &mut Builder, shaped: Value) -> Values {
    let rank = b.ty(shaped).shape().expect("it is ranked").len();
    (0..rank).map(|at| size(b, shaped, at)).collect()
}

/// The sizes of `ty`, with one of `dynamic` for each `?`.
pub(super) fn fill_in_sizes(b: &mut Builder, ty: Type, dynamic: &[Value]) -> Values {
    let mut dynamic = dynamic.iter().copied();
    let size = |size| match size {
        Some(size) => b.index(size),
        None => dynamic.next().expect("the verifier counts them"),
    };
    ty.shape()
        .expect("it is ranked")
        .into_iter()
        .map(size)
        .collect()
}

/// Those of `sizes` that `ty` leaves dynamic.
pub(super) fn dynamic_sizes(ty: Type, sizes: &[Value]) -> Values {
    let pairs = ty.shape().expect("it is ranked").into_iter().zip(sizes);
    let dynamic = pairs.filter(|(stated, _)| stated.is_none());
    dynamic.map(|(_, &size)| size).collect()
}

/// One element of a tensor or a memref.
pub(super) fn read(b: &mut Builder, shaped: Value, subscripts: &[Value]) -> Value {
    let ty = b.ty(shaped);
    if ty.is_memref() {
        return b.load(shaped, subscripts);
    }
    let operands = [&[shaped], subscripts].concat();
    b.op(tensor::EXTRACT, &operands, ty.element())
}

pub(super) fn reshape(b: &mut Builder, source: Value, sizes: &[Value], ty: Type) -> Value {
    b.op(gangplank::RESHAPE, &[&[source], sizes].concat(), ty)
}

/// The offsets, sizes and strides of an op that extracts or inserts a slice.
pub(super) struct Slice {
    pub(super) offsets: Values,
    pub(super) sizes: Values,
    pub(super) strides: Values,
}

impl Slice {
    pub(super) fn of(b: &mut Builder, op: Op) -> Self {
        Self {
            offsets: b.mixed_list(op, "static_offsets", "offsets"),
            sizes: b.mixed_list(op, "static_sizes", "sizes"),
            strides: b.mixed_list(op, "static_strides", "strides"),
        }
    }

    /// Where a position in the slice is in the whole.
    pub(super) fn subscripts(&self, b: &mut Builder, position: &[Value]) -> Values {
        let subscript = |(at, &index): (usize, &Value)| {
            let steps = b.mul(index, self.strides[at]);
            b.add(steps, self.offsets[at])
        };
        position.iter().enumerate().map(subscript).collect()
    }
}

/// An `scf.parallel` from 0 to each of `sizes`, whose body is empty, and the position in it. A size
/// of 1 gets no induction variable, unless the loop would have none.
pub(super) fn open_parallel(
    b: &mut Builder,
    sizes: &[Value],
    initial: &[Value],
) -> (scf::Parallel, Values) {
    let zero = b.index(0);
    let one = b.index(1);
    let varying = sizes.iter().filter(|&&size| !is_one(b, size));
    let mut bounds: Vec<_> = varying.map(|&size| [zero, size, one]).collect();
    if bounds.is_empty() {
        bounds.push([zero, one, one]);
    }
    let parallel = scf::Parallel::create(b, &bounds, initial);
    let mut variables = parallel.induction_variables(b).into_iter();
    let index = |&size: &Value| {
        if is_one(b, size) {
            zero
        } else {
            variables.next().expect("it has one")
        }
    };
    (parallel, sizes.iter().map(index).collect())
}

/// Runs `body` at each position within `sizes`, in parallel, as the work of `op`.
pub(super) fn for_all(
    b: &mut Builder,
    op: Op,
    sizes: &[Value],
    body: impl FnOnce(&mut Builder, &[Value]),
) {
    let (parallel, position) = open_parallel(b, sizes, &[]);
    name_after(b, parallel, op);
    let block = b.body(parallel.0);
    let mut b = b.at_end(block);
    body(&mut b, &position);
    b.statement(scf::REDUCE, &[]);
}

/// The body of a nest of loops. It gets the position and the carried values, and gives their next
/// ones.
type Step<'a> = &'a mut dyn FnMut(&mut Builder, &[Value], &[Value]) -> Values;

/// Runs `step` at each position within `sizes`, in row-major order.
pub(super) fn for_each(b: &mut Builder, sizes: &[Value], initial: &[Value], step: Step) -> Values {
    nest(b, sizes, &[], initial, step)
}

fn nest(
    b: &mut Builder,
    sizes: &[Value],
    outer: &[Value],
    carried: &[Value],
    step: Step,
) -> Values {
    let Some(&size) = sizes.get(outer.len()) else {
        return step(b, outer, carried);
    };
    let zero = b.index(0);
    if is_one(b, size) {
        return nest(b, sizes, &[outer, &[zero]].concat(), carried, step);
    }
    let one = b.index(1);
    b.for_loop([zero, size, one], carried, |b, index, carried| {
        nest(b, sizes, &[outer, &[index]].concat(), carried, step)
    })
}

/// An `scf.reduce`. `combine` gets the number of a term, and two values.
pub(super) fn end_with_reduction(
    b: &mut Builder,
    terms: &[Value],
    combine: impl Fn(&mut Builder, usize, &[Value]) -> Value,
) {
    let reduce = b.insert(NewOp::new(scf::REDUCE).operands(terms).regions(terms.len()));
    for (at, &term) in terms.iter().enumerate() {
        let ty = b.ty(term);
        let (block, pair) = b.open_region(reduce, at, &[ty, ty]);
        let mut b = b.at_end(block);
        let both = combine(&mut b, at, &pair);
        b.statement(scf::REDUCE_RETURN, &[both]);
    }
}
