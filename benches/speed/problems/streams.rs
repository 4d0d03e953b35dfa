//! Kernels that pass over vectors once.

use super::{count_of, whole_numbers};
use crate::speed::problem::{Argument, Expected, Problem, Rate};
use crate::speed::shader::Shader;

pub fn saxpy(n: usize) -> Problem {
    Problem {
        shaders: elementwise(wgsl!("saxpy"), n),
        ..saxpy_without_shaders(n, 1)
    }
}

/// So small that only launching takes time. It expects what so many rounds leave.
pub fn tiny_saxpy(rounds: u32) -> Problem {
    let shader =
        Shader::new(wgsl!("saxpy"), &[("THREADS", 16), ("EACH", 1)]).dispatch("main", &[1]);
    Problem {
        shaders: vec![shader],
        ..saxpy_without_shaders(64, rounds)
    }
}

fn saxpy_without_shaders(n: usize, rounds: u32) -> Problem {
    let x = whole_numbers(n);
    let y = whole_numbers(n);
    Problem {
        program: program!("saxpy", linalg),
        size: count_of(n, "floats"),
        arguments: vec![
            Argument::Float(0.25),
            Argument::floats(&[n], &x),
            Argument::floats(&[n], &y),
        ],
        expected: vec![Expected::array(
            1,
            (0..n).map(|i| y[i] + rounds as f32 * 0.25 * x[i]),
        )],
        ..Problem::default()
    }
}

pub fn triad(n: usize) -> Problem {
    let b = whole_numbers(n);
    let c = whole_numbers(n);
    let arrays = [&b, &c, &vec![0.0; n]].map(|values| Argument::floats(&[n], values));
    Problem {
        program: program!("triad", linalg),
        size: count_of(n, "floats"),
        arguments: std::iter::once(Argument::Float(3.0))
            .chain(arrays)
            .collect(),
        expected: vec![Expected::array(2, (0..n).map(|i| b[i] + 3.0 * c[i]))],
        shaders: elementwise(wgsl!("triad"), n),
        rate: Some(Rate::Bytes(12 * n)),
        ..Problem::default()
    }
}

/// Only shaders, to measure the device's bandwidth.
pub fn copy(n: usize) -> Problem {
    let a = whole_numbers(n);
    Problem {
        arguments: vec![
            Argument::floats(&[n], &a),
            Argument::floats(&[n], &vec![0.0; n]),
        ],
        expected: vec![Expected::array(1, a)],
        shaders: elementwise(wgsl!("copy"), n),
        ..Problem::default()
    }
}

fn elementwise(text: &'static str, n: usize) -> Vec<Shader> {
    let variant = |(threads, each)| {
        Shader::new(text, &[("THREADS", threads), ("EACH", each)])
            .dispatch("main", &[n / 4 / threads / each])
    };
    [(64, 4), (32, 16), (256, 1), (256, 4)].map(variant).into()
}

pub fn sum(n: usize) -> Problem {
    let x = whole_numbers(n);
    Problem {
        program: program!("sum", linalg),
        size: count_of(n, "floats"),
        arguments: vec![Argument::floats(&[n], &x)],
        expected: vec![Expected::result(x.iter().sum())],
        shaders: reductions(wgsl!("reduce", "sum"), n),
        rate: Some(Rate::Bytes(4 * n)),
        ..Problem::default()
    }
}

pub fn dot(n: usize) -> Problem {
    let x = whole_numbers(n);
    let y = whole_numbers(n);
    Problem {
        program: program!("dot", linalg),
        size: count_of(n, "floats"),
        arguments: vec![Argument::floats(&[n], &x), Argument::floats(&[n], &y)],
        expected: vec![Expected::result((0..n).map(|i| x[i] * y[i]).sum())],
        shaders: reductions(wgsl!("reduce", "dot"), n),
        ..Problem::default()
    }
}

fn reductions(text: &'static str, n: usize) -> Vec<Shader> {
    let variant = |(threads, each)| {
        let groups = n / 4 / threads / each;
        Shader::new(text, &[("THREADS", threads), ("EACH", each)])
            .scratch(&[groups])
            .dispatch("main", &[groups])
    };
    [(8, 1024), (64, 64), (64, 256), (256, 16), (256, 32)]
        .map(variant)
        .into()
}
