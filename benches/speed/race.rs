//! Checks the contenders for a problem, and times them side by side.

use std::cell::Cell;
use std::time::Duration;

use gangplank::session::Settings;
use gangplank_runtime::raw::Adapter;

use super::loops::Loops;
use super::problem::{Contender, Problem};
use super::problems;
use super::shader::Shader;
use super::wgsl::{Gpu, Loaded};
use crate::support::Work;
use crate::support::timing::Clock;

/// Quick work is repeated until a turn takes this long, so that submitting and waiting don't show.
const TURN: Duration = Duration::from_millis(15);
const MOST_ROUNDS: f64 = 256.0;
/// A shader that takes this many times as long as the fastest in its heat is out.
const HOPELESS: f64 = 1.3;
const MOST_FINALISTS: usize = 2;

pub struct Track<'a> {
    pub adapter: &'a Adapter,
    pub gpu: Gpu,
    pub clock: Clock,
    pub has_wrong_baseline: Cell<bool>,
}

/// Our program, or nothing if its results are wrong.
pub type Ours = Option<Loops>;

impl Track<'_> {
    pub fn is_hardware(&self) -> bool {
        !self.adapter.is_software()
    }

    /// `problem` expects what so many `rounds` leave.
    pub fn load(&self, problem: &Problem, rounds: u32, settings: Settings) -> Ours {
        self.load_text(problem.program.loops, problem, rounds, settings)
    }

    /// The same for another form of the program.
    pub fn load_text(
        &self,
        text: &str,
        problem: &Problem,
        rounds: u32,
        settings: Settings,
    ) -> Ours {
        let mut ours = Loops::load(self.adapter, text, problem, settings);
        ours.run(rounds);
        assert!(
            ours.launches() >= rounds.into(),
            "the compiler has merged the rounds, so their time would not be a round's"
        );
        problem
            .check(&mut ours)
            .inspect_err(|fault| eprintln!("  Gangplank is wrong: {fault}"))
            .ok()
            .map(|()| ours)
    }

    /// Those that the device can run. A baseline that is wrong is left out, and fails the run at
    /// its end.
    pub fn load_shaders<'a>(
        &'a self,
        problem: &Problem,
        shaders: &'a [Shader],
        rounds: u32,
    ) -> Vec<Loaded<'a>> {
        let arrays = self.gpu.allocate(problem);
        let load = |shader: &'a Shader| {
            let mut loaded = self.gpu.load(shader, problem, &arrays);
            loaded.run(rounds);
            if let Err(fault) = problem.check(&mut loaded) {
                eprintln!("error: the baseline `{shader}` is wrong: {fault}");
                self.has_wrong_baseline.set(true);
                return None;
            }
            Some(loaded)
        };
        shaders
            .iter()
            .filter(|shader| self.gpu.can_run(shader))
            .filter_map(load)
            .collect()
    }

    /// The seconds that a round takes: for each of ours, and for the fastest shader.
    pub fn race(
        &self,
        ours: &mut [Ours],
        problem: &Problem,
        shaders: &[Shader],
    ) -> (Vec<f64>, f64) {
        let shaders = self.load_shaders(problem, shaders, 1).into_iter();
        let mut heats: Vec<_> = shaders
            .map(|mut shader| (self.heat(&mut shader, 1), shader))
            .collect();
        let Some(fastest) = heats.iter().map(|heat| heat.0).min() else {
            return self.finals(ours, &mut [], 1);
        };
        let rounds = rounds_for(fastest.as_secs_f64());
        if rounds > 1 {
            for (time, shader) in &mut heats {
                *time = self.heat(shader, rounds) / rounds;
            }
        }
        heats.sort_by_key(|heat| heat.0);
        for (time, loaded) in &heats {
            eprintln!("  {time:>9.2?}  {}", loaded.shader);
        }
        let limit = heats[0].0.mul_f64(HOPELESS);
        let finalists = heats
            .into_iter()
            .filter(|heat| heat.0 <= limit)
            .take(MOST_FINALISTS);
        self.finals(
            ours,
            &mut finalists.map(|heat| heat.1).collect::<Vec<_>>(),
            rounds,
        )
    }

    /// Races with no heats, and so many `rounds` to a turn. One of ours that is wrong gets NaN.
    pub fn finals(
        &self,
        ours: &mut [Ours],
        shaders: &mut [Loaded],
        rounds: u32,
    ) -> (Vec<f64>, f64) {
        let count = shaders.len();
        let mut contenders: Vec<Work> = Vec::new();
        for shader in shaders {
            contenders.push(Box::new(move || shader.run(rounds)));
        }
        for loops in ours.iter_mut().flatten() {
            contenders.push(Box::new(move || loops.run(rounds)));
        }
        let times = self.clock.medians(&mut contenders);
        drop(contenders);
        let per_round = |time: &Duration| time.as_secs_f64() / f64::from(rounds);
        let mut own_times = times[count..].iter().map(per_round);
        let own_time = |ours: &Ours| {
            ours.as_ref()
                .and_then(|_| own_times.next())
                .unwrap_or(f64::NAN)
        };
        let fastest = times[..count].iter().min().map_or(f64::NAN, per_round);
        (ours.iter().map(own_time).collect(), fastest)
    }

    /// The seconds that a round of ours takes, with its bounds checks and without.
    pub fn with_and_without_checks(&self, problem: &Problem) -> [f64; 2] {
        let Some(mut checked) = self.load(problem, 1, Settings::default()) else {
            return [f64::NAN; 2];
        };
        let mut settings = Settings::default();
        settings.numerics.unchecked = true;
        let mut unchecked = Loops::load(self.adapter, problem.program.loops, problem, settings);
        unchecked.run(1);
        let rounds = rounds_for(self.clock.time(|| unchecked.run(1)).as_secs_f64());
        let times = self.clock.medians(&mut [
            Box::new(|| checked.run(rounds)),
            Box::new(|| unchecked.run(rounds)),
        ]);
        [0, 1].map(|at| times[at].as_secs_f64() / f64::from(rounds))
    }

    /// The best of a few tries, or the only one of slow work.
    fn heat(&self, shader: &mut Loaded, rounds: u32) -> Duration {
        let mut time = || self.clock.time(|| shader.run(rounds));
        let first = time();
        if first > 10 * TURN {
            first
        } else {
            first.min(time()).min(time())
        }
    }

    /// Bytes read and written in a second, by the fastest shader that copies so many floats.
    pub fn copy_bandwidth(&self, floats: usize) -> f64 {
        let copy = problems::copy(floats);
        8.0 * floats as f64 / self.race(&mut [], &copy, &copy.shaders).1
    }
}

/// How many make a turn, if each takes so many seconds.
pub fn rounds_for(seconds: f64) -> u32 {
    (TURN.as_secs_f64() / seconds).clamp(1.0, MOST_ROUNDS) as u32
}
