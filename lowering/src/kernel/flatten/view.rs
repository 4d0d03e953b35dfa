//! Views: what each op that derives one memref from another does to offset, sizes and strides.

use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{arith, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::layout::scalar_bytes;
use gangplank_frontend::{Attr, Builder, Op, Result, Type, Value, Values};
use smallvec::SmallVec;

use super::Flattener;

/// Offsets and strides count scalars, also in a memref of vectors.
#[derive(Clone)]
pub(super) struct View {
    /// More than one when control flow chooses.
    pub(super) storage: SmallVec<[usize; 1]>,
    /// Which it is at run time.
    pub(super) choice: Option<Value>,
    /// Where the memref's base pointer points, which an argument with a dynamic offset doesn't
    /// tell.
    pub(super) base: Option<Value>,
    pub(super) offset: Value,
    pub(super) sizes: Values,
    pub(super) strides: Values,
}

pub(super) fn scalar_and_lanes(element: Type) -> (Type, i64) {
    element
        .as_composite()
        .map_or((element, 1), |(scalar, lanes)| (scalar, lanes as i64))
}

impl View {
    /// Adds the terms that change least often first, so that their sum can be hoisted out of inner
    /// loops.
    pub(super) fn address(&self, b: &mut Builder, indices: &[Value]) -> Value {
        let depth = |value| {
            let block = b.defining_block(value);
            match block.and_then(|block| b.block_owner(block)) {
                Some(owner) if b.constant(value).is_none() => b.ancestors(owner).count(),
                _ => 0,
            }
        };
        let mut terms: SmallVec<[_; 4]> = indices.iter().zip(&self.strides).collect();
        terms.sort_by_key(|&(&index, _)| depth(index));
        let mut address = self.offset;
        for (&index, &stride) in terms {
            let term = b.mul(index, stride);
            address = b.add(address, term);
        }
        address
    }

    /// A view of the same first element.
    fn with_shape(self, sizes: Values, strides: Values) -> Self {
        Self {
            sizes,
            strides,
            ..self
        }
    }
}

/// The strides of a contiguous array of `sizes` whose elements lie `innermost` apart.
fn row_major(b: &mut Builder, sizes: &[Value], innermost: Value) -> Values {
    let mut strides = Values::from_elem(innermost, sizes.len());
    for dimension in (1..sizes.len()).rev() {
        strides[dimension - 1] = b.mul(strides[dimension], sizes[dimension]);
    }
    strides
}

impl Flattener<'_> {
    pub(super) fn view(&self, memref: Value) -> View {
        self.views[&memref].clone()
    }

    pub(super) fn derived_view(&mut self, op: Op) -> Result<View> {
        let source = self.ir.operands(op).first();
        let source = source.and_then(|source| self.views.get(source)).cloned();
        let (Some(source), Some(result)) = (source, self.ir.results(op).next()) else {
            return Err(self.unsupported(op));
        };
        Ok(match self.ir.kind(op) {
            memref::CAST | memref::MEMORY_SPACE_CAST | memref::ASSUME_ALIGNMENT => {
                self.memref_type(result)?;
                source
            }
            memref::SUBVIEW => self.subview(op, source),
            memref::REINTERPRET_CAST => self.reinterpret(op, source)?,
            memref::VIEW => self.view_of_bytes(op, source)?,
            memref::RESHAPE => self.reshape(op, source)?,
            memref::COLLAPSE_SHAPE => self.collapse(op, source),
            memref::EXPAND_SHAPE => self.expand(op, source),
            memref::TRANSPOSE => {
                let map = self
                    .ir
                    .attr(op, "permutation")
                    .and_then(Attr::as_affine_map);
                let dimension = |expr: &AffineExpr| match *expr {
                    AffineExpr::Dim(at) => (source.sizes[at as usize], source.strides[at as usize]),
                    _ => unreachable!("the verifier checks that it is a permutation"),
                };
                let order = &map.expect("the row requires it").results;
                let (sizes, strides) = order.iter().map(dimension).unzip();
                source.with_shape(sizes, strides)
            }
            _ => return Err(self.unsupported(op)),
        })
    }

    /// The offsets, the sizes and the strides that `op` lists.
    fn layout_lists(&mut self, op: Op) -> [Values; 3] {
        let mut b = self.prologue();
        let offsets = b.mixed_list(op, "static_offsets", "offsets");
        let sizes = b.mixed_list(op, "static_sizes", "sizes");
        [
            offsets,
            sizes,
            b.mixed_list(op, "static_strides", "strides"),
        ]
    }

    fn subview(&mut self, op: Op, mut source: View) -> View {
        let [offsets, sizes, steps] = self.layout_lists(op);
        let mut b = Builder::before(self.ir, op);
        source.offset = source.address(&mut b, &offsets);
        let kept = memref::kept_dimensions(&b, op).into_iter();
        let dimension = |at: usize| (sizes[at], b.mul(source.strides[at], steps[at]));
        let (sizes, strides) = kept.map(dimension).unzip();
        source.with_shape(sizes, strides)
    }

    fn reinterpret(&mut self, op: Op, source: View) -> Result<View> {
        let Some(base) = source.base else {
            let error = self.ir.op_error(
                op,
                "counts from a base pointer that the device doesn't know",
            );
            return Err(
                error.with_help("take the base and offset from `memref.extract_strided_metadata`")
            );
        };
        let [offsets, sizes, strides] = self.layout_lists(op);
        let lanes = self.lanes_of(self.ir.result(op));
        let mut b = Builder::before(self.ir, op);
        let offset = b.mul(offsets[0], lanes);
        Ok(View {
            offset: b.add(base, offset),
            sizes,
            strides: strides.iter().map(|&stride| b.mul(stride, lanes)).collect(),
            ..source
        })
    }

    fn view_of_bytes(&mut self, op: Op, source: View) -> Result<View> {
        let ty = self.memref_type(self.ir.result(op))?;
        let mut dynamic = Values::from(self.ir.operand_group(op, "sizes")).into_iter();
        let size = |size: &Option<i64>| match *size {
            Some(size) => self.constant(size),
            None => dynamic.next().expect("each `?` has an operand"),
        };
        let sizes: Values = ty.shape.iter().map(size).collect();
        let lanes = self.lanes_of(self.ir.result(op));
        let shift = self.ir.named_operand(op, "byte_shift");
        let mut b = Builder::before(self.ir, op);
        let bytes = b.add(source.offset, shift);
        let element_bytes = scalar_bytes(ty.element.element());
        let offset = b.binary_int(arith::SHRSI, bytes, element_bytes.ilog2().into());
        Ok(View {
            base: Some(offset),
            offset,
            strides: row_major(&mut b, &sizes, lanes),
            sizes,
            ..source
        })
    }

    /// The source is contiguous, so only the sizes change. Those that the type leaves open are
    /// loaded.
    fn reshape(&mut self, op: Op, source: View) -> Result<View> {
        let result = self.ir.result(op);
        let shape = self.ir.named_operand(op, "shape");
        let mut sizes = Values::new();
        for (dimension, &size) in (0..).zip(&self.memref_type(result)?.shape) {
            sizes.push(match size {
                Some(size) => self.constant(size),
                None => self.load_size(op, shape, dimension)?,
            });
        }
        let lanes = self.lanes_of(result);
        let strides = row_major(&mut Builder::before(self.ir, op), &sizes, lanes);
        Ok(source.with_shape(sizes, strides))
    }

    fn load_size(&mut self, before: Op, shape: Value, dimension: i64) -> Result<Value> {
        let dimension = self.constant(dimension);
        let mut b = Builder::before(self.ir, before);
        let loaded = b.load(shape, &[dimension]);
        // The access may be replaced, so an op that the builder can't fold away holds its result.
        let zero = b.int_like(0, loaded);
        let ty = b.ty(loaded);
        let holder = b.op(arith::ADDI, &[loaded, zero], ty);
        let size = b.as_index(holder);
        self.access(self.ir.defining_op(loaded).expect("it was just loaded"))?;
        Ok(size)
    }

    /// The groups of dimensions that a collapse joins, or that an expansion makes of one.
    fn reassociation(&self, op: Op) -> Vec<Vec<usize>> {
        let member = |at: &Attr| Some(at.as_int()? as usize);
        let group = |group: &Attr| group.as_array()?.iter().map(member).collect();
        let groups = self.ir.attr(op, "reassociation").and_then(Attr::as_array);
        let groups = groups.and_then(|groups| groups.iter().map(group).collect());
        groups.expect("the verifier checks the groups")
    }

    fn collapse(&mut self, op: Op, source: View) -> View {
        let groups = self.reassociation(op);
        let one = self.constant(1);
        let mut b = Builder::before(self.ir, op);
        let mut sizes = Values::new();
        let mut strides = Values::new();
        for group in groups {
            sizes.push(b.product(group.iter().map(|&at| source.sizes[at])));
            // The stride of a dimension of size 1 means nothing.
            let counts = |&&at: &&usize| b.constant_int(source.sizes[at]) != Some(1);
            let innermost = group.iter().rfind(counts).or(group.last());
            strides.push(innermost.map_or(one, |&at| source.strides[at]));
        }
        source.with_shape(sizes, strides)
    }

    fn expand(&mut self, op: Op, source: View) -> View {
        let groups = self.reassociation(op);
        let one = self.constant(1);
        let sizes = self
            .prologue()
            .mixed_list(op, "static_output_shape", "output_shape");
        let mut b = Builder::before(self.ir, op);
        let mut strides = Values::new();
        for (group, &stride) in groups.iter().zip(&source.strides) {
            let sizes = &sizes[strides.len()..][..group.len()];
            strides.extend(row_major(&mut b, sizes, stride));
        }
        strides.resize(sizes.len(), one);
        source.with_shape(sizes, strides)
    }

    fn lanes_of(&mut self, memref: Value) -> Value {
        self.constant(scalar_and_lanes(self.ir.ty(memref).element()).1)
    }

    /// Answers an op that asks about a memref.
    pub(super) fn query(&mut self, op: Op) {
        let source = *self.ir.operands(op).first().expect("it names a memref");
        let mut view = self.view(source);
        let lanes = self.lanes_of(source);
        let zero = self.constant(0);
        let mut b = Builder::before(self.ir, op);
        let answer = match (b.kind(op), b.operands(op)) {
            (memref::RANK, _) => b.index(view.sizes.len() as i64),
            (memref::DIM, &[_, asked]) => {
                let mut answer = zero;
                for (dimension, &size) in (0..).zip(&view.sizes) {
                    let is_asked = b.cmpi_int(IntPredicate::Eq, asked, dimension);
                    answer = b.select(is_asked, size, answer);
                }
                answer
            }
            _ => {
                let base = *view.base.get_or_insert(zero);
                let offset = b.sub(view.offset, base);
                let mut in_elements = |scalars| b.binary(arith::DIVSI, scalars, lanes);
                let mut facts = Values::from_elem(in_elements(offset), 1);
                facts.extend_from_slice(&view.sizes);
                facts.extend(view.strides.iter().map(|&stride| in_elements(stride)));
                for (result, fact) in self.ir.results(op).skip(1).zip(facts) {
                    self.ir.replace_uses(result, fact);
                }
                view.offset = base;
                return self.define(op, view.with_shape(Values::new(), Values::new()));
            }
        };
        self.ir.replace(op, &[answer]);
    }
}
