//! Counts of the work that a device was given.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Stats {
    pub device: String,
    pub backend: String,
    /// Of kernels. An offload may launch several, and a grid that is split counts once.
    pub launches: u64,
    pub submits: u64,
    pub bytes_uploaded: u64,
    pub bytes_downloaded: u64,
    /// In order of first launch.
    pub kernels: Vec<KernelStats>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct KernelStats {
    pub name: String,
    pub launches: u64,
    /// Device time of all the launches that have finished, if they were timed.
    pub seconds: Option<f64>,
}
