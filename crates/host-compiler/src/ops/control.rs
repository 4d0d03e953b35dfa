//! Regions, branches and sequential loops.

use gangplank_abi::host::{Bounds, Instruction, Int, Label, Reg, Step};
use gangplank_abi::scalar::Operation;
use gangplank_frontend::dialects::scf::{For, If};
use gangplank_frontend::dialects::{cf, memref, scf, ub};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Block, Op, Region, Traits, Value};

use crate::slot::{Slot, flatten, mask};
use crate::{Compiled, Compiler, Extension};

/// Where control goes when it leaves a region.
#[derive(Clone, Copy)]
pub enum Exit<'a> {
    Return,
    /// To the code that follows, with the terminator's operands in these slots.
    Yield(&'a [Slot]),
}

impl<E: Extension> Compiler<'_, '_, E> {
    pub fn control(&mut self, op: Op) -> Compiled {
        let ir = self.ir;
        let results = self.results(op);
        match ir.kind(op) {
            cf::ASSERT => {
                let [holds] = self.leading_operands(op);
                let message = format!("assertion failed: {}", self.text(op, "msg"));
                self.unless(holds.reg, |this| this.fail(&message));
            }
            scf::FOR => {
                let [lower, upper, step] = For(op).bounds(ir).map(|bound| self.int(bound));
                let bounds = Bounds { lower, upper, step };
                self.for_loop(op, bounds, For(op).initial(ir), For(op).is_unsigned(ir));
            }
            scf::WHILE => self.while_loop(op, &results),
            scf::IF => {
                let condition = self.slot(If(op).condition(ir)).reg;
                self.if_else(op, condition);
            }
            scf::INDEX_SWITCH => {
                let [selector] = self.leading_operands(op);
                let end = self.label();
                let cases = self.integers(op, "cases");
                for (case, region) in cases.into_iter().zip(ir.regions(op).skip(1)) {
                    self.when_equal(selector, case, |this| {
                        this.region(region, Exit::Yield(&results));
                        this.jump(end);
                    });
                }
                self.region(ir.region(op, 0), Exit::Yield(&results));
                self.place(end);
            }
            scf::EXECUTE_REGION => self.region(ir.region(op, 0), Exit::Yield(&results)),
            scf::PARALLEL | scf::FORALL => return self.scf_parallel(op),
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    /// All of a block but its terminator, which it gives.
    pub fn block_body(&mut self, block: Block) -> Option<Op> {
        let ir = self.ir;
        let terminator = ir
            .last_op(block)
            .filter(|&op| ir.has(op, Traits::TERMINATOR));
        for op in ir.ops(block).filter(|&op| Some(op) != terminator) {
            self.op(op);
        }
        terminator
    }

    /// A region whose entry arguments are already set. An empty one does nothing.
    pub fn region(&mut self, region: Region, exit: Exit) {
        let ir = self.ir;
        let end = self.label();
        let blocks = ir.blocks(region);
        for &block in blocks {
            let label = self.label();
            self.blocks.insert(block, label);
        }
        for &block in blocks {
            self.place(self.blocks[&block]);
            let end = (Some(&block) != blocks.last()).then_some(end);
            match self.block_body(block) {
                Some(terminator) => {
                    self.or_fail(terminator, |this| this.terminator(terminator, exit, end))
                }
                None => self.leave(&[], exit, end),
            }
        }
        self.place(end);
    }

    /// A region with its entry arguments.
    pub fn inline(&mut self, region: Region, arguments: &[Slot], results: &[Slot]) {
        if let Some(entry) = self.ir.entry(region) {
            let parameters = self.slots(self.ir.arguments(entry));
            self.assign(&parameters, arguments);
        }
        self.region(region, Exit::Yield(results));
    }

    fn terminator(&mut self, op: Op, exit: Exit, end: Option<Label>) -> Compiled {
        let ir = self.ir;
        match ir.kind(op) {
            cf::BR => self.branch(op, 0),
            cf::COND_BR => {
                let [condition] = self.leading_operands(op);
                self.when(condition.reg, |this| this.branch(op, 0));
                self.branch(op, 1);
            }
            cf::SWITCH => {
                let [flag] = self.leading_operands(op);
                self.check_types(op)?;
                for (number, case) in self.integers(op, "case_values").into_iter().enumerate() {
                    self.when_equal(flag, case, |this| this.branch(op, number + 1));
                }
                self.branch(op, 0);
            }
            ub::UNREACHABLE => return Err("control reached `ub.unreachable`".into()),
            _ if ir.successors(op).is_empty() => self.leave(ir.operands(op), exit, end),
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    fn leave(&mut self, values: &[Value], exit: Exit, end: Option<Label>) {
        let values = self.slots(values);
        match exit {
            Exit::Return => self.emit(Instruction::Return(flatten(&values))),
            Exit::Yield(results) => {
                self.assign(results, &values);
                if let Some(end) = end {
                    self.jump(end);
                }
            }
        }
    }

    fn branch(&mut self, op: Op, successor: usize) {
        let ir = self.ir;
        let block = self.ir.successors(op)[successor];
        let parameters = self.slots(ir.arguments(block));
        let values = self.slots(ir.successor_operands(op, successor));
        self.assign(&parameters, &values);
        self.jump(self.blocks[&block]);
    }

    fn when_equal(&mut self, selector: Slot, case: i64, then: impl FnOnce(&mut Self)) {
        let case = case as u64 & mask(self.bits(selector.ty));
        let matches = self.compare_constant(IntPredicate::Eq, selector.reg, case as i64);
        self.when(matches, then);
    }

    /// An `scf.if` or `affine.if`.
    pub fn if_else(&mut self, op: Op, condition: Reg) {
        let results = self.results(op);
        let end = self.label();
        let then = self.ir.region(op, 0);
        let otherwise = self.ir.region(op, 1);
        self.when(condition, |this| {
            this.region(then, Exit::Yield(&results));
            if this.ir.entry(otherwise).is_some() {
                this.jump(end);
            }
        });
        self.region(otherwise, Exit::Yield(&results));
        self.place(end);
    }

    /// An `scf.for` or `affine.for`.
    pub fn for_loop(&mut self, op: Op, bounds: Bounds, inits: &[Value], is_unsigned: bool) {
        let ir = self.ir;
        let arguments = self.slots(ir.arguments(ir.body(op)));
        let variable = self.as_int(arguments[0]);
        let carried = &arguments[1..];
        let inits = self.slots(inits);
        let results = self.results(op);
        let remaining = self.register();
        self.assign(carried, &inits);
        self.step(Step::CountTrips {
            bounds,
            is_unsigned,
            count: remaining,
        });
        self.set_int(variable, bounds.lower.reg);
        self.with_iterations_counted(op, |this, count| {
            this.repeat(remaining, variable, bounds.step.reg, |this| {
                count(this);
                let body = |this: &mut Self| this.region(ir.region(op, 0), Exit::Yield(carried));
                // Code that carries an alloca out of its iteration runs under `mlir-runner`, so it
                // is let live.
                if carried.iter().any(|slot| slot.ty.is_memref()) {
                    body(this)
                } else {
                    this.alloca_scope(op, body)
                }
            })
        });
        self.assign(&results, carried);
    }

    /// Compiles the loop `op` with `compile`, which gets what to emit at the start of each
    /// iteration.
    fn with_iterations_counted(
        &mut self,
        op: Op,
        compile: impl FnOnce(&mut Self, &dyn Fn(&mut Self)),
    ) {
        if !E::counts_iterations(self, op) {
            return compile(self, &|_| {});
        }
        let count = self.register();
        let one = self.constant(1);
        self.set(count, 0);
        self.iterations.push(count);
        compile(self, &|this| {
            this.apply_into(count, Operation::AddI, count, one)
        });
        self.iterations.pop();
    }

    /// Runs `body` as many times as `remaining` says, stepping `variable` in between.
    pub fn repeat<T>(
        &mut self,
        remaining: Reg,
        variable: Int,
        step: Reg,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.when(remaining, |this| {
            let start = this.label_here();
            let outcome = body(this);
            E::before_jump_back(this);
            this.emit(Instruction::Repeat {
                remaining,
                variable: variable.reg,
                step,
                mask: mask(variable.bits),
                body: start,
            });
            outcome
        })
    }

    fn while_loop(&mut self, op: Op, results: &[Slot]) {
        let ir = self.ir;
        let carried = self.slots(ir.arguments(ir.body(op)));
        let inits = self.operands(op);
        self.assign(&carried, &inits);
        self.with_iterations_counted(op, |this, count| {
            let start = this.label_here();
            count(this);
            let condition = this
                .block_body(ir.body(op))
                .map(|op| this.operands(op))
                .expect("the block has a terminator");
            this.when(condition[0].reg, |this| {
                this.inline(ir.region(op, 1), &condition[1..], &carried);
                this.jump(start);
            });
            this.assign(results, &condition[1..]);
        });
    }

    /// Frees what `body`, the code of `op`'s regions, takes with `memref.alloca`.
    pub fn alloca_scope<T>(&mut self, op: Op, body: impl FnOnce(&mut Self) -> T) -> T {
        let ir = self.ir;
        if ir
            .find(op, &mut |inner| ir.kind(inner) == memref::ALLOCA)
            .is_none()
        {
            return body(self);
        }
        let mark = self.register();
        self.step(Step::CountAllocas(mark));
        let outcome = body(self);
        self.step(Step::FreeAllocas(mark));
        outcome
    }
}
