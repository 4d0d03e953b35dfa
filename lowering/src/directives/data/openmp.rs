//! OpenMP's maps, on `omp.target` and on the data directives.

use gangplank_abi::DataActions;
use gangplank_frontend::clauses::openmp::{map_actions, map_flags, with_members};
use gangplank_frontend::dialects::omp::{self, BlockArgumentClause, BlockArguments, MapOwner};
use gangplank_frontend::dialects::{arith, cf, gangplank};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::enums::omp::{CaptureKind, MapFlags};
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, NewOp, Op, OpKind, Result, Traits, Value, Values,
};

use super::clause::{self, Clause, Hold, holds_pointers};
use super::{Construct, dissolve};

/// What a clause's operand names, which need not go through an `omp.map.info`.
fn variable_of(ir: &Ir, operand: Value) -> Value {
    ir.defined_by(operand, omp::MAP_INFO)
        .map_or(operand, |map| ir.named_operand(map, "var_ptr"))
}

fn read(b: &mut Builder, map: Op, is_update: bool) -> Result<Clause> {
    if b.attr(map, "mapper_id").is_some() {
        return Err(b
            .op_error(map, "uses a mapper, which is not supported")
            .with_help("map the members themselves"));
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
    Clause::read_with_steps(b, map, variable, actions, is_update)
}

fn is_one_pointer(ir: &Ir, value: Value) -> bool {
    holds_pointers(ir.ty(value)) && ir.ty(value).as_memref().is_some_and(|ty| ty.rank() == 0)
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
    let [condition, device] = ["if_expr", "device"].map(|field| {
        let operand = b.operand_group(op, field).first().copied();
        b.set_operand_group(op, field, &[]);
        operand
    });
    let Some(device) = device.filter(|&device| b.constant_int(device) != Some(0)) else {
        return condition;
    };
    let check = |b: &mut Builder| {
        let from_zero = b.binary_int(arith::ADDI, device, 1);
        let exists = b.cmpi_int(IntPredicate::Ule, from_zero, 2);
        let message =
            Attr::string("the `device` clause names neither the device, 0, nor the host, 1");
        b.insert(
            NewOp::new(cf::ASSERT)
                .operands(&[exists])
                .attr("msg", message),
        );
    };
    match condition {
        Some(condition) => b.when(condition, check),
        None => check(b),
    }
    let is_device = b.cmpi_int(IntPredicate::Eq, device, 0);
    Some(condition.map_or(is_device, |condition| {
        b.binary(arith::ANDI, condition, is_device)
    }))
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
enum Access {
    Mapped,
    /// After the explicit maps, so that it adds nothing to them.
    MappedImplicitly,
    ByValue,
    AlreadyOnDevice,
}

fn access(ir: &Ir, map: Op) -> Access {
    let flags = map_flags(ir, map);
    let ty = ir.ty(ir.named_operand(map, "var_ptr"));
    let is_scalar = ty.as_memref().is_some_and(|memref| memref.rank() == 0) && !holds_pointers(ty);
    let is_copy = ir.get(map, "map_capture_type") == Some(CaptureKind::ByCopy)
        || flags.contains(MapFlags::PRIVATE);
    match () {
        () if flags.contains(MapFlags::IS_DEVICE_PTR) => Access::AlreadyOnDevice,
        () if is_scalar && is_copy => Access::ByValue,
        () if flags.contains(MapFlags::IMPLICIT) => Access::MappedImplicitly,
        () => Access::Mapped,
    }
}

impl Construct<'_> {
    pub(super) fn map_openmp_clauses(&mut self) -> Result<()> {
        let op = self.op;
        let arguments = BlockArguments(self.op);
        let mut maps: Vec<Op> = MapOwner(op)
            .maps(self.ir)
            .iter()
            .filter_map(|&map| self.ir.defining_op(map))
            .collect();
        // A map that is listed twice has two block arguments.
        maps.extend(
            maps_of(self.ir, op)
                .into_iter()
                .filter(|member| !maps.contains(member))
                .collect::<Vec<_>>(),
        );
        let stand_ins = Values::from(arguments.arguments(self.ir, BlockArgumentClause::Map));
        let pointers = self.ir.operand_group(op, "is_device_ptr_vars");
        let pointers: Values = pointers
            .iter()
            .map(|&pointer| variable_of(self.ir, pointer))
            .collect();
        for wanted in [
            Access::Mapped,
            Access::MappedImplicitly,
            Access::ByValue,
            Access::AlreadyOnDevice,
        ] {
            let access = |map: Op| match pointers.contains(&self.ir.named_operand(map, "var_ptr")) {
                true => Access::AlreadyOnDevice,
                false => access(self.ir, map),
            };
            let (numbers, group): (Vec<usize>, Vec<Op>) = maps
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, map)| access(map) == wanted)
                .unzip();
            let mut values: Vec<Value> = group
                .iter()
                .map(|&map| self.ir.named_operand(map, "var_ptr"))
                .collect();
            if matches!(wanted, Access::Mapped | Access::MappedImplicitly) {
                let mut b = Builder::before(self.ir, op);
                let holds = group
                    .iter()
                    .map(|&map| read_hold(&mut b, map))
                    .collect::<Result<Vec<_>>>()?;
                for (value, view) in values.iter_mut().zip(self.hold(&holds)) {
                    *value = if self.ir.ty(*value) == self.ir.ty(view) {
                        view
                    } else {
                        *value
                    };
                }
            }
            for (number, value) in numbers.into_iter().zip(values) {
                let Some(&stand_in) = stand_ins.get(number) else {
                    continue;
                };
                self.bind(stand_in, value, wanted == Access::ByValue)?;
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
    let holds = maps
        .into_iter()
        .map(|map| read_hold(&mut b, map))
        .collect::<Result<Vec<_>>>()?;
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
        Some(map) if !is_pointer => Clause::read(b, map, variable, DataActions::PARTIAL)?,
        _ if !b.ty(variable).is_memref() => {
            return Err(Diagnostic::new(
                b.loc,
                "a `use_device` clause takes a memref",
            ));
        }
        _ => {
            let variable = if is_pointer {
                b.load(variable, &[])
            } else {
                variable
            };
            Clause {
                variable,
                bounds: Values::new(),
                actions: DataActions::PARTIAL,
                name: None,
                loc: b.loc,
            }
        }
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
