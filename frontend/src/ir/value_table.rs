//! A side table that costs in proportion to the part of the IR that it is used for.

use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;

use super::Value;

const PAGE: usize = 512;

/// Every value starts with the default. Neighbouring ids share a page, which is made when it is first written.
#[derive(Default)]
pub(crate) struct ValueTable<T> {
    pages: Vec<Vec<T>>,
    default: T,
}

impl<T> Index<Value> for ValueTable<T> {
    type Output = T;

    fn index(&self, value: Value) -> &T {
        let page = self.pages.get(value.index() / PAGE);
        page.and_then(|page| page.get(value.index() % PAGE)).unwrap_or(&self.default)
    }
}

impl<T: Clone> IndexMut<Value> for ValueTable<T> {
    fn index_mut(&mut self, value: Value) -> &mut T {
        let page = value.index() / PAGE;
        if self.pages.len() <= page {
            self.pages.resize_with(page + 1, Vec::new);
        }
        if self.pages[page].is_empty() {
            self.pages[page] = vec![self.default.clone(); PAGE];
        }
        &mut self.pages[page][value.index() % PAGE]
    }
}
