//! Reads custom syntax by following an op's format.

use super::Parser;
use crate::Result;
use crate::signature::{Arity, AttrKind};
use crate::syntax::format::{Element, Slots};

impl Parser<'_> {
    pub(super) fn follow(&mut self, elements: &[Element]) -> Result<()> {
        for element in elements {
            match element {
                Element::Literal(token) => self.expect(token)?,
                Element::Whitespace(_) => {}
                &Element::Operands(slots) => self.operands_into(slots)?,
                &Element::Types(slots) => self.types_into(slots)?,
                &Element::FunctionalType(inputs, results) => {
                    self.functional_type(inputs, results)?
                }
                Element::Attr(field) => self
                    .bare_attr(&field.kind)
                    .map(|value| self.set(field.name, value))?,
                &Element::Region(field) => self.regions_into(field)?,
                Element::Successor(_) => self.successor().map(|block| self.add_successor(block))?,
                &Element::AttrDict { keyword } => self.read_attr_dict(keyword)?,
                Element::Custom(directive, arguments) => (directive.parse)(self, arguments)?,
                Element::Optional {
                    then, otherwise, ..
                } => self.optional_group(then, otherwise)?,
                Element::Clauses(clauses) => self.clauses(clauses)?,
            }
        }
        Ok(())
    }

    fn arity(&self, slots: Slots) -> Arity {
        if let Slots::One(slot) = slots {
            self.op.kind.signature().field(slot).arity
        } else {
            Arity::Variadic
        }
    }

    pub(super) fn operands_into(&mut self, slots: Slots) -> Result<()> {
        let arity = self.arity(slots);
        if arity != Arity::One && !self.at_operand() {
            return Ok(());
        }
        loop {
            let operand = self.operand()?;
            self.op.operands.push((slots, operand));
            if arity != Arity::Variadic || !self.eat(",") {
                return Ok(());
            }
        }
    }

    fn types_into(&mut self, slots: Slots) -> Result<()> {
        let arity = self.arity(slots);
        let start = self.op.types.len();
        if arity == Arity::One || self.at_type() {
            loop {
                let ty = self.ty()?;
                self.op.types.push((slots, ty));
                if arity != Arity::Variadic || !self.eat(",") {
                    break;
                }
            }
        }
        self.check_type_count(slots, self.op.types.len() - start)
    }

    /// A field without types would have them inferred, so an empty list is caught here.
    fn check_type_count(&self, slots: Slots, types: usize) -> Result<()> {
        let operands = match slots {
            Slots::Operands => self.op.operands.len(),
            Slots::One(_) if types == 0 => self
                .op
                .operands
                .iter()
                .filter(|entry| entry.0 == slots)
                .count(),
            _ => return Ok(()),
        };
        if operands == types {
            Ok(())
        } else {
            Err(self.type_count_error(operands, types))
        }
    }

    pub(super) fn functional_type(
        &mut self,
        input_slots: Slots,
        result_slots: Slots,
    ) -> Result<()> {
        let (inputs, results) = self.inputs_and_results()?;
        self.check_type_count(input_slots, inputs.len())?;
        self.op
            .types
            .extend(inputs.into_iter().map(|ty| (input_slots, ty)));
        self.op
            .types
            .extend(results.into_iter().map(|ty| (result_slots, ty)));
        Ok(())
    }

    fn regions_into(&mut self, field: usize) -> Result<()> {
        if !self.op.kind.signature().regions[field].variadic {
            self.read_region(field)?;
        } else if self.at("{") {
            self.separated(|p| p.read_region(field))?;
        }
        Ok(())
    }

    fn optional_group(&mut self, then: &[Element], otherwise: &[Element]) -> Result<()> {
        let first = then
            .iter()
            .position(|element| !matches!(element, Element::Whitespace(_)))
            .unwrap_or(0);
        let present = match &then[first] {
            Element::Literal(token) => self.at(token),
            Element::Operands(_) => self.at_operand(),
            Element::Types(_) => self.at_type(),
            Element::Attr(field) => {
                matches!(field.kind, AttrKind::Unit) || self.at_bare_attr(&field.kind)
            }
            Element::Region(_) => self.at("{"),
            _ => {
                let start = self.loc();
                self.follow(&then[first..=first])?;
                return self.follow(if self.loc() == start {
                    otherwise
                } else {
                    &then[first + 1..]
                });
            }
        };
        self.follow(if present { then } else { otherwise })
    }

    fn clauses(&mut self, clauses: &[Vec<Element>]) -> Result<()> {
        let mut seen = 0u64;
        while let Some(index) = clauses
            .iter()
            .position(|clause| matches!(clause[0], Element::Literal(first) if self.at(first)))
        {
            if seen & 1 << index != 0 {
                return Err(self.error(format!(
                    "the `{}` clause can appear at most once",
                    self.peek_keyword()
                )));
            }
            seen |= 1 << index;
            self.follow(&clauses[index])?;
        }
        Ok(())
    }
}
