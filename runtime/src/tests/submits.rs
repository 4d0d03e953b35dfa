//! When work reaches the device, and what becomes of it there.

use super::*;

/// `x[i] += k`, one step at a time, so that nothing tells beforehand how long it takes.
fn slow_add(memory: &Memory) -> Program {
    let body = "for (var k = 0u; k < p.w1; k++) { b0[p.w0 + id.x] += 1u; }";
    program(
        memory,
        1,
        vec![variant(
            &[(&[0], true)],
            &["add(offset(0), first_block(0))", "argument(1)"],
            body,
        )],
    )
}

#[test]
fn work_of_unknown_length_starts_at_once_and_can_be_polled() {
    on_each_backend(|memory| {
        let mut add = load(slow_add(memory), memory);
        let x = buffer(memory, [0; 64]);
        launch(&mut add, memory, &[(x, 0, 64)], 1000).unwrap();
        assert_eq!(stats(memory).submits, 1);
        let device = memory.device_mut().unwrap();
        while !device.has_finished(device.ticket()).unwrap() {
            std::thread::yield_now();
        }
        assert_eq!(words(memory, x), [1000; 64]);
    });
}

#[test]
fn a_large_grid_of_unknown_length_is_divided_among_submits() {
    const BLOCKS: u32 = 1024;
    let memory = &mut open("vulkan", DeviceOptions::default());
    let body = "b0[256u * p.w0 + id.x] += p.w0 + id.x / 256u;";
    let mut program = program(
        memory,
        1,
        vec![variant(&[(&[0], true)], &["first_block(0)"], body)],
    );
    program.target.device.class = gangplank_abi::DeviceClass::Gpu;
    let dispatch = &mut program.offloads[0].dispatches[0];
    (dispatch.grid[0], dispatch.block[0]) = (Expr::Const(BLOCKS.into()), Expr::Const(256));
    let mut number = load(program, memory);
    let x = buffer(memory, (0..256 * BLOCKS).map(|_| 1));
    launch(&mut number, memory, &[(x, 0, 256 * i64::from(BLOCKS))], 0).unwrap();
    assert!(
        stats(memory).submits >= 2 && stats(memory).launches == 1,
        "{:?}",
        stats(memory)
    );
    assert!(
        words(memory, x)
            .into_iter()
            .eq((0..256 * BLOCKS).map(|at| 1 + at / 256))
    );
}

#[test]
fn a_submit_stays_far_below_metals_count_of_command_buffers() {
    // Timing gives each change of kernel a pass, and so does a clear between launches.
    let memory = &mut open(
        "vulkan",
        DeviceOptions {
            time_kernels: true,
            ..AS_A_CARD
        },
    );
    let mut kernels = [(); 2].map(|()| load(axpy(memory), memory));
    let x = buffer(memory, [0]);
    let y = buffer(memory, [1]);
    let mut most = 0;
    for step in 0..3000 {
        launch(&mut kernels[step % 2], memory, &[(x, 0, 1), (y, 0, 1)], 1).unwrap();
        most = most.max(memory.device().unwrap().passes_in_batch());
    }
    assert!((2..=128).contains(&most), "{most}");
    assert_eq!(words(memory, x), [3000]);
}

#[test]
fn work_that_was_killed_in_silence_is_an_error_and_gives_no_data() {
    let memory = &mut open("gl", DeviceOptions::default());
    let mut axpy = load(axpy(memory), memory);
    let x = buffer(memory, [1]);
    let y = buffer(memory, [1]);
    launch(&mut axpy, memory, &[(x, 0, 1), (y, 0, 1)], 1).unwrap();
    memory.device_mut().unwrap().kill_recorded_work();
    for _ in 0..2 {
        let message = memory.read(x, 0, 4).unwrap_err().to_string();
        assert!(
            message.contains("ended some of its work") && message.contains("watchdog"),
            "{message}"
        );
    }
}

#[test]
fn the_pool_reuses_its_buffers_and_does_not_grow() {
    const MIB: u64 = 1 << 20;
    let memory = &mut open("vulkan", AS_A_CARD);
    let device = memory.device_mut().unwrap();
    let mut round = |size: u64| {
        let buffers = [size; 3].map(|size| device.allocate(size * MIB).unwrap());
        buffers
            .into_iter()
            .rev()
            .for_each(|buffer| device.release(buffer));
        (buffers, device.pool_bytes())
    };
    let first = round(256);
    assert_eq!((round(256), first.1), (first, 768 * MIB));
    for size in [128, 160, 192, 224, 256, 144] {
        assert!(round(size).1 <= 1024 * MIB, "{size}");
    }
}
