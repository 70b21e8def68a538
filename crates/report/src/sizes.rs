//! The words for an allocation of a wrong size.

use cinch_verdict::{SizeProblem, SizedType};

use crate::faults::{Description, plain};

pub fn describe(problem: &SizeProblem) -> Description {
    let sized = |ty: &SizedType| format!("{}-byte `{}`", ty.size_bytes, ty.name);
    let (size, element) = (problem.size_bytes, sized(&problem.element));
    let wanted = match &problem.flexible {
        Some(flexible) => format!("one {element} and a whole number of {} elements", sized(flexible)),
        None => format!("a whole number of {element} elements"),
    };
    let mut message = format!("{size} byte{} is not {wanted}", if size == 1 { "" } else { "s" });
    if !problem.platform.is_empty() {
        let sizes: Vec<_> = problem.platform.iter().map(|(name, size)| format!("{name} = {size}")).collect();
        message += &format!(", when {}", sizes.join(" and "));
    }
    plain(131, "allocated here", message)
}
