//! What the generators of loop nests share: random choices, and the lines written so far.

use std::fmt::Write;

use fastrand::Rng;

pub struct Draft {
    pub rng: Rng,
    pub body: String,
    pub names: usize,
}

impl Draft {
    pub fn new(rng: Rng) -> Self {
        Self {
            rng,
            body: String::new(),
            names: 0,
        }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.rng.choice(choices).unwrap()
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        writeln!(self.body, "  {}", text.as_ref()).unwrap();
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn define(&mut self, text: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {text}"));
        name
    }
}
