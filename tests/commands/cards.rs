//! A bundle uses the card that it finds, and not a preset's floor.

use gangplank::runtime::raw::by_preference;
use gangplank_abi::bundle::Bundle;
use gangplank_abi::module::{instructions, opcode};
use gangplank_abi::{Capability, Program, Target, Variant};
use rspirv::spirv::Op;

use crate::{Folder, main_with};

/// What an NVIDIA card has beyond `desktop`.
fn card() -> Target {
    let mut card = Target::preset("desktop").unwrap();
    card.env.capabilities.push(Capability::AtomicFloat32AddEXT);
    card.env
        .extensions
        .push("SPV_EXT_shader_atomic_float_add".into());
    card.env.limits.min_subgroup_size = Some(32);
    card.device.max_storage_buffers = 1 << 20;
    card
}

/// The code that a device which is just `desktop` gets from the default bundle, and that which the
/// card gets.
fn floor_and_card(text: &str) -> [Program; 2] {
    let bytes = gangplank::compile(text).unwrap();
    let bundle = Bundle::read(&bytes).unwrap();
    let floor = bundle
        .builds
        .iter()
        .find(|build| Some(&build.target) == Target::preset("desktop").as_ref());
    [floor.unwrap(), by_preference(&bundle.builds, &card())[0]]
        .map(|build| bundle.program(build).unwrap())
}

fn has(program: &Program, op: Op) -> bool {
    let mut variants = program.kernels.iter().flat_map(|kernel| &kernel.variants);
    variants.any(|variant| instructions(&variant.spirv).any(|words| opcode(words) == Some(op)))
}

#[test]
fn twenty_arrays_get_a_binding_each() {
    let each = |line: &dyn Fn(usize) -> String| (1..20).map(line).collect::<String>();
    let text = format!(
        "func.func @sum(%n: index, %a0: memref<?xf32>{}) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           scf.parallel (%i) = (%c0) to (%n) step (%c1) {{
             %s0 = memref.load %a0[%i] : memref<?xf32>
             {}
             memref.store %s19, %a0[%i] : memref<?xf32>
           }}
           return
         }}",
        each(&|k| format!(", %a{k}: memref<?xf32>")),
        each(&|k| format!(
            "%x{k} = memref.load %a{k}[%i] : memref<?xf32>\n%s{k} = arith.addf %s{}, %x{k} : f32\n",
            k - 1
        )),
    );
    let shares = |program: Program| {
        let variants = program.kernels.iter().flat_map(|kernel| &kernel.variants);
        variants
            .flat_map(|variant| &variant.bindings)
            .any(|binding| binding.arguments.len() > 1)
    };
    assert_eq!(floor_and_card(&text).map(shares), [true, false]);
}

#[test]
fn a_float_is_added_by_the_cards_own_atomic() {
    let text = main_with(
        "%sum = memref.alloc() : memref<f32>
         %n = arith.constant 1000 : index
         %one = arith.constant 1.0 : f32
         scf.parallel (%i) = (%c0) to (%n) step (%c1) {
           %old = memref.atomic_rmw addf %one, %sum[] : (f32, memref<f32>) -> f32
         }",
    );
    let atomics =
        |program| [Op::AtomicCompareExchange, Op::AtomicFAddEXT].map(|op| has(&program, op));
    assert_eq!(
        floor_and_card(&text).map(atomics),
        [[true, false], [false, true]]
    );
}

#[test]
fn a_shuffle_of_32_lanes_needs_no_barrier() {
    let text = main_with(
        "%x = memref.alloc() : memref<32xf32>
         %n = arith.constant 32 : index
         gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                    threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
           %offset = arith.constant 16 : i32
           %width = arith.constant 32 : i32
           %own = memref.load %x[%tx] : memref<32xf32>
           %other, %valid = gpu.shuffle xor %own, %offset, %width : f32
           memref.store %other, %x[%tx] : memref<32xf32>
           gpu.terminator
         }",
    );
    assert_eq!(
        floor_and_card(&text).map(|program| has(&program, Op::ControlBarrier)),
        [true, false]
    );
}

#[test]
fn a_binding_is_as_large_as_the_device_allows() {
    let folder = Folder::with(&[("saxpy.mlir", crate::SAXPY_TEXT)]);
    let target = "#spirv.target_env<#spirv.vce<v1.3,[Shader],[]>,#spirv.resource_limits<>>,\
                  #dlti.target_device_spec<\"max_binding_bytes\"=1024>";
    folder.refuses(&format!("run saxpy.mlir --target {target}"), 1, &["1024"]);
    folder.prints(&format!("compile saxpy.mlir --target {target} -o app.gpk"));
    assert_eq!(folder.prints("run app.gpk"), crate::SAXPY_OUTPUT);
}

#[test]
fn only_a_card_with_few_registers_gets_small_tiles() {
    let bytes = gangplank::compile(include_str!("../../benches/suite/matmul.mlir")).unwrap();
    let bundle = Bundle::read(&bytes).unwrap();
    // A tile's multiplications are written out, so the largest has the most.
    let most_products = |device: &Target| {
        let program = bundle.program(by_preference(&bundle.builds, device)[0]);
        let kernels = program.unwrap().kernels;
        let products = |variant: &Variant| {
            let is_product = |words: &&[u32]| opcode(words) == Some(Op::FMul);
            instructions(&variant.spirv).filter(is_product).count()
        };
        let variants = kernels.iter().flat_map(|kernel| &kernel.variants);
        variants.map(products).max().unwrap()
    };
    for preset in ["desktop", "vulkan1.1", "dx12"] {
        let with_subgroups = |least, greatest| {
            let mut device = Target::preset(preset).unwrap();
            device.env.limits.min_subgroup_size = Some(least);
            device.env.limits.max_subgroup_size = Some(greatest);
            most_products(&device)
        };
        assert!(
            2 * with_subgroups(8, 32) <= with_subgroups(32, 32),
            "{preset}"
        );
        assert_eq!(with_subgroups(32, 64), with_subgroups(32, 32), "{preset}");
    }
}

#[test]
fn gl_takes_a_build_for_metal_whose_multiply_adds_are_guarded() {
    let saxpy = include_bytes!("../../examples/saxpy.mlir");
    let folder = Folder::with(&[("saxpy.mlir", saxpy)]);
    folder.prints("compile saxpy.mlir --target metal -o metal.gpk");
    let on_gl = folder.prints("run metal.gpk --device gl");
    assert_eq!(on_gl, folder.prints("run saxpy.mlir --device cpu"));
}
