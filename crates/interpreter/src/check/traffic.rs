//! Counts what a kernel's accesses would cost on a GPU, whose threads reach memory 32 at a time.
//!
//! A *request* is what 32 neighbouring threads ask for at one op, in one iteration of the loops
//! around it.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use gangplank_frontend::Loc;
use gangplank_runtime::raw::BufferId;
use rustc_hash::FxHashMap;

use crate::check::{Kind, Space};
use crate::position::{Position, SUBGROUP_SIZE};

const SECTOR_BYTES: u64 = 32;
const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;
/// The most that one thread moves in one access.
const WIDEST_BYTES: u64 = 16;

/// An op of a kernel that reaches memory.
pub(crate) struct Site {
    pub kernel: String,
    pub loc: Loc,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SiteId {
    /// In the program's list of sites.
    pub number: usize,
    /// Whether neighbouring elements of its vector can move as one.
    pub is_contiguous: bool,
}

/// The requests of one op of the source in one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccessCount {
    pub kernel: String,
    pub loc: Loc,
    pub kind: Kind,
    /// Global or workgroup memory.
    pub space: Space,
    pub cost: Cost,
}

/// In global memory the units are 32-byte sectors. In workgroup memory they are passes over the 32
/// banks, and each beyond the fewest is a bank conflict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub requests: u64,
    pub units: u64,
    /// What the same requests would take if their bytes lay side by side.
    pub fewest: u64,
}

impl Cost {
    pub fn ratio(self) -> f64 {
        self.units as f64 / self.fewest as f64
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.units += other.units;
        self.fewest += other.fewest;
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        let mut total = Self::default();
        costs.for_each(|cost| total += cost);
        total
    }
}

/// One thread's share of a request.
struct Share {
    lane: u32,
    /// Tells apart the requests of one op: which time the thread is at it, and the element of its
    /// vector.
    turn: (u32, usize),
    addresses: Range<u64>,
}

#[derive(Default)]
pub(crate) struct Traffic {
    /// The space of each buffer that the running block has allocated.
    spaces: FxHashMap<BufferId, Space>,
    /// The running block's shares, by site, subgroup and a hash of the iteration.
    shares: FxHashMap<(SiteId, u32, u64), (Space, Vec<Share>)>,
    costs: BTreeMap<(usize, Space), Cost>,
}

impl Traffic {
    pub fn allocated(&mut self, buffer: BufferId, space: Space) {
        if space != Space::Global {
            self.spaces.insert(buffer, space);
        }
    }

    pub fn add(
        &mut self,
        site: SiteId,
        iterations: impl Iterator<Item = u64>,
        position: &Position,
        part: usize,
        buffer: BufferId,
        bytes: Range<u64>,
    ) {
        let space = self.spaces.get(&buffer).copied().unwrap_or(Space::Global);
        if space == Space::Private {
            return;
        }
        let mut iteration = std::hash::DefaultHasher::new();
        iterations.for_each(|number| number.hash(&mut iteration));
        let (subgroup, lane) = position.subgroup_and_lane();
        let addresses = buffer.address() + bytes.start..buffer.address() + bytes.end;
        let key = (site, subgroup, iteration.finish());
        let (_, shares) = self.shares.entry(key).or_insert((space, Vec::new()));
        match shares.last_mut() {
            Some(last)
                if site.is_contiguous && part > 0 && continues(&last.addresses, &addresses) =>
            {
                last.addresses.end = addresses.end;
            }
            _ => shares.push(Share {
                lane,
                turn: (0, part),
                addresses,
            }),
        }
    }

    pub fn end_block(&mut self) {
        self.spaces.clear();
        for ((site, ..), (space, mut shares)) in self.shares.drain() {
            let mut times = FxHashMap::<_, u32>::default();
            for share in &mut shares {
                share.turn.0 = *times
                    .entry((share.lane, share.turn.1))
                    .and_modify(|time| *time += 1)
                    .or_default();
            }
            shares.sort_by_key(|share| (share.turn, share.lane));
            let total = self.costs.entry((site.number, space)).or_default();
            for request in shares.chunk_by(|a, b| a.turn == b.turn) {
                *total += match space {
                    Space::Global => sectors(request),
                    _ => bank_passes(request),
                };
            }
        }
    }

    /// By kernel and then in the order of the text. The copies that scheduling made of an op count
    /// as one.
    pub fn counts(&self, sites: &[Site]) -> Vec<AccessCount> {
        let mut merged = BTreeMap::<_, Cost>::new();
        for (&(number, space), &cost) in &self.costs {
            let Site { kernel, loc, kind } = &sites[number];
            *merged.entry((kernel, *loc, space, *kind)).or_default() += cost;
        }
        let count = |((kernel, loc, space, kind), cost)| AccessCount {
            kernel: String::clone(kernel),
            loc,
            kind,
            space,
            cost,
        };
        merged.into_iter().map(count).collect()
    }
}

/// Whether `next` belongs to the same aligned wide access as `start`.
fn continues(start: &Range<u64>, next: &Range<u64>) -> bool {
    start.start.is_multiple_of(WIDEST_BYTES)
        && start.end == next.start
        && next.end - start.start <= WIDEST_BYTES
}

/// The numbers of the units of `bytes` bytes that the shares touch, each once.
fn units_of(shares: &[Share], bytes: u64) -> Vec<u64> {
    let units =
        |Share { addresses, .. }: &Share| addresses.start / bytes..addresses.end.div_ceil(bytes);
    let mut units: Vec<u64> = shares.iter().flat_map(units).collect();
    units.sort_unstable();
    units.dedup();
    units
}

fn sectors(request: &[Share]) -> Cost {
    let alignment = request.iter().fold(SECTOR_BYTES, |all, share| {
        all | share.addresses.start | share.addresses.end
    });
    let grain = 1 << alignment.trailing_zeros();
    let bytes = units_of(request, grain).len() as u64 * grain;
    Cost {
        requests: 1,
        units: units_of(request, SECTOR_BYTES).len() as u64,
        fewest: bytes.div_ceil(SECTOR_BYTES),
    }
}

/// A bank serves one word in a pass, to as many threads as want it. Accesses of 8 or 16 bytes go by
/// half or quarter subgroups, which are what one pass can serve.
fn bank_passes(request: &[Share]) -> Cost {
    let widest = request
        .iter()
        .map(|share| share.addresses.end - share.addresses.start)
        .max()
        .unwrap_or(1);
    let lanes = (BANKS * BANK_BYTES / widest).clamp(1, SUBGROUP_SIZE.into()) as u32;
    let mut cost = Cost {
        requests: 1,
        ..Cost::default()
    };
    for phase in request.chunk_by(|a, b| a.lane / lanes == b.lane / lanes) {
        let words = units_of(phase, BANK_BYTES);
        let mut by_bank = [0; BANKS as usize];
        for word in &words {
            by_bank[(word % BANKS) as usize] += 1;
        }
        cost.units += by_bank.into_iter().max().unwrap_or(0);
        cost.fewest += (words.len() as u64).div_ceil(BANKS);
    }
    cost
}
