//! Parallel loops, replicated regions and reductions across threads.
//!
//! A parallel loop runs in order. Inside a replicated region, each unit takes every n-th iteration
//! of a loop that is marked with the region's dimensions.

use gangplank_frontend::dialects::scf::Parallel;
use gangplank_frontend::dialects::{acc, gangplank, scf};
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::{Attr, Op, Value};

use super::Compiler;
use super::control::{Bounds, Exit, trip_count};
use crate::code::{Action, Fork, FunctionId, Instruction, Scope};
use crate::context::Int;
use crate::failure::Outcome;
use crate::position::Dims;
use crate::register::{Reg, Slot, flatten};

/// Emits code that folds the second tuple of values into the first.
pub type Combine<'c, C> = &'c dyn Fn(&mut C, &[Slot], &[Slot]) -> Outcome;

impl<'m> Compiler<'_, 'm> {
    pub fn par_dims(&self, op: Op, name: &str) -> &'m [ParDim] {
        if let Some(Attr::ParDims(dims)) = self.ir.attr(op, name) {
            dims
        } else {
            &[]
        }
    }

    /// The dimensions along which replicated units combine their parts of a loop's reductions.
    fn reduced_dims(&self, op: Op) -> Dims {
        let dims = Dims::of(self.par_dims(op, acc::PAR_DIMS));
        if self.ir.attr(op, gangplank::PER_BLOCK).is_some() {
            dims.and(Dims::THREADS)
        } else {
            dims
        }
    }

    pub fn scf_parallel(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        let mut bounds = Vec::new();
        if ir.kind(op) == scf::FORALL {
            let [lower, upper, step] = ["LowerBound", "UpperBound", "Step"]
                .map(|name| self.mixed(op, &format!("static{name}"), &format!("dynamic{name}")));
            bounds.extend((0..lower.len()).map(|at| [lower[at], upper[at], step[at]]));
        } else {
            let given = Parallel(op).bounds(ir).into_iter();
            bounds.extend(given.map(|bounds| bounds.map(|bound| self.int(bound))));
            let results = self.results(op);
            let initial = self.slots(&Parallel(op).initial(ir));
            self.assign(&results, &initial);
        }
        let bounds = bounds
            .into_iter()
            .map(|[lower, upper, step]| Bounds { lower, upper, step });
        let reductions = ir.regions(ir.terminator(ir.body(op)));
        self.parallel_loop(op, bounds.collect(), &|this, sums, values| {
            for ((region, &sum), &value) in reductions.clone().zip(sums).zip(values) {
                this.inline(region, &[sum, value], &[sum]);
            }
            Ok(())
        })
    }

    /// The results of `op` already hold their initial values.
    pub fn parallel_loop(
        &mut self,
        op: Op,
        bounds: Vec<Bounds>,
        combine: Combine<Self>,
    ) -> Outcome {
        let ir = self.ir;
        let sums = self.results(op);
        let dims = Dims::of(self.par_dims(op, acc::PAR_DIMS));
        let [remaining, iteration, units, has_sum] = [(); 4].map(|()| self.register());
        let axes: Vec<(Bounds, Int, Reg)> = (bounds.into_iter().zip(ir.arguments(ir.body(op))))
            .map(|(bounds, &variable)| (bounds, self.int(variable), self.register()))
            .collect();

        let counted = axes.clone();
        let reduced = self.reduced_dims(op);
        self.step(move |cx| {
            let mut total = Some(1u64);
            for &(Bounds { lower, upper, step }, _, count) in &counted {
                let [lower, upper, step] = [lower, upper, step].map(|it| it.get(cx).into());
                cx[count] = trip_count(lower, upper, step)?;
                total = if cx[count] == 0 {
                    Some(0)
                } else {
                    total.and_then(|total| total.checked_mul(cx[count]))
                };
            }
            let total = total.ok_or("the loop has 2^64 iterations or more")?;
            let position = &cx.local.position;
            let (rank, sharers) = position.rank_in(dims.and(position.sharing));
            // Only the first unit starts from the initial values, so that they count once.
            let is_first = position.rank_in(reduced.and(position.sharing)).0 == 0;
            cx[iteration] = rank;
            cx[units] = sharers;
            cx[has_sum] = is_first.into();
            cx[remaining] = total.saturating_sub(rank).div_ceil(sharers);
            Ok(())
        });
        let mut tasks = None;
        let variable = Int {
            reg: iteration,
            bits: 64,
        };
        self.repeat(remaining, variable, units, |this| {
            tasks = this.start_task(op, axes.iter().map(|axis| axis.2).collect(), iteration);
            this.set_variables(axes, iteration);
            this.alloca_scope(op, |this| {
                let terminator = this
                    .block_body(ir.body(op))
                    .expect("the block has a terminator");
                let values = this.operands(terminator);
                this.accumulate(&sums, has_sum, &values, combine)
            })
        })?;
        self.end_tasks(tasks);

        if reduced != Dims::NONE && !sums.is_empty() {
            self.reduce_across(Scope::Sharing(reduced), &sums, has_sum, combine)?;
        }
        if dims != Dims::NONE && ir.attr(op, gangplank::NOWAIT).is_none() {
            self.collective(Scope::Sharing(dims.and(Dims::THREADS)), Action::Meet);
        }
        Ok(())
    }

    /// Sets the induction variables for an iteration, counted in row-major order.
    fn set_variables(&mut self, axes: Vec<(Bounds, Int, Reg)>, iteration: Reg) {
        self.compute(move |cx| {
            let mut rest = cx[iteration];
            for &(bounds, variable, count) in axes.iter().rev() {
                let count = cx[count];
                let mut number = std::mem::take(&mut rest);
                // Most loops have one dimension, and need no division.
                if number >= count {
                    rest = number / count;
                    number %= count;
                }
                let distance = (number as i64).wrapping_mul(bounds.step.get(cx));
                variable.set(cx, bounds.lower.get(cx).wrapping_add(distance));
            }
        });
    }

    /// Folds `values` into `sums`, or starts `sums` from them.
    fn accumulate(
        &mut self,
        sums: &[Slot],
        has_sum: Reg,
        values: &[Slot],
        combine: Combine<Self>,
    ) -> Outcome {
        if sums.is_empty() {
            return Ok(());
        }
        let end = self.label();
        self.when(has_sum, |this| {
            combine(this, sums, values).map(|()| this.jump(end))
        })?;
        self.assign(sums, values);
        self.set(has_sum, 1);
        self.place(end);
        Ok(())
    }

    /// Leaves in every thread's `sums` the combination, in order of rank, of those for which
    /// `has_sum` is set.
    pub fn reduce_across(
        &mut self,
        scope: Scope,
        sums: &[Slot],
        has_sum: Reg,
        combine: Combine<Self>,
    ) -> Outcome {
        let gather = Action::Gather {
            values: flatten(sums),
            present: has_sum,
        };
        self.collective(scope, gather);
        let values: Vec<_> = sums.iter().map(|sum| self.temporary(sum.ty)).collect();
        let regs = flatten(&values);
        let has_more = self.register();
        let start = self.label_here();
        self.compute(move |cx| {
            cx[has_more] = u64::from(!cx.local.inbox.is_empty());
            for &reg in &regs {
                cx[reg] = cx.local.inbox.pop().unwrap_or(0);
            }
        });
        self.when(has_more, |this| {
            this.accumulate(sums, has_sum, &values, combine)
                .map(|()| this.emit(Instruction::Jump(start)))
        })?;
        self.collective(scope, Action::Broadcast(flatten(sums)));
        Ok(())
    }

    /// An op whose results are its operands, reduced over `scope`.
    pub fn all_reduce(&mut self, op: Op, scope: Scope, combine: Combine<Self>) -> Outcome {
        let sums = self.results(op);
        let values = self.operands(op);
        let has_sum = self.constant(1);
        self.assign(&sums, &values);
        self.reduce_across(scope, &sums, has_sum, combine)
    }

    /// An op that reduces its operands over `dims`, and whose region combines them.
    pub fn all_reduce_by_region(&mut self, op: Op, dims: Dims) -> Outcome {
        self.all_reduce(op, Scope::Dims(dims), &|this, sums, values| {
            this.inline(this.ir.region(op, 0), &[sums, values].concat(), sums);
            Ok(())
        })
    }

    pub fn gangplank(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        let dims = Dims::of(self.par_dims(op, "dims"));
        match ir.kind(op) {
            gangplank::DATA_CLAUSE | gangplank::DISCARD => Ok(()),
            gangplank::DATA_ENTER | gangplank::DATA_EXIT | gangplank::DATA_UPDATE => {
                self.data_directive(op)
            }
            gangplank::DEVICE_VIEW => self.device_view(op),
            gangplank::IS_ALIGNED => {
                let [memref] = self.leading_operands(op);
                let result = self.result(op).reg;
                let bytes = self.element(memref).bytes();
                self.compute(move |cx| {
                    cx[result] = cx.memref(memref).has_aligned_rows(bytes).into()
                });
                Ok(())
            }
            gangplank::OVERLAP => {
                let sides = self
                    .leading_operands::<2>(op)
                    .map(|it| (it, self.element(it).bytes()));
                let result = self.result(op).reg;
                self.step(move |cx| {
                    let [(a, a_bytes), (b, b_bytes)] =
                        sides.map(|(memref, bytes)| (cx.memref(memref), bytes));
                    let a_span = a.span(a_bytes)?;
                    let b_span = b.span(b_bytes)?;
                    cx[result] = (a.buffer == b.buffer
                        && a_span.start.max(b_span.start) < a_span.end.min(b_span.end))
                    .into();
                    Ok(())
                });
                Ok(())
            }
            gangplank::ALL_REDUCE => self.all_reduce_by_region(op, dims),
            gangplank::REPLICATE if dims == Dims::NONE => {
                self.set_unit(op);
                self.region(ir.region(op, 0), Exit::Yield(&[]));
                Ok(())
            }
            gangplank::REPLICATE => {
                let mut reduces_over_blocks = |inner| {
                    let over = self.reduced_dims(inner).and(dims).and(Dims::BLOCKS);
                    over != Dims::NONE && ir.results(inner).len() != 0
                };
                let blocks_together = ir.find(op, &mut reduces_over_blocks).is_some();
                let (body, arguments) = self.outline(op, &ir.captures(op));
                let limit = self.operands(op).first().map(|slot| slot.reg);
                self.fork(Fork {
                    body,
                    arguments,
                    dims,
                    limit,
                    shares_loops: true,
                    blocks_together,
                })
            }
            _ => Err(self.unsupported(op)),
        }
    }

    /// The function for the body of `op`, and the registers to pass it.
    pub fn outline(&mut self, op: Op, arguments: &[Value]) -> (FunctionId, Box<[Reg]>) {
        (self.program.number(op), flatten(&self.slots(arguments)))
    }

    pub fn fork(&mut self, fork: Fork) -> Outcome {
        if self.executable.is_some() {
            return Err("device code is left in the host program, outside any offload".into());
        }
        self.emit(Instruction::Fork(Box::new(fork)));
        Ok(())
    }

    pub fn replicate_body(&mut self, op: Op) -> Outcome {
        self.slots(&self.ir.captures(op));
        self.set_unit(op);
        self.region(self.ir.region(op, 0), Exit::Return);
        self.emit(Instruction::Return(Box::default()));
        Ok(())
    }

    /// Sets the arguments of a replicated region: its unit's ids, then the widths.
    fn set_unit(&mut self, op: Op) {
        let Some(entry) = self.ir.entry(self.ir.region(op, 0)) else {
            return;
        };
        let dims = self.par_dims(op, "dims");
        let arguments = self.slots(self.ir.arguments(entry));
        for (number, (&dim, argument)) in dims.iter().chain(dims).zip(arguments).enumerate() {
            let is_width = number >= dims.len();
            self.compute(move |cx| {
                let position = &cx.local.position;
                let values = if is_width {
                    position.widths
                } else {
                    position.ids
                };
                cx[argument.reg] =
                    Dims::number(dim).map_or(is_width.into(), |dim| values[dim].into());
            });
        }
    }
}
