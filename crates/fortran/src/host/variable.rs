//! Telling the runtime where a variable lies. A descriptor stands for its data, and never goes to
//! the device itself.

use std::ops::Range;

use gangplank_abi::{DataActions, entry};
use gangplank_frontend::{Builder, Diagnostic, Ir, NewOp, Op, Result, Type, Value};

use super::Host;
use super::components::descriptors_in;
use crate::fir::{self, FirType, build, clause, clauses};

/// Where a variable lies. All the values are `i64`s.
pub(super) enum Variable {
    /// The address of its descriptor.
    Described(Value),
    Plain(Contiguous),
}

pub(super) struct Contiguous {
    pub address: Value,
    element_bytes: Value,
    /// From the innermost dimension outwards.
    extents: Vec<Value>,
}

impl Contiguous {
    pub fn bytes(&self, b: &mut Builder) -> Value {
        b.product(std::iter::once(self.element_bytes).chain(self.extents.clone()))
    }
}

/// Has the code in `construct` use `new` for the variable of `entry`. Where the clause names a
/// section, flang leaves that code using the variable itself, or the address that the clause's
/// descriptor was made of.
pub(super) fn substitute(b: &mut Builder, construct: Op, entry: Op, new: Value) {
    let variable = b.named_operand(entry, "var");
    let result = b.result(entry);
    b.replace_uses_inside(result, new, construct);
    b.replace_uses_inside(variable, new, construct);
    if let Some(maker) = b.defining_op(variable)
        && let (kind @ (fir::EMBOX | fir::REBOX), &[base, ..]) = (b.kind(maker), b.operands(maker))
        && b.operand_group(maker, "slice").is_empty()
        && !b.uses_inside(base, construct).is_empty()
    {
        let ty = b.ty(base);
        let new_base = match kind {
            fir::EMBOX => b.op(fir::BOX_ADDR, &[new], ty),
            _ => fir::convert(b, new, ty),
        };
        b.replace_uses_inside(base, new_base, construct);
    }
}

/// The `fir.declare` that gives `value`, seen through data clauses.
pub(super) fn declaration(ir: &Ir, value: Value) -> Option<Op> {
    let op = ir.defining_op(value)?;
    if ir.kind(op) == fir::DECLARE {
        Some(op)
    } else {
        declaration(ir, clause(ir, op, "var")?)
    }
}

fn declared_extents(ir: &Ir, value: Value) -> Option<Vec<Value>> {
    let shape = ir.defining_op(*ir.operand_group(declaration(ir, value)?, "shape").first()?)?;
    let operands = ir.operands(shape).iter().copied();
    match ir.kind(shape) {
        fir::SHAPE => Some(operands.collect()),
        fir::SHAPE_SHIFT => Some(operands.skip(1).step_by(2).collect()),
        _ => None,
    }
}

pub(super) fn is_assumed_size(ir: &Ir, value: Value) -> bool {
    let last = declared_extents(ir, value).and_then(|extents| extents.last().copied());
    last.is_some_and(|last| ir.defined_by(last, fir::ASSUMED_SIZE_EXTENT).is_some())
}

/// The `acc.bounds` or `omp.map.bounds` of a clause.
pub(super) fn bounds_of(ir: &Ir, op: Op) -> Vec<Op> {
    clauses(ir, op, "bounds")
        .into_iter()
        .filter_map(|bounds| ir.defining_op(bounds))
        .collect()
}

/// The bytes of one character, if the type is that of an address with a length.
pub(super) fn boxed_character(ty: &FirType) -> Option<i64> {
    let FirType::Other(text) = ty else {
        return None;
    };
    let bytes = text.strip_prefix("!fir.boxchar<")?.strip_suffix('>')?;
    bytes.parse().ok()
}

impl Host<'_> {
    /// Whether it is a descriptor, or the address of one.
    pub(super) fn has_descriptor(&self, ir: &Ir, value: Value) -> bool {
        let ty = self.types.of(ir.ty(value));
        ty.is_box() || ty.target().is_some_and(FirType::is_box)
    }

    /// `bounds` give the extents that nothing else does.
    pub(super) fn variable(
        &mut self,
        b: &mut Builder,
        value: Value,
        bounds: &[Op],
    ) -> Result<Variable> {
        let ty = self.types.of(b.ty(value));
        if ty.is_box() {
            let any = fir::convert(b, value, fir::ty("!fir.box<none>"));
            let descriptor = self.calls.value(b, entry::DESCRIPTOR, [any]);
            return Ok(Variable::Described(descriptor));
        }
        if let Some(bytes) = boxed_character(&ty) {
            let address = fir::ty(&format!("!fir.ref<!fir.char<{bytes},?>>"));
            let unbox = NewOp::new(fir::UNBOXCHAR).operands(&[value]);
            let unboxed = b.insert(unbox.results(&[address, Type::INDEX]));
            let parts = [0, 1].map(|number| b.result_at(unboxed, number));
            let [address, length] = parts.map(|part| build::word(b, part));
            let bytes = build::int(b, bytes);
            return Ok(Variable::Plain(Contiguous {
                address,
                element_bytes: b.mul(length, bytes),
                extents: Vec::new(),
            }));
        }
        let message = "the size of a variable in this directive is not known";
        let unknown = Diagnostic::new(b.loc, message);
        let target = ty.target().ok_or_else(|| unknown.clone())?;
        if target.is_box() {
            return Ok(Variable::Described(build::word(b, value)));
        }
        if boxed_character(target).is_some() {
            let boxed = build::load(b, value);
            return self.variable(b, boxed, bounds);
        }
        let length = declaration(b, value)
            .and_then(|declare| b.operand_group(declare, "typeparams").first().copied());
        let element = target.element();
        let element_bytes = match (self.types.layout(element), element, length) {
            (Some((bytes, _)), ..) => build::int(b, bytes),
            (None, &FirType::Character { bytes, .. }, Some(length)) => {
                let length = build::word(b, length);
                let bytes = build::int(b, bytes.into());
                b.mul(length, bytes)
            }
            _ => return Err(unknown),
        };
        let stated = bounds.iter().filter_map(|&op| clause(b, op, "extent"));
        let given = declared_extents(b, value).unwrap_or_else(|| stated.collect());
        let extent = |(number, known): (usize, &Option<i64>)| match *known {
            Some(extent) => Some(build::int(b, extent)),
            None => Some(build::word(b, *given.get(number)?)),
        };
        let extents = target.extents().iter().enumerate().map(extent);
        let extents = extents.collect::<Option<_>>().ok_or(unknown)?;
        Ok(Variable::Plain(Contiguous {
            address: build::word(b, value),
            element_bytes,
            extents,
        }))
    }

    /// Adds a clause for `value`, or for the section with these `bounds`, to the runtime's pending
    /// ones.
    pub(super) fn add_clause(
        &mut self,
        b: &mut Builder,
        name: &str,
        value: Value,
        bounds: &[Op],
        actions: DataActions,
    ) -> Result<()> {
        let variable = self.variable(b, value, bounds)?;
        for &bounds in bounds {
            self.narrow(b, bounds)?;
        }
        if actions.contains(DataActions::FROM) {
            self.preserve_descriptors(b, value);
        }
        let [actions, site, name] = self.label(b, actions, name);
        match variable {
            Variable::Described(descriptor) => {
                let arguments = [descriptor, actions, site, name];
                self.calls.call(b, entry::DESCRIBED_CLAUSE, arguments);
            }
            Variable::Plain(array) => {
                let [address, bytes] = self.describe(b, &array);
                let arguments = [address, bytes, actions, site, name];
                self.calls.call(b, entry::CLAUSE, arguments);
            }
        }
        Ok(())
    }

    /// The variable with the device's address for its data. `source` has its name.
    pub(super) fn device_view(
        &mut self,
        b: &mut Builder,
        source: Op,
        value: Value,
        actions: DataActions,
    ) -> Result<Value> {
        let name = fir::text(b, source, "name").to_owned();
        let [actions, site, name] = self.label(b, actions, &name);
        if self.has_descriptor(b, value) {
            let [view, _] = self.change_descriptor(b, value, |host, b, descriptor| {
                let arguments = [descriptor, actions, site, name];
                host.calls.call(b, entry::DESCRIBED_USE_DEVICE, arguments);
                descriptor
            });
            return Ok(view);
        }
        let bounds = bounds_of(b, source);
        let ty = b.ty(value);
        match self.variable(b, value, &bounds)? {
            Variable::Plain(array) if self.types.of(ty).target().is_some() => {
                let [address, bytes] = self.describe(b, &array);
                let arguments = [address, bytes, actions, site, name];
                let address = self.calls.value(b, entry::USE_DEVICE, arguments);
                Ok(fir::convert(b, address, ty))
            }
            _ => Err(b.op_error(source, "can't give the device's address of this variable")),
        }
    }

    /// A copy of a descriptor or of the address of one, and the `i64` that `change` gives for the
    /// copy's address. An absent argument stays so, and gives 0.
    pub(super) fn change_descriptor(
        &mut self,
        b: &mut Builder,
        value: Value,
        change: impl FnOnce(&mut Self, &mut Builder, Value) -> Value,
    ) -> [Value; 2] {
        let ty = b.ty(value);
        let is_present = build::is_present(b, value);
        let zero = build::int(b, 0);
        let copy = build::alloca(b, build::pointee(ty));
        let changed = |b: &mut Builder| {
            build::store(b, value, copy);
            let address = build::word(b, copy);
            let outcome = change(self, b, address);
            [build::adapt(b, copy, ty), outcome]
        };
        build::choose(b, is_present, changed, [value, zero])
    }

    /// The last three arguments of a clause.
    pub(super) fn label(
        &mut self,
        b: &mut Builder,
        actions: DataActions,
        name: &str,
    ) -> [Value; 3] {
        let actions = build::int(b, actions.bits().into());
        [actions, self.site(b), self.calls.text(b, name)]
    }

    /// Tells the runtime the dimensions of `array`. Gives its address and the size of an element,
    /// with which the next call starts.
    pub(super) fn describe(&mut self, b: &mut Builder, array: &Contiguous) -> [Value; 2] {
        let mut stride = array.element_bytes;
        for &extent in &array.extents {
            self.calls.call(b, entry::DIMENSION, [extent, stride]);
            stride = b.mul(stride, extent);
        }
        [array.address, array.element_bytes]
    }

    fn narrow(&mut self, b: &mut Builder, bounds: Op) -> Result<()> {
        let either = |names: [&str; 2]| names.into_iter().find_map(|name| clause(b, bounds, name));
        let ends = either(["lowerbound", "lower_bound"]).zip(either(["upperbound", "upper_bound"]));
        let ends = <[Value; 2]>::from(ends.ok_or_else(|| b.op_error(bounds, "lacks a bound"))?);
        let ends = ends.map(|end| build::word(b, end));
        self.calls.call(b, entry::BOUNDS, ends);
        Ok(())
    }

    fn preserve_descriptors(&mut self, b: &mut Builder, value: Value) {
        let descriptors = descriptors_in(self.types, self.types.of(b.ty(value)).data().element());
        let mut runs: Vec<Range<i64>> = descriptors.into_iter().map(|(bytes, _)| bytes).collect();
        runs.dedup_by(|next, last| {
            let touches = next.start == last.end;
            last.end = if touches { next.end } else { last.end };
            touches
        });
        for bytes in runs {
            let arguments =
                [bytes.start, bytes.end - bytes.start].map(|number| build::int(b, number));
            self.calls.call(b, entry::PRESERVE, arguments);
        }
    }
}
