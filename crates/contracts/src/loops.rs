//! A loop with a contract checks its invariants on entry and after each iteration. In a modular proof it is also cut:
//! it starts in any state that they allow, and ends after one iteration.

use cinch_csyntax::expression::{free_colon, items, position};
use cinch_csyntax::{Edit, Level, Preprocessed, TokenTree, Tree};

use crate::Selection;
use crate::clauses::{self, Clause, FRAME, conditions, keyword, named};
use crate::history::History;
use crate::text::{copy, marker, replacing, type_of_value};

const HELD: &str = "__cinch_held_on_entry";
const PEELED: &str = "__cinch_is_peeled";
const FALSE_ON_ENTRY: &str = "the loop invariant is false on entry";

/// The statements and expressions that a loop gains.
struct Additions {
    before: String,
    /// Is true, and starts an iteration.
    start: String,
    /// Is true, and ends one.
    end: String,
}

/// How many trees the first statement takes.
fn statement_length(trees: &[Tree]) -> Option<usize> {
    let mut at = 0;
    let past = |at: usize| Some(at + statement_length(trees.get(at..)?)?);
    let past_clauses = |at: usize| Some(at + clauses::length(trees.get(at..)?));
    loop {
        at = match trees.get(at)?.text {
            "{" => return Some(at + 1),
            "if" => match past(at + 2)? {
                end if trees.get(end).is_some_and(|next| next.is("else")) => end + 1,
                end => return Some(end),
            },
            "for" | "while" | "switch" => past_clauses(at + 2)?,
            "do" => past_clauses(past(past_clauses(at + 1)?)? + 2)?,
            word if word == "case" || trees.get(at + 1).is_some_and(|next| next.is(":")) => {
                at + free_colon(&trees[at..])? + 1
            }
            _ => return Some(at + position(&trees[at..], &[";"])? + 1),
        };
    }
}

fn additions(clauses: &[Clause], first: &Tree, place: &str) -> Additions {
    let mut history = History::default();
    let invariants: Vec<_> =
        named(clauses, "loop_invariant").map(|clause| history.condition_of(clause, "loop_entry")).collect();
    let tests = |is_assumed, message| conditions(invariants.iter().cloned(), is_assumed, message);
    let (mut declarations, mut start, mut falls) = (String::new(), String::new(), String::new());
    for Clause { inner, marker, .. } in named(clauses, "decreases") {
        let mut is_less = "0".to_owned();
        for measure in items(inner).into_iter().rev().map(copy) {
            let name = format!("__cinch_measure_{}", declarations.len());
            declarations += &format!("{marker}{} {name};", type_of_value(&measure));
            start += &format!("{marker}{name} = ({measure});");
            is_less = format!("({measure}) < {name} || ({measure}) == {name} && ({is_less})");
        }
        falls += &format!(
            "{marker}if (!({is_less})) __cinch_broken(0, \"the measure of the loop does not decrease\");"
        );
    }
    let (has_targets, dialect) =
        (u8::from(named(clauses, "assigns").count() > 0), clauses::dialect_of(first));
    // CBMC runs the first iteration as it is, and asks nothing of a loop that is left in it. With a quantifier, a proof
    // is spared that copy of the body.
    let (at_once, later) = (tests("0", FALSE_ON_ENTRY), clauses::noting(invariants.iter().cloned(), HELD));
    let has_quantifier = clauses.iter().any(|clause| {
        clause
            .inner
            .iter()
            .any(|tree| tree.contains(&|own| matches!(keyword(own.text), Some("forall" | "exists"))))
    });
    let on_entry = match (dialect, has_quantifier) {
        ("", _) => at_once,
        (_, false) => later,
        (_, true) => format!("if (__cinch_is_modular()) {{ {at_once} }} else {{ {later} }}"),
    };
    let havoc = format!(
        "{place}__cinch_infer_loop({FRAME}, {has_targets}); __cinch_replace({FRAME}, 0, 0, 0); {}{place}__cinch_arm({FRAME});",
        tests("1", "")
    );
    let cut = format!("__cinch_cut({FRAME}, {has_targets});");
    let (before_first, after_each) = match dialect.is_empty() || has_quantifier {
        true => (havoc, cut),
        false => (
            String::new(),
            format!(
                "if ({PEELED}) {cut} if (__cinch_is_modular()) {{ {PEELED} = 1; __cinch_restart({FRAME}); {havoc} }}"
            ),
        ),
    };
    let before = format!(
        "{}{place}{dialect} struct __cinch_frame __cinch_frame __attribute__((__cleanup__(__cinch_close_frame))); \
         __cinch_open_frame({FRAME}, 0, __cinch_is_modular(), 0, 0); _Bool {HELD} = 1, {PEELED} = 0; {declarations}{}{on_entry} \
         if (__cinch_is_modular()) {{ {}{before_first} }}",
        clauses::misplaced(clauses, "loop_invariant assigns frees decreases", "a loop"),
        history.snapshots,
        clauses::targets(clauses, true),
    );
    let end = format!(
        "({{ {place}if (!{HELD}) __cinch_broken(0, \"{FALSE_ON_ENTRY}\"); {}{falls}{place}if (__cinch_is_cut()) {{ {after_each} }} 1; }})",
        tests("0", "an iteration makes the loop invariant false")
    );
    Additions { before, start: format!("({{ {start}{place}1; }})"), end }
}

pub fn edits(text: &Preprocessed, selection: &Selection) -> Vec<Edit> {
    let mut edits = Vec::new();
    cinch_csyntax::walk(&text.trees, &mut |level| {
        if level.tree().is_any(&["for", "while", "do"]) {
            edits.extend(edits_of_loop(text, level, selection).unwrap_or_default());
        }
    });
    edits
}

fn edits_of_loop(text: &Preprocessed, level: Level, selection: &Selection) -> Option<Vec<Edit>> {
    let (trees, keyword) = (level.onward(), level.tree());
    let after_head = trees.get(if keyword.is("do") { 1 } else { 2 }..)?;
    let own = &after_head[..clauses::length(after_head)];
    let removal = replacing(text, own, "")?;
    if selection.ignores_loops {
        return Some(vec![removal]);
    }
    let (whole, place) = (&trees[..statement_length(trees)?], marker(text, text.start(keyword)));
    let Additions { before, start, end } = additions(&clauses::parse(text, own), &own[0], &place);
    let over = |range: std::ops::Range<usize>, new: String| (range.clone(), new + &marker(text, range.end));
    let (first, last) = (text.start(keyword), text.end(whole.last()?));
    let head = if keyword.is("do") { whole.get(whole.len().checked_sub(2)?)? } else { &trees[1] };
    let (inner, open, close) = (head.inside("(")?, text.start(head), text.end(head));
    let mut edits = vec![removal, (last..last, "}".into())];
    match keyword.text {
        "do" => edits.extend([
            over(first..text.end(keyword), format!("{{ {before} {start}; do")),
            (open..open + 1, "((".into()),
            over(close - 1..close, format!(") && {end} && {start})")),
        ]),
        "while" => edits.extend([
            over(first..open + 1, format!("{{ {before} for (; (")),
            over(close - 1..close, format!(") && {start}; {end})")),
        ]),
        _ => {
            let one = position(inner, &[";"])?;
            let two = one + 1 + position(&inner[one + 1..], &[";"])?;
            let (always, comma) =
                (if two == one + 1 { "1" } else { "" }, if two + 1 == inner.len() { "" } else { "," });
            edits.extend([
                over(first..open + 1, "{".into()),
                over(text.range_of(inner[one].text), format!("; {before} for (; ({always}")),
                over(text.range_of(inner[two].text), format!(") && {start};")),
                over(close - 1..close, format!("{comma} {end})")),
            ]);
        }
    }
    Some(edits)
}
