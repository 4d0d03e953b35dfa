//! `fc --check`.
//!
//! In `checked/`, a comment `! error: TEXT` or `! warning: TEXT` marks each line that the run must
//! report, and it must report no other.

use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::programs::{ERROR, WARNING, language_flag, marked};
use crate::support::{files, outcome, output};
use crate::workspace::{Workspace, sources};

/// The programs of `tests/fortran` that a debug build checks quickly. With `GANGPLANK_CHECK_ALL`,
/// it checks all but those that leave clauses out on purpose.
const QUICK: [&str; 4] = [
    "acc_data_clauses",
    "acc_types",
    "dc_reductions",
    "omp_sharing",
];

pub fn trials() -> impl Iterator<Item = Trial> {
    let name = |source: &Path| format!("check/{}", source.file_stem().unwrap().display());
    let mut trials = vec![Trial::test("check/several_files", several_files)];
    for source in files(&sources().join("checked"), "f90") {
        trials.push(Trial::test(name(&source), move || reports(&source)));
    }
    let wants_all = std::env::var_os("GANGPLANK_CHECK_ALL").is_some();
    for source in files(&sources(), "f90") {
        let stem = source.file_stem().unwrap().to_str().unwrap();
        if QUICK.contains(&stem) || wants_all && !stem.ends_with("_temporaries") {
            trials.push(Trial::test(name(&source), move || is_clean(&source)));
        }
    }
    trials.into_iter()
}

fn build(source: &Path) -> Result<Workspace, Failed> {
    let folder = Workspace::new();
    let flags = format!("--check {} -o checked", language_flag(source));
    let built = outcome(folder.fc(&flags).arg(source));
    if built.status != Some(0) {
        return Err(built.stderr.into());
    }
    Ok(folder)
}

fn reports(source: &Path) -> Result<(), Failed> {
    let run = outcome(&mut build(source)?.program("checked"));
    for (mark, label) in [(ERROR, " error: "), (WARNING, " warning: ")] {
        let said: Vec<_> = run.stderr.lines().filter(|it| it.contains(label)).collect();
        let wanted = marked(source, mark);
        let is_said = |(place, text): &(String, String)| {
            said.iter()
                .any(|line| line.contains(place) && line.contains(text))
        };
        let is_wanted = |line: &&str| wanted.iter().any(|(place, _)| line.contains(place));
        if !wanted.iter().all(is_said) || !said.iter().all(is_wanted) {
            return Err(format!("{wanted:#?} were expected, and it said\n{}", run.stderr).into());
        }
    }
    let status = i32::from(!marked(source, ERROR).is_empty());
    assert_eq!(run.status, Some(status), "{}", run.stderr);
    Ok(())
}

fn is_clean(source: &Path) -> Result<(), Failed> {
    let printed = output(&mut build(source)?.program("checked"))?;
    let expected = std::fs::read_to_string(source.with_extension("expected"))?;
    let [found, wanted] = [&printed, &expected].map(|it| it.split_whitespace().collect::<Vec<_>>());
    let mut pairs = found.iter().zip(&wanted);
    if found.len() == wanted.len() && pairs.all(|(a, b)| crate::programs::agree(a, b)) {
        Ok(())
    } else {
        Err(format!("it printed\n{printed}\ninstead of\n{expected}").into())
    }
}

/// The region is compiled at the link, and its routine is in a file of its own.
fn several_files() -> Result<(), Failed> {
    let folder = Workspace::new();
    folder.write(
        "bump.f90",
        "subroutine bump(x)
           !$acc routine seq
           x = x + 1
         end",
    );
    folder.write(
        "main.f90",
        "real :: a(4)
         !$acc routine(bump) seq
         external bump
         !$acc parallel loop copyout(a)
         do i = 1, 4
           call bump(a(i))
         end do
         end",
    );
    output(&mut folder.fc("--check -fopenacc -c bump.f90 main.f90"))?;
    output(&mut folder.fc("bump.o main.o -o checked"))?;
    let run = outcome(&mut folder.program("checked"));
    let report = "bump.f90:3: error: uninitialized read: iteration [0] reads `a(1)`";
    assert!(run.stderr.starts_with(report), "{}", run.stderr);

    output(&mut folder.fc("-fopenacc --target desktop -c main.f90"))?;
    output(&mut folder.fc("bump.o main.o -o mixed"))?;
    let run = outcome(&mut folder.program("mixed"));
    let refusal = "main.f90:4: error: this region was compiled without `--check`";
    assert!(run.stderr.starts_with(refusal), "{}", run.stderr);
    Ok(())
}
