//! Prints custom syntax by following an op's format.

use super::{Entry, List, Printer, ResultTypes};
use crate::Values;
use crate::syntax::format::{Element, Slots};

impl Printer<'_> {
    pub(super) fn follow(&mut self, elements: &[Element]) {
        let ir = self.ir;
        let op = self.op;
        for element in elements {
            match element {
                Element::Literal(token) => self.token(token),
                Element::Whitespace("") => self.glue(),
                Element::Whitespace(" ") => self.space(),
                Element::Whitespace(_) => self.newline(),
                &Element::Operands(slots) => self.values(&self.in_slots(slots)),
                &Element::Types(slots) => self.types_of(&self.in_slots(slots)),
                &Element::FunctionalType(inputs, results) => {
                    let [inputs, results] =
                        [inputs, results].map(|slots| ir.types(&self.in_slots(slots)));
                    self.item(format_args!(
                        "({}) -> {}",
                        List(&inputs),
                        ResultTypes(&results)
                    ));
                }
                Element::Attr(field) => self.attr(field.name),
                &Element::Region(field) => {
                    let variadic = ir.kind(op).signature().regions[field].variadic;
                    let end = if variadic {
                        ir.regions(op).len()
                    } else {
                        field + 1
                    };
                    self.separated(field..end, |p, index| p.region(index, Entry::Labelled));
                }
                &Element::Successor(index) => self.successor(ir.successors(op)[index]),
                &Element::AttrDict { keyword } => self.attr_dict(keyword),
                Element::Custom(directive, arguments) => (directive.print)(self, arguments),
                Element::Optional {
                    then,
                    anchor,
                    otherwise,
                } => {
                    self.follow(if self.is_present(&then[*anchor]) {
                        then
                    } else {
                        otherwise
                    });
                }
                Element::Clauses(clauses) => {
                    for clause in clauses {
                        if clause.iter().any(|element| self.is_present(element)) {
                            self.follow(clause);
                        }
                    }
                }
            }
        }
    }

    fn in_slots(&self, slots: Slots) -> Values {
        match slots {
            Slots::One(slot) => self.ir.slot_values(self.op, slot).collect(),
            Slots::Operands => self.ir.operands(self.op).into(),
            Slots::Results => self.ir.results(self.op).collect(),
        }
    }

    fn is_present(&self, element: &Element) -> bool {
        let ir = self.ir;
        let op = self.op;
        let signature = ir.kind(op).signature();
        let has_attr = |name| {
            let default = signature
                .attr(name)
                .and_then(|field| field.default.as_ref());
            ir.attr(op, name)
                .is_some_and(|value| Some(value) != default)
        };
        match element {
            &Element::Operands(slots) | &Element::Types(slots) => !self.in_slots(slots).is_empty(),
            Element::Attr(field) => has_attr(field.name),
            &Element::Region(index) => ir
                .regions(op)
                .nth(index)
                .is_some_and(|region| ir.entry(region).is_some()),
            Element::Custom(_, arguments) => {
                arguments.iter().any(|name| match signature.slot(name) {
                    Some(slot) => ir.slot_values(op, slot).len() != 0,
                    None => has_attr(name),
                })
            }
            Element::Optional { then, anchor, .. } => self.is_present(&then[*anchor]),
            _ => false,
        }
    }
}
