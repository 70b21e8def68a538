//! Each kind of input reaches the compiled program, which fails where the report says.

use crate::Folder;

const HEADERS: &str = "#include <cinch.h>\n#include <errno.h>\n#include <fcntl.h>\n#include <klee/klee.h>\n#include <pthread.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n";
const LINE: u64 = 11;

/// The fault is in the program's first line.
fn reproduce(flags: &str, program: &str, kind: &str, native_words: &str) -> Folder {
    let folder = Folder::with(&[("main.c", &format!("{HEADERS}{program}\n"))]);
    let (code, report) = folder.json(&format!("cinch check main.c --out out {flags}"));
    let violation = &report["violations"][0];
    assert_eq!(
        (code, &violation["kind"], &violation["location"]["line"]),
        (Some(1), &kind.into(), &LINE.into()),
        "{report:#}"
    );
    let run = folder.sh("cd / && sh \"$OLDPWD/out/reproduce.sh\"");
    assert!(
        run.code != Some(0) && run.err.contains(native_words),
        "{}\n{}",
        run.err,
        folder.read("out/reproducer.c")
    );
    assert!(!run.err.contains("Sanitizer") || run.err.contains(&format!("main.c:{LINE}")), "{}", run.err);
    folder
}

#[test]
fn each_kind_gets_its_sanitizer() {
    for (flags, body, kind, words) in [
        ("", "char *p = malloc(4); free(p); return p[0];", "invalid-deref", "heap-use-after-free"),
        (
            "",
            "struct { char a[2], b; } s; s.a[cinch_any_range(0, 2)] = 0;",
            "invalid-deref",
            "index 2 out of bounds",
        ),
        ("", "char *p = malloc(4); free(p); free(p);", "invalid-free", "double-free"),
        ("--no-check abort", "char *p = malloc(4); p = 0; abort();", "memory-leak", "LeakSanitizer"),
        ("--check unfreed-at-exit", "static char *p; p = malloc(4);", "unfreed-at-exit", "LeakSanitizer"),
        ("--data-model ILP32", "return cinch_any_long() * 2 > 0;", "overflow", "signed integer overflow"),
        ("", "return 7 / cinch_any_uchar();", "division-by-zero", "division by zero"),
        ("", "return 1u >> cinch_any_uchar();", "shift", "shift exponent 32"),
        ("", "int x; if (x) puts(\"\");", "uninitialized", "use-of-uninitialized-value"),
    ] {
        reproduce(flags, &format!("int main(void) {{ {body} }}"), kind, words);
    }
}

#[test]
fn a_stub_of_the_program_takes_no_input_before_the_run() {
    let program = "int dup2(int from, int to) { return cinch_any_int(); } \
        int main(void) { return 7 / (cinch_any_int() - 5); }";
    reproduce("--check division-by-zero", program, "division-by-zero", "division by zero");
}

#[test]
fn each_source_of_input_is_given() {
    for (flags, body) in [
        (
            "",
            "struct { int a; char b[3]; } s; cinch_any(s); double d = cinch_any_double(); cinch_assert(s.a != 77 || s.b[2] != 'x' || d != 0.5);",
        ),
        (
            "",
            "char *s = cinch_any_string(5), *b = cinch_any_buffer(2); cinch_assert(strcmp(s, \"a\\\"?\") || b[1] != 9); free(s); free(b);",
        ),
        (
            "",
            "int n = klee_range(0, 9, \"n\"); char c; klee_make_symbolic(&c, 1, \"c\"); cinch_assert(n != 4 || c != 'q');",
        ),
        (
            "",
            "int n; char line[9]; cinch_assert(!(fgets(line, 9, stdin) && line[1] == 'k' && scanf(\"%d\", &n) == 1 && n == -12));",
        ),
        (
            "",
            "FILE *a = fopen(\"none\", \"r\"), *b = fopen(\"data\", \"r\"); cinch_assert(a || !b || getc(b) != 'z');",
        ),
        (
            "",
            "char *home = getenv(\"HOME\"); cinch_assert(getenv(\"PATH\") || !home || strcmp(home, \"$x\"));",
        ),
        (
            "",
            "int Frama_C_interval(int, int), Frama_C_nondet(int, int); void Frama_C_show_each_n(int); int n = Frama_C_interval(2, 9); Frama_C_show_each_n(n); cinch_assert(n != 4 || Frama_C_nondet(5, 6) != 5);",
        ),
        ("", "cinch_assert(rand() != 5 || rand() != 6);"),
        (
            "--malloc-may-fail",
            "char *a = malloc(1), *b = calloc(1, 1); cinch_assert(!a || b); free(a); free(b);",
        ),
        ("", "int sense(int *); int value = 0; cinch_assert(sense(&value) != 3 || value != 1000);"),
        ("--check assertion", "unsigned x, *p = malloc(4); cinch_assert(x || *p);"),
        ("--check assertion", "for (int turn = 0; turn < 300000; turn++) cinch_any_bool(); cinch_assert(0);"),
    ] {
        reproduce(flags, &format!("int main(void) {{ {body} }}"), "assertion", "assertion failed");
    }
}

#[test]
fn arguments_are_small_printable_and_guarded() {
    let program = "int main(int argc, char **argv) { char name[4]; if (argc > 2) strcpy(name, argv[2]); }";
    let folder = reproduce("", program, "invalid-deref", "stack-buffer-overflow");
    assert!(folder.read("out/reproducer.c").contains("block(5, \"aaaa\\000\", 5)"));
    reproduce(
        "",
        "int main(int argc, char **argv) { return argc > 1 && argv[1][1]; }",
        "invalid-deref",
        "heap-buffer-overflow",
    );
}

#[test]
fn a_fuzz_target_gets_an_input_file() {
    let program = "int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return size > 2 && data[1] == 'G' && data[size]; }";
    assert_eq!(reproduce("", program, "invalid-deref", "heap-buffer-overflow").read("out/input"), "aGa");
}

#[test]
fn a_static_entry_gets_its_structure() {
    let program = "struct node { int key; struct node *next; }; static int second(struct node *list, double d) { return d > 1 && list->next && list->next->key == 7 && list->next->next->key; }";
    reproduce("--entry second", program, "invalid-deref", "SEGV");
}

#[test]
fn an_error_function_that_does_nothing_still_fails() {
    let program = "void reach_error(void) {} int __VERIFIER_nondet_int(void); int main(void) { if (__VERIFIER_nondet_int() == 4) reach_error(); }";
    reproduce("--property unreach-call", program, "assertion", "reach_error() is called");
}

#[test]
fn a_project_is_built_with_the_flags_of_each_file() {
    let database = r#"[{"directory": ".", "file": "a.c", "command": "cc -DSIZE=2 a.c"}, {"directory": ".", "file": "b.c", "command": "cc -DSIZE=3 b.c"}]"#;
    let folder = Folder::with(&[
        ("a.c", "int cells[SIZE]; void fill(void); int main(void) { fill(); }"),
        ("b.c", "extern int cells[];\nvoid fill(void) { for (int i = 0; i < SIZE; i++) cells[i] = 1; }"),
        ("compile_commands.json", database),
    ]);
    assert_eq!(folder.sh("cinch check -p . --out out").code, Some(1));
    let run = folder.sh("sh out/reproduce.sh");
    assert!(run.err.contains("global-buffer-overflow") && run.err.contains("b.c:2"), "{}", run.err);
}

#[test]
fn an_empty_block_has_no_byte_to_read() {
    for (flags, program) in [
        ("--entry f", "int f(const char *path, size_t length) { return path[0] == '~'; }"),
        ("", "int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return data[0] == 1; }"),
        ("", "int main(void) { char *p = malloc(0); if (p) *p = 1; free(p); }"),
        (
            "",
            "int main(void) { char *p = calloc(cinch_any_uchar(), 1); int c = p && *p; free(p); return c; }",
        ),
        (
            "",
            "int main(void) { char *p = cinch_any_buffer(cinch_any_uchar()); int c = *p; free(p); return c; }",
        ),
    ] {
        reproduce(flags, program, "invalid-deref", "heap-buffer-overflow");
    }
}

#[test]
fn the_call_that_failed_fails_again() {
    for body in [
        "char *a = strdup(\"a\"), *b = strdup(\"b\"); cinch_assert(!a || b || errno != ENOMEM); free(a); free(b);",
        "char *a = malloc(1), *b = realloc(NULL, 9); free(realloc(a, 0)); cinch_assert(!a || b); free(b);",
        "void *a = NULL; cinch_assert(posix_memalign(&a, 32, 8) != ENOMEM); free(a);",
        "char *a; int asprintf(char **, const char *, ...); cinch_assert(asprintf(&a, \"%d\", 1) >= 0); free(a);",
        "char *a = NULL; size_t n = 0; getline(&a, &n, stdin); cinch_assert(a); free(a);",
        "pthread_t t; cinch_assert(pthread_create(&t, NULL, idle, NULL) != EAGAIN); pthread_join(t, NULL);",
    ] {
        let program = format!("void *idle(void *p) {{ return p; }} int main(void) {{ {body} }}");
        reproduce("--malloc-may-fail", &program, "assertion", "assertion failed");
    }
}

#[test]
fn a_long_text_is_told_by_its_size_and_given_whole() {
    let program =
        "int main(void) { static char s[99999]; cinch_assert(fread(s, 1, sizeof s, stdin) != 80000); }";
    let folder = reproduce("", program, "assertion", "assertion failed");
    assert!(folder.read("out/report.json").contains("\"80000 bytes (0.08 MiB), starting "));
}

#[test]
fn contracts_alignment_and_the_stack_get_their_sanitizers() {
    for (flags, program, kind, words) in [
        ("", "int main(int n, char **v) { if (n == 3) abort(); }", "abort", "ABRT"),
        ("", "int main(int n, char **v) { if (n == 3) __builtin_trap(); }", "abort", "ILL"),
        (
            "",
            "int main(void) { static long s[2]; return *(int *)((char *)s + 1); }",
            "misaligned",
            "misaligned address",
        ),
        (
            "",
            "int main(void) { return __builtin_clz(cinch_any_uint()); }",
            "invalid-argument",
            "passing zero",
        ),
        (
            "",
            "__attribute__((nonnull)) void f(int *p) {} int main(int n, char **v) { f(n == 2 ? NULL : &n); }",
            "invalid-argument",
            "null pointer passed",
        ),
        ("", "int main(void) { _Bool b; memset(&b, 2, 1); return b; }", "invalid-value", "not a valid value"),
        ("", "int main(void) { char s[cinch_any_range(0, 9)]; }", "invalid-value", "non-positive"),
        ("", "int main(void) { char s[16 << 20]; s[sizeof s - 1] = 0; }", "stack-overflow", "stack-overflow"),
        (
            "--stack-size 20000",
            "int f(int n) { char s[100]; s[0] = 0; return n ? f(n - 1) + s[0] : 0; } int main(void) { return f(400); }",
            "stack-overflow",
            "stack-overflow",
        ),
    ] {
        reproduce(flags, program, kind, words);
    }
}

#[test]
fn stubs_and_an_entrys_null_and_equal_pointers_are_given() {
    let stub = "int run(void (*)(void), int *); void f(void) {} int main(void) { int n = 0; cinch_assert(run(f, &n) != 2 || n != 6); }";
    reproduce("--stub run", stub, "assertion", "assertion failed");
    reproduce("--entry f", "int f(int *p) { return p ? 0 : *p; }", "invalid-deref", "SEGV");
    reproduce(
        "--entry f",
        "int f(int *p, int *q) { return 1 / (p != q); }",
        "division-by-zero",
        "division by zero",
    );
}

#[test]
fn each_read_of_a_volatile_object_gets_its_value() {
    let global = "extern volatile int port; int main(void) { int a = port, b = port; cinch_assert(a != 3 || b != 7); }";
    reproduce("", global, "assertion", "assertion failed");
    let given = "struct uart { int id; volatile char ready; }; int f(struct uart *u) { return u->ready ? 1 / u->ready : 0; }";
    reproduce("--entry f", given, "division-by-zero", "division by zero");
}

#[test]
fn a_given_pointer_can_lead_to_a_global_or_into_another_object() {
    for program in [
        "int spare; int f(int *p) { return 1 / (p != &spare); }",
        "struct view { int (*row)[4], *at; }; int f(struct view *v) { int *second = *v->row + 1; return 1 / (second != v->at); }",
    ] {
        reproduce("--entry f", program, "division-by-zero", "division by zero");
    }
}

#[test]
fn a_harness_of_cbmc_is_built_with_its_macro() {
    let program = "int main(void) { __CPROVER_assert(!ASKED, \"\"); }";
    let folder = Folder::with(&[(
        "main.c",
        &format!("#ifdef __CPROVER__\n#define ASKED 1\n#else\n#define ASKED 0\n#endif\n{program}\n"),
    )]);
    assert_eq!(folder.sh("cinch check main.c --out out").code, Some(1));
    assert!(folder.sh("sh out/reproduce.sh").err.contains("assertion failed"));
}

#[test]
fn a_reproducer_ignores_contracts() {
    let source = "#include <cinch.h>\nint half(int n) cinch_requires(n >= LEAST) { return 8 / n; }\nint main(void) { return half(cinch_any_range(0, 9)); }";
    let folder = Folder::with(&[("half.c", source)]);
    let run = folder.sh("cinch check half.c -DLEAST=0 --out out > /dev/null; sh out/reproduce.sh 2>&1");
    assert!(run.out.contains("half.c:2") && run.out.contains("division by zero"), "{}", run.out);
    let (_, report) = folder.json("cinch check half.c -DLEAST=1 --out other");
    assert_eq!(
        (report["violations"][0]["kind"].as_str(), folder.has("other/reproduce.sh")),
        (Some("assertion"), false)
    );
    assert!(report["notes"].to_string().contains("other compilers ignore contracts"), "{report}");
}
