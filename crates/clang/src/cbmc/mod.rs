//! Rewrites as C what CBMC accepts and clang rejects. The text is preprocessed already, and every token stays
//! on its line.

pub mod conflicts;
pub mod operators;
pub mod own_names;
pub mod pragmas;
mod redeclarations;
mod stand_ins;

use cinch_contracts::Selection;

use crate::messages::{self, quoted};

/// Among the flags of a harness of CBMC.
pub const DEFINITION: &str = "-D__CPROVER__";

/// Whether clang may have rejected a file for something that is rewritten here.
pub fn may_explain(errors: &str) -> bool {
    let is_declared_again = |name: &str| name.starts_with("__CPROVER_") || name.starts_with("__builtin_");
    // The excerpts show what clang could not parse.
    cinch_contracts::may_be_in(errors)
        || stand_ins::may_explain(errors)
        || messages::errors(errors).any(|error| quoted(error.text).next().is_some_and(is_declared_again))
}

/// Absent if there is nothing to rewrite.
pub fn rewrite(text: &str, contracts: &Selection) -> Option<String> {
    let plain = cinch_contracts::rewrite(text, contracts);
    Some(redeclarations::separate(&stand_ins::replace(&plain))).filter(|rewritten| rewritten != text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_c_is_left_alone() {
        assert_eq!(
            rewrite(
                "# 1 \"==>.c\"\nchar *s = \"\\\"==>\", c = '\"'; } ( int é = 1'0;\n",
                &Selection::default()
            ),
            None
        );
    }
}
