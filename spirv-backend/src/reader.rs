//! Splitting a binary into instructions, and reading their operands.

type Result<T> = std::result::Result<T, String>;

const HEADER_WORDS: usize = 5;

/// An instruction, and those of its operands that have not been read yet.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub opcode: spirv::Op,
    pub operands: &'a [u32],
    position: usize,
}

pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    let (words, rest) = bytes.as_chunks();
    if !super::is_binary(bytes) || words.len() < HEADER_WORDS || !rest.is_empty() {
        return Err(
            "a SPIR-V binary is a header of five words and then whole words, and this is not"
                .to_owned(),
        );
    }
    let read = match u32::from_le_bytes(words[0]) {
        spirv::MAGIC_NUMBER => u32::from_le_bytes,
        _ => u32::from_be_bytes,
    };
    Ok(words.iter().copied().map(read).collect())
}

/// The instructions of a binary, without those that only carry debug information, other than names
/// and lines.
pub fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    use spirv::Op::*;
    let mut instructions = Vec::new();
    let mut position = HEADER_WORDS;
    while let Some(&first) = words.get(position) {
        let count = (first >> 16) as usize;
        let number = first & 0xffff;
        let opcode = spirv::Op::from_u32(number)
            .ok_or_else(|| format!("word {position}: no opcode is {number}"))?;
        let operands = words.get(position + 1..position + count);
        let operands = operands
            .ok_or_else(|| format!("word {position}: Op{opcode:?} can't have {count} words"))?;
        let is_debug = matches!(
            opcode,
            Source | SourceContinued | SourceExtension | String | ModuleProcessed
        );
        if !is_debug && !matches!(opcode, Nop | NoLine) {
            instructions.push(Instruction {
                opcode,
                operands,
                position,
            });
        }
        position += count;
    }
    Ok(instructions)
}

impl Instruction<'_> {
    pub fn blame(&self, cause: &str) -> String {
        format!("word {}: Op{:?}: {cause}", self.position, self.opcode)
    }

    pub fn word(&mut self) -> Result<u32> {
        self.operands
            .split_off_first()
            .copied()
            .ok_or_else(|| "an operand is missing".to_owned())
    }

    pub fn decode<T>(&mut self, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word()?;
        decode(word).ok_or_else(|| format!("the operand {word} is unknown"))
    }

    /// A number of this many bits.
    pub fn literal(&mut self, bits: u32) -> Result<u64> {
        let low = u64::from(self.word()?);
        let high = if bits > 32 {
            u64::from(self.word()?)
        } else {
            0
        };
        Ok(gangplank_frontend::attr::truncate(high << 32 | low, bits))
    }

    pub fn string(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        while bytes.len() % 4 == 0 {
            let word = self.word()?;
            let before = bytes.len();
            bytes.extend(word.to_le_bytes().into_iter().take_while(|&byte| byte != 0));
            if bytes.len() == before {
                break;
            }
        }
        String::from_utf8(bytes).map_err(|_| "a string is not UTF-8".to_owned())
    }
}
