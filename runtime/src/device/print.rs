//! Dispatches of kernels that print. Each has a large auxiliary binding to itself and is waited
//! for, so that its output comes before whatever the host prints next.

use std::sync::Arc;

use gangplank_abi::{Print, ScalarType, Variant};

use super::{BufferRange, Device, Dispatch};
use crate::error::{Error, Result, check_limit};
use crate::format::{Number, printf};

/// What one thread printed once: a C format, and the type and bits of each argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Printed {
    format: Arc<str>,
    arguments: Vec<(ScalarType, u64)>,
}

impl Printed {
    /// Fails if the format doesn't suit the arguments.
    pub fn text(self) -> Result<Vec<u8>, String> {
        printf(&self.format, self.arguments.into_iter().map(Number::from))
    }
}

impl Device {
    /// Runs `dispatch` with an auxiliary binding, and gives the words that it leaves before its
    /// records.
    pub(crate) fn dispatch_and_print(
        &mut self,
        dispatch: Dispatch,
        code: &Variant,
        spilled: &[u32],
    ) -> Result<Vec<u32>> {
        let header = [&[0], spilled, &[0]].concat();
        let size = 4 * (header.len() as u64 + u64::from(Print::CAPACITY_WORDS));
        let buffer = self.allocate(size)?;
        let status = self.print_through(buffer.range(0, size), &header, dispatch, code);
        self.release(buffer);
        status
    }

    fn print_through(
        &mut self,
        range: BufferRange,
        header: &[u32],
        dispatch: Dispatch,
        code: &Variant,
    ) -> Result<Vec<u32>> {
        let words =
            |start: usize, count: usize| range.buffer.range(4 * start as u64, 4 * count as u64);
        self.upload(words(0, header.len()), bytemuck::cast_slice(header))?;
        self.make_room()?;
        self.dispatch(&Dispatch {
            status: Some(range),
            ..dispatch
        });
        let mut header = header.to_vec();
        self.download(
            words(0, header.len()),
            bytemuck::cast_slice_mut(&mut header),
        )?;
        let used = header[header.len() - 1];
        check_limit(used.into(), Print::CAPACITY_WORDS, || {
            format!(
                "the number of words that one launch of `{}` prints",
                code.name
            )
        })?;
        let mut records = vec![0; used as usize];
        self.download(
            words(header.len(), records.len()),
            bytemuck::cast_slice_mut(&mut records),
        )?;
        let printed = decode(&records, &code.prints);
        self.printed.extend(printed.ok_or_else(|| {
            Error::Malformed(format!("kernel `{}` printed no record", code.name))
        })?);
        Ok(header)
    }
}

fn decode(mut words: &[u32], prints: &[Print]) -> Option<Vec<Printed>> {
    let formats: Vec<Arc<str>> = prints
        .iter()
        .map(|print| print.format.as_str().into())
        .collect();
    let mut records = Vec::new();
    while let Some(&number) = words.split_off_first() {
        let print = prints.get(number as usize)?;
        let thread = words.split_off(..Print::THREAD_WORDS)?;
        let argument = |&ty: &ScalarType| {
            let halves = words.split_off(..ty.bytes().div_ceil(4) as usize)?;
            Some((
                ty,
                halves
                    .iter()
                    .rev()
                    .fold(0, |bits, &half| bits << 32 | u64::from(half)),
            ))
        };
        let arguments = print
            .arguments
            .iter()
            .map(argument)
            .collect::<Option<_>>()?;
        records.push((
            thread,
            Printed {
                format: formats[number as usize].clone(),
                arguments,
            },
        ));
    }
    records.sort_by_key(|record| record.0);
    Some(records.into_iter().map(|record| record.1).collect())
}
