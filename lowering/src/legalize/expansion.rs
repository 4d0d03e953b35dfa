//! Replacing each value of some types by parts of another type: lanes, words, or its bits.
//!
//! The ops that only pass values on are handled here, and a pass supplies the rest. An op is erased
//! once it is replaced, but its results keep their types, so its users still see what they were
//! given.

use gangplank_frontend::dialects::{arith, func, gpu, scf, ub};
use gangplank_frontend::{Attr, Block, Builder, Ir, Op, Result, Traits, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::bits::bits_type;
use super::rewrite::{Replacement, array, blocks_of, replaced_by, touches};

/// The type and number of the parts of a value, or `None` for a type that stays.
pub(super) type Split<'a> = &'a dyn Fn(Type) -> Option<(Type, usize)>;

/// The parts of each value that has been replaced.
#[derive(Default)]
pub(super) struct Parts(FxHashMap<Value, Values>);

impl Parts {
    /// A value that stays is its own single part.
    pub fn of<'a>(&'a self, value: &'a Value) -> &'a [Value] {
        self.0
            .get(value)
            .map_or(std::slice::from_ref(value), |parts| parts)
    }

    /// The parts of a value whose type is split.
    pub fn known(&self, value: Value) -> &[Value] {
        &self.0[&value]
    }

    pub fn only(&self, value: Value) -> Value {
        self.of(&value)[0]
    }

    /// The parts of all operands of `op`, in a row.
    pub fn operands(&self, ir: &Ir, op: Op) -> Values {
        ir.operands(op)
            .iter()
            .flat_map(|operand| self.of(operand))
            .copied()
            .collect()
    }
}

/// Splits the values inside `module`. `expand` gets each op that computes with them, and gives the
/// parts of its results in a row. If it gives `None`, the op is refused: the target has no such op
/// on `what`.
pub(super) fn expand_types(
    ir: &mut Ir,
    module: Op,
    what: &str,
    split: Split,
    expand: &mut dyn FnMut(&mut Builder, &Parts, Op) -> Replacement,
) -> Result<()> {
    let mut expansion = Expansion {
        what,
        split,
        expand,
        parts: Parts::default(),
    };
    expansion.inside(ir, module)
}

/// Replaces floats of the `chosen` types by integers, once nothing is done with them but
/// `arith.bitcast`.
pub(super) fn floats_to_bits(
    ir: &mut Ir,
    module: Op,
    what: &str,
    chosen: impl Fn(Type) -> bool,
) -> Result<()> {
    let split = |ty| chosen(ty).then(|| (bits_type(ty), 1));
    expand_types(ir, module, what, &split, &mut |b, parts, op| match (
        b.kind(op),
        b.attr(op, "value"),
    ) {
        (arith::CONSTANT, Some(&Attr::Scalar(bits, ty))) => {
            replaced_by(b.bits(bits, bits_type(ty)))
        }
        (arith::BITCAST, _) => {
            let to = b.ty(b.result(op));
            let to = if chosen(to) { bits_type(to) } else { to };
            let bits = parts.only(b.operand(op, 0));
            replaced_by(b.cast(arith::BITCAST, bits, to))
        }
        _ => Ok(None),
    })
}

struct Expansion<'a> {
    what: &'a str,
    split: Split<'a>,
    expand: &'a mut dyn FnMut(&mut Builder, &Parts, Op) -> Replacement,
    parts: Parts,
}

impl Expansion<'_> {
    fn inside(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        if ir.regions(op).len() == 0 {
            return Ok(());
        }
        for block in blocks_of(ir, op) {
            let mut next = ir.first_op(block);
            while let Some(op) = next {
                next = ir.next_op(op);
                self.visit(ir, op)?;
            }
        }
        Ok(())
    }

    fn visit(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        // A kernel's signature is its interface, and stays.
        if ir.has(op, Traits::FUNCTION) && !gpu::Func(op).is_kernel(ir) {
            let signature = ir.function_type(op);
            let inputs = self.part_types(&signature.inputs);
            let results = self.part_types(&signature.results);
            if (inputs.len(), results.len()) != (signature.inputs.len(), signature.results.len()) {
                ir.remove_attr(op, "arg_attrs");
                ir.remove_attr(op, "res_attrs");
            }
            let ty = Type::function(inputs, results);
            ir.set_attr(op, "function_type", Attr::Type(ty));
            return self.regions(ir, op);
        }
        if !touches(ir, op, |ty| (self.split)(ty).is_some()) {
            return self.inside(ir, op);
        }
        let lacks_parts = |value: &Value| {
            (self.split)(ir.ty(*value)).is_some() && !self.parts.0.contains_key(value)
        };
        if ir.operands(op).iter().any(lacks_parts) {
            let what = self.what;
            let message =
                format!("uses {what} from a kernel argument, or across unstructured control flow");
            let error = ir.op_error(op, message);
            return Err(error.with_help("pass the data in a memref"));
        }
        match ir.kind(op) {
            scf::FOR | scf::WHILE | scf::IF | scf::INDEX_SWITCH | scf::EXECUTE_REGION => {
                self.pass_on(ir, op)
            }
            scf::YIELD | scf::CONDITION | func::CALL | func::RETURN | gpu::RETURN => {
                self.pass_on(ir, op)
            }
            _ => self.replace(ir, op),
        }
    }

    fn pass_on(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        let results = self.part_types(&ir.result_types(op));
        let new = ir.rebuild(op, &self.parts.operands(ir, op), &results);
        self.record(ir, op, &ir.results(new).collect::<Values>());
        self.regions(ir, new)
    }

    fn replace(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        let b = &mut Builder::before(ir, op);
        let parts = match b.kind(op) {
            arith::SELECT => Some(self.select(b, op)),
            ub::POISON => {
                let types = self.part_types(&b.result_types(op));
                Some(types.into_iter().map(|ty| b.bits(0, ty)).collect())
            }
            _ => (self.expand)(b, &self.parts, op)?,
        };
        let parts = parts.ok_or_else(|| {
            b.op_error(op, format!("is not supported on {} in a kernel", self.what))
        })?;
        self.record(ir, op, &parts);
        ir.erase(op);
        Ok(())
    }

    fn select(&self, b: &mut Builder, op: Op) -> Values {
        let operands = array(b.operands(op));
        let [conditions, then, otherwise] = operands.each_ref().map(|value| self.parts.of(value));
        let choices = conditions.iter().cycle().zip(then.iter().zip(otherwise));
        choices
            .map(|(&condition, (&then, &otherwise))| b.select(condition, then, otherwise))
            .collect()
    }

    fn regions(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        for region in ir.regions(op) {
            if let Some(entry) = ir.entry(region) {
                self.arguments(ir, entry);
            }
        }
        self.inside(ir, op)
    }

    fn arguments(&mut self, ir: &mut Ir, block: Block) {
        for index in (0..ir.arguments(block).len()).rev() {
            let argument = ir.arguments(block)[index];
            if let Some((part, count)) = (self.split)(ir.ty(argument)) {
                ir.remove_argument(block, index);
                let parts = (0..count)
                    .map(|offset| ir.insert_argument(block, index + offset, part))
                    .collect();
                self.parts.0.insert(argument, parts);
            }
        }
    }

    /// Shares `parts` out among the results of `op`.
    fn record(&mut self, ir: &mut Ir, op: Op, mut parts: &[Value]) {
        for result in ir.results(op) {
            let count = (self.split)(ir.ty(result)).map(|(_, count)| count);
            let own;
            (own, parts) = parts.split_at(count.unwrap_or(1));
            match count {
                Some(_) => _ = self.parts.0.insert(result, own.into()),
                None => ir.replace_uses(result, own[0]),
            }
        }
    }

    fn part_types(&self, types: &[Type]) -> Vec<Type> {
        types
            .iter()
            .map(|&ty| (self.split)(ty).unwrap_or((ty, 1)))
            .flat_map(|(part, count)| std::iter::repeat_n(part, count))
            .collect()
    }
}
