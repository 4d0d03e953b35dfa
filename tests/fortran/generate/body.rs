//! The statements and expressions of a generated parallel loop, whose counter is `i`.

use std::collections::BTreeSet;

use super::arrays::{Array, Item};
use super::{Generator, Model};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Construct {
    /// One loop for all threads.
    Parallel,
    /// A loop for gangs or teams, whose threads may share an inner loop.
    Gang,
    Kernels,
    Concurrent,
}

pub struct Body {
    pub construct: Construct,
    is_concurrent: bool,
    /// Any item of these may be read.
    pub read: Vec<Array>,
    /// Only item `i` of these may be touched.
    pub written: Vec<Array>,
    /// The variables that may need a clause.
    pub uses: BTreeSet<&'static str>,
    /// What has a value here in every iteration that gets here.
    defined: Vec<&'static str>,
    nesting: u32,
    rotates_scratch: bool,
}

impl Body {
    pub fn new(
        construct: Construct,
        is_concurrent: bool,
        read: Vec<Array>,
        written: Vec<Array>,
    ) -> Self {
        Self {
            construct,
            is_concurrent,
            read,
            written,
            uses: BTreeSet::new(),
            defined: vec!["i", "outer"],
            nesting: 0,
            rotates_scratch: false,
        }
    }

    fn define(&mut self, variable: &'static str) {
        self.uses.insert(variable);
        self.defined.push(variable);
    }

    fn written_column(&self) -> Option<Array> {
        self.written
            .iter()
            .find(|array| array.item == Item::Column)
            .cloned()
    }

    /// flang refuses a jump in a loop of `kernels`.
    fn may_jump(&self) -> bool {
        self.construct != Construct::Kernels
    }
}

impl Generator {
    pub(super) fn loop_body(&mut self, body: &mut Body) {
        for _ in 0..self.rng.u32(1..=4) {
            self.statement(body);
        }
        self.store(body);
    }

    /// What the statements define ends with them.
    fn branch(&mut self, body: &mut Body) {
        let defined = body.defined.len();
        body.nesting += 1;
        self.statement(body);
        self.store(body);
        body.nesting -= 1;
        body.defined.truncate(defined);
    }

    fn statement(&mut self, body: &mut Body) {
        match self.rng.u32(..21) {
            0 => {
                let temporary = self.any(&["t", "u"]);
                let value = self.value(body);
                self.line(format!("{temporary} = {value}"));
                body.define(temporary);
            }
            1 | 2 => self.temporary_from_branches(body),
            3 | 4 if body.nesting < 2 => {
                let condition = self.condition(body);
                self.construct(format!("if ({condition}) then"), "", |this| {
                    this.branch(body)
                });
                if self.chance(50) {
                    self.construct("else", "", |this| this.branch(body));
                }
                self.line("end if");
            }
            5 => self.sequential_loop(body),
            6 => self.scratch_array(body),
            7 if body.nesting < 2 && !body.defined.contains(&"own") => self.scope(body),
            8 => self.column_statement(body),
            9 | 10 => self.inner_parallel_loop(body),
            11 => self.accumulate(body),
            12 => {
                let target = self.target(body);
                self.line(format!("if (present(extra)) {target} = extra(i) + 1"));
            }
            13 if body.uses.insert("place") => {
                let value = self.value(body);
                self.line(format!("if (i == 3) place = {value}"));
            }
            14 if body.may_jump() && !body.defined.contains(&"own") => {
                let condition = self.condition(body);
                self.line(format!("if ({condition}) cycle"));
            }
            15 if !body.is_concurrent => self.value_from_outside(body),
            16 => self.picked_component(body),
            17 if !body.is_concurrent => self.chosen_pointer(body),
            18 => {
                let term = self.term(body);
                self.line(format!("t = triangle(modulo({term}, 6))"));
                body.define("t");
            }
            // Only one iteration writes, so the lines have an order.
            19 => {
                let value = self.value(body);
                let items = format!("'at ', i, {value}, modulo(i + outer, 2) == 0");
                self.line(format!(
                    "if (i == 3) write (*, '(a, i2.2, i6, l2)') {items}"
                ));
            }
            20 => {
                let term = self.term(body);
                let target = format!("evens(modulo({term}, 5)::2)");
                self.line(format!("if (i <= 3) windows(i)%v => {target}"));
            }
            _ => self.store(body),
        }
    }

    fn picked_component(&mut self, body: &mut Body) {
        let term = self.term(body);
        let value = self.value(body);
        self.line(format!("u = 1 + modulo({term}, 3)"));
        body.define("u");
        self.line(format!(
            "sheets(u)%v(i) = modulo(sheets(u)%v(i) + size(sheets(u)%v) + {value}, 997)"
        ));
    }

    fn chosen_pointer(&mut self, body: &mut Body) {
        let condition = self.condition(body);
        let term = self.term(body);
        let other = self.any(&["evens(1:)", "evens(::2)", "evens(1 + modulo(i, 4):)"]);
        self.construct("block", "end block", |this| {
            this.line("integer, pointer :: chosen(:)");
            this.line("chosen => odds");
            this.line(format!("if ({condition}) chosen => {other}"));
            this.line(format!("t = chosen(1 + modulo({term}, 5)) + sum(chosen)"));
        });
        body.define("t");
    }

    fn target(&mut self, body: &Body) -> String {
        let array = self.any(&body.written);
        self.any(&array.parts("i"))
    }

    fn store(&mut self, body: &Body) {
        let target = self.target(body);
        let latest = body.defined[body.defined.len() - 1];
        let value = self.value(body);
        self.line(format!(
            "{target} = modulo(int({target}) + {latest} + {value}, 997)"
        ));
    }

    /// One of the branches always runs, but a compiler can't tell.
    fn temporary_from_branches(&mut self, body: &mut Body) {
        let temporary = self.any(&["t", "u"]);
        let selector = self.term(body);
        let is_select = body.may_jump() && self.chance(50);
        if is_select {
            self.line(format!("select case (modulo({selector}, 3))"));
        }
        for case in 0..3 {
            let value = self.value(body);
            let keyword = if case == 0 { "if" } else { "else if" };
            let header = match is_select {
                true => format!("case ({case})"),
                false => format!("{keyword} (modulo({selector}, 3) == {case}) then"),
            };
            self.construct(header, "", |this| {
                this.line(format!("{temporary} = {value}"))
            });
        }
        self.line(if is_select { "end select" } else { "end if" });
        body.define(temporary);
    }

    /// A scalar that some iterations read before they write it. Each puts it back, so a serial run
    /// gives the same.
    fn value_from_outside(&mut self, body: &Body) {
        let term = self.term(body);
        let value = self.value(body);
        let target = self.target(body);
        self.line(format!("if (modulo(i + {term}, 3) == 0) kept = {value}"));
        self.line(format!("{target} = kept"));
        self.line("kept = outer");
    }

    fn sequential_loop(&mut self, body: &mut Body) {
        let start = self.value(body);
        let limit = self.rng.u32(100..900);
        self.line(format!("t = {start}"));
        body.define("t");
        if body.may_jump() && self.chance(30) {
            return self.construct(format!("do while (t < {limit})"), "end do", |this| {
                this.line("t = t + t/8 + 9")
            });
        }
        let count = self.any(&["3", "modulo(i, 5)", "outer"]);
        let step = self.value(body);
        self.construct(format!("do k = 1, {count}"), "end do", |this| {
            if body.may_jump() && this.chance(70) {
                let jump = this.any(&["exit", "cycle"]);
                this.line(format!("if (t > {limit}) {jump}"));
            }
            this.line(format!("t = modulo(t + k*{step}, 997)"));
        });
    }

    fn scratch_array(&mut self, body: &mut Body) {
        let value = self.value(body);
        let drawn = self.rng.u32(..4);
        // The compiler can't see that a rotated fill covers the array, so it would take a plain one
        // after it for a race.
        match if body.rotates_scratch { 3 } else { drawn } {
            3 => {
                let turn = self.term(body);
                self.line(if body.rotates_scratch {
                    format!("u = i + {turn}")
                } else {
                    format!("u = {turn}")
                });
                body.rotates_scratch = true;
                body.define("u");
                let store = format!("scratch(1 + modulo(u + k, 4)) = {value}/k");
                self.construct("do k = 1, 4", "end do", |this| this.line(store));
            }
            0 => self.construct("do k = 1, 4", "end do", |this| {
                this.line(format!("scratch(k) = {value}/k"))
            }),
            1 => self.line(format!("scratch = {value}/[1, 2, 3, 4]")),
            _ => self.line(format!("scratch(1:3) = {value}; scratch(4) = i")),
        }
        let selector = self.term(body);
        self.line(format!("u = scratch(1 + modulo({selector}, 4))"));
        body.uses.insert("scratch");
        body.define("u");
    }

    /// A `block` or an `associate`.
    fn scope(&mut self, body: &mut Body) {
        let value = self.value(body);
        body.defined.push("own");
        // flang can't lower an `associate` in a `do concurrent` of `kernels`.
        match self.chance(60) || body.construct == Construct::Kernels {
            true => self.construct("block", "end block", |this| {
                this.line("integer :: own");
                this.line(format!("own = {value}"));
                this.branch(body);
            }),
            false => self.construct(
                format!("associate (own => {value})"),
                "end associate",
                |this| this.branch(body),
            ),
        }
        body.defined.pop();
    }

    fn column_statement(&mut self, body: &Body) {
        let Some(array) = body.written_column() else {
            return self.store(body);
        };
        let column = array.item(":", "i");
        let value = self.value(body);
        let statement = match self.rng.u32(..5) {
            0 => format!("call rotate({column}, {value})"),
            1 => format!("{column} = clipped({column} + {value})"),
            2 => format!("where ({column} > {value}) {column} = {column}/2"),
            3 => format!("{column} = {}", array.item("4:1:-1", "i")),
            _ => format!("{} = {}", array.item("2:4", "i"), array.item("1:3", "i")),
        };
        self.line(statement);
    }

    /// It fills the iteration's column, or adds up into `part`.
    fn inner_parallel_loop(&mut self, body: &mut Body) {
        // The loop writes `part` or a column, so its iterations read a copy of what they need.
        let value = self.value(body);
        self.line(format!("u = {value}"));
        body.define("u");
        let column = body.written_column().filter(|_| self.chance(60));
        let clause = if column.is_some() {
            ""
        } else {
            " reduction(+:part)"
        };
        if column.is_none() {
            self.line("part = 0");
        }
        if body.construct == Construct::Gang {
            self.directive(
                &format!("loop vector{clause}"),
                &format!("parallel do{clause}"),
            );
        }
        let count = if column.is_some() {
            "4"
        } else {
            self.any(&["7", "n", "modulo(i, 40)"])
        };
        let header = match self.model == Model::Concurrent && self.chance(60) {
            true => format!("do concurrent (j = 1:{count})"),
            false => format!("do j = 1, {count}"),
        };
        self.construct(header, "end do", |this| match &column {
            Some(array) => this.line(format!(
                "{0} = modulo({0} + j*u, 997)",
                array.item("j", "i")
            )),
            None => this.line("part = part + modulo(j*u, 3)"),
        });
        if column.is_none() {
            body.define("part");
        }
    }

    fn accumulate(&mut self, body: &mut Body) {
        let value = self.value(body);
        match self.any(&["total", "top", "bins"]) {
            "bins" => {
                self.line(format!("u = modulo(i + {value}, 8)"));
                body.define("u");
                if self.has_critical && body.construct == Construct::Parallel {
                    return self.construct("!$omp critical", "!$omp end critical", |this| {
                        this.line("bins(u) = bins(u) + 1")
                    });
                }
                if !body.is_concurrent {
                    self.directive("atomic update", "atomic update");
                }
                self.line("bins(u) = bins(u) + 1");
            }
            "top" => {
                self.line(format!("top = max(top, {value})"));
                body.uses.insert("top");
            }
            _ => {
                self.line(format!("total = total + {value}"));
                body.uses.insert("total");
            }
        }
    }

    /// The mask of a `do concurrent`, which is evaluated before any iteration runs.
    pub(super) fn mask(&mut self, body: &Body) -> String {
        let array = self.any(&body.read);
        let element = self.any(&array.parts("i"));
        self.any(&["modulo(i, 4) /= 1".to_owned(), format!("{element} > 30")])
    }

    fn condition(&mut self, body: &Body) -> String {
        let left = self.term(body);
        let right = self.term(body);
        match self.rng.u32(..3) {
            0 => format!("{left} < {right}"),
            1 => format!("modulo({left}, 3) == 0"),
            _ => format!("{left} > 40 .and. modulo({right}, 2) == 0"),
        }
    }

    /// A whole number from 0 to about 1,000, as is each term.
    fn value(&mut self, body: &Body) -> String {
        let left = self.term(body);
        let right = self.term(body);
        match self.rng.u32(..8) {
            0 => left,
            1 => format!("modulo({left}*{right}, 997)"),
            2 => format!("abs({left} - {right})"),
            3 => format!("merge({left}, {right}, {})", self.condition(body)),
            4 => format!("mixed({left}, {right})"),
            5 => format!("mixed({left})"),
            6 => format!("max({left}, {right})"),
            _ => format!("(({left} + {right})/2)"),
        }
    }

    fn term(&mut self, body: &Body) -> String {
        let (array, number) = match self.rng.u32(..8) {
            0 => return self.rng.u32(..100).to_string(),
            1..=3 => return self.any(&body.defined).to_owned(),
            4 => (self.any(&body.written), "i".to_owned()),
            _ => {
                let indirect = format!("1 + modulo({}, n)", self.any(&body.defined));
                (
                    self.any(&body.read),
                    self.any(&["i", "n + 1 - i", "max(i - 1, 1)", &indirect])
                        .to_owned(),
                )
            }
        };
        let column = array.item(":", &number);
        match (array.item, self.rng.u32(..6)) {
            (Item::Column, 0) => format!("(sum({column})/4)"),
            (Item::Column, 1) => format!("maxval({column})"),
            (Item::Column, 2) => format!("first_above({column}, 50)"),
            (Item::Column | Item::Integer, _) => self.any(&array.parts(&number)),
            (Item::Real | Item::Cell, _) => format!("int({})", self.any(&array.parts(&number))),
        }
    }
}
