//! Views: what each op that derives one memref from another does to offset, sizes and strides.

use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::attr::DYNAMIC;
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
        let depth = |b: &Builder, value| {
            let owner = b
                .defining_block(value)
                .and_then(|block| b.block_owner(block));
            owner
                .filter(|_| b.constant(value).is_none())
                .map_or(0, |owner| b.ancestors(owner).count())
        };
        let mut terms: SmallVec<[_; 4]> = indices
            .iter()
            .zip(&self.strides)
            .map(|(&i, &stride)| (depth(b, i), i, stride))
            .collect();
        terms.sort_by_key(|term| term.0);
        terms
            .into_iter()
            .fold(self.offset, |address, (_, index, stride)| {
                let term = b.mul(index, stride);
                b.add(address, term)
            })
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
        let (Some(source), Some(result)) =
            (self.ir.operands(op).first(), self.ir.results(op).next())
        else {
            return Err(self.unsupported(op));
        };
        let source = self
            .views
            .get(source)
            .ok_or_else(|| self.unsupported(op))?
            .clone();
        Ok(match self.ir.kind(op) {
            memref::CAST | memref::MEMORY_SPACE_CAST | memref::ASSUME_ALIGNMENT => {
                self.memref_type(result).map(|_| source)?
            }
            memref::SUBVIEW => self.subview(op, source)?,
            memref::REINTERPRET_CAST => self.reinterpret(op, source)?,
            memref::VIEW => self.view_of_bytes(op, source)?,
            memref::RESHAPE => self.reshape(op, source)?,
            memref::COLLAPSE_SHAPE => self.collapse(op, source),
            memref::EXPAND_SHAPE => self.expand(op, source),
            memref::TRANSPOSE => {
                let order = self
                    .ir
                    .attr(op, "permutation")
                    .and_then(Attr::as_affine_map)
                    .map_or(&[][..], |map| &map.results);
                let order = order.iter().filter_map(|at| {
                    if let AffineExpr::Dim(at) = at {
                        Some(*at as usize)
                    } else {
                        None
                    }
                });
                let (sizes, strides) = order
                    .map(|at| (source.sizes[at], source.strides[at]))
                    .unzip();
                View {
                    sizes,
                    strides,
                    ..source
                }
            }
            _ => return Err(self.unsupported(op)),
        })
    }

    /// A list whose static entries are in the attribute `statics`, and whose others are the
    /// operands `dynamics`.
    fn mixed(&mut self, op: Op, statics: &str, dynamics: &str) -> Values {
        let statics = self
            .ir
            .attr(op, statics)
            .and_then(Attr::as_dense_array)
            .unwrap_or_default()
            .to_vec();
        let mut dynamics = Values::from(self.ir.operand_group(op, dynamics)).into_iter();
        statics
            .into_iter()
            .filter_map(|entry| {
                if entry == DYNAMIC {
                    dynamics.next()
                } else {
                    Some(self.constant(entry))
                }
            })
            .collect()
    }

    fn subview(&mut self, op: Op, source: View) -> Result<View> {
        let offsets = self.mixed(op, "static_offsets", "offsets");
        let sizes = self.mixed(op, "static_sizes", "sizes");
        let steps = self.mixed(op, "static_strides", "strides");
        let static_sizes = self
            .ir
            .attr(op, "static_sizes")
            .and_then(Attr::as_dense_array)
            .unwrap_or_default()
            .to_vec();
        let mut kept = self
            .memref_type(self.ir.result(op))?
            .shape
            .iter()
            .peekable();

        let mut b = Builder::before(self.ir, op);
        let mut view = View {
            offset: source.address(&mut b, &offsets),
            sizes: Values::new(),
            strides: Values::new(),
            ..source.clone()
        };
        for (dimension, &size) in static_sizes.iter().enumerate() {
            // Only dimensions of size 1 are dropped, and it makes no difference which of several.
            if kept
                .next_if(|kept| kept.unwrap_or(DYNAMIC) == size)
                .is_some()
            {
                view.sizes.push(sizes[dimension]);
                view.strides
                    .push(b.mul(source.strides[dimension], steps[dimension]));
            }
        }
        Ok(view)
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
        let offset = self.mixed(op, "static_offsets", "offsets")[0];
        let sizes = self.mixed(op, "static_sizes", "sizes");
        let strides = self.mixed(op, "static_strides", "strides");
        let lanes = self.lanes_of(self.ir.result(op));
        let mut b = Builder::before(self.ir, op);
        let offset = b.mul(offset, lanes);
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
        let sizes: Values = ty
            .shape
            .iter()
            .filter_map(|size| {
                size.map(|size| self.constant(size))
                    .or_else(|| dynamic.next())
            })
            .collect();
        let lanes = self.lanes_of(self.ir.result(op));
        let shift = self.ir.named_operand(op, "byte_shift");
        let mut b = Builder::before(self.ir, op);
        let bytes = b.add(source.offset, shift);
        let offset = b.binary_int(
            arith::SHRSI,
            bytes,
            scalar_bytes(ty.element.element()).ilog2().into(),
        );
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
        Ok(View {
            strides: row_major(&mut Builder::before(self.ir, op), &sizes, lanes),
            sizes,
            ..source
        })
    }

    fn load_size(&mut self, before: Op, shape: Value, dimension: i64) -> Result<Value> {
        let dimension = self.constant(dimension);
        let mut b = Builder::before(self.ir, before);
        let loaded = b.load(shape, &[dimension]);
        // The access may be replaced, so an op of ours holds on to what it gives.
        let holder = b.binary_int(arith::ADDI, loaded, 0);
        let size = b.cast(arith::INDEX_CAST, holder, Type::INDEX);
        self.access(self.ir.defining_op(loaded).expect("it was just loaded"))
            .map(|()| size)
    }

    fn reassociation(&self, op: Op) -> Vec<Vec<usize>> {
        let groups = self
            .ir
            .attr(op, "reassociation")
            .and_then(Attr::as_array)
            .unwrap_or_default();
        let members = |group: &Attr| {
            group
                .as_array()
                .unwrap_or_default()
                .iter()
                .filter_map(Attr::as_int)
                .map(|at| at as usize)
                .collect()
        };
        groups.iter().map(members).collect()
    }

    fn collapse(&mut self, op: Op, source: View) -> View {
        let groups = self.reassociation(op);
        let one = self.constant(1);
        let mut b = Builder::before(self.ir, op);
        let mut view = View {
            sizes: Values::new(),
            strides: Values::new(),
            ..source.clone()
        };
        for group in groups {
            view.sizes.push(
                group
                    .iter()
                    .fold(one, |size, &at| b.mul(size, source.sizes[at])),
            );
            // The stride of a dimension of size 1 means nothing.
            let innermost = group
                .iter()
                .rev()
                .find(|&&at| b.constant_int(source.sizes[at]) != Some(1))
                .or(group.last());
            view.strides
                .push(innermost.map_or(one, |&at| source.strides[at]));
        }
        view
    }

    fn expand(&mut self, op: Op, source: View) -> View {
        let groups = self.reassociation(op);
        let one = self.constant(1);
        let sizes = self.mixed(op, "static_output_shape", "output_shape");
        let mut b = Builder::before(self.ir, op);
        let mut strides = Values::new();
        for (group, &stride) in groups.iter().zip(&source.strides) {
            strides.extend(row_major(
                &mut b,
                &sizes[strides.len()..][..group.len()],
                stride,
            ));
        }
        strides.resize(sizes.len(), one);
        View {
            sizes,
            strides,
            ..source
        }
    }

    fn lanes_of(&mut self, memref: Value) -> Value {
        self.constant(scalar_and_lanes(self.ir.ty(memref).element()).1)
    }

    /// Answers an op that asks about a memref.
    pub(super) fn query(&mut self, op: Op) {
        let source = self.ir.operand(op, 0);
        let view = self.view(source);
        let lanes = self.lanes_of(source);
        let zero = self.constant(0);
        let mut b = Builder::before(self.ir, op);
        let answer = match b.kind(op) {
            memref::RANK => b.index(view.sizes.len() as i64),
            memref::DIM => {
                let asked = b.operand(op, 1);
                match b
                    .constant_int(asked)
                    .and_then(|at| view.sizes.get(at as usize))
                {
                    Some(&size) => size,
                    None => (0..)
                        .zip(&view.sizes)
                        .fold(zero, |others, (dimension, &size)| {
                            let this = b.cmpi_int(IntPredicate::Eq, asked, dimension);
                            b.select(this, size, others)
                        }),
                }
            }
            _ => {
                let base = view.base.unwrap_or(zero);
                let offset = b.sub(view.offset, base);
                let mut in_elements = |scalars| b.binary(arith::DIVSI, scalars, lanes);
                let mut facts = Values::from_elem(in_elements(offset), 1);
                facts.extend_from_slice(&view.sizes);
                facts.extend(view.strides.iter().map(|&stride| in_elements(stride)));
                for (result, fact) in self.ir.results(op).skip(1).zip(facts) {
                    self.ir.replace_uses(result, fact);
                }
                let (sizes, strides) = Default::default();
                return self.define(
                    op,
                    View {
                        base: Some(base),
                        offset: base,
                        sizes,
                        strides,
                        ..view
                    },
                );
            }
        };
        self.ir.replace(op, &[answer]);
    }
}
