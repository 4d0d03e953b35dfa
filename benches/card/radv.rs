//! Has RADV, which needs no card, compile the kernel that does the bulk of a launch.

use std::path::Path;
use std::process::Command;

use gangplank_abi::{Expr, Input, Operand, Program};

use super::isa::Code;

/// What the driver has made of one dispatch.
pub struct Compiled {
    pub code: Code,
    pub blocks: f64,
    /// In each block.
    pub threads: f64,
    statistics: String,
    assembly: String,
}

impl Compiled {
    pub fn of_module(path: &Path, entry: &str, grid: [i64; 3], block: [i64; 3]) -> Self {
        let sizes = block.map(|size| size.to_string()).join(",");
        let mut command = under_radv();
        command.args([
            "pipeline-stats",
            "--isa",
            "--entry",
            entry,
            "--block",
            &sizes,
        ]);
        let statistics = output(command.arg(path));
        let assembly = std::fs::read_to_string(path.with_added_extension("isa")).unwrap();
        Self {
            code: Code::read(&assembly),
            blocks: grid.iter().product::<i64>() as f64,
            threads: block.iter().product::<i64>() as f64,
            statistics,
            assembly,
        }
    }

    /// The first dispatch of the program's last offload that runs for these `arguments`. Each is
    /// the shape of a row-major array, or a scalar by itself.
    pub fn of_program(path: &Path, options: &[&str], arguments: &[&[i64]]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = under_radv();
        command
            .args([env!("CARGO_BIN_EXE_gangplank"), "compile"])
            .arg(path);
        command
            .args(["--target", "native", "--emit", "spv"])
            .args(options);
        output(command.arg("-o").arg(folder.path()));
        let manifest = std::fs::read(folder.path().join("manifest.json")).unwrap();
        let mut manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
        let program: Program = serde_json::from_value(manifest["program"].take()).unwrap();

        let arguments: Vec<Vec<i64>> = arguments.iter().map(|shape| shape.to_vec()).collect();
        let on_host = |expr: &Expr| evaluate(expr, &arguments, [[0; 3]; 2]);
        let dispatches = &program.offloads.last().unwrap().dispatches;
        let mut launched = dispatches
            .iter()
            .filter(|it| it.grid.iter().all(|it| on_host(it) > 0));
        let dispatch = launched.next().expect("something is launched");
        let sizes @ [grid, block] =
            [&dispatch.grid, &dispatch.block].map(|it| it.each_ref().map(on_host));
        let shape = |operand: &Operand| match operand {
            Operand::Scalar(expr) => vec![on_host(expr)],
            Operand::Buffer(argument) => arguments[*argument as usize].clone(),
            Operand::Scratch(_) => vec![1 << 20],
        };
        let operands: Vec<_> = dispatch.operands.iter().map(shape).collect();
        let holds = |guard: &Expr| evaluate(guard, &operands, sizes) != 0;
        let mut variants = program.kernels[dispatch.kernel as usize].variants.iter();
        let variant = variants
            .find(|it| it.guard.as_ref().is_none_or(holds))
            .unwrap();
        let module = folder.path().join(format!("{}.spv", variant.name));
        Self::of_module(&module, "main", grid, block)
    }

    /// The driver's figures, and then its machine code.
    #[allow(dead_code, reason = "the tests, which share this file, only count")]
    pub fn listing(&self) -> String {
        format!("{}\n{}", self.statistics.trim(), self.assembly)
    }

    /// One of the driver's figures, such as `VGPRs`.
    pub fn statistic(&self, name: &str) -> f64 {
        let mut fields = self
            .statistics
            .trim()
            .split('\t')
            .filter_map(|it| it.split_once('='));
        let (_, value) = fields.find(|field| field.0 == name).expect(name);
        value.parse().unwrap()
    }
}

fn evaluate(expr: &Expr, arguments: &[Vec<i64>], [grid, block]: [[i64; 3]; 2]) -> i64 {
    let shape = |argument: u32| arguments.get(argument as usize);
    let value = expr.evaluate(&|input| {
        Some(match input {
            Input::Argument(argument) => shape(argument)?[0],
            Input::Size(argument, at) | Input::EndValid(argument, at) => {
                shape(argument)?[at as usize]
            }
            Input::Stride(argument, at) => shape(argument)?[at as usize + 1..].iter().product(),
            Input::Overlap(one, other) => i64::from(one == other),
            Input::Grid(axis) => grid[axis as usize],
            Input::Block(axis) => block[axis as usize],
            _ => 0,
        })
    });
    value.expect("the case gives every argument of its offload")
}

fn under_radv() -> Command {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/kernel-stats"));
    command
        .args(["radv", "--run"])
        .env_remove("GANGPLANK_SCHEDULE");
    command
        .env("RADV_FORCE_FAMILY", "navi21")
        .env("GANGPLANK_CACHE", "");
    command
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    String::from_utf8(output.stdout).unwrap()
}
