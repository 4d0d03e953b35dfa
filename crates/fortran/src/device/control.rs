//! Regions, branches and loops.

use gangplank_abi::entry;
use gangplank_frontend::dialects::{acc, arith, cf, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::dominance::{Cfg, dominator_tree};
use gangplank_frontend::{
    Attr, Block, Ir, NewOp, Op, OpKind, Position, Region, Result, Type, Value, Values,
};
use gangplank_lowering::analysis::graph::reverse_postorder;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Translator;
use super::emit::Part;
use super::value::Meaning;
use crate::{fir, launcher};

type Blocks = FxHashMap<Block, Block>;

impl Translator<'_> {
    /// Does `work` at the end of `block`.
    pub(super) fn inside<T>(
        &mut self,
        block: Block,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let position = std::mem::replace(&mut self.e.position, Position::End(block));
        let loc = self.e.loc;
        let outcome = work(self);
        self.e.position = position;
        self.e.loc = loc;
        outcome
    }

    /// Translates all but the terminator, which it gives.
    fn up_to_terminator(&mut self, block: Block) -> Result<Op> {
        let ir = self.fir();
        let end = ir.terminator(block);
        for op in ir.ops(block).filter(|&op| op != end) {
            self.op(op)?;
        }
        Ok(end)
    }

    /// Translates all but the terminator, and gives the meanings of its operands.
    pub(super) fn straight_line(&mut self, block: Block) -> Result<Vec<Meaning>> {
        let end = self.up_to_terminator(block)?;
        self.fir()
            .operands(end)
            .iter()
            .map(|&operand| self.meaning(operand))
            .collect()
    }

    /// Translates `from` into region `number` of the op `new`, which has no arguments.
    pub(super) fn fill_region(
        &mut self,
        new: Op,
        number: usize,
        from: Region,
        exit: OpKind,
        types: &[Type],
    ) -> Result<()> {
        let (entry, _) = self.e.b().open_region(new, number, &[]);
        self.blocks(from, entry, exit, types)
    }

    /// Fills `entry`, and any more blocks that its region needs, from `from`, whose arguments have
    /// their meanings. A block that leaves the region ends in an `exit` op, which gives `types`.
    pub(super) fn blocks(
        &mut self,
        from: Region,
        entry: Block,
        exit: OpKind,
        types: &[Type],
    ) -> Result<()> {
        let ir = self.fir();
        let region = self.e.ir.parent_region(entry).expect("it is in one");
        let cfg = Cfg::new(ir, from);
        let order = definitions_first(&cfg);
        let mut blocks = Blocks::from_iter([(order[0], entry)]);
        for &block in &order[1..] {
            let types = self.data_types(ir.arguments(block))?;
            let copy = self.e.ir.add_block(region, &types);
            let arguments = Values::from(self.e.ir.arguments(copy));
            self.bind_data(ir.arguments(block), &arguments)?;
            blocks.insert(block, copy);
        }
        let cells = &mut self.cells;
        for (parent, children) in dominator_tree(&cfg.successors).into_iter().enumerate() {
            let copy = |number: usize| blocks[&cfg.blocks[number]];
            cells.dominators.extend(
                children
                    .into_iter()
                    .map(|child| (copy(child), copy(parent))),
            );
        }
        let goes_back = |(at, &block): (usize, &Block)| {
            let mut successors = ir.successors(ir.terminator(block)).iter();
            successors.any(|to| order.get_index_of(to) <= Some(at))
        };
        if order.iter().enumerate().any(goes_back) {
            cells.cyclic.insert(region);
        }
        for block in order {
            self.inside(blocks[&block], |this| {
                let end = this.up_to_terminator(block)?;
                this.locate_op(end);
                this.terminator(end, &blocks, exit, types)
            })?;
        }
        Ok(())
    }

    fn terminator(&mut self, op: Op, blocks: &Blocks, exit: OpKind, types: &[Type]) -> Result<()> {
        let ir = self.fir();
        let successors: Vec<Block> = ir.successors(op).iter().map(|it| blocks[it]).collect();
        match (ir.kind(op), &successors[..]) {
            (cf::BR, &[to]) => {
                let passed = self.all_data(ir.operands(op))?;
                self.jump(to, &passed);
            }
            (cf::COND_BR, &[then, otherwise]) => {
                let condition = self.number(ir.named_operand(op, "condition"))?;
                let if_true = self.all_data(ir.successor_operands(op, 0))?;
                let if_false = self.all_data(ir.successor_operands(op, 1))?;
                self.branch(condition, [then, otherwise], [&if_true, &if_false]);
            }
            (fir::SELECT_CASE | fir::SELECT, _)
                if ir.operand_group(op, "targetArgs").is_empty() =>
            {
                self.select_case(op, &successors)?
            }
            (kind, []) => {
                let given = match kind {
                    fir::UNREACHABLE => types.iter().map(|&ty| self.e.zero(ty)).collect(),
                    _ => self.all_data(ir.operands(op))?,
                };
                self.e.b().statement(exit, &given);
            }
            _ => return Err(self.unsupported_op(op)),
        }
        Ok(())
    }

    fn jump(&mut self, to: Block, passed: &[Value]) {
        let jump = NewOp::new(cf::BR).operands(passed).successors(&[to]);
        self.e.b().insert(jump);
    }

    fn branch(&mut self, condition: Value, to: [Block; 2], passed: [&[Value]; 2]) {
        let groups = [
            ("condition", &[condition][..]),
            ("trueDestOperands", passed[0]),
            ("falseDestOperands", passed[1]),
        ];
        let branch = NewOp::new(cf::COND_BR).groups(&groups).successors(&to);
        self.e.b().insert(branch);
    }

    /// `select case`, and the computed `go to`.
    fn select_case(&mut self, op: Op, successors: &[Block]) -> Result<()> {
        use IntPredicate::{Eq, Sge, Sle};
        let ir = self.fir();
        let selector = self.number(ir.named_operand(op, "selector"))?;
        let mut limits = ir.operand_group(op, "compareArgs").iter();
        let block = self.e.block();
        let region = self.e.ir.parent_region(block).expect("it is in one");
        let tags = fir::list(ir, op, "case_tags");
        for (tag, &successor) in tags.iter().zip(successors) {
            let tests: &[IntPredicate] = match tag {
                Attr::Unit => {
                    self.jump(successor, &[]);
                    return Ok(());
                }
                Attr::Opaque(tag) if &**tag == "#fir.interval" => &[Sge, Sle],
                Attr::Opaque(tag) if &**tag == "#fir.lower" => &[Sge],
                Attr::Opaque(tag) if &**tag == "#fir.upper" => &[Sle],
                _ => &[Eq],
            };
            let mut holds = self.e.int(1, Type::I1);
            for &test in tests {
                let limit = match tag.as_int() {
                    Some(label) => self.e.int(label, self.e.ir.ty(selector)),
                    None => self.number(*limits.next().ok_or_else(|| self.unsupported_op(op))?)?,
                };
                let passes = self.e.compute(|b| b.cmpi(test, selector, limit));
                holds = self.e.compute(|b| b.and(holds, passes));
            }
            let next = self.e.ir.add_block(region, &[]);
            self.branch(holds, [successor, next], [&[], &[]]);
            self.e.position = Position::End(next);
        }
        Err(self.unsupported_op(op))
    }

    /// An `scf.execute_region` without results.
    pub(super) fn execute_region(&mut self, op: Op) -> Result<()> {
        let new = NewOp::new(scf::EXECUTE_REGION).regions(1);
        let new = self.e.b().insert(new);
        self.fill_region(new, 0, self.fir().region(op, 0), scf::YIELD, &[])
    }

    /// `fir.if`.
    pub(super) fn conditional(&mut self, op: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let condition = self.number(ir.named_operand(op, "condition"))?;
        if let Some(holds) = self.e.constant(condition) {
            return ir
                .entry(ir.region(op, usize::from(holds == 0)))
                .map_or(Ok(Vec::new()), |taken| self.straight_line(taken));
        }
        if let Some(optional) = self.optional_argument(op, condition)? {
            return Ok(optional);
        }
        if ir
            .results(op)
            .any(|result| self.type_of(result).target().is_some())
        {
            let joins = self.joins(op)?;
            self.either(condition, &mut |this, branch| {
                let block = ir.entry(ir.region(op, branch)).expect("both give results");
                let results = this.straight_line(block)?;
                this.give(&joins, results)
            })?;
            return self.joined(&joins);
        }
        let types = self.data_types(&ir.results(op).collect::<Values>())?;
        let new = NewOp::new(scf::IF).operands(&[condition]).results(&types);
        let new = self.e.b().insert(new.regions(2));
        for (number, region) in ir.regions(op).enumerate() {
            if ir.entry(region).is_some() {
                self.fill_region(new, number, region, scf::YIELD, &types)?;
            }
        }
        self.results_of(op, new)
    }

    /// An optional argument is passed on as "this view if it is present, or else nothing". A view
    /// of what is absent already counts as nothing.
    fn optional_argument(&mut self, op: Op, condition: Value) -> Result<Option<Vec<Meaning>>> {
        let ir = self.fir();
        let Some(otherwise) = ir.entry(ir.region(op, 1)) else {
            return Ok(None);
        };
        let is_absent = |&value: &Value| ir.defined_by(value, fir::ABSENT).is_some();
        let gives_nothing = ir.yielded(otherwise).iter().any(is_absent);
        // The copy of an argument that isn't contiguous is never made.
        let asks_contiguity = |op| fir::callee(ir, op) == Some("_FortranAIsContiguous");
        let is_harmless = |inner| match ir.kind(inner) {
            fir::RESULT | arith::CMPI => true,
            fir::LOAD => self.type_of(ir.result(inner)).is_box(),
            fir::IF => ir
                .defining_op(ir.named_operand(inner, "condition"))
                .is_some_and(asks_contiguity),
            _ => crate::region::only_describes(ir, inner) || asks_contiguity(inner),
        };
        if !(gives_nothing
            && asks_presence(ir, ir.named_operand(op, "condition"))
            && ir.children(op).all(is_harmless))
        {
            return Ok(None);
        }
        let present = self.straight_line(ir.body(op))?;
        let pairs = present.into_iter().zip(self.straight_line(otherwise)?);
        let merge = |pair| match pair {
            (Meaning::Data(a), Meaning::Data(b)) => self.select_data(condition, a, b),
            (present, _) => present,
        };
        Ok(Some(pairs.map(merge).collect()))
    }

    /// Ends the run with `message` unless `holds`.
    pub(super) fn assert(&mut self, mut holds: Value, message: &str) {
        for &condition in &self.conditions {
            holds = self.e.compute(|b| {
                let is_moot = b.not(condition);
                b.or(holds, is_moot)
            });
        }
        if self.e.constant(holds) == Some(1) {
            return;
        }
        let owner = self.e.ir.block_owner(self.e.block());
        let is_unconditional = owner.is_some_and(|op| self.e.ir.kind(op) == acc::KERNELS);
        if is_unconditional && self.e.is_known(holds) {
            let site = self.sources.site(self.e.loc);
            let check = launcher::call(entry::REQUIRE, [holds], [&site, message]);
            self.e.in_part(Part::Values).insert(check);
        } else {
            let check = NewOp::new(cf::ASSERT).operands(&[holds]);
            self.e.b().insert(check.attr("msg", Attr::string(message)));
        }
    }
}

/// Whether `condition` is `present(x)`, or the `allocated(x)` or `associated(x)` that stands for
/// it.
fn asks_presence(ir: &Ir, condition: Value) -> bool {
    let compared_address = || {
        let is_unequal = |&test: &Op| ir.get(test, "predicate") == Some(IntPredicate::Ne);
        let test = ir.defined_by(condition, arith::CMPI).filter(is_unequal)?;
        let address = fir::made_from(ir, ir.named_operand(test, "lhs"), fir::CONVERT)?;
        ir.defined_by(address, fir::BOX_ADDR)
    };
    ir.defined_by(condition, fir::IS_PRESENT).is_some() || compared_address().is_some()
}

/// The blocks that can be reached, each after those that lead to it other than round a loop.
fn definitions_first(cfg: &Cfg) -> IndexSet<Block> {
    let order = reverse_postorder(&cfg.successors).into_iter();
    order.map(|number| cfg.blocks[number]).collect()
}
