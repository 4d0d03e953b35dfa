//! Telling the runtime where a variable lies. A descriptor stands for its data, and never goes to
//! the device itself.

use std::ops::Range;

use gangplank_abi::{DataActions, entry};
use gangplank_frontend::{Attr, Builder, Diagnostic, Ir, NewOp, Op, Result, Type, Value};

use super::components::{descriptors_in, element_type};
use super::{Host, build, clause, clauses};
use crate::fir::{self, FirType};

/// Its parts are `i64`s.
pub(super) enum Variable {
    /// By the address of its descriptor.
    Described(Value),
    /// Contiguous, with extents from the innermost dimension.
    Plain {
        address: Value,
        element_bytes: Value,
        extents: Vec<Value>,
    },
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
    match ir.kind(shape) {
        fir::SHAPE => Some(ir.operands(shape).into()),
        fir::SHAPE_SHIFT => Some(
            ir.operands(shape)
                .iter()
                .copied()
                .skip(1)
                .step_by(2)
                .collect(),
        ),
        _ => None,
    }
}

/// The `acc.bounds` or `omp.map.bounds` of a clause.
fn bounds_of(ir: &Ir, op: Op) -> Vec<Op> {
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
    text.strip_prefix("!fir.boxchar<")?
        .strip_suffix('>')?
        .parse()
        .ok()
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
            return Ok(Variable::Described(self.calls.value(
                b,
                entry::DESCRIPTOR,
                [any],
            )));
        }
        if let Some(bytes) = boxed_character(&ty) {
            let parts = [
                fir::ty(&format!("!fir.ref<!fir.char<{bytes},?>>")),
                Type::INDEX,
            ];
            let unboxed = b.insert(
                NewOp::new(fir::UNBOXCHAR)
                    .operands(&[value])
                    .results(&parts),
            );
            let parts = [0, 1].map(|number| b.result_at(unboxed, number));
            let [address, length] = parts.map(|part| build::word(b, part));
            let bytes = build::int(b, bytes);
            return Ok(Variable::Plain {
                address,
                element_bytes: b.mul(length, bytes),
                extents: Vec::new(),
            });
        }
        let unknown = Diagnostic::new(
            b.loc,
            "the size of a variable in this directive is not known",
        );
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
        let element_bytes = match (
            self.types.layout(target.element()),
            target.element(),
            length,
        ) {
            (Some((bytes, _)), ..) => build::int(b, bytes),
            (None, &FirType::Character { bytes, .. }, Some(length)) => {
                let length = build::word(b, length);
                let bytes = build::int(b, bytes.into());
                b.mul(length, bytes)
            }
            _ => return Err(unknown),
        };
        let given = declared_extents(b, value).unwrap_or_else(|| {
            bounds
                .iter()
                .filter_map(|&bounds| clause(b, bounds, "extent"))
                .collect()
        });
        let extent = |(number, known): (usize, &Option<i64>)| match *known {
            Some(extent) => Some(build::int(b, extent)),
            None => Some(build::word(b, *given.get(number)?)),
        };
        let extents = target
            .extents()
            .iter()
            .enumerate()
            .map(extent)
            .collect::<Option<_>>()
            .ok_or(unknown)?;
        Ok(Variable::Plain {
            address: build::word(b, value),
            element_bytes,
            extents,
        })
    }

    /// Adds a clause for `value` to the runtime's pending ones. `source` has its name, and any
    /// bounds.
    pub(super) fn add_clause(
        &mut self,
        b: &mut Builder,
        source: Op,
        value: Value,
        actions: DataActions,
    ) -> Result<()> {
        let name = b
            .attr(source, "name")
            .and_then(Attr::as_str)
            .unwrap_or_default()
            .to_owned();
        let bounds = bounds_of(b, source);
        self.add_named_clause(b, &name, value, &bounds, actions)
    }

    pub(super) fn add_named_clause(
        &mut self,
        b: &mut Builder,
        name: &str,
        value: Value,
        bounds: &[Op],
        actions: DataActions,
    ) -> Result<()> {
        let variable = self.variable(b, value, bounds)?;
        bounds
            .iter()
            .try_for_each(|&bounds| self.narrow(b, bounds))?;
        if actions.contains(DataActions::FROM) {
            self.preserve_descriptors(b, value);
        }
        let [actions, site, name] = self.label(b, actions, name);
        match variable {
            Variable::Described(descriptor) => self.calls.call(
                b,
                entry::DESCRIBED_CLAUSE,
                [descriptor, actions, site, name],
            ),
            Variable::Plain {
                address,
                element_bytes,
                extents,
            } => {
                self.describe(b, element_bytes, &extents);
                self.calls.call(
                    b,
                    entry::CLAUSE,
                    [address, element_bytes, actions, site, name],
                );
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
        let name = b
            .attr(source, "name")
            .and_then(Attr::as_str)
            .unwrap_or_default()
            .to_owned();
        let [actions, site, name] = self.label(b, actions, &name);
        if self.has_descriptor(b, value) {
            let [view, _] = self.change_descriptor(b, value, |host, b, descriptor| {
                host.calls.call(
                    b,
                    entry::DESCRIBED_USE_DEVICE,
                    [descriptor, actions, site, name],
                );
                descriptor
            });
            return Ok(view);
        }
        let bounds = bounds_of(b, source);
        let ty = b.ty(value);
        match self.variable(b, value, &bounds)? {
            Variable::Plain {
                address,
                element_bytes,
                extents,
            } if self.types.of(ty).target().is_some() => {
                self.describe(b, element_bytes, &extents);
                let address = self.calls.value(
                    b,
                    entry::USE_DEVICE,
                    [address, element_bytes, actions, site, name],
                );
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
        let copy = build::alloca(
            b,
            if self.types.of(ty).is_box() {
                ty
            } else {
                build::pointee(ty)
            },
        );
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
        [
            build::int(b, actions.bits().into()),
            self.site(b),
            self.calls.text(b, name),
        ]
    }

    pub(super) fn describe(&mut self, b: &mut Builder, element_bytes: Value, extents: &[Value]) {
        extents.iter().fold(element_bytes, |stride, &extent| {
            self.calls.call(b, entry::DIMENSION, [extent, stride]);
            b.mul(stride, extent)
        });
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
        let descriptors = descriptors_in(self.types, &element_type(self.types, b.ty(value)));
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
