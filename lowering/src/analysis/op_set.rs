//! Which kinds of op occur, so that a row of passes with nothing to do shares one walk.

use gangplank_frontend::dialects::Dialect;
use gangplank_frontend::{Ir, Op, OpKind};

use super::Analysis;

pub struct OpSet {
    /// A bit for each row of each dialect's table. The rows of a long table share bits.
    rows: [u128; Dialect::ALL.len()],
    many_blocks: bool,
}

impl Analysis for OpSet {
    fn compute(ir: &Ir, op: Op) -> Self {
        let mut op_set = Self {
            rows: [0; _],
            many_blocks: false,
        };
        let mut count = |op| {
            op_set.rows[ir.kind(op).dialect() as usize] |= bit(ir.kind(op));
            op_set.many_blocks |= ir.regions(op).any(|region| ir.blocks(region).len() > 1);
        };
        count(op);
        ir.walk(op, &mut count);
        op_set
    }
}

fn bit(kind: OpKind) -> u128 {
    1 << (kind.row() % 128)
}

impl OpSet {
    /// False only if there is no op of any of these kinds.
    pub fn has_any(&self, kinds: &[OpKind]) -> bool {
        kinds
            .iter()
            .any(|&kind| self.rows[kind.dialect() as usize] & bit(kind) != 0)
    }

    pub fn has_dialect(&self, dialect: Dialect) -> bool {
        self.rows[dialect as usize] != 0
    }

    /// Whether any region has more than one block.
    pub fn has_many_blocks(&self) -> bool {
        self.many_blocks
    }
}
