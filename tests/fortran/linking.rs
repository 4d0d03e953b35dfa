//! Programs of several files, libraries and languages.

use libtest_mimic::Trial;

use crate::support::outcome;
use crate::workspace::{Workspace, fails, prints, sources, trials_of};

pub fn trials() -> Vec<Trial> {
    trials_of(
        "linking",
        &[
            ("separate_compilation", separate_compilation),
            ("chosen_routine", chosen_routine),
            ("options_of_each_file", options_of_each_file),
            ("shared_libraries", shared_libraries),
            ("every_linker", every_linker),
            ("types_of_other_files", types_of_other_files),
            ("type_guards", type_guards),
            ("other_openmp", other_openmp),
            ("one_thread", one_thread),
        ],
    )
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

/// A file gets the tables of a module's types only if it needs them, and never from that module's
/// object, which flang alone has made here.
fn types_of_other_files(folder: &Workspace) {
    let module = sources().join("driver/shapes.f90");
    prints(folder.command("flang-22").args(["-c", "-O2"]).arg(module));
    let users = [
        ("n = origin%y", 1),
        ("call make_square\nn = len_trim(any_shape%name())", 2),
        (
            "select type (any_shape)\ntype is (square)\nn = 1\nend select",
            2,
        ),
        (
            "type(shape), allocatable :: s\nallocate (s)\nn = s%corner%x",
            2,
        ),
        (
            "type(sized(8)), allocatable :: s(:)\nallocate (s(2))\nn = s(2)%count",
            2,
        ),
        (
            "type own\ntype(shape) :: s\nend type\ntype(own), allocatable :: o(:)\n\
             allocate (o(2))\nn = o(2)%s%corner%y",
            2,
        ),
        (
            "!$acc serial copyout(n)\nblock\ntype(point) :: p(2)\nn = p(2)%x*p(1)%y\nend block\n\
             !$acc end serial",
            2,
        ),
    ];
    let mut main = String::new();
    let mut link = folder.fc("main.f90 shapes.o");
    for (number, (body, runs)) in users.into_iter().enumerate() {
        let name = format!("user{number}");
        let text = format!("subroutine {name}(n)\nuse shapes\n{body}\nend\n");
        folder.write(&format!("{name}.f90"), &text);
        let flags = format!("-v -c -g -fopenacc --target desktop {name}.f90");
        let said = outcome(&mut folder.fc(&flags)).stderr;
        assert!(said.matches(" -emit-fir ").count() <= runs, "{text}{said}");
        main += &format!("call {name}(n)\nprint '(i0)', n\n");
        link.arg(format!("{name}.o"));
    }
    folder.write("main.f90", &format!("{main}end\n"));
    prints(&mut link);
    assert_eq!(
        prints(&mut folder.program("a.out")),
        "4\n6\n1\n3\n7\n4\n12\n"
    );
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

/// Only its guard names the extension, in the module's own file and in another.
fn type_guards(folder: &Workspace) {
    let guard = "class(base) :: b\nselect type (b)\ntype is (more)\nprint '(i0)', b%z\nend select";
    let module = format!(
        "module m\ntype base\nend type\ntype, extends(base) :: more\ninteger :: z = 7\nend type\n\
         contains\nsubroutine own(b)\n{guard}\nend\nend"
    );
    folder.write("m.f90", &module);
    let other = format!("subroutine other(b)\nuse m\n{guard}\nend");
    folder.write("other.f90", &other.replace("type is", "class is"));
    let main = "use m\ninterface\nsubroutine other(b)\nimport\nclass(base) :: b\nend\nend interface\n\
                type(more) :: x\ncall own(x)\ncall other(x)\nend";
    folder.write("main.f90", main);
    prints(&mut folder.fc("-fopenmp m.f90 other.f90 main.f90"));
    assert_eq!(prints(&mut folder.program("a.out")), "7\n7\n");
}
