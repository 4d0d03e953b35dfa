//! Scratch memory that carries values from one launch to a later one.

use gangplank_frontend::dialects::gpu;
use gangplank_frontend::{Builder, NewOp, Type, Value, Values};

/// A scratch array of values of one type.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    buffer: Value,
    ty: Type,
}

impl Slots {
    /// `host` builds outside the launches.
    pub(super) fn new(host: &mut Builder, ty: Type, count: Value) -> Self {
        let (scalar, parts) = ty.parts();
        let parts = host.index(parts as i64);
        let len = host.mul(count, parts);
        Self {
            buffer: scratch(host, scalar, len),
            ty,
        }
    }

    pub(super) fn can_hold(ty: Type) -> bool {
        ty.parts().0.to_scalar(64).is_some()
    }

    pub(super) fn store(self, b: &mut Builder, value: Value, slot: Value) {
        for (part, address) in b.take_apart(value).into_iter().zip(self.addresses(b, slot)) {
            b.store(part, self.buffer, &[address]);
        }
    }

    pub(super) fn load(self, b: &mut Builder, slot: Value) -> Value {
        let parts: Values = self
            .addresses(b, slot)
            .into_iter()
            .map(|address| b.load(self.buffer, &[address]))
            .collect();
        b.put_together(&parts, self.ty)
    }

    fn addresses(self, b: &mut Builder, slot: Value) -> Values {
        let parts = self.ty.parts().1 as i64;
        let stride = b.index(parts);
        let first = b.mul(slot, stride);
        let address = |part| {
            let part = b.index(part);
            b.add(first, part)
        };
        (0..parts).map(address).collect()
    }
}

/// A buffer that the host allocates for the launches of one offload.
pub(super) fn scratch(host: &mut Builder, element: Type, len: Value) -> Value {
    let known = host.constant_int(len);
    let sizes: &[Value] = if known.is_some() { &[] } else { &[len] };
    host.value(
        NewOp::new(gpu::ALLOC)
            .groups(&[("dynamicSizes", sizes)])
            .result(Type::memref(&[known], element, None)),
    )
}
