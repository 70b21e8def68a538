use cinch_front::Options;
use cinch_ir::Type;

use crate::support::*;

#[test]
fn old_c_compiles() {
    let module = c("g; f(a, p) char *p; { int *q = a; a = p; if (a) return; return h(q); } main() { f(1); }");
    assert_eq!(function(&module, "f").parameters.len(), 2);
}

#[test]
fn an_undeclared_malloc_returns_a_pointer() {
    assert_eq!(function(&c("int *f(void) { return malloc(4); }"), "malloc").results, [Type::Pointer]);
}

#[test]
fn an_inline_definition_has_its_body_unless_the_library_has_the_function() {
    let module = c("inline int one(void) { return 1; }
        extern inline __attribute__((gnu_inline)) int atoi(const char *s) { return 0; }
        int f(void) { return one() + atoi(\"\"); }");
    assert!(function(&module, "one").body.is_some() && function(&module, "atoi").body.is_none());
}

#[test]
fn what_gcc_preprocessed_compiles() {
    let text = "typedef float _Float32; extern _Float128 a(_Float32, _Float64x, _Complex _Float64);
        void drop(void *); void *make(void) __attribute__((__malloc__(drop, 1), __malloc__));
        int f(int linux, ...) { __builtin_va_list l; __builtin_va_start(l, linux); return __builtin_va_arg(l, int); }";
    for model in MODELS {
        let module = Files::new(&[("a.i", text)]).translate(&for_model(model)).unwrap();
        assert!(ops(&module, "f").any(|op| matches!(op, cinch_ir::Op::VaArg { .. })));
    }
}

#[test]
fn line_markers_are_followed_only_to_files_that_exist() {
    let original = Files::new(&[("original.c", "")]);
    let original = original.paths[0].to_str().unwrap();
    for named in ["gone.c", original] {
        let files =
            Files::new(&[("a.i", &format!("# 1 \"<built-in>\"\n# 70 \"{named}\"\nvoid f(void) {{}}\n"))]);
        let module = files.translate(&Options::default()).unwrap();
        let place = function(&module, "f").place.unwrap();
        let expected = if named == original { (original, 70) } else { (files.paths[0].to_str().unwrap(), 3) };
        assert_eq!((module.files[place.file].path.as_str(), place.line), expected);
    }
}

#[test]
fn the_users_flags_apply_but_never_optimize() {
    let files = Files::new(&[("a.c", "int f(int x) { int unused = x / DIVISOR; return 0; }")]);
    let clang_arguments =
        ["-DDIVISOR=x", "-O3", "-Wall", "-Werror", "-std=c89", "-g0"].map(Into::into).into();
    let module = files.translate(&Options { clang_arguments, ..Options::default() }).unwrap();
    assert_eq!(check_names(&module, "f"), "NonZeroDivisor QuotientFits");
    assert!(function(&module, "f").place.is_some());
}
