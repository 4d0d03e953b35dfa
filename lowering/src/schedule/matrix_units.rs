//! `use-matrix-units`: gives a product of `f16` matrices with `f32` sums to the matrix units.
//!
//! ```mlir
//! scf.parallel (%i, %j) = ...
//!   %dot = scf.for %k = %c0 to %depth step %c1 iter_args(%sum = %zero) -> (f32) {
//!     %x = memref.load %a[%i, %k] : memref<?x?xf16>
//!     %y = memref.load %b[%k, %j] : memref<?x?xf16>
//!     ...
//!     %next = arith.addf %sum, %product fastmath<reassoc> : f32
//! ```
//!
//! gets a version that is a launch of its own, in which each block has a tile of the result:
//!
//! ```mlir
//! gpu.launch ...
//!   scf.for ...                          // over strips of the depth
//!     gpu.barrier                        // now the strips of both factors are in workgroup memory
//!     %x = gpu.subgroup_mma_load_matrix ...
//!     ... = gpu.subgroup_mma_compute %x, ...
//!   gpu.subgroup_mma_store_matrix ...    // and each thread finishes a few iterations
//! ```
//!
//! The units sum in an order of their own, so the sum must be free to be reordered. Whatever code
//! gives a factor's element is run to fill the strips, and whatever follows the sum is run on its
//! result. So any subscripts will do, and any sizes.

mod emit;
mod product;

use gangplank_abi::{DeviceClass, ScalarType, Target};
use gangplank_frontend::dialects::{acc, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Ir, Mapping, Op, Position, Result, Value};

use self::emit::Tiling;
use self::product::{Product, Sum};
use super::nest::{Nest, rewrite_nests};
use super::parameters::Parameters;
use crate::analysis::device_code::find_in_offloads;
use crate::pass::PassOption;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass {
    options: &[PassOption {
        name: "reorder",
        default: "false",
        help: "Whether every sum may be reordered, as under --fast-math",
    }],
    ..Pass::new(
        "use-matrix-units",
        "Gives products of f16 matrices to the target's matrix units",
        Anchor::Module,
        run,
    )
};

/// With fewer rows or columns, most of a tile would be padding.
const LEAST_SIDE: i64 = 16;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let target = context.target;
    let tiling = |tuned| target.ask(|it| best_tiling(it, tuned));
    let Some(usual) = tiling(Parameters::default()) else {
        context.preserve_analyses();
        return Ok(());
    };
    let reorders = context.flag("reorder");
    for region in find_in_offloads(ir, module, acc::COMPUTE_REGION) {
        split_before_sums(ir, region, reorders);
    }
    rewrite_nests(ir, module, |ir, nest| {
        let is_first = ir.ops_before(nest.parallel.0).all(|op| is_pure(ir, op));
        match Product::of(ir, nest, reorders) {
            Some(product) if is_first => {
                let tuned = tiling(Parameters::of(ir, nest.region));
                let tiling = tuned.as_ref().unwrap_or(&usual);
                vec![take_over(ir, nest, &product, tiling)]
            }
            _ => vec![nest],
        }
    });
    Ok(())
}

fn best_tiling(target: &Target, tuned: Parameters) -> Option<Tiling> {
    if target.device.class != DeviceClass::Gpu {
        return None;
    }
    let shapes = target.matrix_shapes().iter();
    let shapes = shapes.filter(|it| [it.factor, it.sum] == [ScalarType::F16, ScalarType::F32]);
    let shape = shapes.max_by_key(|shape| shape.m * shape.n * shape.k)?;
    Tiling::choose(shape, target, tuned)
}

fn is_pure(ir: &Ir, op: Op) -> bool {
    ir.effects(op).is_pure()
}

/// Launches `product` before the region of `nest`, and gives the nest for the launches that are
/// left.
fn take_over(ir: &mut Ir, nest: Nest, product: &Product, tiling: &Tiling) -> Nest {
    let sizes = product.sizes(ir, nest);
    let mut host = nest.host(ir);
    let sides = [sizes.rows, sizes.columns];
    let sides: [Value; 2] = sides.map(|side| host.cmpi_int(IntPredicate::Sge, side, LEAST_SIDE));
    let is_large = host.all(sides);
    let taken = nest.only_if(ir, is_large);
    if taken.can_run(ir) {
        tiling.launch(ir, taken, product, sizes);
    }
    nest.unless(ir, is_large)
}

/// Cuts `region` so that each nest with a [`Sum`] is the first of a region, where that needs no
/// value to be passed on.
fn split_before_sums(ir: &mut Ir, region: Op, reorders: bool) {
    let steps = |ir: &Ir, region| -> Vec<Op> {
        let ops = ir.children(region).filter(|&op| ir.next_op(op).is_some());
        ops.filter(|&op| !is_pure(ir, op)).collect()
    };
    let all = steps(ir, region);
    let gives_values = |&op: &Op| ir.results(op).len() != 0;
    if gives_values(&region) || all.iter().any(gives_values) {
        return;
    }
    let is_sum = |op| ir.kind(op) == scf::FOR && Sum::of(ir, scf::For(op), reorders).is_some();
    let starts_region = |&at: &usize| ir.any_inside(all[at], is_sum);
    let cuts: Vec<usize> = (1..all.len()).filter(starts_region).collect();
    let mut done = 0;
    for cut in cuts {
        let earlier = ir.clone_op(region, &mut Mapping::default(), Position::Before(region));
        for op in steps(ir, earlier).into_iter().skip(cut - done) {
            ir.erase(op);
        }
        for &op in &all[done..cut] {
            ir.erase(op);
        }
        done = cut;
    }
}
