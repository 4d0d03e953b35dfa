//! Stores that all threads make to one place, such as that of a block's sum.
//!
//! FXC calls that a race unless it can prove that the values are equal (errors X3694 and X3695),
//! and says nothing if the address depends on the thread. It also folds ids away, as in `id / 64`
//! for a block of 64, so every store to shared memory gets such an address.

use gangplank_frontend::dialects::{gangplank, memref, vector};

use gangplank_frontend::{Builder, Ir, Op, Type, Values};

use super::{thread_bits, workgroup_memref};

pub fn make_addresses_vary(ir: &mut Ir, kernel: Op) {
    let stores = ir.collect(kernel, |op| is_shared_store(ir, op));
    if stores.is_empty() {
        return;
    }
    let start = ir.start(ir.body(kernel));
    let loc = ir.loc(kernel);
    let b = &mut Builder::new(ir, start, loc);
    let thread = thread_bits(b);
    let zero = b.opaque_zero(Type::INDEX);
    let varying_zero = b.and(thread, zero);
    for store in stores {
        let access = memref::Access(store);
        let mut indices = Values::from(access.indices(ir));
        indices[0] = Builder::before(ir, store).add(indices[0], varying_zero);
        access.set_place(ir, access.memref(ir), &indices);
    }
}

fn is_shared_store(ir: &Ir, op: Op) -> bool {
    if !matches!(ir.kind(op), memref::STORE | vector::STORE) {
        return false;
    }
    let access = memref::Access(op);
    let memory = access.memref(ir);
    let is_shared = ir.defined_by(memory, gangplank::BINDING).is_some()
        || workgroup_memref(ir, memory).is_some();
    is_shared && !access.indices(ir).is_empty()
}
