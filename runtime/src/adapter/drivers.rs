//! What is known of particular drivers, and no query tells. No other code looks at a driver's name
//! or version.

use gangplank_abi::{MESA_LOOP_CAP, Workarounds};
use wgpu::{AdapterInfo, Backend};

/// The first release of Mesa whose software drivers were seen without the bugs of release 22. Those
/// between have not been tried, so they keep the workarounds.
const MENDED_MESA: u32 = 26;
const OLD_MESA: Bugs = Bugs {
    loop_cap: Some(MESA_LOOP_CAP),
    workarounds: Workarounds::all().difference(Workarounds::STACK_FRAME),
};

#[derive(Debug, Default, PartialEq)]
pub(super) struct Bugs {
    pub loop_cap: Option<u32>,
    pub workarounds: Workarounds,
}

pub(super) fn bugs(info: &AdapterInfo) -> Bugs {
    if info.name.contains("llvmpipe") {
        match mesa_release(&info.driver_info) {
            Some(MENDED_MESA..) => Bugs::default(),
            _ => OLD_MESA,
        }
    } else if info.name.contains("SwiftShader") {
        Bugs {
            loop_cap: None,
            workarounds: Workarounds::LOOP_EXIT | Workarounds::STACK_FRAME,
        }
    } else {
        Bugs::default()
    }
}

/// Whether division and square root are correctly rounded. These two use the processor's own
/// instructions.
pub(crate) fn divides_exactly(info: &AdapterInfo) -> bool {
    info.name.contains("llvmpipe") || info.name.contains("SwiftShader")
}

/// The least and the greatest subgroup. On Metal wgpu gives the range of all Macs, but Apple's own
/// GPUs have 32.
pub(super) fn subgroup_sizes(info: &AdapterInfo) -> (u32, u32) {
    let is_apple_silicon = info.backend == Backend::Metal && info.name.starts_with("Apple M");
    if is_apple_silicon {
        (32, 32)
    } else {
        (info.subgroup_min_size, info.subgroup_max_size)
    }
}

/// 22, of `Mesa 22.3.6 (LLVM 15.0.6)`.
fn mesa_release(version: &str) -> Option<u32> {
    version
        .split_once("Mesa ")?
        .1
        .split('.')
        .next()?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bugs_of(name: &str, version: &str) -> Bugs {
        let info = AdapterInfo::new(wgpu::DeviceType::Other, Backend::Vulkan);
        bugs(&AdapterInfo {
            name: name.into(),
            driver_info: version.into(),
            ..info
        })
    }

    #[test]
    fn a_workaround_retires_with_its_bug_and_never_reaches_hardware() {
        let old = OLD_MESA;
        assert_eq!(
            bugs_of(
                "llvmpipe (LLVM 15.0.6, 256 bits)",
                "Mesa 22.3.6 (LLVM 15.0.6)"
            ),
            old
        );
        assert_eq!(
            bugs_of(
                "llvmpipe (LLVM 15.0.6, 256 bits)",
                "4.5 (Core Profile) Mesa 22.3.6"
            ),
            old
        );
        assert_eq!(bugs_of("llvmpipe", "of unknown age"), old);
        assert_eq!(
            bugs_of("llvmpipe (LLVM 21.1.8, 256 bits)", "Mesa 26.2.3").loop_cap,
            None
        );
        assert!(
            bugs_of("SwiftShader Device (Subzero)", "")
                .workarounds
                .contains(Workarounds::LOOP_EXIT)
        );
        assert_eq!(
            bugs_of("AMD Radeon RX 6800 (RADV NAVI21)", "Mesa 22.3.6"),
            Bugs::default()
        );
    }
}
