//! Taking a call's results out of the machine.

use gangplank_abi::ScalarType;
use gangplank_abi::host::{Export, HostCode};

use crate::host::{Machine, MemRef, Outcome};
use crate::memory::{BufferId, Memory, Place};

pub enum Returned {
    Scalar(ScalarType, u64),
    /// A row-major buffer in the application's memory.
    Array {
        buffer: BufferId,
        element: ScalarType,
        /// In scalars.
        len: usize,
        sizes: Vec<usize>,
    },
}

/// `words` are the registers that the function returned.
pub fn take(
    code: &HostCode,
    export: &Export,
    mut words: &[u64],
    machine: &mut Machine,
    application: &mut Memory,
) -> Outcome<Vec<Returned>> {
    let mut results = Vec::new();
    let mut taken = Vec::new();
    for ty in code.result_types(export) {
        let (scalar, element) = ty.scalar.zip(ty.element()).expect("the type can cross");
        let own = words.split_off(..ty.width());
        let own = own.ok_or("the function gives too few results")?;
        if ty.is_scalar() {
            results.push(Returned::Scalar(scalar, own[0]));
            continue;
        }
        let array = if ty.memref.is_some() {
            let memref = MemRef::load(own);
            memref.check_span(element.bytes(), &machine.memory)?;
            // What nothing else can reach, the caller gets without a copy.
            let is_spare = machine.heap.contains(&memref.buffer)
                && !code.keeps_allocations
                && !taken.contains(&memref.buffer);
            if is_spare && memref.is_dense() && memref.sizes.iter().all(|&size| size >= 0) {
                memref
            } else {
                let copy = new_array(&memref.sizes, element.bytes(), machine)?;
                memref.copy_to(&copy, element.bytes(), &mut machine.memory)?;
                copy
            }
        } else {
            let array = new_array(&[], element.bytes(), machine)?;
            array.scatter(&element.to_bytes(own), element.bytes(), &mut machine.memory)?;
            array
        };
        machine.unmap(array.buffer)?;
        machine.memory.settle_on_device(array.buffer)?;
        taken.push(array.buffer);
        results.push(Returned::Array {
            buffer: array.buffer,
            element: scalar,
            len: (array.runs(0, element.bytes()).0 / u64::from(scalar.bytes())) as usize,
            sizes: array.sizes.iter().map(|&size| size as usize).collect(),
        });
    }
    // They move only now, since one result may be a view of another.
    for result in &mut results {
        if let Returned::Array { buffer, .. } = result {
            machine.disown(*buffer)?;
            let moved = application.take_from(&mut machine.memory, *buffer)?;
            machine.memory.free(std::mem::replace(buffer, moved))?;
        }
    }
    Ok(results)
}

/// It is on the heap, so that it is freed if the call fails after all.
fn new_array(sizes: &[i64], element_bytes: u64, machine: &mut Machine) -> Outcome<MemRef> {
    let array = machine.allocate_at(MemRef::unallocated(sizes), element_bytes, Place::Device)?;
    machine.heap.insert(array.buffer);
    Ok(array)
}
