//! Generates nests of sequential loops for `parallelize-loops`. Most statements keep to an element
//! of their own iteration, and the rest carry dependences, so that nests are parallel only in part.
//! They have temporaries, accumulators, branches, triangular bounds and arguments that alias.

use std::fmt::Write;

use fastrand::Rng;

use crate::draft::Draft;

const MATRIX: &str = "memref<26x26xi32>";
const VECTOR: &str = "memref<26xi32>";
const SCALAR: &str = "memref<i32>";
const MAX_DEPTH: usize = 3;

struct Generator {
    draft: Draft,
    text: String,
    /// The induction variables of the open loops. Each is from 0 to 11.
    variables: Vec<String>,
    /// The `i32` values that are in scope.
    values: Vec<String>,
    /// How many in 100 subscripts are unusual.
    oddness: u8,
}

/// A program that prints a checksum of each array.
pub fn generate(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let oddness = rng.choice([0, 5, 20]).unwrap();
    let mut g = Generator {
        draft: Draft::new(rng),
        text: String::new(),
        variables: Vec::new(),
        values: vec!["%seven".into()],
        oddness,
    };
    for _ in 0..g.draft.rng.usize(1..=2) {
        g.any_loop();
        if g.draft.chance(30) {
            g.store();
        }
    }
    let second = if g.draft.chance(10) { "%a" } else { "%b" };
    include_str!("sequential.mlir.in")
        .replace("NESTS", &g.text)
        .replace("SECOND", second)
        .replace("LENGTH", g.draft.pick(&["0", "1", "7", "9", "12", "12"]))
}

impl Generator {
    fn line(&mut self, text: impl AsRef<str>) {
        let indent = 2 + 2 * self.variables.len();
        writeln!(self.text, "{:indent$}{}", "", text.as_ref()).unwrap();
    }

    fn define(&mut self, text: String) -> String {
        let name = self.draft.name();
        self.line(format!("{name} = {text}"));
        name
    }

    fn any_variable(&mut self) -> String {
        let variable = self.draft.rng.choice(&self.variables);
        variable.map_or("3".into(), String::clone)
    }

    /// `usual`, or a subscript that is near it or has nothing to do with it.
    fn subscript(&mut self, usual: String) -> String {
        if !self.draft.chance(self.oddness) {
            return format!("{usual} + 1");
        }
        match self.draft.rng.u8(..7) {
            0 => usual,
            1 => format!("{usual} + 2"),
            2 => format!("{usual} + 14"),
            3 => format!("{usual} * 2"),
            4 => format!("12 - {usual}"),
            5 => format!("{usual} + {}", self.any_variable()),
            _ => "4".into(),
        }
    }

    /// An element, as `affine.load` names it.
    fn place(&mut self, is_written: bool) -> String {
        let kind = self.draft.rng.u8(..if is_written { 12 } else { 20 });
        let mut pair = [self.any_variable(), self.any_variable()];
        if kind < 12 && !self.draft.chance(self.oddness + 5) && !self.variables.is_empty() {
            let last = self.variables.len() - 1;
            let first = if self.draft.chance(20) {
                last.min(1)
            } else {
                0
            };
            pair = [first, last].map(|depth| self.variables[depth].clone());
        }
        let [row, column] = pair.map(|usual| self.subscript(usual));
        match kind {
            0..6 => format!(
                "{}[{row}, {column}] : {MATRIX}",
                self.draft.pick(&["%a", "%b"])
            ),
            6..8 => format!("%rows[{row}] : {VECTOR}"),
            8..10 => format!("%columns[{column}] : {VECTOR}"),
            10..12 => format!("{}[] : {SCALAR}", self.draft.pick(&["%total", "%t", "%t"])),
            _ => format!("%input[{row}, {column}] : {MATRIX}"),
        }
    }

    fn value(&mut self) -> String {
        let value = match self.draft.rng.u8(..10) {
            0..2 => return self.draft.rng.choice(&self.values).unwrap().clone(),
            2..8 => {
                let place = self.place(false);
                self.define(format!("affine.load {place}"))
            }
            _ => {
                let (op, lhs, rhs) = (
                    self.draft.pick(&["addi", "muli"]),
                    self.value(),
                    self.value(),
                );
                self.define(format!("arith.{op} {lhs}, {rhs} : i32"))
            }
        };
        self.values.push(value.clone());
        value
    }

    fn condition(&mut self) -> String {
        let [lhs, rhs] = [self.value(), self.value()];
        self.define(format!("arith.cmpi slt, {lhs}, {rhs} : i32"))
    }

    /// Combines `running` with a new value, mostly by `op`.
    fn step(&mut self, op: &str, running: &str) -> String {
        let term = self.value();
        let op = if self.draft.chance(10) { "subi" } else { op };
        let next = if self.draft.chance(20) {
            self.define(format!("arith.{op} {term}, {running} : i32"))
        } else {
            self.define(format!("arith.{op} {running}, {term} : i32"))
        };
        if self.draft.chance(80) {
            return next;
        }
        let condition = self.condition();
        let otherwise = if self.draft.chance(80) {
            running
        } else {
            &term
        };
        self.define(format!(
            "arith.select {condition}, {next}, {otherwise} : i32"
        ))
    }

    fn any_op(&mut self) -> &'static str {
        self.draft.pick(&["addi", "addi", "maxsi", "xori"])
    }

    fn store(&mut self) {
        let place = self.place(true);
        let value = if self.draft.chance(50) {
            let (op, old) = (self.any_op(), self.define(format!("affine.load {place}")));
            self.step(op, &old)
        } else {
            self.value()
        };
        self.line(format!("affine.store {value}, {place}"));
    }

    fn statements(&mut self) {
        let in_scope = self.values.len();
        for _ in 0..self.draft.pick(&[1, 1, 2, 2, 3]) {
            let may_nest = self.variables.len() < MAX_DEPTH;
            match self.draft.rng.u8(..10) {
                0..4 if may_nest => self.any_loop(),
                4 => {
                    let condition = self.condition();
                    let in_scope = self.values.len();
                    self.line(format!("scf.if {condition} {{"));
                    self.store();
                    self.line("}");
                    self.values.truncate(in_scope);
                }
                _ => self.store(),
            }
        }
        self.values.truncate(in_scope);
    }

    /// The start of a loop, whose induction variable it opens.
    fn head(&mut self) -> String {
        let outer = self.variables.last().cloned();
        let range = match (self.draft.rng.u8(..10), outer) {
            (0, Some(outer)) => format!("affine_map<(i) -> (i)>({outer}) to %n"),
            (1, Some(outer)) => format!("0 to affine_map<(i) -> (i)>({outer})"),
            (2, Some(outer)) => format!(
                "affine_map<(i) -> (i)>({outer}) to min affine_map<(i) -> (i + 3, 12)>({outer})"
            ),
            (3, _) => format!("1 to %n step {}", self.draft.pick(&[2, 3])),
            (4 | 5, _) => "0 to 10".into(),
            _ => "0 to %n".into(),
        };
        let variable = self.draft.name();
        self.variables.push(variable.clone());
        format!("affine.for {variable} = {range}")
    }

    fn any_loop(&mut self) {
        if self.draft.chance(20) {
            let (op, initial) = (self.any_op(), self.value());
            let (result, place) = (self.fold(op, &initial), self.place(true));
            self.line(format!("affine.store {result}, {place}"));
            self.values.push(result);
        } else {
            let head = self.head();
            self.line(format!("{head} {{"));
            self.statements();
            self.line("}");
            self.variables.pop();
        }
    }

    /// A loop that carries a value.
    fn fold(&mut self, op: &str, initial: &str) -> String {
        let in_scope = self.values.len();
        let (head, running) = (self.head(), self.draft.name());
        let result = self.define(format!("{head} iter_args({running} = {initial}) -> i32 {{"));
        if self.draft.chance(15) {
            self.values.push(running.clone());
        }
        if self.draft.chance(40) {
            self.statements();
        }
        let next = if self.variables.len() < MAX_DEPTH && self.draft.chance(40) {
            self.fold(op, &running)
        } else {
            self.step(op, &running)
        };
        self.line(format!("affine.yield {next} : i32 }}"));
        self.variables.pop();
        self.values.truncate(in_scope);
        result
    }
}
