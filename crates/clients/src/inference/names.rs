//! What the words of a name suggest. They count only where the code gives no evidence.

use cinch_csyntax::is_listed;
use cinch_semantics::pairing::words;

/// The likelier come first.
const STARTS: [&str; 3] =
    ["init initialize initialise initializer", "create new make open construct", "setup start starts begin"];
const ENDS: &str = "free destroy delete del release close end finish final finalize fini deinit uninit cleanup clean \
    dispose unref decref done term terminate shutdown teardown drop discard kill exit";

/// Without the digits that tell versions apart, as in `init2`.
fn plain_words(name: &str) -> Vec<String> {
    words(name)
        .into_iter()
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned())
        .collect()
}

pub fn has_word(name: &str, list: &str) -> bool {
    plain_words(name).iter().any(|word| is_listed(list, word))
}

/// How surely it is the name of a function that sets something up; 0 is the surest.
pub fn rank_as_initializer(name: &str) -> Option<usize> {
    let is_joined = |list: &str| list.split(' ').any(|word| name.ends_with(word));
    STARTS.iter().position(|list| has_word(name, list) || is_joined(list)).filter(|_| !is_destructor(name))
}

/// In `uriMakeOwner`, the verb is about something other than the handle.
pub fn has_object(initializer: &str) -> bool {
    let words = plain_words(initializer);
    words.iter().rev().skip(1).any(|word| is_listed(STARTS[1], word)) && !has_word(initializer, STARTS[0])
}

/// A function of this name may have to come between the constructor and the rest.
pub fn is_preparation(name: &str) -> bool {
    rank_as_initializer(name).is_some()
        || has_word(name, "reset set configure config bind attach load connect register next")
}

pub fn is_destructor(name: &str) -> bool {
    let words = plain_words(name);
    let is_joined =
        ["free", "close", "destroy"].iter().any(|end| words.iter().any(|word| word.ends_with(end)));
    let is_question = has_word(name, "is has get at count size length");
    let is_start = words.last().is_some_and(|last| is_listed(STARTS[0], last));
    (is_joined || has_word(name, ENDS)) && !is_question && !is_start
}

/// The words before the one that says that it sets something up.
pub fn stem_of(initializer: &str) -> Vec<String> {
    let is_start = |word: &str| STARTS.iter().any(|list| is_listed(list, word));
    plain_words(initializer).into_iter().take_while(|word| !is_start(word)).collect()
}

pub fn starts_with(name: &str, stem: &[String]) -> bool {
    plain_words(name).starts_with(stem)
}

/// A struct of this name holds the progress of something, and no data of the client's.
pub fn is_state(record: &str) -> bool {
    has_word(record, "decoder encoder parser state ctx context stream reader writer lexer scanner")
}

pub fn is_end(pointer: &str) -> bool {
    has_word(pointer, "end limit last stop") || pointer.ends_with("end")
}

pub fn is_path(string: &str) -> bool {
    has_word(string, "path filename pathname filepath fname")
}

pub fn is_capacity(measure: &str) -> bool {
    ["cap", "alloc", "avail", "max"].iter().any(|part| measure.to_lowercase().contains(part))
}

pub fn is_string(pointer: &str) -> bool {
    has_word(pointer, "str string cstr text name")
}

pub fn is_format(string: &str) -> bool {
    has_word(string, "format fmt")
}

/// The direction that a name speaks of, and its opposite.
pub fn direction_of(name: &str) -> Option<(&'static str, &'static str)> {
    // `decompress` contains `compress`, so it comes first.
    let pairs = [
        ("read", "write"),
        ("decod", "encod"),
        ("decompress", "compress"),
        ("decrypt", "encrypt"),
        ("server", "client"),
    ];
    let name = name.to_lowercase();
    pairs.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]).find(|pair| name.contains(pair.0))
}
