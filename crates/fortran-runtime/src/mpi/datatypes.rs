//! Which bytes an element of an MPI datatype has.
//!
//! For a type with gaps, such as the face of a block, MPI itself is asked: it unpacks an element of
//! all ones into zeros. The runs of ones are then folded into a few regular patterns, each of which
//! moves in one transfer.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use gangplank_runtime::raw::Section;
use rustc_hash::FxHashMap;

use super::library::{COMM_SELF, place, symbol};
use crate::failure::Result;

pub struct Datatype {
    /// Without its gaps.
    pub bytes: u64,
    /// The distance from one element to the next.
    pub extent: i64,
    patterns: Vec<Pattern>,
}

/// Runs of bytes at regular distances.
#[derive(Clone)]
struct Pattern {
    start: i64,
    run_bytes: u64,
    /// How often the runs so far repeat, and how far apart.
    repeats: Vec<(u64, i64)>,
}

/// By their handles.
fn known() -> MutexGuard<'static, FxHashMap<i32, Arc<Datatype>>> {
    static KNOWN: LazyLock<Mutex<FxHashMap<i32, Arc<Datatype>>>> = LazyLock::new(Mutex::default);
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The handle is about to be freed, and may then stand for another type.
pub fn forget(handle: i32) {
    known().remove(&handle);
}

impl Datatype {
    pub fn of(handle: i32) -> Result<Arc<Self>> {
        if let Some(datatype) = known().get(&handle) {
            return Ok(datatype.clone());
        }
        let datatype = Arc::new(Self::measure(handle)?);
        known().insert(handle, datatype.clone());
        Ok(datatype)
    }

    fn measure(mut handle: i32) -> Result<Self> {
        let ty = place(&mut handle);
        let [mut bytes, mut lower, mut extent, mut start, mut span] = [0i64; 5];
        symbol!("mpi_type_size_x_").ask(&[ty, place(&mut bytes)])?;
        symbol!("mpi_type_get_extent_x_").ask(&[ty, place(&mut lower), place(&mut extent)])?;
        symbol!("mpi_type_get_true_extent_x_").ask(&[ty, place(&mut start), place(&mut span)])?;
        let patterns = if bytes == span {
            vec![Pattern::run(start, bytes as u64)]
        } else {
            fold(runs(ty, bytes, start, span)?)
        };
        Ok(Self {
            bytes: bytes as u64,
            extent,
            patterns,
        })
    }

    /// The bytes of `count` elements, of which the first is at `address`.
    pub fn sections(&self, address: u64, count: u64) -> impl Iterator<Item = Section> {
        let sections = self.patterns.iter().map(move |pattern| {
            let first = address.wrapping_add_signed(pattern.start);
            let repeats = pattern.repeats.iter().copied();
            Section::strided(
                first,
                pattern.run_bytes,
                repeats.chain([(count, self.extent)]),
            )
        });
        sections.filter(|section| section.bytes() != 0)
    }

    /// The first `bytes` of the element at `address`, unless it has gaps.
    pub fn start_of(&self, address: u64, bytes: u64) -> Option<Section> {
        let [only] = &self.patterns[..] else {
            return None;
        };
        let first = address.wrapping_add_signed(only.start);
        let section = Section::contiguous(first..first + bytes);
        only.repeats.is_empty().then_some(section)
    }
}

impl Pattern {
    fn run(start: i64, run_bytes: u64) -> Self {
        Self {
            start,
            run_bytes,
            repeats: Vec::new(),
        }
    }
}

/// `ty` is the address of the handle of a type whose `bytes` lie within `span` bytes from `start`.
fn runs(ty: u64, bytes: i64, start: i64, span: i64) -> Result<Vec<Pattern>> {
    let too_large = |_| "an element of a datatype with gaps must be smaller than 2 GiB";
    let mut length = i32::try_from(bytes).map_err(too_large)?;
    let mut ones = vec![u8::MAX; bytes as usize];
    let mut marks = vec![0u8; span as usize];
    let [mut position, mut count, mut communicator] = [0, 1, COMM_SELF];
    symbol!("mpi_unpack_").ask(&[
        ones.as_mut_ptr() as u64,
        place(&mut length),
        place(&mut position),
        (marks.as_mut_ptr() as u64).wrapping_add_signed(-start),
        place(&mut count),
        ty,
        place(&mut communicator),
    ])?;
    let mut found = Vec::new();
    let mut next = start;
    for same in marks.chunk_by(u8::eq) {
        if same[0] != 0 {
            found.push(Pattern::run(next, same.len() as u64));
        }
        next += same.len() as i64;
    }
    Ok(found)
}

/// Joins like neighbours at equal distances, until there are none.
fn fold(patterns: Vec<Pattern>) -> Vec<Pattern> {
    let mut folded = Vec::new();
    let mut rest = &patterns[..];
    while let [first, others @ ..] = rest {
        let distance = others
            .first()
            .map_or(0, |second| second.start - first.start);
        let continues = |&(pattern, number): &(&Pattern, i64)| {
            pattern.start == first.start + number * distance
                && pattern.run_bytes == first.run_bytes
                && pattern.repeats == first.repeats
        };
        let count = rest.iter().zip(0..).take_while(continues).count();
        let mut joined = first.clone();
        if count > 1 {
            joined.repeats.push((count as u64, distance));
        }
        folded.push(joined);
        rest = &rest[count..];
    }
    if folded.len() < patterns.len() {
        fold(folded)
    } else {
        folded
    }
}
