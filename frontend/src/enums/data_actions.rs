//! The runtime's [`DataActions`] as an attribute.

use gangplank_abi::DataActions;

use super::{EnumDef, FromAttr, Storage};
use crate::Attr;

pub(super) static DATA_ACTIONS: EnumDef = EnumDef {
    storage: Storage::Angled("gangplank.actions"),
    flags: true,
    cases: &[
        ("none", 0),
        ("to", DataActions::TO.bits()),
        ("from", DataActions::FROM.bits()),
        ("always", DataActions::ALWAYS.bits()),
        ("zero", DataActions::ZERO.bits()),
        ("present", DataActions::PRESENT.bits()),
        ("no_create", DataActions::NO_CREATE.bits()),
        ("partial", DataActions::PARTIAL.bits()),
        ("dynamic", DataActions::DYNAMIC.bits()),
        ("finalize", DataActions::FINALIZE.bits()),
    ],
};

impl From<DataActions> for Attr {
    fn from(actions: DataActions) -> Self {
        DATA_ACTIONS.attr(actions.bits())
    }
}

impl FromAttr for DataActions {
    fn from_attr(attr: &Attr) -> Option<Self> {
        Self::from_bits(DATA_ACTIONS.value(attr)?)
    }
}
