//! Regions, branches and loops.

use gangplank_abi::entry;
use gangplank_frontend::dialects::{acc, arith, cf, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{
    Attr, Block, Ir, NewOp, Op, OpKind, Position, Region, Result, Type, Value, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use super::value::Meaning;
use crate::fir;

/// How the blocks that leave a region end.
#[derive(Clone, Copy)]
pub struct Exit<'a> {
    pub kind: OpKind,
    pub types: &'a [Type],
}

type Blocks = FxHashMap<Block, Block>;

impl Translator<'_> {
    /// Does `work` at the end of `block`.
    pub(super) fn inside<T>(
        &mut self,
        block: Block,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outside = (
            std::mem::replace(&mut self.e.position, Position::End(block)),
            self.e.loc,
        );
        let outcome = work(self);
        (self.e.position, self.e.loc) = outside;
        outcome
    }

    /// Translates all but the terminator, and gives the meanings of its operands.
    pub(super) fn straight_line(&mut self, block: Block) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let end = ir.terminator(block);
        ir.ops(block)
            .filter(|&op| op != end)
            .try_for_each(|op| self.op(op))?;
        ir.operands(end)
            .iter()
            .map(|&operand| self.meaning(operand))
            .collect()
    }

    /// Fills `entry`, and any more blocks that its region needs, from `from`, whose arguments have
    /// their meanings.
    pub(super) fn blocks(&mut self, from: Region, entry: Block, exit: Exit) -> Result<()> {
        let ir = self.fir();
        let region = self
            .e
            .ir
            .parent_region(entry)
            .expect("the block was added to one");
        let order = definitions_first(ir, from);
        let mut blocks = Blocks::from_iter([(order[0], entry)]);
        for &block in &order[1..] {
            let types = self.data_types(ir.arguments(block))?;
            let copy = self.e.ir.add_block(region, &types);
            self.bind_data(
                ir.arguments(block),
                &Values::from(self.e.ir.arguments(copy)),
            )?;
            blocks.insert(block, copy);
        }
        for block in order {
            let end = ir.terminator(block);
            self.inside(blocks[&block], |this| {
                ir.ops(block)
                    .filter(|&op| op != end)
                    .try_for_each(|op| this.op(op))?;
                this.locate_op(end);
                this.terminator(end, &blocks, exit)
            })?;
        }
        Ok(())
    }

    fn terminator(&mut self, op: Op, blocks: &Blocks, exit: Exit) -> Result<()> {
        let ir = self.fir();
        let successors: Vec<Block> = ir
            .successors(op)
            .iter()
            .map(|successor| blocks[successor])
            .collect();
        match ir.kind(op) {
            cf::BR => self
                .all_data(ir.operands(op))
                .map(|passed| self.jump(successors[0], &passed)),
            cf::COND_BR => {
                let condition = self.number(ir.operand(op, 0))?;
                let passed = [
                    self.all_data(ir.successor_operands(op, 0))?,
                    self.all_data(ir.successor_operands(op, 1))?,
                ];
                self.branch(
                    condition,
                    [successors[0], successors[1]],
                    [&passed[0], &passed[1]],
                );
                Ok(())
            }
            fir::SELECT_CASE | fir::SELECT if ir.operand_group(op, "targetArgs").is_empty() => {
                self.select_case(op, &successors)
            }
            _ if !successors.is_empty() => Err(self.unsupported_op(op)),
            name => {
                let given = match name {
                    fir::UNREACHABLE => exit.types.iter().map(|&ty| self.e.zero(ty)).collect(),
                    _ => self.all_data(ir.operands(op))?,
                };
                self.e.b().statement(exit.kind, &given);
                Ok(())
            }
        }
    }

    fn jump(&mut self, to: Block, passed: &[Value]) {
        self.e
            .b()
            .insert(NewOp::new(cf::BR).operands(passed).successors(&[to]));
    }

    fn branch(&mut self, condition: Value, to: [Block; 2], passed: [&[Value]; 2]) {
        let groups = [
            ("condition", &[condition][..]),
            ("trueDestOperands", passed[0]),
            ("falseDestOperands", passed[1]),
        ];
        self.e
            .b()
            .insert(NewOp::new(cf::COND_BR).groups(&groups).successors(&to));
    }

    /// `select case`, and the computed `go to`.
    fn select_case(&mut self, op: Op, successors: &[Block]) -> Result<()> {
        use IntPredicate::{Eq, Sge, Sle};
        let ir = self.fir();
        let selector = self.number(ir.operand(op, 0))?;
        let mut limits = ir.operand_group(op, "compareArgs").iter();
        let region = self
            .e
            .ir
            .parent_region(self.e.block())
            .expect("blocks are in regions");
        let tags = ir
            .attr(op, "case_tags")
            .and_then(Attr::as_array)
            .unwrap_or_default();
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
                let passes = self.e.compare(test, selector, limit);
                holds = self.e.binary(arith::ANDI, holds, passes);
            }
            let next = self.e.ir.add_block(region, &[]);
            self.branch(holds, [successor, next], [&[], &[]]);
            self.e.position = Position::End(next);
        }
        Err(self.unsupported_op(op))
    }

    /// An `scf.execute_region` without results.
    pub(super) fn execute_region(&mut self, op: Op) -> Result<()> {
        let new = self
            .e
            .b()
            .insert(NewOp::new(scf::EXECUTE_REGION).regions(1));
        let (entry, _) = self.e.b().open_region(new, 0, &[]);
        self.blocks(
            self.fir().region(op, 0),
            entry,
            Exit {
                kind: scf::YIELD,
                types: &[],
            },
        )
    }

    /// `fir.if`.
    pub(super) fn conditional(&mut self, op: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let (condition, results) = (
            self.number(ir.operand(op, 0))?,
            ir.results(op).collect::<Values>(),
        );
        if let Some(holds) = self.e.constant(condition) {
            return ir
                .entry(ir.region(op, usize::from(holds == 0)))
                .map_or(Ok(Vec::new()), |taken| self.straight_line(taken));
        }
        if let Some(optional) = self.optional_argument(op, condition)? {
            return Ok(optional);
        }
        let types = self.data_types(&results)?;
        let new = self.e.b().insert(
            NewOp::new(scf::IF)
                .operands(&[condition])
                .results(&types)
                .regions(2),
        );
        for (number, region) in ir
            .regions(op)
            .enumerate()
            .filter(|&(_, region)| ir.entry(region).is_some())
        {
            let (entry, _) = self.e.b().open_region(new, number, &[]);
            self.blocks(
                region,
                entry,
                Exit {
                    kind: scf::YIELD,
                    types: &types,
                },
            )?;
        }
        self.group(&results, &self.e.ir.results(new).collect::<Values>())
    }

    /// An optional argument is passed on as "this view if it is present, or else nothing". A view
    /// of what is absent already counts as nothing.
    fn optional_argument(&mut self, op: Op, condition: Value) -> Result<Option<Vec<Meaning>>> {
        let ir = self.fir();
        let Some(otherwise) = ir.entry(ir.region(op, 1)) else {
            return Ok(None);
        };
        let gives_nothing = ir
            .operands(ir.terminator(otherwise))
            .iter()
            .any(|&value| ir.defined_by(value, fir::ABSENT).is_some());
        // The copy of an argument that isn't contiguous is never made.
        let asks_contiguity = |op| fir::symbol(ir, op, "callee") == Some("_FortranAIsContiguous");
        let is_harmless = |inner| match ir.kind(inner) {
            fir::RESULT | arith::CMPI => true,
            fir::LOAD => self.type_of(ir.result(inner)).is_box(),
            fir::IF => ir
                .defining_op(ir.operand(inner, 0))
                .is_some_and(asks_contiguity),
            _ => crate::region::only_describes(ir, inner) || asks_contiguity(inner),
        };
        if !(gives_nothing
            && asks_presence(ir, ir.operand(op, 0))
            && ir.children(op).all(is_harmless))
        {
            return Ok(None);
        }
        let pairs = self
            .straight_line(ir.body(op))?
            .into_iter()
            .zip(self.straight_line(otherwise)?);
        let merge = |pair| match pair {
            (Meaning::Data(a), Meaning::Data(b)) => Meaning::Data(
                a.into_iter()
                    .zip(b)
                    .map(|(a, b)| self.e.select(condition, a, b))
                    .collect(),
            ),
            (present, _) => present,
        };
        Ok(Some(pairs.map(merge).collect()))
    }

    /// Ends the run with `message` unless `holds`.
    pub(super) fn assert(&mut self, holds: Value, message: &str) {
        if self.e.constant(holds) == Some(1) {
            return;
        }
        let is_unconditional = self
            .e
            .ir
            .block_owner(self.e.block())
            .is_some_and(|op| self.e.ir.kind(op) == acc::KERNELS);
        if is_unconditional && self.e.is_known(holds) {
            let site = self.sources.site(self.e.loc);
            self.e
                .in_part(super::emit::Part::Values)
                .insert(crate::launcher::call(
                    entry::REQUIRE,
                    [holds],
                    [&site, message],
                ));
        } else {
            self.e.b().insert(
                NewOp::new(cf::ASSERT)
                    .operands(&[holds])
                    .attr("msg", Attr::string(message)),
            );
        }
    }
}

/// Whether `condition` is `present(x)`, or the `allocated(x)` or `associated(x)` that stands for
/// it.
fn asks_presence(ir: &Ir, condition: Value) -> bool {
    let compared_address = || {
        let test = ir
            .defined_by(condition, arith::CMPI)
            .filter(|&test| ir.get(test, "predicate") == Some(IntPredicate::Ne))?;
        let number = ir.defined_by(ir.operand(test, 0), fir::CONVERT)?;
        ir.defined_by(ir.operand(number, 0), fir::BOX_ADDR)
    };
    ir.defined_by(condition, fir::IS_PRESENT).is_some() || compared_address().is_some()
}

/// The blocks that can be reached, each after those that dominate it.
fn definitions_first(ir: &Ir, region: Region) -> Vec<Block> {
    let mut order = ir.blocks(region)[..1].to_vec();
    let mut seen = FxHashSet::from_iter(order.clone());
    let mut next = 0;
    while let Some(&block) = order.get(next) {
        order.extend(
            ir.successors(ir.terminator(block))
                .iter()
                .filter(|&&successor| seen.insert(successor)),
        );
        next += 1;
    }
    order
}
