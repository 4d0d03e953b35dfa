//! From a position in a reshaped tensor to the same element's position in its source.
//!
//! Both have their elements in row-major order, so one could always count the elements before a
//! position, and divide that count up again. But most dimensions are the same in both. So they are
//! first matched in *groups* whose sizes have equal products, and only a group with several
//! dimensions in the source needs a division.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::{Builder, Ir, Value, Values};

use crate::analysis::polynomial::Polynomial;
use crate::tensors::forms::{Forms, quotient};
use crate::tensors::generate::is_one;

pub(super) struct Regrouping {
    view_sizes: Values,
    source_sizes: Values,
    /// The dimensions of the view and of the source, each from the last to the first. Those of size
    /// 1 are in no group.
    groups: Vec<[Vec<usize>; 2]>,
}

impl Regrouping {
    pub(super) fn new(ir: &Ir, forms: &mut Forms, view: &[Value], source: &[Value]) -> Self {
        let sizes = [view, source];
        let mut left = sizes.map(|sizes| {
            let varying = (0..sizes.len()).filter(|&at| !is_one(ir, sizes[at]));
            varying.collect::<Vec<usize>>()
        });
        let mut groups = Vec::new();
        while left.iter().any(|side| !side.is_empty()) {
            let mut group = [Vec::new(), Vec::new()];
            let mut products = [1, 1].map(|one| Some(Polynomial::constant(one)));
            loop {
                // The side whose product divides the other's is behind.
                let is_view_behind = match &products {
                    [Some(view), Some(source)] => quotient(source, view).is_some(),
                    _ => true,
                };
                let side =
                    usize::from(left[0].is_empty() || !is_view_behind && !left[1].is_empty());
                let Some(dimension) = left[side].pop() else {
                    break;
                };
                group[side].push(dimension);
                let size = forms.of(ir, sizes[side][dimension]);
                products[side] = products[side].take().and_then(|it| it.times(&size));
                if products[0].is_some() && products[0] == products[1] {
                    break;
                }
            }
            groups.push(group);
        }
        Self {
            view_sizes: view.into(),
            source_sizes: source.into(),
            groups,
        }
    }

    pub(super) fn divides(&self) -> bool {
        self.groups.iter().any(|[_, source]| source.len() > 1)
    }

    pub(super) fn apply(&self, b: &mut Builder, position: &[Value]) -> Values {
        let zero = b.index(0);
        let mut subscripts = Values::from_elem(zero, self.source_sizes.len());
        for [view, source] in &self.groups {
            let mut count = zero;
            for &dimension in view.iter().rev() {
                let whole = b.mul(count, self.view_sizes[dimension]);
                count = b.add(whole, position[dimension]);
            }
            let Some((&first, others)) = source.split_last() else {
                continue;
            };
            for &dimension in others {
                let size = self.source_sizes[dimension];
                subscripts[dimension] = b.binary(arith::REMUI, count, size);
                count = b.binary(arith::DIVUI, count, size);
            }
            subscripts[first] = count;
        }
        subscripts
    }
}
