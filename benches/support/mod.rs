//! The work that the benchmarks time, each checked before it is timed.

pub mod allocations;
pub mod compilation;
pub mod directives;
pub mod features;
pub mod ours;
pub mod timing;

/// Does a piece of work once, and waits for it.
pub type Work<'a> = Box<dyn FnMut() + 'a>;

/// Whole numbers from 0 to 3, so that every order of summation gives the same bits.
pub fn data(len: usize) -> Vec<f32> {
    let mut state = 1u32;
    let next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 30) as f32
    };
    std::iter::repeat_with(next).take(len).collect()
}

/// What `rounds` of saxpy make of `y`, when it starts equal to `x`.
pub fn saxpy_result(x: &[f32], rounds: u32) -> Vec<f32> {
    x.iter().map(|x| x + 0.25 * rounds as f32 * x).collect()
}

pub fn sum_result(x: &[f32]) -> f32 {
    x.iter().map(|&x| f64::from(x)).sum::<f64>() as f32
}
