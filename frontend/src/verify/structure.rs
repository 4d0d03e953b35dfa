//! The walk over the IR, which checks terminators, dominance, isolation and symbols on its way.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Rule, annotations, row};
use crate::dialects::builtin;
use crate::ir::SideTable;
use crate::ir::dominance;
use crate::{Block, Diagnostic, Ir, Loc, Op, OpKind, Region, Result, Traits, Value, ValueDef};

pub(super) struct Walker<'a> {
    ir: &'a Ir,
    root: Op,
    /// For each value that dominates the current op, the `isolation` at its definition; 0 for the
    /// others.
    visible: SideTable<Value, u16>,
    /// The values to hide again, in order of definition.
    shown: Vec<Value>,
    /// One more than the number of isolated ops around the current op.
    isolation: u16,
    /// Inner ops come before the op around them.
    pub(super) with_rules: Vec<(Op, Rule)>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(ir: &'a Ir, root: Op) -> Self {
        Self {
            ir,
            root,
            visible: SideTable::default(),
            shown: Vec::new(),
            isolation: 1,
            with_rules: Vec::new(),
        }
    }

    pub(super) fn operation(&mut self, op: Op) -> Result<()> {
        let ir = self.ir;
        let def = self.ir.kind(op).def();
        for (index, &operand) in ir.operands(op).iter().enumerate() {
            if self.visible[operand] != self.isolation {
                self.check_outside_value(op, index, operand)?;
            }
        }
        row::check(ir, op)?;
        if def.traits.contains(Traits::SYMBOL) {
            check_symbol(ir, op)?;
        }
        let isolated = u16::from(def.traits.contains(Traits::ISOLATED));
        self.isolation += isolated;
        ir.regions(op)
            .try_for_each(|region| self.region(op, region))?;
        self.isolation -= isolated;
        if def.traits.contains(Traits::SYMBOL_TABLE) {
            check_symbol_table(ir, op)?;
        }
        if ir
            .attrs(op)
            .iter()
            .any(|attr| annotations::is_annotation(attr.0))
        {
            self.with_rules.push((op, annotations::check));
        }
        self.with_rules.extend(def.rule.map(|rule| (op, rule)));
        Ok(())
    }

    /// A value that the walk has not made visible is fine only if it comes from outside the root.
    #[cold]
    fn check_outside_value(&self, op: Op, index: usize, value: Value) -> Result<()> {
        let ir = self.ir;
        let exists = ir
            .defining_block(value)
            .is_some_and(|block| ir.parent_region(block).is_some());
        let outside = exists
            && !ir.is_defined_inside(value, self.root)
            && ir.defining_op(value) != Some(self.root);
        if outside && self.isolation == 1 {
            return Ok(());
        }
        let defined_at = match ir.def(value) {
            ValueDef::Result(definer, _) => ir.loc(definer),
            ValueDef::Argument(block, _) => ir
                .block_owner(block)
                .map_or(Loc::UNKNOWN, |owner| ir.loc(owner)),
        };
        let error = match ir
            .ancestors(op)
            .find(|&outer| ir.has(outer, Traits::ISOLATED))
        {
            _ if !exists => ir.op_error(
                op,
                format_args!("operand #{index} comes from an op or block that was removed"),
            ),
            Some(outer) if outside || self.visible[value] != 0 => ir
                .op_error(op, "using value defined outside the region")
                .with_note(
                    ir.loc(outer),
                    format!("'{}' is isolated from what is around it", ir.name(outer)),
                )
                .with_help("pass the value in as an argument, or define it inside"),
            _ => Diagnostic::new(
                ir.loc(op),
                format!("operand #{index} does not dominate this use"),
            ),
        };
        Err(error.with_note(defined_at, "operand defined here"))
    }

    fn show(&mut self, values: impl Iterator<Item = Value>) {
        for value in values {
            self.visible[value] = self.isolation;
            self.shown.push(value);
        }
    }

    fn show_all_of(&mut self, block: Block) {
        let ir = self.ir;
        self.show(
            ir.arguments(block)
                .iter()
                .copied()
                .chain(ir.ops(block).flat_map(|op| ir.results(op))),
        );
    }

    fn hide_since(&mut self, mark: usize) {
        for value in self.shown.drain(mark..) {
            self.visible[value] = 0;
        }
    }

    fn region(&mut self, owner: Op, region: Region) -> Result<()> {
        let ir = self.ir;
        let mark = self.shown.len();
        let blocks = ir.blocks(region);
        blocks
            .iter()
            .try_for_each(|&block| check_terminator(ir, owner, block, blocks.len()))?;
        match *blocks {
            [] => {}
            [only] => {
                // In a graph region, the order of the ops means nothing.
                if matches!(ir.kind(owner), builtin::MODULE | builtin::UNREGISTERED) {
                    self.show_all_of(only);
                }
                self.block(only)?;
            }
            _ => self.control_flow_graph(region)?,
        }
        self.hide_since(mark);
        Ok(())
    }

    fn control_flow_graph(&mut self, region: Region) -> Result<()> {
        let blocks = self.ir.blocks(region);
        let order = dominance::preorder(self.ir, region);
        let mut marks = Vec::new();
        for &(block, depth) in &order {
            self.hide_since(marks.get(depth).copied().unwrap_or(self.shown.len()));
            marks.truncate(depth);
            marks.push(self.shown.len());
            self.block(block)?;
        }
        // Every other block dominates one that is never reached.
        if order.len() < blocks.len() {
            let reached: FxHashSet<_> = order.iter().map(|entry| entry.0).collect();
            for &block in blocks {
                self.show_all_of(block);
            }
            for &block in blocks.iter().filter(|block| !reached.contains(block)) {
                for value in self.ir.ops(block).flat_map(|op| self.ir.results(op)) {
                    self.visible[value] = 0;
                }
                self.block(block)?;
            }
        }
        Ok(())
    }

    fn block(&mut self, block: Block) -> Result<()> {
        let ir = self.ir;
        self.show(ir.arguments(block).iter().copied());
        for op in ir.ops(block) {
            if (ir.has(op, Traits::TERMINATOR) || !ir.successors(op).is_empty())
                && ir.next_op(op).is_some()
            {
                return Err(ir.op_error(op, "must be the last operation in the parent block"));
            }
            self.operation(op)?;
            self.show(ir.results(op));
        }
        Ok(())
    }
}

fn check_terminator(ir: &Ir, owner: Op, block: Block, blocks: usize) -> Result<()> {
    let last = ir.last_op(block);
    let wanted = ir.kind(owner).def().terminator;
    if blocks == 1
        && (ir.has(owner, Traits::NO_TERMINATOR) || ir.kind(owner) == builtin::UNREGISTERED)
    {
        return Ok(());
    }
    match (last.map(|last| ir.kind(last)), wanted) {
        (Some(kind), Some(wanted))
            if kind.has(Traits::TERMINATOR) && kind != wanted && blocks == 1 =>
        {
            let error = ir.op_error(
                owner,
                format_args!("expects regions to end with '{wanted:?}', found '{kind:?}'"),
            );
            Err(error.with_note(ir.loc(ir.terminator(block)), "this ends the region"))
        }
        (Some(kind), _)
            if kind.has(Traits::TERMINATOR)
                || kind == builtin::UNREGISTERED && wanted.is_none() =>
        {
            Ok(())
        }
        _ => {
            let message = if last.is_some() {
                "block with no terminator"
            } else {
                "empty block: expect at least a terminator"
            };
            let error = Diagnostic::new(
                ir.loc(last.unwrap_or(owner)),
                format!("{message}, in '{}'", ir.name(owner)),
            );
            let fitting = |kind: &OpKind| {
                kind.has(Traits::TERMINATOR) && kind.def().parents.contains(&ir.kind(owner))
            };
            Err(match wanted.or_else(|| OpKind::all().find(fitting)) {
                Some(kind) => error.with_help(format!("end the block with '{}'", kind.name())),
                None => error,
            })
        }
    }
}

fn check_symbol(ir: &Ir, op: Op) -> Result<()> {
    if ir.symbol_name(op).is_none() {
        return Err(ir.op_error(op, "requires string attribute 'sym_name'"));
    }
    if ir
        .attr(op, "sym_visibility")
        .is_some_and(|given| !matches!(given.as_str(), Some("public" | "private" | "nested")))
    {
        return Err(ir.op_error(
            op,
            "needs a visibility of \"public\", \"private\" or \"nested\"",
        ));
    }
    match ir.parent_op(op) {
        Some(parent)
            if !ir.has(parent, Traits::SYMBOL_TABLE)
                && ir.kind(parent) != builtin::UNREGISTERED =>
        {
            Err(ir.op_error(
                op,
                format_args!(
                    "is a symbol, so it belongs in a module and not in '{}'",
                    ir.name(parent)
                ),
            ))
        }
        _ => Ok(()),
    }
}

fn check_symbol_table(ir: &Ir, table: Op) -> Result<()> {
    let mut seen = FxHashMap::default();
    for (op, name) in ir
        .children(table)
        .filter_map(|op| Some((op, ir.symbol_name(op)?)))
    {
        if let Some(first) = seen.insert(name, op) {
            let error =
                Diagnostic::new(ir.loc(op), format!("redefinition of symbol named '{name}'"));
            return Err(error.with_note(ir.loc(first), "see existing symbol definition here"));
        }
    }
    Ok(())
}
