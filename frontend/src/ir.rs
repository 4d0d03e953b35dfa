//! The IR: ops, blocks, regions and values as ids into the arenas of an [`Ir`].
//!
//! Ids are never reused, so analyses can keep side tables, and a list of ops stays meaningful while
//! they are rewritten. Accessors index freely and panic on IR that the verifier would refuse.

mod clone;
pub mod dominance;
mod edit;
mod effects;
mod fields;
mod side_table;
mod side_text;
mod symbols;
mod uses;
mod walk;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

pub use self::clone::Mapping;
pub use self::edit::{NewOp, Position};
pub use self::effects::Effects;
pub use self::side_table::SideTable;
pub use self::symbols::SymbolTable;
pub use self::uses::Use;
use self::uses::{Slot, UseLink};
use crate::attr::NamedAttr;
use crate::{Diagnostic, Loc, OpKind, Traits, Type};

macro_rules! ids {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
ids!(Op "op", Block "block", Region "region", Value "value");

/// A short list of values, copied out of the IR so that it can be edited meanwhile.
pub type Values = SmallVec<[Value; 6]>;

/// An arena and its outermost op, a `builtin.module`.
#[derive(Clone)]
pub struct Module {
    pub ir: Ir,
    pub root: Op,
}

impl Module {
    /// A clone whose arenas have room to grow. Those of a plain one move at its first new op.
    pub fn clone_for_editing(&self) -> Self {
        fn roomy<T: Clone>(items: &[T]) -> Vec<T> {
            let mut copy = Vec::with_capacity(3 * items.len());
            copy.extend_from_slice(items);
            copy
        }
        let Self { ir, root } = self;
        let ir = Ir {
            ops: roomy(ir.ops.as_values_slice()).into(),
            blocks: roomy(ir.blocks.as_values_slice()).into(),
            regions: roomy(ir.regions.as_values_slice()).into(),
            values: roomy(ir.values.as_values_slice()).into(),
            operands: roomy(&ir.operands),
            links: roomy(&ir.links),
            successors: ir.successors.clone(),
            attrs: roomy(&ir.attrs),
            side_text: ir.side_text.clone(),
            argument_locations: ir.argument_locations.clone(),
            name_locs: ir.name_locs.clone(),
        };
        Self { ir, root: *root }
    }
}

#[derive(Clone, Default)]
pub struct Ir {
    ops: PrimaryMap<Op, OpData>,
    blocks: PrimaryMap<Block, BlockData>,
    regions: PrimaryMap<Region, RegionData>,
    values: PrimaryMap<Value, ValueData>,
    /// The operands of all ops; each op has one run of it.
    operands: Vec<Value>,
    /// In step with `operands`: each operand's place in its value's list of uses.
    links: Vec<UseLink>,
    /// The successors of all ops, in runs.
    successors: Vec<Block>,
    /// The attributes of all ops, in runs.
    attrs: Vec<NamedAttr>,
    side_text: Option<std::sync::Arc<side_text::SideText>>,
    /// The `loc(..)` of block arguments. Unlike the side text, it means nothing in another arena.
    pub(crate) argument_locations: rustc_hash::FxHashMap<Value, Box<str>>,
    /// See [`Ir::name_loc`].
    pub(crate) name_locs: SideTable<Value, Option<Loc>>,
}

/// Consecutive ids or pool entries.
#[derive(Clone, Copy, Default)]
struct Run {
    start: u32,
    len: u32,
}

impl Run {
    fn new(start: usize, len: usize) -> Self {
        Self {
            start: start as u32,
            len: len as u32,
        }
    }

    fn ids(self) -> std::ops::Range<u32> {
        self.start..self.start + self.len
    }

    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

#[derive(Clone, Copy)]
struct OpData {
    kind: OpKind,
    /// Those of its kind, which every walk asks for.
    traits: Traits,
    loc: Loc,
    parent: PackedOption<Block>,
    previous: PackedOption<Op>,
    next: PackedOption<Op>,
    erased: bool,
    operands: Run,
    results: Run,
    regions: Run,
    successors: Run,
    attrs: Run,
}

const _: () = assert!(
    size_of::<OpData>() == 64,
    "an op is the size of a cache line"
);

#[derive(Clone, Default)]
struct BlockData {
    parent: PackedOption<Region>,
    first: PackedOption<Op>,
    last: PackedOption<Op>,
    arguments: SmallVec<[Value; 4]>,
}

#[derive(Clone)]
struct RegionData {
    parent: Op,
    blocks: SmallVec<[Block; 4]>,
}

#[derive(Clone, Copy)]
struct ValueData {
    ty: Type,
    def: ValueDef,
    first_use: PackedOption<Slot>,
}

/// Where a value comes from, and which result or argument it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueDef {
    Result(Op, u32),
    Argument(Block, u32),
}

impl Ir {
    /// Makes room for about this many more ops, so that the arenas need not be copied as they grow.
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.blocks.reserve(ops / 4);
        self.regions.reserve(ops / 4);
        self.operands.reserve(2 * ops);
        self.links.reserve(2 * ops);
        self.attrs.reserve(ops / 2);
    }

    /// How many ops were ever made, the erased ones too.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// Where the text names `value`, if the parser made it. It is only for messages.
    pub fn name_loc(&self, value: Value) -> Option<Loc> {
        self.name_locs[value]
    }
}

/// Ops.
impl Ir {
    pub fn kind(&self, op: Op) -> OpKind {
        self.ops[op].kind
    }

    pub fn has(&self, op: Op, traits: Traits) -> bool {
        self.ops[op].traits.contains(traits)
    }

    pub fn loc(&self, op: Op) -> Loc {
        self.ops[op].loc
    }

    /// An error at `op`, in MLIR's wording: `'arith.addi' op <message>`.
    pub fn op_error(&self, op: Op, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(self.loc(op), format!("'{}' op {message}", self.name(op)))
    }

    /// The name of its kind, or the one that an unregistered op was written with.
    pub fn name(&self, op: Op) -> &str {
        self.attr(op, crate::dialects::builtin::NAME)
            .and_then(crate::Attr::as_str)
            .unwrap_or(self.kind(op).name())
    }

    pub fn is_erased(&self, op: Op) -> bool {
        self.ops[op].erased
    }

    pub fn operands(&self, op: Op) -> &[Value] {
        &self.operands[self.ops[op].operands.range()]
    }

    pub fn operand(&self, op: Op, index: usize) -> Value {
        self.operands(op)[index]
    }

    pub fn results(
        &self,
        op: Op,
    ) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + use<> {
        self.ops[op].results.ids().map(Value)
    }

    /// The first result.
    pub fn result(&self, op: Op) -> Value {
        self.result_at(op, 0)
    }

    pub fn result_at(&self, op: Op, index: usize) -> Value {
        Value(
            self.ops[op]
                .results
                .ids()
                .nth(index)
                .expect("the op has this result"),
        )
    }

    pub fn regions(
        &self,
        op: Op,
    ) -> impl DoubleEndedIterator<Item = Region> + ExactSizeIterator + Clone + use<> {
        self.ops[op].regions.ids().map(Region)
    }

    pub fn region(&self, op: Op, index: usize) -> Region {
        self.regions(op).nth(index).expect("the op has this region")
    }

    /// The entry block of the first region.
    pub fn body(&self, op: Op) -> Block {
        self.blocks(self.region(op, 0))[0]
    }

    pub fn successors(&self, op: Op) -> &[Block] {
        &self.successors[self.ops[op].successors.range()]
    }

    pub fn parent_block(&self, op: Op) -> Option<Block> {
        self.ops[op].parent.expand()
    }

    pub fn parent_op(&self, op: Op) -> Option<Op> {
        self.block_owner(self.parent_block(op)?)
    }

    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.ops[op].next.expand()
    }

    pub fn previous_op(&self, op: Op) -> Option<Op> {
        self.ops[op].previous.expand()
    }
}

/// Regions and blocks.
impl Ir {
    pub fn blocks(&self, region: Region) -> &[Block] {
        &self.regions[region].blocks
    }

    /// `None` for an empty region.
    pub fn entry(&self, region: Region) -> Option<Block> {
        self.blocks(region).first().copied()
    }

    pub fn region_owner(&self, region: Region) -> Op {
        self.regions[region].parent
    }

    pub fn parent_region(&self, block: Block) -> Option<Region> {
        self.blocks[block].parent.expand()
    }

    pub fn block_owner(&self, block: Block) -> Option<Op> {
        Some(self.region_owner(self.parent_region(block)?))
    }

    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.blocks[block].arguments
    }

    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first.expand()
    }

    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last.expand()
    }

    pub fn terminator(&self, block: Block) -> Op {
        self.last_op(block).expect("the block ends in a terminator")
    }

    /// The operands of the block's terminator.
    pub fn yielded(&self, block: Block) -> &[Value] {
        self.operands(self.terminator(block))
    }

    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + Clone {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }
}

/// Values.
impl Ir {
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    pub fn result_types(&self, op: Op) -> Vec<Type> {
        self.results(op).map(|result| self.ty(result)).collect()
    }

    pub fn def(&self, value: Value) -> ValueDef {
        self.values[value].def
    }

    pub fn defining_op(&self, value: Value) -> Option<Op> {
        if let ValueDef::Result(op, _) = self.def(value) {
            Some(op)
        } else {
            None
        }
    }

    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(value) {
            ValueDef::Result(op, _) => self.parent_block(op),
            ValueDef::Argument(block, _) => Some(block),
        }
    }

    /// The defining op, if it is of this kind.
    pub fn defined_by(&self, value: Value, kind: OpKind) -> Option<Op> {
        self.defining_op(value).filter(|&op| self.kind(op) == kind)
    }

    pub fn constant(&self, value: Value) -> Option<&crate::Attr> {
        self.attr(
            self.defining_op(value)
                .filter(|&op| self.has(op, Traits::CONSTANT))?,
            "value",
        )
    }

    /// The value of a constant integer, read as signed: the `i8` whose bits are all ones is -1. An
    /// `i1` is 0 or 1.
    pub fn constant_int(&self, value: Value) -> Option<i64> {
        self.constant(value)?.as_int()
    }
}
