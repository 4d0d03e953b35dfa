//! Targets and data layouts, as attributes and as `--target` text.

use gangplank_abi::{Capability, DeviceClass, SpirvVersion, Target};
use gangplank_frontend::dialects::func;
use gangplank_frontend::{Attr, Op, Type, layout, target};

use crate::*;

fn preset(name: &str) -> Target {
    Target::preset(name).unwrap()
}

fn first_function(module: &Module) -> Op {
    module
        .ir
        .find(module.root, &mut |op| module.ir.kind(op) == func::FUNC)
        .unwrap()
}

#[test]
fn a_target_is_read_back_from_its_text_which_mlir_opt_accepts() {
    let mut software = preset("desktop");
    (software.device.class, software.device.loop_cap) = (DeviceClass::Cpu, Some(65535));
    for wanted in Target::PRESETS.map(preset).into_iter().chain([software]) {
        let text = target::to_text(&wanted);
        assert_eq!(target::parse(&text, None), Ok(wanted));
        let module = format!(
            "module attributes {{spirv.target_env = {}}} {{}}",
            text.replace(" #dlti", ", other.device = #dlti")
        );
        assert_eq!(mlir_opt(&module, &[]).1, "");
    }
}

#[test]
fn features_are_added_and_removed_in_order() {
    let parse = |text| target::parse(text, Some(&preset("desktop"))).unwrap();
    let changed = parse("vulkan1.1+f64-subgroups+Int16+naga");
    assert!(
        changed.has(Capability::Float64)
            && changed.has(Capability::Int16)
            && changed.device.through_naga
    );
    assert!(!changed.has(Capability::GroupNonUniform));
    assert!(!parse("native-i64").has(Capability::Int64Atomics));
    assert_eq!(parse("webgpu+f64-f64"), preset("webgpu"));
    assert!(
        parse("webgpu+i8")
            .env
            .extensions
            .contains(&"SPV_KHR_8bit_storage".into())
    );
}

#[test]
fn missing_keys_come_from_the_device_or_else_from_vulkan() {
    let text = "#dlti.target_device_spec<\"max_grid_size\" = 7>";
    for (native, mut wanted) in [
        (Some(preset("metal")), preset("metal")),
        (None, preset("vulkan1.1")),
    ] {
        wanted.device.max_grid_size = 7;
        assert_eq!(target::parse(text, native.as_ref()), Ok(wanted));
    }
}

#[test]
fn a_wrong_target_is_explained() {
    for (text, wanted) in [
        ("vulkan11", "did you mean 'vulkan1.1'?"),
        ("cuda", "use one of desktop"),
        ("native", "needs a device"),
        ("metal+subgroup", "did you mean 'subgroups'?"),
        ("metal+", "unknown feature ''"),
        (
            "#dlti.target_device_spec<\"max_grid\" = 1>",
            "unknown device key",
        ),
        (
            "#dlti.target_device_spec<\"max_grid_size\" = 0>",
            "at least 1",
        ),
        (
            "#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<subgroup_size = 0>>",
            "must be positive",
        ),
        ("#spirv.vce<v1.3, [Shadr], []>", "did you mean 'Shader'?"),
    ] {
        let error = target::parse(text, None).unwrap_err();
        assert!(error.contains(wanted), "{text}: {error}");
    }
}

#[test]
fn the_nearest_declarations_go_over_the_base() {
    let module = read(
        r#"module attributes {
             spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>,
             dlti.target_system_spec = #dlti.target_system_spec<
               "CPU" = #dlti.target_device_spec<"L1_cache_size_in_bytes" = 1>,
               "GPU" = #dlti.target_device_spec<"max_vector_op_width" = "64", "max_grid_size" = 9>>} {
             module attributes {
               spirv.target_env = #spirv.target_env<#spirv.vce<v1.4, [Int64Atomics], []>,
                 #spirv.resource_limits<max_compute_workgroup_size = [4, 2, 1]>>,
               dlti.map = #dlti.map<"GPU" = #dlti.map<"max_grid_size" = 5>>} {
               func.func private @f()
             }
           }"#,
    );
    let base = preset("metal");
    let found = target::declared(&module.ir, first_function(&module), &base)
        .unwrap()
        .unwrap();
    assert_eq!(
        (
            found.env.version,
            found.env.limits.max_compute_workgroup_size
        ),
        (SpirvVersion::new(1, 4), [4, 2, 1])
    );
    assert!(found.has(Capability::Int64) && !found.has(Capability::Float16));
    assert_eq!(
        found.device,
        gangplank_abi::DeviceSpec {
            max_vector_op_width: 64,
            max_grid_size: 5,
            ..base.device
        }
    );
    let plain = read("func.func private @f()");
    assert_eq!(
        target::declared(&plain.ir, first_function(&plain), &base),
        Ok(None)
    );
}

#[test]
fn a_query_follows_string_and_type_keys_outwards() {
    let module = read(
        r#"module attributes {dlti.map = #dlti.map<i32 = #dlti.map<"bits" = 32>>} { func.func private @f() }"#,
    );
    let query = |key| {
        layout::query(
            &module.ir,
            first_function(&module),
            &[Attr::Type(Type::I32), Attr::string(key)],
        )
    };
    assert_eq!(
        query("bits"),
        Some((module.root, &Attr::int(32, Type::I64)))
    );
    assert_eq!(query("bytes"), None);
}

#[test]
fn the_width_of_index_is_set_without_losing_other_entries() {
    let mut module = read(
        r#"module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little">} { func.func private @f() }"#,
    );
    let function = first_function(&module);
    assert_eq!(layout::index_bits(&module.ir, function), 64);
    layout::set_index_bits(&mut module.ir, module.root, 32);
    assert_eq!(layout::index_bits(&module.ir, function), 32);
    assert!(
        custom(&module)
            .contains(r#"#dlti.dl_spec<"dlti.endianness" = "little", index = 32 : i32>"#)
    );
}
