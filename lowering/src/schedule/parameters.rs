//! The choices of a schedule that tuning can make instead of the compiler. None of them changes
//! what a program means.

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Attr, Ir, Module, Op, Type};

/// The choices for the loop nests of one offload. What is `None` is left to the compiler, and what
/// a nest can't use is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parameters {
    /// The iterations that one thread takes along the fastest loop, and along the next.
    pub tile: Option<[u32; 2]>,
    /// The threads of a block along x and y. A loop with one induction variable gets their product.
    pub block: Option<[u32; 2]>,
    /// The steps of an inner loop whose loads are issued together, or the planes of a stencil that
    /// a thread steps through.
    pub strip: Option<u32>,
}

impl Parameters {
    /// What is worth trying. The three hardly depend on each other, so they can be searched in
    /// turn.
    pub const TILES: &[[u32; 2]] = &[
        [1, 1],
        [4, 1],
        [16, 1],
        [32, 1],
        [1, 4],
        [4, 4],
        [4, 8],
        [8, 4],
        [8, 8],
        [16, 8],
        [32, 16],
    ];
    pub const BLOCKS: &[[u32; 2]] = &[
        [8, 2],
        [8, 8],
        [32, 1],
        [32, 4],
        [16, 16],
        [64, 4],
        [32, 16],
    ];
    pub const STRIPS: &[u32] = &[1, 4, 8, 16, 32, 128];

    /// Has the scheduling of `module` use these parameters, each for the offload of that name.
    pub fn attach<'a>(module: &mut Module, tuned: impl IntoIterator<Item = (&'a str, Self)>) {
        let entry = |(offload, parameters): (&str, Self)| {
            let pair = |(key, pair): (_, Option<[u32; 2]>)| {
                Some((key, Attr::i32_array(pair?.map(i64::from))))
            };
            let pairs = [("block", parameters.block), ("tile", parameters.tile)]
                .into_iter()
                .filter_map(pair);
            let mut fields: Vec<_> = pairs.chain([("offload", Attr::string(offload))]).collect();
            if let Some(strip) = parameters.strip {
                fields.push(("strip", Attr::int(strip.into(), Type::I32)));
            }
            fields.sort_by_key(|field| field.0);
            Attr::Dictionary(fields.into())
        };
        let entries = Attr::Array(tuned.into_iter().map(entry).collect());
        module.ir.set_attr(module.root, gangplank::TUNING, entries);
    }

    /// The parameters of the offload that `op` is in.
    pub fn of(ir: &Ir, op: Op) -> Self {
        let around = |name| ir.ancestors(op).find_map(|outer| ir.attr(outer, name));
        let entries = around(gangplank::TUNING)
            .and_then(Attr::as_array)
            .unwrap_or_default();
        let entry = entries
            .iter()
            .find(|entry| entry.field("offload") == around(gangplank::OFFLOAD));
        let pair = |key, most: i64| match *entry?.field(key)?.as_dense_array()? {
            [x, y] => Some([x, y].map(|size| 1 << size.clamp(1, most).ilog2())),
            _ => None,
        };
        let strip = entry.and_then(|entry| entry.field("strip")?.as_int());
        Self {
            strip: strip.map(|steps| 1 << steps.clamp(1, 256).ilog2()),
            tile: pair("tile", 32),
            block: pair("block", 1024),
        }
    }
}
