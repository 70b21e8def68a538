//! `explain`, `doctor`, `completions` and `man`.

use crate::Folder;

#[test]
fn each_example_of_explain_has_its_violation() {
    let folder = Folder::with(&[]);
    let list = folder.sh("cinch explain").out;
    assert_eq!(list.lines().count(), 26);
    for kind in list.lines().map(|line| line.split(':').next().unwrap()) {
        folder.sh(&format!("cinch explain {kind} | grep '^    ' > example.c"));
        assert_eq!(
            folder.json(&format!("cinch check example.c --check {kind}")).1["violations"][0]["kind"],
            kind
        );
    }
}

#[test]
fn doctor_names_what_is_missing() {
    let folder = Folder::with(&[]);
    let (well, ill) = (folder.sh("cinch doctor"), folder.sh("CINCH_CLANG=no-such-clang cinch doctor"));
    assert!(
        well.code == Some(0) && well.out.lines().filter(|line| line.starts_with("ok ")).count() == 4,
        "{}",
        well.out
    );
    assert!(
        ill.code == Some(2) && ill.out.starts_with("error    clang:") && ill.out.contains("no-such-clang"),
        "{}",
        ill.out
    );
}

#[test]
fn bash_completes_an_option() {
    let script = "source <(cinch completions bash); COMP_WORDS=(cinch check --base); COMP_CWORD=2; _cinch cinch --base check; echo ${COMPREPLY[@]}";
    assert_eq!(Folder::with(&[("try", script)]).sh("bash try").out, "--baseline\n");
}

#[test]
fn the_man_page_has_the_options_and_examples() {
    let page = Folder::with(&[]).sh("cinch man check").out;
    assert!(
        page.contains(".TH cinch-check 1") && page.contains("\\-\\-baseline") && page.contains("Examples:"),
        "{page}"
    );
}

#[test]
fn a_draft_of_a_contract_holds_as_it_is_pasted() {
    let source = |clauses: &str, step: u32| {
        format!(
            "#include <cinch.h>\nstruct stack {{ int *items; int used, capacity; }};\nint pops;\nint pop(struct stack *stack) {clauses} {{\n\
             if (!stack->used) return -1;\npops = stack->items[stack->used -= {step}];\nreturn 0;\n}}\n"
        )
    };
    let folder = Folder::with(&[("stack.c", &source("", 1))]);
    let draft = folder.sh("cinch show --contracts stack.c --entry pop").out;
    assert!(draft.contains("cinch_assigns(pops, stack->used)"), "{draft}");
    folder.write("sign.c", "int sign(int n) { if (n > 0) return 1; return n < 0 ? -1 : 0; }");
    let range = folder.sh("cinch show --contracts sign.c --entry sign").out;
    assert!(range.contains("cinch_ensures(cinch_result >= -1 && cinch_result <= 1)"), "{range}");
    let verdict = |step| {
        folder.write("stack.c", source(&draft.replace('\n', " "), step));
        let report = folder.json("cinch check stack.c --entry pop").1;
        format!(
            "{} {} {}",
            report["verdict"], report["violations"][0]["kind"], report["violations"][0]["location"]["line"]
        )
    };
    assert_eq!([verdict(1), verdict(2)], ["\"safe\" null null", "\"unsafe\" \"invalid-deref\" 6"]);
}
