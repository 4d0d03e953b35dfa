//! Telling when two schedules have made the same `gpu.module`, so that it is lowered only once.

use std::hash::{DefaultHasher, Hash, Hasher};

use gangplank_frontend::ir::SideTable;
use gangplank_frontend::{Block, Ir, Op, Value};

/// A hash of all that is in a `gpu.module`, its name and locations too.
#[derive(PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(ir: &Ir, gpu_module: Op) -> Self {
        let mut hasher = DefaultHasher::new();
        // Values and blocks count by the order in which they are met, since their ids differ.
        let mut values = SideTable::<Value, Option<u32>>::default();
        let mut blocks = SideTable::<Block, Option<u32>>::default();
        let mut met = 0;
        let mut number = |slot: &mut Option<u32>| {
            *slot.get_or_insert_with(|| {
                met += 1;
                met
            })
        };
        let mut visit = |op| {
            (ir.kind(op), ir.loc(op).0, ir.attrs(op)).hash(&mut hasher);
            // What follows the module itself differs from one schedule to the next.
            let ends_block = op == gpu_module || ir.next_op(op).is_none();
            (ir.operands(op).len() as u32, ends_block).hash(&mut hasher);
            for &operand in ir.operands(op) {
                number(&mut values[operand]).hash(&mut hasher);
            }
            let inner = ir.regions(op).flat_map(|region| ir.blocks(region));
            let arguments = inner.clone().flat_map(|&block| ir.arguments(block));
            for value in arguments.copied().chain(ir.results(op)) {
                (number(&mut values[value]), ir.ty(value)).hash(&mut hasher);
            }
            for &block in inner.chain(ir.successors(op)) {
                number(&mut blocks[block]).hash(&mut hasher);
            }
        };
        visit(gpu_module);
        ir.walk(gpu_module, &mut visit);
        Self(hasher.finish())
    }
}
