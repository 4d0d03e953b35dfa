//! Makes a whole program from a seed. Its `@main` prints the bits of every element of its output
//! buffers.

mod control;
mod guards;
mod launch;
mod memory;
mod nest;
mod scalar;
mod text;
mod vector;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use self::memory::Array;
use self::text::{Value, list};
use crate::compare::Cell;
use crate::types::{Scalar, Type};

/// Stands before the name of a function of C's, which must keep that name when programs are put
/// into one module.
pub const CALL_TO_C: &str = "call_c ";

pub struct Program {
    pub text: String,
    /// One for each line that it prints.
    pub cells: Vec<Cell>,
}

/// The forms of one seed's program, which all compute the same.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// It has every [guard](guards), and prints only the numbers of those that change a value.
    Probe,
    /// It has these guards.
    Offloaded(&'a BTreeSet<u64>),
    /// The same for `mlir-runner`: without `gpu` and `acc` ops, and with the few ops that MLIR 22
    /// cannot lower to LLVM written out by their definitions.
    Upstream(&'a BTreeSet<u64>),
}

/// The iteration or thread that the code belongs to.
#[derive(Clone, Copy)]
struct Unit {
    /// Less than `count`, and different for any two that may run at once.
    id: Value,
    count: usize,
}

/// What is in scope.
#[derive(Clone, Default)]
struct Scope {
    values: Vec<Value>,
    arrays: Vec<Array>,
    unit: Option<Unit>,
    depth: usize,
    /// How many parallel dimensions, from `thread_x` up, a loop here may use.
    free_dims: usize,
}

struct Generator<'a> {
    rng: Rng,
    form: Form<'a>,
    /// The few types that this program is about, so that its ops feed each other.
    theme: Vec<Scalar>,
    /// How many more statements there may be. A driver's compile time grows quickly with them.
    fuel: usize,
    /// Of a hundred parallel loops, how many name their dimensions. `None` in a kernel, which has
    /// no inner ones.
    mapped_percent: Option<u32>,
    scope: Scope,
    /// Values that nothing has read yet. They are stored when their scope ends.
    unread: Vec<Value>,
    text: String,
    indent: usize,
    names: u32,
    guards: u64,
    inputs: BTreeMap<Scalar, Vec<u64>>,
    outputs: BTreeMap<Scalar, Vec<Cell>>,
}

pub fn generate(seed: u64, form: Form) -> Program {
    let mut g = Generator {
        rng: Rng::with_seed(seed),
        form,
        theme: Vec::new(),
        fuel: 0,
        mapped_percent: None,
        scope: Scope::default(),
        unread: Vec::new(),
        text: String::new(),
        indent: 1,
        names: 0,
        guards: 0,
        inputs: BTreeMap::new(),
        outputs: BTreeMap::new(),
    };
    let buffer_prefix = if g.chance(70) { g.kernel() } else { g.nest() };
    g.finish(buffer_prefix)
}

impl Generator<'_> {
    fn is_upstream(&self) -> bool {
        matches!(self.form, Form::Upstream(_))
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn pick_word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    fn scalar_type(&mut self) -> Scalar {
        self.pick(&self.theme.clone())
    }

    /// A type of the theme that suits, or else any that does.
    fn scalar_type_where(&mut self, suits: impl Fn(Scalar) -> bool) -> Option<Scalar> {
        let among = |types: &[Scalar]| {
            types
                .iter()
                .copied()
                .filter(|&ty| suits(ty))
                .collect::<Vec<_>>()
        };
        let themed = among(&self.theme);
        let all = among(&Scalar::ALL);
        self.rng
            .choice(if themed.is_empty() { all } else { themed })
    }

    /// Often that of a recent value, so that chains form.
    fn any_type(&mut self) -> Type {
        match self.scope.values.last().copied() {
            Some(last) if self.chance(50) => last.ty,
            _ if self.mapped_percent.is_none() && self.chance(12) => {
                Type::vector(self.rng.usize(1..=4), self.scalar_type())
            }
            _ => self.scalar_type().into(),
        }
    }

    /// An operand: an earlier result, a constant, or something from memory.
    fn value(&mut self, ty: impl Into<Type>) -> Value {
        let ty = ty.into();
        let known: Vec<_> = self
            .scope
            .values
            .iter()
            .copied()
            .filter(|value| value.ty == ty)
            .collect();
        if !known.is_empty() && self.chance(65) {
            let value = if self.chance(50) {
                known[known.len() - 1]
            } else {
                self.pick(&known)
            };
            self.unread.retain(|&other| other != value);
            return value;
        }
        let value = match ty.element {
            _ if self.chance(30) => return self.edge_constant(ty),
            Scalar::I1 if ty.lanes.is_some() || !self.theme.contains(&Scalar::I1) => {
                let compared = ty.of(self.scalar_type_where(|ty| ty != Scalar::I1).unwrap());
                self.comparison(compared)
            }
            _ => self.input(ty),
        };
        self.scope.values.push(value);
        value
    }

    fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    /// An `index` below `limit`.
    fn below(&mut self, limit: usize) -> Value {
        if self.chance(25) {
            let number = self.rng.usize(..limit);
            return self.index(number);
        }
        let source = self.theme.iter().copied().find(|ty| !ty.is_float());
        let whole = match source.map(|ty| self.value(ty)) {
            Some(value) if value.ty.element == Scalar::Index => value,
            Some(value) => self.cast("arith.index_castui", value, Scalar::Index),
            None => self.unit().id,
        };
        // A division in 64 bits is a long routine on some targets.
        let whole = if self.chance(95) {
            self.with_number("andi", whole, 1023.0)
        } else {
            whole
        };
        self.with_number("remui", whole, limit as f64)
    }

    fn unit(&self) -> Unit {
        self.scope.unit.expect("a program starts by making a unit")
    }

    /// Offers a result to later ops.
    fn keep(&mut self, value: Value) {
        self.scope.values.push(value);
        self.unread.push(value);
    }

    /// Runs `body` in a scope of its own, and stores what it leaves unread before `end` writes the
    /// terminator.
    fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T, end: impl FnOnce(&mut Self, T)) {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        self.indent += 1;
        let made = body(self);
        for value in self
            .unread
            .extract_if(.., |value| !outer.values.contains(value))
            .collect::<Vec<_>>()
        {
            self.observe(value, None);
        }
        end(self, made);
        self.indent -= 1;
        self.scope = outer;
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            if self.fuel > 0 {
                self.fuel -= 1;
                self.statement();
            }
        }
    }

    fn statement(&mut self) {
        if self.mapped_percent.is_some() {
            return self.nest_statement();
        }
        match self.rng.u32(..100) {
            0..12 if self.scope.depth < 4 => self.control_flow(),
            12..24 => self.vector_op(),
            24..34 => self.memory_op(),
            34..38 => self.atomic(),
            _ => self.scalar_op(),
        }
    }

    /// Puts the buffers before the code, and the printing after it.
    fn finish(mut self, buffer_prefix: &str) -> Program {
        let mut globals = String::new();
        let mut handles = String::new();
        let mut declare = |name: String, len: usize, ty: Scalar, initial: String| {
            globals += &format!(
                "!{name} = memref<{len}x{ty}>\nmemref.global @{name} : !{name} = dense<{initial}>\n"
            );
            handles += &format!("  %{buffer_prefix}{name} = memref.get_global @{name} : !{name}\n");
        };
        for (&ty, table) in &self.inputs {
            declare(
                format!("in_{ty}"),
                table.len(),
                ty,
                format!("[{}]", list(table.iter().map(|&x| ty.literal(x)))),
            );
        }
        let outputs = std::mem::take(&mut self.outputs);
        for (&ty, cells) in &outputs {
            let initial = list(cells.iter().map(|cell| ty.literal(cell.initial)));
            let is_splat = cells.iter().all(|cell| cell.initial == cells[0].initial);
            let initial = if is_splat {
                ty.literal(cells[0].initial)
            } else {
                format!("[{initial}]")
            };
            declare(format!("out_{ty}"), cells.len(), ty, initial);
            if !matches!(self.form, Form::Probe) {
                self.print_buffer(&format!("%{buffer_prefix}out_{ty}"), ty, cells.len());
            }
        }
        let text = format!(
            "{globals}func.func @main() {{\n{handles}{}  return\n}}\n",
            self.text
        );
        Program {
            text,
            cells: outputs.into_values().flatten().collect(),
        }
    }

    fn print_buffer(&mut self, buffer: &str, ty: Scalar, len: usize) {
        let [start, end, step] = [0, len, 1].map(|number| self.index(number));
        let at = self.name(Scalar::Index);
        self.line(format!("scf.for {at} = {start} to {end} step {step} {{"));
        self.indent += 1;
        let element = self.emit(ty, format!("memref.load {buffer}[{at}] : !out_{ty}"));
        let bits = self.bits_of(element);
        let wide = if ty.bits() < 64 {
            self.cast("arith.extui", bits, Scalar::I64)
        } else {
            bits
        };
        self.line(format!("vector.print {wide} : i64"));
        self.indent -= 1;
        self.line("}");
    }
}
