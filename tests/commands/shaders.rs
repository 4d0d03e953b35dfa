//! Other people's shaders.

use std::path::Path;
use std::process::Command;

use crate::Folder;
use crate::npy::{contents, floats};
use crate::support::{files, outcome, output};

const SCALE: &[u8] = include_bytes!("../../examples/kernels/scale.wgsl");

/// A folder with `shader.spv`, as glslang writes it, and `optimized.spv`, which has phis and no
/// names.
fn glsl(text: &str) -> Folder {
    let folder = Folder::with(&[("shader.comp", format!("#version 450\n{text}").as_bytes())]);
    let tool = |name, line: &str| {
        output(
            Command::new(name)
                .current_dir(&folder.0)
                .args(line.split(' ')),
        )
        .unwrap()
    };
    tool("glslangValidator", "-V shader.comp -o shader.spv");
    tool("spirv-opt", "-O --strip-debug shader.spv -o optimized.spv");
    folder
}

#[test]
fn wgsl_takes_buffers_uniforms_and_overrides() {
    let with_mark = [b"\xef\xbb\xbf", SCALE].concat();
    let folder = Folder::with(&[
        ("scale.wgsl", &with_mark),
        ("x.npy", &floats("(2, 2)", &[1.0, 2.0, 3.0, 4.0])),
    ]);
    folder
        .prints("run scale.wgsl --device vulkan --grid 1 --input x.npy --input 0.5 --output y.npy");
    assert_eq!(
        contents(&folder.read("y.npy")),
        contents(&floats("(2, 2)", &[0.5, 1.0, 1.5, 2.0]))
    );
    let printed = folder.prints(
        "run scale.wgsl --device gl --grid 1 --input block=3 --input factor=2 \
          --input x.npy --output -",
    );
    assert_eq!(printed, "[[2.0, 4.0], [6.0, 4.0]]\n");
}

#[test]
fn spirv_takes_sets_push_constants_and_specialization_constants() {
    let folder = glsl(
        "layout(local_size_x_id = 0) in;
         layout(constant_id = 1) const int MODULUS = 3;
         layout(constant_id = 2) const bool NEGATE = false;
         layout(constant_id = 3) const float BIAS = 0.5;
         layout(set = 2, binding = 3) buffer Out { uint count; float y[]; } result;
         layout(set = 0, binding = 7) readonly buffer In { int x[]; };
         layout(set = 0, binding = 2) uniform Frame { vec3 axis; } frame;
         layout(push_constant) uniform Push { uint n; float scale; } push;
         shared int tile[2 * gl_WorkGroupSize.x];
         void main() {
           uint i = gl_LocalInvocationID.x;
           tile[2 * i + 1] = x[i] % MODULUS;
           barrier();
           float value = float(tile[2 * (gl_WorkGroupSize.x - i) - 1]) * push.scale + BIAS + \
             frame.axis.z;
           if (i < push.n) { result.y[i] = NEGATE ? -value : value; atomicAdd(result.count, 1); }
         }",
    );
    // naga alone would take 2000000001 % 7 to be 97.
    let inputs = "--grid 1 --input 0,0,100 --input 4,5,2000000001,7 --input 0 --input 4:0 \
      --input 3 --input 2 --input 4";
    let printed = folder.prints(&format!(
        "run shader.spv --device vulkan {inputs} --input MODULUS=7 --output - --output -"
    ));
    assert_eq!(printed, "3\n[100.5, 112.5, 110.5, 0.0]\n");
    let constants = "--input 7 --input true --input 3=0";
    let printed = folder.prints(&format!(
        "run optimized.spv --device gl {inputs} {constants} --output set2.binding3.1=-"
    ));
    assert_eq!(printed, "[-100.0, -112.0, -110.0, 0.0]\n");
    let listed = [
        "frame.axis: float32 of shape (3,)",
        "result.count: uint32 of shape ()",
        "BIAS: float32 of shape (), optional",
    ];
    folder.refuses("run shader.spv --device vulkan --grid 1", 1, &listed);
}

#[test]
fn padding_is_added_and_taken_away() {
    let folder = glsl(
        "struct Point { vec3 position; float mass; };
         struct Mixed { float weight; uint count; };
         layout(binding = 0) coherent restrict buffer Points { Point points[]; };
         layout(binding = 1) buffer Steps { vec3 steps[]; };
         layout(binding = 2) writeonly buffer Tallies { Mixed tallies[]; };
         layout(push_constant) uniform Push { float rates[2]; };
         void main() {
           uint i = gl_GlobalInvocationID.x;
           steps[i] *= rates[i];
           points[i].position += steps[i] * points[i].mass;
           tallies[i] = Mixed(2.0, steps.length());
         }",
    );
    let run = |steps| {
        format!(
            "run shader.spv --device vulkan --grid 2 --input 2x4:2 --input {steps} --input 2x8:9 \
             --input 1,10"
        )
    };
    let printed = folder.prints(&format!(
        "{} --output - --output - --output -",
        run("2x3:1,2,3,4,5,6")
    ));
    let expected = "[[4.0, 6.0, 8.0, 2.0], [82.0, 102.0, 122.0, 2.0]]\n\
      [[1.0, 2.0, 3.0], [40.0, 50.0, 60.0]]\n\
                    [[0, 0, 0, 64, 2, 0, 0, 0], [0, 0, 0, 64, 2, 0, 0, 0]]\n";
    assert_eq!(printed, expected);
    folder.refuses(&run("3x4:1"), 1, &["`steps`", "(3, 4)", "(?, 3)"]);
}

#[test]
fn loops_are_right_or_said_to_be_cut_short() {
    let folder = glsl(
        "layout(binding = 0) buffer Data { uint rounds; uint fibonacci; };
         void main() {
           uint a = 0, b = 1;
           for (uint i = 0; i < rounds; i++) { uint sum = a + b; a = b; b = sum; }
           fibonacci = a;
         }",
    );
    // naga alone would give 512 on GL.
    assert_eq!(
        folder.prints(
            "run optimized.spv --device gl --grid 1 --input 10 --input 0 --output - --output -"
        ),
        "10\n55\n"
    );
    let run = outcome(&mut folder.command(
        "run shader.spv --device vulkan --grid 1 --input 100000 --input 0 --output fibonacci=-",
    ));
    let right = (0..100_000)
        .fold((0u32, 1u32), |(a, b), _| (b, a.wrapping_add(b)))
        .0;
    let expected = if run.stderr.contains("65535 iterations") {
        (Some(1), String::new())
    } else {
        (Some(0), format!("{right}\n"))
    };
    assert_eq!((run.status, run.stdout), expected, "{}", run.stderr);
}

#[test]
fn an_entry_point_takes_only_what_it_uses_and_stays_in_bounds() {
    let text = b"
        @group(0) @binding(0) var<storage, read_write> a: array<u32>;
        @group(0) @binding(1) var<storage, read_write> b: array<i32>;
        override step: i32;
        @compute @workgroup_size(1) fn first() { a[0] = 1; }
        @compute @workgroup_size(1) fn second() { b[0] += step; _ = b[b[1]]; }";
    let folder = Folder::with(&[("two.wgsl", text)]);
    let run = "run two.wgsl --device vulkan --grid 1";
    assert_eq!(
        folder.prints(&format!(
            "{run} --entry second --input 5,1000000000 --input -7 --output -"
        )),
        "[-2, 1000000000]\n"
    );
    assert_eq!(
        folder.prints(&format!("{run} --entry first --input 5,6 --output -")),
        "[1, 6]\n"
    );
    folder.refuses(run, 1, &["first, second"]);
    folder.refuses(
        &format!("{run} --entry second --input 5,6"),
        1,
        &["no --input for the constant `step`"],
    );
}

#[test]
fn a_shader_that_cannot_run_is_refused() {
    let folder =
        glsl("layout(binding = 0) buffer Data { float x[]; }; void main() { x[0] = 1.0; }");
    let binary = folder.read("shader.spv");
    let files: [(&str, &[u8]); 4] = [
        ("scale.wgsl", SCALE),
        ("cut.spv", &binary[..binary.len() - 12]),
        (
            "types.wgsl",
            b"@compute @workgroup_size(1)\nfn main() { let x: u32 = 1.5; }",
        ),
        (
            "image.wgsl",
            b"@group(0) @binding(0) var image: texture_cube<f32>;
                         @compute @workgroup_size(1) fn main() { _ = textureDimensions(image); }",
        ),
    ];
    files
        .iter()
        .for_each(|(name, bytes)| std::fs::write(folder.path(name), bytes).unwrap());
    let scale = "scale.wgsl --input 1,2 --input 2";
    let cases = [
        ("cut.spv --grid 1".into(), 1, "cut.spv"),
        ("types.wgsl --grid 1".into(), 1, "types.wgsl:2:17"),
        ("image.wgsl --grid 1".into(), 1, "cube maps"),
        (scale.into(), 2, "needs --grid"),
        (
            format!("{scale} --grid 1 --input block=5000"),
            1,
            "blocks of 5000 threads",
        ),
        (format!("{scale} --grid 1 --block 32"), 1, "[64, 1, 1]"),
    ];
    for (line, status, cause) in cases {
        folder.refuses(&format!("run --device vulkan {line}"), status, &[cause]);
    }
}

/// Each file of `tests/shaders`, with its `.args` and `.expected`.
#[test]
fn shaders_give_the_same_on_every_device() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders");
    for path in [files(&cases, "comp"), files(&cases, "wgsl")].concat() {
        let beside = |extension| std::fs::read_to_string(path.with_extension(extension)).unwrap();
        let folder = Folder::with(&[("shader.wgsl", &std::fs::read(&path).unwrap())]);
        let mut shader = "shader.wgsl";
        if path.extension() == Some("comp".as_ref()) {
            shader = "shader.spv";
            let mut glslang = Command::new("glslangValidator");
            glslang.args(["--target-env", "vulkan1.2", "-o"]);
            output(glslang.arg(folder.path(shader)).arg(&path)).unwrap();
        }
        for device in ["vulkan", "gl", "cpu"] {
            let line = format!("run {shader} --device {device} {}", beside("args"));
            assert_eq!(
                folder.prints(&line),
                beside("expected"),
                "{path:?} on {device}"
            );
        }
    }
}

#[test]
fn a_picture_is_drawn_saved_and_read_again() {
    let folder = Folder::with(&[
        (
            "set.wgsl",
            include_bytes!("../../examples/kernels/mandelbrot.wgsl"),
        ),
        (
            "blur.wgsl",
            include_bytes!("../../examples/kernels/blur.wgsl"),
        ),
        ("scale.wgsl", SCALE),
    ]);
    let draw = "run set.wgsl --device cpu --grid 1 --input 3x5x4:0 --input rounds=8";
    let drawn = folder.prints(&format!(
        "{draw} --output picture=set.png --output picture=-"
    ));
    assert!(drawn.contains("[0, 0, 0, 255]") && drawn.contains("[32, 73, 123, 255]"));
    let blur = "run blur.wgsl --device vulkan --grid 1 --input set.png --input 3x5x4:0";
    assert_eq!(
        folder.prints(&format!("{blur} --input 0 --output -")),
        drawn
    );

    // Floats are fractions of white, and any array of the right shape is a picture.
    let scale = "run scale.wgsl --device cpu --grid 1";
    folder.prints(&format!(
        "{scale} --input 1x3:-1,0.1,7 --input 2 --output grey.png"
    ));
    let printed = folder.prints(&format!("{scale} --input grey.png --input 255 --output -"));
    assert_eq!(printed, "[[0.0, 51.0, 255.0]]\n");
    let flat = format!("{scale} --input 1,2 --input 2 --output flat.png");
    folder.refuses(&flat, 1, &["flat.png", "(height, width)"]);
    std::fs::write(folder.path("cut.png"), &folder.read("set.png")[..50]).unwrap();
    folder.refuses(
        &format!("{scale} --input cut.png --input 2"),
        1,
        &["cut.png"],
    );
}

#[test]
fn a_race_is_found_at_its_line() {
    let text = b"@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        var<workgroup> tile: array<u32, 64>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {
          tile[i] = data[i];
          data[i] = tile[63 - i];
        }";
    let folder = Folder::with(&[("race.wgsl", text)]);
    let line = "run race.wgsl --device cpu --check --grid 1 --input 64:1";
    folder.refuses(line, 1, &["race.wgsl:4:", "race.wgsl:5:"]);
}

#[test]
fn a_shader_in_a_bundle_is_an_offload() {
    let options = gangplank::Options::new().target("desktop").target("webgpu");
    let bundle = options.constant("block", 2).compile_shader(SCALE).unwrap();
    for backend in ["vulkan", "gl"] {
        let device = gangplank::runtime::Device::open_named(backend).unwrap();
        let program = device.load(&bundle).unwrap();
        let values = device.buffer(&[1.0f32, 2.0, 3.0, 4.0, 5.0]).unwrap();
        let launch = |factor: &[f32]| {
            let factor = device.buffer(factor).unwrap();
            let grid = [2i64, 1, 1].map(Into::into);
            let buffers = [(&values).into(), (&factor).into()];
            let arguments: Vec<_> = grid.into_iter().chain(buffers).collect();
            program.launch("scale", &arguments).map(drop)
        };
        launch(&[10.0]).unwrap();
        assert_eq!(values.read().unwrap(), [10.0, 20.0, 30.0, 40.0, 5.0]);
        let error = launch(&[]).unwrap_err().to_string();
        assert!(error.contains("`factor`"), "{error}");
    }
    let folder = Folder::with(&[("scale.wgsl", SCALE)]);
    let compile = "compile scale.wgsl -o scale.gpk --constant";
    folder.prints(&format!("{compile} block=2 --target desktop"));
    let run = "run scale.gpk --device vulkan --grid 1 --input factor=5 --input 1,2,3 --output -";
    assert_eq!(folder.prints(run), "[5.0, 10.0, 3.0]\n");
    let described = folder.prints("inspect scale.gpk");
    assert!(
        described.contains("grid_z: i64, values: memref<?xf32>, factor: "),
        "{described}"
    );
    folder.refuses(&format!("{compile} blok=2"), 1, &["did you mean 'block'"]);
    folder.refuses(&format!("{compile} block=-2"), 1, &["`block`", "`-2`"]);
}

#[test]
fn blocks_that_pass_data_get_coherent_buffers_or_a_refusal() {
    // The block that finishes last adds up what the others have left.
    let text = "layout(binding = 0) coherent buffer Sums { uint done; uint total; uint parts[]; };
         void main() {
           parts[gl_WorkGroupID.x] = gl_WorkGroupID.x + 1;
           memoryBarrierBuffer();
           if (atomicAdd(done, 1) == gl_NumWorkGroups.x - 1) {
             memoryBarrierBuffer();
             for (uint i = 0; i < gl_NumWorkGroups.x; i++) total += parts[i];
           }
         }";
    let folder = glsl(text);
    for device in ["vulkan", "gl"] {
        let printed = folder.prints(&format!(
            "run shader.spv --device {device} --grid 4 --input 0 --input 0 --input 4:0 \
             --output - --output -"
        ));
        assert_eq!(printed, "4\n10\n");
    }
    folder.prints("compile shader.spv --emit hlsl -o hlsl");
    let is_coherent = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        text.contains("globallycoherent")
    };
    assert!(
        files(&folder.0.path().join("hlsl"), "hlsl")
            .into_iter()
            .any(is_coherent)
    );
    for language in ["msl", "wgsl"] {
        let line = format!("compile shader.spv --emit {language} -o out");
        folder.refuses(&line, 1, &["pass it by atomics"]);
        // Without the word, a barrier orders only its own block, which every language can do.
        glsl(&text.replace("coherent", "")).prints(&line);
    }
}

#[test]
fn a_bundle_takes_and_gives_pictures_as_its_shader_does() {
    let text = b"@group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, read_write>;
        @compute @workgroup_size(1) fn main() {
          textureStore(image, vec2(0), textureLoad(image, vec2(0)).gbra);
        }";
    let folder = Folder::with(&[("turn.wgsl", text)]);
    folder.prints("compile turn.wgsl --target desktop -o turn.gpk");
    let run = "run turn.gpk --device vulkan --grid 1";
    folder.prints(&format!(
        "{run} --input 1x1x4:10,20,30,40 --output once.png"
    ));
    let twice = folder.prints(&format!("{run} --input once.png --output -"));
    assert_eq!(twice, "[[[30, 10, 20, 40]]]\n");
    let line = format!("{run} --input once.png --output twice.jpg");
    folder.refuses(&line, 1, &["pictures are PNG"]);
}

#[test]
fn subgroups_are_written_as_browsers_demand() {
    let text = b"enable subgroups;
        @group(0) @binding(0) var<storage, read_write> elected: array<u32>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
          if i > 0 { elected[i] = u32(subgroupElect()); }
        }";
    let folder = Folder::with(&[("elect.wgsl", text)]);
    for device in ["vulkan", "gl"] {
        let line = format!("run elect.wgsl --device {device} --grid 1 --input 4:0 --output -");
        assert_eq!(folder.prints(&line), "[0, 1, 0, 0]\n");
    }
}

#[test]
fn a_transposed_matrix_is_refused() {
    let text = b"@group(0) @binding(0) var<storage, read_write> m: mat2x3<f32>;
        @compute @workgroup_size(1) fn main() { m[1][0] = 7; }";
    let folder = Folder::with(&[("m.wgsl", text)]);
    folder.refuses(
        "run m.wgsl --device cpu",
        1,
        &["m: float32 of shape (2, 3)"],
    );
    let run = "run m.wgsl --device cpu --grid 1 --output - --input";
    let printed = folder.prints(&format!("{run} 2x3:0"));
    assert_eq!(printed, "[[0.0, 0.0, 0.0], [7.0, 0.0, 0.0]]\n");
    folder.refuses(&format!("{run} 3x2:0"), 1, &["(2, 3) is needed"]);
}

#[test]
fn a_shader_has_the_work_of_its_grid() {
    let folder = Folder::with(&[("scale.wgsl", SCALE)]);
    let printed =
        folder.prints("run scale.wgsl --device vulkan --grid 2 --input 1000:1 --input 2 --stats -");
    let stats: serde_json::Value = serde_json::from_str(&printed).unwrap();
    // Each of 128 threads reads and writes an element, and all read the factor.
    assert_eq!(stats["lines"][0]["bytes"], 2 * 128 * 4 + 4);
    assert_eq!(stats["lines"][0]["operations"][0], 128);
}
