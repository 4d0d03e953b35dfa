//! The pass manager: pipelines of passes, nested on the ops that they run on.

mod extract;
mod fork;
mod run;
mod text;

use gangplank_frontend::OpKind;

pub use self::extract::{extract, reserve_for_lowering};
pub use self::fork::Outcome;
pub use self::run::{Dump, RunOptions, Timing, Trace};
use crate::Pass;

/// Passes to run in order. One whose [`Anchor`](crate::Anchor) is another op runs on each such op
/// inside.
#[derive(Clone, Default)]
pub struct Pipeline {
    steps: Vec<Step>,
    /// How many steps come before each [checkpoint](Self::checkpoint).
    checkpoints: Vec<usize>,
}

#[derive(Clone)]
enum Step {
    /// With a value for each of its options.
    Pass(&'static Pass, Vec<(&'static str, String)>),
    /// On the children of this kind, or without one on every child that is isolated from above.
    Nested(Option<OpKind>, Pipeline),
}

impl Pipeline {
    /// These passes, with their default options.
    pub fn of(passes: &[&'static Pass]) -> Self {
        passes
            .iter()
            .fold(Self::default(), |pipeline, pass| pipeline.pass(pass))
    }

    pub fn pass(self, pass: &'static Pass) -> Self {
        self.pass_with(pass, &[]).expect("no option is given")
    }

    pub fn pass_if(self, is_wanted: bool, pass: &'static Pass) -> Self {
        if is_wanted { self.pass(pass) } else { self }
    }

    /// The passes at its outermost level, each once.
    pub fn passes(&self) -> Vec<&'static Pass> {
        let mut passes: Vec<&Pass> = Vec::new();
        for step in &self.steps {
            if let Step::Pass(pass, _) = step
                && passes.iter().all(|earlier| earlier.name != pass.name)
            {
                passes.push(pass);
            }
        }
        passes
    }

    /// Fails if the pass has no such option, or the value is of the wrong sort.
    pub fn pass_with(
        mut self,
        pass: &'static Pass,
        options: &[(&str, &str)],
    ) -> Result<Self, String> {
        let values = text::option_values(pass, options)?;
        self.steps.push(Step::Pass(pass, values));
        Ok(self)
    }

    /// Each step as a pipeline of its own.
    pub fn steps(&self) -> impl Iterator<Item = Self> {
        self.steps.iter().map(|step| Self {
            steps: vec![step.clone()],
            checkpoints: Vec::new(),
        })
    }

    /// Marks a place from which targets that part go on by themselves. It costs a copy of the IR,
    /// so it belongs after much work that is shared, and before a pass that tells targets apart.
    pub fn checkpoint(mut self) -> Self {
        self.checkpoints.push(self.steps.len());
        self
    }

    /// For input over which no targets are likely to part.
    pub fn without_checkpoints(mut self) -> Self {
        self.checkpoints.clear();
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        let moved = rest.checkpoints.iter().map(|at| self.steps.len() + at);
        self.checkpoints.extend(moved);
        self.steps.extend(rest.steps);
        self
    }
}
