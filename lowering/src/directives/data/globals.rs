//! Globals that are on the device for as long as the program runs.

use gangplank_abi::DataActions;
use gangplank_frontend::dialects::omp::DeclareTarget;
use gangplank_frontend::dialects::{acc, func, gangplank, memref};
use gangplank_frontend::enums::omp::CaptureClause;
use gangplank_frontend::enums::{DataClause, FromAttr};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Type};

use super::clause::{self, Clause};

pub(super) fn is_declared(ir: &Ir, global: Op) -> bool {
    ir.attr(global, "acc.declare").is_some()
        || DeclareTarget::of(ir, global).is_some_and(DeclareTarget::reaches_device)
}

/// A linked global is only there while a clause maps it.
fn is_resident(ir: &Ir, global: Op) -> bool {
    let clause = ir
        .attr(global, "acc.declare")
        .and_then(|it| DataClause::from_attr(it.field("dataClause")?));
    let is_linked = clause == Some(DataClause::DeclareLink)
        || DeclareTarget::of(ir, global)
            .is_some_and(|declared| declared.capture == CaptureClause::Link);
    is_declared(ir, global) && !is_linked && ir.attr(global, "initial_value").is_some()
}

/// Turns constructors and destructors into functions, and adds a constructor for the globals that
/// have none.
pub(super) fn lower(ir: &mut Ir, module: Op) {
    let is_hook = |&op: &Op| matches!(ir.kind(op), acc::GLOBAL_CTOR | acc::GLOBAL_DTOR);
    let hooks: Vec<Op> = ir.children(module).filter(is_hook).collect();
    let is_wanted = |&op: &Op| ir.kind(op) == memref::GLOBAL && is_resident(ir, op);
    let mut globals: Vec<Op> = ir.children(module).filter(is_wanted).collect();
    let mut symbols = SymbolTable::default();
    for hook in hooks {
        let mut mark = gangplank::DESTRUCTOR;
        if ir.kind(hook) == acc::GLOBAL_CTOR {
            mark = gangplank::CONSTRUCTOR;
            for access in ir.collect(hook, |op| ir.kind(op) == memref::GET_GLOBAL) {
                let constructed = symbols.resolve(ir, access, "name");
                globals.retain(|&global| Some(global) != constructed);
            }
        }
        let name = ir.attr(hook, "sym_name").expect("it is a symbol").clone();
        for op in ir.children(hook).collect::<Vec<_>>() {
            if ir.kind(op) == acc::TERMINATOR {
                ir.set_kind(op, func::RETURN);
            }
        }
        if ir.entry(ir.region(hook, 0)).is_some() {
            let function =
                Builder::before(ir, hook).insert(marked_function(mark).attr("sym_name", name));
            ir.move_blocks(ir.region(hook, 0), ir.region(function, 0));
        }
        ir.erase(hook);
    }
    let Some(&first) = globals.first() else {
        return;
    };
    let start = ir.start(ir.body(module));
    let loc = ir.loc(first);
    let mut b = Builder::new(ir, start, loc);
    let function = b.insert(marked_function(gangplank::CONSTRUCTOR));
    SymbolTable::default().name_uniquely(&mut b, module, function, "declared_globals");
    let (body, _) = b.open_region(function, 0, &[]);
    let mut b = b.at_end(body);
    let clauses: Vec<Clause> = globals.iter().map(|&it| copy_in(&mut b, it)).collect();
    clause::emit(&mut b, gangplank::DATA_ENTER, &clauses, None);
    b.statement(func::RETURN, &[]);
}

fn marked_function(mark: &'static str) -> NewOp {
    let signature = Attr::Type(Type::function(Vec::new(), Vec::new()));
    NewOp::new(func::FUNC)
        .attr("function_type", signature)
        .attr(mark, Attr::Unit)
        .regions(1)
}

/// The reference is a structured one, which no `exit data` gives up.
fn copy_in(b: &mut Builder, global: Op) -> Clause {
    let name = b.symbol_name(global).expect("a global is a symbol");
    let ty = b.get(global, "type").expect("a global has a type");
    let access = NewOp::new(memref::GET_GLOBAL).attr("name", Attr::symbol(&[name]));
    let name = Attr::string(name);
    let variable = b.value(access.result(ty));
    Clause::whole(variable, DataActions::TO, Some(name), Ir::loc(b, global))
}
