//! Generates programs from seeds, and holds Vulkan, GL and `mlir-runner` against the CPU reference
//! on each.
//!
//! `GANGPLANK_PROGRAMS` sets how many, and `GANGPLANK_SEED` the first seed.

mod compare;
mod cooperative;
mod coverage;
mod dense;
mod draft;
mod engines;
mod generate;
#[path = "../support/pages.rs"]
mod pages;
mod ragged;
mod sequential;
mod tensors;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use gangplank_abi::DeviceClass;
use gangplank_frontend::Source;
use gangplank_lowering::schedule::parameters::Parameters;
use libtest_mimic::{Arguments, Trial};

use compare::compare;
use coverage::Coverage;
use engines::Gpu;
use generate::{Form, Program, generate};

const QUICK_RUN: u64 = 100;
const QUICK_NESTS: u64 = 30;
const QUICK_COOPERATIVE: u64 = 4;
const QUICK_SEQUENTIAL_NESTS: u64 = 60;
/// The checker sees the races of every such nest, so only every so many need a device.
const SEQUENTIAL_ON_DEVICE_EVERY: u64 = 5;
const QUICK_TENSORS: u64 = 60;
/// Every so many programs with tensors also run on Vulkan, where each has many kernels to compile.
const TENSORS_ON_VULKAN_EVERY: u64 = 15;
/// In every so many, each op must get a remark.
const TENSORS_REMARKED_EVERY: u64 = 4;
/// A run of this many programs must hold every op.
const LONG_RUN: u64 = 5000;
/// What LLVM prints when it crashes while translating a program.
const UPSTREAM_CRASH: &str = "translateModuleToLLVMIR";
const BATCH: usize = 50;
/// On Vulkan, the first two go to the driver as they are, and the others through naga.
const TARGETS: [&str; 7] = [
    "native",
    "vulkan1.1",
    "metal",
    "native",
    "vulkan1.1",
    "dx12",
    "webgpu",
];
/// Every so many programs also run with their arrays in pages. It shares no factor with the number
/// of targets or of classes.
const PAGED_EVERY: u64 = 15;
/// A software driver takes seconds to compile a large tile for many pages.
const NESTS_PAGED_EVERY: u64 = 31;
const CLASSES: [DeviceClass; 2] = [DeviceClass::Gpu, DeviceClass::Cpu];

fn main() {
    let setting = |name, default| {
        std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
    };
    let first = setting("GANGPLANK_SEED", 0);
    let count = setting("GANGPLANK_PROGRAMS", QUICK_RUN);
    let trial = Trial::test("generated_programs_agree", move || Ok(run(first, count)?));
    let nests = setting("GANGPLANK_PROGRAMS", QUICK_NESTS);
    let dense = Trial::test("dense_nests_agree", move || {
        Ok(run_nests(first, nests, dense::generate, &CLASSES)?)
    });
    let nests = setting("GANGPLANK_PROGRAMS", QUICK_COOPERATIVE);
    let cooperative = Trial::test("cooperative_nests_agree", move || {
        Ok(run_nests(
            first,
            nests,
            cooperative::generate,
            &[DeviceClass::Gpu],
        )?)
    });
    let nests = setting("GANGPLANK_PROGRAMS", QUICK_SEQUENTIAL_NESTS);
    let sequential = Trial::test("parallelized_nests_agree", move || {
        Ok(run_sequential(first, nests)?)
    });
    let count = setting("GANGPLANK_PROGRAMS", QUICK_TENSORS);
    let tensors = Trial::test("tensor_programs_agree", move || {
        Ok(run_tensors(first, count)?)
    });
    let nests = setting("GANGPLANK_PROGRAMS", cooperative::large::KINDS);
    let large = Trial::test("large_schedules_agree", move || {
        Ok(run_large(first, nests)?)
    });
    let nests = setting("GANGPLANK_PROGRAMS", ragged::KINDS);
    let ragged = Trial::test("guarded_tails_agree", move || Ok(run_ragged(first, nests)?));
    let trials = vec![
        trial,
        dense,
        cooperative,
        large,
        ragged,
        sequential,
        tensors,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// Each nest as it is, against what `parallelize-loops` makes of it whatever the gain.
fn run_sequential(first: u64, count: u64) -> Result<(), String> {
    let mut vulkan = Gpu::new("vulkan");
    let mut report = Report::default();
    let mut offloaded = 0;
    for seed in first..first + count {
        let program = Program {
            text: sequential::generate(seed),
            cells: Vec::new(),
        };
        let Some(wanted) = report.on_reference(seed, &program, false) else {
            continue;
        };
        let outcomes = engines::parallelized(&source(seed, &program)).and_then(|source| {
            offloaded += u64::from(source.text().contains("acc.compute_region"));
            let mut outcomes = vec![report.timed("checker", || engines::checked(&source))?];
            if seed.is_multiple_of(SEQUENTIAL_ON_DEVICE_EVERY) {
                let target = TARGETS[seed as usize % TARGETS.len()];
                let class = CLASSES[seed as usize % CLASSES.len()];
                let run = || vulkan.run_as(&source, target, class, Parameters::default());
                outcomes.push(report.timed("vulkan", run)?);
            }
            Ok(outcomes)
        });
        if !outcomes
            .as_ref()
            .is_ok_and(|all| all.iter().all(|found| *found == wanted))
        {
            let error = format!("{outcomes:?} instead of {wanted:?}");
            report.fail(seed, "--parallelize-loops=always=true", &program, &error);
        }
    }
    println!(
        "{count} programs, {offloaded} offloaded; {:.1?}",
        report.times
    );
    if !report.failed.is_empty() {
        Err(format!("these seeds failed: {:?}", report.failed))
    } else if count >= QUICK_SEQUENTIAL_NESTS && offloaded * 3 < count {
        Err("too few nests were offloaded to show anything".into())
    } else {
        Ok(())
    }
}

/// Each program without fusion and with it, against `mlir-runner` and upstream's bufferization.
fn run_tensors(first: u64, count: u64) -> Result<(), String> {
    let mut vulkan = Gpu::new("vulkan");
    let mut report = Report::default();
    for seeds in (first..first + count).collect::<Vec<_>>().chunks(BATCH) {
        let texts: Vec<String> = seeds
            .iter()
            .map(|&seed| tensors::generate(seed, true))
            .collect();
        let batch: Vec<&str> = texts.iter().map(String::as_str).collect();
        let outputs = report.timed("mlir-runner", || {
            engines::mlir_runner(&batch, engines::TO_LOOPS)
        });
        assert_eq!(outputs.len(), seeds.len(), "mlir-runner stopped early");
        for (&seed, wanted) in seeds.iter().zip(outputs) {
            let text = tensors::generate(seed, false);
            let program = Program {
                text,
                cells: Vec::new(),
            };
            let source = source(seed, &program);
            let mut runs = Vec::new();
            for (how, fuses) in [("--device cpu", false), ("fusion", true)] {
                let found = report.timed("reference", || {
                    engines::reference_with_tensors(&source, fuses)
                });
                runs.push((how.to_owned(), found));
            }
            if seed.is_multiple_of(TENSORS_ON_VULKAN_EVERY) {
                let target = TARGETS[seed as usize % TARGETS.len()];
                let class = CLASSES[seed as usize % CLASSES.len()];
                let found = report.timed("vulkan", || {
                    vulkan.run_as(&source, target, class, Parameters::default())
                });
                runs.push((format!("{target} as a {class:?}"), found));
            }
            if seed.is_multiple_of(TENSORS_REMARKED_EVERY) {
                let missed = report.timed("remarks", || engines::without_remarks(&source));
                if missed != Ok(Vec::new()) {
                    report.fail(seed, "--remarks", &program, &format!("none at {missed:?}"));
                }
            }
            for (how, found) in runs {
                if found.is_err() || found != wanted {
                    report.fail(
                        seed,
                        &how,
                        &program,
                        &format!("{found:?} instead of {wanted:?}"),
                    );
                }
            }
        }
    }
    println!("{count} programs with tensors; {:.1?}", report.times);
    if report.failed.is_empty() {
        Ok(())
    } else {
        Err(format!("these seeds failed: {:?}", report.failed))
    }
}

/// Each nest under the GPU's schedule that it was made for.
fn run_large(first: u64, count: u64) -> Result<(), String> {
    let mut vulkan = Gpu::new("vulkan");
    let mut report = Report::default();
    let mut on_units = 0;
    for seed in first..first + count {
        let nest = cooperative::large::generate(seed);
        let program = Program {
            text: nest.text,
            cells: Vec::new(),
        };
        let Some(wanted) = report.on_reference(seed, &program, false) else {
            continue;
        };
        if let Some((sign, times)) = nest.sign {
            let scheduled = vulkan.scheduled(&source(seed, &program), nest.parameters)?;
            if scheduled.text().matches(sign).count() < times {
                let error = format!("its IR has `{sign}` less than {times} times");
                report.fail(seed, "the GPU's schedule", &program, &error);
            }
        }
        let mut source = Ok(source(seed, &program));
        if nest.is_for_units {
            source = source.and_then(|source| vulkan.for_matrix_units(&source, nest.parameters));
        }
        let found = source.and_then(|source| {
            on_units += u64::from(source.text().contains("gpu.subgroup_mma_compute"));
            let run = || vulkan.run_as(&source, "native", DeviceClass::Gpu, nest.parameters);
            report.timed("vulkan", run)
        });
        if found.as_ref() != Ok(&wanted) {
            let how = format!("the GPU's schedule and {:?}", nest.parameters);
            let error = format!("{found:?} instead of {wanted:?}");
            report.fail(seed, &how, &program, &error);
        }
    }
    println!(
        "{count} nests, {on_units} for matrix units; {:.1?}",
        report.times
    );
    if !report.failed.is_empty() {
        Err(format!("these seeds failed: {:?}", report.failed))
    } else if on_units < count / cooperative::large::KINDS {
        Err("too few nests were scheduled for matrix units to show anything".into())
    } else {
        Ok(())
    }
}

/// Each nest under the GPU's schedule, for Vulkan and through naga. Its edges must take no
/// dispatch.
fn run_ragged(first: u64, count: u64) -> Result<(), String> {
    let mut vulkan = Gpu::new("vulkan");
    let mut report = Report::default();
    for seed in first..first + count {
        let nest = ragged::generate(seed);
        let program = Program {
            text: nest.text,
            cells: Vec::new(),
        };
        let Some(wanted) = report.on_reference(seed, &program, false) else {
            continue;
        };
        // WebGPU has no 64-bit integers, and so no vectors of them.
        let through_naga = &["metal", "dx12", "webgpu"][..3 - usize::from(nest.has_wide_elements)];
        let through_naga = through_naga[seed as usize % through_naga.len()];
        for target in ["native", through_naga] {
            let source = source(seed, &program);
            let earlier = vulkan.launches().len();
            let run = || vulkan.run_as(&source, target, DeviceClass::Gpu, Parameters::default());
            let found = report.timed("vulkan", run);
            let how = format!("{target} as a GPU");
            if found.as_ref() != Ok(&wanted) {
                let error = format!("{found:?} instead of {wanted:?}");
                report.fail(seed, &how, &program, &error);
                continue;
            }
            let launches = &vulkan.launches()[earlier..];
            if (launches == nest.launches) != (target == "native" || nest.owns_vectors) {
                let error = format!("{launches:?} launches, and a tail has {:?}", nest.launches);
                report.fail(seed, &how, &program, &error);
            }
        }
    }
    println!("{count} ragged nests; {:.1?}", report.times);
    if report.failed.is_empty() {
        Ok(())
    } else {
        Err(format!("these seeds failed: {:?}", report.failed))
    }
}

/// Each nest under the schedules of `classes`, with the compiler's parameters or with any of
/// tuning's.
fn run_nests(
    first: u64,
    count: u64,
    generate: fn(u64) -> String,
    classes: &[DeviceClass],
) -> Result<(), String> {
    let mut vulkan = Gpu::new("vulkan");
    let mut report = Report::default();
    for seed in first..first + count {
        let program = Program {
            text: generate(seed),
            cells: Vec::new(),
        };
        let Some(wanted) = report.on_reference(seed, &program, false) else {
            continue;
        };
        let mut rng = fastrand::Rng::with_seed(!seed);
        let mut any_of =
            |choices: &[[u32; 2]]| rng.choice(choices).copied().filter(|_| seed % 3 == 0);
        let parameters = Parameters {
            tile: any_of(Parameters::TILES),
            block: any_of(Parameters::BLOCKS),
            strip: rng
                .choice(Parameters::STRIPS)
                .copied()
                .filter(|_| seed % 6 == 0),
        };
        let target = TARGETS[seed as usize % TARGETS.len()];
        if seed.is_multiple_of(NESTS_PAGED_EVERY) {
            let class = classes[seed as usize % classes.len()];
            let source = source(seed, &program);
            let found = report.timed("pages", || vulkan.run_in_pages(&source, target, class));
            if found.as_ref() != Ok(&wanted) {
                let how = format!("{target} as a {class:?}, in pages");
                report.fail(
                    seed,
                    &how,
                    &program,
                    &format!("{found:?} instead of {wanted:?}"),
                );
            }
        }
        for &class in classes {
            let found = report.timed("vulkan", || {
                vulkan.run_as(&source(seed, &program), target, class, parameters)
            });
            if found.as_ref() != Ok(&wanted) {
                let error = found.map_or_else(
                    |error| error,
                    |found| format!("{found:?} instead of {wanted:?}"),
                );
                report.fail(
                    seed,
                    &format!("{target} as a {class:?} with {parameters:?}"),
                    &program,
                    &error,
                );
            }
        }
    }
    println!("{count} nests; {:.1?}", report.times);
    if report.failed.is_empty() {
        Ok(())
    } else {
        Err(format!("these seeds failed: {:?}", report.failed))
    }
}

fn run(first: u64, count: u64) -> Result<(), String> {
    let mut vulkan = Gpu::new("vulkan");
    let mut gl = Gpu::new("gl");
    let mut report = Report::default();
    for (number, seeds) in (first..first + count)
        .collect::<Vec<_>>()
        .chunks(BATCH)
        .enumerate()
    {
        let cases: Vec<Case> = seeds
            .iter()
            .filter_map(|&seed| report.prepare(seed))
            .collect();
        for case in &cases {
            let source = source(case.seed, &case.program);
            let target = TARGETS[case.seed as usize % TARGETS.len()];
            for class in CLASSES {
                let printed = report.timed("vulkan", || {
                    vulkan.run_as(&source, target, class, Parameters::default())
                });
                let how = format!(
                    "GANGPLANK_SCHEDULE={} --device vulkan --target {target}",
                    class.schedule()
                );
                report.judge(case, &how, &case.program, printed);
            }
            if case.seed.is_multiple_of(PAGED_EVERY) {
                let class = CLASSES[case.seed as usize % CLASSES.len()];
                let printed = report.timed("pages", || vulkan.run_in_pages(&source, target, class));
                let how = format!("{target} as a {class:?}, in pages");
                report.judge(case, &how, &case.program, printed);
            }
            let printed = report.timed("gl", || gl.run(&source, "native"));
            report.judge(case, "--device gl", &case.program, printed);
        }
        let texts: Vec<&str> = cases
            .iter()
            .map(|case| case.upstream.text.as_str())
            .collect();
        let outputs = report.timed("mlir-runner", || engines::mlir_runner(&texts, &[]));
        assert_eq!(outputs.len(), cases.len(), "mlir-runner stopped early");
        for (case, printed) in cases.iter().zip(outputs) {
            if printed
                .as_ref()
                .is_err_and(|error| error.contains(UPSTREAM_CRASH))
            {
                println!(
                    "mlir-runner crashed on seed {}, and so can't judge it",
                    case.seed
                );
                report.upstream_crashes += 1;
            } else {
                report.judge(case, "mlir-runner", &case.upstream, printed);
            }
        }
        println!(
            "{} programs, {} failed; {:.1?}",
            number * BATCH + seeds.len(),
            report.failed.len(),
            report.times
        );
    }
    println!("{}", report.coverage);
    let missing = report.coverage.missing();
    match report.failed {
        failed if !failed.is_empty() => Err(format!("these seeds failed: {failed:?}")),
        _ if report.upstream_crashes * 1000 > count => {
            Err("mlir-runner crashed on over one in 1,000".into())
        }
        _ if count >= LONG_RUN && !missing.is_empty() => {
            Err(format!("these ops were never generated: {missing:?}"))
        }
        _ => Ok(()),
    }
}

fn source(seed: u64, program: &Program) -> Source {
    Source::new(format!("seed {seed}"), program.text.clone())
}

struct Case {
    seed: u64,
    program: Program,
    upstream: Program,
    /// What the reference prints.
    wanted: Vec<u64>,
}

#[derive(Default)]
struct Report {
    failed: BTreeSet<u64>,
    upstream_crashes: u64,
    coverage: Coverage,
    times: BTreeMap<&'static str, Duration>,
}

impl Report {
    fn timed<T>(&mut self, engine: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        *self.times.entry(engine).or_default() += start.elapsed();
        result
    }

    fn prepare(&mut self, seed: u64) -> Option<Case> {
        let guards = self
            .on_reference(seed, &generate(seed, Form::Probe), false)?
            .into_iter()
            .collect();
        let program = generate(seed, Form::Offloaded(&guards));
        let wanted = self.on_reference(seed, &program, true)?;
        Some(Case {
            seed,
            program,
            upstream: generate(seed, Form::Upstream(&guards)),
            wanted,
        })
    }

    fn on_reference(&mut self, seed: u64, program: &Program, counts: bool) -> Option<Vec<u64>> {
        let source = source(seed, program);
        let printed = self
            .timed("reference", || engines::read(&source))
            .and_then(|module| {
                if counts {
                    self.coverage.add(&module);
                }
                self.timed("reference", || engines::reference(&source, module))
            });
        printed
            .map_err(|error| self.fail(seed, "--device cpu", program, &error))
            .ok()
    }

    fn judge(&mut self, case: &Case, engine: &str, program: &Program, printed: engines::Printed) {
        if let Err(error) = printed.and_then(|found| compare(&program.cells, &found, &case.wanted))
        {
            self.fail(case.seed, engine, program, &error);
        }
    }

    fn fail(&mut self, seed: u64, engine: &str, program: &Program, error: &str) {
        println!("seed {seed} failed with {engine}: {}", error.trim_end());
        if self.failed.insert(seed) {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed_{seed}.mlir"));
            std::fs::write(&path, &program.text).unwrap();
            println!(
                "{}This program is in {}. To run it again:",
                program.text,
                path.display()
            );
            println!(
                "  GANGPLANK_SEED={seed} GANGPLANK_PROGRAMS=1 cargo test --test differential\n"
            );
        }
    }
}
