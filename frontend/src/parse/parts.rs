//! The parts of the op that is being read. Syntax gives them by name and in any order, and they are
//! put together last.

use smallvec::SmallVec;

use super::{Argument, Operand, Parser};
use crate::attr::NamedAttr;
use crate::dialects::builtin;
use crate::signature::{
    Arity, Constraint, Derivation, OPERAND_SEGMENTS, RESULT_SEGMENTS, Signature,
};
use crate::syntax::format::Slots;
use crate::{
    Attr, Block, Builder, Diagnostic, Loc, NewOp, Op, OpKind, Position, Result, Type, Value,
};

pub(super) type Blocks = SmallVec<[Block; 2]>;

/// Boxed, since it is swapped for each op.
pub(super) type Parts<'a> = Box<OpParts<'a>>;

pub(super) struct OpParts<'a> {
    pub(super) kind: OpKind,
    pub(super) loc: Loc,
    /// How many results stand before the `=`.
    pub(super) named_results: usize,
    pub(super) operands: Vec<(Slots, Operand<'a>)>,
    pub(super) types: Vec<(Slots, Type)>,
    pub(super) attrs: SmallVec<[NamedAttr; 1]>,
    /// With the number of each one's field.
    pub(super) regions: Vec<(usize, Blocks)>,
    pub(super) successors: SmallVec<[Block; 2]>,
    /// For the entry block of the next region.
    pub(super) arguments: Vec<Argument<'a>>,
}

impl Default for OpParts<'_> {
    fn default() -> Self {
        let (operands, types, attrs, regions, successors, arguments) = Default::default();
        let kind = builtin::MODULE;
        let loc = Loc(0);
        Self {
            kind,
            loc,
            named_results: 0,
            operands,
            types,
            attrs,
            regions,
            successors,
            arguments,
        }
    }
}

impl OpParts<'_> {
    fn types_in(&self, slots: Slots) -> impl Iterator<Item = Type> {
        self.types
            .iter()
            .filter(move |entry| entry.0 == slots)
            .map(|entry| entry.1)
    }
}

/// Filling fields.
impl<'a> Parser<'a> {
    pub fn op_kind(&self) -> OpKind {
        self.op.kind
    }

    pub fn op_loc(&self) -> Loc {
        self.op.loc
    }

    /// An error at the op that is being read.
    pub fn op_error(&self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(
            self.op.loc,
            format!("'{}' op {message}", self.op.kind.name()),
        )
    }

    pub fn named_results(&self) -> usize {
        self.op.named_results
    }

    fn slots(&self, field: &str) -> Slots {
        let slot = self.op.kind.signature().slot(field);
        Slots::One(slot.unwrap_or_else(|| panic!("{:?} has no field `{field}`", self.op.kind)))
    }

    pub fn add_operand(&mut self, field: &str, operand: Operand<'a>) {
        self.op.operands.push((self.slots(field), operand));
    }

    /// Gives the types of a field's next operands or results. A field without any has them
    /// inferred.
    pub fn add_types(&mut self, field: &str, types: &[Type]) {
        let slots = self.slots(field);
        self.op.types.extend(types.iter().map(|&ty| (slots, ty)));
    }

    /// The first type that was given for a field.
    pub fn type_of(&self, field: &str) -> Option<Type> {
        self.op.types_in(self.slots(field)).next()
    }

    /// All the types that were given for a field.
    pub fn types_of(&self, field: &str) -> Vec<Type> {
        self.op.types_in(self.slots(field)).collect()
    }

    /// Gives the op a first region that the text leaves out, with arguments of these `types`.
    pub fn build_region<T>(
        &mut self,
        types: &[Type],
        fill: impl FnOnce(&mut Builder, &[Value]) -> T,
    ) -> T {
        let block = self.ir.create_block();
        let arguments = types.iter().map(|&ty| self.ir.add_argument(block, ty));
        let arguments: Vec<Value> = arguments.collect();
        self.op.regions.push((0, Blocks::from_elem(block, 1)));
        let mut b = Builder::new(&mut self.ir, Position::End(block), self.op.loc);
        fill(&mut b, &arguments)
    }

    pub fn add_successor(&mut self, block: Block) {
        self.op.successors.push(block);
    }

    /// Adds an argument to the entry block of the next region.
    pub fn add_argument(&mut self, argument: Argument<'a>) {
        self.op.arguments.push(argument);
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<Attr>) {
        self.unset(name);
        self.op.attrs.push((name, value.into()));
    }

    pub fn unset(&mut self, name: &str) {
        self.op.attrs.retain(|attr| attr.0 != name);
    }

    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.op
            .attrs
            .iter()
            .find(|attr| attr.0 == name)
            .map(|attr| &attr.1)
    }

    /// Sets an array attribute, unless it would be empty.
    pub fn set_list<T: Into<Attr>>(&mut self, name: &'static str, items: Vec<T>) {
        if !items.is_empty() {
            self.set(
                name,
                Attr::Array(items.into_iter().map(Into::into).collect()),
            );
        }
    }

    pub(crate) fn set_all(&mut self, sorted: Vec<NamedAttr>) {
        self.op
            .attrs
            .retain(|old| sorted.binary_search_by_key(&old.0, |new| new.0).is_err());
        self.op.attrs.extend(sorted);
    }
}

/// Reading into fields.
impl Parser<'_> {
    pub fn read_operand(&mut self, field: &str) -> Result<()> {
        self.operand()
            .map(|operand| self.add_operand(field, operand))
    }

    /// Any number of operands inside `brackets`; gives how many.
    pub fn read_operands(&mut self, brackets: &str, field: &str) -> Result<usize> {
        self.delimited(brackets, |p| p.read_operand(field))
            .map(|operands| operands.len())
    }

    pub fn read_type(&mut self, field: &str) -> Result<Type> {
        self.ty().inspect(|&ty| self.add_types(field, &[ty]))
    }

    /// `%x : type`.
    pub fn read_typed_operand(&mut self, field: &str) -> Result<Type> {
        self.read_operand(field)?;
        self.expect(":")?;
        self.read_type(field)
    }

    /// `%x, %y : type, type`; gives how many.
    pub fn read_operands_and_types(&mut self, field: &str) -> Result<usize> {
        let count = self.separated(|p| p.read_operand(field))?.len();
        self.expect(":")?;
        if self.separated(|p| p.read_type(field))?.len() != count {
            return Err(self.op_error(format_args!(
                "needs one type for each of these {count} operands"
            )));
        }
        Ok(count)
    }

    /// An attribute of the row, in custom syntax.
    pub fn read_attr(&mut self, name: &'static str) -> Result<()> {
        let field = self
            .op
            .kind
            .signature()
            .attr(name)
            .expect("the row has this attribute");
        self.bare_attr(&field.kind)
            .map(|value| self.set(name, value))
    }

    /// `{..}`, or with `keyword`, `attributes {..}`, if that is next.
    pub fn read_attr_dict(&mut self, keyword: bool) -> Result<()> {
        if if keyword {
            self.eat("attributes")
        } else {
            self.at("{")
        } {
            self.dictionary().map(|attrs| self.set_all(attrs))?;
        }
        Ok(())
    }
}

/// Putting the op together.
impl Parser<'_> {
    /// The type of the values in `slot`, from the row's constraints and the types that were given.
    fn infer(&self, signature: &Signature, slot: usize) -> Option<Type> {
        let given = |slot| self.op.types_in(Slots::One(slot)).next();
        let defined = |slot| {
            self.op
                .operands
                .iter()
                .find(|entry| entry.0 == Slots::One(slot))?
                .1
                .value
        };
        match signature.field(slot).constraint {
            Constraint::Exactly(ty) => Some(ty),
            Constraint::TypeOfAttr(name) => self.get(name)?.ty(),
            Constraint::Derived(derivation, from) => {
                let source = given(from).or_else(|| self.infer(signature, from));
                Some(derivation.apply(source.or_else(|| Some(self.ir.ty(defined(from)?)))?))
            }
            _ => signature
                .fields()
                .enumerate()
                .find_map(|(other, field)| match field.constraint {
                    Constraint::Derived(Derivation::Same, from) if from == slot => given(other),
                    _ => None,
                }),
        }
    }

    /// Appends the operands that were read for `slots`.
    fn resolve_operands(&mut self, slots: Slots, new: &mut NewOp) -> Result<()> {
        let start = new.operands.len();
        let mut types: SmallVec<[Type; 4]> = self.op.types_in(slots).collect();
        let count = self
            .op
            .operands
            .iter()
            .filter(|entry| entry.0 == slots)
            .count();
        if let (Slots::One(slot), true) = (slots, types.is_empty() && count > 0) {
            types.extend(self.op.types_in(Slots::Operands).skip(start).take(count));
            if types.is_empty() {
                types.extend(
                    self.infer(self.op.kind.signature(), slot)
                        .into_iter()
                        .flat_map(|ty| std::iter::repeat_n(ty, count)),
                );
            }
        }
        if !types.is_empty() && types.len() != count {
            return Err(self.type_count_error(count, types.len()));
        }
        for index in 0..self.op.operands.len() {
            let (own_slots, operand) = self.op.operands[index];
            if own_slots == slots {
                let ty = types.get(new.operands.len() - start).copied();
                new.operands.push(self.resolve(operand, ty)?);
            }
        }
        Ok(())
    }

    pub(super) fn type_count_error(&self, operands: usize, types: usize) -> Diagnostic {
        self.op_error(format_args!(
            "has {operands} operand(s) but {types} type(s) for them"
        ))
    }

    fn result_field(&self, signature: &Signature, slot: usize, new: &mut NewOp) -> Result<()> {
        let field = signature.field(slot);
        let start = new.results.len();
        new.results.extend(self.op.types_in(Slots::One(slot)));
        match (field.arity, &field.constraint) {
            _ if new.results.len() > start => {}
            (Arity::One, _) => new.results.push(self.infer(signature, slot).ok_or_else(|| {
                self.op_error(format_args!("needs a type for its result '{}'", field.name))
            })?),
            (Arity::Variadic, &Constraint::Each(from)) => {
                new.results.extend(self.op.types_in(Slots::One(from)))
            }
            (Arity::Variadic, Constraint::Derived(..)) => {
                let count = self.op.named_results.saturating_sub(start);
                new.results.extend(
                    self.infer(signature, slot)
                        .into_iter()
                        .flat_map(|ty| std::iter::repeat_n(ty, count)),
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Orders by field the parts that custom syntax gave, and works out what it left out.
    pub(super) fn assemble_custom(&mut self, new: &mut NewOp) -> Result<()> {
        let signature = self.op.kind.signature();
        let mut sizes = SmallVec::<[i64; 16]>::new();
        for slot in 0..signature.operands.len() {
            let start = new.operands.len();
            self.resolve_operands(Slots::One(slot), new)?;
            sizes.push((new.operands.len() - start) as i64);
        }
        if signature.segmented {
            self.set(OPERAND_SEGMENTS, Attr::i32_array(sizes.drain(..)));
        }
        if self
            .op
            .operands
            .iter()
            .any(|entry| entry.0 == Slots::Operands)
        {
            self.resolve_operands(Slots::Operands, new)?;
        }
        new.results.extend(self.op.types_in(Slots::Results));
        if new.results.is_empty() {
            sizes.clear();
            for slot in signature.operands.len()..signature.operands.len() + signature.results.len()
            {
                let start = new.results.len();
                self.result_field(signature, slot, new)?;
                sizes.push((new.results.len() - start) as i64);
            }
            if signature.segmented_results {
                self.set(RESULT_SEGMENTS, Attr::i32_array(sizes));
            }
        }
        for (index, field) in signature.regions.iter().enumerate() {
            if !field.variadic && self.op.regions.iter().all(|region| region.0 != index) {
                self.op.regions.push((index, Blocks::new()));
            }
        }
        self.op.regions.sort_by_key(|region| region.0);
        Ok(())
    }

    pub(super) fn assemble_generic(&mut self, new: &mut NewOp) -> Result<()> {
        new.results.extend(self.op.types_in(Slots::Results));
        self.resolve_operands(Slots::Operands, new)
    }

    /// Creates the op, and leaves the parts empty.
    pub(super) fn create_op(&mut self, mut new: NewOp) -> Op {
        let parts = &mut *self.op;
        let signature = parts.kind.signature();
        parts.attrs.retain(|(name, value)| {
            signature
                .attr(name)
                .and_then(|field| field.default.as_ref())
                != Some(value)
        });
        new.attrs = std::mem::take(&mut parts.attrs);
        new.successors = std::mem::take(&mut parts.successors);
        let op = self.ir.create(new.regions(parts.regions.len()), parts.loc);
        for (region, (_, blocks)) in self.ir.regions(op).zip(parts.regions.drain(..)) {
            for block in blocks {
                self.ir.append_block(region, block);
            }
        }
        parts.operands.clear();
        parts.types.clear();
        parts.arguments.clear();
        op
    }
}
