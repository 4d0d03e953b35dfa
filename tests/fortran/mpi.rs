//! Programs that run as several ranks of Open MPI.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::outcome;
use crate::workspace::{Workspace, prints, sources, trials_of};

pub fn trials() -> Vec<Trial> {
    trials_of(
        "mpi",
        &[
            ("halo_exchange", halo_exchange),
            ("device_messages", device_messages),
            ("typed_handles", typed_handles),
            ("behind_mpifort", behind_mpifort),
        ],
    )
}

fn run_on_two_ranks(folder: &Workspace) {
    run_twice(folder, &["./a.out"]);
}

/// It still needs the command that each rank is to run.
pub fn mpirun(folder: &Workspace, ranks: u32) -> Command {
    let mut command = folder.command("mpirun");
    let flags = format!("--allow-run-as-root --oversubscribe --mca btl self,vader -n {ranks}");
    // Without `ssh`, Open MPI must be told to use none.
    command
        .args(flags.split(' '))
        .env("OMPI_MCA_plm", "isolated");
    command
}

fn run_twice(folder: &Workspace, command: &[&str]) {
    // Open MPI may warn of the machine's network.
    let run = outcome(mpirun(folder, 2).args(command));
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
    for moved in folder.moved_bytes() {
        assert!((1600..2400).contains(&moved), "{moved} bytes moved");
    }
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
    // Now that the module has been made, flang finds it at the first attempt.
    let said = outcome(&mut folder.fc("-v -c user.f90")).stderr;
    assert_eq!(said.matches(" -fc1 ").count(), 1, "{said}");
}
