//! The options that `run` and `compile` share: what to compile for, and what may change results.

use gangplank::driver::{self, Numerics};
use gangplank_abi::Target;
use gangplank_frontend::{Module, Source, target};

use crate::Failure;

#[derive(clap::Args)]
pub struct TargetOptions {
    /// `native`, a preset (desktop, vulkan1.1, metal, dx12, webgpu) with features such as `+f64`, or a #spirv.target_env
    #[arg(long)]
    target: Option<String>,
    /// Let float ops on the device be fused, reordered and approximated
    #[arg(long)]
    fast_math: bool,
    /// How the device computes with f64
    #[arg(long, value_enum, default_value_t, value_name = "MODE")]
    f64: F64Mode,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum F64Mode {
    /// In full precision: natively where the target can, and emulated elsewhere
    #[default]
    Exact,
    /// In f32, which is faster and less precise
    Demote,
}

impl TargetOptions {
    pub fn numerics(&self) -> Numerics {
        Numerics { fast_math: self.fast_math, demote_f64: self.f64 == F64Mode::Demote }
    }

    pub fn wants_native(&self) -> bool {
        self.target.as_deref().is_some_and(|text| text.trim_start().starts_with("native"))
    }

    /// What the flag names, if it was given.
    pub fn given(&self, native: Option<&Target>) -> Result<Option<Target>, Failure> {
        let parse = |text| target::parse(text, native).map_err(|cause| Failure::Usage(format!("--target: {cause}")));
        self.target.as_deref().map(parse).transpose()
    }

    /// The flag wins over what the module declares, which wins over the device's own target, or `vulkan1.1`.
    pub fn resolve(&self, source: &Source, module: &Module, native: Option<&Target>) -> Result<Target, Failure> {
        match self.given(native)? {
            Some(target) => Ok(target),
            None => {
                let default = native.cloned().unwrap_or_else(Target::vulkan_1_1);
                driver::declared_target(module, default).map_err(|error| Failure::located(source, &error))
            }
        }
    }
}
