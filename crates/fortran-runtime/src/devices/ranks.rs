//! The processes of an MPI job that share this node. Their launcher tells each through the
//! environment, so that holds before `MPI_Init` too.

use std::sync::LazyLock;

use crate::devices::variable;

/// The names for a process's number on its node, and for how many there are: of Open MPI, of MPICH
/// and Intel MPI, of MVAPICH, of HPE's PALS and of Slurm.
const LAUNCHERS: [[&str; 2]; 5] = [
    ["OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"],
    ["MPI_LOCALRANKID", "MPI_LOCALNRANKS"],
    ["MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"],
    ["PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"],
    ["SLURM_LOCALID", "SLURM_NTASKS_PER_NODE"],
];

fn first_of(names: [&str; LAUNCHERS.len()]) -> Option<usize> {
    names.iter().find_map(|name| variable(name)?.parse().ok())
}

/// 0 for a program that runs alone.
pub fn number_on_node() -> usize {
    first_of(LAUNCHERS.map(|[number, _]| number)).unwrap_or(0)
}

/// The most threads that this process should start unasked.
pub fn share_of_cores() -> i64 {
    static SHARE: LazyLock<i64> = LazyLock::new(|| {
        let ranks = first_of(LAUNCHERS.map(|[_, count]| count)).unwrap_or(1) as i64;
        if ranks <= 1 || variable("OMP_NUM_THREADS").is_some() {
            return i64::MAX;
        }
        (cores_of_node() / ranks).max(1)
    });
    *SHARE
}

/// Rust's own count is only of the cores that the launcher has bound this process to.
#[cfg(unix)]
fn cores_of_node() -> i64 {
    // SAFETY: it only reads a number.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }
}

#[cfg(not(unix))]
fn cores_of_node() -> i64 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as i64)
}
