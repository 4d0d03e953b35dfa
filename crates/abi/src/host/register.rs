//! Registers, and how values lie in them and in memory.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

use crate::scalar::{sign_extend, truncate};

/// A memref's descriptor starts with its buffer, base, offset and rank. The sizes follow, and then
/// the strides.
pub const HEADER: usize = 4;

/// How many registers a memref of this rank takes.
pub fn memref_width(rank: usize) -> usize {
    HEADER + 2 * rank
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reg(pub u32);

impl Reg {
    pub fn at(self, offset: usize) -> Self {
        Self(self.0 + offset as u32)
    }

    #[inline]
    pub fn number(self) -> usize {
        self.0 as usize
    }

    /// The run of `count` registers that starts here.
    pub fn run(self, count: usize) -> Registers {
        Registers {
            first: self,
            count: count as u32,
        }
    }
}

/// A run of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Registers {
    pub first: Reg,
    pub count: u32,
}

impl Registers {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.first.number()..self.first.number() + self.count as usize
    }
}

impl Index<Reg> for [u64] {
    type Output = u64;

    #[inline]
    fn index(&self, reg: Reg) -> &u64 {
        &self[reg.number()]
    }
}

impl IndexMut<Reg> for [u64] {
    #[inline]
    fn index_mut(&mut self, reg: Reg) -> &mut u64 {
        &mut self[reg.number()]
    }
}

impl Index<Registers> for [u64] {
    type Output = [u64];

    #[inline]
    fn index(&self, registers: Registers) -> &[u64] {
        &self[registers.range()]
    }
}

impl IndexMut<Registers> for [u64] {
    #[inline]
    fn index_mut(&mut self, registers: Registers) -> &mut [u64] {
        &mut self[registers.range()]
    }
}

/// A register that holds a signed integer of `bits` bits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Int {
    pub reg: Reg,
    pub bits: u32,
}

impl Int {
    pub fn wide(reg: Reg) -> Self {
        Self { reg, bits: 64 }
    }

    #[inline]
    pub fn get(self, frame: &[u64]) -> i64 {
        sign_extend(frame[self.reg], self.bits)
    }

    #[inline]
    pub fn set(self, frame: &mut [u64], value: i64) {
        frame[self.reg] = truncate(value as u64, self.bits);
    }
}

/// How the registers of one element lie in memory: densely, each in a whole power of two of bytes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Element {
    pub lanes: u32,
    pub lane_bits: u32,
}

impl Element {
    pub fn lane_bytes(self) -> usize {
        self.lane_bits.div_ceil(8).next_power_of_two() as usize
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.lanes) * self.lane_bytes() as u64
    }

    /// The lane at the start of `bytes`.
    pub fn decode(self, bytes: &[u8]) -> u64 {
        let lane = bytes.iter().take(self.lane_bytes());
        let bits = lane.rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        truncate(bits, self.lane_bits)
    }

    pub fn decode_into(self, bytes: &[u8], words: &mut [u64]) {
        for (word, lane) in words.iter_mut().zip(bytes.chunks_exact(self.lane_bytes())) {
            *word = self.decode(lane);
        }
    }

    pub fn encode_into(self, words: &[u64], bytes: &mut [u8]) {
        for (word, lane) in words.iter().zip(bytes.chunks_exact_mut(self.lane_bytes())) {
            lane.copy_from_slice(&word.to_le_bytes()[..lane.len()]);
        }
    }

    /// Whether storing the first of `words` would leave `bytes` as they are.
    pub fn holds(self, bytes: &[u8], words: &[u64]) -> bool {
        bytes
            .chunks_exact(self.lane_bytes())
            .zip(words)
            .all(|(lane, word)| *lane == word.to_le_bytes()[..lane.len()])
    }

    pub fn to_bytes(self, words: &[u64]) -> Vec<u8> {
        let mut bytes = vec![0; words.len() * self.lane_bytes()];
        self.encode_into(words, &mut bytes);
        bytes
    }
}
