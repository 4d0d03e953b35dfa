//! Launching an offload on what registers hold.

use gangplank_abi::host::{Int, LaunchArgument};

use super::Outcome;
use super::memref::Descriptor;
use super::step::Context;
use crate::executable::{Argument, View};

pub(super) fn launch(
    cx: &mut Context,
    number: u32,
    arguments: &[LaunchArgument],
    results: &[Int],
) -> Outcome {
    let machine = &mut *cx.machine;
    let executable = machine.executable.as_mut();
    let executable = executable.ok_or("a launch needs a device")?;
    machine.offloads.resize(cx.code.offloads.len(), None);
    let known = &mut machine.offloads[number as usize];
    let offload = match *known {
        Some(offload) => offload,
        None => {
            let name = &cx.code.offloads[number as usize];
            let found = executable.find(name, machine.memory.device_mut()?)?;
            let missing = || format!("the compiled program has no offload `{name}`");
            *known.insert(found.ok_or_else(missing)?)
        }
    };

    let frame = &*cx.frame;
    let is_misaligned = |argument: &LaunchArgument| match *argument {
        LaunchArgument::Scalar(_) => false,
        LaunchArgument::MemRef(memref, bytes) => {
            Descriptor::of(&frame[memref]).base % bytes as i64 != 0
        }
    };
    if arguments.iter().any(is_misaligned) {
        let message = "a memref that goes to the device must start a whole number of elements \
                       into its allocation";
        return Err(message.into());
    }
    let read = |argument: &LaunchArgument| match *argument {
        LaunchArgument::Scalar(reg) => Argument::Scalar(frame[reg]),
        LaunchArgument::MemRef(memref, bytes) => {
            let memref = Descriptor::of(&frame[memref]);
            Argument::Buffer(View {
                buffer: memref.buffer,
                offset: memref.offset.wrapping_add(memref.base / bytes as i64),
                sizes: memref.sizes,
                strides: memref.strides,
                origins: &[],
            })
        }
    };
    let values = executable.launch(&mut machine.memory, offload, arguments.iter().map(read));
    // What a kernel printed before it failed may say why.
    for printed in cx.machine.memory.take_printed() {
        cx.print_now(printed.text()?)?;
    }
    for (result, bits) in results.iter().zip(values?) {
        result.set(cx.frame, bits as i64);
    }
    Ok(())
}
