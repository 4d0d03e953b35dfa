//! Targets as attributes and as text: a `#spirv.target_env`, and a `#dlti.target_device_spec` for
//! what that can't say.

mod device_spec;
mod flag;

use gangplank_abi::{MatrixShape, ResourceLimits, ScalarType, Target, TargetEnv};
use spirv::Scope;

pub use self::flag::parse;
use crate::attr::{RecordDef, TargetEnvAttr, Vce};
use crate::layout::{self, TableKind};
use crate::{Attr, Diagnostic, Ir, Op, Result, Type};

/// The name under which a module holds its [`Attr::TargetEnv`].
pub const TARGET_ENV: &str = "spirv.target_env";

pub static RESOURCE_LIMITS: RecordDef = RecordDef::new(
    "spirv.resource_limits",
    "max_compute_shared_memory_size: i32 = 16384, max_compute_workgroup_invocations: i32 = 128, \
     max_compute_workgroup_size: [any]?, subgroup_size: i32 = 32, min_subgroup_size: i32?, \
     max_subgroup_size: i32?, cooperative_matrix_properties_khr: [any]?, \
     cooperative_matrix_properties_nv: [any]?",
);

pub static MATRIX_PROPERTIES: RecordDef = RecordDef::new(
    "spirv.coop_matrix_props_khr",
    "m_size: i32, n_size: i32, k_size: i32, a_type: type, b_type: type, c_type: type, \
     result_type: type, acc_sat: bool, scope: Scope",
);

const MATRIX_LIMIT: &str = "cooperative_matrix_properties_khr";

/// On a kernel, under the same name.
pub static ENTRY_POINT_ABI: RecordDef = RecordDef::new(
    "spirv.entry_point_abi",
    "workgroup_size: i32s?, subgroup_size: i32?, target_width: i32?",
);

impl TargetEnvAttr {
    /// Fails if a limit makes no sense.
    pub fn to_env(&self) -> Result<TargetEnv, String> {
        let positive = |key: &str, value: Option<i64>| {
            value
                .and_then(|value| u32::try_from(value).ok())
                .filter(|&value| value > 0)
                .ok_or(format!("the resource limit '{key}' must be positive"))
        };
        let limit = |key| {
            self.limits
                .field(key)
                .map(|value| positive(key, value.as_int()))
                .transpose()
        };
        let default = ResourceLimits::default();
        let key = "max_compute_workgroup_size";
        let max_compute_workgroup_size = match self.limits.field(key).and_then(Attr::as_array) {
            Some([x, y, z]) => [
                positive(key, x.as_int())?,
                positive(key, y.as_int())?,
                positive(key, z.as_int())?,
            ],
            Some(_) => return Err(format!("the resource limit '{key}' must have three sizes")),
            None => default.max_compute_workgroup_size,
        };
        let matrices = self.limits.field(MATRIX_LIMIT).and_then(Attr::as_array);
        let limits = ResourceLimits {
            cooperative_matrices: matrices
                .into_iter()
                .flatten()
                .filter_map(matrix_shape)
                .collect(),
            max_compute_shared_memory_size: limit("max_compute_shared_memory_size")?
                .unwrap_or(default.max_compute_shared_memory_size),
            max_compute_workgroup_invocations: limit("max_compute_workgroup_invocations")?
                .unwrap_or(default.max_compute_workgroup_invocations),
            max_compute_workgroup_size,
            subgroup_size: limit("subgroup_size")?.unwrap_or(default.subgroup_size),
            min_subgroup_size: limit("min_subgroup_size")?,
            max_subgroup_size: limit("max_subgroup_size")?,
        };
        let Vce {
            version,
            capabilities,
            extensions,
        } = Vce::clone(&self.vce);
        Ok(TargetEnv {
            version,
            capabilities,
            extensions,
            limits,
        })
    }
}

impl From<&TargetEnv> for Attr {
    fn from(env: &TargetEnv) -> Self {
        let limits = &env.limits;
        let numbers = [
            (
                "max_compute_shared_memory_size",
                Some(limits.max_compute_shared_memory_size),
            ),
            (
                "max_compute_workgroup_invocations",
                Some(limits.max_compute_workgroup_invocations),
            ),
            ("subgroup_size", Some(limits.subgroup_size)),
            ("min_subgroup_size", limits.min_subgroup_size),
            ("max_subgroup_size", limits.max_subgroup_size),
        ];
        // MLIR's limits are signed.
        let number = |limit: u32| Self::int(limit.min(i32::MAX as u32).into(), Type::I32);
        let sizes = limits
            .max_compute_workgroup_size
            .map(|size| Self::int(size.into(), Type::I64));
        let fields = (numbers
            .into_iter()
            .filter_map(|(key, value)| Some((key, number(value?)))))
        .chain([("max_compute_workgroup_size", Self::Array(sizes.into()))]);
        let matrices = &limits.cooperative_matrices;
        let listed = Self::Array(matrices.iter().map(matrix_properties).collect());
        let fields = fields.chain((!matrices.is_empty()).then_some((MATRIX_LIMIT, listed)));
        let vce = Vce {
            version: env.version,
            capabilities: env.capabilities.clone(),
            extensions: env.extensions.clone(),
        };
        let limits = Self::Record(&RESOURCE_LIMITS, fields.collect());
        let (client_api, vendor, device_type, device_id) = Default::default();
        Self::TargetEnv(
            TargetEnvAttr {
                vce: vce.into(),
                client_api,
                vendor,
                device_type,
                device_id,
                limits,
            }
            .into(),
        )
    }
}

/// `None` for a product that kernels never use: one that is not of floats, or not by a subgroup.
fn matrix_shape(properties: &Attr) -> Option<MatrixShape> {
    let size = |key| {
        let size = u32::try_from(properties.field(key)?.as_int()?).ok();
        size.filter(|size| (1..=256).contains(size))
    };
    let element = |key, twin| {
        let ty = properties.field(key)?.as_type()?;
        if properties.field(twin)?.as_type()? != ty || ![Type::F16, Type::F32].contains(&ty) {
            return None;
        }
        ty.to_scalar(64)
    };
    if *properties.field("scope")? != Scope::Subgroup.into() {
        return None;
    }
    Some(MatrixShape {
        m: size("m_size")?,
        n: size("n_size")?,
        k: size("k_size")?,
        factor: element("a_type", "b_type")?,
        sum: element("c_type", "result_type")?,
    })
}

fn matrix_properties(shape: &MatrixShape) -> Attr {
    let size = |size: u32| Attr::int(size.into(), Type::I32);
    let element = |scalar| match scalar {
        ScalarType::F16 => Attr::Type(Type::F16),
        _ => Attr::Type(Type::F32),
    };
    let fields = [
        ("m_size", size(shape.m)),
        ("n_size", size(shape.n)),
        ("k_size", size(shape.k)),
        ("a_type", element(shape.factor)),
        ("b_type", element(shape.factor)),
        ("c_type", element(shape.sum)),
        ("result_type", element(shape.sum)),
        ("acc_sat", Attr::bool(false)),
        ("scope", Scope::Subgroup.into()),
    ];
    Attr::Record(&MATRIX_PROPERTIES, fields.into())
}

/// The `spirv.target_env` of `op`, or the one among the `targets` of a `gpu.module`.
fn env_on(ir: &Ir, op: Op) -> Option<&TargetEnvAttr> {
    let mut candidates = ir.attr(op, TARGET_ENV).into_iter().chain(
        ir.attr(op, "targets")
            .and_then(Attr::as_array)
            .unwrap_or_default(),
    );
    candidates.find_map(|attr| {
        if let Attr::TargetEnv(env) = attr {
            Some(&**env)
        } else {
            None
        }
    })
}

/// The target that the input declares for `op`, if it declares any: the nearest `spirv.target_env`
/// and the keys of the DLTI device "GPU". What they leave out is taken from `base`.
pub fn declared(ir: &Ir, op: Op, base: &Target) -> Result<Option<Target>> {
    let mut target = None;
    if let Some((holder, env)) = ir
        .self_and_ancestors(op)
        .find_map(|holder| Some((holder, env_on(ir, holder)?)))
    {
        let env = env
            .to_env()
            .map_err(|problem| Diagnostic::new(ir.loc(holder), problem))?;
        target = Some(Target {
            env,
            device: base.device.clone(),
        });
    }
    let is_device_table = |attr: &Attr| {
        attr.as_dlti()
            .is_some_and(|table| table.kind != TableKind::DataLayout)
    };
    if !ir
        .self_and_ancestors(op)
        .any(|holder| ir.attrs(holder).iter().any(|attr| is_device_table(&attr.1)))
    {
        return Ok(target);
    }
    for key in device_spec::KEYS {
        let path = [Attr::string("GPU"), Attr::string(key)];
        if let Some((holder, value)) =
            layout::query(ir, op, &path).or_else(|| layout::query(ir, op, &path[1..]))
        {
            let device = &mut target.get_or_insert_with(|| base.clone()).device;
            device_spec::set(device, key, value)
                .map_err(|problem| Diagnostic::new(ir.loc(holder), problem))?;
        }
    }
    Ok(target)
}

/// One line that [`parse`] reads back.
pub fn to_text(target: &Target) -> String {
    format!(
        "{} {}",
        Attr::from(&target.env),
        device_spec::to_table(&target.device)
    )
}
