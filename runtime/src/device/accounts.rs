//! Where the host's time went, what work was launched, and which line caused each transfer.
//!
//! The runtime moves data when it finds that it must, deep below whoever knows the source. So a
//! transfer is *blamed* afterwards: the caller names its line once the runtime has returned, and
//! that line gets the transfers that have no cause yet.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Device;
use crate::stats::{Activity, Direction, Total, TransferStats, WorkStats};

/// Of the activities that are remembered, in case one that holds them is yet to end.
const MAX_RECENT: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Accounts {
    /// The start and the length of the latest activities that lie inside no other.
    recent: VecDeque<(Instant, Duration)>,
    unblamed: VecDeque<Transfer>,
    /// The places in [`Stats::transfers`](crate::stats::Stats::transfers), by location.
    transfers: FxHashMap<String, Vec<usize>>,
    /// The places in [`Stats::work`](crate::stats::Stats::work), by location.
    work: FxHashMap<String, usize>,
}

struct Transfer {
    direction: Direction,
    bytes: u64,
    total: Total,
    /// Its number on the timeline.
    event: Option<usize>,
}

impl Accounts {
    /// The seconds of an activity that has just ended, less those of the activities inside it.
    fn own_seconds(&mut self, start: Instant, duration: Duration) -> f64 {
        let mut own = duration;
        while let Some((_, inner)) = self.recent.pop_back_if(|inner| inner.0 >= start) {
            own = own.saturating_sub(inner);
        }
        if self.recent.len() == MAX_RECENT {
            self.recent.pop_front();
        }
        self.recent.push_back((start, duration));
        own.as_secs_f64()
    }
}

impl Device {
    pub fn keeps_accounts(&self) -> bool {
        self.accounts.is_some()
    }

    /// Notes what the host has been doing since `start`.
    pub(crate) fn record(&mut self, start: Instant, activity: Activity) {
        let Some(accounts) = &mut self.accounts else {
            return;
        };
        let duration = start.elapsed();
        let total = Total {
            // Its waits have been counted.
            count: (activity != Activity::Synchronize).into(),
            seconds: accounts.own_seconds(start, duration),
        };
        let host = &mut self.stats.host;
        let (account, moved) = match activity {
            Activity::Kernel(_) => unreachable!("the timer records kernels"),
            Activity::Launch(_) => (&mut host.launches, None),
            Activity::Pipeline(_) => (&mut host.pipelines, None),
            Activity::Upload(bytes) => (&mut host.uploads, Some((Direction::Upload, bytes))),
            Activity::Download(bytes) => (&mut host.downloads, Some((Direction::Download, bytes))),
            Activity::Submit => (&mut host.submits, None),
            Activity::Wait | Activity::Synchronize => (&mut host.waits, None),
        };
        *account += total;
        let timeline = self.timeline.as_mut();
        let event = timeline.map(|timeline| timeline.add_host(activity, start, duration));
        if let Some((direction, bytes)) = moved {
            accounts.unblamed.push_back(Transfer {
                direction,
                bytes,
                total,
                event,
            });
        }
    }

    /// Whether [`Device::blame`] has anything to do.
    #[inline]
    pub fn has_unblamed_transfers(&self) -> bool {
        let accounts = self.accounts.as_ref();
        accounts.is_some_and(|accounts| !accounts.unblamed.is_empty())
    }

    /// Gives a cause to all transfers that have none. `variable` may be empty.
    pub fn blame(&mut self, location: &str, variable: &str) {
        self.blame_first(u64::MAX, location, variable);
    }

    /// The same for the earliest of them, up to so many bytes. Those count as one in each
    /// direction, since a large transfer is made in parts.
    pub fn blame_first(&mut self, mut bytes: u64, location: &str, variable: &str) {
        let Some(accounts) = &mut self.accounts else {
            return;
        };
        let rows = &mut self.stats.transfers;
        let mut previous = None;
        while let Some(transfer) = accounts.unblamed.pop_front_if(|_| bytes > 0) {
            bytes = bytes.saturating_sub(transfer.bytes);
            let of_line = accounts.transfers.entry(location.to_owned()).or_default();
            let is_alike = |&row: &usize| {
                rows[row].variable == variable && rows[row].direction == transfer.direction
            };
            let row = of_line.iter().copied().find(is_alike).unwrap_or_else(|| {
                of_line.push(rows.len());
                rows.push(TransferStats {
                    location: location.to_owned(),
                    variable: variable.to_owned(),
                    direction: transfer.direction,
                    bytes: 0,
                    total: Total::default(),
                });
                rows.len() - 1
            });
            rows[row].bytes += transfer.bytes;
            rows[row].total += Total {
                count: (previous.replace(row) != Some(row)).into(),
                ..transfer.total
            };
            if let Some((timeline, event)) = self.timeline.as_mut().zip(transfer.event) {
                timeline.set_cause(event, row);
            }
        }
    }

    /// Adds the estimate of one launch of a line.
    pub(crate) fn count_work(&mut self, location: &str, bytes: u64, operations: Option<[u64; 2]>) {
        let Some(accounts) = &mut self.accounts else {
            return;
        };
        let rows = &mut self.stats.work;
        let row = *accounts.work.entry(location.to_owned()).or_insert_with(|| {
            rows.push(WorkStats {
                location: location.to_owned(),
                operations: Some([0; 2]),
                ..WorkStats::default()
            });
            rows.len() - 1
        });
        rows[row].include(1, bytes, operations);
    }
}
