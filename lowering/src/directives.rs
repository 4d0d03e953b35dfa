//! OpenACC and OpenMP, translated into the one parallel form and the data ops.

pub mod data;
