//! The registers that a value of each type takes.

use gangplank_abi::host::{Element, HEADER, MemRefType, Reg, Registers, memref_width};
use gangplank_frontend::{Type, TypeKind};

pub const MAX_LANES: usize = 1 << 16;

/// The registers of one value.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub reg: Reg,
    pub width: usize,
    pub ty: Type,
}

impl Slot {
    pub fn regs(self) -> impl Iterator<Item = Reg> + Clone {
        (0..self.width).map(move |lane| self.reg.at(lane))
    }

    pub fn registers(self) -> Registers {
        self.reg.run(self.width)
    }

    /// The parts of a memref's descriptor: its buffer, base, offset and rank.
    pub fn header(self) -> [Reg; HEADER] {
        std::array::from_fn(|number| self.reg.at(number))
    }

    /// The sizes and the strides of a ranked memref.
    pub fn extents(self) -> [Vec<Reg>; 2] {
        let rank = (self.width - HEADER) / 2;
        [HEADER, HEADER + rank].map(|first| (0..rank).map(|it| self.reg.at(first + it)).collect())
    }

    /// A scalar stands for each lane of a vector.
    pub fn lane(self, lane: usize) -> Reg {
        self.reg.at(if self.width == 1 { 0 } else { lane })
    }
}

pub fn flatten(slots: &[Slot]) -> Box<[Reg]> {
    slots.iter().flat_map(|slot| slot.regs()).collect()
}

/// How many registers a value of `ty` takes; `None` if it cannot be computed with.
pub fn width(ty: Type) -> Option<usize> {
    match ty.kind() {
        TypeKind::Int(1..=64, _) | TypeKind::Index | TypeKind::Float(_) => Some(1),
        // A function's number; a token, which says nothing since everything runs in order.
        TypeKind::Function(_) | TypeKind::AsyncToken => Some(1),
        TypeKind::Complex(part) => width(*part).map(|width| 2 * width),
        TypeKind::Vector(vector) if vector.scalable == 0 && vector.lanes() <= MAX_LANES => {
            (width(vector.element)? == 1).then(|| vector.lanes())
        }
        TypeKind::MemRef(ranked) => width(ranked.element).map(|_| memref_width(ranked.rank())),
        TypeKind::UnrankedMemRef { element, .. } => {
            width(*element).map(|_| memref_width(MemRefType::MAX_UNRANKED))
        }
        // Handles such as `!acc.data_bounds_ty` are read through the ops that define them.
        TypeKind::Opaque(_) => Some(0),
        _ => None,
    }
}

/// The bits in each register of a number, or of a vector or pair of numbers.
pub fn lane_bits(ty: Type, index_bits: u32) -> Option<u32> {
    match ty.kind() {
        TypeKind::Index => Some(index_bits),
        TypeKind::Complex(part) => lane_bits(*part, index_bits),
        TypeKind::Vector(vector) => lane_bits(vector.element, index_bits),
        _ => ty.bits(),
    }
}

pub fn mask(bits: u32) -> u64 {
    gangplank_frontend::attr::truncate(u64::MAX, bits)
}

/// How a value of `ty`, which has a [`width`], lies in memory.
pub fn element(ty: Type, index_bits: u32) -> Element {
    Element {
        lanes: width(ty).unwrap_or(0).max(1) as u32,
        lane_bits: lane_bits(ty, index_bits).unwrap_or(64),
    }
}
