//! What an op is: one row of its dialect's table, which drives parsing, printing, verifying and
//! analysis.
//!
//! An [`OpKind`] is the address of a row, and rows name other rows by their kinds. So this module,
//! the [tables](crate::dialects) and their [signatures](crate::signature) import one another.

use crate::dialects::Dialect;
use crate::dialects::linalg::Definition;
use crate::signature::Signature;
use crate::verify::Rule;

/// Names a row. Each dialect has a constant per op, such as `arith::ADDF`, that can be matched on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpKind(u16);

const DIALECT_BITS: u32 = 5;
const _: () = assert!(Dialect::ALL.len() <= 1 << DIALECT_BITS);

impl OpKind {
    pub(crate) const fn new(dialect: Dialect, row: u32) -> Self {
        assert!(row < 1 << (u16::BITS - DIALECT_BITS));
        Self((row << DIALECT_BITS) as u16 | dialect as u16)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Dialect::ALL.iter().flat_map(|&dialect| {
            (0..dialect.ops().len() as u32).map(move |row| Self::new(dialect, row))
        })
    }

    pub fn dialect(self) -> Dialect {
        Dialect::ALL[(self.0 % (1 << DIALECT_BITS)) as usize]
    }

    /// The position in its dialect's table.
    pub fn row(self) -> usize {
        (self.0 >> DIALECT_BITS) as usize
    }

    pub fn def(self) -> &'static OpDef {
        &self.dialect().ops()[self.row()]
    }

    pub fn name(self) -> &'static str {
        self.def().name
    }

    pub fn has(self, traits: Traits) -> bool {
        self.def().traits.contains(traits)
    }

    pub fn signature(self) -> &'static Signature {
        crate::signature::of(self)
    }
}

impl std::fmt::Debug for OpKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Its only effects are [`OpDef::accesses`] and those of the ops inside it. Without this,
        /// it may do anything.
        const KNOWN_EFFECTS = 1 << 0;
        /// Touches no memory but is undefined for some operands, so it can be removed and merged
        /// but not hoisted.
        const PARTIAL = 1 << 1 | Self::KNOWN_EFFECTS.bits();
        /// Touches no memory and is safe to run on any operands.
        const PURE = 1 << 2 | Self::KNOWN_EFFECTS.bits();
        /// Its result is fresh memory.
        const ALLOCATES = 1 << 3 | Self::KNOWN_EFFECTS.bits();
        /// Threads must reach it together, and it orders their memory accesses.
        const CONVERGENT = 1 << 4;
        const TERMINATOR = 1 << 5;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 6;
        /// Named by `sym_name`.
        const SYMBOL = 1 << 7;
        const SYMBOL_TABLE = 1 << 8;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 9;
        /// Has a `function_type`, and a body that is empty in a declaration.
        const FUNCTION = 1 << 10;
        /// Its result is its `value` attribute.
        const CONSTANT = 1 << 11;
        const COMMUTATIVE = 1 << 12;
        /// On vectors, it acts on each lane as it does on scalars.
        const ELEMENTWISE = 1 << 13;
        /// Its first result is a view of the memory of its first operand.
        const VIEW = 1 << 14;
        /// Its regions may run many times.
        const LOOP = 1 << 15;
        /// Its region runs on the device, so nothing may be moved across its boundary as if it were
        /// plain code.
        const LAUNCH = 1 << 16;
        /// Its variadic operand fields all have one size, so it needs no `operandSegmentSizes`.
        const EVEN_SEGMENTS = 1 << 17;
        /// Its blocks take no arguments.
        const NO_REGION_ARGUMENTS = 1 << 18;
        /// Custom syntax prints its terminator even where the parser would put it back.
        const SHOWS_TERMINATOR = 1 << 19;
        /// An omp op that holds only a loop, or another such op, and says how it is shared out.
        const LOOP_WRAPPER = 1 << 20;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// Both, in one step.
    Update,
    Free,
}

/// The fields are written in the notation that [`Signature`] describes.
#[derive(Clone, Copy)]
pub struct OpDef {
    pub name: &'static str,
    pub operands: &'static str,
    pub results: &'static str,
    pub attrs: &'static str,
    pub regions: &'static str,
    pub successors: &'static str,
    pub traits: Traits,
    /// What it does to the memory behind each named operand.
    pub accesses: &'static [(AccessKind, &'static str)],
    /// The custom syntax, in MLIR's `assemblyFormat` language.
    pub format: &'static str,
    /// Their operands and attributes follow the op's own.
    pub clauses: &'static [Clause],
    /// The ops that it may sit directly in. Empty means any.
    pub parents: &'static [OpKind],
    /// What must end its blocks. Custom syntax may leave out one that has no operands.
    pub terminator: Option<OpKind>,
    /// The dialect whose prefix the ops directly inside it may leave out.
    pub default_dialect: &'static str,
    /// The `linalg.generic` that a named op stands for.
    pub definition: Option<Definition>,
    pub rule: Option<Rule>,
    /// What a float op computes, for the constant folder and the host.
    pub operation: Option<gangplank_abi::scalar::Operation>,
}

/// Operands, attributes and syntax that several ops share.
#[derive(Clone, Copy)]
pub struct Clause {
    pub operands: &'static str,
    pub attrs: &'static str,
    /// Alternatives of the `oilist` that `clauses` stands for in the op's format.
    pub format: &'static str,
}

pub const fn clause(operands: &'static str, attrs: &'static str, format: &'static str) -> Clause {
    Clause {
        operands,
        attrs,
        format,
    }
}

/// An empty row, to be filled by the methods of [`OpDef`].
pub const fn op() -> OpDef {
    OpDef {
        name: "",
        operands: "",
        results: "",
        attrs: "",
        regions: "",
        successors: "",
        traits: Traits::empty(),
        accesses: &[],
        format: "",
        clauses: &[],
        parents: &[],
        terminator: None,
        default_dialect: "",
        definition: None,
        rule: None,
        operation: None,
    }
}

/// An op that only computes its results.
pub const fn pure() -> OpDef {
    op().is(Traits::PURE)
}

/// A terminator that does nothing but hand over its operands.
pub const fn terminator() -> OpDef {
    pure().is(Traits::TERMINATOR).format("attr-dict")
}

/// A terminator with any number of `operands`.
pub const fn yielding() -> OpDef {
    terminator()
        .operands("operands: any*")
        .format("attr-dict ($operands^ `:` type($operands))?")
}

impl OpDef {
    pub const fn operands(self, operands: &'static str) -> Self {
        Self { operands, ..self }
    }

    pub const fn results(self, results: &'static str) -> Self {
        Self { results, ..self }
    }

    pub const fn attrs(self, attrs: &'static str) -> Self {
        Self { attrs, ..self }
    }

    pub const fn regions(self, regions: &'static str) -> Self {
        Self { regions, ..self }
    }

    pub const fn successors(self, successors: &'static str) -> Self {
        Self { successors, ..self }
    }

    pub const fn is(self, traits: Traits) -> Self {
        Self {
            traits: self.traits.union(traits),
            ..self
        }
    }

    pub const fn accesses(self, accesses: &'static [(AccessKind, &'static str)]) -> Self {
        Self {
            accesses,
            ..self.is(Traits::KNOWN_EFFECTS)
        }
    }

    pub const fn format(self, format: &'static str) -> Self {
        Self { format, ..self }
    }

    pub const fn clauses(self, clauses: &'static [Clause]) -> Self {
        Self { clauses, ..self }
    }

    pub const fn inside(self, parents: &'static [OpKind]) -> Self {
        Self { parents, ..self }
    }

    pub const fn ends_with(self, terminator: OpKind) -> Self {
        Self {
            terminator: Some(terminator),
            ..self
        }
    }

    pub const fn verify(self, rule: Rule) -> Self {
        Self {
            rule: Some(rule),
            ..self
        }
    }

    pub const fn default_dialect(self, default_dialect: &'static str) -> Self {
        Self {
            default_dialect,
            ..self
        }
    }
}

/// Emits a dialect's table, `OPS`, and an [`OpKind`] constant for each row.
macro_rules! ops {
    ($dialect:ident; $($(#[$doc:meta])* $kind:ident $name:literal => $def:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($kind),* }
        $(
            $(#[$doc])*
            pub const $kind: $crate::OpKind =
                $crate::OpKind::new($crate::dialects::Dialect::$dialect, Row::$kind as u32);
        )*
        pub(crate) static OPS: &[$crate::op_def::OpDef] =
            &[$($crate::op_def::OpDef { name: $name, ..$def }),*];
    };
}
pub(crate) use ops;
