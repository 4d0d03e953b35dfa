//! Selections, loops and calls.
//!
//! Values leave a region through function variables that its body stores, and a continue block only
//! branches back. Every driver turns the variables into registers, and this is the one form of loop
//! that naga translates rightly.

use gangplank_frontend::dialects::{scf, spirv};
use gangplank_frontend::{Attr, Block, Builder, NewOp, Op, Result, Type, Value, Values};

use super::{Converter, linked_name, returned_type};
use crate::to_spirv::rewrite::{convert_in_place, unsupported};

impl Converter<'_> {
    pub fn selection(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let variables = self.variables(b, &b.result_types(op));
        let mut arms = [None; 2];
        for (arm, region) in arms.iter_mut().zip(b.regions(op)) {
            *arm = b.take_blocks(region).first().copied();
        }
        let condition = scf::If(op).condition(b);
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

    pub fn for_loop(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let [lower, upper, step] = scf::For(op).bounds(b);
        let initial = Values::from(scf::For(op).initial(b));
        let ty = b.ty(lower);
        if ty == Type::I1 {
            return Err(unsupported(b, op));
        }
        let less = if scf::For(op).is_unsigned(b) {
            spirv::ULESSTHAN
        } else {
            spirv::SLESSTHAN
        };
        let variable = self.variable(b, ty);
        let carried = self.variables(b, &b.types(&initial));
        b.spirv_store(variable, lower);
        store_all(b, &carried, &initial);

        let header = b.create_block();
        let body = take_block(b, op, 0);
        let [next_round, merge] = b.spirv_loop(header, body);
        let mut test = b.at_end(header);
        let induction = test.spirv_load(variable);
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
        end.spirv_store(variable, next);
        end.spirv_branch(next_round);
        replace_by_loads(b, op, &carried);
        Ok(())
    }

    pub fn while_loop(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let initial = Values::from(b.operands(op));
        let carried = self.variables(b, &b.types(&initial));
        let results = self.variables(b, &b.result_types(op));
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
        let callee = b.attr(op, "callee").and_then(Attr::as_symbol);
        let callee = linked_name(&callee.expect("a call has a callee")[0]);
        let types = b.result_types(op);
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
        if values.len() > 1 {
            let tuple = spirv::SpirvType::tuple(&b.types(&values));
            let packed = b.op(spirv::COMPOSITECONSTRUCT, &values, tuple);
            b.set_operands(op, &[packed]);
        }
        match values.len() {
            0 => convert_in_place(b, op, spirv::RETURN),
            _ => convert_in_place(b, op, spirv::RETURNVALUE),
        }
        Ok(())
    }

    fn variables(&self, b: &mut Builder, types: &[Type]) -> Values {
        types.iter().map(|&ty| self.variable(b, ty)).collect()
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
    variables.iter().map(|&it| b.spirv_load(it)).collect()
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
