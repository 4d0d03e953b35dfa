//! Functions and branches. Each call is inlined, and each block of the binary becomes a block of
//! the kernel, with an argument for each scalar of its phis. `lift-cf-to-scf` later finds the
//! structure again.

use std::collections::VecDeque;

use gangplank_frontend::dialects::{cf, gpu};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Block, NewOp, Position, Type, Value};
use gangplank_spirv_backend::reader::Instruction;
use rustc_hash::FxHashMap;
use spirv::Op;

use super::{Item, Operation, Raiser};
use crate::binary::{Function, Id, Result};
use crate::types::Kind;

const MAX_CALL_DEPTH: usize = 64;

/// A block, and the values for its arguments.
type Edge = (Block, Vec<Value>);

/// A function that is being inlined.
struct Frame<'a> {
    function: &'a Function<'a>,
    /// The blocks that a branch has reached, by label.
    blocks: FxHashMap<Id, Block>,
    /// Those yet to be raised, with the loop that each is in. Their order puts each after all that
    /// dominate it.
    pending: VecDeque<(Id, Option<usize>)>,
    loops: Vec<Loop>,
    /// The label of the block that is being raised, and its loop.
    label: Id,
    innermost: Option<usize>,
    /// Where a return goes. It takes the result.
    exit: Block,
}

struct Loop {
    header: Block,
    merge: Id,
    outer: Option<usize>,
}

impl<'a> Raiser<'a> {
    pub(super) fn raise_body(&mut self, entry: Id) -> Result<()> {
        let start = self.new_block(&[]);
        self.b.position = Position::End(start);
        self.inline(entry, &[], &[])?;
        self.b.statement(gpu::RETURN, &[]);
        self.b.position = Position::End(self.prologue);
        self.branch((start, Vec::new()));
        Ok(())
    }

    pub(super) fn call(&mut self, op: &Operation) -> Result<Option<Item>> {
        let [callee] = op.first()?;
        if let Kind::Void = *op.ty {
            self.inline(callee, &op.operands[1..], &[])?;
            return Ok(None);
        }
        let results = self.inline(callee, &op.operands[1..], &op.ty.scalar_types()?)?;
        self.checked(op.ty.clone(), results).map(Some)
    }

    /// Afterwards the builder is in the block that follows the call.
    fn inline(&mut self, id: Id, arguments: &[Id], results: &[Type]) -> Result<Vec<Value>> {
        let function = self.binary.functions.get(&id);
        let function = function.ok_or_else(|| format!("%{id} is not a function"))?;
        if self.callers.contains(&id) || self.callers.len() == MAX_CALL_DEPTH {
            return Err(format!(
                "calls may nest {MAX_CALL_DEPTH} deep, and not be recursive"
            ));
        }
        if function.parameters.len() != arguments.len() {
            return Err("the number of arguments is not the function's".into());
        }
        for (&parameter, &argument) in function.parameters.iter().zip(arguments) {
            self.items.insert(parameter, Ok(self.item(argument)?));
        }
        let mut frame = Frame {
            function,
            blocks: FxHashMap::default(),
            pending: VecDeque::new(),
            loops: Vec::new(),
            label: function.entry,
            innermost: None,
            exit: self.new_block(results),
        };
        let (caller, loc) = (self.current, self.b.loc);
        self.callers.push(id);
        self.raise_block(&mut frame)?;
        while let Some(next) = frame.pending.pop_front() {
            (frame.label, frame.innermost) = next;
            self.b.position = Position::End(frame.blocks[&frame.label]);
            self.raise_block(&mut frame)?;
        }
        self.callers.pop();
        (self.current, self.b.loc) = (caller, loc);
        self.b.position = Position::End(frame.exit);
        Ok(self.b.arguments(frame.exit).to_vec())
    }

    fn new_block(&mut self, arguments: &[Type]) -> Block {
        let region = self.b.region(self.kernel, 0);
        self.b.add_block(region, arguments)
    }

    fn raise_block(&mut self, frame: &mut Frame<'a>) -> Result<()> {
        let start = self.current_block();
        let instructions = frame.function.blocks[&frame.label].split_last();
        let (&terminator, body) = instructions.ok_or("a block is empty")?;
        for &it in body {
            self.current = Some(it);
            match (it.opcode, it.operands) {
                (Op::Phi | Op::SelectionMerge, _) => {}
                (Op::LoopMerge, &[merge, ..]) if frame.label != frame.function.entry => {
                    let outer = frame.innermost.replace(frame.loops.len());
                    frame.loops.push(Loop {
                        header: start,
                        merge,
                        outer,
                    });
                }
                _ => self.instruction(it)?,
            }
        }
        self.current = Some(terminator);
        self.terminate(frame, terminator)
    }

    fn terminate(&mut self, frame: &mut Frame<'a>, mut it: Instruction) -> Result<()> {
        match (it.opcode, it.operands) {
            (Op::Branch, &[label]) => self.jump(frame, label)?,
            (Op::BranchConditional, &[condition, then, otherwise, ..]) => {
                let condition = self.scalar(condition)?;
                self.choose(frame, &[(condition, then)], otherwise)?;
            }
            (Op::Switch, _) => {
                let selector = self.scalar(it.word()?)?;
                let ty = self.b.ty(selector);
                let default = it.word()?;
                let mut cases = Vec::new();
                while !it.operands.is_empty() {
                    let case = self.b.bits(it.literal(ty.bits().unwrap_or(32))?, ty);
                    cases.push((self.b.cmpi(IntPredicate::Eq, selector, case), it.word()?));
                }
                self.choose(frame, &cases, default)?;
            }
            (Op::ReturnValue, &[value]) => {
                let results = self.scalars(value)?.to_vec();
                self.leave_loop(frame, (frame.exit, results));
            }
            (Op::Return | Op::Unreachable, _) => {
                let types = self.b.types(self.b.arguments(frame.exit));
                let results = types.into_iter().map(|ty| self.b.bits(0, ty)).collect();
                self.leave_loop(frame, (frame.exit, results));
            }
            _ => return Err("it can't end a block of a compute shader".into()),
        }
        Ok(())
    }

    /// Goes to the first of `cases` whose condition holds. What constants rule out is never raised.
    fn choose(&mut self, frame: &mut Frame<'a>, cases: &[(Value, Id)], default: Id) -> Result<()> {
        for &(condition, label) in cases {
            match self.b.constant_int(condition) {
                Some(0) => {}
                Some(_) => return self.jump(frame, label),
                None => {
                    let [then, otherwise] = [(); 2].map(|()| (self.new_block(&[]), Vec::new()));
                    self.branch_if(condition, &then, &otherwise);
                    self.b.position = Position::End(then.0);
                    self.jump(frame, label)?;
                    self.b.position = Position::End(otherwise.0);
                }
            }
        }
        self.jump(frame, default)
    }

    fn jump(&mut self, frame: &mut Frame<'a>, label: Id) -> Result<()> {
        let edge = self.edge(frame, label)?;
        let innermost = frame.innermost.map(|number| &frame.loops[number]);
        if innermost.is_some_and(|it| it.merge == label) {
            self.leave_loop(frame, edge);
        } else {
            self.branch(edge);
        }
        Ok(())
    }

    /// To its graph, a block that ends in a `break` lies after the loop, where the lanes of a
    /// subgroup have met again. In the shader it is inside. So it gets an edge back to the header
    /// that is never taken.
    fn leave_loop(&mut self, frame: &Frame, edge: Edge) {
        match frame.innermost {
            Some(number) if self.uses.has_subgroups => {
                let header = frame.loops[number].header;
                let back = (header, self.b.arguments(header).to_vec());
                let always = self.b.bool(true);
                self.branch_if(always, &edge, &back);
            }
            _ => self.branch(edge),
        }
    }

    /// The way from the current block to `label`.
    fn edge(&mut self, frame: &mut Frame<'a>, label: Id) -> Result<Edge> {
        let instructions = frame.function.blocks.get(&label);
        let instructions = instructions.ok_or_else(|| format!("%{label} is not a label"))?;
        let is_new = !frame.blocks.contains_key(&label);
        if is_new {
            frame.blocks.insert(label, self.new_block(&[]));
            let innermost = match frame.innermost.map(|number| &frame.loops[number]) {
                Some(inner) if inner.merge == label => inner.outer,
                _ => frame.innermost,
            };
            frame.pending.push_back((label, innermost));
        }
        let block = frame.blocks[&label];
        let mut passed = Vec::new();
        for phi in instructions.iter().filter(|it| it.opcode == Op::Phi) {
            let &[ty, id, ref inputs @ ..] = phi.operands else {
                return Err("a phi lacks an operand".into());
            };
            let mut inputs = inputs.as_chunks().0.iter();
            let input = inputs.find(|&&[_, from]| from == frame.label);
            let &[value, _] = input.ok_or("a phi has no value for this branch")?;
            passed.extend(self.scalars(value)?.iter());
            if is_new {
                let ty = self.types.get(ty)?;
                let types = ty.scalar_types()?.into_iter();
                let arguments = types.map(|ty| self.b.add_argument(block, ty)).collect();
                let item = self.checked(ty, arguments)?;
                self.items.insert(id, Ok(item));
            }
        }
        Ok((block, passed))
    }

    fn branch(&mut self, (block, passed): Edge) {
        let branch = NewOp::new(cf::BR).operands(&passed);
        self.b.insert(branch.successors(&[block]));
    }

    fn branch_if(&mut self, condition: Value, then: &Edge, otherwise: &Edge) {
        let branch = NewOp::new(cf::COND_BR).groups(&[
            ("condition", &[condition]),
            ("trueDestOperands", &then.1),
            ("falseDestOperands", &otherwise.1),
        ]);
        self.b.insert(branch.successors(&[then.0, otherwise.0]));
    }
}
