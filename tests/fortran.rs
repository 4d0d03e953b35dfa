//! `gangplank fc`.
//!
//! Each `tests/fortran/NAME.f90` is built once, and must print `NAME.expected` on every device. The start of its name
//! says what it is written in. Each file in `refused/` has a comment `! error: TEXT` on the line that is refused.

#[cfg(unix)]
#[path = "fortran/cards.rs"]
mod cards;
#[cfg(unix)]
#[path = "fortran/driver.rs"]
mod driver;
#[cfg(unix)]
#[path = "fortran/programs.rs"]
mod programs;
#[cfg(unix)]
mod support;
#[cfg(unix)]
#[path = "fortran/workspace.rs"]
mod workspace;

fn main() {
    #[cfg(unix)]
    libtest_mimic::run(
        &libtest_mimic::Arguments::from_args(),
        programs::trials().chain(driver::trials()).chain(cards::trials()).collect(),
    )
    .exit();
}
