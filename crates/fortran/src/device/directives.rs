//! OpenACC and OpenMP ops, which keep their kind and get memrefs for their variables.

use gangplank_frontend::dialects::omp::{self, BlockArgumentClause, BlockArguments};
use gangplank_frontend::dialects::{Dialect, acc};
use gangplank_frontend::enums::omp::{CaptureKind, DataSharing, MapFlags};
use gangplank_frontend::signature::OPERAND_SEGMENTS;
use gangplank_frontend::{Attr, Ir, NewOp, Op, Position, Region, Result, Traits, Value, Values};

use super::Translator;
use super::clauses::{Clauses, Purpose};
use super::storage::Sharing;
use super::value::{Meaning, Pointer};
use crate::concurrent;
use crate::fir::{self, FirType};

/// The host has dealt with these clauses, or they only give hints. Each is an operand field and its
/// attributes.
const DROPPED: [&str; 31] = [
    concurrent::MARK,
    "asyncOperands",
    "asyncOperandsDeviceType",
    "asyncOnly",
    "waitOperands",
    "waitOperandsSegments",
    "waitOperandsDeviceType",
    "hasWaitDevnum",
    "waitOnly",
    "ifCond",
    "selfCond",
    "selfAttr",
    "dataClauseOperands",
    "cacheOperands",
    "defaultAttr",
    "allocate_vars",
    "allocator_vars",
    "aligned_vars",
    "alignments",
    "nontemporal_vars",
    "depend_vars",
    "depend_kinds",
    "device",
    "is_device_ptr_vars",
    "has_device_addr_vars",
    "host_eval_vars",
    "map_vars",
    "private_maps",
    "varList",
    "linear_var_types",
    // All critical sections exclude each other.
    "name",
];

/// These are made anew, for each column of their variables.
const REMADE: [&str; 9] = [
    "privateOperands",
    "firstprivateOperands",
    "reductionOperands",
    "private_vars",
    "private_syms",
    "reduction_vars",
    "reduction_syms",
    "reduction_byref",
    OPERAND_SEGMENTS,
];

/// Whether `op` is an array assignment or reduction that its construct runs once.
pub(super) fn is_array_statement(ir: &Ir, op: Op) -> bool {
    let is_loop = ir.kind(op) == fir::DO_LOOP
        && (ir.attr(op, "unordered").is_some() || super::idioms::accumulation(ir, op).is_some());
    (is_loop || fir::callee(ir, op) == Some("_FortranAAssign"))
        && ir
            .parent_op(op)
            .is_some_and(|construct| ir.has(construct, Traits::LAUNCH))
}

/// Whether it is a `target` or a `parallel` with array statements, and no clause that needs gangs.
fn has_only_statements(ir: &Ir, construct: Op) -> bool {
    const FOR_GANGS: [&str; 4] = [
        "numGangs",
        "privateOperands",
        "firstprivateOperands",
        "reductionOperands",
    ];
    let is_plain = match ir.kind(construct) {
        acc::PARALLEL => FOR_GANGS
            .iter()
            .all(|field| ir.operand_group(construct, field).is_empty()),
        kind => kind == omp::TARGET,
    };
    is_plain
        && ir.blocks(ir.region(construct, 0)).len() == 1
        && ir.children(construct).any(|op| is_array_statement(ir, op))
}

/// Whether a statement gives the pointer at this address another target.
fn is_associated(ir: &Ir, pointer: Value) -> bool {
    ir.users(pointer).any(|user| match ir.kind(user) {
        fir::DECLARE => is_associated(ir, ir.result(user)),
        kind => kind == fir::STORE,
    })
}

impl Translator<'_> {
    pub(super) fn directive(&mut self, op: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        // A procedure's loop is a launch only when the host calls it.
        if concurrent::is_construct(ir, op) {
            return self.straight_line(ir.body(op));
        }
        if ir.regions(op).len() != 0 || ir.results(op).len() == 0 {
            self.note_threads();
        }
        match ir.kind(op) {
            acc::BOUNDS | acc::DECLARE_ENTER => Ok(vec![Meaning::Nothing]),
            // A routine may declare its arguments present, which on the device they are.
            acc::DECLARE_EXIT | acc::DELETE | acc::COPYOUT => Ok(Vec::new()),
            omp::MAP_INFO => Ok(vec![self.meaning(ir.named_operand(op, "var_ptr"))?]),
            _ if crate::region::is_clause(ir, op) => {
                Ok(vec![self.meaning(ir.named_operand(op, "var"))?])
            }
            acc::ATOMIC_CAPTURE | omp::ATOMIC_CAPTURE => {
                self.atomic_capture(op).map(|()| Vec::new())
            }
            _ if ir.results(op).len() != 0 || ir.has(op, Traits::LAUNCH) => {
                Err(self.unsupported_op(op))
            }
            _ => self.construct(op, self.e.position).map(|_| Vec::new()),
        }
    }

    /// The compute construct of the region.
    pub(super) fn compute_construct(&mut self, op: Op) -> Result<()> {
        let ir = self.fir();
        self.locate_op(op);
        let data_clauses = ir
            .children(self.region.function)
            .filter(|&entry| crate::region::maps_data(ir, entry));
        for variable in data_clauses.map(|entry| ir.named_operand(entry, "var")) {
            self.share_scalar(variable, Sharing::Mapped)?;
        }
        if ir.kind(op) == omp::TARGET {
            self.bind_target_arguments(op)?;
        }
        if !self.storage.facts.knows_its_threads && has_only_statements(ir, op) {
            return self.as_kernels(op);
        }
        let new = self.construct(op, self.e.position)?;
        if ir.kind(op) == omp::TARGET {
            self.isolate(new);
        }
        Ok(())
    }

    /// One thread would take ages over an array assignment, and the program can't tell that it had
    /// help.
    fn as_kernels(&mut self, op: Op) -> Result<()> {
        self.clauses(op)?;
        self.place_private_pointers(acc::KERNELS);
        self.is_run_as_kernels = true;
        let new = NewOp::new(acc::KERNELS).groups(&[]).regions(1);
        let new = self.e.b().insert(new);
        self.fill_region(new, 0, self.fir().region(op, 0), acc::TERMINATOR, &[])
    }

    pub(super) fn note_threads(&mut self) {
        self.storage.facts.knows_its_threads = true;
        self.storage.is_stale |= self.is_run_as_kernels;
    }

    /// Any other variable is mapped whatever its clause says, since one that is present only gains
    /// a reference.
    fn share_scalar(&mut self, variable: Value, sharing: Sharing) -> Result<()> {
        match self.type_of(variable).target() {
            Some(FirType::Number(_) | FirType::Logical(_)) => self.share(variable, sharing),
            Some(FirType::Character { length, .. }) if length.is_some() => {
                self.share(variable, sharing)
            }
            _ => Ok(()),
        }
    }

    fn bind_target_arguments(&mut self, target: Op) -> Result<()> {
        let ir = self.fir();
        let pairs = |clause| {
            BlockArguments(target)
                .pairs(ir, clause)
                .filter(|&(_, argument)| ir.is_used(argument))
        };
        for (operand, argument) in BlockArgumentClause::ALL.into_iter().flat_map(pairs) {
            let mut meaning = self.meaning(operand)?;
            let ty = self.type_of(argument);
            // The map of an assumed-shape array names a copy of its descriptor.
            if let (Meaning::Pointer(holder), true) = (&meaning, ty.is_box()) {
                meaning = self.load(holder.clone(), &ty)?;
            }
            // OpenMP doesn't let the host see how a `target` associates a pointer.
            if let Some(described) = ty.target().filter(|it| it.is_pointer())
                && is_associated(ir, argument)
            {
                let cell = self.private_pointer(operand, described, true)?;
                self.cells.unplaced.push(cell.column.root);
                meaning = Meaning::Pointer(Pointer::View(cell));
            }
            self.frame.meanings.insert(argument, meaning);
        }
        for map in
            pairs(BlockArgumentClause::Map).filter_map(|(map, _)| ir.defined_by(map, omp::MAP_INFO))
        {
            let is_implicit = ir
                .get::<MapFlags>(map, "map_type")
                .is_some_and(|flags| flags.contains(MapFlags::IMPLICIT));
            let sharing = match ir.get(map, "map_capture_type") {
                Some(CaptureKind::ByCopy) => Sharing::Firstprivate,
                _ if is_implicit => Sharing::Copied,
                _ => Sharing::Mapped,
            };
            self.share_scalar(ir.named_operand(map, "var_ptr"), sharing)?;
        }
        for (variable, _) in pairs(BlockArgumentClause::HasDeviceAddr) {
            self.share_scalar(variable, Sharing::Mapped)?;
        }
        Ok(())
    }

    /// Passes a target all that it uses from the host's code.
    fn isolate(&mut self, target: Op) {
        let ir = &mut self.e.ir;
        let (memrefs, scalars): (Vec<Value>, Vec<Value>) = ir
            .captures(target)
            .into_iter()
            .partition(|&value| ir.ty(value).is_memref());
        for (at, &value) in memrefs.iter().chain(&scalars).enumerate() {
            let argument = ir.insert_argument(ir.body(target), at, ir.ty(value));
            ir.replace_uses_inside(value, argument, target);
        }
        ir.set_operand_group(target, BlockArgumentClause::HasDeviceAddr.field(), &memrefs);
        ir.set_operand_group(target, BlockArgumentClause::HostEval.field(), &scalars);
    }

    /// Puts a copy of `op` at `position`. What its clauses need goes where the emitter is, since a
    /// loop wrapper can hold nothing but the next.
    fn construct(&mut self, op: Op, position: Position) -> Result<Op> {
        let ir = self.fir();
        let kind = ir.kind(op);
        let scope = self.storage.shadows.len();
        let mut clauses = self.clauses(op)?;
        let is_kept = |name: &str| {
            !DROPPED.contains(&name)
                && !REMADE.contains(&name)
                && (kind != omp::TARGET || name != "if_expr")
        };
        let mut groups: Vec<(&str, Values)> = std::mem::take(&mut clauses.groups);
        let fields = kind.signature().operands.iter();
        for field in fields.filter(|field| is_kept(field.name)) {
            let operands = ir
                .operand_group(op, field.name)
                .iter()
                .map(|&operand| self.clause_operand(operand, field.name));
            groups.push((field.name, operands.collect::<Result<_>>()?));
        }
        let groups: Vec<(&str, &[Value])> = groups
            .iter()
            .map(|(name, values)| (*name, &values[..]))
            .collect();
        let mut new = NewOp::new(kind)
            .groups(&groups)
            .attrs(&clauses.attrs)
            .regions(ir.regions(op).len());
        for (name, value) in ir.attrs(op).iter().filter(|attr| is_kept(attr.0)) {
            new = match *name {
                "element_type" => {
                    new.attr(name, Attr::Type(self.e.ir.ty(groups[0].1[0]).element()))
                }
                _ => new.attr(name, value.clone()),
            };
        }
        let new = self.e.b().at(position).insert(new);
        if let Some(region) = ir.regions(op).next() {
            self.body(op, new, region, clauses)?;
        }
        self.storage.shadows.truncate(scope);
        Ok(new)
    }

    fn body(&mut self, op: Op, new: Op, region: Region, clauses: Clauses) -> Result<()> {
        let ir = self.fir();
        let kind = ir.kind(op);
        let own = ir.arguments(ir.body(op));
        let types = if kind == omp::SECTION {
            let sections = ir.parent_op(op).expect("a section is in `omp.sections`");
            for (&argument, &outer) in own.iter().zip(ir.arguments(ir.body(sections))) {
                self.alias(argument, outer)?;
            }
            self.e.ir.types(self.e.ir.arguments(self.e.block()))
        } else if BlockArguments::of(ir, op).is_some() {
            self.e.ir.types(&clauses.stand_ins)
        } else {
            self.data_types(own)?
        };
        let (entry, arguments) = self.e.b().open_region(new, 0, &types);
        if BlockArguments::of(ir, op).is_none() && kind != omp::SECTION {
            self.bind_data(own, &arguments)?;
        }
        self.enter_scope(clauses, &arguments);
        if ir.has(op, Traits::LOOP_WRAPPER) {
            let inner = ir
                .first_op(ir.body(op))
                .ok_or_else(|| self.unsupported_op(op))?;
            let core = &self.e.ir;
            let is_wrapper = |&outer: &Op| core.has(outer, Traits::LOOP_WRAPPER);
            let outermost = core.ancestors(new).take_while(is_wrapper).last();
            let before = Position::Before(outermost.unwrap_or(new));
            let outside = std::mem::replace(&mut self.e.position, before);
            self.locate_op(inner);
            self.construct(inner, Position::End(entry))?;
            self.e.position = outside;
            return Ok(());
        }
        self.inside(entry, |this| {
            this.place_private_pointers(kind);
            Ok(())
        })?;
        if ir.has(op, Traits::LAUNCH) {
            // All the teams of a target share its firstprivate variables.
            let has_teams = ir.children(op).any(|inner| ir.kind(inner) == omp::TEAMS);
            self.private_start =
                self.inside(entry, |this| Ok((!has_teams).then(|| this.e.mark())))?;
        }
        let exit = ir
            .blocks(region)
            .iter()
            .map(|&block| ir.kind(ir.terminator(block)))
            .find(|exit| exit.dialect() == kind.dialect())
            .unwrap_or(match kind {
                omp::LOOP_NEST => omp::YIELD,
                _ if kind.dialect() == Dialect::Omp => omp::TERMINATOR,
                _ => acc::YIELD,
            });
        let may_share =
            kind == acc::KERNELS || self.may_share_loops && ir.attr(op, "auto_").is_some();
        let outside = std::mem::replace(&mut self.may_share_loops, may_share);
        self.blocks(region, entry, exit, &[])?;
        self.may_share_loops = outside;
        Ok(())
    }

    fn clauses(&mut self, op: Op) -> Result<Clauses> {
        let ir = self.fir();
        let mut clauses = Clauses::default();
        if let Some(arguments) = BlockArguments::of(ir, op) {
            for clause in [BlockArgumentClause::Private, BlockArgumentClause::Reduction] {
                let recipes = fir::list(ir, op, clause.symbols().expect("they have recipes"));
                for ((variable, argument), recipe) in arguments.pairs(ir, clause).zip(recipes) {
                    if ir.kind(op) == omp::TARGET && !ir.is_used(argument) {
                        continue;
                    }
                    let recipe = self.recipe(recipe)?;
                    let purpose = match ir.get(recipe, "data_sharing_type") {
                        None => Purpose::Reduction,
                        Some(DataSharing::Private) => Purpose::Private,
                        Some(DataSharing::Firstprivate) => Purpose::Firstprivate,
                    };
                    let meaning = self.clause(op, purpose, variable, &[], recipe, &mut clauses)?;
                    self.frame.meanings.insert(argument, meaning);
                }
            }
            return Ok(clauses);
        }
        for purpose in [Purpose::Private, Purpose::Firstprivate, Purpose::Reduction] {
            for item in fir::clauses(ir, op, purpose.openacc_field()) {
                let clause = ir
                    .defining_op(item)
                    .ok_or_else(|| self.unsupported_op(op))?;
                let recipe = self.recipe(ir.attr(clause, "recipe").unwrap_or(&Attr::Unit))?;
                let variable = ir.named_operand(clause, "var");
                let bounds = ir.operand_group(clause, "bounds");
                let meaning = self.clause(op, purpose, variable, bounds, recipe, &mut clauses)?;
                self.frame.meanings.insert(item, meaning);
            }
        }
        Ok(clauses)
    }

    pub(super) fn recipe(&self, reference: &Attr) -> Result<Op> {
        let recipe = reference
            .as_symbol()
            .and_then(|path| self.units.get(self.frame.unit).symbol(path.last()?));
        recipe.ok_or_else(|| self.refusal("flang gave this clause no recipe"))
    }

    /// A number, or the one scalar variable that an atomic or a `linear` clause changes.
    fn clause_operand(&mut self, operand: Value, field: &str) -> Result<Value> {
        let Some(ty) = self.type_of(operand).target().cloned() else {
            return self.number(operand);
        };
        if !matches!(field, "x" | "v" | "linear_vars") {
            let clause = field.trim_end_matches("_vars");
            let message = format!("the `{clause}` clause is not supported in device code");
            return Err(self.refusal(message));
        }
        let pointer = self.pointer(operand)?;
        let columns = self.columns(pointer, &ty)?;
        let [view] = &columns[..] else {
            return Err(self.refusal("this needs an integer, a real or a logical variable"));
        };
        self.note_write(view, false);
        let (memref, indices) = self.locate(view)?;
        if indices.is_empty() {
            return Ok(memref);
        }
        let element = self.e.subview(memref, &indices, &[]);
        self.name_subscripts(self.e.ir.defining_op(element).expect("it is a view"), view);
        Ok(element)
    }

    /// Its region holds the two atomics and nothing else, so their operands are worked out before
    /// it.
    fn atomic_capture(&mut self, op: Op) -> Result<()> {
        let ir = self.fir();
        let kind = ir.kind(op);
        let end = ir.terminator(ir.body(op));
        let mut attrs = ir.attrs(op).to_vec();
        attrs.retain(|attr| attr.0 != OPERAND_SEGMENTS);
        let new = NewOp::new(kind).groups(&[]).attrs(&attrs).regions(1);
        let new = self.e.b().insert(new);
        let (block, _) = self.e.b().open_region(new, 0, &[]);
        let outside = std::mem::replace(&mut self.e.position, Position::Before(new));
        for inner in ir.children(op).filter(|&inner| inner != end) {
            if ir.kind(inner).dialect() == kind.dialect() {
                self.construct(inner, Position::End(block))?;
            } else {
                self.op(inner)?;
            }
        }
        self.e.position = outside;
        self.e.b().at_end(block).statement(ir.kind(end), &[]);
        let parts: Vec<Op> = self.e.ir.ops(block).collect();
        let variable = self.e.ir.operand(parts[0], 0);
        self.e.ir.set_operand(parts[1], 0, variable);
        Ok(())
    }
}
