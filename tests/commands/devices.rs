//! Choosing a device.

use crate::support::{gangplank, outcome, output};
use crate::{SAXPY, SAXPY_OUTPUT};

#[test]
fn without_a_driver_it_runs_on_the_cpu_and_says_so() {
    let without_drivers = |device: &str| {
        let hidden =
            ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"].map(|name| (name, "none.json"));
        outcome(gangplank().args(["run", SAXPY, "--device", device]).envs(hidden))
    };
    let run = without_drivers("auto");
    assert_eq!((run.status, run.stdout.as_str(), run.stderr.lines().count()), (Some(0), SAXPY_OUTPUT, 1));
    assert!(run.stderr.contains("CPU reference"), "{}", run.stderr);

    let run = without_drivers("vulkan");
    assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
}

#[test]
fn each_listed_device_runs_under_its_printed_target() {
    let listing = output(gangplank().arg("devices")).unwrap();
    let targets: Vec<&str> = listing.lines().filter_map(|line| line.trim().strip_prefix("target: ")).collect();
    assert!(targets.len() >= 2, "Vulkan and GL should both be listed:\n{listing}");
    for (index, target) in targets.into_iter().enumerate() {
        let printed = output(gangplank().args(["run", SAXPY, "--device", &index.to_string(), "--target", target]));
        assert_eq!(printed.unwrap(), SAXPY_OUTPUT);
    }
}
