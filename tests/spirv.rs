//! SPIR-V as other tools see it: `spirv-val`, naga, MLIR and glslang.

mod support;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use gangplank::driver::{self, Compiler, Numerics};
use gangplank_abi::{Capability, Program, Target, Variant};
use gangplank_frontend::{Module, PrintOptions, Source, print};
use gangplank_interpreter::Interpreter;
use gangplank_runtime::raw::{Adapter, Device, DeviceOptions, Executable};
use gangplank_spirv_backend::{Language, deserialize, disassemble, serialize, translate};
use tempfile::NamedTempFile;

use support::{files, gangplank, output};

const OP_CAPABILITY: u32 = 2 << 16 | 17;
const HEADER_WORDS: usize = 5;

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn read(file: &Path) -> Source {
    Source::new(
        file.display().to_string(),
        std::fs::read_to_string(file).unwrap(),
    )
}

fn with_compiler<T>(
    source: &Source,
    target: &Target,
    work: impl FnOnce(Compiler, &mut Module) -> gangplank_frontend::Result<T>,
) -> (Module, T) {
    let compiler = Compiler {
        source,
        target,
        numerics: Numerics::default(),
    };
    let outcome = driver::read(source)
        .and_then(|mut module| work(compiler, &mut module).map(|made| (module, made)));
    outcome.unwrap_or_else(|error| panic!("{}", error.render(source)))
}

fn compile(source: &Source, target: &Target) -> (Module, Program) {
    with_compiler(source, target, |compiler, module| compiler.compile(module))
}

fn variants(program: &mut Program) -> impl Iterator<Item = &mut Variant> {
    program
        .kernels
        .iter_mut()
        .flat_map(|kernel| &mut kernel.variants)
}

fn temporary(contents: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    file
}

fn validate(words: &[u32]) -> Result<String, String> {
    output(
        Command::new("spirv-val")
            .args(["--target-env", "vulkan1.2"])
            .arg(temporary(bytemuck::cast_slice(words)).path()),
    )
}

/// They are the first instructions.
fn capabilities(words: &[u32]) -> Vec<Capability> {
    let declarations = words[HEADER_WORDS..]
        .chunks(2)
        .take_while(|instruction| instruction[0] == OP_CAPABILITY);
    declarations
        .map(|instruction| Capability::from_u32(instruction[1]).unwrap())
        .collect()
}

fn open(backend: &str) -> Device {
    Device::open(
        &Adapter::select(backend).unwrap().unwrap(),
        DeviceOptions::default(),
    )
    .unwrap()
}

fn run(module: &Module, program: Program, device: Device) -> String {
    let executable = Executable::load(program, &device).unwrap();
    let mut printed = Vec::new();
    Interpreter::new(module.clone().into(), Some((device, executable)))
        .call("main", &[], &mut printed)
        .unwrap();
    String::from_utf8(printed).unwrap()
}

/// The text of a binary's `spirv.module`, without the module around it.
fn to_text(words: &[u32]) -> String {
    let Module { ir, root } = deserialize(bytemuck::cast_slice(words)).unwrap();
    print(
        &ir,
        ir.children(root).next().unwrap(),
        &PrintOptions::default(),
    )
}

fn through_text(words: &[u32]) -> Vec<u32> {
    let Module { ir, root } = driver::read(&Source::new("shader", to_text(words))).unwrap();
    serialize(&ir, ir.children(root).next().unwrap()).unwrap()
}

/// What a command writes to the file after `-o`.
fn words_from(command: &mut Command) -> Vec<u32> {
    let binary = NamedTempFile::new().unwrap();
    output(command.arg("-o").arg(binary.path())).unwrap();
    bytemuck::pod_collect_to_vec(&std::fs::read(binary.path()).unwrap())
}

/// A shader as glslang writes it, with variables, and as `spirv-opt` leaves it, with phis.
fn glslang(shader: &Path) -> [Vec<u32>; 2] {
    let plain = words_from(Command::new("glslangValidator").arg("-V").arg(shader));
    let optimized = words_from(
        Command::new("spirv-opt")
            .arg("-O")
            .arg(temporary(bytemuck::cast_slice(&plain)).path()),
    );
    [plain, optimized]
}

#[test]
fn modules_declare_no_more_than_is_granted_and_used() {
    let mut smallest: BTreeMap<Vec<Capability>, Vec<u32>> = BTreeMap::new();
    for file in files(&path("tests/programs"), "mlir") {
        for (preset, language) in [
            ("desktop", None),
            ("metal", Some(Language::Msl)),
            ("dx12", Some(Language::Hlsl)),
        ] {
            let target = Target::preset(preset).unwrap();
            for variant in variants(&mut compile(&read(&file), &target).1) {
                let declared = capabilities(&variant.spirv);
                assert!(
                    declared.iter().all(|&it| target.has(it)),
                    "{file:?} for {preset} declares {declared:?}"
                );
                let text = language.map(|language| {
                    translate(variant, &target, language)
                        .unwrap_or_else(|error| panic!("{file:?}: {error}"))
                });
                if let (Some(Language::Msl), Some(text)) = (language, text) {
                    // A weak exchange that isn't asked whether it stored would lose updates.
                    let exchanges = text.matches("= naga_atomic_compare_exchange_weak").count();
                    assert!(
                        text.matches(".exchanged").count() >= exchanges,
                        "{file:?}:\n{text}"
                    );
                }
                let known = smallest
                    .entry(declared)
                    .or_insert_with(|| variant.spirv.clone());
                if variant.spirv.len() < known.len() {
                    known.clone_from(&variant.spirv);
                }
            }
        }
    }
    assert!(
        smallest.len() > 4,
        "the programs should need several sets of capabilities"
    );
    for (declared, words) in smallest {
        validate(&words).unwrap();
        for (number, &capability) in declared.iter().enumerate() {
            // Vulkan asks for it, but spirv-val only does in a module that can't compute on 16
            // bits.
            if capability == Capability::StorageBuffer16BitAccess
                && declared.contains(&Capability::Float16)
            {
                continue;
            }
            let at = HEADER_WORDS + 2 * number;
            let without = [&words[..at], &words[at + 2..]].concat();
            assert!(
                validate(&without).is_err(),
                "{capability:?} is not needed by\n{}",
                disassemble(&words)
            );
        }
    }
}

#[test]
fn mlir_accepts_every_module() {
    let programs = files(&path("tests/programs"), "mlir");
    // Each program under one preset, since they share nearly all of their ops.
    let text = |(file, preset): (&PathBuf, &&str)| {
        with_compiler(
            &read(file),
            &Target::preset(preset).unwrap(),
            |compiler, module| compiler.compile_to_mlir(module),
        )
        .1
    };
    let all: String = programs
        .iter()
        .zip(Target::PRESETS.iter().cycle())
        .map(text)
        .collect();
    output(Command::new("mlir-opt-22").arg(temporary(all.as_bytes()).path())).unwrap();
}

#[test]
fn three_tight_targets_give_three_binaries_and_one_answer() {
    let text = std::fs::read_to_string(path("tests/spirv/tight.mlir")).unwrap();
    let requirements = [
        "v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]",
        "v1.3, [Shader, Int64, Float64], []",
        "v1.3, [Shader, Int64, GroupNonUniformArithmetic], []",
    ];
    let mut binaries = Vec::new();
    for vce in requirements {
        let source = Source::new(vce, text.replace("v1.3, [Shader], []", vce));
        let target =
            driver::choose_target(&driver::read(&source).unwrap(), None, Target::vulkan_1_1())
                .unwrap();
        let (_, mut program) = compile(&source, &target);
        let binary = variants(&mut program).next().unwrap().spirv.clone();
        validate(&binary).unwrap();
        assert!(
            !binaries.contains(&binary)
                && capabilities(&binary).len() == target.env.capabilities.len()
        );
        binaries.push(binary);
        let file = temporary(source.text().as_bytes());
        let printed = output(
            gangplank()
                .args(["run", "--device", "vulkan"])
                .arg(file.path()),
        )
        .unwrap();
        assert_eq!(printed, "2016\n8658654068\n", "under {vce}");
    }
}

#[test]
fn our_binaries_behave_the_same_after_a_round_trip() {
    for name in ["spirv_edges", "emulate_atomics", "edge_cf_early_exit"] {
        let file = path(&format!("tests/programs/{name}.mlir"));
        let device = open("vulkan");
        let (module, mut program) = compile(
            &read(&file),
            &Target::preset("metal").unwrap().intersect(device.target()),
        );
        let before = run(&module, program.clone(), device);
        for variant in variants(&mut program) {
            variant.spirv = through_text(&variant.spirv);
            validate(&variant.spirv).unwrap();
        }
        assert_eq!(run(&module, program, open("vulkan")), before, "{name}");
    }
}

#[test]
fn disassembly_assembles_to_the_same_instructions() {
    let (_, mut program) = compile(
        &read(&path("tests/programs/spirv_edges.mlir")),
        &Target::preset("metal").unwrap(),
    );
    let halves = words_from(Command::new("spirv-as").arg(path("tests/spirv/constants.spvasm")));
    for words in variants(&mut program)
        .map(|variant| variant.spirv.clone())
        .chain([halves])
    {
        let text = temporary(disassemble(&words).as_bytes());
        let again = words_from(
            Command::new("spirv-as")
                .arg("--preserve-numeric-ids")
                .arg(text.path()),
        );
        assert_eq!(again[HEADER_WORDS..], words[HEADER_WORDS..]);
    }
}

/// The reference is glslang's own binary, which goes to the driver untouched.
#[test]
fn shaders_behave_the_same_after_a_round_trip() {
    let host = std::fs::read_to_string(path("tests/spirv/host.mlir")).unwrap();
    for shader in files(&path("tests/spirv"), "comp") {
        for original in glslang(&shader) {
            validate(&through_text(&original)).unwrap();
            let source = Source::new("host", host.replace("// SHADER", &to_text(&original)));
            let device = open("vulkan");
            let (module, mut program) = compile(&source, device.target());
            variants(&mut program).for_each(|variant| variant.spirv.clone_from(&original));
            let wanted = run(&module, program, device);
            let file = temporary(source.text().as_bytes());
            for device in ["vulkan", "gl"] {
                let printed = output(
                    gangplank()
                        .args(["run", "--device", device])
                        .arg(file.path()),
                )
                .unwrap();
                assert_eq!(printed, wanted, "{shader:?} on {device}");
            }
        }
    }
}

/// The reference is again glslang's own binary. Floats come as sums in thousandths.
#[test]
fn raised_instructions_agree_with_the_driver() {
    let host = std::fs::read_to_string(path("tests/spirv/host.mlir")).unwrap();
    let numbers = |printed: String| -> Vec<i64> {
        let words = printed.split(|it: char| it != '-' && !it.is_ascii_digit());
        words.filter_map(|word| word.parse().ok()).collect()
    };
    let input: Vec<String> = (1..=48).map(|number| number.to_string()).collect();
    let shaders = ["tests/spirv", "tests/shaders/driver"];
    for shader in shaders.iter().flat_map(|it| files(&path(it), "comp")) {
        let [original, optimized] = glslang(&shader);
        let source = Source::new("host", host.replace("// SHADER", &to_text(&original)));
        let device = open("vulkan");
        let (module, mut program) = compile(&source, device.target());
        variants(&mut program).for_each(|variant| variant.spirv.clone_from(&original));
        let wanted = numbers(run(&module, program, device));
        let slack = if shader.ends_with("floats.comp") {
            2
        } else {
            0
        };
        for (words, device) in [(original, "vulkan"), (optimized, "gl")] {
            let file = temporary(bytemuck::cast_slice(&words));
            let mut command = gangplank();
            command.args(["run", "--grid", "3", "--output", "-", "--device", device]);
            command.args(["--input", &input.join(",")]).arg(file.path());
            let found = numbers(output(&mut command).unwrap());
            let agrees = found
                .iter()
                .zip(&wanted)
                .all(|(a, b)| a.abs_diff(*b) <= slack);
            assert!(
                agrees && found.len() == input.len(),
                "{shader:?} on {device}:\n{found:?}\n{wanted:?}"
            );
        }
    }
}

#[test]
fn rarer_instructions_stay_valid_after_a_round_trip() {
    for (environment, debug_info) in [
        ("vulkan1.1", None),
        ("vulkan1.2", None),
        ("vulkan1.1", Some("-gVS")),
    ] {
        let mut command = Command::new("glslangValidator");
        command
            .args(["-S", "comp", "--target-env", environment])
            .args(debug_info);
        validate(&through_text(&words_from(
            command.arg(path("tests/spirv/rarer.glsl")),
        )))
        .unwrap();
    }
}

#[test]
fn mangled_binaries_are_refused_or_read_but_never_panic() {
    let mut state = 1u64;
    let mut random = move |below: usize| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) as usize % below
    };
    let rounds = std::env::var("GANGPLANK_MANGLINGS").map_or(150, |count| count.parse().unwrap());
    let mut refused = 0;
    let mut accepted = 0;
    for original in files(&path("tests/spirv"), "comp")
        .iter()
        .flat_map(|shader| glslang(shader))
    {
        for _ in 0..rounds {
            let mut words = original.clone();
            let at = random(original.len());
            match random(8) {
                0 => words.truncate(at),
                1 => words[at] ^= 1 << random(32),
                2 => words[at] = original[random(original.len())],
                3 => words[at] = words[at].wrapping_add(1),
                _ => words[at] = random(original[3] as usize) as u32,
            }
            drop(gangplank_shader::raise(
                bytemuck::cast_slice(&words),
                None,
                &[],
            ));
            let Ok(Module { ir, root }) = deserialize(bytemuck::cast_slice(&words)) else {
                refused += 1;
                continue;
            };
            let source = Source::new("mangled", print(&ir, root, &PrintOptions::default()));
            let mut module =
                driver::read(&source).unwrap_or_else(|error| panic!("{}", error.render(&source)));
            let compiler = Compiler {
                source: &source,
                target: &Target::preset("metal").unwrap(),
                numerics: Numerics::default(),
            };
            accepted += usize::from(compiler.compile(&mut module).is_ok());
        }
    }
    assert!(
        refused > rounds && accepted > rounds / 10,
        "{refused} refused and {accepted} accepted"
    );
}
