//! Fortran against the same loops in MLIR, and `gangplank fc` against flang alone. It needs
//! `cargo build --release` first, for the runtime library.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::support::Work;
use crate::support::timing::Clock;

const RUN_TARGET: f64 = 1.15;
const COMPILE_TARGET: f64 = 1.5;
const TURNS: usize = 9;

/// Fails if a target is missed.
pub fn report() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    let holds = running(folder.path()) & probing(folder.path()) & compiling(folder.path());
    if holds {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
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

fn running(folder: &Path) -> bool {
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
    println!(
        "{:<44}{:>12}{:>12}{:>8}",
        "one launch, 4M floats", "Fortran", "MLIR", "ratio"
    );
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
        print_row(name, fortran, mlir) <= RUN_TARGET
    };
    ["triad", "stencil"]
        .into_iter()
        .enumerate()
        .map(row)
        .fold(true, |all, holds| all & holds)
}

/// The program times its own transfers and overlap, and holds them to their targets.
fn probing(folder: &Path) -> bool {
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
    println!();
    on_device(program).status().unwrap().success()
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

/// flang alone ignores the directives.
fn compiling(folder: &Path) -> bool {
    println!(
        "\n{:<44}{:>12}{:>12}{:>8}",
        "-O2, every preset", "fc", "flang", "ratio"
    );
    let mut holds = true;
    for source in [
        "examples/jacobi.f90",
        "benches/fortran/loops.f90",
        "tests/fortran/acc_black_scholes.f90",
    ] {
        for (steps, flags) in [("", &[][..]), (", -c", &["-c"])] {
            let mut commands = [gangplank("fc"), Command::new("flang-22")];
            commands[0].arg("-fopenacc");
            let mut contenders = commands.map(|mut command| -> Work {
                command
                    .current_dir(folder)
                    .args(["-O2", &in_repository(source), "-o", "built"])
                    .args(flags);
                Box::new(move || drop(output(&mut command)))
            });
            let times = Clock::Wall.medians(&mut contenders);
            holds &= print_row(
                &format!("{source}{steps}"),
                times[0].as_secs_f64(),
                times[1].as_secs_f64(),
            ) <= COMPILE_TARGET;
        }
    }
    holds
}

/// Gives the ratio.
fn print_row(name: &str, ours: f64, theirs: f64) -> f64 {
    println!(
        "{name:<44}{:>9.2} ms{:>9.2} ms{:>7.2}x",
        ours * 1e3,
        theirs * 1e3,
        ours / theirs
    );
    ours / theirs
}
