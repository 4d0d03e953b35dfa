//! Lets a run move float results, to learn how far a device's may be from the reference's.

use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Op, Traits, TypeKind};

use super::Compiler;
use crate::code::Slot;
use crate::compare::{Slack, float_of, limits};
use crate::context::Outcome;
use crate::probe::Instrumentation;

impl Compiler<'_, '_> {
    /// Compiles `op` with `compile`.
    pub fn with_rounding(&mut self, op: Op, compile: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let Instrumentation::Rounding(leeway) = self.program.instrumentation else {
            return compile(self);
        };
        let slack = Slack::of(self.ir, op, leeway);
        let mut moved = if slack.is_compound {
            self.operands(op)
        } else {
            Vec::new()
        };
        moved.retain(|operand| float_of(operand.ty).is_some());
        let saved: Vec<Slot> = moved
            .iter()
            .map(|operand| self.temporary(operand.ty))
            .collect();
        self.assign(&saved, &moved);
        moved
            .iter()
            .for_each(|&operand| self.jitter(operand, slack));
        compile(self)?;
        self.assign(&moved, &saved);
        // A constant's register is set once, so it would drift.
        if !self.ir.has(op, Traits::CONSTANT) {
            self.results(op)
                .into_iter()
                .for_each(|result| self.jitter(result, slack));
        }
        Ok(())
    }

    pub fn jitter(&mut self, value: Slot, mut slack: Slack) {
        let (Instrumentation::Rounding(leeway), Some(float)) =
            (self.program.instrumentation, float_of(value.ty))
        else {
            return;
        };
        let precision = if leeway.demote_f64 && float == FloatKind::F64 {
            FloatKind::F32
        } else {
            float
        };
        // The narrow types compute in `f32`, whose errors hardly show in them.
        if float.bits() == 16 {
            slack.ulps = slack.ulps.min(1.0);
        }
        // The error of a complex function goes with the size of the whole number, however small one
        // part is.
        let is_whole = slack.is_compound && matches!(value.ty.kind(), TypeKind::Complex(_));
        self.compute(move |cx| {
            let mut slack = slack;
            if is_whole {
                let size = value
                    .regs()
                    .map(|reg| float.decode(cx[reg]).abs())
                    .filter(|part| part.is_finite())
                    .fold(0.0, f64::max);
                slack.absolute = size * slack.ulps * limits(precision).0;
            }
            for reg in value.regs() {
                cx[reg] = cx
                    .world
                    .jitter
                    .apply(cx.frame[reg.number()], float, precision, slack);
            }
        });
    }
}
