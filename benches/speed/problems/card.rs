//! The variants of each baseline that suit a card, at the large sizes and without their data.

use super::Sizes;
use super::products::card_product;
use crate::speed::shader::Shader;

/// The variants for a case of `benches/card`. Only their first dispatch is given.
pub fn card_shaders(name: &str) -> Vec<Shader> {
    let Sizes {
        matrix: [rows, columns],
        cube,
        bodies,
    } = Sizes::LARGE;
    let vectors = rows * columns / 4;
    let matrix = |text| Shader::new(text, &[("ROWS", rows), ("COLUMNS", columns)]);
    let stream = |text, each| {
        Shader::new(text, &[("THREADS", 256), ("EACH", each)])
            .dispatch("main", &[vectors / 256 / each])
    };
    let tiled = |shader: Shader, [x, y, tall]: [usize; 3], [rows, columns]: [usize; 2], planes| {
        let shape = [("X", x), ("Y", y), ("TALL", tall), ("WIDE", 1)];
        shader
            .with(&shape)
            .dispatch("main", &[columns / 4 / x, rows / tall / y, planes])
    };
    match name {
        "matmul" => vec![card_product(4096)],
        "softmax" => vec![stream(wgsl!("reduce", "softmax"), columns / 4 / 256)],
        "stencil_2d" => vec![tiled(
            matrix(wgsl!("stencil_2d")),
            [64, 2, 4],
            [rows, columns],
            1,
        )],
        "stencil_3d" => {
            let [planes, rows, columns] = cube;
            let sizes = [
                ("PLANES", planes),
                ("ROWS", rows),
                ("COLUMNS", columns),
                ("DEEP", 16),
            ];
            vec![tiled(
                Shader::new(wgsl!("stencil_3d"), &sizes),
                [32, 4, 2],
                [rows, columns],
                planes / 16,
            )]
        }
        "convolution" => {
            let shader = Shader::new(wgsl!("convolution"), &[("COLUMNS", columns / 2)]);
            vec![tiled(shader, [32, 4, 4], [rows / 2, columns / 2], 1)]
        }
        "matvec" => {
            let unused = [("THREADS", 1), ("TALL", 1), ("WIDE", 1)];
            vec![
                matrix(wgsl!("matvec"))
                    .with(&unused)
                    .dispatch("tiles", &[rows / 16]),
            ]
        }
        // With more iterations than the driver unrolls, a round is one of them, as it is for ours.
        "sum" | "row_sums" => vec![stream(wgsl!("reduce", "sum"), 256)],
        "dot" => vec![stream(wgsl!("reduce", "dot"), 256)],
        "column_sums" => {
            let shader = matrix(wgsl!("column_sums")).with(&[("THREADS", 64), ("TALL", 256)]);
            vec![shader.dispatch("slices", &[columns / 4 / 64, rows / 256])]
        }
        "saxpy" => [1, 4].map(|each| stream(wgsl!("saxpy"), each)).into(),
        "triad" => [1, 4].map(|each| stream(wgsl!("triad"), each)).into(),
        "transpose" => {
            let shader = matrix(wgsl!("transpose")).with(&[("X", 8), ("Y", 8), ("SIDE", 1)]);
            vec![shader.dispatch("blocks", &[columns / 32, rows / 32])]
        }
        "nbody" => {
            let constants = [("BODIES", bodies), ("THREADS", 64), ("EACH", 1)];
            vec![Shader::new(wgsl!("nbody"), &constants).dispatch("main", &[bodies / 64])]
        }
        "histogram" => {
            let constants = [("BINS", 256), ("THREADS", 256), ("EACH", 64)];
            vec![
                Shader::new(wgsl!("histogram"), &constants)
                    .dispatch("per_workgroup", &[vectors / 256 / 64]),
            ]
        }
        "csr" => {
            let shader = Shader::new(wgsl!("csr"), &[("THREADS", 64)]);
            let dispatch = |entry| shader.clone().dispatch(entry, &[vectors / 8 / 64]);
            ["scalars", "vectors"].map(dispatch).into()
        }
        _ => Vec::new(),
    }
}
