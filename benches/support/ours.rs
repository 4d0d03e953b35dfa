//! Plain loop nests, compiled and run as `gangplank run` does.

use gangplank::driver::{self, Compiler, Numerics};
use gangplank_abi::Target;
use gangplank_frontend::Source;
use gangplank_interpreter::{Interpreter, MemRef, Value};
use gangplank_runtime::raw::{Adapter, Device, DeviceOptions, Executable, Place};

use super::features::ELEMENTS;
use super::{Work, saxpy_result, sum_result};

pub fn load(text: &str, device: Option<(&Adapter, &Target)>) -> Interpreter<'static> {
    load_with(text, device, Numerics::default())
}

pub fn load_with(
    text: &str,
    device: Option<(&Adapter, &Target)>,
    numerics: Numerics,
) -> Interpreter<'static> {
    let source = Source::new("benchmark", text);
    let mut module = driver::read(&source).unwrap();
    let device = device.map(|(adapter, target)| {
        let device = Device::open(adapter, DeviceOptions::default()).unwrap();
        let target = target.intersect(device.target());
        let compiler = Compiler {
            source: &source,
            target: &target,
            numerics,
        };
        let executable = Executable::load(compiler.compile(&mut module).unwrap(), &device).unwrap();
        (device, executable)
    });
    Interpreter::new(Box::leak(Box::new(module)), device)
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
        Some((adapter, &adapter.target())),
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
        Some((adapter, &adapter.target())),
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
    let mut interpreter = load(text, Some((adapter, target)));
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
    let mut interpreter = load(include_str!("../programs/host_loop.mlir"), None);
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
