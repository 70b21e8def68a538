use cinch_front::Options;
use cinch_ir::Module;

use crate::support::*;

fn from(entries: &[&str], source: &str) -> Module {
    let entries = entries.iter().map(|&entry| entry.into()).collect();
    c_with(&Options { entries, ..Options::default() }, source)
}

#[test]
fn what_the_entry_cannot_reach_is_dropped() {
    let source = "void leaf(void) {} void (*hook)(void) = leaf; void idle(void) {}
        __attribute__((constructor)) void early(void) {} int main(void) { hook(); }";
    assert_eq!(defined(&from(&[], source)), "early leaf main");
    assert_eq!(defined(&from(&["idle"], source)), "early idle");
}

#[test]
fn a_fuzz_target_is_the_entry_if_there_is_no_main() {
    let source =
        "int LLVMFuzzerInitialize() { return 0; } int LLVMFuzzerTestOneInput() { return 0; } void idle() {}";
    assert_eq!(defined(&from(&[], source)), "LLVMFuzzerInitialize LLVMFuzzerTestOneInput");
}

#[test]
fn an_unused_static_function_can_be_the_entry() {
    let source =
        "#include <stdlib.h>\nstatic void one(void) {} static inline void two(void) {} void three(void) {}";
    assert_eq!(defined(&from(&["two"], source)), "two");
    assert_eq!(defined(&from(&["*"], source)), "three");
}

#[test]
fn a_removed_body_takes_its_callees_along_and_writes_nothing() {
    let source = "void leaf(void) {} void gone(int *p) { leaf(); } int main(void) { gone(0); }";
    let module = c_with(&Options { removed_bodies: vec!["gone".into()], ..Options::default() }, source);
    assert_eq!(defined(&module), "main");
    assert!(function(&module, "gone").parameters[0].read_only);
}
