//! From flang's output for one file to the text that flang makes an object of.

use gangplank_frontend::dialects::scf;
use gangplank_frontend::{Builder, Module, NewOp, ParseOptions, PrintOptions, Source, Traits, parse, print};

use crate::calls::Calls;
use crate::fir::{Sources, Types};
use crate::host::{self, Offload};

/// The section of an object that holds what [`Translator::link`] needs of it: texts that each end in a zero byte.
pub const SECTION: &str = ".gangplank.fir";

/// Gives the bytes of a bundle, and notes on it.
pub type Bundle<'a> = dyn Fn(&Source, Module) -> gangplank_frontend::Result<(Vec<u8>, Vec<String>)> + 'a;

/// Its errors are ready to print.
pub struct Translator<'a> {
    pub bundle: &'a Bundle<'a>,
    pub wants_remarks: bool,
}

pub struct Translated {
    /// MLIR for `flang -fc1 -emit-obj`.
    pub host: String,
    /// Remarks and notes, ready to print.
    pub notes: Vec<String>,
}

impl Translator<'_> {
    /// `fir` is in generic form, with inline locations.
    pub fn compile(&self, fir: String) -> Result<Translated, String> {
        let text = Source::new("flang's output", fir);
        let options = ParseOptions { allow_unregistered: true, range: None };
        let Module { mut ir, root } = parse(&text, &options).map_err(|error| error.render(&text))?;
        let mut offloads = Vec::new();
        for construct in ir.collect(root, |op| ir.has(op, Traits::LAUNCH)) {
            let mut b = Builder::before(&mut ir, construct);
            let launch = b.insert(NewOp::new(scf::EXECUTE_REGION).regions(1));
            let (body, _) = b.open_region(launch, 0, &[]);
            b.at_end(body).statement(scf::YIELD, &[]);
            offloads.push(Offload { construct, launch });
        }
        host::rewrite(&mut ir, root, &offloads, &Types::default(), &mut Calls::new(root)).map_err(|error| {
            let mut sources = Sources::default();
            sources.relocate(&ir, &error).render(&sources.joined())
        })?;
        Ok(Translated { host: print(&ir, root, &PrintOptions { generic: true, debug_info: true }), notes: Vec::new() })
    }

    /// Compiles the regions that call routines of other files, if there are any. `stored` has the texts in the
    /// [`SECTION`]s of all objects.
    pub fn link(&self, _stored: &[String]) -> Result<Option<Translated>, String> {
        Ok(None)
    }
}
