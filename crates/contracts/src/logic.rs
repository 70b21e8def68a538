//! Rewrites logic as C: `==>`, and the quantifiers.
//!
//! A quantifier that one witness can decide, such as an asserted `forall`, tries an arbitrary value of its variable.
//! For any other, a modular proof hands that same trial to the solver to instantiate. A run of the real code instead
//! loops over the range that the body states. An arbitrary value then checks that the loop missed none within the bounds,
//! so a limit that C converts in a surprising way gives `unknown`, never a wrong answer.

use std::cmp::Ordering;

use cinch_csyntax::bounds::{self, Bound};
use cinch_csyntax::expression::{ASSIGNMENTS, mentions, position};
use cinch_csyntax::grammar::{is_unevaluated, takes_constants};
use cinch_csyntax::{Group, TokenTree, Tree};

use crate::clauses::{dialect_of, keyword};
use crate::polarity::is_negated;

/// The left side of `==>` starts after one of these, or after an assignment.
const SEPARATORS: [&str; 9] = [",", ";", "?", ":", "==>", "return", "else", "do", "case"];

/// The body decides nothing unless all of `conditions` and `bounds` hold.
#[derive(Default)]
struct Range<'e> {
    /// They come first, and do not mention the variable.
    conditions: Vec<&'e [Tree<'e>]>,
    bounds: Vec<&'e [Tree<'e>]>,
    lower: Option<Bound<'e, Tree<'e>>>,
}

impl<'e> Range<'e> {
    /// From the conjuncts that the guard starts with. Absent if they give the variable no upper bound.
    fn find(variable: &str, guard: &'e [Tree<'e>]) -> Option<Self> {
        let (mut range, mut has_upper) = (Self::default(), false);
        for conjunct in bounds::conjuncts(guard) {
            if range.bounds.is_empty() && !mentions(conjunct, &[variable]) {
                range.conditions.push(conjunct);
                continue;
            }
            match bounds::bound(conjunct, variable).filter(|bound| !mentions(bound.limit, &[variable])) {
                Some(Bound { relation: Ordering::Less, .. }) => has_upper = true,
                Some(bound @ Bound { relation: Ordering::Greater, .. }) => {
                    _ = range.lower.get_or_insert(bound)
                }
                Some(Bound { relation: Ordering::Equal, .. }) | None => break,
            }
            range.bounds.push(conjunct);
        }
        has_upper.then_some(range)
    }
}

#[derive(Clone, Copy)]
enum Layout {
    Kept,
    /// For a second copy of some tokens.
    OneLine,
}

/// What a formula is used for.
#[derive(Clone)]
enum Use {
    Unknown,
    /// It is assumed if this expression of C is true, and else asserted.
    AssumedIf(String),
    /// It is part of the body of a `forall` that is being tried, and negated there or not.
    InTrial(bool),
}

#[derive(Default)]
struct Printer {
    /// The declarations of the arbitrary values in the quantifier that is being tried, its own first.
    seeds: Vec<String>,
    /// Whether that quantifier has one inside it that is no further `forall`.
    alternates: bool,
}

struct Quantifier<'e> {
    is_universal: bool,
    declaration: &'e [Tree<'e>],
    variable: &'e str,
    body: &'e [Tree<'e>],
}

pub fn rewrite(text: &str) -> String {
    Printer::default().print(&cinch_csyntax::parse(text), Layout::Kept, &Use::Unknown)
}

impl Layout {
    fn before<'t>(self, tree: &Tree<'t>) -> &'t str {
        match self {
            Self::OneLine if !tree.before.is_empty() => " ",
            Self::Kept | Self::OneLine => tree.before,
        }
    }
}

impl Use {
    fn negated_if(&self, is_negated: Option<bool>) -> Self {
        match (self, is_negated) {
            (Self::Unknown, _) | (_, None) => Self::Unknown,
            (_, Some(false)) => self.clone(),
            (Self::AssumedIf(condition), Some(true)) => Self::AssumedIf(format!("!{condition}")),
            (Self::InTrial(was_negated), Some(true)) => Self::InTrial(!was_negated),
        }
    }

    /// Of the first argument of a call.
    fn in_call_of(function: &str) -> Option<Self> {
        let (dialect, name) = function.trim_start_matches('_').split_once('_')?;
        let is_assumed = match name {
            "assume" => "1",
            "assert" | "precondition" | "postcondition" => "0",
            _ => return None,
        };
        matches!(dialect, "CPROVER" | "VERIFIER" | "cinch").then(|| Self::AssumedIf(is_assumed.into()))
    }
}

impl<'e> Quantifier<'e> {
    fn parse(word: &Tree, braces: Option<&'e Tree<'e>>) -> Option<Self> {
        let is_universal =
            keyword(word.text).filter(|name| matches!(*name, "forall" | "exists"))? == "forall";
        let inner = braces?.inside("{")?;
        let (declaration, rest) = inner.split_at(position(inner, &[";"])?);
        let body = &rest[1..rest.len() - usize::from(rest.len() > 1 && rest[rest.len() - 1].is(";"))];
        Some(Self { is_universal, declaration, variable: declaration.last()?.text, body })
    }

    fn has_one_variable(&self) -> bool {
        position(self.declaration, &[","]).is_none()
    }

    /// The functions that the body may call, each after a comma.
    fn callees(&self) -> String {
        let mut callees = String::new();
        cinch_csyntax::walk(self.body, &mut |level| {
            // `T (*)[N]` is a type.
            let has_arguments =
                level.tree().inside("(").is_some_and(|inner| !matches!(inner, [only] if only.is("*")));
            let Some(callee) = level.before().last().filter(|_| has_arguments) else { return };
            let is_operator = takes_constants(callee.text)
                || is_unevaluated(callee.text)
                || callee.text.starts_with("__builtin_");
            let is_member = matches!(level.before(), [.., dot, _] if dot.is_any(&[".", "->"]));
            let is_computed = is_member
                || callee.is("[")
                || callee.inside("(").is_some_and(|inner| matches!(inner, [first, _, ..] if first.is("*")));
            if is_computed || callee.is_any(&["for", "while"]) {
                callees += ", 0";
            } else if callee.is_word()
                && !is_operator
                && !callee.is_any(&["if", "switch"])
                && !cinch_csyntax::prototypes::is_type_word(callee.text)
            {
                callees += &format!(", {}", callee.text);
            }
        });
        callees
    }
}

impl Printer {
    fn print(&mut self, trees: &[Tree], layout: Layout, usage: &Use) -> String {
        let (mut text, mut operand_start, mut at) = (String::new(), 0, 0);
        while let Some(tree) = trees.get(at) {
            text += layout.before(tree);
            let use_of = |length| match usage {
                Use::Unknown => Use::Unknown,
                _ => usage.negated_if(is_negated(trees, at, length)),
            };
            if let Some(quantifier) = Quantifier::parse(tree, trees.get(at + 1)) {
                let dialect = dialect_of(tree).replace(';', ",");
                text += &format!("({dialect}{})", self.print_quantifier(&quantifier, &use_of(2)));
                print_blanks(&trees[at + 1], layout, &mut text);
                at += 1;
            } else if tree.is("==>") {
                text.insert_str(operand_start, " !(");
                text += ")||";
            } else if let Some(clause) =
                trees.get(at + 1).and_then(|next| next.inside("(")).filter(|_| tree.is("__cinch_clause"))
            {
                let (switch, condition) =
                    clause.split_at(position(clause, &[","]).map_or(0, |comma| comma + 1));
                let switch = crate::text::copy(switch).replace(',', "");
                text += &self.print(condition, layout, &Use::AssumedIf(switch));
                at += 1;
            } else if let Some(Group { inner, closer }) = &tree.group {
                let root = trees[..at].last().and_then(|callee| Use::in_call_of(callee.text));
                let first = root.as_ref().and_then(|_| position(inner, &[","])).unwrap_or(inner.len());
                let usage = root.unwrap_or_else(|| if tree.is("(") { use_of(1) } else { Use::Unknown });
                text.extend([
                    tree.text,
                    &self.print(&inner[..first], layout, &usage),
                    &self.print(&inner[first..], layout, &Use::Unknown),
                ]);
                text.extend(closer.iter().flat_map(|closer| [layout.before(closer), closer.text]));
            } else {
                text += tree.text;
            }
            if tree.is_any(&SEPARATORS) || tree.is_any(&ASSIGNMENTS) {
                operand_start = text.len();
            }
            at += 1;
        }
        text
    }

    /// It works out whether the body holds for all values, or for an `exists` whether its negation does.
    fn print_quantifier(&mut self, quantifier: &Quantifier, usage: &Use) -> String {
        let (sign, usage) = (
            if quantifier.is_universal { "" } else { "!" },
            usage.negated_if(Some(!quantifier.is_universal)),
        );
        if matches!(usage, Use::InTrial(false)) && quantifier.has_one_variable() {
            return format!("({sign}{})", self.print_trial(quantifier, &usage));
        }
        self.alternates = true;
        let usage = if matches!(usage, Use::InTrial(_)) { Use::Unknown } else { usage };
        let mut value = Self::default().print_loop(quantifier, &usage);
        if !quantifier.has_one_variable() {
            return format!("({sign}{value})");
        }
        let mut general = Self::default();
        let trial = general.print_trial(quantifier, &Use::InTrial(false));
        if !general.alternates {
            let seeds: String =
                (0..general.seeds.len()).map(|number| format!(", __cinch_seed_{number}")).collect();
            // If it may be false, that takes a witness.
            let witness =
                if matches!(usage, Use::Unknown) { "__cinch_decide(__cinch_all, __cinch_one);" } else { "" };
            value = format!(
                "(__cinch_instantiates(1{}) ? ({{ {} _Bool __cinch_one = {trial}, __cinch_all = __cinch_for_all(__cinch_one{seeds}); \
                 {witness} __cinch_all; }}) : {value})",
                quantifier.callees(),
                general.seeds.concat(),
            );
        }
        if let Use::AssumedIf(is_assumed) = &usage {
            let mut single = Self::default();
            let trial = single.print_trial(quantifier, &Use::AssumedIf("0".into()));
            value = format!("({is_assumed} ? {value} : ({{ {} {trial}; }}))", single.seeds.concat());
        }
        format!("({sign}{value})")
    }

    /// What the quantifier says of one value of its variable.
    fn print_body(&mut self, quantifier: &Quantifier, usage: &Use) -> String {
        let body =
            self.print(quantifier.body, Layout::OneLine, &usage.negated_if(Some(!quantifier.is_universal)));
        format!("{}({body})", if quantifier.is_universal { "!!" } else { "!" })
    }

    fn print_trial(&mut self, quantifier: &Quantifier, usage: &Use) -> String {
        let (declaration, variable) = (crate::text::copy(quantifier.declaration), quantifier.variable);
        let seed = format!("__cinch_seed_{}", self.seeds.len());
        let size = format!("sizeof(({{ {declaration}; {variable}; }}))");
        self.seeds.push(format!(
            "__auto_type {seed} = __builtin_choose_expr({size} <= 4, __cinch_choose_int(), __cinch_quantified_value({size}));"
        ));
        format!(
            "({{ {declaration}; {variable} = (__typeof__({variable})){seed}; (void)sizeof({variable} | 0); {}; }})",
            self.print_body(quantifier, usage)
        )
    }

    /// Here and in a trial, `|` rejects a variable that is no integer.
    fn print_loop(&mut self, quantifier: &Quantifier, usage: &Use) -> String {
        let Quantifier { is_universal, declaration, variable, body } = *quantifier;
        let guard = if is_universal { bounds::premise(body) } else { Some(body) };
        let range =
            guard.and_then(|guard| Range::find(variable, guard)).filter(|_| quantifier.has_one_variable());
        let step = format!("__cinch_truth &= {};", self.print_body(quantifier, usage));
        let head = format!("_Bool __cinch_truth = 1; {};", crate::text::copy(declaration));
        let Some(range) = range else {
            return format!("({{ {head} if (!__cinch_require_bounded(0)) {step} __cinch_truth; }})");
        };
        let mut copy = |trees: &[Tree]| format!("({})", self.print(trees, Layout::OneLine, &Use::Unknown));
        let conditions: String = range.conditions.iter().map(|trees| copy(trees) + " && ").collect();
        let bounds: Vec<_> = range.bounds.iter().map(|trees| copy(trees)).collect();
        let (bounds, unbranched) = (bounds.join(" && "), bounds.join(" & "));
        // Without its guard, a negative value could fail the conversion in a later bound.
        let bounds_at_once = format!("__cinch_checks_conversions() ? {bounds} : {unbranched}");
        // No check may see this arithmetic.
        let sum = |value: &str, step: bool| {
            let (wide, step) = ("__typeof__(0ULL)", u8::from(step));
            format!(
                "({{ {wide} __cinch_sum; __builtin_add_overflow(({wide}){value}, {step}, &__cinch_sum); (__typeof__({variable}))__cinch_sum; }})"
            )
        };
        let first = range.lower.map_or("0".into(), |lower| sum(&copy(lower.limit), lower.is_strict));
        let next = sum(&format!("({variable} | 0)"), true);
        format!(
            "({{ {head} if ({conditions}1) {{ \
               __typeof__({variable}) __cinch_first = {first}, __cinch_last = 0; \
               _Bool __cinch_ran = 0; \
               for ({variable} = __cinch_first; !(__cinch_ran && {variable} <= __cinch_last) && {bounds}; \
                    {variable} = {next}) {{ \
                 __cinch_last = {variable}; __cinch_ran = 1; {step} \
               }} \
               {variable} = (__typeof__({variable}))__cinch_quantified_value(sizeof {variable}); \
               __cinch_require_bounded(\
                 ({bounds_at_once}) <= (__cinch_ran & (__cinch_first <= {variable}) & ({variable} <= __cinch_last))); \
             }} __cinch_truth; }})"
        )
    }
}

/// Keeps the lines of what follows the tree.
fn print_blanks(tree: &Tree, layout: Layout, text: &mut String) {
    *text += layout.before(tree);
    tree.children().for_each(|inner| print_blanks(inner, layout, text));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn implication_binds_between_or_and_the_conditional() {
        let rewritten = rewrite("x = f(a, b || c ==> d ==> e ? 1 : 0);");
        assert_eq!(rewritten, "x = f(a, !( b || c )|| !( d )|| e ? 1 : 0);");
    }

    #[test]
    fn what_follows_a_quantifier_stays_on_its_line() {
        let text = "__CPROVER_forall\n{\nint i\n;\n(0 <= i &&\ni < n)\n==>\nbody\n;\n}\nafter";
        let line_of = |text: &str, word| text.lines().position(|line| line.contains(word));
        let rewritten = rewrite(text);
        assert_eq!(line_of(&rewritten, "after"), line_of(text, "after"));
    }
}
