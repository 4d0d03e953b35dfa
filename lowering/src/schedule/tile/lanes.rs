//! When a [tail](super::tail) may store single lanes of an array that has wide stores too.
//!
//! A shader sees such an array as one of vectors. Metal and WGSL may store a lane by loading its
//! vector, changing the lane, and storing all of it. That undoes what another thread has stored to
//! the other lanes meanwhile. So there a thread must *own* the vector: it alone stores to it.
//!
//! One thread takes a whole edge of a row, so the only risk is that two edges meet in one vector:
//!
//! ```text
//! | . x x x | x x x x | x y y y | y y y y | y . . . |     rows x and y of a flattened matrix
//! ```

use gangplank_frontend::dialects::{memref, vector};
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Ir, Value};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::span::Span;
use crate::analysis::alias;
use crate::analysis::subscripts::Addresses;
use crate::schedule::nest::Nest;

/// The memrefs to which `wide` stores whole vectors.
pub(super) fn stored_wide(ir: &Ir, wide: Nest) -> IndexSet<Value> {
    let source = |store| {
        let memref = memref::Access(store).memref(ir);
        let cast = ir.defined_by(memref, memref::CAST);
        match cast {
            Some(cast) if ir.is_inside(cast, wide.parallel.0) => ir.operand(cast, 0),
            _ => memref,
        }
    };
    let stores = ir.collect(wide.parallel.0, |op| ir.kind(op) == vector::STORE);
    stores.into_iter().map(source).collect()
}

/// The condition that the thread of each edge of `span` owns the vectors that it stores to, given
/// that the memrefs of `in_vectors` are aligned. `None` if no such check is enough.
pub(super) fn when_owned(
    ir: &mut Ir,
    original: Nest,
    span: Span,
    in_vectors: &IndexSet<Value>,
) -> Option<Value> {
    if !are_edges_apart(ir, original, span, in_vectors) {
        return None;
    }
    // Aligned memrefs that don't overlap have no vector in common.
    let mut answers = Vec::new();
    for (at, &one) in in_vectors.iter().enumerate() {
        let earlier = in_vectors.iter().take(at);
        answers.extend(earlier.map(|&other| alias::of_memrefs(ir, one, other)));
    }
    let pairs = original.rule_out(ir, answers)?;
    Some(original.apart(ir, pairs))
}

/// Whether no two edges meet in a vector of one memref.
fn are_edges_apart(ir: &Ir, nest: Nest, span: Span, in_vectors: &IndexSet<Value>) -> bool {
    let variable = nest.parallel.induction_variables(ir)[span.axis.position];
    let [lower, ..] = nest.parallel.bounds(ir)[span.axis.position];
    let mut addresses = Addresses::inside(nest.parallel.0);
    let mut columns = FxHashMap::default();
    for op in ir.collect(nest.parallel.0, |_| true) {
        if ir.accesses(op).all(|(kind, _)| kind == AccessKind::Read) {
            continue;
        }
        // Any other memref may start in the last vector of one of ours.
        let address = addresses.of(ir, op);
        let Some(address) = address.filter(|it| in_vectors.contains(&it.memref)) else {
            return false;
        };
        let last = addresses.base(&address).last();
        let Some((slope, rest)) = last.and_then(|last| last.split(variable)) else {
            return false;
        };
        match slope.as_constant() {
            // One thread stores all the lanes.
            Some(0) => {}
            // Each edge stores the first lane of its vector, and no two iterations may do that.
            Some(1) if !span.has_head(ir, lower) => {}
            // If all rows start in the same column, their two edges are in different vectors.
            Some(1) if rest.symbols().all(|it| nest.is_invariant(ir, it)) => {
                let column = (rest, address.offsets.last().copied());
                if *columns.entry(address.memref).or_insert(column.clone()) != column {
                    return false;
                }
            }
            _ => return false,
        }
    }
    true
}
