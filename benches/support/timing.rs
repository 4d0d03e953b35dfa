//! Timing contenders in turns, so that all meet the same conditions.

use std::time::{Duration, Instant};

use super::Work;

const MOST_TURNS: usize = 21;
const FEWEST_TURNS: usize = 3;
/// Slow work gets only as many turns as fit in this.
const BUDGET: Duration = Duration::from_millis(1200);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Clock {
    Wall,
    /// Of all threads and child processes, in the kernel too. On a software driver, it bears a busy
    /// machine better.
    #[cfg_attr(not(unix), value(skip))]
    Cpu,
}

impl Clock {
    pub fn time(self, work: impl FnOnce()) -> Duration {
        let start = Instant::now();
        let read = || {
            if self == Self::Wall {
                start.elapsed()
            } else {
                cpu_time()
            }
        };
        let before = read();
        work();
        read() - before
    }

    /// The median time of each, when they take turns.
    pub fn medians(self, contenders: &mut [Work]) -> Vec<Duration> {
        let mut times = vec![Vec::new(); contenders.len()];
        let mut spent = Duration::ZERO;
        for turns in 1..=MOST_TURNS {
            for (work, times) in contenders.iter_mut().zip(&mut times) {
                let time = self.time(work);
                times.push(time);
                spent += time;
            }
            if turns >= FEWEST_TURNS && turns % 2 == 1 && spent > BUDGET {
                break;
            }
        }
        let middle = times[0].len() / 2;
        times
            .iter_mut()
            .map(|times| *times.select_nth_unstable(middle).1)
            .collect()
    }
}

#[cfg(not(unix))]
fn cpu_time() -> Duration {
    panic!("only Unix gives the CPU time of child processes")
}

#[cfg(unix)]
fn cpu_time() -> Duration {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usages =
        [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].map(|who| getrusage(who).unwrap());
    let microseconds = usages
        .iter()
        .map(|usage| (usage.user_time() + usage.system_time()).num_microseconds());
    Duration::from_micros(microseconds.sum::<i64>() as u64)
}
