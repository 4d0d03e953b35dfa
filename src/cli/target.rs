//! The options that `run` and `compile` share: what to compile for, and what may change results.

use gangplank::driver::{self, NamedTarget, Numerics};
use gangplank_abi::Target;
use gangplank_frontend::{Module, Source, target};

use crate::Failure;
use crate::tuning::TuningOptions;

#[derive(clap::Args)]
pub struct TargetOptions {
    /// `native`, a preset (desktop, vulkan1.1, metal, dx12, webgpu) with features such as `+f64`,
    /// or a #spirv.target_env. A bundle can be compiled for several
    #[arg(long)]
    target: Vec<String>,
    /// Let float ops on the device be fused, reordered and approximated
    #[arg(long)]
    fast_math: bool,
    /// How the device computes with f64
    #[arg(long, value_enum, default_value_t, value_name = "MODE")]
    f64: F64Mode,
    /// Leave out the checks that keep accesses in bounds
    #[arg(long)]
    unchecked: bool,
    #[command(flatten)]
    pub tuning: TuningOptions,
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
        Numerics {
            fast_math: self.fast_math,
            demote_f64: self.f64 == F64Mode::Demote,
            unchecked: self.unchecked,
        }
    }

    /// The flags that give these targets and numerics again.
    #[cfg(unix)]
    pub fn words(&self) -> Vec<String> {
        let numerics = [
            self.fast_math.then_some("--fast-math"),
            (self.f64 == F64Mode::Demote).then_some("--f64=demote"),
            self.unchecked.then_some("--unchecked"),
        ];
        let targets = self.target.iter().map(|text| format!("--target={text}"));
        targets
            .chain(numerics.into_iter().flatten().map(str::to_owned))
            .collect()
    }

    pub fn wants_native(&self) -> bool {
        self.target
            .iter()
            .any(|text| text.trim_start().starts_with("native"))
    }

    /// What the flag names, if it was given.
    pub fn given(&self, native: Option<&Target>) -> Result<Option<Target>, Failure> {
        self.only()?.map(|text| parse(text, native)).transpose()
    }

    /// What each of the flags names.
    pub fn all(&self, native: Option<&Target>) -> Result<Vec<NamedTarget>, Failure> {
        self.target
            .iter()
            .map(|text| Ok(NamedTarget::new(text, parse(text, native)?)))
            .collect()
    }

    /// For a bundle, which is compiled already: the name of its target to use.
    pub fn build_name(&self) -> Result<Option<&str>, Failure> {
        if self.fast_math || self.unchecked || self.f64 != F64Mode::default() {
            return Err(Failure::Usage(
                "--fast-math, --f64 and --unchecked can't change a bundle; give them to `compile`"
                    .into(),
            ));
        }
        Ok(self.only()?.map(str::trim))
    }

    fn only(&self) -> Result<Option<&str>, Failure> {
        match self.target.as_slice() {
            [] | [_] => Ok(self.target.first().map(String::as_str)),
            _ => Err(Failure::Usage(
                "--target can be repeated only to compile a bundle".into(),
            )),
        }
    }

    /// The flag wins over what the module declares, which wins over the device's own target, or
    /// `vulkan1.1`.
    pub fn resolve(
        &self,
        source: &Source,
        module: &Module,
        native: Option<&Target>,
    ) -> Result<Target, Failure> {
        match self.given(native)? {
            Some(target) => Ok(target),
            None => {
                let default = native.cloned().unwrap_or_else(Target::vulkan_1_1);
                driver::declared_target(module, default)
                    .map_err(|error| Failure::located(source, &error))
            }
        }
    }
}

fn parse(text: &str, native: Option<&Target>) -> Result<Target, Failure> {
    target::parse(text, native).map_err(|cause| Failure::Usage(format!("--target: {cause}")))
}
