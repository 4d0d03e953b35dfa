//! The launches that `sample-launches` notes on a kernel, and what they say of a guard.

use gangplank_abi::{Expr, Input};
use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::{Attr, Ir, Op};

/// On a kernel: for each sample, the grid, the block and the arguments in one list.
const SAMPLE_LAUNCHES: &str = "gangplank.sample_launches";

/// The greatest size of a dimension that is sampled: 4 GiB of `f32`.
pub(crate) const LARGE_SIZE: i64 = 1 << 30;

/// `None` stands for a number that may be anything.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SampleLaunch {
    pub grid: [Option<i64>; 3],
    pub block: [Option<i64>; 3],
    pub arguments: Vec<Option<i64>>,
}

impl SampleLaunch {
    pub fn set_all(ir: &mut Ir, kernel: Op, samples: &[Self]) {
        let list = |sample: &Self| {
            let numbers = [&sample.grid[..], &sample.block, &sample.arguments].concat();
            Attr::i64_array(numbers.into_iter().map(|number| number.unwrap_or(DYNAMIC)))
        };
        if !samples.is_empty() {
            let lists = Attr::Array(samples.iter().map(list).collect());
            ir.set_attr(kernel, SAMPLE_LAUNCHES, lists);
        }
    }

    /// Removes the samples from `kernel`, and gives them.
    pub fn take_all(ir: &mut Ir, kernel: Op) -> Vec<Self> {
        let sample = |list: &Attr| {
            let known = |&number: &i64| (number != DYNAMIC).then_some(number);
            let numbers: Vec<_> = list.as_dense_array()?.iter().map(known).collect();
            let (&grid, rest) = numbers.split_first_chunk()?;
            let (&block, arguments) = rest.split_first_chunk()?;
            let arguments = arguments.to_vec();
            Some(Self {
                grid,
                block,
                arguments,
            })
        };
        let lists = ir.remove_attr(kernel, SAMPLE_LAUNCHES);
        let lists = lists.iter().filter_map(Attr::as_array).flatten();
        lists.filter_map(sample).collect()
    }

    /// Whether `condition` is known to hold at this launch.
    pub fn meets(&self, condition: &Expr) -> bool {
        let input = |input| match input {
            Input::Grid(axis) => *self.grid.get(axis as usize)?,
            Input::Block(axis) => *self.block.get(axis as usize)?,
            Input::Argument(number) => *self.arguments.get(number as usize)?,
            Input::Size(..) => Some(LARGE_SIZE),
            // A guard is tested once, for the whole grid.
            Input::FirstBlock(_) => Some(0),
            _ => None,
        };
        condition.evaluate(&input) == Some(1)
    }
}
