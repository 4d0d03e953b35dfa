//! The kernels of the suite: their data, their results in plain Rust, and the variants of their
//! baselines. Variants for software drivers come first, and then those for hardware. All run on
//! every device.

/// A function of `benches/suite`, and with `linalg` its twin in `benches/linalg`.
macro_rules! program {
    ($name:literal) => {
        $crate::speed::problem::Program {
            name: $name,
            loops: include_str!(concat!("../../suite/", $name, ".mlir")),
            linalg: None,
        }
    };
    ($name:literal, linalg) => {
        $crate::speed::problem::Program {
            linalg: Some(include_str!(concat!("../../linalg/", $name, ".mlir"))),
            ..program!($name)
        }
    };
}

/// Files of `benches/shaders`, as one text.
macro_rules! wgsl {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),+)
    };
}

mod card;
mod irregular;
mod neighbours;
mod products;
mod rows;
mod streams;

pub use self::card::card_shaders;
pub use self::streams::{copy, tiny_saxpy};
use super::problem::Problem;

/// A kernel may take no part at some sizes.
type Pose = fn(Sizes) -> Option<Problem>;

pub const KERNELS: &[(&str, Pose)] = &[
    ("saxpy", |sizes| Some(streams::saxpy(sizes.elements()))),
    ("triad", |sizes| Some(streams::triad(sizes.elements()))),
    ("sum", |sizes| Some(streams::sum(sizes.elements()))),
    ("dot", |sizes| Some(streams::dot(sizes.elements()))),
    ("row_sums", |sizes| Some(rows::row_sums(sizes.matrix))),
    ("column_sums", |sizes| Some(rows::column_sums(sizes.matrix))),
    ("softmax", |sizes| Some(rows::softmax(sizes.matrix))),
    ("transpose", |sizes| {
        Some(neighbours::transpose(sizes.matrix))
    }),
    ("stencil_2d", |sizes| {
        Some(neighbours::stencil_2d(sizes.matrix))
    }),
    ("stencil_3d", |sizes| {
        Some(neighbours::stencil_3d(sizes.cube))
    }),
    ("matvec", |sizes| Some(products::matvec(sizes.matrix))),
    ("matmul_512", |_| Some(products::matmul(512))),
    ("matmul_1000", |_| Some(products::matmul(1000))),
    ("matmul_4096", |sizes| {
        (sizes == Sizes::LARGE).then(|| products::matmul_at_full_rate(4096))
    }),
    ("matmul_ragged", |_| {
        Some(products::matmul_ragged([509, 515, 511]))
    }),
    ("matmul_transposed", |_| {
        Some(products::matmul_transposed(512))
    }),
    ("convolution", |sizes| {
        Some(neighbours::convolution(sizes.matrix.map(|size| size / 2)))
    }),
    ("nbody", |sizes| Some(irregular::nbody(sizes.bodies))),
    ("histogram", |sizes| {
        Some(irregular::histogram(sizes.elements()))
    }),
    ("csr", |sizes| Some(irregular::csr(sizes.elements() / 32))),
    ("cg", |sizes| {
        Some(irregular::cg(sizes.matrix.map(|size| size / 4)))
    }),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sizes {
    matrix: [usize; 2],
    cube: [usize; 3],
    bodies: usize,
}

impl Sizes {
    pub const SMALL: Self = Self {
        matrix: [2048, 2048],
        cube: [128, 128, 256],
        bodies: 4096,
    };
    /// Arrays of 128 MiB: more than a card's cache, and the most that every device can bind.
    pub const LARGE: Self = Self {
        matrix: [8192, 4096],
        cube: [256, 256, 512],
        bodies: 32768,
    };

    fn elements(self) -> usize {
        self.matrix.iter().product()
    }
}

/// Random, from -8 to 8, so that sums are exact in any order and results can be compared without
/// tolerance.
fn whole_numbers(count: usize) -> Vec<f32> {
    let mut bytes = vec![0; count];
    fastrand::fill(&mut bytes);
    // Without zero, which would hide a term, and with as many of each sign, which keeps long sums
    // small.
    bytes
        .iter()
        .map(|byte| f32::from(byte % 8 + 1) * if *byte < 128 { 1.0 } else { -1.0 })
        .collect()
}

fn reals(count: usize, low: f32, high: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::new();
    (0..count)
        .map(|_| low + (high - low) * random.f32())
        .collect()
}

fn by(sizes: &[usize]) -> String {
    sizes
        .iter()
        .map(usize::to_string)
        .collect::<Vec<_>>()
        .join(" × ")
}

fn count_of(count: usize, things: &str) -> String {
    match count.trailing_zeros() {
        20.. => format!("{}M {things}", count >> 20),
        10.. => format!("{}K {things}", count >> 10),
        _ => format!("{count} {things}"),
    }
}
