use cinch_front::{Options, link_runtime};
use cinch_ir::allocation_sites;

use crate::support::*;

/// A row for each site: its id, line, function, allocator and element type.
fn table(files: &[(&str, &str)], options: &Options) -> Vec<String> {
    let mut module = Files::new(files).translate(options).unwrap();
    link_runtime(&mut module, &[], options).unwrap();
    assert_well_formed(&module);
    let row = |site: cinch_ir::AllocationSite| {
        let (line, function) = (site.place.unwrap().line, &module.functions[site.function].name);
        let element = if site.is_in_wrapper { "(wrapper)" } else { &site.element_text };
        format!("{} {line} {function} {} {element}", site.id, site.allocator.unwrap_or("*".into()))
    };
    allocation_sites(&module).into_iter().map(row).collect()
}

#[test]
fn sites_are_typed_by_their_use_also_through_a_wrapper_in_another_file() {
    let main = "#include <stdlib.h>
        void *xmalloc(size_t); typedef struct { char **words; } list;
        int main(void) {
          list *l = xmalloc(sizeof *l);
          l->words = calloc(2, sizeof(char *));
          int (*rows)[3] = realloc(0, 24);
          void *untyped = malloc(1);
        }";
    let wrapper =
        "#include <stdlib.h>\nvoid *xmalloc(size_t n) { void *p = malloc(n); if (!p) abort(); return p; }";
    assert_eq!(
        table(&[("a.c", main), ("b.c", wrapper)], &Options::default()),
        [
            "1 4 main xmalloc list",
            "2 5 main calloc char *",
            "3 6 main realloc int[3]",
            "4 7 main malloc void",
            "5 2 xmalloc malloc (wrapper)"
        ]
    );
}

#[test]
fn a_cast_gives_the_type_when_sizes_are_checked() {
    let source = "#include <stdlib.h>\nint main(void) { free((double *)malloc(8)); }";
    let options = Options { checks_allocation_sizes: true, ..Options::default() };
    assert_eq!(table(&[("a.c", source)], &options), ["1 2 main malloc double"]);
}

#[test]
fn a_union_of_different_pointers_gives_no_type() {
    let source = "#include <stdlib.h>\nunion { int *a; double *b; } u; int main(void) { u.b = malloc(8); }";
    assert_eq!(table(&[("a.c", source)], &Options::default()), ["1 2 main malloc void"]);
}
