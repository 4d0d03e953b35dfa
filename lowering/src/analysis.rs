//! Facts about the IR that several passes need.

pub(crate) mod alias;
pub(crate) mod cfg;
pub(crate) mod dependence;
pub(crate) mod dependents;
pub mod device_code;
pub(crate) mod dims;
pub(crate) mod flow;
pub(crate) mod graph;
pub(crate) mod launch_expr;
mod op_set;
pub(crate) mod polynomial;
pub(crate) mod subscripts;
pub mod target;
pub(crate) mod variables;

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
        let cached = self
            .0
            .iter()
            .filter(|entry| entry.0 == op)
            .find_map(|entry| entry.1.clone().downcast().ok());
        cached.unwrap_or_else(|| {
            let analysis = Rc::new(A::compute(ir, op));
            self.0.push((op, analysis.clone()));
            analysis
        })
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
