//! The options that `run` and `compile` share: what to compile for, and what may change results.

use gangplank::driver::{Bundler, NamedTarget, Numerics};
use gangplank_abi::Target;
use gangplank_frontend::target;
use gangplank_runtime::raw::{Adapter, DEVICE_VARIABLE};

use crate::Failure;
use crate::tuning::TuningOptions;

#[derive(Clone, clap::Args)]
pub struct TargetOptions {
    /// `native`, a preset (desktop, vulkan1.1, metal, dx12, webgpu) with features such as `+f64`,
    /// or a #spirv.target_env. A bundle can be compiled for several, and `bench` compares them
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

    /// These options with each of their targets alone.
    pub fn one_by_one(&self) -> Vec<Self> {
        let alone = |text: &String| Self {
            target: vec![text.clone()],
            ..self.clone()
        };
        if self.target.is_empty() {
            return vec![self.clone()];
        }
        self.target.iter().map(alone).collect()
    }

    /// The first target, as it was written.
    pub fn name(&self) -> Option<&str> {
        self.target.first().map(|text| text.trim())
    }

    /// The device, if its own target is asked for and there is one.
    pub fn native(&self) -> Result<Option<Adapter>, Failure> {
        let is_native = |text: &String| text.trim_start().starts_with("native");
        if !self.target.iter().any(is_native) {
            return Ok(None);
        }
        let wanted = std::env::var(DEVICE_VARIABLE).unwrap_or_else(|_| "auto".into());
        Ok(Adapter::select(&wanted)?)
    }

    /// What the flag names, if it was given.
    pub fn given(&self, native: Option<&Target>) -> Result<Option<Target>, Failure> {
        self.only()?.map(|text| parse(text, native)).transpose()
    }

    /// What makes a bundle for all the targets that the flags name.
    pub fn bundler(&self, native: Option<&Adapter>, strip: bool) -> Result<Bundler, Failure> {
        let native = native.map(Adapter::target);
        let named = |text: &String| Ok(NamedTarget::new(text, parse(text, native.as_ref())?));
        let targets: Result<_, Failure> = self.target.iter().map(named).collect();
        Ok(Bundler {
            targets: targets?,
            numerics: self.numerics(),
            strip,
        })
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
}

fn parse(text: &str, native: Option<&Target>) -> Result<Target, Failure> {
    target::parse(text, native).map_err(|cause| Failure::Usage(format!("--target: {cause}")))
}
