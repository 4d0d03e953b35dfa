//! The execution modes with which a Vulkan driver follows IEEE 754.
//!
//! Without them it may round as it likes, flush subnormals, and assume that there is no NaN,
//! infinity or -0. They are properties and not features, so wgpu need enable nothing, but neither
//! does it report them.

use spirv::ExecutionMode;

const WIDTHS: [u32; 3] = [16, 32, 64];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FloatControls {
    pub special_values: Support,
    pub round_to_nearest: Support,
    pub subnormals: Support,
}

/// What a driver offers of one mode.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Support {
    /// For each of the three widths.
    pub offered: [bool; 3],
    /// The widths that the hardware sets together.
    pub tied: &'static [u32],
}

impl FloatControls {
    /// The modes to declare, each with its width, in a module that has floats of the widths `used`.
    pub fn modes(&self, used: &[u32]) -> Vec<(ExecutionMode, u32)> {
        // Keeping `f32` subnormals costs some GPUs their quickest instructions.
        let wishes = [
            (
                ExecutionMode::SignedZeroInfNanPreserve,
                self.special_values,
                &WIDTHS[..],
            ),
            (
                ExecutionMode::RoundingModeRTE,
                self.round_to_nearest,
                &WIDTHS,
            ),
            (ExecutionMode::DenormPreserve, self.subnormals, &[16, 64]),
        ];
        let mut modes = Vec::new();
        for (mode, support, wanted) in wishes {
            for &width in used {
                let group = support.group(width, used);
                if group.iter().any(|it| wanted.contains(it))
                    && group.iter().all(|&it| support.offers(it))
                {
                    modes.push((mode, width));
                }
            }
        }
        modes
    }

    /// None on another backend, or before Vulkan 1.2, where they are in an extension that wgpu
    /// leaves off.
    #[cfg(any(
        windows,
        target_os = "linux",
        target_os = "android",
        target_os = "freebsd"
    ))]
    #[allow(unsafe_code)]
    pub fn of(device: &wgpu::Device) -> Self {
        // SAFETY: the handle is only read, and is dropped before the device.
        let vulkan = unsafe { device.as_hal::<wgpu::hal::api::Vulkan>() };
        vulkan.map_or_else(Self::default, |vulkan| Self::of_vulkan(&vulkan))
    }

    #[cfg(any(
        windows,
        target_os = "linux",
        target_os = "android",
        target_os = "freebsd"
    ))]
    #[allow(unsafe_code)]
    pub fn of_vulkan(vulkan: &wgpu::hal::vulkan::Device) -> Self {
        use ash::vk::{self, ShaderFloatControlsIndependence as Independence};

        let instance = vulkan.shared_instance();
        let physical = vulkan.raw_physical_device();
        // SAFETY: the physical device is this instance's.
        let version = unsafe {
            instance
                .raw_instance()
                .get_physical_device_properties(physical)
        }
        .api_version;
        if version.min(instance.instance_api_version()) < vk::API_VERSION_1_2 {
            return Self::default();
        }
        let mut found = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut found);
        // SAFETY: as above, and Vulkan 1.2 has both the function and the structure.
        unsafe {
            instance
                .raw_instance()
                .get_physical_device_properties2(physical, &mut properties)
        };
        let support = |offered: [vk::Bool32; 3], independence| Support {
            offered: offered.map(|flag| flag == vk::TRUE),
            tied: match independence {
                Independence::ALL => &[],
                Independence::TYPE_32_ONLY => &[16, 64],
                _ => &WIDTHS,
            },
        };
        let special_values = [
            found.shader_signed_zero_inf_nan_preserve_float16,
            found.shader_signed_zero_inf_nan_preserve_float32,
            found.shader_signed_zero_inf_nan_preserve_float64,
        ];
        let round_to_nearest = [
            found.shader_rounding_mode_rte_float16,
            found.shader_rounding_mode_rte_float32,
            found.shader_rounding_mode_rte_float64,
        ];
        let subnormals = [
            found.shader_denorm_preserve_float16,
            found.shader_denorm_preserve_float32,
            found.shader_denorm_preserve_float64,
        ];
        Self {
            special_values: support(special_values, Independence::ALL),
            round_to_nearest: support(round_to_nearest, found.rounding_mode_independence),
            subnormals: support(subnormals, found.denorm_behavior_independence),
        }
    }

    #[cfg(not(any(
        windows,
        target_os = "linux",
        target_os = "android",
        target_os = "freebsd"
    )))]
    pub fn of(_: &wgpu::Device) -> Self {
        Self::default()
    }
}

impl Support {
    fn offers(&self, width: u32) -> bool {
        WIDTHS
            .into_iter()
            .zip(self.offered)
            .any(|offer| offer == (width, true))
    }

    /// The widths in use that must have the same mode as `width`, itself among them.
    fn group(&self, width: u32, used: &[u32]) -> Vec<u32> {
        let goes_along = |other: &u32| {
            *other == width || self.tied.contains(&width) && self.tied.contains(other)
        };
        used.iter().copied().filter(goes_along).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_that_are_tied_get_a_mode_together_or_not_at_all() {
        let kept = |offered, tied, used: &[u32]| -> Vec<u32> {
            let controls = FloatControls {
                subnormals: Support { offered, tied },
                ..FloatControls::default()
            };
            controls
                .modes(used)
                .into_iter()
                .map(|(_, width)| width)
                .collect()
        };
        assert_eq!(kept([true; 3], &[], &WIDTHS), [16, 64]);
        assert_eq!(kept([true; 3], &WIDTHS, &[32, 64]), [32, 64]);
        assert_eq!(kept([true; 3], &WIDTHS, &[32]), [0; 0]);
        assert_eq!(kept([true, false, true], &WIDTHS, &[32, 64]), [0; 0]);
        assert_eq!(kept([false, true, true], &[16, 64], &WIDTHS), [0; 0]);
        assert_eq!(kept([false, true, true], &[16, 64], &[32, 64]), [64]);
    }
}
