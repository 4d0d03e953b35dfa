//! Sequential control flow. Loops make a few trips at most.

use super::Generator;
use super::text::{Value, bindings, defining, list, parameters, typed};
use crate::types::Scalar::*;
use crate::types::Type;

impl Generator<'_> {
    pub(super) fn control_flow(&mut self) {
        let types: Vec<Type> = (0..self.pick(&[0, 1, 1, 2, 2, 3]))
            .map(|_| self.any_type())
            .collect();
        let results = self.names(&types);
        match self.rng.u8(..10) {
            0..3 => self.branch(&results, &types),
            3..6 => self.counted_loop(&results, &types),
            6 => self.while_loop(&results, &types),
            7 => self.switch(&results, &types),
            _ => self.graph(&results, &types),
        }
        results.into_iter().for_each(|result| self.keep(result));
    }

    /// Statements that can see `arguments`, and then `terminator` of some values of `types`.
    fn block(
        &mut self,
        arguments: &[Value],
        types: &[Type],
        terminator: impl FnOnce(&mut Self, Vec<Value>) -> String,
    ) {
        let body = |g: &mut Self| {
            g.scope.values.extend(arguments);
            g.statements(2);
            let values = g.values(types);
            terminator(g, values)
        };
        self.scoped(body, Self::line);
    }

    fn yielding(&mut self, arguments: &[Value], types: &[Type]) {
        self.block(arguments, types, |_, values| {
            format!("scf.yield {}", typed(&values))
        });
    }

    fn branch(&mut self, results: &[Value], types: &[Type]) {
        let condition = self.value(I1);
        self.line(format!(
            "{}scf.if {condition} -> ({}) {{",
            defining(results),
            list(types)
        ));
        self.yielding(&[], types);
        if !types.is_empty() || self.chance(50) {
            self.line("} else {");
            self.yielding(&[], types);
        }
        self.line("}");
    }

    fn counted_loop(&mut self, results: &[Value], types: &[Type]) {
        let counter_type = self
            .scalar_type_where(|ty| !ty.is_float() && ty != I1)
            .filter(|_| self.chance(50));
        let ty = counter_type.unwrap_or(Index);
        let is_unsigned = self.chance(15);
        let start = if self.chance(50) {
            self.number(ty.into(), 0.0)
        } else {
            self.value(ty)
        };
        // The counter must not wrap.
        let start = self.guard(start, |g| {
            let last = g.constant(
                ty.into(),
                &[if is_unsigned {
                    ty.mask()
                } else {
                    ty.sign_bit() - 1
                } - 8],
            );
            g.arith(if is_unsigned { "minui" } else { "minsi" }, start, last)
        });
        let mut small = |limit, least| {
            let index = self.below(limit);
            let index = self.linear(index, 1, least);
            if ty == Index {
                index
            } else {
                self.cast("arith.index_cast", index, ty)
            }
        };
        let span = small(5, 0);
        let step = small(3, 1);
        let step = if self.chance(50) {
            self.number(ty.into(), 1.0)
        } else {
            step
        };
        let end = self.arith("addi", start, span);
        let initial = self.values(types);
        let counter = self.name(ty);
        let carried = self.names(types);
        let carries = match types {
            [] => String::new(),
            _ => format!(
                "iter_args({}) -> ({}) ",
                bindings(&carried, &initial),
                list(types)
            ),
        };
        let results = defining(results);
        let sign = if is_unsigned { "unsigned " } else { "" };
        self.line(format!(
            "{results}scf.for {sign}{counter} = {start} to {end} step {step} {carries}: {ty} {{"
        ));
        self.yielding(&[&[counter], &carried[..]].concat(), types);
        self.line("}");
    }

    /// Whether to go on: `count` is still below `limit`, and perhaps some other condition holds.
    fn continues(&mut self, count: Value, limit: Value) -> Value {
        let in_time = self.compare("slt", count, limit);
        if self.chance(50) {
            return in_time;
        }
        let wanted = self.value(I1);
        self.arith("andi", in_time, wanted)
    }

    fn while_loop(&mut self, results: &[Value], types: &[Type]) {
        let counted = [&[Index.into()], types].concat();
        let limit = self.below(4);
        let initial = [vec![self.index(0)], self.values(types)].concat();
        let before = self.names(&counted);
        let after = self.names(&counted);
        let trips = self.name(Index);
        let results = defining(&[&[trips], results].concat());
        let signature = format!("({})", list(&counted));
        self.line(format!(
            "{results}scf.while ({}) : {signature} -> {signature} {{",
            bindings(&before, &initial)
        ));
        self.block(&before, types, |g, values| {
            let condition = g.continues(before[0], limit);
            format!(
                "scf.condition({condition}) {}",
                typed(&[&before[..1], &values].concat())
            )
        });
        self.line(format!("}} do {{ ^bb0({}):", parameters(&after)));
        self.block(&after, types, |g, values| {
            format!(
                "scf.yield {}",
                typed(&[vec![g.linear(after[0], 1, 1)], values].concat())
            )
        });
        self.line("}");
        self.scope.values.push(trips);
    }

    fn switch(&mut self, results: &[Value], types: &[Type]) {
        let mut selector = if self.chance(70) {
            self.below(4)
        } else {
            self.value(Index)
        };
        let count = self.rng.usize(..=3);
        let mut cases = self
            .rng
            .choose_multiple([0, 1, 2, 3, -1, 1i64 << 32], count);
        if self.is_upstream() {
            // Upstream switches on the low 32 bits only, so it gets the number of the case.
            let wide = selector;
            let none = self.index(count);
            selector = cases
                .iter_mut()
                .enumerate()
                .fold(none, |chosen, (number, case)| {
                    let matches = self.compare_with(
                        "eq",
                        wide,
                        std::mem::replace(case, number as i64) as f64,
                    );
                    let number = self.index(number);
                    self.select(matches, number, chosen)
                });
        }
        let arrow = if types.is_empty() {
            String::new()
        } else {
            format!(" -> {}", list(types))
        };
        self.line(format!(
            "{}scf.index_switch {selector}{arrow}",
            defining(results)
        ));
        for case in cases {
            self.line(format!("case {case} {{"));
            self.yielding(&[], types);
            self.line("}");
        }
        self.line("default {");
        self.yielding(&[], types);
        self.line("}");
    }

    /// Blocks that branch anywhere, so loops may have several entries and exits. A count of steps
    /// ends them.
    fn graph(&mut self, results: &[Value], types: &[Type]) {
        let counted = [&[Index.into()], types].concat();
        let last = self.rng.usize(2..=4);
        let target = |block: usize, values: &[Value]| format!("^bb{block}({})", typed(values));
        let limit = self.index(5);
        let start = self.index(0);
        self.line(format!(
            "{}scf.execute_region -> ({}) {{",
            defining(results),
            list(types)
        ));
        for block in 0..last {
            let arguments = if block == 0 {
                vec![start]
            } else {
                self.names(&counted)
            };
            if block > 0 {
                self.line(format!("^bb{block}({}):", parameters(&arguments)));
            }
            self.block(&arguments, types, |g, values| {
                let count = g.linear(arguments[0], 1, 1);
                let values = [vec![count], values].concat();
                let others = [vec![count], g.values(types)].concat();
                let next = target(block + 1, &values);
                let later = g.rng.usize(block + 1..=last);
                match g.rng.u8(..6) {
                    0 => format!("cf.br {next}"),
                    1 => {
                        let selector = g.below(3);
                        let selector = g.cast("arith.index_cast", selector, I32);
                        let cases = format!(
                            "0: {}, 2: {}",
                            target(later, &others),
                            target(last, &values)
                        );
                        format!("cf.switch {selector} : i32, [default: {next}, {cases}]")
                    }
                    _ => {
                        let other = target(g.rng.usize(1..=last), &others);
                        format!("cf.cond_br {}, {other}, {next}", g.continues(count, limit))
                    }
                }
            });
        }
        let arguments = self.names(&counted);
        self.line(format!("^bb{last}({}):", parameters(&arguments)));

        self.line(format!("  scf.yield {}", typed(&arguments[1..])));
        self.line("}");
    }
}
