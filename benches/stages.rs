//! Each stage of compiling and running, under criterion.

use criterion::{BatchSize, Criterion, Throughput};
use gangplank::driver;
use gangplank::driver::Numerics;
use gangplank_abi::Target;
use gangplank_frontend::dialects::spirv;
use gangplank_frontend::{Module, ParseOptions, Source, parse, verify};
use gangplank_lowering::analysis::device_code::gpu_modules;
use gangplank_lowering::manager::{Pipeline, RunOptions, Trace, extract};
use gangplank_lowering::pipeline;
use gangplank_runtime::raw::Adapter;

use crate::figures::{Goal, Row, Unit};
use crate::support::timing::Clock;
use crate::support::{compilation, data, ours};

const HOST_ROUNDS: u32 = 1_000_000;

pub fn text(criterion: &mut Criterion) {
    let source = Source::new("kernels", compilation::kernels(1000));
    let module = driver::read(&source).unwrap();
    let mut group = criterion.benchmark_group("text");
    group.throughput(Throughput::Bytes(source.text().len() as u64));
    group.bench_function("parse", |bencher| {
        bencher.iter(|| parse(&source, &ParseOptions::default()).unwrap())
    });
    group.bench_function("verify", |bencher| {
        bencher.iter(|| verify(&module.ir, module.root).unwrap())
    });
}

/// Every pass on what the passes before it make of a sum, which gives work to scheduling and to the
/// kernel stages.
pub fn lowering(criterion: &mut Criterion) {
    let source = Source::new("sum", include_str!("programs/sum.mlir"));
    let mut module = driver::read(&source).unwrap();
    let root = module.root;
    each_pass(
        criterion,
        "host",
        &pipeline::host(Default::default()),
        &mut module,
        root,
    );

    let (mut module, kernel) = extract(&module.ir, gpu_modules(&module.ir, root)[0]);
    each_pass(
        criterion,
        "kernel",
        &pipeline::kernel(Numerics::default()),
        &mut module,
        kernel,
    );
    let lowered = module
        .ir
        .children(kernel)
        .find(|&op| module.ir.kind(op) == spirv::MODULE)
        .unwrap();
    criterion.bench_function("serialize", |bencher| {
        bencher.iter(|| gangplank_spirv_backend::serialize(&module.ir, lowered).unwrap())
    });
}

fn each_pass(
    criterion: &mut Criterion,
    name: &str,
    passes: &Pipeline,
    module: &mut Module,
    op: gangplank_frontend::Op,
) {
    let target = Target::preset("desktop").unwrap();
    let mut group = criterion.benchmark_group(name);
    for (number, pass) in passes.steps().enumerate() {
        let run = |module: &mut Module| {
            pass.run_on(
                &mut module.ir,
                op,
                &RunOptions::new(&target),
                &mut Trace::default(),
            )
            .unwrap()
        };
        let name = format!(
            "{number:02} {}",
            pass.to_string().split('{').next().unwrap_or_default()
        );
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(|| module.clone(), run, BatchSize::SmallInput)
        });
        run(module);
    }
}

pub fn running(criterion: &mut Criterion, adapter: &Adapter) {
    let large = data(1 << 22);
    let tiny = data(64);
    let mut group = criterion.benchmark_group("run");
    let cases = [
        ("saxpy", large.len() as u64, ours::saxpy(adapter, &large, 1)),
        ("sum", large.len() as u64, ours::sum(adapter, &large, 1)),
        ("dispatch", 1000, ours::saxpy(adapter, &tiny, 1000)),
        (
            "host ops",
            u64::from(HOST_ROUNDS) * ours::OPS_PER_HOST_ROUND,
            ours::host_loop(&tiny, HOST_ROUNDS),
        ),
    ];
    for (name, elements, mut work) in cases {
        group
            .throughput(Throughput::Elements(elements))
            .bench_function(name, |bencher| bencher.iter(&mut work));
    }
}

/// How many ops of host code the interpreter runs in a second.
pub fn host_code() -> Row {
    let time = Clock::Wall.medians(&mut [ours::host_loop(&data(64), HOST_ROUNDS)])[0];
    let rate = f64::from(HOST_ROUNDS) * ours::OPS_PER_HOST_ROUND as f64 / time.as_secs_f64();
    Row::alone("The interpreter, on host code", Unit::OpsPerSecond, rate)
        .with_goal(Goal::AtLeast(50e6))
}
