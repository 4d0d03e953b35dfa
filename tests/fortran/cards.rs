//! What a program does to the device that it finds, and which one it takes.

use libtest_mimic::Trial;

use crate::driver::{fails, prints};
use crate::support::outcome;
use crate::workspace::{Workspace, sources};

pub fn trials() -> impl Iterator<Item = Trial> {
    let tests: [(&str, crate::driver::Test); _] = [
        ("software_driver", software_driver),
        ("overlap", overlap),
        ("pipeline_cache", pipeline_cache),
    ];
    tests.into_iter().map(|(name, test)| {
        Trial::test(format!("cards/{name}"), move || {
            test(&Workspace::new());
            Ok(())
        })
    })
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
