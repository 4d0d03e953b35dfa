//! An op's attributes and operands, by the names in its row.

use std::ops::Range;

use super::{Ir, Op, Run, Value, Values};
use crate::attr::NamedAttr;
use crate::enums::FromAttr;
use crate::signature::{OPERAND_SEGMENTS, RESULT_SEGMENTS, field_range};
use crate::{Attr, Type};

/// What an attribute leaves behind in the pool.
const VACANT: NamedAttr = ("", Attr::Unit);

impl Ir {
    /// Inherent and discardable alike, in no particular order. One that has its default value may
    /// be absent.
    pub fn attrs(&self, op: Op) -> &[NamedAttr] {
        &self.attrs[self.ops[op].attrs.range()]
    }

    #[inline]
    pub fn attr(&self, op: Op, name: &str) -> Option<&Attr> {
        self.attrs(op)
            .iter()
            .find(|attr| attr.0 == name)
            .map(|attr| &attr.1)
    }

    /// An attribute as a Rust value: `ir.get::<IntPredicate>(op, "predicate")`. An absent one has
    /// its row's default.
    pub fn get<T: FromAttr>(&self, op: Op, name: &str) -> Option<T> {
        T::from_attr(
            self.attr(op, name)
                .or_else(|| self.kind(op).signature().attr(name)?.default.as_ref())?,
        )
    }

    pub fn set_attr(&mut self, op: Op, name: &'static str, value: impl Into<Attr>) {
        let run = &mut self.ops[op].attrs;
        if let Some(attr) = self.attrs[run.range()]
            .iter_mut()
            .find(|attr| attr.0 == name)
        {
            attr.1 = value.into();
            return;
        }
        // Only the last run of the pool can grow.
        if run.range().end != self.attrs.len() {
            for at in std::mem::replace(run, Run::new(self.attrs.len(), run.len as usize)).range() {
                let moved = std::mem::replace(&mut self.attrs[at], VACANT);
                self.attrs.push(moved);
            }
        }
        self.attrs.push((name, value.into()));
        run.len += 1;
    }

    pub fn remove_attr(&mut self, op: Op, name: &str) -> Option<Attr> {
        let run = &mut self.ops[op].attrs;
        let attrs = &mut self.attrs[run.range()];
        let at = attrs.iter().position(|attr| attr.0 == name)?;
        let (_, value) = std::mem::replace(&mut attrs[at], VACANT);
        attrs[at..].rotate_left(1);
        run.len -= 1;
        Some(value)
    }

    pub fn clear_attrs(&mut self, op: Op) {
        self.ops[op].attrs.len = 0;
    }

    /// The operands in the named field.
    pub fn operand_group(&self, op: Op, name: &str) -> &[Value] {
        &self.operands(op)[self.operand_range(op, name)]
    }

    /// The operand in a field that holds exactly one.
    pub fn named_operand(&self, op: Op, name: &str) -> Value {
        self.operand_group(op, name)[0]
    }

    pub fn operand_range(&self, op: Op, name: &str) -> Range<usize> {
        self.kind(op).signature().operand_range(
            self.field_number(op, name),
            self.operands(op).len(),
            self.segments(op),
        )
    }

    pub fn set_operand_group(&mut self, op: Op, name: &str, values: &[Value]) {
        let old = self.operands(op);
        let range = self.operand_range(op, name);
        let operands: Values = old[..range.start]
            .iter()
            .chain(values)
            .chain(&old[range.end..])
            .copied()
            .collect();
        if let Some(mut sizes) = self.segments(op).map(<[i64]>::to_vec) {
            sizes[self.field_number(op, name)] = values.len() as i64;
            self.set_attr(op, OPERAND_SEGMENTS, Attr::i32_array(sizes));
        }
        self.set_operands(op, &operands);
    }

    /// What a branch passes to the arguments of its successor number `index`.
    pub fn successor_operands(&self, op: Op, index: usize) -> &[Value] {
        &self.operands(op)[self.successor_operand_range(op, index)]
    }

    /// The last operand fields of a branch go with its successor fields, one each.
    pub fn successor_operand_range(&self, op: Op, index: usize) -> Range<usize> {
        let signature = self.kind(op).signature();
        let fields = signature.successors.len();
        let Some(first) = signature.operands.len().checked_sub(fields) else {
            return 0..0;
        };
        let field = index.min(fields - 1);
        let range =
            signature.operand_range(first + field, self.operands(op).len(), self.segments(op));
        match self
            .attr(op, "case_operand_segments")
            .and_then(Attr::as_dense_array)
        {
            Some(sizes) if field == fields - 1 => {
                let start = range.start + sizes[..index - field].iter().sum::<i64>() as usize;
                start..start + sizes[index - field] as usize
            }
            _ => range,
        }
    }

    /// The type of the operand or result in a field that holds at least one.
    pub fn field_type(&self, op: Op, name: &str) -> Type {
        let value = self
            .kind(op)
            .signature()
            .slot(name)
            .and_then(|slot| self.slot_values(op, slot).next());
        self.ty(value.unwrap_or_else(|| panic!("{:?} has no value in `{name}`", self.kind(op))))
    }

    /// The operands or results in a slot of the op's signature.
    #[inline]
    pub(crate) fn slot_values(&self, op: Op, slot: usize) -> impl ExactSizeIterator<Item = Value> {
        let signature = self.kind(op).signature();
        let operands = self.operands(op);
        let results = self.ops[op].results;
        let result_field = slot.checked_sub(signature.operands.len());
        let range = match result_field {
            None => signature.operand_range(slot, operands.len(), self.segments(op)),
            Some(field) => {
                let sizes = signature
                    .segmented_results
                    .then(|| self.attr(op, RESULT_SEGMENTS)?.as_dense_array());
                field_range(
                    &signature.results,
                    field,
                    results.len as usize,
                    sizes.flatten(),
                )
            }
        };
        range.map(move |index| {
            if result_field.is_some() {
                Value(results.start + index as u32)
            } else {
                operands[index]
            }
        })
    }

    fn segments(&self, op: Op) -> Option<&[i64]> {
        self.kind(op)
            .signature()
            .segmented
            .then(|| self.attr(op, OPERAND_SEGMENTS)?.as_dense_array())?
    }

    fn field_number(&self, op: Op, name: &str) -> usize {
        let found = self
            .kind(op)
            .signature()
            .operands
            .iter()
            .position(|field| field.name == name);
        found.unwrap_or_else(|| panic!("{:?} has no operand field `{name}`", self.kind(op)))
    }
}
