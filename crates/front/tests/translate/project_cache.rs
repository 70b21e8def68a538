use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::*;

const SOURCE: &str = "#include <name.h>\nvoid NAME(void) {} void other(void); int main(void) { NAME(); other(); }";

/// Its clang leaves a line in the file `runs` each time.
fn counting_project() -> Project {
    let files =
        [("a.c", SOURCE), ("b.c", "void other(void) {}"), ("late/name.h", "#define NAME old"), ("early/empty", "")];
    let mut project = Project::new(&files, &["cc -Iearly -Ilate a.c", "cc b.c"]);
    let clang = std::env::var("CINCH_CLANG").unwrap_or("clang".into());
    project.write("script", &format!("#!/bin/sh\necho >> '{}'\nexec '{clang}' \"$@\"\n", project.path("runs").display()));
    fs::set_permissions(project.path("script"), PermissionsExt::from_mode(0o755)).unwrap();
    // Another test's child may hold the script open for writing, which forbids running it but not its copy.
    assert!(Command::new("cp").args([project.path("script"), project.path("clang")]).status().unwrap().success());
    project.options.clang = Some(project.path("clang"));
    project
}

/// What is defined, and how many times clang ran.
fn outcome(project: &Project) -> (String, usize) {
    project.write("runs", "");
    let module = project.translate(&[]).unwrap();
    (defined(&module), fs::read(project.path("runs")).unwrap().len())
}

#[test]
fn only_files_whose_contents_headers_or_flags_changed_are_compiled_again() {
    let project = counting_project();
    assert_eq!(outcome(&project), ("main old other".into(), 2));
    project.write("a.c", SOURCE);
    assert_eq!(outcome(&project), ("main old other".into(), 0));
    project.write("late/name.h", "#define NAME new");
    assert_eq!(outcome(&project), ("main new other".into(), 1));
    project.write("early/name.h", "#define NAME hiding");
    assert_eq!(outcome(&project), ("hiding main other".into(), 1));
    project.set_commands(&["cc -Ilate a.c", "cc b.c"]);
    assert_eq!(outcome(&project), ("main new other".into(), 1));
    project.write("b.c", "static void added(void) {} void other(void) { added(); }");
    assert_eq!(outcome(&project), ("added main new other".into(), 1));
}

#[test]
fn a_damaged_or_unusable_cache_only_costs_time() {
    let mut project = counting_project();
    let expected = outcome(&project);
    for entry in fs::read_dir(project.path("cache/projects")).unwrap() {
        let path = entry.unwrap().path();
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("other", "wrong")).unwrap();
    }
    assert_eq!(outcome(&project), expected);
    project.options.cache_directory = Some(project.path("a.c/below a file"));
    assert_eq!(outcome(&project), expected);
}
