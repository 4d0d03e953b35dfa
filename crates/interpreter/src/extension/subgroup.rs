//! The `gpu` ops among the lanes of a subgroup.

use gangplank_abi::host::Int;
use gangplank_frontend::dialects::gpu;
use gangplank_frontend::enums::ShuffleMode;
use gangplank_frontend::{Ir, Op};
use gangplank_host_compiler::Compiled;
use gangplank_host_compiler::slot::flatten;

use super::Compiler;
use super::threads::all_reduce_by_kind;
use crate::position::SUBGROUP_SIZE;
use crate::trap::{Action, Scope, Traps};

const WHOLE: Scope = Scope::Subgroup {
    size: SUBGROUP_SIZE,
    stride: 1,
};

/// The lane to read from, given a thread's own lane, the op's offset and its width.
type Source = fn(i64, i64, i64) -> i64;

pub fn occurs_in(ir: &Ir, op: Op) -> bool {
    let mut is_subgroup_op = |op| {
        matches!(
            ir.kind(op),
            gpu::SUBGROUP_REDUCE | gpu::SHUFFLE | gpu::ROTATE | gpu::SUBGROUP_BROADCAST
        )
    };
    ir.find(op, &mut is_subgroup_op).is_some()
}

pub fn subgroup(c: &mut Compiler, op: Op) -> Compiled {
    let ir = c.ir;
    match ir.kind(op) {
        gpu::SUBGROUP_REDUCE => {
            let size = ir
                .get(op, "cluster_size")
                .unwrap_or(i64::from(SUBGROUP_SIZE));
            let stride = ir.get(op, "cluster_stride").unwrap_or(1i64);
            if size < 1 || stride < 1 || size * stride > SUBGROUP_SIZE.into() {
                let cluster = format!("a cluster of size {size} and stride {stride}");
                return Err(format!(
                    "{cluster} does not fit a subgroup of {SUBGROUP_SIZE}"
                ));
            }
            let [size, stride] = [size, stride].map(|number| number as u32);
            return all_reduce_by_kind(c, op, Scope::Subgroup { size, stride });
        }
        gpu::SHUFFLE => {
            let [_, offset, width] = c.leading_operands(op).map(|slot| c.as_int(slot));
            let source: Source = match c.get(op, "mode") {
                ShuffleMode::Xor => |lane, offset, _| lane ^ offset,
                ShuffleMode::Down => |lane, offset, _| lane + offset,
                ShuffleMode::Up => |lane, offset, _| lane - offset,
                ShuffleMode::Idx => |_, offset, _| offset,
            };
            shuffle(c, op, offset, width, source);
        }
        gpu::ROTATE => {
            let [offset, width] = ["offset", "width"].map(|name| c.constant_int(c.get(op, name)));
            shuffle(c, op, offset, width, |lane, offset, width| {
                if lane < width {
                    (lane + offset) % width
                } else {
                    -1
                }
            });
        }
        gpu::SUBGROUP_BROADCAST => match c.int_operands(op, "lane")[..] {
            [lane] => {
                let width = c.constant_int(SUBGROUP_SIZE.into());
                shuffle(c, op, lane, width, |_, lane, _| lane);
            }
            _ => {
                let result = c.result(op);
                let [value] = c.leading_operands(op);
                c.assign(&[result], &[value]);
                c.collective(WHOLE, Action::Broadcast(flatten(&[result])));
            }
        },
        _ => return c.host_op(op),
    }
    Ok(())
}

/// A thread whose source is not among the first `width` lanes keeps its own value.
fn shuffle(c: &mut Compiler, op: Op, offset: Int, width: Int, source: Source) {
    let [value] = c.leading_operands(op);
    let results = c.results(op);
    let lane = c.register();
    let valid = results
        .get(1)
        .map_or_else(|| c.register(), |valid| valid.reg);
    c.compute(move |cx| {
        let own = i64::from(cx.local.position.subgroup_and_lane().1);
        let source = source(own, offset.get(cx), width.get(cx));
        let is_valid = (0..width.get(cx)).contains(&source);
        cx[lane] = if is_valid { source } else { own } as u64;
        cx[valid] = is_valid.into();
    });
    let result = results[0];
    c.assign(&[result], &[value]);
    let shuffle = Action::Shuffle {
        value,
        result,
        lane,
    };
    c.collective(WHOLE, shuffle);
}

/// Before a jump back: no lane may start the next iteration while others are at a subgroup op
/// of c one.
pub fn reconverge(c: &mut Compiler) {
    if c.program.extension.reconverges {
        c.collective(WHOLE, Action::Meet);
    }
}
