//! What the user says of a library, and what the search learns.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use cinch_csyntax::{Directives, tokens};

#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error("write it as `FUNCTION: CONDITION`")]
    Precondition,
    #[error(
        "write it as `FUNCTION.PARAMETER: ROLE`, where the role is string, buffer(COUNT), one, value(EXPRESSION), \
         nullable, nonnull, kept, taken, borrowed or destroyed"
    )]
    Correction,
    #[error("`{0}` is not an expression of C on one line")]
    Expression(String),
    #[error("the library has no function `{0}`")]
    NoFunction(String),
    #[error("the library has no parameter `{0}`")]
    NoParameter(String),
}

/// A condition that each call of a function meets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Precondition {
    pub function: String,
    pub condition: String,
}

/// What a parameter is, whatever cinch would guess.
#[derive(Clone, Debug)]
pub struct Correction {
    /// `*` stands for all that have such a parameter.
    pub function: String,
    pub(crate) parameter: String,
    pub(crate) claim: Claim,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    Text,
    Buffer(String),
    One,
    Value(String),
    Nullable,
    Nonnull,
    Kept,
    Taken,
    Borrowed,
    Destroyed,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Condition {
    pub text: String,
    pub is_accepted: bool,
}

/// What clients keep to, by the names of the functions.
#[derive(Clone, Default)]
pub struct Rules {
    pub conditions: BTreeMap<String, Vec<Condition>>,
    /// No cautious client calls these any more.
    pub retired: BTreeSet<String>,
}

/// It goes into generated C, where it must stay an expression.
fn expression(text: &str) -> Result<String, Invalid> {
    let (mut depth, text) = (0i32, text.trim());
    let is_plain = tokens(text, Directives::AsCode).all(|token| {
        depth += i32::from(matches!(token.text, "(" | "[")) - i32::from(matches!(token.text, ")" | "]"));
        depth >= 0 && token.before.chars().all(|letter| letter == ' ') && token.text != "_Pragma"
    });
    let has_statement =
        text.contains([';', '{', '}', '#', '\\', '"']) || text.contains("<%") || text.contains("??");
    let is_valid =
        is_plain && depth == 0 && !text.is_empty() && !has_statement && !text.contains(char::is_control);
    is_valid.then(|| text.to_owned()).ok_or_else(|| Invalid::Expression(text.to_owned()))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(cinch_csyntax::is_in_word)
}

impl FromStr for Precondition {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (function, condition) =
            text.split_once(':').filter(|parts| is_name(parts.0.trim())).ok_or(Invalid::Precondition)?;
        Ok(Self { function: function.trim().to_owned(), condition: expression(condition)? })
    }
}

impl fmt::Display for Correction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.function, self.parameter)
    }
}

impl FromStr for Correction {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (place, role) = text.split_once(':').ok_or(Invalid::Correction)?;
        let (function, parameter) = place.trim().split_once('.').ok_or(Invalid::Correction)?;
        let applied = role.trim().strip_suffix(')').and_then(|role| role.split_once('('));
        let claim = match (role.trim(), applied) {
            (_, Some(("buffer", count))) => Claim::Buffer(expression(count)?),
            (_, Some(("value", value))) => Claim::Value(expression(value)?),
            ("string", _) => Claim::Text,
            ("one", _) => Claim::One,
            ("nullable", _) => Claim::Nullable,
            ("nonnull", _) => Claim::Nonnull,
            ("kept", _) => Claim::Kept,
            ("taken", _) => Claim::Taken,
            ("borrowed", _) => Claim::Borrowed,
            ("destroyed", _) => Claim::Destroyed,
            _ => return Err(Invalid::Correction),
        };
        Ok(Self { function: function.to_owned(), parameter: parameter.to_owned(), claim })
    }
}

impl Rules {
    pub fn accepting(preconditions: &[Precondition]) -> Self {
        let mut rules = Self::default();
        for Precondition { function, condition } in preconditions {
            let own = rules.conditions.entry(function.clone()).or_default();
            own.push(Condition { text: condition.clone(), is_accepted: true });
        }
        rules
    }

    pub fn conditions_of(&self, function: &str) -> &[Condition] {
        self.conditions.get(function).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_stays_an_expression() {
        let is_valid = |text: &str| format!("f: {text}").parse::<Precondition>().is_ok();
        assert_eq!(["i < size(v)", "a ? b[0] : c != ','"].map(is_valid), [true; 2]);
        let others =
            ["", "1) {", "1); exit(0", "1\n#include <x>", "1 // x", "1 /* x */", "_Pragma(x)", "a) || (b"];
        assert_eq!(others.map(is_valid), [false; 8]);
    }
}
