//! Variables that `acc declare` or `omp declare target` keeps on the device.

use gangplank_abi::{DataActions, entry};
use gangplank_frontend::dialects::omp::DeclareTarget;
use gangplank_frontend::dialects::{acc, func, llvm};
use gangplank_frontend::enums::omp::CaptureClause;
use gangplank_frontend::enums::{DataClause, FromAttr};
use gangplank_frontend::{Attr, Builder, Ir, Loc, NewOp, Op, Position, Result, Value};

use super::openacc::entries;
use super::variable::declaration;
use super::{Host, build};
use crate::calls;
use crate::fir::{self, FirType, source_name};

/// Tells the runtime of a file's globals before the program starts.
const DECLARER: &str = "gangplank.declare";
/// The section that lists the functions to run before the program.
const CONSTRUCTORS: &str = if cfg!(target_os = "macos") {
    "__DATA,__mod_init_func,mod_init_funcs"
} else {
    ".init_array"
};
/// flang names a function for each thing that it would have done to a declared allocatable: the
/// variable, and this.
const ACTION_MARK: &str = "_acc_declare_";

fn address_of(b: &mut Builder, global: Op) -> Option<Value> {
    let name = fir::text(b, global, "sym_name").to_owned();
    let ty = fir::reference_to(b.get(global, "type")?);
    Some(build::address_of(b, &name, ty))
}

fn is_defined_for_device(ir: &Ir, op: Op) -> bool {
    let is_defined =
        || ir.attr(op, "initVal").is_some() || ir.regions(op).any(|it| ir.entry(it).is_some());
    let is_wanted = |declared: DeclareTarget| {
        declared.reaches_device() && declared.capture != CaptureClause::Link
    };
    ir.kind(op) == fir::GLOBAL && DeclareTarget::of(ir, op).is_some_and(is_wanted) && is_defined()
}

/// The declared variable that `op` allocates.
fn allocated_by(ir: &Ir, op: Op) -> Option<String> {
    let Attr::Opaque(text) = ir.attr(op, "acc.declare_action")? else {
        return None;
    };
    let function = text
        .split_once("postAlloc")?
        .1
        .trim_start_matches([' ', '=', '@', '"']);
    Some(function.split_once(ACTION_MARK)?.0.to_owned())
}

/// `None` if the clause that declares a variable maps nothing.
fn actions_on_allocation(written: Option<DataClause>) -> Option<DataActions> {
    match written {
        Some(DataClause::Present | DataClause::Deviceptr | DataClause::DeclareLink) => None,
        Some(DataClause::Copy | DataClause::Copyin | DataClause::CopyinReadonly) => {
            Some(DataActions::TO)
        }
        _ => Some(DataActions::empty()),
    }
}

impl Host<'_> {
    /// Also starts the checker, if the file `is_checked`.
    pub(super) fn declare_globals(
        &mut self,
        ir: &mut Ir,
        module: Op,
        is_checked: bool,
    ) -> Result<()> {
        let has_copies = !super::is_unified(ir, module);
        let is_declared = |&op: &Op| {
            ir.kind(op) == acc::GLOBAL_CTOR || has_copies && is_defined_for_device(ir, op)
        };
        let declared: Vec<Op> = ir.children(module).filter(is_declared).collect();
        if declared.is_empty() && !is_checked {
            return Ok(());
        }
        let end = self.start_declarer(ir);
        if is_checked {
            self.calls.call(
                &mut Builder::new(ir, end, Loc::UNKNOWN),
                entry::CHECK_START,
                [],
            );
        }
        for op in declared {
            let loc = ir.loc(op);
            let b = &mut Builder::new(ir, end, loc);
            if b.kind(op) == acc::GLOBAL_CTOR {
                for enter in b.collect(op, |inner| b.kind(inner) == acc::DECLARE_ENTER) {
                    self.add_clauses(&mut Builder::before(b, enter), enter)?;
                    self.follow_allocatables(&mut Builder::before(b, enter), enter);
                    b.erase(enter);
                }
                let region = b.region(op, 0);
                build::splice(b, region, &[]);
            } else if let Some(address) = address_of(b, op) {
                let name = fir::text(b, op, "sym_name").to_owned();
                self.add_clause(b, source_name(&name), address, &[], DataActions::TO)?;
            }
        }
        self.calls
            .call(&mut Builder::new(ir, end, Loc::UNKNOWN), entry::DECLARE, []);
        Ok(())
    }

    /// Has the runtime follow the allocatables of an `acc.declare_enter`, or drop those of an
    /// `acc.declare_exit`. An argument's memory is the caller's to map.
    pub(super) fn follow_allocatables(&mut self, b: &mut Builder, directive: Op) {
        for entry in entries(b, directive) {
            let variable = b.named_operand(entry, "var");
            let storage =
                declaration(b, variable).map_or(variable, |op| b.named_operand(op, "memref"));
            let is_own = [fir::ALLOCA, fir::ADDRESS_OF]
                .into_iter()
                .any(|kind| b.defined_by(storage, kind).is_some());
            let ty = self.types.of(b.ty(variable));
            let is_allocatable = ty.target().is_some_and(FirType::is_allocatable);
            let written = b
                .get(entry, "dataClause")
                .or((b.kind(entry) == acc::COPYIN).then_some(DataClause::Copyin));
            let is_mapping = matches!(
                b.kind(entry),
                acc::COPYIN | acc::CREATE | acc::DECLARE_DEVICE_RESIDENT
            );
            let is_followed = is_own && is_allocatable && is_mapping;
            let (Some(actions), true) = (actions_on_allocation(written), is_followed) else {
                continue;
            };
            let descriptor = build::word(b, variable);
            if b.kind(directive) == acc::DECLARE_EXIT {
                self.calls.call(b, entry::UNFOLLOW, [descriptor]);
            } else {
                let name = fir::text(b, entry, "name").to_owned();
                let [actions, site, name] = self.label(b, actions, &name);
                self.calls
                    .call(b, entry::FOLLOW, [descriptor, actions, site, name]);
            }
        }
    }

    /// Maps what `allocate` gives a declared variable, until that memory is freed. flang's own
    /// functions for that are incomplete, and private to the file of the declaration.
    pub(super) fn follow_allocations(&mut self, ir: &mut Ir, module: Op) -> Result<()> {
        let is_action =
            |(name, _): &(&String, &Op)| name.contains(ACTION_MARK) && name.ends_with("alloc");
        for (_, &function) in self.symbols.iter().filter(is_action) {
            ir.erase(function);
        }
        for op in ir.collect(module, |op| ir.attr(op, "acc.declare_action").is_some()) {
            let b = &mut Builder::before(ir, op);
            b.position = b.after(op);
            let Some(name) = allocated_by(b, op) else {
                continue;
            };
            let unknown = b.op_error(op, "allocates a declared variable that can't be found");
            let (descriptor, written) = self.find_variable(b, op, &name).ok_or(unknown)?;
            let Some(actions) = actions_on_allocation(written) else {
                continue;
            };
            // It may have been freed where no directive was heeded.
            self.forget(b, descriptor)?;
            let arguments = [build::int(b, 1), self.site(b)];
            self.calls.value(b, entry::ACC_DIRECTIVE, arguments);
            self.add_clause(b, source_name(&name), descriptor, &[], actions)?;
            self.calls.call(b, entry::ENTER, []);
        }
        Ok(())
    }

    /// The address of a variable that `user` sees, and the clause that declares it.
    fn find_variable(
        &self,
        b: &mut Builder,
        user: Op,
        mangled: &str,
    ) -> Option<(Value, Option<DataClause>)> {
        let (holder, address) = match self.symbols.get(mangled) {
            Some(&global) => (global, address_of(b, global)?),
            None => {
                let function = b
                    .ancestors(user)
                    .find(|&outer| b.kind(outer) == func::FUNC)?;
                let mut is_named =
                    |op| b.kind(op) == fir::DECLARE && fir::text(b, op, "uniq_name") == mangled;
                let declare = b.find(function, &mut is_named)?;
                (declare, b.result(declare))
            }
        };
        let written = b
            .attr(holder, "acc.declare")
            .and_then(|it| it.field("dataClause"));
        Some((address, written.and_then(DataClause::from_attr)))
    }

    /// Defines the function that runs at the start, and gives its end.
    fn start_declarer(&mut self, ir: &mut Ir) -> Position {
        let internal = build::linkage("internal");
        let function = build::function(DECLARER, Vec::new(), Vec::new());
        let function = function.attr("llvm.linkage", internal.clone());
        let function = self.calls.define(ir, function);

        // A constructor must be a function of the `llvm` dialect.
        let name = format!("{DECLARER}.start");
        let constructor = NewOp::new(llvm::FUNC)
            .attr("sym_name", Attr::string(&name))
            .attr("linkage", internal)
            .attr("function_type", Attr::Type(fir::ty("!llvm.func<void ()>")))
            .regions(1);
        let constructor = self.calls.define(ir, constructor);
        self.run_at_start(ir, &name);

        let b = &mut Builder::before(ir, function);
        let [body, start] = [function, constructor].map(|op| b.open_region(op, 0, &[]).0);
        b.at_end(start)
            .insert(NewOp::new(fir::CALL).attr("callee", Attr::symbol(&[DECLARER])));
        b.at_end(start).insert(NewOp::new(llvm::RETURN));
        Position::Before(b.at_end(body).statement(func::RETURN, &[]))
    }

    /// Lists `function` for the loader to call. flang would put an `llvm.mlir.global_ctors` into
    /// the obsolete section `.ctors`, which lld leaves out of that list.
    fn run_at_start(&mut self, ir: &mut Ir, function: &str) {
        let pointer = fir::ty("!llvm.ptr");
        let list = fir::ty("!llvm.array<1 x ptr>");
        let mut list_of = |name: &str, linkage: &str, section: &str, symbol: &str| {
            let global = calls::global(name, list, linkage).attr("section", Attr::string(section));
            let global = self.calls.define(ir, global);
            let b = &mut Builder::before(ir, global);
            let (body, _) = b.open_region(global, 0, &[]);
            let b = &mut b.at_end(body);
            let empty = b.value(NewOp::new(llvm::ZERO).result(list));
            let address = NewOp::new(llvm::ADDRESSOF).attr("global_name", Attr::symbol(&[symbol]));
            let address = b.value(address.result(pointer));
            let insert = NewOp::new(llvm::INSERTVALUE).operands(&[empty, address]);
            let filled = b.value(insert.attr("position", Attr::i64_array([0])).result(list));
            b.statement(llvm::RETURN, &[filled]);
        };
        let entry = format!("{function}.entry");
        list_of(&entry, "internal", CONSTRUCTORS, function);
        // Nothing refers to the entry, so LLVM would drop it otherwise.
        list_of("llvm.used", "appending", "llvm.metadata", &entry);
    }
}
