//! The system's Open MPI, whose Fortran modules only gfortran can read. Its `mpif.h` and libraries
//! suit flang too.

pub mod f08;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use super::{Failure, Result, output_of, read};

/// Its interfaces have kinds that flang lacks.
const SIZEOF_HEADER: &str = "mpif-sizeof.h";

pub struct Interface {
    /// `mpif.h`, with all that it includes.
    pub header: String,
    /// Declares the routines, for `use mpi, only:`.
    pub routines: String,
    /// `mpi.h`, in lower case.
    pub c_header: String,
}

/// The words that `mpifort --showme:WHAT` prints.
pub fn flags(what: &str) -> Result<Vec<String>> {
    let shown = output_of(Command::new("mpifort").arg(format!("--showme:{what}"))).map_err(|failure| match failure {
        Failure::Message(cause) => Failure::Message(format!(
            "the program uses MPI, but Open MPI was not found: {}\nhelp: on Debian or Ubuntu, `apt install libopenmpi-dev`",
            cause.trim_end()
        )),
        Failure::Reported => failure,
    })?;
    Ok(shlex::split(&shown).unwrap_or_default())
}

pub fn interface() -> Result<Interface> {
    let flags = flags("compile")?;
    let mut folders = flags
        .iter()
        .filter_map(|flag| flag.strip_prefix("-I"))
        .map(Path::new);
    let folder = folders.find(|folder| folder.join("mpif.h").is_file());
    let folder = folder
        .ok_or_else(|| "no folder that `mpifort --showme:compile` lists has `mpif.h`".to_owned())?;
    let mut header = String::new();
    for line in read(&folder.join("mpif.h"))?.lines() {
        match line
            .trim()
            .strip_prefix("include ")
            .map(|name| name.trim_matches(['\'', '"', ' ']))
        {
            Some(SIZEOF_HEADER) => {}
            Some(name) => header += &read(&folder.join(name))?,
            None => header += line,
        }
        header.push('\n');
    }

    // Fortran has a subroutine for each function of C that gives a status.
    let statements = header.to_lowercase();
    let c_header = read(&folder.join("mpi.h"))?.to_lowercase();
    let code = statements
        .lines()
        .filter(|line| !line.trim_start().starts_with('!'));
    let taken: BTreeSet<&str> = code
        .flat_map(|line| line.split(|next| !is_in_name(next)))
        .collect();
    let functions = c_header
        .split(" int ")
        .filter_map(|rest| Some(rest.split_once('(')?.0.trim()));
    let is_wanted = |name: &&str| {
        name.starts_with("mpi_") && name.chars().all(is_in_name) && !taken.contains(name)
    };
    let routines = functions.filter(is_wanted).collect::<BTreeSet<_>>();
    let routines = routines
        .into_iter()
        .map(|name| format!("external {name}\n"))
        .collect();
    Ok(Interface {
        header,
        routines,
        c_header,
    })
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
