//! What stands outside all ops: aliases and resources.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Parser;
use crate::dialects::builtin;
use crate::resource::Resource;
use crate::{Attr, Diagnostic, Loc, Module, NewOp, Result};

/// How many bytes all uses of aliases may stand for: this, and `EXPANSION_FACTOR` times the input
/// so far. Without a limit, a few lines that each use the one before twice would stand for more
/// than can be printed or compared.
const MAX_EXPANSION: usize = 64 << 20;
const EXPANSION_FACTOR: usize = 100;

struct Alias {
    value: Attr,
    depth: usize,
    expanded_len: usize,
}

#[derive(Default)]
pub(super) struct Aliases<'a> {
    defined: FxHashMap<&'a str, Alias>,
    /// The deepest nesting since the start of the last definition.
    pub(super) deepest: usize,
    /// The text that aliases have stood for.
    expanded_len: usize,
}

impl Aliases<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.defined.is_empty()
    }
}

impl Parser<'_> {
    pub(super) fn module(mut self) -> Result<Module> {
        let start = self.loc();
        let body = self.ir.create_block();
        let scope = self.open_scope(Some(start));
        while !self.at_end() {
            match self.peek() {
                b'#' | b'!' => self.alias_definition()?,
                b'{' if self.at("{-#") => self.resources()?,
                _ => drop(self.operation(body)?),
            }
        }
        self.close_scope(scope)?;
        let mut ir = self.ir;
        let only = ir
            .first_op(body)
            .filter(|&op| ir.next_op(op).is_none() && ir.kind(op) == builtin::MODULE);
        let root = only.unwrap_or_else(|| {
            let root = ir.create(NewOp::new(builtin::MODULE).regions(1), start);
            ir.append_block(ir.region(root, 0), body);
            root
        });
        ir.detach(root);
        Ok(Module { ir, root })
    }

    fn alias_definition(&mut self) -> Result<()> {
        let start = self.loc();
        let sigil = self.peek();
        let name = self.prefixed(sigil, "an alias name")?;
        if name.contains('.') || self.aliases.defined.contains_key(name) {
            let problem = if name.contains('.') {
                "a name with a '.' belongs to a dialect"
            } else {
                "it is already defined"
            };
            return Err(Diagnostic::new(
                start,
                format!("cannot define the alias '{name}': {problem}"),
            ));
        }
        self.expect("=")?;
        self.aliases.deepest = 0;
        let expanded_before = self.aliases.expanded_len;
        let value = if sigil == b'!' {
            Attr::Type(self.ty()?)
        } else {
            self.attr()?
        };
        let text = self.since(start);
        let expanded_len = self.aliases.expanded_len - expanded_before + text.len();
        let alias = Alias {
            value,
            depth: self.aliases.deepest,
            expanded_len,
        };
        self.aliases.defined.insert(name, alias);
        self.ir
            .side_text_mut()
            .aliases
            .insert(name.into(), text.into());
        Ok(())
    }

    /// What `name`, with its `#` or `!`, stands for.
    pub(super) fn alias(&mut self, name: &str, loc: Loc) -> Result<Attr> {
        let Some(alias) = self.aliases.defined.get(name) else {
            let error = Diagnostic::new(loc, format!("undefined symbol alias id '{}'", &name[1..]));
            return Err(error.with_suggestion(name, self.aliases.defined.keys().copied()));
        };
        let value = alias.value.clone();
        let depth = alias.depth;
        self.aliases.expanded_len += alias.expanded_len;
        if self.aliases.expanded_len > MAX_EXPANSION + EXPANSION_FACTOR * loc.0 as usize {
            let limit = format!(
                "{} MiB and {EXPANSION_FACTOR} times the input",
                MAX_EXPANSION >> 20
            );
            return Err(Diagnostic::new(
                loc,
                format!("the aliases stand for more text than the limit of {limit}"),
            ));
        }
        self.reach_depth(self.depth + depth.saturating_sub(1))
            .map(|()| value)
    }

    /// The resource of this name, which has no bytes until they are read.
    pub(super) fn resource(&mut self, name: &str) -> Arc<Resource> {
        let entry = self.resources.entry(name.to_owned());
        let new = || Arc::new(Resource::new(name, None));
        Arc::clone(entry.or_insert_with(new))
    }

    /// `{-# .. #-}`. It holds sections, which hold groups. One group has the bytes of
    /// `dense_resource`s, and the others are kept as written.
    fn resources(&mut self) -> Result<()> {
        self.expect("{-#")?;
        while !self.eat("#-}") {
            let section = self.keyword()?;
            self.expect(":")?;
            self.delimited("{}", |p| {
                let start = p.loc();
                let group = p.keyword_or_string()?;
                p.expect(":")?;
                if section == "dialect_resources" && group == "builtin" {
                    return p.delimited("{}", Self::blob).map(drop);
                }
                if !p.at("{") {
                    return Err(p.expected("'{'"));
                }
                p.skip_brackets()?;
                let text = format!("{{-# {section}: {{{}}} #-}}", p.since(start));
                p.ir.side_text_mut().resources.push(text.into());
                Ok(())
            })?;
            self.eat(",");
        }
        Ok(())
    }

    /// `name: "0x.."`. The first four bytes are an alignment.
    fn blob(&mut self) -> Result<()> {
        let loc = self.loc();
        let name = self.keyword_or_string()?;
        self.expect(":")?;
        let problem = match self.hex_string()?.split_first_chunk() {
            Some((&alignment, bytes))
                if self
                    .resource(&name)
                    .fill(bytes.into(), u32::from_le_bytes(alignment)) =>
            {
                return Ok(());
            }
            Some(_) => "is already defined",
            None => "must start with four bytes of alignment",
        };
        Err(Diagnostic::new(
            loc,
            format!("the resource '{name}' {problem}"),
        ))
    }
}
