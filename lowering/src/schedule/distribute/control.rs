//! Control flow around code that the threads of a block go through together.
//!
//! Where all threads agree on the way, it stays as it is. Elsewhere they all take every way that
//! any of them takes, under masks.

use gangplank_frontend::dialects::{arith, gpu, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Block, Builder, NewOp, Op, Result, Traits, Value, Values};

use super::emit::{Emitter, Level};
use super::reducer::all_reduce;
use super::slots::placeholder;

/// Emits one iteration, from its level, counter and carried values, and returns the next carried
/// values.
pub(super) type Iteration<'f, 'a> =
    dyn FnMut(&mut Emitter<'a>, &mut Builder, Level, Value, &[Value]) -> Result<Values> + 'f;

/// Runs a builder's closure that can fail. The IR that it leaves then is discarded.
pub(super) fn attempt(
    failure: &mut Result<()>,
    fallback: &[Value],
    outcome: Result<Values>,
) -> Values {
    outcome.unwrap_or_else(|error| {
        *failure = Err(error);
        fallback.into()
    })
}

fn choose(
    b: &mut Builder,
    condition: Option<Value>,
    then: &[Value],
    otherwise: &[Value],
) -> Values {
    let Some(condition) = condition else {
        return then.into();
    };
    then.iter()
        .zip(otherwise)
        .map(|(&x, &y)| b.select(condition, x, y))
        .collect()
}

impl<'a> Emitter<'a> {
    pub(super) fn control_flow(&mut self, b: &mut Builder, op: Op, level: Level) -> Result<()> {
        let operands = self.mapping.get_all(b.operands(op));
        let results = match b.kind(op) {
            scf::IF if level.is_uniform(b, b.operands(op)) => self.uniform(b, op, level)?,
            scf::FOR if level.is_uniform(b, &b.operands(op)[..3]) => self.uniform(b, op, level)?,
            scf::WHILE if level.divergent_in.is_none() => self.uniform(b, op, level)?,
            scf::IF => self.masked_if(b, op, operands[0], level)?,
            scf::FOR => {
                let below = if b.attr(op, "unsignedCmp").is_some() {
                    IntPredicate::Ult
                } else {
                    IntPredicate::Slt
                };
                let bounds = [operands[0], operands[1], operands[2]];
                self.masked_for(
                    b,
                    bounds,
                    below,
                    &operands[3..],
                    level,
                    &mut |this, b, level, counter, carried| {
                        let body = b.body(op);
                        this.region_body(b, op, body, &[&[counter], carried].concat(), level)
                    },
                )?
            }
            scf::WHILE => self.masked_while(b, op, &operands, level)?,
            _ => {
                return Err(b.op_error(
                    op,
                    "holds a parallel loop, which is not supported inside it",
                ));
            }
        };
        self.mapping.extend(b.results(op), results);
        Ok(())
    }

    /// Emits a block of `op`. One pass of a loop must see what the one before it wrote.
    fn region_body(
        &mut self,
        b: &mut Builder,
        op: Op,
        block: Block,
        arguments: &[Value],
        level: Level,
    ) -> Result<Values> {
        let (yielded, hazards) = self.block(b, block, arguments, level)?;
        if b.has(op, Traits::LOOP) && b.effects(op).contains(Effects::WRITES) && hazards.any() {
            b.statement(gpu::BARRIER, &[]);
        }
        Ok(yielded)
    }

    fn uniform(&mut self, b: &mut Builder, op: Op, level: Level) -> Result<Values> {
        let types: Vec<_> = b.results(op).map(|result| b.ty(result)).collect();
        let new = NewOp::new(b.kind(op))
            .operands(&self.mapping.get_all(b.operands(op)))
            .attrs(b.attrs(op));
        let new = new.results(&types).regions(b.regions(op).len());
        let new = b.insert(new);
        for (index, region) in b.regions(op).enumerate() {
            let Some(block) = b.entry(region) else {
                continue;
            };
            let types = b.types(b.arguments(block));
            let terminator = b.kind(b.terminator(block));
            let (body, arguments) = b.open_region(new, index, &types);
            let yielded = self.region_body(&mut b.at_end(body), op, block, &arguments, level)?;
            b.at_end(body).statement(terminator, &yielded);
        }
        Ok(b.results(new).collect())
    }

    fn masked_if(
        &mut self,
        b: &mut Builder,
        op: Op,
        condition: Value,
        level: Level,
    ) -> Result<Values> {
        let then = b.body(op);
        let inner = level.masked(b, condition);
        let taken = self.region_body(b, op, then, &[], inner)?;
        let Some(otherwise) = b.entry(b.region(op, 1)) else {
            return Ok(taken);
        };
        let opposite = b.not(condition);
        let inner = level.masked(b, opposite);
        let other = self.region_body(b, op, otherwise, &[], inner)?;
        Ok(choose(b, Some(condition), &taken, &other))
    }

    /// A counted loop whose bounds differ between threads.
    pub(super) fn masked_for(
        &mut self,
        b: &mut Builder,
        [lower, upper, step]: [Value; 3],
        below: IntPredicate,
        initial: &[Value],
        level: Level,
        iteration: &mut Iteration<'_, 'a>,
    ) -> Result<Values> {
        let state = self.while_any(
            b,
            &[&[lower], initial].concat(),
            level,
            |this, b, level, state| {
                let goes_on = b.cmpi(below, state[0], upper);
                let level = level.masked(b, goes_on);
                let next = iteration(this, b, level, state[0], &state[1..])?;
                let mut next = choose(b, level.mask, &next, &state[1..]);
                next.insert(0, b.add(state[0], step));
                Ok((level, next))
            },
        )?;
        Ok(state[1..].into())
    }

    fn masked_while(
        &mut self,
        b: &mut Builder,
        op: Op,
        initial: &[Value],
        level: Level,
    ) -> Result<Values> {
        let before = b.body(op);
        let after = b.blocks(b.region(op, 1))[0];
        let mut state = Values::from(initial);
        for result in b.results(op) {
            let ty = b.ty(result);
            state.push(placeholder(b, ty));
        }
        let state = self.while_any(b, &state, level, |this, b, level, state| {
            let (carried, results) = state.split_at(initial.len());
            let tested = this.region_body(b, op, before, carried, level)?;
            let results = choose(b, level.mask, &tested[1..], results);
            let level = level.masked(b, tested[0]);
            let mut next = this.region_body(b, op, after, &results, level)?;
            next.extend(results);
            Ok((level, next))
        })?;
        Ok(state[initial.len()..].into())
    }

    /// Repeats `pass` until the mask that it returns is off for every thread of the block.
    fn while_any(
        &mut self,
        b: &mut Builder,
        initial: &[Value],
        level: Level,
        pass: impl FnOnce(&mut Self, &mut Builder, Level, &[Value]) -> Result<(Level, Values)>,
    ) -> Result<Values> {
        let live = level.mask.unwrap_or_else(|| b.bool(true));
        let threads = self.geometry.used.threads();
        let mut failure = Ok(());
        let state = b.do_while(&[&[live], initial].concat(), |b, state| {
            let outcome = pass(
                self,
                b,
                Level {
                    mask: Some(state[0]),
                    ..level
                },
                &state[1..],
            );
            let next = attempt(
                &mut failure,
                state,
                outcome.map(|(level, next)| level.mask.into_iter().chain(next).collect()),
            );
            let any = all_reduce(b, threads, &next[..1], |b, lhs, rhs| {
                Values::from_elem(b.binary(arith::ORI, lhs[0], rhs[0]), 1)
            });
            (any[0], next)
        });
        failure.map(|()| state[1..].into())
    }
}
