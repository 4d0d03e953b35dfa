//! The Rust interface, on the bundle of format version 1 and on forgeries of it.

use std::io::Write;

use gangplank::runtime::{Argument, Buffer, Device, Error, Program, Result, Results};
use serde_json::{Value, json};

pub const VERSION_1: &[u8] = include_bytes!("../../runtime/tests/version1.gpk");

fn open(backend: &str) -> (Device, Program) {
    let device = Device::open_named(backend).unwrap();
    let program = device.load(VERSION_1).unwrap();
    (device, program)
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, cause: &str) {
    let message = outcome.err().expect("it must fail").to_string();
    assert!(message.contains(cause), "{message}");
}

/// Launches `blocks` blocks of 8 threads, each of which adds `amount`.
fn count(program: &Program, blocks: usize, amount: i64, total: &Buffer<i64>) -> Result<Results> {
    let sizes = [blocks, 1, 1, 8, 1, 1].map(Argument::from);
    program.launch(
        "count",
        &[&sizes[..], &[amount.into(), total.into()]].concat(),
    )
}

/// Launches every offload that prints nothing, and gives a number that depends on them all.
fn exercise(device: &Device, program: &Program) -> Result<i64> {
    let x = device.buffer(&(0..1001).map(|value| value as f32).collect::<Vec<_>>())?;
    program.launch("saxpy", &[2.0f32.into(), (&x).into(), (&x).into()])?;
    let sum: f32 = program.launch("sum", &[x.view(1, &[1000], &[1])])?.get(0)?;
    let (matrix, sums) = (
        device.buffer(&[1, 2, 3, 4, 5, 6])?,
        device.zeroed::<i32>(2)?,
    );
    program.launch(
        "row_sums",
        &[matrix.view(3, &[2, 3], &[-3, 1]), (&sums).into()],
    )?;
    let total = device.zeroed(1)?;
    count(program, 2, 1 << 40, &total)?;
    Ok(total.read()?[0] + sum as i64 + i64::from(sums.read()?[0]))
}

const EXERCISED: i64 = (16 << 40) + 3 * 500_500 + 15;

#[test]
fn every_offload_of_version_1_still_runs() {
    for backend in ["vulkan", "gl"] {
        let (device, program) = open(backend);
        assert_eq!(exercise(&device, &program), Ok(EXERCISED));
        assert_eq!(
            exercise(&device, &device.load_untrusted(VERSION_1).unwrap()),
            Ok(EXERCISED)
        );
    }
}

#[test]
fn wrong_arguments_are_named_and_spoil_nothing() {
    let (device, program) = open("vulkan");
    let (other, _) = open("vulkan");
    let x = device.buffer(&[1.0f32; 6]).unwrap();
    let matrix = device.buffer(&[1; 6]).unwrap();
    let (sum, foreign) = (
        |x: Argument| program.launch("sum", &[x]),
        other.zeroed::<f32>(1).unwrap(),
    );
    assert_refused(
        program.launch("summ", &[]),
        "no offload `summ`; its offloads are [saxpy, sum,",
    );
    assert_refused(
        program.launch("sum", &[]),
        "`sum` takes (memref<?xf32>), but was given 0",
    );
    assert_refused(
        program.launch("saxpy", &[2.0.into(), (&x).into(), (&x).into()]),
        "must be f32, but is a scalar f64",
    );
    assert_refused(sum((&foreign).into()), "another device");
    assert_refused(sum(x.shaped(&[5])), "a buffer of 6 elements with sizes [5]");
    assert_refused(sum(x.shaped(&[2, 3])), "sizes [2, 3]");
    assert_refused(sum(x.view(0, &[3], &[2])), "strides [2]");
    assert_refused(sum(x.view(4, &[3], &[1])), "leaves its 6 elements");
    assert_refused(
        sum(x.view(usize::MAX, &[usize::MAX], &[1])),
        "leaves its 6 elements",
    );
    assert_refused(
        program.launch("row_sums", &[(&matrix).into(), (&matrix).into()]),
        "without sizes",
    );
    assert_refused(x.read_into(usize::MAX, &mut [0.0]), "outside a buffer of 6");
    assert_refused(device.zeroed::<f64>(usize::MAX), "over the limit");
    assert_refused(device.zeroed::<u8>(1 << 35), "over the limit");

    let results = sum((&x).into()).unwrap();
    assert_refused(results.get::<i32>(0), "result 0 is f32, not i32");
    assert_refused(results.get::<f32>(1), "no result 1");
    assert_eq!(results.get(0), Ok(6.0f32));
    let empty = device.buffer::<f32>(&[]).unwrap();
    assert_eq!(
        (sum((&empty).into()).unwrap().get(0), empty.read()),
        (Ok(0.0f32), Ok(Vec::new()))
    );
}

#[test]
fn bytes_are_written_at_any_offset_and_reused_memory_is_zeroed() {
    let device = Device::open_named("vulkan").unwrap();
    let buffer = device.buffer(&[0xffu8; 11]).unwrap();
    let mut expected = [0xff; 11];
    for (first, end) in (0..=11).flat_map(|first| (first..=11).map(move |end| (first, end))) {
        expected[first..end].fill((11 * first + end) as u8);
        buffer.write(first, &expected[first..end]).unwrap();
        assert_eq!(buffer.read().unwrap(), expected);
    }
    drop(buffer);
    assert_eq!(device.zeroed::<u8>(11).unwrap().read().unwrap(), [0; 11]);
}

#[test]
fn threads_share_a_device_and_a_program() {
    fn is_shareable<T: Send + Sync>(_: &T) {}
    let (device, program) = open("vulkan");
    let total = device.zeroed(1).unwrap();
    is_shareable(&(
        &device,
        &program,
        &total,
        Argument::from(&total),
        count(&program, 0, 1, &total),
    ));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..25).for_each(|_| drop(count(&program, 1, 1, &total).unwrap()));
                assert_eq!(exercise(&device, &program), Ok(EXERCISED));
            });
        }
    });
    assert_eq!(total.read(), Ok(vec![4 * 25 * 8]));
}

#[test]
fn a_fault_is_given_by_every_later_call() {
    let (device, program) = open("vulkan");
    let total = device.zeroed(1).unwrap();
    count(&program, 1, -1, &total).unwrap();
    assert!(matches!(device.wait(), Err(Error::Fault(fault))
            if fault.location.starts_with("version1.mlir:")));
    assert_refused(total.read(), "the amount must be positive");
}

/// A driver that ends loops early must give an error, whichever builds the bundle has.
#[test]
fn a_long_loop_is_right_or_an_error() {
    const LENGTH: usize = 70_000;
    let for_hardware = forged("manifest.json", |manifest| {
        manifest["builds"]
            .as_array_mut()
            .unwrap()
            .retain(|build| build["target"]["device"]["class"] == "gpu");
    });
    for (bundle, cause) in [
        (VERSION_1, "ends a thread's loops"),
        (&for_hardware, "would not notice"),
    ] {
        let device = Device::open_named("vulkan").unwrap();
        let (ones, sums) = (
            device.buffer(&vec![1; LENGTH]).unwrap(),
            device.zeroed::<i32>(1).unwrap(),
        );
        let launch = |program: Program| {
            program.launch("row_sums", &[ones.shaped(&[1, LENGTH]), (&sums).into()])
        };
        match device
            .load(bundle)
            .and_then(launch)
            .and_then(|_| sums.read())
        {
            Ok(sums) => assert_eq!(sums, [LENGTH as i32]),
            failed => assert_refused(failed, cause),
        }
    }
}

#[test]
fn an_application_shares_its_plain_device_and_its_buffers() {
    use wgpu::BufferUsages as Usages;
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    // No feature and the default limits; an error that escaped our scopes would panic.
    let (own, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let create = |size, usage| {
        own.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    };
    let usage = Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST;
    let shared = create(16, usage);
    let readback = create(16, Usages::MAP_READ | Usages::COPY_DST);
    queue.write_buffer(&shared, 0, bytemuck::cast_slice(&[1.0f32, 2.0, 3.0, 4.0]));

    let device = Device::from_wgpu(&adapter, &own, &queue);
    let program = device.load(VERSION_1).unwrap();
    assert_eq!(exercise(&device, &program), Ok(EXERCISED));
    assert_refused(device.adopt::<f32>(&readback, 1), "needs the usages");
    assert_refused(device.adopt::<f32>(&create(20, usage), 5), "too small");
    let [x, y] = [(); 2].map(|()| device.adopt::<f32>(&shared, 3).unwrap());
    program
        .launch("saxpy", &[10.0f32.into(), (&x).into(), (&y).into()])
        .unwrap();
    drop((x, y));
    // This would clear the application's buffer, if that had joined our pool.
    device.zeroed::<f32>(4).unwrap();

    let mut encoder = own.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(&shared, 0, &readback, 0, 16);
    queue.submit([encoder.finish()]);
    readback.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    own.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_eq!(
        bytemuck::cast_slice::<u8, f32>(&readback.get_mapped_range(..).unwrap()),
        [11.0, 22.0, 33.0, 4.0]
    );

    let destroyed = device.adopt::<f32>(&shared, 4).unwrap();
    shared.destroy();
    assert_refused(destroyed.read(), "destroyed");
}

fn exercise_bundle(device: &Device, bundle: &[u8]) -> Result<i64> {
    exercise(device, &device.load(bundle)?)
}

#[test]
fn a_cut_or_changed_bundle_gives_an_error_or_the_right_result() {
    let device = Device::open_named("vulkan").unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut bundle = VERSION_1.to_vec();
    // Most bytes are under a checksum, so half of the changes go to the directory at the end, which
    // is not.
    let directory = rawzip::ZipArchive::from_slice(VERSION_1)
        .unwrap()
        .directory_offset() as usize;
    let mut accepted = 0;
    for start in [0, directory].into_iter().cycle().take(40) {
        let at = random.usize(start..bundle.len());
        assert_refused(device.load(&bundle[..at]), "damaged");
        bundle[at] ^= random.u8(1..);
        match exercise_bundle(&device, &bundle) {
            Ok(result) => {
                assert_eq!(result, EXERCISED, "at {at}");
                accepted += 1;
            }
            failed => assert_refused(failed, "damaged"),
        }
        bundle[at] = VERSION_1[at];
    }
    assert!(
        accepted > 0,
        "no change was harmless, so no result was checked"
    );
}

/// The bundle of version 1, with the JSON files under `prefix` changed, and right checksums.
fn forged(prefix: &str, mut edit: impl FnMut(&mut Value)) -> Vec<u8> {
    let original = rawzip::ZipArchive::from_slice(VERSION_1).unwrap();
    let mut forgery = rawzip::ZipArchiveWriter::new(Vec::new());
    for header in original.entries().map(Result::unwrap) {
        let name = String::from_utf8(header.file_path().as_ref().to_vec()).unwrap();
        let mut contents = original
            .get_entry(header.wayfinder())
            .unwrap()
            .data()
            .to_vec();
        if name.starts_with(prefix) {
            let mut json = serde_json::from_slice(&contents).unwrap();
            edit(&mut json);
            contents = json.to_string().into_bytes();
        }
        let (mut entry, checksum) = forgery.new_file(name.as_str()).start().unwrap();
        let mut writer = checksum.wrap(&mut entry);
        writer.write_all(&contents).unwrap();
        let descriptor = writer.finish().unwrap().1;
        entry.finish(descriptor).unwrap();
    }
    forgery.finish().unwrap()
}

#[test]
fn plans_that_contradict_their_kernels_are_refused() {
    let device = Device::open_named("vulkan").unwrap();
    let huge = json!({"element": "f64", "length": "2147483647"});
    let cases = [
        (
            "/offloads/0/dispatches/0/kernel",
            json!(99),
            "does not match its kernel",
        ),
        (
            "/offloads/0/dispatches/0/operands/1",
            json!({"scratch": 0}),
            "does not match its kernel",
        ),
        (
            "/offloads/0/dispatches/0/grid/0",
            json!("div(1, 0)"),
            "undefined",
        ),
        (
            "/offloads/0/dispatches/0/block/0",
            json!("add(".repeat(100_000)),
            "malformed expression",
        ),
        (
            "/offloads/0/arguments/1/buffer/lanes",
            json!(0),
            "impossible type",
        ),
        ("/offloads/1/results/0", json!(7), "no scratch buffer"),
        (
            "/offloads/1/scratch",
            Value::Array(vec![huge; 1000]),
            "scratch memory",
        ),
        (
            "/kernels/0/variants/0/bindings/0/arguments",
            json!([]),
            "no buffer argument",
        ),
        (
            "/kernels/0/variants/0/bindings",
            json!([]),
            "that it is not given",
        ),
        (
            "/kernels/0/variants/0/immediates",
            json!([]),
            "that it is not given",
        ),
        ("/modules/0", json!("manifest.json"), "not SPIR-V"),
        ("/modules", json!([]), "one module for each variant"),
    ];
    for (pointer, value, cause) in cases {
        let bundle = forged("plans/", |plan| {
            *plan.pointer_mut(pointer).unwrap() = value.clone()
        });
        assert_refused(exercise_bundle(&device, &bundle), cause);
    }
    assert_refused(
        device.load(&forged("manifest.json", |manifest| {
            manifest["version"] = json!(3)
        })),
        "upgrade",
    );
}

pub fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

/// The runtime would give a panic as [`Error::Device`].
#[test]
fn no_forged_value_causes_a_panic() {
    let numbers = [0, 1, 2, 7, 65_535, u32::MAX.into(), u64::MAX].map(Value::from);
    let texts = [
        "0",
        "-1",
        "4294967296",
        "size(9, 9)",
        "argument(1)",
        "between(0, 1)",
        "i1",
        "f64",
    ]
    .map(Value::from);
    let mut device = Device::open_named("vulkan").unwrap();
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let bundle = forged(
            if seed % 4 == 0 {
                "manifest.json"
            } else {
                "plans/"
            },
            |json| {
                let leaf = random.choice(leaves(json)).unwrap();
                *leaf = match &*leaf {
                    Value::Bool(flag) => Value::Bool(!flag),
                    Value::String(_) => random.choice(&texts).unwrap().clone(),
                    _ => random.choice(&numbers).unwrap().clone(),
                };
            },
        );
        let outcome = device
            .load_untrusted(&bundle)
            .and_then(|program| exercise(&device, &program));
        assert!(
            !matches!(outcome, Err(Error::Device(_) | Error::DeviceLost(_))),
            "seed {seed}: {outcome:?}"
        );
        if device.wait().is_err() {
            device = Device::open_named("vulkan").unwrap();
        }
    }
}
