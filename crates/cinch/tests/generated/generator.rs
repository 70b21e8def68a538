//! Small programs that end, with few inputs, and with every way in which a value can travel.

use fastrand::Rng;

const PRELUDE: &str = "\
typedef __SIZE_TYPE__ size_t;
void *malloc(size_t), *realloc(void *, size_t), *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
void free(void *), exit(int), reach_error(void), longjmp(long *, int);
int setjmp(long *);
_Bool __VERIFIER_nondet_bool(void);
struct pair { unsigned first, second; unsigned *link; };
union bits { unsigned whole; unsigned char bytes[4]; };
unsigned g0, g1 = 1, g2 = 2, cells[4] = {3, 1}, *p0 = &g0, *p1 = &g1;
struct pair s0 = {1, 2, &g2}, s1 = {5, 6, &cells[1]}, pairs[2] = {{0, 1, &g0}, {2, 3, &g1}}, *sp = &s0;
union bits u0;
unsigned *block;
long escape[64];
static unsigned last(int count, ...) {
  __builtin_va_list list; unsigned value = 0;
  __builtin_va_start(list, count);
  while (count--) value = __builtin_va_arg(list, unsigned);
  __builtin_va_end(list);
  return value;
}
static unsigned second_of(struct pair pair) { return pair.second; }
static unsigned f0(unsigned a, unsigned *q) { return a + *q; }
unsigned (*callback)(unsigned, unsigned *) = f0;
";
const FUNCTIONS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Inputs {
    Few,
    /// Most conditions depend on one.
    Many,
}

pub struct Generator {
    random: Rng,
    /// The functions before this one can be called.
    function: usize,
    inputs_left: u32,
    labels: u32,
    /// Whether faults other than the probes may occur.
    is_reckless: bool,
}

impl Generator {
    pub fn program(seed: u64, is_reckless: bool, inputs: Inputs) -> String {
        let mut generator =
            Self { random: Rng::with_seed(seed), function: 1, inputs_left: 3, labels: 0, is_reckless };
        let mut text = PRELUDE.to_owned();
        let locals = "unsigned x = 1, y = 2, local[2] = {0, 1}, maybe, *room = __builtin_alloca(8);\nroom[0] = 2; room[1] = 5;\n";
        for function in 1..FUNCTIONS {
            generator.function = function;
            let (body, result) = (generator.statements(2), generator.number(1));
            text += &format!(
                "static unsigned f{function}(unsigned a, unsigned *q) {{\n{locals}{body}return {result};\n}}\n"
            );
        }
        generator.function = FUNCTIONS;
        text += &format!("int main(void) {{\n{locals}unsigned a = __VERIFIER_nondet_bool(), *q = &g2;\n");
        text += "block = malloc(8); block[0] = 4; block[1] = 7;\n";
        for name in ["x", "y", "g0"].into_iter().filter(|_| inputs == Inputs::Many) {
            text += &format!("{name} = __VERIFIER_nondet_bool(); {name} += 2 * __VERIFIER_nondet_bool();\n");
        }
        let body = generator.statements(3) + &generator.statements(2);
        text += &format!("if (!setjmp(escape)) {{\n{body}}}\nunsigned seen = {} & 7;\n", generator.place());
        // With `--keep-going`, these report the set of values that the place can have.
        for value in 0..8 {
            text += &format!("if (seen == {value}) reach_error();\n");
        }
        text + "free(block);\n}\n"
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.random.u32(1..=4)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.u32(if depth == 0 { 5 } else { 0 }..24) {
            0 | 1 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}",
                self.condition(),
                self.statements(depth - 1),
                self.statements(depth - 1)
            ),
            2 => format!(
                "for (unsigned i = 0; i < ({} & 3); i++) {{\n{}}}",
                self.number(1),
                self.statements(depth - 1)
            ),
            3 => {
                let (operand, first, second) =
                    (self.number(1), self.statements(depth - 1), self.statements(depth - 1));
                format!(
                    "switch ({operand} & 3) {{ case 0:;\n{first}case 1:;\n{second}break; default: x++; }}"
                )
            }
            4 => {
                self.labels += 1;
                let label = self.labels;
                format!("if ({}) goto l{label};\n{}l{label}:;", self.condition(), self.statements(depth - 1))
            }
            5 | 6 => {
                format!("{} = {};", self.pick(&["p0", "p1", "q", "s0.link", "sp->link"]), self.address())
            }
            7 => format!("sp = {};", self.pick(&["&s0", "&s1", "&pairs[x & 1]", "&pairs[1]"])),
            8 => format!(
                "{} = {};",
                self.pick(&["s0", "*sp", "pairs[y & 1]"]),
                self.pick(&["s1", "*sp", "pairs[0]"])
            ),
            9 => self
                .pick(&[
                    "memcpy(cells, &s1, 4 * (x & 1) + 4);",
                    "memset(&s0.second, a, 2);",
                    "memcpy(&p1, &s1.link, sizeof p1);",
                    "block = realloc(block, 8);",
                ])
                .to_owned(),
            10 => format!(
                "if ({}) {};",
                self.condition(),
                self.pick(&[
                    "longjmp(escape, 1)",
                    "exit(0)",
                    "return 0",
                    "for (;;) {}",
                    "while (g1 == 3) {}"
                ])
            ),
            11 if self.function > 1 => format!("if ({}) callback = f1;", self.condition()),
            12 | 13 => format!("{} = {};", self.pick(&["x", "y", "g0"]), self.call()),
            14 => self.call() + ";",
            15 if self.is_reckless => {
                let faults = [
                    "free(block)",
                    "block = 0",
                    "p0 = 0",
                    "p1 = local",
                    "x = maybe",
                    "cells[x & 7] = 1",
                    "q = malloc(4)",
                    "y = 8 / x",
                    "y = (int)x + 0x7ffffffc",
                    "maybe = a",
                    "room[x & 3] = 1",
                    "room++",
                    "g2 = *(unsigned *)alloca(4)",
                ];
                format!(
                    "if ({}) {};",
                    self.condition(),
                    self.pick(&faults).replace("alloca", "__builtin_alloca")
                )
            }
            _ => format!("{} {} {};", self.place(), self.pick(&["=", "=", "+=", "^="]), self.number(2)),
        }
    }

    fn call(&mut self) -> String {
        let direct = format!("f{}", self.random.usize(..self.function));
        let callee = if self.function > 1 && self.random.u32(..3) == 0 { "callback" } else { &direct };
        format!(
            "{callee}({}, {})",
            self.number(1),
            self.pick(&["&g0", "&g2", "&s1.first", "&cells[2]", "p1"])
        )
    }

    fn place(&mut self) -> &'static str {
        self.pick(&[
            "x",
            "y",
            "a",
            "g0",
            "g1",
            "g2",
            "*p0",
            "*p1",
            "*q",
            "cells[1]",
            "cells[x & 3]",
            "local[y & 1]",
            "s0.first",
            "s0.second",
            "sp->first",
            "sp->second",
            "*sp->link",
            "pairs[a & 1].second",
            "u0.whole",
            "u0.bytes[x & 1]",
            "block[0]",
            "room[y & 1]",
            "block[g0 & 1]",
        ])
    }

    fn address(&mut self) -> &'static str {
        self.pick(&[
            "&g0",
            "&g1",
            "&cells[y & 3]",
            "&s0.second",
            "&sp->first",
            "&u0.whole",
            "p0",
            "s1.link",
            "x & 1 ? p0 : p1",
            "(unsigned *)((size_t)&s1 + 4)",
            "(unsigned *)((char *)&s0.second - 4)",
            "(unsigned *)((size_t)p0 ^ (size_t)p1 ^ (size_t)p1)",
        ])
    }

    fn condition(&mut self) -> String {
        let comparison =
            format!("({} & 3) {} {}", self.number(1), self.pick(&["==", "<", "!="]), self.random.u32(..4));
        match self.random.u32(..6) {
            0 => format!("{comparison} {} {}", self.pick(&["&&", "||"]), self.condition()),
            1 => self.pick(&["p0 == p1", "q == &g2", "sp != &s0"]).to_owned(),
            _ => comparison,
        }
    }

    fn number(&mut self, depth: u32) -> String {
        match self.random.u32(if depth == 0 { 4 } else { 0 }..11) {
            0 | 1 => format!(
                "({} {} {})",
                self.number(depth - 1),
                self.pick(&["+", "-", "^", "|", "*"]),
                self.number(depth - 1)
            ),
            2 => format!("({} & 1 ? {} : {})", self.place(), self.number(depth - 1), self.number(depth - 1)),
            3 => self.pick(&["last(2, x, g1)", "last(1, *p0)", "second_of(*sp)"]).to_owned(),
            4 => format!("{}u", self.random.u32(..8)),
            5 if self.inputs_left > 0 && self.function == FUNCTIONS => {
                self.inputs_left -= 1;
                "__VERIFIER_nondet_bool()".to_owned()
            }
            _ => self.place().to_owned(),
        }
    }
}
