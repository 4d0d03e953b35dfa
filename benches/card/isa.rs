//! Counts what a thread does, from AMD's machine code.
//!
//! The counts are of one *round*: an iteration of the loop that loads the most, or all of a kernel
//! whose loops load nothing. They leave out the branches that few threads take.

use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub instructions: f64,
    /// Float multiply-adds, and the float additions that are none.
    pub multiply_adds: f64,
    pub additions: f64,
    pub inverse_roots: f64,
    pub exponentials: f64,
    pub workgroup_accesses: f64,
    /// Of global memory.
    pub bytes_loaded: f64,
    pub bytes_loaded_wide: f64,
    pub bytes_stored: f64,
    /// The most bytes that are loaded before the code waits for any.
    pub bytes_in_flight: f64,
    /// The multiply-adds that are done while a load is under way.
    pub overlapped: f64,
}

pub struct Code {
    instructions: Vec<String>,
    loops: Vec<Range<usize>>,
    /// What each branch skips when no thread of a wave takes it.
    branches: Vec<Range<usize>>,
}

impl Code {
    pub fn read(assembly: &str) -> Self {
        let mut instructions: Vec<String> = Vec::new();
        let mut labels = std::collections::HashMap::new();
        for line in assembly.lines() {
            if let Some(label) = line.strip_suffix(':') {
                labels.insert(label, instructions.len());
            } else if let Some(rest) = line.strip_prefix("\t(then repeated ") {
                let times = rest.split(' ').next().unwrap().parse().unwrap();
                let last = instructions.last().cloned().unwrap();
                instructions.extend(std::iter::repeat_n(last, times));
            } else if line.starts_with('\t') && !line.contains("s_code_end") {
                let text = line.split(';').next().unwrap();
                instructions.push(text.trim().to_owned());
            }
        }
        let mut loops: Vec<Range<usize>> = Vec::new();
        let mut branches = Vec::new();
        for (at, text) in instructions.iter().enumerate() {
            let Some(&target) = text.split_once(' ').and_then(|it| labels.get(it.1)) else {
                continue;
            };
            if target <= at {
                loops.retain(|other| other.start != target);
                loops.push(target..at + 1);
            } else if text.starts_with("s_cbranch_execz") {
                branches.push(at + 1..target);
            }
        }
        // An inner loop may leave straight for the head of the loop around it.
        for at in 0..loops.len() {
            let inner = loops.iter().filter(|it| loops[at].contains(&it.start));
            loops[at].end = inner.map(|it| it.end).max().unwrap();
        }
        Self {
            instructions,
            loops,
            branches,
        }
    }

    /// The counts of a round. A loop inside it runs as often as it takes to do `terms` of a sum, if
    /// that is given, and otherwise once.
    pub fn round(&self, terms: Option<f64>) -> Counts {
        let mut weights = self.common_path();
        let loaded = |range: &Range<usize>| self.count(range.clone(), &weights).bytes_loaded as u32;
        let loops = self.loops.iter().filter(|range| loaded(range) > 0);
        let round = loops.max_by_key(|range| (loaded(range), range.len()));
        let round = round.cloned().unwrap_or(0..self.instructions.len());
        if let Some(terms) = terms {
            let is_inside = |it: &&Range<usize>| round.start < it.start && it.end <= round.end;
            let terms_of = |range: &Range<usize>| {
                let counts = self.count(range.clone(), &weights);
                counts.multiply_adds + counts.additions
            };
            let inner = self.loops.iter().filter(is_inside);
            let inner: Vec<_> = inner
                .map(|range| (range.clone(), terms_of(range)))
                .collect();
            // The shorter loops only take what the longest leaves of the last strip.
            let most = inner.iter().fold(0.0, |most, it| it.1.max(most));
            for (range, own) in inner {
                weights[range].fill(if own == most { terms / own } else { 0.0 });
            }
        }
        self.count(round, &weights)
    }

    /// 1 for each instruction that most threads run, and 0 for the others. Those are behind a
    /// branch and touch no memory, as do the slow cases of a division. Or they are the scalar
    /// tail of a kernel that stores 128 bits at a time.
    fn common_path(&self) -> Vec<f64> {
        let has = |range: Range<usize>, test: fn(&str) -> bool| {
            self.instructions[range].iter().any(|text| test(text))
        };
        let all = 0..self.instructions.len();
        let stores_wide = has(all.clone(), |it| it.starts_with("buffer_store_dwordx4"));
        let mut weights = vec![1.0; all.len()];
        let mut rare = Vec::new();
        for range in &self.branches {
            let is_common = has(range.clone(), |it| {
                it.starts_with("ds_") || it.contains("dwordx4 v")
            }) || !stores_wide
                && has(range.clone(), |it| it.starts_with("buffer_"))
                || self
                    .loops
                    .iter()
                    .any(|it| it.contains(&range.start) && range.end >= it.end);
            if !is_common {
                rare.push(range);
            }
        }
        for &range in &rare {
            // A thread takes one side of an `if` with an `else`, so the shorter side counts.
            let is_longer_side = |other: &&Range<usize>| {
                let [first, second] = if other.start < range.start {
                    [other, range]
                } else {
                    [range, other]
                };
                second.start == first.end + 2
                    && self.instructions[first.end].starts_with("s_andn2_b64 exec")
                    && other.len() > range.len()
            };
            if !rare.iter().any(is_longer_side) {
                weights[range.clone()].fill(0.0);
            }
        }
        weights
    }

    fn count(&self, range: Range<usize>, weights: &[f64]) -> Counts {
        let mut counts = Counts::default();
        let mut pending = 0.0;
        for at in range.filter(|&at| weights[at] > 0.0) {
            let text = &self.instructions[at];
            let weight = weights[at];
            let is_any = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
            counts.instructions += weight;
            if is_any(&["v_fma", "v_mac_f", "v_mad_f"]) {
                counts.multiply_adds += weight;
                counts.overlapped += if pending > 0.0 { weight } else { 0.0 };
            } else if is_any(&["v_add_f"]) {
                counts.additions += weight;
            } else if is_any(&["v_rsq"]) {
                counts.inverse_roots += weight;
            } else if is_any(&["v_exp"]) {
                counts.exponentials += weight;
            } else if is_any(&["ds_"]) {
                counts.workgroup_accesses += weight;
            } else if is_any(&["buffer_load", "s_buffer_load"]) {
                counts.bytes_loaded += weight * bytes(text);
                counts.bytes_loaded_wide += if bytes(text) >= 16.0 {
                    weight * bytes(text)
                } else {
                    0.0
                };
                if is_any(&["buffer_load"]) {
                    pending += bytes(text);
                    counts.bytes_in_flight = counts.bytes_in_flight.max(pending);
                }
            } else if is_any(&["buffer_store"]) {
                counts.bytes_stored += weight * bytes(text);
            } else if is_any(&["s_waitcnt "]) && text.contains("vmcnt") {
                pending = 0.0;
            }
        }
        counts
    }
}

/// What a load or a store moves for each thread.
fn bytes(text: &str) -> f64 {
    let name = text.split(' ').next().unwrap();
    match name.split_once("dword") {
        Some((_, words)) => 4.0 * words.trim_start_matches('x').parse().unwrap_or(1.0),
        None if name.contains("short") => 2.0,
        None => 1.0,
    }
}
