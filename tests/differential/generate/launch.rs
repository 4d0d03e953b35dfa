//! The two kinds of program. Each gives the prefix under which `@main` must name its buffers.

use super::nest::DIMS;
use super::text::{Value, bindings, defining, list, typed, types_of};
use super::{Generator, Unit};
use crate::types::Scalar::{self, *};

impl Generator<'_> {
    /// Host code, whose values reach the device as arguments.
    fn begin(&mut self) {
        self.scope.unit = Some(Unit {
            id: self.index(0),
            count: 1,
        });
        for _ in 0..self.rng.usize(..3) {
            let ty = self.scalar_type();
            let argument = self.input(ty.into());
            self.scope.values.push(argument);
        }
    }

    /// One launch, whose threads each compute on values of their own.
    pub(super) fn kernel(&mut self) -> &'static str {
        self.theme = (0..self.rng.usize(1..=3))
            .map(|_| self.pick(&Scalar::ALL))
            .collect();
        self.fuel = self.rng.usize(3..=9);
        self.begin();
        let (blocks, threads) = self.pick(&[(1, 1), (1, 8), (3, 5), (2, 16), (1, 33)]);
        let [zero, one, grid, block, count] =
            [0, 1, blocks, threads, blocks * threads].map(|size| self.index(size));
        let is_explicit = self.chance(50) && !self.is_upstream();
        let id = self.name(Index);
        if is_explicit {
            self.line(format!(
                "gpu.launch blocks(%bx, %by, %bz) in (%gx = {grid}, %gy = {one}, %gz = {one})"
            ));
            self.line(format!(
                "    threads(%tx, %ty, %tz) in (%sx = {block}, %sy = {one}, %sz = {one}) {{"
            ));
            self.line(format!(
                "  %first = arith.muli %bx, %sx : index\n    {id} = arith.addi %first, %tx : index"
            ));
        } else {
            self.line(format!(
                "scf.parallel ({id}) = ({zero}) to ({count}) step ({one}) {{"
            ));
        }
        let body = |g: &mut Self| {
            g.scope.unit = Some(Unit {
                id,
                count: blocks * threads,
            });
            g.scope.values.insert(0, id);
            while g.fuel > 0 {
                g.statements(1);
            }
        };
        self.scoped(body, |g, ()| {
            g.line(if is_explicit {
                "gpu.terminator"
            } else {
                "scf.reduce"
            })
        });
        self.line("}");
        ""
    }

    /// Parallel loops inside each other, in a compute region or in host code.
    pub(super) fn nest(&mut self) -> &'static str {
        self.theme = vec![self.pick(&[I32, I32, I32, I32, Index, I64, I16, I8])];
        if self.chance(40) {
            let other = self.pick(&Scalar::ALL);
            self.theme.push(other);
        }
        self.fuel = self.rng.usize(2..=7);
        self.mapped_percent = Some(self.pick(&[0, 60, 100, 100]));
        self.scope.free_dims = DIMS.len();
        self.begin();
        if self.chance(50) {
            return self.compute_region();
        }
        self.scoped(Self::outermost_loop, |_, ()| {});
        ""
    }

    fn outermost_loop(&mut self) {
        if self.chance(20) {
            self.statements(1);
        }
        self.parallel_loop(None);
        self.statements(1);
    }

    fn compute_region(&mut self) -> &'static str {
        let is_written = !self.is_upstream();
        let mut widths = Vec::new();
        for (at, dim) in DIMS.into_iter().enumerate() {
            let width = self.pick(if at == 0 {
                &[1, 2, 3, 8, 32, 33, 64, 100][..]
            } else {
                &[1, 2, 3, 4, 7]
            });
            let operand = if self.chance(80) {
                self.index(width).to_string()
            } else {
                String::new()
            };
            if self.chance(40) && is_written {
                let width = self.emit(
                    Index,
                    format!("acc.par_width {operand} {{par_dim = #acc.par_dim<{dim}>}}"),
                );
                widths.push(format!("%{dim} = {width}"));
            }
        }

        // Its head names the buffers that its body uses, so the body comes first.
        let before = std::mem::take(&mut self.text);
        let outer = self.scope.values.clone();
        let inner: Vec<Value> = if is_written {
            outer.iter().map(|v| self.name(v.ty)).collect()
        } else {
            outer.clone()
        };
        let mut yielded = Vec::new();
        let body = |g: &mut Self| {
            g.scope.values = inner.clone();
            g.scope.unit = Some(Unit {
                id: g.index(0),
                count: 1,
            });
            g.outermost_loop();
            yielded.extend(g.unread.pop_if(|_| g.rng.bool()));
        };
        self.scoped(body, |_, ()| {});
        let body = std::mem::replace(&mut self.text, before);
        if !is_written {
            self.text += &body;
            yielded
                .into_iter()
                .for_each(|value| self.observe(value, None));
            return "";
        }

        let results: Vec<Value> = yielded.iter().map(|value| self.name(value.ty)).collect();
        let inputs = self.inputs.keys().map(|ty| format!("in_{ty}"));
        let buffers: Vec<_> = inputs
            .chain(self.outputs.keys().map(|ty| format!("out_{ty}")))
            .collect();
        let with_scalars = |buffers: Vec<String>, scalars: String| {
            list(buffers.iter().chain([&scalars]).filter(|s| !s.is_empty()))
        };
        let ins = with_scalars(
            buffers
                .iter()
                .map(|name| format!("%{name} = %host_{name}"))
                .collect(),
            bindings(&inner, &outer),
        );
        let types = with_scalars(
            buffers.iter().map(|name| format!("!{name}")).collect(),
            types_of(&outer),
        );
        let launch = if widths.is_empty() {
            String::new()
        } else {
            format!("launch({}) ", list(widths))
        };
        let ins = if ins.is_empty() {
            ins
        } else {
            format!("ins({ins}) : ({types}) ")
        };
        let arrow = if results.is_empty() {
            String::new()
        } else {
            format!("-> ({}) ", types_of(&results))
        };
        // Host code knows the buffers under other names.
        let host_code = |text: &str| {
            text.replace("%in_", "%host_in_")
                .replace("%out_", "%host_out_")
        };
        let before = host_code(&std::mem::take(&mut self.text));
        results.iter().for_each(|&value| self.observe(value, None));
        let results = defining(&results);
        let yielded = typed(&yielded);
        let after = host_code(&self.text);
        self.text = format!(
            "{before}  {results}acc.compute_region {launch}{ins}{arrow}{{\n\
             {body}    acc.yield {yielded}\n  }}\n{after}"
        );
        "host_"
    }
}
