//! Making a program ready to run, for every command that runs one.

mod bundle;

use gangplank::driver::{self, Compiler};
use gangplank_abi::Target;
use gangplank_frontend::{Module, Source};
use gangplank_runtime::raw::{Adapter, Choice, DEVICE_VARIABLE, Device, DeviceOptions, Executable};

pub use self::bundle::{WRITES, refuse_stripped};
use crate::files::InputFile;
use crate::remarks::RemarkOptions;
use crate::target::TargetOptions;
use crate::{Failure, report, tuning};

#[derive(clap::Args)]
pub struct LoadOptions {
    /// auto, cpu, vulkan, metal, dx12, gl, an index from `gangplank devices`, or part of a name
    #[arg(long, env = DEVICE_VARIABLE, default_value = "auto")]
    device: String,
    #[command(flatten)]
    pub target: TargetOptions,
    #[command(flatten)]
    remarks: RemarkOptions,
    /// For a bundle from elsewhere: have naga validate every kernel and check its accesses
    #[arg(long)]
    untrusted: bool,
}

/// A program and its kernels, ready for an interpreter.
pub struct Loaded {
    pub source: Source,
    /// With a device, the host code, which calls the executable's offloads. Without one, the whole
    /// program.
    pub module: Module,
    pub device: Option<(Device, Executable)>,
}

impl LoadOptions {
    /// `None` is the CPU reference.
    pub fn open_device(&self, options: DeviceOptions) -> Result<Option<Device>, Failure> {
        if self.device.eq_ignore_ascii_case("cpu") {
            return Ok(None);
        }
        let Some(adapter) = Adapter::select(&self.device)? else {
            report(&format!(
                "note: no GPU adapter was found{}, so this runs on the CPU reference",
                Adapter::restrictions()
            ));
            return Ok(None);
        };
        if let Some(notice) = adapter
            .software_notice()
            .filter(|_| self.device.eq_ignore_ascii_case("auto"))
        {
            report(&notice);
        }
        Ok(Some(Device::open(&adapter, options)?))
    }

    /// Loads `file` for `device`, or else for the CPU reference. `prepare` has the module before it
    /// is compiled.
    pub fn load<T>(
        &self,
        file: &InputFile,
        device: Option<Device>,
        prepare: impl FnOnce(&Source, &mut Module) -> Result<T, Failure>,
    ) -> Result<(Loaded, T), Failure> {
        if file.is_bundle() {
            if self.remarks.remarks {
                return Err(Failure::Usage(
                    "a bundle is compiled already, so give --remarks to `compile`".into(),
                ));
            }
            return bundle::load(
                file,
                device,
                Choice {
                    name: self.target.build_name()?,
                    untrusted: self.untrusted,
                },
                prepare,
            );
        }
        if self.untrusted {
            return Err(Failure::Usage(format!(
                "--untrusted is for bundles, and {} is none",
                file.name
            )));
        }
        let source = file.source()?;
        let mut module =
            driver::read(&source).map_err(|error| Failure::located(&source, &error))?;
        let prepared = prepare(&source, &mut module)?;
        let executable = self.compile(&source, &mut module, device.as_ref())?;
        Ok((
            Loaded {
                source,
                module,
                device: device.zip(executable),
            },
            prepared,
        ))
    }

    fn compile(
        &self,
        source: &Source,
        module: &mut Module,
        device: Option<&Device>,
    ) -> Result<Option<Executable>, Failure> {
        let located = |error| Failure::located(source, &error);
        let Some(device) = device else {
            // The reference has no use for a target, but a mistyped one is still a mistake.
            self.target.given(Some(&Target::vulkan_1_1()))?;
            driver::refuse_without_device(module).map_err(located)?;
            return self
                .remarks
                .lower_directives(source, module, None)
                .map(|()| None);
        };
        let target = self
            .target
            .resolve(source, module, Some(device.target()))?
            .intersect(device.target());
        self.target
            .tuning
            .apply(module, Some(&tuning::name_of(device)))?;
        self.remarks
            .lower_directives(source, module, Some(&target))?;
        let compiler = Compiler {
            source,
            target: &target,
            numerics: self.target.numerics(),
        };
        Ok(Some(Executable::load(
            compiler.compile(module).map_err(located)?,
            device,
        )?))
    }
}
