//! Functions: regions become blocks with merge instructions, and block arguments become phis.

use gangplank_frontend::dialects::spirv::{self as dialect, Instruction};
use gangplank_frontend::ir::SideTable;
use gangplank_frontend::{Attr, Block, Op, Region, Result, Value};
use rspirv::grammar::{OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::declarations::literal;
use super::{Id, Section, Serializer, Words};
use crate::grammar;

/// The control flow of the function being written.
#[derive(Default)]
pub(super) struct Flow {
    labels: SideTable<Block, Option<Id>>,
    /// The label of the block being written, which changes inside one of the dialect's at each
    /// construct.
    label: Id,
    /// For each block with arguments: the labels that branch to it, with the values they pass.
    edges: FxHashMap<Block, Vec<(Id, Words)>>,
    /// Where in the body phis go. They are written last, when the back edges are known.
    phis: Vec<(usize, Block)>,
}

/// A merge instruction, to be written before a header's branch.
type Merge = (spirv::Op, Words);

impl Serializer<'_> {
    pub(super) fn function(&mut self, op: Op) -> Result<()> {
        let ir = self.ir;
        let region = ir.region(op, 0);
        let signature = ir.function_type(op);
        let entry = ir
            .entry(region)
            .ok_or_else(|| self.error("has no body, and a shader can't be linked"))?;
        let id = self.symbols[ir.symbol_name(op).expect("it was declared")];
        let mut words =
            Words::from_slice(&[self.result_type_id(signature.results.first().copied())?, id]);
        self.literals(op, "function_control", &mut words)?;
        words.push(self.type_id(ir.get(op, "function_type").expect("a function has a type"))?);
        self.emit(Section::Functions, spirv::Op::Function, &words);
        for &argument in ir.arguments(entry) {
            let words = [self.type_id(ir.ty(argument))?, self.value(argument)?];
            self.emit(Section::Functions, spirv::Op::FunctionParameter, &words);
        }
        self.flow.label = self.fresh_id();
        self.emit(Section::Functions, spirv::Op::Label, &[self.flow.label]);
        self.ops(entry, None)?;
        for block in self.inner_blocks(region, &[]) {
            self.block(block, None)?;
        }
        self.append_body()?;
        self.emit(Section::Functions, spirv::Op::FunctionEnd, &[]);
        Ok(())
    }

    fn append_body(&mut self) -> Result<()> {
        let mut body = std::mem::take(&mut self.sections[Section::Body as usize]);
        let mut written = 0;
        for (position, block) in std::mem::take(&mut self.flow.phis) {
            self.sections[Section::Functions as usize].extend_from_slice(&body[written..position]);
            written = position;
            let edges = self.flow.edges.remove(&block).unwrap_or_default();
            for (number, &argument) in self.ir.arguments(block).iter().enumerate() {
                let ty = self.type_id(self.ir.ty(argument))?;
                let mut words = Words::from_slice(&[ty, self.value(argument)?]);
                for (label, values) in &edges {
                    words.extend([values[number], *label]);
                }
                let opcode = if edges.is_empty() {
                    spirv::Op::Undef
                } else {
                    spirv::Op::Phi
                };
                self.emit(Section::Functions, opcode, &words);
            }
        }
        self.sections[Section::Functions as usize].extend_from_slice(&body[written..]);
        body.clear();
        self.sections[Section::Body as usize] = body;
        Ok(())
    }

    /// The blocks that the entry reaches, but for those `apart`, in an order that puts dominators
    /// first.
    fn inner_blocks(&self, region: Region, apart: &[Block]) -> SmallVec<[Block; 4]> {
        let blocks = self.ir.blocks(region);
        let mut sorted: SmallVec<[(Block, bool); 8]> = blocks
            .iter()
            .map(|&block| (block, apart.contains(&block)))
            .collect();
        sorted.sort_unstable();
        let mut order: SmallVec<[Block; 4]> = smallvec::smallvec![blocks[0]];
        let mut next = 0;
        while let Some(&block) = order.get(next) {
            next += 1;
            let last = self.ir.last_op(block);
            for &successor in last.into_iter().flat_map(|last| self.ir.successors(last)) {
                if let Ok(at) = sorted.binary_search_by_key(&successor, |entry| entry.0)
                    && !std::mem::replace(&mut sorted[at].1, true)
                {
                    order.push(successor);
                }
            }
        }
        order.remove(0);
        order
    }

    fn label(&mut self, block: Block) -> Id {
        *self.flow.labels[block].get_or_insert_with(|| {
            self.next_id += 1;
            self.next_id - 1
        })
    }

    fn open(&mut self, label: Id) {
        self.flow.label = label;
        self.emit(Section::Body, spirv::Op::Label, &[label]);
    }

    fn block(&mut self, block: Block, mut merge: Option<Merge>) -> Result<()> {
        let label = self.label(block);
        self.open(label);
        if !self.ir.arguments(block).is_empty() {
            self.flow
                .phis
                .push((self.sections[Section::Body as usize].len(), block));
        }
        // A loop's merge instruction must be in the block that the back edge enters, so before any
        // inner construct.
        if let Some((opcode, words)) =
            merge.take_if(|_| self.ir.ops(block).any(|op| self.ir.regions(op).len() != 0))
        {
            let rest = self.fresh_id();
            self.emit(Section::Body, opcode, &words);
            self.emit(Section::Body, spirv::Op::Branch, &[rest]);
            self.open(rest);
        }
        self.ops(block, merge)
    }

    fn ops(&mut self, block: Block, merge: Option<Merge>) -> Result<()> {
        for op in self.ir.ops(block) {
            self.current = op;
            if let Some((opcode, words)) = &merge
                && self.ir.next_op(op).is_none()
            {
                self.emit(Section::Body, *opcode, words);
            }
            match dialect::instruction(self.ir.kind(op)) {
                Some(Instruction::Structural) => self.structural(op)?,
                Some(Instruction::Core(opcode)) => self.core(op, opcode)?,
                Some(Instruction::Gl(number)) => {
                    let glsl = self.glsl.unwrap_or_else(|| self.fresh_id());
                    self.glsl = Some(glsl);
                    let mut words = self.result(op)?;
                    words.extend([glsl, number as u32]);
                    self.push_values(self.ir.operands(op), &mut words)?;
                    self.emit(Section::Body, spirv::Op::ExtInst, &words);
                }
                None => return Err(self.error("can't be in a spirv.module")),
            }
        }
        Ok(())
    }

    /// A value's id. What SPIR-V declares outside functions is declared at its first use.
    fn value(&mut self, value: Value) -> Result<Id> {
        if let Some(id) = self.values[value] {
            return Ok(id);
        }
        let ir = self.ir;
        let ty = self.ir.ty(value);
        let id = match ir.defining_op(value).map(|op| (op, ir.kind(op))) {
            Some((op, dialect::CONSTANT)) => {
                self.constant(ir.attr(op, "value").unwrap_or(&Attr::Unit), ty)?
            }
            Some((op, dialect::MLIR_ADDRESSOF)) => self.symbol(ir.attr(op, "variable"))?,
            Some((op, dialect::MLIR_REFERENCEOF)) => self.symbol(ir.attr(op, "spec_const"))?,
            // naga takes OpUndef only outside functions.
            Some((_, dialect::UNDEF)) => {
                let ty = self.type_id(ty)?;
                self.unique(spirv::Op::Undef, Some(ty), &[])
            }
            _ => self.fresh_id(),
        };
        self.values[value] = Some(id);
        Ok(id)
    }

    fn push_values(&mut self, values: &[Value], words: &mut Words) -> Result<()> {
        values
            .iter()
            .try_for_each(|&value| self.value(value).map(|id| words.push(id)))
    }

    /// The type and id of the op's result, if it has one, which is decorated too.
    fn result(&mut self, op: Op) -> Result<Words> {
        let Some(result) = self.ir.results(op).next() else {
            return Ok(Words::new());
        };
        let ty = self.type_id(self.ir.ty(result))?;
        let id = self.value(result)?;
        self.decorate(op, id)?;
        Ok(Words::from_slice(&[ty, id]))
    }

    /// Any regular op: the grammar says whether an operand or an attribute comes next.
    fn core(&mut self, op: Op, opcode: spirv::Op) -> Result<()> {
        let ir = self.ir;
        let mut words = self.result(op)?;
        let mut operands = ir.operands(op);
        if ir.attrs(op).is_empty() {
            self.push_values(operands, &mut words)?;
        } else {
            let mut names = grammar::attr_names(ir.kind(op));
            for expected in grammar::class(opcode).operands {
                match expected.kind {
                    OperandKind::IdResultType | OperandKind::IdResult => {}
                    OperandKind::IdRef => {
                        let count = if expected.quantifier == OperandQuantifier::One {
                            1
                        } else {
                            operands.len()
                        };
                        let taken = operands.split_off(..count).unwrap_or_default();
                        self.push_values(taken, &mut words)?;
                    }
                    OperandKind::IdScope | OperandKind::IdMemorySemantics => {
                        let Some(&Attr::Enum(_, value)) =
                            names.next().and_then(|name| ir.attr(op, name))
                        else {
                            return Err(self.error("lacks a scope or memory semantics"));
                        };
                        words.push(self.word_constant(value)?);
                    }
                    // An alignment follows it.
                    OperandKind::MemoryAccess => {
                        names.try_for_each(|name| self.literals(op, name, &mut words))?
                    }
                    _ => self.literals(op, names.next().unwrap_or_default(), &mut words)?,
                }
            }
        }
        self.emit(Section::Body, opcode, &words);
        Ok(())
    }

    fn structural(&mut self, op: Op) -> Result<()> {
        let ir = self.ir;
        match ir.kind(op) {
            dialect::CONSTANT
            | dialect::UNDEF
            | dialect::MLIR_ADDRESSOF
            | dialect::MLIR_REFERENCEOF => {}
            dialect::VARIABLE => {
                let mut words = self.result(op)?;
                self.literals(op, "storage_class", &mut words)?;
                self.push_values(ir.operands(op), &mut words)?;
                self.emit(Section::Functions, spirv::Op::Variable, &words);
            }
            dialect::FUNCTIONCALL => {
                let mut words = self.result(op)?;
                if words.is_empty() {
                    words.extend([self.result_type_id(None)?, self.fresh_id()]);
                }
                words.push(self.symbol(ir.attr(op, "callee"))?);
                self.push_values(ir.operands(op), &mut words)?;
                self.emit(Section::Body, spirv::Op::FunctionCall, &words);
            }
            dialect::KHR_COOPERATIVEMATRIXLOAD => {
                self.matrix_access(op, spirv::Op::CooperativeMatrixLoadKHR)?
            }
            dialect::KHR_COOPERATIVEMATRIXSTORE => {
                self.matrix_access(op, spirv::Op::CooperativeMatrixStoreKHR)?
            }
            dialect::MLIR_SELECTION | dialect::MLIR_LOOP => self.construct(op)?,
            dialect::MLIR_MERGE => {
                let construct = ir.parent_op(op).expect("a merge is in a construct");
                for (result, &value) in ir.results(construct).zip(ir.operands(op)) {
                    let id = self.value(value)?;
                    self.values[result] = Some(id);
                }
            }
            dialect::BRANCH | dialect::BRANCHCONDITIONAL | dialect::SWITCH => self.branch(op)?,
            _ => return Err(self.error("can't be in a function")),
        }
        Ok(())
    }

    /// The layout is a constant among the operands, before the stride.
    fn matrix_access(&mut self, op: Op, opcode: spirv::Op) -> Result<()> {
        let ir = self.ir;
        let layout: dialect::MatrixLayout = ir.get(op, "matrix_layout").expect("it has a layout");
        let mut words = self.result(op)?;
        self.push_values(ir.operands(op), &mut words)?;
        words.insert(words.len() - 1, self.word_constant(layout as u32)?);
        self.literals(op, "memory_operand", &mut words)?;
        self.emit(Section::Body, opcode, &words);
        Ok(())
    }

    /// Its first block continues the current one, and what follows it continues its merge block.
    fn construct(&mut self, op: Op) -> Result<()> {
        let region = self.ir.region(op, 0);
        match (self.ir.kind(op), self.ir.blocks(region)) {
            (_, []) => Ok(()),
            (dialect::MLIR_SELECTION, &[header, .., merge]) => {
                let mut words = Words::from_slice(&[self.label(merge)]);
                self.literals(op, "selection_control", &mut words)?;
                let chooses = self.ir.successors(self.ir.terminator(header)).len() > 1
                    || self.ir.kind(self.ir.terminator(header)) == dialect::SWITCH;
                let instruction = chooses.then_some((spirv::Op::SelectionMerge, words));
                self.ops(header, instruction)?;
                self.inner_blocks(region, &[merge])
                    .into_iter()
                    .chain([merge])
                    .try_for_each(|block| self.block(block, None))
            }
            (dialect::MLIR_LOOP, &[entry, header, .., next_round, merge]) => {
                let mut words = Words::from_slice(&[self.label(merge), self.label(next_round)]);
                self.literals(op, "loop_control", &mut words)?;
                self.ops(entry, None)?;
                self.block(header, Some((spirv::Op::LoopMerge, words)))?;
                let body = self
                    .inner_blocks(region, &[next_round, merge])
                    .into_iter()
                    .filter(|&block| block != header);
                body.chain([next_round, merge])
                    .try_for_each(|block| self.block(block, None))
            }
            _ => Err(self.error("has too few blocks")),
        }
    }

    fn branch(&mut self, op: Op) -> Result<()> {
        let ir = self.ir;
        let mut targets = Words::new();
        for (number, &successor) in ir.successors(op).iter().enumerate() {
            targets.push(self.label(successor));
            if !ir.arguments(successor).is_empty() {
                self.record_edge(successor, ir.successor_operands(op, number))?;
            }
        }
        let mut words = Words::new();
        let opcode = match ir.kind(op) {
            dialect::BRANCH => {
                words = targets;
                spirv::Op::Branch
            }
            dialect::BRANCHCONDITIONAL => {
                words.extend([self.value(ir.operand(op, 0))?, targets[0], targets[1]]);
                self.literals(op, "branch_weights", &mut words)?;
                spirv::Op::BranchConditional
            }
            _ => {
                let selector = ir.operand(op, 0);
                words.extend([self.value(selector)?, targets[0]]);
                if let Some(Attr::Dense(_, cases)) = ir.attr(op, "literals") {
                    for (&case, &target) in cases.iter().zip(&targets[1..]) {
                        words.extend(literal(case, ir.ty(selector)).into_iter().chain([target]));
                    }
                }
                spirv::Op::Switch
            }
        };
        self.emit(Section::Body, opcode, &words);
        Ok(())
    }

    fn record_edge(&mut self, target: Block, passed: &[Value]) -> Result<()> {
        let mut values = Words::new();
        self.push_values(passed, &mut values)?;
        let edges = self.flow.edges.entry(target).or_default();
        match edges.last().filter(|edge| edge.0 == self.flow.label) {
            None => edges.push((self.flow.label, values)),
            Some(edge) if edge.1 == values => {}
            Some(_) => {
                return Err(self
                    .error("passes different values to one block, which a phi can't tell apart"));
            }
        }
        Ok(())
    }
}
