//! What the data clauses of OpenACC and OpenMP ask of the runtime.

use serde::{Deserialize, Serialize};

/// With none, entering allocates what is absent and takes a structured reference, and leaving gives
/// that up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataActions(u32);

bitflags::bitflags! {
    impl DataActions: u32 {
        /// Entering copies new data to the device.
        const TO = 1 << 0;
        /// Giving up the last reference copies the data to the host.
        const FROM = 1 << 1;
        /// They copy whatever the reference counts are.
        const ALWAYS = 1 << 2;
        /// New data starts as zeros.
        const ZERO = 1 << 3;
        /// Absent data is an error.
        const PRESENT = 1 << 4;
        /// Absent data stays absent.
        const NO_CREATE = 1 << 5;
        /// Where one section of the data is present, the clause means that section.
        const PARTIAL = 1 << 6;
        /// The reference is a dynamic one.
        const DYNAMIC = 1 << 7;
        /// Leaving gives up every reference of its kind.
        const FINALIZE = 1 << 8;
    }
}
