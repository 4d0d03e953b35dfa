//! Control flow around code that the threads of a block go through together.
//!
//! Where it is uniform, it is copied as it is. Where it is divergent, it is
//! [predicated](predicate).

use gangplank_frontend::dialects::{gpu, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Block, Builder, NewOp, Op, Traits, Value, Values};

use super::emit::{Emitter, Level};
use crate::transforms::predicate;

impl Emitter<'_> {
    pub(super) fn control_flow(&mut self, b: &mut Builder, op: Op, level: Level) {
        let must_predicate = match b.kind(op) {
            scf::IF | scf::FOR => self.uniformity.diverges(op),
            // A thread that is off tests placeholders, on which the loop might never end.
            scf::WHILE => self.uniformity.diverges(op) || level.predicate.is_some(),
            _ => {
                let message = "holds a parallel loop, which is not supported inside it";
                return self.fail(b.op_error(op, message));
            }
        };
        let operands = self.mapping.get_all(b.operands(op));
        let results = if must_predicate {
            let on = level.is_on(b);
            predicate::linearize(b, op, &operands, on, |b, block, arguments, on| {
                self.region_body(b, op, block, arguments, level.with_predicate(Some(on)))
            })
        } else {
            self.copy_control_flow(b, op, &operands, level)
        };
        self.mapping.extend(b.results(op), results);
    }

    /// Emits a block of `op`. One pass of a loop must see what the one before it wrote.
    fn region_body(
        &mut self,
        b: &mut Builder,
        op: Op,
        block: Block,
        arguments: &[Value],
        level: Level,
    ) -> Values {
        let (yielded, hazards) = self.block(b, block, arguments, level);
        if b.has(op, Traits::LOOP) && b.effects(op).contains(Effects::WRITES) && hazards.any() {
            b.statement(gpu::BARRIER, &[]);
        }
        yielded
    }

    fn copy_control_flow(
        &mut self,
        b: &mut Builder,
        op: Op,
        operands: &[Value],
        level: Level,
    ) -> Values {
        let types = b.result_types(op);
        let new = NewOp::new(b.kind(op)).operands(operands).attrs(b.attrs(op));
        let new = new.results(&types).regions(b.regions(op).len());
        let new = b.insert(new);
        for (index, region) in b.regions(op).enumerate() {
            let Some(block) = b.entry(region) else {
                continue;
            };
            let types = b.types(b.arguments(block));
            let terminator = b.kind(b.terminator(block));
            let (body, arguments) = b.open_region(new, index, &types);
            let yielded = self.region_body(&mut b.at_end(body), op, block, &arguments, level);
            b.at_end(body).statement(terminator, &yielded);
        }
        b.results(new).collect()
    }
}
