//! The names of values and blocks, which may be used before they are defined.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};

use cranelift_entity::EntityRef;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Parser;
use crate::{Block, Diagnostic, Loc, Result, Type, Value};

/// A use of a value, as it was written.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub(super) name: &'a str,
    /// The number after `#`.
    pub(super) index: u32,
    loc: Loc,
    /// `None` if it is not yet defined.
    pub(super) value: Option<Value>,
}

/// The definition of a block's argument.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub(super) name: &'a str,
    pub(super) loc: Loc,
    pub ty: Type,
    /// Its `loc(..)`, or an empty string.
    pub(super) location: &'a str,
}

impl Argument<'_> {
    pub fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }
}

/// A name stands for `count` consecutive values.
#[derive(Clone, Copy)]
struct Binding {
    first: Value,
    count: u32,
    loc: Loc,
}

struct Label {
    block: Block,
    loc: Loc,
    defined: bool,
}

/// Puts names that differ only in their last character side by side. Tools number values in order,
/// so the table of a long function is then mostly read where it was last written.
#[derive(Default)]
struct NameHasher(u64);

impl Hasher for NameHasher {
    fn write(&mut self, name: &[u8]) {
        // The low bits choose the bucket, and the high ones tell neighbours apart.
        const STEP: u64 = 1 << 57 | 1;
        if let Some((&last, stem)) = name.split_last() {
            self.0 = FxBuildHasher
                .hash_one(stem)
                .wrapping_add(STEP.wrapping_mul(last.into()));
        }
    }

    /// The mark at the end of a string.
    fn write_u8(&mut self, _: u8) {}

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub(super) struct Names<'a> {
    values: HashMap<&'a str, Binding, BuildHasherDefault<NameHasher>>,
    /// Each name in scope, with the one that it hides.
    defined: Vec<(&'a str, Option<Binding>)>,
    /// Uses that wait for a definition, each with a stand-in as its value.
    awaited: FxHashMap<&'a str, Vec<Operand<'a>>>,
    /// Owns the stand-ins.
    limbo: Option<Block>,
    /// Where the innermost isolated region starts. Names from before it may be used again.
    isolated_from: u32,
    labels: FxHashMap<&'a str, Label>,
}

/// What to restore at the end of a region.
pub(super) struct Scope<'a> {
    defined: usize,
    isolated: bool,
    isolated_from: u32,
    awaited: FxHashMap<&'a str, Vec<Operand<'a>>>,
    labels: FxHashMap<&'a str, Label>,
}

impl<'a> Parser<'a> {
    pub fn at_operand(&self) -> bool {
        self.peek() == b'%'
    }

    pub fn operand(&mut self) -> Result<Operand<'a>> {
        let loc = self.loc();
        let name = self.prefixed(b'%', "an SSA value")?;
        let index = if self.is_adjacent() && self.eat("#") {
            self.integer()?
        } else {
            0
        };
        let mut operand = Operand {
            name,
            index,
            loc,
            value: None,
        };
        if let Some(binding) = self.names.values.get(name) {
            operand.value = Some(binding.value(&operand)?);
        }
        Ok(operand)
    }

    /// `%name`, for an argument of type `ty`.
    pub fn argument(&mut self, ty: Type) -> Result<Argument<'a>> {
        let loc = self.loc();
        let name = self.prefixed(b'%', "an SSA name")?;
        Ok(Argument {
            name,
            loc,
            ty,
            location: self.location()?,
        })
    }

    /// `%name: type`.
    pub fn typed_argument(&mut self) -> Result<Argument<'a>> {
        let argument = self.argument(Type::NONE)?;
        let ty = self.colon_type()?;
        self.locate(Argument { ty, ..argument })
    }

    /// Adds the `loc(..)` that may follow an argument's attributes.
    pub fn locate(&mut self, argument: Argument<'a>) -> Result<Argument<'a>> {
        Ok(if self.at("loc") {
            Argument {
                location: self.location()?,
                ..argument
            }
        } else {
            argument
        })
    }

    /// The value of an operand, which must be of type `ty` if that is known.
    pub(super) fn resolve(&mut self, operand: Operand<'a>, ty: Option<Type>) -> Result<Value> {
        match (operand.value, ty) {
            (Some(value), Some(ty)) if self.ir.ty(value) != ty => {
                Err(self.type_conflict(&operand, ty, value))
            }
            (Some(value), _) => Ok(value),
            (None, _) => {
                let limbo = *self
                    .names
                    .limbo
                    .get_or_insert_with(|| self.ir.create_block());
                let stand_in = self.ir.add_argument(limbo, ty.unwrap_or(Type::NONE));
                self.names
                    .awaited
                    .entry(operand.name)
                    .or_default()
                    .push(Operand {
                        value: Some(stand_in),
                        ..operand
                    });
                Ok(stand_in)
            }
        }
    }

    #[cold]
    fn type_conflict(&self, operand: &Operand, wanted: Type, value: Value) -> Diagnostic {
        let name = operand.name;
        let found = self.ir.ty(value);
        let message = format!(
            "use of value '{name}' expects different type than prior uses: '{wanted}' vs '{found}'"
        );
        let mut error = Diagnostic::new(operand.loc, message);
        if let Some(binding) = self.names.values.get(name) {
            error = error.with_note(
                binding.loc,
                format!("'{name}' is defined here, as '{found}'"),
            );
        }
        if wanted.is_int_or_index()
            && found.is_int_or_index()
            && (wanted == Type::INDEX || found == Type::INDEX)
        {
            error = error.with_help(format!(
                "convert it with `arith.index_cast {name} : {found} to {wanted}`"
            ));
        }
        error
    }

    pub(super) fn define(
        &mut self,
        name: &'a str,
        loc: Loc,
        first: Value,
        count: u32,
    ) -> Result<()> {
        let binding = Binding { first, count, loc };
        let hidden = self.names.values.insert(name, binding);
        if let Some(old) = hidden.filter(|old| old.loc.0 >= self.names.isolated_from) {
            let error = Diagnostic::new(loc, format!("redefinition of SSA value '{name}'"));
            return Err(error.with_note(old.loc, "previously defined here"));
        }
        self.names.defined.push((name, hidden));
        // FIR's names are flang's, and mean nothing to the user.
        if count == 1 && !self.reads_fir {
            self.ir.name_locs[first] = Some(loc);
        }
        if self.names.awaited.is_empty() {
            return Ok(());
        }
        for early in self.names.awaited.remove(name).unwrap_or_default() {
            let stand_in = early.value.expect("an awaited use has a stand-in");
            let value = binding.value(&early)?;
            if ![Type::NONE, self.ir.ty(value)].contains(&self.ir.ty(stand_in)) {
                return Err(self.type_conflict(&early, self.ir.ty(stand_in), value));
            }
            self.ir.replace_uses(stand_in, value);
        }
        Ok(())
    }

    /// `^name`, as a use.
    pub fn successor(&mut self) -> Result<Block> {
        self.label(None).map(|label| label.block)
    }

    /// `^name`, as a definition. An entry block exists before its name.
    pub(super) fn define_block(&mut self, entry: Option<Block>) -> Result<Block> {
        let loc = self.loc();
        let label = self.label(entry)?;
        if std::mem::replace(&mut label.defined, true) {
            return Err(Diagnostic::new(loc, "redefinition of block")
                .with_note(label.loc, "first named here"));
        }
        Ok(label.block)
    }

    fn label(&mut self, block: Option<Block>) -> Result<&mut Label> {
        let loc = self.loc();
        let name = self.prefixed(b'^', "a block name")?;
        let new = || Label {
            block: block.unwrap_or_else(|| self.ir.create_block()),
            loc,
            defined: false,
        };
        Ok(self.names.labels.entry(name).or_insert_with(new))
    }

    /// `isolated_op` is the location of the region's op, if that is isolated.
    pub(super) fn open_scope(&mut self, isolated_op: Option<Loc>) -> Scope<'a> {
        let names = &mut self.names;
        let isolated_from = isolated_op.map_or(names.isolated_from, |loc| loc.0);
        Scope {
            defined: names.defined.len(),
            isolated: isolated_op.is_some(),
            isolated_from: std::mem::replace(&mut names.isolated_from, isolated_from),
            awaited: if isolated_op.is_some() {
                std::mem::take(&mut names.awaited)
            } else {
                FxHashMap::default()
            },
            labels: std::mem::take(&mut names.labels),
        }
    }

    pub(super) fn close_scope(&mut self, scope: Scope<'a>) -> Result<()> {
        let names = &mut self.names;
        let labels = std::mem::replace(&mut names.labels, scope.labels);
        if let Some((name, label)) = labels
            .iter()
            .filter(|label| !label.1.defined)
            .min_by_key(|label| label.1.loc)
        {
            return Err(Diagnostic::new(
                label.loc,
                format!("reference to an undefined block '{name}'"),
            ));
        }
        if scope.isolated {
            let awaited = std::mem::replace(&mut names.awaited, scope.awaited);
            if let Some(early) = awaited.values().flatten().min_by_key(|early| early.loc) {
                let error = Diagnostic::new(
                    early.loc,
                    format!("use of undeclared SSA value name '{}'", early.name),
                );
                return Err(error
                    .with_suggestion(early.name, names.defined.iter().map(|defined| defined.0)));
            }
        }
        if scope.defined == 0 && names.defined.len() > names.values.capacity() / 8 {
            // Cheaper than taking the names of a large function out one by one.
            names.defined.clear();
            names.values.clear();
        }
        for (name, hidden) in names.defined.drain(scope.defined..).rev() {
            match hidden {
                Some(binding) => names.values.insert(name, binding),
                None => names.values.remove(name),
            };
        }
        names.isolated_from = scope.isolated_from;
        Ok(())
    }
}

impl Binding {
    fn value(&self, operand: &Operand) -> Result<Value> {
        if operand.index >= self.count {
            let message = format!(
                "reference to invalid result number: '{}' has {}",
                operand.name, self.count
            );
            return Err(Diagnostic::new(operand.loc, message));
        }
        Ok(Value::new(self.first.index() + operand.index as usize))
    }
}
