//! The type of a program's elements, and the spelling of its ops.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy)]
pub(super) struct Element {
    pub(super) name: &'static str,
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Element {
    pub(super) fn any(rng: &mut Rng) -> Self {
        let names = [
            "f32", "f32", "f32", "f32", "f64", "i32", "i32", "i64", "i16", "i8",
        ];
        Self {
            name: names[rng.usize(..names.len())],
        }
    }

    pub(super) fn is_float(self) -> bool {
        self.name.starts_with('f')
    }

    /// The op of `arith` for this. Floats take a minimum in place of `xor`.
    pub(super) fn op(self, name: &str) -> &'static str {
        let [integer, float] = match name {
            "add" => ["arith.addi", "arith.addf"],
            "sub" => ["arith.subi", "arith.subf"],
            "mul" => ["arith.muli", "arith.mulf"],
            "max" => ["arith.maxsi", "arith.maximumf"],
            "min" => ["arith.minsi", "arith.minimumf"],
            "xor" => ["arith.xori", "arith.minnumf"],
            "greater" => ["arith.cmpi sgt,", "arith.cmpf ogt,"],
            "at least" => ["arith.cmpi sge,", "arith.cmpf oge,"],
            _ => unreachable!("there is no `{name}`"),
        };
        if self.is_float() { float } else { integer }
    }

    pub(super) fn literal(self, number: i32) -> String {
        format!("{number}{}", if self.is_float() { ".0" } else { "" })
    }

    /// Its bytes in a `dense<"0x..">`.
    pub(super) fn hex(self, number: i8) -> String {
        let bits = match self.name {
            "f32" => f32::from(number).to_bits().into(),
            "f64" => f64::from(number).to_bits(),
            _ => i64::from(number) as u64,
        };
        let width: usize = self.name[1..].parse().unwrap();
        let bytes = bits.to_le_bytes().into_iter().take(width / 8);
        bytes.map(|byte| format!("{byte:02X}")).collect()
    }

    /// The ops that make `result` of an `index`.
    pub(super) fn of_index(self, result: &str, index: &str) -> String {
        if !self.is_float() {
            return format!("{result} = arith.index_cast {index} : index to {self}");
        }
        format!(
            "%whole = arith.index_cast {index} : index to i32 \
             {result} = arith.sitofp %whole : i32 to {self}"
        )
    }

    /// The op that makes an `i64` of it, unless it is one.
    pub(super) fn widening(self) -> Option<&'static str> {
        match self.name {
            "i64" => None,
            _ if self.is_float() => Some("arith.fptosi"),
            _ => Some("arith.extsi"),
        }
    }
}
