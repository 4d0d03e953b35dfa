//! Making tensors from nothing, keeping their floats small, and printing them.

use super::{Generator, Tensor, list, position};

impl Generator {
    pub(super) fn constant(&mut self, number: i32) -> String {
        let element = self.element;
        self.scalar(&format!(
            "arith.constant {} : {element}",
            element.literal(number)
        ))
    }

    /// A `tensor.generate`. `body` computes `%e` from the position `%i0`, `%i1` and so on.
    pub(super) fn tabulate(
        &self,
        shape: &[usize],
        sizes: &str,
        element: &str,
        body: &str,
    ) -> String {
        let arguments = list((0..shape.len()).map(|at| format!("%i{at}: index")));
        format!(
            "tensor.generate {sizes} {{ ^bb0({arguments}): {body} \
             tensor.yield %e : {element} }} : {}",
            self.ty_of(shape, element)
        )
    }

    pub(super) fn fresh(&mut self, shape: &[usize]) -> Tensor {
        let element = self.element;
        let ty = self.ty(shape);
        let number = self.rng.i32(-9..10);
        let op = match self.rng.u32(..9) {
            0 => {
                let value = self.constant(number);
                let out = self.destination(shape);
                format!("linalg.fill ins({value} : {element}) outs({out} : {ty}) -> {ty}")
            }
            1 => {
                let value = self.constant(number);
                match self.dynamic_sizes(shape) {
                    sizes if sizes.is_empty() => format!("tensor.splat {value} : {ty}"),
                    sizes => format!("tensor.splat {value}[{sizes}] : {ty}"),
                }
            }
            2 | 3 if !self.is_dynamic => {
                let len: usize = shape.iter().product();
                let bytes: String = (0..len)
                    .map(|_| element.hex(self.rng.i8(-13..=13)))
                    .collect();
                format!("arith.constant dense<\"0x{bytes}\"> : {ty}")
            }
            _ => {
                let sizes = self.dynamic_sizes(shape);
                let dims = list((0..shape.len()).map(|at| format!("d{at}")));
                let terms = (0..shape.len()).map(|at| format!("d{at} * {} + ", 3 + 4 * at));
                let terms: String = terms.collect();
                let body = format!(
                    "%k = affine.apply affine_map<({dims}) -> (({terms}{number}) mod 23 - 9)>({}) \
                     {}",
                    list(position(shape.len())),
                    element.of_index("%e", "%k")
                );
                self.tabulate(shape, &sizes, element.name, &body)
            }
        };
        self.define_small(&op, shape)
    }

    pub(super) fn define_small(&mut self, op: &str, shape: &[usize]) -> Tensor {
        let tensor = Tensor {
            is_small: true,
            ..Tensor::new(self.scalar(op), shape)
        };
        self.tensors.push(tensor.clone());
        tensor
    }

    /// `tensor`, or if it has floats that may be large, their remainders by 14. Only such a tensor
    /// is multiplied or summed, so floats grow slowly, and stay whole numbers that `f32` can hold.
    pub(super) fn small(&mut self, tensor: &Tensor) -> Tensor {
        let element = self.element;
        if tensor.is_small || !element.is_float() {
            return tensor.clone();
        }
        let ty = self.ty(&tensor.shape);
        let integers = self.ty_of(&tensor.shape, "i32");
        let whole = self.scalar(&format!("arith.fptosi {tensor} : {ty} to {integers}"));
        let out = self.destination(&tensor.shape);
        let op = format!(
            "linalg.map ins({whole} : {integers}) outs({out} : {ty}) (%a: i32, %out: {element}) {{ \
             %limit = arith.constant 14 : i32 %rest = arith.remsi %a, %limit : i32 \
             %e = arith.sitofp %rest : i32 to {element} linalg.yield %e : {element} }}"
        );
        self.define_small(&op, &tensor.shape)
    }

    pub(super) fn small_of_shape(&mut self, shape: &[usize]) -> Tensor {
        let tensor = self.of_shape(shape);
        self.small(&tensor)
    }

    pub(super) fn small_of_rank(&mut self, ranks: std::ops::RangeInclusive<usize>) -> Tensor {
        let tensor = self.of_rank(ranks);
        self.small(&tensor)
    }

    /// An element, as an `i64`.
    pub(super) fn widen(&mut self, value: &str) -> String {
        match self.element.widening() {
            Some(op) => self.scalar(&format!("{op} {value} : {} to i64", self.element)),
            None => value.to_owned(),
        }
    }

    /// Prints a hash of the elements, in which their order counts.
    pub(super) fn print(&mut self, tensor: &Tensor) {
        let [first, step] = [0, 1].map(|value| self.index(value));
        let factor = self.scalar("arith.constant 31 : i64");
        let mut hash = factor.clone();
        let mut results = Vec::new();
        let mut position = Vec::new();
        for &size in &tensor.shape {
            let size = self.index(size);
            let [index, carried] = [self.name(), self.name()];
            results.push(self.scalar(&format!(
                "scf.for {index} = {first} to {size} step {step} \
                 iter_args({carried} = {hash}) -> i64 {{"
            )));
            position.push(index);
            hash = carried;
        }
        let ty = self.ty(&tensor.shape);
        let element = self.scalar(&format!(
            "tensor.extract {tensor}[{}] : {ty}",
            list(position)
        ));
        let element = self.widen(&element);
        let scaled = self.scalar(&format!("arith.muli {hash}, {factor} : i64"));
        hash = self.scalar(&format!("arith.addi {scaled}, {element} : i64"));
        for result in results.into_iter().rev() {
            self.line(&format!("scf.yield {hash} : i64 }}"));
            hash = result;
        }
        self.line(&format!("vector.print {hash} : i64"));
    }
}
