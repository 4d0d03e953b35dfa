//! Parallel loops, which the host runs in order.

use gangplank_abi::host::{Bounds, Int, Reg, Step};
use gangplank_abi::scalar::Operation;
use gangplank_frontend::Op;
use gangplank_frontend::dialects::scf;
use gangplank_frontend::dialects::scf::Parallel;

use crate::slot::Slot;
use crate::{Compiled, Compiler, Extension, Iterations};

/// Emits code that folds the second tuple of values into the first.
pub type Combine<'c, E> = &'c dyn Fn(&mut Compiler<E>, &[Slot], &[Slot]) -> Compiled;

impl<E: Extension> Compiler<'_, '_, E> {
    pub fn scf_parallel(&mut self, op: Op) -> Compiled {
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
    pub fn parallel_loop(&mut self, op: Op, bounds: Vec<Bounds>, combine: Combine<E>) -> Compiled {
        let ir = self.ir;
        let sums = self.results(op);
        let count = |&bounds: &Bounds| {
            let count = self.register();
            self.step(Step::CountTrips {
                bounds,
                is_unsigned: false,
                count,
            });
            count
        };
        let counts: Vec<_> = bounds.iter().map(count).collect();
        let total = self.product_of_counts(&counts);
        let [current, stride, remaining, has_sum] = [(); 4].map(|()| self.register());
        self.set(current, 0);
        self.set(stride, 1);
        self.set(has_sum, 1);
        self.copy(remaining, total);
        let iterations = Iterations {
            counts,
            current,
            stride,
            remaining,
            has_sum,
        };
        E::before_parallel(self, op, &iterations);

        let mut kept = None;
        self.repeat(remaining, Int::wide(current), stride, |this| {
            kept = E::before_iteration(this, op, &iterations);
            this.set_variables(op, &bounds, &iterations);
            this.alloca_scope(op, |this| {
                let terminator = this
                    .block_body(ir.body(op))
                    .expect("the block has a terminator");
                let values = this.operands(terminator);
                this.accumulate(&sums, has_sum, &values, combine)
            })
        })?;
        E::after_parallel(self, op, &iterations, kept, combine)
    }

    fn product_of_counts(&mut self, counts: &[Reg]) -> Reg {
        let (mut total, rest) = match *counts {
            [] => return self.constant(1),
            [only] => return only,
            [first, ref rest @ ..] => (first, rest),
        };
        let mut lost = self.constant(0);
        let mut least = total;
        for &count in rest {
            let high = self.apply(Operation::MulHighUI, total, count);
            lost = self.apply(Operation::OrI, lost, high);
            least = self.apply(Operation::MinUI, least, count);
            total = self.apply(Operation::MulI, total, count);
        }
        // With a count of 0 the product is right, whatever it went through.
        let overflows = self.apply(Operation::MinUI, lost, least);
        let message = "the loop has 2^64 iterations or more";
        self.fail_if(overflows, vec![message.into()]);
        total
    }

    /// Sets the induction variables for the current iteration.
    fn set_variables(&mut self, op: Op, bounds: &[Bounds], iterations: &Iterations) {
        let variables = self.ints(self.ir.arguments(self.ir.body(op)));
        let mut rest = iterations.current;
        for (axis, bounds) in bounds.iter().enumerate().rev() {
            let mut number = rest;
            if axis > 0 {
                number = self.apply(Operation::RemUI, rest, iterations.counts[axis]);
                rest = self.apply(Operation::DivUI, rest, iterations.counts[axis]);
            }
            let value = self.add_products(bounds.lower.reg, &[number], &[bounds.step.reg]);
            self.set_int(variables[axis], value);
        }
    }

    /// Folds `values` into `sums`, or starts `sums` from them.
    pub fn accumulate(
        &mut self,
        sums: &[Slot],
        has_sum: Reg,
        values: &[Slot],
        combine: Combine<E>,
    ) -> Compiled {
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
}
