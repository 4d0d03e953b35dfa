//! Selections, loops and calls.
//!
//! Values leave a region through function variables that its body stores, and a continue block only
//! branches back. Every driver turns the variables into registers, and this is the one form of loop
//! that naga translates rightly.

use gangplank_frontend::dialects::spirv;
use gangplank_frontend::{Attr, Block, Builder, NewOp, Op, Result, Type, Value, Values};

use super::convert::{Converter, convert_in_place, linked_name, returned_type, unsupported};

impl Converter<'_> {
    pub fn selection(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let variables = self.variables_for(b, &b.results(op).collect::<Values>());
        let mut arms = [None; 2];
        for (arm, region) in arms.iter_mut().zip(b.regions(op)) {
            *arm = b.take_blocks(region).first().copied();
        }
        let condition = b.operand(op, 0);
        let merge = b.spirv_selection(condition, arms);
        for arm in arms.into_iter().flatten() {
            self.block(b, arm)?;
            let yielded = take_terminator(b, arm);
            let mut b = b.at_end(arm);
            store_all(&mut b, &variables, &yielded);
            b.spirv_branch(merge);
        }
        replace_by_loads(b, op, &variables);
        Ok(())
    }

    pub fn counted_loop(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let operands = Values::from(b.operands(op));
        let &[lower, upper, step, ref initial @ ..] = &operands[..] else {
            unreachable!("a loop has bounds")
        };
        let ty = b.ty(lower);
        if ty == Type::I1 {
            return Err(unsupported(b, op));
        }
        let less = if b.attr(op, "unsignedCmp").is_some() {
            spirv::ULESSTHAN
        } else {
            spirv::SLESSTHAN
        };
        let counter = self.variable(b, ty);
        let carried = self.variables_for(b, initial);
        b.spirv_store(counter, lower);
        store_all(b, &carried, initial);

        let header = b.create_block();
        let body = take_block(b, op, 0);
        let [next_round, merge] = b.spirv_loop(header, body);
        let mut test = b.at_end(header);
        let induction = test.spirv_load(counter);
        let goes_on = test.op(less, &[induction, upper], Type::I1);
        test.spirv_branch_if(goes_on, body, merge);

        let mut arguments = load_at_start(b, body, &carried);
        arguments.insert(0, induction);
        substitute_arguments(b, body, &arguments);
        self.block(b, body)?;
        let yielded = take_terminator(b, body);
        let mut end = b.at_end(body);
        store_all(&mut end, &carried, &yielded);
        let next = end.op(spirv::IADD, &[induction, step], ty);
        end.spirv_store(counter, next);
        end.spirv_branch(next_round);
        replace_by_loads(b, op, &carried);
        Ok(())
    }

    pub fn while_loop(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let initial = Values::from(b.operands(op));
        let carried = self.variables_for(b, &initial);
        let results = self.variables_for(b, &b.results(op).collect::<Values>());
        store_all(b, &carried, &initial);

        let before = take_block(b, op, 0);
        let after = take_block(b, op, 1);
        let [next_round, merge] = b.spirv_loop(before, after);
        let arguments = load_at_start(b, before, &carried);
        substitute_arguments(b, before, &arguments);
        self.block(b, before)?;
        let condition = take_terminator(b, before);
        let mut test = b.at_end(before);
        store_all(&mut test, &results, &condition[1..]);
        test.spirv_branch_if(condition[0], after, merge);

        substitute_arguments(b, after, &condition[1..]);
        self.block(b, after)?;
        let yielded = take_terminator(b, after);
        let mut end = b.at_end(after);
        store_all(&mut end, &carried, &yielded);
        end.spirv_branch(next_round);
        replace_by_loads(b, op, &results);
        Ok(())
    }

    pub fn call(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let callee = linked_name(
            &b.attr(op, "callee")
                .and_then(Attr::as_symbol)
                .expect("a call has a callee")[0],
        );
        let types = b.types(&b.results(op).collect::<Values>());
        let call = NewOp::new(spirv::FUNCTIONCALL)
            .attr("callee", Attr::symbol(&[&callee]))
            .operands(b.operands(op));
        let call = b.insert(call.results(returned_type(&types).as_slice()));
        let mut results: Values = b.results(call).collect();
        if types.len() > 1 {
            results = (0..types.len())
                .map(|member| b.spirv_extract(results[0], member as u32))
                .collect();
        }
        b.replace(op, &results);
        Ok(())
    }

    pub fn leave(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let values = Values::from(b.operands(op));
        if let Some(tuple) = returned_type(&b.types(&values)).filter(|_| values.len() > 1) {
            let packed = b.op(spirv::COMPOSITECONSTRUCT, &values, tuple);
            b.set_operands(op, &[packed]);
        }
        convert_in_place(
            b,
            op,
            if values.is_empty() {
                spirv::RETURN
            } else {
                spirv::RETURNVALUE
            },
        );
        Ok(())
    }

    fn variables_for(&self, b: &mut Builder, values: &[Value]) -> Values {
        values
            .iter()
            .map(|&value| self.variable(b, b.ty(value)))
            .collect()
    }
}

fn take_block(b: &mut Builder, op: Op, region: usize) -> Block {
    let region = b.region(op, region);
    b.take_blocks(region)[0]
}

fn take_terminator(b: &mut Builder, block: Block) -> Values {
    let terminator = b.terminator(block);
    let operands = b.operands(terminator).into();
    b.erase(terminator);
    operands
}

fn substitute_arguments(b: &mut Builder, block: Block, values: &[Value]) {
    for (number, &value) in values.iter().enumerate().rev() {
        let argument = b.arguments(block)[number];
        b.replace_uses(argument, value);
        b.remove_argument(block, number);
    }
}

fn store_all(b: &mut Builder, variables: &[Value], values: &[Value]) {
    for (&variable, &value) in variables.iter().zip(values) {
        b.spirv_store(variable, value);
    }
}

fn load_at_start(b: &mut Builder, block: Block, variables: &[Value]) -> Values {
    let start = b.start(block);
    let mut b = b.at(start);
    variables
        .iter()
        .map(|&variable| b.spirv_load(variable))
        .collect()
}

fn replace_by_loads(b: &mut Builder, op: Op, variables: &[Value]) {
    for (result, &variable) in b.results(op).zip(variables) {
        if b.is_used(result) {
            let value = b.spirv_load(variable);
            b.replace_uses(result, value);
        }
    }
    b.erase(op);
}
