//! What programs print, move and do with their environment.

use libtest_mimic::Trial;

use crate::support::outcome;
use crate::workspace::{Workspace, fails, prints, sources, trials_of};

pub fn trials() -> Vec<Trial> {
    trials_of(
        "running",
        &[
            ("printed_bytes", printed_bytes),
            ("gamma", gamma),
            ("host_floats", host_floats),
            ("environment_and_mistakes", environment_and_mistakes),
            ("time_loop", time_loop),
        ],
    )
}

fn printed_bytes(folder: &Workspace) {
    let text = "character(3) :: s\ns = 'é' // char(200)\n!$acc serial\n\
                print *, s, 'ü'\n!$acc end serial\nend\n";
    folder.write("bytes.f90", text);
    prints(&mut folder.fc("-fopenacc --target desktop bytes.f90"));
    let printed = folder
        .program("a.out")
        .env("GANGPLANK_STATS", "stats.json")
        .output()
        .unwrap()
        .stdout;
    assert_eq!(
        (&printed[..], folder.launches()),
        (&b" \xc3\xa9\xc8\xc3\xbc\n"[..], 1)
    );
}

fn gamma(folder: &Workspace) {
    prints(
        folder
            .fc("-fopenacc --target desktop -o gamma")
            .arg(sources().join("driver/gamma.f90")),
    );
    assert_eq!(prints(&mut folder.program("gamma")), " 24 T T\n");
}

const HOST_FLOATS: &str = "
use ieee_exceptions
integer, parameter :: wide = selected_real_kind(18)
real(wide) :: ten = 10, listed(2) = [0.1_wide, huge(ten)]
logical :: raised(size(ieee_usual))
!$acc serial copyout(n)
n = 1
!$acc end serial
call ieee_get_flag(ieee_usual, raised)
print '(4l2)', any(raised), n/ten == 0.1_wide, n/ten == listed(1), listed(2) - listed(2) == 0
end
";

/// Wide constants keep their digits, and the driver's exceptions are not the program's.
fn host_floats(folder: &Workspace) {
    folder.write("floats.f90", HOST_FLOATS);
    prints(&mut folder.fc("-fopenacc --target desktop floats.f90"));
    assert_eq!(prints(&mut folder.program("a.out")), " F T T T\n");
}

fn environment_and_mistakes(folder: &Workspace) {
    folder.write("where.f90", include_str!("driver/where.f90"));
    prints(&mut folder.fc("-fopenacc -fopenmp --target desktop where.f90"));
    let with = |variables: &[(&str, &str)]| {
        let mut program = folder.program("a.out");
        program.envs(variables.iter().copied());
        program
    };
    assert_eq!(
        prints(&mut with(&[
            ("ACC_DEVICE_NUM", "0"),
            ("OMP_TARGET_OFFLOAD", "MANDATORY")
        ])),
        "device device\n"
    );
    assert_eq!(
        prints(&mut with(&[("GANGPLANK_DEVICE", "cpu")])),
        "host host\n"
    );
    assert_eq!(
        prints(&mut with(&[("ACC_DEVICE_TYPE", "host")])),
        "host device\n"
    );
    assert_eq!(
        prints(&mut with(&[("OMP_TARGET_OFFLOAD", "disabled")])),
        "device host\n"
    );
    fails(
        &mut with(&[("GANGPLANK_SCHEDULE", "fast")]),
        "GANGPLANK_SCHEDULE is `fast`",
    );
    fails(
        &mut with(&[("GANGPLANK_DEVICE", "abacus")]),
        "where.f90:10: error: no device matches `abacus`",
    );
    fails(
        &mut with(&[("ACC_DEVICE_NUM", "40")]),
        "where.f90:10: error: there is no device 40",
    );
    fails(
        &mut with(&[("ACC_DEVICE_NUM", "first")]),
        "ACC_DEVICE_NUM is `first`",
    );
    fails(
        &mut with(&[("OMP_DEFAULT_DEVICE", "40")]),
        "where.f90:13: error: there is no device 40",
    );

    let no_drivers = [
        "VK_ICD_FILENAMES",
        "VK_DRIVER_FILES",
        "__EGL_VENDOR_LIBRARY_FILENAMES",
    ]
    .map(|name| (name, "none.json"));
    let no_drivers = [&no_drivers[..], &[("GANGPLANK_DEVICE", "auto")]].concat();
    let run = outcome(&mut with(&no_drivers));
    assert_eq!((run.status, &*run.stdout), (Some(0), "host host\n"));
    assert_eq!(
        run.stderr,
        "note: no GPU driver was found, so offloaded regions run on the host\n"
    );
    fails(
        with(&no_drivers).env("OMP_TARGET_OFFLOAD", "mandatory"),
        "but there is no device",
    );
    fails(
        with(&no_drivers).env("ACC_DEVICE_TYPE", "nvidia"),
        "no GPU driver was found",
    );

    for (mistake, message) in [
        (
            "absent",
            "where.f90:22: error: `values`: the data is not present on the device",
        ),
        (
            "partly",
            "where.f90:25: error: `values(3:6)`: the data is only partly present",
        ),
        (
            "routine",
            "where.f90:32: error: `values`: the data is not present on the device",
        ),
        ("number", "where.f90:30: error: there is no device 40"),
    ] {
        assert_eq!(fails(with(&[]).arg(mistake), message), "device device\n");
    }
}

/// Each array moves once, whichever file has the regions, and the host's own accesses still count.
fn time_loop(folder: &Workspace) {
    const ARRAY_BYTES: u64 = 8000;
    let text = include_str!("driver/time_loop.f90");
    let (module, program) = text.split_at(text.find("program time_loop").unwrap());
    folder.write("steps.f90", module);
    folder.write("main.f90", program);
    let files = ["steps.f90", "main.f90"];
    prints(
        folder
            .fc("-O1 -fdo-concurrent-to-openmp=device --target desktop")
            .args(files),
    );
    prints(
        folder
            .command("gfortran")
            .args(["-o", "serial"])
            .args(files),
    );
    for arguments in [&["meddle"][..], &[]] {
        let mut program = folder.program("a.out");
        program.args(arguments).env("GANGPLANK_STATS", "stats.json");
        assert_eq!(
            prints(&mut program),
            prints(folder.program("serial").args(arguments))
        );
    }
    // Up go the three arrays, and in each step the local one, which never comes back.
    assert_eq!(
        folder.moved_bytes().map(|bytes| bytes / ARRAY_BYTES),
        [3 + 20, 2]
    );
}
