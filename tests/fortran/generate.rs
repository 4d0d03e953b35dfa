//! Writes a valid Fortran program from a seed, in OpenACC, OpenMP or `do concurrent`.
//!
//! It means the same with and without its directives, since each iteration of a parallel loop
//! writes only its own elements, and reads no others of the arrays that the loop writes. All values
//! are small whole numbers, so results are exact in any order. Like real codes, it often leaves out
//! `private` and data clauses.

#[path = "generate/arrays.rs"]
mod arrays;
#[path = "generate/body.rs"]
mod body;
#[path = "generate/regions.rs"]
mod regions;

use fastrand::Rng;

use self::arrays::Array;

pub struct Program {
    /// Names and texts, in the order in which they must be compiled.
    pub files: Vec<(&'static str, String)>,
    pub flags: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Model {
    OpenAcc,
    OpenMp,
    Concurrent,
}

struct Generator {
    rng: Rng,
    model: Model,
    arrays: Vec<Array>,
    /// Whether `critical` stands for `atomic`.
    has_critical: bool,
    /// Whether several of the host's threads offload at once.
    has_threads: bool,
    text: String,
    depth: usize,
}

pub fn generate(seed: u64) -> Program {
    let (model, flags) = [
        (Model::OpenAcc, "-fopenacc"),
        (Model::OpenMp, "-fopenmp"),
        (
            Model::Concurrent,
            "-fopenmp -fdo-concurrent-to-openmp=device",
        ),
    ][(seed % 3) as usize];
    let mut rng = Rng::with_seed(seed);
    let arrays = arrays::choose(&mut rng, model);
    let mut generator = Generator {
        rng,
        model,
        arrays,
        has_critical: model == Model::OpenMp && seed.is_multiple_of(2),
        has_threads: model != Model::OpenAcc && seed % 4 == 1,
        text: String::new(),
        depth: 0,
    };
    let library = generator.library();
    let main = generator.main();
    let files = match generator.chance(40) {
        true => vec![("library.f90", library), ("main.f90", main)],
        false => vec![("main.f90", library + &main)],
    };
    Program { files, flags }
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn any<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "  ".repeat(self.depth), text.as_ref());
    }

    /// Writes `first`, the indented lines of `inside`, and `last` unless that is empty.
    fn construct(&mut self, first: impl AsRef<str>, last: &str, inside: impl FnOnce(&mut Self)) {
        self.line(first);
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        if !last.is_empty() {
            self.line(last);
        }
    }

    /// A directive, as this model spells it. Beside `do concurrent`, data directives are OpenMP's.
    fn directive(&mut self, openacc: &str, openmp: &str) {
        match self.model {
            Model::OpenAcc => self.line(format!("!$acc {openacc}")),
            Model::OpenMp | Model::Concurrent => self.line(format!("!$omp {openmp}")),
        }
    }

    /// A module with the types, the routines that regions call, and any arrays that live there.
    fn library(&mut self) -> String {
        let length = self.any(&[5, 16, 33, 64, 130, 300]);
        let factor = self.rng.u32(2..9);
        let limit = self.rng.u32(100..900);
        let declarations: Vec<String> = self.arrays.iter().filter_map(Array::in_module).collect();
        let declarations = declarations.join("\n  ");
        let routine = match self.model {
            Model::OpenAcc => "!$acc routine seq",
            Model::OpenMp => "!$omp declare target",
            Model::Concurrent => "",
        };
        let is_unified = self.model == Model::OpenMp && self.chance(25);
        let requirement = if is_unified {
            "!$omp requires unified_shared_memory"
        } else {
            ""
        };
        format!(
            include_str!("generate/library.f90.in"),
            requirement = requirement,
            length = length,
            factor = factor,
            limit = limit,
            declarations = declarations,
            routine = routine
        )
    }

    /// The main program calls `work` twice, once with its optional argument, so that the second
    /// call meets whatever the first has left on the device.
    fn main(&mut self) -> String {
        let arrays = self.arrays.clone();
        let (dummies, actuals): (Vec<_>, Vec<_>) =
            arrays.iter().filter_map(Array::as_argument).unzip();
        let list = |names: &[String]| {
            names
                .iter()
                .map(|name| format!("{name}, "))
                .collect::<String>()
        };
        let dummies = list(&dummies);
        let actuals = list(&actuals);
        self.construct("module steps", "", |this| {
            this.line("use library; implicit none")
        });
        self.construct("contains", "end module", |this| {
            this.construct(
                format!("subroutine work({dummies}n, outer, extra)"),
                "end subroutine",
                Self::work,
            );
            this.short_lived();
        });
        self.construct("program main", "end program", |this| {
            this.line("use steps; implicit none");
            this.line("integer :: extra(length), i");
            arrays
                .iter()
                .filter_map(Array::in_caller)
                .for_each(|declaration| this.line(declaration));
            this.line("extra = [(modulo(11*i, 23), i = 1, length)]");
            this.construct("do i = 1, 3", "end do", |this| {
                this.line("allocate (sheets(i)%v(1 - i:length + i), source=i)");
                this.line("windows(i)%v => odds");
            });
            this.line(format!("call work({actuals}length, 3, extra)"));
            this.line(format!("call work({actuals}length, 8)"));
        });
        std::mem::take(&mut self.text)
    }

    fn work(&mut self) {
        let arrays = self.arrays.clone();
        self.line("integer, intent(in) :: n, outer");
        self.line("integer, intent(in), optional :: extra(:)");
        self.line(
            "integer :: round, i, j, k, t, u, kept, total, top, place, part, scratch(4), bins(0:7)",
        );
        arrays
            .iter()
            .flat_map(Array::declarations)
            .for_each(|declaration| self.line(declaration));
        arrays
            .iter()
            .filter_map(Array::allocation)
            .for_each(|statement| self.line(statement));
        self.line("kept = outer; total = 0; top = 0; place = -1; bins = 0");
        self.construct("do i = 1, n", "end do", |this| {
            for array in &arrays {
                let factor = this.rng.u32(1..60);
                array.parts("i").iter().zip(1..).for_each(|(part, offset)| {
                    this.line(format!("{part} = modulo({factor}*i + {offset}*outer, 101)"));
                });
            }
        });
        for _ in 0..self.rng.u32(1..=2) {
            self.step();
        }
        if self.has_threads {
            self.offload_from_threads();
        }
        for array in &arrays {
            let parts = array
                .parts("i")
                .iter()
                .zip(1..)
                .map(|(part, n)| format!("{n}*int({part})"))
                .collect::<Vec<_>>();
            self.line(format!(
                "print '(i0)', sum([(modulo(i, 7)*({}), i = 1, n)])",
                parts.join(" + ")
            ));
        }
        self.line("print '(*(i0, 1x))', total, top, place, bins, (sum(sheets(i)%v), i = 1, 3)");
        self.line("print '(*(i0, 1x))', (sum(windows(i)%v), i = 1, 3)");
        arrays
            .iter()
            .filter_map(Array::deallocation)
            .for_each(|statement| self.line(statement));
    }

    /// A routine whose variable ends while it is mapped. The next call's has the same address, and
    /// other values.
    fn short_lived(&mut self) {
        let (declaration, start, name, end) = self.any(&[
            ("integer :: local(length)", "", "local", ""),
            (
                "integer, allocatable :: local(:)",
                "allocate (local(length))",
                "local",
                "",
            ),
            (
                "type(holder) :: local",
                "allocate (local%v(length))",
                "local%v",
                "",
            ),
            (
                "type(holder), allocatable :: local",
                "allocate (local); allocate (local%v(length))",
                "local%v",
                "",
            ),
            (
                "type(holder), pointer :: local",
                "allocate (local); allocate (local%v(length))",
                "local%v",
                "deallocate (local)",
            ),
        ]);
        let in_block = self.chance(30);
        let by_callee = self.chance(50);
        self.construct(
            "subroutine short_lived(value, total)",
            "end subroutine",
            |this| {
                this.line("integer :: value, total");
                this.line(if in_block { "block" } else { "" });
                this.line(declaration);
                this.line(start);
                this.line(format!("{name} = value"));
                match by_callee {
                    true => this.line(format!("call put({name})")),
                    false => this.directive(
                        &format!("enter data copyin({name})"),
                        &format!("target enter data map(to: {name})"),
                    ),
                }
                this.line(format!("call add_up({name}, total)"));
                this.line(end);
                this.line(if in_block { "end block" } else { "" });
            },
        );
        self.construct("subroutine put(v)", "end subroutine", |this| {
            this.line("integer :: v(length)");
            this.directive("enter data copyin(v)", "target enter data map(to: v)");
        });
        self.construct("subroutine add_up(v, total)", "end subroutine", |this| {
            this.line("integer :: v(length), total, i");
            let mut header = "do i = 1, length";
            match this.model {
                Model::OpenAcc => this.line("!$acc parallel loop copyin(v) reduction(+:total)"),
                Model::OpenMp => this.line(
                    "!$omp target teams distribute parallel do map(to: v) reduction(+:total)",
                ),
                Model::Concurrent => header = "do concurrent (i = 1:length)",
            }
            this.construct(header, "end do", |this| this.line("total = total + v(i)"));
        });
    }
}
