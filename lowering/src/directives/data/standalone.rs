//! The OpenACC data directives that are not part of a compute construct.
//!
//! The entry and exit ops of a directive act together, where the directive is. Any other acts where
//! it stands.

use gangplank_abi::DataActions;
use gangplank_frontend::clauses::openacc::{
    directive_actions, entry_actions, exit_actions, is_entry, is_exit, is_transparent,
    listed_entries, takes_reference,
};
use gangplank_frontend::dialects::{acc, gangplank};
use gangplank_frontend::enums::{DataClause, DeviceType};
use gangplank_frontend::{Builder, Ir, Op, OpKind, Position, Result, Traits, Value};
use rustc_hash::FxHashSet;

use super::openacc::{Pair, is_directive, read_clause, variable_of};
use super::{clause, dissolve};
use crate::directives::operands::{answer_bounds_query, is_bounds_query, optional};

/// `ops` are in the order of the text.
pub(super) fn lower(ir: &mut Ir, ops: &[Op]) -> Result<()> {
    let mut lowering = Lowering {
        ir,
        done: FxHashSet::default(),
    };
    for &op in ops {
        lowering.directive(op)?;
    }
    for &op in ops {
        lowering.lone_op(op)?;
    }
    for &op in ops.iter().rev() {
        let kind = ir.kind(op);
        if is_entry(kind) && !ir.is_erased(op) {
            ir.replace(op, &[variable_of(ir, op)]);
        } else if is_exit(kind) || is_data_directive(kind) || is_control(kind) {
            dissolve(ir, op);
        }
    }
    for &op in ops {
        if ir.kind(op) == acc::BOUNDS && !ir.is_used(ir.result(op)) {
            ir.erase(op);
        }
    }
    Ok(())
}

fn is_data_directive(kind: OpKind) -> bool {
    is_directive(kind) && !kind.has(Traits::LAUNCH)
}

/// There is one device, which is ready whenever it is needed.
fn is_control(kind: OpKind) -> bool {
    matches!(kind, acc::WAIT | acc::INIT | acc::SHUTDOWN | acc::SET)
}

struct Lowering<'a> {
    ir: &'a mut Ir,
    /// The entry and exit ops that have acted. They stay until the end, since later ops refer to
    /// them.
    done: FxHashSet<Op>,
}

impl Lowering<'_> {
    fn directive(&mut self, op: Op) -> Result<()> {
        match self.ir.kind(op) {
            acc::DATA | acc::DECLARE | acc::KERNEL_ENVIRONMENT => self.region(op),
            acc::HOST_DATA => self.host_data(op),
            acc::ENTER_DATA | acc::DECLARE_ENTER => self.enter(op),
            acc::EXIT_DATA | acc::DECLARE_EXIT => self.exit_or_update(op, gangplank::DATA_EXIT),
            acc::UPDATE => self.exit_or_update(op, gangplank::DATA_UPDATE),
            acc::SET
                if let Some(DeviceType::Host | DeviceType::Multicore) =
                    self.ir.get(op, "device_type") =>
            {
                let message = "can't make the host the current device";
                let help =
                    "give the compute constructs a `self` clause, or run with `--device cpu`";
                Err(self.ir.op_error(op, message).with_help(help))
            }
            kind if is_bounds_query(kind) => {
                let message = "needs its bounds straight from an `acc.bounds`";
                answer_bounds_query(self.ir, op).ok_or_else(|| self.ir.op_error(op, message))
            }
            _ => Ok(()),
        }
    }

    /// The entry ops of a directive that no earlier one has listed.
    fn own_entries(&self, directive: Op) -> Vec<Op> {
        let mut entries = listed_entries(self.ir, directive);
        entries.retain(|entry| !self.done.contains(entry));
        entries
    }

    fn region(&mut self, op: Op) -> Result<()> {
        let condition = optional(self.ir, op, "ifCond");
        let mut pairs = Vec::new();
        for entry in self.own_entries(op) {
            match Pair::around(self.ir, entry, op, is_entry) {
                Some(pair) => pairs.push(pair),
                None if condition.is_some() && takes_reference(self.ir.kind(entry)) => {
                    let message = "is used outside the directive whose `if` clause governs it";
                    let help = "put entry ops just before their directive, and exit ops just after";
                    return Err(self.ir.op_error(entry, message).with_help(help));
                }
                None => {}
            }
        }
        let mut b = Builder::before(self.ir, op);
        let holds = pairs.iter().map(|pair| pair.read(&mut b));
        let holds = holds.collect::<Result<Vec<_>>>()?;
        let clauses = clause::surround(self.ir, op, &holds, condition);
        for (pair, clause) in pairs.into_iter().zip(clauses) {
            self.done.extend(pair.exits);
            self.give_view(pair.entry, Position::Before(op), condition, |_| Ok(clause))?;
        }
        Ok(())
    }

    /// Finishes an entry op. What uses its result as a memref gets a view, which is made at
    /// `position`.
    fn give_view(
        &mut self,
        entry: Op,
        position: Position,
        condition: Option<Value>,
        clause: impl FnOnce(&mut Builder) -> Result<Value>,
    ) -> Result<()> {
        self.done.insert(entry);
        let needs_view = |ir: &Ir, user| {
            !is_exit(ir.kind(user)) && !is_directive(ir.kind(user)) && !is_lookup(ir, user)
        };
        let result = self.ir.result(entry);
        let loc = self.ir.loc(entry);
        if self.ir.users(result).any(|user| needs_view(self.ir, user)) {
            let mut b = Builder::new(self.ir, position, loc);
            let clause = clause(&mut b)?;
            let view = clause::view(&mut b, clause, condition);
            b.replace_uses_if(result, view, |ir, found| needs_view(ir, found.op));
        }
        Ok(())
    }

    fn host_data(&mut self, op: Op) -> Result<()> {
        let actions = directive_actions(self.ir, op) | DataActions::PARTIAL;
        let condition = optional(self.ir, op, "ifCond");
        for entry in self.own_entries(op) {
            self.done.insert(entry);
            let mut b = Builder::before(self.ir, op);
            let clause = read_clause(&mut b, entry, entry, actions)?.emit(&mut b);
            let view = clause::view(&mut b, clause, condition);
            for value in [self.ir.result(entry), variable_of(self.ir, entry)] {
                self.ir.replace_uses_inside(value, view, op);
            }
        }
        Ok(())
    }

    fn enter(&mut self, op: Op) -> Result<()> {
        let count = directive_actions(self.ir, op);
        let mut entries = self.own_entries(op);
        entries.retain(|&entry| takes_reference(self.ir.kind(entry)));
        let condition = optional(self.ir, op, "ifCond");
        let mut b = Builder::before(self.ir, op);
        let read = |&entry: &Op| {
            let actions = entry_actions(&b, entry) | count;
            read_clause(&mut b, entry, entry, actions)
        };
        let clauses = entries.iter().map(read).collect::<Result<Vec<_>>>()?;
        // Something may use an entry's result before the directive does.
        let uses_entry = |op: Op| {
            entries
                .iter()
                .any(|&it| b.operands(op).contains(&b.result(it)))
        };
        let user = b
            .ops_before(op)
            .take_while(|&op| !is_directive(b.kind(op)))
            .find(|&op| !is_lookup(&b, op) && uses_entry(op));
        if let Some(user) = user {
            return Err(b.op_error(user, "uses device data before the directive that maps it"));
        }
        let values = clause::emit(&mut b, gangplank::DATA_ENTER, &clauses, condition);
        for (entry, clause) in entries.into_iter().zip(values) {
            self.give_view(entry, Position::Before(op), condition, |_| Ok(clause))?;
        }
        Ok(())
    }

    /// The directive acts after its last exit op, since those may have bounds of their own.
    fn exit_or_update(&mut self, op: Op, kind: OpKind) -> Result<()> {
        let common = directive_actions(self.ir, op);
        let ir = &*self.ir;
        let token = optional(ir, op, "token");
        let opening = token.and_then(|token| ir.defined_by(token, acc::DECLARE_ENTER));
        let mut entries = listed_entries(ir, op);
        if entries.is_empty()
            && let Some(opening) = opening
        {
            entries = listed_entries(ir, opening);
        }
        entries.retain(|&entry| !is_transparent(ir.kind(entry)));

        let (exits, last) = exits_after(ir, op, &entries);

        let condition = optional(ir, op, "ifCond");
        let position = ir.after(last);
        let loc = ir.loc(op);
        let mut b = Builder::new(self.ir, position, loc);
        let mut clauses = Vec::new();
        for (&entry, &exit) in entries.iter().zip(&exits) {
            let actions = match exit {
                _ if b.kind(entry) == acc::UPDATE_DEVICE => entry_actions(&b, entry),
                Some(exit) if b.kind(exit) == acc::DETACH => continue,
                Some(exit) => exit_actions(&b, exit),
                None => match b.get(entry, "dataClause") {
                    Some(DataClause::Detach) => continue,
                    Some(DataClause::Copyout | DataClause::UpdateHost | DataClause::UpdateSelf) => {
                        DataActions::FROM
                    }
                    _ => DataActions::empty(),
                },
            };
            let source = exit.unwrap_or(entry);
            clauses.push(read_clause(&mut b, entry, source, actions | common)?);
        }
        clause::emit(&mut b, kind, &clauses, condition);
        self.done.extend(exits.into_iter().flatten());
        for entry in entries {
            if self.ir.kind(entry) == acc::UPDATE_DEVICE {
                self.look_up(entry, DataActions::empty())?;
            }
        }
        Ok(())
    }

    /// Gives the result of an entry op whatever is present of its variable where it stands.
    fn look_up(&mut self, entry: Op, actions: DataActions) -> Result<()> {
        let clause = |b: &mut Builder| {
            Ok(read_clause(b, entry, entry, actions | DataActions::PARTIAL)?.emit(b))
        };
        self.give_view(entry, Position::Before(entry), None, clause)
    }

    fn lone_op(&mut self, op: Op) -> Result<()> {
        let ir = &*self.ir;
        if self.done.contains(&op) || ir.is_erased(op) {
            return Ok(());
        }
        let count = |op| match ir.get(op, "structured") {
            Some(false) => DataActions::DYNAMIC,
            _ => DataActions::empty(),
        };
        let entry = match ir.kind(op) {
            acc::COPYOUT | acc::DELETE | acc::UPDATE_HOST => {
                match ir.defining_op(ir.operand(op, 0)) {
                    Some(entry) if is_entry(ir.kind(entry)) => entry,
                    _ => {
                        return Err(
                            ir.op_error(op, "needs its device pointer straight from an entry op")
                        );
                    }
                }
            }
            _ => op,
        };
        let update = |direction| (gangplank::DATA_UPDATE, direction | DataActions::PRESENT);
        let (kind, actions) = match ir.kind(op) {
            acc::GETDEVICEPTR => return self.look_up(op, DataActions::empty()),
            acc::USE_DEVICE => return self.look_up(op, DataActions::PRESENT),
            acc::UPDATE_DEVICE => update(DataActions::TO),
            kind if takes_reference(kind) => {
                (gangplank::DATA_ENTER, entry_actions(ir, op) | count(op))
            }
            // What is left to do is the exit ops of entries that map data.
            _ if entry == op || is_transparent(ir.kind(entry)) => return Ok(()),
            acc::UPDATE_HOST => update(DataActions::FROM),
            _ if takes_reference(ir.kind(entry)) => {
                (gangplank::DATA_EXIT, exit_actions(ir, op) | count(entry))
            }
            _ => (gangplank::DATA_EXIT, exit_actions(ir, op) | count(op)),
        };
        let mut b = Builder::before(self.ir, op);
        let clause = read_clause(&mut b, entry, op, actions)?;
        let clause = clause::emit(&mut b, kind, &[clause], None)[0];
        if entry == op {
            self.give_view(op, Position::Before(op), None, |_| Ok(clause))
        } else {
            Ok(())
        }
    }
}

/// The exit op after `directive` for each of its `entries`, and the last of those or else the
/// directive itself.
fn exits_after(ir: &Ir, directive: Op, entries: &[Op]) -> (Vec<Option<Op>>, Op) {
    let has_exit = |&&entry: &&Op| ir.users(ir.result(entry)).any(|it| is_exit(ir.kind(it)));
    let mut missing = entries.iter().filter(has_exit).count();
    let mut exits = vec![None; entries.len()];
    let mut last = directive;
    for op in ir.ops_after(directive) {
        if missing == 0 || ir.kind(op) == ir.kind(directive) {
            break;
        }
        let is_for = |&entry: &Op| is_exit(ir.kind(op)) && ir.operand(op, 0) == ir.result(entry);
        if let Some(number) = entries.iter().position(is_for)
            && exits[number].is_none()
        {
            exits[number] = Some(op);
            last = op;
            missing -= 1;
        }
    }
    (exits, last)
}

/// An entry op that finds the host variable behind its operand.
fn is_lookup(ir: &Ir, op: Op) -> bool {
    is_entry(ir.kind(op)) && !is_transparent(ir.kind(op))
}
