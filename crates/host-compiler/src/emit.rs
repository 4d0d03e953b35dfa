//! Registers, labels and instructions: the tools that every op is compiled with.

use gangplank_abi::host::{Element, Extents, Instruction, Int, Label, Reg, Step};
use gangplank_abi::scalar::Evaluator;
use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::enums::{FromAttr, ParDim};
use gangplank_frontend::eval::evaluator_of_kind;
use gangplank_frontend::{Attr, Op, OpKind, Type, Value};

use crate::slot::{self, Slot, flatten};
use crate::{Compiled, Compiler, Extension};

/// Registers.
impl<E: Extension> Compiler<'_, '_, E> {
    pub fn temporary(&mut self, ty: Type) -> Slot {
        let start = self.function.frame.len();
        let width = slot::width(ty).unwrap_or(0);
        self.function.frame.resize(start + width, 0);
        Slot {
            reg: Reg(start as u32),
            width,
            ty,
        }
    }

    pub fn register(&mut self) -> Reg {
        self.temporary(Type::I64).reg
    }

    /// A register that starts as `bits`. Unless it is written, that takes no instruction.
    pub fn constant(&mut self, bits: u64) -> Reg {
        let reg = self.register();
        self.function.frame[reg.number()] = bits;
        reg
    }

    pub fn constant_int(&mut self, value: i64) -> Int {
        Int {
            reg: self.constant(value as u64),
            bits: 64,
        }
    }

    pub fn slot(&mut self, value: Value) -> Slot {
        if let Some(&slot) = self.slots.get(&value) {
            return slot;
        }
        let slot = self.temporary(self.ir.ty(value));
        self.slots.insert(value, slot);
        slot
    }

    pub fn slots(&mut self, values: &[Value]) -> Vec<Slot> {
        values.iter().map(|&value| self.slot(value)).collect()
    }

    pub fn operand(&mut self, op: Op, name: &str) -> Slot {
        self.slot(self.ir.named_operand(op, name))
    }

    pub fn optional_operand(&mut self, op: Op, name: &str) -> Option<Slot> {
        self.ir
            .operand_group(op, name)
            .first()
            .map(|&value| self.slot(value))
    }

    /// The first `N` operands, for a pattern to name.
    pub fn leading_operands<const N: usize>(&mut self, op: Op) -> [Slot; N] {
        std::array::from_fn(|number| self.slot(self.ir.operand(op, number)))
    }

    pub fn operands(&mut self, op: Op) -> Vec<Slot> {
        self.slots(self.ir.operands(op))
    }

    pub fn result(&mut self, op: Op) -> Slot {
        self.slot(self.ir.result(op))
    }

    pub fn results(&mut self, op: Op) -> Vec<Slot> {
        self.ir.results(op).map(|value| self.slot(value)).collect()
    }

    pub fn bits(&self, ty: Type) -> u32 {
        slot::lane_bits(ty, self.index_bits).unwrap_or(64)
    }

    pub fn as_int(&self, slot: Slot) -> Int {
        Int {
            reg: slot.reg,
            bits: self.bits(slot.ty),
        }
    }

    pub fn int(&mut self, value: Value) -> Int {
        let slot = self.slot(value);
        self.as_int(slot)
    }

    pub fn ints(&mut self, values: &[Value]) -> Vec<Int> {
        values.iter().map(|&value| self.int(value)).collect()
    }

    pub fn int_operands(&mut self, op: Op, name: &str) -> Vec<Int> {
        self.ints(self.ir.operand_group(op, name))
    }

    pub fn int_result(&mut self, op: Op) -> Int {
        self.int(self.ir.result(op))
    }

    /// The entries of the attribute `statics`, with the operands of the field `dynamics` in the
    /// place of each `?`.
    pub fn mixed(&mut self, op: Op, statics: &str, dynamics: &str) -> Vec<Int> {
        let statics = self
            .integers(op, statics)
            .into_iter()
            .map(|value| Some(value).filter(|&value| value != DYNAMIC));
        self.fill_in(statics, self.ir.operand_group(op, dynamics))
    }

    pub fn fill_in(
        &mut self,
        extents: impl IntoIterator<Item = Option<i64>>,
        dynamics: &[Value],
    ) -> Vec<Int> {
        let mut dynamics = dynamics.iter();
        let entry = |extent| match extent {
            Some(value) => self.constant_int(value),
            None => self.int(*dynamics.next().expect("there is an operand for each `?`")),
        };
        extents.into_iter().map(entry).collect()
    }

    /// The elements of a memref.
    pub fn element(&self, memref: Slot) -> Element {
        slot::element(memref.ty.element(), self.index_bits)
    }
}

/// Attributes, which the verifier has checked.
impl<'m, E: Extension> Compiler<'_, 'm, E> {
    pub fn attr(&self, op: Op, name: &str) -> &'m Attr {
        self.ir
            .attr(op, name)
            .unwrap_or_else(|| panic!("{:?} has its attribute `{name}`", self.ir.kind(op)))
    }

    pub fn text(&self, op: Op, name: &str) -> String {
        let text = self.attr(op, name).as_str();
        text.expect("an attribute is of its declared kind").into()
    }

    pub fn list(&self, op: Op, name: &str) -> &'m [Attr] {
        let items = self.attr(op, name).as_array();
        items.expect("an attribute is of its declared kind")
    }

    pub fn get<T: FromAttr>(&self, op: Op, name: &str) -> T {
        T::from_attr(self.attr(op, name)).expect("an attribute is of its declared kind")
    }

    pub fn par_dims(&self, op: Op, name: &str) -> &'m [ParDim] {
        match self.ir.attr(op, name) {
            Some(Attr::ParDims(dims)) => dims,
            _ => &[],
        }
    }

    /// A list of integers, in any of its spellings; empty if it is absent.
    pub fn integers(&self, op: Op, name: &str) -> Extents {
        self.ir.attr(op, name).map(integers_of).unwrap_or_default()
    }
}

pub fn integers_of(attr: &Attr) -> Extents {
    match attr {
        Attr::DenseArray(_, values) => values[..].into(),
        Attr::Array(items) => items.iter().filter_map(Attr::as_int).collect(),
        Attr::Dense(ty, bits) => {
            let count = match ty.kind() {
                gangplank_frontend::TypeKind::Tensor {
                    shape: Some(shape), ..
                } => shape.iter().flatten().product(),
                _ => ty.as_vector().map_or(bits.len(), |vector| vector.lanes()) as i64,
            };
            bits.iter()
                .cycle()
                .take(count as usize)
                .map(|&bits| bits as i64)
                .collect()
        }
        _ => Extents::new(),
    }
}

/// Instructions.
impl<E: Extension> Compiler<'_, '_, E> {
    pub fn emit(&mut self, instruction: Instruction) {
        self.function.code.push(instruction);
        self.function.origins.push(self.loc.0);
    }

    pub fn step(&mut self, step: Step) {
        self.emit(Instruction::Step(Box::new(step)));
    }

    pub fn evaluator(&self, kind: OpKind, ty: Type) -> Compiled<Evaluator> {
        let evaluator = evaluator_of_kind(kind, ty.element(), self.index_bits);
        evaluator.ok_or_else(|| format!("'{}' cannot combine values of type `{ty}`", kind.name()))
    }

    pub fn eval(&mut self, evaluator: Evaluator, result: Reg, a: Reg, b: Reg) {
        self.eval_three(evaluator, result, [a, b, b]);
    }

    pub fn eval_three(&mut self, evaluator: Evaluator, result: Reg, operands: [Reg; 3]) {
        self.emit(Instruction::Eval {
            evaluator,
            result,
            operands,
        });
    }

    pub fn copy(&mut self, to: Reg, from: Reg) {
        if to != from {
            self.emit(Instruction::Move { to, from });
        }
    }

    pub fn set(&mut self, to: Reg, bits: u64) {
        let from = self.constant(bits);
        self.copy(to, from);
    }

    /// Assigns all of `to` at once, so that `from` may hold some of them.
    pub fn assign(&mut self, to: &[Slot], from: &[Slot]) {
        let written: rustc_hash::FxHashSet<_> = to.iter().map(|slot| slot.reg.0).collect();
        let mut sources = from.to_vec();
        for (source, target) in sources.iter_mut().zip(to) {
            if source.reg != target.reg && written.contains(&source.reg.0) {
                let saved = self.temporary(source.ty);
                for (to, from) in saved.regs().zip(source.regs()) {
                    self.copy(to, from);
                }
                *source = saved;
            }
        }
        for (&to, &from) in flatten(to).iter().zip(&flatten(&sources)) {
            self.copy(to, from);
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(u32::MAX);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.function.code.len() as u32;
    }

    pub fn label_here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    pub fn jump(&mut self, label: Label) {
        if self.labels[label.0 as usize] != u32::MAX {
            E::before_jump_back(self);
        }
        self.emit(Instruction::Jump(label));
    }

    /// Emits `then`, to run only if `condition` is not 0.
    pub fn when<T>(&mut self, condition: Reg, then: impl FnOnce(&mut Self) -> T) -> T {
        let after = self.label();
        self.emit(Instruction::JumpIfZero(condition, after));
        let outcome = then(self);
        self.place(after);
        outcome
    }

    /// Emits `otherwise`, to run only if `condition` is 0.
    pub fn unless(&mut self, condition: Reg, otherwise: impl FnOnce(&mut Self)) {
        let after = self.label();
        self.when(condition, |this| this.jump(after));
        otherwise(self);
        self.place(after);
    }
}
