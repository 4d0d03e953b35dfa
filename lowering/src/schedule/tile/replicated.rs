//! A loop over blocks whose body is the code of one thread, with nothing left to distribute.

use gangplank_frontend::dialects::{gangplank, scf};
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::{Attr, Builder, NewOp, Type, Value};

/// Fills the empty body of `over_blocks` with a region that each thread along `dims` runs. `body`
/// gets the thread's ids. If the host chooses how many `threads` there are, `dims` is `thread_x`.
pub(super) fn replicate(
    b: &mut Builder,
    over_blocks: scf::Parallel,
    dims: &[ParDim],
    threads: Option<Value>,
    body: impl FnOnce(&mut Builder, &[Value]),
) {
    let block = b.body(over_blocks.0);
    let mut b = b.at_end(block);
    let region = NewOp::new(gangplank::REPLICATE).operands(threads.as_slice());
    let region = b.insert(region.attr("dims", Attr::ParDims(dims.into())).regions(1));
    b.statement(scf::REDUCE, &[]);
    let (block, arguments) = b.open_region(region, 0, &vec![Type::INDEX; 2 * dims.len()]);
    let mut b = b.at_end(block);
    body(&mut b, &arguments[..dims.len()]);
    b.statement(gangplank::YIELD, &[]);
}
