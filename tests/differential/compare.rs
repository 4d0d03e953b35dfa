//! Decides whether two runs of a program agree.

use crate::types::Scalar;

/// An element of an output buffer.
#[derive(Clone, Copy)]
pub struct Cell {
    pub ty: Scalar,
    pub initial: u64,
    /// How many ulps an inexact op may be off.
    pub bound: Option<f64>,
    /// The number of the value that is stored there, or of one close by in the text.
    pub source: u32,
}

impl Cell {
    pub fn new(ty: Scalar, source: u32) -> Self {
        Self {
            ty,
            initial: ty.encode(3.0),
            bound: None,
            source,
        }
    }

    fn agrees(&self, found: u64, wanted: u64) -> bool {
        if found == wanted || !self.ty.is_float() {
            return found == wanted;
        }
        let found = self.ty.decode(found);
        let wanted = self.ty.decode(wanted);
        if found.is_nan() || wanted.is_nan() {
            return found.is_nan() && wanted.is_nan();
        }
        let Some(bound) = self
            .bound
            .filter(|_| found.is_sign_negative() == wanted.is_sign_negative())
        else {
            return false;
        };
        let is_flushed =
            self.ty.flushes() && found == 0.0 && wanted.abs() <= self.ty.least_normal();
        // The reference is itself rounded.
        is_flushed || (found - wanted).abs() <= (bound + 0.5) * self.ty.ulp(wanted)
    }

    fn show(&self, bits: u64) -> String {
        let literal = self.ty.literal(bits);
        if self.ty.is_float() {
            format!("{:e} ({literal})", self.ty.decode(bits))
        } else {
            literal
        }
    }
}

pub fn compare(cells: &[Cell], found: &[u64], wanted: &[u64]) -> Result<(), String> {
    if found.len() != cells.len() || wanted.len() != cells.len() {
        return Err(format!(
            "it printed {} lines and the reference {}, of {}",
            found.len(),
            wanted.len(),
            cells.len()
        ));
    }
    let mut differences = (0..cells.len()).filter(|&at| !cells[at].agrees(found[at], wanted[at]));
    let Some(at) = differences.next() else {
        return Ok(());
    };
    let cell = cells[at];
    let line = at + 1;
    let count = differences.count() + 1;
    let found = cell.show(found[at]);
    let wanted = cell.show(wanted[at]);
    Err(format!(
        "{count} lines differ: line {line} (%{}, {}) is {found}, but {wanted} on the reference",
        cell.source, cell.ty
    ))
}
