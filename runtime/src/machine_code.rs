//! What a driver makes of a kernel: its registers, spills and occupancy, and its assembly.
//!
//! Only Vulkan tells, through `VK_KHR_pipeline_executable_properties`, which wgpu doesn't pass on.
//! Nothing is dispatched, so a driver with no card behind it will do.

#[cfg(any(
    windows,
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd"
))]
mod vulkan;

/// Where wgpu has no Vulkan.
#[cfg(not(any(
    windows,
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd"
)))]
mod vulkan {
    use gangplank_abi::Variant;

    use super::{Adapter, MachineCode, Result};

    pub enum Driver {}

    impl Driver {
        pub fn open(_: &Adapter) -> Result<Option<Self>> {
            Ok(None)
        }

        pub fn compile(&self, _: &Variant, _: [u32; 3]) -> Result<Vec<MachineCode>> {
            match *self {}
        }
    }
}

use gangplank_abi::module::{is_well_framed, requirements};
use gangplank_abi::{Target, Variant};

use self::vulkan::Driver;
use crate::adapter::Adapter;
use crate::error::{Error, Result};

/// One program for the hardware. A driver may make several of a kernel, as for several widths.
#[derive(Clone, Debug)]
pub struct MachineCode {
    pub name: String,
    /// Each name and value, as the driver has them.
    pub statistics: Vec<(String, String)>,
    pub assembly: Option<String>,
}

/// A device that is opened as for a run, but that keeps what its compiler knows.
pub struct MachineCompiler {
    driver: Driver,
    target: Target,
}

impl MachineCompiler {
    /// `None` if the driver doesn't show its code.
    pub fn open(adapter: &Adapter) -> Result<Option<Self>> {
        let target = adapter.target();
        Ok(Driver::open(adapter)?.map(|driver| Self { driver, target }))
    }

    /// Refuses code that declares something that the device lacks, on which a driver may crash.
    pub fn check(&self, variant: &Variant) -> Result<()> {
        let name = &variant.name;
        if !is_well_framed(&variant.spirv) {
            return Err(Error::Malformed(format!("kernel `{name}` is not SPIR-V")));
        }
        match requirements(&variant.spirv).find(|it| !it.is_met_by(&self.target)) {
            Some(missing) => Err(Error::Unsupported(format!(
                "kernel `{name}` needs {missing}, which the device lacks"
            ))),
            None => Ok(()),
        }
    }

    /// For blocks of this size.
    pub fn compile(&self, variant: &Variant, block: [u32; 3]) -> Result<Vec<MachineCode>> {
        self.check(variant)?;
        self.driver.compile(variant, block)
    }
}
