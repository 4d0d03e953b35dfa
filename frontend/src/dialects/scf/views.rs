//! The parts of the scf ops that passes take apart. A view is the op's id under another type, so it
//! costs nothing.

use smallvec::SmallVec;

use super::{FOR, PARALLEL};
use crate::enums::{BlockMapping, FromAttr, IntPredicate, ParDim, Processor, ThreadMapping};
use crate::{Attr, Block, Builder, Ir, NewOp, Op, Value, ValueDef, Values};

/// The lower bound, upper bound and step of one induction variable.
pub type Bounds = [Value; 3];

/// An `scf.for`. Its body's arguments are the induction variable and then the loop-carried values.
#[derive(Clone, Copy, Debug)]
pub struct For(pub Op);

/// An `scf.if`.
#[derive(Clone, Copy, Debug)]
pub struct If(pub Op);

/// An `scf.while`. Its `before` block ends in the condition, which forwards values to the `after`
/// block or out.
#[derive(Clone, Copy, Debug)]
pub struct While(pub Op);

/// An `scf.parallel`. Its body's arguments are the induction variables.
#[derive(Clone, Copy, Debug)]
pub struct Parallel(pub Op);

impl For {
    /// The operand number of the first initial value.
    pub const FIRST_INITIAL: usize = 3;

    /// The loop whose induction variable `value` is.
    pub fn of_induction_variable(ir: &Ir, value: Value) -> Option<Self> {
        let ValueDef::Argument(block, 0) = ir.def(value) else {
            return None;
        };
        ir.block_owner(block)
            .filter(|&op| ir.kind(op) == FOR)
            .map(Self)
    }

    pub fn bounds(self, ir: &Ir) -> Bounds {
        std::array::from_fn(|number| ir.operand(self.0, number))
    }

    pub fn set_bounds(self, ir: &mut Ir, bounds: Bounds) {
        for (number, bound) in bounds.into_iter().enumerate() {
            ir.set_operand(self.0, number, bound);
        }
    }

    /// Whether the induction variable is compared with the upper bound as an unsigned number.
    pub fn is_unsigned(self, ir: &Ir) -> bool {
        ir.attr(self.0, "unsignedCmp").is_some()
    }

    /// The loop goes on while this holds between the induction variable and the upper bound.
    pub fn comparison(self, ir: &Ir) -> IntPredicate {
        if self.is_unsigned(ir) {
            IntPredicate::Ult
        } else {
            IntPredicate::Slt
        }
    }

    pub fn induction_variable(self, ir: &Ir) -> Value {
        ir.arguments(ir.body(self.0))[0]
    }

    /// What the loop-carried values are in the first iteration.
    pub fn initial(self, ir: &Ir) -> &[Value] {
        &ir.operands(self.0)[Self::FIRST_INITIAL..]
    }

    /// The body's names for the loop-carried values.
    pub fn carried(self, ir: &Ir) -> &[Value] {
        &ir.arguments(ir.body(self.0))[1..]
    }

    /// What the loop-carried values are in the next iteration.
    pub fn yielded(self, ir: &Ir) -> &[Value] {
        ir.yielded(ir.body(self.0))
    }
}

impl If {
    pub fn condition(self, ir: &Ir) -> Value {
        ir.operand(self.0, 0)
    }

    pub fn set_condition(self, ir: &mut Ir, condition: Value) {
        ir.set_operand(self.0, 0, condition);
    }

    pub fn then_block(self, ir: &Ir) -> Block {
        ir.body(self.0)
    }

    /// An `scf.if` without results may have none.
    pub fn else_block(self, ir: &Ir) -> Option<Block> {
        ir.entry(ir.region(self.0, 1))
    }
}

impl While {
    pub fn before(self, ir: &Ir) -> Block {
        ir.body(self.0)
    }

    pub fn after(self, ir: &Ir) -> Block {
        ir.blocks(ir.region(self.0, 1))[0]
    }

    /// Whether the loop goes on.
    pub fn condition(self, ir: &Ir) -> Value {
        ir.yielded(self.before(ir))[0]
    }

    /// The arguments of the `after` block if the loop goes on, and otherwise its results.
    pub fn forwarded(self, ir: &Ir) -> &[Value] {
        &ir.yielded(self.before(ir))[1..]
    }
}

impl Parallel {
    /// A loop whose body has arguments but no ops yet.
    pub fn create(b: &mut Builder, bounds: &[Bounds], initial: &[Value]) -> Self {
        let [lower, upper, step] =
            [0, 1, 2].map(|part| bounds.iter().map(|bounds| bounds[part]).collect::<Values>());
        let groups = [
            ("lowerBound", &*lower),
            ("upperBound", &upper),
            ("step", &step),
            ("initVals", initial),
        ];
        let results = b.types(initial);
        let induction_variables = b.types(&lower);
        let op = b.insert(
            NewOp::new(PARALLEL)
                .groups(&groups)
                .results(&results)
                .regions(1),
        );
        b.open_region(op, 0, &induction_variables);
        Self(op)
    }

    pub fn induction_variables(self, ir: &Ir) -> Values {
        ir.arguments(ir.body(self.0)).into()
    }

    pub fn bounds(self, ir: &Ir) -> SmallVec<[Bounds; 3]> {
        let rank = self.induction_variables(ir).len();
        (0..rank)
            .map(|at| [0, 1, 2].map(|part| ir.operand(self.0, part * rank + at)))
            .collect()
    }

    pub fn set_bounds(self, ir: &mut Ir, position: usize, bounds: Bounds) {
        let rank = self.induction_variables(ir).len();
        for (part, bound) in bounds.into_iter().enumerate() {
            ir.set_operand(self.0, part * rank + position, bound);
        }
    }

    pub fn initial(self, ir: &Ir) -> Values {
        ir.operand_group(self.0, "initVals").into()
    }

    pub fn reduces(self, ir: &Ir) -> bool {
        ir.results(self.0).len() != 0
    }

    /// The body of each reduction.
    pub fn combiners(self, ir: &Ir) -> Vec<Block> {
        ir.regions(ir.terminator(ir.body(self.0)))
            .map(|region| ir.blocks(region)[0])
            .collect()
    }

    /// The dimension of each induction variable, where a `mapping` names them.
    pub fn mapping(self, ir: &Ir) -> Option<Vec<ParDim>> {
        let entries = ir
            .attr(self.0, "mapping")?
            .as_array()
            .filter(|entries| entries.len() == self.induction_variables(ir).len())?;
        entries.iter().map(mapped_dim).collect()
    }

    /// The trip count of each induction variable, where it is static.
    pub fn static_trips(self, ir: &Ir) -> impl Iterator<Item = Option<i64>> {
        self.bounds(ir).into_iter().map(|bounds| {
            let [lower, upper, step] = bounds.map(|bound| ir.constant_int(bound));
            gangplank_abi::BinaryOp::CeilDiv.apply(upper?.checked_sub(lower?)?.max(0), step?)
        })
    }
}

fn mapped_dim(entry: &Attr) -> Option<ParDim> {
    // x, y and z come first, and the linear dimensions after them in the same order.
    let along = |first: ParDim, case: usize| match case {
        0..6 => ParDim::ALL[first as usize + case % 3],
        _ => ParDim::Sequential,
    };
    if let Some(processor) = entry.field("processor") {
        let name = Processor::from_attr(processor)?.name();
        return ParDim::ALL.iter().copied().find(|dim| dim.name() == name);
    }
    let block = BlockMapping::from_attr(entry).map(|case| along(ParDim::BlockX, case as usize));
    block.or_else(|| {
        ThreadMapping::from_attr(entry).map(|case| along(ParDim::ThreadX, case as usize))
    })
}
