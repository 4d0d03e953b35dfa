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

use super::clause::{self, Clause};
use super::dissolve;
use super::openacc::{Pair, has_field, is_directive, read_clause, variable_of};

/// `ops` are in the order of the text.
pub(super) fn lower(ir: &mut Ir, ops: &[Op]) -> Result<()> {
    let mut lowering = Lowering {
        ir,
        done: FxHashSet::default(),
    };
    ops.iter().try_for_each(|&op| lowering.directive(op))?;
    ops.iter().try_for_each(|&op| lowering.lone_op(op))?;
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

fn condition(ir: &Ir, directive: Op) -> Option<Value> {
    has_field(ir.kind(directive), "ifCond")
        .then(|| ir.operand_group(directive, "ifCond").first().copied())?
}

fn flag_if(is_wanted: bool, flag: DataActions) -> DataActions {
    if is_wanted {
        flag
    } else {
        DataActions::empty()
    }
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
                if matches!(
                    self.ir.get(op, "device_type"),
                    Some(DeviceType::Host | DeviceType::Multicore)
                ) =>
            {
                let error = self
                    .ir
                    .op_error(op, "can't make the host the current device");
                Err(error.with_help(
                    "give the compute constructs a `self` clause, or run with `--device cpu`",
                ))
            }
            acc::GET_LOWERBOUND | acc::GET_UPPERBOUND | acc::GET_EXTENT | acc::GET_STRIDE => {
                self.query_bounds(op)
            }
            _ => Ok(()),
        }
    }

    /// The entry ops of a directive that no earlier one has listed.
    fn own_entries(&self, directive: Op) -> Vec<Op> {
        listed_entries(self.ir, directive)
            .into_iter()
            .filter(|entry| !self.done.contains(entry))
            .collect()
    }

    fn region(&mut self, op: Op) -> Result<()> {
        let condition = condition(self.ir, op);
        let mut pairs = Vec::new();
        for entry in self.own_entries(op) {
            match Pair::around(self.ir, entry, op, is_entry) {
                Some(pair) => pairs.push(pair),
                None if condition.is_some() && takes_reference(self.ir.kind(entry)) => {
                    let error = self.ir.op_error(
                        entry,
                        "is used outside the directive whose `if` clause governs it",
                    );
                    return Err(error.with_help(
                        "put entry ops just before their directive, and exit ops just after",
                    ));
                }
                None => {}
            }
        }
        let mut b = Builder::before(self.ir, op);
        let holds = pairs
            .iter()
            .map(|pair| pair.read(&mut b))
            .collect::<Result<Vec<_>>>()?;
        for (pair, clause) in pairs
            .into_iter()
            .zip(clause::surround(self.ir, op, &holds, condition))
        {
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
        let condition = condition(self.ir, op);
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
        let entries: Vec<Op> = self
            .own_entries(op)
            .into_iter()
            .filter(|&it| takes_reference(self.ir.kind(it)))
            .collect();
        let condition = condition(self.ir, op);
        let mut b = Builder::before(self.ir, op);
        let mut read = |&entry: &Op| {
            let actions = entry_actions(&b, entry) | count;
            read_clause(&mut b, entry, entry, actions)
        };
        let clauses = entries.iter().map(&mut read).collect::<Result<Vec<_>>>()?;
        // Something may use an entry's result before the directive does.
        let uses_entry = |op: Op| {
            entries
                .iter()
                .any(|&entry| b.operands(op).contains(&b.result(entry)))
        };
        let earlier = std::iter::successors(b.previous_op(op), |&op| b.previous_op(op));
        let earlier = earlier.take_while(|&op| !is_directive(b.kind(op)));
        if let Some(user) = earlier
            .filter(|&op| !is_lookup(&b, op))
            .find(|&op| uses_entry(op))
        {
            return Err(b.op_error(user, "uses device data before the directive that maps it"));
        }
        let values = clause::emit(&mut b, gangplank::DATA_ENTER, &clauses, condition);
        let mut mapped = entries.into_iter().zip(values);
        mapped.try_for_each(|(entry, clause)| {
            self.give_view(entry, Position::Before(op), condition, |_| Ok(clause))
        })
    }

    /// It acts after its last exit op, since those may have bounds of their own.
    fn exit_or_update(&mut self, op: Op, kind: OpKind) -> Result<()> {
        let common = directive_actions(self.ir, op);
        let ir = &*self.ir;
        let token = (ir.kind(op) == acc::DECLARE_EXIT)
            .then(|| ir.operand_group(op, "token").first())
            .flatten();
        let opening = token.and_then(|&token| ir.defined_by(token, acc::DECLARE_ENTER));
        let mut entries = listed_entries(ir, op);
        if let Some(opening) = opening.filter(|_| entries.is_empty()) {
            entries = listed_entries(ir, opening);
        }
        entries.retain(|&entry| !is_transparent(ir.kind(entry)));

        let mut exits = vec![None; entries.len()];
        let mut last = op;
        let has_exit = |&&entry: &&Op| {
            ir.users(ir.result(entry))
                .any(|user| is_exit(ir.kind(user)))
        };
        let mut missing = entries.iter().filter(has_exit).count();
        let mut later = std::iter::successors(ir.next_op(op), |&op| ir.next_op(op));
        while let Some(next) = later
            .next()
            .filter(|&next| missing > 0 && ir.kind(next) != ir.kind(op))
        {
            let is_for =
                |&entry: &Op| is_exit(ir.kind(next)) && ir.operand(next, 0) == ir.result(entry);
            if let Some(number) = entries
                .iter()
                .position(is_for)
                .filter(|&number| exits[number].is_none())
            {
                (exits[number], last, missing) = (Some(next), next, missing - 1);
            }
        }

        let condition = condition(ir, op);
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
            clauses.push(read_clause(
                &mut b,
                entry,
                exit.unwrap_or(entry),
                actions | common,
            )?);
        }
        clause::emit(&mut b, kind, &clauses, condition);
        self.done.extend(exits.into_iter().flatten());
        let updates: Vec<Op> = entries
            .into_iter()
            .filter(|&entry| self.ir.kind(entry) == acc::UPDATE_DEVICE)
            .collect();
        updates
            .into_iter()
            .try_for_each(|entry| self.look_up(entry, DataActions::empty()))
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
        let count = |op| {
            flag_if(
                ir.get(op, "structured") == Some(false),
                DataActions::DYNAMIC,
            )
        };
        let (kind, entry, actions) = match ir.kind(op) {
            acc::GETDEVICEPTR => return self.look_up(op, DataActions::empty()),
            acc::USE_DEVICE => return self.look_up(op, DataActions::PRESENT),
            acc::UPDATE_DEVICE => (
                gangplank::DATA_UPDATE,
                op,
                DataActions::TO | DataActions::PRESENT,
            ),
            kind if takes_reference(kind) => {
                (gangplank::DATA_ENTER, op, entry_actions(ir, op) | count(op))
            }
            acc::COPYOUT | acc::DELETE | acc::UPDATE_HOST => {
                let entry = ir
                    .defining_op(ir.operand(op, 0))
                    .filter(|&entry| is_entry(ir.kind(entry)));
                let entry = entry.ok_or_else(|| {
                    ir.op_error(op, "needs its device pointer straight from an entry op")
                })?;
                let counted_by = if takes_reference(ir.kind(entry)) {
                    entry
                } else {
                    op
                };
                match ir.kind(op) {
                    _ if is_transparent(ir.kind(entry)) => return Ok(()),
                    acc::UPDATE_HOST => (
                        gangplank::DATA_UPDATE,
                        entry,
                        DataActions::FROM | DataActions::PRESENT,
                    ),
                    _ => (
                        gangplank::DATA_EXIT,
                        entry,
                        exit_actions(ir, op) | count(counted_by),
                    ),
                }
            }
            _ => return Ok(()),
        };
        let mut b = Builder::before(self.ir, op);
        let clause: Clause = read_clause(&mut b, entry, op, actions)?;
        let clause = clause::emit(&mut b, kind, &[clause], None)[0];
        if entry == op {
            self.give_view(op, Position::Before(op), None, |_| Ok(clause))
        } else {
            Ok(())
        }
    }

    fn query_bounds(&mut self, op: Op) -> Result<()> {
        let bounds = self.ir.operand(op, 0);
        let mut b = Builder::before(self.ir, op);
        let (Some([first, extent, one]), Some(source)) = (
            clause::read_bounds(&mut b, bounds, false),
            b.defining_op(bounds),
        ) else {
            return Err(b.op_error(op, "needs its bounds straight from an `acc.bounds`"));
        };
        let answer = match b.kind(op) {
            acc::GET_LOWERBOUND => first,
            acc::GET_EXTENT => clause::bound(&mut b, source, "extent").unwrap_or(extent),
            acc::GET_STRIDE => clause::bound(&mut b, source, "stride").unwrap_or(one),
            _ => {
                let end = b.add(first, extent);
                b.sub(end, one)
            }
        };
        b.replace(op, &[answer]);
        Ok(())
    }
}

/// An entry op that finds the host variable behind its operand.
fn is_lookup(ir: &Ir, op: Op) -> bool {
    is_entry(ir.kind(op)) && !is_transparent(ir.kind(op))
}
