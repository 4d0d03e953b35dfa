//! The command line as build systems use it, and the ways in which flang or `fc` can fail.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::outcome;
use crate::workspace::{Workspace, fails, prints, sources, trials_of};

pub fn trials() -> Vec<Trial> {
    trials_of(
        "command_line",
        &[
            ("example", example),
            ("probes", probes),
            ("standard_input", standard_input),
            ("by_way_of_assembly", by_way_of_assembly),
            ("missing_parts", missing_parts),
            ("failures_of_flang", failures_of_flang),
            ("damaged_cache", damaged_cache),
            ("interruption", interruption),
        ],
    )
}

/// As the README has it.
fn example(folder: &Workspace) {
    prints(
        folder
            .fc("-O2 -fopenacc -o jacobi")
            .arg(sources().join("../../examples/jacobi.f90")),
    );
    let printed = prints(
        folder
            .program("jacobi")
            .env("GANGPLANK_STATS", "stats.json"),
    );
    assert_eq!(printed, "sweeps: 121, mean:  4.27330\n");
    assert!(include_str!("../../README.md").contains(printed.trim_end()));
    assert!(folder.launches() >= 2 * 121);
}

fn probes(folder: &Workspace) {
    folder.write("probe.F90", "program probe\nprint '(i0)', _OPENMP\nend\n");
    assert!(prints(&mut folder.fc("--version")).contains("flang version 22"));
    assert!(prints(&mut folder.fc("--help")).contains("--target"));
    assert!(prints(&mut folder.fc("-E -fopenmp probe.F90")).contains("202111"));
    let odd = "it's \"é\" \\ $x #1.F90";
    folder.write(odd, "print '(a)', TEXT\nend\n");
    prints(folder.fc("-fopenacc").args([odd, "-DTEXT='a  \"b\"'"]));
    assert_eq!(prints(&mut folder.program("a.out")), "a  \"b\"\n");
    prints(&mut folder.fc("-fsyntax-only -fopenmp probe.F90"));
    prints(&mut folder.fc("-S -fopenmp probe.F90"));
    assert!(
        std::fs::read_to_string(folder.path("probe.s"))
            .unwrap()
            .contains("_QQmain:")
    );
    assert!(
        outcome(&mut folder.fc("-v -fopenmp probe.F90"))
            .stderr
            .contains(" -lflang_rt.runtime ")
    );
    assert_eq!(prints(&mut folder.program("a.out")), "202111\n");

    folder.write("wrong.f90", "program wrong\nimplicit none\nx = 1\nend\n");
    fails(
        &mut folder.fc("-fopenacc wrong.f90"),
        "wrong.f90:3:1: error: No explicit type",
    );
    fails(&mut folder.fc("-fno-such-flag wrong.f90"), "-fno-such-flag");
    fails(&mut folder.fc("absent.f90"), "absent.f90");
    std::fs::write(folder.path("other.mod"), b"\x1f\x8b\x08\0").unwrap();
    folder.write("user.f90", "use other\nend\n");
    fails(
        &mut folder.fc("user.f90"),
        "user.f90:1:5: error: `other.mod` was made by gfortran",
    );
    folder.write("wait.f90", "!$omp target\n!$omp end target\nend\n");
    fails(
        &mut folder.fc("-fopenmp --offload-arch=sm_80 --target desktop -static wait.f90"),
        "can't load a GPU's driver",
    );
    assert_eq!(
        outcome(&mut folder.fc("--target abacus probe.F90")).status,
        Some(2)
    );
}

/// Only the source shows whether a string is `firstprivate`, and what a loop's mask is.
fn standard_input(folder: &Workspace) {
    let text = "use openacc\ncharacter(4) :: word = 'host'\ninteger :: i, a(4) = 0\n\
                !$omp target\nword = 'here'\n!$omp end target\n\
                !$acc kernels\ndo concurrent (i = 1:4, i > 2)\na(i) = 1\nend do\n\
                !$acc end kernels\n\
                print '(a, 4i2)', word, a\nend\n";
    folder.write("piped.f90", text);
    let source = std::fs::File::open(folder.path("piped.f90")).unwrap();
    prints(
        folder
            .fc("-c -fopenmp -fopenacc --target desktop -ffree-form -x f95 - -o piped.o")
            .stdin(source),
    );
    prints(&mut folder.fc("piped.o"));
    assert_eq!(prints(&mut folder.program("a.out")), "here 0 0 1 1\n");
}

/// Its bundle is in the text, where an object's is added afterwards.
fn by_way_of_assembly(folder: &Workspace) {
    folder.write(
        "fill.f90",
        "integer :: a(3)\n!$acc kernels\na = 7\n!$acc end kernels\nprint '(3i2)', a\nend\n",
    );
    prints(&mut folder.fc("-S -fopenacc --target desktop fill.f90"));
    prints(folder.command("cc").args(["-c", "fill.s"]));
    prints(&mut folder.fc("fill.o"));
    assert_eq!(
        prints(folder.program("a.out").env("GANGPLANK_STATS", "stats.json")),
        " 7 7 7\n"
    );
    assert_eq!(folder.launches(), 1);
}

fn missing_parts(folder: &Workspace) {
    folder.write("wait.f90", "!$acc wait\nend\n");
    fails(
        folder.fc("-fopenacc wait.f90").env("PATH", folder.path("")),
        "apt install flang-22",
    );

    let command = env!("CARGO_BIN_EXE_gangplank");
    let alone = folder.path("gangplank");
    std::fs::hard_link(command, &alone)
        .or_else(|_| std::fs::copy(command, &alone).map(drop))
        .unwrap();
    fails(
        folder
            .command("sh")
            .args(["-c", "./gangplank fc -fopenacc wait.f90"]),
        "`cargo build --release` builds it",
    );
}

/// A script in flang's place that runs `action` in place of the jobs whose arguments match
/// `pattern`.
fn with_faulty_flang(folder: &Workspace, pattern: &str, action: &str) -> Command {
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in\n\
         -\\#*) flang-22 \"$@\" 2>&1 | sed 's|^ \"[^\"]*flang[^\"]*\"| \"./faulty\"|' >&2; exit;;\n\
         {pattern}) {action};;\nesac\nexec flang-22 \"$@\"\n"
    );
    folder.write("script", &script);
    // A copy, since a file that any of our threads' children still has open for writing can't be
    // run.
    prints(folder.command("install").args(["script", "faulty"]));
    folder.write("wait.f90", "!$acc wait\nend\n");
    let mut command = folder.fc("-c -fopenacc wait.f90");
    command.env("GANGPLANK_FLANG", "./faulty");
    command
}

fn failures_of_flang(folder: &Workspace) {
    fails(
        &mut with_faulty_flang(folder, "*emit-fir*", "kill -SEGV $$"),
        "error: flang crashed on wait.f90 (signal: 11",
    );
    fails(
        &mut with_faulty_flang(folder, "*-x?mlir*", "echo no room >&2; exit 1"),
        "no room\nerror: flang could not compile the host's code for wait.f90",
    );
    fails(
        &mut folder.fc("wait.f90 -o ./wait.f90"),
        "can't write ./wait.f90: it is an input",
    );
    assert_eq!(
        std::fs::read_to_string(folder.path("wait.f90")).unwrap(),
        "!$acc wait\nend\n"
    );
}

fn damaged_cache(folder: &Workspace) {
    folder.write("module.f90", "use openacc\nend\n");
    folder.write("header.f90", "include 'openacc_lib.h'\nend\n");
    let compile = |file| {
        prints(
            folder
                .fc("-fsyntax-only -fopenacc")
                .arg(file)
                .env("GANGPLANK_CACHE", "cache"),
        )
    };
    compile("module.f90");
    let kept = std::fs::read_dir(folder.path("cache/fortran"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let kept = kept.into_iter().find(|path| path.is_dir()).unwrap();
    for (lost, user) in [
        ("openacc.mod", "module.f90"),
        ("openacc_lib.h", "header.f90"),
    ] {
        std::fs::remove_file(kept.join(lost)).unwrap();
        compile(user);
    }
}

fn interruption(folder: &Workspace) {
    std::fs::create_dir(folder.path("tmp")).unwrap();
    // The front end finds the temporary folder, signals `fc`, and waits until that has gone.
    let action = "ls tmp > seen; kill -TERM $PPID; while echo . >&2; do sleep 0.1; done; exit";
    let run =
        outcome(with_faulty_flang(folder, "*emit-fir*", action).env("TMPDIR", folder.path("tmp")));
    assert_eq!(run.status, None, "{}", run.stderr);
    assert!(
        std::fs::read_to_string(folder.path("seen"))
            .unwrap()
            .contains("gangplank-")
    );
    assert_eq!(std::fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
}
