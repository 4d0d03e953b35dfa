//! What each op of a region becomes.

use gangplank_frontend::dialects::{Dialect, complex, func, scf};
use gangplank_frontend::enums::FloatPredicate;
use gangplank_frontend::{Op, Result, Type, Values};

use super::Translator;
use super::directives::is_array_statement;
use super::value::{Address, Meaning, Pointer, Variable};
use crate::fir::{self, FirType};
use crate::launcher;
use crate::region::{self, Global};

/// Of the ops of one region, once its calls are inlined.
const MAX_OPS: usize = 1_000_000;

impl Translator<'_> {
    pub(super) fn op(&mut self, op: Op) -> Result<()> {
        let ir = self.fir();
        if self.frame.skipped.contains(&op) || ir.attr(op, region::LAUNCH).is_some() {
            return Ok(());
        }
        self.locate_op(op);
        self.ops += 1;
        if self.ops > MAX_OPS {
            return Err(self.refusal(format!(
                "with its calls inlined, the region has more than {MAX_OPS} operations"
            )));
        }
        if let Some(operand) = self.chosen_operand(op) {
            let results = self.for_each_option(op, operand)?;
            self.frame.meanings.extend(ir.results(op).zip(results));
            return Ok(());
        }
        let may_share =
            self.may_share_loops || self.is_run_as_kernels && is_array_statement(ir, op);
        let outside = std::mem::replace(&mut self.may_share_loops, may_share);
        let results = match ir.kind(op).dialect() {
            Dialect::Arith | Dialect::Math | Dialect::Complex => self.arithmetic(op)?,
            Dialect::Acc | Dialect::Omp => self.directive(op)?,
            _ => match ir.kind(op) {
                fir::IF => self.conditional(op)?,
                fir::DO_LOOP => self.do_loop(op)?,
                fir::ITERATE_WHILE => self.iterate_while(op)?,
                fir::CALL | func::CALL => self.call(op)?,
                fir::BOX_DIMS => {
                    let wanted = self.index(ir.named_operand(op, "dim"))?;
                    let parts = self.dimension(ir.named_operand(op, "value"), wanted)?;
                    parts.map(Meaning::scalar).into()
                }
                fir::UNBOXCHAR => match self.meaning(ir.named_operand(op, "boxchar"))? {
                    Meaning::Characters(pointer, length) => {
                        vec![Meaning::Pointer(pointer), Meaning::scalar(length)]
                    }
                    _ => return Err(self.unsupported_op(op)),
                },
                _ if ir.name(op).starts_with("llvm.intr.") => {
                    self.intrinsic(op, ir.name(op))?.into_iter().collect()
                }
                _ if ir.results(op).len() == 0 => self.statement(op).map(|()| Vec::new())?,
                _ => vec![self.expression(op)?],
            },
        };
        self.may_share_loops = outside;
        self.frame.meanings.extend(ir.results(op).zip(results));
        Ok(())
    }

    fn statement(&mut self, op: Op) -> Result<()> {
        let ir = self.fir();
        match (ir.kind(op), ir.operands(op)) {
            // The function has worked in the caller's array.
            (fir::SAVE_RESULT, &[value, ..])
                if matches!(self.meaning(value)?, Meaning::Nothing) =>
            {
                Ok(())
            }
            (fir::STORE | fir::SAVE_RESULT, &[value, address, ..]) => {
                let meaning = self.meaning(value)?;
                let pointer = self.pointer(address)?;
                self.store(meaning, pointer, &self.type_of(value))
            }
            (fir::COPY, &[source, target]) => {
                let ty = self.type_of(target);
                let ty = ty.target().ok_or_else(|| self.unsupported_op(op))?;
                let mut side = |operand| {
                    self.pointer(operand)
                        .and_then(|pointer| self.as_typed(pointer, ty))
                };
                let from = side(source)?;
                let to = side(target)?;
                self.copy(from, to, ty.element())
            }
            (fir::DO_CONCURRENT, _) => ir.children(op).try_for_each(|inner| self.op(inner)),
            (fir::DO_CONCURRENT_LOOP, _) => self.do_concurrent(op),
            (scf::EXECUTE_REGION, _) => self.execute_region(op),
            (fir::FREEMEM, _) => Ok(()),
            _ => Err(self.unsupported_op(op)),
        }
    }

    fn expression(&mut self, op: Op) -> Result<Meaning> {
        let ir = self.fir();
        let operands = ir.operands(op);
        let ty = self.type_of(ir.result(op));
        Ok(match ir.kind(op) {
            fir::DECLARE => self.declare(op)?,
            fir::LOAD => self
                .pointer(operands[0])
                .and_then(|pointer| self.load(pointer, &ty))?,
            fir::CONVERT => self.convert(op)?,
            fir::ARRAY_COOR => self.array_element(op)?,
            fir::COORDINATE_OF => self.coordinate(op)?,
            fir::EMBOX | fir::REBOX => self.describe_array(op)?,
            fir::ALLOCA | fir::ALLOCMEM => self.allocate(op, &ty)?,
            fir::ADDRESS_OF => self.global(fir::symbol(ir, op, "symbol").expect("it has one"))?,
            fir::BOX_ADDR => Meaning::Pointer(self.pointer(operands[0])?),
            fir::NO_REASSOC | fir::VOLATILE_CAST => self.meaning(operands[0])?,
            fir::EXTRACT_VALUE | fir::INSERT_VALUE => self.part_of_value(op)?,
            fir::EMBOXCHAR => {
                Meaning::Characters(self.pointer(operands[0])?, self.index(operands[1])?)
            }
            fir::DUMMY_SCOPE | fir::SLICE | fir::FIELD_INDEX => Meaning::Nothing,
            fir::ASSUMED_SIZE_EXTENT => {
                Meaning::scalar(self.e.int(-1, self.number_type(ir.result(op))?))
            }
            fir::IS_PRESENT => {
                let pointer = self.pointer(operands[0])?;
                let address = self.base_address(&pointer);
                Meaning::scalar(self.e.is_nonzero(address))
            }
            fir::BOX_ELESIZE => {
                let described = self.type_of(operands[0]);
                let bytes = self.size_of(described.target().unwrap_or(&described).element())?;
                Meaning::scalar(self.e.int(bytes, self.number_type(ir.result(op))?))
            }
            fir::UNDEFINED | fir::ZERO_BITS | fir::ABSENT if ty.target().is_some() => {
                Meaning::Pointer(Pointer::Null)
            }
            fir::UNDEFINED | fir::ZERO_BITS => Meaning::Data(
                self.scalars_of(&ty)?
                    .into_iter()
                    .map(|ty| self.e.zero(ty))
                    .collect(),
            ),
            name @ (fir::SHAPE | fir::SHIFT | fir::SHAPE_SHIFT) => {
                let all = self.indices(operands)?;
                let alternate = |first| all.iter().copied().skip(first).step_by(2).collect();
                let (lower, extents) = match name {
                    fir::SHAPE => (Values::new(), all),
                    fir::SHIFT => (all, Values::new()),
                    _ => (alternate(0), alternate(1)),
                };
                Meaning::Shape { lower, extents }
            }
            fir::ADDC => self.apply(op, complex::ADD, operands)?,
            fir::SUBC => self.apply(op, complex::SUB, operands)?,
            fir::MULC => self.apply(op, complex::MUL, operands)?,
            fir::DIVC => self.apply(op, complex::DIV, operands)?,
            fir::NEGC => self.apply(op, complex::NEG, operands)?,
            fir::CMPC if ir.get(op, "predicate") == Some(FloatPredicate::Oeq as i64) => {
                self.apply(op, complex::EQ, operands)?
            }
            fir::CMPC => self.apply(op, complex::NEQ, operands)?,
            _ => return Err(self.unsupported_op(op)),
        })
    }

    fn allocate(&mut self, op: Op, ty: &FirType) -> Result<Meaning> {
        let ty = ty.target().ok_or_else(|| self.unsupported_op(op))?;
        let mut given = self.fir().operand_group(op, "shape").iter();
        let mut extents = Values::new();
        for extent in ty.extents() {
            extents.push(match *extent {
                Some(extent) => self.e.index(extent),
                None => self.index(*given.next().ok_or_else(|| self.unsupported_op(op))?)?,
            });
        }
        let mut element = ty.element().clone();
        if let (FirType::Character { length, .. }, &[given]) =
            (&mut element, self.fir().operand_group(op, "typeparams"))
        {
            *length = self.index(given).map(|given| self.e.constant(given))?;
        }
        self.local_root(&element, &extents)
            .map(|view| Meaning::Pointer(Pointer::View(view)))
    }

    /// A global that the region's own code uses is one of its parameters.
    pub(super) fn global(&mut self, symbol: &str) -> Result<Meaning> {
        let unit = self.frame.unit;
        let global = Global::of(self.units.get(unit), symbol)
            .ok_or_else(|| self.refusal("device code can't pass a procedure as an argument"))?;
        let scope = global.is_internal.then_some(unit);
        if let Some(known) = self.globals.get(&(scope, symbol.into())) {
            return Ok(known.clone());
        }
        let value = self
            .e
            .share(launcher::global(unit, symbol).result(Type::INDEX));
        let variable = Variable {
            is_whole: false,
            ..global.variable(&format!("{scope:?}{symbol}"))
        };
        let address = Address::new(value, variable);
        Ok(Meaning::Pointer(Pointer::Host(address)))
    }
}

impl Global {
    pub(super) fn variable(&self, key: &str) -> Variable {
        Variable {
            is_constant: self.is_constant,
            is_declared: self.is_declared,
            ..Variable::new(key)
        }
    }
}
