//! Our own ops and attributes, for what the stages between upstream's dialects need to say.

mod rules;

use crate::op_def::{OpDef, op, ops};
use crate::{Attr, Loc, Source, Traits, Type};

/// On a `func.func`: the name under which the host calls it through the runtime. Its body becomes a
/// launch plan.
pub const OFFLOAD: &str = "gangplank.offload";
/// On a sequential loop or a copy of host code, or on any op around it: it runs on the host, even
/// if the device could do it.
pub const KEEP_ON_HOST: &str = "gangplank.keep_on_host";
/// On a loop or replicated region: what follows doesn't wait for it.
pub const NOWAIT: &str = "gangplank.nowait";
/// On a loop that replicated blocks share: each block reduces its own iterations, starting from the
/// initial values.
pub const PER_BLOCK: &str = "gangplank.per_block";
/// On an `acc.par_width`: the width is cut down to what the device allows, even where the program
/// can tell.
pub const AT_MOST: &str = "gangplank.at_most";
/// On the module: schedule parameters, as a dictionary for each offload that has any.
pub const TUNING: &str = "gangplank.tuning";
/// On a loop at the top of a compute region: the threads of its blocks, along x and y or in all.
pub const THREADS: &str = "gangplank.threads";
/// On such a loop, an offload or a kernel: it is the version for unusual launches, and not worth
/// more code.
pub const FALLBACK: &str = "gangplank.fallback";
/// On an allocation: the compiler has made it, and seen to it that it fits its memory space and its
/// accesses. On a kernel: it was raised from a shader, and keeps its own accesses in bounds.
pub const COMPILER_MADE: &str = "gangplank.compiler_made";
/// On the offload of a shader: the name of each argument after the grid.
pub const NAMES: &str = "gangplank.names";
/// On a kernel: its blocks pass data to each other by plain stores and fences.
pub const COHERENT: &str = "gangplank.coherent";
/// On a store, for `run --check`: its variable's name, and the clause that the source lacks for it.
pub const MISSING_CLAUSE: &str = "gangplank.missing_clause";
/// On a kernel or an offload: the expression under which this variant of it is right.
pub const GUARD: &str = "gangplank.guard";
/// On a `gpu.lane_id`: the kernel counts on subgroups of at least 32.
pub const WIDE_SUBGROUP: &str = "gangplank.wide_subgroup";
/// On a kernel: the size of its `gpu.dynamic_shared_memory`.
pub const DYNAMIC_SHARED_BYTES: &str = "gangplank.dynamic_shared_bytes";
/// On the original of a nest that has faster versions, and on its launch: a number for it.
pub const ORIGINAL: &str = "gangplank.original";
/// On such a version, its launch and its kernel: the number of the [`ORIGINAL`] that runs in its
/// place if no variant of the kernel suits a launch.
pub const OTHERWISE: &str = "gangplank.otherwise";
/// On a kernel or an offload: the one of which it is a faster variant.
pub const VARIANT_OF: &str = "gangplank.variant_of";
/// On an offload or a kernel: the subscripts that the runtime checks before it launches anything.
pub const CHECKS: &str = "gangplank.checks";
/// On an offload: the bytes and operations of each of its nests, for profiles.
pub const WORK: &str = "gangplank.work";
/// On a kernel, or an offload for its kernels: the accesses are yet to be checked. Its value says
/// whether an argument may be only a section of its array.
pub const CHECK_BOUNDS: &str = "gangplank.check_bounds";
/// On an access in such a kernel: it is in bounds at every launch that passes its [`CHECKS`].
pub const SETTLED: &str = "gangplank.settled";
/// On the module: such arguments may occur, although it has no data ops.
pub const SECTIONS: &str = "gangplank.sections";
/// On an access from Fortran: the `name` of its array, and for each dimension its number in the
/// source (`dimensions`) and the subscript of its first element (`origins`).
pub const ARRAY: &str = "gangplank.array";
/// On a `func.func` that runs before any other.
pub const CONSTRUCTOR: &str = "gangplank.constructor";
/// On a `func.func` that runs when the program ends.
pub const DESTRUCTOR: &str = "gangplank.destructor";
/// On the `memref.atomic_rmw` that takes a lock, and on the one that gives it back. Other atomics
/// order nothing.
pub const ACQUIRES: &str = "gangplank.acquires";
pub const RELEASES: &str = "gangplank.releases";
/// On a vector access: its kernel is launched only if `gangplank.is_aligned` holds of its memref.
/// The value is the rank of that.
pub const ALIGNED_ROWS: &str = "gangplank.aligned_rows";
/// On a vector access to flat memory: if its address is a shift, then no bit is lost by that.
pub const SHIFTED: &str = "gangplank.shifted";
/// On a `memref.store`: no other thread stores to the 16 aligned bytes around its element.
pub const OWNS_VECTOR: &str = "gangplank.owns_vector";

/// What a subscript belongs to, given the [`ARRAY`] of its access. Its place is data, since one op
/// reports many.
pub fn subscript_subject(array: Option<&Attr>, dimension: usize, loc: Loc) -> Attr {
    let numbers = array.and_then(|array| array.field("dimensions")?.as_dense_array());
    let dimension = numbers
        .and_then(|numbers| numbers.get(dimension).copied())
        .unwrap_or(dimension as i64);
    let name = array
        .and_then(|array| array.field("name"))
        .map(|name| ("name", name.clone()));
    let place = [
        ("at", Attr::int(loc.0.into(), Type::I64)),
        ("dimension", Attr::int(dimension, Type::I64)),
    ];
    Attr::Dictionary(place.into_iter().chain(name).collect())
}

/// The fault of a subscript that is out of bounds, from its [`subscript_subject`].
pub fn subscript_fault(subject: &Attr, source: &Source) -> Option<gangplank_abi::Fault> {
    let loc = Loc(subject.field("at")?.as_int()? as u32);
    // The IR has no names for values, but the access reads `%name[...]` in the text.
    let written = || {
        let (before, _) = source
            .text()
            .get(loc.0 as usize..)?
            .lines()
            .next()?
            .split_once('[')?;
        Some(before[before.rfind('%')?..].trim_end()).filter(|name| !name.contains([' ', ')']))
    };
    let name = subject
        .field("name")
        .and_then(Attr::as_str)
        .or_else(written);
    let array = name.map_or_else(|| "a memref".to_owned(), |name| format!("`{name}`"));
    let message = format!(
        "an access to {array} is out of bounds in dimension {}",
        subject.field("dimension")?.as_int()?
    );
    Some(gangplank_abi::Fault {
        message,
        location: source.describe(loc),
        subscript: None,
    })
}

const fn data_directive() -> OpDef {
    op().operands("items: any*")
        .format("$items attr-dict `:` type($items)")
        .verify(rules::takes_clauses)
}

ops! { Gangplank;
    /// Runs its body once per unit of `dims`. The body's arguments are the unit's id along each
    /// dimension, then the width of each. Loops inside it over those dimensions are shared among
    /// the units. Over `thread_x` alone, it may be limited to the first few threads, and then no
    /// others are its units.
    REPLICATE "gangplank.replicate" => op()
        .operands("limit: index?")
        .attrs("dims: par_dims")
        .regions("body: blocks")
        .is(Traits::KNOWN_EFFECTS)
        .is(Traits::LOOP)
        .format("$dims (`limit` $limit^)? $body attr-dict")
        .verify(rules::replicate);
    /// Combines `values` over each group of threads that differ only along `dims`, and gives all of
    /// them the outcome. Every thread of the block must reach it. The body takes two tuples of
    /// values and yields one.
    ALL_REDUCE "gangplank.all_reduce" => op()
        .operands("values: any*")
        .results("results: any*")
        .attrs("dims: par_dims")
        .regions("body: blocks")
        .is(Traits::CONVERGENT)
        .format("$dims $values `:` functional-type($values, $results) $body attr-dict")
        .verify(rules::all_reduce);
    /// Tensors of these `sizes`, whose elements at each position are what the body yields for it.
    /// `origin` names the op of the source that it stands for.
    GENERATE "gangplank.generate" => op()
        .operands("sizes: index*")
        .results("results: tensor*")
        .attrs("origin: string")
        .regions("body: block")
        .is(Traits::PARTIAL)
        .format("$origin ` ` `[` $sizes `]` $body attr-dict `:` type($results)")
        .verify(rules::generate);
    /// The elements of `source` in row-major order, as a tensor of other `sizes`.
    RESHAPE "gangplank.reshape" => op()
        .operands("source: any-tensor, sizes: index*")
        .results("result: tensor")
        .is(Traits::PARTIAL)
        .format("$source `[` $sizes `]` attr-dict `:` type($source) `to` type($result)")
        .verify(rules::reshape);
    YIELD "gangplank.yield" => op()
        .operands("values: any*")
        .is(Traits::PURE)
        .is(Traits::TERMINATOR)
        .format("attr-dict ($values^ `:` type($values))?");
    /// Whether every row of an offload's argument is contiguous and starts at a multiple of 16
    /// bytes.
    IS_ALIGNED "gangplank.is_aligned" => op()
        .operands("memref: memref")
        .results("result: i1")
        .is(Traits::PURE)
        .format("$memref attr-dict `:` type($memref)");
    /// Whether two memrefs may have an element in common. The host works it out, so in an offload
    /// they must be arguments.
    OVERLAP "gangplank.overlap" => op()
        .operands("lhs: memref, rhs: memref")
        .results("result: i1")
        .is(Traits::PURE)
        .format("$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs)");
    /// For host code: whether the device's driver ends a thread's loops early.
    HAS_LOOP_CAP "gangplank.has_loop_cap" => op()
        .results("result: i1")
        .is(Traits::PURE)
        .format("attr-dict");
    /// If `condition` holds, the offload will write every element of this argument before it reads
    /// any.
    DISCARD "gangplank.discard" => op()
        .operands("memref: memref, condition: i1")
        .accesses(&[(crate::op_def::AccessKind::Write, "memref")])
        .format("$memref `if` $condition attr-dict `:` type($memref)");
    /// Gives `index` if it is from `first` to just before `end`. If not, the launch fails, and this
    /// gives `first`. `origin` is what the message adds to them.
    IN_BOUNDS "gangplank.in_bounds" => op()
        .operands("index: index, first: index, end: index, origin: index")
        .results("result: index")
        .attrs("subject: any")
        .is(Traits::PARTIAL)
        .format("$index `in` $first `to` $end `origin` $origin attr-dict");
    /// Unless `number` is 0, fails the launch with that one of `faults`, counted from 1, for this
    /// subscript.
    REPORT_SUBSCRIPT "gangplank.report_subscript" => op()
        .operands("number: i32, index: i32")
        .attrs("faults: any")
        .format("$number `,` $index attr-dict");
    /// The whole binding that holds the kernel's buffer argument number `argument`, as a
    /// `memref<?xT>`. `T` need not be the argument's element type, but a kernel sees each argument
    /// as one type.
    BINDING "gangplank.binding" => op()
        .results("result: memref")
        .attrs("argument: i32")
        .is(Traits::PURE)
        .format("$argument attr-dict `:` type($result)")
        .verify(rules::binding);
    /// Appends an [`abi::Print`](gangplank_abi::Print) record. `words` tell the thread, then hold
    /// arguments of `types`.
    PRINT "gangplank.print" => op()
        .operands("words: i32*")
        .attrs("format: string, types: [type]")
        .format("$format $types `(` $words `)` attr-dict");
    /// The dispatch's locks, as a `memref<256xi32>` that starts as zeros and must be left so. Only
    /// for atomics.
    LOCKS "gangplank.locks" => op()
        .results("result: memref")
        .is(Traits::PURE)
        .format("attr-dict `:` type($result)");
    /// The bits of an `f64`, on a target that has no `i64` to cast it to.
    TO_WORDS "gangplank.to_words" => op()
        .operands("value: f64")
        .results("low: i32, high: i32")
        .is(Traits::PURE)
        .format("$value attr-dict");
    FROM_WORDS "gangplank.from_words" => op()
        .operands("low: i32, high: i32")
        .results("value: f64")
        .is(Traits::PURE)
        .format("$low `,` $high attr-dict");
    /// For the device library: `coefficients`, a dense array of the type of `x` with the constant
    /// term first, at `x`. It is about as accurate as Horner's rule while `|x|` is below 1 and
    /// every partial sum of that is below 2.
    POLYNOMIAL "gangplank.polynomial" => op()
        .operands("x: float")
        .results("result: same(x)")
        .attrs("coefficients: any")
        .is(Traits::PURE)
        .format("$x attr-dict `:` type($x)")
        .verify(rules::polynomial);
    /// A value that the runtime works out for each dispatch: the low bits of `value`, or with
    /// `high` bits 32 to 63.
    PARAMETER "gangplank.parameter" => op()
        .results("result: int|index|float")
        .attrs("value: expr, high: unit?")
        .is(Traits::PURE)
        .format("$value (`high` $high^)? attr-dict `:` type($result)");
    /// Whether the driver's own division and square root are correctly rounded. The runtime says so
    /// when it makes the pipeline, so the driver keeps only one side of a branch on it.
    EXACT_DIVISION "gangplank.exact_division" => op()
        .results("result: i1")
        .is(Traits::PURE)
        .format("attr-dict");
    /// Stores `desired` if the integer element is `expected`, and gives what it found. On Metal it
    /// may find `expected` and still store nothing; only a direct comparison of the two is sure to
    /// say so.
    COMPARE_EXCHANGE "gangplank.compare_exchange" => op()
        .operands("expected: element(memref), desired: element(memref), memref: memref, \
                   indices: index*")
        .results("found: element(memref)")
        .accesses(&[(crate::op_def::AccessKind::Update, "memref")])
        .format("$expected `,` $desired `,` $memref `[` $indices `]` attr-dict `:` type($memref)")
        .verify(rules::compare_exchange);
    /// Names a host variable, or a section of it, and what a data op is to do with it. `bounds`
    /// holds the first index, the extent and the step for each of the variable's last dimensions.
    DATA_CLAUSE "gangplank.data_clause" => op()
        .operands("variable: any, bounds: index*")
        .results("clause: same(variable)")
        .attrs("actions: DataActions, name: string?")
        .is(Traits::PURE.union(Traits::VIEW))
        .format("$actions $variable (`[` $bounds^ `]`)? attr-dict `:` type($variable)")
        .verify(rules::data_clause);
    /// Maps what is absent from the device, and takes a reference to each mapping that the clauses
    /// name.
    DATA_ENTER "gangplank.data_enter" => data_directive();
    /// Gives up those references, and ends the mappings that have none left.
    DATA_EXIT "gangplank.data_exit" => data_directive();
    /// Copies between the host and the mappings.
    DATA_UPDATE "gangplank.data_update" => data_directive();
    /// The clause's variable in the device's copy of its section, with the indices that it has on
    /// the host. If the section is absent, it is the host's variable.
    DEVICE_VIEW "gangplank.device_view" => op()
        .operands("clause: any")
        .results("view: same(clause)")
        .is(Traits::VIEW)
        .format("$clause attr-dict `:` type($clause)")
        .verify(rules::takes_clauses);
}
