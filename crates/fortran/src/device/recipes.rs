//! Recipes for memrefs. flang's own work on descriptors and call its runtime, so they only say
//! which one is meant.

use gangplank_frontend::dialects::{acc, arith, memref, omp};
use gangplank_frontend::enums::omp::DataSharing;
use gangplank_frontend::enums::{FromAttr, ReductionOperator as Operator};
use gangplank_frontend::{Attr, Builder, NewOp, Op, OpKind, Result, Type, Value, Values};
use gangplank_lowering::transforms::combiner::Combiner;

use super::Translator;
use super::clauses::Purpose;
use crate::fir::{self, FirType, scalar};

/// How the names of flang's OpenMP reductions start.
const OPENMP_OPERATORS: [(&str, Operator); 11] = [
    ("add_", Operator::Add),
    ("multiply_", Operator::Mul),
    ("max_", Operator::Max),
    ("min_", Operator::Min),
    ("iand_", Operator::Iand),
    ("ior_", Operator::Ior),
    ("ieor_", Operator::Xor),
    ("and_", Operator::Land),
    ("or_", Operator::Lor),
    ("eqv_", Operator::Eqv),
    ("neqv_", Operator::Neqv),
];

impl Translator<'_> {
    /// Declares what stands for `recipe` on a memref of type `ty`, which is one column of variables
    /// of `element`.
    pub(super) fn declare_recipe(
        &mut self,
        recipe: Op,
        purpose: Purpose,
        ty: Type,
        element: &FirType,
    ) -> Result<Attr> {
        let ir = self.fir();
        let key = (self.frame.unit, recipe, ty);
        if let Some(known) = self.recipes.get(&key) {
            return Ok(known.clone());
        }
        let declared = if ir.kind(recipe) == omp::DECLARE_REDUCTION {
            ty.element()
        } else {
            ty
        };
        let (new, symbol) = self.empty_recipe(ir.kind(recipe), declared);
        match (ir.kind(recipe), purpose) {
            (omp::PRIVATE, _) => openmp_private(&mut self.e.b(), new, purpose, ty),
            (_, Purpose::Private | Purpose::Firstprivate) => {
                openacc_private(&mut self.e.b(), new, purpose, ty)
            }
            (omp::DECLARE_REDUCTION, _) => match self.operator(recipe, element)? {
                Some(operator) => openmp_reduction(&mut self.e.b(), new, operator, declared),
                None => self.user_reduction(recipe, new, declared)?,
            },
            _ => {
                let operator = self
                    .operator(recipe, element)?
                    .ok_or_else(|| self.unsupported_op(recipe))?;
                openacc_reduction(&mut self.e.b(), new, operator, ty);
            }
        }
        Ok(self.recipes.entry(key).or_insert(symbol).clone())
    }

    /// Declares a recipe for an operator that comes without one.
    pub(super) fn declare_reduction(
        &mut self,
        operator: Operator,
        ty: Type,
        element: &FirType,
    ) -> Result<Attr> {
        self.check_operator(Some(operator), element)?;
        let (new, symbol) = self.empty_recipe(acc::REDUCTION_RECIPE, ty);
        openacc_reduction(&mut self.e.b(), new, operator, ty);
        Ok(symbol)
    }

    fn empty_recipe(&mut self, kind: OpKind, ty: Type) -> (Op, Attr) {
        let number = self.e.ir.children(self.e.module).count();
        let name = format!("{}.recipe_{number}", self.region.symbol);
        let new = NewOp::new(kind)
            .attr("sym_name", Attr::string(&name))
            .attr("type", Attr::Type(ty));
        let new = new.regions(kind.signature().regions.len());
        (self.e.in_module().insert(new), Attr::symbol(&[&name]))
    }

    /// `None` for a reduction of the user's own.
    fn operator(&self, recipe: Op, element: &FirType) -> Result<Option<Operator>> {
        let ir = self.fir();
        let name = fir::text(ir, recipe, "sym_name");
        let named = OPENMP_OPERATORS.iter().find(|it| name.starts_with(it.0));
        let stated = ir.attr(recipe, "reductionOperator");
        let operator = stated
            .and_then(Operator::from_attr)
            .or(named.map(|it| it.1));
        self.check_operator(operator, element).map(|()| operator)
    }

    fn check_operator(&self, operator: Option<Operator>, element: &FirType) -> Result<()> {
        let is_complex = matches!(element, FirType::Number(_)) && scalar(element).is_none();
        if is_complex && operator != Some(Operator::Add) {
            return Err(self.refusal("complex numbers can only be reduced with `+`"));
        }
        Ok(())
    }

    /// One that works on a scalar by value is translated as it is.
    fn user_reduction(&mut self, recipe: Op, new: Op, ty: Type) -> Result<()> {
        let ir = self.fir();
        let declared = ir.get(recipe, "type").map(|ty| self.types.of(ty));
        if declared.as_ref().and_then(scalar) != Some(ty) {
            return Err(self.refusal(
                "a declared reduction must be of an integer, a real or a logical scalar",
            ));
        }
        self.e.hoists = false;
        for number in [1, 2] {
            let region = ir.region(recipe, number);
            let (entry, arguments) = self.e.b().open_region(new, number, &vec![ty; number]);
            self.bind_data(ir.arguments(ir.blocks(region)[0]), &arguments)?;
            self.blocks(region, entry, omp::YIELD, &[ty])?;
        }
        self.e.hoists = true;
        Ok(())
    }
}

fn openmp_private(b: &mut Builder, recipe: Op, purpose: Purpose, ty: Type) {
    let sharing = match purpose {
        Purpose::Firstprivate => DataSharing::Firstprivate,
        _ => DataSharing::Private,
    };
    b.set_attr(recipe, "data_sharing_type", sharing);
    if purpose == Purpose::Firstprivate {
        let (block, pair) = b.open_region(recipe, 1, &[ty; 2]);
        b.at_end(block).statement(memref::COPY, &pair);
        b.at_end(block).statement(omp::YIELD, &pair[1..]);
    }
}

/// An `init` region that gives nothing leaves the allocation to the passes.
fn openacc_private(b: &mut Builder, recipe: Op, purpose: Purpose, ty: Type) {
    let (init, _) = b.open_region(recipe, 0, &[ty]);
    b.at_end(init).statement(acc::YIELD, &[]);
    if purpose == Purpose::Firstprivate {
        let (block, pair) = b.open_region(recipe, 1, &[ty; 2]);
        b.at_end(block).statement(memref::COPY, &pair);
        b.at_end(block).statement(acc::TERMINATOR, &[]);
    }
}

fn openmp_reduction(b: &mut Builder, recipe: Op, operator: Operator, ty: Type) {
    let [(init, _), (combiner, pair)] =
        [1, 2].map(|region| b.open_region(recipe, region, &vec![ty; region]));
    let neutral = identity(&mut b.at_end(init), operator, ty);
    b.at_end(init).statement(omp::YIELD, &[neutral]);
    let both = combine(&mut b.at_end(combiner), operator, pair[0], pair[1]);
    b.at_end(combiner).statement(omp::YIELD, &[both]);
}

fn openacc_reduction(b: &mut Builder, recipe: Op, operator: Operator, ty: Type) {
    b.set_attr(recipe, "reductionOperator", operator);
    let [(init, original), (combiner, pair)] =
        [0, 1].map(|region| b.open_region(recipe, region, &vec![ty; region + 1]));
    let b = &mut b.at_end(init);
    let shape = ty.shape().expect("it is a memref");
    let sizes = b.sizes(original[0]);
    let dynamic: Values = sizes
        .iter()
        .zip(&shape)
        .filter(|(_, size)| size.is_none())
        .map(|(&size, _)| size)
        .collect();
    let copy = NewOp::new(memref::ALLOCA)
        .groups(&[("dynamicSizes", &dynamic)])
        .result(Type::memref(&shape, ty.element(), None));
    let copy = b.value(copy);
    let neutral = identity(b, operator, ty.element());
    for_each_element(b, &sizes, &[], &|b, at| {
        b.store(neutral, copy, at);
    });
    b.statement(acc::YIELD, &[copy]);

    let b = &mut b.at_end(combiner);
    let sizes = b.sizes(pair[0]);
    for_each_element(b, &sizes, &[], &|b, at| {
        let lhs = b.load(pair[0], at);
        let rhs = b.load(pair[1], at);
        let both = combine(b, operator, lhs, rhs);
        b.store(both, pair[0], at);
    });
    b.statement(acc::YIELD, &[]);
}

fn for_each_element(
    b: &mut Builder,
    sizes: &[Value],
    at: &[Value],
    body: &dyn Fn(&mut Builder, &[Value]),
) {
    let Some(&size) = sizes.get(at.len()) else {
        return body(b, at);
    };
    let bounds = [b.index(0), size, b.index(1)];
    b.for_loop(bounds, &[], |b, index, _| {
        for_each_element(b, sizes, &[at, &[index]].concat(), body);
        Values::new()
    });
}

/// flang keeps logicals as 0 and 1.
fn combiner(operator: Operator, ty: Type) -> Combiner {
    match (operator, ty.is_float()) {
        (Operator::Add | Operator::None, true) => Combiner::AddF,
        (Operator::Add | Operator::None, false) => Combiner::AddI,
        (Operator::Mul, true) => Combiner::MulF,
        (Operator::Mul, false) => Combiner::MulI,
        (Operator::Max, true) => Combiner::MaxNumF,
        (Operator::Max, false) => Combiner::MaxSi,
        (Operator::Min, true) => Combiner::MinNumF,
        (Operator::Min, false) => Combiner::MinSi,
        (Operator::Iand | Operator::Land, _) => Combiner::And,
        (Operator::Ior | Operator::Lor, _) => Combiner::Or,
        (Operator::Xor | Operator::Neqv | Operator::Eqv, _) => Combiner::Xor,
    }
}

fn identity(b: &mut Builder, operator: Operator, ty: Type) -> Value {
    if matches!(operator, Operator::Land | Operator::Eqv) {
        b.int(1, ty)
    } else {
        fir::build::identity(b, combiner(operator, ty), ty)
    }
}

fn combine(b: &mut Builder, operator: Operator, lhs: Value, rhs: Value) -> Value {
    let both = combiner(operator, b.ty(lhs)).apply(b, lhs, rhs);
    if operator == Operator::Eqv {
        b.binary_int(arith::XORI, both, 1)
    } else {
        both
    }
}
