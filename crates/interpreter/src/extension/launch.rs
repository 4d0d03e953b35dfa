//! A launch on a device that is held against the CPU reference.

use gangplank_abi::host::Step;
use gangplank_host_compiler::slot::Slot;

use super::Compiler;
use crate::Value;
use crate::check::launch::Inputs;
use crate::trap::Traps;

pub fn compared(c: &mut Compiler, launch: Step, name: &str, arguments: &[Slot]) {
    let Step::Launch { results, .. } = &launch else {
        unreachable!("the step is a launch")
    };
    let results = results.clone();
    let arguments = arguments.to_vec();
    let name = name.to_owned();
    let loc = c.loc;
    c.trap(move |cx| {
        let decode = |&slot: &Slot| Value::decode(slot.ty, cx.words(slot));
        let values = arguments.iter().map(decode).collect();
        cx.world.launched = Some(Inputs::take(values, &mut cx.world.machine.memory)?);
        Ok(())
    });
    c.step(launch);
    c.trap(move |cx| {
        let results: Vec<u64> = results.iter().map(|result| cx[result.reg]).collect();
        let world = &mut *cx.world;
        let inputs = world.launched.take().expect("the trap before took them");
        let comparer = world.comparer.as_mut().expect("launches are compared");
        comparer.judge(&name, loc, &inputs, &results, &mut world.machine.memory)
    });
}
