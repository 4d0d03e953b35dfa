//! Creating, moving and erasing ops and blocks.

use smallvec::SmallVec;

use super::{
    Block, BlockData, Ir, Op, OpData, Region, RegionData, Run, Value, ValueData, ValueDef, Values,
};
use crate::attr::NamedAttr;
use crate::signature::OPERAND_SEGMENTS;
use crate::{Attr, Loc, OpKind, Type};

/// Where an op goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Before(Op),
    End(Block),
}

/// The parts of an op that is yet to be created.
pub struct NewOp {
    pub kind: OpKind,
    pub operands: Values,
    pub results: SmallVec<[Type; 2]>,
    pub attrs: SmallVec<[NamedAttr; 1]>,
    pub successors: SmallVec<[Block; 2]>,
    /// How many regions it has. They start empty.
    pub regions: usize,
}

impl NewOp {
    #[inline]
    pub fn new(kind: OpKind) -> Self {
        let operands = SmallVec::new();
        let results = SmallVec::new();
        let attrs = SmallVec::new();
        let successors = SmallVec::new();
        Self {
            kind,
            operands,
            results,
            attrs,
            successors,
            regions: 0,
        }
    }

    /// Appends, like the other methods.
    #[inline]
    pub fn operands(mut self, values: &[Value]) -> Self {
        for &value in values {
            self.operands.push(value);
        }
        self
    }

    /// Sets the named operand fields, with `operandSegmentSizes` where the op has it. The others
    /// are empty.
    pub fn groups(mut self, groups: &[(&str, &[Value])]) -> Self {
        let signature = self.kind.signature();
        debug_assert!(
            groups
                .iter()
                .all(|(name, _)| signature.operands.iter().any(|field| field.name == *name))
        );
        let group = |name| {
            groups
                .iter()
                .find(|group| group.0 == name)
                .map_or(&[][..], |group| group.1)
        };
        self.operands = signature
            .operands
            .iter()
            .flat_map(|field| group(field.name))
            .copied()
            .collect();
        if signature.segmented {
            let sizes = signature
                .operands
                .iter()
                .map(|field| group(field.name).len() as i64);
            return self.attr(OPERAND_SEGMENTS, Attr::i32_array(sizes));
        }
        self
    }

    #[inline]
    pub fn result(mut self, ty: Type) -> Self {
        self.results.push(ty);
        self
    }

    pub fn results(mut self, types: &[Type]) -> Self {
        self.results.extend_from_slice(types);
        self
    }

    #[inline]
    pub fn attr(mut self, name: &'static str, value: impl Into<Attr>) -> Self {
        self.attrs.push((name, value.into()));
        self
    }

    pub fn attrs(mut self, attrs: &[NamedAttr]) -> Self {
        self.attrs.extend(attrs.iter().cloned());
        self
    }

    pub fn successors(mut self, blocks: &[Block]) -> Self {
        self.successors.extend_from_slice(blocks);
        self
    }

    pub fn regions(mut self, count: usize) -> Self {
        self.regions += count;
        self
    }
}

/// Ops.
impl Ir {
    /// The op is in no block until it is [placed](Self::place).
    pub fn create(&mut self, mut new: NewOp, loc: Loc) -> Op {
        let op = self.create_bare(new.kind, loc, new.regions);
        for &ty in &new.results {
            self.push_result(op, ty);
        }
        if !new.attrs.is_empty() {
            self.ops[op].attrs = Run::new(self.attrs.len(), new.attrs.len());
            self.attrs.extend(new.attrs.drain(..));
        }
        if !new.successors.is_empty() {
            self.set_successors(op, &new.successors);
        }
        self.set_operands(op, &new.operands);
        op
    }

    /// [`create`](Self::create) for the most common ops, which need no [`NewOp`].
    pub(crate) fn create_plain(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        result: Option<Type>,
        loc: Loc,
    ) -> Op {
        let op = self.create_bare(kind, loc, 0);
        if let Some(ty) = result {
            self.push_result(op, ty);
        }
        self.set_operands(op, operands);
        op
    }

    /// An op with nothing but empty regions.
    pub(super) fn create_bare(&mut self, kind: OpKind, loc: Loc, regions: usize) -> Op {
        let op = self.ops.push(OpData {
            kind,
            traits: kind.def().traits,
            loc,
            parent: None.into(),
            previous: None.into(),
            next: None.into(),
            erased: false,
            operands: Run::default(),
            results: Run::new(self.values.len(), 0),
            regions: Run::new(self.regions.len(), regions),
            successors: Run::default(),
            attrs: Run::default(),
        });
        for _ in 0..regions {
            self.regions.push(RegionData {
                parent: op,
                blocks: SmallVec::new(),
            });
        }
        op
    }

    /// No other value may have been made since `op` was.
    pub(super) fn push_result(&mut self, op: Op, ty: Type) -> Value {
        let results = &mut self.ops[op].results;
        let def = ValueDef::Result(op, results.len);
        results.len += 1;
        self.values.push(ValueData {
            ty,
            def,
            first_use: None.into(),
        })
    }

    pub fn after(&self, op: Op) -> Position {
        match self.next_op(op) {
            Some(next) => Position::Before(next),
            None => Position::End(self.parent_block(op).expect("the op is in a block")),
        }
    }

    pub fn start(&self, block: Block) -> Position {
        self.first_op(block)
            .map_or(Position::End(block), Position::Before)
    }

    /// Puts `op` at `position`, taking it from where it was.
    pub fn place(&mut self, op: Op, position: Position) {
        if position == Position::Before(op) {
            return;
        }
        self.detach(op);
        let (block, next) = match position {
            Position::Before(next) => (
                self.parent_block(next).expect("the anchor is in a block"),
                Some(next),
            ),
            Position::End(block) => (block, None),
        };
        let back_link = match next {
            Some(next) => &mut self.ops[next].previous,
            None => &mut self.blocks[block].last,
        };
        let previous = std::mem::replace(back_link, op.into());
        match previous.expand() {
            Some(previous) => self.ops[previous].next = op.into(),
            None => self.blocks[block].first = op.into(),
        }
        let data = &mut self.ops[op];
        (data.parent, data.previous, data.next) = (block.into(), previous, next.into());
    }

    /// Takes `op` out of its block. It keeps its operands and its uses.
    pub fn detach(&mut self, op: Op) {
        let data = &mut self.ops[op];
        let Some(block) = data.parent.take() else {
            return;
        };
        let previous = data.previous.take();
        let next = data.next.take();
        match previous {
            Some(previous) => self.ops[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.ops[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }

    /// Erases `op` and all inside it. Any remaining user of its results must be erased or changed
    /// too.
    pub fn erase(&mut self, op: Op) {
        self.detach(op);
        self.drop_operands(op);
        self.ops[op].erased = true;
        for region in self.regions(op) {
            for block in self.take_blocks(region) {
                self.clear_block(block);
            }
        }
    }

    /// Gives the uses of `op`'s results to `values`, and erases it.
    pub fn replace(&mut self, op: Op, values: &[Value]) {
        debug_assert_eq!(self.results(op).len(), values.len());
        for (old, &new) in self.results(op).zip(values) {
            self.replace_uses(old, new);
        }
        self.erase(op);
    }

    /// Turns `op` into another kind of op with the same parts.
    pub fn set_kind(&mut self, op: Op, kind: OpKind) {
        (self.ops[op].kind, self.ops[op].traits) = (kind, kind.def().traits);
    }

    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.ops[op].loc = loc;
    }

    pub fn set_successors(&mut self, op: Op, blocks: &[Block]) {
        self.ops[op].successors = Run::new(self.successors.len(), blocks.len());
        self.successors.extend_from_slice(blocks);
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    /// Replaces `op` by one with other operands and results, which takes over its attributes and
    /// regions. The caller moves the uses of the old results, which stay readable until then.
    pub fn rebuild(&mut self, op: Op, operands: &[Value], results: &[Type]) -> Op {
        let new = NewOp::new(self.kind(op))
            .operands(operands)
            .results(results)
            .attrs(self.attrs(op));
        let new = self.create(
            new.successors(self.successors(op))
                .regions(self.regions(op).len()),
            self.loc(op),
        );
        self.place(new, Position::Before(op));
        for (from, to) in self.regions(op).zip(self.regions(new)) {
            self.move_blocks(from, to);
        }
        self.erase(op);
        new
    }
}

/// Blocks.
impl Ir {
    /// The block is in no region until it is [appended](Self::append_block).
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn append_block(&mut self, region: Region, block: Block) {
        self.blocks[block].parent = region.into();
        self.regions[region].blocks.push(block);
    }

    /// A new last block of `region`, with arguments of these types.
    pub fn add_block(&mut self, region: Region, arguments: &[Type]) -> Block {
        let block = self.create_block();
        self.append_block(region, block);
        for &ty in arguments {
            self.add_argument(block, ty);
        }
        block
    }

    /// Empties `region`. The blocks keep their ops, and can be appended again.
    pub fn take_blocks(&mut self, region: Region) -> SmallVec<[Block; 4]> {
        let blocks = std::mem::take(&mut self.regions[region].blocks);
        for &block in &blocks {
            self.blocks[block].parent = None.into();
        }
        blocks
    }

    pub fn move_blocks(&mut self, from: Region, to: Region) {
        for block in self.take_blocks(from) {
            self.append_block(to, block);
        }
    }

    /// Erases every op of `block`.
    pub fn clear_block(&mut self, block: Block) {
        while let Some(op) = self.last_op(block) {
            self.erase(op);
        }
    }

    /// Moves the ops of `block` to `position` with `values` for its arguments. Its terminator is
    /// erased instead, and the operands of that are returned.
    pub fn inline_block(&mut self, block: Block, values: &[Value], position: Position) -> Values {
        for (index, &value) in values.iter().enumerate() {
            self.replace_uses(self.arguments(block)[index], value);
        }
        let terminator = self.terminator(block);
        let yielded = self.operands(terminator).into();
        self.erase(terminator);
        while let Some(op) = self.first_op(block) {
            self.place(op, position);
        }
        yielded
    }

    pub fn add_argument(&mut self, block: Block, ty: Type) -> Value {
        self.insert_argument(block, self.arguments(block).len(), ty)
    }

    pub fn insert_argument(&mut self, block: Block, index: usize, ty: Type) -> Value {
        let def = ValueDef::Argument(block, index as u32);
        let value = self.values.push(ValueData {
            ty,
            def,
            first_use: None.into(),
        });
        self.blocks[block].arguments.insert(index, value);
        self.renumber_arguments(block, index + 1);
        value
    }

    pub fn remove_argument(&mut self, block: Block, index: usize) {
        self.blocks[block].arguments.remove(index);
        self.renumber_arguments(block, index);
    }

    fn renumber_arguments(&mut self, block: Block, from: usize) {
        for (index, &value) in self.blocks[block].arguments.iter().enumerate().skip(from) {
            self.values[value].def = ValueDef::Argument(block, index as u32);
        }
    }
}
