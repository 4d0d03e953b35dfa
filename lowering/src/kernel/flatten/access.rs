//! Loads, stores and atomics through a view become accesses to its storage.

use gangplank_frontend::dialects::{arith, complex, memref, vector};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::layout::{lane_number, scalar_bytes};
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, NewOp, Op, Result, Type, Value, Values};

use super::Flattener;
use super::view::scalar_and_lanes;
use crate::kernel::align_vectors::split_access;

impl Flattener<'_> {
    pub(super) fn access(&mut self, op: Op) -> Result<()> {
        self.regions(op)?;
        let at = self
            .ir
            .operands(op)
            .iter()
            .position(|&operand| self.ir.ty(operand).is_memref());
        let at = at.expect("an access has a memref, followed by its indices");
        let operands = Values::from(self.ir.operands(op));
        let view = self.view(operands[at]);
        let element = self.ir.ty(operands[at]).element();
        let scalar = scalar_and_lanes(element).0;
        if scalar.to_scalar(64).is_none() && !scalar.is_int_or_index() {
            return Err(self.ir.op_error(
                op,
                format_args!(
                    "accesses memory of `{element}`, which is not supported on the device"
                ),
            ));
        }
        if element != scalar {
            self.as_vector_access(op)?;
        }

        let address = view.address(&mut Builder::before(self.ir, op), &operands[at + 1..]);
        let flats: Values = view
            .storage
            .iter()
            .map(|&storage| self.flat(storage, scalar))
            .collect();
        let retargeted = |flat| -> Values {
            operands[..at]
                .iter()
                .copied()
                .chain([flat, address])
                .collect()
        };
        let mut copies = Vec::new();
        match (view.choice, &*flats) {
            (_, []) => {
                return Err(self
                    .ir
                    .op_error(op, "accesses a memref that is never given a value"));
            }
            (_, &[flat]) => {
                self.ir.set_operands(op, &retargeted(flat));
                return self.reconcile_types(op, flat, scalar);
            }
            (choice, _) => {
                let cases: Vec<_> = view
                    .storage
                    .iter()
                    .zip(&flats)
                    .map(|(&storage, &flat)| (storage, retargeted(flat)))
                    .collect();
                let choice = choice.expect("a view of several storages says which");
                let results = by_choice(
                    &mut Builder::before(self.ir, op),
                    op,
                    choice,
                    &cases,
                    &mut copies,
                );
                self.ir.replace(op, &results);
            }
        }
        copies
            .into_iter()
            .zip(flats)
            .try_for_each(|(copy, flat)| self.reconcile_types(copy, flat, scalar))
    }

    /// An element of a memref of vectors or complex numbers is a run of scalars.
    fn as_vector_access(&mut self, op: Op) -> Result<()> {
        match self.ir.kind(op) {
            memref::LOAD | vector::LOAD => self.ir.set_kind(op, vector::LOAD),
            memref::STORE | vector::STORE => self.ir.set_kind(op, vector::STORE),
            _ => {
                return Err(self.ir.op_error(
                    op,
                    "is not supported on a memref of vectors or complex numbers",
                ));
            }
        }
        if memref::Access::lanes(self.ir, op).is_none() {
            let value = self
                .ir
                .results(op)
                .next()
                .unwrap_or_else(|| self.ir.operand(op, 0));
            linearize(self.ir, value).ok_or_else(|| {
                self.ir
                    .op_error(op, "moves an element that was not split into its scalars")
                    .with_help("run `unroll-vectors` first")
            })?;
        }
        Ok(())
    }

    /// Storage has one element type, but `memref.view` may see it as another of the same size.
    fn reconcile_types(&mut self, op: Op, flat: Value, scalar: Type) -> Result<()> {
        let stored = self.ir.ty(flat).element();
        if stored == scalar {
            return Ok(());
        }
        if scalar_bytes(stored) != scalar_bytes(scalar)
            || stored.bits() != scalar.bits()
            || self.is_atomic(op)
        {
            let error = self.ir.op_error(
                op,
                format_args!("sees as `{scalar}` memory that this kernel also sees as `{stored}`"),
            );
            return Err(error.with_help(
                "on the device, the views of one buffer need elements of one size, and of one type for atomics",
            ));
        }
        let scalar_accesses = if memref::Access::lanes(self.ir, op).is_some() {
            split_access(self.ir, op, scalar)
        } else {
            vec![op]
        };
        for op in scalar_accesses {
            let mut b = Builder::before(self.ir, op);
            let operands = Values::from(b.operands(op));
            if let [value, _, _] = *operands {
                let bits = b.cast(arith::BITCAST, value, stored);
                b.set_operand(op, 0, bits);
            } else {
                let bits = b.load(flat, &operands[1..]);
                let value = b.cast(arith::BITCAST, bits, scalar);
                b.replace(op, &[value]);
            }
        }
        Ok(())
    }

    fn is_atomic(&self, op: Op) -> bool {
        self.ir
            .kind(op)
            .def()
            .accesses
            .iter()
            .any(|access| access.0 == AccessKind::Update)
    }

    /// `memref.copy`, element by element.
    pub(super) fn copy(&mut self, op: Op) -> Result<()> {
        let source = self.ir.operand(op, 0);
        let target = self.ir.operand(op, 1);
        let sizes = self.view(source).sizes;
        let unit = [self.constant(0), self.constant(1)];
        let mut accesses = Vec::new();
        copy_loops(
            &mut Builder::before(self.ir, op),
            [source, target],
            &sizes,
            unit,
            &[],
            &mut accesses,
        );
        self.ir.erase(op);
        accesses
            .into_iter()
            .try_for_each(|access| self.access(access))
    }
}

fn copy_loops(
    b: &mut Builder,
    ends: [Value; 2],
    sizes: &[Value],
    unit: [Value; 2],
    indices: &[Value],
    accesses: &mut Vec<Op>,
) {
    let Some(&size) = sizes.get(indices.len()) else {
        let element = b.ty(ends[0]).element();
        let load = b.insert(
            NewOp::new(memref::LOAD)
                .operands(&[ends[0]])
                .operands(indices)
                .result(element),
        );
        let value = b.result(load);
        return accesses.extend([load, b.store(value, ends[1], indices)]);
    };
    b.for_loop([unit[0], size, unit[1]], &[], |b, index, _| {
        copy_loops(
            b,
            ends,
            sizes,
            unit,
            &[indices, &[index]].concat(),
            accesses,
        );
        Values::new()
    });
}

/// A copy of `op` for each case, with that case's operands, of which the one for storage `choice`
/// runs.
fn by_choice(
    b: &mut Builder,
    op: Op,
    choice: Value,
    cases: &[(usize, Values)],
    copies: &mut Vec<Op>,
) -> Values {
    let (storage, operands) = &cases[0];
    let emit = |b: &mut Builder| {
        let copy = b.copy(op, &mut Mapping::default());
        b.set_operands(copy, operands);
        copy
    };
    if cases.len() == 1 {
        copies.push(emit(b));
        return b.results(copies[copies.len() - 1]).collect();
    }
    let types: Vec<Type> = b.results(op).map(|result| b.ty(result)).collect();
    let chosen = b.cmpi_int(IntPredicate::Eq, choice, *storage as i64);
    let mut first = None;
    let mut rest = Vec::new();
    let results = b.if_else(
        chosen,
        &types,
        |b| {
            let copy = *first.insert(emit(b));
            b.results(copy).collect()
        },
        |b| by_choice(b, op, choice, &cases[1..], &mut rest),
    );
    copies.extend(first.into_iter().chain(rest));
    results
}

/// Makes a whole element that is loaded or stored a vector of one dimension, along with the ops
/// that `unroll-vectors` left to take it apart or put it together. `None` if anything else is done
/// with it.
fn linearize(ir: &mut Ir, whole: Value) -> Option<()> {
    let (part, count) = ir.ty(whole).as_composite()?;
    let maker = ir.defining_op(whole)?;
    match ir.kind(maker) {
        complex::CREATE => ir.set_kind(maker, vector::FROM_ELEMENTS),
        vector::FROM_ELEMENTS | vector::LOAD => {}
        _ => return None,
    }
    for user in ir.users(whole).collect::<Vec<_>>() {
        let lane = match ir.kind(user) {
            memref::STORE | vector::STORE => continue,
            complex::RE => 0,
            complex::IM => 1,
            vector::EXTRACT if ir.operands(user).len() == 1 && ir.ty(ir.result(user)) == part => {
                lane_number(
                    &ir.ty(whole).as_vector()?.shape,
                    ir.attr(user, "static_position")?.as_dense_array()?,
                )
            }
            _ => return None,
        };
        ir.set_kind(user, vector::EXTRACT);
        ir.set_attr(user, "static_position", Attr::i64_array([lane as i64]));
    }
    ir.set_type(whole, Type::vector(count, part));
    Some(())
}
