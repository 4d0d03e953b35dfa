//! A `do concurrent` that the device can't run may still use data that is current only there. The
//! host borrows that for the length of the loop.

use gangplank_abi::entry;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Type, Value};
use indexmap::IndexSet;

use super::variable::Variable;
use super::{Host, build, components};
use crate::fir;

impl Host<'_> {
    pub(super) fn borrow_around(&mut self, b: &mut Builder, construct: Op) {
        let after = b.after(construct);
        self.calls.call(&mut b.at(after), entry::END_LOAN, []);
        let is_lent = self.calls.value(b, entry::BEGIN_LOAN, []);
        let is_lent = b.cmpi_int(IntPredicate::Ne, is_lent, 0);
        b.position = build::branches(b, is_lent)[0];

        // On the device too, the loop would get the host's value of a scalar that it only reads.
        let is_only_read = |value| {
            b.uses_inside(value, construct)
                .iter()
                .all(|it| b.kind(it.op) == fir::LOAD)
        };
        let mut variables = b.captures(construct);
        variables.retain(|&value| !(self.is_scalar(b, value) && is_only_read(value)));
        for (symbol, ty) in self.globals_of_callees(b, construct) {
            variables.push(build::address_of(b, &symbol, ty));
        }
        for variable in variables {
            self.borrow(b, variable);
        }
    }

    fn borrow(&mut self, b: &mut Builder, value: Value) {
        // What is no variable, such as a bound, has no copy on the device.
        let Ok(variable) = self.variable(b, value, &[]) else {
            return;
        };
        let layout = components::layout(self.types, b.ty(value)).unwrap_or_default();
        let layout = self.calls.text(b, &layout);
        match variable {
            Variable::Described(descriptor) => {
                self.calls
                    .call(b, entry::DESCRIBED_BORROW, [descriptor, layout])
            }
            Variable::Plain(array) => {
                let [address, bytes] = self.describe(b, &array);
                self.calls.call(b, entry::BORROW, [address, bytes, layout]);
            }
        }
    }

    /// The variables that the procedures of this file use on the loop's behalf, each with the type
    /// of its address.
    fn globals_of_callees(&self, ir: &Ir, construct: Op) -> IndexSet<(String, Type)> {
        let mut code = IndexSet::from([construct]);
        let mut globals = IndexSet::new();
        let mut next = 0;
        while let Some(&owner) = code.get_index(next) {
            ir.walk(owner, &mut |op| {
                code.extend(fir::callee(ir, op).and_then(|callee| self.symbols.get(callee)));
                if ir.kind(op) == fir::ADDRESS_OF
                    && let Some(symbol) = fir::symbol(ir, op, "symbol")
                    && let Some(&global) = self.symbols.get(symbol)
                    && ir.attr(global, "constant").is_none()
                {
                    globals.insert((symbol.to_owned(), ir.ty(ir.result(op))));
                }
            });
            next += 1;
        }
        globals
    }
}
