//! The data ops, which act on the runtime's data environment.

use gangplank_abi::host::{DataClause, Directive};
use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Attr, Op, Value};

use crate::{Compiler, Extension};

impl<E: Extension> Compiler<'_, '_, E> {
    pub(crate) fn data_clause(&mut self, clause: Value) -> DataClause {
        let ir = self.ir;
        let op = ir
            .defining_op(clause)
            .expect("the verifier has seen the clause");
        let variable = self.operand(op, "variable");
        let name = ir.attr(op, "name").and_then(Attr::as_str);
        DataClause {
            variable: variable.registers(),
            element_bytes: self.element(variable).bytes(),
            bounds: self.int_operands(op, "bounds").as_chunks().0.to_vec(),
            actions: self.get(op, "actions"),
            name: name.map(Into::into).ok_or_else(|| variable.ty.to_string()),
            origin: ir.loc(op).0,
        }
    }

    pub fn data_directive(&mut self, op: Op) -> (Directive, Vec<DataClause>) {
        let directive = match self.ir.kind(op) {
            gangplank::DATA_ENTER => Directive::Enter,
            gangplank::DATA_EXIT => Directive::Exit,
            _ => Directive::Update,
        };
        let clauses = self.ir.operands(op).iter();
        (directive, clauses.map(|&it| self.data_clause(it)).collect())
    }
}
