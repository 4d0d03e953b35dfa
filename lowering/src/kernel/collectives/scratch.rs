//! The one workgroup array that all collectives of a kernel share, and the barriers that make its
//! reuse safe.

use std::ops::Range;

use gangplank_frontend::dialects::{gangplank, gpu, memref};
use gangplank_frontend::enums::AddressSpace;
use gangplank_frontend::{Attr, Builder, Ir, Op, Traits, Type, Value, Values};

use super::words::Words;
use crate::analysis::target::TargetInfo;

/// Up to this many words, more memory is a better price than one more barrier.
const CHEAP_WORDS: i64 = 1024;

pub(super) struct Scratch {
    kernel: Op,
    words: Words,
    array: Option<Value>,
    len: i64,
    /// How many words the target has beyond the kernel's own workgroup memory, if they are of use.
    available: i64,
    /// What slower threads may still be reading.
    in_use: Option<Range<i64>>,
}

/// Room for some tuples, word by word so that neighbouring threads touch neighbouring addresses.
/// Its holder writes, passes a [`barrier`], and reads.
pub(super) struct Lease {
    array: Value,
    start: i64,
    slots: i64,
    types: Vec<Type>,
    words: Words,
}

pub(super) fn barrier(b: &mut Builder) {
    b.statement(gpu::BARRIER, &[]);
}

impl Scratch {
    /// `exchanged` is the most words that a block passes to one collective.
    pub(super) fn new(
        ir: &Ir,
        kernel: Op,
        target: &TargetInfo,
        words: Words,
        exchanged: i64,
    ) -> Self {
        let size = |value: Value| {
            let ty = ir
                .ty(value)
                .as_memref()
                .filter(|ty| ty.space == Some(AddressSpace::Workgroup.into()))?;
            ty.static_len()?.checked_mul(words.count(ty.element) as i64)
        };
        let mut arrays = gpu::Func(kernel).workgroup_attributions(ir).to_vec();
        let allocas = ir.collect(kernel, |op| ir.kind(op) == memref::ALLOCA);
        arrays.extend(allocas.into_iter().map(|op| ir.result(op)));
        let sizes = arrays.into_iter().filter_map(size);
        let own = sizes.fold(0, i64::saturating_add);
        // A slot is as wide as the widest value, which may double it.
        let useful = CHEAP_WORDS.max(2 * exchanged);
        let bytes = target.workgroup_bytes_up_to(own.saturating_add(useful).saturating_mul(4));
        let available = (bytes / 4).saturating_sub(own);
        Self {
            kernel,
            words,
            array: None,
            len: 0,
            available,
            in_use: None,
        }
    }

    /// How many words each of so many slots should hold at most, for the kernel to fit the target.
    pub(super) fn words_per_slot(&self, slots: i64) -> usize {
        (self.available / slots).max(1) as usize
    }

    pub(super) fn lease(&mut self, b: &mut Builder, types: Vec<Type>, slots: i64) -> Lease {
        let width: usize = types.iter().map(|&ty| self.words.count(ty)).sum();
        let len = slots * width as i64;
        let start = match self.in_use.take() {
            Some(in_use) if len <= in_use.start => 0,
            Some(in_use) if in_use.end + len <= self.len.max(self.available.min(CHEAP_WORDS)) => {
                in_use.end
            }
            Some(_) => {
                barrier(b);
                0
            }
            None => 0,
        };
        self.in_use = Some(start..start + len);
        self.len = self.len.max(start + len);
        let top = b.start(b.body(self.kernel));
        let array = *self
            .array
            .get_or_insert_with(|| b.at(top).workgroup_array(self.len, Type::I32));
        let allocation = b.defining_op(array).expect("it was allocated above");
        b.set_attr(allocation, gangplank::COMPILER_MADE, Attr::Unit);
        let space = Some(AddressSpace::Workgroup.into());
        b.set_type(array, Type::memref(&[Some(self.len)], Type::I32, space));
        Lease {
            array,
            start,
            slots,
            types,
            words: self.words,
        }
    }

    /// Ends the lowering of `op`, given the collective that follows it in the text. What is in use
    /// can be tracked only along a block, so a barrier frees it before control leaves one, unless
    /// the kernel has its own barrier there or is done.
    pub(super) fn settle(&mut self, b: &mut Builder, op: Op, next: Option<Op>) {
        if self.in_use.is_none() {
            return;
        }
        let block = b.parent_block(op);
        let around_next = next.and_then(|next| {
            b.self_and_ancestors(next)
                .find(|&op| b.parent_block(op) == block)
        });
        let mut between = std::iter::successors(b.next_op(op), |&op| b.next_op(op))
            .take_while(|&op| Some(op) != around_next);
        let freed = between.any(|op| b.kind(op) == gpu::BARRIER);
        if !freed && next.is_some() && next == around_next {
            return;
        }
        if !freed && (next.is_some() || b.ancestors(op).any(|op| b.has(op, Traits::LOOP))) {
            barrier(b);
        }
        self.in_use = None;
    }
}

impl Lease {
    fn address(&self, b: &mut Builder, slot: Value, word: usize) -> Value {
        let first = b.index(self.start + word as i64 * self.slots);
        b.add(slot, first)
    }

    pub(super) fn store(&self, b: &mut Builder, values: &[Value], slot: Value) {
        for (number, word) in self.words.split(b, values).into_iter().enumerate() {
            let address = self.address(b, slot, number);
            b.store(word, self.array, &[address]);
        }
    }

    pub(super) fn load(&self, b: &mut Builder, slot: Value) -> Values {
        let word = |number| {
            let address = self.address(b, slot, number);
            b.load(self.array, &[address])
        };
        let words: Values = (0..self.types.iter().map(|&ty| self.words.count(ty)).sum())
            .map(word)
            .collect();
        self.words.join(b, &words, &self.types)
    }
}
