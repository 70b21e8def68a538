//! Replaces what CBMC adds to C and cinch has no model of, so that the file compiles and the verdict names it.

use std::collections::BTreeSet;

use cinch_csyntax::Tree;

use super::own_names;

/// Each with the number of bracketed groups that belong to it, and the C that stands in for it.
const DISTORTING: [(&str, usize, &str); 17] = [
    ("floatbv", 2, "double"),
    ("fixedbv", 2, "double"),
    ("integer", 0, "long long"),
    ("rational", 0, "double"),
    ("Float16", 0, "float"),
    ("Float64x", 0, "long double"),
    ("Float80", 0, "long double"),
    ("Float128", 0, "long double"),
    ("constant_infinity_uint", 0, "1"),
    ("rounding_mode", 0, "(int){0}"),
    ("max_malloc_size", 0, "(__CPROVER_size_t){-1}"),
    ("malloc_may_fail", 0, "(_Bool){0}"),
    ("deallocated", 0, "(void *){0}"),
    ("dead_object", 0, "(void *){0}"),
    ("try", 0, ""),
    ("catch", 0, ""),
    ("throw", 0, ""),
];

#[derive(Default)]
struct Printer<'t> {
    /// The file declares these for itself.
    own: BTreeSet<&'t str>,
    /// The names that were replaced.
    found: BTreeSet<&'t str>,
    output: String,
}

/// Whether clang's errors show a name that is replaced here.
pub fn may_explain(errors: &str) -> bool {
    let mut names = DISTORTING.iter().map(|entry| entry.0).chain(["bitvector"]);
    names.any(|name| errors.contains(&format!("__CPROVER_{name}")))
}

pub fn replace(text: &str) -> String {
    let words = cinch_csyntax::words(text);
    let own = own_names::declared(text, &words.filter(|word| word.starts_with("__CPROVER_")).collect());
    let mut printer = Printer { own, ..Printer::default() };
    printer.print(&cinch_csyntax::parse(text));
    let Printer { found, mut output, .. } = printer;
    if !found.is_empty() {
        output += "\n__attribute__((__constructor__)) static void __cinch_stand_ins(void) {";
        for name in found {
            output += &format!(" __CPROVER_stand_in(\"`{name}`\");");
        }
        output += " }\n";
    }
    output
}

impl<'t> Printer<'t> {
    fn print(&mut self, mut trees: &[Tree<'t>]) {
        while let [tree, rest @ ..] = trees {
            trees = rest;
            self.output += tree.before;
            let name = tree.text.strip_prefix("__CPROVER_").filter(|_| !self.own.contains(tree.text));
            let name = name.unwrap_or_default();
            let distorting = DISTORTING.iter().find(|entry| entry.0 == name).map(|entry| (entry.1, entry.2));
            if let ("bitvector", [Tree { group: Some(width), .. }, rest @ ..]) = (name, rest) {
                self.output += "_BitInt(";
                self.print(&width.inner);
                self.output += ")";
                trees = rest;
            } else if let Some((groups, text)) = distorting.or((tree.text == "<==>").then_some((0, "=="))) {
                self.found.insert(tree.text);
                self.output += text;
                let removed;
                (removed, trees) = rest.split_at(groups.min(rest.len()));
                removed.iter().for_each(|tree| self.print_blanks(tree));
            } else if name.starts_with("ASYNC_")
                && let [colon, rest @ ..] = rest
                && colon.text == ":"
            {
                self.output.extend([colon.before, "if (__CPROVER_start_thread()) {} else "]);
                trees = rest;
            } else {
                self.output += tree.text;
                if let Some(group) = &tree.group {
                    self.print(&group.inner);
                    self.output.extend(group.closer.iter().flat_map(|closer| [closer.before, closer.text]));
                }
            }
        }
    }

    fn print_blanks(&mut self, tree: &Tree) {
        self.output += tree.before;
        tree.children().for_each(|inner| self.print_blanks(inner));
    }
}
