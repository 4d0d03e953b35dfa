//! The ops that give a new view of a memref's buffer.

use gangplank_abi::host;
use gangplank_abi::host::{Reg, Reshape, Step};
use gangplank_abi::scalar::Operation;
use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{memref, vector};
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Op, Type, Value};

use crate::emit::integers_of;
use crate::slot::Slot;
use crate::{Compiled, Compiler, Extension, memref_type};

fn ranked(ty: Type) -> &'static MemRefType {
    ty.as_memref().expect("the op's memref is ranked")
}

/// A ranked memref, as the registers that hold each part of its descriptor.
struct View {
    buffer: Reg,
    base: Reg,
    offset: Reg,
    sizes: Vec<Reg>,
    strides: Vec<Reg>,
}

impl View {
    fn of(memref: Slot) -> Self {
        let [buffer, base, offset, _] = memref.header();
        let [sizes, strides] = memref.extents();
        Self {
            buffer,
            base,
            offset,
            sizes,
            strides,
        }
    }

    /// The view with only these dimensions, in this order.
    fn pick(self, dimensions: &[usize]) -> Self {
        let pick = |extents: &[Reg]| dimensions.iter().map(|&it| extents[it]).collect();
        Self {
            sizes: pick(&self.sizes),
            strides: pick(&self.strides),
            ..self
        }
    }
}

impl<E: Extension> Compiler<'_, '_, E> {
    pub fn view(&mut self, op: Op) -> Compiled {
        let ir = self.ir;
        let operands = self.operands(op);
        let results = self.results(op);
        let (Some(&source), Some(&result)) = (operands.first(), results.first()) else {
            return Err(self.unsupported(op));
        };
        match ir.kind(op) {
            memref::ASSUME_ALIGNMENT | memref::DISTINCT_OBJECTS => self.assign(&results, &operands),
            memref::CAST | memref::MEMORY_SPACE_CAST => return self.cast(source, result),
            memref::SUBVIEW => self.subview(op),
            memref::REINTERPRET_CAST => {
                let [offsets, sizes, strides] = self.layout_operands(op);
                let view = View {
                    offset: offsets[0],
                    sizes,
                    strides,
                    ..View::of(source)
                };
                self.set_view(result, view);
                self.step(Step::CheckView(result.registers(), None));
            }
            memref::COLLAPSE_SHAPE => {
                let groups = self.reassociation(op);
                self.reshape(source, Reshape::Collapse { groups }, result);
            }
            memref::EXPAND_SHAPE => {
                let groups = self.reassociation(op);
                let sizes = self.mixed(op, "static_output_shape", "output_shape");
                self.reshape(source, Reshape::Expand { groups, sizes }, result);
            }
            memref::RESHAPE => {
                let shape = self.operand(op, "shape");
                let how = Reshape::To {
                    sizes: shape.registers(),
                    element: self.element(shape),
                };
                self.reshape(source, how, result);
            }
            memref::TRANSPOSE => {
                let dimension = |expr: &AffineExpr| match *expr {
                    AffineExpr::Dim(number) => Some(number as usize),
                    _ => None,
                };
                let results = &self.map(op, "permutation").results;
                let order: Vec<_> = results.iter().filter_map(dimension).collect();
                self.set_view(result, View::of(source).pick(&order));
            }
            memref::VIEW => {
                let shift = self.int(ir.named_operand(op, "byte_shift"));
                let shift = self.wide(shift);
                let from = View::of(source);
                let first = self.add_products(from.offset, &[shift], &from.strides);
                self.retype(source, first, result, ir.operand_group(op, "sizes"));
                let bytes = self.element(result).bytes();
                self.step(Step::CheckView(result.registers(), Some(bytes)));
            }
            vector::TYPE_CAST => self.retype(source, View::of(source).offset, result, &[]),
            memref::EXTRACT_STRIDED_METADATA => {
                let view = View::of(source);
                let numbers = [&[view.offset][..], &view.sizes, &view.strides].concat();
                for (&slot, number) in results[1..].iter().zip(numbers) {
                    self.set_int(self.as_int(slot), number);
                }
                let offset = self.constant(0);
                self.set_view(result, View { offset, ..view }.pick(&[]));
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    fn set_view(&mut self, result: Slot, view: View) {
        let rank = self.constant(view.sizes.len() as u64);
        let header = [view.buffer, view.base, view.offset, rank];
        let parts = header.into_iter().chain(view.sizes).chain(view.strides);
        for (to, from) in result.regs().zip(parts) {
            self.copy(to, from);
        }
    }

    /// An unranked memref has the registers of a ranked one, and then some that it leaves unused.
    fn cast(&mut self, source: Slot, result: Slot) -> Compiled {
        if let (Some(ranked), None) = (source.ty.as_memref(), result.ty.as_memref())
            && source.width > result.width
        {
            let rank = ranked.rank();
            let limit = host::MemRefType::MAX_UNRANKED;
            return Err(format!(
                "an unranked memref has rank {rank}, over the limit of {limit}"
            ));
        }
        self.step(Step::CheckType {
            memref: source.registers(),
            ty: memref_type(result.ty),
            text: result.ty.to_string(),
        });
        self.assign(&[result], &[source]);
        Ok(())
    }

    /// Makes `result` a row-major view of other elements, from element `first` of `source` on.
    fn retype(&mut self, source: Slot, first: Reg, result: Slot, dynamic_sizes: &[Value]) {
        let sizes = self.fill_in(ranked(result.ty).shape.iter().copied(), dynamic_sizes);
        let sizes = self.all_wide(&sizes);
        let mut strides = vec![self.constant(1); sizes.len()];
        for at in (1..sizes.len()).rev() {
            strides[at - 1] = self.apply(Operation::MulI, strides[at], sizes[at]);
        }
        let from = View::of(source);
        let element_bytes = self.constant(self.element(source).bytes());
        let view = View {
            buffer: from.buffer,
            base: self.add_products(from.base, &[first], &[element_bytes]),
            offset: self.constant(0),
            sizes,
            strides,
        };
        self.set_view(result, view);
    }

    fn reshape(&mut self, source: Slot, how: Reshape, result: Slot) {
        self.step(Step::Reshape {
            source: source.registers(),
            how,
            result: result.registers(),
        });
    }

    fn layout_operands(&mut self, op: Op) -> [Vec<Reg>; 3] {
        [
            ("static_offsets", "offsets"),
            ("static_sizes", "sizes"),
            ("static_strides", "strides"),
        ]
        .map(|(statics, dynamics)| {
            let ints = self.mixed(op, statics, dynamics);
            self.all_wide(&ints)
        })
    }

    fn subview(&mut self, op: Op) {
        let [offsets, sizes, steps] = self.layout_operands(op);
        let kept = self.kept_dimensions(op);
        let source = View::of(self.operand(op, "source"));
        let scale = |(&stride, step)| self.apply(Operation::MulI, stride, step);
        let strides = source.strides.iter().zip(steps).map(scale).collect();
        // It may hang over its source, as a padded tile does, so long as what is accessed lies in
        // the allocation.
        let view = View {
            offset: self.add_products(source.offset, &offsets, &source.strides),
            sizes,
            strides,
            ..source
        };
        let result = self.result(op);
        self.set_view(result, view.pick(&kept));
        if ranked(result.ty).static_len().is_none() {
            self.step(Step::CheckView(result.registers(), None));
        }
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

    fn reassociation(&self, op: Op) -> Vec<Vec<u32>> {
        let numbers = |group| integers_of(group).iter().map(|&it| it as u32).collect();
        self.list(op, "reassociation").iter().map(numbers).collect()
    }
}
