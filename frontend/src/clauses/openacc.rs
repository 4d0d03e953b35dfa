//! OpenACC's data clauses. Each is an entry op, which gives the device's copy of a variable, and
//! perhaps exit ops.

use gangplank_abi::DataActions;

use crate::dialects::acc;
use crate::enums::{DataClause, DataModifiers};
use crate::{Ir, Op, OpKind};

/// The operands through which a directive lists its entry ops.
pub const LISTED: &str = "dataClauseOperands";

/// An entry op that takes a reference.
pub fn takes_reference(kind: OpKind) -> bool {
    matches!(
        kind,
        acc::COPYIN | acc::CREATE | acc::PRESENT | acc::NOCREATE | acc::DECLARE_DEVICE_RESIDENT
    )
}

/// An entry op that gives the device's copy of a host variable.
pub fn gives_copy(kind: OpKind) -> bool {
    takes_reference(kind) || matches!(kind, acc::GETDEVICEPTR | acc::UPDATE_DEVICE)
}

/// An entry op that gives its variable as it is.
pub fn is_transparent(kind: OpKind) -> bool {
    matches!(
        kind,
        acc::ATTACH | acc::DEVICEPTR | acc::DECLARE_LINK | acc::FIRSTPRIVATE_MAP
    )
}

pub fn is_entry(kind: OpKind) -> bool {
    gives_copy(kind) || is_transparent(kind) || kind == acc::USE_DEVICE
}

pub fn is_exit(kind: OpKind) -> bool {
    matches!(
        kind,
        acc::COPYOUT | acc::DELETE | acc::DETACH | acc::UPDATE_HOST
    )
}

/// The entry ops that a directive lists, each once.
pub fn listed_entries(ir: &Ir, directive: Op) -> Vec<Op> {
    let mut entries = Vec::new();
    for entry in ir
        .operand_group(directive, LISTED)
        .iter()
        .filter_map(|&value| ir.defining_op(value))
    {
        if is_entry(ir.kind(entry)) && !entries.contains(&entry) {
            entries.push(entry);
        }
    }
    entries
}

/// What a directive adds to each of its clauses.
pub fn directive_actions(ir: &Ir, directive: Op) -> DataActions {
    let has = |name| ir.attr(directive, name).is_some();
    match ir.kind(directive) {
        acc::EXIT_DATA if has("finalize") => DataActions::DYNAMIC | DataActions::FINALIZE,
        acc::ENTER_DATA | acc::EXIT_DATA => DataActions::DYNAMIC,
        acc::UPDATE | acc::HOST_DATA if !has("ifPresent") => DataActions::PRESENT,
        _ => DataActions::empty(),
    }
}

pub fn entry_actions(ir: &Ir, entry: Op) -> DataActions {
    let mut actions = match ir.kind(entry) {
        acc::COPYIN | acc::UPDATE_DEVICE => DataActions::TO,
        acc::PRESENT => DataActions::PRESENT,
        acc::NOCREATE => DataActions::NO_CREATE,
        _ => DataActions::empty(),
    };
    let is_zero_clause = matches!(
        ir.get(entry, "dataClause"),
        Some(DataClause::CreateZero | DataClause::CopyoutZero)
    );
    actions.set(
        DataActions::ZERO,
        is_zero_clause || has_modifier(ir, entry, DataModifiers::ZERO),
    );
    actions.set(
        DataActions::ALWAYS,
        has_modifier(ir, entry, DataModifiers::ALWAYS_IN),
    );
    actions
}

pub fn exit_actions(ir: &Ir, exit: Op) -> DataActions {
    let mut actions = DataActions::empty();
    actions.set(
        DataActions::FROM,
        matches!(ir.kind(exit), acc::COPYOUT | acc::UPDATE_HOST),
    );
    actions.set(
        DataActions::ALWAYS,
        has_modifier(ir, exit, DataModifiers::ALWAYS_OUT),
    );
    actions
}

fn has_modifier(ir: &Ir, op: Op, modifier: DataModifiers) -> bool {
    ir.get::<DataModifiers>(op, "modifiers")
        .is_some_and(|modifiers| modifiers.contains(modifier))
}
