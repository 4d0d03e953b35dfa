//! What a program does to the device that it finds, and which one it takes.

use libtest_mimic::Trial;

use crate::mpi::mpirun;
use crate::support::outcome;
use crate::workspace::{Workspace, fails, prints, sources, trials_of};

pub fn trials() -> Vec<Trial> {
    trials_of(
        "cards",
        &[
            ("software_driver", software_driver),
            ("shared_among_ranks", shared_among_ranks),
            ("overlap", overlap),
            ("pipeline_cache", pipeline_cache),
        ],
    )
}

fn software_driver(folder: &Workspace) {
    prints(
        folder
            .fc("-fopenacc -fopenmp --target desktop --target vulkan1.1")
            .arg(sources().join("driver/choose.f90")),
    );
    let with = |variables: &[(&str, &str)]| {
        let mut program = folder.program("a.out");
        // The variables hide any card, so that this holds on every machine.
        program
            .env_remove("GANGPLANK_DEVICE")
            .envs([("CUDA_VISIBLE_DEVICES", ""), ("ROCR_VISIBLE_DEVICES", "")]);
        program.envs(variables.iter().copied());
        program
    };
    let host = "offloaded regions run on the host";
    let software = "kernels run on the software driver";
    for (variables, argument, places, notices) in [
        (&[][..], "", "host host", &[host][..]),
        (&[("GANGPLANK_DEVICE", "0")], "", "device device", &[]),
        (
            &[("ACC_DEVICE_TYPE", "not_host")],
            "",
            "device device",
            &[software],
        ),
        (
            &[("OMP_TARGET_OFFLOAD", "mandatory")],
            "",
            "device device",
            &[software],
        ),
        (
            &[("GANGPLANK_SCHEDULE", "gpu")],
            "",
            "device device",
            &[software],
        ),
        (&[], "any", "device device", &[software]),
        (&[], "nvidia", "host host", &[host]),
        (&[("GANGPLANK_DEVICE", "0")], "nvidia", "device device", &[]),
    ] {
        let run = outcome(with(variables).arg(argument));
        let gpus = variables
            .iter()
            .filter(|(name, _)| *name == "GANGPLANK_DEVICE")
            .count();
        assert_eq!(
            run.stdout,
            format!("{gpus} GPUs of 1: {places}\n"),
            "{variables:?} {argument}: {}",
            run.stderr
        );
        let are_said = run
            .stderr
            .lines()
            .zip(notices)
            .all(|(line, notice)| line.contains(notice));
        assert!(
            are_said && run.stderr.lines().count() == notices.len(),
            "{variables:?} {argument}: {}",
            run.stderr
        );
    }
    for ty in ["nvidia", "radeon", "gpu"] {
        fails(
            &mut with(&[("ACC_DEVICE_TYPE", ty)]),
            "there is only the software driver",
        );
    }
}

/// Two manifests of lavapipe make a node with two devices.
fn shared_among_ranks(folder: &Workspace) {
    let source = sources().join("driver/rank_devices.f90");
    let flags = "-fopenacc -fdo-concurrent-to-openmp=device --target desktop";
    prints(folder.fc(flags).arg(source));
    let manifest = r#"{"file_format_version": "1.0.0",
        "ICD": {"api_version": "1.1.230", "library_path": "libvulkan_lvp.so"}}"#;
    folder.write("first.json", manifest);
    folder.write("second.json", manifest);
    let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|it| (it, "first.json:second.json"));
    let [first, second] = [" 0 0 T F T F 12", " 1 1 F T F T 12"];

    let run = outcome(mpirun(folder, 3).arg("./a.out").envs(drivers));
    let mut lines: Vec<&str> = run.stdout.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, [first, first, second], "{}", run.stderr);

    for (variables, wanted) in [
        (&[("SLURM_LOCALID", "3")][..], second),
        (&[("MPI_LOCALRANKID", "2")], first),
        (
            &[
                ("SLURM_LOCALID", "1"),
                ("ACC_DEVICE_NUM", "0"),
                ("OMP_DEFAULT_DEVICE", "0"),
            ],
            first,
        ),
    ] {
        let mut program = folder.program("a.out");
        program.envs(drivers).envs(variables.iter().copied());
        assert_eq!(prints(&mut program).trim_end(), wanted, "{variables:?}");
    }
}

fn overlap(folder: &Workspace) {
    prints(
        folder
            .fc("-O2 -fopenacc --target desktop --target vulkan1.1")
            .arg(sources().join("driver/queues.f90")),
    );
    let printed = prints(folder.program("a.out").env("GANGPLANK_STATS", "stats.json"));
    assert_eq!(
        printed,
        "busy T\nfirst only T\nchained T\ndone T\nvalues T\n"
    );
    assert!(
        folder.stats()["submits"].as_u64() >= Some(12),
        "3,000 launches go as they are made"
    );
}

fn pipeline_cache(folder: &Workspace) {
    prints(
        folder
            .fc("-fopenacc -fopenmp --target desktop")
            .arg(sources().join("driver/choose.f90")),
    );
    prints(
        folder
            .program("a.out")
            .env("GANGPLANK_CACHE", folder.path("cache")),
    );
    assert_eq!(
        std::fs::read_dir(folder.path("cache/pipelines"))
            .unwrap()
            .count(),
        1
    );
}
