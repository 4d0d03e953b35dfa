//! Structured control flow.

use crate::dialects::{cf, scf};
use crate::{Attr, Block, Builder, NewOp, Op, Type, Value, Values};

impl Builder<'_> {
    /// A `cf.assert`.
    pub fn assert_that(&mut self, holds: Value, message: &str) -> Op {
        let assertion = NewOp::new(cf::ASSERT).operands(&[holds]);
        self.insert(assertion.attr("msg", Attr::string(message)))
    }

    /// An `scf.if` without results or else branch.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Builder)) {
        let op = self.insert(NewOp::new(scf::IF).operands(&[condition]).regions(2));
        self.fill_region(op, 0, &[], |b, _| {
            then(b);
            Values::new()
        });
    }

    /// An `scf.if` whose results, of the given types, are what the branches return.
    pub fn if_else(
        &mut self,
        condition: Value,
        types: &[Type],
        then: impl FnOnce(&mut Builder) -> Values,
        otherwise: impl FnOnce(&mut Builder) -> Values,
    ) -> Values {
        let op = self.insert(
            NewOp::new(scf::IF)
                .operands(&[condition])
                .results(types)
                .regions(2),
        );
        self.fill_region(op, 0, &[], |b, _| then(b));
        self.fill_region(op, 1, &[], |b, _| otherwise(b));
        self.results(op).collect()
    }

    /// An `scf.if` with one result.
    pub fn if_value(
        &mut self,
        condition: Value,
        ty: Type,
        then: impl FnOnce(&mut Builder) -> Value,
        otherwise: impl FnOnce(&mut Builder) -> Value,
    ) -> Value {
        let then = |b: &mut Builder| Values::from_elem(then(b), 1);
        let otherwise = |b: &mut Builder| Values::from_elem(otherwise(b), 1);
        self.if_else(condition, &[ty], then, otherwise)[0]
    }

    /// An `scf.for`. `body` gets the induction variable and the carried values, and returns their
    /// next values.
    pub fn for_loop(
        &mut self,
        [lower, upper, step]: [Value; 3],
        initial: &[Value],
        body: impl FnOnce(&mut Builder, Value, &[Value]) -> Values,
    ) -> Values {
        let types = self.types(initial);
        let op = self.insert(
            NewOp::new(scf::FOR)
                .operands(&[lower, upper, step])
                .operands(initial)
                .results(&types)
                .regions(1),
        );
        let arguments = [&[self.ty(lower)], &types[..]].concat();
        self.fill_region(op, 0, &arguments, |b, arguments| {
            body(b, arguments[0], &arguments[1..])
        });
        self.results(op).collect()
    }

    /// An `scf.while` that runs `body` at least once. It returns whether to go on, and the next
    /// carried values.
    pub fn do_while(
        &mut self,
        initial: &[Value],
        body: impl FnOnce(&mut Builder, &[Value]) -> (Value, Values),
    ) -> Values {
        let types = self.types(initial);
        let op = self.insert(
            NewOp::new(scf::WHILE)
                .operands(initial)
                .results(&types)
                .regions(2),
        );
        let (before, arguments) = self.open_region(op, 0, &types);
        let mut b = self.at_end(before);
        let (again, next) = body(&mut b, &arguments);
        b.insert(
            NewOp::new(scf::CONDITION)
                .operands(&[again])
                .operands(&next),
        );
        self.fill_region(op, 1, &types, |_, arguments| arguments.into());
        self.results(op).collect()
    }

    /// Gives a region of `op` its entry block, and returns that with its arguments.
    pub fn open_region(&mut self, op: Op, index: usize, arguments: &[Type]) -> (Block, Values) {
        let region = self.region(op, index);
        let block = self.add_block(region, arguments);
        (block, self.arguments(block).into())
    }

    fn fill_region(
        &mut self,
        op: Op,
        index: usize,
        arguments: &[Type],
        body: impl FnOnce(&mut Builder, &[Value]) -> Values,
    ) {
        let (block, arguments) = self.open_region(op, index, arguments);
        let mut b = self.at_end(block);
        let yielded = body(&mut b, &arguments);
        b.statement(scf::YIELD, &yielded);
    }
}
