//! The printer and the parser.

use cinch_ir::{Outline, parse, verify};

const EVERY_CONSTRUCT: &str = include_str!("every_construct.ir");

#[test]
fn printing_gives_the_text_back() {
    let module = parse(EVERY_CONSTRUCT).unwrap();
    verify(&module).unwrap();
    let printed = module.to_string();
    let without_comments: Vec<_> = printed.lines().map(|line| line.split("  ;").next().unwrap()).collect();
    assert_eq!(without_comments, EVERY_CONSTRUCT.lines().collect::<Vec<_>>());
    assert_eq!(parse(&printed).unwrap(), module);
}

#[test]
fn an_outline_yields_the_same_bodies() {
    let (module, outline) = (parse(EVERY_CONSTRUCT).unwrap(), Outline::parse(EVERY_CONSTRUCT).unwrap());
    for (id, function) in &module.functions {
        assert_eq!(outline.module.functions[id].body, None);
        assert_eq!(outline.has_body(id), function.body.is_some());
        assert_eq!(outline.body(id).unwrap(), function.body);
    }
}

#[test]
fn an_error_names_its_line() {
    let error = parse("target x86 lp64\n\nglobal g1 \"g\" external align 1").unwrap_err().to_string();
    assert!(error.contains('3') && error.contains("`g0`"), "{error}");
}

#[test]
fn damaged_text_never_panics() {
    let read = |text: &str| parse(text).map(|module| verify(&module)).is_ok();
    for end in 0..EVERY_CONSTRUCT.len() {
        read(&EVERY_CONSTRUCT[..end]);
        read(&[&EVERY_CONSTRUCT[..end], "9", &EVERY_CONSTRUCT[end + 1..]].concat());
    }
}
