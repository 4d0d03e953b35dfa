//! Text from the input that means nothing to the passes, but that the printer gives back.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Ir;
use crate::Loc;

#[derive(Clone, Default)]
pub(crate) struct SideText {
    /// Each `loc(..)`. It goes by [`Loc`], so the ops that are made from an op share it.
    pub(crate) op_locations: FxHashMap<Loc, Box<str>>,
    /// Whole definitions, by name. Locations and whatever else is kept as written may still refer
    /// to them.
    pub(crate) aliases: IndexMap<Box<str>, Box<str>, FxBuildHasher>,
    /// The groups of resources other than those of `dense_resource`.
    pub(crate) resources: Vec<Box<str>>,
}

impl Ir {
    pub(crate) fn side_text(&self) -> Option<&SideText> {
        self.side_text.as_deref()
    }

    pub(crate) fn side_text_mut(&mut self) -> &mut SideText {
        Arc::make_mut(self.side_text.get_or_insert_default())
    }
}
