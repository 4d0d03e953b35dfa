//! What compiled directives call. Every parameter and result has 64 bits, and text is the address
//! of a C string.
//!
//! A directive starts by choosing its device, which the calls after it use. Where that is the host,
//! its clauses do nothing. Any function takes a [device address](crate::address) where it takes a
//! host address: such data counts as present, and clauses on it do nothing. The address 0 is empty
//! data. A `site` is `file:line`, and a failure is reported there and ends the program.

mod checked;
mod components;
mod data;
mod directives;
mod launches;
mod lifetimes;
mod loans;
mod private;
mod retention;

/// Holds each function to its row of the table that the compiler calls it by.
mod table {
    use super::checked::*;
    use super::components::*;
    use super::data::*;
    use super::directives::*;
    use super::launches::*;
    use super::lifetimes::*;
    use super::loans::*;
    use super::private::*;
    use super::retention::*;
    use crate::descriptor::Descriptor;
    use crate::host::Text;
    use crate::queues::*;

    macro_rules! check {
        ($($name:ident = fn $symbol:ident($($parameter:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
            $(const _: extern "C" fn($($ty),*) $(-> $result)? = $symbol;)*
        };
    }

    gangplank_abi::with_entries!(check);
}
