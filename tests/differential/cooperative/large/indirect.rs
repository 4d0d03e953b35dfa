//! The nests whose bounds or subscripts come from memory.

use crate::cooperative::Generator;

impl Generator {
    /// The low bits of a new array's element, as an `i32` plus `%lower`.
    fn load_masked(&mut self, counters: &[usize], mask: usize) -> String {
        let loaded = self.load_new(counters);
        self.masked(&loaded, mask)
    }

    fn masked(&mut self, value: &str, mask: usize) -> String {
        let mut word = value.to_owned();
        if self.element != "i32" {
            let element = self.element;
            word = self
                .draft
                .define(format!("arith.trunci {value} : {element} to i32"));
        }
        let [mask, lower, one] =
            [mask, self.lower, 1].map(|it| self.draft.define(format!("arith.constant {it} : i32")));
        let low = self.arith("andi", &word, &mask, "i32");
        // This hides the range, so that the subscript is checked on the device.
        let hidden = self.arith("xori", &low, &one, "i32");
        self.arith("addi", &hidden, &lower, "i32")
    }

    fn as_index(&mut self, word: &str) -> String {
        self.draft
            .define(format!("arith.index_cast {word} : i32 to index"))
    }

    /// Rows of any length up to 31, some of which end before they start. The loop goes from bound
    /// to bound, or counts from 0 as Fortran's does.
    pub(super) fn sparse_rows(&mut self) {
        let element = self.element;
        let row = self.counters(1);
        let [entry, column] = self.counters(2)[..] else {
            unreachable!("there are two counters");
        };
        self.trips = vec![self.draft.pick(&[70, 333]), 32, 64];
        self.draft.line(Self::parallel_head(&row) + " {");
        let [first, past] = [15, 31].map(|mask| {
            let bound = self.load_masked(&row, mask);
            self.as_index(&bound)
        });
        let head = format!("step %c1 iter_args(%so_far = %one) -> {element} {{");
        let sum = if self.draft.chance(50) {
            self.draft
                .define(format!("scf.for %i{entry} = {first} to {past} {head}"))
        } else {
            let zero = self.draft.define("arith.constant 0 : index".into());
            let trips = self.arith("subi", &past, &first, "index");
            let sum = self
                .draft
                .define(format!("scf.for %k = {zero} to {trips} {head}"));
            self.draft.line(format!(
                "%long = arith.addi %k, {first} : index
                 %short = arith.index_cast %long : index to i32
                 %i{entry} = arith.index_cast %short : i32 to index"
            ));
            sum
        };
        let value = self.load_new(&[entry]);
        let key = self.load_masked(&[entry], 63);
        self.draft.line(format!(
            "%i{column} = arith.index_cast {key} : i32 to index"
        ));
        let gathered = self.load_new(&[column]);
        let term = self.arith("muli", &value, &gathered, element);
        let next = self.arith("subi", &term, "%so_far", element);
        self.draft.line(format!("scf.yield {next} : {element} }}"));
        let output = self.array_over(&row);
        self.store_last(&sum, output, &row);
    }

    /// So many keys that a thread has long batches, short ones and single vectors of them.
    pub(super) fn histogram(&mut self) {
        self.element = "i32";
        let key = self.counters(1);
        let bin = self.counters(1);
        self.trips = vec![self.draft.pick(&[16_384, 22_531, 40_002]), 64];
        self.draft.line(Self::parallel_head(&key) + " {");
        let loaded = self.load_new(&key);
        let word = self.masked(&loaded, 63);
        self.draft.line(format!(
            "%i{} = arith.index_cast {word} : i32 to index",
            bin[0]
        ));
        let table = self.array_over(&bin);
        let subscript = self.subscripts(&bin).remove(0);
        let kind = self.draft.pick(&["addi", "addi", "maxs"]);
        let ty = self.type_of(table);
        self.draft.line(format!(
            "%old = memref.atomic_rmw {kind} {loaded}, %a{table}[{subscript}] \
             : (i32, {ty}) -> i32 }}"
        ));
    }
}
