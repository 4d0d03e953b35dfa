//! The drivers' bugs that code is compiled to avoid. The runtime's `adapter/drivers.rs` says who
//! has which.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

bitflags::bitflags! {
    /// One bit for each bug. Code with a workaround is right on every driver, and slower on those
    /// that don't need it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Workarounds: u32 {
        /// A loop runs until its last lane leaves, and the lanes that left before lose what they
        /// read in it. So a loop's exit goes before its reads.
        const LOOP_EXIT = 1 << 0;
        /// A signed comparison of an `OpSConvert` with a constant is wrong. So 32 bits are widened
        /// by shifts.
        const SIGN_EXTENSION = 1 << 1;
        /// On some CPUs, `RoundEven` on `f64` adds a half and truncates. So it is done on the bits.
        const ROUND_EVEN = 1 << 2;
        /// Each row of a block starts a subgroup, and two short ones get the same id. So the ids
        /// are used only where rows fill their subgroups.
        const SUBGROUP_ROWS = 1 << 3;
        /// `NumSubgroups` leaves out a short subgroup. So it is worked out from the sizes.
        const SUBGROUP_COUNT = 1 << 4;
        /// An atomic with any ordering loses updates in a loop that only some subgroups repeat. So
        /// a lock's are relaxed.
        const ORDERED_ATOMICS = 1 << 5;
        /// The driver inlines every call, and crashes if the stack frame of the result passes its
        /// limit. So a very large kernel calls each library routine from few places.
        const STACK_FRAME = 1 << 6;
    }
}

impl Workarounds {
    /// As a device spec and a manifest spell them, such as `loop-exit`.
    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names()
            .map(|(name, _)| name.to_lowercase().replace('_', "-"))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().iter().find(|one| one.names().eq([name]))
    }
}

impl Serialize for Workarounds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.names())
    }
}

impl<'de> Deserialize<'de> for Workarounds {
    /// One that only a later release knows does the code no harm, so it is passed over.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?
            .iter()
            .filter_map(|name| Self::named(name))
            .collect())
    }
}
