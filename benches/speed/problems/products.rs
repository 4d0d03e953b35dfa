//! Matrix products.

use super::{by, whole_numbers};
use crate::speed::problem::{Argument, Expected, Problem, Rate};
use crate::speed::shader::Shader;

pub fn matvec([rows, columns]: [usize; 2]) -> Problem {
    let [a, x, y] = [rows * columns, columns, rows].map(whole_numbers);
    let element = |i: usize| y[i] + (0..columns).map(|j| a[i * columns + j] * x[j]).sum::<f32>();
    let shader = |threads, tall, wide| {
        Shader::new(
            wgsl!("matvec"),
            &[
                ("COLUMNS", columns),
                ("THREADS", threads),
                ("TALL", tall),
                ("WIDE", wide),
            ],
        )
    };
    let blocks = |(threads, tall, wide)| {
        shader(threads, tall, wide).dispatch("blocks", &[rows / tall / threads])
    };
    let tiles = shader(1, 1, 1).dispatch("tiles", &[rows / 16]);
    Problem {
        program: program!("matvec", linalg),
        size: by(&[rows, columns]),
        arguments: vec![
            Argument::floats(&[rows, columns], &a),
            Argument::floats(&[columns], &x),
            Argument::floats(&[rows], &y),
        ],
        expected: vec![Expected::array(2, (0..rows).map(element))],
        shaders: [(8, 16, 4), (8, 16, 1), (32, 1, 8)]
            .map(blocks)
            .into_iter()
            .chain([tiles])
            .collect(),
        ..Problem::default()
    }
}

pub fn matmul(n: usize) -> Problem {
    let untuned = Shader::new(wgsl!("one_thread_per_element"), &constants([n; 3]))
        .dispatch("main", &[n.div_ceil(16); 2]);
    Problem {
        untuned: Some(untuned),
        rate: None,
        ..matmul_at_full_rate(n)
    }
}

pub fn matmul_at_full_rate(n: usize) -> Problem {
    let shader = Shader::new(wgsl!("matmul_aligned", "matmul"), &constants([n; 3]));
    let mut problem = product([n; 3], false, &shader);
    problem.shaders.push(card_product(n));
    problem.rate = Some(Rate::Operations(2 * n.pow(3)));
    problem
}

pub fn card_product(n: usize) -> Shader {
    Shader::new(wgsl!("matmul_aligned", "matmul_card"), &constants([n; 3]))
        .dispatch("main", &[n.div_ceil(128); 2])
}

pub fn matmul_ragged(sizes @ [rows, columns, depth]: [usize; 3]) -> Problem {
    let [wide, deep] = [columns, depth].map(|size| size.next_multiple_of(4));
    let shader = Shader::new(wgsl!("matmul_ragged", "matmul"), &constants(sizes))
        .scratch(&[rows * deep, deep * wide])
        .dispatch("pad_a", &[deep.div_ceil(4 * 64), rows])
        .dispatch("pad_b", &[wide.div_ceil(4 * 64), deep]);
    product(sizes, false, &shader)
}

pub fn matmul_transposed(n: usize) -> Problem {
    let shader = Shader::new(wgsl!("matmul_transposed", "matmul"), &constants([n; 3]));
    Problem {
        program: program!("matmul_transposed", linalg),
        ..product([n; 3], true, &shader)
    }
}

fn constants([rows, columns, depth]: [usize; 3]) -> [(&'static str, usize); 3] {
    [("ROWS", rows), ("COLUMNS", columns), ("DEPTH", depth)]
}

/// `shader` lacks only its block shape and its last dispatch.
fn product(
    sizes @ [rows, columns, depth]: [usize; 3],
    is_transposed: bool,
    shader: &Shader,
) -> Problem {
    let [a, b, c] = [rows * depth, depth * columns, rows * columns].map(whole_numbers);
    let (b_shape, [k_stride, j_stride]) = if is_transposed {
        ([columns, depth], [1, depth])
    } else {
        ([depth, columns], [columns, 1])
    };
    let element = |i: usize, j: usize| {
        c[i * columns + j]
            + (0..depth)
                .map(|k| a[i * depth + k] * b[k * k_stride + j * j_stride])
                .sum::<f32>()
    };
    let variant = |(entry, x, y, tall, wide)| {
        let shaped = shader
            .clone()
            .with(&[("X", x), ("Y", y), ("TALL", tall), ("WIDE", wide)]);
        shaped.dispatch(
            entry,
            &[columns.div_ceil(4 * wide * x), rows.div_ceil(tall * y)],
        )
    };
    let variants = [
        ("blocks", 8, 1, 16, 4),
        ("blocks", 8, 4, 8, 2),
        ("tiles", 16, 16, 8, 2),
        ("tiles", 16, 16, 4, 1),
    ];
    Problem {
        program: program!("matmul", linalg),
        size: by(&sizes),
        arguments: vec![
            Argument::floats(&[rows, depth], &a),
            Argument::floats(&b_shape, &b),
            Argument::floats(&[rows, columns], &c),
        ],
        expected: vec![Expected::sample(2, [rows, columns], element)],
        shaders: variants.map(variant).into(),
        ..Problem::default()
    }
}
