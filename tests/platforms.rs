//! Gives every whole program to the compilers and backends of other platforms.
//!
//! The tests that need more than Debian's packages are ignored. `scripts/test-platforms` installs
//! what they need, and on Windows and macOS `--ignored dx12::` and `--ignored metal::` need
//! nothing.

#[path = "../benches/card"]
mod card {
    pub mod cases;
    pub mod isa;
    pub mod radv;
}
#[path = "support/expected.rs"]
mod expected;
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};
use tempfile::TempDir;

use card::cases::{CASES, Case, Figure};
use expected::{FOLDERS, is_expected};
use support::{files, gangplank, outcome, output};

type Check = fn(&Path) -> Result<(), Failed>;

const IS_LINUX: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));
/// Each stand-in's name, whether `cargo test` runs it unasked, and what it does with a program.
const STAND_INS: [(&str, bool, Check); 8] = [
    ("radv", IS_LINUX, |program| {
        compiles_without_spills("radv", program)
    }),
    ("anv", false, |program| {
        compiles_without_spills("anv", program)
    }),
    ("metal-shim", IS_LINUX, |program| {
        passes_as_msl(&emit(program, "metal", "msl")?.1)
    }),
    ("dxc", false, |program| {
        passes_as_hlsl(DXC, &emit(program, "dx12", "hlsl")?.1)
    }),
    // The first is what FXC gets from a source, and the second from a bundle.
    ("fxc", false, |program| {
        let passes = |target| passes_as_hlsl(FXC, &emit(program, target, "hlsl")?.1);
        ["dx12-i64-subgroups", "webgpu"]
            .into_iter()
            .try_for_each(passes)
    }),
    ("tint", false, |program| {
        passes_as_wgsl(&emit(program, "webgpu", "wgsl")?.1)
    }),
    ("dx12", false, |program| runs_on("dx12", program)),
    ("metal", false, |program| runs_on("metal", program)),
];
/// For each stand-in that only compiles, a file of `tests/platforms` that it must refuse, and part
/// of the reason.
const FAULTY: [(&str, &str, &str, Check); 6] = [
    ("radv", "spills.mlir", "spills", |program| {
        compiles_without_spills("radv", program)
    }),
    ("anv", "spills.mlir", "spills", |program| {
        compiles_without_spills("anv", program)
    }),
    (
        "metal-shim",
        "address_space.metal",
        "address space",
        |file| passes_as_msl(&[file.into()]),
    ),
    ("dxc", "sum_of_counter.hlsl", "'i33'", |file| {
        passes_as_hlsl(DXC, &[file.into()])
    }),
    ("fxc", "uniform_store.hlsl", "X3694", |file| {
        passes_as_hlsl(FXC, &[file.into()])
    }),
    ("tint", "doubtful_barrier.wgsl", "uniform", |file| {
        passes_as_wgsl(&[file.into()])
    }),
];
/// The kernels for which ANV may count spills, and how many.
const ANV_SPILLS: [(&str, &str, u32); 3] = [
    // These programs index private arrays with variables, and ANV counts a store to such an array
    // as a spill.
    ("acc_private_arrays.mlir", "main_kernel", 2),
    ("acc_private_arrays.mlir", "main_kernel_narrow", 2),
    ("scf_views_on_device.mlir", "main_kernel", 72),
];
/// The profiles by which `hlsl-check` chooses its compiler.
const DXC: &str = "cs_6_0";
const FXC: &str = "cs_5_1";
/// For one program, since a compiler that never ends has not taken the code.
const WINE_SECONDS: &str = "300";

fn main() {
    let mut trials = Vec::new();
    for (name, is_default, check) in STAND_INS {
        let mut own = Vec::new();
        for program in FOLDERS
            .iter()
            .flat_map(|folder| files(&root().join(folder), "mlir"))
        {
            own.push(Trial::test(
                format!("{name}::{}", program.file_stem().unwrap().display()),
                move || check(&program),
            ));
        }
        for (_, file, reason, check) in FAULTY.into_iter().filter(|faulty| faulty.0 == name) {
            own.push(Trial::test(format!("{name}::refuses::{file}"), move || {
                is_refused(file, reason, check)
            }));
        }
        trials.extend(
            own.into_iter()
                .map(|trial| trial.with_ignored_flag(!is_default)),
        );
    }
    let unfoldable = || {
        let program = root().join("tests/platforms/unfoldable.mlir");
        passes_as_wgsl(&emit(&program, "webgpu", "wgsl")?.1)
    };
    trials.push(Trial::test("tint::unfoldable", unfoldable).with_ignored_flag(true));
    trials.push(Trial::test("chromium::example", runs_in_a_browser).with_ignored_flag(true));
    for case in CASES {
        let trial = Trial::test(format!("card::{}", case.name), || holds_figures(case));
        trials.push(trial.with_ignored_flag(!IS_LINUX));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn is_refused(file: &str, reason: &str, check: Check) -> Result<(), Failed> {
    match check(&root().join("tests/platforms").join(file)) {
        Err(failure)
            if failure
                .message()
                .is_some_and(|message| message.contains(reason)) =>
        {
            Ok(())
        }
        Err(other) => Err(other),
        Ok(()) => Err("it was taken".into()),
    }
}

/// The program's kernels as `msl`, `hlsl` or `wgsl`, and the folder that they last as long as.
fn emit(program: &Path, target: &str, language: &str) -> Result<(TempDir, Vec<PathBuf>), Failed> {
    let folder = tempfile::tempdir()?;
    output(
        gangplank()
            .arg("compile")
            .arg(program)
            .args(["--target", target, "--emit", language, "-o"])
            .arg(folder.path()),
    )?;
    let kernels = files(
        folder.path(),
        if language == "msl" { "metal" } else { language },
    );
    check_count(folder.path(), kernels.len())?;
    Ok((folder, kernels))
}

/// Whether as many kernels were found as the manifest in `folder` lists.
fn check_count(folder: &Path, found: usize) -> Result<(), Failed> {
    let manifest: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("manifest.json"))?)?;
    let kernels = manifest["program"]["kernels"]
        .as_array()
        .ok_or("the manifest lists no kernels")?;
    let listed: usize = kernels
        .iter()
        .filter_map(|kernel| kernel["variants"].as_array())
        .map(Vec::len)
        .sum();
    if found == listed {
        Ok(())
    } else {
        Err(format!("{found} of {listed} kernels were found").into())
    }
}

/// For the card's own target, and so in the GPU's schedule.
fn compiles_without_spills(driver: &str, program: &Path) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(root().join("scripts/kernel-stats"));
    command
        .env("GANGPLANK", env!("CARGO_BIN_EXE_gangplank"))
        .env_remove("GANGPLANK_SCHEDULE");
    let statistics = output(
        command
            .arg(driver)
            .arg(program)
            .arg("--keep")
            .arg(folder.path()),
    )?;
    check_count(folder.path(), statistics.lines().count())?;
    // Scalar registers spill into vector ones, which costs no memory traffic.
    let column = if driver == "radv" {
        "Spilled VGPRs="
    } else {
        "Spill Count="
    };
    for line in statistics.lines() {
        let spills: u32 = line
            .split('\t')
            .find_map(|field| field.strip_prefix(column))
            .ok_or(line)?
            .parse()?;
        let known = ANV_SPILLS.iter().find(|(name, kernel, _)| {
            driver == "anv"
                && program.ends_with(name)
                && line.starts_with(&format!("./{kernel}.spv"))
        });
        if spills > known.map_or(0, |&(_, _, count)| count) {
            return Err(format!("a kernel spills: {line}").into());
        }
    }
    Ok(())
}

/// Whether the machine code of a case of `cargo bench -- card` is as good as it has been.
fn holds_figures(case: &Case) -> Result<(), Failed> {
    let compiled = case.compile();
    if compiled.statistic("Spilled VGPRs") > 0.0 {
        return Err("the kernel spills".into());
    }
    for &(figure, bound) in case.held {
        let found = case.measure(&compiled, figure);
        let holds = match figure {
            Figure::Instructions | Figure::Exponentials => found <= bound,
            _ => found >= bound,
        };
        if !holds {
            return Err(format!("{figure:?} is {found}, and was held to {bound}").into());
        }
    }
    Ok(())
}

fn passes_as_msl(kernels: &[PathBuf]) -> Result<(), Failed> {
    if !kernels.is_empty() {
        let mut clang = Command::new("clang-22");
        clang.args([
            "-x",
            "c++",
            "-std=c++14",
            "-fsyntax-only",
            "-cl-single-precision-constant",
            "-w",
            "-I",
        ]);
        output(
            clang
                .arg(root().join("scripts/platforms/metal-shim"))
                .args(kernels),
        )?;
    }
    Ok(())
}

fn passes_as_hlsl(profile: &str, kernels: &[PathBuf]) -> Result<(), Failed> {
    let checker =
        std::env::var_os("GANGPLANK_HLSL_CHECK").ok_or("scripts/test-platforms runs this test")?;
    let printed = printed_by(under_wine(checker.as_ref()).arg(profile).args(kernels))?;
    takes_all(printed, kernels)
}

fn passes_as_wgsl(kernels: &[PathBuf]) -> Result<(), Failed> {
    let dawn = std::env::var_os("GANGPLANK_DAWN").ok_or("scripts/test-platforms runs this test")?;
    let mut node = Command::new("node");
    node.arg(root().join("scripts/platforms/tint.mjs"));
    takes_all(printed_by(node.arg(dawn).args(kernels))?, kernels)
}

/// As docs/reference/spirv.md has it.
fn runs_in_a_browser() -> Result<(), Failed> {
    let site = tempfile::tempdir()?;
    for name in ["index.html", "launch.js", "expressions.js"] {
        std::fs::copy(
            root().join("examples/browser").join(name),
            site.path().join(name),
        )?;
    }
    let mut compile = gangplank();
    compile
        .arg("compile")
        .arg(root().join("examples/rust/src/kernels.mlir"));
    output(
        compile
            .args(["--emit", "wgsl", "-o"])
            .arg(site.path().join("kernels")),
    )?;
    let mut node = Command::new("node");
    node.arg(root().join("scripts/platforms/browser.mjs"));
    match printed_by(node.arg(site.path()))?.as_str() {
        "y starts with 1 3 5 7 1, and its sum is 400009\n" => Ok(()),
        other => Err(other.into()),
    }
}

/// Whether a checker has `printed` a line that accepts each kernel.
fn takes_all(printed: String, kernels: &[PathBuf]) -> Result<(), Failed> {
    let taken = printed
        .lines()
        .filter(|line| line.contains("\tok\t"))
        .count();
    if taken == kernels.len() {
        Ok(())
    } else {
        Err(printed.into())
    }
}

fn runs_on(backend: &str, program: &Path) -> Result<(), Failed> {
    let mut command =
        std::env::var_os("GANGPLANK_EXE").map_or_else(gangplank, |exe| under_wine(exe.as_ref()));
    Ok(is_expected(
        program,
        &printed_by(command.arg("run").arg(program).args(["--device", backend]))?,
    )?)
}

fn under_wine(exe: &Path) -> Command {
    let mut command = Command::new("timeout");
    command
        .args([WINE_SECONDS, "wine"])
        .arg(exe)
        .env("GANGPLANK_CACHE", "")
        .env_remove("GANGPLANK_SCHEDULE");
    command
}

/// Wine and the system's drivers may talk on standard error, so only the status counts.
fn printed_by(command: &mut Command) -> Result<String, Failed> {
    let run = outcome(command);
    match run.status {
        Some(0) => Ok(run.stdout),
        status => Err(format!(
            "{command:?} ended with {status:?}:\n{}{}",
            run.stdout, run.stderr
        )
        .into()),
    }
}
