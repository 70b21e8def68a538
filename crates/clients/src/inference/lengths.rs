//! Pairs a pointer with the number that counts its elements: by the header, by the code, by its callers, and by
//! names last.

use cinch_ir::{CType, CTypeId, Declarations, size_of};
use cinch_semantics::pairing::{Neighbour, is_measure, is_measure_of, length_of, words};

use super::names;
use super::subject::Variable;
use crate::rules::Claim;

#[derive(Clone, PartialEq, Eq)]
pub enum Count {
    /// The product of the neighbours at these positions, or of what they point to.
    Neighbours(Vec<usize>),
    /// As C.
    Stated(String),
    /// The neighbour at this position points to its end.
    Until(usize),
}

pub fn pointee(declarations: &Declarations, ty: CTypeId) -> Option<CTypeId> {
    cinch_semantics::c_types::pointee(&declarations.module, ty)
}

fn is_integer(declarations: &Declarations, ty: CTypeId) -> bool {
    matches!(declarations.bare(ty), CType::Integer { name, .. } if name != "_Bool" && !name.starts_with("enum "))
}

/// The type of the number that it is, or that the function reads through it.
fn counting_type(declarations: &Declarations, variable: &Variable) -> Option<CTypeId> {
    let use_ = &variable.use_;
    let is_read = !use_.reads_first.is_empty() && !use_.reads_first.varies && !use_.writes.varies;
    let behind = pointee(declarations, variable.ty).filter(|_| is_read && sounds_like_length(variable));
    behind.or(Some(variable.ty)).filter(|&ty| is_integer(declarations, ty))
}

pub fn sounds_like_length(variable: &Variable) -> bool {
    variable.words.iter().any(|word| is_measure(word) || word.ends_with("sz"))
}

/// For the pointer at `index`.
pub fn count_of(declarations: &Declarations, variables: &[Variable], index: usize) -> Option<Count> {
    let (own, use_) = (&variables[index], &variables[index].use_);
    let target = pointee(declarations, own.ty)?;
    let claimed =
        own.claims.iter().find_map(|claim| if let Claim::Buffer(count) = claim { Some(count) } else { None });
    if let Some(count) = claimed.or(own.count.as_ref()) {
        let named = variables.iter().position(|other| other.words[0] == count.trim_start_matches('*'));
        return Some(
            named.map_or_else(|| Count::Stated(count.clone()), |length| Count::Neighbours(vec![length])),
        );
    }
    let element_bytes = size_of(&declarations.module, target).unwrap_or(1) as i64;
    let is_fixed = use_.is_accessed() && !use_.reads_first.varies && !use_.writes.varies;
    let is_single =
        is_fixed && element_bytes > 1 && use_.reads_first.end().max(use_.writes.end()) <= element_bytes;
    let is_untyped = *declarations.bare(target) == CType::Void;
    let is_claimed = own.claims.iter().any(|claim| matches!(claim, Claim::Text | Claim::One));
    if is_claimed
        || is_single
        || use_.is_freed
        || sounds_like_length(own) && element_bytes > 1 && is_integer(declarations, target)
    {
        return None;
    }
    let next = variables.get(index + 1);
    let is_alike = |other: &&Variable| {
        pointee(declarations, other.ty).map(|ty| declarations.bare_id(ty))
            == Some(declarations.bare_id(target))
    };
    if next.filter(is_alike).is_some_and(|next| names::is_end(&next.words[0]))
        && !names::is_end(&own.words[0])
        && declarations.signature_behind(own.ty).is_none()
    {
        return Some(Count::Until(index + 1));
    }
    let is_number = |length: usize| {
        length != index && variables.get(length).is_some_and(|own| counting_type(declarations, own).is_some())
    };
    let is_product = is_untyped
        && is_number(index + 1)
        && is_number(index + 2)
        && [(1, 2), (2, 1)].into_iter().any(|(size, count)| {
            names::has_word(&variables[index + size].words[0], "size width")
                && names::has_word(&variables[index + count].words[0], "nitems nmemb nel count n num")
        });
    if is_product {
        return Some(Count::Neighbours(vec![index + 1, index + 2]));
    }
    let is_limit = |&length: &usize| {
        is_number(length)
            && variables[length].position.is_some_and(|position| use_.lengths >> position.min(63) & 1 == 1)
    };
    let limits: Vec<usize> = (0..variables.len()).filter(is_limit).collect();
    let names_it = |length: usize, buffer: &Variable| {
        (0..2).any(|source| is_measure_of(&variables[length].words[source], &buffer.words[source]))
    };
    let by_name = named_lengths(declarations, variables, index);
    // `stream_size` is not the length of `version`, of which only the first byte is read.
    let is_bare = |length: usize| {
        variables[length].words.iter().any(|word| words(word).iter().all(|word| is_measure(word)))
    };
    let is_pointer = |other: &Variable| pointee(declarations, other.ty).is_some();
    let is_beside =
        |length: usize| !variables[index.min(length) + 1..index.max(length)].iter().any(is_pointer);
    // In `(source, target, in_size, out_size)`, each pointer that is skipped has a length that follows.
    let is_in_order = |length: usize| {
        let skipped = variables[index.min(length) + 1..index.max(length)]
            .iter()
            .filter(|&other| is_pointer(other))
            .count();
        (1..=skipped).all(|distance| is_number(length + distance)) && (!is_untyped || skipped == 0)
    };
    let is_plausible = |&length: &usize| {
        !use_.is_text && (!is_fixed || is_bare(length) && !is_untyped) && is_in_order(length)
    };
    let is_buffer = |other: &Variable| {
        pointee(declarations, other.ty)
            .is_some_and(|ty| !matches!(declarations.bare(ty), CType::Record { .. }))
    };
    let is_free =
        |&length: &usize| !variables.iter().any(|other| is_buffer(other) && names_it(length, other));
    let (named, limits): (Vec<usize>, Vec<usize>) =
        (by_name.iter().copied().filter(is_free).collect(), limits.into_iter().filter(is_free).collect());
    let measured =
        limits.iter().copied().filter(|&length| sounds_like_length(&variables[length]) && !use_.is_text);
    let chosen = (by_name.iter().copied().find(|&length| names_it(length, own)))
        .or_else(|| {
            named.iter().copied().find(|length| {
                limits.contains(length) || *length == index + 1 && is_bare(*length) && is_plausible(length)
            })
        })
        .or_else(|| {
            measured
                .filter(|&length| !is_untyped || is_beside(length))
                .min_by_key(|&length| (length < index, length.abs_diff(index)))
        })
        .or_else(|| {
            let is_passed = |&length: &usize| {
                is_number(length) && own.is_measured_by(&variables[length], element_bytes.max(1) as u64)
            };
            let lengths =
                (0..variables.len()).filter(is_passed).filter(is_free).filter(|_| !use_.is_text && !is_fixed);
            lengths.min_by_key(|&length| (length.abs_diff(index), length < index))
        })
        .or_else(|| {
            limits.iter().copied().find(|&length| length == index + 1 && !use_.is_text && !use_.is_scanned)
        })
        .or_else(|| named.iter().copied().find(is_plausible));
    chosen.map(|length| Count::Neighbours(vec![length]))
}

/// By the header's names, and by the definition's.
fn named_lengths(declarations: &Declarations, variables: &[Variable], index: usize) -> Vec<usize> {
    let by_source = |source: usize| {
        let neighbours = variables.iter().enumerate().map(|(position, own)| Neighbour {
            name: &own.words[source],
            ty: counting_type(declarations, own).filter(|_| position != index).or(Some(own.ty)),
        });
        length_of(&declarations.module, &neighbours.collect::<Vec<_>>(), index)
    };
    (0..2).filter_map(by_source).collect()
}
