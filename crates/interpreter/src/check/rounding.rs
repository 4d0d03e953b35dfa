//! How far a device may be from the reference: the ops whose results are open, and runs that move
//! those results.

use gangplank_frontend::dialects::{
    Dialect, acc, affine, arith, complex, gangplank, gpu, math, memref, scf, vector,
};
use gangplank_frontend::enums::{AtomicRmwKind, FastMath};
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Attr, Ir, Op, Type, TypeKind};

/// What the user has let change a device's results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leeway {
    pub fast_math: bool,
    pub demote_f64: bool,
}

/// How far the float results of an op may be off, as `docs/reference/numerics.md` gives it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Slack {
    pub ulps: f64,
    pub absolute: f64,
    /// Whether it has roundings inside it, whose errors may cancel to more than its result. Then
    /// its operands move too.
    pub is_compound: bool,
}

impl Slack {
    /// The slack of a correctly rounded op, which may round the other way if its operands are off.
    pub const ROUNDED: Self = Self::ulps(1.0);

    const fn ulps(ulps: f64) -> Self {
        Self {
            ulps,
            absolute: 0.0,
            is_compound: false,
        }
    }

    pub fn of(ir: &Ir, op: Op, leeway: Leeway) -> Self {
        let Some(float) = ir.results(op).find_map(|result| float_of(ir.ty(result))) else {
            return Self::default();
        };
        let flags = if leeway.fast_math {
            FastMath::FAST
        } else {
            ir.get(op, "fastmath").unwrap_or(FastMath::empty())
        };
        let is_drivers = flags.contains(FastMath::AFN) && float != FloatKind::F64;
        let compound = |ulps| Self {
            is_compound: true,
            ..Self::ulps(ulps)
        };
        match ir.kind(op) {
            // Vulkan's bounds.
            math::SIN | math::COS | math::SINCOS if is_drivers => Self {
                absolute: 2f64.powi(-11),
                ..Self::ROUNDED
            },
            math::LOG | math::LOG2 if is_drivers => Self {
                absolute: 2f64.powi(-21),
                ..Self::ulps(4.0)
            },
            math::EXP | math::EXP2 if is_drivers => compound(4.0),
            math::FMA if flags.contains(FastMath::CONTRACT) => compound(1.0),
            vector::FMA | vector::CONTRACT | vector::OUTERPRODUCT => compound(1.0),
            vector::REDUCTION | vector::MULTI_REDUCTION | vector::SCAN | math::FPOWI => {
                compound(1.0)
            }
            arith::DIVF => Self::ulps(3.0),
            arith::ADDF | arith::SUBF | arith::MULF | arith::TRUNCF | math::FMA => Self::ROUNDED,
            math::ABSF | math::COPYSIGN | math::CLAMPF => Self::default(),
            math::CEIL | math::FLOOR | math::ROUND | math::ROUNDEVEN | math::TRUNC => {
                Self::default()
            }
            complex::CONSTANT | complex::CREATE | complex::RE | complex::IM => Self::default(),
            complex::NEG | complex::CONJ | complex::BITCAST => Self::default(),
            complex::ADD | complex::SUB => Self::ROUNDED,
            kind if kind.dialect() == Dialect::Math => Self::ulps(4.5),
            kind if kind.dialect() == Dialect::Complex => compound(8.0),
            _ => Self::default(),
        }
    }
}

/// The type of the floats in a scalar, vector or complex number.
pub fn float_of(ty: Type) -> Option<FloatKind> {
    match ty.kind() {
        TypeKind::Complex(part) => part.as_float(),
        TypeKind::Vector(vector) => vector.element.as_float(),
        _ => ty.as_float(),
    }
}

/// Whether a device may round the results of `op` otherwise than the reference does, or combine
/// them in another order.
pub fn is_inexact(ir: &Ir, op: Op, leeway: Leeway) -> bool {
    let mut floats = ir
        .operands(op)
        .iter()
        .copied()
        .chain(ir.results(op))
        .filter_map(|value| float_of(ir.ty(value)));
    let has_flags = || {
        ir.get::<FastMath>(op, "fastmath")
            .is_some_and(|flags| !flags.is_empty())
    };
    let combines = matches!(
        ir.kind(op),
        scf::REDUCE
            | affine::PARALLEL
            | memref::ATOMIC_RMW
            | memref::GENERIC_ATOMIC_RMW
            | gpu::ALL_REDUCE
            | gpu::SUBGROUP_REDUCE
            | gangplank::ALL_REDUCE
    );
    let is_bounded = || ![Slack::default(), Slack::ROUNDED].contains(&Slack::of(ir, op, leeway));
    // How many units there are decides how their sums are grouped.
    ir.kind(op) == gangplank::REPLICATE
        || floats.any(|float| {
            combines
                || leeway.fast_math
                || leeway.demote_f64 && float == FloatKind::F64
                || has_flags()
                || is_bounded()
        })
}

/// What `op` makes a launch depend on, if that is something that no two devices need agree about.
pub fn open_choice(ir: &Ir, op: Op) -> Option<&'static str> {
    match ir.kind(op) {
        memref::ATOMIC_RMW
            if !ir.is_used(ir.result(op)) && ir.get(op, "kind") != Some(AtomicRmwKind::Assign) =>
        {
            None
        }
        memref::ATOMIC_RMW | memref::GENERIC_ATOMIC_RMW => Some("the order of atomics"),
        gpu::SUBGROUP_REDUCE | gpu::SHUFFLE | gpu::ROTATE | gpu::SUBGROUP_BROADCAST => {
            Some("the size of subgroups")
        }
        gpu::LANE_ID | gpu::SUBGROUP_ID | gpu::SUBGROUP_SIZE | gpu::NUM_SUBGROUPS => {
            Some("the size of subgroups")
        }
        gangplank::REPLICATE => {
            let Some(Attr::ParDims(dims)) = ir.attr(op, "dims") else {
                return None;
            };
            let region = ir
                .ancestors(op)
                .find(|&outer| ir.kind(outer) == acc::COMPUTE_REGION)?;
            let widths = || {
                ir.operand_group(region, "launchArgs")
                    .iter()
                    .filter_map(|&it| ir.defined_by(it, acc::PAR_WIDTH))
            };
            let is_fixed = |&dim| {
                widths().any(|width| ir.get(width, "par_dim") == Some(dim) && !is_open(ir, width))
            };
            (!dims.iter().all(is_fixed)).then_some(OPEN_WIDTH)
        }
        acc::COMPUTE_REGION => {
            let widths = ir
                .operand_group(op, "launchArgs")
                .iter()
                .zip(ir.arguments(ir.body(op)));
            let mut read = widths.filter(|(_, argument)| ir.is_used(**argument));
            read.any(|(&width, _)| {
                ir.defined_by(width, acc::PAR_WIDTH)
                    .is_some_and(|it| is_open(ir, it))
            })
            .then_some(OPEN_WIDTH)
        }
        _ => None,
    }
}

const OPEN_WIDTH: &str = "the number of blocks or threads, which the device decides";

fn is_open(ir: &Ir, width: Op) -> bool {
    ir.operands(width).is_empty() || ir.attr(width, gangplank::AT_MOST).is_some()
}

/// Moves the float results of one run. The default moves none.
#[derive(Clone, Copy, Default)]
pub struct Jitter {
    /// From 1.
    run: u32,
    /// Whether all results move, rather than only subnormals.
    rounds: bool,
    random: u64,
}

impl Jitter {
    /// Errors that add up show in the first four runs, and errors that cancel in about half of the
    /// others.
    pub const RUNS: u32 = 32;

    pub fn new(run: u32, rounds: bool) -> Self {
        Self {
            run,
            rounds,
            random: run.into(),
        }
    }

    /// A `float` as a device might have it after computing in `precision`.
    pub fn apply(
        &mut self,
        bits: u64,
        float: FloatKind,
        precision: FloatKind,
        slack: Slack,
    ) -> u64 {
        let mut value = float.decode(bits);
        if self.run == 0 || !value.is_finite() {
            return bits;
        }
        let (epsilon, least_normal) = limits(precision);
        if self.run % 2 == 1 && value.abs() < least_normal {
            value = 0f64.copysign(value);
        } else if self.rounds && slack != Slack::default() {
            let reach = (value.abs().max(least_normal) * epsilon * slack.ulps).max(slack.absolute);
            value += reach * self.direction(value);
        }
        float.encode(precision.decode(precision.encode(value)))
    }

    fn direction(&mut self, value: f64) -> f64 {
        match self.run {
            1 => 1.0,
            2 => -1.0,
            3 => value.signum(),
            4 => -value.signum(),
            _ => {
                // Knuth's generator, whose top bit is the best.
                self.random = self
                    .random
                    .wrapping_mul(6364136223846793005)
                    .wrapping_add(1442695040888963407);
                if self.random >> 63 == 0 { 1.0 } else { -1.0 }
            }
        }
    }
}

/// The distance from 1 to the next float, and the least normal one.
pub fn limits(float: FloatKind) -> (f64, f64) {
    match float {
        FloatKind::F16 => (2f64.powi(-10), 2f64.powi(-14)),
        FloatKind::BF16 => (2f64.powi(-7), f32::MIN_POSITIVE.into()),
        FloatKind::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        FloatKind::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
    }
}
