//! Runs every `NAME.mlir` of [`FOLDERS`] on every device and target and from a bundle, against
//! `NAME.expected`, and every file of `tests/invalid` against the line that `lines.tsv` gives.

#[path = "support/expected.rs"]
mod expected;
#[path = "support/strip.rs"]
mod strip;
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use libtest_mimic::{Arguments, Trial};

use expected::{FOLDERS, is_expected};
use strip::strip;
use support::{files, gangplank, outcome, output};

/// Each target, and the Vulkan version whose rules its modules must follow.
const TARGETS: [(&str, &str); 6] = [
    ("native", "vulkan1.2"),
    ("desktop", "vulkan1.2"),
    ("vulkan1.1", "vulkan1.1"),
    ("metal", "vulkan1.1"),
    ("dx12", "vulkan1.1"),
    ("webgpu", "vulkan1.1"),
];
/// The cases that the even and the odd programs run only under `--include-ignored`, which keeps the
/// suite short. A program is still validated or run for each target.
const IN_TURNS: [[&str; 4]; 2] = [
    [
        "vulkan::vulkan1.1",
        "vulkan::webgpu",
        "spirv-val::dx12",
        "spirv-val::metal",
    ],
    [
        "vulkan::dx12",
        "spirv-val::vulkan1.1",
        "spirv-val::webgpu",
        "spirv-val::desktop",
    ],
];
/// It loops for longer than software drivers allow, so it may end in the error that says so.
const LOOPS_PAST_THE_CAP: &str = "edge_long_loop";
/// Its million elements take a debug build long, and `benches/suite` has the same loop.
const TOO_LARGE_TO_CHECK: &str = "examples/saxpy.mlir";
/// These do on purpose what `--check` warns of: they show what the host keeps, and what 32 bits of
/// `index` give.
const WARNINGS: [(&str, &[&str]); 2] = [
    (
        "warning: stale read",
        &[
            "acc_copyin_if",
            "acc_data_counts",
            "acc_data_implicit",
            "acc_data_sections",
            "acc_enter_exit_update",
            "acc_rarer_clauses",
            "omp_data_addresses",
            "omp_data_counts",
            "omp_map_sections",
        ],
    ),
    ("warning: `index` overflow", &["scf_index_32_bits"]),
];
/// Where atomics hand out places, this note comes only if the device happens to take another order
/// than the reference.
const ORDER_NOTE: &str = "note: its results may depend on the order of atomics";

type Check = Box<dyn Fn(&Path) -> Result<(), String> + Send>;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut trials = vec![Trial::test("validation_layer_is_loaded", || {
        Ok(validation_layer_is_loaded()?)
    })];
    let programs = FOLDERS
        .iter()
        .flat_map(|folder| files(&root.join(folder), "mlir"));
    for (number, program) in programs.enumerate() {
        let mut add = |case: String, check: Check| {
            let is_ignored = IN_TURNS[number % 2].contains(&case.as_str());
            let name = format!("{}::{case}", stem(&program));
            let program = program.clone();
            let trial = Trial::test(name, move || Ok(check(&program)?));
            trials.push(trial.with_ignored_flag(is_ignored));
        };
        for device in ["cpu", "gl"] {
            add(
                device.into(),
                Box::new(move |program| runs(program, &["--device", device])),
            );
        }
        add("bundle".into(), Box::new(runs_from_a_bundle));
        // A card's kernels: as Vulkan gets them, and as Metal does.
        for target in ["native", "metal"] {
            add(
                format!("vulkan::{target}::gpu-schedule"),
                Box::new(move |program| runs_as_on_a_card(program, target)),
            );
        }
        if !program.ends_with(TOO_LARGE_TO_CHECK) {
            add("check".into(), Box::new(passes_check));
        }
        for (target, environment) in TARGETS {
            add(
                format!("spirv-val::{target}"),
                Box::new(move |program| validates(program, target, environment)),
            );
            // On the drivers that run these tests, `desktop` is the same code as `native`.
            if target != "desktop" {
                add(
                    format!("vulkan::{target}"),
                    Box::new(move |program| {
                        runs(program, &["--device", "vulkan", "--target", target])
                    }),
                );
            }
        }
    }
    for row in std::fs::read_to_string(root.join("tests/invalid/lines.tsv"))
        .unwrap()
        .lines()
    {
        let (name, lines) = row
            .split_once('\t')
            .map(|(name, lines)| (name.to_owned(), lines.to_owned()))
            .unwrap();
        trials.push(Trial::test(format!("invalid::{name}"), move || {
            Ok(is_refused(&name, &lines)?)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn stem(program: &Path) -> String {
    program.file_stem().unwrap().to_string_lossy().into()
}

/// The loader skips a layer that it can't find, and every run would then be silent for no reason.
fn validation_layer_is_loaded() -> Result<(), String> {
    let run = outcome(
        gangplank()
            .args(["run", "examples/saxpy.mlir", "--device", "vulkan"])
            .env("VK_LOADER_DEBUG", "layer"),
    );
    let is_inserted = |line: &str| {
        line.contains("Inserted device layer") && line.contains("VK_LAYER_KHRONOS_validation")
    };
    if run.stderr.lines().any(is_inserted) {
        Ok(())
    } else {
        Err(run.stderr)
    }
}

fn runs(program: &Path, options: &[&str]) -> Result<(), String> {
    prints_expected(program, gangplank().arg("run").arg(program).args(options))
}

fn runs_as_on_a_card(program: &Path, target: &str) -> Result<(), String> {
    runs_under(
        "gpu",
        program,
        gangplank()
            .arg("run")
            .arg(program)
            .args(["--device", "vulkan", "--target", target]),
    )
}

/// Also checks, by the statistics, that the kernels were those of `schedule`.
fn runs_under(schedule: &str, program: &Path, command: &mut Command) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let file = folder.path().join("stats.json");
    prints_expected(
        program,
        command
            .env("GANGPLANK_SCHEDULE", schedule)
            .arg("--stats")
            .arg(&file),
    )?;
    if stem(program) == LOOPS_PAST_THE_CAP && !file.exists() {
        return Ok(());
    }
    let stats = std::fs::read_to_string(file).map_err(|error| error.to_string())?;
    let ran = serde_json::from_str::<serde_json::Value>(&stats)
        .map_err(|error| error.to_string())?["schedule"]
        .take();
    if ran == schedule {
        Ok(())
    } else {
        Err(format!("it ran under the schedule {ran}"))
    }
}

/// Vulkan takes the first of the two targets, and GL the second. On Vulkan the bundle is stripped,
/// so its host code runs, from the command and from C.
fn runs_from_a_bundle(program: &Path) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let bundle = folder.path().join("program.gpk");
    output(
        gangplank()
            .arg("compile")
            .arg(program)
            .args(["--target=desktop", "--target=webgpu", "-o"])
            .arg(&bundle),
    )?;
    let run = |bundle: &Path, device| {
        let mut command = gangplank();
        command.arg("run").arg(bundle).args(["--device", device]);
        command
    };
    prints_expected(program, &mut run(&bundle, "cpu"))?;
    prints_expected(program, &mut run(&bundle, "gl"))?;

    let stripped = folder.path().join("stripped.gpk");
    let whole = std::fs::read(&bundle).map_err(|error| error.to_string())?;
    std::fs::write(&stripped, strip(&whole)).map_err(|error| error.to_string())?;
    runs_under("gpu", program, &mut run(&stripped, "vulkan"))?;
    let mut through_c = Command::new(c_runner()?);
    through_c.envs(
        gangplank()
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    // Mesa's layer for choosing a device complains where there is no display.
    through_c.env("NODEVICE_SELECT", "1");
    prints_expected(
        program,
        through_c.env("GANGPLANK_DEVICE", "vulkan").arg(stripped),
    )
}

/// `examples/c/run.c`, which calls `@main` through the C library. It is built once.
fn c_runner() -> Result<PathBuf, String> {
    static RUNNER: OnceLock<Result<PathBuf, String>> = OnceLock::new();
    let build = || {
        let runner = Path::new(env!("CARGO_TARGET_TMPDIR")).join("run-bundle");
        // Cargo builds the library beside this test. It is loaded by the name that it is installed
        // under.
        let built = std::env::current_exe()
            .unwrap()
            .with_file_name("libgangplank_c.so");
        let installed = runner.with_file_name("libgangplank.so.1");
        std::fs::copy(built, &installed).map_err(|error| error.to_string())?;
        let mut cc = Command::new("cc");
        cc.current_dir(env!("CARGO_MANIFEST_DIR"));
        cc.args([
            "-Icrates/capi/include",
            "examples/c/run.c",
            "-Wl,-rpath,$ORIGIN",
            "-o",
        ]);
        output(cc.args([&runner, &installed])).map(|_| runner)
    };
    RUNNER.get_or_init(build).clone()
}

fn prints_expected(program: &Path, command: &mut Command) -> Result<(), String> {
    let printed = match output(command) {
        Err(error)
            if stem(program) == LOOPS_PAST_THE_CAP
                && error.contains("Some(1)")
                && error.contains("llvmpipe") =>
        {
            return Ok(());
        }
        other => other?,
    };
    is_expected(program, &printed)
}

/// `--check` finds nothing wrong, on the reference or between that and a device.
fn passes_check(program: &Path) -> Result<(), String> {
    let name = stem(program);
    let device = if name == LOOPS_PAST_THE_CAP {
        "cpu"
    } else {
        "vulkan"
    };
    let run = outcome(
        gangplank()
            .arg("run")
            .arg(program)
            .args(["--check", "--device", device]),
    );
    let lines = |start: &'static str| {
        run.stderr
            .lines()
            .filter(move |line| line.starts_with(start))
    };
    let warns_as_listed = match WARNINGS
        .iter()
        .find(|(_, programs)| programs.contains(&name.as_str()))
    {
        Some((warning, _)) => {
            lines("warning").count() > 0 && lines("warning").all(|line| line.starts_with(warning))
        }
        None => {
            lines("warning").count() == 0
                && (run.stderr.is_empty() || lines(ORDER_NOTE).count() > 0)
        }
    };
    let is_clean = warns_as_listed && lines("note: launch").count() == lines(ORDER_NOTE).count();
    if run.status != Some(0) || !is_clean {
        return Err(format!("it ended with {:?}:\n{}", run.status, run.stderr));
    }
    is_expected(program, &run.stdout)
}

fn validates(program: &Path, target: &str, environment: &str) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    output(
        gangplank()
            .arg("compile")
            .arg(program)
            .args(["--emit", "spv", "--target", target, "-o"])
            .arg(folder.path()),
    )?;
    let manifest = std::fs::read_to_string(folder.path().join("manifest.json"))
        .map_err(|error| error.to_string())?;
    let manifest: serde_json::Value =
        serde_json::from_str(&manifest).map_err(|error| error.to_string())?;
    let kernels = manifest["program"]["kernels"]
        .as_array()
        .ok_or("the manifest lists no kernels")?;
    let variants: usize = kernels
        .iter()
        .filter_map(|kernel| kernel["variants"].as_array())
        .map(Vec::len)
        .sum();
    let modules = files(folder.path(), "spv");
    if modules.len() != variants {
        return Err(format!(
            "{} files were written for {variants} variants",
            modules.len()
        ));
    }
    modules.iter().try_for_each(|module| {
        output(
            Command::new("spirv-val")
                .args(["--target-env", environment])
                .arg(module),
        )
        .map(drop)
    })
}

fn is_refused(name: &str, lines: &str) -> Result<(), String> {
    let path = format!("tests/invalid/{name}.mlir");
    let run = outcome(gangplank().args(["run", &path, "--device", "cpu"]));
    let first_location = run
        .stderr
        .split_once(&format!("{path}:"))
        .and_then(|(_, rest)| rest.split(':').next());
    match run.status == Some(1)
        && run.stdout.is_empty()
        && lines.split(',').any(|line| Some(line) == first_location)
    {
        true => Ok(()),
        false => Err(format!(
            "wanted status 1 and line {lines}, but got {:?}:\n{}{}",
            run.status, run.stdout, run.stderr
        )),
    }
}
