//! What a function's comment asks of its callers. That only ever withholds an alarm.

use cinch_csyntax::words;

use crate::model::Order;

const DEMANDS: [&str; 9] =
    ["must", "has to", "have to", "needs to", "should", "at least", "make sure", "large enough", "only be"];

fn demands(comment: &str) -> impl Iterator<Item = &str> {
    let sentences = comment.split(". ").flat_map(|sentence| sentence.split(['@', '\\']));
    sentences.filter(|sentence| DEMANDS.iter().any(|demand| sentence.to_lowercase().contains(demand)))
}

pub fn is_demanded(comment: &str, parameter: &str) -> bool {
    demands(comment).flat_map(words).any(|word| word == parameter)
}

/// `is_function` tells the names of the library's other functions.
pub fn order_in(comment: &str, is_function: impl Fn(&str) -> bool) -> Order {
    let mut order = Order::default();
    for sentence in demands(comment) {
        let mut list = None;
        for word in words(sentence) {
            match word {
                "before" => list = Some(&mut order.before),
                "after" => list = Some(&mut order.after),
                _ => {
                    list.iter_mut().filter(|_| is_function(word)).for_each(|list| list.push(word.to_owned()))
                }
            }
        }
    }
    order
}
