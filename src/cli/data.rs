//! Data in and out: what `--input` and `--output` name, and what a program expects of it.

mod array;
mod literal;
mod npy;
mod outputs;
mod parameter;

pub use self::array::{Array, Dtype, Kind, little_endian};
pub use self::outputs::Outputs;
pub use self::parameter::{Parameter, Shape, assign};
