//! What a profile learns from a launch.

use std::time::Instant;

use gangplank_abi::{Dispatch, Expr, Operand};

use super::{Executable, OffloadId};
use crate::device::Device;
use crate::stats::{Activity, ELSEWHERE};

/// The time at which a launch starts, if the device wants to know of it.
pub(super) fn open_account(device: &mut Device) -> Option<Instant> {
    if !device.keeps_accounts() {
        return None;
    }
    device.blame(ELSEWHERE, "");
    Some(Instant::now())
}

impl Executable {
    /// For the launch that began at `start`, and whose arguments are still at hand.
    pub(super) fn account_for(&self, offload: OffloadId, start: Instant, device: &mut Device) {
        let (name, offload) = &self.offloads[offload.0];
        let evaluate = |expr: &Expr| {
            let value = expr.evaluate(&|input| self.arguments.input(input))?;
            u64::try_from(value).ok()
        };
        for work in &offload.work {
            if evaluate(&work.applies).is_some_and(|applies| applies != 0)
                && let Some(bytes) = evaluate(&work.bytes)
            {
                let counts = work.operations.as_ref();
                let counts = counts.and_then(|[a, b]| Some([evaluate(a)?, evaluate(b)?]));
                device.count_work(&work.location, bytes, counts);
            }
        }
        let gives_result = |dispatch: &&Dispatch| {
            let mut results = offload.results.iter();
            results.any(|&result| dispatch.operands.contains(&Operand::Scratch(result)))
        };
        if let Some(dispatch) = offload.dispatches.iter().find(gives_result) {
            let kernel = &self.kernels[dispatch.kernel as usize];
            device.blame(&kernel.location, "(result)");
        }
        device.record(start, Activity::Launch(name.clone()));
    }
}
