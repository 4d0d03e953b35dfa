//! Generates programs of `linalg` and `tensor` ops, in loops and branches. Any tensor may be used
//! again at any later time, so an update in place or a buffer freed too soon changes what is
//! printed. Its elements are of one [type](element), and are whole numbers, so that sums are the
//! same in any order.

mod control;
mod defined;
mod element;
mod named;
mod ops;
mod values;

use std::fmt::Write;

use fastrand::Rng;

use self::element::Element;

const SIZES: [usize; 8] = [1, 2, 3, 4, 4, 5, 6, 8];
const MOST_ELEMENTS: usize = 600;

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Vec<usize>,
    /// Whether its elements are known to be [small](Generator::small).
    is_small: bool,
}

struct Generator {
    rng: Rng,
    element: Element,
    is_upstream: bool,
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

/// The form for upstream is one function: its bufferization crashes on calls when it is told to
/// copy before every write. It also has [definitions](defined) for the ops that upstream can't
/// lower.
pub fn generate(seed: u64, is_upstream: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut g = Generator {
        is_dynamic: rng.u32(..3) == 0,
        element: Element::any(&mut rng),
        is_upstream,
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
        "{function}func.func @zero() -> index {{\n  %0 = arith.constant 0 : index\n  \
         return %0 : index\n}}\n\
         func.func @main() {{\n  %zero = func.call @zero() : () -> index\n\
         {before_call}{call}\n{}  return\n}}\n",
        g.text
    )
}

impl Tensor {
    fn new(name: String, shape: &[usize]) -> Self {
        Self {
            name,
            shape: shape.to_vec(),
            is_small: false,
        }
    }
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

/// The names of the arguments of a [`tabulate`](Generator::tabulate).
fn position(rank: usize) -> Vec<String> {
    (0..rank).map(|at| format!("%i{at}")).collect()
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
        self.tensors.push(Tensor::new(name, shape));
        self.tensors[self.tensors.len() - 1].clone()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn is_hidden(&self, size: usize) -> bool {
        self.is_dynamic && size != 1
    }

    fn ty(&self, shape: &[usize]) -> String {
        self.ty_of(shape, self.element)
    }

    fn ty_of(&self, shape: &[usize], element: impl std::fmt::Display) -> String {
        let size = |&size| {
            if self.is_hidden(size) {
                "?x".to_owned()
            } else {
                format!("{size}x")
            }
        };
        format!(
            "tensor<{}{element}>",
            shape.iter().map(size).collect::<String>()
        )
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
        Tensor::new(name, shape)
    }

    fn statement(&mut self) {
        let kinds = [38, 36, 29][self.depth];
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
            17 => self.unary(),
            18 => self.select(),
            19 => self.mapped_product(),
            20 => self.image_window(),
            21 => self.listed(),
            22 => self.pass_on(),
            23 => self.gather(),
            24 => self.scatter(),
            25 => self.scan(),
            26 => self.sort(),
            27 => self.pack(),
            28 => self.unpack(),
            29 | 30 => self.for_loop(),
            31 => self.while_loop(),
            32 | 33 => self.branch(),
            34 | 35 => self.forall(),
            _ => self.through_memref(),
        }
    }
}
