//! `async`, `wait` and `nowait`.
//!
//! A device runs all its work in the order of the program, so none of these orders anything. They
//! tell the runtime what the host means to overlap with, and how far it must wait.

use gangplank_abi::entry;
use gangplank_frontend::dialects::{acc, omp};
use gangplank_frontend::{Builder, Ir, Op};

use super::Host;
use crate::fir::{build, clause, clauses};

/// `acc_async_noval`, which stands for the default queue.
const DEFAULT_QUEUE: i64 = -1;

impl Host<'_> {
    pub(super) fn follow_queues(&mut self, ir: &mut Ir, op: Op) {
        let has = |ir: &Ir, names: [&str; 2]| names.iter().any(|name| ir.attr(op, name).is_some());
        let after = ir.after(op);
        let b = &mut Builder::before(ir, op);
        if b.kind(op) == omp::TARGET && b.attr(op, "nowait").is_some() {
            return self.calls.call(&mut b.at(after), entry::NOWAIT, []);
        }
        let mut queues = clauses(b, op, "asyncOperands");
        queues.extend(clause(b, op, "asyncOperand"));
        if has(b, ["asyncOnly", "async"]) && b.name(op).starts_with("acc.") {
            queues.push(build::int(b, DEFAULT_QUEUE));
        }
        // The op of a data clause repeats the queue of its directive.
        let is_clause = clause(b, op, "var").or(clause(b, op, "accVar")).is_some();
        if !queues.is_empty() && !is_clause {
            let b = &mut b.at(after);
            for queue in queues {
                let queue = build::word(b, queue);
                self.calls.call(b, entry::ASYNC, [queue]);
            }
            return;
        }
        let awaited = clauses(b, op, "waitOperands");
        let names_own_queues =
            b.kind(op) == acc::WAIT && !awaited.is_empty() && clause(b, op, "waitDevnum").is_none();
        if names_own_queues {
            for queue in awaited {
                let arguments = [build::word(b, queue), self.site(b)];
                self.calls.call(b, entry::WAIT_FOR_QUEUE, arguments);
            }
        } else if b.kind(op) == acc::WAIT || !awaited.is_empty() || has(b, ["waitOnly", "wait"]) {
            self.wait(b);
        }
    }
}
