//! What a report claims short of a proof: `checks` and `covered`.

use serde_json::{Value, json};

use crate::Folder;

const SEARCH: &str = "cinch check main.c --jobs 1 --engine symex --max-work 2e6";

/// No prover sees through the loop, which keeps the verdict `unknown`.
const ENDLESS: &str =
    "for (unsigned long n = 0, h = 1; cinch_any_bool(); n++) if ((h = h * 33 + n) == 7) abort();";

fn program(text: &str) -> Folder {
    Folder::with(&[(
        "main.c",
        &format!("#include <cinch.h>\n#include <stdlib.h>\n#include <string.h>\n{text}\n"),
    )])
}

/// The kinds and lines.
fn open_checks(report: &Value) -> Vec<(&str, u64)> {
    let open = report["checks"]["open"].as_array().unwrap().iter();
    open.map(|check| (check["kind"].as_str().unwrap(), check["location"]["line"].as_u64().unwrap())).collect()
}

fn counts(report: &Value) -> (u64, u64) {
    (report["checks"]["proved"].as_u64().unwrap(), report["checks"]["total"].as_u64().unwrap())
}

#[test]
fn unknown_lists_the_open_checks() {
    let folder = program(&format!(
        "int main(void) {{ char cells[8] = \"\";\n\
         for (int i = 0; i < 7; i++) cells[i] = 1;\n\
         {ENDLESS}\n\
         return strlen(cells); }}"
    ));
    let command = format!("{SEARCH} --check invalid-deref,overflow,abort");
    let (code, report) = folder.json(&command);
    assert_eq!((code, counts(&report)), (Some(3), (2, 5)), "{report:#}");
    assert_eq!(open_checks(&report), [("invalid-deref", 4), ("abort", 6), ("invalid-deref", 7)]);
    let text = folder.sh(&command).out;
    assert!(text.contains("  proved: 2 of 5 checks\n"), "{text}");
    assert!(
        text.contains("  open: invalid-deref at main.c:7\n      7 | return strlen(cells); }\n"),
        "{text}"
    );
    assert_eq!(counts(&folder.json(&format!("{command} --no-slice")).1), (0, 6));
}

#[test]
fn safe_proves_every_check() {
    let folder = program("int main(void) { char *text = cinch_any_string(2); text[0] = 0; free(text); }");
    let (code, report) = folder.json("cinch check main.c --check invalid-free,memory-leak");
    assert_eq!((code, &report["checks"]), (Some(0), &json!({"total": 2, "proved": 2, "open": []})));
}

#[test]
fn induction_adds_the_checks_that_it_proves() {
    let folder = program(
        "int main(void) { unsigned a = 0, b = 0, c = 0;\n\
         while (cinch_any_bool()) a += 3, b += 3, c++;\n\
         cinch_assert(a == b);\n\
         cinch_assert(c != 1); }",
    );
    let (code, report) = folder.json("cinch check main.c --engine induction --max-work 2e8");
    assert_eq!((code, counts(&report), open_checks(&report)), (Some(3), (1, 2), vec![("assertion", 7)]));
}

#[test]
fn a_mapping_that_may_be_read_only_keeps_its_write_open() {
    let folder = program(
        "#include <sys/mman.h>\n\
         int main(void) { char *page = mmap(0, 9, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n\
         if (page == MAP_FAILED || page[8]) return 1;\n\
         page[0] = 1; }",
    );
    let (code, report) = folder.json("cinch check main.c --engine absint --check invalid-deref");
    assert_eq!((code, open_checks(&report)), (Some(3), vec![("invalid-deref", 7)]), "{report:#}");
}

/// Each assertion holds of the runs that the analyses or the first round see, and can fail in others.
#[test]
fn a_check_stays_open_if_only_some_runs_were_analysed() {
    for (flags, text) in [
        (
            "",
            format!(
                "int f(void) {{ {ENDLESS} return 0; }} int main(void) {{ f(); char *p = malloc(1); *p = 0; }}"
            ),
        ),
        (
            "",
            "int main(void) { for (int x = 0;;) { cinch_assert(!x); __asm__(\"incl %0\" : \"+r\"(x)); } }"
                .into(),
        ),
        ("--entry f", "static int calls; void f(void) { if (calls++) __builtin_trap(); }".into()),
    ] {
        let (code, report) =
            program(&text).json(&format!("{SEARCH} {flags} --check assertion,abort,invalid-deref"));
        assert!(code != Some(0) && counts(&report).0 == 0 && counts(&report).1 > 0, "{report:#}");
    }
}

/// The search ends at inputs of six bytes, where it meets something that it cannot follow.
#[test]
fn covered_ends_below_the_first_input_that_was_not_followed() {
    let parser = "void parse(const char *data, size_t size) { size_t n = 0;\n\
        while (n < size && data[n] == 'a' + n) if (++n == 6) __asm__(\"int3\"); }\n";
    for harness in [
        "int main(void) { size_t n = cinch_any_range(0, 999); char *p = cinch_any_buffer(n); parse(p, n); free(p); }",
        "int main(void) { char *p = cinch_any_string(999); parse(p, strlen(p)); free(p); }",
        "int LLVMFuzzerTestOneInput(const unsigned char *p, size_t n) { parse((char *)p, n); return 0; }",
    ] {
        let (code, report) = program(&format!("{parser}{harness}")).json("cinch check main.c --engine symex");
        assert_eq!((code, &report["covered"]["input_bytes"]), (Some(3), &json!(5)), "{report:#}");
    }
}

/// The bug needs 40 bytes, and there are too many paths to come that far.
#[test]
fn covered_grows_with_the_work_and_stays_below_a_bug() {
    let folder = program(
        "int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) { unsigned h = 0;\n\
         for (size_t i = 0; i < size; i++) if (data[i] > 99) h = h * 3 + 1; else h *= 5;\n\
         if (size == 40 && h == 123456789) abort(); return 0; }",
    );
    let covered =
        |work| folder.json(&format!("{SEARCH} --max-work {work}")).1["covered"]["input_bytes"].clone();
    assert_eq!([covered("2e6"), covered("2e7")], [json!(8), json!(11)]);
    let text = folder.sh(SEARCH).out;
    assert!(text.contains("  covered: every input of up to 8 bytes in each string or buffer\n"), "{text}");
}

/// The short inputs are dropped as repeating the state of a longer one, whose search then never ends.
#[test]
fn covered_does_not_count_paths_that_another_covers() {
    let folder = program(&format!(
        "int main(void) {{ size_t n = cinch_any_range(1, 99); free(cinch_any_buffer(n));\n\
         if (n == 1) return 0; if (n > 20) n = 0; else n = 0;\n{ENDLESS} }}"
    ));
    assert_eq!(folder.json(&format!("{SEARCH} --no-slice")).1["covered"]["input_bytes"], json!(1));
}
