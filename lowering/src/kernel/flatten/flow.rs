//! Memrefs that flow through control flow, such as two buffers swapped in a loop, travel as their
//! views' numbers.

use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::{Builder, Op, Result, Traits, Type, Value, ValueDef, Values};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Flattener;
use super::view::View;
use crate::analysis::flow::incoming;

impl Flattener<'_> {
    pub(super) fn flow(&mut self, op: Op) -> Result<()> {
        let operands: Values = Values::from(self.ir.operands(op))
            .into_iter()
            .flat_map(|value| self.pack(value))
            .collect();
        match self.ir.kind(op) {
            scf::YIELD | scf::CONDITION => self.ir.set_operands(op, &operands),
            arith::SELECT => {
                let result = self.ir.result(op);
                let (then, otherwise) = operands[1..].split_at(operands.len() / 2);
                let mut b = Builder::before(self.ir, op);
                let parts: Values = then
                    .iter()
                    .zip(otherwise)
                    .map(|(&x, &y)| b.select(operands[0], x, y))
                    .collect();
                let view = unpack(self.candidates(result)?, &parts);
                self.define(op, view);
            }
            _ => self.structured(op, &operands)?,
        }
        Ok(())
    }

    fn structured(&mut self, op: Op, operands: &[Value]) -> Result<()> {
        let old_results: Values = self.ir.results(op).collect();
        let arguments: Values = self
            .ir
            .regions(op)
            .filter_map(|region| self.ir.entry(region))
            .flat_map(|block| self.ir.arguments(block))
            .copied()
            .collect();
        // Found for all of them first, while the op still shows what flows where.
        let mut candidates = Vec::new();
        for &value in arguments.iter().chain(&old_results) {
            candidates.push(if self.ir.ty(value).is_memref() {
                Some(self.candidates(value)?)
            } else {
                None
            });
        }
        let mut candidates = candidates.into_iter();

        for (&argument, storage) in arguments.iter().zip(&mut candidates) {
            let (Some(storage), ValueDef::Argument(block, at)) = (storage, self.ir.def(argument))
            else {
                continue;
            };
            let types = self.part_types(argument);
            let parts: Values = (at as usize..)
                .zip(types)
                .map(|(at, ty)| self.ir.insert_argument(block, at, ty))
                .collect();
            self.views.insert(argument, unpack(storage, &parts));
            self.dead_arguments.push(argument);
        }

        let types: Vec<Type> = old_results
            .iter()
            .flat_map(|&result| self.part_types(result))
            .collect();
        let new = self.ir.rebuild(op, operands, &types);
        let mut new_results = self.ir.results(new);
        for (&result, storage) in old_results.iter().zip(candidates) {
            let parts: Values = new_results
                .by_ref()
                .take(self.part_types(result).len())
                .collect();
            match storage {
                Some(storage) => drop(self.views.insert(result, unpack(storage, &parts))),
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

    fn pack(&mut self, value: Value) -> Values {
        let Some(view) = self.views.get(&value).cloned() else {
            return Values::from_elem(value, 1);
        };
        let choice = view
            .choice
            .unwrap_or_else(|| self.constant(view.storage.first().map_or(0, |&only| only as i64)));
        [choice, view.offset]
            .into_iter()
            .chain(view.sizes)
            .chain(view.strides)
            .collect()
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
                pending.push(self.ir.operand(op, 0));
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
