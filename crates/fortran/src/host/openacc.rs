//! OpenACC's data clauses, and its directives that are no compute constructs.

use gangplank_abi::{DataActions, entry};
use gangplank_frontend::clauses::openacc::{
    LISTED, directive_actions, entry_actions, exit_actions, gives_copy, is_exit, listed_entries,
};
use gangplank_frontend::dialects::acc;
use gangplank_frontend::enums::{DataClause, DeviceType, FromAttr};
use gangplank_frontend::{Builder, Diagnostic, Ir, Op, Result, Value};

use super::Host;
use super::variable::{bounds_of, substitute};
use crate::fir::{self, build, clause};

/// What the runtime takes for a device number that is not given.
pub(super) const NO_NUMBER: i64 = i64::MIN;

/// The entry ops of a directive's data clauses, if it can have any.
pub(super) fn entries(ir: &Ir, directive: Op) -> Vec<Op> {
    if clause(ir, directive, LISTED).is_some() {
        listed_entries(ir, directive)
    } else {
        Vec::new()
    }
}

/// What an entry op and its exit ops do together, unless that is nothing.
fn actions(ir: &Ir, entry: Op) -> Result<Option<DataActions>> {
    if !gives_copy(ir.kind(entry)) || ir.get(entry, "dataClause") == Some(DataClause::Detach) {
        return Ok(None);
    }
    let exits = ir
        .users(ir.result(entry))
        .filter(|&user| is_exit(ir.kind(user)));
    let on_entry = entry_actions(ir, entry);
    let on_exit: DataActions = exits.map(|exit| exit_actions(ir, exit)).collect();
    // The runtime takes one set of actions for both ends of a region.
    if (on_entry ^ on_exit).contains(DataActions::ALWAYS)
        && (on_entry | on_exit).contains(DataActions::TO | DataActions::FROM)
    {
        let message = "a `copy` clause can't be `always` in only one direction";
        return Err(Diagnostic::new(ir.loc(entry), message));
    }
    Ok(Some(on_entry | on_exit))
}

/// The number that the `openacc` module has for a type of device.
fn device_type(ty: Option<DeviceType>) -> i64 {
    match ty {
        None | Some(DeviceType::None | DeviceType::Star) => -1,
        Some(DeviceType::Default) => 1,
        Some(DeviceType::Host | DeviceType::Multicore) => 2,
        Some(DeviceType::Nvidia) => 5,
        Some(DeviceType::Radeon) => 8,
    }
}

impl Host<'_> {
    /// Chooses the device, and gives an `i64` that is 0 for the host.
    pub(super) fn openacc_directive(&mut self, b: &mut Builder, op: Op) -> Value {
        let is_always_self =
            b.attr(op, "selfAttr").is_some() && clause(b, op, "selfCond").is_none();
        let mut condition = b.bool(!is_always_self);
        let is_not_self = clause(b, op, "selfCond").map(|is_self| b.not(is_self));
        for part in clause(b, op, "ifCond").into_iter().chain(is_not_self) {
            condition = b.and(condition, part);
        }
        let arguments = [build::word(b, condition), self.site(b)];
        self.calls.value(b, entry::ACC_DIRECTIVE, arguments)
    }

    /// Adds the data clauses that the user wrote on a directive, and says whether there are any.
    pub(super) fn add_clauses(&mut self, b: &mut Builder, directive: Op) -> Result<bool> {
        let shared = directive_actions(b, directive);
        let mut is_any_added = false;
        for entry in entries(b, directive) {
            if let Some(actions) = actions(b, entry)?
                && b.get(entry, "implicit") != Some(true)
            {
                let name = fir::text(b, entry, "name").to_owned();
                let variable = b.named_operand(entry, "var");
                self.add_clause(b, &name, variable, &bounds_of(b, entry), actions | shared)?;
                is_any_added = true;
            }
        }
        Ok(is_any_added)
    }

    /// Puts the calls for a directive beside it. One that has a region stays, to run in order.
    pub(super) fn openacc_data(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        let b = &mut Builder::before(ir, op);
        match b.kind(op) {
            acc::DATA | acc::DECLARE => {
                self.begin(b, op)?;
                self.hold_around(b, op);
                return Ok(());
            }
            acc::HOST_DATA => return self.host_data(b, op),
            acc::ENTER_DATA => self.act(b, op, entry::ENTER)?,
            acc::EXIT_DATA => self.act(b, op, entry::EXIT)?,
            acc::UPDATE => self.act(b, op, entry::UPDATE)?,
            acc::DECLARE_ENTER => {
                self.begin(b, op)?;
                let token = b.result(op);
                let region = self.calls.value(b, entry::OPEN, []);
                b.replace_uses(token, region);
                self.follow_allocatables(b, op);
            }
            acc::DECLARE_EXIT => {
                self.follow_allocatables(b, op);
                if let Some(region) = clause(b, op, "token") {
                    self.calls.call(b, entry::CLOSE, [region]);
                }
            }
            // `follow_queues` has dealt with it.
            acc::WAIT => {}
            acc::SHUTDOWN => self.wait(b),
            acc::INIT | acc::SET => self.set_device(b, op),
            _ => return Ok(()),
        }
        ir.erase(op);
        Ok(())
    }

    fn begin(&mut self, b: &mut Builder, directive: Op) -> Result<()> {
        self.openacc_directive(b, directive);
        self.add_clauses(b, directive).map(drop)
    }

    fn act(&mut self, b: &mut Builder, directive: Op, action: entry::Entry<0>) -> Result<()> {
        self.begin(b, directive)?;
        self.calls.call(b, action, []);
        Ok(())
    }

    fn host_data(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        self.forbid_copies(b, op);
        self.openacc_directive(b, op);
        let actions = directive_actions(b, op);
        for entry in entries(b, op) {
            let variable = b.named_operand(entry, "var");
            let view = self.device_view(b, entry, variable, actions)?;
            substitute(b, op, entry, view);
        }
        Ok(())
    }

    fn set_device(&mut self, b: &mut Builder, op: Op) {
        if let Some(condition) = clause(b, op, "ifCond") {
            b.position = build::branches(b, condition)[0];
        }
        if let Some(queue) = clause(b, op, "defaultAsync") {
            let queue = build::word(b, queue);
            self.calls.call(b, entry::SET_DEFAULT_ASYNC, [queue]);
        }
        let listed = fir::list(b, op, "device_types").last();
        let stated = listed.or(b.attr(op, "device_type"));
        let ty = device_type(stated.and_then(DeviceType::from_attr));
        let number = match clause(b, op, "deviceNum") {
            Some(number) => build::word(b, number),
            None => build::int(b, NO_NUMBER),
        };
        let opens = b.kind(op) == acc::INIT;
        let arguments = [
            build::int(b, ty),
            number,
            build::int(b, opens.into()),
            self.site(b),
        ];
        self.calls.call(b, entry::SET_DEVICE, arguments);
    }
}
