//! The ops that upstream can't lower. In the form for upstream, each is a `tensor.generate` that
//! says in the plainest way what one element of the result is.

use super::{Generator, MOST_ELEMENTS, Tensor, list, position};

const COUNTING: &str = "%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index";

/// `position(rank)`, with `subscript` in one dimension.
fn with(rank: usize, dimension: usize, subscript: &str) -> String {
    let mut subscripts = position(rank);
    subscripts[dimension] = subscript.to_owned();
    list(subscripts)
}

impl Generator {
    /// `definition` is the body of a [`tabulate`](Self::tabulate).
    fn define_either(&mut self, op: &str, definition: &str, shape: &[usize]) -> Tensor {
        let sizes = self.dynamic_sizes(shape);
        if !self.is_upstream {
            return self.define(op, shape);
        }
        let op = self.tabulate(shape, &sizes, self.element.name, definition);
        self.define(&op, shape)
    }

    /// A column of `count` indices, which are `(i * step + start) mod limit - shift`, and its type.
    fn indices(&mut self, count: usize, step: usize, limit: usize, shift: usize) -> [String; 2] {
        let start = self.rng.usize(..limit);
        let sizes = self.dynamic_sizes(&[count, 1]);
        let body = format!(
            "%k = affine.apply affine_map<(i) -> ((i * {step} + {start}) mod {limit} - \
             {shift})>(%i0) \
             %e = arith.index_cast %k : index to i32"
        );
        let op = self.tabulate(&[count, 1], &sizes, "i32", &body);
        [self.scalar(&op), self.ty_of(&[count, 1], "i32")]
    }

    /// Rows of a tensor.
    pub(super) fn gather(&mut self) {
        let source = self.of_rank(1..=3);
        let mut shape = source.shape.clone();
        shape[0] = self.rng.usize(1..=6);
        let step = self.rng.usize(..4);
        let [indices, index_type] = self.indices(shape[0], step, source.shape[0], 0);
        let ty = self.ty(&source.shape);
        let op = format!(
            "tensor.gather {source}[{indices}] gather_dims([0]) : ({ty}, {index_type}) -> {}",
            self.ty(&shape)
        );
        let definition = format!(
            "{COUNTING} %stored = tensor.extract {indices}[%i0, %c0] : {index_type} \
             %row = arith.index_cast %stored : i32 to index \
             %e = tensor.extract {source}[{}] : {ty}",
            with(shape.len(), 0, "%row")
        );
        self.define_either(&op, &definition, &shape);
    }

    /// Updates of rows: by `tensor.scatter`, or by an importer's op, whose indices repeat and may
    /// be out of bounds.
    pub(super) fn scatter(&mut self) {
        let e = self.element;
        let whole = self.of_rank(1..=2);
        let rows = whole.shape[0];
        let is_unique = self.rng.u32(..3) == 0;
        let mut shape = whole.shape.clone();
        shape[0] = if is_unique {
            self.rng.usize(1..=rows)
        } else {
            self.pick(&[3, 8, 70])
        };
        if shape.iter().product::<usize>() > MOST_ELEMENTS {
            return;
        }
        let updates = self.small_of_shape(&shape);
        let [indices, index_type] = if is_unique {
            self.indices(shape[0], 1, rows, 0)
        } else {
            self.indices(shape[0], 3, rows + 2, 1)
        };
        let combiner = self.combiner();
        let (body, combined) = if is_unique || self.rng.u32(..3) == 0 {
            (String::new(), "%update")
        } else {
            (format!("%both = {combiner} %old, %update : {e}"), "%both")
        };
        let [ty, update_type] = [self.ty(&whole.shape), self.ty(&shape)];
        let op = if is_unique {
            format!(
                "tensor.scatter {updates} into {whole}[{indices}] scatter_dims([0]) unique \
                 : ({update_type}, {ty}, {index_type}) -> {ty}"
            )
        } else {
            format!(
                "iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) \
                 ins({updates}, {indices} : {update_type}, {index_type}) outs({whole} : {ty}) {{ \
                 ^bb0(%update: {e}, %old: {e}): {body} \
                 iree_linalg_ext.yield {combined} : {e} }} -> {ty}"
            )
        };
        let definition = format!(
            "{COUNTING} %count = arith.constant {} : index \
             %first = tensor.extract {whole}[{}] : {ty} \
             %e = scf.for %u = %c0 to %count step %c1 iter_args(%old = %first) -> {e} {{ \
             %stored = tensor.extract {indices}[%u, %c0] : {index_type} \
             %row = arith.index_cast %stored : i32 to index \
             %is_here = arith.cmpi eq, %row, %i0 : index \
             %update = tensor.extract {updates}[{}] : {update_type} {body} \
             %new = arith.select %is_here, {combined}, %old : {e} scf.yield %new : {e} }}",
            shape[0],
            list(position(shape.len())),
            with(shape.len(), 0, "%u")
        );
        self.define_either(&op, &definition, &whole.shape);
    }

    pub(super) fn scan(&mut self) {
        let e = self.element;
        let input = self.small_of_rank(1..=3);
        let rank = input.shape.len();
        let along = self.rng.usize(..rank);
        let mut across = input.shape.clone();
        across.remove(along);
        let first = self.of_shape(&across);
        let out = self.destination(&input.shape);
        let is_inclusive = self.rng.bool();
        let combiner = self.combiner();
        let [ty, first_type] = [self.ty(&input.shape), self.ty(&across)];
        let name = self.name();
        if !self.is_upstream {
            self.line(&format!(
                "{name}:2 = tm_tensor.scan dimension({along}) inclusive({is_inclusive}) \
                 ins({input} : {ty}) outs({out}, {first} : {ty}, {first_type}) {{ \
                 ^bb0(%total: {e}, %term: {e}): %next = {combiner} %total, %term : {e} \
                 tm_tensor.yield %next : {e} }} -> {ty}, {first_type}"
            ));
        }
        let mut line = position(rank);
        let place = line.remove(along);
        let (start, from, to) = if is_inclusive {
            (
                format!("{input}[{}] : {ty}", with(rank, along, "%c0")),
                "%c1",
                "%after",
            )
        } else {
            (
                format!("{first}[{}] : {first_type}", list(line)),
                "%c0",
                &*place,
            )
        };
        let definition = format!(
            "{COUNTING} %start = tensor.extract {start} %after = arith.addi {place}, %c1 : index \
             %e = scf.for %k = {from} to {to} step %c1 iter_args(%total = %start) -> {e} {{ \
             %term = tensor.extract {input}[{}] : {ty} %next = {combiner} %total, %term : {e} \
             scf.yield %next : {e} }}",
            with(rank, along, "%k")
        );
        let op = format!("tensor.cast {name}#0 : {ty} to {ty}");
        self.define_either(&op, &definition, &input.shape);
    }

    /// Puts one tensor in the falling order of another, whose equal elements keep their order.
    pub(super) fn sort(&mut self) {
        let e = self.element;
        let keys = self.of_rank(1..=3);
        let rank = keys.shape.len();
        let along = self.rng.usize(..rank);
        if keys.shape[along] > 40 {
            return;
        }
        let values = self.of_shape(&keys.shape);
        let ty = self.ty(&keys.shape);
        let [greater, at_least] = ["greater", "at least"].map(|name| e.op(name));
        let comparison = self.pick(&[greater, at_least]);
        let name = self.name();
        if !self.is_upstream {
            self.line(&format!(
                "{name}:2 = tm_tensor.sort dimension({along}) \
                 outs({keys}, {values} : {ty}, {ty}) {{ \
                 ^bb0(%a: {e}, %b: {e}, %c: {e}, %d: {e}): %holds = {comparison} %a, %b : {e} \
                 tm_tensor.yield %holds : i1 }} -> {ty}, {ty}"
            ));
        }
        // The element at a place is the one that so many others go before.
        let definition = format!(
            "{COUNTING} %count = arith.constant {} : index \
             %from = scf.for %j = %c0 to %count step %c1 iter_args(%found = %c0) -> index {{ \
             %own = tensor.extract {keys}[{}] : {ty} \
             %rank = scf.for %k = %c0 to %count step %c1 iter_args(%before = %c0) -> index {{ \
             %other = tensor.extract {keys}[{}] : {ty} \
             %is_earlier = arith.cmpi ult, %k, %j : index \
             %is_greater = {greater} %other, %own : {e} \
             %is_no_less = {at_least} %other, %own : {e} \
             %goes_before = arith.select %is_earlier, %is_no_less, %is_greater : i1 \
             %more = arith.addi %before, %c1 : index \
             %next = arith.select %goes_before, %more, %before : index scf.yield %next : index }} \
             %is_here = arith.cmpi eq, %rank, %i{along} : index \
             %chosen = arith.select %is_here, %j, %found : index scf.yield %chosen : index }} \
             %e = tensor.extract {values}[{}] : {ty}",
            keys.shape[along],
            with(rank, along, "%j"),
            with(rank, along, "%k"),
            with(rank, along, "%from")
        );
        let op = format!("tensor.cast {name}#1 : {ty} to {ty}");
        self.define_either(&op, &definition, &keys.shape);
    }

    /// Cuts the rows of a matrix into tiles, and pads the last.
    pub(super) fn pack(&mut self) {
        let e = self.element;
        let source = self.of_rank(2..=2);
        let tile = self.rng.usize(1..=4);
        let shape = [source.shape[0].div_ceil(tile), source.shape[1], tile];
        let padding = self.constant(5);
        let out = self.destination(&shape);
        let ty = self.ty(&source.shape);
        let op = format!(
            "linalg.pack {source} padding_value({padding} : {e}) inner_dims_pos = [0] \
             inner_tiles = [{}] into {out} : {ty} -> {}",
            self.sizes(&[tile]),
            self.ty(&shape)
        );
        let definition = format!(
            "%row = affine.apply affine_map<(i, j) -> (i * {tile} + j)>(%i0, %i2) \
             %rows = arith.constant {} : index %exists = arith.cmpi ult, %row, %rows : index \
             %e = scf.if %exists -> {e} {{ %read = tensor.extract {source}[%row, %i1] : {ty} \
             scf.yield %read : {e} }} else {{ scf.yield {padding} : {e} }}",
            source.shape[0]
        );
        self.define_either(&op, &definition, &shape);
    }

    pub(super) fn unpack(&mut self) {
        let source = self.of_rank(3..=3);
        let tile = source.shape[2];
        let columns = source.shape[0] * tile - self.rng.usize(..tile);
        let shape = [source.shape[1], columns];
        let out = self.destination(&shape);
        let ty = self.ty(&source.shape);
        let op = format!(
            "linalg.unpack {source} outer_dims_perm = [1, 0] inner_dims_pos = [1] \
             inner_tiles = [{}] into {out} : {ty} -> {}",
            self.sizes(&[tile]),
            self.ty(&shape)
        );
        let definition = format!(
            "%outer = affine.apply affine_map<(j) -> (j floordiv {tile})>(%i1) \
             %inner = affine.apply affine_map<(j) -> (j mod {tile})>(%i1) \
             %e = tensor.extract {source}[%outer, %i0, %inner] : {ty}"
        );
        self.define_either(&op, &definition, &shape);
    }
}
