//! What the runtime is told before the program itself calls it, or reads a clock.

use gangplank_abi::entry;
use gangplank_frontend::{Builder, Ir, Op};

use super::Host;
use super::lifetimes::{calls_any, declarations};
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
/// How the names start of the other routines that a program may misuse.
const OTHER_ROUTINES: [&str; 6] = [
    "gangplank_acc_mem",
    "gangplank_acc_malloc",
    "acc_free",
    "acc_init",
    "acc_set_device",
    "omp_target_",
];

impl Host<'_> {
    /// flang copies a section with gaps before it passes that to a procedure such as MPI's, which
    /// would crash if `construct` has given it a device address.
    pub(super) fn forbid_copies(&mut self, ir: &mut Ir, construct: Op) {
        const MESSAGE: &str = "a section with gaps can't be passed by its device address; pass \
                               its first element, with an MPI datatype that has the gaps";
        for copy in ir.collect(construct, |op| {
            fir::callee(ir, op) == Some("_FortranACopyInAssign")
        }) {
            let b = &mut Builder::before(ir, copy);
            let source = b.operand(copy, 1);
            let descriptor = self.calls.value(b, entry::DESCRIPTOR, [source]);
            let arguments = [descriptor, self.site(b), self.calls.text(b, MESSAGE)];
            self.calls.call(b, entry::REQUIRE_HOST_DATA, arguments);
        }
    }

    pub(super) fn prepare_calls(&mut self, ir: &mut Ir, module: Op) {
        for call in ir.collect(module, |op| ir.kind(op) == fir::CALL) {
            let b = &mut Builder::before(ir, call);
            let is_mapping = calls_any(b, call, &MAPPING_ROUTINES);
            let callee = fir::callee(b, call).unwrap_or_default();
            let is_ours = callee.starts_with("gangplank_") || routines::is_standard(callee);
            if is_mapping || (is_ours && calls_any(b, call, &OTHER_ROUTINES)) {
                let first = b.operands(call).first();
                let name = match first.and_then(|&first| declarations(b, first).next()) {
                    Some(declare) if is_mapping => fir::declared_name(b, declare).to_owned(),
                    _ => String::new(),
                };
                let label = [self.site(b), self.calls.text(b, &name)];
                self.calls.call(b, entry::CALLER, label);
            } else if CLOCKS.contains(&callee) {
                self.wait(b);
            }
        }
    }
}
