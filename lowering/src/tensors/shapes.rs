//! `simplify-shapes`: works out the sizes of tensors, and makes equal sizes one value.
//!
//! An importer computes each size anew, with care for cases that can't arise:
//!
//! ```mlir
//! %rows = tensor.dim %x, %c0 : tensor<?x12xf32>
//! %count = arith.muli %rows, %c12 : index
//! %again = arith.divsi %count, %c12 : index
//! %empty = tensor.empty(%again) : tensor<?xf32>
//! %size = tensor.dim %empty, %c0 : tensor<?xf32>
//! return %size : index
//! ```
//!
//! becomes
//!
//! ```mlir
//! %rows = tensor.dim %x, %c0 : tensor<?x12xf32>
//! return %rows : index
//! ```
//!
//! This is *value numbering*, with a [polynomial](super::forms) as the number. Afterwards no op
//! needs a generated tensor just for its size, and fusion can see which dimensions a reshape keeps.

use gangplank_frontend::dialects::{arith, cf, gangplank, tensor};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::eval::{Folded, fold};
use gangplank_frontend::{Attr, Block, Builder, Ir, Op, Result, Traits, Type, Value, layout};
use indexmap::IndexMap;

use super::forms::Forms;
use super::generate::{Generate, is_one, known_size, root, sizes};
use super::remarks;
use crate::analysis::polynomial::Polynomial;
use crate::transforms::{cse, dce};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "simplify-shapes",
    "Works out the sizes of tensors, and merges those that are equal",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    for function in super::functions(ir, module) {
        let mut numbering = Numbering {
            forms: Forms::inside(ir, function),
            available: IndexMap::new(),
        };
        remarks::note_removed(ir, function, &mut context.remarks, |ir| {
            numbering.regions(ir, function);
            cse::run_on(ir, function);
            dce::run_on(ir, function);
        });
    }
    Ok(())
}

struct Numbering {
    forms: Forms,
    /// The first value of each form, among those that dominate the present op.
    available: IndexMap<(Polynomial, Type), Value>,
}

impl Numbering {
    fn regions(&mut self, ir: &mut Ir, op: Op) {
        let is_closed = ir.has(op, Traits::ISOLATED) || ir.has(op, Traits::LAUNCH);
        let hidden = is_closed.then(|| std::mem::take(&mut self.available));
        for region in ir.regions(op) {
            for block in ir.blocks(region).to_vec() {
                let outer = self.available.len();
                self.block(ir, block);
                self.available.truncate(outer);
            }
        }
        if let Some(hidden) = hidden {
            self.available = hidden;
        }
    }

    fn block(&mut self, ir: &mut Ir, block: Block) {
        for op in ir.ops(block).collect::<Vec<_>>() {
            if let Some(generate) = Generate::of(ir, op) {
                pin_unit_dimensions(ir, generate);
            }
            if ir.regions(op).len() != 0 {
                self.regions(ir, op);
            } else if ir.kind(op) == cf::ASSERT && ir.constant_int(ir.operand(op, 0)) == Some(1) {
                ir.erase(op);
            } else if ir.results(op).len() == 1 && ir.effects(op).is_pure() {
                let result = ir.result(op);
                let b = &mut Builder::before(ir, op);
                let simpler = self.simplify(b, op).unwrap_or(result);
                let first = self.number(b, simpler);
                if first != result {
                    ir.replace(op, &[first]);
                }
            }
        }
    }

    /// The first value that is sure to equal `value`.
    fn number(&mut self, b: &mut Builder, value: Value) -> Value {
        let ty = b.ty(value);
        if !self.forms.covers(ty) {
            return value;
        }
        let form = self.forms.of(b, value);
        let constant = form.as_constant().filter(|_| b.constant(value).is_none());
        let first = self.available.entry((form, ty));
        *first.or_insert_with(|| constant.map_or(value, |constant| b.int(constant, ty)))
    }

    fn simplify(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
        let operands = b.operands(op).to_vec();
        match (b.kind(op), &operands[..]) {
            (tensor::DIM, &[tensor, dimension]) => {
                let dimension = usize::try_from(b.constant_int(dimension)?).ok()?;
                known_size(b, tensor, dimension)
            }
            (tensor::EXTRACT, [tensor, subscripts @ ..]) => known_element(b, *tensor, subscripts),
            (gangplank::RESHAPE, _) => self.shorten_reshape(b, op),
            (arith::CMPI, &[lhs, rhs]) if self.forms.covers(b.ty(lhs)) => {
                let holds = self.compare(b, b.get(op, "predicate")?, lhs, rhs)?;
                Some(b.bool(holds))
            }
            (arith::SELECT, &[condition, then, index])
                if b.constant_int(then) == Some(0) && self.is_only_place(b, condition, index) =>
            {
                Some(index)
            }
            (kind, _) if kind.has(Traits::ELEMENTWISE) => {
                let ty = b.ty(b.result(op));
                match fold(b, kind, &operands, b.get(op, "predicate"), ty)? {
                    Folded::Value(value) => Some(value),
                    Folded::Constant(constant) => Some(b.int(constant, ty)),
                }
            }
            _ => None,
        }
    }

    /// Whether `condition` says that the dimension that `index` runs over has one element, so that
    /// `index` is 0. Importers write `size == 1 ? 0 : index` wherever a dimension may be broadcast.
    fn is_only_place(&mut self, ir: &Ir, condition: Value, index: Value) -> bool {
        let Some(comparison) = ir.defined_by(condition, arith::CMPI) else {
            return false;
        };
        let &[size, one] = ir.operands(comparison) else {
            unreachable!("a comparison has two operands")
        };
        let user = ir.users(index).next().expect("the select uses it");
        let generates = ir.ancestors(user).filter_map(|op| Generate::of(ir, op));
        let mut dimensions = generates.flat_map(|it| it.position(ir).iter().zip(it.sizes(ir)));
        ir.get(comparison, "predicate") == Some(IntPredicate::Eq)
            && is_one(ir, one)
            && dimensions.any(|(&own, &extent)| {
                own == index && self.forms.of(ir, extent) == self.forms.of(ir, size)
            })
    }

    /// Skips an earlier reshape, and gives the source if this one changes nothing.
    fn shorten_reshape(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
        let source = root(b, b.operand(op, 0));
        b.set_operand(op, 0, source);
        if b.ty(source) != b.ty(b.result(op)) {
            return None;
        }
        for (dimension, size) in sizes(b, source).into_iter().enumerate() {
            let old = known_size(b, source, dimension).unwrap_or(size);
            if self.forms.of(b, old) != self.forms.of(b, b.operand(op, 1 + dimension)) {
                return None;
            }
        }
        Some(source)
    }

    fn compare(
        &mut self,
        ir: &Ir,
        predicate: IntPredicate,
        lhs: Value,
        rhs: Value,
    ) -> Option<bool> {
        use IntPredicate::*;
        let lhs = self.forms.of(ir, lhs);
        let rhs = self.forms.of(ir, rhs);
        if lhs == rhs {
            return Some(matches!(predicate, Eq | Sle | Sge | Ule | Uge));
        }
        if !self.forms.is_natural(&lhs) || !self.forms.is_natural(&rhs) {
            return None;
        }
        let is_below = |low, high| {
            if self.forms.exceeds(high, low, 1) {
                Some(true)
            } else {
                self.forms.exceeds(low, high, 0).then_some(false)
            }
        };
        match predicate {
            Slt | Ult => is_below(&lhs, &rhs),
            Sgt | Ugt => is_below(&rhs, &lhs),
            Sge | Uge => is_below(&lhs, &rhs).map(|holds| !holds),
            Sle | Ule => is_below(&rhs, &lhs).map(|holds| !holds),
            Eq | Ne => {
                let differ = [is_below(&lhs, &rhs), is_below(&rhs, &lhs)].contains(&Some(true));
                differ.then_some(predicate == Ne)
            }
        }
    }
}

/// In a dimension of size 1, the only position is 0.
fn pin_unit_dimensions(ir: &mut Ir, generate: Generate) {
    for dimension in 0..generate.sizes(ir).len() {
        if is_one(ir, generate.sizes(ir)[dimension]) {
            let zero = Builder::before(ir, generate.0).index(0);
            ir.replace_uses(generate.position(ir)[dimension], zero);
        }
    }
}

/// An element at constant subscripts of a tensor that lists its elements, as a shape does.
fn known_element(b: &mut Builder, tensor: Value, subscripts: &[Value]) -> Option<Value> {
    let ty = b.ty(tensor);
    let shape: Vec<i64> = ty.shape()?.into_iter().collect::<Option<_>>()?;
    let within = |(&subscript, &size)| {
        b.constant_int(subscript)
            .filter(|it| (0..size).contains(it))
    };
    let position: Option<Vec<i64>> = subscripts.iter().zip(&shape).map(within).collect();
    let number = layout::lane_number(&shape, &position?);
    if let Some(op) = b.defined_by(tensor, tensor::FROM_ELEMENTS) {
        return Some(b.operand(op, number));
    }
    let element = ty.element();
    match b.constant(tensor)? {
        Attr::Dense(_, elements) if element == element.signless() && element.parts().1 == 1 => {
            let bits = *elements.get(number)?;
            Some(b.bits(bits, element))
        }
        _ => None,
    }
}
