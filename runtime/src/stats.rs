//! Counts of the work that a device was given.

use std::time::{Duration, Instant};

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Stats {
    pub device: String,
    pub backend: String,
    /// That of the kernels, `gpu` or `software`. `None` without a device.
    pub schedule: Option<&'static str>,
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

/// A stretch of time on a device's timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub activity: Activity,
    pub start: Instant,
    pub duration: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The device runs one dispatch. All the others are the host's.
    Kernel(String),
    /// It creates this kernel's pipeline.
    Pipeline(String),
    /// It stages this many bytes for the device.
    Upload(u64),
    /// It takes this many bytes that the device has sent.
    Download(u64),
    /// It hands what is recorded to the driver.
    Submit,
    /// It submits what is recorded, and waits for all of it.
    Wait,
}
