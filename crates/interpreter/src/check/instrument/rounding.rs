//! Lets a run move float results, to learn how far a device's may be from the reference's.

use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Op, Traits, TypeKind};
use gangplank_host_compiler::Compiled;
use gangplank_host_compiler::slot::Slot;

use crate::check::Instrumentation;
use crate::check::rounding::{Slack, float_of, limits};
use crate::extension::Compiler;
use crate::trap::Traps;

/// Compiles `op` with `compile`, and then code that moves its results.
pub fn with_rounding(
    c: &mut Compiler,
    op: Op,
    compile: impl FnOnce(&mut Compiler) -> Compiled,
) -> Compiled {
    let Instrumentation::Rounding(leeway) = c.program.extension.instrumentation else {
        return compile(c);
    };
    let slack = Slack::of(c.ir, op, leeway);
    let mut moved = c.operands(op);
    moved.retain(|operand| slack.is_compound && float_of(operand.ty).is_some());
    let saved: Vec<Slot> = moved.iter().map(|it| c.temporary(it.ty)).collect();
    c.assign(&saved, &moved);
    for &operand in &moved {
        jitter(c, operand, slack);
    }
    compile(c)?;
    c.assign(&moved, &saved);
    // A constant's register is set once, so it would drift.
    if !c.ir.has(op, Traits::CONSTANT) {
        for result in c.results(op) {
            jitter(c, result, slack);
        }
    }
    Ok(())
}

pub fn jitter(c: &mut Compiler, value: Slot, mut slack: Slack) {
    let (Instrumentation::Rounding(leeway), Some(float)) =
        (c.program.extension.instrumentation, float_of(value.ty))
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
    c.compute(move |cx| {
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
            let bits = cx[reg];
            cx[reg] = cx.world.jitter.apply(bits, float, precision, slack);
        }
    });
}
