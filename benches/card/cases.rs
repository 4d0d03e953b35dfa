//! The launches that are counted, and what each is held to.

use std::path::Path;

use super::radv::Compiled;

/// What a kernel's work is counted in.
#[derive(Clone, Copy)]
pub enum Element {
    /// One that takes so many bytes to be loaded.
    Loaded(f64),
    /// A word that is stored.
    Stored,
    /// A pair of bodies.
    Pair,
    /// A term of one of so many sums, whose operands of so many bytes go through workgroup memory.
    Term { sums: i64, bytes: i64, sides: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Instructions,
    Reuse,
    Wide,
    Overlap,
    Waves,
    Blocks,
    InFlight,
    Exponentials,
}

pub struct Case {
    pub name: &'static str,
    /// Under `benches`, without its extension.
    pub program: &'static str,
    pub options: &'static [&'static str],
    /// Those of the offload, which may have more than the function.
    pub arguments: &'static [&'static [i64]],
    pub element: Element,
    /// What it has reached, with a little slack: the most for [`Figure::Instructions`] and
    /// [`Figure::Exponentials`], and the least for the others.
    pub held: &'static [(Figure, f64)],
}

const MATRIX: &[i64] = &[8192, 4096];
const VECTOR: &[i64] = &[1 << 25];
const SQUARE: &[i64] = &[4096, 4096];
const CUBE: &[i64] = &[256, 256, 512];
const STACK: &[i64] = &[16, 1024, 1024];
const IMAGE: &[i64] = &[32, 128, 56, 56];
const BODIES: &[i64] = &[32768];
const SPARSE: &[&[i64]] = &[
    &[(1 << 20) + 1],
    &[1 << 24],
    &[1 << 24],
    &[1 << 20],
    &[1 << 20],
];
const SCALAR: &[i64] = &[1];

const fn product(sums: i64, bytes: i64) -> Element {
    Element::Term {
        sums,
        bytes,
        sides: 2,
    }
}

const fn case(
    name: &'static str,
    program: &'static str,
    arguments: &'static [&'static [i64]],
    element: Element,
    held: &'static [(Figure, f64)],
) -> Case {
    Case {
        name,
        program,
        options: &[],
        arguments,
        element,
        held,
    }
}

#[rustfmt::skip]
pub const CASES: &[Case] = {
    use Element::*;
    use Figure::*;
    &[
        case("matmul", "suite/matmul", &[SQUARE; 3], product(1 << 24, 4),
            &[(Instructions, 1.3), (Reuse, 12.0), (Wide, 100.0), (Overlap, 100.0)]),
        case("matmul_transposed", "suite/matmul_transposed", &[SQUARE; 3], product(1 << 24, 4),
            &[(Instructions, 1.3), (Reuse, 12.0), (Wide, 100.0), (Overlap, 100.0)]),
        case("matmul_ragged", "suite/matmul", &[&[4093, 4095], &[4095, 4091], &[4093, 4091]],
            product(1 << 24, 4), &[(Instructions, 1.35), (Reuse, 12.0), (Overlap, 100.0)]),
        case("matmul_1000", "suite/matmul", &[&[1000, 1000], &[1000, 1000], &[1000, 1000]],
            product(1 << 20, 4), &[(Reuse, 12.0), (Overlap, 100.0), (Blocks, 132.0)]),
        case("matmul_512", "suite/matmul", &[&[512, 512], &[512, 512], &[512, 512]],
            product(1 << 18, 4), &[(Reuse, 6.0), (Overlap, 100.0), (Blocks, 132.0)]),
        case("matmul_f16", "card/programs/matmul_f16", &[SQUARE; 3], product(1 << 24, 4),
            &[(Instructions, 1.35), (Reuse, 12.0), (Overlap, 100.0)]),
        case("matmul_f64", "card/programs/matmul_f64", &[SQUARE; 3], product(1 << 24, 8),
            &[(Instructions, 1.3), (Reuse, 7.0), (Wide, 100.0), (Overlap, 100.0)]),
        case("batched", "card/programs/batched", &[STACK, STACK, &[1024], STACK, STACK],
            product(1 << 24, 4),
            &[(Instructions, 1.3), (Reuse, 12.0), (Wide, 100.0), (Overlap, 100.0)]),
        case("channels", "card/programs/channels",
            &[&[32, 58, 58, 128], &[3, 3, 128, 128], &[32, 56, 56, 128]],
            product(32 * 56 * 56 * 128, 4),
            &[(Instructions, 1.35), (Reuse, 12.0), (Wide, 100.0), (Overlap, 100.0)]),
        case("channels_padded", "card/programs/channels_padded", &[IMAGE, &[128, 128, 3, 3], IMAGE],
            product(32 * 56 * 56 * 128, 4),
            &[(Instructions, 1.56), (Reuse, 12.0), (Overlap, 100.0)]),
        case("softmax", "suite/softmax", &[MATRIX; 2], Stored,
            &[(Instructions, 32.0), (Exponentials, 1.0), (Wide, 100.0), (Waves, 20.0)]),
        Case {
            options: &["--fast-math"],
            ..case("softmax_fast_math", "suite/softmax", &[MATRIX; 2], Stored,
                &[(Instructions, 11.6), (Exponentials, 1.0)])
        },
        // Its rows don't divide evenly among subgroups.
        case("softmax_4000", "suite/softmax", &[&[8192, 4000], &[8192, 4000]], Stored,
            &[(Instructions, 32.0), (Wide, 100.0), (Waves, 20.0)]),
        case("stencil_2d", "suite/stencil_2d", &[MATRIX, MATRIX, &[8191], &[4095]], Stored,
            &[(Instructions, 11.0), (Wide, 75.0), (Waves, 20.0)]),
        case("stencil_3d", "suite/stencil_3d", &[CUBE, CUBE, &[255], &[255], &[511]], Stored,
            &[(Instructions, 14.0), (Wide, 75.0), (Waves, 20.0)]),
        case("convolution", "suite/convolution", &[&[4100, 2052], &[5, 5], &[4096, 2048]], Stored,
            &[(Instructions, 33.5), (Wide, 80.0), (Waves, 20.0)]),
        case("matvec", "suite/matvec", &[MATRIX, &[4096], &[8192]],
            Term { sums: 8192, bytes: 4, sides: 1 },
            &[(Instructions, 11.5), (Wide, 100.0), (Waves, 20.0), (InFlight, 2.0)]),
        case("sum", "suite/sum", &[VECTOR], Loaded(4.0),
            &[(Instructions, 1.9), (Blocks, 132.0), (InFlight, 2.0)]),
        case("dot", "suite/dot", &[VECTOR; 2], Loaded(8.0),
            &[(Instructions, 2.5), (Blocks, 132.0), (InFlight, 2.0)]),
        case("row_sums", "suite/row_sums", &[MATRIX, &[8192]], Loaded(4.0),
            &[(Instructions, 1.9), (Blocks, 132.0), (InFlight, 2.0)]),
        case("column_sums", "suite/column_sums", &[MATRIX, &[4096]], Loaded(4.0),
            &[(Instructions, 1.97), (Blocks, 132.0), (InFlight, 2.0)]),
        case("private_columns", "card/programs/private_columns", &[&[128, 1 << 18]], Loaded(4.0),
            &[(Blocks, 132.0), (InFlight, 2.0)]),
        case("saxpy", "suite/saxpy", &[SCALAR, VECTOR, VECTOR], Stored, &[(Instructions, 3.1)]),
        case("triad", "suite/triad", &[SCALAR, VECTOR, VECTOR, VECTOR], Stored,
            &[(Instructions, 3.2)]),
        case("transpose", "suite/transpose", &[MATRIX, &[4096, 8192]], Stored,
            &[(Instructions, 2.9)]),
        case("nbody", "suite/nbody", &[BODIES; 7], Pair, &[(Instructions, 19.2)]),
        case("histogram", "suite/histogram", &[VECTOR, &[256]], Loaded(4.0),
            &[(Instructions, 3.4)]),
        case("csr", "suite/csr", SPARSE, Loaded(12.0), &[(Instructions, 14.5)]),
        Case {
            options: &["--unchecked"],
            ..case("histogram_unchecked", "suite/histogram", &[VECTOR, &[256]], Loaded(4.0),
                &[(Instructions, 3.1)])
        },
        Case {
            options: &["--unchecked"],
            ..case("csr_unchecked", "suite/csr", SPARSE, Loaded(12.0), &[(Instructions, 12.5)])
        },
    ]
};

/// The threads that an H100's 132 processors hold at once.
const RESIDENT_THREADS: f64 = 132.0 * 2048.0;
const WAVE: f64 = 64.0;

impl Case {
    pub fn compile(&self) -> Compiled {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches");
        let path = folder.join(self.program).with_extension("mlir");
        Compiled::of_program(&path, self.options, self.arguments)
    }

    /// A figure of `compiled`, which does this case's work.
    pub fn measure(&self, compiled: &Compiled, figure: Figure) -> f64 {
        let terms = self.terms_in_strip(compiled);
        let counts = compiled.code.round(terms.map(|[_, by_wave]| by_wave));
        let elements = match self.element {
            Element::Loaded(bytes) => counts.bytes_loaded / bytes,
            Element::Stored => counts.bytes_stored / 4.0,
            Element::Pair => counts.inverse_roots,
            Element::Term { .. } => terms.unwrap()[0],
        };
        match figure {
            Figure::Instructions => counts.instructions / elements,
            Figure::Reuse => counts.multiply_adds / counts.workgroup_accesses,
            Figure::Wide => 100.0 * counts.bytes_loaded_wide / counts.bytes_loaded,
            Figure::Overlap => 100.0 * counts.overlapped / counts.multiply_adds,
            Figure::Waves => compiled.statistic("Subgroups per SIMD"),
            Figure::Blocks => compiled.blocks,
            Figure::InFlight => {
                let threads = RESIDENT_THREADS.min(compiled.blocks * compiled.threads);
                threads * counts.bytes_in_flight / 1e6
            }
            Figure::Exponentials => counts.exponentials / elements,
        }
    }

    /// How many terms a strip has for each thread, and how many of them the average wave goes
    /// through. The strip's length shows in the size of workgroup memory.
    fn terms_in_strip(&self, compiled: &Compiled) -> Option<[f64; 2]> {
        let Element::Term { sums, bytes, sides } = self.element else {
            return None;
        };
        let sums = sums as f64 / compiled.blocks;
        let slots = if sides == 2 { 2.0 * sums.sqrt() } else { sums };
        let steps = compiled.statistic("LDS size") / bytes as f64 / slots;
        let steps = steps.log2().floor().exp2();
        Some([sums, sums.max(WAVE)].map(|sums| steps * sums / compiled.threads))
    }
}
