//! Whether the bytes of each buffer hold what the program means to read.

use std::ops::Range;

use gangplank_frontend::Loc;
use gangplank_runtime::raw::BufferId;

use super::races::History;
use super::shadow::Shadow;
use crate::check::Space;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Current,
    /// Nothing has written it since its buffer was allocated.
    Unwritten,
    /// It is a copy of unwritten memory that was allocated here.
    CopyOfUnwritten(Loc),
    /// The device has written its own copy since.
    Stale {
        write: Loc,
        clause: Loc,
        is_unwritten: bool,
    },
    /// The host has written its own copy since. Only a native program's host is watched for that.
    Behind {
        write: Loc,
        clause: Loc,
    },
}

impl Content {
    fn fresh(is_filled: bool) -> Self {
        if is_filled {
            Self::Current
        } else {
            Self::Unwritten
        }
    }
    pub fn is_unwritten(self) -> bool {
        match self {
            Self::Current | Self::Behind { .. } => false,
            Self::Unwritten | Self::CopyOfUnwritten(_) => true,
            Self::Stale { is_unwritten, .. } => is_unwritten,
        }
    }
}

/// All that is known of a buffer.
pub struct Record {
    id: BufferId,
    /// Its allocation, or the clause that it is a copy for.
    pub origin: Loc,
    pub space: Space,
    /// For a copy in the data environment: the host's buffer, and the byte of that at which it
    /// starts.
    pub original: Option<(BufferId, u64)>,
    /// The bytes at its start that are no part of the section that it copies.
    pub padding: u64,
    contents: Shadow<Content>,
    pub history: History,
}

#[derive(Default)]
pub struct Buffers {
    /// By [`BufferId::slot`].
    records: Vec<Option<Record>>,
}

impl Buffers {
    pub fn add(&mut self, id: BufferId, origin: Loc, space: Space, is_filled: bool) {
        if id.slot() >= self.records.len() {
            self.records.resize_with(id.slot() + 1, || None);
        }
        let contents = Shadow::new(Content::fresh(is_filled));
        let history = History::default();
        self.records[id.slot()] = Some(Record {
            id,
            origin,
            space,
            original: None,
            padding: 0,
            contents,
            history,
        });
    }

    pub fn find(&mut self, id: BufferId) -> Option<&mut Record> {
        self.records
            .get_mut(id.slot())?
            .as_mut()
            .filter(|record| record.id == id)
    }

    /// `id` is live. If the program didn't allocate it, its caller did, and filled it.
    pub fn get(&mut self, id: BufferId) -> &mut Record {
        if self.find(id).is_none() {
            self.add(id, Loc::UNKNOWN, Space::Global, true);
        }
        self.find(id).expect("it was just added")
    }

    /// The runs of equal content in `bytes`, as a copy of them would have them.
    pub fn runs(&mut self, id: BufferId, bytes: Range<u64>) -> Vec<(Range<u64>, Content)> {
        let record = self.get(id);
        let mut runs: Vec<(Range<u64>, Content)> = Vec::new();
        let origin = record.origin;
        record.contents.visit(bytes, |bytes, &mut content| {
            let content = match content {
                Content::Unwritten => Content::CopyOfUnwritten(origin),
                other => other,
            };
            match runs.last_mut() {
                Some((run, same)) if *same == content => run.end = bytes.end,
                _ => runs.push((bytes, content)),
            }
        });
        runs
    }

    /// The first content of `bytes` that is not current.
    pub fn flaw(&mut self, id: BufferId, bytes: Range<u64>) -> Option<Content> {
        let mut flaw = None;
        self.get(id).contents.visit(bytes, |_, &mut content| {
            if flaw.is_none() && content != Content::Current {
                flaw = Some(content);
            }
        });
        flaw
    }

    pub fn set(&mut self, id: BufferId, bytes: Range<u64>, content: Content) {
        self.get(id).contents.visit(bytes, |_, old| *old = content);
    }

    /// Gives the bytes of `to` the contents of as many bytes of another buffer.
    pub fn copy(&mut self, (from, start): (BufferId, u64), to: BufferId, bytes: Range<u64>) {
        for (run, content) in self.runs(from, start..start + (bytes.end - bytes.start)) {
            let moved = bytes.start + (run.start - start)..bytes.start + (run.end - start);
            self.set(to, moved, content);
        }
    }

    /// Notes that `write` has changed `bytes`, which leaves the host's behind if they are the
    /// device's copy.
    pub fn outdate_original(&mut self, id: BufferId, bytes: Range<u64>, write: Loc) {
        let copy = self.get(id);
        let clause = copy.origin;
        let Some((host, start)) = copy.original else {
            return;
        };
        let Some(host) = self.find(host) else { return };
        host.contents
            .visit(start + bytes.start..start + bytes.end, |_, content| {
                *content = Content::Stale {
                    write,
                    clause,
                    is_unwritten: content.is_unwritten(),
                };
            });
    }

    /// Notes that the host has written the original of `bytes`, with a value that the device's copy
    /// `agrees` with or not.
    pub fn outdate_copy(&mut self, id: BufferId, bytes: Range<u64>, write: Loc, agrees: bool) {
        let copy = self.get(id);
        let clause = copy.origin;
        copy.contents.visit(bytes, |_, content| match *content {
            Content::Behind { .. } if agrees => *content = Content::Current,
            _ if agrees || content.is_unwritten() => {}
            _ => *content = Content::Behind { write, clause },
        });
    }

    /// Notes that the device's copy of `bytes` is about to be replaced by them.
    pub fn prefer_host(&mut self, id: BufferId, bytes: Range<u64>) {
        self.get(id).contents.visit(bytes, |_, content| {
            if let Content::Stale { is_unwritten, .. } = *content {
                *content = Content::fresh(!is_unwritten);
            }
        });
    }
}
