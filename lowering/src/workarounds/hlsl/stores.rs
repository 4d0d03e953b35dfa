//! Stores that all threads make to one place, such as that of a block's sum.
//!
//! FXC calls that a race unless it can prove that the values are equal (errors X3694 and X3695),
//! and says nothing if the address depends on the thread. It also folds ids away, as in `id / 64`
//! for a block of 64, so every store to shared memory gets such an address.

use gangplank_frontend::dialects::{arith, gangplank, memref, vector};
use gangplank_frontend::enums::AddressSpace;
use gangplank_frontend::{Builder, Ir, Op, Type};

use super::thread_bits;

/// The operands of a store are the value, the memory and then the index.
const MEMORY: usize = 1;
const INDEX: usize = 2;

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
    let varying_zero = b.binary(arith::ANDI, thread, zero);
    for store in stores {
        let index = ir.operand(store, INDEX);
        let same = Builder::before(ir, store).add(index, varying_zero);
        ir.set_operand(store, INDEX, same);
    }
}

fn is_shared_store(ir: &Ir, op: Op) -> bool {
    if !matches!(ir.kind(op), memref::STORE | vector::STORE) || ir.operands(op).len() <= INDEX {
        return false;
    }
    let memory = ir.operand(op, MEMORY);
    ir.defined_by(memory, gangplank::BINDING).is_some()
        || ir
            .ty(memory)
            .as_memref()
            .is_some_and(|ty| ty.space == Some(AddressSpace::Workgroup.into()))
}
