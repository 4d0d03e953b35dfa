//! `sample-launches`: notes on each kernel what it is launched with when arrays are very large.
//!
//! ```mlir
//! %n = memref.dim %x, %c0 : memref<?xf32>
//! %blocks = arith.ceildivsi %n, %c256 : index
//! gpu.launch_func @m::@k blocks in (%blocks, %c1, %c1) threads in (%c256, %c1, %c1) ...
//! ```
//!
//! With 2^30 elements in `%x`, that is 2^22 blocks:
//!
//! ```mlir
//! gpu.func @k(...) kernel attributes {gangplank.sample_launches = ... 4194304, 1, 1, 256, 1, 1...
//! ```
//!
//! A kernel is compiled apart from its launches, and so must expect any arguments. These samples
//! let `narrow-index` see that its 64-bit variant would never run, as is usual for a loop over the
//! elements of an array. They only decide what is worth compiling: the guard is tested all the
//! same.

use gangplank_abi::{ArgumentType, Dispatch, Expr, Input, Offload, Operand};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Ir, Op, Result};

use super::plan;
use crate::analysis::device_code::{gpu_modules, kernels, offloads};
use crate::analysis::sample_launch::{LARGE_SIZE, SampleLaunch};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "sample-launches",
    "Notes the grid and arguments that each kernel gets when arrays are very large",
    Anchor::Module,
    run,
);

/// The sizes beside a large one, and how buffers lie. Between them they take most versions of a
/// nest.
const SETTINGS: [(i64, Layout); 5] = [
    (1001, Layout::Aligned),
    (1001, Layout::Misaligned),
    (1001, Layout::Overlapping),
    (8, Layout::Aligned),
    (5, Layout::Overlapping),
];

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Aligned,
    Misaligned,
    /// They are misaligned too.
    Overlapping,
}

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let modules = gpu_modules(ir, module).into_iter();
    let all_kernels: Vec<Op> = modules.flat_map(|module| kernels(ir, module)).collect();
    let numbers = all_kernels.iter().copied().zip(0..).collect();
    let mut samples = vec![Vec::new(); all_kernels.len()];
    let mut symbols = SymbolTable::default();
    for function in offloads(ir, module) {
        let offload = plan::read(ir, function, &numbers, &mut symbols)?;
        for call in calls(&offload) {
            for dispatch in &offload.dispatches {
                // A substitute may run wherever the dispatch that it stands in for does.
                for dispatch in dispatch.with_substitute() {
                    let Some(sample) = call.launch(dispatch) else {
                        break;
                    };
                    samples[dispatch.kernel as usize].push(sample);
                }
            }
        }
    }
    for (kernel, mut samples) in all_kernels.into_iter().zip(samples) {
        samples.sort_unstable();
        samples.dedup();
        SampleLaunch::set_all(ir, kernel, &samples);
    }
    Ok(())
}

/// One imagined call of an offload. Nothing is known of its scalar arguments.
struct Call {
    large: Large,
    other_sizes: i64,
    layout: Layout,
}

/// Which sizes are large.
#[derive(Clone, Copy)]
enum Large {
    All,
    Only(Input),
}

fn calls(offload: &Offload) -> Vec<Call> {
    let mut choices = vec![Large::All];
    for (number, argument) in (0..).zip(&offload.arguments) {
        if let ArgumentType::Buffer(buffer) = argument {
            let dynamic = (0..).zip(&buffer.shape).filter(|(_, size)| size.is_none());
            choices.extend(dynamic.map(|(axis, _)| Large::Only(Input::Size(number, axis))));
        }
    }
    let every_way = |large| {
        SETTINGS.map(|(other_sizes, layout)| Call {
            large,
            other_sizes,
            layout,
        })
    };
    choices.into_iter().flat_map(every_way).collect()
}

impl Call {
    fn input(&self, input: Input) -> Option<i64> {
        let shift = i64::from(self.layout != Layout::Aligned);
        match (input, self.large) {
            (Input::Size(..), Large::Only(large)) if input != large => Some(self.other_sizes),
            (Input::Size(..), _) => Some(LARGE_SIZE),
            (Input::Offset(_), _) => Some(shift),
            (Input::Overlap(..), _) => Some((self.layout == Layout::Overlapping).into()),
            (Input::Stride(..), _) => Some(LARGE_SIZE - shift),
            _ => None,
        }
    }

    /// `None` if this call skips the dispatch.
    fn launch(&self, dispatch: &Dispatch) -> Option<SampleLaunch> {
        let value = |expr: &Expr| expr.evaluate(&|input| self.input(input));
        let grid = dispatch.grid.each_ref().map(value);
        if grid.contains(&Some(0)) {
            return None;
        }
        let argument = |operand: &Operand| match operand {
            Operand::Scalar(expr) => value(expr),
            _ => None,
        };
        Some(SampleLaunch {
            grid,
            block: dispatch.block.each_ref().map(value),
            arguments: dispatch.operands.iter().map(argument).collect(),
        })
    }
}
