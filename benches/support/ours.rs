//! Plain loop nests, compiled and run as `gangplank run` does.

use gangplank::session::{Parsed, Session, Settings};
use gangplank_abi::Target;
use gangplank_frontend::Source;
use gangplank_interpreter::{Interpreter, MemRef, Value};
use gangplank_runtime::raw::{Adapter, Device, DeviceOptions, Place};

use super::features::ELEMENTS;
use super::{Work, saxpy_result, sum_result};

/// With no `adapter`, it runs on the CPU reference.
pub fn load(text: &str, adapter: Option<&Adapter>, settings: Settings) -> Interpreter {
    let parsed = Parsed::read(Source::new("benchmark", text)).unwrap();
    let device = adapter.map(|adapter| Device::open(adapter, DeviceOptions::default()).unwrap());
    let session = Session::new(parsed, device, settings, &mut |_| {});
    session.unwrap().into_interpreter()
}

pub(super) fn array(interpreter: &mut Interpreter, values: &[f32]) -> MemRef {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    let buffer = interpreter
        .memory()
        .allocate(bytes.len() as u64, Place::Host)
        .unwrap();
    interpreter.memory().write(buffer, 0, bytes).unwrap();
    MemRef {
        buffer,
        base: 0,
        offset: 0,
        sizes: [values.len() as i64][..].into(),
        strides: [1][..].into(),
    }
}

pub fn saxpy(adapter: &Adapter, values: &[f32], rounds: u32) -> Work<'static> {
    let mut interpreter = load(
        include_str!("../programs/saxpy.mlir"),
        Some(adapter),
        Settings::default(),
    );
    let x = array(&mut interpreter, values);
    let y = array(&mut interpreter, values);
    let result = y.buffer;
    let arguments = [
        Value::Scalar(rounds.into()),
        Value::MemRef(x),
        Value::MemRef(y),
    ];
    interpreter
        .call("saxpy", &arguments, &mut std::io::sink())
        .unwrap();
    let found = interpreter
        .memory()
        .read(result, 0, size_of_val(values) as u64)
        .unwrap();
    assert!(
        found == bytemuck::cast_slice::<f32, u8>(&saxpy_result(values, rounds)),
        "our saxpy is wrong"
    );
    Box::new(move || {
        drop(
            interpreter
                .call("saxpy", &arguments, &mut std::io::sink())
                .unwrap(),
        )
    })
}

pub fn sum(adapter: &Adapter, values: &[f32], rounds: u32) -> Work<'static> {
    let mut interpreter = load(
        include_str!("../programs/sum.mlir"),
        Some(adapter),
        Settings::default(),
    );
    let arguments = [
        Value::Scalar(rounds.into()),
        Value::MemRef(array(&mut interpreter, values)),
    ];
    let expected = [Value::Scalar(sum_result(values).to_bits().into())];
    Box::new(move || {
        assert_eq!(
            interpreter
                .call("sum", &arguments, &mut std::io::sink())
                .unwrap(),
            expected
        )
    })
}

/// A program of [`super::features`]. The test programs check what these compute.
pub fn probe(adapter: &Adapter, target: &Target, text: &str) -> Work<'static> {
    let settings = Settings {
        target: Some(target.clone()),
        ..Settings::default()
    };
    let mut interpreter = load(text, Some(adapter), settings);
    // These bytes are a small, normal number at every type, and there are enough of them for the
    // widest.
    let values = vec![f32::from_ne_bytes([0x38; 4]); 2 * ELEMENTS];
    let arguments = [(); 3].map(|()| {
        Value::MemRef(MemRef {
            sizes: [ELEMENTS as i64][..].into(),
            ..array(&mut interpreter, &values)
        })
    });
    Box::new(move || {
        drop(
            interpreter
                .call("probe", &arguments, &mut std::io::sink())
                .unwrap(),
        )
    })
}

pub const OPS_PER_HOST_ROUND: u64 = 8;

pub fn host_loop(values: &[f32], rounds: u32) -> Work<'static> {
    let mut interpreter = load(
        include_str!("../programs/host_loop.mlir"),
        None,
        Settings::default(),
    );
    let arguments = [
        Value::Scalar(rounds.into()),
        Value::MemRef(array(&mut interpreter, values)),
    ];
    let total = (0..rounds as usize)
        .map(|i| i * 7 % 64)
        .fold(0.0, |before, at| values[at] * at as f32 - before);
    let expected = [Value::Scalar(f32::to_bits(total).into())];
    Box::new(move || {
        assert_eq!(
            interpreter
                .call("host_loop", &arguments, &mut std::io::sink())
                .unwrap(),
            expected
        )
    })
}
