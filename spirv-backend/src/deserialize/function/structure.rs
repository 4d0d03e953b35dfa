//! A function's blocks, nested into selections and loops.
//!
//! A branch can't leave a region, but a `break` or `continue` may leave several constructs. Such an
//! escape stores its target in a variable and goes to its own construct's merge block, and a test
//! after the construct sends it on.

use std::collections::VecDeque;

use gangplank_frontend::dialects::spirv as dialect;
use gangplank_frontend::signature::OPERAND_SEGMENTS;
use gangplank_frontend::{Attr, Block, Builder, NewOp, Op, Position, Region, Type, Value};
use rustc_hash::FxHashMap;

use super::Function;
use crate::deserialize::{Id, Result, case};
use crate::reader::Instruction;

const MAX_NESTING: usize = 100;
/// In the escape variable: control goes on as usual. No label has this id, and no value either.
const NO_ESCAPE: Id = 0;

struct BasicBlock<'i, 'a> {
    body: &'i [Instruction<'a>],
    merge: Option<Instruction<'a>>,
    terminator: Instruction<'a>,
}

/// A region being read.
struct Construct {
    region: Region,
    /// The blocks that its branches can name.
    blocks: FxHashMap<Id, Block>,
    pending: VecDeque<(Id, Block)>,
    /// `None` in the function's own region.
    merge: Option<Block>,
    /// The labels outside that it leaves for.
    escapes: Vec<Id>,
}

struct Nester<'f, 's, 'i, 'a> {
    function: &'f mut Function<'s, 'a>,
    /// Each is taken when it is read, so none is read twice.
    unread: FxHashMap<Id, BasicBlock<'i, 'a>>,
    /// By the label that they come from: each phi's type, id and value.
    phi_inputs: FxHashMap<Id, Vec<[Id; 3]>>,
    /// How many words of terminators equal each id: at least the number of branches to it.
    mentions: FxHashMap<Id, usize>,
    constructs: Vec<Construct>,
}

/// `b` is at the end of the entry block of `op`, and `body` ends in `OpFunctionEnd`.
pub(super) fn read<'a>(
    b: &mut Builder,
    function: &mut Function<'_, 'a>,
    op: Op,
    body: &[Instruction<'a>],
) -> Result<()> {
    let mut nester = Nester {
        function,
        unread: FxHashMap::default(),
        phi_inputs: FxHashMap::default(),
        mentions: FxHashMap::default(),
        constructs: Vec::new(),
    };
    let body = match body.split_last() {
        Some((last, body)) if last.opcode == spirv::Op::FunctionEnd => body,
        _ => return Err("a function has no end".to_owned()),
    };
    let mut first = None;
    for instructions in body.chunk_by(|_, next| next.opcode != spirv::Op::Label) {
        let label = nester.add_block(instructions);
        let label = label.ok_or_else(|| instructions[0].blame("a block is malformed"))?;
        first.get_or_insert(label);
    }
    nester.open(b.region(op, 0), None, &[])?;
    let first = first.ok_or("a function has no body, and a shader can't be linked")?;
    nester.chain(b, first)?;
    nester.drain(b)
}

impl<'i, 'a> Nester<'_, '_, 'i, 'a> {
    fn add_block(&mut self, instructions: &'i [Instruction<'a>]) -> Option<Id> {
        let &[label, ref body @ .., terminator] = instructions else {
            return None;
        };
        let is_merge = |it: &Instruction| {
            matches!(it.opcode, spirv::Op::SelectionMerge | spirv::Op::LoopMerge)
        };
        let merge = body.last().copied().filter(is_merge);
        let body = &body[..body.len() - usize::from(merge.is_some())];
        for phi in body.iter().filter(|it| it.opcode == spirv::Op::Phi) {
            let &[ty, id, ref inputs @ ..] = phi.operands else {
                return None;
            };
            for &[value, from] in inputs.as_chunks().0 {
                let inputs = self.phi_inputs.entry(from).or_default();
                inputs.push([ty, id, value]);
            }
        }
        for &word in terminator.operands {
            *self.mentions.entry(word).or_default() += 1;
        }
        let id = match (label.opcode, label.operands) {
            (spirv::Op::Label, &[id, ..]) if id != NO_ESCAPE => id,
            _ => return None,
        };
        let block = BasicBlock {
            body,
            merge,
            terminator,
        };
        self.unread.insert(id, block).is_none().then_some(id)
    }

    fn open(&mut self, region: Region, merge: Option<Block>, blocks: &[(Id, Block)]) -> Result<()> {
        if self.constructs.len() > MAX_NESTING {
            return Err(format!(
                "constructs nest deeper than the limit of {MAX_NESTING}"
            ));
        }
        let blocks = blocks.iter().copied().collect();
        self.constructs.push(Construct {
            region,
            blocks,
            pending: VecDeque::new(),
            merge,
            escapes: Vec::new(),
        });
        Ok(())
    }

    fn current(&mut self) -> &mut Construct {
        self.constructs
            .last_mut()
            .expect("the function's region is open")
    }

    fn new_block(&mut self, b: &mut Builder) -> Block {
        b.add_block(self.current().region, &[])
    }

    fn drain(&mut self, b: &mut Builder) -> Result<()> {
        while let Some((label, block)) = self.current().pending.pop_front() {
            self.chain(&mut b.at_end(block), label)?;
        }
        Ok(())
    }

    fn take(&mut self, label: Id) -> Result<BasicBlock<'i, 'a>> {
        self.unread
            .remove(&label)
            .ok_or_else(|| format!("the control flow to %{label} is not structured"))
    }

    fn is_known(&self, label: Id) -> bool {
        self.constructs
            .iter()
            .any(|construct| construct.blocks.contains_key(&label))
    }

    /// Reads the block at `label`, and all that follow it in a straight line, at `b`.
    fn chain(&mut self, b: &mut Builder, mut label: Id) -> Result<()> {
        loop {
            let block = self.take(label)?;
            let next = match block.merge.map(|merge| (merge.opcode, merge.operands)) {
                Some((spirv::Op::LoopMerge, &[merge, next_round, control, ..])) => {
                    self.read_loop(b, label, &block, [merge, next_round, control])?;
                    merge
                }
                Some((spirv::Op::SelectionMerge, &[merge, control])) => {
                    self.straight_line(b, label, &block)?;
                    self.read_selection(b, block.terminator, merge, control)?;
                    merge
                }
                Some(_) => {
                    return Err(block.terminator.blame("its merge instruction is malformed"));
                }
                None => {
                    self.straight_line(b, label, &block)?;
                    match (block.terminator.opcode, block.terminator.operands) {
                        (spirv::Op::Branch, &[next]) if self.is_only_way_to(next) => next,
                        _ => return self.terminate(b, block.terminator, false),
                    }
                }
            };
            if self.is_known(next) {
                return self.jump(b, next);
            }
            label = next;
        }
    }

    fn is_only_way_to(&self, label: Id) -> bool {
        let merge = self.unread.get(&label).and_then(|it| it.merge);
        let is_header = merge.is_some_and(|it| it.opcode == spirv::Op::LoopMerge);
        self.mentions[&label] == 1 + usize::from(is_header)
    }

    fn straight_line(&mut self, b: &mut Builder, label: Id, block: &BasicBlock) -> Result<()> {
        for &it in block.body {
            let read = self.function.instruction(b, it);
            read.map_err(|cause| it.blame(&cause))?;
        }
        let mut inputs = self.phi_inputs.remove(&label).into_iter().flatten();
        inputs
            .try_for_each(|input| self.function.feed_phi(b, input))
            .map_err(|cause| block.terminator.blame(&cause))
    }

    fn read_selection(
        &mut self,
        b: &mut Builder,
        choice: Instruction,
        merge: Id,
        control: u32,
    ) -> Result<()> {
        let control = case(&dialect::SELECTION_CONTROL, control)?;
        let op = NewOp::new(dialect::MLIR_SELECTION).attr("selection_control", control);
        let op = b.insert(op.regions(1));
        let header = b.open_region(op, 0, &[]).0;
        let end = b.create_block();
        self.open(b.region(op, 0), Some(end), &[(merge, end)])?;
        self.terminate(&mut b.at_end(header), choice, true)?;
        self.drain(b)?;
        self.close(b, op)
    }

    fn read_loop(
        &mut self,
        b: &mut Builder,
        label: Id,
        block: &BasicBlock,
        operands: [u32; 3],
    ) -> Result<()> {
        let [merge, next_round, control] = operands;
        // The other controls are hints too, with operands that the dialect has no room for.
        let hints = spirv::LoopControl::from_bits_retain(control)
            & (spirv::LoopControl::UNROLL | spirv::LoopControl::DONT_UNROLL);
        let op = NewOp::new(dialect::MLIR_LOOP).attr("loop_control", hints);
        let op = b.insert(op.regions(1));
        let (entry, _) = b.open_region(op, 0, &[]);
        let (header, _) = b.open_region(op, 0, &[]);
        let latch = b.create_block();
        let end = b.create_block();
        let region = b.region(op, 0);
        b.at_end(entry).spirv_branch(header);
        self.open(region, Some(end), &[(merge, end), (next_round, latch)])?;
        let mut start = b.at_end(header);
        self.straight_line(&mut start, label, block)?;
        self.terminate(&mut start, block.terminator, false)?;
        self.drain(b)?;

        b.append_block(region, latch);
        if next_round == label {
            b.at_end(latch).spirv_branch(header);
        } else {
            self.current().blocks.insert(label, header);
            self.chain(&mut b.at_end(latch), next_round)?;
            self.drain(b)?;
        }
        self.close(b, op)
    }

    /// Ends the current construct, and sends its escapes on. `b` moves to where control goes
    /// otherwise.
    fn close(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let Construct {
            region,
            merge,
            escapes,
            ..
        } = self.constructs.pop().expect("a construct is open");
        let merge = merge.expect("a selection or loop has a merge block");
        b.append_block(region, merge);
        b.at_end(merge).statement(dialect::MLIR_MERGE, &[]);
        self.function.closed.insert(region);
        if escapes.is_empty() {
            return Ok(());
        }
        self.set_escape(&mut b.at(Position::Before(op)), NO_ESCAPE)?;
        let variable = self.escape_variable(b)?;
        let escape = b.spirv_load(variable);
        for label in escapes {
            let wanted = b.spirv_word(label);
            let taken = b.op(dialect::IEQUAL, &[escape, wanted], Type::I1);
            let (target, _) = self.target(b, label);
            let rest = self.new_block(b);
            b.spirv_branch_if(taken, target, rest);
            b.position = Position::End(rest);
        }
        Ok(())
    }

    fn escape_variable(&mut self, b: &mut Builder) -> Result<Value> {
        self.function.variable(b, NO_ESCAPE, Type::I32)
    }

    fn set_escape(&mut self, b: &mut Builder, label: Id) -> Result<()> {
        let variable = self.escape_variable(b)?;
        let label = b.spirv_word(label);
        b.spirv_store(variable, label);
        Ok(())
    }

    /// The block that a branch to `label` goes to, and what it must store in the escape variable.
    fn target(&mut self, b: &mut Builder, label: Id) -> (Block, Id) {
        if let Some(&block) = self.current().blocks.get(&label) {
            return (block, NO_ESCAPE);
        }
        if self.is_known(label) {
            let construct = self.current();
            if !construct.escapes.contains(&label) {
                construct.escapes.push(label);
            }
            let merge = construct.merge.expect("only a construct has an outside");
            return (merge, label);
        }
        let block = self.new_block(b);
        self.current().blocks.insert(label, block);
        self.current().pending.push_back((label, block));
        (block, NO_ESCAPE)
    }

    fn jump(&mut self, b: &mut Builder, label: Id) -> Result<()> {
        let (block, escape) = self.target(b, label);
        if escape != NO_ESCAPE {
            self.set_escape(b, escape)?;
        }
        b.spirv_branch(block);
        Ok(())
    }

    /// A target of a selection's choice, where an escape can have a block of its own.
    fn arm(&mut self, b: &mut Builder, label: Id) -> Result<Block> {
        let (mut block, escape) = self.target(b, label);
        if escape != NO_ESCAPE {
            block = self.new_block(b);
            self.jump(&mut b.at_end(block), label)?;
        }
        Ok(block)
    }

    fn terminate(&mut self, b: &mut Builder, it: Instruction, is_choice: bool) -> Result<()> {
        let outcome = match (it.opcode, it.operands) {
            (spirv::Op::Branch, &[label]) => self.jump(b, label),
            (spirv::Op::BranchConditional, &[condition, then, otherwise, ..]) => {
                self.branch_if(b, condition, [then, otherwise], is_choice)
            }
            (spirv::Op::Switch, _) if is_choice => self.switch(b, it),
            (spirv::Op::Return | spirv::Op::ReturnValue | spirv::Op::Unreachable, _) => {
                self.function.instruction(b, it)
            }
            _ => Err("it can't end a block here".to_owned()),
        };
        outcome.map_err(|cause| it.blame(&cause))
    }

    fn branch_if(
        &mut self,
        b: &mut Builder,
        condition: Id,
        labels: [Id; 2],
        is_choice: bool,
    ) -> Result<()> {
        let condition = self.function.value(b, condition)?;
        if is_choice {
            let then = self.arm(b, labels[0])?;
            let otherwise = self.arm(b, labels[1])?;
            b.spirv_branch_if(condition, then, otherwise);
            return Ok(());
        }
        let [then, otherwise] = labels.map(|label| self.target(b, label));
        if (then.1, otherwise.1) != (NO_ESCAPE, NO_ESCAPE) {
            let operands = [condition, b.spirv_word(then.1), b.spirv_word(otherwise.1)];
            let escape = b.op(dialect::SELECT, &operands, Type::I32);
            let variable = self.escape_variable(b)?;
            b.spirv_store(variable, escape);
        }
        if then.0 == otherwise.0 {
            b.spirv_branch(then.0);
        } else {
            b.spirv_branch_if(condition, then.0, otherwise.0);
        }
        Ok(())
    }

    fn switch(&mut self, b: &mut Builder, mut it: Instruction) -> Result<()> {
        let selector = self.function.value(b, it.word()?)?;
        let ty = b.ty(selector);
        let mut targets = vec![self.arm(b, it.word()?)?];
        let mut cases = Vec::new();
        while !it.operands.is_empty() {
            cases.push(it.literal(ty.bits().ok_or("its selector is not an integer")?)?);
            targets.push(self.arm(b, it.word()?)?);
        }
        let mut op = NewOp::new(dialect::SWITCH)
            .operands(&[selector])
            .successors(&targets);
        if !cases.is_empty() {
            let literals = Attr::Dense(Type::vector(cases.len(), ty), cases[..].into());
            op = op.attr("literals", literals);
        }
        let segments = Attr::i32_array(cases.iter().map(|_| 0));
        let op = op.attr("case_operand_segments", segments);
        b.insert(op.attr(OPERAND_SEGMENTS, Attr::i32_array([1, 0, 0])));
        Ok(())
    }
}
