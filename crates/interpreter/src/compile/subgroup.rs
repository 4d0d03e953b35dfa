//! The `gpu` ops among the lanes of a subgroup.

use gangplank_frontend::dialects::gpu;
use gangplank_frontend::enums::ShuffleMode;
use gangplank_frontend::{Ir, Op};

use super::Compiler;
use crate::code::{Action, Scope};
use crate::context::Int;
use crate::failure::Outcome;
use crate::position::SUBGROUP_SIZE;
use crate::register::flatten;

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

impl Compiler<'_, '_> {
    pub fn subgroup(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        match ir.kind(op) {
            gpu::SUBGROUP_REDUCE => {
                let size = ir
                    .get(op, "cluster_size")
                    .unwrap_or(i64::from(SUBGROUP_SIZE));
                let stride = ir.get(op, "cluster_stride").unwrap_or(1i64);
                if size < 1 || stride < 1 || size * stride > SUBGROUP_SIZE.into() {
                    let cluster = format!("a cluster of size {size} and stride {stride}");
                    return Err(
                        format!("{cluster} does not fit a subgroup of {SUBGROUP_SIZE}").into(),
                    );
                }
                let [size, stride] = [size, stride].map(|number| number as u32);
                return self.all_reduce_by_kind(op, Scope::Subgroup { size, stride });
            }
            gpu::SHUFFLE => {
                let [_, offset, width] = self.leading_operands(op).map(|slot| self.as_int(slot));
                let source: Source = match self.get(op, "mode") {
                    ShuffleMode::Xor => |lane, offset, _| lane ^ offset,
                    ShuffleMode::Down => |lane, offset, _| lane + offset,
                    ShuffleMode::Up => |lane, offset, _| lane - offset,
                    ShuffleMode::Idx => |_, offset, _| offset,
                };
                self.shuffle(op, offset, width, source);
            }
            gpu::ROTATE => {
                let [offset, width] =
                    ["offset", "width"].map(|name| self.constant_int(self.get(op, name)));
                self.shuffle(op, offset, width, |lane, offset, width| {
                    if lane < width {
                        (lane + offset) % width
                    } else {
                        -1
                    }
                });
            }
            gpu::SUBGROUP_BROADCAST => match self.int_operands(op, "lane")[..] {
                [lane] => {
                    let width = self.constant_int(SUBGROUP_SIZE.into());
                    self.shuffle(op, lane, width, |_, lane, _| lane);
                }
                _ => {
                    let result = self.result(op);
                    let [value] = self.leading_operands(op);
                    self.assign(&[result], &[value]);
                    self.collective(WHOLE, Action::Broadcast(flatten(&[result])));
                }
            },
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    /// A thread whose source is not among the first `width` lanes keeps its own value.
    fn shuffle(&mut self, op: Op, offset: Int, width: Int, source: Source) {
        let [value] = self.leading_operands(op);
        let results = self.results(op);
        let lane = self.register();
        let valid = results
            .get(1)
            .map_or_else(|| self.register(), |valid| valid.reg);
        self.compute(move |cx| {
            let own = i64::from(cx.local.position.subgroup_and_lane().1);
            let source = source(own, offset.get(cx), width.get(cx));
            let is_valid = (0..width.get(cx)).contains(&source);
            cx[lane] = if is_valid { source } else { own } as u64;
            cx[valid] = is_valid.into();
        });
        let result = results[0];
        self.assign(&[result], &[value]);
        let shuffle = Action::Shuffle {
            value,
            result,
            lane,
        };
        self.collective(WHOLE, shuffle);
    }

    /// Before a jump back: no lane may start the next iteration while others are at a subgroup op
    /// of this one.
    pub fn reconverge(&mut self) {
        if self.reconverges {
            self.collective(WHOLE, Action::Meet);
        }
    }
}
