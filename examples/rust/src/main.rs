use gangplank_runtime::{Device, Result};

const KERNELS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.gpk"));

fn main() -> Result<()> {
    let device = Device::open()?;
    let program = device.load(KERNELS)?;

    let values: Vec<f32> = (0..1000).map(|i| i as f32).collect();
    let x = device.buffer(&values)?;
    let y = device.zeroed::<f32>(values.len())?;

    program.launch("saxpy", &[2.0f32.into(), (&x).into(), (&y).into()])?;
    let total: f32 = program.launch("sum", &[(&y).into()])?.get(0)?;
    println!("y starts with {:?}, and sums to {total}", &y.read()?[..3]);
    Ok(())
}
