//! Whether one program is slower than another, on a machine whose speed varies.
//!
//! Two programs that ran in turn give a ratio of times for each round. A busy spell slows both, and
//! mostly leaves that ratio alone. The change is the median of the ratios, and its interval comes
//! from the *sign test*: each ratio is as likely to be above the true median as below it, whatever
//! the noise looks like, so the number above it is binomial.

use gangplank::session::tuning::median;
use serde::Serialize;

use super::measure::Spread;
use super::report::{Report, Times};

/// How often an interval of ratios may miss the true median. It is small because the intervals are
/// looked at again and again as samples come in. Ten rounds are just enough for it.
const PAIRED_RISK: f64 = 0.002;
/// The same for the median of one series. Two of these make an interval, and seldom both miss.
const SERIES_RISK: f64 = 0.05;
/// A line with less than this share of the device's time is not worth a verdict.
const LEAST_SHARE: f64 = 0.01;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Slower,
    Faster,
    /// The change is surely within the threshold.
    Same,
    Unclear,
}

/// Of one time, from an old program to a new one.
#[derive(Serialize)]
pub struct Change {
    pub what: String,
    /// The medians, in seconds.
    pub old: f64,
    pub new: f64,
    /// New over old.
    pub ratio: f64,
    /// Where the true ratio lies. `None` if there are too few samples to say.
    pub interval: Option<[f64; 2]>,
    /// The pairs, or the new samples.
    pub rounds: usize,
    pub verdict: Verdict,
}

impl Change {
    fn new(what: String, [old, new]: [&Spread; 2], estimate: Estimate, threshold: f64) -> Self {
        let Estimate { ratio, interval } = estimate;
        let limit = 1.0 + threshold;
        // On a crowded machine the rounds can fall into step with the scheduler, so that one program
        // always waits. Noise only adds time, so a real change shows in the quickest rounds too.
        let least = 1.0 + threshold / 2.0;
        let verdict = match interval {
            Some([low, _]) if ratio > limit && low > 1.0 && new.min > least * old.min => {
                Verdict::Slower
            }
            Some([_, high]) if ratio < 1.0 / limit && high < 1.0 && old.min > least * new.min => {
                Verdict::Faster
            }
            Some([low, high]) if low >= 1.0 / limit && high <= limit => Verdict::Same,
            _ => Verdict::Unclear,
        };
        Self {
            what,
            old: old.median,
            new: new.median,
            ratio,
            interval,
            rounds: new.samples.len(),
            verdict,
        }
    }
}

/// Whether it is sure that some time has grown by more than the threshold, or that none has.
pub fn is_settled(changes: &[Change], threshold: f64) -> bool {
    let limit = 1.0 + threshold;
    let is_over = |change: &Change| {
        change.verdict == Verdict::Slower && change.interval.is_some_and(|[low, _]| low > limit)
    };
    let is_under = |change: &Change| change.interval.is_some_and(|[_, high]| high <= limit);
    changes.iter().any(is_over) || changes.iter().all(is_under)
}

struct Estimate {
    ratio: f64,
    interval: Option<[f64; 2]>,
}

/// For two programs that ran in turn.
pub fn in_pairs(old: &Report, new: &Report, threshold: f64) -> Vec<Change> {
    let change = |(what, [old, new]): (String, [&Spread; 2])| {
        let pairs = new.samples.iter().zip(&old.samples);
        let ratios: Vec<f64> = pairs.map(|(new, old)| ratio(*new, *old)).collect();
        let estimate = Estimate {
            interval: median_interval(&ratios, PAIRED_RISK),
            ratio: median(ratios),
        };
        Change::new(what, [old, new], estimate, threshold)
    };
    let [old, new] = [old, new].map(Report::times);
    matched(&old, &new).into_iter().map(change).collect()
}

/// For times that were taken on another occasion.
pub fn apart(old: &Times, new: &Times, threshold: f64) -> Vec<Change> {
    let change = |(what, spreads): (String, [&Spread; 2])| {
        let [old, new] = spreads.map(|it| median_interval(&it.samples, SERIES_RISK));
        let estimate = Estimate {
            ratio: ratio(spreads[1].median, spreads[0].median),
            interval: old
                .zip(new)
                .map(|(old, new)| [ratio(new[0], old[1]), ratio(new[1], old[0])]),
        };
        Change::new(what, spreads, estimate, threshold)
    };
    let mut all = matched(old, new);
    if let (Some(old), Some(new)) = (&old.compiling, &new.compiling) {
        all.push(("(compiling)".into(), [old, new]));
    }
    all.into_iter().map(change).collect()
}

/// A clock may be too coarse to see a small kernel.
fn ratio(new: f64, old: f64) -> f64 {
    const NANOSECOND: f64 = 1e-9;
    new.max(NANOSECOND) / old.max(NANOSECOND)
}

/// The times that stand for the same thing in both programs. Edits move lines, so if the programs
/// have equally many but at other places, they go by their order.
fn matched<'a>(old: &'a Times, new: &'a Times) -> Vec<(String, [&'a Spread; 2])> {
    let mut pairs = Vec::new();
    if let (Some(old_total), Some(new_total)) = (&old.device, &new.device) {
        let same_line = |place: &str| {
            let number = |place: &str| place.rsplit(':').next().map(str::to_owned);
            old.lines
                .iter()
                .position(|it| number(&it.0) == number(place))
        };
        let by_number: Option<Vec<_>> = new.lines.iter().map(|it| same_line(&it.0)).collect();
        let order = by_number.unwrap_or_else(|| (0..old.lines.len()).collect());
        if old.lines.len() == new.lines.len() && new.lines.len() > 1 {
            for ((place, seconds), at) in new.lines.iter().zip(order) {
                if seconds.median >= LEAST_SHARE * new_total.median {
                    pairs.push((place.clone(), [&old.lines[at].1, seconds]));
                }
            }
            pairs.sort_by(|a, b| b.1[1].median.total_cmp(&a.1[1].median));
        }
        pairs.push(("(all kernels)".into(), [old_total, new_total]));
    }
    pairs.push(("(the whole run)".into(), [&old.run, &new.run]));
    pairs
}

/// The narrowest two of `samples` that hold the true median between them, but for a chance of
/// `risk`.
fn median_interval(samples: &[f64], risk: f64) -> Option<[f64; 2]> {
    let count = samples.len();
    // Of exactly `below` samples lying under the median. It is a logarithm, so as not to underflow.
    let mut chance = count as f64 * 0.5f64.ln();
    let mut tail = chance.exp();
    let mut below = 0;
    while 2.0 * tail <= risk {
        below += 1;
        chance += ((count - below + 1) as f64 / below as f64).ln();
        tail += chance.exp();
    }
    let dropped = below.checked_sub(1)?;
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some([sorted[dropped], sorted[count - 1 - dropped]])
}
