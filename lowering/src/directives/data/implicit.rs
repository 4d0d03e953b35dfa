//! The data attributes of variables that a compute construct uses without naming them in a clause.

use gangplank_abi::DataActions;
use gangplank_frontend::clauses::openacc::{is_entry, listed_entries};
use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{acc, affine, gangplank, memref, omp};
use gangplank_frontend::enums::DefaultValue;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, NewOp, Op, OpKind, Result, Type, Value, Values,
};

use super::clause::{Clause, Hold, holds_pointers};
use super::hoist::is_on_chip;
use super::openacc::{host_variable, variable_of};
use super::{Construct, Side, globals};
use crate::analysis::alias::{ON_DEVICE, global_name};
use crate::analysis::variables::is_scalar;
use crate::directives::FIRSTPRIVATE;
use crate::directives::operands::makes_private_copy;

#[derive(Clone, Copy, PartialEq, Eq)]
enum DataAttribute {
    Firstprivate,
    Copy,
    Present,
    /// A clause or declaration further out has put it, or a section of it, on the device.
    Visible,
}

fn is_same_variable(ir: &Ir, a: Value, b: Value) -> bool {
    a == b || global_name(ir, a).is_some_and(|name| Some(name) == global_name(ir, b))
}

/// The name of a variable is that of its global, or what any clause calls it.
fn name_of(ir: &Ir, variable: Value) -> Option<Attr> {
    let of_global = global_name(ir, variable)
        .and_then(|name| Some(Attr::String(name.as_symbol()?.last()?.clone())));
    // A name is only for messages, and not worth a long search at each construct.
    const MAX_USERS: usize = 256;
    let clauses = ir
        .users(variable)
        .take(MAX_USERS)
        .filter_map(|user| Some((user, ir.attr(user, "name")?)));
    of_global.or_else(|| Some(clauses.min_by_key(|named| named.0)?.1.clone()))
}

fn describe(ir: &Ir, variable: Value) -> String {
    match name_of(ir, variable).as_ref().and_then(Attr::as_str) {
        Some(name) => format!("`{name}`"),
        None if is_scalar(ir, variable) => "this scalar".into(),
        None => "this array".into(),
    }
}

impl Construct<'_> {
    /// Deals with those of `unnamed` that are host memory, and with the variables of the
    /// construct's reductions.
    pub(super) fn map_implicitly(
        &mut self,
        unnamed: &[Value],
        remarks: &mut Vec<Remark>,
    ) -> Result<()> {
        let ir = &*self.ir;
        let operands = ir.operands(self.op).iter();
        let reductions: Vec<Op> = operands
            .filter_map(|&operand| ir.defined_by(operand, acc::REDUCTION))
            .collect();
        let reduced: Values = reductions.iter().map(|&op| variable_of(ir, op)).collect();
        let mut holds: Vec<Hold> = Vec::new();
        let mut variables = Vec::new();
        for &value in unnamed.iter().chain(&reduced) {
            let variable = self.host_side(value);
            if !self.is_host_memory(variable) || variables.contains(&variable) {
                continue;
            }
            let reduction = reductions
                .iter()
                .find(|&&op| variable_of(self.ir, op) == value);
            let mut users = self.users_inside(variable);
            users.retain(|&user| !matches!(self.ir.kind(user), acc::PRIVATE | memref::DIM));
            users.extend(reduction);
            let Some(&first) = users.first() else {
                continue;
            };
            variables.push(variable);
            if self.view_of(variable).is_some() {
                continue;
            }
            let attribute = self.attribute(variable, &users)?;
            remarks.extend(self.remark(variable, attribute, first));
            match attribute {
                DataAttribute::Firstprivate => self.pass_by_value(variable, variable),
                _ => holds.push(self.implicit_hold(variable, attribute, first)),
            }
        }
        self.hold(&holds);
        for variable in variables {
            let Some(view) = self.view_of(variable) else {
                continue;
            };
            self.replace_inside(variable, view);
            for &reduction in &reductions {
                if host_variable(self.ir, variable_of(self.ir, reduction)) == variable {
                    self.ir.set_operand_group(reduction, "var", &[view]);
                }
            }
        }
        Ok(())
    }

    /// On the host, the result of an entry op stands for its variable, which is then no longer
    /// unnamed.
    fn host_side(&mut self, value: Value) -> Value {
        let host = host_variable(self.ir, value);
        if self.side == Side::Device || host == value {
            return value;
        }
        self.replace_inside(value, host);
        self.mapped.push((host, host));
        host
    }

    fn is_host_memory(&mut self, value: Value) -> bool {
        let ir = &*self.ir;
        let ty = self.ir.ty(value);
        let is_elsewhere = ir.defining_op(value).is_some_and(|op| match ir.kind(op) {
            memref::GET_GLOBAL => self
                .symbols
                .resolve(ir, op, "name")
                .is_some_and(|it| ir.attr(it, "constant").is_some()),
            kind => kind == gangplank::DEVICE_VIEW || is_entry(kind) || makes_private_copy(kind),
        });
        let is_on_device = ir
            .defining_op(ir.view_root(value))
            .is_some_and(|op| ir.attr(op, ON_DEVICE).is_some());
        ty.is_memref() && !holds_pointers(ty) && !is_on_chip(ty) && !is_elsewhere && !is_on_device
    }

    fn view_of(&self, variable: Value) -> Option<Value> {
        let is_it = |&&(host, view): &&(Value, Value)| {
            is_same_variable(self.ir, host, variable) && self.ir.ty(view) == self.ir.ty(variable)
        };
        self.mapped.iter().find(is_it).map(|mapped| mapped.1)
    }

    fn attribute(&mut self, variable: Value, users: &[Op]) -> Result<DataAttribute> {
        let root = self.ir.view_root(variable);
        if self.is_visible(root) {
            return Ok(DataAttribute::Visible);
        }
        let ir = &*self.ir;
        let kind = self.ir.kind(self.op);
        let is_scalar = is_scalar(ir, variable) && is_scalar(ir, root);
        let is_reduced = users.iter().any(|&user| ir.kind(user) == acc::REDUCTION);
        let default = ir
            .self_and_ancestors(self.op)
            .find_map(|op| ir.get::<DefaultValue>(op, "defaultAttr"));
        if default == Some(DefaultValue::None) && !is_reduced {
            let name = describe(ir, variable);
            let message = format!("{name} needs a data clause, because of `default(none)`");
            return Err(Diagnostic::new(ir.loc(users[0]), message)
                .with_note(ir.loc(self.op), "in this construct"));
        }
        Ok(match default {
            _ if is_scalar && kind != acc::KERNELS && !is_reduced => DataAttribute::Firstprivate,
            Some(DefaultValue::Present) if !is_scalar && !is_reduced => DataAttribute::Present,
            _ => DataAttribute::Copy,
        })
    }

    /// The target of a pointer counts too, since a clause would have named it through another load.
    fn is_visible(&mut self, root: Value) -> bool {
        let ir = &*self.ir;
        let is_it =
            |other: Value| is_same_variable(ir, ir.view_root(host_variable(ir, other)), root);
        let is_declared = ir.defining_op(root).is_some_and(|op| match ir.kind(op) {
            memref::GET_GLOBAL => self
                .symbols
                .resolve(ir, op, "name")
                .is_some_and(|it| globals::is_declared(ir, it)),
            kind => {
                matches!(kind, memref::LOAD | affine::LOAD)
                    || is_entry(kind)
                    || ir.attr(op, "acc.declare").is_some()
            }
        });
        let entries = ir.users(root).filter(|&user| is_entry(ir.kind(user)));
        let is_declared_here = self.has_declare_enter
            && entries
                .flat_map(|entry| ir.users(ir.result(entry)))
                .any(|it| ir.kind(it) == acc::DECLARE_ENTER);
        let regions = ir
            .ancestors(self.op)
            .filter(|&outer| matches!(ir.kind(outer), acc::DATA | acc::DECLARE));
        let mut around = regions
            .flat_map(|region| listed_entries(ir, region))
            .map(|entry| variable_of(ir, entry));
        is_declared
            || is_declared_here
            || around.any(is_it)
            || self.mapped.iter().any(|mapped| is_it(mapped.0))
    }

    fn implicit_hold(&self, variable: Value, attribute: DataAttribute, first_user: Op) -> Hold {
        let copy = DataActions::TO | DataActions::FROM;
        let actions = match attribute {
            DataAttribute::Present => DataActions::PRESENT,
            DataAttribute::Copy if self.ir.kind(self.op) != omp::TARGET => copy,
            _ => copy | DataActions::PARTIAL,
        };
        let name = name_of(self.ir, variable);
        let loc = self.ir.loc(first_user);
        Hold {
            clause: Clause::whole(variable, actions, name, loc),
            on_exit: actions,
        }
    }

    fn remark(&self, variable: Value, attribute: DataAttribute, first_user: Op) -> Option<Remark> {
        let outcome = match attribute {
            DataAttribute::Firstprivate => "firstprivate",
            DataAttribute::Copy => "copied to the device and back, unless it is present",
            DataAttribute::Present => "taken to be present, because of `default(present)`",
            DataAttribute::Visible => return None,
        };
        let message = format!("{} is implicitly {outcome}", describe(self.ir, variable));
        Some(Remark::new(self.ir.loc(first_user), message))
    }

    /// Gives what uses `stand_in` in the body the value that the scalar `variable` has at the
    /// launch.
    pub(super) fn pass_by_value(&mut self, stand_in: Value, variable: Value) {
        let users = self.users_inside(stand_in);
        let op = self.op;
        if users.is_empty() {
            return;
        }
        let mut b = Builder::before(self.ir, op);
        let value = b.load(variable, &[]);
        let is_load = |&user: &Op| matches!(b.kind(user), memref::LOAD | affine::LOAD);
        if users.iter().all(is_load) {
            for load in users {
                b.replace(load, &[value]);
            }
            return;
        }
        // Each gang has a copy of its own, but the teams of a target share one.
        let ty = b.ty(variable);
        let is_shared = b.kind(op) == omp::TARGET;
        let copy = if is_shared {
            scalar_like(&mut b, memref::ALLOC, ty, value)
        } else {
            let start = b.start(b.body(op));
            scalar_like(&mut b.at(start), memref::ALLOCA, ty, value)
        };
        let allocation = b.defining_op(b.view_root(copy)).expect("it is new");
        b.set_attr(allocation, FIRSTPRIVATE, Attr::Unit);
        if let Some(name) = name_of(&b, variable) {
            b.set_attr(allocation, "name", name);
        }
        if is_shared {
            let after = b.after(op);
            b.at(after).statement(memref::DEALLOC, &[copy]);
        }
        self.replace_inside(stand_in, copy);
    }
}

/// A new variable of type `ty` that holds `value`.
fn scalar_like(b: &mut Builder, allocation: OpKind, ty: Type, value: Value) -> Value {
    let memref = ty.as_memref().expect("a scalar has rank 0");
    let has_dynamic_offset = memref
        .strided()
        .is_some_and(|layout| layout.offset.is_none());
    let allocated = if has_dynamic_offset {
        Type::memref(&[], memref.element, memref.space.clone())
    } else {
        ty
    };
    let variable = b.value(NewOp::new(allocation).groups(&[]).result(allocated));
    b.store(value, variable, &[]);
    b.cast(memref::CAST, variable, ty)
}
