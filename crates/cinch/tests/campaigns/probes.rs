//! Abstract interpretation rules out no state, and no bad access, that GCC's build of a generated program reaches.
//!
//! Each `PROBE` prints four values when the program runs. For cinch it becomes an assertion that fails if they are the
//! values that one run printed, and that check must stay open.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use crate::{Tally, seeds, succeed, support};

const FRAME: &str = include_str!("probes.h");
const HELPERS: usize = 3;
const BALLAST: usize = 300;

/// In a pattern, `$V` is a variable, `$P` anything that can be read, `$E` an expression, `$C` a condition, `$K` a
/// constant, `$I` an index, `$S` a statement, `$F` a helper, and `$N` a number that makes names unique.
#[rustfmt::skip]
const VARIABLES: &[&str] = &[
    "i", "i", "j", "j", "u", "s", "b", "c", "h", "t->i", "t->i", "t->j", "t->u", "t->s", "t->b", "t->c", "t->h", "global",
    "*t->aim", "t->words[1]", "t->parts.whole", "t->parts.halves[1]", "t->parts.quarters[2]", "t->held->value",
    "counter", "t->last->value",
];
#[rustfmt::skip]
const PLACES: &[&str] = &[
    "$V", "$V", "$V", "$V", "$V", "t->size", "t->cursor - t->bytes", "*t->cursor", "t->words[$V % 8u]", "t->bytes[0]",
    "t->bytes[LEAST($V, t->size)]", "t->list->value", "t->list == t->held", "t->list->next == 0", "table[$V & 15]",
    "t->first->value", "t->first == t->last", "t->last->prev == t->first",
];
const CONSTANTS: &[&str] = &[
    "0",
    "1",
    "1",
    "2",
    "3",
    "4",
    "7",
    "8",
    "10",
    "16",
    "127",
    "255",
    "256",
    "-1",
    "0x7fffffff",
    "0xfffffff0u",
];
#[rustfmt::skip]
const EXPRESSIONS: &[&str] = &[
    "$K", "$K", "($P)", "($P)", "($P)", "input()", "($E + $K)", "($E + ($P))", "($E - $K)", "(($P) - ($P))", "($E * $K)",
    "(($P) * ($P))", "($E & $K)", "($E | $K)", "($E ^ ($P))", "($E >> 1)", "($E >> 3)", "((number)$E << 2)", "($E / 3)",
    "($E % 4)", "($E % 5)", "(uint8_t)$E", "(int8_t)$E", "(int32_t)$E", "- $E", "~$E", "($C)", "($C ? $E : $E)",
    "LEAST($P, $P)", "((number)($P) % (t->size + 1))",
];
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "($P) < ($P)", "($P) <= ($P)", "($P) == ($P)", "($P) != $K", "($P) == $K", "($P) < $K", "($P) > $K", "$E < $E",
    "($P) & $K", "!($P)", "input()", "$V < t->size", "($C) && ($C)", "($C) || ($C)", "t->size - i >= $K",
];
const INDEXES: &[&str] =
    &["i", "j", "t->i", "b", "i + 1", "t->size - i", "0", "1", "($V & 3)", "LEAST($V, t->size)"];
#[rustfmt::skip]
const SIMPLE: &[&str] = &[
    "$V = $E;", "$V = $E;", "$V = $K;", "$V = ($P);", "$V++;", "$V--;", "$V += $K;", "$V += ($P);", "i++; j += 2;",
    "t->i++; t->j--;",
    "{ number at = $I; b = AT(t->bytes, t->size + 1, at); }",
    "{ number at = $I; c = AT(t->bytes, t->size + 1, at + 2); }",
    "{ number at = t->cursor - t->bytes; h = AT(t->bytes, t->size + 1, at + 1); }",
    "{ number at = $I, v = $E; if (at != t->size) AT(t->bytes, t->size + 1, at) = v; }",
    "if (i < t->size) t->bytes[i] = $K;",
    "if (t->i < t->size) t->bytes[t->i++] = j;",
    "{ number at = $I, v = $E; t->words[at % 8] = v; }",
    "if (*t->cursor) t->cursor++;",
    "if (t->bytes + t->size - t->cursor >= 2) t->cursor += 2;",
    "if (t->cursor > t->bytes) t->cursor--;",
    "t->cursor = t->bytes + LEAST($V, t->size);",
    "$V = strlen((char *)t->cursor);",
    "{ uint8_t *hit = memchr(t->bytes, $K, t->size); if (hit) t->cursor = hit; }",
    "{ char *hit = strchr((char *)t->cursor, $K); if (hit) t->cursor = (uint8_t *)hit; }",
    "{ number at = LEAST($V, t->size), n = LEAST($V, t->size - at); memset(t->bytes + at, $K, n); }",
    "{ number n = LEAST($V, 32), at = $I; memcpy(t->words, WITHIN(t->bytes, t->size + 1, at, n), n); }",
    "{ number at = LEAST($V, t->size); memmove(t->bytes, t->bytes + at, t->size - at); }",
    "memcpy(&t->parts, t->words + $V % 8u, 4);",
    "{ size_t size = t->size + $V % 4u; t->cursor = t->bytes = realloc(t->bytes, size + 1); ASSUME(t->bytes != 0);\n\
     memset(t->bytes + t->size, 1, size - t->size); t->bytes[t->size = size] = 0; }",
    "{ struct node *n = allocate(sizeof *n); n->value = $E; n->next = t->list; t->list = n; }",
    "if (t->list->next) { struct node *n = t->list; t->held = t->list = n->next; free(n); }",
    "t->held = t->list;",
    "{ struct node *n = allocate(sizeof *n); n->value = $E; n->prev = t->last; t->last = t->last->next = n; }",
    "if (t->first->next) { struct node *n = t->first; t->first = n->next; t->first->prev = 0; free(n); }",
    "if (t->last->prev) { struct node *n = t->last; t->last = n->prev; t->last->next = 0; free(n); }",
    "{ uint32_t *words = t->words; number at = (number)$E % 12, v = $E; AT(words, 8, at) = v; }",
    "if (t->held->next) t->held = t->held->next;",
    "t->aim = &t->u;", "t->aim = &global;", "t->aim = t->words + $V % 8u;",
    "{ struct state copy = *t; copy.i = copy.j; copy.words[2]++; *t = copy; }",
    "if (depth) { u = $F(t, $E, depth - 1); }",
    "if (depth) { j = ($C ? $F : $F)(t, i, depth - 1); }",
    "if (depth && $F(t, j, depth - 1) == 1) return 1;",
    "if ($C) return $E;",
    "if (input() == 5) longjmp(rescue, 1);",
];
const COMPOUND: &[&str] = &[
    "if ($C) {\n$S$S}",
    "if ($C) {\n$S} else {\n$S}",
    "while ($C) { STEP;\n$S$S}",
    "do { STEP;\n$S if ($C) break;\n$S} while ($C);",
    "for (i = 0; i < t->size; i++) { STEP;\n$S$S}",
    "for (i = 0; i < t->size; i++) t->bytes[i] = $E;",
    "for (j = 0; j < $K; j++) { STEP;\n$S}",
    "for (j = 0; j < 8; j++) t->words[j] = $E;",
    "for (t->i = t->size; t->i >= 2; t->i -= 2) { STEP;\n$S}",
    "for (; *t->cursor && ($C); t->cursor++) $V++;",
    "for (struct node *n = t->list; n; n = n->next) n->value += $K;",
    "for (struct node *n = t->first; n; n = n->next) n->value ^= $K;",
    "switch ($P) { case 0:\n$S case 1:\n$S break; case 3: case 255:\n$S break; default:\n$S}",
    "if ($C) goto inside$N;\nagain$N: STEP;\n$S inside$N:;\n$S if ($C) goto again$N;",
];
const LOCALS: &str =
    "size_t j = 0; uint32_t u = 1; int32_t s = -1; uint8_t b = 0; int8_t c = 0; uint16_t h = 0;";

struct Generator {
    random: Rng,
    names: u32,
}

impl Generator {
    fn pick(&mut self, patterns: &[&str], depth: u32) -> String {
        let pattern = patterns[self.random.usize(..patterns.len())];
        self.expand(pattern, depth)
    }

    fn expand(&mut self, pattern: &str, depth: u32) -> String {
        self.names += 1;
        let (name, mut parts) = (self.names, pattern.split('$'));
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            text += &match &part[..1] {
                "V" => format!("({})", self.pick(VARIABLES, 0)),
                "P" => self.pick(PLACES, 0),
                "K" => format!("({})", self.pick(CONSTANTS, 0)),
                "I" => self.pick(INDEXES, 0),
                "E" => self.pick(if depth > 4 { &EXPRESSIONS[..5] } else { EXPRESSIONS }, depth + 2),
                "C" => self.pick(if depth > 4 { &CONDITIONS[..7] } else { CONDITIONS }, depth + 2),
                "F" => format!("helper{}", self.random.usize(..HELPERS)),
                "N" => name.to_string(),
                _ => self.statement(depth + 1),
            };
            text += &part[1..];
        }
        text
    }

    fn statement(&mut self, depth: u32) -> String {
        let patterns = if depth < 3 && self.random.u32(..=depth + 1) == 0 { COMPOUND } else { SIMPLE };
        let probe = if self.random.u32(..4) > 0 { "PROBE($P, $P, $P, $P);\n" } else { "" };
        format!("{}\n{}", self.pick(patterns, depth), self.expand(probe, 0))
    }

    fn program(&mut self) -> String {
        let head = |number| format!("static number helper{number}(struct state *t, size_t i, int depth)");
        let mut text: String = (0..HELPERS).map(|number| head(number) + ";\n").collect();
        // Beside these, the coarse levels do not track the other globals.
        let ballast: Vec<String> = (0..BALLAST).map(|number| format!("ballast{number}")).collect();
        text += &format!("static int {};\n", ballast.join(", "));
        let ballast = ballast[..self.random.usize(..2) * BALLAST]
            .iter()
            .map(|name| format!("{name} = "))
            .collect::<String>();
        for number in 0..HELPERS {
            text += &self.expand(&format!("{} {{ {LOCALS}\n$S$S return $E;\n}}\n", head(number)), 0);
        }
        text + &self.expand(
            &format!(
                "static number body(struct state *t, size_t i, int depth) {{ {LOCALS}\n$S$S$S$S$S return 0;\n}}
                static void run(void) {{
                static struct state state, *const t = &state;
                state = (struct state){{ .size = input() % 24, .aim = &global }}, {ballast}global = counter = 0;
                t->cursor = t->bytes = allocate(t->size + 1), t->held = t->list = allocate(sizeof *t->list);
                t->first = t->last = allocate(sizeof *t->first);
                for (size_t i = 0; i < t->size; i++) t->bytes[i] = input();
                if (!setjmp(rescue)) body(t, 0, 2);\nPROBE(t->i, t->j, t->u, t->cursor - t->bytes);
                {{ number at = t->i + input() % 3; t->b = AT(t->bytes, t->size + 1, at); }}\n}}\n"
            ),
            0,
        )
    }
}

/// The lines that the runs reached. A probe has the values of one visit, and a bad access has none.
fn observe(file: &Path, random: &mut Rng) -> BTreeMap<usize, Option<String>> {
    let binary = file.with_extension("");
    succeed(Command::new("gcc").args(["-w", "-fwrapv", "-DNATIVE"]).arg(file).arg("-o").arg(&binary));
    let output = succeed(&mut Command::new(binary));
    let mut visits: Vec<&str> = output.lines().collect();
    visits.sort_unstable();
    visits.dedup();
    random.shuffle(&mut visits);
    let parse = |visit: &str| {
        let (line, values) = visit.split_once(' ').map_or((visit, None), |parts| (parts.0, Some(parts.1)));
        (line.parse().unwrap(), values.map(str::to_owned))
    };
    visits.into_iter().map(parse).collect()
}

#[test]
fn reached_states_stay_open() {
    let mut tally = Tally::default();
    for seed in seeds(6) {
        let mut generator = Generator { random: Rng::with_seed(seed), names: 0 };
        let (folder, text) = (tempfile::tempdir().unwrap(), FRAME.to_owned() + &generator.program());
        let file = folder.path().join(format!("probes-{seed}.c"));
        std::fs::write(&file, &text).unwrap();
        let reached = observe(&file, &mut generator.random);
        let with_values = |(line, number): (&str, usize)| match reached.get(&number) {
            Some(Some(values)) => format!("REACHED{}, {values})\n", &line["PROBE".len()..line.len() - 2]),
            _ => format!("{line}\n"),
        };
        std::fs::write(&file, text.lines().zip(1..).map(with_values).collect::<String>()).unwrap();
        let flags = "--entry=run --engine=absint --check=assertion,invalid-deref --max-work=5e7";
        let (_, report) = support::report_of(support::check().args(flags.split(' ')).arg(&file));
        let open = report["checks"]["open"].as_array();
        let is_telling = 2 * report["checks"]["proved"].as_u64().unwrap_or(0)
            > report["checks"]["total"].as_u64().unwrap_or(0);
        tally.count(if is_telling {
            "programs with most checks proved"
        } else {
            "programs with most checks open"
        });
        let mut is_right = true;
        for (&line, values) in &reached {
            let Some(open) = open else { break };
            let kind = if values.is_some() { "assertion" } else { "invalid-deref" };
            tally.count(format!("reached: {kind}"));
            if !open.iter().any(|check| check["kind"] == kind && check["location"]["line"] == line) {
                tally.disagree(format!("seed {seed}: the {kind} of line {line} is ruled out"));
                is_right = false;
            }
        }
        tally.judge("absint", &report, reached.is_empty(), &file, flags);
        if !is_right {
            std::fs::copy(&file, Path::new(env!("CARGO_TARGET_TMPDIR")).join(file.file_name().unwrap()))
                .unwrap();
        }
    }
    tally.finish(&["programs with most checks proved", "reached: assertion", "reached: invalid-deref"]);
}
