//! `GANGPLANK_PROFILE` and `GANGPLANK_TRACE`.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::outcome;
use crate::workspace::{Workspace, fails, prints};

const PROGRAM: &str = "\
use openacc
real :: a(1000), b(500), c(8, 8)
a = 1; b = 2; c = 0
!$acc data copy(a, b)
do round = 1, 3
  !$acc parallel loop
  do i = 1, 500
    a(i) = a(i) + b(i)
  end do
  !$acc update host(a(1:10), b(1:5))
end do
!$acc end data
call acc_copyin(c)
!$acc update host(c(1, :))
print '(f3.1)', a(1)
end
";

pub fn trials() -> impl Iterator<Item = Trial> {
    [Trial::test("profile", || {
        names_lines_and_variables(&Workspace::new());
        Ok(())
    })]
    .into_iter()
}

fn names_lines_and_variables(folder: &Workspace) {
    folder.write("a.f90", PROGRAM);
    prints(&mut folder.fc("-fopenacc --target desktop a.f90"));
    let run = outcome(
        folder
            .program("a.out")
            .env("GANGPLANK_PROFILE", "1")
            .env("GANGPLANK_TRACE", "trace.json")
            .env("GANGPLANK_STATS", "stats.json")
            .envs([("PMI_RANK", "1"), ("PMI_SIZE", "2")]),
    );
    assert_eq!((run.status, &*run.stdout), (Some(0), "7.0\n"));
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let rows: Vec<String> = run.stderr.lines().map(words).collect();
    for start in [
        "Rank 1. Profile on ",
        "a.f90:4 a upload 1 3.91 KiB",
        "a.f90:4 b upload 1 1.95 KiB",
        "a.f90:4 a download 1 3.91 KiB",
        "a.f90:4 b download 1 1.95 KiB",
        "a.f90:10 a(1:10) download 3 120 B",
        "a.f90:10 b(1:5) download 3 60 B",
        "a.f90:13 c upload 1 256 B",
        "a.f90:14 c(1,:) download 1 32 B",
        "opening devices 1 ",
        "the program's own code ",
    ] {
        let is_there = rows.iter().any(|row| row.starts_with(start));
        assert!(is_there, "no `{start}` in:\n{}", run.stderr);
    }
    let line = &folder.stats()["lines"][0];
    assert_eq!(
        ["location", "launches", "bytes", "operations"].map(|key| &line[key]),
        [json!("a.f90:6"), json!(3), json!(18000), json!([1500, 0])].each_ref()
    );

    let trace = std::fs::read(folder.path("trace.1.json")).unwrap();
    let trace: Value = serde_json::from_slice(&trace).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let count = |name: &str| events.iter().filter(|it| it["name"] == name).count();
    assert!(count("a.f90:6") >= 3, "{trace:#}");
    assert_eq!(count("download b(1:5) a.f90:10"), 3, "{trace:#}");

    prints(folder.program("a.out").env("GANGPLANK_PROFILE", "0"));
    let mut program = folder.program("a.out");
    fails(
        program.env("GANGPLANK_TRACE", "none/trace.json"),
        "GANGPLANK_TRACE: can't write",
    );
}
