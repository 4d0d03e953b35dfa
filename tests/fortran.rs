//! `gangplank fc`.
//!
//! Each `tests/fortran/NAME.f90` is built once, and must print `NAME.expected` on every device. The
//! start of its name says what it is written in. Those in `pitfalls/` each show one way to get a
//! wrong answer, and run on fewer devices. A comment `! error: TEXT` marks the line that is refused
//! in `refused/`, and the one that ends the run in `faulty/`. `! warning: TEXT` marks each line
//! that gets a warning.

#[cfg(unix)]
#[path = "fortran/cards.rs"]
mod cards;
#[cfg(unix)]
#[path = "fortran/check.rs"]
mod check;
#[cfg(unix)]
#[path = "fortran/command_line.rs"]
mod command_line;
#[cfg(unix)]
#[path = "fortran/differential.rs"]
mod differential;
#[cfg(unix)]
#[path = "fortran/generate.rs"]
mod generate;
#[cfg(unix)]
#[path = "fortran/linking.rs"]
mod linking;
#[cfg(unix)]
#[path = "fortran/messages.rs"]
mod messages;
#[cfg(unix)]
#[path = "fortran/mpi.rs"]
mod mpi;
#[cfg(unix)]
#[path = "support/pages.rs"]
mod pages;
#[cfg(unix)]
#[path = "fortran/profile.rs"]
mod profile;
#[cfg(unix)]
#[path = "fortran/programs.rs"]
mod programs;
#[cfg(unix)]
#[path = "fortran/running.rs"]
mod running;
#[cfg(unix)]
mod support;
#[cfg(unix)]
#[path = "fortran/workspace.rs"]
mod workspace;

fn main() {
    #[cfg(unix)]
    libtest_mimic::run(
        &libtest_mimic::Arguments::from_args(),
        programs::trials()
            .chain(command_line::trials())
            .chain(messages::trials())
            .chain(linking::trials())
            .chain(running::trials())
            .chain(mpi::trials())
            .chain(cards::trials())
            .chain(check::trials())
            .chain(profile::trials())
            .chain(differential::trials())
            .collect(),
    )
    .exit();
}
