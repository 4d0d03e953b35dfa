//! Data in and out: the values and files that `--input` and `--output` name.

mod inputs;
mod literal;
mod npy;
mod outputs;
mod picture;

pub use self::inputs::Given;
pub use self::outputs::Outputs;
