//! Loops and branches that pass tensors on. What they yield may be new, updated, swapped, the same
//! twice, or from outside.

use super::{Generator, Tensor, list};

impl Generator {
    fn some_tensors(&mut self) -> Vec<Tensor> {
        (0..self.rng.usize(1..=2)).map(|_| self.any()).collect()
    }

    fn types(&self, tensors: &[Tensor]) -> String {
        list(tensors.iter().map(|tensor| self.ty(&tensor.shape)))
    }

    /// Tensors of the same shapes, which are not yet in scope.
    fn renamed(&mut self, tensors: &[Tensor]) -> Vec<Tensor> {
        let rename = |tensor: &Tensor| Tensor::new(self.name(), &tensor.shape);
        tensors.iter().map(rename).collect()
    }

    /// Writes a block with `arguments`, and gives tensors of the shapes of `wanted` for it to
    /// yield.
    fn block(&mut self, arguments: &[Tensor], counter: Option<&str>, wanted: &[Tensor]) -> String {
        let outer = (self.tensors.len(), self.counters.len());
        self.tensors.extend_from_slice(arguments);
        self.counters.extend(counter.map(String::from));
        self.depth += 1;
        for _ in 0..self.rng.usize(..3) {
            self.statement();
        }
        let mut yielded = Vec::new();
        for tensor in wanted {
            yielded.push(match self.rng.u32(..4) {
                0 => self.combine(tensor),
                1 if !tensor.shape.is_empty() => self.update(tensor),
                _ => self.of_shape(&tensor.shape),
            });
        }
        self.depth -= 1;
        self.tensors.truncate(outer.0);
        self.counters.truncate(outer.1);
        list(yielded)
    }

    fn trips(&mut self) -> [String; 3] {
        let trips = self.rng.usize(..=3);
        [self.index(0), self.hidden(trips), self.index(1)]
    }

    pub(super) fn for_loop(&mut self) {
        let initial = self.some_tensors();
        let [carried, results] = [self.renamed(&initial), self.renamed(&initial)];
        let types = self.types(&initial);
        let [first, trips, step] = self.trips();
        let index = self.name();
        let pairs = list(
            carried
                .iter()
                .zip(&initial)
                .map(|(new, old)| format!("{new} = {old}")),
        );
        self.line(&format!(
            "{} = scf.for {index} = {first} to {trips} step {step} \
             iter_args({pairs}) -> ({types}) {{",
            list(&results)
        ));
        let yielded = self.block(&carried, Some(&index), &carried);
        self.line(&format!("scf.yield {yielded} : {types} }}"));
        self.tensors.extend(results);
    }

    pub(super) fn while_loop(&mut self) {
        let initial = self.some_tensors();
        let [before, after, results] = [(); 3].map(|()| self.renamed(&initial));
        let types = self.types(&initial);
        let [first, trips, step] = self.trips();
        let [count, tested, index] = [(); 3].map(|()| self.name());
        let pairs = list(
            before
                .iter()
                .zip(&initial)
                .map(|(new, old)| format!("{new} = {old}")),
        );
        self.line(&format!(
            "{count}, {} = scf.while ({tested} = {first}, {pairs}) \
             : (index, {types}) -> (index, {types}) {{",
            list(&results)
        ));
        let goes_on = self.scalar(&format!("arith.cmpi slt, {tested}, {trips} : index"));
        let passed = if self.rng.bool() {
            self.block(&before, None, &before)
        } else {
            list(&before)
        };
        let arguments = list(
            after
                .iter()
                .map(|it| format!("{it}: {}", self.ty(&it.shape))),
        );
        self.line(&format!(
            "scf.condition({goes_on}) {tested}, {passed} : index, {types} }} do {{ \
             ^bb0({index}: index, {arguments}):"
        ));
        let yielded = self.block(&after, Some(&index), &after);
        let next = self.scalar(&format!("arith.addi {index}, {step} : index"));
        self.line(&format!("scf.yield {next}, {yielded} : index, {types} }}"));
        self.tensors.extend(results);
    }

    pub(super) fn branch(&mut self) {
        let wanted = self.some_tensors();
        let results = self.renamed(&wanted);
        let types = self.types(&wanted);
        let element = self.element();
        let element = self.widen(&element);
        let is_odd = self.scalar(&format!("arith.trunci {element} : i64 to i1"));
        self.line(&format!(
            "{} = scf.if {is_odd} -> ({types}) {{",
            list(&results)
        ));
        for end in ["} else {", "}"] {
            let yielded = self.block(&[], None, &wanted);
            self.line(&format!("scf.yield {yielded} : {types} {end}"));
        }
        self.tensors.extend(results);
    }

    /// Each iteration replaces one row, as tiling would have it.
    pub(super) fn forall(&mut self) {
        let whole = self.of_rank(2..=3);
        let ty = self.ty(&whole.shape);
        let [result, index, shared] = [(); 3].map(|()| self.name());
        let rows = self.sizes(&whole.shape[..1]);
        let shape = &whole.shape[1..];
        let slice = format!(
            "[{index}{}] [1, {}] [1{}]",
            ", 0".repeat(shape.len()),
            self.sizes(shape),
            ", 1".repeat(shape.len())
        );
        self.line(&format!(
            "{result} = scf.forall ({index}) in ({rows}) shared_outs({shared} = {whole}) -> {ty} {{"
        ));
        let source = if self.rng.bool() {
            &shared
        } else {
            &whole.name
        };
        let row_type = self.ty(shape);
        let name = self.scalar(&format!(
            "tensor.extract_slice {source}{slice} : {ty} to {row_type}"
        ));
        let row = [Tensor::new(name, shape)];
        let new = self.block(&row, None, &row);
        self.line(&format!(
            "scf.forall.in_parallel {{ tensor.parallel_insert_slice {new} into {shared}{slice} \
             : {row_type} into {ty} }} }}"
        ));
        self.declare(result, &whole.shape);
    }
}
