//! A value for each byte of a buffer, stored as coarsely as the accesses so far allow.

use std::ops::Range;

const PAGE_SHIFT: u32 = 12;
const PAGE_BYTES: u64 = 1 << PAGE_SHIFT;

#[derive(Default)]
pub struct Shadow<T> {
    /// What a byte has until it is first visited.
    initial: T,
    pages: Vec<Page<T>>,
}

struct Page<T> {
    /// A cell stands for two to this power of bytes.
    shift: u32,
    /// As far as the page has been visited.
    cells: Vec<T>,
}

impl<T: Copy> Shadow<T> {
    pub fn new(initial: T) -> Self {
        Self {
            initial,
            pages: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    /// Cuts `bytes` into parts that have one value each, and visits those in order.
    pub fn visit(&mut self, bytes: Range<u64>, mut visit: impl FnMut(Range<u64>, &mut T)) {
        let mut at = bytes.start;
        while at < bytes.end {
            let number = (at >> PAGE_SHIFT) as usize;
            let origin = at - at % PAGE_BYTES;
            let end = bytes.end.min(origin + PAGE_BYTES);
            if number >= self.pages.len() {
                self.pages.resize_with(number + 1, || Page {
                    shift: PAGE_SHIFT,
                    cells: Vec::new(),
                });
            }
            let page = &mut self.pages[number];
            page.refine((at | end).trailing_zeros());
            let needed = ((end - origin) >> page.shift) as usize;
            if needed > page.cells.len() {
                page.cells.resize(needed, self.initial);
            }
            while at < end {
                let next = at + (1 << page.shift);
                visit(
                    at..next,
                    &mut page.cells[((at - origin) >> page.shift) as usize],
                );
                at = next;
            }
        }
    }
}

impl<T: Copy> Page<T> {
    fn refine(&mut self, shift: u32) {
        if shift < self.shift {
            let parts = 1 << (self.shift - shift);
            self.cells = self
                .cells
                .iter()
                .flat_map(|&cell| std::iter::repeat_n(cell, parts))
                .collect();
            self.shift = shift;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_value_for_each_byte() {
        let mut shadow = Shadow::new(0);
        let mut plain = vec![0; 3 * PAGE_BYTES as usize];
        for (value, bytes) in (1..).zip([0..8192, 4096..4104, 4090..4100, 8191..9000, 3..4, 16..32])
        {
            plain[bytes.start as usize..bytes.end as usize]
                .iter_mut()
                .for_each(|byte| *byte += value);
            shadow.visit(bytes, |_, cell| *cell += value);
        }
        let mut found = Vec::new();
        shadow.visit(0..3 * PAGE_BYTES, |bytes, cell| {
            found.extend(bytes.map(|_| *cell))
        });
        assert_eq!(found, plain);
    }
}
