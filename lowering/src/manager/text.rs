//! Pipelines as `mlir-opt` writes them:
//! `builtin.module(inline{all=true}, gpu.module(canonicalize, cse))`.

use std::fmt;

use gangplank_frontend::diagnostic::closest;
use gangplank_frontend::dialects::builtin;
use gangplank_frontend::{OpKind, Traits};

use super::{Pipeline, Step};
use crate::pass::{Pass, PassOption};

const MAX_NESTING: usize = 32;

impl Pipeline {
    /// Reads a list of passes and nested pipelines. A `builtin.module(..)` or `any(..)` around the
    /// whole stands for the op that the pipeline is run on.
    pub fn parse(text: &str, known: &[&'static Pass]) -> Result<Self, String> {
        let mut reader = Reader { rest: text, known };
        let mut pipeline = reader.list(0)?;
        if !reader.rest.trim().is_empty() {
            return Err(reader.expected("','"));
        }
        if let [Step::Nested(None | Some(builtin::MODULE), inner)] = &mut pipeline.steps[..] {
            return Ok(std::mem::take(inner));
        }
        Ok(pipeline)
    }

    /// Appends a pass. `options` is what goes between its braces: `key=value`s, with spaces
    /// between.
    pub fn pass_with_text(self, pass: &'static Pass, options: &str) -> Result<Self, String> {
        let options: Vec<_> = options.split_whitespace().map(key_and_value).collect();
        self.pass_with(pass, &options)
    }
}

fn key_and_value(option: &str) -> (&str, &str) {
    let (key, value) = option.split_once('=').unwrap_or((option, "true"));
    (key, value.trim_matches(['"', '\'']))
}

struct Reader<'a> {
    rest: &'a str,
    known: &'a [&'static Pass],
}

impl Reader<'_> {
    fn eat(&mut self, token: char) -> bool {
        let after = self.rest.trim_start().strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end of the pipeline"),
            rest => format!(
                "expected {what} in the pipeline, before '{}'",
                rest.chars().take(30).collect::<String>()
            ),
        }
    }

    /// The error suggests the nearest name.
    fn find(&self, name: &str) -> Result<&'static Pass, String> {
        if let Some(pass) = self.known.iter().find(|pass| pass.name == name) {
            return Ok(pass);
        }
        let names = self.known.iter().map(|pass| pass.name);
        Err(match closest(name, names) {
            Some(nearest) => format!("there is no pass '{name}'; did you mean '{nearest}'?"),
            None => format!("there is no pass '{name}'; `gangplank opt --help` lists them"),
        })
    }

    fn list(&mut self, depth: usize) -> Result<Pipeline, String> {
        if depth > MAX_NESTING {
            return Err(format!(
                "the pipeline is nested more than {MAX_NESTING} deep"
            ));
        }
        let mut pipeline = Pipeline::default();
        if matches!(self.rest.trim_start().chars().next(), None | Some(')')) {
            return Ok(pipeline);
        }
        loop {
            pipeline = self.step(pipeline, depth)?;
            if !self.eat(',') {
                return Ok(pipeline);
            }
        }
    }

    fn step(&mut self, mut pipeline: Pipeline, depth: usize) -> Result<Pipeline, String> {
        let text = self.rest.trim_start();
        let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        self.rest = text.trim_start_matches(is_in_name);
        let name = &text[..text.len() - self.rest.len()];
        if name.is_empty() {
            return Err(self.expected("a pass or an op name"));
        }
        if self.eat('(') {
            pipeline
                .steps
                .push(Step::Nested(nesting_kind(name)?, self.list(depth + 1)?));
            return if self.eat(')') {
                Ok(pipeline)
            } else {
                Err(self.expected("',' or ')'"))
            };
        }
        let mut options = "";
        if self.eat('{') {
            (options, self.rest) = self
                .rest
                .split_once('}')
                .ok_or(format!("the options of '{name}' have no closing '}}'"))?;
        }
        pipeline.pass_with_text(self.find(name)?, options)
    }
}

fn nesting_kind(name: &str) -> Result<Option<OpKind>, String> {
    match OpKind::all().find(|kind| kind.name() == name) {
        _ if name == "any" => Ok(None),
        Some(kind) if kind.has(Traits::ISOLATED) => Ok(Some(kind)),
        Some(_) => Err(format!(
            "a pipeline can't be nested on '{name}', which is not isolated from above"
        )),
        None => Err(format!(
            "a pipeline is nested on '{name}', which is not an op; \
             a pass takes its options in braces"
        )),
    }
}

/// Every option of `pass` with its value: the one in `given`, or else its default.
pub(super) fn option_values(
    pass: &Pass,
    given: &[(&str, &str)],
) -> Result<Vec<(&'static str, String)>, String> {
    let name = pass.name;
    let default = |option: &PassOption| (option.name, option.default.to_owned());
    let mut values: Vec<_> = pass.options.iter().map(default).collect();
    for &(key, value) in given {
        let Some(position) = pass.options.iter().position(|option| option.name == key) else {
            let names: Vec<_> = pass.options.iter().map(|option| option.name).collect();
            let known = match names[..] {
                [] => "none".to_owned(),
                _ => names.join(", "),
            };
            return Err(format!(
                "the pass '{name}' has no option '{key}'; it has {known}"
            ));
        };
        let wrong = |sort| format!("the option '{key}' of '{name}' takes {sort}, not '{value}'");
        let value = match (pass.options[position].default, value) {
            ("true" | "false", "true" | "1") => "true",
            ("true" | "false", "false" | "0") => "false",
            ("true" | "false", _) => return Err(wrong("true or false")),
            (default, _) if default.parse::<u64>().is_ok() && value.parse::<u64>().is_err() => {
                return Err(wrong("a number"));
            }
            _ => value,
        };
        values[position].1 = value.to_owned();
    }
    Ok(values)
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.steps.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { "," })?;
            match step {
                Step::Nested(kind, inner) => {
                    write!(f, "{}({inner})", kind.map_or("any", OpKind::name))?
                }
                Step::Pass(pass, values) if values.is_empty() => f.write_str(pass.name)?,
                Step::Pass(pass, values) => {
                    let options: Vec<_> = values
                        .iter()
                        .map(|(key, value)| format!("{key}={value}"))
                        .collect();
                    write!(f, "{}{{{}}}", pass.name, options.join(" "))?;
                }
            }
        }
        Ok(())
    }
}
