//! What a bundle costs: its size, the time to make one that has weights, and an application's
//! start-up beyond the device, its pipelines and the driver's compiler.

use std::fmt::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gangplank::runtime::raw::offload_types;
use gangplank::runtime::{Buffer, Device, Input, Program, Result};
use gangplank::{Options, Target};

use crate::figures::{Goal, Row, Unit};
use crate::support::timing::Clock;
use crate::support::{Work, compilation};

const ROUNDS: usize = 21;
const TUTORIAL: &str = include_str!("../examples/rust/src/kernels.mlir");

pub fn measure() -> Vec<Row> {
    let device = Device::open().unwrap();
    println!("\n{}, median of {ROUNDS}", device.name());
    println!(
        "{:<28}{:>10}{:>10}{:>10}{:>26}",
        "bundle", "load", "unpack", "call", "first call, with pipeline"
    );

    let small = gangplank::compile(TUTORIAL).unwrap();
    let x = device.buffer(&[1.0f32; 64]).unwrap();
    let y = device.zeroed::<f32>(64).unwrap();
    let saxpy = || vec![1.0f32.into(), (&x).into(), (&y).into()];
    let load = || device.load(&small);
    let small_time = cost(&device, "two offloads", &load, ["saxpy"; 2], &saxpy);
    assert_eq!(y.read().unwrap(), [2.0 * ROUNDS as f32; 64]);

    let every_preset = Target::PRESETS
        .into_iter()
        .fold(Options::new(), Options::target);
    let large = every_preset.strip(true).compile(&launchers(1000)).unwrap();
    let matrices: [Buffer<f32>; 3] = [(); 3].map(|()| device.zeroed(64 * 64).unwrap());
    let product = || matrices.iter().map(Input::from).collect();
    let large: Arc<[u8]> = large.into();
    let names = ["f500", "k500"];
    let load = || device.load_owned(large.clone());
    let owned_time = cost(&device, "1,000 kernels, owned", &load, names, &product);
    let load = || device.load(&large);
    let copied_time = cost(&device, "1,000 kernels, copied", &load, names, &product);

    let row = |(bundle, time): (&str, Duration)| {
        let work = format!("Loading a bundle of {bundle}, and a first call");
        Row::alone(work, Unit::Seconds, time.as_secs_f64()).with_goal(Goal::AtMost(2e-3))
    };
    let times = [
        ("two offloads", small_time),
        ("1,000 kernels with `load_owned`", owned_time),
        ("1,000 kernels with `load`", copied_time),
    ];
    let mut rows = Vec::from(times.map(row));
    let work = "The bundle of 1,000 kernels, for every preset";
    rows.push(Row::alone(work, Unit::Bytes, large.len() as f64));
    let size = Row::alone(
        "The tutorial's bundle, for every preset",
        Unit::Bytes,
        small.len() as f64,
    );
    rows.push(size.with_goal(Goal::AtMost(100e3)).with_margin(Some(0.15)));
    rows.extend(weights());
    rows
}

/// So many kernels, each with a function that launches it.
fn launchers(count: usize) -> String {
    let mut text = compilation::kernels(count);
    text.truncate(text.rfind('}').unwrap());
    let ty = "memref<64x64xf32>";
    for number in 0..count {
        writeln!(
            text,
            "func.func @f{number}(%a: {ty}, %b: {ty}, %c: {ty}) {{
               %c1 = arith.constant 1 : index
               %c8 = arith.constant 8 : index
               gpu.launch_func @m{number}::@k{number} blocks in (%c1, %c1, %c1)
                 threads in (%c8, %c8, %c1) args(%a : {ty}, %b : {ty}, %c : {ty})
               return
             }}"
        )
        .unwrap();
    }
    text + "}"
}

/// Gives the time to load, to unpack the function's offload, and to call and wait once the pipeline
/// exists.
fn cost<'a>(
    device: &Device,
    name: &str,
    load: &dyn Fn() -> Result<Program>,
    [function, offload]: [&str; 2],
    inputs: &dyn Fn() -> Vec<Input<'a>>,
) -> Duration {
    let round = |_| {
        let start = Instant::now();
        let program = load().unwrap();
        let load = start.elapsed();
        let unpack = Clock::Wall.time(|| drop(offload_types(&program, offload).unwrap()));
        let [first, later] = [(); 2].map(|()| {
            Clock::Wall.time(|| {
                program.call(function, inputs()).unwrap();
                device.wait().unwrap();
            })
        });
        [load, unpack, later, first]
    };
    let mut rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let [load, unpack, call, first] = [0, 1, 2, 3].map(|column| {
        rounds.sort_by_key(|times| times[column]);
        rounds[ROUNDS / 2][column]
    });
    println!("{name:<28}{load:>10.2?}{unpack:>10.2?}{call:>10.2?}{first:>26.2?}");
    load + unpack + call
}

/// A constant of 4M floats, in hexadecimal as MLIR prints a large one.
fn weights() -> [Row; 2] {
    const COUNT: usize = 1 << 22;
    let mut digits = String::new();
    for number in 0..COUNT {
        write!(digits, "{:08X}", (number as f32).to_bits().swap_bytes()).unwrap();
    }
    let ty = format!("memref<{COUNT}xf32>");
    let text = format!(
        "memref.global constant @w : {ty} = dense<\"0x{digits}\">
         func.func @add(%x: {ty}) {{
           %w = memref.get_global @w : {ty}
           affine.parallel (%i) = (0) to ({COUNT}) {{
             %a = affine.load %w[%i] : {ty}
             %b = affine.load %x[%i] : {ty}
             %sum = arith.addf %a, %b : f32
             affine.store %sum, %x[%i] : {ty}
           }}
           return
         }}"
    );
    let folder = tempfile::tempdir().unwrap();
    let [source, bundle, printed] =
        ["w.mlir", "w.gpk", "out.mlir"].map(|it| folder.path().join(it));
    std::fs::write(&source, text).unwrap();
    let mut ours = Command::new(env!("CARGO_BIN_EXE_gangplank"));
    ours.arg("compile").arg(&source).arg("-o").arg(&bundle);
    let mut theirs = Command::new("mlir-opt-22");
    theirs.arg(&source).arg("-o").arg(printed);
    let mut runs = [ours, theirs].map(|mut command| {
        Box::new(move || assert!(command.stdout(Stdio::null()).status().unwrap().success())) as Work
    });
    let times = Clock::Cpu.medians(&mut runs);
    let times = [times[0], times[1]].map(|time| time.as_secs_f64());
    let sizes = [bundle.metadata().unwrap().len() as f64, 4.0 * COUNT as f64];
    let time = "Bundling 4M floats, in CPU time, against `mlir-opt` printing them back";
    let size = "That bundle, against the floats' own size";
    [
        Row::new(time, Unit::Seconds, times).with_goal(Goal::AtMost(1.0)),
        Row::new(size, Unit::Bytes, sizes).with_goal(Goal::AtMost(1.1)),
    ]
}
