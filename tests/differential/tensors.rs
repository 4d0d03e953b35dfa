//! Generates programs of `linalg` and `tensor` ops, in loops and branches. Any tensor may be used
//! again at any later time, so an update in place or a buffer freed too soon changes what is
//! printed. The elements are integers, whose sums are the same in any order.

mod control;
mod ops;

use std::fmt::Write;

use fastrand::Rng;

const SIZES: [usize; 8] = [1, 2, 3, 4, 4, 5, 6, 8];
const MOST_ELEMENTS: usize = 600;

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Vec<usize>,
}

struct Generator {
    rng: Rng,
    /// Whether the types hide every size but 1.
    is_dynamic: bool,
    /// The tensors in scope.
    tensors: Vec<Tensor>,
    /// The `index` values in scope that are known only while running. Each is 0, 1 or 2.
    counters: Vec<String>,
    depth: usize,
    names: usize,
    text: String,
}

/// The form for upstream is one function: its bufferization crashes on calls when it is told to copy
/// before every write.
pub fn generate(seed: u64, is_upstream: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut g = Generator {
        is_dynamic: rng.u32(..3) == 0,
        rng,
        tensors: Vec::new(),
        counters: vec!["%zero".into()],
        depth: 0,
        names: 0,
        text: String::new(),
    };
    // `@main` makes the argument, and prints it afterwards to show that it was not written.
    let shape = g.any_shape();
    let given = g.fresh(&shape);
    let ty = g.ty(&shape);
    let before_call = std::mem::take(&mut g.text);

    for _ in 0..g.rng.usize(3..10) {
        g.statement();
    }
    for _ in 0..g.rng.usize(..3) {
        let any = g.any();
        g.print(&any);
    }
    let last = g.tensors.last().expect("there is the argument").clone();
    let result_type = g.ty(&last.shape);
    let work = std::mem::take(&mut g.text);

    let name = "%result".to_owned();
    g.print(&Tensor {
        name,
        ..last.clone()
    });
    g.print(&given);
    let [function, call] = if is_upstream {
        let cast = format!("tensor.cast {last} : {result_type} to {result_type}");
        [String::new(), format!("{work}  %result = {cast}")]
    } else {
        [
            format!(
                "func.func @work(%zero: index, {given}: {ty}) -> {result_type} \
                 attributes {{no_inline}} {{\n{work}  return {last} : {result_type}\n}}\n"
            ),
            format!("  %result = func.call @work(%zero, {given}) : (index, {ty}) -> {result_type}"),
        ]
    };
    format!(
        "{function}func.func @zero() -> index {{\n  %0 = arith.constant 0 : index\n  return %0 : index\n}}\n\
         func.func @main() {{\n  %zero = func.call @zero() : () -> index\n\
         {before_call}{call}\n{}  return\n}}\n",
        g.text
    )
}

impl std::fmt::Display for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

impl Generator {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, text: &str) {
        writeln!(self.text, "{}{text}", "  ".repeat(self.depth + 1)).unwrap();
    }

    fn scalar(&mut self, op: &str) -> String {
        let name = self.name();
        self.line(&format!("{name} = {op}"));
        name
    }

    fn define(&mut self, op: &str, shape: &[usize]) -> Tensor {
        let name = self.scalar(op);
        self.declare(name, shape)
    }

    fn declare(&mut self, name: String, shape: &[usize]) -> Tensor {
        let shape = shape.to_vec();
        self.tensors.push(Tensor { name, shape });
        self.tensors[self.tensors.len() - 1].clone()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn is_hidden(&self, size: usize) -> bool {
        self.is_dynamic && size != 1
    }

    fn ty(&self, shape: &[usize]) -> String {
        let size = |&size| {
            if self.is_hidden(size) {
                "?x".to_owned()
            } else {
                format!("{size}x")
            }
        };
        format!("tensor<{}i32>", shape.iter().map(size).collect::<String>())
    }

    /// `%a, %b : type, type`.
    fn typed(&self, tensors: &[&Tensor]) -> String {
        let types = tensors.iter().map(|tensor| self.ty(&tensor.shape));
        format!("{} : {}", list(tensors), list(types))
    }

    fn index(&mut self, value: usize) -> String {
        self.scalar(&format!("arith.constant {value} : index"))
    }

    /// A value that the compiler can't know, unless it is the size of a tensor in scope.
    fn hidden(&mut self, value: usize) -> String {
        let mut tensors = self.tensors.iter().rev();
        let sized = tensors
            .find_map(|it| Some((it.clone(), it.shape.iter().position(|&size| size == value)?)));
        if let Some((tensor, dimension)) = sized
            && self.rng.bool()
        {
            let dimension = self.index(dimension);
            let ty = self.ty(&tensor.shape);
            return self.scalar(&format!("tensor.dim {tensor}, {dimension} : {ty}"));
        }
        let constant = self.index(value);
        self.scalar(&format!("arith.addi %zero, {constant} : index"))
    }

    /// Sizes as a slice or a reshape lists them.
    fn sizes(&mut self, shape: &[usize]) -> String {
        let size = |&size| {
            if self.is_hidden(size) {
                self.hidden(size)
            } else {
                size.to_string()
            }
        };
        list(shape.iter().map(size))
    }

    fn dynamic_sizes(&mut self, shape: &[usize]) -> String {
        let mut hidden = shape.to_vec();
        hidden.retain(|&size| self.is_hidden(size));
        self.sizes(&hidden)
    }

    /// An `index` below `limit`, which may differ between the iterations of a loop.
    fn below(&mut self, limit: usize) -> String {
        let counter = self.pick(&self.counters.clone());
        let start = self.rng.usize(..limit);
        self.scalar(&format!(
            "affine.apply affine_map<()[c] -> ((c + {start}) mod {limit})>()[{counter}]"
        ))
    }

    fn any_shape(&mut self) -> Vec<usize> {
        let rank = self.pick(&[0, 1, 1, 2, 2, 2, 2, 3, 3]);
        (0..rank).map(|_| self.pick(&SIZES)).collect()
    }

    /// Often the last one, so that chains form.
    fn any(&mut self) -> Tensor {
        let first = if self.rng.bool() {
            self.tensors.len() - 1
        } else {
            0
        };
        self.tensors[self.rng.usize(first..self.tensors.len())].clone()
    }

    fn of_rank(&mut self, ranks: std::ops::RangeInclusive<usize>) -> Tensor {
        for _ in 0..4 {
            let any = self.any();
            if ranks.contains(&any.shape.len()) {
                return any;
            }
        }
        let shape: Vec<usize> = (0..*ranks.start()).map(|_| self.pick(&SIZES)).collect();
        self.fresh(&shape)
    }

    /// Mostly one that is in scope.
    fn of_shape(&mut self, shape: &[usize]) -> Tensor {
        let mut alike = self.tensors.clone();
        alike.retain(|tensor| tensor.shape == shape);
        match alike.last().cloned() {
            Some(last) if self.rng.bool() => last,
            Some(_) if self.rng.u32(..5) != 0 => self.pick(&alike),
            _ => self.fresh(shape),
        }
    }

    /// An output that is only written.
    fn destination(&mut self, shape: &[usize]) -> Tensor {
        if self.rng.bool() && self.tensors.iter().any(|tensor| tensor.shape == shape) {
            return self.of_shape(shape);
        }
        let sizes = self.dynamic_sizes(shape);
        let name = self.scalar(&format!("tensor.empty({sizes}) : {}", self.ty(shape)));
        let shape = shape.to_vec();
        Tensor { name, shape }
    }

    fn fresh(&mut self, shape: &[usize]) -> Tensor {
        let ty = self.ty(shape);
        let number = self.rng.i32(-9..10);
        match self.rng.u32(..4) {
            0 => {
                let value = self.scalar(&format!("arith.constant {number} : i32"));
                let out = self.destination(shape);
                let op = format!("linalg.fill ins({value} : i32) outs({out} : {ty}) -> {ty}");
                self.define(&op, shape)
            }
            1 if !self.is_dynamic => {
                let len: usize = shape.iter().product();
                let bytes = (0..len).map(|_| format!("{:02X}000000", self.rng.u8(..)));
                let bytes: String = bytes.collect();
                self.define(
                    &format!("arith.constant dense<\"0x{bytes}\"> : {ty}"),
                    shape,
                )
            }
            _ => {
                let sizes = self.dynamic_sizes(shape);
                let dims = list((0..shape.len()).map(|at| format!("d{at}")));
                let terms = (0..shape.len()).map(|at| format!("d{at} * {} + ", 3 + 4 * at));
                let terms: String = terms.collect();
                let position = list((0..shape.len()).map(|at| format!("%i{at}")));
                let arguments = list((0..shape.len()).map(|at| format!("%i{at}: index")));
                let op = format!(
                    "tensor.generate {sizes} {{ ^bb0({arguments}): \
                     %k = affine.apply affine_map<({dims}) -> (({terms}{number}) mod 23 - 9)>({position}) \
                     %e = arith.index_cast %k : index to i32 tensor.yield %e : i32 }} : {ty}"
                );
                self.define(&op, shape)
            }
        }
    }

    /// Prints a hash of the elements, in which their order counts.
    fn print(&mut self, tensor: &Tensor) {
        let [first, step] = [0, 1].map(|value| self.index(value));
        let factor = self.scalar("arith.constant 31 : i32");
        let mut hash = factor.clone();
        let mut results = Vec::new();
        let mut position = Vec::new();
        for &size in &tensor.shape {
            let size = self.index(size);
            let [index, carried] = [self.name(), self.name()];
            results.push(self.scalar(&format!(
                "scf.for {index} = {first} to {size} step {step} iter_args({carried} = {hash}) -> i32 {{"
            )));
            position.push(index);
            hash = carried;
        }
        let ty = self.ty(&tensor.shape);
        let element = self.scalar(&format!(
            "tensor.extract {tensor}[{}] : {ty}",
            list(position)
        ));
        let scaled = self.scalar(&format!("arith.muli {hash}, {factor} : i32"));
        hash = self.scalar(&format!("arith.addi {scaled}, {element} : i32"));
        for result in results.into_iter().rev() {
            self.line(&format!("scf.yield {hash} : i32 }}"));
            hash = result;
        }
        self.line(&format!("vector.print {hash} : i32"));
    }

    fn statement(&mut self) {
        let kinds = if self.depth < 2 { 21 } else { 17 };
        match self.rng.u32(..kinds) {
            0 | 1 => self.elementwise(),
            2 | 3 => self.generic(),
            4 => self.product(),
            5 => self.window(),
            6 => self.normalization(),
            7 => self.reshape(),
            8 => self.pad(),
            9 => self.concat(),
            10 => self.transpose(),
            11 => self.extract_slice(),
            12..=14 => self.insert_slice(),
            15 => self.insert(),
            16 => self.overlapping_outputs(),
            17 => self.for_loop(),
            18 => self.while_loop(),
            19 => self.branch(),
            _ => self.forall(),
        }
    }
}
