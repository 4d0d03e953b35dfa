//! Tests on real devices. Their kernels are WGSL, so that they do not depend on Gangplank's
//! compiler.

mod launch;
mod memory;
mod submits;
mod transfers;

use gangplank_abi::{
    ArgumentType, Binding, BufferType, Dispatch, Expr, Kernel, Offload, Operand, Program,
    ScalarType,
};
use gangplank_abi::{Variant, Word};
use wgpu::naga;

use crate::raw::*;

fn open(backend: &str, options: DeviceOptions) -> Memory {
    let adapter = Adapter::select(backend)
        .unwrap()
        .expect("only `auto` may find nothing");
    Memory::new(Some(Device::open(&adapter, options).unwrap()))
}

const AS_A_CARD: DeviceOptions = DeviceOptions {
    time_kernels: false,
    always_stages: true,
};

/// Runs `test` on Vulkan, whose software drivers share the host's memory, there again as on a card,
/// and on GL.
fn on_each_backend(test: impl Fn(&mut Memory)) {
    for (backend, options) in [
        ("vulkan", DeviceOptions::default()),
        ("vulkan", AS_A_CARD),
        ("gl", AS_A_CARD),
    ] {
        test(&mut open(backend, options));
    }
}

/// The same, and then all again with buffers so small that the test's arrays lie in several.
fn whole_and_in_segments(buffer_bytes: u64, test: impl Fn(&mut Memory)) {
    on_each_backend(&test);
    on_each_backend(|memory| {
        memory.device_mut().unwrap().limit_buffers(buffer_bytes);
        test(memory);
    });
}

fn stats(memory: &Memory) -> Stats {
    memory.device().unwrap().stats().clone()
}

fn buffer(memory: &mut Memory, words: impl IntoIterator<Item = u32>) -> BufferId {
    let words: Vec<_> = words.into_iter().collect();
    let id = memory
        .allocate(4 * words.len() as u64, Place::Host)
        .unwrap();
    memory.write(id, 0, bytemuck::cast_slice(&words)).unwrap();
    id
}

fn words(memory: &mut Memory, id: BufferId) -> Vec<u32> {
    let size = memory.size(id).unwrap();
    bytemuck::pod_collect_to_vec(memory.read(id, 0, size).unwrap())
}

fn expr(text: &str) -> Expr {
    text.parse().unwrap()
}

fn parameters(texts: &[&str]) -> Vec<Word> {
    texts
        .iter()
        .map(|text| Word {
            value: expr(text),
            high: false,
        })
        .collect()
}

/// A kernel whose `body` sees the bindings `b0`, `b1`, .., the immediates `p.w0`, `p.w1`, .., `aux`
/// and its global `id`.
fn variant(bindings: &[(&[u32], bool)], immediates: &[&str], body: &str) -> Variant {
    let mut text = format!(
        "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{ {body} }}"
    );
    let mut declare = |number, name: &str, access| {
        text += &format!("@group(0) @binding({number}) var<storage, {access}> {name}: array<u32>;");
    };
    for (number, &(_, writable)) in bindings.iter().enumerate() {
        declare(
            number,
            &format!("b{number}"),
            if writable { "read_write" } else { "read" },
        );
    }
    if body.contains("aux") {
        declare(bindings.len(), "aux", "read_write");
    }
    if !immediates.is_empty() {
        let members: String = (0..immediates.len())
            .map(|number| format!("w{number}: u32,"))
            .collect();
        text += &format!("struct Immediates {{ {members} }} var<immediate> p: Immediates;");
    }
    let module = naga::front::wgsl::parse_str(&text).unwrap();
    let mut validator = naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::all(),
    );
    let options = naga::back::spv::Options {
        lang_version: (1, 3),
        force_loop_bounding: false,
        ..Default::default()
    };
    Variant {
        name: "kernel".into(),
        bindings: bindings
            .iter()
            .map(|&(arguments, writable)| Binding {
                arguments: arguments.into(),
                writable,
            })
            .collect(),
        immediates: parameters(immediates),
        spirv: naga::back::spv::write_vec(
            &module,
            &validator.validate(&module).unwrap(),
            &options,
            None,
        )
        .unwrap(),
        ..Variant::default()
    }
}

fn vector() -> ArgumentType {
    ArgumentType::Buffer(BufferType {
        element: ScalarType::I32,
        lanes: 1,
        shape: vec![None],
        strides: None,
    })
}

/// An offload, `offload`, that takes some vectors and then an `i32`, and runs a thread per element
/// of the first.
fn program(memory: &Memory, vectors: u32, variants: Vec<Variant>) -> Program {
    let arguments: Vec<_> = (0..vectors)
        .map(|_| vector())
        .chain([ArgumentType::Scalar(ScalarType::I32)])
        .collect();
    let operands = (0..vectors)
        .map(Operand::Buffer)
        .chain([Operand::Scalar(expr(&format!("argument({vectors})")))]);
    let dispatch = Dispatch {
        kernel: 0,
        grid: ["size(0, 0)", "1", "1"].map(expr),
        block: ["1", "1", "1"].map(expr),
        operands: operands.collect(),
        otherwise: None,
    };
    let offload = Offload {
        name: "offload".into(),
        arguments: arguments.clone(),
        dispatches: vec![dispatch],
        ..Offload::default()
    };
    let kernels = vec![Kernel {
        name: "kernel".into(),
        location: String::new(),
        arguments,
        variants,
    }];
    Program {
        target: memory.device().unwrap().target().clone(),
        offloads: vec![offload],
        kernels,
    }
}

/// `x[i] += y[i] * k`.
fn axpy(memory: &Memory) -> Program {
    let immediates = [
        "add(offset(0), first_block(0))",
        "add(offset(1), first_block(0))",
        "argument(2)",
    ];
    let kernel = variant(
        &[(&[0], true), (&[1], false)],
        &immediates,
        "b0[p.w0 + id.x] += b1[p.w1 + id.x] * p.w2;",
    );
    program(memory, 2, vec![kernel])
}

fn load(program: Program, memory: &Memory) -> Executable {
    Executable::load(program, memory.device().unwrap()).unwrap()
}

/// Each view is a buffer, an offset and a size.
fn launch(
    executable: &mut Executable,
    memory: &mut Memory,
    views: &[(BufferId, i64, i64)],
    scalar: u64,
) -> Result<Results> {
    let views = views.iter().map(|(buffer, offset, size)| {
        Argument::Buffer(View {
            buffer: *buffer,
            offset: *offset,
            sizes: std::slice::from_ref(size),
            strides: &[1],
            origins: &[],
        })
    });
    executable.launch(
        memory,
        executable.offload("offload").unwrap(),
        views.chain([Argument::Scalar(scalar)]),
    )
}

#[test]
fn a_device_that_was_asked_for_is_used_or_it_is_an_error() {
    let adapters = Adapter::list();
    let selected =
        |wanted: &str| Adapter::select(wanted).map(|adapter| adapter.unwrap().to_string());
    assert_eq!(selected("auto"), Ok(adapters[0].to_string()));
    assert_eq!(
        selected(&adapters[0].name()[1..6].to_uppercase()),
        Ok(adapters[0].to_string())
    );
    assert_eq!(
        selected(&(adapters.len() - 1).to_string()),
        Ok(adapters[adapters.len() - 1].to_string())
    );
    assert!(
        selected("99")
            .unwrap_err()
            .to_string()
            .contains(adapters[0].name())
    );
}
