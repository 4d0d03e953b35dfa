//! What a bundle costs an application at start-up, beyond the device, its pipelines and the
//! driver's compiler.

use std::time::{Duration, Instant};

use gangplank::runtime::{Argument, Device};

use crate::figures::{Goal, Row, Unit};
use crate::support::compilation;

const GOAL: Goal = Goal::AtMost(5e-3);
const ROUNDS: usize = 21;

/// The bundle of 1,000 kernels shows how loading grows.
pub fn measure() -> Vec<Row> {
    let device = Device::open().unwrap();
    println!("\n{}, median of {ROUNDS}", device.name());
    println!(
        "{:<28}{:>10}{:>10}{:>10}{:>28}",
        "bundle", "KiB", "load", "launch", "first launch, with pipeline"
    );

    let example = include_str!("../examples/rust/src/kernels.mlir");
    let (x, y) = (
        device.buffer(&[1.0f32; 64]).unwrap(),
        device.zeroed::<f32>(64).unwrap(),
    );
    let small = cost(
        &device,
        "saxpy and sum, every preset",
        example,
        "saxpy",
        &[1.0f32.into(), (&x).into(), (&y).into()],
    );
    assert_eq!(y.read().unwrap(), [2.0 * ROUNDS as f32; 64]);

    let matrices = [(); 3].map(|()| device.zeroed::<f32>(64 * 64).unwrap());
    let sizes = [1usize, 1, 1, 8, 8, 1].map(Argument::from);
    let arguments: Vec<_> = sizes
        .into_iter()
        .chain(matrices.iter().map(Argument::from))
        .collect();
    let large = cost(
        &device,
        "1,000 kernels, one target",
        &compilation::kernels(1000),
        "k0",
        &arguments,
    );

    let row = |(bundle, time): (&str, Duration)| {
        let work = format!("Loading a bundle of {bundle}, and launching one");
        Row::alone(work, Unit::Seconds, time.as_secs_f64()).with_goal(GOAL)
    };
    [("two offloads", small), ("1,000 kernels", large)]
        .map(row)
        .into()
}

/// Gives the time to load, and to launch and wait once the pipeline exists.
fn cost(
    device: &Device,
    name: &str,
    text: &str,
    offload: &str,
    arguments: &[Argument],
) -> Duration {
    let bundle = gangplank::compile(text).unwrap();
    let round = |_| {
        let start = Instant::now();
        let program = device.load(&bundle).unwrap();
        let load = start.elapsed();
        let [first, later] = [(); 2].map(|()| {
            let start = Instant::now();
            program
                .launch(offload, arguments)
                .and_then(|_| device.wait())
                .unwrap();
            start.elapsed()
        });
        [load, later, first]
    };
    let mut rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let [load, launch, first] = [0, 1, 2].map(|column| {
        rounds.sort_by_key(|times| times[column]);
        rounds[ROUNDS / 2][column]
    });
    println!(
        "{name:<28}{:>10}{load:>10.2?}{launch:>10.2?}{first:>28.2?}",
        bundle.len() >> 10
    );
    load + launch
}
