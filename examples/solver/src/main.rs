use gangplank_runtime::{Device, Input, Result};

const SOLVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/solver.gpk"));
const N: usize = 15;

fn main() -> Result<()> {
    let program = Device::open()?.load(SOLVER)?;

    // One edge of the plate is hot.
    let mut plate = vec![0.0f32; N * N];
    plate[..N].fill(100.0);

    let inputs = [Input::from(&mut plate).shaped(&[N, N]), 0.01f32.into()];
    let sweeps: i32 = program.call("solve", inputs)?.get(0)?;
    println!(
        "{sweeps} sweeps, and the centre is at {:.1}",
        plate[N * N / 2]
    );
    Ok(())
}
