//! OpenACC's entry and exit ops, and the data clauses of its compute constructs.
//!
//! The dialect splits a clause such as `copy(x)` in two. An *entry op*, `acc.copyin`, stands before
//! the directive and gives the device's copy. An *exit op*, `acc.copyout`, stands after it.

use gangplank_abi::DataActions;
use gangplank_frontend::clauses::openacc::{
    LISTED, entry_actions, exit_actions, gives_copy, is_entry, is_exit, listed_entries,
    takes_reference,
};
use gangplank_frontend::dialects::{Dialect, acc, scf};
use gangplank_frontend::{
    Builder, Ir, Mapping, Op, OpKind, Position, Result, Traits, Value, Values,
};

use super::clause::{Clause, Hold};
use super::{Construct, Side};
use crate::directives::operands::{has_field, makes_private_copy};

pub(super) fn variable_of(ir: &Ir, entry: Op) -> Value {
    ir.named_operand(entry, "var")
}

/// The host variable behind the results of entry ops.
pub(super) fn host_variable(ir: &Ir, mut value: Value) -> Value {
    while let Some(entry) = ir.defining_op(value).filter(|&op| gives_copy(ir.kind(op))) {
        value = variable_of(ir, entry);
    }
    value
}

pub(super) fn is_directive(kind: OpKind) -> bool {
    kind.dialect() == Dialect::Acc && has_field(kind, LISTED)
}

/// A clause for the variable of `entry`, with the bounds of `source`, which is that op or an exit
/// op for it.
pub(super) fn read_clause(
    b: &mut Builder,
    entry: Op,
    mut source: Op,
    mut actions: DataActions,
) -> Result<Clause> {
    let given = variable_of(b, entry);
    let result = b.result(entry);
    if b.ty(given) != b.ty(result) {
        return Err(b.op_error(entry, "must give the type that it is given"));
    }
    let variable = host_variable(b, given);
    if b.operand_group(source, "bounds").is_empty() {
        source = entry;
    }
    let is_whole = b.operand_group(source, "bounds").is_empty();
    if (variable != given && is_whole) || b.get(entry, "implicit") == Some(true) {
        actions |= DataActions::PARTIAL;
    }
    let updates = [acc::UPDATE_DEVICE, acc::UPDATE_HOST, acc::UPDATE];
    let is_update = |op| updates.contains(&b.kind(op));
    let may_step = is_update(entry)
        || b.kind(source) == acc::UPDATE_HOST
        || !takes_reference(b.kind(entry)) && b.users(result).any(is_update);
    Clause::read(b, source, variable, actions, may_step)
}

/// An entry op and its exit ops, which together are a clause of one construct.
pub(super) struct Pair {
    pub entry: Op,
    pub exits: Vec<Op>,
}

impl Pair {
    /// `None` if the entry's result has a life of its own beyond `anchor`, which is the construct
    /// or is around it. Before the anchor, only the ops that `may_precede` may use it.
    pub fn around(
        ir: &Ir,
        entry: Op,
        anchor: Op,
        may_precede: impl Fn(OpKind) -> bool,
    ) -> Option<Self> {
        let is_structured =
            takes_reference(ir.kind(entry)) && ir.get(entry, "structured") != Some(false);
        if !is_structured || ir.parent_block(entry) != ir.parent_block(anchor) {
            return None;
        }
        let result = ir.result(entry);
        let uses_of = |op: Op| ir.operands(op).iter().filter(|&&it| it == result).count();
        let between = ir.ops_after(entry).take_while(|&op| op != anchor);
        let earlier = between.filter(|&op| may_precede(ir.kind(op)));
        let earlier: usize = earlier.map(uses_of).sum();
        let is_outside = |&user: &Op| user != anchor && !ir.is_inside(user, anchor);
        let outside = ir.users(result).filter(is_outside).count();

        let may_see_data = |op: Op| {
            let kind = ir.kind(op);
            ir.regions(op).len() != 0
                || is_directive(kind)
                || is_entry(kind)
                || kind.dialect() == Dialect::Func
        };
        let after = ir.ops_after(anchor).take_while(|&op| !may_see_data(op));
        let ends_it = |&op: &Op| {
            matches!(ir.kind(op), acc::COPYOUT | acc::DELETE) && ir.operand(op, 0) == result
        };
        let exits: Vec<Op> = after.filter(ends_it).take(outside - earlier).collect();
        (earlier + exits.iter().copied().map(uses_of).sum::<usize>() == outside)
            .then_some(Self { entry, exits })
    }

    pub fn read(&self, b: &mut Builder) -> Result<Hold> {
        let actions = entry_actions(b, self.entry);
        let clause = read_clause(b, self.entry, self.entry, actions)?;
        let on_exit: DataActions = self.exits.iter().map(|&op| exit_actions(b, op)).collect();
        Ok(Hold {
            on_exit: on_exit | (clause.actions & DataActions::PARTIAL),
            clause,
        })
    }
}

const QUEUE_OPERANDS: [&str; 2] = ["asyncOperands", "waitOperands"];
const QUEUE_ATTRIBUTES: [&str; 6] = [
    "asyncOperandsDeviceType",
    "asyncOnly",
    "waitOperandsSegments",
    "waitOperandsDeviceType",
    "hasWaitDevnum",
    "waitOnly",
];

impl Construct<'_> {
    pub(super) fn map_openacc_clauses(&mut self) -> Result<()> {
        for field in QUEUE_OPERANDS {
            self.ir.set_operand_group(self.op, field, &[]);
        }
        for name in QUEUE_ATTRIBUTES {
            self.ir.remove_attr(self.op, name);
        }
        self.drop_inner_directives()?;
        self.adopt_loop_clauses();

        let entries = listed_entries(self.ir, self.op);
        let pairs = match self.side {
            Side::Device => self.own_pairs(&entries),
            Side::Host => Vec::new(),
        };
        self.ir.set_operand_group(self.op, LISTED, &[]);
        let mut b = Builder::before(self.ir, self.op);
        let holds = pairs.iter().map(|pair| pair.read(&mut b));
        let holds = holds.collect::<Result<Vec<_>>>()?;
        for (pair, view) in pairs.iter().zip(self.hold(&holds)) {
            for &exit in &pair.exits {
                self.ir.erase(exit);
            }
            self.replace_inside(self.ir.result(pair.entry), view);
        }
        for pair in pairs {
            let host = host_variable(self.ir, self.ir.result(pair.entry));
            self.ir.replace(pair.entry, &[host]);
        }
        // The others act where they stand, for this construct and more.
        for entry in entries.into_iter().filter(|&op| !self.ir.is_erased(op)) {
            let host = host_variable(self.ir, variable_of(self.ir, entry));
            let view = match self.side {
                Side::Device => self.ir.result(entry),
                Side::Host => host,
            };
            self.mapped.push((host, view));
        }
        self.adopt_own_clauses();
        Ok(())
    }

    fn own_pairs(&self, entries: &[Op]) -> Vec<Pair> {
        let ir = &*self.ir;
        let choices = ir
            .ancestors(self.op)
            .take_while(|&outer| ir.kind(outer) == scf::IF);
        let anchors: Vec<Op> = std::iter::once(self.op).chain(choices).collect();
        let may_precede =
            |kind: OpKind| makes_private_copy(kind) || is_entry(kind) || kind.has(Traits::VIEW);
        // The copy that runs on the host has the same location.
        let is_rival = |user| is_directive(ir.kind(user)) && ir.loc(user) != ir.loc(self.op);
        let unshared = entries
            .iter()
            .filter(|&&entry| !ir.users(ir.result(entry)).any(is_rival));
        let pair = |&entry: &Op| {
            anchors
                .iter()
                .find_map(|&anchor| Pair::around(ir, entry, anchor, may_precede))
        };
        unshared.filter_map(pair).collect()
    }

    /// A routine may `declare` its arguments present, which on the device they are.
    fn drop_inner_directives(&mut self) -> Result<()> {
        let ir = &mut *self.ir;
        let is_data_op = |kind| is_entry(kind) || is_exit(kind) || is_directive(kind);
        for op in ir.collect(self.op, |op| is_data_op(ir.kind(op))) {
            match ir.kind(op) {
                kind if is_entry(kind) && ir.ty(variable_of(ir, op)) == ir.ty(ir.result(op)) => {
                    ir.replace(op, &[variable_of(ir, op)]);
                }
                acc::DECLARE | acc::DECLARE_ENTER | acc::DECLARE_EXIT => super::dissolve(ir, op),
                kind if is_exit(kind) => ir.erase(op),
                _ => return Err(ir.op_error(op, "can't run inside a compute construct")),
            }
        }
        Ok(())
    }

    /// Brings in the private, reduction and cache ops that stand outside but belong to loops.
    fn adopt_loop_clauses(&mut self) {
        for value in self.ir.captures(self.op) {
            if let Some(op) = self.ir.defining_op(value)
                && makes_private_copy(self.ir.kind(op))
                && !self.ir.operands(self.op).contains(&value)
            {
                self.adopt(op, self.ir.start(self.ir.body(self.op)));
            }
        }
    }

    /// Puts the construct's own private and reduction ops just before it, after the data ops.
    fn adopt_own_clauses(&mut self) {
        for value in Values::from(self.ir.operands(self.op)) {
            let is_clause =
                |&op: &Op| !self.ir.is_erased(op) && makes_private_copy(self.ir.kind(op));
            let Some(op) = self.ir.defining_op(value).filter(is_clause) else {
                continue;
            };
            let own = self.adopt(op, Position::Before(self.op));
            // A front end may leave the body using the variable itself.
            let variable = variable_of(self.ir, own);
            let copy = self.ir.result(own);
            let views = self
                .mapped
                .iter()
                .filter(|it| it.0 == variable)
                .map(|it| it.1);
            for original in views.chain([variable]).collect::<Values>() {
                if self.ir.ty(original) == self.ir.ty(copy) {
                    self.replace_inside(original, copy);
                }
            }
        }
    }

    /// Gives the construct a copy of `op` at `position`, since its twin on the other side may need
    /// another.
    fn adopt(&mut self, op: Op, position: Position) -> Op {
        let copy = self.ir.clone_op(op, &mut Mapping::default(), position);
        let old = self.ir.result(op);
        let new = self.ir.result(copy);
        let construct = self.op;
        self.ir.replace_uses_if(old, new, |ir, found| {
            found.op == construct || ir.is_inside(found.op, construct)
        });
        if !self.ir.is_used(old) {
            self.ir.erase(op);
        }
        copy
    }
}
