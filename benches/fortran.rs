//! Fortran against the same loops in MLIR, and `gangplank fc` against flang alone. It needs
//! `cargo build --release` first, for the runtime library.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Report;
use crate::figures::{Goal, Row, Unit};
use crate::support::Work;
use crate::support::timing::Clock;

const TURNS: usize = 9;

pub fn measure(report: &mut Report) {
    let folder = tempfile::tempdir().unwrap();
    let rows = [running(folder.path()), compiling(folder.path())].concat();
    report.add("fortran", rows);
    report.add("transfers", probing(folder.path()));
}

fn gangplank(verb: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gangplank"));
    command.arg(verb);
    command
}

fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn output(command: &mut Command) -> String {
    let run = command.output().unwrap();
    assert!(
        run.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&run.stderr)
    );
    String::from_utf8(run.stdout).unwrap()
}

fn running(folder: &Path) -> Vec<Row> {
    let program = folder.join("loops");
    let text = folder.join("loops.mlir");
    output(
        gangplank("fc")
            .args([
                "-O2",
                "-fopenacc",
                &in_repository("benches/fortran/loops.f90"),
                "-o",
            ])
            .arg(&program),
    );
    let kernel = |file: &'static str| file.split("func.func @main").next().unwrap_or_default();
    let kernels = [
        include_str!("suite/triad.mlir"),
        include_str!("suite/stencil_2d.mlir"),
    ]
    .map(kernel);
    std::fs::write(&text, kernels.concat() + include_str!("fortran/loops.mlir")).unwrap();

    let mut contenders = [on_device(program), gangplank("run")];
    contenders[1].arg(text).args(["--entry", "loops"]);
    let numbers = |command: &mut Command| {
        output(command)
            .split_whitespace()
            .map(|word| word.parse().unwrap())
            .collect()
    };
    let mut turns: Vec<[Vec<f64>; 2]> = (0..TURNS)
        .map(|_| contenders.each_mut().map(numbers))
        .collect();
    let row = |(number, name): (usize, &str)| {
        let results = turns
            .iter()
            .flatten()
            .map(|printed| printed[2 * number + 1]);
        assert!(
            results
                .clone()
                .all(|result| Some(result) == results.clone().next()),
            "the results of {name} differ"
        );
        let [fortran, mlir] = [0, 1].map(|side| {
            turns.sort_by(|a, b| a[side][2 * number].total_cmp(&b[side][2 * number]));
            turns[TURNS / 2][side][2 * number]
        });
        let work = format!("{name}, against the same loop in MLIR");
        Row::new(work, Unit::Seconds, [fortran, mlir]).with_goal(Goal::AtMost(1.15))
    };
    let names = ["A triad over 4M floats", "A stencil on 2048 × 2048"];
    names.into_iter().enumerate().map(row).collect()
}

/// The program times its own transfers and overlap, and prints a table. Its rows that have a goal
/// are kept, but each is measured too few times to show a regression.
fn probing(folder: &Path) -> Vec<Row> {
    let program = folder.join("runtime");
    output(
        gangplank("fc")
            .args([
                "-O2",
                "-fopenacc",
                &in_repository("benches/fortran/runtime.f90"),
                "-o",
            ])
            .arg(&program),
    );
    let run = on_device(program).output().unwrap();
    let [table, errors] = [&run.stdout, &run.stderr].map(|it| String::from_utf8_lossy(it));
    eprint!("{table}");
    // It also fails for a goal that is not met.
    let has_only_missed = table.contains("**missed**") && errors.contains("STOP: code 1");
    assert!(run.status.success() || has_only_missed, "{errors}");
    let row = |line: &str| {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let [_, work, ours, baseline, _, goal, _] = cells[..] else {
            return None;
        };
        let seconds = |cell: &str| Some(cell.strip_suffix(" ms")?.parse::<f64>().ok()? / 1e3);
        let goal = goal.strip_prefix("≤ ")?.split_once('x')?.0.parse().ok()?;
        let row = Row::new(work, Unit::Seconds, [seconds(ours)?, seconds(baseline)?]);
        Some(row.with_goal(Goal::AtMost(goal)).with_margin(None))
    };
    table.lines().filter_map(row).collect()
}

/// A Fortran program would pass over a software driver that nobody has named.
fn on_device(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command.env(
        "GANGPLANK_DEVICE",
        std::env::var("GANGPLANK_DEVICE").unwrap_or("0".into()),
    );
    command
}

/// Gives the worst of three programs, with and without linking. flang alone ignores the directives.
fn compiling(folder: &Path) -> Vec<Row> {
    const SOURCES: [&str; 3] = [
        "examples/jacobi.f90",
        "benches/fortran/loops.f90",
        "tests/fortran/acc_black_scholes.f90",
    ];
    let worst = |flags: &str| {
        let rows = SOURCES.map(|source| {
            let mut commands = [gangplank("fc"), Command::new("flang-22")];
            commands[0].arg("-fopenacc");
            let mut contenders = commands.map(|mut command| -> Work {
                command.current_dir(folder).args(flags.split(' ')).args([
                    &in_repository(source),
                    "-o",
                    "built",
                ]);
                Box::new(move || drop(output(&mut command)))
            });
            let times = Clock::Wall.medians(&mut contenders);
            let times = [times[0], times[1]].map(|time| time.as_secs_f64());
            Row::new(format!("`fc {flags} {source}`"), Unit::Seconds, times)
        });
        let rows = rows.into_iter().inspect(Row::announce);
        Row {
            work: format!("`fc {flags}` for its default targets, against flang alone, at worst"),
            goal: Some(Goal::AtMost(1.5)),
            ..rows
                .max_by(|a, b| a.figure().total_cmp(&b.figure()))
                .unwrap()
        }
    };
    ["-O2", "-O2 -c"].map(worst).into()
}
