//! The data regions and parallel loops of a generated program, with their clauses.

use std::collections::BTreeSet;

use super::arrays::{Array, Home, Item};
use super::body::{Body, Construct};
use super::{Generator, Model};

impl Generator {
    pub(super) fn step(&mut self) {
        match self.rng.u32(..10) {
            0..=3 => self.data_region(),
            4 => {
                self.line("call short_lived(outer, total); call short_lived(outer + 1, total)");
                self.parallel_loop(true);
            }
            5 | 6 => self.time_loop(),
            _ => self.parallel_loop(true),
        }
    }

    pub(super) fn offload_from_threads(&mut self) {
        self.line("!$omp parallel do num_threads(3) reduction(+:total)");
        self.construct("do k = 1, 3", "end do", |this| {
            this.line("call add_up(sheets(k)%v(1:length), total)")
        });
    }

    /// Arrays may stay on the device, but the host reads one and writes one.
    fn time_loop(&mut self) {
        self.construct("do round = 1, 3", "end do", |this| {
            this.parallel_loop(true);
            let [to, from] = ["round", "round + 1"].map(|item| {
                let array = this.any(&this.arrays.clone());
                this.any(&array.parts(item))
            });
            let condition = this.any(&["", "if (round == 2) "]);
            this.line(format!("{condition}{to} = modulo(int({from}) + 1, 997)"));
        });
    }

    /// Two loops with the arrays held on the device, and perhaps a visit of one array to the host
    /// between them.
    fn data_region(&mut self) {
        let mut held = self.arrays.clone();
        held.retain(|array| array.home != Home::AssumedShape { stride: 2 });
        if held.is_empty() {
            return self.parallel_loop(true);
        }
        let names = held.iter().map(Array::name).collect::<Vec<_>>().join(", ");
        let is_structured = self.chance(60);
        match is_structured {
            true => self.directive(
                &format!("data copy({names})"),
                &format!("target data map(tofrom: {names})"),
            ),
            false => self.directive(
                &format!("enter data copyin({names})"),
                &format!("target enter data map(to: {names})"),
            ),
        }
        self.parallel_loop(false);
        if self.chance(50) {
            let array = self.any(&held);
            let section = array.section("2", "4");
            let changed = self.any(&array.parts("3"));
            self.directive(
                &format!("update self({section})"),
                &format!("target update from({section})"),
            );
            self.line(format!("{changed} = {changed} + 1"));
            self.directive(
                &format!("update device({section})"),
                &format!("target update to({section})"),
            );
        }
        self.parallel_loop(false);
        match is_structured {
            true => self.directive("end data", "end target data"),
            false => self.directive(
                &format!("exit data copyout({names})"),
                &format!("target exit data map(from: {names})"),
            ),
        }
    }

    fn parallel_loop(&mut self, moves_data: bool) {
        let mut read = self.arrays.clone();
        self.rng.shuffle(&mut read);
        let written = read.split_off(self.rng.usize(2..4));
        let construct = match self.model {
            Model::OpenAcc => self.any(&[Construct::Parallel, Construct::Gang, Construct::Kernels]),
            Model::OpenMp => self.any(&[Construct::Parallel, Construct::Parallel, Construct::Gang]),
            Model::Concurrent => Construct::Concurrent,
        };
        let is_concurrent = construct == Construct::Concurrent
            || (construct == Construct::Kernels && self.chance(40));
        let (first, last, step) = self.any(&[
            ("1", "n", 1),
            ("2", "n - 1", 1),
            ("1", "n", 2),
            ("n", "2", -1),
        ]);
        let mut body = Body::new(construct, is_concurrent, read, written);

        // The clauses depend on what the body turns out to use, so it is written first.
        let before = std::mem::take(&mut self.text);
        let header = match is_concurrent {
            true => {
                let mask = if self.chance(40) {
                    format!(", {}", self.mask(&body))
                } else {
                    String::new()
                };
                format!("do concurrent (i = {first}:{last}:{step}{mask})")
            }
            false => format!("do i = {first}, {last}, {step}"),
        };
        self.construct(header, "end do", |this| this.loop_body(&mut body));
        if construct == Construct::Kernels && self.chance(40) {
            self.array_statement(&body);
        }
        let nest = std::mem::replace(&mut self.text, before);

        let section = (moves_data && first == "2" && construct != Construct::Kernels)
            .then_some((first, last));
        let clauses = self.data_clauses(&body, section) + &self.sharing_clauses(&body);
        match construct {
            Construct::Parallel => {
                let levels = self.any(&["", " gang vector"]);
                self.directive(
                    &format!("parallel loop{levels}{clauses}"),
                    &format!("target teams distribute parallel do{clauses}"),
                );
            }
            Construct::Gang => {
                self.directive(
                    &format!("parallel loop gang{clauses}"),
                    &format!("target teams distribute{clauses}"),
                );
            }
            Construct::Kernels => self.line(format!("!$acc kernels{clauses}")),
            Construct::Concurrent => {}
        }
        self.text += &nest;
        if construct == Construct::Kernels {
            self.line("!$acc end kernels");
        }
    }

    /// Masks the array that `kernels` has just written.
    fn array_statement(&mut self, body: &Body) {
        let Some(array) = body.written.iter().find(|array| array.item != Item::Cell) else {
            return;
        };
        let all = array.section("1", "n");
        let limit = self.rng.u32(..500);
        self.line(format!("where ({all} > {limit}) {all} = {all} - {limit}"));
    }

    /// A written array may be named by just the `section` that the loop covers.
    fn data_clauses(&mut self, body: &Body, section: Option<(&str, &str)>) -> String {
        let mut clauses = String::new();
        let read = body.read.iter().map(|array| (array, false));
        for (array, is_written) in read.chain(body.written.iter().map(|array| (array, true))) {
            // No model maps a component by itself.
            if array.home != Home::Component && self.chance(50) {
                continue;
            }
            let name = match section {
                Some((first, last)) if is_written => array.section(first, last),
                _ => array.name(),
            };
            clauses += &self.data_clause(&name, is_written);
        }
        if body.uses.contains("place") && body.construct != Construct::Kernels {
            clauses += &self.data_clause("place", true);
        }
        clauses
    }

    fn data_clause(&self, name: &str, is_written: bool) -> String {
        match (self.model, is_written) {
            (Model::OpenAcc, true) => format!(" copy({name})"),
            (Model::OpenAcc, false) => format!(" copyin({name})"),
            (_, true) => format!(" map(tofrom: {name})"),
            (_, false) => format!(" map(to: {name})"),
        }
    }

    fn sharing_clauses(&mut self, body: &Body) -> String {
        if body.construct == Construct::Kernels {
            return String::new();
        }
        let mut clauses = String::new();
        for (variable, clause) in [
            ("total", " reduction(+:total)"),
            ("top", " reduction(max:top)"),
        ] {
            clauses += if body.uses.contains(variable) {
                clause
            } else {
                ""
            };
        }
        let temporaries = BTreeSet::from(["t", "u", "part", "scratch"]);
        for variable in body.uses.intersection(&temporaries) {
            if self.chance(35) {
                clauses += &format!(" private({variable})");
            }
        }
        clauses
    }
}
