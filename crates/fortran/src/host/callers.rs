//! What the runtime is told before the program itself calls it, or reads a clock.

use gangplank_abi::entry;
use gangplank_frontend::{Attr, Builder, Ir, Op};

use super::Host;
use super::lifetimes::{calls_any, declarations};
use crate::device::source_name;
use crate::{fir, routines};

/// Launches are only recorded, so a program that reads a clock must first wait for them.
const CLOCKS: [&str; 4] = [
    "_FortranASystemClockCount",
    "_FortranACpuTime",
    "_FortranADateAndTime",
    "_QPmpi_wtime",
];
/// How the names start of the routines whose first argument is a variable that they map.
const MAPPING_ROUTINES: [&str; 6] = [
    "gangplank_acc_copy",
    "gangplank_acc_create",
    "gangplank_acc_delete",
    "gangplank_acc_update",
    "gangplank_acc_map",
    "gangplank_acc_unmap",
];
/// The same of the others that a program may misuse.
const OTHER_ROUTINES: [&str; 6] = [
    "gangplank_acc_mem",
    "gangplank_acc_malloc",
    "acc_free",
    "acc_init",
    "acc_set_device",
    "omp_target_",
];

impl Host<'_> {
    pub(super) fn prepare_calls(&mut self, ir: &mut Ir, module: Op) {
        for call in ir.collect(module, |op| ir.kind(op) == fir::CALL) {
            let b = &mut Builder::before(ir, call);
            let is_mapping = calls_any(b, call, &MAPPING_ROUTINES);
            let callee = fir::symbol(b, call, "callee").unwrap_or_default();
            let is_ours = callee.starts_with("gangplank_") || routines::is_standard(callee);
            if is_mapping || (is_ours && calls_any(b, call, &OTHER_ROUTINES)) {
                let name = is_mapping
                    .then(|| variable_name(b, call))
                    .flatten()
                    .unwrap_or_default();
                let label = [self.site(b), self.calls.text(b, &name)];
                self.calls.call(b, entry::CALLER, label);
            } else if CLOCKS.contains(&callee) {
                self.wait(b);
            }
        }
    }
}

fn variable_name(ir: &Ir, call: Op) -> Option<String> {
    let declare = declarations(ir, *ir.operands(call).first()?).next()?;
    ir.attr(declare, "uniq_name")
        .and_then(Attr::as_str)
        .map(|name| source_name(name).to_owned())
}
