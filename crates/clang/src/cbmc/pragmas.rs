//! `#pragma CPROVER check`, which turns a check on or off for some lines.

use cinch_csyntax::{Lines, Preprocessed};
use cinch_ir::{Kind, KindSet};

use crate::discarded::{Diagnostic, Effect};

/// A run cannot go on past an invalid access or a division by zero, so those checks stay on.
const CHECKS: [(&str, &[Kind]); 11] = [
    ("bounds", &[]),
    ("div-by-zero", &[]),
    ("pointer-primitive", &[]),
    ("pointer", &[Kind::UnrelatedPointers]),
    ("signed-overflow", &[Kind::Overflow]),
    ("undefined-shift", &[Kind::Shift]),
    ("unsigned-overflow", &[Kind::UnsignedOverflow]),
    ("conversion", &[Kind::Conversion]),
    ("pointer-overflow", &[Kind::PointerArithmetic]),
    ("float-overflow", &[Kind::FloatOverflow]),
    ("nan", &[Kind::Nan]),
];

pub fn kinds_of(check: &str) -> Option<&'static [Kind]> {
    CHECKS.iter().find(|own| own.0 == check.trim_matches('"')).map(|own| own.1)
}

/// Only a harness of CBMC can turn off a kind that is checked by default.
pub fn switches(text: &Preprocessed, is_harness: bool) -> Vec<Diagnostic> {
    let pragmas =
        text.pragmas().filter_map(|(line, pragma)| match pragma.split_whitespace().collect::<Vec<_>>()[..] {
            ["CPROVER", "check", action, ref rest @ ..] => {
                Some((text.location(text.range_of(line).start), action, rest.first().copied()))
            }
            _ => None,
        });
    let (pragmas, mut found): (Vec<_>, _) = (pragmas.collect(), Vec::new());
    let (mut saved, mut state) = (Vec::new(), Vec::<(Kind, bool)>::new());
    for (position, (location, action, check)) in pragmas.iter().enumerate() {
        match *action {
            "push" => saved.push(state.clone()),
            "pop" => state = saved.pop().unwrap_or_default(),
            _ => {
                for &kind in check
                    .and_then(kinds_of)
                    .unwrap_or_default()
                    .iter()
                    .filter(|kind| is_harness || Kind::STRICT.contains(kind))
                {
                    state.retain(|own| own.0 != kind);
                    state.push((kind, *action == "enable"));
                }
            }
        }
        let next = pragmas[position + 1..].iter().find(|next| next.0.path == location.path);
        let lines = Lines {
            path: location.path.clone(),
            numbers: location.line..=next.map_or(u32::MAX, |next| next.0.line),
        };
        found.extend(state.iter().map(|&(kind, is_on)| Diagnostic {
            location: location.clone(),
            function: None,
            effect: Effect::Switch { kind: kind.name().into(), is_on, lines: lines.clone() },
        }));
    }
    found
}

/// Those that a file must be translated for, since it turns them on somewhere.
pub fn enabled_kinds(diagnostics: &[Diagnostic]) -> KindSet {
    let enabled = diagnostics.iter().filter_map(|diagnostic| match &diagnostic.effect {
        Effect::Switch { kind, is_on: true, .. } => Kind::from_name(kind),
        _ => None,
    });
    enabled.filter(|kind| Kind::STRICT.contains(kind)).collect()
}
