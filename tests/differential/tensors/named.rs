//! Rarer named ops, and the ops that pass a tensor on or take it through memory.

use super::ops::map;
use super::{Generator, MOST_ELEMENTS, SIZES, list};

impl Generator {
    /// Floats get a root or a quotient, which every engine rounds alike, and are made whole again.
    pub(super) fn unary(&mut self) {
        let mut value = self.small_of_rank(0..=4);
        let steps: &[&str] = if self.element.is_float() {
            self.pick(&[
                &["abs", "sqrt", "floor"][..],
                &["div", "round"],
                &["div", "negf", "ceil"],
                &["square"],
            ])
        } else {
            self.pick(&[&["div"][..], &["copy"]])
        };
        let outer = self.tensors.len();
        for &step in steps {
            let mut inputs = vec![value.clone()];
            if step == "div" {
                let divisor = self.rng.i32(2..7);
                let divisor = self.constant(divisor);
                let out = self.destination(&value.shape);
                let ty = self.ty(&value.shape);
                let element = self.element;
                let op =
                    format!("linalg.fill ins({divisor} : {element}) outs({out} : {ty}) -> {ty}");
                inputs.push(self.define(&op, &value.shape));
            }
            let name = if step != "copy" && self.rng.bool() {
                format!("elementwise kind=#linalg.elementwise_kind<{step}>")
            } else {
                step.to_owned()
            };
            let out = self.destination(&value.shape);
            value = self.named(&name, &inputs.iter().collect::<Vec<_>>(), &out);
        }
        // The others may hold fractions.
        self.tensors.truncate(outer);
        self.tensors.push(value);
    }

    /// Through a tensor of `i1`s.
    pub(super) fn select(&mut self) {
        let first = self.any();
        let [second, third] = [(); 2].map(|()| self.of_shape(&first.shape));
        let ty = self.ty(&first.shape);
        let mask_type = self.ty_of(&first.shape, "i1");
        let greater = self.element.op("greater");
        // Upstream folds `x > x` to a constant, which a dynamic tensor can't be.
        let comparison = if self.is_dynamic {
            let e = self.element;
            let sizes = self.dynamic_sizes(&first.shape);
            let out = self.scalar(&format!("tensor.empty({sizes}) : {mask_type}"));
            format!(
                "linalg.map ins({first}, {second} : {ty}, {ty}) outs({out} : {mask_type}) \
                 (%a: {e}, %b: {e}, %out: i1) {{ %holds = {greater} %a, %b : {e} \
                 linalg.yield %holds : i1 }}"
            )
        } else {
            format!("{greater} {first}, {second} : {ty}")
        };
        let mask = self.scalar(&comparison);
        let op = if self.rng.bool() {
            format!("arith.select {mask}, {third}, {first} : {mask_type}, {ty}")
        } else {
            let out = self.destination(&first.shape);
            format!(
                "linalg.select ins({mask}, {third}, {first} : {mask_type}, {ty}, {ty}) \
                 outs({out} : {ty}) -> {ty}"
            )
        };
        self.define(&op, &first.shape);
    }

    /// A matrix product whose operands may be transposed.
    pub(super) fn mapped_product(&mut self) {
        let lhs = self.small_of_rank(2..=2);
        let n = self.pick(&SIZES);
        let (lhs_map, m, k) = if self.rng.bool() {
            ("d0, d2", lhs.shape[0], lhs.shape[1])
        } else {
            ("d2, d0", lhs.shape[1], lhs.shape[0])
        };
        let (rhs_map, rhs) = self.pick(&[("d2, d1", [k, n]), ("d1, d2", [n, k])]);
        let (name, out_map, out) =
            self.pick(&[("matmul", "d0, d1", [m, n]), ("contract", "d1, d0", [n, m])]);
        let maps = list([lhs_map, rhs_map, out_map].map(|it| map(3, it)));
        let rhs = self.small_of_shape(&rhs);
        let out = self.of_shape(&out);
        self.named(
            &format!("{name} indexing_maps = [{maps}]"),
            &[&lhs, &rhs],
            &out,
        );
    }

    /// A convolution or a pooling of images, with strides and dilations.
    pub(super) fn image_window(&mut self) {
        let image = self.small_of_rank(3..=3);
        let [a, b, c] = image.shape[..] else {
            unreachable!("the rank was chosen")
        };
        let op = format!(
            "tensor.expand_shape {image} [[0, 1], [2], [3]] output_shape [{}] : {} into {}",
            self.sizes(&[1, a, b, c]),
            self.ty(&image.shape),
            self.ty(&[1, a, b, c])
        );
        let image = self.define(&op, &[1, a, b, c]);

        let has_channels_first = self.rng.bool();
        let [stride, dilation] = [(); 2].map(|()| self.rng.usize(1..=2));
        let sides = if has_channels_first { [b, c] } else { [a, b] };
        let [r, s] = sides.map(|side| self.rng.usize(1..=side.div_ceil(dilation).min(3)));
        let steps = |side: usize, taps: usize| (side - (taps - 1) * dilation - 1) / stride + 1;
        let [h, w] = [steps(sides[0], r), steps(sides[1], s)];
        let choices = if has_channels_first {
            [
                ("conv_2d_nchw_fchw", vec![2, a, r, s], [1, 2, h, w]),
                ("depthwise_conv_2d_nchw_chw", vec![a, r, s], [1, a, h, w]),
                ("pooling_nchw_sum", vec![r, s], [1, a, h, w]),
            ]
        } else {
            [
                ("conv_2d_nhwc_hwcf", vec![r, s, c, 2], [1, h, w, 2]),
                ("depthwise_conv_2d_nhwc_hwc", vec![r, s, c], [1, h, w, c]),
                ("pooling_nhwc_min", vec![r, s], [1, h, w, c]),
            ]
        };
        let (name, filter, out) = self.pick(&choices);
        if filter.iter().product::<usize>() > MOST_ELEMENTS {
            return;
        }
        let filter = self.small_of_shape(&filter);
        let out = self.of_shape(&out);
        let name = format!(
            "{name} {{strides = dense<{stride}> : tensor<2xi64>, \
             dilations = dense<{dilation}> : tensor<2xi64>}}"
        );
        self.named(&name, &[&image, &filter], &out);
    }

    /// A tensor of elements of others.
    pub(super) fn listed(&mut self) {
        let len = self.rng.usize(1..=4);
        let elements = list((0..len).map(|_| self.element()));
        let stated = format!("tensor<{len}x{}>", self.element);
        let listed = self.scalar(&format!("tensor.from_elements {elements} : {stated}"));
        let op = format!("tensor.cast {listed} : {stated} to {}", self.ty(&[len]));
        self.define(&op, &[len]);
    }

    /// The ops that give the elements that they are given.
    pub(super) fn pass_on(&mut self) {
        let source = self.any();
        let ty = self.ty(&source.shape);
        let op = match self.rng.u32(..3) {
            0 => format!("bufferization.alloc_tensor() copy({source}) : {ty}"),
            1 => {
                let out = self.destination(&source.shape);
                let types = format!("({ty}, {ty}) -> {ty}");
                // Upstream insists on the destination's own buffer, which others may still read.
                let out = self.scalar(&format!("bufferization.alloc_tensor() copy({out}) : {ty}"));
                format!("bufferization.materialize_in_destination {source} in {out} : {types}")
            }
            _ => {
                let hidden = format!(
                    "tensor<{}{}>",
                    "?x".repeat(source.shape.len()),
                    self.element
                );
                let cast = self.scalar(&format!("tensor.cast {source} : {ty} to {hidden}"));
                format!("tensor.cast {cast} : {hidden} to {ty}")
            }
        };
        self.define(&op, &source.shape);
    }

    /// Puts a tensor in a memref, updates that twice, and makes a tensor of it.
    pub(super) fn through_memref(&mut self) {
        let first = self.small_of_rank(1..=3);
        let ty = self.ty(&first.shape);
        let memref_type = ty.replace("tensor", "memref");
        let sizes = self.dynamic_sizes(&first.shape);
        let memref = self.scalar(&format!("memref.alloc({sizes}) : {memref_type}"));
        let write = |source| {
            format!(
                "bufferization.materialize_in_destination {source} in writable {memref} \
                 : ({ty}, {memref_type}) -> ()"
            )
        };
        let read = format!("bufferization.to_tensor {memref} : {memref_type} to {ty}");
        self.line(&write(first.clone()));
        self.line(&format!(
            "linalg.add ins({memref}, {memref} : {memref_type}, {memref_type}) \
             outs({memref} : {memref_type})"
        ));
        // Upstream's tensors of a memref change with it, so none may outlive the next write.
        let outer = self.tensors.len();
        let lent = self.define(&read, &first.shape);
        let updated = if self.rng.bool() {
            self.update(&lent)
        } else {
            self.combine(&lent)
        };
        self.line(&write(updated));
        self.tensors.truncate(outer);
        self.define(&read, &first.shape);
    }
}
