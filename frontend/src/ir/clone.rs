//! Copying ops, within one arena or from another.

use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::{Block, Ir, Op, Position, Region, Run, SideTable, Value, Values};

use crate::Loc;

/// What stands for each value and block of the original in a copy. Anything not listed stands for
/// itself.
#[derive(Clone, Default)]
pub struct Mapping {
    values: SideTable<Value, PackedOption<Value>>,
    blocks: SideTable<Block, PackedOption<Block>>,
}

impl Mapping {
    pub fn insert(&mut self, original: Value, copy: Value) {
        self.values[original] = copy.into();
    }

    pub fn extend(
        &mut self,
        originals: impl IntoIterator<Item = Value>,
        copies: impl IntoIterator<Item = Value>,
    ) {
        for (original, copy) in originals.into_iter().zip(copies) {
            self.insert(original, copy);
        }
    }

    pub fn contains(&self, original: Value) -> bool {
        self.values[original].is_some()
    }

    pub fn get(&self, original: Value) -> Value {
        self.values[original].expand().unwrap_or(original)
    }

    pub fn get_all(&self, originals: &[Value]) -> Values {
        originals.iter().map(|&value| self.get(value)).collect()
    }

    fn block(&self, original: Block) -> Block {
        self.blocks[original].expand().unwrap_or(original)
    }
}

impl Ir {
    /// Copies `op` and all inside it to `position`, and adds what it defines to `mapping`.
    pub fn clone_op(&mut self, op: Op, mapping: &mut Mapping, position: Position) -> Op {
        let copy = Copier::run(None, self, mapping, |copier| copier.op(op));
        self.place(copy, position);
        copy
    }

    /// Appends copies of the blocks of `from` to `to`.
    pub fn clone_region(&mut self, from: Region, to: Region, mapping: &mut Mapping) {
        Copier::run(None, self, mapping, |copier| copier.region(from, to));
    }

    /// Copies an op that uses no outside value from another arena. The copy is in no block, and
    /// keeps its `loc(..)`s.
    pub fn import(&mut self, from: &Ir, op: Op) -> Op {
        self.side_text = self.side_text.take().or_else(|| from.side_text.clone());
        Copier::run(Some(from), self, &mut Mapping::default(), |copier| {
            copier.op(op)
        })
    }

    /// The same from another text, whose locations would mean nothing here. All copies are at
    /// `loc`.
    pub fn import_at(&mut self, from: &Ir, op: Op, loc: Loc) -> Op {
        let first = self.ops.len();
        let copy = Copier::run(Some(from), self, &mut Mapping::default(), |copier| {
            copier.op(op)
        });
        for new in self.ops.values_mut().skip(first) {
            new.loc = loc;
        }
        copy
    }
}

struct Copier<'a> {
    /// `None` when the original is in `to`.
    from: Option<&'a Ir>,
    to: &'a mut Ir,
    mapping: &'a mut Mapping,
    /// Originals and their copies. Operands are filled in last, since a use may come before its
    /// definition.
    copied: SmallVec<[(Op, Op); 8]>,
}

impl<'a> Copier<'a> {
    fn run<T>(
        from: Option<&'a Ir>,
        to: &'a mut Ir,
        mapping: &'a mut Mapping,
        copy: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut copier = Self {
            from,
            to,
            mapping,
            copied: SmallVec::new(),
        };
        let result = copy(&mut copier);
        for (original, copy) in std::mem::take(&mut copier.copied) {
            let operands = copier.source().ops[original].operands;
            copier.to.ops[copy].operands =
                Run::new(copier.to.operands.len(), operands.len as usize);
            for slot in operands.range() {
                let operand = copier.mapping.get(copier.source().operands[slot]);
                copier.to.push_operand(copy, operand);
            }
        }
        result
    }

    fn source(&self) -> &Ir {
        self.from.unwrap_or(self.to)
    }

    fn op(&mut self, op: Op) -> Op {
        let original = self.source().ops[op];
        let copy = self
            .to
            .create_bare(original.kind, original.loc, original.regions.len as usize);
        for result in self.source().results(op) {
            let ty = self.source().ty(result);
            self.mapping.insert(result, self.to.push_result(copy, ty));
        }
        if original.attrs.len != 0 {
            self.to.ops[copy].attrs = Run::new(self.to.attrs.len(), original.attrs.len as usize);
            match self.from {
                Some(from) => self.to.attrs.extend_from_slice(from.attrs(op)),
                None => self.to.attrs.extend_from_within(original.attrs.range()),
            }
        }
        if original.successors.len != 0 {
            let successors = self
                .source()
                .successors(op)
                .iter()
                .map(|&block| self.mapping.block(block));
            let successors: SmallVec<[Block; 2]> = successors.collect();
            self.to.set_successors(copy, &successors);
        }
        if original.operands.len != 0 {
            self.copied.push((op, copy));
        }
        for (from, to) in self.source().regions(op).zip(self.to.regions(copy)) {
            self.region(from, to);
        }
        copy
    }

    fn region(&mut self, from: Region, to: Region) {
        let blocks = SmallVec::<[Block; 4]>::from_slice(self.source().blocks(from));
        for &block in &blocks {
            let copy = self.to.add_block(to, &[]);
            self.mapping.blocks[block] = copy.into();
            for argument in Values::from_slice(self.source().arguments(block)) {
                let ty = self.source().ty(argument);
                self.mapping
                    .insert(argument, self.to.add_argument(copy, ty));
            }
        }
        for block in blocks {
            let end = Position::End(self.mapping.block(block));
            let mut next = self.source().first_op(block);
            while let Some(op) = next {
                next = self.source().next_op(op);
                let copy = self.op(op);
                self.to.place(copy, end);
            }
        }
    }
}
