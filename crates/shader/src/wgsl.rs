//! From WGSL to SPIR-V, with naga.

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::{Diagnostic, Loc, Result};
use naga::back::pipeline_constants::process_overrides;
use naga::back::spv;
use naga::compact::{KeepUnused, compact};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{
    AddressSpace, Expression, Function, Module, ScalarKind, ShaderStage, Span, StorageAccess,
    TypeInner,
};

use crate::interface::{Constant, Number, NumberKind};
use crate::refusal;

/// The one subgroup function of WGSL that naga lacks. It goes last, where it moves no line.
const ELECT: &str = "\nfn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }";

pub struct Wgsl {
    /// It is valid.
    module: Module,
    /// As naga read it.
    text: String,
}

impl Wgsl {
    pub fn read(text: &str) -> Result<Self> {
        let mut text = text.to_owned();
        if text.contains("subgroupElect") && !text.contains("fn subgroupElect") {
            text += ELECT;
        }
        let mut module = parse(&mut text)?;
        validate(&module)?;
        store_uniforms_plainly(&mut module);
        Ok(Self { module, text })
    }

    pub fn entry_points(&self) -> Vec<String> {
        let all = self.module.entry_points.iter();
        all.filter(|it| it.stage == ShaderStage::Compute)
            .map(|it| it.name.clone())
            .collect()
    }

    /// The module with only this entry point. Where there are others, what it doesn't use may be
    /// theirs, and is dropped.
    fn only(&self, entry: &str) -> Result<Module> {
        let mut module = self.module.clone();
        if module.entry_points.len() > 1 {
            module.entry_points.retain(|it| it.name == entry);
            guarded(|| compact(&mut module, KeepUnused::No))?;
        }
        Ok(module)
    }

    pub fn constants(&self, entry: &str) -> Result<Vec<Constant>> {
        let module = self.only(entry)?;
        let constant = |(_, it): (_, &naga::Override)| {
            let scalar = module.types[it.ty].inner.scalar()?;
            let kind = match scalar.kind {
                ScalarKind::Bool => NumberKind::Bool,
                ScalarKind::Sint | ScalarKind::AbstractInt => NumberKind::Signed,
                ScalarKind::Uint => NumberKind::Unsigned,
                ScalarKind::Float | ScalarKind::AbstractFloat => NumberKind::Float,
            };
            Some(Constant {
                name: it.name.clone()?,
                id: it.id.map(u32::from),
                number: Number::new(kind, scalar.width),
                has_default: it.init.is_some(),
            })
        };
        Ok(module.overrides.iter().filter_map(constant).collect())
    }

    /// A binary with the variables of `entry` and none of its code, for which no override needs a
    /// value.
    pub fn declarations(&self, entry: &str) -> Result<Vec<u32>> {
        let mut module = self.only(entry)?;
        for entry_point in &mut module.entry_points {
            entry_point.function = Function::default();
            entry_point.workgroup_size = [1; 3];
            entry_point.workgroup_size_overrides = None;
        }
        keep_variables(&mut module);
        guarded(|| compact(&mut module, KeepUnused::No))?;
        write(&module, &validate(&module)?, "")
    }

    pub fn to_spirv<'a>(
        &self,
        entry: &str,
        values: impl Iterator<Item = (&'a Constant, u64)>,
    ) -> Result<Vec<u32>> {
        let value = |(constant, bits): (&Constant, u64)| {
            let Number { kind, bytes } = constant.number;
            let number = match constant.number.ty().as_float() {
                Some(format) => format.decode(bits),
                None if kind == NumberKind::Signed => {
                    sign_extend(bits, 8 * u32::from(bytes)) as f64
                }
                None => bits as f64,
            };
            let id = constant.id.map(|id| id.to_string());
            (id.unwrap_or_else(|| constant.name.clone()), number)
        };
        let values = values.map(value).collect();
        let mut module = self.only(entry)?;
        keep_variables(&mut module);
        let info = validate(&module)?;
        let entry_point = Some((ShaderStage::Compute, entry));
        let specialized = guarded(|| process_overrides(&module, &info, entry_point, &values))?;
        let (module, info) = specialized.map_err(|error| {
            refusal(format!(
                "its constants make it invalid: {}",
                with_causes(&error)
            ))
        })?;
        write(&module, &info, &self.text)
    }
}

/// naga has subgroups, but refuses the `enable subgroups` that browsers demand. So where it points
/// at that word, one that it accepts takes its place.
fn parse(text: &mut String) -> Result<Module> {
    let error = match guarded(|| naga::front::wgsl::parse_str(text))? {
        Ok(module) => return Ok(module),
        Err(error) => error,
    };
    match error.labels().next().and_then(|(span, _)| span.to_range()) {
        Some(word)
            if text.get(word.clone()) == Some("subgroups")
                && error.message().contains("enable") =>
        {
            text.replace_range(word, "f16      ");
            parse(text)
        }
        _ => Err(located(error.message().to_owned(), error.labels())),
    }
}

/// naga would split the matrices of a uniform buffer into columns, to suit Vulkan's layout rules.
/// Those of a storage buffer stay whole, at the same offsets.
fn store_uniforms_plainly(module: &mut Module) {
    let points_to_uniform = |(_, ty): (_, &naga::Type)| matches!(ty.inner, TypeInner::Pointer { space, .. } if space == AddressSpace::Uniform);
    if module.types.iter().any(points_to_uniform) {
        return;
    }
    for (_, global) in module.global_variables.iter_mut() {
        if global.space == AddressSpace::Uniform {
            let access = StorageAccess::LOAD;
            global.space = AddressSpace::Storage { access };
        }
    }
}

/// Has the entry point name each variable that the host fills, so that naga drops none.
fn keep_variables(module: &mut Module) {
    for entry_point in &mut module.entry_points {
        let function = &mut entry_point.function;
        for (handle, global) in module.global_variables.iter() {
            if global.binding.is_some() || global.space == AddressSpace::Immediate {
                let variable = Expression::GlobalVariable(handle);
                let variable = function.expressions.append(variable, Span::UNDEFINED);
                function.named_expressions.insert(variable, "kept".into());
            }
        }
    }
}

/// Raising checks bounds and clears workgroup memory, so naga does neither.
fn write(module: &Module, info: &ModuleInfo, text: &str) -> Result<Vec<u32>> {
    let lines = spv::DebugInfo {
        source_code: text,
        file_name: "",
        language: spv::SourceLanguage::WGSL,
    };
    let options = spv::Options {
        lang_version: (1, 6),
        flags: spv::WriterFlags::DEBUG,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        debug_info: (!text.is_empty()).then_some(lines),
        ..spv::Options::default()
    };
    guarded(|| spv::write_vec(module, info, &options, None))?
        .map_err(|error| refusal(format!("naga can't translate it: {}", with_causes(&error))))
}

fn validate(module: &Module) -> Result<ModuleInfo> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    guarded(|| validator.validate(module))?.map_err(|error| {
        // The spans run from the outermost to the innermost.
        let mut labels: Vec<_> = error.spans().map(|it| (it.0, it.1.as_str())).collect();
        labels.reverse();
        located(with_causes(error.as_inner()), labels.into_iter().take(1))
    })
}

/// An error at the first of `labels`, with the others as notes.
fn located<'a>(message: String, labels: impl Iterator<Item = (Span, &'a str)>) -> Diagnostic {
    let mut labels = labels.filter_map(|(span, label)| {
        let start = span.to_range()?.start;
        Some((Loc(start as u32), label))
    });
    let loc = labels.next().map_or(Loc::UNKNOWN, |first| first.0);
    let mut error = Diagnostic::new(loc, message);
    for (loc, label) in labels {
        error = error.with_note(loc, label);
    }
    error
}

/// naga panics on some input.
fn guarded<T>(step: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|_| refusal("naga failed on it"))
}

fn with_causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let chain: Vec<String> = chain.map(ToString::to_string).collect();
    chain.join(": ")
}
