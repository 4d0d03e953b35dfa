//! When fusion pays. It saves a launch, a store and a load. It costs whatever is computed twice,
//! and it can spoil the shape of a nest that the scheduler would have tiled.

use gangplank_frontend::dialects::{
    Dialect, arith, bufferization, builtin, cf, complex, math, scf, tensor,
};
use gangplank_frontend::{Ir, Op, Traits, Type, Value};
use rustc_hash::FxHashSet;

use super::site::{Pattern, Site, Trace, Uses, extents};
use crate::tensors::generate::{Generate, root, static_product};

/// How often one consumer may compute an element. A softmax or a normalization does so three times.
const MOST_SITES: usize = 4;
/// The ops in a consumer. A much larger nest gets no tiles.
const MOST_OPS: usize = 300;
/// What a consumer reads and writes. Some targets can bind only 8, and one is the runtime's.
const MOST_BUFFERS: usize = 7;
/// A branch in each step slows a product down. Up to this many steps, a launch would cost more.
const MOST_BRANCHING_STEPS: i64 = 1 << 23;
/// One block works through a row. Fewer rows than this leave a device idle, if they are long.
const FEW_ROWS: i64 = 32;
const LONG_ROW: i64 = 1 << 14;

/// What it takes to compute an element, from least to most.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    /// At most a load and a conversion, as in a transposition, a slice or a pad.
    Move,
    Arithmetic,
    /// A reduction that the threads of a block can share.
    Row,
    /// A loop that one thread runs, such as that of a matrix product or a convolution.
    Product,
}

impl Work {
    fn of(ir: &Ir, generate: Generate) -> Self {
        let ops = ir.collect(generate.0, |_| true);
        let mut loops = ops
            .iter()
            .filter(|&&op| ir.has(op, Traits::LOOP))
            .peekable();
        if loops.peek().is_some() {
            let is_shared = loops.all(|&op| ir.kind(op) == scf::PARALLEL);
            return if is_shared { Self::Row } else { Self::Product };
        }
        let is_position = |&value: &Value| [Type::INDEX, Type::I1].contains(&ir.ty(value));
        let is_free = |&op: &Op| match (ir.kind(op), ir.operands(op)) {
            (tensor::EXTRACT, [_, subscripts @ ..]) => !Trace::of(ir, generate, subscripts).reads,
            (scf::IF | builtin::UNREALIZED_CONVERSION_CAST, _) => true,
            (complex::CREATE | complex::RE | complex::IM, _) => true,
            _ if ir.has(op, Traits::TERMINATOR) => true,
            (kind, operands) => {
                kind.dialect() == Dialect::Arith
                    && (operands.len() <= 1 || operands.iter().all(is_position))
            }
        };
        if ops.iter().all(is_free) {
            Self::Move
        } else {
            Self::Arithmetic
        }
    }
}

/// Why a producer is not fused, in words for a remark.
pub(super) type Verdict = Result<(), &'static str>;

pub(super) const TOO_MANY_BUFFERS: &str = "the kernel would need too many buffers";

fn unless(is_refused: bool, reason: &'static str) -> Verdict {
    if is_refused { Err(reason) } else { Ok(()) }
}

pub(super) struct Policy {
    /// The producers that could be the *epilogue* of a product: they read it, perhaps through
    /// others, and nothing else does. Such a producer is computed once, where the product is.
    epilogues: FxHashSet<Generate>,
}

impl Policy {
    /// `producers` are in the order of the text.
    pub(super) fn new(ir: &Ir, producers: &[Generate]) -> Self {
        let mut epilogues = FxHashSet::default();
        for &producer in producers {
            let leads_here = |source: Value| {
                Generate::defining(ir, source).is_some_and(|earlier| {
                    (epilogues.contains(&earlier) || Work::of(ir, earlier) == Work::Product)
                        && is_read_only_by(ir, source, producer)
                })
            };
            if !producer.has_loops(ir) && producer.sources(ir).into_iter().any(leads_here) {
                epilogues.insert(producer);
            }
        }
        Self { epilogues }
    }

    pub(super) fn allows(&self, ir: &Ir, producer: Generate, uses: &Uses) -> Verdict {
        unless(uses.is_needed_whole, "the whole tensor is needed too")?;
        unless(
            uses.sites
                .iter()
                .any(|site| site.result != uses.sites[0].result),
            "it gives several tensors",
        )?;
        let is_impure = |op| ir.kind(op) != cf::ASSERT && !ir.own_effects(op).is_pure();
        unless(ir.any_inside(producer.0, is_impure), "it uses memory")?;

        let work = Work::of(ir, producer);
        let block = ir.parent_block(producer.0);
        for site in &uses.sites {
            let reader = site.consumer.map_or(site.extract, |consumer| consumer.0);
            let is_nested = ir.parent_block(reader) != block;
            unless(
                is_nested && work != Work::Move && !producer.is_bookkeeping(ir),
                "it is read in another loop or branch",
            )?;
            unless(
                passes_an_update(ir, producer, reader),
                "a tensor that it reads is updated in between",
            )?;
            match site.consumer {
                Some(consumer) => self.allows_at(ir, producer, work, uses, consumer, site)?,
                None => unless(
                    !is_nested && !producer.is_bookkeeping(ir),
                    "the host reads it",
                )?,
            }
        }
        for consumer in uses.consumers() {
            fits(ir, producer, consumer, uses)?;
        }
        Ok(())
    }

    fn allows_at(
        &self,
        ir: &Ir,
        producer: Generate,
        work: Work,
        uses: &Uses,
        consumer: Generate,
        site: &Site,
    ) -> Verdict {
        const REPEATED: &str = "its elements would be computed many times";
        let pattern = Pattern::of(ir, producer, consumer, site);
        let is_only_site = uses.sites.len() == 1;
        match work {
            Work::Move => {
                let divides =
                    pattern.is_irregular || ir.any_inside(producer.0, |op| divides(ir, op));
                unless(
                    pattern.is_in_product && pattern.repeats && divides,
                    "each step of a product would have to divide its subscripts",
                )?;
                let branches = ir.any_inside(producer.0, |op| ir.kind(op) == scf::IF);
                let is_large = pattern.runs.is_none_or(|runs| runs > MOST_BRANCHING_STEPS);
                unless(
                    pattern.is_in_product && pattern.repeats && branches && is_large,
                    "each step of a large product would have to branch",
                )
            }
            Work::Arithmetic if is_only_site && !pattern.repeats => Ok(()),
            Work::Arithmetic => {
                unless(pattern.is_in_product && pattern.repeats, REPEATED)?;
                unless(
                    self.epilogues.contains(&producer),
                    "it is better computed once, after the product that it reads",
                )?;
                // What is the same along a row is computed once for the row, or for a tile.
                let is_costly = ir.any_inside(producer.0, |op| is_routine(ir, op));
                let fastest = consumer.varying(ir).last().copied();
                let is_per_element = fastest.is_some_and(|it| pattern.indices.contains(&it));
                unless(is_costly && pattern.repeats && is_per_element, REPEATED)?;
                let is_local = uses.consumers().len() == 1 && uses.sites.len() <= MOST_SITES;
                let reads = ir.collect(producer.0, |op| ir.kind(op) == tensor::EXTRACT);
                unless(!is_local && (is_costly || reads.len() > 1), REPEATED)
            }
            Work::Row | Work::Product => {
                let is_at_top = ir.parent_op(site.extract) == Some(consumer.0);
                unless(!is_only_site, REPEATED)?;
                unless(!is_at_top, "it is read in a loop or a branch")?;
                unless(pattern.is_irregular, "its subscripts would not be affine")?;
                if work == Work::Row {
                    return shares_rows(ir, producer, consumer, &pattern);
                }
                unless(pattern.repeats, REPEATED)?;
                unless(consumer.has_loops(ir), "the reader already has a loop")
            }
        }
    }
}

fn divides(ir: &Ir, op: Op) -> bool {
    matches!(
        ir.kind(op),
        arith::DIVUI | arith::REMUI | arith::DIVSI | arith::REMSI | arith::FLOORDIVSI
    )
}

/// Whether `op` stands for many instructions.
fn is_routine(ir: &Ir, op: Op) -> bool {
    let kind = ir.kind(op);
    let is_short = matches!(
        kind,
        complex::CREATE | complex::RE | complex::IM | complex::ADD | complex::SUB | math::ABSF
    );
    matches!(kind.dialect(), Dialect::Math | Dialect::Complex) && !is_short
}

fn is_read_only_by(ir: &Ir, tensor: Value, reader: Generate) -> bool {
    ir.users(tensor).all(|user| {
        let is_view = ir.results(user).any(|result| root(ir, result) != result);
        ir.is_inside(user, reader.0) || is_view && is_read_only_by(ir, ir.result(user), reader)
    })
}

/// A reduction can join a consumer whose other reductions are over the same rows. A *row* is all
/// the positions that agree in the indices that the reduction depends on.
fn shares_rows(ir: &Ir, producer: Generate, consumer: Generate, pattern: &Pattern) -> Verdict {
    let loops = |generate: Generate| ir.collect(generate.0, |op| ir.has(op, Traits::LOOP));
    for op in loops(consumer) {
        let inputs = [ir.operands(op), &ir.captures(op)].concat();
        let mut indices = Trace::of(ir, consumer, &inputs).indices;
        indices.retain(|index| consumer.position(ir).contains(index));
        unless(
            ir.kind(op) != scf::PARALLEL || indices != pattern.indices,
            "the reader already has a loop of another shape",
        )?;
    }
    if !pattern.repeats {
        return Ok(());
    }
    let dimensions = consumer.position(ir).iter().zip(consumer.sizes(ir));
    let (outer, inner): (Vec<_>, Vec<_>) =
        dimensions.partition(|(index, _)| pattern.indices.contains(index));
    let product = |part: Vec<(&Value, &Value)>| static_product(ir, part.iter().map(|it| *it.1));
    let rows = product(outer);
    let reduced = loops(producer).into_iter();
    let reduced = reduced.map(|op| static_product(ir, extents(ir, producer, op)?));
    let starves = |length: Option<i64>| match length {
        Some(length) => length > LONG_ROW && rows.is_some_and(|rows| rows < FEW_ROWS),
        None => rows == Some(1),
    };
    unless(
        reduced.chain([product(inner)]).any(starves),
        "there are too few rows to keep the device busy",
    )
}

/// Whether `consumer` stays within the limits of one kernel.
fn fits(ir: &Ir, producer: Generate, consumer: Generate, uses: &Uses) -> Verdict {
    let count = |generate: Generate| ir.collect(generate.0, |_| true).len();
    let sites = uses
        .sites
        .iter()
        .filter(|site| site.consumer == Some(consumer));
    unless(
        count(consumer) + sites.count() * count(producer) > MOST_OPS,
        "the kernel would be too large",
    )?;
    let before = consumer.sources(ir);
    let mut after: FxHashSet<Value> = before.iter().copied().chain(producer.sources(ir)).collect();
    after.retain(|&source| ir.defining_op(source) != Some(producer.0));
    unless(
        after.len() > before.len().max(producer.sources(ir).len())
            && after.len() + ir.results(consumer.0).len() > MOST_BUFFERS,
        TOO_MANY_BUFFERS,
    )
}

/// Whether a tensor that `producer` reads may be updated in place before `reader` is done. Fusion
/// would keep its old value alive, and so force a copy of all of it.
fn passes_an_update(ir: &Ir, producer: Generate, reader: Op) -> bool {
    let block = ir.parent_block(producer.0);
    let in_block = |op| {
        ir.self_and_ancestors(op)
            .find(|&it| ir.parent_block(it) == block)
    };
    let Some(reader) = in_block(reader) else {
        return true;
    };
    let updates = |user| {
        matches!(
            ir.kind(user),
            tensor::INSERT | tensor::INSERT_SLICE | scf::FORALL | bufferization::TO_BUFFER
        ) || ir.has(user, Traits::LOOP)
    };
    let users = producer
        .sources(ir)
        .into_iter()
        .flat_map(|source| ir.users(source));
    let updates: Vec<Op> = users
        .filter(|&user| updates(user))
        .filter_map(in_block)
        .collect();
    let between = ir.ops_after(producer.0).take_while(|&op| op != reader);
    !updates.is_empty() && between.chain([reader]).any(|op| updates.contains(&op))
}
