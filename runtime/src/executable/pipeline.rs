//! Making the pipeline of a variant for one kind of launch.

use gangplank_abi::Variant;
use gangplank_abi::module::requirements;

use super::placement::{Limits, Placement};
use super::{module, paging};
use crate::device::{Device, Interface, Pipeline, Route};
use crate::error::{Error, Result, check_limit};

/// What a variant's module is fitted to, and so what its pipelines differ in.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Fit {
    pub block: [u32; 3],
    pub is_aliased: bool,
    /// See [`Placement::page_counts`].
    pub page_counts: Vec<u32>,
}

/// `placement` is that of a launch with this `fit`.
pub(super) fn create(
    device: &mut Device,
    code: &Variant,
    fit: &Fit,
    route: Route,
    limits: &Limits,
    placement: &Placement,
) -> Result<Pipeline> {
    let name = &code.name;
    let mut interface = Interface {
        writable: code
            .bindings
            .iter()
            .map(|binding| binding.writable || fit.is_aliased)
            .collect(),
        auxiliary: code.has_auxiliary_binding(),
        immediate_words: code.immediates.len() as u32,
    };
    if !module::suits(&code.spirv, &interface) {
        return Err(Error::Malformed(format!(
            "kernel `{name}` has bindings or immediates that it is not given"
        )));
    }
    let mut spirv = module::specialize(&code.spirv, fit.block, fit.is_aliased);
    if !fit.page_counts.is_empty() {
        let cause = format!(
            "kernel `{name}` uses an array of {} bytes, and one binding shows at most {}",
            placement.sizes().max().unwrap_or(0),
            limits.binding_bytes
        );
        let pages: u64 = fit.page_counts.iter().map(|&count| u64::from(count)).sum();
        let bindings = pages + u64::from(interface.auxiliary);
        check_limit(bindings, limits.bindings, || {
            format!("{cause}, so the number of its bindings")
        })?;
        let refuse = |reason: &str| {
            Error::Unsupported(format!(
                "{cause}. The array can't be split, as the kernel {reason}"
            ))
        };
        spirv = paging::rewrite(&spirv, &fit.page_counts, limits.page_bytes).map_err(refuse)?;
        if let Some(need) = requirements(&spirv).find(|need| !need.is_met_by(device.target())) {
            return Err(refuse(&format!("would then need {need}")));
        }
        let bindings = interface.writable.iter().zip(&fit.page_counts);
        interface.writable = bindings
            .flat_map(|(&writable, &count)| std::iter::repeat_n(writable, count as usize))
            .collect();
    }
    device.create_kernel_pipeline(name, &spirv, route, interface)
}
