//! What a launch leaves behind, and where two such outcomes differ.

use gangplank_abi::host::{Element, positions};
use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Type, TypeKind};

use crate::MemRef;
use crate::check::launch::Contents;
use crate::check::rounding::{float_of, limits};

/// A device may be this many times as far from the reference as the farthest run with moved floats
/// was.
const MARGIN: f64 = 2.0;

/// A memref argument or a result, as a view of one of the [`Contents`].
pub struct Output {
    pub name: String,
    pub part: usize,
    pub view: MemRef,
    pub ty: Type,
    pub element: Element,
}

/// A number that the device and the reference disagree about.
pub struct Difference<'a> {
    output: &'a Output,
    at: usize,
    device: u64,
    reference: u64,
    /// How far runs with moved floats have been from the reference.
    spread: f64,
}

impl Output {
    fn lane(&self, contents: &Contents, at: usize) -> u64 {
        self.element.decode(&contents[self.part][at..])
    }

    fn spans(&self, at: usize) -> bool {
        self.view
            .span(self.element.bytes())
            .is_ok_and(|span| span.contains(&(at as i64)))
    }

    fn show(&self, bits: u64) -> String {
        match float_of(self.ty) {
            Some(FloatKind::F64) => format!("{:?}", f64::from_bits(bits)),
            Some(float) => format!("{:?}", float.decode(bits) as f32),
            None if matches!(self.ty.element().kind(), TypeKind::Int(1, _)) => bits.to_string(),
            None => sign_extend(bits, self.element.lane_bits).to_string(),
        }
    }
}

/// In order of part and byte. Every part has an output.
pub fn differences<'a>(
    outputs: &'a [Output],
    device: &Contents,
    reference: &Contents,
) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    let parts = device.iter().zip(reference).enumerate();
    for (part, (ours, theirs)) in parts.filter(|(_, (ours, theirs))| ours != theirs) {
        let views = || outputs.iter().filter(|output| output.part == part);
        let mut next = 0;
        while let Some(byte) = (next..ours.len()).find(|&byte| ours[byte] != theirs[byte]) {
            let output = views()
                .find(|output| output.spans(byte))
                .or(views().next())
                .expect("the part has an output");
            let at = byte - byte % output.element.lane_bytes();
            next = at + output.element.lane_bytes();
            let device = output.lane(device, at);
            let reference = output.lane(reference, at);
            found.push(Difference {
                output,
                at,
                device,
                reference,
                spread: 0.0,
            });
        }
    }
    found.retain(|difference| !difference.is_allowed());
    found
}

impl Difference<'_> {
    /// An integer, an infinity or a NaN is either the same or not at all.
    fn distance(&self, bits: u64) -> f64 {
        let Some(float) = float_of(self.output.ty) else {
            return if bits == self.reference {
                0.0
            } else {
                f64::INFINITY
            };
        };
        match (float.decode(bits), float.decode(self.reference)) {
            (a, b) if a == b || a.is_nan() && b.is_nan() => 0.0,
            (a, b) if a.is_nan() || b.is_nan() => f64::INFINITY,
            (a, b) => (a - b).abs(),
        }
    }

    pub fn widen(&mut self, moved: &Contents) {
        self.spread = self
            .spread
            .max(self.distance(self.output.lane(moved, self.at)));
    }

    pub fn is_allowed(&self) -> bool {
        let is_flushed = |float: FloatKind| {
            float.decode(self.device) == 0.0 && float.decode(self.reference).abs() < limits(float).1
        };
        self.distance(self.device) <= MARGIN * self.spread
            || float_of(self.output.ty).is_some_and(is_flushed)
    }
}

impl std::fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { output, at, .. } = self;
        let Output { name, view, .. } = output;
        let bytes = output.element.bytes();
        let holds =
            |indices: &[i64]| (*at as u64).wrapping_sub(view.byte_at(indices, bytes)) < bytes;
        match positions(&view.sizes).find(|indices| holds(indices)) {
            Some(indices) if indices.is_empty() => write!(f, "{name}")?,
            Some(indices) => write!(f, "element {indices:?} of {name}")?,
            None => write!(f, "byte {at} of the buffer around {name}")?,
        }
        let [device, reference] = [self.device, self.reference].map(|bits| output.show(bits));
        write!(
            f,
            " is {device} on the device, but {reference} on the reference"
        )?;
        if self.spread > 0.0 {
            let most = MARGIN * self.spread;
            write!(f, ", and rounding explains no more than {most:.1e}")?;
        }
        Ok(())
    }
}
