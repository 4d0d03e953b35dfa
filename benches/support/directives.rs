//! The same loops as `scf.parallel`, in OpenACC and in OpenMP.

use gangplank::session::Settings;
use gangplank_interpreter::{Interpreter, MemRef, Value};
use gangplank_runtime::raw::Adapter;

use super::ours::{array, load};
use super::{Work, saxpy_result, sum_result};

/// A module with `@saxpy`, `@sum` and `@stencil`.
#[derive(Clone, Copy)]
pub struct Loops {
    text: &'static str,
    /// Whether it has device copies of its own, which `@enter` makes and `@fetch` reads back.
    maps_data: bool,
}

pub const PARALLEL: Loops = Loops {
    text: concat!(
        include_str!("../programs/saxpy.mlir"),
        include_str!("../programs/sum.mlir"),
        include_str!("../programs/stencil.mlir")
    ),
    maps_data: false,
};
pub const OPENACC: Loops = Loops {
    text: include_str!("../programs/openacc.mlir"),
    maps_data: true,
};
pub const OPENMP: Loops = Loops {
    text: include_str!("../programs/openmp.mlir"),
    maps_data: true,
};

fn call(interpreter: &mut Interpreter, name: &str, arguments: &[Value]) -> Vec<Value> {
    interpreter
        .call(name, arguments, &mut std::io::sink())
        .unwrap()
}

impl Loops {
    /// Also gives two arrays that hold `values`.
    fn load(self, adapter: &Adapter, values: &[f32]) -> (Interpreter, [MemRef; 2]) {
        let text = [self.text, include_str!("../programs/stencil_point.mlir")].concat();
        let mut interpreter = load(&text, Some(adapter), Settings::default());
        let arrays = [(); 2].map(|()| array(&mut interpreter, values));
        if self.maps_data {
            for array in &arrays {
                call(&mut interpreter, "enter", &[Value::MemRef(array.clone())]);
            }
        }
        (interpreter, arrays)
    }

    /// Runs a function that takes both arrays as `view` sees them, and must leave `expected` in the
    /// second.
    fn checked(
        self,
        adapter: &Adapter,
        name: &'static str,
        [values, expected]: [&[f32]; 2],
        rounds: u32,
        view: impl Fn(MemRef) -> MemRef,
    ) -> Work<'static> {
        let (mut interpreter, [x, y]) = self.load(adapter, values);
        let arguments = [
            Value::Scalar(rounds.into()),
            Value::MemRef(view(x)),
            Value::MemRef(view(y.clone())),
        ];
        call(&mut interpreter, name, &arguments);
        if self.maps_data {
            call(&mut interpreter, "fetch", &[Value::MemRef(y.clone())]);
        }
        let found = interpreter
            .memory()
            .read(y.buffer, 0, size_of_val(values) as u64)
            .unwrap();
        assert!(
            found == bytemuck::cast_slice::<f32, u8>(expected),
            "{name} is wrong"
        );
        Box::new(move || drop(call(&mut interpreter, name, &arguments)))
    }

    pub fn saxpy(self, adapter: &Adapter, values: &[f32], rounds: u32) -> Work<'static> {
        self.checked(
            adapter,
            "saxpy",
            [values, &saxpy_result(values, rounds)],
            rounds,
            |array| array,
        )
    }

    pub fn sum(self, adapter: &Adapter, values: &[f32], rounds: u32) -> Work<'static> {
        let (mut interpreter, [x, _]) = self.load(adapter, values);
        let arguments = [Value::Scalar(rounds.into()), Value::MemRef(x)];
        let expected = [Value::Scalar(sum_result(values).to_bits().into())];
        Box::new(move || assert_eq!(call(&mut interpreter, "sum", &arguments), expected))
    }

    /// The number of `values` is a square.
    pub fn stencil(self, adapter: &Adapter, values: &[f32], rounds: u32) -> Work<'static> {
        let side = values.len().isqrt();
        let point = |at: usize| match [at / side, at % side]
            .iter()
            .all(|index| (1..side - 1).contains(index))
        {
            true => values[at - side] + values[at + side] + values[at - 1] + values[at + 1],
            false => values[at],
        };
        let expected: Vec<f32> = (0..values.len()).map(point).collect();
        let side = side as i64;
        let square = |array| MemRef {
            sizes: [side; 2][..].into(),
            strides: [side, 1][..].into(),
            ..array
        };
        self.checked(adapter, "stencil", [values, &expected], rounds, square)
    }
}
