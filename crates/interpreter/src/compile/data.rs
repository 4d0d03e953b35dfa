//! The data ops, which act on the runtime's data environment.

use gangplank_abi::DataActions;
use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Loc, Op, Type, Value};
use gangplank_runtime::raw::{Clause, ClauseError, Error, Place, Section};
use smallvec::SmallVec;

use super::Compiler;
use crate::MemRef;
use crate::check::mistakes::Transfers;
use crate::context::{Context, Int};
use crate::failure::{Failure, Outcome};
use crate::memref::Descriptor;
use crate::register::Slot;

/// A `gangplank.data_clause`.
struct DataClause {
    variable: Slot,
    element_bytes: u64,
    /// The first index, extent and step in each of the variable's last dimensions.
    bounds: Vec<[Int; 3]>,
    actions: DataActions,
    name: Result<String, Type>,
    loc: Loc,
}

impl DataClause {
    /// A variable that is device memory already is its own copy, so its section is empty.
    fn evaluate(&self, cx: &mut Context) -> Outcome<Clause> {
        self.forget_predecessor(cx)
            .map_err(|failure| self.blame(cx, failure))?;
        let section = || {
            let variable = cx.memref(self.variable);
            match cx.world.memory.place(variable.buffer)? {
                Place::Device => Ok(Section::contiguous(0..0)),
                Place::Host => self.section(cx, &self.narrow(cx, variable)?),
            }
        };
        Ok(Clause {
            section: section().map_err(|failure| self.blame(cx, failure))?,
            actions: self.actions,
        })
    }

    /// A buffer that was freed while it was mapped must not lend its copy to the next one at its
    /// address.
    fn forget_predecessor(&self, cx: &mut Context) -> Outcome {
        let buffer = cx.memref(self.variable).buffer;
        let world = &mut *cx.world;
        world.memory.size(buffer)?;
        let previous = world.named_buffers.insert(buffer.address(), buffer);
        if previous.is_some_and(|previous| previous != buffer) {
            world.data.forget(&mut world.memory, buffer.addresses())?;
        }
        Ok(())
    }

    fn narrow(&self, cx: &Context, mut part: MemRef) -> Outcome<MemRef> {
        let sizes = part.sizes.clone();
        for (bounds, dimension) in self.bounds.iter().rev().zip((0..sizes.len()).rev()) {
            let [first, extent, step] = bounds.map(|bound| bound.get(cx));
            let last = extent
                .saturating_sub(1)
                .saturating_mul(step)
                .saturating_add(first);
            let is_inside = |index| (0..sizes[dimension]).contains(&index);
            if extent > 0 && !(is_inside(first) && is_inside(last)) {
                let message =
                    format!("the section is outside the variable, whose sizes are {sizes:?}");
                return Err(message.into());
            }
            let stride = part.strides[dimension];
            part.offset = part.offset.wrapping_add(first.wrapping_mul(stride));
            part.strides[dimension] = stride.wrapping_mul(step);
            part.sizes[dimension] = extent.max(0);
        }
        Ok(part)
    }

    fn section(&self, cx: &Context, part: &MemRef) -> Outcome<Section> {
        part.check_span(self.element_bytes, &cx.world.memory)?;
        let offset = part.byte_at(&[], self.element_bytes);
        let first = part.buffer.address().wrapping_add(offset);
        let in_bytes = |(&size, stride): (&i64, &i64)| {
            (size as u64, stride.wrapping_mul(self.element_bytes as i64))
        };
        let dimensions = part.sizes.iter().zip(&part.strides).map(in_bytes);
        Ok(Section::strided(first, self.element_bytes, dimensions))
    }

    /// The variable as the device sees it.
    fn view(&self, cx: &mut Context) -> Outcome<MemRef> {
        let variable = cx.memref(self.variable);
        let clause = self.evaluate(cx)?;
        let data = &cx.world.data;
        let mut mapping = data
            .find(&clause)
            .map_err(|error| self.blame(cx, error.into()))?;
        // An empty section stands for whatever is present of its variable.
        if clause.section.span().is_empty()
            && cx.world.memory.place(variable.buffer)? == Place::Host
        {
            let whole = Clause {
                section: self.section(cx, &variable)?,
                actions: DataActions::PARTIAL,
            };
            let start = clause.section.span().start;
            let at_start = Clause {
                section: Section::contiguous(start..start.saturating_add(1)),
                ..whole
            };
            mapping = [at_start, whole]
                .iter()
                .find_map(|clause| data.find(clause).ok()?);
        }
        let Some(origin) = mapping.map(|mapping| mapping.translate(variable.buffer.address()))
        else {
            return Ok(variable);
        };
        Ok(MemRef {
            buffer: origin.allocation,
            base: variable.base.wrapping_add_unsigned(origin.offset),
            ..variable
        })
    }

    fn observe_mapping(&self, cx: &mut Context, clause: &Clause) {
        let host = Descriptor::of(cx.words(self.variable)).buffer;
        if let Some(checker) = &mut cx.world.checker
            && let Ok(Some(mapping)) = cx.world.data.find(clause)
        {
            checker.mapped(host, mapping, self.loc);
        }
    }

    /// Names the variable and its bounds as C does, with a first index and a length.
    fn blame(&self, cx: &Context, failure: Failure) -> Failure {
        let problem = match failure {
            Failure::Message(message) => message,
            Failure::Runtime(error) if !matches!(*error, Error::Fault(_)) => error.to_string(),
            other => return other,
        };
        let sizes = cx.memref(self.variable).sizes;
        let whole = sizes[..sizes.len().saturating_sub(self.bounds.len())]
            .iter()
            .map(|&size| [0, size, 1]);
        let mut bounds = String::new();
        let given = self.bounds.iter().map(|it| it.map(|bound| bound.get(cx)));
        for [first, extent, step] in whole.chain(given) {
            bounds += &match step {
                1 => format!("[{first}:{extent}]"),
                _ => format!("[{first}:{extent}:{step}]"),
            };
        }
        let variable = match &self.name {
            // A front end may have put the bounds in the name, as they were written.
            Ok(name) => format!(
                "`{}{bounds}`",
                name.split(['[', '(']).next().unwrap_or(name)
            ),
            Err(ty) => format!("`{bounds}` of this `{ty}`"),
        };
        Failure::At(self.loc, format!("{variable}: {problem}").into())
    }
}

impl Compiler<'_, '_> {
    fn data_clause(&mut self, clause: Value) -> DataClause {
        let ir = self.ir;
        let op = ir
            .defining_op(clause)
            .expect("the verifier has seen the clause");
        let variable = self.operand(op, "variable");
        DataClause {
            variable,
            element_bytes: self.element(variable).bytes(),
            bounds: self.int_operands(op, "bounds").as_chunks().0.to_vec(),
            actions: self.get(op, "actions"),
            name: ir
                .attr(op, "name")
                .and_then(|name| name.as_str())
                .map(str::to_owned)
                .ok_or(variable.ty),
            loc: ir.loc(op),
        }
    }

    pub fn device_view(&mut self, op: Op) -> Outcome {
        let clause = self.data_clause(self.ir.named_operand(op, "clause"));
        let result = self.result(op);
        self.step(move |cx| {
            clause
                .view(cx)
                .and_then(|view| cx.set_memref(result, &view))
        });
        Ok(())
    }

    pub fn data_directive(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        let kind = self.ir.kind(op);
        let clauses: Vec<_> = ir
            .operands(op)
            .iter()
            .map(|&clause| self.data_clause(clause))
            .collect();
        self.step(move |cx| {
            let evaluated: SmallVec<[_; 8]> = clauses
                .iter()
                .map(|clause| clause.evaluate(cx))
                .collect::<Outcome<_>>()?;
            let data = &mut cx.world.data;
            let memory = &mut Transfers::new(&mut cx.world.memory, cx.world.checker.as_deref_mut());
            let outcome = match kind {
                gangplank::DATA_ENTER => data.enter(memory, &evaluated),
                gangplank::DATA_EXIT => data.exit(memory, &evaluated),
                _ => data.update(memory, &evaluated),
            };
            outcome
                .map_err(|ClauseError { clause, error }| clauses[clause].blame(cx, error.into()))?;
            if kind == gangplank::DATA_ENTER {
                for (clause, evaluated) in clauses.iter().zip(&evaluated) {
                    clause.observe_mapping(cx, evaluated);
                }
            }
            Ok(())
        });
        Ok(())
    }
}
