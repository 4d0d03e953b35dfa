//! Which parts of a run may happen at the same time.
//!
//! The parts form a tree. A *construct* is one run of a parallel loop, launch or replicated region,
//! and a *task* is one of its iterations or threads, which may open constructs in turn. Two tasks
//! are concurrent if their paths from the root part at different units of one construct, unless
//! those are threads with a barrier in between.

use gangplank_frontend::Loc;
use smallvec::SmallVec;

use crate::position::{Dims, PerDim, Position, name_thread};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Task {
    /// From 1. The host's code outside any construct has 0.
    construct: u32,
    /// The number of the iteration, or the rank of the thread.
    unit: u32,
}

impl Task {
    pub const ROOT: Self = Self {
        construct: 0,
        unit: 0,
    };
}

/// Where a thread stands in the order.
#[derive(Clone, Copy, Default)]
pub struct Strand {
    pub task: Task,
    /// By set of thread dimensions: when it last met the threads that differ from it along those.
    met: [u32; 8],
}

impl Strand {
    /// Moves on to a unit of the construct that `first` is a task of.
    pub fn enter(&mut self, first: Task, unit: u64) {
        self.task = Task {
            unit: unit as u32,
            ..first
        };
    }

    /// A barrier that its children passed also held the threads that it stands for.
    pub fn join(&mut self, child: &Self) {
        self.met = child.met;
    }
}

/// When something happened.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub task: Task,
    /// How many barriers had been passed, by anyone.
    time: u32,
}

pub enum Units {
    /// The trip count of each induction variable.
    Iterations(SmallVec<[u64; 2]>),
    Threads(PerDim),
}

pub struct Construct {
    parent: Task,
    pub loc: Loc,
    pub units: Units,
}

#[derive(Default)]
pub struct Order {
    /// Those since the host last ran alone. Each comes after that of its parent.
    constructs: Vec<Construct>,
    time: u32,
}

impl Order {
    /// Gives the first task.
    pub fn open(&mut self, parent: Task, loc: Loc, units: Units) -> Task {
        self.constructs.push(Construct { parent, loc, units });
        Task {
            construct: self.constructs.len() as u32,
            unit: 0,
        }
    }

    pub fn parent(&self, task: Task) -> Task {
        self.construct(task).parent
    }

    fn construct(&self, task: Task) -> &Construct {
        &self.constructs[task.construct as usize - 1]
    }

    pub fn now(&self, strand: &Strand) -> Moment {
        Moment {
            task: strand.task,
            time: self.time,
        }
    }

    /// Starts the time after a barrier, which each of its threads then has to [`pass`](Self::pass).
    pub fn tick(&mut self) {
        self.time += 1;
    }

    /// The strand also learns what the others knew from their earlier barriers along other
    /// dimensions.
    pub fn pass(&self, strand: &mut Strand, dims: Dims) {
        let along = dims.and(Dims::THREADS).bits();
        strand.met[0] = self.time;
        strand.met = std::array::from_fn(|set| strand.met[set & !along]);
    }

    /// The construct that lets `earlier` happen at the same time as what `strand` does now, if
    /// there is one.
    pub fn concurrent_in(&self, earlier: Moment, strand: &Strand) -> Option<&Construct> {
        let mut a = earlier.task;
        let mut b = strand.task;
        while a.construct != b.construct {
            if a.construct == 0 || b.construct == 0 {
                return None;
            }
            let later = if a.construct > b.construct {
                &mut a
            } else {
                &mut b
            };
            *later = self.parent(*later);
        }
        if a.unit == b.unit {
            return None;
        }
        let construct = self.construct(a);
        let is_ordered =
            matches!(construct.units, Units::Threads(_)) && self.has_met(earlier, strand);
        (!is_ordered).then_some(construct)
    }

    fn has_met(&self, earlier: Moment, strand: &Strand) -> bool {
        if earlier.time >= strand.met[0] {
            return false;
        }
        let theirs = self.thread_of(earlier.task);
        let ours = self.thread_of(strand.task);
        let apart = (0..6).fold(0, |set, dim| {
            set | usize::from(theirs[dim] != ours[dim]) << dim
        });
        strand
            .met
            .get(apart)
            .is_some_and(|&time| earlier.time < time)
    }

    /// The task and those around it, from the inside out.
    fn path(&self, task: Task) -> impl Iterator<Item = (u64, &Units)> {
        let inside = |task: Task| (task != Task::ROOT).then_some(task);
        let tasks = std::iter::successors(inside(task), move |&task| inside(self.parent(task)));
        tasks.map(|task| (task.unit.into(), &self.construct(task).units))
    }

    fn thread_of(&self, task: Task) -> PerDim {
        let ids = |(rank, units): (u64, &Units)| match units {
            Units::Threads(widths) => Some(Position::ids_at(rank, widths)),
            Units::Iterations(_) => None,
        };
        self.path(task).find_map(ids).unwrap_or_default()
    }

    /// Such as "iteration [3] in thread [1, 0, 0] of block [0, 0, 0]". The root has none.
    pub fn name(&self, task: Task) -> String {
        let mut names = Vec::new();
        let mut has_thread = false;
        for (mut unit, units) in self.path(task) {
            match units {
                Units::Threads(_) if has_thread => {}
                Units::Threads(widths) => {
                    has_thread = true;
                    names.push(name_thread(&Position::ids_at(unit, widths)));
                }
                Units::Iterations(counts) => {
                    let mut numbers = counts.clone();
                    for number in numbers.iter_mut().rev() {
                        let count = *number;
                        *number = unit % count;
                        unit /= count;
                    }
                    names.push(format!("iteration {numbers:?}"));
                }
            }
        }
        names.join(" in ")
    }
}
