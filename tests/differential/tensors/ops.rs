//! The statements that have no statements inside them.

use super::{Generator, MOST_ELEMENTS, SIZES, Tensor, list};

pub(super) fn map(loops: usize, subscripts: &str) -> String {
    let dims = list((0..loops).map(|dim| format!("d{dim}")));
    format!("affine_map<({dims}) -> ({subscripts})>")
}

fn of_dims(loops: usize, dims: &[usize]) -> String {
    map(loops, &list(dims.iter().map(|dim| format!("d{dim}"))))
}

impl Generator {
    pub(super) fn named(&mut self, name: &str, inputs: &[&Tensor], out: &Tensor) -> Tensor {
        let inputs = self.typed(inputs);
        let ty = self.ty(&out.shape);
        let op = format!("linalg.{name} ins({inputs}) outs({out} : {ty}) -> {ty}");
        self.define(&op, &out.shape)
    }

    pub(super) fn combiner(&mut self) -> &'static str {
        let name = self.pick(&["add", "add", "max", "xor", "sub"]);
        self.element.op(name)
    }

    fn shuffled(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        self.rng.shuffle(&mut order);
        order
    }

    pub(super) fn elementwise(&mut self) {
        let lhs = self.any();
        self.combine(&lhs);
    }

    pub(super) fn combine(&mut self, lhs: &Tensor) -> Tensor {
        let name = self.pick(&["add", "sub", "mul", "max", "min"]);
        let lhs = match name {
            "mul" => self.small(lhs),
            _ => lhs.clone(),
        };
        let rhs = match name {
            "max" | "min" => self.of_shape(&lhs.shape),
            _ => self.small_of_shape(&lhs.shape),
        };
        // Upstream folds `x - x` to a constant, which a dynamic tensor can't be.
        if self.rng.bool() && !(self.is_dynamic && name == "sub") {
            let op = self.element.op(name);
            let op = format!("{op} {lhs}, {rhs} : {}", self.ty(&lhs.shape));
            return self.define(&op, &lhs.shape);
        }
        let out = self.destination(&lhs.shape);
        self.named(name, &[&lhs, &rhs], &out)
    }

    /// It may transpose, broadcast and reduce, and may have a second output that follows the first.
    pub(super) fn generic(&mut self) {
        let first = self.small_of_rank(0..=4);
        let mut extents = first.shape.clone();
        if extents.len() < 3
            && extents.iter().product::<usize>() * 8 <= MOST_ELEMENTS
            && self.rng.bool()
        {
            extents.push(self.pick(&SIZES));
        }
        let loops = extents.len();
        let shape = |dims: &[usize]| dims.iter().map(|&dim| extents[dim]).collect::<Vec<_>>();
        let mut out_dims = self.shuffled(loops);
        if self.rng.bool() {
            out_dims.sort_unstable();
        }
        if self.rng.bool() {
            out_dims.truncate(self.rng.usize(..=loops));
        }
        let mut other_dims = self.shuffled(loops);
        if out_dims.len() == loops || first.shape.len() == loops {
            other_dims.truncate(self.rng.usize(..=loops));
        }
        let other = self.small_of_shape(&shape(&other_dims));
        let outputs: Vec<Tensor> = (0..self.pick(&[1, 1, 2]))
            .map(|_| self.of_shape(&shape(&out_dims)))
            .collect();

        let mut maps = vec![
            of_dims(loops, &(0..first.shape.len()).collect::<Vec<_>>()),
            of_dims(loops, &other_dims),
        ];
        maps.extend(outputs.iter().map(|_| of_dims(loops, &out_dims)));
        let kind = |dim| {
            if out_dims.contains(&dim) {
                "\"parallel\""
            } else {
                "\"reduction\""
            }
        };
        let index = match loops {
            0 => "arith.constant 1".to_owned(),
            _ => format!("linalg.index {}", self.rng.usize(..loops)),
        };
        let e = self.element;
        let (argument, second) = match outputs.len() {
            1 => (String::new(), format!("linalg.yield %next : {e}")),
            _ => (
                format!(", %at: {e}"),
                format!(
                    "%better = {} %term, %out : {e} \
                     %where = arith.select %better, %here, %at : {e} \
                     linalg.yield %next, %where : {e}, {e}",
                    e.op("greater")
                ),
            ),
        };
        let combiner = self.combiner();
        let here = e.of_index("%here", "%index");
        let [times, plus] = ["mul", "add"].map(|name| e.op(name));
        let name = self.name();
        self.line(&format!(
            "{name}:{} = linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} \
             ins({}) outs({}) {{ \
             ^bb0(%a: {e}, %b: {e}, %out: {e}{argument}): %index = {index} : index \
             {here} %product = {times} %a, %b : {e} \
             %term = {plus} %product, %here : {e} %next = {combiner} %out, %term : {e} \
             {second} }} -> ({})",
            outputs.len(),
            list(maps),
            list((0..loops).map(kind)),
            self.typed(&[&first, &other]),
            self.typed(&outputs.iter().collect::<Vec<_>>()),
            list(outputs.iter().map(|out| self.ty(&out.shape))),
        ));
        for number in self.shuffled(outputs.len()) {
            self.declare(format!("{name}#{number}"), &outputs[0].shape);
        }
    }

    /// Several iterations of different rows add to one element.
    pub(super) fn overlapping_outputs(&mut self) {
        let e = self.element;
        let minus = e.op("sub");
        let input = self.small_of_rank(2..=2);
        let out = self.of_shape(&[input.shape[0] + input.shape[1] - 1]);
        let ty = self.ty(&out.shape);
        let op = format!(
            "linalg.generic {{indexing_maps = [{}, {}], iterator_types = [\"reduction\", \
             \"reduction\"]}} \
             ins({}) outs({out} : {ty}) {{ ^bb0(%a: {e}, %out: {e}): \
             %next = {minus} %a, %out : {e} linalg.yield %next : {e} }} -> {ty}",
            map(2, "d0, d1"),
            map(2, "d0 + d1"),
            self.typed(&[&input]),
        );
        self.define(&op, &out.shape);
    }

    pub(super) fn product(&mut self) {
        let lhs = self.small_of_rank(1..=3);
        let n = self.pick(&SIZES);
        let (name, rhs, out) = match lhs.shape[..] {
            [k] if self.rng.bool() => ("dot", vec![k], vec![]),
            [k] => ("vecmat", vec![k, n], vec![n]),
            [m, k] if self.rng.u32(..4) == 0 => ("matvec", vec![k], vec![m]),
            [m, k] => ("matmul", vec![k, n], vec![m, n]),
            [b, m, k] if self.rng.u32(..4) == 0 => ("batch_matvec", vec![b, k], vec![b, m]),
            [b, m, k] if self.rng.u32(..3) == 0 => {
                ("batch_reduce_matmul", vec![b, k, n], vec![m, n])
            }
            [b, m, k] => ("batch_matmul", vec![b, k, n], vec![b, m, n]),
            _ => unreachable!("the rank was chosen"),
        };
        let rhs = self.small_of_shape(&rhs);
        let out = self.of_shape(&out);
        self.named(name, &[&lhs, &rhs], &out);
    }

    pub(super) fn window(&mut self) {
        let image = self.small_of_rank(2..=3);
        let taps = self.rng.usize(1..=image.shape[1].min(3));
        let stride = self.rng.usize(1..=2);
        let steps = (image.shape[1] - taps) / stride + 1;
        let strides = format!("{{strides = dense<{stride}> : tensor<1xi64>}}");
        let (name, filter, out) = match image.shape[..] {
            [h, w] => ("conv_2d".to_owned(), vec![1, taps], vec![h, w - taps + 1]),
            [n, _, c] if self.rng.bool() => (
                format!("pooling_nwc_max {strides}"),
                vec![taps],
                vec![n, steps, c],
            ),
            [n, _, c] => (
                format!("conv_1d_nwc_wcf {strides}"),
                vec![taps, c, 2],
                vec![n, steps, 2],
            ),
            _ => unreachable!("the rank was chosen"),
        };
        let filter = self.small_of_shape(&filter);
        let out = self.of_shape(&out);
        self.named(&name, &[&image, &filter], &out);
    }

    /// Subtracts from each element a reduction of its row, as a softmax does.
    pub(super) fn normalization(&mut self) {
        let input = self.small_of_rank(1..=3);
        let along = self.rng.usize(..input.shape.len());
        let mut rows = input.shape.clone();
        rows.remove(along);
        let first = self.of_shape(&rows);
        let op = format!(
            "linalg.reduce {{ {} }} ins({}) outs({}) dimensions = [{along}]",
            self.combiner(),
            self.typed(&[&input]),
            self.typed(&[&first])
        );
        let reduced = self.define(&op, &rows);
        let out = self.destination(&input.shape);
        let op = format!(
            "linalg.broadcast ins({}) outs({}) dimensions = [{along}]",
            self.typed(&[&reduced]),
            self.typed(&[&out])
        );
        let spread = self.define(&op, &input.shape);
        self.named("sub", &[&input, &spread], &out);
    }

    pub(super) fn transpose(&mut self) {
        let input = self.of_rank(2..=3);
        let order = self.shuffled(input.shape.len());
        let shape: Vec<usize> = order.iter().map(|&dim| input.shape[dim]).collect();
        let out = self.destination(&shape);
        let op = format!(
            "linalg.transpose ins({}) outs({}) permutation = [{}]",
            self.typed(&[&input]),
            self.typed(&[&out]),
            list(order)
        );
        self.define(&op, &shape);
    }

    /// To one dimension, and mostly on to some other shape.
    pub(super) fn reshape(&mut self) {
        let input = self.of_rank(1..=3);
        let mut rest: usize = input.shape.iter().product();
        let mut flat = input.clone();
        let flat_type = self.ty(&[rest]);
        if input.shape.len() > 1 {
            let dims = list(0..input.shape.len());
            let ty = self.ty(&input.shape);
            let op = format!("tensor.collapse_shape {input} [[{dims}]] : {ty} into {flat_type}");
            flat = self.define(&op, &[rest]);
        }
        let mut shape = Vec::new();
        for _ in 0..self.rng.usize(..3) {
            let divisors: Vec<usize> = (1..=rest).filter(|&it| rest.is_multiple_of(it)).collect();
            shape.push(self.pick(&divisors));
            rest /= shape[shape.len() - 1];
        }
        shape.push(rest);
        // Upstream can't lower an expansion of one dimension into several dynamic ones.
        if shape.iter().filter(|&&size| self.is_hidden(size)).count() > 1 {
            let sizes = list(shape.iter().map(|&size| self.hidden(size)));
            let listed_type = format!("tensor<{}xindex>", shape.len());
            let listed = self.scalar(&format!("tensor.from_elements {sizes} : {listed_type}"));
            let ty = self.ty(&shape);
            let op =
                format!("tensor.reshape {flat}({listed}) : ({flat_type}, {listed_type}) -> {ty}");
            self.define(&op, &shape);
        } else if shape.len() > 1 {
            let op = format!(
                "tensor.expand_shape {flat} [[{}]] output_shape [{}] : {flat_type} into {}",
                list(0..shape.len()),
                self.sizes(&shape),
                self.ty(&shape)
            );
            self.define(&op, &shape);
        }
    }

    pub(super) fn pad(&mut self) {
        let input = self.of_rank(1..=2);
        let mut shape = input.shape.clone();
        let mut side = || {
            let mut amounts = Vec::new();
            for size in &mut shape {
                let amount = self.rng.usize(..3);
                *size += amount;
                amounts.push(if self.is_dynamic && amount > 0 {
                    self.hidden(amount)
                } else {
                    amount.to_string()
                });
            }
            list(amounts)
        };
        let [low, high] = [side(), side()];
        let padding = self.constant(7);
        let op = format!(
            "tensor.pad {input} low[{low}] high[{high}] {{ ^bb0({}): \
             tensor.yield {padding} : {} }} : {} to {}",
            list((0..shape.len()).map(|at| format!("%i{at}: index"))),
            self.element,
            self.ty(&input.shape),
            self.ty(&shape)
        );
        self.define(&op, &shape);
    }

    pub(super) fn concat(&mut self) {
        let first = self.of_rank(1..=3);
        let count = self.pick(&[2, 2, 3, 5]);
        if first.shape.iter().product::<usize>() * count > MOST_ELEMENTS {
            return;
        }
        let along = self.rng.usize(..first.shape.len());
        let mut shape = first.shape.clone();
        shape[along] *= count;
        let mut inputs = vec![first.clone()];
        inputs.extend((1..count).map(|_| self.of_shape(&first.shape)));
        let op = format!(
            "tensor.concat dim({along}) {} : ({}) -> {}",
            list(&inputs),
            list(inputs.iter().map(|input| self.ty(&input.shape))),
            self.ty(&shape)
        );
        self.define(&op, &shape);
    }

    /// The offsets, sizes and strides of some slice of `whole` that has this `shape`.
    fn slice(&mut self, whole: &[usize], shape: &[usize]) -> String {
        let mut offsets = Vec::new();
        let mut strides = Vec::new();
        for (&limit, &size) in whole.iter().zip(shape) {
            let stride = if 2 * size <= limit {
                self.rng.usize(1..=2)
            } else {
                1
            };
            let room = limit - (size - 1) * stride;
            offsets.push(if self.rng.bool() {
                self.below(room)
            } else {
                self.rng.usize(..room).to_string()
            });
            strides.push(stride);
        }
        format!(
            "[{}] [{}] [{}]",
            list(offsets),
            self.sizes(shape),
            list(strides)
        )
    }

    /// The shape of a slice of `whole`, and that of its tensor, which may lack the sizes of 1.
    fn slice_shapes(&mut self, whole: &[usize]) -> [Vec<usize>; 2] {
        let full: Vec<usize> = whole.iter().map(|&size| self.rng.usize(1..=size)).collect();
        let mut reduced = full.clone();
        if self.rng.bool() {
            reduced.retain(|&size| size != 1);
        }
        [full, reduced]
    }

    fn extract(&mut self, whole: &Tensor, slice: &str, shape: &[usize]) -> Tensor {
        let types = [self.ty(&whole.shape), self.ty(shape)].join(" to ");
        self.define(
            &format!("tensor.extract_slice {whole}{slice} : {types}"),
            shape,
        )
    }

    pub(super) fn extract_slice(&mut self) {
        let whole = self.of_rank(1..=3);
        let [full, shape] = self.slice_shapes(&whole.shape);
        let slice = self.slice(&whole.shape, &full);
        self.extract(&whole, &slice, &shape);
    }

    pub(super) fn insert_slice(&mut self) {
        let whole = self.of_rank(1..=3);
        self.update(&whole);
    }

    /// The new part is often computed from the same slice, or from one that overlaps it.
    pub(super) fn update(&mut self, whole: &Tensor) -> Tensor {
        let [full, shape] = self.slice_shapes(&whole.shape);
        let slice = self.slice(&whole.shape, &full);
        let mut part = match self.rng.u32(..3) {
            0 => self.of_shape(&shape),
            1 => self.extract(whole, &slice, &shape),
            _ => {
                let other = self.slice(&whole.shape, &full);
                self.extract(whole, &other, &shape)
            }
        };
        if self.rng.bool() {
            part = self.combine(&part);
        }
        let types = [self.ty(&shape), self.ty(&whole.shape)].join(" into ");
        let op = format!("tensor.insert_slice {part} into {whole}{slice} : {types}");
        self.define(&op, &whole.shape)
    }

    pub(super) fn element(&mut self) -> String {
        let from = self.any();
        let position = list(from.shape.iter().map(|&size| self.below(size)));
        self.scalar(&format!(
            "tensor.extract {from}[{position}] : {}",
            self.ty(&from.shape)
        ))
    }

    pub(super) fn insert(&mut self) {
        let element = self.element();
        let into = self.any();
        let position = list(into.shape.iter().map(|&size| self.below(size)));
        let op = format!(
            "tensor.insert {element} into {into}[{position}] : {}",
            self.ty(&into.shape)
        );
        self.define(&op, &into.shape);
    }
}
