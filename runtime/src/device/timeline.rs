//! When the host and the device did what, for a profile.

use std::cmp::Reverse;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::Device;
use crate::stats::{Activity, Event};

#[derive(Default)]
pub(super) struct Timeline {
    host: Vec<Event>,
    /// By the device's clock, from its first timestamp.
    kernels: Vec<(usize, Range<Duration>)>,
    /// The latest that the first timestamp can have been taken. wgpu can't read both clocks at
    /// once.
    origin: Option<Instant>,
}

impl Timeline {
    /// The kernel has just been seen to have ended.
    pub fn add_kernel(&mut self, kernel: usize, span: Range<Duration>) {
        let latest = Instant::now().checked_sub(span.end);
        self.origin = self.origin.into_iter().chain(latest).min();
        self.kernels.push((kernel, span));
    }

    /// Gives the number of the event.
    pub fn add_host(&mut self, activity: Activity, start: Instant, duration: Duration) -> usize {
        self.host.push(Event {
            activity,
            start,
            duration,
            cause: None,
        });
        self.host.len() - 1
    }

    pub fn set_cause(&mut self, event: usize, cause: usize) {
        self.host[event].cause = Some(cause);
    }
}

impl Device {
    /// Starts to keep [`Event`]s. On a device that times kernels, each dispatch then has a compute
    /// pass to itself.
    pub fn record_timeline(&mut self) {
        self.accounts.get_or_insert_default();
        self.timeline = Some(Timeline::default());
    }

    /// What has been recorded, in order of start.
    pub fn timeline(&self) -> Vec<Event> {
        let Some(Timeline {
            host,
            kernels,
            origin,
        }) = &self.timeline
        else {
            return Vec::new();
        };
        let on_host_clock = |(kernel, span): &(usize, Range<Duration>)| {
            Some(Event {
                activity: Activity::Kernel(*kernel),
                cause: None,
                start: (*origin)? + span.start,
                duration: span.end.saturating_sub(span.start),
            })
        };
        let mut events: Vec<Event> = host
            .iter()
            .cloned()
            .chain(kernels.iter().filter_map(on_host_clock))
            .collect();
        events.sort_by_key(|event| (event.start, Reverse(event.duration)));
        events
    }
}
