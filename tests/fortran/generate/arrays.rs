//! The arrays of a generated program: what they hold, and where they live. Each has `n` items, one
//! for each iteration.

use fastrand::Rng;

use super::Model;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Integer,
    Real,
    /// Four integers.
    Column,
    /// A derived type.
    Cell,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    ExplicitShape,
    /// The caller passes every `stride`th item of a longer array.
    AssumedShape {
        stride: u8,
    },
    Automatic,
    Allocatable,
    Pointer,
    Module,
    Common,
    /// The allocatable component of a local.
    Component,
}

#[derive(Clone)]
pub struct Array {
    letter: char,
    pub item: Item,
    pub home: Home,
    lower: i32,
}

pub fn choose(rng: &mut Rng, model: Model) -> Vec<Array> {
    let extra = rng.choice([Item::Real, Item::Cell, Item::Column]).unwrap();
    let items = [Item::Integer, Item::Integer, Item::Column, extra];
    let array = |(letter, item)| {
        // A data clause may not name an array with gaps, and only `do concurrent` needs no such
        // clause.
        let stride = if model == Model::Concurrent {
            rng.u8(1..=2)
        } else {
            1
        };
        let homes = [
            Home::ExplicitShape,
            Home::AssumedShape { stride },
            Home::Automatic,
            Home::Allocatable,
            Home::Pointer,
            Home::Module,
            Home::Common,
            Home::Component,
        ];
        let home = match rng.choice(homes).unwrap() {
            Home::Common | Home::Component if item != Item::Integer => {
                Home::AssumedShape { stride }
            }
            home => home,
        };
        Array {
            letter,
            item,
            home,
            lower: rng.choice([1, 1, 0, -2, 5]).unwrap(),
        }
    };
    ('a'..).zip(items).map(array).collect()
}

impl Array {
    pub fn name(&self) -> String {
        if self.home == Home::Component {
            format!("{}%v", self.letter)
        } else {
            self.letter.to_string()
        }
    }

    /// The last subscript of item `number`, which counts from 1.
    fn subscript(&self, number: &str) -> String {
        if self.lower == 1 {
            number.to_owned()
        } else {
            format!("{number}{:+}", self.lower - 1)
        }
    }

    /// The name with `last` as its last subscript, and `first` before it if items are columns.
    fn designator(&self, first: &str, last: &str) -> String {
        match self.item {
            Item::Column => format!("{}({first}, {last})", self.name()),
            _ => format!("{}({last})", self.name()),
        }
    }

    /// Item `number`, or `rows` of it if it is a column.
    pub fn item(&self, rows: &str, number: &str) -> String {
        self.designator(rows, &self.subscript(number))
    }

    pub fn section(&self, first: &str, last: &str) -> String {
        self.designator(
            "1:4",
            &format!("{}:{}", self.subscript(first), self.subscript(last)),
        )
    }

    /// The scalars of item `number`.
    pub fn parts(&self, number: &str) -> Vec<String> {
        match self.item {
            Item::Integer | Item::Real => vec![self.item("", number)],
            Item::Column => ["1", "2", "3", "4"]
                .map(|row| self.item(row, number))
                .into(),
            Item::Cell => ["key", "weights(1)", "weights(2)"]
                .map(|it| format!("{}%{it}", self.item("", number)))
                .into(),
        }
    }

    fn ty(&self) -> &'static str {
        match self.item {
            Item::Integer | Item::Column => "integer",
            Item::Real => "real(8)",
            Item::Cell => "type(cell)",
        }
    }

    fn with_bounds(&self, count: &str) -> String {
        self.designator("4", &format!("{}:{}", self.lower, self.subscript(count)))
    }

    pub fn in_module(&self) -> Option<String> {
        (self.home == Home::Module)
            .then(|| format!("{} :: {}", self.ty(), self.with_bounds("length")))
    }

    pub fn in_caller(&self) -> Option<String> {
        self.as_argument()
            .map(|_| format!("{} :: {}", self.ty(), self.designator("4", "2*length + 3")))
    }

    /// The dummy argument and the actual one.
    pub fn as_argument(&self) -> Option<(String, String)> {
        let items = match self.home {
            Home::ExplicitShape | Home::AssumedShape { stride: 1 } => "3:length + 2",
            Home::AssumedShape { .. } => "2:2*length:2",
            _ => return None,
        };
        Some((self.name(), self.designator(":", items)))
    }

    pub fn declarations(&self) -> Vec<String> {
        let ty = self.ty();
        let letter = self.letter;
        match self.home {
            Home::ExplicitShape | Home::Automatic => {
                vec![format!("{ty} :: {}", self.with_bounds("n"))]
            }
            Home::AssumedShape { .. } => vec![format!(
                "{ty} :: {}",
                self.designator(":", &format!("{}:", self.lower))
            )],
            Home::Allocatable => vec![format!(
                "{ty}, allocatable :: {}",
                self.designator(":", ":")
            )],
            Home::Pointer => vec![format!("{ty}, pointer :: {}", self.designator(":", ":"))],
            Home::Module => Vec::new(),
            Home::Common => {
                vec![
                    format!("{ty} :: {}", self.with_bounds("length")),
                    format!("common /of_{letter}/ {letter}"),
                ]
            }
            Home::Component => vec![format!("type(holder) :: {letter}")],
        }
    }

    pub fn allocation(&self) -> Option<String> {
        let is_allocated = matches!(
            self.home,
            Home::Allocatable | Home::Pointer | Home::Component
        );
        is_allocated.then(|| format!("allocate ({})", self.with_bounds("n")))
    }

    pub fn deallocation(&self) -> Option<String> {
        (self.home == Home::Pointer).then(|| format!("deallocate ({})", self.name()))
    }
}
