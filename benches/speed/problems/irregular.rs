//! Particles, and kernels whose addresses come from their data.

use super::{count_of, reals, whole_numbers};
use crate::speed::problem::{Argument, Expected, Problem};
use crate::speed::shader::Shader;

pub fn nbody(n: usize) -> Problem {
    let [x, y, z, mass] = [(); 4].map(|()| reals(n, 0.0, 1.0));
    let acceleration = |i: usize| {
        (0..n).fold([0.0; 3], |[ax, ay, az], j| {
            let dx = x[j] - x[i];
            let dy = y[j] - y[i];
            let dz = z[j] - z[i];
            let pull = mass[j] / (0.01 + dx * dx + dy * dy + dz * dz).powf(1.5);
            [ax + dx * pull, ay + dy * pull, az + dz * pull]
        })
    };
    let places: Vec<usize> = (0..256)
        .map(|_| fastrand::usize(..n))
        .chain([0, n - 1])
        .collect();
    let sample: Vec<[f32; 3]> = places.iter().map(|&i| acceleration(i)).collect();
    let along = |axis: usize| Expected {
        places: Some(places.clone()),
        ..Expected::array(
            4 + axis,
            sample.iter().map(|acceleration| acceleration[axis]),
        )
        .within(5e-5)
    };
    let variant = |(threads, each)| {
        Shader::new(
            wgsl!("nbody"),
            &[("BODIES", n), ("THREADS", threads), ("EACH", each)],
        )
        .dispatch("main", &[n / each / threads])
    };
    Problem {
        program: program!("nbody", linalg),
        size: count_of(n, "bodies"),
        arguments: [&x, &y, &z, &mass, &x, &y, &z]
            .map(|values| Argument::floats(&[n], values))
            .into(),
        expected: [0, 1, 2].map(along).into(),
        shaders: [(8, 64), (8, 32), (64, 2), (128, 1)].map(variant).into(),
        ..Problem::default()
    }
}

pub fn histogram(n: usize) -> Problem {
    const BINS: usize = 256;
    let mut bytes = vec![0; n];
    fastrand::fill(&mut bytes);
    let mut counts = [0.0; BINS];
    bytes
        .iter()
        .for_each(|&key| counts[usize::from(key)] += 1.0);
    let keys: Vec<u32> = bytes.into_iter().map(u32::from).collect();
    let variant = |(entry, threads, each)| {
        Shader::new(
            wgsl!("histogram"),
            &[("BINS", BINS), ("THREADS", threads), ("EACH", each)],
        )
        .dispatch(entry, &[n / 4 / threads / each])
    };
    Problem {
        program: program!("histogram"),
        size: format!("{} in {BINS} bins", count_of(n, "keys")),
        arguments: vec![Argument::integers(&keys), Argument::integers(&[0; BINS])],
        expected: vec![Expected::array(1, counts)],
        shaders: [
            ("per_thread", 8, 8192),
            ("per_workgroup", 64, 256),
            ("per_workgroup", 256, 32),
        ]
        .map(variant)
        .into(),
        ..Problem::default()
    }
}

/// In compressed rows.
struct Sparse {
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl Sparse {
    fn new<Entries: IntoIterator<Item = (usize, f32)>>(
        rows: usize,
        row: impl Fn(usize) -> Entries,
    ) -> Self {
        let mut matrix = Self {
            starts: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
        };
        for i in 0..rows {
            for (column, value) in row(i) {
                matrix.columns.push(column as u32);
                matrix.values.push(value);
            }
            matrix.starts.push(matrix.values.len() as u32);
        }
        matrix
    }

    fn times(&self, x: &[f32]) -> Vec<f32> {
        let term = |k: u32| self.values[k as usize] * x[self.columns[k as usize] as usize];
        self.starts
            .windows(2)
            .map(|row| (row[0]..row[1]).map(term).sum())
            .collect()
    }

    /// Its arrays, and then the vectors.
    fn arguments(&self, vectors: [&[f32]; 2]) -> impl Iterator<Item = Argument> {
        let floats = [&self.values, vectors[0], vectors[1]]
            .map(|values| Argument::floats(&[values.len()], values));
        [
            Argument::integers(&self.starts),
            Argument::integers(&self.columns),
        ]
        .into_iter()
        .chain(floats)
    }
}

/// Rows have up to 32 entries, at random places.
pub fn csr(n: usize) -> Problem {
    let row = |_| {
        whole_numbers(fastrand::usize(..=32))
            .into_iter()
            .map(|value| (fastrand::usize(..n), value))
    };
    let matrix = Sparse::new(n, row);
    let x = whole_numbers(n);
    let variant = |(entry, threads)| {
        Shader::new(wgsl!("csr"), &[("THREADS", threads)]).dispatch(entry, &[n / threads])
    };
    Problem {
        program: program!("csr"),
        size: format!("{} of 0 to 32", count_of(n, "rows")),
        arguments: matrix.arguments([&x, &whole_numbers(n)]).collect(),
        expected: vec![Expected::array(4, matrix.times(&x))],
        shaders: [("vectors", 64), ("scalars", 64), ("staged", 64)]
            .map(variant)
            .into(),
        ..Problem::default()
    }
}

/// The five-point Laplacian of a grid, plus a random diagonal.
pub fn cg([height, width]: [usize; 2]) -> Problem {
    const STEPS: usize = 8;
    let n = height * width;
    let row = |i: usize| {
        let before = [
            i.checked_sub(width),
            (!i.is_multiple_of(width)).then(|| i - 1),
        ];
        let after = [
            (i % width + 1 < width).then_some(i + 1),
            (i + width < n).then_some(i + width),
        ];
        let beside = |columns: [Option<usize>; 2]| {
            columns.into_iter().flatten().map(|column| (column, -1.0))
        };
        beside(before)
            .chain([(i, 4.0 + 0.1 * fastrand::f32())])
            .chain(beside(after))
    };
    let matrix = Sparse::new(n, row);
    let b = reals(n, -1.0, 1.0);
    let (x, residual) = solve(&matrix, &b, STEPS);
    let variant = |(threads, groups): (usize, usize)| {
        let constants = [
            ("THREADS", threads),
            ("GROUPS", groups),
            ("EACH", n / 4 / threads / groups),
        ];
        let shader =
            Shader::new(wgsl!("reduce", "cg"), &constants).scratch(&[n, n, n, 2 * groups, groups]);
        let entries = std::iter::once("start").chain(["multiply", "advance", "turn"].repeat(STEPS));
        entries.fold(shader, |shader, entry| shader.dispatch(entry, &[groups]))
    };
    Problem {
        program: program!("cg"),
        size: format!("{STEPS} steps, {}", count_of(n, "rows")),
        arguments: std::iter::once(Argument::Index(STEPS))
            .chain(matrix.arguments([&b, &b]))
            .collect(),
        expected: vec![
            Expected::array(4, x).within(1e-4),
            Expected::result(residual).within(1e-3),
        ],
        shaders: [(8, n >> 14), (32, n >> 13), (256, n >> 10)]
            .map(variant)
            .into(),
        ..Problem::default()
    }
}

/// Also gives the squared norm of the residual.
fn solve(matrix: &Sparse, b: &[f32], steps: usize) -> (Vec<f32>, f32) {
    let dot =
        |x: &[f32], y: &[f32]| (0..x.len()).map(|i| f64::from(x[i] * y[i])).sum::<f64>() as f32;
    let mut x = vec![0.0; b.len()];
    let mut r = b.to_vec();
    let mut p = b.to_vec();
    let mut rr = dot(b, b);
    for _ in 0..steps {
        let q = matrix.times(&p);
        let alpha = rr / dot(&p, &q);
        for i in 0..b.len() {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        let before = std::mem::replace(&mut rr, dot(&r, &r));
        (0..b.len()).for_each(|i| p[i] = r[i] + rr / before * p[i]);
    }
    (x, rr)
}
