//! Process-wide interning. Only types and attribute names are interned, so what is kept stays
//! small.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};

pub(crate) struct Interner<T: ?Sized + 'static>(Mutex<FxHashSet<&'static T>>);

impl<T: ?Sized + Eq + Hash> Interner<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(FxHashSet::with_hasher(FxBuildHasher)))
    }

    pub(crate) fn intern<V: Borrow<T> + Into<Box<T>>>(&self, value: V) -> &'static T {
        let mut set = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        set.get(value.borrow()).copied().unwrap_or_else(|| {
            let kept: &'static T = Box::leak(value.into());
            set.insert(kept);
            kept
        })
    }
}

/// Makes a name that was read from the input as cheap to hold as one written in the code.
pub fn intern_name(name: &str) -> &'static str {
    static NAMES: Interner<str> = Interner::new();
    NAMES.intern(name)
}
