//! Choosing a device.

use crate::support::{gangplank, outcome, output};
use crate::{SAXPY, SAXPY_OUTPUT};

#[test]
fn without_a_driver_it_runs_on_the_cpu_and_says_so() {
    let without_drivers = |device: &str| {
        let hidden = [
            "VK_ICD_FILENAMES",
            "VK_DRIVER_FILES",
            "__EGL_VENDOR_LIBRARY_FILENAMES",
        ]
        .map(|name| (name, "none.json"));
        outcome(
            gangplank()
                .args(["run", SAXPY, "--device", device])
                .envs(hidden),
        )
    };
    let run = without_drivers("auto");
    assert_eq!(
        (run.status, run.stdout.as_str(), run.stderr.lines().count()),
        (Some(0), SAXPY_OUTPUT, 1)
    );
    assert!(run.stderr.contains("CPU reference"), "{}", run.stderr);

    let run = without_drivers("vulkan");
    assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
}

#[test]
fn a_software_driver_is_announced_unless_it_was_named() {
    let listing = output(gangplank().arg("devices")).unwrap();
    let is_software = listing
        .lines()
        .next()
        .is_some_and(|best| best.contains(", software, "));
    let run = outcome(
        gangplank()
            .args(["run", SAXPY])
            .env_remove("GANGPLANK_DEVICE"),
    );
    assert_eq!(
        (run.stdout.as_str(), run.stderr.lines().count()),
        (SAXPY_OUTPUT, usize::from(is_software))
    );
    assert_eq!(
        run.stderr.contains("software driver"),
        is_software,
        "{}",
        run.stderr
    );
    assert_eq!(
        output(gangplank().args(["run", SAXPY, "--device", "0"])).unwrap(),
        SAXPY_OUTPUT
    );
}

#[test]
fn the_variable_picks_the_schedule_or_is_refused() {
    let listing = |schedule| {
        outcome(
            gangplank()
                .arg("devices")
                .env("GANGPLANK_SCHEDULE", schedule),
        )
    };
    assert!(
        !listing("gpu").stdout.contains(r#""class" = "cpu""#) && listing("gpu").status == Some(0)
    );
    assert!(listing("Software").stdout.contains(r#""class" = "cpu""#));
    let run = outcome(
        gangplank()
            .args(["run", SAXPY])
            .env("GANGPLANK_SCHEDULE", "fast"),
    );
    assert!(
        run.status == Some(1) && run.stderr.contains("must be gpu or software"),
        "{}",
        run.stderr
    );
}

#[test]
fn each_listed_device_runs_under_its_printed_target() {
    let listing = output(gangplank().arg("devices")).unwrap();
    let targets: Vec<&str> = listing
        .lines()
        .filter_map(|line| line.trim().strip_prefix("target: "))
        .collect();
    assert!(
        targets.len() >= 2,
        "Vulkan and GL should both be listed:\n{listing}"
    );
    for (index, target) in targets.into_iter().enumerate() {
        let printed = output(gangplank().args([
            "run",
            SAXPY,
            "--device",
            &index.to_string(),
            "--target",
            target,
        ]));
        assert_eq!(printed.unwrap(), SAXPY_OUTPUT);
    }
}
