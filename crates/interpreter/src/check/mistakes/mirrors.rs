//! The memory of a native program, for which the interpreter has no buffers.
//!
//! Each range that has been mapped gets a *mirror*: a buffer that holds what the range held when it
//! was last looked at. The checker takes the mirror for the original of the device's copy, and so
//! marks it stale as it would any host buffer. A mirror outlives its mapping, since data that was
//! never copied out stays stale.
//!
//! The program announces its stores, but libraries don't. Their stores show as bytes that differ
//! from the mirror's.

use std::collections::BTreeMap;
use std::ops::Range;

use gangplank_frontend::Loc;
use gangplank_runtime::raw::{BufferId, DeviceAddress, Mapping, Memory, Place, Result};
use smallvec::SmallVec;

use super::contents::Content;
use super::{Checker, Strand, Touch};
use crate::check::Space;
use crate::check::variable::Variable;

/// Gives the bytes that the program has at these addresses.
pub type ReadHost = fn(Range<u64>) -> &'static [u8];

/// A store is taken to have written all of this many aligned bytes, of which it has changed any.
const WIDE_WORD: u64 = 8;
/// The device's copy falls behind in units of this many, so that no neighbour is blamed.
const NARROW_WORD: u64 = 4;

/// Its buffer is laid out as the device's copy is. Mappings that share the one share the other.
#[derive(Clone, Copy)]
struct Mirror {
    buffer: BufferId,
    /// It is freed when its mapping ends.
    copy: BufferId,
    /// The host address of its first byte.
    start: u64,
    /// What its clause calls the variable.
    name: &'static str,
}

impl Mirror {
    fn bytes(&self, host: &Range<u64>) -> Range<u64> {
        host.start - self.start..host.end - self.start
    }
}

pub struct Mirrors {
    /// The end and the mirror of each range, by its start. No two ranges overlap.
    ranges: BTreeMap<u64, (u64, Mirror)>,
    read_host: ReadHost,
}

fn read<'a>(memory: &'a mut Memory, buffer: BufferId, bytes: &Range<u64>) -> Result<&'a [u8]> {
    memory.read(buffer, bytes.start, bytes.end - bytes.start)
}

/// Cuts `range` at the multiples of `size`.
fn words(range: &Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> + use<> {
    let Range { start, end } = *range;
    (start / size..end.div_ceil(size))
        .map(move |n| (n * size).max(start)..((n + 1) * size).min(end))
}

impl Mirrors {
    pub fn new(read_host: ReadHost) -> Self {
        let ranges = BTreeMap::new();
        Self { ranges, read_host }
    }

    /// The parts of `host` that have a mirror.
    fn within(&self, host: &Range<u64>) -> SmallVec<[(Range<u64>, Mirror); 2]> {
        let below_end = self.ranges.range(..host.end).rev();
        below_end
            .map(|(&start, &(end, mirror))| (start.max(host.start)..end.min(host.end), mirror))
            .take_while(|(part, _)| !part.is_empty())
            .collect()
    }

    pub fn has_any_of(&self, host: &Range<u64>) -> bool {
        !self.within(host).is_empty()
    }

    /// Gives a new mapping its mirror, which takes over what earlier ones knew of that memory.
    pub fn add(
        &mut self,
        checker: &mut Checker,
        memory: &mut Memory,
        mapping: Mapping<BufferId>,
        (clause, name): (Loc, &'static str),
    ) -> Result<()> {
        let host = mapping.host();
        let DeviceAddress { allocation, offset } = mapping.translate(host.start);
        let is_known = self.within(&host).iter().any(|it| it.1.copy == allocation);
        if is_known || mapping.is_borrowed() {
            return Ok(());
        }
        let copy = checker.buffers.get(allocation);
        let buffer = match copy.original {
            Some((shared, _)) if memory.size(shared).is_ok() => {
                copy.padding = copy.padding.min(offset);
                shared
            }
            _ => {
                let buffer = memory.allocate(memory.size(allocation)?, Place::Host)?;
                copy.origin = clause;
                copy.original = Some((buffer, 0));
                copy.padding = offset;
                checker.buffers.add(buffer, clause, Space::Global, true);
                buffer
            }
        };
        memory.write(buffer, offset, (self.read_host)(host.clone()))?;
        self.pass_on(checker, memory, &host, (buffer, offset))?;
        self.remove(memory, &host)?;
        let mirror = Mirror {
            buffer,
            copy: allocation,
            start: host.start - offset,
            name,
        };
        self.ranges.insert(host.start, (host.end, mirror));
        Ok(())
    }

    /// Forgets all about `host`.
    pub fn remove(&mut self, memory: &mut Memory, host: &Range<u64>) -> Result<()> {
        for (part, mirror) in self.within(host) {
            let last = self.ranges.range(..=part.start).next_back();
            let (&start, &(end, _)) = last.expect("the part is of a range");
            self.ranges.remove(&start);
            for rest in [start..part.start, part.end..end] {
                if !rest.is_empty() {
                    self.ranges.insert(rest.start, (rest.end, mirror));
                }
            }
            if !self.ranges.values().any(|it| it.1.buffer == mirror.buffer) {
                memory.free(mirror.buffer)?;
            }
        }
        Ok(())
    }

    /// Gives the bytes of a buffer, from an offset on, the contents that `host` has.
    fn pass_on(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        host: &Range<u64>,
        (to, offset): (BufferId, u64),
    ) -> Result<()> {
        let moved = |part: &Range<u64>| {
            offset + (part.start - host.start)..offset + (part.end - host.start)
        };
        self.find_stores(checker, memory, host)?;
        checker.buffers.set(to, moved(host), Content::Current);
        for (part, mirror) in self.within(host) {
            let from = (mirror.buffer, mirror.bytes(&part).start);
            checker.buffers.copy(from, to, moved(&part));
        }
        Ok(())
    }

    pub fn uploaded(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        host: &Range<u64>,
        to: DeviceAddress<BufferId>,
    ) -> Result<()> {
        // An update gives up the device's values on purpose. A new copy only inherits what the host
        // lacks.
        for (part, mirror) in self.within(host) {
            if mirror.copy == to.allocation {
                checker
                    .buffers
                    .prefer_host(mirror.buffer, mirror.bytes(&part));
            }
        }
        self.pass_on(checker, memory, host, (to.allocation, to.offset))
    }

    pub fn downloading(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        from: DeviceAddress<BufferId>,
        host: &Range<u64>,
    ) -> Result<()> {
        // The copy is about to replace them, which a later read should hear of.
        self.find_stores(checker, memory, host)?;
        for (part, mirror) in self.within(host) {
            let source = (from.allocation, from.offset + (part.start - host.start));
            let bytes = mirror.bytes(&part);
            memory.copy(source, (mirror.buffer, bytes.start), part.end - part.start)?;
            checker.buffers.copy(source, mirror.buffer, bytes);
        }
        Ok(())
    }

    /// The program has just written all of `host`, at `loc`.
    pub fn stored(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        host: &Range<u64>,
        loc: Loc,
    ) -> Result<()> {
        for (part, mirror) in self.within(host) {
            for word in words(&part, NARROW_WORD) {
                self.outdate_copy(checker, memory, &word, mirror, loc);
            }
            self.make_current(checker, memory, &part, mirror)?;
        }
        Ok(())
    }

    /// Notes the stores to `host` that nobody has announced.
    fn find_stores(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        host: &Range<u64>,
    ) -> Result<()> {
        for (part, mirror) in self.within(host) {
            if !self.differs(memory, &part, mirror)? {
                continue;
            }
            for wide in words(&part, WIDE_WORD) {
                if !self.differs(memory, &wide, mirror)? {
                    continue;
                }
                for word in words(&wide, NARROW_WORD) {
                    if self.differs(memory, &word, mirror)? {
                        self.outdate_copy(checker, memory, &word, mirror, Loc::UNKNOWN);
                    }
                }
                self.make_current(checker, memory, &wide, mirror)?;
            }
        }
        Ok(())
    }

    /// The same, for the memory that the device's buffer `copy` stands for.
    pub fn find_stores_behind(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        copy: BufferId,
    ) -> Result<()> {
        for (&start, &(end, mirror)) in &self.ranges {
            if mirror.copy == copy {
                self.find_stores(checker, memory, &(start..end))?;
            }
        }
        Ok(())
    }

    fn differs(&self, memory: &mut Memory, host: &Range<u64>, mirror: Mirror) -> Result<bool> {
        Ok(read(memory, mirror.buffer, &mirror.bytes(host))? != (self.read_host)(host.clone()))
    }

    fn make_current(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        host: &Range<u64>,
        mirror: Mirror,
    ) -> Result<()> {
        let bytes = mirror.bytes(host);
        memory.write(mirror.buffer, bytes.start, (self.read_host)(host.clone()))?;
        checker.buffers.set(mirror.buffer, bytes, Content::Current);
        Ok(())
    }

    /// After a store to `host`: the device's copy, if there still is one, is behind unless it
    /// happens to hold the same.
    fn outdate_copy(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        host: &Range<u64>,
        mirror: Mirror,
        write: Loc,
    ) {
        let bytes = mirror.bytes(host);
        if let Ok(on_device) = read(memory, mirror.copy, &bytes) {
            let agrees = on_device == (self.read_host)(host.clone());
            checker
                .buffers
                .outdate_copy(mirror.copy, bytes, write, agrees);
        }
    }

    /// The program is about to read `host`, at `loc`. It may have no `name` for that.
    pub fn loading(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        host: &Range<u64>,
        (loc, name): (Loc, &str),
    ) -> Result<()> {
        for (part, mirror) in self.within(host) {
            let bytes = mirror.bytes(&part);
            if checker.buffers.flaw(mirror.buffer, bytes.clone()).is_some() {
                self.find_stores(checker, memory, &part)?;
                let name = if name.is_empty() { mirror.name } else { name };
                inspect(checker, loc, name, mirror.buffer, bytes);
            }
        }
        Ok(())
    }

    /// The device's copy of the scalar at `host` is about to be passed to a kernel.
    pub fn passing(
        &self,
        checker: &mut Checker,
        memory: &mut Memory,
        host: &Range<u64>,
        loc: Loc,
    ) -> Result<()> {
        self.find_stores(checker, memory, host)?;
        for (part, mirror) in self.within(host) {
            if memory.size(mirror.copy).is_ok() {
                checker.is_in_region = true;
                inspect(checker, loc, mirror.name, mirror.copy, mirror.bytes(&part));
                checker.is_in_region = false;
            }
        }
        Ok(())
    }
}

fn inspect(checker: &mut Checker, loc: Loc, name: &str, buffer: BufferId, bytes: Range<u64>) {
    let touch = Touch {
        loc,
        buffer,
        bytes,
        indices: None,
        variable: Some(&Variable::named(name)),
    };
    checker.inspect(&Strand::default(), &touch);
}
