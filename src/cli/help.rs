//! The examples at the end of each `--help`, and shell completions.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Failure, files};

pub const ALL: &str = "\
Examples:
  gangplank run saxpy.mlir                 Run @main on the best device
  gangplank run saxpy.mlir --check         Look for races and bad reads
  gangplank run saxpy.mlir --profile       Say where the time goes
  gangplank compile saxpy.mlir -o app.gpk  Compile for every kind of device, into one file
  gangplank fc -fopenacc jacobi.f90        Build a Fortran program that runs on any GPU
  gangplank bench saxpy.mlir               Time each compile stage and each kernel
  gangplank help run                       The options of a command, with more examples";

pub const RUN: &str = "\
Examples:
  gangplank run saxpy.mlir
  gangplank run saxpy.mlir --device cpu
  gangplank run app.gpk --target webgpu
  gangplank run saxpy.mlir --entry saxpy --input 2.5 --input x.npy --input y.npy --output y2.npy
  gangplank run saxpy.mlir --entry saxpy --input 2 --input 1,2,3 --input 3:10 --output -
  gangplank run scale.mlir --grid 4 --block 64 --input 256:1.5 --input 2 --output y.npy
  gangplank run scale.wgsl --grid 4 --input values=x.npy --input factor=2 --output y.npy
  gangplank run saxpy.mlir --profile --trace trace.json";

pub const COMPILE: &str = "\
Examples:
  gangplank compile saxpy.mlir -o app.gpk
  gangplank compile saxpy.mlir --target desktop --target metal --target webgpu --strip -o app.gpk
  gangplank compile saxpy.mlir --emit spv -o kernels
  gangplank compile saxpy.mlir --target metal --emit msl -o kernels
  gangplank compile saxpy.mlir --emit wgsl -o kernels";

#[cfg(unix)]
pub const FC: &str = "\
Every other flag goes to flang 22, and `gangplank fc -help` lists those.

Examples:
  gangplank fc -O2 -fopenacc jacobi.f90 -o jacobi
  gangplank fc -O2 -fopenmp --target metal -c solver.f90
  gangplank fc -O2 -fdo-concurrent-to-openmp=device --remarks heat.f90 -o heat
  make FC='gangplank fc' FFLAGS='-O2 -fopenacc'";

pub const INSPECT: &str = "\
Examples:
  gangplank inspect app.gpk
  gangplank inspect saxpy.mlir --target metal

On a card, `--machine-code` asks its driver. Without one, add `--chip navi21`.";

pub const OPT: &str = "\
Every long option also takes a single dash.

Examples:
  gangplank opt saxpy.mlir --canonicalize --cse
  gangplank opt saxpy.mlir --mlir-print-op-generic -o generic.mlir";

pub const BENCH: &str = "\
Examples:
  gangplank bench saxpy.mlir
  gangplank bench saxpy.mlir --entry saxpy --input 2.5 --input 4000000:1 --input 4000000:0 --runs 30
  gangplank bench scale.wgsl --grid 4 --input 256:1 --input 2 --json
  gangplank bench scale.wgsl --sweep n=4K..4M --grid {n/64} --input {n}:1 --input 2 --chart n.svg
  gangplank bench saxpy.mlir --target native --target webgpu
  gangplank bench saxpy.mlir --save before
  gangplank bench saxpy.mlir --baseline before
  gangplank bench matmul.mlir --tune";

pub const COMPLETIONS: &str = "\
Examples:
  gangplank completions bash > ~/.local/share/bash-completion/completions/gangplank
  gangplank completions zsh > ~/.zfunc/_gangplank
  gangplank completions fish > ~/.config/fish/completions/gangplank.fish";

pub fn completions(shell: Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "gangplank", &mut script);
    files::write(Path::new("-"), &script)
}
