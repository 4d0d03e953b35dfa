//! The command as build systems use it, and what its programs do with their environment.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{outcome, output};
use crate::workspace::{Workspace, sources};

pub type Test = fn(&Workspace);

pub fn trials() -> impl Iterator<Item = Trial> {
    let tests: [(&str, Test); _] = [
        ("by_way_of_assembly", by_way_of_assembly),
        ("remarks", remarks),
        ("parallel_statements", parallel_statements),
        ("warnings", warnings),
        ("failures_of_flang", failures_of_flang),
        ("damaged_cache", damaged_cache),
        ("interruption", interruption),
        ("printed_bytes", printed_bytes),
        ("gamma", gamma),
        ("example", example),
        ("standard_input", standard_input),
        ("separate_compilation", separate_compilation),
        ("chosen_routine", chosen_routine),
        ("options_of_each_file", options_of_each_file),
        ("shared_libraries", shared_libraries),
        ("every_linker", every_linker),
        ("other_openmp", other_openmp),
        ("host_floats", host_floats),
        ("probes", probes),
        ("missing_parts", missing_parts),
        ("environment_and_mistakes", environment_and_mistakes),
        ("halo_exchange", halo_exchange),
        ("device_messages", device_messages),
        ("time_loop", time_loop),
        ("one_thread", one_thread),
        ("typed_handles", typed_handles),
        ("behind_mpifort", behind_mpifort),
    ];
    tests.into_iter().map(|(name, test)| {
        Trial::test(format!("driver/{name}"), move || {
            test(&Workspace::new());
            Ok(())
        })
    })
}

#[track_caller]
pub fn prints(command: &mut Command) -> String {
    output(command).unwrap_or_else(|failure| panic!("{failure}"))
}

/// Gives what it printed.
#[track_caller]
pub fn fails(command: &mut Command, message: &str) -> String {
    let run = outcome(command);
    assert!(
        run.status == Some(1) && run.stderr.contains(message),
        "it ended with {:?}:\n{}",
        run.status,
        run.stderr
    );
    run.stdout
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

fn remarks(folder: &Workspace) {
    let nest = "subroutine scale(a, n)\nreal :: a(n, n)\n!$acc kernels\ndo j = 1, n\ndo i = 1, n\n\
                t = a(i, j)\na(i, j) = t*t\nend do\nend do\n!$acc end kernels\n";
    // Only a temporary that is read afterwards must end with the last iteration's value.
    for (after, remark) in [
        ("", "loop is parallel"),
        ("print *, t\n", "loop is sequential"),
    ] {
        folder.write("nest.f90", &format!("{nest}{after}end\n"));
        let run = outcome(&mut folder.fc("-c -fopenacc --target desktop --remarks nest.f90"));
        assert!(
            run.stderr
                .contains(&format!("nest.f90:4:1: remark: {remark}")),
            "{}",
            run.stderr
        );
    }
}

fn parallel_statements(folder: &Workspace) {
    let statements = [
        "e = maxval(abs(a)) + sum(a, mask=a > 0) + count(a > 1) + norm2(a)",
        "a = 0",
        "forall (i=1:n, j=1:n) a(i, j) = a(j, i)",
        "forall (i=2:n, j=1:n - 1) a(i, j) = a(i - 1, j + 1)",
        "do j = 1, n; do i = 1, n; if (i > j) then; t = 1; else; t = 2; end if; a(i, j) = t; \
         end do; end do",
    ];
    let body = statements.join("\n");
    folder.write(
        "all.f90",
        &format!(
            "subroutine s(a, n, e)\nreal a(n, n)\n!$acc kernels\n{body}\n!$acc end kernels\nend\n"
        ),
    );
    let said = outcome(&mut folder.fc("-c -fopenacc --target desktop --remarks all.f90")).stderr;
    assert!(
        said.contains("loop is parallel") && !said.contains("sequential"),
        "{said}"
    );
}

/// Declared variables reach the runtime through a constructor, and linkers differ in which of those
/// they run.
fn every_linker(folder: &Workspace) {
    let module = "module m\ninteger :: k\n!$acc declare create(k)\nend\n";
    let program = "use m\nuse openacc\nprint '(l1)', acc_is_present(k)\nend\n";
    folder.write("declared.f90", &format!("{module}{program}"));
    for flags in [
        "-fuse-ld=bfd",
        "-fuse-ld=gold",
        "-fuse-ld=lld",
        "-fuse-ld=lld -Wl,--gc-sections",
        "-fuse-ld=lld -flto",
    ] {
        prints(&mut folder.fc(&format!("-O2 -fopenacc {flags} declared.f90 -o declared")));
        assert_eq!(
            prints(&mut folder.program("declared")),
            "T\n",
            "with {flags}"
        );
    }
}

fn warnings(folder: &Workspace) {
    let source = sources().join("driver/mistakes.f90");
    crate::programs::build(folder, &source, "-c -fopenacc -fopenmp --target desktop").unwrap();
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

const LIBRARY: &str = "
module library
contains
  integer function scaled(x)
    !$acc routine seq
    integer, value :: x
    integer :: saved = FACTOR
    scaled = saved * x
  end function
end module
";

const FIXED_FORM: &str = "
      PROGRAM MAIN
      USE LIBRARY
      INCLUDE 'size.inc'
      INTEGER A(N), I, SEVEN
C$ACC PARALLEL LOOP
C$ACC& COPYOUT(A)
      DO 10 I = 1, N
        A(I) = SCALED(I)
   10 CONTINUE
      PRINT '(4I3)', A, SEVEN()
      END
";

fn separate_compilation(folder: &Workspace) {
    folder.write("my library.F90", LIBRARY);
    folder.write("main.f", FIXED_FORM);
    folder.write("include/size.inc", "      PARAMETER (N = 3)\n");
    folder.write("seven.c", "int seven_(void) { return SEVEN; }\n");
    folder.write("flags", "-fopenacc -Imodules -I include");
    std::fs::create_dir(folder.path("modules")).unwrap();
    prints(
        folder
            .fc("-c -g -fopenacc -DFACTOR=5 -J modules -o library.o")
            .arg("my library.F90"),
    );
    prints(
        folder
            .command("ar")
            .args(["rcs", "libscaled.a", "library.o"]),
    );
    prints(&mut folder.fc("-c -O2 @flags --target metal main.f"));
    prints(&mut folder.fc("main.o seven.c -DSEVEN=7 -L. -lscaled"));

    assert_eq!(
        prints(folder.program("a.out").env("GANGPLANK_STATS", "stats.json")),
        "  5 10 15  7\n"
    );
    assert_eq!(folder.launches(), 1);
    // The region was compiled by the link, for the one target that its file had been given.
    let executable = std::fs::read(folder.path("a.out")).unwrap();
    let has_build = |name: &str| {
        let text: String = String::from_utf8_lossy(&executable)
            .split_whitespace()
            .collect();
        text.contains(&format!("\"name\":\"{name}\""))
    };
    assert!(has_build("metal") && !has_build("desktop"));
    let libraries = prints(folder.command("ldd").arg("a.out")).to_lowercase();
    assert!(
        ["gangplank", "flang", "llvm", "omp"]
            .iter()
            .all(|name| !libraries.contains(name)),
        "{libraries}"
    );
}

/// A procedure `name` that prints what `coefficient` gives on the device, and on the host.
fn caller(name: &str) -> String {
    format!(
        "subroutine {name}\ninterface\nreal(8) function coefficient(x)\n!$acc routine seq\n\
         real(8), value :: x\nend\nend interface\nreal(8) :: x, y\nx = 1 + 1d-12\n\
         !$acc serial copyout(y)\ny = coefficient(x)\n\
         !$acc end serial\nprint '(2f16.12)', y, coefficient(x)\nend\n"
    )
}

const COEFFICIENT: &str = "real(8) function coefficient(x)\n!$acc routine seq\n\
    real(8), value :: x\ncoefficient = FACTOR*x\nend\n";

/// The device calls the routine that the host does, wherever the files' names would sort.
fn chosen_routine(folder: &Workspace) {
    folder.write("main.f90", &format!("{}call show\nend\n", caller("show")));
    folder.write("routine.F90", COEFFICIENT);
    prints(&mut folder.fc("-c -fopenacc --target desktop main.f90"));
    for (factor, flag, name) in [
        (1, "-fopenacc", "one"),
        (2, "-fopenacc", "two"),
        (3, "", "plain"),
    ] {
        prints(&mut folder.fc(&format!(
            "-c {flag} -DFACTOR={factor} routine.F90 -o {name}.o"
        )));
        prints(
            folder
                .command("ar")
                .args(["rc", &format!("lib{name}.a"), &format!("{name}.o")]),
        );
    }
    for files in ["two.o libone.a", "-L. -ltwo -lone"] {
        prints(&mut folder.fc(&format!("main.o {files}")));
        assert_eq!(
            prints(&mut folder.program("a.out")),
            "  2.000000000002  2.000000000002\n"
        );
    }
    fails(
        &mut folder.fc("main.o plain.o libone.a"),
        "the linker takes it from plain.o, which has no version",
    );
}

fn options_of_each_file(folder: &Workspace) {
    folder.write(
        "exact.f90",
        &format!("{}call exact\ncall rough\nend\n", caller("exact")),
    );
    folder.write("rough.f90", &caller("rough"));
    folder.write("routine.F90", COEFFICIENT);
    prints(&mut folder.fc("-c -fopenacc --target desktop -DFACTOR=1 exact.f90 routine.F90"));
    prints(&mut folder.fc("-c -fopenacc --target desktop --f64 demote rough.f90"));
    prints(&mut folder.fc("--f64 demote rough.o exact.o routine.o"));
    let printed = prints(&mut folder.program("a.out"));
    assert_eq!(
        printed,
        "  1.000000000001  1.000000000001\n  1.000000000000  1.000000000001\n"
    );
}

/// The program's region calls a routine of a library that has such a region itself.
fn shared_libraries(folder: &Workspace) {
    let region =
        "use library\n!$acc serial copyout(n)\nn = scaled(3)\n!$acc end serial\nprint '(i0)', n\n";
    folder.write("library.F90", LIBRARY);
    folder.write("inner.f90", &format!("subroutine inner\n{region}end\n"));
    folder.write("main.f90", &format!("{region}call inner\nend\n"));
    prints(&mut folder.fc(
        "-fopenacc --target desktop -DFACTOR=5 -shared -fPIC library.F90 inner.f90 -o libinner.so",
    ));
    prints(&mut folder.fc("-fopenacc --target desktop main.f90 ./libinner.so"));
    assert_eq!(
        prints(folder.program("a.out").env("GANGPLANK_STATS", "stats.json")),
        "15\n15\n"
    );
    assert_eq!(folder.launches(), 2);
}

const COUNT_IN_THREADS: &str = "
int counted_(void) {
  int count = 0;
  #pragma omp parallel for reduction(+:count) num_threads(2)
  for (int i = 0; i < 100; i++) count++;
  return count;
}
";

/// C code keeps GCC's routines, and Fortran has ours.
fn other_openmp(folder: &Workspace) {
    folder.write("counted.c", COUNT_IN_THREADS);
    folder.write(
        "main.f90",
        "use omp_lib\ninteger counted\n\
         print '(i0, l2)', counted(), omp_get_num_devices() > 0\nend\n",
    );
    prints(folder.command("cc").args(["-fopenmp", "-c", "counted.c"]));
    for libraries in ["", "-lgomp"] {
        prints(&mut folder.fc(&format!("-fopenmp main.f90 counted.o {libraries}")));
        assert_eq!(prints(&mut folder.program("a.out")), "100 T\n");
    }
    // Without the flags, the calls are turned to ours by the link.
    prints(&mut folder.fc("main.f90 counted.c"));
    assert_eq!(prints(&mut folder.program("a.out")), "100 T\n");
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

fn run_on_two_ranks(folder: &Workspace) {
    run_twice(folder, &["./a.out"]);
}

fn run_twice(folder: &Workspace, command: &[&str]) {
    let mut mpirun = folder.command("mpirun");
    mpirun.args([
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "btl",
        "self,vader",
        "-n",
        "2",
    ]);
    mpirun.args(command);
    // Open MPI may warn of the machine's network, and without `ssh` it must be told to use none.
    let run = outcome(
        mpirun
            .env("OMPI_MCA_plm", "isolated")
            .env("GANGPLANK_DEVICE", "vulkan"),
    );
    assert_eq!(
        (run.status, &*run.stdout),
        (Some(0), "2 ranks agree: T\n"),
        "{}",
        run.stderr
    );
}

fn halo_exchange(folder: &Workspace) {
    prints(
        folder
            .fc("-O2 -fopenacc --target desktop")
            .arg(sources().join("driver/halo.f90")),
    );
    run_on_two_ranks(folder);
}

/// Of a grid of 320,000 bytes, only a row may move.
fn device_messages(folder: &Workspace) {
    let source = sources().join("driver/device_messages.f90");
    prints(folder.fc("-fopenacc --target desktop").arg(source));
    folder.write(
        "rank",
        "GANGPLANK_STATS=$OMPI_COMM_WORLD_RANK.json exec ./program",
    );
    std::fs::rename(folder.path("a.out"), folder.path("program")).unwrap();
    run_twice(folder, &["sh", "rank"]);
    std::fs::rename(folder.path("0.json"), folder.path("stats.json")).unwrap();
    for moved in moved_bytes(folder) {
        assert!((1600..2400).contains(&moved), "{moved} bytes moved");
    }
}

/// To the device, and from it.
fn moved_bytes(folder: &Workspace) -> [u64; 2] {
    ["bytes_uploaded", "bytes_downloaded"].map(|count| folder.stats()[count].as_u64().unwrap())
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
        moved_bytes(folder).map(|bytes| bytes / ARRAY_BYTES),
        [3 + 20, 2]
    );
}

/// Without OpenMP's library, every construct runs in order.
fn one_thread(folder: &Workspace) {
    let source = sources().join("omp_host_constructs.f90");
    prints(
        folder
            .fc("-fopenmp --one-thread --target desktop")
            .arg(&source),
    );
    let expected = std::fs::read_to_string(source.with_extension("expected")).unwrap();
    assert_eq!(prints(&mut folder.program("a.out")), expected);
    assert!(!prints(folder.command("ldd").arg("a.out")).contains("libomp"));
}

fn typed_handles(folder: &Workspace) {
    prints(
        folder
            .fc("")
            .arg(sources().join("driver/typed_handles.f90")),
    );
    run_on_two_ranks(folder);
}

fn behind_mpifort(folder: &Workspace) {
    let mpifort = |arguments: &str| {
        let mut command = folder.command("timeout");
        command.args(["120", "mpifort"]).args(arguments.split(' '));
        prints(command.env("OMPI_FC", concat!(env!("CARGO_BIN_EXE_gangplank"), " fc")))
    };
    let text = include_str!("driver/halo.f90").replace("  use mpi\n", "");
    folder.write(
        "halo.f90",
        &text.replace("implicit none", "implicit none\n  include 'mpif.h'"),
    );
    mpifort("-fopenacc --target desktop halo.f90");
    run_on_two_ranks(folder);

    // A file that reaches MPI's module only by way of another.
    folder.write("wrapper.f90", "module wrapper\nuse mpi\nend\n");
    folder.write("user.f90", "use wrapper\nprint '(i0)', MPI_SUCCESS\nend\n");
    mpifort("wrapper.f90 user.f90");
    assert_eq!(prints(&mut folder.program("a.out")), "0\n");
}
