//! Guesses which parameter or member holds the length of a buffer. The report states each guess.

use cinch_ir::{CType, CTypeId, Module};

use crate::c_types::bare;

const CAPACITY_WORDS: [&str; 7] = ["cap", "capacity", "alloc", "allocated", "avail", "bufsize", "max"];
const LENGTH_WORDS: [&str; 13] =
    ["n", "len", "length", "size", "sz", "count", "cnt", "num", "nmemb", "nbytes", "bytes", "used", "argc"];

const ARRAY_NAMES: [&str; 7] = ["a", "arr", "array", "buf", "buffer", "data", "table"];

/// One of a function's parameters or a struct's members.
pub struct Neighbour<'a> {
    pub name: &'a str,
    pub ty: Option<CTypeId>,
}

/// The words of a name in snake case or camel case, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once('_').chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push('_');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// How strongly a name says "length of `buffer`": absent if not at all.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    names_the_buffer: bool,
    is_capacity: bool,
}

fn claim(name: &str, buffer: &str) -> Option<Claim> {
    let (own, theirs) = (words(name), words(buffer));
    let is_measure = |word: &str| LENGTH_WORDS.contains(&word) || CAPACITY_WORDS.contains(&word);
    let joined = own.concat();
    let remainder = [joined.strip_prefix(&theirs.concat()), joined.strip_suffix(&theirs.concat())];
    let is_compound = remainder.into_iter().flatten().any(is_measure);
    let measures = is_compound
        || own.iter().any(|word| is_measure(word))
        || joined.ends_with("len")
        || joined.ends_with("size");
    // The size of one element is no length.
    let is_per_element = own.iter().any(|word| ["item", "elem", "element"].contains(&word.as_str()))
        && own.iter().any(|word| word == "size");
    (measures && !is_per_element).then(|| Claim {
        names_the_buffer: is_compound || own.iter().any(|word| !is_measure(word) && theirs.contains(word)),
        is_capacity: own.iter().any(|word| CAPACITY_WORDS.contains(&word.as_str())),
    })
}

/// Whether the name says that it holds a length or a capacity.
pub fn is_measure(name: &str) -> bool {
    claim(name, "").is_some()
}

/// Whether the name says that it measures this buffer, as `source_size` does of `source`.
pub fn is_measure_of(name: &str, buffer: &str) -> bool {
    claim(name, buffer).is_some_and(|claim| claim.names_the_buffer)
}

/// The position of the integer that gives the length of the pointer at `position`.
pub fn length_of(module: &Module, neighbours: &[Neighbour], position: usize) -> Option<usize> {
    let type_at = |index: usize| neighbours[index].ty.map(|ty| bare(module, ty));
    let Some(&CType::Pointer(pointee)) = type_at(position) else { return None };
    let buffer = neighbours[position].name;
    let is_pointer = |index: usize| matches!(type_at(index), Some(CType::Pointer(_)));
    let is_integer = |index: usize| matches!(type_at(index), Some(CType::Integer { size_bytes: 2..=8, .. }));
    // A pointer to a struct or a pointer is usually to one, and a `char *` to a string, unless names differ.
    let sounds_plural = buffer.ends_with('s') || buffer.ends_with("argv") || ARRAY_NAMES.contains(&buffer);
    let needs_naming = match bare(module, pointee) {
        CType::Record { .. } | CType::Pointer(_) => !sounds_plural,
        _ => false,
    };
    let is_text = matches!(bare(module, pointee), CType::Integer { name, .. } if name == "char");
    // In `(source, target, in_size, out_size)`, the lengths follow in the order of their buffers.
    let first = (0..=position).rev().take_while(|&index| is_pointer(index)).last()?;
    let count = (first..neighbours.len()).take_while(|&index| is_pointer(index)).count();
    let is_unclaimed = |index: usize| {
        let is_plain = |buffer: &Neighbour| {
            claim(neighbours[index].name, buffer.name).is_some_and(|claim| !claim.names_the_buffer)
        };
        index < neighbours.len() && is_integer(index) && neighbours[first..first + count].iter().all(is_plain)
    };
    if count > 1 && !needs_naming && (first + count..first + 2 * count).all(is_unclaimed) {
        return Some(position + count);
    }
    let candidates = (0..neighbours.len()).filter(|&index| is_integer(index)).filter_map(|index| {
        let claim = claim(neighbours[index].name, buffer)?;
        let is_anothers = (0..neighbours.len()).any(|other| {
            other != position
                && is_pointer(other)
                && self::claim(neighbours[index].name, neighbours[other].name)
                    .is_some_and(|claim| claim.names_the_buffer)
        });
        let between = index.min(position) + 1..index.max(position);
        let is_near = if index > position {
            !is_text || !between.clone().any(is_pointer)
        } else {
            !(0..position).any(is_pointer)
        };
        let is_plausible = claim.names_the_buffer || is_near && !is_anothers && !needs_naming;
        is_plausible.then(|| {
            (
                (
                    !between.clone().any(is_pointer) || claim.names_the_buffer,
                    claim,
                    index > position,
                    usize::MAX - between.len(),
                ),
                index,
            )
        })
    });
    candidates.max().map(|(_, index)| index)
}

/// If the pointer's length is a capacity, the position of the integer that says how much of it is used.
pub fn use_of(module: &Module, neighbours: &[Neighbour], position: usize) -> Option<usize> {
    let is_capacity = |index: usize| {
        claim(neighbours[index].name, neighbours[position].name).is_some_and(|claim| claim.is_capacity)
    };
    length_of(module, neighbours, position).filter(|&length| is_capacity(length))?;
    let others = neighbours.iter().enumerate().map(|(index, other)| Neighbour {
        name: other.name,
        ty: other.ty.filter(|_| index == position || !is_capacity(index)),
    });
    length_of(module, &others.collect::<Vec<_>>(), position)
}

#[cfg(test)]
mod tests {
    use super::claim;

    #[test]
    fn a_length_is_known_by_its_words() {
        let names_buffer = |name| claim(name, "src").map(|claim| claim.names_the_buffer);
        assert_eq!(["srcSize", "src_len", "srclen", "nsrc"].map(names_buffer), [Some(true); 4]);
        assert_eq!(["n", "dstCapacity", "buflen"].map(names_buffer), [Some(false); 3]);
        assert_eq!(["index", "flags", "item_size", "silent"].map(names_buffer), [None; 4]);
    }
}
