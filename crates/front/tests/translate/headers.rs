use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::*;

const HARNESS: &str = r#"#include "cinch.h"
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    unsigned char first = cinch_any_uchar();
    char *word = cinch_any_string(3), *rest = (char *)cinch_any_buffer(2);
    cinch_assume(first != 'q');
    cinch_assert(first != 'x');
    printf("%c %s %c%d %ld", first, word, rest[0], rest[1], cinch_any_range(-4, 4));
    free(word);
    free(rest);
    return 0;
}
"#;

#[test]
fn cinch_h_compiles_natively_and_reads_standard_input() {
    let files = Files::new(&[("a.c", HARNESS), ("cinch.h", cinch_front::CINCH_H)]);
    let program = files.paths[0].with_extension("out");
    for language in ["-xc -std=c89", "-xc -std=c17", "-xc++"] {
        let mut compiler = Command::new(std::env::var_os("CINCH_CLANG").unwrap_or("clang".into()));
        compiler.args(language.split(' ')).args(["-Wall", "-Wextra", "-pedantic", "-Werror", "-o"]);
        assert!(compiler.arg(&program).arg(&files.paths[0]).status().unwrap().success(), "{language}");
    }
    let run = |input: &str| {
        let mut command = Command::new(&program);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(run("abcde"), (Some(0), "a bcd e0 -4".into()));
    assert_eq!(run("q"), (Some(0), String::new()));
    assert_eq!(run("x").0, None);
}

#[test]
fn the_programs_own_header_wins() {
    let files =
        Files::new(&[("a.c", "#include \"smack.h\"\nvoid NAME(void) {}"), ("smack.h", "#define NAME own")]);
    let module = cinch_front::translate(&files.paths[..1], &Default::default()).unwrap();
    assert_eq!(defined(&module), "own");
}

#[test]
fn the_headers_suit_every_standard() {
    let source = "#include <cinch.h>\n#include <smack.h>\n#include <klee.h>\n#include <__fc_builtin.h>\n
        int f(int x) { return __CPROVER_overflow_plus(x, 1) + __CPROVER_r_ok(&x); }";
    for standard in ["-std=c89", "-std=gnu2x"] {
        let options = cinch_front::Options { clang_arguments: vec![standard.into()], ..Default::default() };
        c_with(&options, source);
    }
}
