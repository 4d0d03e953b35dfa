//! One small kernel for each feature that some target lacks. `docs/reference/targets.md` is made
//! from them.

pub const ELEMENTS: usize = 1 << 16;
/// What `cargo bench -- emulation` measured: feature, target and cost, separated by tabs.
pub const COSTS_FILE: &str = "benches/emulation_costs.tsv";

pub struct Feature {
    pub name: &'static str,
    /// What a module declares when the hardware does the work, if it ever can.
    pub capability: Option<&'static str>,
    pub element: &'static str,
    /// Computes `%r` from `%x`, both of type `T`.
    body: &'static str,
}

const INTEGERS: &str = "%r = scf.for %k = %c0 to %c32 step %c1 iter_args(%v = %x) -> T {
    %p = arith.muli %v, %x : T
    %s = arith.addi %p, %x : T
    scf.yield %s : T
}";
const FLOATS: &str = "%r = scf.for %k = %c0 to %c32 step %c1 iter_args(%v = %x) -> T {
    %p = arith.mulf %v, %x : T
    %s = arith.addf %p, %x : T
    scf.yield %s : T
}";
const EXPONENTIAL: &str = "%r = math.exp %x : T";
const ATOMIC_INTEGER: &str = "%r = memref.atomic_rmw addi %x, %sums[%tx] : (T, memref<?xT>) -> T";
const ATOMIC_FLOAT: &str = "%r = memref.atomic_rmw addf %x, %sums[%tx] : (T, memref<?xT>) -> T";
const REDUCE: &str = "%r = gpu.subgroup_reduce add %x : (T) -> T";
const SHUFFLE: &str = "%one = arith.constant 1 : i32
%four = arith.constant 4 : i32
%r, %valid = gpu.shuffle xor %x, %one, %four : T";

const fn feature(
    name: &'static str,
    capability: Option<&'static str>,
    element: &'static str,
    body: &'static str,
) -> Feature {
    Feature {
        name,
        capability,
        element,
        body,
    }
}

pub const FEATURES: &[Feature] = &[
    feature("`i8`", Some("Int8"), "i8", INTEGERS),
    feature("`i16`", Some("Int16"), "i16", INTEGERS),
    feature("`i64`", Some("Int64"), "i64", INTEGERS),
    feature("`f16`", Some("Float16"), "f16", FLOATS),
    feature("`bf16`", None, "bf16", FLOATS),
    feature("`f64`", Some("Float64"), "f64", FLOATS),
    feature("`f64` math (`exp`)", None, "f64", EXPONENTIAL),
    feature(
        "`i64` atomic add",
        Some("Int64Atomics"),
        "i64",
        ATOMIC_INTEGER,
    ),
    feature(
        "`f32` atomic add",
        Some("AtomicFloat32AddEXT"),
        "f32",
        ATOMIC_FLOAT,
    ),
    feature(
        "`f64` atomic add",
        Some("AtomicFloat64AddEXT"),
        "f64",
        ATOMIC_FLOAT,
    ),
    feature(
        "Subgroup reduction",
        Some("GroupNonUniformArithmetic"),
        "f32",
        REDUCE,
    ),
    feature("Shuffle", Some("GroupNonUniformShuffle"), "f32", SHUFFLE),
];

impl Feature {
    /// A function `probe` that takes three arrays of `element`: the input, the output and one for
    /// atomics.
    pub fn program(&self, element: &str) -> String {
        let body = self.body;
        let blocks = ELEMENTS / 64;
        let text = format!(
            "func.func @probe(%in: memref<?xT>, %out: memref<?xT>, %sums: memref<?xT>) {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               %c32 = arith.constant 32 : index
               %c64 = arith.constant 64 : index
               %blocks = arith.constant {blocks} : index
               gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
                          threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {{
                 %i = gpu.global_id x
                 %x = memref.load %in[%i] : memref<?xT>
                 {body}
                 memref.store %r, %out[%i] : memref<?xT>
                 gpu.terminator
               }}
               return
             }}"
        );
        text.replace('T', element)
    }
}
