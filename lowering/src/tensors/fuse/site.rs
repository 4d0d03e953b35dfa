//! The places where a generated tensor is read, and how often each reads an element.

use gangplank_frontend::dialects::{arith, gangplank, scf, tensor};
use gangplank_frontend::{Ir, Op, Traits, Value, Values};
use rustc_hash::FxHashSet;

use super::reshape::Regrouping;
use crate::tensors::forms::Forms;
use crate::tensors::generate::{Generate, static_product};

/// All that is done with the results of a producer.
#[derive(Default)]
pub(super) struct Uses {
    pub(super) sites: Vec<Site>,
    pub(super) reshapes: Vec<Op>,
    /// Whether some op needs a whole tensor, so that it is stored anyway.
    pub(super) is_needed_whole: bool,
}

/// A `tensor.extract` from a producer's result, or from a reshape of it.
pub(super) struct Site {
    pub(super) extract: Op,
    /// The number of the result.
    pub(super) result: usize,
    pub(super) regrouping: Option<Regrouping>,
    pub(super) consumer: Option<Generate>,
}

impl Uses {
    pub(super) fn of(ir: &Ir, forms: &mut Forms, producer: Generate) -> Self {
        let mut uses = Self::default();
        for (result, value) in ir.results(producer.0).enumerate() {
            let mut pending = vec![value];
            while let Some(tensor) = pending.pop() {
                let view = ir.defined_by(tensor, gangplank::RESHAPE);
                for user in ir.users(tensor) {
                    match ir.kind(user) {
                        gangplank::RESHAPE => {
                            uses.reshapes.push(user);
                            pending.push(ir.result(user));
                        }
                        tensor::EXTRACT => uses.sites.push(Site {
                            extract: user,
                            result,
                            regrouping: view.map(|view| {
                                let sizes = ir.operand_group(view, "sizes");
                                Regrouping::new(ir, forms, sizes, producer.sizes(ir))
                            }),
                            consumer: ir.ancestors(user).find_map(|op| Generate::of(ir, op)),
                        }),
                        _ => uses.is_needed_whole = true,
                    }
                }
            }
        }
        uses
    }

    pub(super) fn consumers(&self) -> Vec<Generate> {
        let mut consumers = Vec::new();
        for consumer in self.sites.iter().filter_map(|site| site.consumer) {
            if !consumers.contains(&consumer) {
                consumers.push(consumer);
            }
        }
        consumers
    }
}

/// What some values inside a generated tensor are computed from.
#[derive(Default)]
pub(super) struct Trace {
    /// Arguments of blocks: parts of the position, and induction variables.
    pub(super) indices: FxHashSet<Value>,
    /// Whether that takes more than sums and products.
    pub(super) is_irregular: bool,
    pub(super) reads: bool,
}

impl Trace {
    pub(super) fn of(ir: &Ir, generate: Generate, values: &[Value]) -> Self {
        let mut trace = Self::default();
        let mut pending = values.to_vec();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if !ir.is_defined_inside(value, generate.0) || !seen.insert(value) {
                continue;
            }
            let Some(op) = ir.defining_op(value) else {
                trace.indices.insert(value);
                continue;
            };
            trace.reads |= ir.kind(op) == tensor::EXTRACT;
            trace.is_irregular |= !matches!(
                ir.kind(op),
                arith::CONSTANT | arith::ADDI | arith::SUBI | arith::MULI | arith::INDEX_CAST
            );
            pending.extend(ir.operands(op));
            pending.extend(ir.captures(op));
        }
        trace
    }
}

/// The trip counts of a loop, if they are the same throughout `generate` and it counts from 0.
pub(super) fn extents(ir: &Ir, generate: Generate, op: Op) -> Option<Values> {
    let bounds = match ir.kind(op) {
        scf::FOR => vec![scf::For(op).bounds(ir)],
        scf::PARALLEL => scf::Parallel(op).bounds(ir).to_vec(),
        _ => return None,
    };
    let extent = |[lower, upper, _]: scf::Bounds| {
        let is_fixed = ir.constant(upper).is_some() || !ir.is_defined_inside(upper, generate.0);
        (is_fixed && ir.constant_int(lower) == Some(0)).then_some(upper)
    };
    bounds.into_iter().map(extent).collect()
}

/// How a site goes through its producer's elements, as its consumer runs.
pub(super) struct Pattern {
    /// The indices that its subscripts depend on.
    pub(super) indices: FxHashSet<Value>,
    /// How often it runs, if that is known.
    pub(super) runs: Option<i64>,
    /// Whether it may read an element more than once.
    pub(super) repeats: bool,
    /// Whether the producer's position would take a division or a read to work out.
    pub(super) is_irregular: bool,
    /// Whether it is in a loop that one thread runs, such as that of a matrix product.
    pub(super) is_in_product: bool,
}

impl Pattern {
    pub(super) fn of(ir: &Ir, producer: Generate, consumer: Generate, site: &Site) -> Self {
        let subscripts = &ir.operands(site.extract)[1..];
        let whole = Trace::of(ir, consumer, subscripts);
        let around = ir
            .ancestors(site.extract)
            .take_while(|&op| op != consumer.0);
        let loops: Vec<Op> = around.filter(|&op| ir.has(op, Traits::LOOP)).collect();

        let mut indices = consumer.varying(ir);
        let mut runs = static_product(ir, consumer.sizes(ir).iter().copied());
        for &op in &loops {
            let extents = extents(ir, consumer, op);
            let rank = extents.as_ref().map_or(1, |extents| extents.len());
            indices.extend(ir.arguments(ir.body(op)).iter().take(rank).copied());
            let trips = extents.and_then(|extents| static_product(ir, extents));
            runs = runs
                .zip(trips)
                .and_then(|(runs, trips)| runs.checked_mul(trips));
        }
        // Without sizes to go by, the windows of a convolution are known by their subscripts.
        let is_window = |&subscript: &Value| {
            let own = Trace::of(ir, consumer, &[subscript]).indices;
            own.len() > 1
                && own
                    .iter()
                    .any(|index| !consumer.position(ir).contains(index))
        };
        let elements = static_product(ir, producer.sizes(ir).iter().copied());
        let overlaps = match runs.zip(elements) {
            Some((runs, elements)) => runs > elements,
            None => whole.reads || subscripts.iter().any(is_window),
        };
        Self {
            repeats: overlaps || !indices.iter().all(|index| whole.indices.contains(index)),
            is_irregular: whole.is_irregular
                || site.regrouping.as_ref().is_some_and(Regrouping::divides),
            is_in_product: loops.iter().any(|&op| ir.kind(op) != scf::PARALLEL),
            indices: whole.indices,
            runs,
        }
    }
}
