//! The private copies of OpenACC constructs that run on the host.
//!
//! flang's recipes for them lose the lower bounds of an array, so the copies are made here.

use gangplank_abi::entry;
use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Result, Value};

use super::openacc::entries;
use super::variable::{Variable, declaration};
use super::{Host, build, clauses};
use crate::fir::{self, FirType};

/// Has the code in `construct` use `new` for the variable of `entry`. Where the clause names a
/// section, flang leaves that code using the variable itself, or the address that the clause's
/// descriptor was made of.
pub(super) fn substitute(b: &mut Builder, construct: Op, entry: Op, new: Value) {
    let variable = b.named_operand(entry, "var");
    let result = b.result(entry);
    b.replace_uses_inside(result, new, construct);
    b.replace_uses_inside(variable, new, construct);
    let Some(maker) = b
        .defining_op(variable)
        .filter(|&op| matches!(b.kind(op), fir::EMBOX | fir::REBOX))
    else {
        return;
    };
    let base = b.operand(maker, 0);
    let is_sliced = !b.operand_group(maker, "slice").is_empty();
    if !is_sliced && !b.uses_inside(base, construct).is_empty() {
        let ty = b.ty(base);
        let new_base = match b.kind(maker) {
            fir::EMBOX => b.value(NewOp::new(fir::BOX_ADDR).operands(&[new]).result(ty)),
            _ => fir::convert(b, new, ty),
        };
        b.replace_uses_inside(base, new_base, construct);
    }
}

pub(super) fn is_optional(ir: &Ir, value: Value) -> bool {
    let attributes = declaration(ir, value).and_then(|declare| ir.attr(declare, "fortran_attrs"));
    matches!(attributes, Some(Attr::Opaque(text)) if text.contains("optional"))
}

impl Host<'_> {
    /// Whether it is the plain address of a number or a logical.
    pub(super) fn is_scalar(&self, ir: &Ir, value: Value) -> bool {
        let ty = self.types.of(ir.ty(value));
        !ty.is_box() && matches!(ty.target(), Some(FirType::Number(_) | FirType::Logical(_)))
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
            Variable::Plain {
                address,
                element_bytes,
                extents,
            } => {
                let bytes = extents
                    .into_iter()
                    .fold(element_bytes, |bytes, extent| b.mul(bytes, extent));
                let memory = self
                    .calls
                    .value(b, entry::PRIVATE, [address, bytes, copies]);
                [fir::convert(b, memory, ty), memory]
            }
        };
        let b = &mut b.at(after);
        // The construct may have allocated it anew.
        if matches!(&target, Some(FirType::Box { content, .. }) if matches!(**content, FirType::Heap(_)))
        {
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
        named.extend(
            ir.operands(construct)
                .iter()
                .filter_map(|&operand| ir.defining_op(operand)),
        );
        named.extend(ir.collect(construct, |op| ir.kind(op) == acc::REDUCTION));
        let named: Vec<Value> = named
            .into_iter()
            .flat_map(|entry| clauses(ir, entry, "var"))
            .collect();
        for value in ir.captures(construct) {
            let may_write = |user: Op| ir.kind(user) != fir::LOAD && ir.kind(user) != acc::PRIVATE;
            if self.is_scalar(ir, value)
                && !named.contains(&value)
                && ir
                    .defined_by(value, fir::DECLARE)
                    .is_some_and(|declare| !self.is_declared(ir, declare))
                && ir
                    .uses_inside(value, construct)
                    .iter()
                    .any(|found| may_write(found.op))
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
        let address = ir.defined_by(ir.operand(declare, 0), fir::ADDRESS_OF);
        let global =
            address.and_then(|address| self.symbols.get(fir::symbol(ir, address, "symbol")?));
        std::iter::once(&declare)
            .chain(global)
            .any(|&op| ir.attr(op, "acc.declare").is_some())
    }
}
