//! The ways to run a program. Each gives the numbers that it prints.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, Stdio};

use gangplank::driver;
use gangplank::session::{Parsed, Session, Settings};
use gangplank_abi::{DeviceClass, Target};
use gangplank_frontend::dialects::{Dialect, tensor};
use gangplank_frontend::{Module, PrintOptions, Source, Traits, print};
use gangplank_interpreter::Interpreter;
use gangplank_lowering::manager::{Pipeline, RunOptions};
use gangplank_lowering::offload::{parallelize, simplify};
use gangplank_lowering::pipeline;
use gangplank_lowering::schedule::matrix_units;
use gangplank_lowering::schedule::parameters::Parameters;
use gangplank_runtime::raw::{Adapter, Device, DeviceOptions};

use crate::generate::CALL_TO_C;
use crate::pages::in_small_pages;

pub type Printed = Result<Vec<u64>, String>;

const TO_LLVM: &str = "--lower-vector-mask --lower-vector-multi-reduction \
    --convert-vector-to-scf=full-unroll --convert-math-to-funcs --memref-expand --lower-affine \
    --convert-scf-to-cf --convert-vector-to-llvm --convert-math-to-llvm=approximate-log1p=false \
    --convert-math-to-libm \
    --convert-vector-to-llvm --convert-arith-to-llvm --convert-to-llvm \
    --reconcile-unrealized-casts";
/// Copying before every write leaves nothing to upstream's analysis of what can be done in place.
pub const TO_LOOPS: &[&str] = &[
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=copy-before-write allow-return-allocs-from-loops",
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--expand-strided-metadata",
];
/// LLVM would retype an `i16` phi beside a bitcast as `bf16`, and then change those of its values
/// that look like a NaN.
const RUNNER: &str = "-e main --entry-point-result=void --cgp-optimize-phi-types=false \
    --shared-libs /usr/lib/llvm-22/lib/libmlir_c_runner_utils.so.22.1";
/// Printed after each program of a batch.
const SEPARATOR: &str = "end";

fn numbers(text: &str) -> Printed {
    let number = |line: &str| {
        line.parse::<i64>()
            .map(|number| number as u64)
            .map_err(|_| format!("it printed `{line}`"))
    };
    text.lines().map(number).collect()
}

fn without_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it panicked".into()))
}

pub fn read(source: &Source) -> Result<Module, String> {
    without_panic(|| driver::read(source).map_err(|error| error.render(source)))
}

fn call_main(interpreter: &mut Interpreter, source: &Source) -> Printed {
    let mut output = Vec::new();
    interpreter
        .call("main", &[], &mut output)
        .map_err(|error| error.render(source))?;
    numbers(&String::from_utf8_lossy(&output))
}

pub fn reference(source: &Source, module: Module) -> Printed {
    without_panic(|| call_main(&mut Interpreter::new(module.into(), None), source))
}

/// On the reference, with any race or bad access an error.
pub fn checked(source: &Source) -> Printed {
    let mut checker = Interpreter::checking(read(source)?.into());
    let printed = call_main(&mut checker, source);
    match checker.take_findings().len() {
        0 => printed,
        count => Err(format!("`--check` has {count} findings")),
    }
}

/// The program with all its sequential loops offloaded that can be.
pub fn parallelized(source: &Source) -> Result<Source, String> {
    let pipeline = Pipeline::default().pass_with(&parallelize::PASS, &[("always", "true")])?;
    rewritten(source, read(source)?, &pipeline, &Target::vulkan_1_1())
}

fn rewritten(
    source: &Source,
    mut module: Module,
    pipeline: &Pipeline,
    target: &Target,
) -> Result<Source, String> {
    without_panic(|| {
        let outcome = pipeline.run(&mut module, &RunOptions::new(target));
        outcome.map_err(|error| error.render(source))?;
        let text = print(&module.ir, module.root, &PrintOptions::default());
        Ok(Source::new(source.name(), text))
    })
}

/// A program with tensors on the CPU reference: as that takes it, or with the fusion that a device
/// gets.
pub fn reference_with_tensors(source: &Source, fuses: bool) -> Printed {
    let mut module = read(source)?;
    without_panic(|| {
        let lowered = if fuses {
            let target = Target::vulkan_1_1();
            pipeline::directives(false).run(&mut module, &RunOptions::new(&target))
        } else {
            driver::lower_for_reference(&mut module).map(drop)
        };
        lowered.map_err(|error| error.render(source))
    })?;
    reference(source, module)
}

/// The places of the loops and the ops on tensors that `--remarks` says nothing of.
pub fn without_remarks(source: &Source) -> Result<Vec<String>, String> {
    let mut module = read(source)?;
    let ir = &module.ir;
    let is_on_tensors = |op| {
        let mut values = ir.operands(op).iter().copied().chain(ir.results(op));
        values.any(|value| ir.ty(value).is_tensor())
    };
    let works = |op| match ir.kind(op).dialect() {
        _ if ir.has(op, Traits::LOOP) => true,
        _ if ir.has(op, Traits::TERMINATOR) || ir.has(op, Traits::CONSTANT) => false,
        Dialect::Linalg => true,
        Dialect::Scf | Dialect::Func | Dialect::Bufferization => false,
        _ => is_on_tensors(op) && !matches!(ir.kind(op), tensor::EMPTY | tensor::DIM),
    };
    let is_part = |op| {
        ir.ancestors(op)
            .any(|it| works(it) && !ir.has(it, Traits::LOOP))
    };
    let ops = ir.collect(module.root, |op| works(op) && !is_part(op));
    let mut places: Vec<_> = ops.into_iter().map(|op| ir.loc(op)).collect();
    let remarks =
        without_panic(|| driver::outline(&mut module).map_err(|error| error.render(source)))?;
    places.retain(|&place| !remarks.iter().any(|remark| remark.loc == place));
    Ok(places.into_iter().map(|it| source.describe(it)).collect())
}

/// A device that stays open from one program to the next.
pub struct Gpu {
    adapter: Adapter,
    /// `None` after a run that failed.
    device: Option<Device>,
}

impl Gpu {
    pub fn new(name: &str) -> Self {
        Self {
            adapter: Adapter::select(name)
                .unwrap()
                .expect("a named adapter is found or refused"),
            device: None,
        }
    }

    /// `target` is a preset, or `native`.
    pub fn run(&mut self, source: &Source, target: &str) -> Printed {
        self.run_as(
            source,
            target,
            self.adapter.target().device.class,
            Parameters::default(),
        )
    }

    /// With buffers so small that most arrays lie in several.
    pub fn run_in_pages(&mut self, source: &Source, target: &str, class: DeviceClass) -> Printed {
        let printed = in_small_pages(|bytes| {
            let mut device = self.take_device();
            device.limit_buffers(bytes);
            self.device = Some(device);
            self.run_as(source, target, class, Parameters::default())
        });
        if let Some(device) = &mut self.device {
            device.limit_buffers(u64::MAX);
        }
        printed
    }

    /// The program with its products scheduled for matrix units. A device that has none then
    /// emulates the ops of that schedule.
    pub fn for_matrix_units(&self, source: &Source, tuned: Parameters) -> Result<Source, String> {
        let mut target = self.adapter.target();
        target.device.class = DeviceClass::Gpu;
        if target.matrix_shapes().is_empty() {
            target.grant_matrix_units();
            // Emulated matrices belong to 32 threads.
            let limits = &mut target.env.limits;
            (limits.min_subgroup_size, limits.max_subgroup_size) = (Some(32), Some(32));
        }
        let mut module = read(source)?;
        Parameters::attach(&mut module, [("nests", tuned)]);
        let pipeline = pipeline::outline()
            .pass(&simplify::PASS)
            .pass(&matrix_units::PASS);
        rewritten(source, module, &pipeline, &target)
    }

    /// How often each kernel has run on the device that is open, in order of first launch.
    pub fn launches(&self) -> Vec<u64> {
        let kernels = self.device.iter().flat_map(|it| &it.stats().kernels);
        kernels.map(|kernel| kernel.launches).collect()
    }

    /// The program once it has a GPU's schedule.
    pub fn scheduled(&self, source: &Source, tuned: Parameters) -> Result<Source, String> {
        let mut target = self.adapter.target();
        target.device.class = DeviceClass::Gpu;
        let mut module = read(source)?;
        Parameters::attach(&mut module, [("nests", tuned)]);
        let pipeline = pipeline::host(pipeline::Numerics::default());
        rewritten(source, module, &pipeline, &target)
    }

    fn take_device(&mut self) -> Device {
        self.device
            .take()
            .unwrap_or_else(|| Device::open(&self.adapter, DeviceOptions::default()).unwrap())
    }

    /// With the schedule for a device of this class, and these parameters for the first offload of
    /// `@nests`.
    pub fn run_as(
        &mut self,
        source: &Source,
        target: &str,
        class: DeviceClass,
        parameters: Parameters,
    ) -> Printed {
        let device = self.take_device();
        let settings = Settings {
            target: Some(Target::preset(target).unwrap_or_else(|| device.target().clone())),
            class: Some(class),
            ..Settings::default()
        };
        without_panic(|| {
            let mut parsed = Parsed::read(Source::new(source.name(), source.text()))
                .map_err(|error| error.to_string())?;
            Parameters::attach(&mut parsed.module, [("nests", parameters)]);
            let mut interpreter = Session::new(parsed, Some(device), settings, &mut |_| {})
                .map_err(|error| error.to_string())?
                .into_interpreter();
            let printed = call_main(&mut interpreter, source)?;
            self.device = interpreter.into_device();
            Ok(printed)
        })
    }
}

/// Runs them in one process, since it is slow to start. A batch that fails is halved, to find who
/// is to blame.
pub fn mlir_runner(programs: &[&str], first_passes: &[&str]) -> Vec<Printed> {
    let mut module = String::new();
    let mut calls = String::new();
    for (number, program) in programs.iter().enumerate() {
        module += &program
            .replace('@', &format!("@p{number}_"))
            .replace('!', &format!("!p{number}_"));
        calls += &format!(
            "func.call @p{number}_main() : () -> ()\nvector.print str \"{SEPARATOR}\\n\"\n"
        );
    }
    let module = module.replace(CALL_TO_C, "func.call @");
    let module = format!(
        "{module}func.func private @expm1(f64) -> f64\nfunc.func @main() {{\n{calls}return\n}}\n"
    );
    match pipe("mlir-opt-22", first_passes, TO_LLVM, &module)
        .and_then(|lowered| pipe("mlir-runner-22", &[], RUNNER, &lowered))
    {
        Ok(output) => output
            .split_terminator(&format!("{SEPARATOR}\n"))
            .map(numbers)
            .collect(),
        Err(error) if programs.len() == 1 => vec![Err(error)],
        Err(_) => programs
            .chunks(programs.len().div_ceil(2))
            .flat_map(|half| mlir_runner(half, first_passes))
            .collect(),
    }
}

/// Both tools read all of their input before they write.
fn pipe(tool: &str, first: &[&str], arguments: &str, input: &str) -> Result<String, String> {
    // A runner that has corrupted its heap may never end.
    let mut command = Command::new("timeout");
    command
        .args(["--signal=KILL", "120", tool])
        .args(first)
        .args(arguments.split_whitespace())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("can't run {tool}: {error}"));
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(format!("{tool}: {}", text(&output.stderr)))
    }
}
