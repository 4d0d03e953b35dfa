//! Kernels whose speed depends on the shape of a thread's and a workgroup's share.

use super::{by, whole_numbers};
use crate::speed::problem::{Argument, Expected, Problem, Rate};
use crate::speed::shader::Shader;

pub fn transpose([rows, columns]: [usize; 2]) -> Problem {
    let a = whole_numbers(rows * columns);
    let shader = |x, y, side| {
        Shader::new(
            wgsl!("transpose"),
            &[
                ("ROWS", rows),
                ("COLUMNS", columns),
                ("X", x),
                ("Y", y),
                ("SIDE", side),
            ],
        )
    };
    let blocks = |(x, y, side)| {
        shader(x, y, side).dispatch("blocks", &[columns / 4 / side / x, rows / 4 / side / y])
    };
    let tiles = shader(1, 1, 1).dispatch("tiles", &[columns / 32, rows / 32]);
    Problem {
        program: program!("transpose", linalg),
        size: by(&[rows, columns]),
        arguments: vec![
            Argument::floats(&[rows, columns], &a),
            Argument::floats(&[columns, rows], &vec![0.0; a.len()]),
        ],
        expected: vec![Expected::array(
            1,
            (0..a.len()).map(|at| a[at % rows * columns + at / rows]),
        )],
        shaders: [(4, 8, 2), (2, 16, 1), (4, 16, 1), (8, 8, 1)]
            .map(blocks)
            .into_iter()
            .chain([tiles])
            .collect(),
        rate: Some(Rate::Bytes(8 * a.len())),
        ..Problem::default()
    }
}

pub fn stencil_2d([rows, columns]: [usize; 2]) -> Problem {
    let [a, b] = [(); 2].map(|()| whole_numbers(rows * columns));
    let mut expected = b.clone();
    for at in (1..rows - 1).flat_map(|i| i * columns + 1..(i + 1) * columns - 1) {
        expected[at] = 0.25 * (a[at - columns] + a[at + columns] + a[at - 1] + a[at + 1]);
    }
    let variant = |(x, y, tall, wide)| {
        Shader::new(wgsl!("stencil_2d"), &[("ROWS", rows), ("COLUMNS", columns)])
            .with(&[("X", x), ("Y", y), ("TALL", tall), ("WIDE", wide)])
            .dispatch(
                "main",
                &[columns / 4 / wide / x, (rows - 2).div_ceil(tall * y)],
            )
    };
    Problem {
        program: program!("stencil_2d", linalg),
        size: by(&[rows, columns]),
        arguments: [&a, &b]
            .map(|values| Argument::floats(&[rows, columns], values))
            .into(),
        expected: vec![Expected::array(1, expected)],
        shaders: [(64, 1, 16, 8), (64, 1, 8, 4), (64, 2, 4, 1), (32, 8, 1, 1)]
            .map(variant)
            .into(),
        ..Problem::default()
    }
}

pub fn stencil_3d(shape @ [planes, rows, columns]: [usize; 3]) -> Problem {
    let plane = rows * columns;
    let [a, b] = [(); 2].map(|()| whole_numbers(planes * plane));
    let mut expected = b.clone();
    let starts = (1..planes - 1).flat_map(|h| (1..rows - 1).map(move |i| h * plane + i * columns));
    for at in starts.flat_map(|start| start + 1..start + columns - 1) {
        let around = a[at - plane]
            + a[at + plane]
            + a[at - columns]
            + a[at + columns]
            + a[at - 1]
            + a[at + 1];
        expected[at] = around - 6.0 * a[at];
    }
    let variant = |(x, y, deep, tall, wide)| {
        Shader::new(
            wgsl!("stencil_3d"),
            &[("PLANES", planes), ("ROWS", rows), ("COLUMNS", columns)],
        )
        .with(&[
            ("X", x),
            ("Y", y),
            ("DEEP", deep),
            ("TALL", tall),
            ("WIDE", wide),
        ])
        .dispatch(
            "main",
            &[
                columns / 4 / wide / x,
                (rows - 2).div_ceil(tall * y),
                (planes - 2).div_ceil(deep),
            ],
        )
    };
    Problem {
        program: program!("stencil_3d", linalg),
        size: by(&shape),
        arguments: [&a, &b]
            .map(|values| Argument::floats(&shape, values))
            .into(),
        expected: vec![Expected::array(1, expected)],
        shaders: [
            (8, 1, 42, 7, 8),
            (16, 1, 21, 7, 4),
            (32, 4, 16, 2, 1),
            (32, 8, 8, 1, 1),
        ]
        .map(variant)
        .into(),
        ..Problem::default()
    }
}

pub fn convolution([rows, columns]: [usize; 2]) -> Problem {
    const SIDE: usize = 5;
    let padded @ [_, pitch] = [rows, columns].map(|size| size + SIDE - 1);
    let [image, filter, out] = [padded[0] * pitch, SIDE * SIDE, rows * columns].map(whole_numbers);
    let element = |i, j| {
        let term = |at: usize| image[(i + at / SIDE) * pitch + j + at % SIDE] * filter[at];
        out[i * columns + j] + (0..SIDE * SIDE).map(term).sum::<f32>()
    };
    let variant = |(x, y, tall, wide)| {
        Shader::new(
            wgsl!("convolution"),
            &[
                ("COLUMNS", columns),
                ("X", x),
                ("Y", y),
                ("TALL", tall),
                ("WIDE", wide),
            ],
        )
        .dispatch("main", &[columns / 4 / wide / x, rows / tall / y])
    };
    Problem {
        program: program!("convolution", linalg),
        size: format!("{} by {}", by(&[rows, columns]), by(&[SIDE; 2])),
        arguments: vec![
            Argument::floats(&padded, &image),
            Argument::floats(&[SIDE; 2], &filter),
            Argument::floats(&[rows, columns], &out),
        ],
        expected: vec![Expected::sample(2, [rows, columns], element)],
        shaders: [(64, 1, 16, 4), (64, 1, 8, 2), (32, 4, 4, 1)]
            .map(variant)
            .into(),
        ..Problem::default()
    }
}
