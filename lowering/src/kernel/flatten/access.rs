//! Loads, stores and atomics through a view become accesses to its storage.

use std::cell::RefCell;

use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{arith, complex, gpu, memref, vector};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::layout::{lane_number, scalar_bytes};
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, Op, Result, Type, Value, Values};

use super::Flattener;
use super::view::scalar_and_lanes;
use crate::kernel::align_vectors::split_access;

impl Flattener<'_> {
    pub(super) fn access(&mut self, op: Op) -> Result<()> {
        self.regions(op)?;
        let memref = Access(op).memref(self.ir);
        let indices = Values::from(Access(op).indices(self.ir));
        let view = self.view(memref);
        self.refuse_writing_globals(op, &view.storage)?;
        let element = self.ir.ty(memref).element();
        let scalar = scalar_and_lanes(element).0;
        if scalar.to_scalar(64).is_none() && !scalar.is_int_or_index() {
            let message =
                format!("accesses memory of `{element}`, which is not supported on the device");
            return Err(self.ir.op_error(op, message));
        }
        if element != scalar {
            self.as_vector_access(op)?;
        }

        let address = view.address(&mut Builder::before(self.ir, op), &indices);
        let flat = |&storage| self.flat(storage, scalar);
        let flats: Values = view.storage.iter().map(flat).collect();
        let accesses = match flats.len() {
            0 => {
                let message = "accesses a memref that is never given a value";
                return Err(self.ir.op_error(op, message));
            }
            1 => vec![op],
            _ => {
                let choice = view.choice.expect("a view of several storages says which");
                let mut b = Builder::before(self.ir, op);
                let (copies, results) = by_choice(&mut b, op, choice, &view.storage);
                self.ir.replace(op, &results);
                copies
            }
        };
        for (access, flat) in accesses.into_iter().zip(flats) {
            Access(access).set_place(self.ir, flat, &[address]);
            self.reconcile_types(access, flat, scalar)?;
        }
        Ok(())
    }

    /// An element of a memref of vectors or complex numbers is a run of scalars.
    fn as_vector_access(&mut self, op: Op) -> Result<()> {
        match self.ir.kind(op) {
            memref::LOAD | vector::LOAD => self.ir.set_kind(op, vector::LOAD),
            memref::STORE | vector::STORE => self.ir.set_kind(op, vector::STORE),
            _ => {
                let message = "is not supported on a memref of vectors or complex numbers";
                return Err(self.ir.op_error(op, message));
            }
        }
        let stored = Access(op).stored(self.ir);
        let moved = stored.unwrap_or_else(|| self.ir.result(op));
        if Access::lanes(self.ir, op).is_none() && linearize(self.ir, moved).is_none() {
            let message = "moves an element that was not split into its scalars";
            let error = self.ir.op_error(op, message);
            return Err(error.with_help("run `unroll-vectors` first"));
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
            || self.ir.accesses(op).any(|it| it.0 == AccessKind::Update)
            || gpu::is_matrix_access(self.ir.kind(op))
        {
            let error = self.ir.op_error(
                op,
                format_args!("sees as `{scalar}` memory that this kernel also sees as `{stored}`"),
            );
            return Err(error.with_help(
                "on the device, the views of one buffer need elements of one size, \
                 and of one type for atomics and matrices",
            ));
        }
        let scalar_accesses = if Access::lanes(self.ir, op).is_some() {
            split_access(self.ir, op, scalar)
        } else {
            vec![op]
        };
        for op in scalar_accesses {
            let mut b = Builder::before(self.ir, op);
            let address = Values::from(Access(op).indices(&b));
            if let Some(value) = Access(op).stored(&b) {
                let bits = b.cast(arith::BITCAST, value, stored);
                b.set_operand_group(op, "value", &[bits]);
            } else {
                let bits = b.load(flat, &address);
                let value = b.cast(arith::BITCAST, bits, scalar);
                b.replace(op, &[value]);
            }
        }
        Ok(())
    }

    /// Replaces a `memref.copy` by loops that move one element at a time.
    pub(super) fn copy(&mut self, op: Op) -> Result<()> {
        let ends: [Value; 2] = self
            .ir
            .operands(op)
            .try_into()
            .expect("it has two operands");
        let sizes = self.view(ends[0]).sizes;
        let [zero, one] = [0, 1].map(|value| self.constant(value));
        let loops: Vec<Bounds> = sizes.iter().map(|&size| [zero, size, one]).collect();
        let accesses = copy_loops(&mut Builder::before(self.ir, op), ends, &loops, &[]);
        self.ir.erase(op);
        accesses.into_iter().try_for_each(|op| self.access(op))
    }
}

/// Builds the loops that `indices` has no induction variable for yet, and gives the load and the
/// store inside them.
fn copy_loops(b: &mut Builder, ends: [Value; 2], loops: &[Bounds], indices: &[Value]) -> Vec<Op> {
    let Some(&bounds) = loops.get(indices.len()) else {
        let [source, target] = ends;
        let value = b.load(source, indices);
        let load = b.defining_op(value).expect("it was just loaded");
        return vec![load, b.store(value, target, indices)];
    };
    let mut accesses = Vec::new();
    b.for_loop(bounds, &[], |b, index, _| {
        accesses = copy_loops(b, ends, loops, &[indices, &[index]].concat());
        Values::new()
    });
    accesses
}

/// Makes a copy of `op` for each of `storages`, of which only the one for `choice` runs. Gives the
/// copies, and the results of the one that runs.
fn by_choice(b: &mut Builder, op: Op, choice: Value, storages: &[usize]) -> (Vec<Op>, Values) {
    if storages.len() == 1 {
        let copy = b.copy(op, &mut Mapping::default());
        return (vec![copy], b.results(copy).collect());
    }
    let (first, rest) = storages.split_at(1);
    let copies = RefCell::new(Vec::new());
    let branch = |b: &mut Builder, storages| {
        let (more, results) = by_choice(b, op, choice, storages);
        copies.borrow_mut().extend(more);
        results
    };
    let types = b.result_types(op);
    let chosen = b.cmpi_int(IntPredicate::Eq, choice, first[0] as i64);
    let results = b.if_else(chosen, &types, |b| branch(b, first), |b| branch(b, rest));
    (copies.into_inner(), results)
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
