//! Calling a bundle's functions from Rust, on the bundle of format version 2 and on forgeries of it.

use gangplank::Options;
use gangplank::runtime::raw::{Caller, raw_call};
use gangplank::runtime::{Device, Error, Input, Program, Result};
use gangplank_abi::bundle::{Bundle, Writer};
use gangplank_abi::host::HostCode;
use serde_json::Value;

use crate::library::{VERSION_1, assert_refused, leaves};
use crate::support::{gangplank, output};

const VERSION_2: &[u8] = include_bytes!("../../runtime/tests/version2.gpk");

fn open(backend: &str) -> (Device, Program) {
    let device = Device::open_named(backend).unwrap();
    let program = device.load(VERSION_2).unwrap();
    (device, program)
}

fn load(device: &Device, text: &str) -> Program {
    let bundle = Options::new().target("desktop").strip(true).compile(text);
    device.load(&bundle.unwrap()).unwrap()
}

/// Calls functions with a loop, scratch, a constant and a result of dynamic shape.
fn exercise(device: &Device, program: &Program, seed: i32) -> Result<()> {
    let mut on_host = vec![seed, 2, 3];
    program.call("double", [2usize.into(), (&mut on_host).into()])?;
    assert_eq!(on_host, [4 * seed, 8, 12]);
    let on_device = device.buffer(&on_host)?;
    program.call("double", [1usize.into(), (&on_device).into()])?;
    let outputs = program.call("repeat", [(&on_device).into(), 2usize.into()])?;
    assert_eq!(outputs.sizes(0)?, [2, 3]);
    let matrix = outputs.buffer::<i32>(0)?;
    drop(outputs);
    let sum: i32 = program.call("weigh", [(&matrix).into()])?.get(0)?;
    assert_eq!(sum, 5 * (8 * seed + 16 + 24));
    Ok(())
}

#[test]
fn version_2_still_runs() {
    for backend in ["vulkan", "gl"] {
        let (device, program) = open(backend);
        exercise(&device, &program, 1).unwrap();
        exercise(&device, &device.load_untrusted(VERSION_2).unwrap(), 1).unwrap();
    }
    for device in ["cpu", "vulkan"] {
        let run = ["run", "runtime/tests/version2.gpk", "--device", device];
        let printed = output(gangplank().args(run)).unwrap();
        assert_eq!(printed, "120\n( 12, 4, 8 )\n8 1.122e-29\n");
    }
}

#[test]
fn threads_share_a_program_and_its_globals() {
    let (device, program) = open("vulkan");
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let (device, program) = (&device, &program);
            scope.spawn(move || {
                for _ in 0..5 {
                    exercise(device, program, seed).unwrap();
                    program.call("count", []).unwrap();
                }
            });
        }
    });
    assert_eq!(program.call("count", []).unwrap().get(0), Ok(21i64));
    let other = device.load(VERSION_2).unwrap();
    assert_eq!(other.call("count", []).unwrap().get(0), Ok(1i64));
}

#[test]
fn functions_are_listed() {
    let (device, program) = open("vulkan");
    let listed: Vec<_> = program.functions().map(|it| it.to_string()).collect();
    assert_eq!(listed[0], "double(index, memref<?xi32>) -> ()");
    assert_eq!(listed[1], "repeat(memref<?xi32>, index) -> memref<?x?xi32>");
    let add = program.functions().find(|it| it.name() == "add").unwrap();
    assert_eq!([0, 1].map(|number| add.writes(number)), [false, true]);

    let old = device.load(VERSION_1).unwrap();
    assert_eq!(old.functions().count(), 0);
    assert_refused(old.call("sum", []), "compile it again");
}

#[test]
fn an_offload_has_its_functions_name_only_if_it_is_all_of_it() {
    let (device, program) = open("vulkan");
    let x = device.buffer(&[1, 2]).unwrap();
    program.launch("add", &[(&x).into(), (&x).into()]).unwrap();
    program.launch("double_0", &[(&x).into()]).unwrap();
    assert_eq!(x.read().unwrap(), [4, 8]);
    assert_refused(program.launch("double", &[(&x).into()]), "so `call` it");

    let fill = |name: &str, before: &str, after: &str| {
        format!(
            "func.func @{name}(%a: i32, %x: memref<4xi32>) {{
               {before}
               affine.parallel (%i) = (0) to (4) {{ affine.store %v, %x[%i] : memref<4xi32> }}
               {after}
               return
             }}\n"
        )
    };
    let computed = fill("computed", "%v = arith.addi %a, %a : i32", "");
    let stored = fill("stored", "", "affine.store %a, %x[0] : memref<4xi32>").replace("%v", "%a");
    let program = load(&device, &(computed + &stored));
    for name in ["computed", "stored"] {
        assert_refused(program.launch(name, &[]), "so `call` it");
    }
}

#[test]
fn results_are_the_callers_own() {
    let (device, program) = open("vulkan");
    let x = device.buffer(&[1, 2, 3, 4, 5, 6]).unwrap();
    for _ in 0..2 {
        let outputs = program.call("alias", [(&x).into()]).unwrap();
        let expected = [
            &[2, 3][..],
            &[1, 2, 3, 4, 5, 6],
            &[1, 4, 2, 5, 3, 6],
            &[2, 3],
            &[2, 3],
        ];
        for (number, values) in expected.into_iter().enumerate() {
            assert_eq!(outputs.read::<i32>(number).unwrap(), values);
            outputs.buffer(number).unwrap().write(0, &[-1]).unwrap();
        }
        assert_eq!(outputs.sizes(2).unwrap(), [3, 2]);
    }
}

#[test]
fn host_code_reaches_arrays_of_either_kind_in_their_stated_layout() {
    let (device, program) = open("vulkan");
    let mut on_host = [1, 2, 3];
    program
        .call("swap", [(&mut on_host).into(), 2usize.into()])
        .unwrap();
    assert_eq!(on_host, [3, 2, 1]);

    let on_device = device.buffer(&[1, 2, 3, 4, 5]).unwrap();
    let evens = on_device.view(0, &[3], &[2]);
    program.call("swap", [evens.into(), 2usize.into()]).unwrap();
    assert_eq!(on_device.read().unwrap(), [5, 2, 3, 4, 1]);
    // The host's copy from the call before must not hide this.
    on_device.write(2, &[9]).unwrap();
    let evens = on_device.view(0, &[3], &[2]);
    program.call("swap", [evens.into(), 1usize.into()]).unwrap();
    assert_eq!(on_device.read().unwrap(), [9, 2, 5, 4, 1]);

    program
        .call("add", [(&on_device).into(), (&on_device).into()])
        .unwrap();
    assert_eq!(on_device.read().unwrap(), [18, 4, 10, 8, 2]);

    let inputs = [(&[-9.0f32, 0.0]).into(), (&[1.0, 2.0]).into(), true.into()];
    let outputs = program.call("mix", inputs).unwrap();
    assert_eq!(outputs.read::<f32>(0).unwrap(), [0.0, 3.0]);
    assert_eq!(outputs.read::<f64>(1).unwrap(), [-1.0, -2.0]);
    assert_eq!(outputs.get(2), Ok(9.0f32));

    let outputs = program
        .call("repeat", [(&[0i32; 0]).into(), 5usize.into()])
        .unwrap();
    assert_eq!(outputs.sizes(0).unwrap(), [5, 0]);
    assert_eq!(outputs.read::<i32>(0).unwrap(), [0; 0]);
}

#[test]
fn a_mistake_is_named_and_spoils_nothing() {
    let (device, program) = open("vulkan");
    let weigh = |input: Input| program.call("weigh", [input]);
    assert_refused(
        program.call("wiegh", []),
        "its functions are [double, repeat,",
    );
    assert_refused(
        program.call("weigh", []),
        "takes (memref<?xi32>), but was given 0",
    );
    let floats = "argument 0 of `weigh` must be memref<?xi32>, but is an array of f32";
    assert_refused(weigh((&[1.0f32]).into()), floats);
    assert_refused(weigh(Input::from(&[1, 2]).shaped(&[1, 2])), "sizes [1, 2]");
    assert_refused(weigh(1.into()), "a scalar i32");
    assert_refused(
        program.call("alias", [(&[1, 2]).into()]),
        "an array of 2 elements",
    );
    assert_refused(
        program.call("double", [1usize.into(), (&[1]).into()]),
        "read-only",
    );

    let x = device.buffer(&[1, 2, 3]).unwrap();
    let outside = program.call("swap", [x.view(0, &[2], &[2]).into(), 7usize.into()]);
    assert!(matches!(&outside, Err(Error::Host(text)) if text.starts_with("version2.mlir:88:")));
    assert_refused(outside, "index [7] is out of bounds");
    assert_eq!(x.read().unwrap(), [1, 2, 3]);
    let outputs = weigh((&x).into()).unwrap();
    assert_refused(
        outputs.read::<i32>(0),
        "result 0 is i32, not an array of i32",
    );
    assert_refused(outputs.get::<i32>(1), "no result 1");
    exercise(&device, &program, 1).unwrap();
}

#[test]
fn untrusted_code_has_a_limit_on_memory_that_each_call_starts_afresh_with() {
    let text = "func.func @leak(%count: index, %x: memref<1xi8>) {
      affine.for %i = 0 to %count { %m = memref.alloc() : memref<1073741824xi8> }
      memref.dealloc %x : memref<1xi8>
      return
    }";
    let device = Device::open_named("vulkan").unwrap();
    let bundle = Options::new().target("webgpu").compile(text).unwrap();
    let program = device.load_untrusted(&bundle).unwrap();
    let x = device.buffer(&[7u8]).unwrap();
    let leak = |count: usize| program.call("leak", [count.into(), (&x).into()]);
    assert_refused(leak(5), "over the limit of 4294967296");
    for _ in 0..3 {
        leak(3).unwrap();
    }
    assert_eq!(x.read().unwrap(), [7]);
}

/// Host code that has been changed at one place, in a bundle whose checksums are right.
fn forgery(seed: u64) -> Option<Vec<u8>> {
    let bundle = Bundle::read(VERSION_2).unwrap();
    let code = bundle.host_code().unwrap().unwrap();
    let mut json = serde_json::to_value(&code).unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    // The last is the first buffer of a memory, which in the device's is the application's.
    let numbers = [
        0,
        1,
        2,
        3,
        4,
        9,
        64,
        255,
        u32::MAX.into(),
        1 << 63,
        u64::MAX,
        1 << 32,
    ];
    for _ in 0..3 {
        let part = ["functions", "functions", "functions", "exports", "types"][random.usize(..5)];
        let mut candidates = leaves(&mut json[part]);
        candidates.retain(|leaf| leaf.is_number() || leaf.is_boolean());
        let leaf = random.choice(candidates).unwrap();
        *leaf = match &*leaf {
            Value::Bool(flag) => Value::Bool(!flag),
            _ => random.choice(numbers).unwrap().into(),
        };
    }
    let forged = HostCode {
        globals: code.globals,
        ..serde_json::from_value(json).ok()?
    };
    let mut writer = Writer::default();
    writer.host = Some(forged);
    // No kernel, so that a seed costs no pipeline. Each launch is then an error.
    let build = bundle
        .builds
        .iter()
        .find(|it| it.label() == "webgpu (software)")
        .unwrap();
    let mut program = bundle.start_of(build).unwrap().0;
    program.offloads.clear();
    program.kernels.clear();
    writer.add("webgpu", &program).unwrap();
    Some(writer.finish())
}

/// The runtime would give a panic as [`Error::Device`].
#[test]
fn forged_host_code_gets_an_error_and_reaches_no_other_buffer() {
    let device = Device::open_named("vulkan").unwrap();
    let secret = device.buffer(&[42; 8]).unwrap();
    let seeds = std::env::var("GANGPLANK_FORGERIES").map_or(150, |it| it.parse().unwrap());
    let [mut refused, mut failed, mut ran] = [0; 3];
    for (seed, bundle) in (0..seeds).filter_map(|seed| Some((seed, forgery(seed)?))) {
        let program = match device.load_untrusted(&bundle) {
            Ok(program) => program,
            Err(error) => {
                assert!(matches!(error, Error::Bundle(_)), "seed {seed}: {error}");
                refused += 1;
                continue;
            }
        };
        let [mut a, mut b] = [[1, 2, 3]; 2];
        let calls: [(&str, Vec<Input>); 6] = [
            ("main", vec![]),
            ("count", vec![]),
            ("double", vec![0usize.into(), (&mut a).into()]),
            ("swap", vec![(&mut b).into(), 1usize.into()]),
            ("alias", vec![(&[1, 2, 3, 4, 5, 6]).into()]),
            (
                "mix",
                vec![(&[1f32; 2]).into(), (&[1.0; 2]).into(), true.into()],
            ),
        ];
        for (name, mut inputs) in calls {
            let pauses = std::cell::Cell::new(0);
            let caller = Caller {
                output: &mut std::io::sink(),
                has_given_up: &|| pauses.replace(pauses.get() + 1) > 10,
            };
            match raw_call(&program, name, &mut inputs, Some(caller)) {
                Err(error @ Error::Device(_)) => panic!("seed {seed}, `{name}`: {error}"),
                Err(_) => failed += 1,
                Ok(_) => ran += 1,
            }
        }
    }
    assert!(refused > 0 && failed > 0 && ran > 0);
    assert_eq!(secret.read().unwrap(), [42; 8]);
}
