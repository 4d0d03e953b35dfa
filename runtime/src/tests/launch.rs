use gangplank_abi::{Capability, Fault, Scratch};

use super::*;

#[test]
fn dependent_launches_share_submits_and_move_each_buffer_once() {
    on_each_backend(|memory| {
        let mut axpy = load(axpy(memory), memory);
        let x = buffer(memory, [1, 2, 3]);
        let y = buffer(memory, [10, 20, 30]);
        for k in 0..1000 {
            launch(&mut axpy, memory, &[(x, 0, 3), (y, 0, 3)], k).unwrap();
        }
        assert_eq!(words(memory, x), [4_995_001, 9_990_002, 14_985_003]);
        assert_eq!(words(memory, y), [10, 20, 30]);
        let Stats {
            launches,
            submits,
            bytes_uploaded,
            bytes_downloaded,
            ..
        } = stats(memory);
        assert_eq!((launches, bytes_uploaded, bytes_downloaded), (1000, 24, 12));
        assert!((4..500).contains(&submits), "{submits}");
    });
}

#[test]
fn a_host_write_does_not_overtake_an_earlier_launch() {
    on_each_backend(|memory| {
        let mut axpy = load(axpy(memory), memory);
        let x = buffer(memory, [0]);
        for k in 1..=100 {
            // The pool hands out the same device buffer each time.
            let y = buffer(memory, [k]);
            launch(&mut axpy, memory, &[(x, 0, 1), (y, 0, 1)], 1).unwrap();
            memory.free(y).unwrap();
        }
        assert_eq!(words(memory, x), [5050]);
    });
}

#[test]
fn arguments_may_alias() {
    on_each_backend(|memory| {
        let mut axpy = load(axpy(memory), memory);
        let x = buffer(memory, [1, 2, 3, 4]);
        launch(&mut axpy, memory, &[(x, 0, 4), (x, 0, 4)], 2).unwrap();
        launch(&mut axpy, memory, &[(x, 0, 2), (x, 2, 2)], 10).unwrap();
        assert_eq!(words(memory, x), [93, 126, 9, 12]);
    });
}

#[test]
fn packed_arguments_still_alias() {
    on_each_backend(|memory| {
        let body = "b0[p.w0 + id.x] = b0[p.w1 + id.x] + 1u; b1[p.w2 + id.x] *= 2u;";
        let kernel = variant(
            &[(&[0, 1], true), (&[2], true)],
            &["offset(0)", "offset(1)", "offset(2)"],
            body,
        );
        let mut packed = load(program(memory, 3, vec![kernel]), memory);
        let x = buffer(memory, 0..100);
        let y = buffer(memory, [10, 20, 30]);
        let z = buffer(memory, [7, 8]);
        launch(&mut packed, memory, &[(x, 97, 2), (y, 1, 2), (x, 97, 2)], 0).unwrap();
        launch(&mut packed, memory, &[(x, 0, 2), (y, 0, 2), (z, 0, 2)], 0).unwrap();
        assert_eq!(
            words(memory, x),
            [11, 21]
                .into_iter()
                .chain(2..97)
                .chain([42, 62, 99])
                .collect::<Vec<_>>()
        );
        assert_eq!(
            (words(memory, y), words(memory, z)),
            (vec![10, 20, 30], vec![14, 16])
        );
    });
}

#[test]
fn grids_are_split_and_large_allocations_are_bound_by_range_or_in_pages() {
    on_each_backend(|memory| {
        let mut program = axpy(memory);
        (
            program.target.device.max_grid_size,
            program.target.device.max_binding_bytes,
        ) = (7, 1024);
        let mut axpy = load(program, memory);
        let x = buffer(memory, 0..5000);
        let y = buffer(memory, 0..100);
        launch(&mut axpy, memory, &[(x, 4001, 100), (y, 0, 100)], 1).unwrap();
        launch(&mut axpy, memory, &[(x, 9999, 0), (y, 0, 0)], 1).unwrap();
        let expected = (0..5000).map(|i| {
            if (4001..4101).contains(&i) {
                2 * i - 4001
            } else {
                i
            }
        });
        assert_eq!(words(memory, x), expected.collect::<Vec<_>>());
        assert_eq!(
            (stats(memory).launches, stats(memory).bytes_uploaded),
            (1, 5000 * 4 - 3 * 4096 + 400)
        );
        let [x, y] = [(); 2].map(|()| buffer(memory, 0..5000));
        launch(&mut axpy, memory, &[(x, 1000, 600), (y, 3000, 600)], 1).unwrap();
        let expected = (0..5000).map(|i| match i {
            1000..1600 => 2 * i + 2000,
            _ => i,
        });
        assert_eq!(words(memory, x), expected.collect::<Vec<_>>());
        let error = launch(&mut axpy, memory, &[(x, 0, 5000), (y, 0, 5000)], 1).unwrap_err();
        let bindings = memory.device().unwrap().target().device.max_storage_buffers;
        assert_eq!(
            error.to_string(),
            format!(
                "kernel `kernel` uses an array of 20000 bytes, and one binding shows at most \
                 1024, so the number of its bindings is 40, over the limit of {bindings}"
            )
        );
    });
}

#[test]
fn guards_choose_the_variant_and_block_sizes_are_patched() {
    on_each_backend(|memory| {
        let mark = |value| variant(&[(&[0], true)], &[], &format!("b0[id.x] = {value}u;"));
        let mut program = program(
            memory,
            1,
            vec![
                Variant {
                    guard: Some(expr("lt(block(0), 3)")),
                    ..mark(1)
                },
                mark(2),
            ],
        );
        let dispatch = &mut program.offloads[0].dispatches[0];
        (dispatch.grid[0], dispatch.block[0]) = (expr("1"), expr("argument(1)"));
        let mut marks = load(program, memory);
        let x = buffer(memory, [0; 5]);
        for threads in [4, 2, 0] {
            launch(&mut marks, memory, &[(x, 0, 5)], threads).unwrap();
        }
        assert_eq!(words(memory, x), [1, 1, 2, 2, 0]);
        let error = launch(&mut marks, memory, &[(x, 0, 5)], 5000).unwrap_err();
        assert!(
            matches!(error, Error::OverLimit { needed: 5000, .. }),
            "{error}"
        );
    });
}

#[test]
fn a_result_costs_one_submit_and_its_own_bytes() {
    for backend in ["vulkan", "gl"] {
        let memory = &mut open(
            backend,
            DeviceOptions {
                time_kernels: true,
                ..DeviceOptions::default()
            },
        );
        let kernel = variant(
            &[(&[0], false), (&[1], true)],
            &[],
            "b1[0] = b0[0] + b0[1];",
        );
        let mut program = program(memory, 2, vec![kernel]);
        let offload = &mut program.offloads[0];
        (offload.dispatches[0].operands[1], offload.results) = (Operand::Scratch(0), vec![0]);
        offload.scratch.push(Scratch {
            element: ScalarType::I32,
            length: expr("1000"),
        });
        let mut sum = load(program, memory);
        let x = buffer(memory, [40, 2]);
        assert_eq!(
            launch(&mut sum, memory, &[(x, 0, 1), (x, 0, 0)], 0).unwrap()[..],
            [42]
        );
        let Stats {
            submits,
            bytes_downloaded,
            kernels,
            ..
        } = stats(memory);
        assert_eq!((submits, bytes_downloaded, kernels[0].launches), (1, 4, 1));
        assert!(
            kernels[0].seconds.is_some_and(|seconds| seconds > 0.0),
            "{kernels:?}"
        );
    }
}

#[test]
fn spilled_words_arrive_and_a_fault_withholds_results() {
    on_each_backend(|memory| {
        let kernel = Variant {
            spilled: parameters(&["argument(1)"]),
            faults: vec![Fault {
                message: "too large".into(),
                location: "a.mlir:1:2".into(),
                subscript: None,
            }],
            ..variant(
                &[(&[0], true)],
                &[],
                "b0[0] += aux[1]; if aux[1] > 40000u { aux[0] = 1u; }",
            )
        };
        let mut add = load(program(memory, 1, vec![kernel]), memory);
        let x = buffer(memory, [0]);
        // More slots than the buffer holds at once.
        (1..=33_000).for_each(|k| drop(launch(&mut add, memory, &[(x, 0, 1)], k).unwrap()));
        assert_eq!(words(memory, x), [33_000 * 33_001 / 2]);
        [50_000, 1]
            .into_iter()
            .for_each(|k| drop(launch(&mut add, memory, &[(x, 0, 1)], k).unwrap()));
        let message = memory.read(x, 0, 4).unwrap_err().to_string();
        assert!(
            message.starts_with("a.mlir:1:2: too large") && message.contains(&stats(memory).device),
            "{message}"
        );
    });
}

#[test]
fn bad_arguments_are_refused() {
    let memory = &mut open("vulkan", DeviceOptions::default());
    let mut axpy = load(axpy(memory), memory);
    let x = buffer(memory, 0..4);
    let freed = buffer(memory, 0..4);
    memory.free(freed).unwrap();
    for (views, complaint) in [
        (
            &[(x, 2, 3), (x, 0, 3)][..],
            "reaches outside its allocation of 4 elements",
        ),
        (&[(x, -1, 1), (x, 0, 1)], "reaches outside"),
        (&[(x, 0, -1), (x, 0, 1)], "its shape must be [?]"),
        (
            &[(x, 0, 1), (freed, 0, 1)],
            "argument 1 of `offload` was already freed",
        ),
        (&[(x, 0, 1)], "argument 1 of `offload` must be a buffer"),
    ] {
        let message = launch(&mut axpy, memory, views, 0).unwrap_err().to_string();
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn code_that_declares_too_much_is_not_loaded() {
    let memory = open("vulkan", DeviceOptions::default());
    let mut program = axpy(&memory);
    let declaration = [
        2 << 16 | spirv::Op::Capability as u32,
        Capability::StorageBuffer8BitAccess as u32,
    ];
    program.kernels[0].variants[0]
        .spirv
        .splice(5..5, declaration);
    let message = Executable::load(program, memory.device().unwrap())
        .err()
        .unwrap()
        .to_string();
    assert!(
        message.contains("needs the capability StorageBuffer8BitAccess"),
        "{message}"
    );
}

#[test]
fn what_naga_refuses_is_an_error() {
    let memory = &mut open("gl", DeviceOptions::default());
    let mut program = axpy(memory);
    program.kernels[0].variants[0]
        .spirv
        .extend([1 << 16 | spirv::Op::Kill as u32]);
    let mut broken = load(program, memory);
    let x = buffer(memory, [0]);
    let message = launch(&mut broken, memory, &[(x, 0, 1), (x, 0, 1)], 0)
        .unwrap_err()
        .to_string();
    assert!(
        message.starts_with("naga refused kernel `kernel`"),
        "{message}"
    );
}

#[test]
fn a_lost_device_gives_errors_and_no_data() {
    on_each_backend(|memory| {
        let mut axpy = load(axpy(memory), memory);
        let x = buffer(memory, [1]);
        let y = buffer(memory, [1]);
        launch(&mut axpy, memory, &[(x, 0, 1), (y, 0, 1)], 1).unwrap();
        memory.device().unwrap().lose();
        for _ in 0..2 {
            let read = memory.read(x, 0, 4);
            assert!(matches!(read, Err(Error::DeviceLost(_))), "{read:?}");
        }
    });
}
