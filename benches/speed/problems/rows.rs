//! Kernels that reduce along one axis of a matrix.

use super::{by, reals, whole_numbers};
use crate::speed::problem::{Argument, Expected, Problem};
use crate::speed::shader::Shader;

pub fn row_sums([rows, columns]: [usize; 2]) -> Problem {
    let a = whole_numbers(rows * columns);
    let by_thread = |(threads, each)| {
        Shader::new(
            wgsl!("row_sums"),
            &[("COLUMNS", columns), ("THREADS", threads), ("EACH", each)],
        )
        .dispatch("main", &[rows / threads])
    };
    let by_workgroup = |threads| {
        Shader::new(
            wgsl!("reduce", "sum"),
            &[("THREADS", threads), ("EACH", columns / 4 / threads)],
        )
        .dispatch("main", &[rows])
    };
    Problem {
        program: program!("row_sums", linalg),
        size: by(&[rows, columns]),
        arguments: vec![
            Argument::floats(&[rows, columns], &a),
            Argument::floats(&[rows], &whole_numbers(rows)),
        ],
        expected: vec![Expected::array(
            1,
            a.chunks(columns).map(|row| row.iter().sum()),
        )],
        shaders: [(32, 4), (32, 16)]
            .map(by_thread)
            .into_iter()
            .chain([8, 32, 128].map(by_workgroup))
            .collect(),
        ..Problem::default()
    }
}

pub fn column_sums([rows, columns]: [usize; 2]) -> Problem {
    let a = whole_numbers(rows * columns);
    let variant = |(threads, tall)| {
        Shader::new(
            wgsl!("column_sums"),
            &[
                ("ROWS", rows),
                ("COLUMNS", columns),
                ("THREADS", threads),
                ("TALL", tall),
            ],
        )
        .scratch(&[rows / tall * columns])
        .dispatch("slices", &[columns / 4 / threads, rows / tall])
        .dispatch("main", &[columns / 4 / 32])
    };
    Problem {
        program: program!("column_sums", linalg),
        size: by(&[rows, columns]),
        arguments: vec![
            Argument::floats(&[rows, columns], &a),
            Argument::floats(&[columns], &whole_numbers(columns)),
        ],
        expected: vec![Expected::array(
            1,
            (0..columns).map(|j| (0..rows).map(|i| a[i * columns + j]).sum()),
        )],
        shaders: [(256, 16), (256, 32), (64, 256), (128, 64)]
            .map(variant)
            .into(),
        ..Problem::default()
    }
}

pub fn softmax([rows, columns]: [usize; 2]) -> Problem {
    let a = reals(rows * columns, -2.0, 2.0);
    let sums: Vec<f64> = a
        .chunks(columns)
        .map(|row| row.iter().map(|&a| f64::from(a).exp()).sum())
        .collect();
    let shares = (0..rows * columns).map(|at| a[at].exp() / sums[at / columns] as f32);
    let variant = |threads| {
        Shader::new(
            wgsl!("reduce", "softmax"),
            &[("THREADS", threads), ("EACH", columns / 4 / threads)],
        )
        .dispatch("main", &[rows])
    };
    Problem {
        program: program!("softmax", linalg),
        size: by(&[rows, columns]),
        arguments: [&a, &vec![0.0; a.len()]]
            .map(|values| Argument::floats(&[rows, columns], values))
            .into(),
        expected: vec![Expected::array(1, shares).within(2e-5)],
        shaders: [8, 32, 128, 256].map(variant).into(),
        ..Problem::default()
    }
}
