//! Data in and out: the values and files that `--input` and `--output` name.

mod inputs;
mod literal;
mod outputs;
mod picture;

use gangplank::npy;

pub use self::inputs::Given;
pub use self::outputs::Outputs;
