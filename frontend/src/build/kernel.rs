//! What a kernel is given when it is launched.

use std::sync::Arc;

use gangplank_abi::Expr;

use crate::dialects::{gangplank, gpu};
use crate::enums::Axis;
use crate::{Attr, Builder, NewOp, Type, Value};

impl Builder<'_> {
    pub fn thread_id(&mut self, axis: Axis) -> Value {
        let id = NewOp::new(gpu::THREAD_ID).attr("dimension", axis);
        self.value(id.result(Type::INDEX))
    }

    /// A value that the runtime computes for each launch.
    pub fn launch_parameter(&mut self, value: Expr, ty: Type) -> Value {
        let parameter = NewOp::new(gangplank::PARAMETER).attr("value", Attr::Expr(Arc::new(value)));
        self.value(parameter.result(ty))
    }

    /// A zero that no compiler can know to be one, since it is a parameter of the kernel. `ty` is
    /// `i32` or `index`.
    pub fn opaque_zero(&mut self, ty: Type) -> Value {
        self.launch_parameter(Expr::Const(0), ty)
    }
}
