//! Copying ops, within one arena or from another.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Ir, NewOp, Op, Position, Region, Value, Values};

/// What stands for each value and block of the original in a copy. Anything not listed stands for itself.
#[derive(Clone, Default)]
pub struct Mapping {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    pub fn insert(&mut self, original: Value, copy: Value) {
        self.values.insert(original, copy);
    }

    pub fn extend(&mut self, originals: impl IntoIterator<Item = Value>, copies: impl IntoIterator<Item = Value>) {
        self.values.extend(originals.into_iter().zip(copies));
    }

    pub fn contains(&self, original: Value) -> bool {
        self.values.contains_key(&original)
    }

    pub fn get(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn get_all(&self, originals: &[Value]) -> Values {
        originals.iter().map(|&value| self.get(value)).collect()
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

    /// Copies an op that uses no outside value from another arena. The copy is in no block, and keeps its `loc(..)`s.
    pub fn import(&mut self, from: &Ir, op: Op) -> Op {
        self.side_text = self.side_text.take().or_else(|| from.side_text.clone());
        Copier::run(Some(from), self, &mut Mapping::default(), |copier| copier.op(op))
    }
}

struct Copier<'a> {
    /// `None` when the original is in `to`.
    from: Option<&'a Ir>,
    to: &'a mut Ir,
    mapping: &'a mut Mapping,
    /// Originals and their copies. Operands are filled in last, since a use may come before its definition.
    copied: SmallVec<[(Op, Op); 8]>,
}

impl<'a> Copier<'a> {
    fn run<T>(from: Option<&'a Ir>, to: &'a mut Ir, mapping: &'a mut Mapping, copy: impl FnOnce(&mut Self) -> T) -> T {
        let mut copier = Self { from, to, mapping, copied: SmallVec::new() };
        let result = copy(&mut copier);
        for (original, copy) in std::mem::take(&mut copier.copied) {
            let operands = copier.mapping.get_all(copier.source().operands(original));
            copier.to.set_operands(copy, &operands);
        }
        result
    }

    fn source(&self) -> &Ir {
        self.from.unwrap_or(self.to)
    }

    fn op(&mut self, op: Op) -> Op {
        let source = self.source();
        let (results, regions, loc) = (source.results(op), source.regions(op), source.loc(op));
        let new = NewOp {
            results: results.clone().map(|result| source.ty(result)).collect(),
            successors: source
                .successors(op)
                .iter()
                .map(|block| *self.mapping.blocks.get(block).unwrap_or(block))
                .collect(),
            ..NewOp::new(source.kind(op)).attrs(source.attrs(op)).regions(regions.len())
        };
        let copy = self.to.create(new, loc);
        self.mapping.extend(results, self.to.results(copy));
        self.copied.push((op, copy));
        for (from, to) in regions.zip(self.to.regions(copy)) {
            self.region(from, to);
        }
        copy
    }

    fn region(&mut self, from: Region, to: Region) {
        let blocks: SmallVec<[Block; 4]> = self.source().blocks(from).into();
        for &block in &blocks {
            let copy = self.to.add_block(to, &[]);
            self.mapping.blocks.insert(block, copy);
            for argument in Values::from(self.source().arguments(block)) {
                let ty = self.source().ty(argument);
                self.mapping.insert(argument, self.to.add_argument(copy, ty));
            }
        }
        for block in blocks {
            let end = Position::End(self.mapping.blocks[&block]);
            let mut next = self.source().first_op(block);
            while let Some(op) = next {
                next = self.source().next_op(op);
                let copy = self.op(op);
                self.to.place(copy, end);
            }
        }
    }
}
