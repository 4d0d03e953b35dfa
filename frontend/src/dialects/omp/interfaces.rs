//! What families of omp ops have in common. Each is a view of an op, and its `of` says whether the
//! op has it.

use std::ops::Range;

use super::{DISTRIBUTE, LOOP_NEST, PARALLEL, SIMD, TARGET, TASK, TASKLOOP, TEAMS, WSLOOP};
use crate::dialects::{Dialect, builtin, gpu};
use crate::enums::FromAttr;
use crate::enums::omp::{CaptureClause, Requires, TargetDevices};
use crate::{Attr, Block, Ir, Op, OpKind, Traits, Value};

fn has_field(kind: OpKind, field: &str) -> bool {
    kind.dialect() == Dialect::Omp && kind.signature().slot(field).is_some()
}

/// A clause each of whose operands has an argument of the op's entry block to stand for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockArgumentClause {
    HasDeviceAddr,
    HostEval,
    InReduction,
    Map,
    Private,
    Reduction,
    TaskReduction,
    UseDeviceAddr,
    UseDevicePtr,
}

impl BlockArgumentClause {
    /// In the order of their arguments.
    pub const ALL: [Self; 9] = [
        Self::HasDeviceAddr,
        Self::HostEval,
        Self::InReduction,
        Self::Map,
        Self::Private,
        Self::Reduction,
        Self::TaskReduction,
        Self::UseDeviceAddr,
        Self::UseDevicePtr,
    ];

    /// The operand field.
    pub fn field(self) -> &'static str {
        match self {
            Self::HasDeviceAddr => "has_device_addr_vars",
            Self::HostEval => "host_eval_vars",
            Self::InReduction => "in_reduction_vars",
            Self::Map => "map_vars",
            Self::Private => "private_vars",
            Self::Reduction => "reduction_vars",
            Self::TaskReduction => "task_reduction_vars",
            Self::UseDeviceAddr => "use_device_addr_vars",
            Self::UseDevicePtr => "use_device_ptr_vars",
        }
    }

    pub fn keyword(self) -> &'static str {
        if self == Self::Map {
            "map_entries"
        } else {
            self.field().trim_end_matches("_vars")
        }
    }

    /// The attribute that names a recipe for each operand.
    pub fn symbols(self) -> Option<&'static str> {
        match self {
            Self::InReduction => Some("in_reduction_syms"),
            Self::Private => Some("private_syms"),
            Self::Reduction => Some("reduction_syms"),
            Self::TaskReduction => Some("task_reduction_syms"),
            _ => None,
        }
    }

    /// The attribute that says whether each operand is reduced by reference.
    pub fn by_reference(self) -> Option<&'static str> {
        match self {
            Self::InReduction => Some("in_reduction_byref"),
            Self::Reduction => Some("reduction_byref"),
            Self::TaskReduction => Some("task_reduction_byref"),
            _ => None,
        }
    }

    /// The maps of any op but `omp.target` give no arguments.
    pub fn applies_to(self, kind: OpKind) -> bool {
        has_field(kind, self.field()) && (self != Self::Map || kind == TARGET)
    }
}

/// An op whose clauses define the arguments of its entry block.
#[derive(Clone, Copy, Debug)]
pub struct BlockArguments(pub Op);

impl BlockArguments {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        BlockArgumentClause::ALL
            .iter()
            .any(|clause| clause.applies_to(ir.kind(op)))
            .then_some(Self(op))
    }

    /// Empty if the op can't have the clause.
    pub fn operands(self, ir: &Ir, clause: BlockArgumentClause) -> &[Value] {
        if clause.applies_to(ir.kind(self.0)) {
            ir.operand_group(self.0, clause.field())
        } else {
            &[]
        }
    }

    /// Where the clause's arguments start, and how many there are.
    pub fn range(self, ir: &Ir, clause: BlockArgumentClause) -> Range<usize> {
        let start = BlockArgumentClause::ALL[..clause as usize]
            .iter()
            .map(|&earlier| self.operands(ir, earlier).len())
            .sum();
        start..start + self.operands(ir, clause).len()
    }

    /// How many arguments all the clauses define.
    pub fn count(self, ir: &Ir) -> usize {
        self.range(ir, BlockArgumentClause::UseDevicePtr).end
    }

    pub fn arguments(self, ir: &Ir, clause: BlockArgumentClause) -> &[Value] {
        let all = ir
            .entry(ir.region(self.0, 0))
            .map_or(&[][..], |entry| ir.arguments(entry));
        &all[self.range(ir, clause)]
    }

    /// Each operand of the clause, with the argument that stands for it.
    pub fn pairs(
        self,
        ir: &Ir,
        clause: BlockArgumentClause,
    ) -> impl Iterator<Item = (Value, Value)> {
        self.operands(ir, clause)
            .iter()
            .copied()
            .zip(self.arguments(ir, clause).iter().copied())
    }
}

/// An op whose region becomes a function of its own.
#[derive(Clone, Copy, Debug)]
pub struct Outlineable(pub Op);

impl Outlineable {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        matches!(ir.kind(op), PARALLEL | TARGET | TASK | TEAMS).then_some(Self(op))
    }

    /// The nearest around `op`.
    pub fn around(ir: &Ir, op: Op) -> Option<Self> {
        ir.ancestors(op).find_map(|outer| Self::of(ir, outer))
    }

    /// The block that takes the allocas of what is inside.
    pub fn alloca_block(self, ir: &Ir) -> Block {
        ir.body(self.0)
    }
}

/// An op with a `map` clause.
#[derive(Clone, Copy, Debug)]
pub struct MapOwner(pub Op);

impl MapOwner {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        has_field(ir.kind(op), "map_vars").then_some(Self(op))
    }

    /// The results of `omp.map.info` ops.
    pub fn maps(self, ir: &Ir) -> &[Value] {
        ir.operand_group(self.0, "map_vars")
    }

    pub fn set_map(self, ir: &mut Ir, index: usize, map: Value) {
        ir.set_operand(
            self.0,
            ir.operand_range(self.0, "map_vars").start + index,
            map,
        );
    }

    /// Appends a map, and gives the argument that stands for it if the op's maps have any.
    pub fn add_map(self, ir: &mut Ir, map: Value) -> Option<Value> {
        let end = BlockArguments(self.0)
            .range(ir, BlockArgumentClause::Map)
            .end;
        ir.set_operand_group(self.0, "map_vars", &[self.maps(ir), &[map]].concat());
        BlockArgumentClause::Map
            .applies_to(ir.kind(self.0))
            .then(|| ir.insert_argument(ir.body(self.0), end, ir.ty(map)))
    }
}

/// An op with a `reduction`, `in_reduction` or `task_reduction` clause.
#[derive(Clone, Copy, Debug)]
pub struct Reductions(pub Op);

impl Reductions {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        Self::clauses()
            .any(|clause| clause.applies_to(ir.kind(op)))
            .then_some(Self(op))
    }

    pub fn clauses() -> impl Iterator<Item = BlockArgumentClause> {
        BlockArgumentClause::ALL
            .into_iter()
            .filter(|clause| clause.by_reference().is_some())
    }

    /// Those of all its reduction clauses.
    pub fn variables(self, ir: &Ir) -> impl Iterator<Item = Value> {
        Self::clauses()
            .flat_map(move |clause| BlockArguments(self.0).operands(ir, clause))
            .copied()
    }
}

/// An op that says how a loop is shared out. Its one block holds only another wrapper or the
/// `omp.loop_nest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopWrapper(pub Op);

impl LoopWrapper {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        ir.has(op, Traits::LOOP_WRAPPER).then_some(Self(op))
    }

    /// The wrapper directly inside this one.
    pub fn nested(self, ir: &Ir) -> Option<Self> {
        Self::of(ir, ir.first_op(ir.body(self.0))?)
    }

    /// The `omp.loop_nest` inside all the wrappers.
    pub fn wrapped_loop(self, ir: &Ir) -> Op {
        let mut inner = std::iter::successors(Some(self.0), |&op| ir.children(op).next());
        inner
            .find(|&op| ir.kind(op) == LOOP_NEST)
            .expect("the verifier has seen the loop")
    }
}

/// An op that can be one leaf of a composite construct, such as `distribute parallel do`.
#[derive(Clone, Copy, Debug)]
pub struct Composable(pub Op);

impl Composable {
    pub const ATTRIBUTE: &str = "omp.composite";

    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        matches!(
            ir.kind(op),
            DISTRIBUTE | PARALLEL | SIMD | TASKLOOP | WSLOOP
        )
        .then_some(Self(op))
    }

    pub fn is_composite(self, ir: &Ir) -> bool {
        ir.attr(self.0, Self::ATTRIBUTE).is_some()
    }

    pub fn set_composite(self, ir: &mut Ir, composite: bool) {
        if composite {
            ir.set_attr(self.0, Self::ATTRIBUTE, Attr::Unit)
        } else {
            drop(ir.remove_attr(self.0, Self::ATTRIBUTE))
        }
    }
}

/// What `declare target` says of a function or global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclareTarget {
    pub devices: TargetDevices,
    pub capture: CaptureClause,
}

impl DeclareTarget {
    pub const ATTRIBUTE: &str = "omp.declare_target";

    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        let record = ir.attr(op, Self::ATTRIBUTE)?;
        Some(Self {
            devices: record
                .field("device_type")
                .and_then(FromAttr::from_attr)
                .unwrap_or(TargetDevices::Any),
            capture: record
                .field("capture_clause")
                .and_then(FromAttr::from_attr)
                .unwrap_or(CaptureClause::None),
        })
    }

    pub fn set(self, ir: &mut Ir, op: Op) {
        let fields = [
            ("device_type", self.devices.into()),
            ("capture_clause", self.capture.into()),
        ];
        ir.set_attr(
            op,
            Self::ATTRIBUTE,
            Attr::Record(&super::DECLARE_TARGET, fields.into()),
        );
    }

    pub fn reaches_device(self) -> bool {
        self.devices != TargetDevices::Host
    }
}

/// A module, with what it says about how it is offloaded.
#[derive(Clone, Copy, Debug)]
pub struct OffloadModule(pub Op);

impl OffloadModule {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        matches!(ir.kind(op), builtin::MODULE | gpu::MODULE).then_some(Self(op))
    }

    /// The nearest around `op`.
    pub fn around(ir: &Ir, op: Op) -> Option<Self> {
        ir.ancestors(op).find_map(|outer| Self::of(ir, outer))
    }

    pub fn is_target_device(self, ir: &Ir) -> bool {
        ir.get(self.0, "omp.is_target_device").unwrap_or(false)
    }

    pub fn is_gpu(self, ir: &Ir) -> bool {
        ir.get(self.0, "omp.is_gpu").unwrap_or(false)
    }

    /// A boolean of [`FLAGS`](super::FLAGS), such as `assume_teams_oversubscription`.
    pub fn flag(self, ir: &Ir, name: &str) -> bool {
        ir.attr(self.0, "omp.flags")
            .and_then(|flags| bool::from_attr(flags.field(name)?))
            .unwrap_or(false)
    }

    pub fn host_ir_filepath(self, ir: &Ir) -> Option<&str> {
        ir.attr(self.0, "omp.host_ir_filepath")?.as_str()
    }

    pub fn requires(self, ir: &Ir) -> Requires {
        ir.get(self.0, "omp.requires").unwrap_or_default()
    }

    pub fn target_triples(self, ir: &Ir) -> impl Iterator<Item = &str> {
        ir.attr(self.0, "omp.target_triples")
            .and_then(Attr::as_array)
            .unwrap_or_default()
            .iter()
            .filter_map(Attr::as_str)
    }
}
