//! What flows through the regions of `scf` ops.
//!
//! Where a CFG has phi nodes, a structured op has *channels*. A channel is a list of values that
//! some ops send as their operands, and that a block receives as its arguments or the op gives as
//! its results. Each place in the list is a *lane*. This loop has one channel with one lane, in
//! which `%zero` and `%next` are sent, and `%sum` and `%total` receive:
//!
//! ```text
//! %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> (f32) {
//!   %next = arith.addf %sum, %x : f32
//!   scf.yield %next : f32
//! }
//! ```
//!
//! An `scf.while` has two channels, one into each of its regions.

use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::ir::Use;
use gangplank_frontend::{Block, Ir, Op, Traits, Value, ValueDef, Values};
use smallvec::{SmallVec, smallvec};

pub(crate) struct Channel {
    /// Each op whose operands, from this one on, send the values.
    pub sources: SmallVec<[(Op, usize); 2]>,
    /// The block whose arguments, from this one on, receive them.
    pub arguments: Option<(Block, usize)>,
    /// The op whose results receive them.
    pub results: Option<Op>,
}

impl Channel {
    pub(crate) fn lanes(&self, ir: &Ir) -> usize {
        let (op, first) = self.sources[0];
        ir.operands(op).len() - first
    }

    pub(crate) fn sent(&self, ir: &Ir, lane: usize) -> impl Iterator<Item = Value> {
        let sources = self.sources.iter();
        sources.map(move |&(op, first)| ir.operand(op, first + lane))
    }

    pub(crate) fn receivers(&self, ir: &Ir, lane: usize) -> impl Iterator<Item = Value> + use<> {
        let argument = self
            .arguments
            .map(|(block, first)| ir.arguments(block)[first + lane]);
        let result = self.results.map(|op| ir.result_at(op, lane));
        argument.into_iter().chain(result)
    }
}

/// Whether `op` runs its single-block regions in order on one thread, and can be given more values
/// to carry.
pub(crate) fn is_carrier(ir: &Ir, op: Op) -> bool {
    match ir.kind(op) {
        scf::FOR | scf::WHILE | scf::IF | scf::INDEX_SWITCH | memref::ALLOCA_SCOPE => true,
        scf::EXECUTE_REGION => match ir.blocks(ir.region(op, 0)) {
            &[only] => ir.kind(ir.terminator(only)) == scf::YIELD,
            _ => false,
        },
        _ => false,
    }
}

/// The channels of `op`, which has none unless it [`is_carrier`]. The one with its results is last.
pub(crate) fn channels(ir: &Ir, op: Op) -> SmallVec<[Channel; 2]> {
    let channel = |sources, arguments, results| Channel {
        sources,
        arguments,
        results,
    };
    let end = |block, first| (ir.terminator(block), first);
    match ir.kind(op) {
        scf::FOR => {
            let sources = smallvec![(op, scf::For::FIRST_INITIAL), end(ir.body(op), 0)];
            smallvec![channel(sources, Some((ir.body(op), 1)), Some(op))]
        }
        scf::WHILE => {
            let before = scf::While(op).before(ir);
            let after = scf::While(op).after(ir);
            smallvec![
                channel(smallvec![(op, 0), end(after, 0)], Some((before, 0)), None),
                channel(smallvec![end(before, 1)], Some((after, 0)), Some(op)),
            ]
        }
        _ if is_carrier(ir, op) => {
            let blocks = ir.regions(op).filter_map(|region| ir.entry(region));
            let sources = blocks.map(|block| end(block, 0)).collect();
            smallvec![channel(sources, None, Some(op))]
        }
        _ => SmallVec::new(),
    }
}

/// The channel from which `value` receives, and its lane.
pub(crate) fn channel_into(ir: &Ir, value: Value) -> Option<(Channel, usize)> {
    match ir.def(value) {
        ValueDef::Result(op, lane) => Some((channels(ir, op).pop()?, lane as usize)),
        ValueDef::Argument(block, at) => {
            let mut channels = channels(ir, ir.block_owner(block)?).into_iter();
            channels.find_map(|channel| {
                let (_, first) = channel.arguments.filter(|&(to, _)| to == block)?;
                Some((channel, (at as usize).checked_sub(first)?))
            })
        }
    }
}

/// The values that receive an operand, if it is sent into a channel.
pub(crate) fn receivers_of(ir: &Ir, Use { op, index }: Use) -> Option<Values> {
    let is_terminator = ir.has(op, Traits::TERMINATOR);
    let owner = if is_terminator { ir.parent_op(op)? } else { op };
    channels(ir, owner).iter().find_map(|channel| {
        let &(_, first) = channel.sources.iter().find(|&&(from, _)| from == op)?;
        Some(channel.receivers(ir, index.checked_sub(first)?).collect())
    })
}

/// The values of which `value` is always one, if a channel or an `arith.select` gives it.
pub(crate) fn incoming(ir: &Ir, value: Value) -> Option<Values> {
    if let Some(select) = ir.defined_by(value, arith::SELECT) {
        return Some(ir.operands(select)[1..].into());
    }
    let (channel, lane) = channel_into(ir, value)?;
    Some(channel.sent(ir, lane).collect())
}

/// The bounds of each induction variable of `op`, which has none unless it is an `scf.for` or an
/// `scf.parallel`. The bounds are its first operands, and the variables its first block arguments.
pub(crate) fn induction_bounds(ir: &Ir, op: Op) -> SmallVec<[scf::Bounds; 3]> {
    match ir.kind(op) {
        scf::FOR => smallvec![scf::For(op).bounds(ir)],
        scf::PARALLEL => scf::Parallel(op).bounds(ir),
        _ => SmallVec::new(),
    }
}

/// Whether `op` is a loop that compares its induction variable as an unsigned number.
pub(crate) fn counts_unsigned(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == scf::FOR && scf::For(op).is_unsigned(ir)
}

/// The arguments of the entry block of each region of `op`.
pub(crate) fn region_arguments(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    let blocks = ir.regions(op).filter_map(|region| ir.entry(region));
    blocks.flat_map(|block| ir.arguments(block)).copied()
}
