//! `gangplank fc`: Fortran with OpenACC or OpenMP, through flang. The crate is internal to Gangplank.

pub mod calls;
pub mod fir;
pub mod host;
mod translate;

pub use translate::{SECTION, Translated, Translator};
