//! The ops that give a new view of a memref's buffer.

use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::dialects::{memref, vector};
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Op, Type};

use super::Compiler;
use super::emit::integers_of;
use crate::MemRef;
use crate::context::{Context, Int, get_all};
use crate::failure::Outcome;
use crate::memref::{Extents, dot, row_major_strides};

fn ranked(ty: Type) -> &'static MemRefType {
    ty.as_memref().expect("the op's memref is ranked")
}

impl Compiler<'_, '_> {
    pub fn view(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        match ir.kind(op) {
            memref::ASSUME_ALIGNMENT | memref::DISTINCT_OBJECTS => {
                let results = self.results(op);
                let operands = self.operands(op);
                self.assign(&results, &operands);
            }
            memref::CAST | memref::MEMORY_SPACE_CAST => {
                let ty = self.result(op).ty;
                self.derive(op, move |_, source| {
                    if source.conforms_to(ty) {
                        return Ok(source);
                    }
                    let shape =
                        format!("sizes {:?} and strides {:?}", source.sizes, source.strides);
                    Err(
                        format!("a memref of offset {}, {shape} is no `{ty}`", source.offset)
                            .into(),
                    )
                });
            }
            memref::SUBVIEW => self.subview(op),
            memref::REINTERPRET_CAST => {
                let [offsets, sizes, strides] = self.layout_operands(op);
                self.derive(op, move |cx, source| {
                    Ok(MemRef {
                        offset: offsets[0].get(cx),
                        sizes: get_all(&sizes, cx),
                        strides: get_all(&strides, cx),
                        ..source
                    })
                });
            }
            memref::COLLAPSE_SHAPE => self.collapse_shape(op),
            memref::EXPAND_SHAPE => self.expand_shape(op),
            memref::RESHAPE => self.reshape(op),
            memref::TRANSPOSE => {
                let dimension = |expr: &AffineExpr| match *expr {
                    AffineExpr::Dim(number) => Some(number as usize),
                    _ => None,
                };
                let results = &self.map(op, "permutation").results;
                let order: Vec<_> = results.iter().filter_map(dimension).collect();
                self.derive(op, move |_, source| Ok(pick(source, &order)));
            }
            memref::VIEW => {
                let result = self.result(op);
                let shift = self.int(ir.named_operand(op, "byte_shift"));
                let bytes = self.element(result).bytes();
                let sizes = self.fill_in(
                    ranked(result.ty).shape.iter().copied(),
                    ir.operand_group(op, "sizes"),
                );
                self.derive(op, move |cx, source| {
                    let base = source.byte_at(&[shift.get(cx)], 1) as i64;
                    let view = MemRef {
                        base,
                        ..MemRef::contiguous(source.buffer, &get_all(&sizes, cx))
                    };
                    view.check_span(bytes, &cx.world.memory).map(|()| view)
                });
            }
            vector::TYPE_CAST => {
                let [source] = self.leading_operands(op);
                let bytes = self.element(source).bytes();
                let sizes: Extents = ranked(self.result(op).ty)
                    .shape
                    .iter()
                    .flatten()
                    .copied()
                    .collect();
                self.derive(op, move |_, source| {
                    Ok(MemRef {
                        base: source.byte_at(&[], bytes) as i64,
                        ..MemRef::contiguous(source.buffer, &sizes)
                    })
                });
            }
            memref::EXTRACT_STRIDED_METADATA => {
                let [source] = self.leading_operands(op);
                let results = self.results(op);
                let numbers: Vec<_> = results[1..].iter().map(|&slot| self.as_int(slot)).collect();
                self.compute(move |cx| {
                    let memref = cx.memref(source);
                    let values = [memref.offset]
                        .into_iter()
                        .chain(memref.sizes)
                        .chain(memref.strides);
                    for (number, value) in numbers.iter().zip(values) {
                        number.set(cx, value);
                    }
                });
                self.derive(op, |_, source| {
                    Ok(MemRef {
                        offset: 0,
                        ..pick(source, &[])
                    })
                });
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    /// Works out the first result from the first operand.
    fn derive(
        &mut self,
        op: Op,
        derive: impl Fn(&mut Context, MemRef) -> Outcome<MemRef> + Send + Sync + 'static,
    ) {
        let [source] = self.leading_operands(op);
        let result = self.result(op);
        self.step(move |cx| {
            let view = derive(cx, cx.memref(source))?;
            if view.sizes.iter().any(|&size| size < 0) {
                return Err(format!("a memref cannot have the sizes {:?}", view.sizes).into());
            }
            cx.set_memref(result, &view)
        });
    }

    fn layout_operands(&mut self, op: Op) -> [Vec<Int>; 3] {
        [
            ("static_offsets", "offsets"),
            ("static_sizes", "sizes"),
            ("static_strides", "strides"),
        ]
        .map(|(statics, dynamics)| self.mixed(op, statics, dynamics))
    }

    fn subview(&mut self, op: Op) {
        let [offsets, sizes, steps] = self.layout_operands(op);
        let kept = self.kept_dimensions(op);
        self.derive(op, move |cx, source| {
            let offsets = get_all(&offsets, cx);
            let sizes = get_all(&sizes, cx);
            let steps = get_all(&steps, cx);
            let offset = source.offset.wrapping_add(dot(&offsets, &source.strides));
            let strides = source
                .strides
                .iter()
                .zip(&steps)
                .map(|(stride, step)| stride.wrapping_mul(*step))
                .collect();
            // It may hang over its source, as a padded tile does, so long as what is accessed lies
            // in the allocation.
            let view = MemRef {
                offset,
                sizes,
                strides,
                ..source
            };
            Ok(pick(view, &kept))
        });
    }

    /// The dimensions of its source that a subview keeps. Of several unit dimensions, the strides
    /// tell which.
    fn kept_dimensions(&mut self, op: Op) -> Vec<usize> {
        let source = ranked(self.operand(op, "source").ty);
        let result = ranked(self.result(op).ty);
        let sizes = self.integers(op, "static_sizes");
        let steps = self.integers(op, "static_strides");
        let strides = source.strided().zip(result.strided());
        let known =
            |value: i64| Some(value).filter(|&value| value != gangplank_frontend::attr::DYNAMIC);
        let choose = |by_stride: bool| {
            let mut kept = Vec::new();
            for (dimension, &size) in sizes.iter().enumerate() {
                let next = kept.len();
                let same_stride = || {
                    strides.as_ref().is_none_or(|(from, to)| {
                        from.strides[dimension]
                            .zip(known(steps[dimension]))
                            .map(|(a, b)| a.wrapping_mul(b))
                            == to.strides[next]
                    })
                };
                if size != 1
                    || (result.shape.get(next) == Some(&Some(1)) && (!by_stride || same_stride()))
                {
                    kept.push(dimension);
                }
            }
            kept
        };
        let has_shape = |kept: &Vec<usize>| {
            kept.iter()
                .map(|&dimension| known(sizes[dimension]))
                .eq(result.shape.iter().copied())
        };
        Some(choose(true))
            .filter(has_shape)
            .unwrap_or_else(|| choose(false))
    }

    fn reassociation(&self, op: Op) -> Vec<Vec<usize>> {
        let numbers = |group| integers_of(group).iter().map(|&it| it as usize).collect();
        self.list(op, "reassociation").iter().map(numbers).collect()
    }

    fn collapse_shape(&mut self, op: Op) {
        let groups = self.reassociation(op);
        self.derive(op, move |_, source| {
            let mut view = pick(source.clone(), &[]);
            for group in &groups {
                let mut size = 1i64;
                let mut stride = source.strides[group[group.len() - 1]];
                for &dimension in group.iter().rev().filter(|&&it| source.sizes[it] != 1) {
                    if size == 1 {
                        stride = source.strides[dimension];
                    } else if source.strides[dimension] != stride.wrapping_mul(size)
                        && !source.sizes.contains(&0)
                    {
                        return Err(format!(
                            "dimensions {group:?} are not contiguous: the strides are {:?}",
                            source.strides
                        )
                        .into());
                    }
                    size = size.wrapping_mul(source.sizes[dimension]);
                }
                view.sizes.push(size);
                view.strides.push(stride);
            }
            Ok(view)
        });
    }

    fn expand_shape(&mut self, op: Op) {
        let groups = self.reassociation(op);
        let sizes = self.mixed(op, "static_output_shape", "output_shape");
        self.derive(op, move |cx, source| {
            let sizes = get_all(&sizes, cx);
            let mut strides: Extents = smallvec::smallvec![1; sizes.len()];
            for ((group, &size), &stride) in groups.iter().zip(&source.sizes).zip(&source.strides) {
                let elements = group.iter().rev().fold(1i64, |elements, &dimension| {
                    strides[dimension] = stride.wrapping_mul(elements);
                    elements.saturating_mul(sizes[dimension])
                });
                if elements != size {
                    return Err(format!(
                        "a memref of sizes {:?} cannot be expanded to {sizes:?}",
                        source.sizes
                    )
                    .into());
                }
            }
            Ok(MemRef {
                sizes,
                strides,
                ..source
            })
        });
    }

    fn reshape(&mut self, op: Op) {
        let shape = self.operand(op, "shape");
        let element = self.element(shape);
        let max_rank = self.result(op).width as i64;
        self.derive(op, move |cx, source| {
            let shape = cx.memref(shape);
            let mut sizes = Extents::new();
            for dimension in 0..shape.sizes[0].min(max_rank) {
                let mut word = [0];
                let at = shape.byte_at(&[dimension], element.bytes());
                element.read(&mut cx.world.memory, shape.buffer, at, &mut word)?;
                sizes.push(sign_extend(word[0], element.lane_bits));
            }
            let elements = |sizes: &[i64]| sizes.iter().copied().fold(1, i64::saturating_mul);
            if elements(&sizes) != elements(&source.sizes) {
                return Err(format!(
                    "a memref of sizes {:?} cannot be reshaped to {sizes:?}",
                    source.sizes
                )
                .into());
            }
            Ok(MemRef {
                strides: row_major_strides(&sizes),
                sizes,
                ..source
            })
        });
    }
}

/// The view with only these dimensions, in this order.
fn pick(source: MemRef, dimensions: &[usize]) -> MemRef {
    let pick = |extents: &Extents| {
        dimensions
            .iter()
            .map(|&dimension| extents[dimension])
            .collect()
    };
    MemRef {
        sizes: pick(&source.sizes),
        strides: pick(&source.strides),
        ..source
    }
}
