//! OpenMP's maps, on `omp.target` and on the data directives.

use gangplank_abi::DataActions;
use gangplank_frontend::clauses::openmp::{map_actions, map_flags, with_members};
use gangplank_frontend::dialects::omp::{self, BlockArgumentClause, BlockArguments, MapOwner};
use gangplank_frontend::dialects::{arith, gangplank};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::enums::omp::{CaptureKind, MapFlags};
use gangplank_frontend::{Builder, Diagnostic, Ir, Op, OpKind, Result, Traits, Value, Values};

use super::clause::{self, Clause, Hold, holds_pointers};
use super::{Construct, dissolve};
use crate::analysis::variables::is_scalar;
use crate::directives::operands;

/// What a clause's operand names, which need not go through an `omp.map.info`.
fn variable_of(ir: &Ir, operand: Value) -> Value {
    ir.defined_by(operand, omp::MAP_INFO)
        .map_or(operand, |map| ir.named_operand(map, "var_ptr"))
}

fn read(b: &mut Builder, map: Op, is_update: bool) -> Result<Clause> {
    if b.attr(map, "mapper_id").is_some() {
        let error = b.op_error(map, "uses a mapper, which is not supported");
        return Err(error.with_help("map the members themselves"));
    }
    let mut variable = b.named_operand(map, "var_ptr");
    // The map of a pointer's target has the pointer as its variable.
    if let Some(&pointer) = b.operand_group(map, "var_ptr_ptr").first()
        && holds_pointers(b.ty(variable))
        && is_one_pointer(b, pointer)
    {
        variable = b.load(pointer, &[]);
    }
    let actions = map_actions(map_flags(b, map));
    Clause::read(b, map, variable, actions, is_update)
}

fn is_one_pointer(ir: &Ir, value: Value) -> bool {
    holds_pointers(ir.ty(value)) && is_scalar(ir, value)
}

fn read_hold(b: &mut Builder, map: Op) -> Result<Hold> {
    let clause = read(b, map, false)?;
    Ok(Hold {
        on_exit: clause.actions - DataActions::PRESENT,
        clause,
    })
}

fn maps_of(ir: &Ir, directive: Op) -> Vec<Op> {
    with_members(ir, MapOwner(directive).maps(ir))
}

/// Removes the `if` and `device` clauses of a target construct, and gives the condition under which
/// it uses the device. That is number 0. The host is number 1, and also -1, and any other number is
/// an error at run time.
pub(in crate::directives) fn take_condition(b: &mut Builder, op: Op) -> Option<Value> {
    let condition = operands::take(b, op, "if_expr");
    let device = operands::take(b, op, "device");
    let Some(device) = device.filter(|&device| b.constant_int(device) != Some(0)) else {
        return condition;
    };
    let check = |b: &mut Builder| {
        let from_zero = b.binary_int(arith::ADDI, device, 1);
        let exists = b.cmpi_int(IntPredicate::Ule, from_zero, 2);
        let message = "the `device` clause names neither the device, 0, nor the host, 1";
        b.assert_that(exists, message);
    };
    match condition {
        Some(condition) => b.when(condition, check),
        None => check(b),
    }
    let is_device = b.cmpi_int(IntPredicate::Eq, device, 0);
    Some(b.all(condition.into_iter().chain([is_device])))
}

/// Removes a clause that has block arguments, once nothing uses those.
fn remove_clause(ir: &mut Ir, op: Op, clause: BlockArgumentClause) {
    for index in BlockArguments(op).range(ir, clause).rev() {
        ir.remove_argument(ir.body(op), index);
    }
    ir.set_operand_group(op, clause.field(), &[]);
}

/// How an `omp.target` gets at a mapped variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Mapped,
    /// After the explicit maps, so that it adds nothing to them.
    MappedImplicitly,
    ByValue,
    AlreadyOnDevice,
}

/// `device_pointers` are the variables of the target's `is_device_ptr` clause.
fn passing(ir: &Ir, map: Op, device_pointers: &[Value]) -> Passing {
    let flags = map_flags(ir, map);
    let variable = ir.named_operand(map, "var_ptr");
    let is_copy = ir.get(map, "map_capture_type") == Some(CaptureKind::ByCopy)
        || flags.contains(MapFlags::PRIVATE);
    if flags.contains(MapFlags::IS_DEVICE_PTR) || device_pointers.contains(&variable) {
        Passing::AlreadyOnDevice
    } else if is_copy && is_scalar(ir, variable) && !holds_pointers(ir.ty(variable)) {
        Passing::ByValue
    } else if flags.contains(MapFlags::IMPLICIT) {
        Passing::MappedImplicitly
    } else {
        Passing::Mapped
    }
}

impl Construct<'_> {
    pub(super) fn map_openmp_clauses(&mut self) -> Result<()> {
        let op = self.op;
        let arguments = BlockArguments(self.op);
        let listed = MapOwner(op).maps(self.ir).iter();
        let mut maps: Vec<Op> = listed.filter_map(|&map| self.ir.defining_op(map)).collect();
        // A map that is listed twice has two block arguments, and a member has none.
        let mut members = maps_of(self.ir, op);
        members.retain(|member| !maps.contains(member));
        maps.extend(members);
        let stand_ins = Values::from(arguments.arguments(self.ir, BlockArgumentClause::Map));
        let pointers = self.ir.operand_group(op, "is_device_ptr_vars").iter();
        let pointers: Values = pointers.map(|&it| variable_of(self.ir, it)).collect();
        for wanted in [
            Passing::Mapped,
            Passing::MappedImplicitly,
            Passing::ByValue,
            Passing::AlreadyOnDevice,
        ] {
            let is_wanted = |&at: &usize| passing(self.ir, maps[at], &pointers) == wanted;
            let group: Vec<usize> = (0..maps.len()).filter(is_wanted).collect();
            let mut views = Vec::new();
            if matches!(wanted, Passing::Mapped | Passing::MappedImplicitly) {
                let mut b = Builder::before(self.ir, op);
                let holds = group.iter().map(|&at| read_hold(&mut b, maps[at]));
                let holds = holds.collect::<Result<Vec<_>>>()?;
                views = self.hold(&holds);
            }
            for (number, at) in group.into_iter().enumerate() {
                let variable = self.ir.named_operand(maps[at], "var_ptr");
                let value = match views.get(number) {
                    Some(&view) if self.ir.ty(view) == self.ir.ty(variable) => view,
                    _ => variable,
                };
                if let Some(&stand_in) = stand_ins.get(at) {
                    self.bind(stand_in, value, wanted == Passing::ByValue)?;
                }
            }
        }
        let on_device: Vec<_> = arguments
            .pairs(self.ir, BlockArgumentClause::HasDeviceAddr)
            .collect();
        for (operand, stand_in) in on_device {
            self.bind(stand_in, variable_of(self.ir, operand), false)?;
        }
        remove_clause(self.ir, op, BlockArgumentClause::Map);
        remove_clause(self.ir, op, BlockArgumentClause::HasDeviceAddr);
        for field in ["is_device_ptr_vars", "depend_vars"] {
            self.ir.set_operand_group(op, field, &[]);
        }
        for name in ["depend_kinds", "nowait", "private_maps"] {
            self.ir.remove_attr(op, name);
        }
        Ok(())
    }

    fn bind(&mut self, stand_in: Value, value: Value, by_value: bool) -> Result<()> {
        check_stand_in(self.ir, self.op, stand_in, value)?;
        if by_value {
            self.pass_by_value(stand_in, value)
        } else {
            self.ir.replace_uses(stand_in, value)
        }
        Ok(())
    }
}

fn check_stand_in(ir: &Ir, op: Op, stand_in: Value, value: Value) -> Result<()> {
    let inside = ir.ty(stand_in);
    let outside = ir.ty(value);
    if inside == outside {
        Ok(())
    } else {
        Err(ir.op_error(op, format_args!("takes a `{outside}` as a `{inside}`")))
    }
}

/// `ops` are in the order of the text.
pub(super) fn lower_standalone(ir: &mut Ir, ops: &[Op]) -> Result<()> {
    for &op in ops {
        let kind = match ir.kind(op) {
            omp::TARGET_DATA => None,
            omp::TARGET_ENTER_DATA => Some(gangplank::DATA_ENTER),
            omp::TARGET_EXIT_DATA => Some(gangplank::DATA_EXIT),
            omp::TARGET_UPDATE => Some(gangplank::DATA_UPDATE),
            omp::TASKWAIT => {
                ir.erase(op);
                continue;
            }
            _ => continue,
        };
        if ir.ancestors(op).any(|outer| ir.has(outer, Traits::LAUNCH)) {
            return Err(ir.op_error(op, "can't run on the device"));
        }
        let condition = take_condition(&mut Builder::before(ir, op), op);
        match kind {
            Some(kind) => directive(ir, op, kind, condition)?,
            None => target_data(ir, op, condition)?,
        }
        dissolve(ir, op);
    }
    for &op in ops.iter().rev() {
        if matches!(ir.kind(op), omp::MAP_INFO | omp::MAP_BOUNDS) && !ir.is_erased(op) {
            match ir.kind(op) {
                _ if !ir.is_used(ir.result(op)) => ir.erase(op),
                omp::MAP_INFO if !is_listed(ir, op) => {
                    ir.replace(op, &[ir.named_operand(op, "var_ptr")])
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// Whether an omp op that is still to be lowered has the map.
fn is_listed(ir: &Ir, map: Op) -> bool {
    ir.users(ir.result(map))
        .any(|user| ir.kind(user).dialect() == ir.kind(map).dialect())
}

fn directive(ir: &mut Ir, op: Op, kind: OpKind, condition: Option<Value>) -> Result<()> {
    let maps = maps_of(ir, op);
    let mut b = Builder::before(ir, op);
    let clauses = maps
        .into_iter()
        .map(|map| read(&mut b, map, kind == gangplank::DATA_UPDATE));
    let clauses = clauses.collect::<Result<Vec<_>>>()?;
    clause::emit(&mut b, kind, &clauses, condition);
    Ok(())
}

fn target_data(ir: &mut Ir, op: Op, condition: Option<Value>) -> Result<()> {
    let maps = maps_of(ir, op);
    let mut b = Builder::before(ir, op);
    let holds = maps.into_iter().map(|map| read_hold(&mut b, map));
    let holds = holds.collect::<Result<Vec<_>>>()?;
    clause::surround(ir, op, &holds, condition);
    if ir.entry(ir.region(op, 0)).is_none() {
        return Ok(());
    }
    for uses in [
        BlockArgumentClause::UseDevicePtr,
        BlockArgumentClause::UseDeviceAddr,
    ] {
        for (operand, stand_in) in BlockArguments(op).pairs(ir, uses).collect::<Vec<_>>() {
            let device = use_device(&mut Builder::before(ir, op), operand, condition)?;
            check_stand_in(ir, op, stand_in, device)?;
            ir.replace_uses(stand_in, device);
        }
        remove_clause(ir, op, uses);
    }
    Ok(())
}

/// Data that is absent keeps its host address. For a pointer, it gives another, to the device's
/// copy of the target.
fn use_device(b: &mut Builder, operand: Value, condition: Option<Value>) -> Result<Value> {
    let variable = variable_of(b, operand);
    let is_pointer = is_one_pointer(b, variable);
    let clause = match b.defined_by(operand, omp::MAP_INFO) {
        Some(map) if !is_pointer => Clause::read(b, map, variable, DataActions::PARTIAL, false)?,
        _ if !b.ty(variable).is_memref() => {
            let message = "a `use_device` clause takes a memref";
            return Err(Diagnostic::new(b.loc, message));
        }
        _ if is_pointer => Clause::whole(b.load(variable, &[]), DataActions::PARTIAL, None, b.loc),
        _ => Clause::whole(variable, DataActions::PARTIAL, None, b.loc),
    };
    let clause = clause.emit(b);
    let view = clause::view(b, clause, condition);
    if !is_pointer {
        return Ok(view);
    }
    let ty = b.ty(variable);
    let pointer = b.alloca(ty);
    b.store(view, pointer, &[]);
    Ok(pointer)
}
