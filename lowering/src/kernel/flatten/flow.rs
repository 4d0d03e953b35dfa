//! Memrefs that flow through control flow, such as two buffers swapped in a loop, travel as their
//! views' numbers.

use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::{Builder, Op, Result, Traits, Type, Value, ValueDef, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Flattener;
use super::view::View;
use crate::analysis::flow::{incoming, region_arguments};

impl Flattener<'_> {
    pub(super) fn flow(&mut self, op: Op) -> Result<()> {
        let given = Values::from(self.ir.operands(op));
        let operands: Values = given.iter().flat_map(|&value| self.pack(value)).collect();
        match (self.ir.kind(op), &*operands) {
            (scf::YIELD | scf::CONDITION, _) => self.ir.set_operands(op, &operands),
            (arith::SELECT, &[condition, ref sides @ ..]) => {
                let result = self.ir.result(op);
                let (then, otherwise) = sides.split_at(sides.len() / 2);
                let mut b = Builder::before(self.ir, op);
                let select = |(&x, &y)| b.select(condition, x, y);
                let parts: Values = then.iter().zip(otherwise).map(select).collect();
                let view = unpack(self.candidates(result)?, &parts);
                self.define(op, view);
            }
            _ => self.structured(op, &operands)?,
        }
        Ok(())
    }

    fn structured(&mut self, op: Op, operands: &[Value]) -> Result<()> {
        let results: Values = self.ir.results(op).collect();
        let mut arguments: Values = region_arguments(self.ir, op).collect();
        arguments.retain(|argument| self.is_memref(*argument));
        // The candidates are all found first, while the op still shows what flows where.
        let mut candidates = FxHashMap::default();
        for &value in arguments.iter().chain(&results) {
            if self.is_memref(value) {
                candidates.insert(value, self.candidates(value)?);
            }
        }

        for argument in arguments {
            let ValueDef::Argument(block, at) = self.ir.def(argument) else {
                unreachable!("it is an argument of a region")
            };
            let places = (at as usize..).zip(self.part_types(argument));
            let insert = |(at, ty)| self.ir.insert_argument(block, at, ty);
            let parts: Values = places.map(insert).collect();
            let view = unpack(candidates[&argument].clone(), &parts);
            self.views.insert(argument, view);
            self.dead_arguments.push(argument);
        }

        let types: Vec<Type> = results.iter().flat_map(|&it| self.part_types(it)).collect();
        let new = self.ir.rebuild(op, operands, &types);
        let mut new_results = self.ir.results(new);
        for result in results {
            let count = self.part_types(result).len();
            let parts: Values = new_results.by_ref().take(count).collect();
            match candidates.remove(&result) {
                Some(storage) => _ = self.views.insert(result, unpack(storage, &parts)),
                None => self.ir.replace_uses(result, parts[0]),
            }
        }
        self.regions(new)
    }

    fn part_types(&self, value: Value) -> Vec<Type> {
        let ty = self.ir.ty(value);
        ty.as_memref()
            .map_or(vec![ty], |memref| vec![Type::INDEX; 2 + 2 * memref.rank()])
    }

    /// A memref travels as its choice of storage, its offset, its sizes and its strides.
    fn pack(&mut self, value: Value) -> Values {
        let Some(view) = self.views.get(&value).cloned() else {
            return Values::from_elem(value, 1);
        };
        let only = view.storage.first().map_or(0, |&only| only as i64);
        let choice = view.choice.unwrap_or_else(|| self.constant(only));
        [&[choice, view.offset][..], &view.sizes, &view.strides]
            .concat()
            .into()
    }

    /// Every storage that `memref` may be a view of.
    fn candidates(&mut self, memref: Value) -> Result<SmallVec<[usize; 1]>> {
        self.memref_type(memref)?;
        let mut storage = SmallVec::new();
        let mut pending = vec![memref];
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            let is_view = |&op: &Op| {
                self.ir.has(op, Traits::VIEW)
                    || self.ir.kind(op) == memref::EXTRACT_STRIDED_METADATA
            };
            if let Some(view) = self.views.get(&value) {
                storage.extend_from_slice(&view.storage);
            } else if let Some(op) = self.ir.defining_op(value).filter(is_view) {
                pending.extend(self.ir.operands(op).first());
            } else if let Some(sources) = incoming(self.ir, value) {
                pending.extend(sources);
            } else {
                storage.extend(self.storage_of(value)?);
            }
        }
        storage.sort_unstable();
        storage.dedup();
        Ok(storage)
    }

    pub(super) fn remove_dead_arguments(&mut self) {
        for argument in std::mem::take(&mut self.dead_arguments) {
            if let ValueDef::Argument(block, at) = self.ir.def(argument) {
                self.ir.remove_argument(block, at as usize);
            }
        }
    }
}

fn unpack(storage: SmallVec<[usize; 1]>, parts: &[Value]) -> View {
    let (sizes, strides) = parts[2..].split_at(parts.len() / 2 - 1);
    View {
        storage,
        choice: Some(parts[0]),
        base: None,
        offset: parts[1],
        sizes: sizes.into(),
        strides: strides.into(),
    }
}
