//! The private copies of OpenACC constructs that run on the host.
//!
//! flang's recipes for them lose the lower bounds of an array, so the copies are made here.

use gangplank_abi::entry;
use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Builder, Ir, Op, Result, Value};

use super::Host;
use super::openacc::entries;
use super::variable::{Variable, declaration, substitute};
use crate::fir::{self, FirType, build, clauses};

pub(super) fn is_optional(ir: &Ir, value: Value) -> bool {
    declaration(ir, value).is_some_and(|declare| fir::declares(ir, declare, "optional"))
}

impl Host<'_> {
    /// Whether it is the plain address of a number or a logical.
    pub(super) fn is_scalar(&self, ir: &Ir, value: Value) -> bool {
        self.types.of(ir.ty(value)).is_address_of_scalar()
    }

    /// A copy of a variable that lasts until the end of `construct`, and has its value if `copies`.
    pub(super) fn private_copy(
        &mut self,
        b: &mut Builder,
        construct: Op,
        value: Value,
        copies: bool,
    ) -> Result<Value> {
        let ty = b.ty(value);
        let after = b.after(construct);
        let target = self.types.of(ty).target().cloned();
        if self.is_scalar(b, value) && !is_optional(b, value) {
            let copy = build::alloca(b, build::pointee(ty));
            if copies {
                build::store(b, value, copy);
            }
            return Ok(build::adapt(b, copy, ty));
        }
        let copies = build::int(b, copies.into());
        let [copy, mut memory] = match self.variable(b, value, &[])? {
            Variable::Described(_) => self.change_descriptor(b, value, |host, b, descriptor| {
                host.calls
                    .value(b, entry::DESCRIBED_PRIVATE, [descriptor, copies])
            }),
            Variable::Plain(array) => {
                let arguments = [array.address, array.bytes(b), copies];
                let memory = self.calls.value(b, entry::PRIVATE, arguments);
                [fir::convert(b, memory, ty), memory]
            }
        };
        let b = &mut b.at(after);
        // The construct may have allocated it anew.
        if target.as_ref().is_some_and(FirType::is_allocatable) {
            let arguments = [build::word(b, copy), build::int(b, 8), build::int(b, 0)];
            memory = self.calls.value(b, entry::READ, arguments);
        }
        self.calls.call(b, entry::RELEASE, [memory]);
        Ok(copy)
    }

    /// Applies the `private`, `firstprivate` and `reduction` clauses of a construct or loop.
    pub(super) fn privatize_openacc(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        for field in [
            "privateOperands",
            "firstprivateOperands",
            "reductionOperands",
        ] {
            for operand in clauses(b, op, field) {
                let Some(entry) = b.defining_op(operand) else {
                    continue;
                };
                let variable = b.named_operand(entry, "var");
                let copy = match b.kind(entry) {
                    acc::REDUCTION => self.openacc_reduction(b, op, entry)?,
                    kind => self.private_copy(b, op, variable, kind != acc::PRIVATE)?,
                };
                substitute(b, op, entry, copy);
            }
        }
        Ok(())
    }

    /// A scalar that no clause names is `firstprivate`, but in `kernels`.
    pub(super) fn privatize_implicitly(&mut self, ir: &mut Ir, construct: Op) -> Result<()> {
        if ir.kind(construct) == acc::KERNELS {
            return Ok(());
        }
        let mut named: Vec<Op> = ir
            .self_and_ancestors(construct)
            .flat_map(|outer| entries(ir, outer))
            .collect();
        let items = ir.operands(construct).iter();
        named.extend(items.filter_map(|&item| ir.defining_op(item)));
        named.extend(ir.collect(construct, |op| ir.kind(op) == acc::REDUCTION));
        let named: Vec<Value> = named
            .into_iter()
            .flat_map(|entry| clauses(ir, entry, "var"))
            .collect();
        for value in ir.captures(construct) {
            let may_write = |user: Op| ir.kind(user) != fir::LOAD && ir.kind(user) != acc::PRIVATE;
            let declare = ir.defined_by(value, fir::DECLARE);
            if self.is_scalar(ir, value)
                && !named.contains(&value)
                && declare.is_some_and(|declare| !self.is_declared(ir, declare))
                && ir
                    .users(value)
                    .any(|user| may_write(user) && ir.is_inside(user, construct))
            {
                let copy =
                    self.private_copy(&mut Builder::before(ir, construct), construct, value, true)?;
                ir.replace_uses_inside(value, copy, construct);
            }
        }
        Ok(())
    }

    /// Whether `acc declare` names the variable.
    fn is_declared(&self, ir: &Ir, declare: Op) -> bool {
        let address = ir.defined_by(ir.named_operand(declare, "memref"), fir::ADDRESS_OF);
        let global =
            address.and_then(|address| self.symbols.get(fir::symbol(ir, address, "symbol")?));
        std::iter::once(&declare)
            .chain(global)
            .any(|&op| ir.attr(op, "acc.declare").is_some())
    }
}
