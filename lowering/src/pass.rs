//! What a pass is: a name, the kind of op that it runs on, its options, and a function. The
//! [manager](crate::manager) runs it, and gives it a [`PassContext`].

use std::rc::Rc;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::{Ir, Op, Result};

use crate::analysis::target::TargetInfo;
use crate::analysis::{Analysis, Cache, OpSet};

/// A pass is a row, like an op: each pass's file defines one as `PASS`.
pub struct Pass {
    /// Upstream's name where the job is the same.
    pub name: &'static str,
    pub summary: &'static str,
    pub anchor: Anchor,
    pub options: &'static [PassOption],
    /// Rewrites what is inside the op. Input that it can't handle is a located error, never a
    /// panic.
    pub run: fn(&mut Ir, Op, &mut PassContext) -> Result<()>,
}

impl Pass {
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        anchor: Anchor,
        run: fn(&mut Ir, Op, &mut PassContext) -> Result<()>,
    ) -> Self {
        Self {
            name,
            summary,
            anchor,
            options: &[],
            run,
        }
    }
}

/// The ops that a pass runs on. Listed for another op, it is nested to run on each of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Any,
    Module,
    GpuModule,
    SpirvModule,
}

/// An option whose default is `true`, `false` or a number takes only values of that sort.
pub struct PassOption {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
}

/// What a pass knows beyond the IR.
pub struct PassContext<'a> {
    pub target: &'a TargetInfo,
    /// What the passes tell a user who asks how the program was mapped.
    pub remarks: Vec<Remark>,
    /// Every option of the running pass, with its value.
    options: &'a [(&'static str, String)],
    analyses: Cache,
    preserved: bool,
}

impl<'a> PassContext<'a> {
    pub(crate) fn new(target: &'a TargetInfo) -> Self {
        Self {
            target,
            remarks: Vec::new(),
            options: &[],
            analyses: Cache::default(),
            preserved: false,
        }
    }

    /// Runs `pass`, and forgets the analyses unless it preserved them. Says whether it may have
    /// changed anything.
    pub(crate) fn run(
        &mut self,
        pass: &Pass,
        options: &'a [(&'static str, String)],
        ir: &mut Ir,
        op: Op,
    ) -> Result<bool> {
        self.options = options;
        self.preserved = false;
        let outcome = (pass.run)(ir, op, self);
        if !self.preserved {
            self.invalidate_analyses();
        }
        outcome.map(|()| !self.preserved)
    }

    /// The value of one of the pass's [`PassOption`]s.
    pub fn option(&self, name: &str) -> &'a str {
        let option = self.options.iter().find(|option| option.0 == name);
        &option.expect("the pass declares this option").1
    }

    pub fn flag(&self, name: &str) -> bool {
        self.option(name) == "true"
    }

    /// The width of `index` at `op`.
    pub fn index_bits(&self, ir: &Ir, op: Op) -> u32 {
        gangplank_frontend::layout::index_bits(ir, op)
    }

    /// An analysis of `op` as it was when first asked for, by this pass or by earlier ones that
    /// changed nothing.
    pub fn analysis<A: Analysis>(&mut self, ir: &Ir, op: Op) -> Rc<A> {
        self.analyses.get(ir, op)
    }

    /// Says that the pass changes nothing, so that the next one can use the same analyses.
    pub fn preserve_analyses(&mut self) {
        self.preserved = true;
    }

    pub fn invalidate_analyses(&mut self) {
        self.analyses.clear();
    }

    /// Whether `op` holds any work for the pass. If not, the pass must return, and the next one
    /// needs no walk to ask.
    pub fn has_work(&mut self, ir: &Ir, op: Op, wanted: impl FnOnce(&OpSet) -> bool) -> bool {
        self.preserved = !wanted(&self.analysis::<OpSet>(ir, op));
        !self.preserved
    }
}
