//! Calls in OpenMP code: to functions that `declare target` describes, and to the routines that ask
//! where code runs.

use gangplank_frontend::dialects::func;
use gangplank_frontend::dialects::omp::DeclareTarget;
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Builder, Ir, Op, Result, Value};
use rustc_hash::FxHashSet;

use super::Reader;
use crate::directives::convert::{answer, library_call};
use crate::directives::nest::unit;

/// No team is larger, on any device.
const MAX_THREADS: i64 = 1024;

/// A function without the directive is implicitly for the device too.
pub(super) fn check_declare_target(
    ir: &mut Ir,
    target: Op,
    symbols: &mut SymbolTable,
) -> Result<()> {
    let mut pending = vec![target];
    let mut seen = FxHashSet::default();
    while let Some(caller) = pending.pop() {
        for call in ir.collect(caller, |op| ir.kind(op) == func::CALL) {
            let callee = symbols.resolve(ir, call, "callee");
            let Some(callee) = callee.filter(|&callee| seen.insert(callee)) else {
                continue;
            };
            if DeclareTarget::of(ir, callee).is_some_and(|declared| !declared.reaches_device()) {
                let name = ir.symbol_name(callee).expect("it was found by name");
                let message =
                    format!("runs on the device, but @{name} is declared for the host only");
                let error = ir.op_error(call, message);
                return Err(error.with_note(ir.loc(callee), "it has `device_type = (host)`"));
            }
            pending.push(callee);
        }
    }
    Ok(())
}

impl Reader<'_> {
    pub(super) fn call(&mut self, call: Op) -> Result<()> {
        let Some(name) = library_call(self.ir, call, self.symbols).map(str::to_owned) else {
            return Ok(());
        };
        let threads = self.active_threads(call);
        let league = self.league(call);
        let level = self.parallels(call).count() as i64;
        let outermost = self.parallels(call).last();
        let on_device = self.nest.on_device;
        let limit = self.nest.thread_limit;
        let b = &mut Builder::before(self.ir, call);
        let of = |b: &mut Builder, team: Option<Op>, dim| -> [Value; 2] {
            team.map(|team| unit(b, team, dim))
                .unwrap_or_else(|| [b.index(0), b.index(1)])
        };
        let value = match name.as_str() {
            "omp_get_thread_num" => of(b, threads, ParDim::ThreadX)[0],
            "omp_get_num_threads" => of(b, threads, ParDim::ThreadX)[1],
            "omp_get_team_num" => of(b, league, ParDim::BlockX)[0],
            "omp_get_num_teams" => of(b, league, ParDim::BlockX)[1],
            "omp_get_thread_limit" | "omp_get_max_threads" => {
                limit.unwrap_or_else(|| b.index(if on_device { MAX_THREADS } else { 1 }))
            }
            "omp_get_level" => b.index(level),
            "omp_in_parallel" | "omp_get_active_level" => {
                let width = of(b, outermost, ParDim::ThreadX)[1];
                b.cmpi_int(IntPredicate::Sgt, width, 1)
            }
            "omp_is_initial_device" | "omp_get_device_num" => b.bool(!on_device),
            "omp_get_num_devices" | "omp_get_initial_device" => b.index(1),
            "omp_get_default_device" => b.index(0),
            _ if on_device => {
                let message = format!("calls `{name}`, which device code can't use");
                return Err(b.op_error(call, message));
            }
            _ => return Ok(()),
        };
        answer(b, call, value)
    }
}
