//! Analyses read the IR and answer a question about it. They never change it.
//!
//! | Analysis | The question that it answers |
//! |---|---|
//! | `alias` | May two accesses touch the same element? |
//! | `subscripts` | What is this subscript, as a `polynomial`? |
//! | `dependence` | May the iterations of a loop run in any order? |
//! | `variables` | How does a region use a variable in memory? |
//! | `ranges` | How small and how large can an integer be, and what is it a multiple of? |
//! | `uniformity` | Is a value the same in all the threads of a block? |
//! | `dominance` | Which blocks are sure to have run before this one? |
//! | `cfg`, `graph` | Which blocks can run, which branch to which, and which form loops? |
//! | `flow` | Which values can reach a result or a block argument of an `scf` op? |
//! | `dependents` | What is computed from a value, and what is it computed from? |
//! | `launch_expr` | Can the host compute a value before the launch? |
//! | `work` | How many bytes does a loop move, and how many float operations does it do? |
//! | `dims` | Which blocks and threads share out a loop? |
//! | [`device_code`] | Where are the offloads and the kernels? |
//! | [`target`] | Which schedule suits the device? |
//! | [`OpSet`] | Is there any op that this pass would rewrite? |
//!
//! A `print-` pass, such as `print-ranges`, writes the answers of an analysis on the ops.

pub(crate) mod alias;
pub(crate) mod cfg;
pub(crate) mod dependence;
pub(crate) mod dependents;
pub mod device_code;
pub(crate) mod dims;
pub(crate) mod dominance;
pub(crate) mod flow;
pub mod graph;
pub(crate) mod launch_expr;
mod op_set;
pub(crate) mod polynomial;
pub(crate) mod ranges;
pub(crate) mod sample_launch;
pub(crate) mod subscripts;
pub mod target;
pub(crate) mod uniformity;
pub(crate) mod variables;
pub(crate) mod work;

use std::any::Any;
use std::rc::Rc;

use gangplank_frontend::{Ir, Op};
use smallvec::SmallVec;

pub use self::op_set::OpSet;

/// A fact about what is inside an op, which [`PassContext`](crate::PassContext) keeps until a pass
/// changes the IR.
pub trait Analysis: Any {
    fn compute(ir: &Ir, op: Op) -> Self;
}

#[derive(Default)]
pub(crate) struct Cache(SmallVec<[(Op, Rc<dyn Any>); 2]>);

impl Cache {
    pub(crate) fn get<A: Analysis>(&mut self, ir: &Ir, op: Op) -> Rc<A> {
        let mut of_op = self.0.iter().filter(|(owner, _)| *owner == op);
        if let Some(cached) = of_op.find_map(|(_, analysis)| analysis.clone().downcast().ok()) {
            return cached;
        }
        let analysis = Rc::new(A::compute(ir, op));
        self.0.push((op, analysis.clone()));
        analysis
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
